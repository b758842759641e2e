// A metric's change against the swept value.
'use strict';

/**
 * The comparisons of each arm, apart for each combination of the keys that are not on the axis.
 * @param {Experiment} experiment
 * @param {Comparison[]} comparisons
 * @param {number} key the position in `swept` of the one on the axis
 */
function sweepSeries({swept, values}, comparisons, key) {
  /** @type {Map<string, Comparison[]>} */
  const series = new Map();
  for (const comparison of comparisons) {
    const others =
        swept.flatMap((name, i) => (i === key ? [] : `${name}=${values[comparison.point][i]}`));
    const label = [comparison.arm, ...others].join(', ');
    series.set(label, [...(series.get(label) || []), comparison]);
  }
  return [...series];
}

/**
 * The key with the most values goes on the axis. They are evenly spaced, since they may be words.
 * @param {HTMLElement} parent
 * @param {Experiment} experiment
 * @param {Metric} metric
 */
function addSweep(parent, experiment, metric) {
  const {swept, values, arms} = experiment;
  const comparisons = comparisonsOf(experiment, metric);
  if (comparisons.length === 0) return;
  const choices = swept.map((_, i) => [...new Set(values.map((point) => point[i]))]);
  const key = choices.reduce((best, each, i) => (each.length > choices[best].length ? i : best), 0);
  const steps = choices[key];
  const ordered = steps.every((step) => /^[\d.]/.test(step));
  const series = sweepSeries(experiment, comparisons, key);
  const colours = [...RUN_COLOURS, '#cc6677', '#88ccee', '#117733', '#aa4499', '#999933'];
  const scale = new ChangeScale(metric, comparisons);

  const figure = addFigure(
      parent, index.runs, `Change in ${metric.label}`, `against ${arms[0]} · ${metric.basis}`);
  figure.classList.add('sweep');
  const band = scale.assumed ? '; band: range over the assumed machines' : '';
  figure.append(make(
      'div', 'legend', make('span', 'remark', `line: 95% interval${band}`),
      ...series.map(([label], i) => legendEntry(colours[i % colours.length], label))));
  const chart = new Chart(figure, 190, () => {
    const frame = chart.drawAxes(
        {
          title: swept[key],
          span: [-0.5, steps.length - 0.5],
          ticks: () => steps.map((label, value) => ({value, label}))
        },
        {
          title: 'change',
          span: scale.span,
          grid: true,
          ticks: (sized) => trackTicks({text: (value) => scale.text(value)}, sized)
        });
    const gap = Math.min(10, 0.6 * frame.width / steps.length / series.length);
    const shapes = series.flatMap(([, members], i) => {
      const colour = colours[i % colours.length];
      /** @param {Comparison} comparison */
      const xOf = ({point}) =>
          frame.x(steps.indexOf(values[point][key])) + (i - (series.length - 1) / 2) * gap;
      const middles =
          members.map((each) => [xOf(each), frame.y(scale.valueOf(each, each.difference))]);
      return [
        ...(ordered ? [dashed(`M${middles.join('L')}`, colour)] : []),
        ...members.map(
            (each) => intervalShape(each, scale, (value) => [xOf(each), frame.y(value)], colour))
      ];
    });
    chart.under.replaceChildren(stroke(`M0 ${frame.y(0)}H${frame.width}`, FAINT_INK), ...shapes);
  });
  chart.title.classList.remove('saved');
}
