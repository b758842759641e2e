// A change against the first arm, with its interval. The tables and the chart of a sweep all draw
// it from here.
'use strict';

/** @param {Metric} metric Its span includes no change, and magnifies none that shows as 0.0%. */
function spanOfChanges({comparisons, relative, required}) {
  const values = comparisons.flatMap(({change = 0, bounds = [], band = []}) => {
    return [change, ...bounds, ...band];
  });
  const [low, high] = [Math.min(0, ...values, ...required), Math.max(0, ...values, ...required)];
  return scaled(high - low > (relative ? 0.05 : 0) ? [low, high] : [-1, 1], 1.12);
}

/**
 * A dot on a line as long as the interval, over a band as long as the range over the assumed
 * machines. The dot of a single pair is hollow.
 * @param {Interval} interval
 * @param {(change: number) => Pixel} pixel
 */
function intervalShape({arm, cells, change = 0, bounds, band, identical}, pixel, colour = INK) {
  const [cx, cy] = pixel(change);
  const group =
      shape('g', {class: 'interval'}, shape('title', {}, `${arm}: ${distinct(cells).join(', ')}`));
  if (band)
    group.append(
        stroke(`M${band.map(pixel).join('L')}`, colour, {'stroke-width': 10, 'opacity': 0.25}));
  if (bounds) group.append(stroke(`M${bounds.map(pixel).join('L')}`, colour, {'stroke-width': 2}));
  const fill = bounds || identical ? colour : PAPER;
  group.append(shape('circle', {cx, cy, r: 3.5, fill, stroke: colour}));
  return group;
}

/** @param {string} text that stands in for a heading on a narrow screen, where a row wraps */
function whenNarrow(text) {
  return make('span', 'narrow', text);
}

/**
 * Its change, interval, range, verdict and drawing.
 * @param {Metric} metric
 * @param {Comparison} comparison
 */
function comparisonCells(metric, comparison) {
  const [change, interval, range, verdict] = comparison.cells;
  if (comparison.change === undefined) return ['-', '-', '', 'no verdict', ''];
  const size = {width: 130, height: 16};
  const frame = new Frame(spanOfChanges(metric), [0, 1], size);
  const dot = intervalShape(comparison, (value) => [frame.x(value), 8]);
  return [
    make('span', '', make('strong', '', change), whenNarrow(` against ${index.arms[0]}`)),
    make('span', '', interval, whenNarrow(comparison.bounds ? ' (95% interval)' : '')),
    range && make('span', '', range, whenNarrow(' (over the assumed machines)')),
    verdict,
    shape('svg', size, stroke(frame.upright(0), FAINT_INK), dot),
  ];
}
