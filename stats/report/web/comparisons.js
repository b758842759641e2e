// The charts that compare arms: over a sweep, against a goal, and over the percentiles of latency.
'use strict';

/**
 * The key with the most values goes on the axis. Each arm has a line for each combination of the
 * other keys.
 * @param {Metric} metric
 */
function sweepFigure(metric) {
  const {swept, points, arms} = index;
  if (points.length < 2) return [];
  const choices = swept.map((_, i) => distinct(points.map(({values}) => values[i])));
  const key = choices.reduce((best, each, i) => (each.length > choices[best].length ? i : best), 0);
  const dots = metric.comparisons.filter(({change}) => change !== undefined).map((comparison) => {
    const {values} = points[comparison.point];
    const others = swept.map((name, i) => (i === key ? '' : `${name}=${values[i]}`));
    return {
      ...comparison,
      arm: distinct([comparison.arm, ...others]).join(', '),
      label: values[key]
    };
  });
  const {relative, required} = metric;
  const unit = relative ? '%' : metric.unit.replace('%', 'points');
  /** @param {number} y */
  const text = (y) => (y < 0 ? '-' : y > 0 ? '+' : '') + metricText({unit}, Math.abs(y));
  const vertical = verticalAxis({title: 'change', text}, spanOfChanges(metric));
  const band = dots.some((dot) => dot.band) ? ', band: the assumed machines' : '';
  const bound = required.length > 0 ? ', dashed: required' : '';
  const remark = `against ${arms[0]} · ${metric.basis} · line: 95% interval${band}${bound}`;
  const joined = choices[key].every((value) => /^[\d.]/.test(value));
  return dotsFigure(
      {title: `Change in ${metric.label}`, remark}, dots,
      {across: swept[key], vertical, required, joined});
}

/** @param {Index['tradeOffs'][number]} plot */
function tradeOffFigure({across, label, unit, remark, dots, required}) {
  const ys = [...dots.map(({change}) => Number(change)), ...required];
  const wide = Math.min(...ys) > 0 && Math.max(...ys) > 10 * Math.min(...ys);
  /** @type {Quantity} */
  const quantity = {
    title: label,
    text: (y) => metricText({unit}, y),
    scale: wide ? 'log' : undefined
  };
  const vertical = verticalAxis(quantity, rangeOf(quantity, ys, Infinity));
  return dotsFigure(
      {title: `${label} against ${across}`, remark}, dots, {across, vertical, required});
}

/** @param {number} point */
function percentileFigure(point) {
  const dots = ['p50', 'p90', 'p95', 'p99', 'p99.9', 'max'].flatMap((label) => {
    const name = `latency_${label.replace('.', '')}_ms`;
    return index.arms.flatMap((arm) => {
      const numbers = runsOfArm({point, arm});
      const all = numbers.map((number) => index.runs[number].figures[name] / 1000).filter(isFinite);
      const change = meanOf({name, geometric: true}, numbers) / 1000;
      const bounds = /** @type {Span} */ ([Math.min(...all), Math.max(...all)]);
      return change > 0 ? {arm, label, change, bounds, cells: [durationText(change)]} : [];
    });
  });
  const vertical = verticalAxis(
      QUANTITIES.time, rangeOf(QUANTITIES.time, dots.flatMap((dot) => dot.bounds), Infinity));
  const remark = distinct([
                   index.points[point].label, index.loadBasis, 'line: the range of the runs'
                 ]).join(' · ');
  return dotsFigure(
      {title: 'Latency by percentile', remark}, dots,
      {across: '', vertical, required: [], joined: true});
}
