// A titled figure, which can be saved as an image that stands alone. What has the class `saved`
// shows only in that image.
'use strict';

/** @param {RunLine[]} lines of the runs whose machines to name */
function machinesText(lines) {
  const machines = distinct(lines.map((line) => line.machine)).map((name) => {
    const assumed = distinct(lines.map((line) => (line.machine === name ? line.assumed : '')));
    if (assumed.length > 1) return `${assumed.length} assumed variants of ${name}`;
    return [name, ...assumed].join(', as assumed ');
  });
  const more = machines.length > 4 ? `; and ${machines.length - 4} more` : '';
  return machines.length > 0 ? `Run on ${machines.slice(0, 4).join('; ')}${more}.` : '';
}

/**
 * @param {{title: string, remark: string, legend?: Content[], runs?: Run[]}} head
 * @param {...Content} body
 */
function figureOf({title, remark, legend = [], runs}, ...body) {
  const saves = ['PNG', 'SVG'].map((name) => {
    const save = () => saveImage(figure, name.toLowerCase());
    return button(name, save, `Save ${title} as ${name}`);
  });
  const machines = machinesText(runs ? runs.map((run) => run.line) : index.runs);
  const source = make('p', 'remark', `${machines} Made by orderfs ${index.version}.`);
  const caption = make('figcaption', '', make('h3', '', title), make('span', 'remark', remark));
  caption.append(make('span', 'legend', ...legend), make('span', 'saves', ...saves));
  const figure = make('figure', '', make('div', 'saved', make('h2', '', index.title), source));
  figure.append(caption, ...body);
  figure.id = slug(title);
  return figure;
}
