// Shows the page that the address names (address.js).
'use strict';

/**
 * @param {HTMLElement} page
 * @param {Content[]} steps below the experiment
 */
function addHeader(page, steps) {
  document.title = `${index.title} · orderfs`;
  const trail = steps.flatMap((step) => [' › ', step]);
  page.append(make('h1', '', steps.length > 0 ? linkTo({}, index.title) : index.title, ...trail));
}

/**
 * The links down to an arm.
 * @param {number} point
 * @param {string} arm
 */
function armSteps(point, arm) {
  const label = index.experiment && index.experiment.points[point];
  return [...(label ? [linkTo({point}, label)] : []), linkTo({point, arm}, arm)];
}

/**
 * The runs that the reader has put in the columns, or else the first few of these.
 * @param {number[]} numbers
 */
function columnsOr(numbers) {
  const chosen = runsInAddress('columns');
  return (chosen.length > 0 ? chosen : numbers.slice(0, MOST_COLUMNS)).map(loadRun);
}

/**
 * @param {HTMLElement} page
 * @param {number} point
 */
function showOverview(page, point) {
  const {experiment} = index;
  const all = index.runs.map((_, number) => number);
  addHeader(page, []);
  if (experiment) {
    page.append(
        make('p', 'note', experiment.note),
        make(
            'p', 'note', make('strong', 'machines', machinesText(index.runs)), ' ',
            experiment.assumptions));
    addOutcome(page, experiment);
  }
  if (experiment || all.length > MOST_COLUMNS) page.append(runIndex(all));
  const typical = experiment && experiment.typical[point];
  addRuns(page, columnsOr(typical && typical.length > 0 ? typical : all));
  if (!experiment) return;
  const definition = table(['key', 'value'], Object.entries(experiment.definition));
  page.append(
      folded('The experiment', make('div', 'wide', definition)),
      folded('The comparison as text', make('pre', '', experiment.summary)));
}

/**
 * @param {HTMLElement} page
 * @param {number} point
 * @param {string} arm
 */
function showArm(page, point, arm) {
  const numbers = runsOfArm(point, arm);
  addHeader(page, armSteps(point, arm));
  page.appendChild(runIndex(numbers)).open = true;
  addRuns(page, columnsOr(numbers));
}

/**
 * @param {HTMLElement} page
 * @param {Run[]} runs
 * @param {number} position of a checkpoint of the only run, or NaN
 */
function showRuns(page, runs, position) {
  if (runs.length > 1) {
    addHeader(page, ['runs side by side']);
    addRuns(page, runs);
    return;
  }
  const {line, number, checkpoints} = runs[0];
  const steps = line.arm === undefined ? [] : armSteps(line.point || 0, line.arm);
  if (index.runs.length > 1 || line.arm !== undefined) {
    steps.push(linkTo({runs: number}, line.repeat ? `run ${line.repeat}` : line.name));
  }
  const checkpoint = checkpoints[position];
  addHeader(page, checkpoint ? [...steps, `checkpoint ${checkpoint.cells[0]}`] : steps);
  addRuns(page, runs, checkpoint);
}

function showAddress() {
  forgetCharts();
  for (const old of document.querySelectorAll('main')) old.remove();
  const page = document.body.appendChild(make('main', ''));

  const place = currentPlace();
  const point = Number(place.get('point'));
  const arm = place.get('arm');
  const runs = runsInAddress('runs');
  if (runs.length > 0) {
    showRuns(page, runs.map(loadRun), parseInt(place.get('checkpoint') || '', 10));
  } else if (arm !== null && runsOfArm(point, arm).length > 0) {
    showArm(page, point, arm);
  } else {
    showOverview(page, point);
  }
  page.append(make('footer', '', `Made by orderfs ${index.version}.`));
  if (restorePosition()) return;
  window.scrollTo(0, 0);
  if (place.has('point') && arm === null) page.getElementsByClassName('card')[0].scrollIntoView();
}

trackPosition();
window.addEventListener('hashchange', showAddress);
showAddress();
