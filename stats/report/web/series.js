// Draws a track (tracks.js) for each run, at the resolution that the zoom calls for.
'use strict';

/**
 * A line's mean or peak over the bins that start in a stretch, or else in the bin that covers it.
 * @param {Run} run
 * @param {Line} line
 * @param {number} from
 * @param {number} to
 */
function valueBetween(run, line, from, to) {
  const bins = run[line.from || 'timeline'];
  if (!bins) return null;
  const first = Math.floor((from - bins.start) / bins.width + 1e-6);
  if (first < 0 || first >= bins.count) return null;
  const series = bins.series[line.name];
  if (!series) return 0;
  const end = Math.max(Math.round((to - bins.start) / bins.width), first + 1);
  const values = valuesOf(series).subarray(first, end);
  return line.peak ? values.reduce((a, b) => Math.max(a, b)) :
                     values.reduce((a, b) => a + b) / values.length;
}

/**
 * Rows of a start and each line's value. Bins are joined to at least `width`, so zooming in shows
 * more detail.
 * @param {Run} run
 * @param {Track} track
 * @param {Span} span
 * @param {number} width
 * @returns {Rows}
 */
function trackRows(run, track, [from, to], width) {
  const bins = run[track.lines[0].from || 'timeline'];
  /** @type {Rows} */
  const rows = [];
  if (bins) {
    const step = bins.width * Math.ceil(width / bins.width);
    const end = Math.min(bins.start + bins.count * bins.width, run.end);
    const first = Math.max(Math.floor((from - bins.start) / step), 0);
    for (let i = first; bins.start + i * step < Math.min(to, end - step * 1e-6); i++) {
      const time = bins.start + i * step;
      const values = track.lines.map((line) => valueBetween(run, line, time, time + step));
      rows.push([time, ...values.map((value) => (track.scale === 'log' && !value ? null : value))]);
    }
    const last = rows[rows.length - 1];
    if (last) rows.push([Math.min(Number(last[0]) + step, end), ...last.slice(1)]);
  }
  return rows.length > 0 ? rows : [[from, ...track.lines.map(() => null)]];
}

/**
 * One vertical range for all runs.
 * @param {Track} track
 * @param {Rows} rows
 * @returns {Span}
 */
function trackRange(track, rows) {
  const values = rows.flatMap((row) => {
                       const cells = row.slice(1).map(Number);
                       return track.stacked ? [cells.reduce((a, b) => a + b)] : cells;
                     })
                     .filter((value) => value > 0);
  if (values.length === 0) return track.scale === 'log' ? [0.001, 1] : [0, 1];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (track.scale === 'log') {
    return [10 ** Math.floor(Math.log10(Math.max(least / 1.1, most / 300))), most * 1.6];
  }
  return [0, track.scale === 'share' && track.stacked ? Math.min(most * 1.1, 1.02) : most * 1.1];
}

/**
 * @param {Pick<Track, 'scale' | 'text'>} track
 * @param {Frame} frame
 * @returns {Tick[]}
 */
function trackTicks(track, {ys: [low, high], height}) {
  const values = track.scale === 'log' ?
      roundValues([Math.log10(low), Math.log10(high)], height / 17, false)
          .values.filter((power) => Math.abs(power - Math.round(power)) < 1e-6)
          .map((power) => 10 ** Math.round(power)) :
      roundValues([low, high], height / 18, track.scale === 'binary').values;
  return values.map((value) => ({value, label: track.text(value)}));
}

/**
 * Each line as steps.
 * @param {Track} track
 * @param {Rows} rows
 * @param {Frame} frame
 */
function stepShapes(track, rows, frame) {
  const edges = rows.map((row) => Math.round(frame.x(Number(row[0]))));
  const floors = rows.map(() => 0);
  return track.lines.map((line, column) => {
    let d = '';
    for (let i = 0; i + 1 < rows.length; i++) {
      const value = rows[i][column + 1];
      if (value === null) continue;
      const joined = !line.filled && i > 0 && rows[i - 1][column + 1] !== null;
      d += `${joined ? 'L' : 'M'}${edges[i]} ${frame.y(floors[i] + value)}H${edges[i + 1]}`;
      if (line.filled) d += `V${frame.y(floors[i])}H${edges[i]}Z`;
      if (track.stacked) floors[i] += value;
    }
    return line.filled ? shape('path', {d, fill: line.colour}) : stroke(d, line.colour, 1.5);
  });
}

