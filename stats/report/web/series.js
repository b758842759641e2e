// Draws a track (tracks.js) for each run, at the resolution that the zoom calls for.
'use strict';

/** @typedef {{value: number, width: number}} Reading a line's value, and the time that it is of */

/**
 * What a line shows at a time, with its bins joined to at least `width`.
 * @param {Run} run
 * @param {Line} line
 * @param {number} time
 * @param {number} width
 * @returns {Reading | null}
 */
function readingAt(run, line, time, width) {
  const bins = run[line.from || 'timeline'];
  if (!bins) return null;
  const parts = bins.parts || bins;
  const join = Math.ceil(width / bins.width);
  const first = join * Math.floor((time - bins.start) / bins.width / join + 1e-6);
  const left = parts.count * parts.width - first * bins.width;
  if (first < 0 || time - bins.start >= parts.count * parts.width) return null;
  if (line.trough && join * bins.width === parts.width) return null;
  /** @param {string} name */
  const joined = (name) => {
    const series = bins.series[name];
    return series ? valuesOf(series).subarray(first, first + join) : new Float64Array(1);
  };
  if (line.trough) {
    const lowest = `lowest ${line.name}`;
    return {
      value: Math.min(...joined(lowest in bins.series ? lowest : line.name)),
      width: parts.width
    };
  }
  const values = joined(line.name);
  // The last bin may be short.
  const weights = (line.weight ? joined(line.weight) : values.map(() => 1))
                      .map((weight, i) => weight * Math.min(left / bins.width - i, 1));
  const sum = values.reduce((total, value, i) => total + value * weights[i], 0);
  const value = line.peak ? Math.max(...values) : sum && sum / weights.reduce((a, b) => a + b);
  return {value, width: Math.min(join * bins.width, left)};
}

/**
 * @param {Line} line
 * @param {number[]} widths of its readings
 */
function lineLabel(line, widths) {
  if (!line.byWidth) return line.label || line.name;
  const text = [...new Set(widths.map(durationText))].join(' or ');
  return line.trough ? `lowest ${text} bin` : `${text} bins`;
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
  if (bins && !(track.needs && run.lacks[track.needs])) {
    const step = bins.width * Math.ceil(width / bins.width);
    const end = Math.min(bins.start + bins.count * bins.width, run.end);
    const first = Math.max(Math.floor((from - bins.start) / step), 0);
    for (let i = first; bins.start + i * step < Math.min(to, end - step * 1e-6); i++) {
      const time = bins.start + i * step;
      const values = track.lines.map((line) => readingAt(run, line, time, width))
                         .map((reading) => reading && reading.value);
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
 * The values of a track's lines at a time.
 * @param {Track} track
 * @param {(Reading | null)[]} readings
 * @param {boolean} named whether to say which line has which value
 */
function valuesText(track, readings, named) {
  const texts = track.lines.flatMap((line, i) => {
    const reading = readings[i];
    if (!reading || (reading.value === 0 && (track.stacked || track.scale === 'log'))) return [];
    return `${named ? `${lineLabel(line, [reading.width])} ` : ''}${track.text(reading.value)}`;
  });
  return texts.join(', ') || (track.stacked && readings.some(Boolean) ? track.text(0) : '');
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
  const legend = named ? lines.map((line) => legendEntry(line.colour, '')) : [];
  const figure = addTimeFigure(parent, runs, track.title, track.remark, ...legend);
  figure.classList.toggle('shows-dip', Boolean(track.showsDip));
  const row = addColumns(figure, runs.length);

  const leastWidth = () => (view.span[1] - view.span[0]) * runs.length / 260;
  /** @type {Rows[]} */
  let rows = [];
  const follow = () => {
    rows = runs.map((run) => trackRows(run, track, view.span, leastWidth()));
    legend.forEach((entry, i) => {
      const widths = runs.flatMap((run) => {
        const bins = run[lines[i].from || 'timeline'];
        const reading = bins && readingAt(run, lines[i], bins.start, leastWidth());
        return reading ? reading.width : [];
      });
      entry.replaceChildren(swatch(lines[i].colour), lineLabel(lines[i], widths));
      entry.style.display = widths.length > 0 ? '' : 'none';
    });
  };
  follow();
  view.followers.push(follow);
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
    const lack = track.needs && run.lacks[track.needs];
    if (lack) plot.caption.append(`: not shown, as ${lack}`);
    view.pointers.push((time) => {
      const readings = time === null || lack || time > run.end ?
          [] :
          lines.map((line) => readingAt(run, line, time, leastWidth()));
      const text = valuesText(track, readings, named);
      plot.readout.textContent = text && `${view.text(Number(time))}: ${text}`;
    });
  });
}
