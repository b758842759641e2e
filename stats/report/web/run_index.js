// The list of all runs.
'use strict';

/**
 * How the reader left the index of each set of runs.
 * @type {Map<string, {order: {key: string, sign: number}, filter: string}>}
 */
const indexViews = new Map();

/** @type {{key: string, heading: string, text: (value: number) => string}[]} */
const INDEX_COLUMNS = [
  {key: 'tps', heading: 'tps', text: threeDigits},
  {key: 'p99', heading: '99th percentile', text: durationText},
  {key: 'checkpoints', heading: 'checkpoints', text: threeDigits},
  {key: 'ascending', heading: 'ascending', text: percentText},
  {key: 'adjacent', heading: 'adjacent', text: percentText},
  {key: 'busy', heading: 'device busy', text: percentText},
];

/**
 * A table of runs that can be sorted by any figure, and filtered by name or flag.
 * @param {number[]} numbers
 */
function runIndex(numbers) {
  const subject = numbers.join();
  const indexView = indexViews.get(subject) || {order: {key: 'flags', sign: -1}, filter: ''};
  indexViews.set(subject, indexView);
  const columns =
      INDEX_COLUMNS.filter(({key}) => numbers.some((number) => key in index.runs[number].figures));
  const filter = make('input', '');
  filter.type = 'search';
  filter.value = indexView.filter;
  filter.setAttribute('aria-label', 'filter');
  filter.placeholder = 'Filter by name or flag';
  const holder = make('div', 'wide index');
  let {order} = indexView;

  /** @param {string} key */
  const sortBy = (key) => {
    order = {key, sign: order.key === key ? -order.sign : -1};
    show();
    const position = [...columns.map((column) => column.key), 'flags'].indexOf(key);
    holder.querySelectorAll('button')[position].focus();
  };
  /** @param {RunLine} line */
  const rank = (line) => (order.key === 'flags' ? line.flags.length : line.figures[order.key] || 0);
  function show() {
    Object.assign(indexView, {order, filter: filter.value});
    const rows = numbers.map((number) => ({number, line: index.runs[number]}))
                     .filter(
                         ({line}) => [fullName(line), line.id, ...line.flags]
                                         .join(' ')
                                         .toLowerCase()
                                         .includes(filter.value.toLowerCase()))
                     .sort((a, b) => order.sign * (rank(a.line) - rank(b.line)))
                     .map(
                         ({number, line}) =>
                             [linkTo({runs: number}, fullName(line)), line.id || '',
                              ...columns.map(
                                  ({key, text}) => (
                                      key in line.figures ? text(Number(line.figures[key])) : '-')),
                              warningList(line.flags)]);
    holder.replaceChildren(table(
        [
          'run', index.experiment ? 'ID' : '',
          ...columns.map(({key, heading}) => button(heading, () => sortBy(key))),
          button('flags', () => sortBy('flags'))
        ],
        rows));
  }
  filter.addEventListener('input', show);
  show();

  const flagged = numbers.filter((number) => index.runs[number].flags.length > 0).length;
  const element = folded(
      `Index of ${numbers.length} runs${flagged > 0 ? `, ${flagged} flagged` : ''}`, filter,
      holder);
  element.classList.add('run-index');
  return element;
}
