// Reads the data that the page carries.
'use strict';

const PAGE_BYTES = 4096;

/** @param {string} id */
function parseData(id) {
  return JSON.parse(/** @type {HTMLScriptElement} */ (document.getElementById(id)).text);
}

/** @type {Index} */
const index = parseData('index');
/** Runs go by their numbers, which are their positions in index.runs. */
const ALL_RUNS = [...index.runs.keys()];

/**
 * @param {number} number
 * @returns {Run}
 */
function loadRun(number) {
  return {...parseData(`run-${number}`), number, line: index.runs[number]};
}

/** @param {RunLine} line */
function fullName({name, point}) {
  return index.swept.length > 0 ? `${name} (${index.points[point].label})` : name;
}

/** @param {{point: number, arm: string}} place */
function runsOfArm({point, arm}) {
  return ALL_RUNS.filter((i) => index.runs[i].point === point && index.runs[i].arm === arm);
}

/** @param {string[]} texts of which the empty and the repeated ones are left out */
function distinct(texts) {
  return [...new Set(texts)].filter(Boolean);
}

/**
 * Undoes packed() in run_data.cc. Values may pass 32 bits, so there are no shifts.
 * @param {string} text
 */
function unpack(text, unit = 1) {
  const values = new Float64Array(text.length);
  let [count, value, step, weight] = [0, 0, 0, 1];
  for (let i = 0; i < text.length; i++) {
    const digit = text.charCodeAt(i) - 63;
    step += (digit & 31) * weight;
    weight *= 32;
    if (digit >= 32) continue;
    value += step % 2 === 0 ? step / 2 : -(step + 1) / 2;
    values[count++] = value * unit;
    step = 0;
    weight = 1;
  }
  return values.slice(0, count);
}
