// The card at the top of each run's column.
'use strict';

/**
 * The run's name, as a menu that puts another run in its column.
 * @param {View} view
 * @param {number} column
 */
function runChoice({runs}, column) {
  if (index.runs.length === 1) return make('h2', '', runs[column].line.name);
  const options = index.runs.map((line) => new Option(fullName(line)));
  const choice = make('select', 'run-choice', ...options);
  choice.id = `column-${column}`;
  choice.ariaLabel = `the run in column ${column + 1}`;
  choice.selectedIndex = runs[column].number;
  choice.addEventListener('change', () => {
    changeColumns(runs.map((run, i) => (i === column ? choice.selectedIndex : run.number)));
    const successor = document.getElementById(choice.id);
    if (successor) successor.focus({preventScroll: true});
  });
  return choice;
}

/** @param {View} view */
function cards(view) {
  const warnings = view.runs.map((run) => distinct([...run.line.flags, ...run.warnings]));
  const common = warnings[0].filter((text) => warnings.every((each) => each.includes(text)));
  const row = columns(view.runs.map((run, column) => {
    const {line, figures, finding} = run;
    const headlines = figures.slice(0, Math.max(5, index.metrics.length)).map((figure) => {
      const [name, value, basis] = figure;
      return make(
          'div', '', make('strong', '', value), name, basis === 'measured' ? '' : `, ${basis}`);
    });
    const card = make('section', 'card', runChoice(view, column));
    card.append(make('div', 'remark', line.provenance), make('div', 'headlines', ...headlines));
    if (finding) {
      const zoom = finding.spans.slice(0, 1).map((span) => zoomButton(view, run, span, '.leading'));
      card.append(make('p', '', finding.text, ' ', ...zoom));
    }
    card.append(warningList(warnings[column].filter((text) => !common.includes(text))));
    return card;
  }));
  return [row, warningList(common)];
}
