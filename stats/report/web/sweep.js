// A metric's change against the swept value.
'use strict';

/**
 * @param {Metric} metric
 * @param {number} change
 */
function changeText({unit, relative}, change) {
  const size = Math.abs(change);
  const text =
      relative ? `${threeDigits(size)}%` : metricText({unit: unit.replace('%', 'points')}, size);
  return (change < 0 ? '-' : change > 0 ? '+' : '') + text;
}

/**
 * The key with the most values goes on the axis. They are evenly spaced, since they may be words.
 * Each arm has a line for each combination of the other keys.
 * @param {Metric} metric
 */
function sweepFigure(metric) {
  const {swept, points, arms} = index;
  const comparisons = metric.comparisons.filter(({change}) => change !== undefined);
  if (comparisons.length === 0 || points.length < 2) return [];
  const choices = swept.map((_, i) => [...new Set(points.map(({values}) => values[i]))]);
  const key = choices.reduce((best, each, i) => (each.length > choices[best].length ? i : best), 0);
  const steps = choices[key];
  /** @param {Comparison} comparison */
  const lineOf = ({arm, point}) => {
    const settings =
        swept.map((name, i) => (i === key ? '' : `${name}=${points[point].values[i]}`));
    return distinct([arm, ...settings]).join(', ');
  };
  const lines = distinct(comparisons.map(lineOf));
  const colours = lines.map((_, i) => ARM_COLOURS[i % ARM_COLOURS.length]);

  const chart = new Chart(170, () => {
    const ticks = () => steps.map((label, value) => ({value, label}));
    const frame = chart.drawAxes(
        {title: swept[key], span: [-0.5, steps.length - 0.5], ticks},
        verticalAxis(
            {title: 'change', text: (at) => changeText(metric, at)}, spanOfChanges(metric)));
    const gap = Math.min(10, 0.6 * frame.width / steps.length / lines.length);
    chart.shapes.replaceChildren(stroke(frame.level(0), FAINT_INK));
    lines.forEach((line, i) => {
      const middles = comparisons.filter((each) => lineOf(each) === line).map((each) => {
        const step = steps.indexOf(points[each.point].values[key]);
        const x = frame.x(step) + (i - (lines.length - 1) / 2) * gap;
        chart.shapes.append(intervalShape(each, (value) => [x, frame.y(value)], colours[i]));
        return [x, frame.y(Number(each.change))];
      });
      if (steps.every((step) => /^[\d.]/.test(step)))
        chart.shapes.prepend(stroke(`M${middles.join('L')}`, colours[i], DASHED));
    });
  });
  const band = comparisons.some((each) => each.band) ? ', band: the assumed machines' : '';
  const remark = `against ${arms[0]} · ${metric.basis} · line: 95% interval${band}`;
  const legend = lines.map((line, i) => legendEntry(colours[i], line));
  return [figureOf({title: `Change in ${metric.label}`, remark, legend}, chart.element)];
}
