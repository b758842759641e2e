// The central picture's points. There may be hundreds of thousands, so they are painted pixel by
// pixel.
'use strict';

/** A cloud's transfers, placed on one of the two axes. */
class Points {
  /**
   * @param {Cloud} cloud
   * @param {'files' | 'devices'} by
   */
  constructor(cloud, by) {
    const [axis, positions, pages] = [index.axes[by], unpack(cloud[by]), unpack(cloud.pages)];
    this.cloud = cloud;
    this.times = unpack(cloud.times, cloud.tick);
    // Where each starts and ends, as a height from 0 to 1.
    this.lows = positions.map((position) => heightOn(axis, position));
    this.highs = positions.map((position, i) => heightOn(axis, position, pages[i]));
  }

  /** @param {Frame} frame Returns the positions of those that it shows. */
  inView({xs: [from, to], ys: [low, high]}) {
    const {times, lows, highs} = this;
    const found = [];
    for (let i = 0; i < times.length && times[i] <= to; i++) {
      if (times[i] >= from && highs[i] > low && lows[i] < high) found.push(i);
    }
    return found;
  }

  /** @param {number} i of the transfer to describe: who made it, and where */
  text(i) {
    const {actor, picture, pages, files, devices} = this.cloud;
    const length = unpack(pages)[i];
    const parts = [actor, placeText(index.axes.files, unpack(files)[i])];
    if (length > 2) parts.push(`${sizeText(length * PAGE_BYTES)} long`);
    if (picture === 'issued') parts.push(placeText(index.axes.devices, unpack(devices)[i]));
    return parts.join(' · ');
  }

  /**
   * The more points share the plot, the smaller and fainter they are, so that a scatter turns into
   * a tint and whatever has order stands out from it.
   * @param {ImageData} image
   * @param {Frame} frame
   * @param {{colour: string, crowd: number}} look as rgb(), and how many points to reckon with
   */
  paint({data, width, height}, frame, {colour, crowd}) {
    const density = crowd / (frame.width * frame.height);
    const side = density < 0.01 ? 3 : 2;
    const opacity = Math.min(Math.max(0.25 / (density * side * side), 0.08), 0.9);
    const size = Math.round(side * devicePixelRatio);
    const rgb = (colour.match(/\d+/g) || []).map(Number);
    const fine = new Frame(frame.xs, frame.ys, {width, height});
    for (const i of this.inView(frame)) {
      const left = Math.round(fine.x(this.times[i]) - size / 2);
      const top = Math.round(fine.y(this.highs[i]) - size / 2);
      const bottom = Math.min(Math.max(top + size, Math.round(fine.y(this.lows[i]))), height);
      for (let y = Math.max(top, 0); y < bottom; y++) {
        for (let x = Math.max(left, 0); x < Math.min(left + size, width); x++) {
          const at = 4 * (y * width + x);
          const alpha = opacity + (1 - opacity) * data[at + 3] / 255;
          for (let c = 0; c < 3; c++) data[at + c] += (rgb[c] - data[at + c]) * opacity / alpha;
          data[at + 3] = 255 * alpha;
        }
      }
    }
  }
}
