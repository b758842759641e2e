// A change against the first arm, with its interval: as text, and as a drawing. The tables and the
// chart of a sweep all take them from here.
'use strict';

/** A scale for the changes of one metric. It is in percent, if all of them can be. */
class ChangeScale {
  /**
   * @param {Metric} metric
   * @param {Comparison[]} comparisons
   */
  constructor(metric, comparisons) {
    this.metric = metric;
    this.assumed = comparisons.some((each) => each.spread);
    this.relative = comparisons.every((each) => each.base !== undefined);
    const values = comparisons.flatMap(
        (each) => [each.difference, ...(each.bounds || []),
                   ...(each.spread ? each.spread.bounds : [])]
                      .map((difference) => this.valueOf(each, difference)));
    const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
    /** It always includes no change, and magnifies none that shows as 0.0%. */
    this.span = scaled(high - low > (this.relative ? 0.05 : 0) ? [low, high] : [-1, 1], 1.12);
  }

  /**
   * @param {Comparison} comparison
   * @param {number} difference in the metric's unit
   */
  valueOf({base}, difference) {
    return this.relative && base ? 100 * difference / base : difference;
  }

  /** @param {number} value */
  text(value) {
    const size = Math.abs(value);
    const unit = this.metric.unit === '%' ? 'points' : this.metric.unit;
    const sign = value < 0 ? '-' : value > 0 ? '+' : '';
    return sign + (this.relative ? `${threeDigits(size)}%` : metricText({unit}, size));
  }
}

/**
 * A dot on a line as long as the interval, over a band as long as the range over the assumed
 * machines. The dot of a single pair is hollow.
 * @param {Comparison} comparison
 * @param {ChangeScale} scale
 * @param {(value: number) => Pixel} pixelOf a value of the scale
 * @param {string} colour
 */
function intervalShape(comparison, scale, pixelOf, colour) {
  /** @param {number} difference */
  const pixel = (difference) => pixelOf(scale.valueOf(comparison, difference));
  const {bounds, identical, spread, arm, change, interval, verdict} = comparison;
  const band = spread && stroke(`M${spread.bounds.map(pixel).join('L')}`, colour, 10);
  if (band) band.setAttribute('opacity', '0.25');
  const [cx, cy] = pixel(comparison.difference);
  return shape(
      'g', {class: 'interval'}, shape('title', {}, `${arm}: ${change} (${interval}), ${verdict}`),
      ...(band ? [band] : []),
      ...(bounds ? [stroke(`M${bounds.map(pixel).join('L')}`, colour, 2)] : []),
      shape(
          'circle', {cx, cy, r: 3.5, fill: bounds || identical ? colour : PAPER, stroke: colour}));
}

/**
 * A table's cells for a comparison, under comparisonHeadings().
 * @param {Experiment} experiment
 * @param {Comparison | undefined} comparison
 * @param {ChangeScale} scale
 * @returns {Content[]}
 */
function comparisonCells(experiment, comparison, scale) {
  if (!comparison) return comparisonHeadings(experiment, scale).map(() => '');
  const {spread, bounds, identical, withheld} = comparison;
  if (withheld) return ['-', '-', ...(scale.assumed ? [''] : []), 'no verdict', ''];
  const range =
      spread ? make('span', '', spread.range, whenNarrow(' (over the assumed machines)')) : '';
  const frame = new Frame(130, 16, scale.span, [0, 1]);
  const drawing = shape(
      'svg', {width: frame.width, height: frame.height}, stroke(`M${frame.x(0)} 0V16`, FAINT_INK),
      intervalShape(comparison, scale, (value) => [frame.x(value), 8], INK));
  return [
    make(
        'span', '', make('strong', '', comparison.change),
        whenNarrow(` against ${experiment.arms[0]}`)),
    make(
        'span', '', identical ? 'identical in all pairs' : comparison.interval,
        whenNarrow(bounds ? ' (95% interval)' : '')),
    ...(scale.assumed ? [range] : []), comparison.verdict, drawing
  ];
}

/**
 * @param {Experiment} experiment
 * @param {ChangeScale} scale
 */
function comparisonHeadings(experiment, scale) {
  const range = scale.assumed ? ['over the assumed machines'] : [];
  return [`against ${experiment.arms[0]}`, '95% interval', ...range, '', ''];
}

/**
 * What stands in for a column's heading on a narrow screen, where a row wraps.
 * @param {string} text
 */
function whenNarrow(text) {
  return make('span', 'narrow', text);
}
