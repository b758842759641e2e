// Builds elements. Text only ever enters the page as text nodes, so a user's text cannot be markup.
'use strict';

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {...Content} children
 */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  element.append(...children);
  return element;
}

/**
 * An SVG element. Its colours are set as styles, so that they can name those of the theme.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {...Content} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === 'fill' || name === 'stroke') {
      element.style.setProperty(name, `${value}`);
    } else {
      element.setAttribute(name, `${value}`);
    }
  }
  element.append(...children);
  return element;
}

/**
 * @param {string} d a path
 * @param {string} colour
 */
function stroke(d, colour, style = {}) {
  return shape('path', {d, fill: 'none', stroke: colour, ...style});
}

/**
 * @param {number} width
 * @param {number} height
 */
function canvasOf(width, height, canvas = make('canvas', '')) {
  Object.assign(canvas, {width, height});
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
}

const DASHED = {
  'stroke-dasharray': '3 3'
};

/**
 * @param {string} text
 * @param {() => void} action
 */
function button(text, action, label = '') {
  const element = make('button', '', text);
  element.addEventListener('click', action);
  if (label) element.ariaLabel = element.title = label;
  return element;
}

/** @param {string} colour */
function legendEntry(colour, label = '') {
  const swatch = make('span', 'swatch');
  swatch.style.backgroundColor = colour;
  return make('span', '', swatch, label);
}

/**
 * A column is set flush right if none of its cells starts with a word.
 * @param {Content[]} headings
 * @param {Content[][]} rows
 */
function table(headings, rows) {
  /** @param {Content} cell */
  const wordy = (cell) => /^[^\d+-]/.test(typeof cell === 'string' ? cell : cell.textContent || '');
  const classes =
      headings.map((_, i) => (i === 0 || rows.some((row) => wordy(row[i])) ? '' : 'number'));
  const head = make('tr', '', ...headings.map((heading, i) => make('th', classes[i], heading)));
  const body = rows.map((row) => make('tr', '', ...row.map((it, i) => make('td', classes[i], it))));
  return make('table', '', make('thead', '', head), make('tbody', '', ...body));
}

/**
 * @param {string} title
 * @param {...Content} children
 */
function folded(title, ...children) {
  return make('details', '', make('summary', '', title), ...children);
}

/** @param {string[]} sentences */
function warningList(sentences) {
  return make('ul', 'warnings', ...sentences.map((sentence) => make('li', '', sentence)));
}

/** @param {HTMLElement[]} cells side by side, as far as the screen is wide enough */
function columns(cells, count = cells.length) {
  return make('div', `columns of-${count}`, ...cells);
}
