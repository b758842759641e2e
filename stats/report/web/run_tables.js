// The tables under the plots.
'use strict';

/**
 * What a table's title says about its device figures.
 * @param {Run[]} runs
 */
function deviceBasis(runs) {
  const any = runs.some((run) => run.clouds.some((cloud) => cloud.kind !== 'written'));
  return any ? ` (device figures: ${basisOf(runs, 'requestsLabel')})` : '';
}

/**
 * One table of all the runs' rows, if there are any.
 * @param {HTMLElement} parent
 * @param {string} title
 * @param {Cells} headings
 * @param {Run[]} runs
 * @param {(run: Run) => Content[][]} rowsOf
 */
function addRunTable(parent, title, headings, runs, rowsOf) {
  const several = runs.length > 1;
  const rows = runs.flatMap(
      (run) => rowsOf(run).map(
          (cells, i) =>
              (several ? [i === 0 ? linkTo({runs: run.number}, run.line.name) : '', ...cells] :
                         cells)));
  if (rows.length === 0) return;
  const element = table(several ? ['run', ...headings] : headings, rows);
  element.classList.toggle('by-run', several);
  rows.forEach(
      ([name], i) => element.tBodies[0].rows[i].classList.toggle('first', i > 0 && name !== ''));
  parent.append(make('h3', '', title), make('div', 'wide', element));
}

/**
 * A row for each name that any run has, and a column for each run.
 * @param {string} heading
 * @param {Run[]} runs
 * @param {(run: Run) => Record<string, string>} valuesIn
 * @param {boolean} differencesOnly
 */
function tableByRun(heading, runs, valuesIn, differencesOnly) {
  const values = runs.map(valuesIn);
  const rows =
      [...new Set(values.flatMap(Object.keys))]
          .map((name) => [name, ...values.map((each) => each[name] || '-')])
          .filter((row) => new Set(row.slice(1)).size > 1 || (!differencesOnly && row[1] !== '-'));
  return make('div', 'wide by-name', table([heading, ...runs.map((run) => run.line.name)], rows));
}

/**
 * A figure's basis stands beside its name, or beside each value if the runs differ in it.
 * @param {Run[]} runs
 */
function figuresTable(runs) {
  const all = runs.flatMap((run) => run.headlines);
  /** @param {Cells} figure */
  const entry = ([name, value, basis]) =>
      all.every((other) => other[0] !== name || other[2] === basis) ?
      [`${name} (${basis})`, value] :
      [name, `${value} (${basis})`];
  return tableByRun('figure', runs, (run) => Object.fromEntries(run.headlines.map(entry)), false);
}

/** @param {Run} run */
function settingsOf(run) {
  return {...index.settings, ...run.settings};
}

/**
 * @param {HTMLElement} parent
 * @param {Run[]} runs
 * @param {View} view
 */
function addRunTables(parent, runs, view) {
  const {headings} = index;
  const device = deviceBasis(runs);
  addRunTable(
      parent, `Checkpoints${device}`, headings.checkpoints, runs,
      (run) => run.checkpoints.map(
          ({cells}, checkpoint) =>
              [linkTo({runs: run.number, checkpoint}, `no. ${cells[0]}`), ...cells.slice(1)]));
  /** @type {(run: Run, stall: Stretch) => HTMLElement} */
  const zoom = (run, stall) => zoomButton(view, stall, '#longest-sync', runs.indexOf(run));
  for (const wal of [true, false]) {
    const title = wal ? 'Slowest WAL flushes' : 'Slowest syncs of other files';
    addRunTable(
        parent, `${title} (${basisOf(runs, 'callBasis')})`, [...headings.stalls, ''], runs,
        (run) => run.stalls.filter((stall) => stall.wal === wal)
                     .map((stall) => [...stall.cells, zoom(run, stall)]));
  }
  addRunTable(parent, `By role${device}`, headings.actors, runs, (run) => run.actors);

  parent.append(make('h3', '', 'Figures'), figuresTable(runs));
  if (runs.some((run) => run.notes.length > 0)) {
    addRunTable(
        parent.appendChild(folded('Marks')), 'Marks and changes of settings', ['at', 'text'], runs,
        (run) => run.notes.map(({time, text}) => [instantText(time, 1e-3), text]));
  }
  if (runs.length > 1) {
    parent.append(folded('Settings that differ', tableByRun('setting', runs, settingsOf, true)));
  }
  parent.append(folded('All settings', tableByRun('setting', runs, settingsOf, false)));
}
