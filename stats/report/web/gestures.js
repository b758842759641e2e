// Mouse, fingers and keys on a TimePlot. They change only the View, which all plots follow.
'use strict';

// In pixels: how far a press may stray and still be no drag, and how far off a reader may aim.
const LEAST_DRAG = 5;
const MOUSE_REACH = 6;
const FINGER_REACH = 20;

/**
 * @param {TimePlot} plot
 * @param {KeyboardEvent} event
 */
function takeKey({view, look: {picture, step}}, event) {
  /** @param {number} factor */
  const zoom = (factor) => {
    const {pointed} = view;
    view.zoom(scaled(view.span, factor, pointed === null ? undefined : pointed));
    view.point(pointed);
  };
  /** @param {number} direction */
  const across = (direction) =>
      event.shiftKey ? view.zoom(shifted(view.span, direction / 4)) : step(direction);
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    'ArrowLeft': () => across(-1),
    'ArrowRight': () => across(1),
    '+': () => zoom(0.5),
    '=': () => zoom(0.5),
    '-': () => zoom(2),
    '0': () => view.showAll(),
    'Escape': () => view.point(null),
  };
  if (picture) {
    /** @param {Span} heights */
    const show = (heights) => () => {
      view.setHeights(picture, heights);
      view.commit();
    };
    const heights = view.heights[picture];
    actions[']'] = show(scaled(heights, 0.5));
    actions['['] = show(scaled(heights, 2));
    if (event.shiftKey) {
      actions.ArrowUp = show(shifted(heights, 1 / 4));
      actions.ArrowDown = show(shifted(heights, -1 / 4));
    }
  }
  const action = actions[event.key];
  const shortcut =
      (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState('AltGraph');
  if (!action || shortcut) return;
  event.preventDefault();
  action();
}

/**
 * A mouse drags out a stretch to zoom to, or pans with Shift. One finger pans and two zoom. A swipe
 * up or down is the browser's, which scrolls (page.css).
 */
class Gestures {
  /** @param {TimePlot} plot */
  constructor(plot) {
    this.plot = plot;
    this.area = plot.chart.area;
    this.band = make('div', 'band');
    /**
     * The pointers that are down.
     * @type {Map<number, {start: Pixel, now: Pixel}>}
     */
    this.pressed = new Map();
    /** The frame that was shown when they were at their `start`. */
    this.frame = plot.chart.frame;
    /** @type {'select' | 'pan' | 'touch'} */
    this.kind = 'select';
    this.dragged = false;
  }

  listen() {
    const {area, plot: {view}} = this;
    area.addEventListener('pointerdown', (event) => this.press(event));
    area.addEventListener('pointermove', (event) => this.move(event));
    area.addEventListener('pointerup', (event) => this.release(event));
    area.addEventListener('pointercancel', (event) => this.release(event));
    area.addEventListener('dblclick', () => view.showAll());
    area.addEventListener('pointerleave', (event) => {
      if (event.pointerType === 'mouse') view.point(null);
    });
  }

  /**
   * @param {PointerEvent} event
   * @returns {Pixel}
   */
  pixelOf(event) {
    const box = this.area.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  /** Goes on from where the pointers are now, as when a finger joins or leaves. */
  restart() {
    this.frame = this.plot.chart.frame;
    for (const pointer of this.pressed.values()) pointer.start = pointer.now;
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0) return;
    const pixel = this.pixelOf(event);
    this.dragged = this.pressed.size > 0;
    this.kind = event.pointerType !== 'mouse' ? 'touch' : event.shiftKey ? 'pan' : 'select';
    this.pressed.set(event.pointerId, {start: pixel, now: pixel});
    if (this.kind !== 'touch') this.area.setPointerCapture(event.pointerId);
    this.restart();
  }

  /** @param {PointerEvent} event */
  move(event) {
    const pointer = this.pressed.get(event.pointerId);
    if (!pointer) {
      this.plot.read(this.pixelOf(event), MOUSE_REACH);
      return;
    }
    const {start} = pointer;
    const now = (pointer.now = this.pixelOf(event));
    const least = this.kind === 'touch' ? 2 * LEAST_DRAG : LEAST_DRAG;
    if (Math.hypot(now[0] - start[0], now[1] - start[1]) >= least) this.dragged = true;
    if (!this.dragged) return;
    if (this.kind === 'select') {
      this.showBand(start, now);
    } else {
      this.followPointers();
    }
  }

  /** @param {PointerEvent} event */
  release(event) {
    const pointer = this.pressed.get(event.pointerId);
    if (!pointer) return;
    this.pressed.delete(event.pointerId);
    this.band.remove();
    const cancelled = event.type === 'pointercancel';
    if (this.dragged) {
      if (this.kind === 'select' && !cancelled) this.zoomToBand(pointer.start, pointer.now);
      this.plot.view.commit();
    } else if (!cancelled) {
      this.plot.read(pointer.now, this.kind === 'touch' ? FINGER_REACH : MOUSE_REACH);
    }
    this.restart();
  }

  /** Keeps under each pointer what was under it at its start. */
  followPointers() {
    const {frame, plot: {view, look: {picture}}} = this;
    const [first, second] = this.pressed.values();
    const factor = !second ? 1 :
                             Math.max(Math.abs(second.start[0] - first.start[0]), FINGER_REACH) /
            Math.max(Math.abs(second.now[0] - first.now[0]), FINGER_REACH);
    const span = scaled(frame.xs, factor, frame.valueAtX(first.start[0]));
    view.setSpan(shifted(span, (first.start[0] - first.now[0]) / frame.width));
    if (picture && this.kind === 'pan') {
      view.setHeights(picture, shifted(frame.ys, (first.now[1] - first.start[1]) / frame.height));
    }
    view.redraw();
  }

  /**
   * The stretch of pixels that a drag selects, in the direction in which it went furthest.
   * @param {Pixel} start
   * @param {Pixel} now
   */
  selection(start, now) {
    const upright = Boolean(this.plot.look.picture) &&
        Math.abs(now[1] - start[1]) > Math.abs(now[0] - start[0]);
    const [axis, most] = upright ? [1, this.frame.height] : [0, this.frame.width];
    const [from, to] = [start[axis], Math.min(Math.max(now[axis], 0), most)].sort((a, b) => a - b);
    return {upright, from, to, rest: most - to};
  }

  /**
   * @param {Pixel} start
   * @param {Pixel} now
   */
  showBand(start, now) {
    const {upright, from, rest} = this.selection(start, now);
    this.band.style.inset = upright ? `${from}px 0 ${rest}px` : `0 ${rest}px 0 ${from}px`;
    this.area.append(this.band);
  }

  /**
   * @param {Pixel} start
   * @param {Pixel} now
   */
  zoomToBand(start, now) {
    const {frame, plot: {view, look: {picture}}} = this;
    const {upright, from, to} = this.selection(start, now);
    if (to - from < LEAST_DRAG) return;
    if (picture && upright) {
      view.setHeights(picture, [frame.valueAtY(to), frame.valueAtY(from)]);
    } else {
      view.setSpan([frame.valueAtX(from), frame.valueAtX(to)]);
    }
  }
}
