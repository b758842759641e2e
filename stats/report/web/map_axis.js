// The vertical axes of the central picture (stats/report/axes.h).
'use strict';

/**
 * A position's height in the plot, from 0 to 1.
 * @param {Axis} axis
 * @param {number} position
 * @param {number} pages further up, inside the position's zone
 */
function heightOn(axis, position, pages) {
  let below = 0;
  for (const zone of axis.zones) {
    if (position < zone.start + zone.pages) {
      return below + zone.share * (position + pages - zone.start) / zone.pages;
    }
    below += zone.share;
  }
  return 1;
}

/**
 * The least stretch of heights worth zooming to: a few pages of the most crowded zone.
 * @param {Axis} axis
 */
function leastHeights(axis) {
  return Math.min(1, ...axis.zones.map((zone) => 16 * zone.share / zone.pages));
}

/**
 * @template {{start: number, pages: number}} Part
 * @param {Part[]} parts
 * @param {number} position
 */
function partAt(parts, position) {
  return parts.find(({start, pages}) => position >= start && position < start + pages);
}

/**
 * @param {Run} run
 * @param {Axis['files'][number]} file
 */
function fileLabel(run, file) {
  return (run.fileLabels || {})[file.start] || file.label;
}

/**
 * @param {Run} run
 * @param {number} position on the axis of files
 */
function filePlaceText(run, position) {
  const [zone, file] =
      [partAt(index.axes.files.zones, position), partAt(index.axes.files.files, position)];
  if (!zone || !file) return 'a small file';
  const label = fileLabel(run, file);
  const offset = (position - file.start) * PAGE_BYTES;
  if (label === 'no file') return label;
  return zone.label === 'relations' ? `${label}, block ${Math.floor(offset / 8192)}` :
                                      `${label} at ${sizeText(offset, 6)}`;
}

/** @param {number} position on the axis of devices */
function devicePlaceText(position) {
  const zone = partAt(index.axes.devices.zones, position);
  if (!zone) return '';
  return `${zone.label} at ${sizeText((zone.firstPage + position - zone.start) * PAGE_BYTES, 6)}`;
}

/**
 * A thin zone gets its name, and a tall one a scale.
 * @param {Axis} axis
 * @param {Frame} frame
 * @returns {Tick[]}
 */
function zoneTicks(axis, {ys: [low, high], height}) {
  return axis.zones.flatMap((zone) => {
    const bottom = heightOn(axis, zone.start, 0);
    const [from, to] = [Math.max(low, bottom), Math.min(high, bottom + zone.share)];
    const tall = (to - from) / (high - low) * height;
    if (tall < 60) {
      return tall < 8 ? [] : [{value: (from + to) / 2, label: zone.label.replace(' files', '')}];
    }
    const first = zone.firstPage * PAGE_BYTES;
    const perHeight = zone.pages * PAGE_BYTES / zone.share;
    const clear = bottom > low ? 10 / height * (high - low) : 0;
    const span = [from + clear, to].map((edge) => first + (edge - bottom) * perHeight);
    const count = Math.min(tall / 30, (span[1] - span[0]) / PAGE_BYTES);
    const sizes = roundValues([span[0], span[1]], count, true).values;
    return distinctSizeTexts(sizes).map(
        (label, i) => ({value: bottom + (sizes[i] - first) / perHeight, label}));
  });
}

/**
 * The borders and names of files, and the text of marks.
 * @param {Axis} axis
 * @param {Run} run
 * @param {Frame} frame
 */
function nameShapes(axis, run, frame) {
  /** @param {number} y */
  const across = (y) => `M0 ${Math.round(y) + 0.5}H${frame.width}`;
  const labels = new Labels(frame);
  const zones = axis.zones.slice(1).map(
      (zone) => stroke(across(frame.y(heightOn(axis, zone.start, 0))), FAINT_INK));
  const files = axis.files.flatMap((file) => {
    const top = frame.y(heightOn(axis, file.start, file.pages));
    const bottom = Math.min(frame.y(heightOn(axis, file.start, 0)), frame.height);
    if (bottom - Math.max(top, 0) < 14) return [];
    return [stroke(across(top), RULE), ...labels.at(fileLabel(run, file), 3, Math.max(top, 0) + 1)];
  });
  const marks =
      run.notes.filter(({time}) => time >= frame.xs[0] && time <= frame.xs[1])
          .flatMap(({time, text}) => labels.beside(text, [frame.x(time), frame.x(time)], 4));
  return [...zones, ...files, ...marks];
}
