// Numbers as text, and colours.
'use strict';

/**
 * Later entries are drawn over earlier ones. The two darkest follow the theme.
 * @type {Record<string, string>}
 */
const ACTOR_COLOURS = {
  ...Object.fromEntries(index.colours),
  filesystem: 'var(--ink)',
  other: 'var(--slate)'
};
/** Paul Tol's muted palette, so that an arm is never taken for a role. */
const ARM_COLOURS = [
  'var(--indigo)', '#ddcc77', '#44aa99', 'var(--wine)', '#cc6677', '#88ccee', '#117733', '#aa4499',
  '#999933'
];
// page.css gives these for each theme.
const INK = 'var(--ink)';
const FAINT_INK = 'var(--faint)';
const PAPER = 'var(--paper)';
const RULE = 'var(--rule)';

/** @param {number} value */
function threeDigits(value) {
  return value.toLocaleString(
      'en-US', Math.abs(value) >= 100 ? {maximumFractionDigits: 0} : {maximumSignificantDigits: 3});
}

/** @param {number} bytes */
function sizeText(bytes, digits = 3) {
  const units = ['B', 'kB', 'MB', 'GB', 'TB', 'PB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  const count = bytes / 1024 ** power;
  const maximumSignificantDigits = Math.max(digits, count >= 1000 ? 4 : 1);
  if (bytes === 0) return '0';
  return `${count.toLocaleString('en-US', {maximumSignificantDigits})} ${units[power]}`;
}

/**
 * Labels for ascending sizes, no two alike. Those too close for five digits count from the first.
 * @param {number[]} sizes
 */
function distinctSizeTexts(sizes) {
  return [3, 4, 5]
             .map((digits) => sizes.map((size) => sizeText(size, digits)))
             .find((texts) => new Set(texts).size === texts.length) ||
      sizes.map((size, i) => (i === 0 ? sizeText(size, 5) : `+${sizeText(size - sizes[0])}`));
}

/**
 * @param {{unit: string}} metric
 * @param {number} value
 */
function metricText({unit}, value) {
  return unit === 'bytes' ? sizeText(value) :
                            `${threeDigits(value)} ${unit}`.trim().replace(' %', '%');
}

/** @param {number} seconds */
function durationText(seconds) {
  if (seconds >= 0.9995) return `${threeDigits(seconds)} s`;
  if (seconds >= 0.0009995) return `${threeDigits(seconds * 1e3)} ms`;
  return `${threeDigits(seconds * 1e6)} us`;
}

/** @param {number} share */
function percentText(share) {
  return `${threeDigits(Math.round(share * 1000) / 10)}%`;
}

/**
 * @param {number} seconds
 * @param {number} resolution the smallest difference that the text must show
 */
function instantText(seconds, resolution) {
  const decimals = Math.min(Math.max(Math.ceil(-Math.log10(resolution) - 1e-9), 0), 9);
  return `${seconds.toFixed(decimals)} s`;
}

/**
 * Round values inside a span, at most about `count`: multiples of 1, 2 or 5 times a power of ten,
 * or of a power of two.
 * @param {Span} span
 * @param {number} count
 */
function roundValues([low, high], count, binary = false) {
  const least = (high - low) / Math.max(count, 1);
  if (!(least > 0)) return {step: 1, values: []};
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = binary ? 2 ** Math.ceil(Math.log2(least)) :
                        decade * ([1, 2, 5].find((factor) => decade * factor >= least) || 10);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.max(Math.floor(high / step + 1e-9) - first + 1, 0);
  return {step, values: Array.from({length}, (_, i) => (first + i) * step)};
}

/** @param {string} text which by default has to fit above a plot, even on a phone */
function brief(text, most = 40) {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** @param {string} title to make an element's id of */
function slug(title) {
  return title.toLowerCase().replace(/\W+/g, '-');
}
