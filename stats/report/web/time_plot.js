// What the plots over time have in common: the time axis, the shaded checkpoints and the readout.
'use strict';

/**
 * @typedef {object} Look what is particular to a plot
 * @property {string} name
 * @property {number} height
 * @property {Picture} [picture] if it zooms vertically too
 * @property {() => ChartAxis} vertical
 * @property {(frame: Frame) => SVGElement[]} shapes
 * @property {(time: number, direction: number) => void} step points at the next value that way
 * @property {(pixel: Pixel, reach: number) => void} [read] points at the thing that is there
 */

/** @param {Frame} frame */
function timeTicks({xs, width}) {
  const room = textWidth(instantText(xs[1], (xs[1] - xs[0]) / 20)) + 16;
  const {step, values} = roundValues(xs, width / room);
  return values.map((value) => ({value, label: instantText(value, step)}));
}

/** @param {View} view whose backdrop to explain */
function backdropKey({runs}) {
  const key = make('span', 'legend backdrop');
  for (const phase of runs.some((run) => run.phases.length > 0) ? ['writing', 'syncing'] : []) {
    key.append(legendEntry(`var(--${phase})`, `checkpoint ${phase}`));
  }
  if (runs.some(({finding}) => finding && finding.spans.length > 0))
    key.append(legendEntry('var(--finding)', 'stall'));
  if (runs.some((run) => run.notes.length > 0)) key.append(make('span', '', '┆ mark'));
  return key;
}

/**
 * @param {View} view
 * @param {{title: string, remark: string, legend: Content[]}} head
 * @param {TimePlot[]} plots of each run
 */
function timeFigure(view, head, plots) {
  const key = make('div', 'saved', backdropKey(view));
  return figureOf({...head, runs: view.runs}, key, columns(plots.map((plot) => plot.element)));
}

/** One run's plot in a figure. */
class TimePlot {
  /**
   * @param {View} view
   * @param {Run} run
   * @param {Look} look
   */
  constructor(view, run, look) {
    const {line} = run;
    this.view = view;
    this.run = run;
    this.look = look;
    this.caption = make('span', '', fullName(line));
    this.readout = make('span', 'readout');
    const title = `time from the start of the ${line.arm ? 'measurement' : 'trace'}`;
    this.chart = new Chart(look.height, (chart) => {
      const across = {title, span: view.spans.time, ticks: timeTicks};
      const frame = chart.drawAxes(across, look.vertical());
      chart.shapes.replaceChildren(...this.backdrop(frame), ...look.shapes(frame));
    });
    const provenance =
        make('span', 'saved', distinct([line.provenance, ...line.flags]).join(' · '));
    const caption = make('div', 'caption', this.caption, provenance, this.readout);
    this.element = make('div', 'plot', caption, this.chart.element);

    const {area, draw} = this.chart;
    const cursor = area.appendChild(make('div', 'cursor'));
    view.followers.change.push(draw);
    view.followers.point.push(() => {
      cursor.style.left = `${isNaN(view.pointed) ? -1 : this.chart.frame.x(view.pointed)}px`;
      this.readout.textContent = '';
    });
    Object.assign(
        area, {tabIndex: 0, role: 'application', ariaLabel: `${look.name}, ${line.name}`});
    area.setAttribute('aria-describedby', 'keys');
    // Many readouts may change together, and a screen reader should speak only one.
    area.addEventListener('focus', () => this.readout.setAttribute('aria-live', 'polite'));
    area.addEventListener('blur', () => this.readout.removeAttribute('aria-live'));
    area.id = `${slug(look.name)}-${view.runs.indexOf(run) + 1}`;
    area.onfocus = area.onpointerdown = () => (view.at = area.id);
    area.addEventListener('keydown', (event) => takeKey(this, event));
    followPointers(this);
  }

  /** @param {Frame} frame in which to draw the checkpoints, the marks and the finding */
  backdrop(frame) {
    const {phases, notes, finding} = this.run;
    /** @type {(name: string, spans: number[][]) => SVGElement} */
    const shade = (name, spans) => {
      const bands = spans.filter(([from, to]) => from < to).map(([from, to]) => {
        const [left, right] = [frame.x(from), frame.x(to)];
        return `M${left} 0H${Math.max(right, left + 1)}V${frame.height}H${left}Z`;
      });
      return shape('path', {class: name, d: bands.join(''), fill: `var(--${name})`});
    };
    const marks = stroke(notes.map(({time}) => frame.upright(time)).join(''), FAINT_INK, DASHED);
    return [
      shade('writing', phases), shade('syncing', phases.map((times) => times.slice(1))),
      shade('finding', finding ? finding.spans : []), marks
    ];
  }
}

/**
 * Zooms to a stretch, and brings a run's plot on screen.
 * @param {View} view
 * @param {Run} run
 * @param {Span} span
 * @param {string} figure a selector
 */
function zoomButton(view, run, span, figure) {
  return button('Zoom', () => {
    const area = document.querySelectorAll(`${figure} .area`)[view.runs.indexOf(run)];
    if (area instanceof HTMLElement) area.focus({preventScroll: true});
    // A short stall shows in the bins of the transactions only beside their neighbours.
    const bins = figure === '.leading' && run.series.tps ? 5 * run.series.tps.width : 0;
    view.zoom(fitted(scaled(span, 5), view.whole, bins));
    (area || document.querySelector('.plots')).scrollIntoView({block: 'center'});
  });
}
