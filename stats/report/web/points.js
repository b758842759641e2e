// Paints the central picture's points. There may be hundreds of thousands, so it sets pixels
// itself.
'use strict';

/**
 * @typedef {object} Points
 * @property {Cloud} cloud
 * @property {Float64Array} times
 * @property {Float64Array} lows where each transfer starts, as a height from 0 to 1
 * @property {Float64Array} highs where it ends
 */

/**
 * @param {Cloud} cloud
 * @param {'files' | 'devices'} by
 * @returns {Points}
 */
function pointsOf(cloud, by) {
  const axis = index.axes[by];
  const lows = unpack(cloud[by]);
  const highs = unpack(cloud.pages);
  for (let i = 0; i < lows.length; i++) {
    highs[i] = heightOn(axis, lows[i], highs[i]);
    lows[i] = heightOn(axis, lows[i], 0);
  }
  return {cloud, times: valuesOf(cloud.times), lows, highs};
}

/**
 * Makes the image show the points, in one colour.
 * @param {ImageData} image
 * @param {Points} points
 * @param {Frame} frame
 * @param {{colour: number[], size: number, opacity: number}} point its red, green and blue, its
 *     size in the image's pixels, and its opacity; several on a pixel add up
 */
function rasterise({data, width, height}, {times, lows, highs}, frame, {colour, size, opacity}) {
  new Uint32Array(data.buffer).fill(new Uint32Array(Uint8Array.of(...colour, 0).buffer)[0]);
  const [[from, to], [bottom, top]] = [frame.xs, frame.ys];
  const [perSecond, perHeight] = [width / (to - from), height / (top - bottom)];
  for (let i = firstAtLeast(times, from); i < times.length && times[i] <= to; i++) {
    const left = Math.round((times[i] - from) * perSecond - size / 2);
    const upper = Math.round((top - highs[i]) * perHeight - size / 2);
    const lower = Math.min(Math.max(upper + size, Math.round((top - lows[i]) * perHeight)), height);
    for (let y = Math.max(upper, 0); y < lower; y++) {
      for (let x = Math.max(left, 0); x < Math.min(left + size, width); x++) {
        const alpha = 4 * (y * width + x) + 3;
        data[alpha] += (255 - data[alpha]) * opacity;
      }
    }
  }
}

/**
 * The more points share the plot, the smaller and fainter they are, so that a scatter turns into a
 * tint and whatever has order stands out from it.
 * @param {HTMLCanvasElement} canvas
 * @param {Frame} frame
 * @param {Points[]} clouds
 * @param {Record<string, number>} crowding how many of each actor's are in view
 */
function paintPoints(canvas, frame, clouds, crowding) {
  const spare = make('canvas', '');
  canvas.width = spare.width = Math.max(frame.width * devicePixelRatio, 1);
  canvas.height = spare.height = Math.max(frame.height * devicePixelRatio, 1);
  const [context, layer] = [canvas.getContext('2d'), spare.getContext('2d')];
  if (!context || !layer) return;
  const image = layer.createImageData(canvas.width, canvas.height);
  for (const points of clouds) {
    const {actor} = points.cloud;
    const density = crowding[actor] / (frame.width * frame.height);
    const size = density < 0.01 ? 3 : 2;
    canvas.style.color = ACTOR_COLOURS[actor];
    rasterise(image, points, frame, {
      colour: (getComputedStyle(canvas).color.match(/\d+/g) || []).map(Number),
      size: Math.round(size * devicePixelRatio),
      opacity: Math.min(Math.max(0.25 / (density * size * size), 0.08), 0.9)
    });
    layer.putImageData(image, 0, 0);
    context.drawImage(spare, 0, 0);
  }
}

/**
 * @typedef {object} Transfer one of the points
 * @property {Points} points
 * @property {number} i
 */

/**
 * @param {Transfer} transfer
 * @param {Frame} frame
 */
function inView({points: {times, lows, highs}, i}, {xs, ys}) {
  return times[i] >= xs[0] && times[i] <= xs[1] && highs[i] > ys[0] && lows[i] < ys[1];
}

/**
 * The visible transfer nearest to a pixel. Of two as near, it is the one that is drawn on top.
 * @param {Points[]} clouds
 * @param {Frame} frame
 * @param {Pixel} pixel
 * @param {number} reach in pixels
 * @returns {Transfer | null}
 */
function nearestTransfer(clouds, frame, [x, y], reach) {
  let nearest = null;
  let least = reach;
  const [from, to] = [frame.valueAtX(x - reach), frame.valueAtX(x + reach)];
  for (const points of clouds) {
    const {times, lows, highs} = points;
    for (let i = firstAtLeast(times, from); times[i] <= to; i++) {
      const off = Math.max(frame.y(highs[i]) - y, y - frame.y(lows[i]), 0);
      const distance = Math.hypot(frame.x(times[i]) - x, off);
      if (distance <= least && inView({points, i}, frame))
        [nearest, least] = [{points, i}, distance];
    }
  }
  return nearest;
}

/**
 * The visible transfer that follows one in time, or precedes it.
 * @param {Points[]} clouds
 * @param {Frame} frame
 * @param {Transfer | null} last or null, to start at `time`
 * @param {number} time
 * @param {number} direction 1 or -1
 */
function nextTransfer(clouds, frame, last, time, direction) {
  const lastCloud = last ? clouds.indexOf(last.points) : -direction * Infinity;
  const candidates = clouds.flatMap((points, cloud) => {
    // Transfers at the same instant go in the order of their clouds.
    const edge = firstAtLeast(points.times, cloud < lastCloud ? time + 1e-9 : time);
    let i = last && cloud === lastCloud ? last.i + direction : edge - (direction < 0 ? 1 : 0);
    while (i in points.times && !inView({points, i}, frame)) i += direction;
    return i in points.times ? {points, i} : [];
  });
  candidates.sort((a, b) => a.points.times[a.i] - b.points.times[b.i]);
  return (direction > 0 ? candidates.shift() : candidates.pop()) || last;
}
