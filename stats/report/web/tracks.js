// Which series lie under the central picture.
'use strict';

/**
 * @typedef {object} Line
 * @property {string} name of a series
 * @property {string} colour
 * @property {string} [label] if not its name
 * @property {'timeline' | 'transactions' | 'tenSeconds'} [from] if not the timeline
 * @property {boolean} [peak] joined bins show their largest value, not their mean
 * @property {boolean} [trough] it is drawn only where bins are joined, and shows their least value
 * @property {string} [weight] the series by which joined bins count towards their mean
 * @property {boolean} [byWidth] its label is the width of its bins, which depends on the zoom
 * @property {boolean} [filled]
 *
 * @typedef {object} Track
 * @property {string} title
 * @property {string} remark
 * @property {string} axis the title of the vertical axis
 * @property {Line[]} lines
 * @property {(value: number) => string} text
 * @property {'binary' | 'log' | 'share'} [scale]
 * @property {boolean} [stacked]
 * @property {boolean} [showsDip]
 * @property {keyof Run['lacks']} [needs]
 */

/**
 * @param {Run[]} runs
 * @returns {Track[]}
 */
function tracksFor(runs) {
  const calls = basisOf(runs, 'callBasis');
  const transactions = basisOf(runs, 'transactionBasis');
  const requests = basisOf(runs, 'requestBasis');
  /** @param {string} prefix */
  const byActor = (prefix) =>
      Object.entries(ACTOR_COLOURS)
          .reverse()
          .map(([label, colour]) => ({name: `${prefix} ${label}`, label, colour, filled: true}));
  const [dark, pale] = ['var(--slate)', 'var(--bar)'];
  /** @type {Track[]} */
  const throughput = runs.some((run) => run.transactions) ?
      [
        {
          title: 'Transactions a second',
          axis: 'tps',
          remark: transactions,
          text: threeDigits,
          showsDip: true,
          lines: [
            {name: 'tps', from: 'transactions', byWidth: true, colour: pale, filled: true},
            {name: 'tps', from: 'transactions', byWidth: true, trough: true, colour: 'var(--wine)'},
            {name: 'tps', from: 'tenSeconds', byWidth: true, colour: INK}
          ]
        },
      ] :
      [
        {
          title: 'WAL flushes a second',
          axis: 'flushes/s',
          needs: 'pace',
          remark: `a trace has no record of transactions · ${calls}`,
          text: threeDigits,
          lines: [{name: 'WAL flushes', colour: pale, filled: true}]
        },
      ];
  return [
    ...throughput,
    {
      title: 'Data device busy',
      axis: 'busy',
      remark: `for whoever dirtied or read the page · ${requests}`,
      text: percentText,
      scale: 'share',
      stacked: true,
      lines: byActor('busy')
    },
    {
      title: 'Transaction latency',
      axis: 'latency',
      needs: 'bursts',
      remark: transactions,
      text: durationText,
      scale: 'log',
      lines: [
        {name: 'longest latency', from: 'transactions', label: 'longest', colour: pale, peak: true},
        {name: 'mean latency', from: 'transactions', label: 'mean', colour: INK, weight: 'tps'}
      ]
    },
    {
      title: 'Longest sync',
      axis: 'sync time',
      needs: 'bursts',
      remark: `where it ended · ${calls}`,
      text: durationText,
      scale: 'log',
      showsDip: !runs.some((run) => run.transactions),
      lines: [
        {name: 'longest WAL flush', label: 'WAL', colour: ACTOR_COLOURS.WAL, peak: true},
        {name: 'longest sync', label: 'other files', colour: dark, peak: true}
      ]
    },
    {
      title: 'Written a second',
      axis: 'bytes/s',
      needs: 'pace',
      remark: calls,
      text: sizeText,
      scale: 'binary',
      stacked: true,
      lines: byActor('written')
    },
    {
      title: 'Page cache',
      needs: 'bursts',
      axis: 'bytes',
      remark: 'modelled',
      text: sizeText,
      scale: 'binary',
      stacked: true,
      lines: [
        {name: 'dirty', colour: pale, filled: true},
        {name: 'writeback', label: 'under writeback', colour: dark, filled: true}
      ]
    },
    {
      title: 'Queue depth',
      axis: 'requests',
      needs: 'bursts',
      remark: 'requests queued or at a device · modelled',
      text: threeDigits,
      lines: [{name: 'queued', colour: pale, filled: true}]
    },
    {
      title: 'Controller cache',
      needs: 'bursts',
      axis: 'bytes',
      remark: 'awaiting destage · modelled',
      text: sizeText,
      scale: 'binary',
      lines: [{name: 'controller', colour: pale, filled: true}]
    },
    {
      title: 'Other devices busy',
      axis: 'busy',
      remark: `summed · ${requests}`,
      text: percentText,
      scale: 'share',
      lines: [{name: 'others busy', colour: pale, filled: true}]
    },
  ];
}
