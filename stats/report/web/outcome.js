// The experiment's outcome, on each metric that it compared.
'use strict';

// In pixels: a dot with its gap, the least width of a strip (page.css), and its greatest height.
const DOT_SIZE = 8;
const LEAST_STRIP_WIDTH = 180;
const MOST_STRIP_HEIGHT = 160;

/**
 * A bar for the mean, and a dot for each run, in the first lane in which it touches no other.
 * @param {Metric} metric
 * @param {number[]} numbers of runs that have the metric
 * @param {number} mean
 */
function metricStrip(metric, numbers, mean) {
  const values = index.runs.map((line) => line.figures[metric.name] || 0);
  const most = 1.03 * Math.max(...values) || 1;
  /** @type {number[]} */
  const free = [];
  const lanes = numbers.sort((a, b) => values[a] - values[b]).map((number) => {
    const lane = [...free, -Infinity].findIndex((edge) => edge <= values[number]);
    free[lane] = values[number] + most * DOT_SIZE / LEAST_STRIP_WIDTH;
    return lane;
  });
  const dots = numbers.map((number, i) => {
    const {name, flags} = index.runs[number];
    const dot = linkTo({runs: number});
    dot.className = flags.length > 0 ? 'dot flagged' : 'dot';
    dot.style.left = `${100 * values[number] / most}%`;
    dot.style.top = `${100 * (lanes[i] + 0.5) / free.length}%`;
    dot.title = `${name}: ${metricText(metric, values[number])}. ${flags.join(' ')}`;
    return dot;
  });
  const bar = make('span', 'bar');
  bar.style.width = `${100 * mean / most}%`;
  const strip = make('div', 'strip', bar, ...dots);
  strip.style.height = `${Math.min(Math.max(free.length, 2) * DOT_SIZE, MOST_STRIP_HEIGHT)}px`;
  return strip;
}

/**
 * NaN if none of the runs has the figure.
 * @param {{name: string, geometric: boolean}} metric
 * @param {number[]} numbers
 */
function meanOf({name, geometric}, numbers) {
  const values = numbers.map((number) => index.runs[number].figures[name]).filter(isFinite);
  const sum = values.reduce((all, value) => all + (geometric ? Math.log(value) : value), 0);
  return geometric ? Math.exp(sum / values.length) : sum / values.length;
}

/**
 * An arm's number of runs, their mean and their strip.
 * @param {Metric} metric
 * @param {number[]} numbers
 */
function armCells(metric, numbers) {
  const measured = numbers.filter((number) => metric.name in index.runs[number].figures);
  const failed = numbers.filter((number) => index.runs[number].failed).length;
  const good = measured.length || numbers.length - failed;
  const count = make('span', '', `${good}`, whenNarrow(good === 1 ? ' run' : ' runs'));
  if (failed > 0) count.append(make('span', 'failed', `, ${failed} failed`));
  if (measured.length === 0) return [count, '-', ''];
  const mean = meanOf(metric, measured);
  const unit = whenNarrow(metric.unit ? '' : ` ${metric.label}`);
  const figure = make('span', '', make('strong', '', metricText(metric, mean)), unit);
  return [count, figure, metricStrip(metric, measured, mean)];
}

/** @param {Metric} metric */
function outcomeFigure(metric) {
  const {points, arms, swept} = index;
  const {comparisons} = metric;
  const rows = points.flatMap(({label}, point) => {
    return arms.filter((arm) => runsOfArm({point, arm}).length > 0).map((arm, position) => {
      const found = comparisons.find((each) => each.point === point && each.arm === arm);
      return [
        position === 0 ? linkTo({point}, label) : '', linkTo({point, arm}, arm),
        ...armCells(metric, runsOfArm({point, arm})),
        ...(found ? comparisonCells(metric, found) : Array(5).fill(''))
      ];
    });
  });
  const headings = [
    'point', 'arm', 'runs', metric.geometric ? 'geometric mean' : metric.label, '',
    `against ${arms[0]}`, '95% interval',
    comparisons.some((each) => each.band) ? 'over the assumed machines' : '', '', ''
  ];
  const first = swept.length > 0 ? 0 : 1;
  const element = table(headings.slice(first), rows.map((cells) => cells.slice(first)));
  // A remark says whom it is about, unless it holds for all.
  const remarks = comparisons.map(({remark, arm, point}) => {
    const general = !remark || comparisons.every((other) => other.remark === remark);
    return general ? remark : `${distinct([points[point].label, arm]).join(', ')}: ${remark}`;
  });
  const flagged = index.runs.some((line) => line.flags.length > 0 && !line.failed);
  const title = metric.name === 'tps' ? 'Throughput' : metric.label;
  const remark = `${metric.basis} · a dot is a run${flagged ? ', a square a flagged one' : ''}`;
  const figure = figureOf({title, remark}, element);
  figure.append(...distinct(remarks).map((text) => make('div', 'remark', text)));
  figure.className = swept.length > 0 ? 'outcome swept' : 'outcome';
  return figure;
}
