// The experiment's outcome, on each metric that it compared.
'use strict';

// In pixels: a dot with its gap, the least width of a strip (page.css), and its greatest height.
const DOT_SIZE = 8;
const LEAST_STRIP_WIDTH = 180;
const MOST_STRIP_HEIGHT = 160;

/**
 * Those that have figures.
 * @param {Experiment} experiment
 * @param {Metric} metric
 */
function comparisonsOf(experiment, metric) {
  return experiment.comparisons.filter((each) => each.metric === metric.name && !each.withheld);
}

/**
 * For each place, the first lane in which its dot touches no other.
 * @param {number[]} places ascending, as shares of a strip's width
 */
function lanesOf(places) {
  /** @type {number[]} */
  const free = [];
  return places.map((place) => {
    const found = free.findIndex((edge) => edge <= place);
    const lane = found < 0 ? free.length : found;
    free[lane] = place + DOT_SIZE / LEAST_STRIP_WIDTH;
    return lane;
  });
}

/**
 * A bar for the mean, and a dot for each run.
 * @param {Metric} metric
 * @param {{number: number, value: number}[]} runs by ascending value
 * @param {number} mean
 * @param {number} most
 */
function metricStrip(metric, runs, mean, most) {
  const bar = make('span', 'bar');
  bar.style.width = `${100 * mean / most}%`;
  const lanes = lanesOf(runs.map(({value}) => value / most));
  const count = Math.max(...lanes) + 1;
  const height = Math.min(Math.max(count, 2) * DOT_SIZE, MOST_STRIP_HEIGHT);
  const dots = runs.map(({number, value}, i) => {
    const {name, flags} = index.runs[number];
    const dot = linkTo({runs: number});
    dot.className = flags.length > 0 ? 'dot flagged' : 'dot';
    dot.style.left = `${100 * value / most}%`;
    dot.style.top = `${height * (lanes[i] + 0.5) / count}px`;
    dot.title = [`${name}: ${metric.label} ${metricText(metric, value)}.`, ...flags].join(' ');
    return dot;
  });
  const strip = make('div', 'strip', bar, ...dots);
  strip.style.height = `${height}px`;
  return strip;
}

/**
 * @param {number[]} values
 * @param {boolean} geometric
 */
function meanOf(values, geometric) {
  const mean =
      values.reduce((sum, value) => sum + (geometric ? Math.log(value) : value), 0) / values.length;
  return geometric ? Math.exp(mean) : mean;
}

/**
 * An arm's number of runs, their mean and their strip.
 * @param {Metric} metric
 * @param {number[]} numbers
 * @param {boolean} geometric
 * @param {number} most the end of the strip
 */
function armCells(metric, numbers, geometric, most) {
  const runs = numbers
                   .flatMap((number) => {
                     const value = index.runs[number].metrics[metric.name];
                     return value === undefined ? [] : {number, value};
                   })
                   .sort((a, b) => a.value - b.value);
  const failed = numbers.filter((number) => index.runs[number].failed).length;
  const good = runs.length || numbers.length - failed;
  const count = make(
      'span', '', `${good}`, whenNarrow(good === 1 ? ' run' : ' runs'),
      make('span', 'failed', failed > 0 ? `, ${failed} failed` : ''));
  if (runs.length === 0) return [count, '-', ''];
  const mean = meanOf(runs.map(({value}) => value), geometric);
  const unit = whenNarrow(metric.unit ? '' : ` ${metric.label}`);
  return [
    count, make('span', '', make('strong', '', metricText(metric, mean)), unit),
    metricStrip(metric, runs, mean, most)
  ];
}

/** @param {Comparison | undefined} comparison */
function remarkOn(comparison) {
  if (comparison && comparison.withheld) return `No verdict, as ${comparison.withheld}.`;
  const spread = comparison && comparison.spread;
  return spread ? `Over ${spread.machines} assumed machines: ${spread.remark}.` : '';
}

/**
 * Puts each row's remark under it, or under the table if that is all one.
 * @param {HTMLTableElement} element
 * @param {string[]} texts of its rows
 */
function addRemarks(element, texts) {
  const distinct = [...new Set(texts)].filter(Boolean);
  if (distinct.length === 1) {
    element.after(make('div', 'remark', distinct[0]));
    return;
  }
  [...element.tBodies[0].rows].forEach((row, i) => {
    if (!texts[i]) return;
    const remark = make('td', 'remark', texts[i]);
    remark.colSpan = row.cells.length;
    row.after(make('tr', 'influences', remark));
  });
}

/**
 * @param {HTMLElement} parent
 * @param {Experiment} experiment
 * @param {Metric} metric
 */
function addMetric(parent, experiment, metric) {
  const values = index.runs.map((line) => line.metrics[metric.name] || 0);
  const most = 1.03 * values.reduce((a, b) => Math.max(a, b), 0) || 1;
  const swept = experiment.points.length > 1;
  const comparisons = comparisonsOf(experiment, metric);
  const scale = new ChangeScale(metric, comparisons);
  const geometric = comparisons.length > 0 && comparisons.every((each) => each.byRatio);
  const rows = experiment.points.flatMap((label, point) => {
    const arms = experiment.arms.filter((arm) => runsOfArm(point, arm).length > 0);
    return arms.map((arm, position) => {
      const comparison = experiment.comparisons.find(
          (each) => each.metric === metric.name && each.point === point && each.arm === arm);
      const cells = [
        ...(swept ? [position === 0 ? linkTo({point}, label) : ''] : []), linkTo({point, arm}, arm),
        ...armCells(metric, runsOfArm(point, arm), geometric, most),
        ...comparisonCells(experiment, comparison, scale)
      ];
      return {cells, remark: remarkOn(comparison)};
    });
  });
  const flagged = index.runs.some((line) => line.flags.length > 0 && !line.failed);
  const figure = addFigure(
      parent, index.runs, metric.name === 'tps' ? 'Throughput' : metric.label,
      `${metric.basis} · a dot is a run${flagged ? ', a square a flagged one' : ''}`);
  figure.classList.add('outcome');
  figure.classList.toggle('swept', swept);
  const mean = geometric ? 'geometric mean' : metric.label;
  const headings = [
    ...(swept ? ['point'] : []), 'arm', 'runs', mean, '', ...comparisonHeadings(experiment, scale)
  ];
  const element = figure.appendChild(table(headings, rows.map(({cells}) => cells)));
  addRemarks(element, rows.map(({remark}) => remark));
}

/**
 * @param {HTMLElement} parent
 * @param {Experiment} experiment
 */
function addOutcome(parent, experiment) {
  const {metrics, points, swept, warnings} = experiment;
  if (points.length > 1 && swept.length > 0) {
    const grid = addColumns(parent, 2);
    for (const metric of metrics) addSweep(grid, experiment, metric);
  }
  for (const metric of metrics) addMetric(parent, experiment, metric);
  parent.append(warningList(warnings));
}