/**
 * The outline of the stretch that the run's card speaks of.
 * @param {Run} run
 * @param {Frame} frame
 */
function dipShapes({dip, transactions}, frame) {
  if (!dip || dip.end < frame.xs[0] || dip.begin > frame.xs[1]) return [];
  const [left, right] = [dip.begin, dip.end].map((time) => Math.round(frame.x(time)) + 0.5);
  return [
    dashed(`M${left} 0V${frame.height}M${right} 0V${frame.height}`, INK),
    ...new Labels(frame).beside(transactions ? 'lowest' : 'slowest', [left, right], 2)
  ];
}

/**
 * The values of the row that covers a time.
 * @param {Track} track
 * @param {Rows} rows
 * @param {number} time
 * @param {boolean} named whether to say which line has which value
 */
function valuesText(track, rows, time, named) {
  const cells = rows[rows.findIndex(([start]) => Number(start) > time) - 1] || [];
  const texts = track.lines.flatMap((line, i) => {
    const value = cells[i + 1];
    if (typeof value !== 'number' || (track.stacked && value === 0)) return [];
    return `${named ? `${line.label || line.name} ` : ''}${track.text(value)}`;
  });
  return texts.join(', ') || (track.stacked && cells.length > 0 ? track.text(0) : '');
}

/**
 * The middle of the row after the one that covers a time, or of that before it.
 * @param {Rows} rows
 * @param {number} time
 * @param {number} direction 1 or -1
 */
function nextRow(rows, time, direction) {
  const middles = rows.slice(1).map(([end], i) => (Number(rows[i][0]) + Number(end)) / 2);
  const found = direction > 0 ? middles.find((middle) => middle > time) :
                                middles.reverse().find((middle) => middle < time);
  return found === undefined ? time : found;
}

/**
 * Adds a figure, unless no run has any of the track's lines.
 * @param {HTMLElement} parent
 * @param {Run[]} runs
 * @param {View} view
 * @param {Track} whole
 */
function addTrack(parent, runs, view, whole) {
  const lines = whole.lines.filter((line) => runs.some((run) => {
    const bins = run[line.from || 'timeline'];
    return bins && bins.series[line.name];
  }));
  if (lines.length === 0) return;
  const track = {...whole, lines};
  const named = whole.lines.length > 1;
  const legend =
      named ? lines.map((line) => legendEntry(line.colour, line.label || line.name)) : [];
  const figure = addTimeFigure(parent, runs, track.title, track.remark, ...legend);
  figure.classList.toggle('shows-dip', Boolean(track.showsDip));
  const row = addColumns(figure, runs.length);

  const rowsInView = () => runs.map(
      (run) => trackRows(run, track, view.span, (view.span[1] - view.span[0]) * runs.length / 260));
  let rows = rowsInView();
  view.followers.push(() => (rows = rowsInView()));
  runs.forEach((run, column) => {
    const plot = new TimePlot(row, run, view, {
      name: track.title,
      height: track.showsDip ? 120 : 96,
      vertical: () => ({
        title: track.axis,
        span: trackRange(track, rows.flat()),
        log: track.scale === 'log',
        grid: true,
        ticks: (frame) => trackTicks(track, frame)
      }),
      shapes: (frame) =>
          [...stepShapes(track, rows[column], frame),
           ...(track.showsDip ? dipShapes(run, frame) : [])],
      step: (direction) =>
          view.point(nextRow(rows[column], view.pointedOrEdge(direction), direction)),
    });
    view.pointers.push((time) => {
      const text = time === null ? '' : valuesText(track, rows[column], time, named);
      plot.readout.textContent = text && `${view.text(Number(time))}: ${text}`;
    });
  });
}
