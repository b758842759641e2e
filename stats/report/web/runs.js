// Some runs side by side: their cards, plots and tables.
'use strict';

/** @param {View} view */
function viewToolbar(view) {
  const shown = make('span', 'shown');
  const show = () => (shown.textContent = view.spans.time.map((at) => view.text(at)).join(' to '));
  show();
  view.followers.change.push(show);
  const keys = '← → read, with Shift pan; + − zoom, [ ] in address; 0 shows all.';
  const hints = make(
      'span', 'hints remark', Object.assign(make('span', 'for-keys', keys), {id: 'keys'}),
      make('span', 'for-mouse', 'Drag to zoom, shift-drag to pan, double-click to zoom out.'),
      make('span', 'for-fingers', 'Tap to read, pinch to zoom, swipe across to pan.'));
  return make(
      'div', 'toolbar', button('+', () => view.zoom(scaled(view.spans.time, 0.5)), 'Zoom in'),
      button('−', () => view.zoom(scaled(view.spans.time, 2)), 'Zoom out'),
      button('Show all', () => view.showAll()), shown, hints, backdropKey(view));
}

/** @param {View} view */
function timePlots(view) {
  const toolbar = viewToolbar(view);
  const maps = /** @type {Picture[]} */ (['written', 'issued']).flatMap((picture) => {
    const any = view.runs.some((run) => run.clouds.some((cloud) => cloud.picture === picture));
    return any ? new MapFigure(view, picture).element : [];
  });
  const all = tracksFor(view);
  const [leading, others] = [true, false].map((leads) => {
    const own = all.filter(([title]) => (title === leadingTrack(view)) === leads);
    return own.flatMap((track) => trackFigure(view, track, leads));
  });
  const figures = [...leading, ...maps, ...others];
  return figures.length > 0 ? make('section', 'plots', toolbar, ...figures) : '';
}

/** @param {Run[]} runs */
function runSections(runs) {
  const view = new View(runs);
  return [...cards(view), timePlots(view), histograms(view), ...runTables(view)];
}

/**
 * @param {Run} run
 * @param {Run['checkpoints'][number]} checkpoint
 */
function checkpointSections(run, {span, cells, actors}) {
  const view = new View([run], scaled(span, 1.06));
  const {headings} = index;
  return [
    ...runTable(
        view, `This checkpoint (device figures: ${run.basis.issued})`, headings.checkpoints,
        () => [cells]),
    ...runTable(view, 'By role, while it ran', headings.actors, () => actors), timePlots(view),
    make('h2', '', 'The whole run'), histograms(view), ...runTables(view)
  ];
}
