// Distributions, with a bar for each run in each class.
'use strict';

/**
 * Lets the mouse, a finger and the arrow keys choose a class.
 * @param {Chart} chart
 * @param {(position: number | null) => void} show
 */
function followClasses(chart, show) {
  const {area} = chart;
  let chosen = -Infinity;
  /** @param {number} position */
  const choose = (position) => {
    const [low, high] = chart.frame.xs;
    show(chosen = Math.round(Math.min(Math.max(position, low + 0.5), high - 0.5)));
  };
  /** @param {PointerEvent} event */
  const point = (event) =>
      choose(chart.frame.valueAtX(event.clientX - area.getBoundingClientRect().left));
  area.addEventListener('pointermove', point);
  area.addEventListener('pointerup', point);
  area.addEventListener('mouseleave', () => show(null));
  area.addEventListener('blur', () => show(null));
  area.addEventListener('keydown', ({key}) => {
    if (key === 'ArrowLeft') choose(chosen - 1);
    if (key === 'ArrowRight') choose(chosen + 1);
  });
}

/**
 * @param {HTMLElement} parent
 * @param {Run[]} runs
 * @param {{key: string, title: string, remark: string, axis: string, classes: Cells}} histogram
 */
function addHistogram(parent, runs, {key, title, remark, axis, classes}) {
  const counts = runs.map((run) => run.histograms[key] || classes.map(() => 0));
  const totals = counts.map((each) => each.reduce((a, b) => a + b));
  const used = classes.map((_, i) => i).filter((i) => counts.some((each) => each[i] > 0));
  if (used.length === 0) return;
  const shown = classes.map((_, i) => i).slice(used[0], used[used.length - 1] + 1);
  const shares = counts.map((each, run) => each.map((count) => count / (totals[run] || 1)));

  const figure = addFigure(parent, runs.map((run) => run.line), title, remark);
  const legend = runs.map(
      (run, i) => legendEntry(RUN_COLOURS[i], `${run.line.name} (${threeDigits(totals[i])})`));
  const readout = make('span', 'readout');
  figure.append(make('div', 'legend', ...legend), make('div', 'caption', readout));
  const chart = new Chart(figure, 150, () => {
    const frame = chart.drawAxes(
        {
          title: axis,
          span: [shown[0] - 0.5, shown[shown.length - 1] + 0.5],
          ticks: () => shown.map((value) => ({value, label: classes[value]}))
        },
        {
          title: 'share',
          span: [0, Math.max(...shares.flat()) * 1.05],
          grid: true,
          ticks: (sized) => trackTicks({text: percentText}, sized)
        });
    const width = Math.min(0.8 * frame.width / shown.length / runs.length, 30);
    chart.under.replaceChildren(
        ...shares.flatMap((each, run) => shown.filter((i) => each[i] > 0).map((i) => {
          // A class that is not empty shows, however small: the tail is what stalls.
          const height = Math.max(frame.height - frame.y(each[i]), 1.8);
          const x = frame.x(i) + (run - runs.length / 2) * width;
          return shape(
              'rect',
              {x, y: frame.height - height, width: 0.92 * width, height, fill: RUN_COLOURS[run]});
        })));
  });
  chart.takeFocus(title, readout);
  followClasses(chart, (i) => {
    readout.textContent = i === null ?
        '' :
        `${classes[i]}: ${
            runs.map(({line}, run) => `${threeDigits(counts[run][i])} in ${line.name}`)
                .join('; ')}`;
  });
}

/**
 * @param {HTMLElement} parent
 * @param {Run[]} runs
 */
function addHistograms(parent, runs) {
  const {classes} = index;
  const calls = basisOf(runs, 'callBasis');
  const lengths = {
    remark: `adjacent writes in a row · ${calls}`,
    axis: 'writes in a row',
    classes: classes.runs
  };
  const times = {remark: `up to · ${calls}`, axis: 'time, up to', classes: classes.syncs};
  const seeks = {
    remark: 'between the data device\'s requests, up to · modelled',
    axis: 'distance, up to',
    classes: classes.seeks
  };
  const histograms = [
    {...lengths, key: 'checkpointRuns', title: 'Checkpoint run length'},
    {...lengths, key: 'writtenRuns', title: 'Run length'},
    {...seeks, key: 'seeks', title: 'Seek distance'},
    {...times, key: 'walFlushes', title: 'WAL flush time'},
    {...times, key: 'syncs', title: 'fsync time', remark: `not of the WAL, ${times.remark}`},
  ];
  const grid = addColumns(parent, 2);
  for (const histogram of histograms) addHistogram(grid, runs, histogram);
}
