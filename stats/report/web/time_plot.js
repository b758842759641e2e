// What the plots over time have in common: the time axis, the shaded checkpoints and the readout.
'use strict';

const WRITE_PHASE_COLOUR = 'var(--writing)';
const SYNC_PHASE_COLOUR = 'var(--syncing)';

/**
 * @typedef {object} Look what is particular to a plot
 * @property {string} name
 * @property {number} height
 * @property {Picture} [picture] if it zooms vertically too
 * @property {() => ChartAxis} vertical
 * @property {(frame: Frame) => SVGElement[]} shapes
 * @property {(direction: number) => void} step points at the next value, or the one before
 * @property {(pixel: Pixel, reach: number) => void} [read] points at the thing that is there
 */

/**
 * @param {Frame} frame
 * @returns {Tick[]}
 */
function timeTicks({xs, width}) {
  const room = textWidth(instantText(xs[1], (xs[1] - xs[0]) / 20)) + 16;
  const {step, values} = roundValues(xs, width / room, false);
  return values.map((value) => ({value, label: instantText(value, step)}));
}

/**
 * The checkpoints and the marks.
 * @param {Run} run
 * @param {Frame} frame
 */
function backdropShapes(run, frame) {
  /** @type {(from: number, to: number) => string} */
  const band = (from, to) => to > from && to > frame.xs[0] && from < frame.xs[1] ?
      `M${frame.x(from)} 0H${Math.max(frame.x(to), frame.x(from) + 1)}V${frame.height}H${
          frame.x(from)}Z` :
      '';
  const writing = run.phases.map(([begin, sync]) => band(begin, sync));
  const syncing = run.phases.map(([, sync, end]) => band(sync, end));
  const marks = run.notes.map(({time}) => `M${Math.round(frame.x(time)) + 0.5} 0V${frame.height}`);
  return [
    shape('path', {class: 'writing', d: writing.join(''), fill: WRITE_PHASE_COLOUR}),
    shape('path', {d: syncing.join(''), fill: SYNC_PHASE_COLOUR}), dashed(marks.join(''), FAINT_INK)
  ];
}

/**
 * The key to the backdrop.
 * @param {Run[]} runs
 */
function backdropKey(runs) {
  const phases = [
    legendEntry(WRITE_PHASE_COLOUR, 'checkpoint writing'),
    legendEntry(SYNC_PHASE_COLOUR, 'checkpoint syncing')
  ];
  return make(
      'span', 'legend backdrop', ...(runs.some((run) => run.phases.length > 0) ? phases : []),
      ...(runs.some((run) => run.notes.length > 0) ? [make('span', '', '┆ mark')] : []));
}

/**
 * A figure for a TimePlot of each run.
 * @param {HTMLElement} parent
 * @param {Run[]} runs
 * @param {string} title
 * @param {string} remark
 * @param {...Content} legend
 */
function addTimeFigure(parent, runs, title, remark, ...legend) {
  const figure = addFigure(parent, runs.map((run) => run.line), title, remark, ...legend);
  figure.append(make('div', 'saved', backdropKey(runs)));
  return figure;
}

/** One run's plot in a figure. */
class TimePlot {
  /**
   * @param {HTMLElement} row
   * @param {Run} run
   * @param {View} view
   * @param {Look} look
   */
  constructor(row, run, view, look) {
    this.view = view;
    this.look = look;
    const {line} = run;
    const provenance =
        make('span', 'saved', [line.provenance, ...line.flags].filter(Boolean).join(' · '));
    this.caption = make('span', '', fullName(line));
    this.readout = make('span', 'readout');
    const element = row.appendChild(
        make('div', 'plot', make('div', 'caption', this.caption, provenance, this.readout)));
    const title = `time from the start of the ${index.experiment ? 'measurement' : 'trace'}`;
    this.chart = new Chart(element, look.height, () => {
      const frame =
          this.chart.drawAxes({title, span: view.span, ticks: timeTicks}, look.vertical());
      this.chart.under.replaceChildren(...backdropShapes(run, frame), ...look.shapes(frame));
    });
    view.followers.push(() => this.chart.draw());

    const {area} = this.chart;
    const cursor = area.appendChild(make('div', 'cursor'));
    view.pointers.push((time) => {
      const x = time === null ? -1 : this.chart.frame.x(time);
      cursor.style.left = `${x}px`;
    });
    this.chart.takeFocus(`${look.name}, ${line.name}`, this.readout);
    area.setAttribute('aria-describedby', 'keys');
    area.addEventListener('keydown', (event) => takeKey(this, event));
    new Gestures(this).listen();
  }

  /**
   * @param {Pixel} pixel
   * @param {number} reach how far from it, in pixels, the reader may have aimed
   */
  read(pixel, reach) {
    this.view.point(this.chart.frame.valueAtX(pixel[0]));
    if (this.look.read) this.look.read(pixel, reach);
  }
}

/**
 * Zooms to a stretch, and brings a column's plot on screen.
 * @param {View} view
 * @param {Stretch} stretch
 * @param {string} figure a selector
 * @param {number} column
 */
function zoomButton(view, {begin, end}, figure, column) {
  return button('Zoom', () => {
    view.zoom(scaled([begin, end], 5));
    const area =
        document.querySelectorAll(`${figure} .area`)[column] || document.querySelector('.plots');
    area.scrollIntoView({block: 'center'});
    if (area instanceof HTMLElement) area.focus({preventScroll: true});
  });
}
