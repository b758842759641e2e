// Builds elements. Text only ever enters the page as text nodes, so a user's text cannot be markup.
'use strict';

/** @typedef {Node | string} Content */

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
 * @param {string} text
 * @param {() => void} action
 */
function button(text, action) {
  const element = make('button', '', text);
  element.addEventListener('click', action);
  return element;
}

/** @param {string} colour */
function swatch(colour) {
  const element = make('span', 'swatch');
  element.style.backgroundColor = colour;
  return element;
}

/**
 * @param {string} colour
 * @param {string} label
 */
function legendEntry(colour, label) {
  return make('span', '', swatch(colour), label);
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
  const body = make('tbody', '');
  for (const row of rows) {
    body.append(make('tr', '', ...row.map((cell, i) => make('td', classes[i], cell))));
  }
  return make('table', '', make('thead', '', head), body);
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

/**
 * A grid with a column for each run, as far as the screen is wide enough.
 * @param {HTMLElement} parent
 * @param {number} count
 */
function addColumns(parent, count) {
  const row = parent.appendChild(make('div', 'columns'));
  row.dataset.count = `${count}`;
  return row;
}
