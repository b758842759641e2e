// A chart: two axes, and an area of layers. It is SVG, so it takes the theme's colours and can be
// saved as it is.
'use strict';

// The room for the axes, in pixels.
const MARGIN = {
  left: 76,
  right: 6,
  top: 5,
  bottom: 18
};
const LABEL_HEIGHT = 13;

/** @type {Map<Element, Chart>} */
const charts = new Map();
const chartSizes = new ResizeObserver((entries) => {
  for (const {target, contentRect} of entries) {
    const chart = charts.get(target);
    if (chart) chart.resize(contentRect.width);
  }
});
const textGauge = make('canvas', '').getContext('2d');

function forgetCharts() {
  chartSizes.disconnect();
  charts.clear();
}

// A canvas does not follow the theme by itself.
matchMedia('screen and (prefers-color-scheme: dark)').addEventListener('change', () => {
  for (const chart of charts.values()) chart.draw();
});

/** @param {string} text of a label */
function textWidth(text) {
  if (!textGauge) return 0;
  if (!textGauge.font.startsWith('11px'))
    textGauge.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  return textGauge.measureText(text).width;
}

/**
 * @param {string} d a path
 * @param {string} colour
 * @param {number} width
 */
function stroke(d, colour, width = 1) {
  return shape('path', {d, 'fill': 'none', 'stroke': colour, 'stroke-width': width});
}

/**
 * @param {string} d a path
 * @param {string} colour
 */
function dashed(d, colour) {
  return shape('path', {d, 'fill': 'none', 'stroke': colour, 'stroke-dasharray': '3 3'});
}

/** Turns values into pixels of a chart's area, and back. */
class Frame {
  /**
   * @param {number} width
   * @param {number} height
   * @param {Span} xs
   * @param {Span} ys
   * @param {boolean} log whether the vertical scale is logarithmic
   */
  constructor(width, height, xs, ys, log = false) {
    this.width = width;
    this.height = height;
    this.xs = xs;
    this.ys = ys;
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

  /** @param {number} x */
  valueAtX(x) {
    return this.xs[0] + x / this.width * (this.xs[1] - this.xs[0]);
  }

  /** @param {number} y on a linear scale */
  valueAtY(y) {
    return this.ys[1] - y / this.height * (this.ys[1] - this.ys[0]);
  }
}

/**
 * Browsers drop shapes that reach millions of pixels off the screen, as they would in a deep zoom.
 * @param {number} pixel
 */
function nearPixel(pixel) {
  return Math.round(Math.min(Math.max(pixel, -1e4), 1e4) * 100) / 100;
}

/** Places labels over a chart's data. One that would cover another is left out. */
class Labels {
  /** @param {Frame} frame */
  constructor(frame) {
    this.frame = frame;
    /** @type {{x: number, y: number, width: number}[]} */
    this.taken = [];
  }

  /**
   * @param {string} text
   * @param {number} x of its left edge
   * @param {number} y of its top
   * @returns {SVGElement[]}
   */
  at(text, x, y) {
    const box = {x, y, width: textWidth(text) + 4};
    const covers = this.taken.some(
        (other) => Math.abs(other.y - y) < LABEL_HEIGHT && x < other.x + other.width &&
            other.x < x + box.width);
    if (covers) return [];
    this.taken.push(box);
    return [
      shape(
          'rect',
          {...box, 'class': 'label', 'height': LABEL_HEIGHT, 'fill': PAPER, 'fill-opacity': 0.85}),
      shape('text', {x: x + 2, y: y + 10, fill: INK}, text)
    ];
  }

