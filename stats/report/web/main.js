// Shows the page that the address names (address.js).
'use strict';

/** @param {Content[]} steps below the experiment */
function header(steps) {
  const top = steps.length > 0 ? linkTo({}, index.title) : index.title;
  return make('h1', '', top, ...steps.flatMap((step) => [' › ', step]));
}

/** @param {{point: number, arm: string}} place Returns the links down to it. */
function armSteps({point, arm}) {
  const steps = [linkTo({point}, index.points[point].label), linkTo({point, arm}, arm)];
  return steps.filter((link) => link.text);
}

/** @param {number[]} numbers of runs to show, unless the reader has put others in the columns */
function columnsOr(numbers) {
  const chosen = runsInAddress('columns');
  return runSections((chosen.length > 0 ? chosen : numbers).slice(0, MOST_COLUMNS).map(loadRun));
}

/**
 * The experiment's keys below a prefix, as the user wrote them.
 * @param {string} prefix
 */
function keysUnder(prefix, name = '') {
  const own =
      Object.entries(index.definition).filter(([key, value]) => value && key.startsWith(prefix));
  return own.map(([key, value]) => `${name}${key.slice(prefix.length)} = ${brief(value, 120)}`);
}

/** What was compared, and under which load. */
function setupNotes() {
  const arms = index.arms.map((arm) => {
    return `${arm} (${keysUnder(`arms.${arm}.`).join(', ') || 'no keys of its own'})`;
  });
  const load =
      [...keysUnder('workload.'), ...['actions.', 'data.'].flatMap((key) => keysUnder(key, key))];
  return [
    make('p', 'note arms', make('strong', '', 'Arms: '), arms.join('; ')),
    make('p', 'note load', make('strong', '', 'Load: '), load.join(', ') || 'the default'),
  ];
}

/** @param {number} point */
function overviewPage(point) {
  const runs = columnsOr(index.points[point].typical);
  if (index.arms.length === 0) {
    return [header([]), ALL_RUNS.length > MOST_COLUMNS ? runIndex(ALL_RUNS) : '', ...runs];
  }
  // The distributions lead only an experiment on latency.
  const charts =
      [...index.tradeOffs.flatMap(tradeOffFigure), ...index.metrics.flatMap(sweepFigure)];
  const last = percentileFigure(point);
  if (index.metrics[0].name.includes('latency')) charts.push(...last.splice(0));
  const machines = make('strong', 'machines', machinesText(index.runs));
  const definition = table(['key', 'value'], Object.entries(index.definition));
  return [
    header([]),
    make('p', 'note', index.note),
    make('p', 'note', machines, ' ', index.assumptions),
    ...setupNotes(),
    warningList(index.caveats.slice(0, 8)),
    index.caveats.length > 8 ? folded('More caveats', warningList(index.caveats.slice(8))) : '',
    make('pre', 'answer', index.answer.trim()),
    ...index.metrics.map(outcomeFigure),
    columns(charts, 2),
    runIndex(ALL_RUNS),
    ...runs,
    columns(last, 2),
    folded('The experiment', make('div', 'wide', definition)),
    folded('The comparison as text', make('pre', '', index.summary)),
  ];
}

/**
 * @param {Run} run
 * @param {number} position of one of its checkpoints, or NaN
 */
function runPage(run, position) {
  const {line, number, checkpoints: {[position]: checkpoint}} = run;
  const own = linkTo({runs: number}, line.arm ? `run ${line.repeat}` : line.name);
  const steps = line.arm || ALL_RUNS.length > 1 ? [...armSteps(line), own] : [];
  if (!checkpoint) return [header(steps), ...runSections([run])];
  const name = `checkpoint ${checkpoint.cells[0]}`;
  return [header([...steps, name]), ...checkpointSections(run, checkpoint)];
}

/** @param {URLSearchParams} place */
function pageAt(place) {
  const runs = runsInAddress('runs').slice(0, MOST_COLUMNS).map(loadRun);
  if (runs.length > 1) return [header(['runs side by side']), ...runSections(runs)];
  if (runs.length > 0) return runPage(runs[0], parseInt(place.get('checkpoint') || '', 10));
  const arm = {point: Number(place.get('point')), arm: place.get('arm') || ''};
  const numbers = arm.arm ? runsOfArm(arm) : [];
  if (numbers.length === 0) return overviewPage(index.points[arm.point] ? arm.point : 0);
  const list = Object.assign(runIndex(numbers), {open: true});
  return [header(armSteps(arm)), list, ...columnsOr(numbers)];
}

function showAddress() {
  const place = currentPlace();
  main.replaceChildren(...pageAt(place), make('footer', '', `Made by orderfs ${index.version}.`));
  // On a later visit to an entry of the history, the browser goes back to where the reader was.
  if (history.state) return;
  history.replaceState('visited', '');
  const plot = place.has('at') &&
      (document.getElementById(`${place.get('at')}`) || main.querySelector('.area'));
  const card = place.has('point') && !place.has('arm') && main.querySelector('.card');
  (plot || card || main).scrollIntoView({block: plot ? 'center' : 'start'});
}

const main = document.body.appendChild(make('main', ''));
document.title = `${index.title} · orderfs`;
window.addEventListener('popstate', showAddress);
showAddress();
