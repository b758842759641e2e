// The card at the top of a run's column.
'use strict';

/**
 * The run's name, as a menu that puts another run in its column.
 * @param {Run[]} runs
 * @param {number} column
 */
function runChoice(runs, column) {
  if (index.runs.length === 1) return make('h2', '', runs[column].line.name);
  const choice = make('select', 'run-choice');
  choice.id = `column-${column}`;
  choice.setAttribute('aria-label', `the run in column ${column + 1}`);
  index.runs.forEach((line, number) => choice.add(new Option(fullName(line), `${number}`)));
  choice.value = `${runs[column].number}`;
  choice.addEventListener('change', () => {
    changeColumns(runs.map((run, i) => (i === column ? Number(choice.value) : run.number)));
    const successor = document.getElementById(choice.id);
    if (successor) successor.focus({preventScroll: true});
  });
  return choice;
}

/** @param {Cells} figure */
function headline([name, value, basis]) {
  return make(
      'div', '', make('strong', '', value), basis === 'measured' ? name : `${name}, ${basis}`);
}

/**
 * @param {HTMLElement} parent
 * @param {Run[]} runs
 * @param {View} view
 */
function addCards(parent, runs, view) {
  const warnings = runs.map((run) => [...new Set([...run.line.flags, ...run.warnings])]);
  const common = warnings[0].filter((text) => warnings.every((each) => each.includes(text)));
  const row = addColumns(parent, runs.length);
  runs.forEach((run, column) => {
    const card = row.appendChild(make(
        'section', 'card', runChoice(runs, column), make('div', 'remark', run.line.provenance),
        make('div', 'headlines', ...run.card.map(headline))));
    const {finding, dip} = run;
    if (finding) {
      card.append(
          make('p', '', finding, ' ', dip ? zoomButton(view, dip, '.shows-dip', column) : ''));
    }
    card.append(warningList(warnings[column].filter((text) => !common.includes(text))));
  });
  parent.append(warningList(common));
}
