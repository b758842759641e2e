// A chart: two axes, and an area of layers. It is SVG, so it takes the theme's colours and can be
// saved as it is.
'use strict';

// The room for the axes, in pixels, as page.css leaves it.
const [LEFT_ROOM, TOP_ROOM] = [76, 16];

const textGauge = canvasOf(1, 1);
textGauge.font = `11px ${getComputedStyle(document.body).fontFamily}`;

/** @param {string} text of a label */
function textWidth(text) {
  return textGauge.measureText(text).width;
}

/** Turns values into pixels of a chart's area, and back. */
class Frame {
  /**
   * @param {Span} xs
   * @param {Span} ys
   */
  constructor(xs, ys, {width = 1, height = 1, log = false} = {}) {
    this.xs = xs;
    this.ys = ys;
    this.width = width;
    this.height = height;
    this.log = log;
  }

  /** @param {number} value */
  x(value) {
    return nearPixel((value - this.xs[0]) / (this.xs[1] - this.xs[0]) * this.width);
  }

  /** @param {number} value */
  y(value) {
    const [low, high] = this.ys;
    const share =
        this.log ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low);
    return nearPixel((1 - share) * this.height);
  }

  /** @param {Pixel} pixel on linear scales */
  valuesAt([x, y]) {
    const {xs: [from, to], ys: [low, high]} = this;
    return [from + x / this.width * (to - from), high - y / this.height * (high - low)];
  }

  /** @param {number} value at which a path goes across the area */
  level(value) {
    return `M0 ${Math.round(this.y(value)) + 0.5}H${this.width}`;
  }

  /** @param {number} value at which a path goes down the area */
  upright(value) {
    return `M${Math.round(this.x(value)) + 0.5} 0V${this.height}`;
  }
}

/** @param {number} pixel Browsers drop shapes that reach far off the screen, as in a deep zoom. */
function nearPixel(pixel) {
  return Math.round(Math.min(Math.max(pixel, -1e4), 1e4) * 100) / 100;
}

class Chart {
  /**
   * @param {number} height of its area
   * @param {(chart: Chart) => void} paint calls drawAxes() and fills the layers
   */
  constructor(height, paint) {
    this.frame = new Frame([0, 1], [0, 1], {width: 0, height});
    this.axes = shape('g', {transform: `translate(${LEFT_ROOM} ${TOP_ROOM})`});
    this.shapes = shape('svg', {});
    this.area = make('div', 'area', this.shapes);
    this.area.style.height = `${height}px`;
    this.title = make('div', 'axis-title');
    const graph = make('div', 'graph', this.area, shape('svg', {class: 'axes'}, this.axes));
    this.element = make('div', '', graph, this.title);
    this.draw = () => this.frame.width > 0 && paint(this);
    const sizes = new ResizeObserver(([{contentRect}]) => {
      this.frame.width = contentRect.width;
      this.draw();
    });
    sizes.observe(this.area);
  }

  /**
   * @param {ChartAxis} x
   * @param {ChartAxis} y
   */
  drawAxes(x, y) {
    const {width, height} = this.frame;
    const frame = (this.frame = new Frame(x.span, y.span, {width, height, log: y.log}));
    const transform = `translate(${10 - LEFT_ROOM} ${height / 2}) rotate(-90)`;
    this.title.textContent = x.title;
    this.axes.replaceChildren(
        stroke(`M-0.5 0V${height + 0.5}H${width}`, RULE),
        shape('text', {transform, 'text-anchor': 'middle'}, y.title));
    this.labelAcross(x.ticks(frame), height + 14);
    let last = {y: Infinity, label: ''};
    for (const {value, label} of y.ticks(frame)) {
      if (label === last.label || last.y - frame.y(value) < 10) continue;
      last = {y: frame.y(value), label};
      this.axes.append(
          stroke(`M-4 ${Math.round(last.y) + 0.5}H${y.grid ? width : 0}`, 'var(--grid)'),
          shape('text', {'class': 'y', 'x': -5, 'y': last.y + 4, 'text-anchor': 'end'}, label));
    }
    return frame;
  }

  /**
   * Labels places above the area, or below it. One that would touch another is left out.
   * @param {Tick[]} ticks from the left
   * @param {number} y
   */
  labelAcross(ticks, y) {
    const {frame} = this;
    let free = -LEFT_ROOM;
    for (const {value, label} of ticks) {
      const [place, half] = [frame.x(value), textWidth(label) / 2];
      const x = Math.max(Math.min(place, frame.width + 14 - half), half - LEFT_ROOM);
      if (x - half < free || (y > 0 && x !== place)) continue;
      free = x + half + 6;
      this.axes.append(
          stroke(`M${place} ${y > 0 ? frame.height : -3}v4`, RULE),
          shape('text', {'class': y > 0 ? 'x' : 'label', x, y, 'text-anchor': 'middle'}, label));
    }
  }
}

/**
 * @param {Quantity} quantity
 * @param {Span} span
 * @returns {ChartAxis}
 */
function verticalAxis({title, text, scale}, span) {
  /** @param {Frame} frame */
  const values = ({height}) => {
    if (scale !== 'log') return roundValues(span, height / 18, scale === 'binary').values;
    const powers = roundValues([Math.log10(span[0]), Math.log10(span[1])], height / 17).values;
    return powers.filter(Number.isInteger).map((power) => 10 ** power);
  };
  /** @param {Frame} frame */
  const ticks = (frame) => values(frame).map((value) => ({value, label: text(value)}));
  return {title, span, ticks, log: scale === 'log', grid: true};
}
