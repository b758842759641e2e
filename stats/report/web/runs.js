// Some runs side by side: their cards, plots and tables.
'use strict';

const MOST_COLUMNS = RUN_COLOURS.length;

/**
 * @param {Run[]} runs
 * @param {View} view
 */
function viewToolbar(runs, view) {
  const shown = make('span', 'shown');
  const showSpan = () =>
      (shown.textContent = view.span.map((edge) => view.text(edge)).join(' to '));
  showSpan();
  view.followers.push(showSpan);
  /** @type {(sign: string, label: string, factor: number) => HTMLElement} */
  const zoom = (sign, label, factor) => {
    const element = button(sign, () => view.zoom(scaled(view.span, factor)));
    element.setAttribute('aria-label', label);
    return element;
  };
  const keys = make(
      'span', 'remark for-keys',
      '← → read, with Shift pan; + − zoom, [ ] in address; 0 shows all.');
  keys.id = 'keys';
  return make(
      'div', 'toolbar', zoom('+', 'Zoom in', 0.5), zoom('−', 'Zoom out', 2),
      button('Show all', () => view.showAll()), shown,
      make(
          'span', 'hints',
          make(
              'span', 'remark for-mouse',
              'Drag to zoom, shift-drag to pan, double-click to zoom out.'),
          make('span', 'remark for-fingers', 'Tap to read, pinch to zoom, swipe across to pan.'),
          keys),
      backdropKey(runs));
}

/**
 * @param {HTMLElement} parent
 * @param {Run[]} runs
 * @param {View} view
 */
function addTimePlots(parent, runs, view) {
  const section = parent.appendChild(make('section', 'plots', viewToolbar(runs, view)));
  /** @type {Picture[]} */
  const pictures = ['written', 'issued'];
  for (const picture of pictures) {
    if (runs.some((run) => run.clouds.some((cloud) => pictureOf(cloud) === picture))) {
      new MapFigure(section, runs, view, picture);
    }
  }
  for (const track of tracksFor(runs)) addTrack(section, runs, view, track);
}

/**
 * @param {HTMLElement} parent
 * @param {Run[]} runs
 * @param {Run['checkpoints'][number]} [checkpoint] of the first run, to open on
 */
function addRuns(parent, runs, checkpoint) {
  const begin = Math.min(...runs.map((run) => run.begin));
  /** @type {Span} */
  const whole = [begin, Math.max(begin + 1e-3, ...runs.map((run) => run.end))];
  const view =
      new View(whole, checkpoint ? scaled([checkpoint.begin, checkpoint.end], 1.06) : whole);
  if (checkpoint) {
    addRunTable(
        parent, `This checkpoint${deviceBasis(runs)}`, index.headings.checkpoints, [runs[0]],
        () => [checkpoint.cells]);
    addRunTable(
        parent, 'By role, while it ran', index.headings.actors, [runs[0]], () => checkpoint.actors);
  } else {
    addCards(parent, runs, view);
  }
  if (runs.some((run) => run.timeline || run.transactions)) addTimePlots(parent, runs, view);
  if (checkpoint) parent.append(make('h2', '', 'The whole run'));
  addHistograms(parent, runs);
  addRunTables(parent, runs, view);
}