  /**
   * Right of a stretch of pixels, or else left of it, in the first row that has room.
   * @param {string} text
   * @param {Span} stretch
   * @param {number} rows to try
   */
  beside(text, [left, right], rows) {
    const fitsRight =
        right + textWidth(text) + 6 <= this.frame.width || left < this.frame.width - right;
    const room = (fitsRight ? this.frame.width - right : left) - 6;
    let shown = text;
    while (shown.length > 1 && textWidth(shown) > room) shown = `${shown.slice(0, -2)}…`;
    const x = fitsRight ? right + 2 : left - textWidth(shown) - 6;
    for (let row = 0; row < rows; row++) {
      const shapes = this.at(shown, x, 1 + row * (LABEL_HEIGHT + 1));
      if (shapes.length > 0) return shapes;
    }
    return [];
  }
}

class Chart {
  /**
   * @param {HTMLElement} parent
   * @param {number} height
   * @param {() => void} paint calls drawAxes() and fills the layers, once the width is known
   */
  constructor(parent, height, paint) {
    this.paint = paint;
    this.frame = new Frame(0, height - MARGIN.top - MARGIN.bottom, [0, 1], [0, 1]);
    this.axes = shape('svg', {class: 'axes'});
    this.under = shape('svg', {});
    this.area = make('div', 'area', this.under);
    this.area.style.inset = `${MARGIN.top}px ${MARGIN.right}px ${MARGIN.bottom}px ${MARGIN.left}px`;
    this.title = make('div', 'axis-title saved');
    const element = make('div', 'graph', this.area, this.axes);
    element.style.height = `${height}px`;
    parent.append(element, this.title);
    charts.set(this.area, this);
    chartSizes.observe(this.area);
  }

  /**
   * Lets the keyboard reach the area.
   * @param {string} label
   * @param {HTMLElement} readout which tells what the reader points at
   */
  takeFocus(label, readout) {
    const {area} = this;
    area.tabIndex = 0;
    area.setAttribute('role', 'application');
    area.setAttribute('aria-label', label);
    // Many readouts may change together, and a screen reader should speak only one.
    area.addEventListener('focus', () => readout.setAttribute('aria-live', 'polite'));
    area.addEventListener('blur', () => readout.removeAttribute('aria-live'));
  }

  /** @param {number} width of the area */
  resize(width) {
    this.frame.width = width;
    this.draw();
  }

  draw() {
    if (this.frame.width > 0) this.paint();
  }

  /**
   * @param {ChartAxis} x
   * @param {ChartAxis} y
   */
  drawAxes(x, y) {
    const {width, height} = this.frame;
    const frame = (this.frame = new Frame(width, height, x.span, y.span, y.log));
    const title = `translate(${10 - MARGIN.left} ${height / 2}) rotate(-90)`;
    this.title.textContent = x.title;
    this.axes.replaceChildren(shape(
        'g', {transform: `translate(${MARGIN.left} ${MARGIN.top})`},
        stroke(`M-0.5 0V${height + 0.5}H${width}`, RULE),
        shape('text', {'transform': title, 'text-anchor': 'middle'}, y.title),
        ...xTickShapes(x.ticks(frame), frame),
        ...yTickShapes(y.ticks(frame), frame, Boolean(y.grid))));
    return frame;
  }
}

/**
 * A label that would touch the one before it, or the edge, is left out.
 * @param {Tick[]} ticks
 * @param {Frame} frame
 */
function xTickShapes(ticks, frame) {
  let free = -MARGIN.left;
  return ticks.flatMap(({value, label}) => {
    const [x, half] = [frame.x(value), textWidth(label) / 2];
    if (x - half < free || x + half > frame.width + MARGIN.right) return [];
    free = x + half + 6;
    return [
      stroke(`M${x} ${frame.height}v4`, RULE),
      shape('text', {'class': 'x', x, 'y': frame.height + 14, 'text-anchor': 'middle'}, label)
    ];
  });
}

/**
 * A label that would repeat or touch the one before it is left out.
 * @param {Tick[]} ticks from the bottom
 * @param {Frame} frame
 * @param {boolean} grid
 */
function yTickShapes(ticks, frame, grid) {
  let last = {y: Infinity, label: ''};
  return ticks.flatMap(({value, label}) => {
    const y = frame.y(value);
    if (label === last.label || last.y - y < 10) return [];
    last = {y, label};
    return [
      stroke(`M-4 ${Math.round(y) + 0.5}H${grid ? frame.width : 0}`, grid ? 'var(--grid)' : RULE),
      shape('text', {'class': 'y', 'x': -5, 'y': y + 4, 'text-anchor': 'end'}, label)
    ];
  });
}
