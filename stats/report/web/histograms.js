// Distributions, with a row for each class and a bar in it for each run.
'use strict';

/**
 * A figure, unless no run has anything in this histogram.
 * @param {View} view
 * @param {{title: string, remark: string, heading: string, text: (bound: number) => string}} kind
 */
function histogramFigure({runs}, {title, remark, heading, text}) {
  const counts = runs.map((run) => new Map(run.histograms[title]));
  const totals = counts.map((each) => [...each.values()].reduce((a, b) => a + b, 0));
  const bounds = [...new Set(counts.flatMap((each) => [...each.keys()]))].sort((a, b) => a - b);
  const rows = bounds.map((bound) => {
    const cells = counts.map((each, i) => {
      const count = each.get(bound);
      // A class that is not empty shows, however small: the tail is what stalls.
      const bar = make('span', 'share');
      bar.style.width = `calc(1px + ${60 * Number(count) / totals[i]}%)`;
      return count ? make('span', '', bar, threeDigits(count)) : '';
    });
    return [text(bound), ...cells];
  });
  const element = table([heading, ...runs.map((run) => run.line.name)], rows);
  element.className = 'histogram';
  return rows.length > 0 ? [figureOf({title, remark, runs}, element)] : [];
}

/** @param {View} view */
function histograms(view) {
  const calls = view.basis('calls');
  const lengths = {remark: `adjacent writes in a row · ${calls}`, heading: 'from', text: String};
  const times = {remark: calls, heading: 'up to', text: durationText};
  const seeks = {remark: 'between the data device\'s requests · modelled', heading: 'up to'};
  const kinds = [
    {...lengths, title: 'Checkpoint run length'},
    {...lengths, title: 'Run length'},
    {...seeks, title: 'Seek distance', text: sizeText},
    {...times, title: 'WAL flush time'},
    {...times, title: 'fsync time', remark: `not of the WAL · ${calls}`},
  ];
  return columns(kinds.flatMap((kind) => histogramFigure(view, kind)), 2);
}
