// A titled figure, which can be saved as an image that stands alone. What has the class `saved`
// shows only in that image.
'use strict';

/**
 * On what the runs were made.
 * @param {RunLine[]} lines
 */
function machinesText(lines) {
  const machines = [...new Set(lines.map((line) => line.machine).filter(Boolean))].map((name) => {
    const assumed = new Set(lines.flatMap((line) => (line.machine === name && line.assumed) || []));
    if (assumed.size > 1) return `${assumed.size} assumed variants of ${name}`;
    return [name, ...assumed].join(', as assumed ');
  });
  if (machines.length === 0) return '';
  const more = machines.length > 4 ? `; and ${machines.length - 4} more` : '';
  return `Run on ${machines.slice(0, 4).join('; ')}${more}.`;
}

/**
 * @param {HTMLElement} parent
 * @param {RunLine[]} lines of the runs that it shows
 * @param {string} title
 * @param {string} remark
 * @param {...Content} legend
 */
function addFigure(parent, lines, title, remark, ...legend) {
  const figure = parent.appendChild(make('figure', ''));
  figure.id = title.toLowerCase().replace(/\W+/g, '-');
  const saves = [savePng, saveSvg].map((save, i) => {
    const format = ['PNG', 'SVG'][i];
    const element = button(format, () => save(figure));
    element.className = format.toLowerCase();
    element.title = `Save as ${format}`;
    element.setAttribute('aria-label', `Save ${title} as ${format}`);
    return element;
  });
  const source = `${machinesText(lines)} Made by orderfs ${index.version}.`;
  figure.append(
      make('div', 'saved', make('h2', '', index.title), make('p', 'remark', source)),
      make(
          'figcaption', '', make('h3', '', title), make('span', 'remark', remark),
          make('span', 'legend', ...legend), make('span', 'saves', ...saves)));
  return figure;
}
