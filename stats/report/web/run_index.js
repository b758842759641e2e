// The list of all runs.
'use strict';

/**
 * Each index that has been shown, so that it comes back as the reader left it.
 * @type {Record<string, HTMLDetailsElement>}
 */
const runIndexes = {};

/** @type {{key: string, heading: string, text: (value: number) => string}[]} */
const INDEX_COLUMNS = [
  {key: 'tps', heading: 'tps', text: threeDigits},
  {key: 'latency_p99_ms', heading: '99th percentile', text: (ms) => durationText(ms / 1000)},
  {key: 'whole checkpoints', heading: 'checkpoints', text: threeDigits},
  {key: 'ascending', heading: 'ascending', text: percentText},
  {key: 'adjacent', heading: 'adjacent', text: percentText},
  {key: 'busy', heading: 'device busy', text: percentText},
];

/** @param {number[]} numbers of runs, which can be sorted by any figure and filtered by any text */
function runIndex(numbers) {
  if (runIndexes[`${numbers}`]) return runIndexes[`${numbers}`];
  const lines = numbers.map((number) => index.runs[number]);
  const shown = INDEX_COLUMNS.filter(({key}) => lines.some((line) => key in line.figures));
  /** @type {(heading: string, rank: (line: RunLine) => number) => HTMLElement} */
  const sorter = (heading, rank) => {
    let sign = 1;
    return button(heading, () => {
      sign = -sign;
      const order = [...lines.keys()].sort((a, b) => sign * (rank(lines[a]) - rank(lines[b])));
      element.tBodies[0].append(...order.map((i) => rows[i]));
    });
  };
  const byFlags = sorter('flags', (line) => line.flags.length);
  const sorters = shown.map(({key, heading}) => sorter(heading, (line) => line.figures[key] || 0));
  const element = table(['run', lines[0].id && 'ID', ...sorters, byFlags], lines.map((line, i) => {
    const cells = shown.map(({key, text}) => (key in line.figures ? text(line.figures[key]) : '-'));
    return [linkTo({runs: numbers[i]}, fullName(line)), line.id, ...cells, warningList(line.flags)];
  }));
  const rows = [...element.tBodies[0].rows];
  byFlags.click();

  const filter = Object.assign(make('input', ''), {type: 'search', ariaLabel: 'filter'});
  filter.placeholder = 'Filter by name or flag';
  filter.addEventListener('input', () => lines.forEach((line, i) => {
    const text = [fullName(line), line.id, ...line.flags].join(' ').toLowerCase();
    rows[i].hidden = !text.includes(filter.value.toLowerCase());
  }));
  const flagged = lines.filter((line) => line.flags.length > 0).length;
  const title = `Index of ${numbers.length} runs${flagged > 0 ? `, ${flagged} flagged` : ''}`;
  const fold = folded(title, filter, make('div', 'wide index', element));
  fold.className = 'run-index';
  return (runIndexes[`${numbers}`] = fold);
}
