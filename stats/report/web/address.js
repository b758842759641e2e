// The address says what the page shows, so that bookmarks, reloads and the history work:
//
//   #                       the experiment, with a typical run of each arm
//   #point=2                the same, at one point of a sweep
//   #point=2&arm=sorted     the runs of an arm
//   #runs=0+5               these runs
//   #runs=5&checkpoint=1    one checkpoint
//
// `columns=0+5` puts other runs on any of the first three, and view.js adds how the plots are set.
'use strict';

const MOST_COLUMNS = 4;

function currentPlace() {
  return new URLSearchParams(location.hash.slice(1));
}

/** @param {'runs' | 'columns'} key */
function runsInAddress(key) {
  const numbers = ((currentPlace().get(key) || '').match(/\d+/g) || []).map(Number);
  return numbers.filter((number) => number < index.runs.length);
}

/**
 * A link to another page of the report.
 * @param {object} place
 * @param {...Content} children
 */
function linkTo(place, ...children) {
  const href = `#${new URLSearchParams(Object.entries(place))}`;
  return Object.assign(make('a', '', ...children), {href});
}

/** @param {number[]} numbers of other runs to show; all else stays as it is */
function changeColumns(numbers) {
  const place = currentPlace();
  place.set(place.has('runs') ? 'runs' : 'columns', numbers.join(' '));
  history.pushState(history.state, '', `#${place}`);
  showAddress();
}
