// The tables under the plots.
'use strict';

/**
 * One table of all the runs' rows, if there are any.
 * @param {View} view
 * @param {string} title
 * @param {Cells} headings
 * @param {(run: Run) => Content[][]} rowsOf
 */
function runTable({runs}, title, headings, rowsOf) {
  const rows = runs.flatMap((run) => rowsOf(run).map((cells, i) => {
    const name = i === 0 ? linkTo({runs: run.number}, run.line.name) : '';
    return runs.length > 1 ? [name, ...cells] : cells;
  }));
  const element = table(runs.length > 1 ? ['run', ...headings] : headings, rows);
  element.classList.toggle('by-run', runs.length > 1);
  return rows.length > 0 ? [make('h3', '', title), make('div', 'wide', element)] : [];
}

/**
 * A row for each name that any run has, and a column for each run.
 * @param {View} view
 * @param {(run: Run) => Record<string, string>} valuesIn
 */
function tableByRun({runs}, valuesIn, differencesOnly = false) {
  const values = runs.map(valuesIn);
  const rows =
      distinct(values.flatMap(Object.keys))
          .map((name) => [name, ...values.map((each) => each[name] || '-')])
          .filter((row) => new Set(row.slice(1)).size > 1 || (!differencesOnly && row[1] !== '-'));
  return make('div', 'wide by-name', table(['', ...runs.map((run) => run.line.name)], rows));
}

/** @param {View} view */
function runTables(view) {
  const {headings} = index;
  const device = ` (device figures: ${view.basis('issued')})`;
  const checkpoints = runTable(view, `Checkpoints${device}`, headings.checkpoints, (run) => {
    return run.checkpoints.map(({cells: [name, ...rest]}, checkpoint) => {
      return [linkTo({runs: run.number, checkpoint}, `no. ${name}`), ...rest];
    });
  });
  const stalls = [true, false].flatMap((wal) => {
    const title =
        `Slowest ${wal ? 'WAL flushes' : 'syncs of other files'} (${view.basis('calls')})`;
    return runTable(view, title, [...headings.stalls, ''], (run) => {
      const own = run.stalls.filter((stall) => stall.wal === wal);
      return own.map(({cells, span}) => [...cells, zoomButton(view, run, span, '#longest-sync')]);
    });
  });
  // A figure's basis stands beside its name, or beside each value if the runs differ in it.
  const all = view.runs.flatMap((run) => run.figures);
  const figures =
      tableByRun(view, (run) => Object.fromEntries(run.figures.map(([name, value, basis]) => {
        const common = all.every((other) => other[0] !== name || other[2] === basis);
        return common ? [`${name} (${basis})`, value] : [name, `${value} (${basis})`];
      })));
  const marks = runTable(view, 'Marks and changes of settings', ['at', 'text'], (run) => {
    return run.notes.map(({time, text}) => [instantText(time, 1e-3), text]);
  });
  /** @param {Run} run */
  const settings = (run) => ({...index.settings, ...run.settings});
  return [
    ...checkpoints,
    ...stalls,
    ...runTable(view, `By role${device}`, headings.actors, (run) => run.actors),
    make('h3', '', 'Figures'),
    figures,
    marks.length > 0 ? folded('Marks', ...marks) : '',
    view.runs.length > 1 ? folded('Settings that differ', tableByRun(view, settings, true)) : '',
    folded('All settings', tableByRun(view, settings)),
  ];
}
