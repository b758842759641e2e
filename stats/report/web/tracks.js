// Which series are plotted over time.
'use strict';

/**
 * @typedef {object} Line
 * @property {string} name of a series
 * @property {string} colour
 * @property {string} [label] if not its name; a # in it stands for the width of its bins
 * @property {'most' | 'least'} [join] what joined bins show, if not their mean
 * @property {string} [per] a series to divide it by
 * @property {boolean} [filled] and stacked on the filled ones before it
 *
 * @typedef {[title: string, remark: string, quantity: Quantity, ...lines: Line[]]} Track
 */

/** @type {Record<string, Quantity>} */
const QUANTITIES = {
  tps: {title: 'tps', text: threeDigits},
  flushes: {title: 'flushes/s', text: threeDigits},
  requests: {title: 'requests', text: threeDigits},
  busy: {title: 'busy', text: percentText},
  time: {title: 'time', text: durationText, scale: 'log'},
  bytes: {title: 'bytes', text: sizeText, scale: 'binary'},
};

/**
 * @param {View} view
 * @returns {Track[]}
 */
function tracksFor(view) {
  const {tps, flushes, requests, busy, time, bytes} = QUANTITIES;
  const [calls, load, device] = ['calls', 'transactions', 'requests'].map((key) => view.basis(key));
  const [dark, pale] = ['var(--slate)', 'var(--bar)'];
  /** @param {string} name */
  const area = (name, label = name, colour = pale) => ({name, label, colour, filled: true});
  /** @param {string} prefix */
  const byActor = (prefix) => Object.keys(ACTOR_COLOURS).reverse().map((actor) => {
    return area(`${prefix} ${actor}`, actor, ACTOR_COLOURS[actor]);
  });
  /** @type {Track} */
  const transactions = [
    'Transactions a second', load, tps, area('tps', '# bins'),
    {name: 'lowest tps', label: 'lowest # bin', colour: 'var(--wine)', join: 'least'},
    {name: 'smooth tps', label: '# bins', colour: INK}
  ];
  const noLoad = `a trace has no record of transactions · ${calls}`;
  return [
    load ? transactions : ['WAL flushes a second', noLoad, flushes, area('WAL flushes')],
    [
      'Data device busy', `for whoever dirtied or read the page · ${device}`, busy,
      ...byActor('busy')
    ],
    [
      'Transaction latency', load, time,
      {name: 'longest latency', label: 'longest', colour: pale, join: 'most'},
      {name: 'p99', label: 'p99 of # bins', colour: 'var(--wine)', join: 'most'},
      {name: 'waiting', label: 'mean', colour: INK, per: 'tps'}
    ],
    [
      'Longest sync', `where it ended · ${calls}`, time,
      {name: 'longest WAL flush', label: 'WAL', colour: ACTOR_COLOURS.WAL, join: 'most'},
      {name: 'longest sync', label: 'other files', colour: dark, join: 'most'}
    ],
    ['Written a second', calls, bytes, ...byActor('written')],
    ['Page cache', 'modelled', bytes, area('dirty'), area('writeback', 'under writeback', dark)],
    ['Queue depth', 'requests queued or at a device · modelled', requests, area('queued')],
    ['Controller cache', 'awaiting destage · modelled', bytes, area('controller')],
    ['Other devices busy', `summed · ${device}`, busy, area('others busy')],
  ];
}

/** @param {View} view Returns the title of the track that shows the experiment's metric. */
function leadingTrack(view) {
  const {name} = index.metrics[0] || {name: ''};
  /** @type {[title: string, series: string, metrics: RegExp][]} */
  const choices = [
    ['Transaction latency', 'longest latency', /latency|stall_ms|limit|skipped|behind|backlog/],
    ['Longest sync', 'longest', /commit|sync/],
    ['Data device busy', 'busy', /^device/],
    ['Transactions a second', 'tps', /./],
  ];
  const present = view.runs.flatMap((run) => Object.keys(run.series)).join();
  const found =
      choices.find(([, series, metrics]) => metrics.test(name) && present.includes(series));
  return found ? found[0] : 'Longest sync';
}
