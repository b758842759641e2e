// Draws a track (tracks.js) for each run, at the resolution that the zoom calls for.
'use strict';

/** @typedef {{from: number, to: number, value: number, width: number}} Step */

/**
 * A line's bins in view. They are joined until they can be seen, so zooming in shows more detail.
 * @param {View} view
 * @param {Run} run
 * @param {Omit<Line, 'colour'>} line
 * @returns {Step[]}
 */
function stepsOf(view, run, line) {
  if (!run.series[line.name]) return [];
  const {start, end, width, finest, unit, values: packed} = run.series[line.name];
  const [left, right] = view.spans.time;
  const count = Math.ceil((right - left) * view.runs.length / 260 / width);
  if (line.join === 'least' && count * width === finest) return [];
  const values = unpack(packed, unit);
  const divisors = line.per ? stepsOf(view, run, {name: line.per}) : [];
  /** @type {Step[]} */
  const steps = [];
  const first = count * Math.max(Math.floor((left - start) / width / count), 0);
  for (let i = first; i < values.length && start + i * width < right; i += count) {
    const bins = values.subarray(i, i + count);
    const from = start + i * width;
    const to = i + count < values.length ? from + count * width : end;
    const lastWidth = to - from - (bins.length - 1) * width;
    const sum =
        bins.reduce((all, bin, j) => all + bin * (j + 1 < bins.length ? width : lastWidth), 0);
    const joined = {mean: sum / (to - from), most: Math.max(...bins), least: Math.min(...bins)};
    const value = joined[line.join || 'mean'] / (line.per ? divisors[steps.length].value : 1);
    steps.push({from, to, value, width: line.join ? finest : count * width});
  }
  return steps;
}

/**
 * One vertical range for all runs. A logarithmic one reaches down by a factor of about `depth`.
 * @param {Quantity} quantity
 * @param {number[]} values
 * @returns {Span}
 */
function rangeOf({scale}, values, depth = 3000) {
  const shown = values.filter((value) => value > 0 && isFinite(value));
  if (shown.length === 0) return [scale === 'log' ? 0.001 : 0, 1];
  const [least, most] = [Math.min(...shown), Math.max(...shown)];
  if (scale !== 'log') return [0, most * 1.1];
  return [10 ** Math.floor(Math.log10(Math.max(least / 1.1, most / depth))), most * 1.6];
}

/**
 * A run's lines, with the height of each step: filled ones stand on each other.
 * @param {View} view
 * @param {Run} run
 * @param {Line[]} lines
 */
function stackedLines(view, run, lines) {
  /** @type {number[]} */
  const floors = [];
  return lines.map((line) => {
    const steps = stepsOf(view, run, line).map((step, i) => {
      const top = step.value + (line.filled && floors[i] || 0);
      if (line.filled) floors[i] = top;
      return {...step, top};
    });
    return {...line, steps};
  });
}

/**
 * @param {ReturnType<stackedLines>[number]} line
 * @param {Frame} frame
 */
function stepShape({steps, filled, colour}, frame) {
  let [d, joined] = ['', false];
  for (const {from, to, value, top} of steps) {
    const [left, right] = [from, to].map((time) => Math.round(frame.x(time)));
    const shown = isFinite(value) && (value > 0 || !frame.log);
    if (shown) d += `${joined ? 'L' : 'M'}${left} ${frame.y(top)}H${right}`;
    if (filled) d += `V${frame.y(top - value)}H${left}Z`;
    joined = shown && !filled;
  }
  return filled ? shape('path', {d, fill: colour}) : stroke(d, colour, {'stroke-width': 1.5});
}

/**
 * @param {Line} line
 * @param {Step[]} steps
 */
function lineLabel({name, label = name}, steps) {
  return label.replace('#', distinct(steps.map(({width}) => durationText(width))).join(' or '));
}

/**
 * A figure, unless no run has any of the track's lines.
 * @param {View} view
 * @param {Track} track
 * @param {boolean} leading whether it marks the stretch that each run's card speaks of
 */
function trackFigure(view, [title, remark, quantity, ...all], leading) {
  const {runs, followers} = view;
  const lines = all.filter((line) => runs.some((run) => run.series[line.name]));
  if (lines.length === 0) return [];
  const legend = make('span', 'legend');
  /** @type {ReturnType<stackedLines>[]} */
  let drawn = [];
  const follow = () => {
    drawn = runs.map((run) => stackedLines(view, run, lines));
    legend.replaceChildren(...lines.flatMap((line, i) => {
      const steps = drawn.flatMap((each) => each[i].steps.slice(0, 1));
      return all.length > 1 && steps.length > 0 ? legendEntry(line.colour, lineLabel(line, steps)) :
                                                  [];
    }));
  };
  follow();
  followers.change.push(follow);
  const tops = () => drawn.flat().flatMap(({steps}) => steps.map(({top}) => top));

  const plots = runs.map((run, column) => {
    /** @type {TimePlot} */
    const plot = new TimePlot(view, run, {
      name: title,
      height: leading ? 100 : 72,
      vertical: () => verticalAxis(quantity, rangeOf(quantity, tops())),
      shapes: (frame) => {
        const {name, spans: [worst]} = run.finding || {name: '', spans: []};
        const paths = drawn[column].map((line) => stepShape(line, frame));
        if (!leading || !worst || worst[1] < frame.xs[0] || worst[0] > frame.xs[1]) return paths;
        const [from, to] = [Math.max(worst[0], frame.xs[0]), Math.min(worst[1], frame.xs[1])];
        plot.chart.labelAcross([{value: (from + to) / 2, label: name}], -5);
        return [...paths, stroke(worst.map((time) => frame.upright(time)).join(''), INK, DASHED)];
      },
      step: (time, direction) => {
        const {steps} = drawn[column].find((line) => line.steps.length > 0) || drawn[column][0];
        const middles = steps.map(({from, to}) => (from + to) / 2);
        const beyond = middles.filter((middle) => (middle - time) * direction > 0);
        if (beyond.length > 0) view.point(beyond[direction > 0 ? 0 : beyond.length - 1]);
      },
    });
    const [lack] = distinct(lines.map((line) => run.lacks[line.name]));
    if (lack) plot.caption.append(`: not shown, as ${lack}`);
    followers.point.push(() => {
      const texts = drawn[column].flatMap((line) => {
        const step = line.steps.find(({from, to}) => view.pointed >= from && view.pointed < to);
        // Only a line that stands for the whole says that there was nothing.
        const whole = quantity.scale !== 'log' && (all.length === 1 || quantity === QUANTITIES.tps);
        if (!step || !(step.value > 0 || whole)) return [];
        return `${all.length > 1 ? lineLabel(line, [step]) : ''} ${quantity.text(step.value)}`;
      });
      const text = texts.join(', ').trim();
      plot.readout.textContent = text && `${view.text(view.pointed)}: ${text}`;
    });
    return plot;
  });
  const figure = timeFigure(view, {title, remark, legend: [legend]}, plots);
  figure.classList.toggle('leading', leading);
  return [figure];
}
