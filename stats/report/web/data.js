// Reads the data that the page carries.
'use strict';

const PAGE_BYTES = 4096;

/** @param {string} id */
function parseData(id) {
  const script = document.getElementById(id);
  if (!script) throw new Error(`the page has no data for ${id}`);
  return JSON.parse(script.textContent || '');
}

/** @type {Index} */
const index = parseData('index');

/**
 * @param {number} number a position in index.runs
 * @returns {Run}
 */
function loadRun(number) {
  return {...parseData(`run-${number}`), number, line: index.runs[number]};
}

/** @param {RunLine} line */
function fullName(line) {
  const point = index.experiment && index.experiment.points[line.point || 0];
  return point ? `${line.name} (${point})` : line.name;
}

/**
 * Positions in index.runs.
 * @param {number} point
 * @param {string} arm
 */
function runsOfArm(point, arm) {
  return index.runs.flatMap(
      (line, number) => (line.point === point && line.arm === arm ? number : []));
}

/**
 * "measured" or "modelled", or both if the runs differ.
 * @param {Run[]} runs
 * @param {'callBasis' | 'requestBasis' | 'requestsLabel' | 'transactionBasis' | 'writtenRemark'}
 *     key
 */
function basisOf(runs, key, separator = ', ') {
  return [...new Set(runs.map((run) => run[key]).filter(Boolean))].join(separator);
}

/**
 * Undoes stats/report/packed.h. Values may pass 32 bits, so there are no shifts.
 * @param {string} text
 */
function unpack(text) {
  const digits = new Uint8Array(128);
  [...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].forEach(
      (letter, digit) => (digits[letter.charCodeAt(0)] = digit));
  const values = new Float64Array(text.length);
  let count = 0;
  let value = 0;
  let step = 0;
  let weight = 1;
  for (let i = 0; i < text.length; i++) {
    const digit = digits[text.charCodeAt(i)];
    step += (digit & 31) * weight;
    weight *= 32;
    if (digit >= 32) continue;
    value += step % 2 === 0 ? step / 2 : -(step + 1) / 2;
    values[count++] = value;
    step = 0;
    weight = 1;
  }
  return values.slice(0, count);
}

/** @param {Series} series */
function valuesOf(series) {
  if (!series.unpacked) series.unpacked = unpack(series.values).map((step) => step * series.unit);
  return series.unpacked;
}

/**
 * The first position in an ascending list whose value is not below `limit`.
 * @param {Float64Array} values
 * @param {number} limit
 */
function firstAtLeast(values, limit) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] < limit)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
