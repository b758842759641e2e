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
  const {pointed, spans} = view;
  /** @param {number} factor */
  const zoom = (factor) => {
    view.zoom(scaled(spans.time, factor, isNaN(pointed) ? undefined : pointed));
    view.point(pointed);
  };
  /** @param {number} direction */
  const across = (direction) => {
    if (event.shiftKey) return view.zoom(shifted(spans.time, direction / 4));
    step(
        isNaN(pointed) ? spans.time[direction > 0 ? 0 : 1] - direction * 1e-9 : pointed, direction);
  };
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    'ArrowLeft': () => across(-1),
    'ArrowRight': () => across(1),
    '+': () => zoom(0.5),
    '=': () => zoom(0.5),
    '-': () => zoom(2),
    '0': () => view.showAll(),
    'Escape': () => view.point(NaN),
  };
  if (picture) {
    actions[']'] = () => view.zoom(scaled(spans[picture], 0.5), picture);
    actions['['] = () => view.zoom(scaled(spans[picture], 2), picture);
  }
  if (picture && event.shiftKey) {
    actions.ArrowUp = () => view.zoom(shifted(spans[picture], 1 / 4), picture);
    actions.ArrowDown = () => view.zoom(shifted(spans[picture], -1 / 4), picture);
  }
  const action = actions[event.key];
  const shortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (!action || (shortcut && !event.getModifierState('AltGraph'))) return;
  event.preventDefault();
  view.held = event.repeat;
  action();
  view.held = false;
}

/**
 * A mouse drags out a stretch to zoom to, or pans with Shift. One finger pans and two zoom. A swipe
 * up or down is the browser's, which scrolls (page.css).
 * @param {TimePlot} plot
 */
function followPointers({view, chart, look: {picture, read}}) {
  const {area} = chart;
  const band = make('div', 'band');
  /** @type {Map<number, {start: Pixel, now: Pixel}>} */
  const pressed = new Map();
  // The frame is the one that was shown when the pointers were at their `start`.
  let {frame} = chart;
  let [kind, dragged] = ['select', false];

  /** @type {(event: PointerEvent) => Pixel} */
  const pixelOf = ({clientX, clientY}) => {
    const box = area.getBoundingClientRect();
    return [clientX - box.left, clientY - box.top];
  };
  /** @param {PointerEvent} event */
  const point = (event) => {
    view.point(chart.frame.valuesAt(pixelOf(event))[0]);
    if (read) read(pixelOf(event), event.pointerType === 'mouse' ? MOUSE_REACH : FINGER_REACH);
  };
  // Goes on from where the pointers are now, as when a finger joins or leaves.
  const restart = () => {
    frame = chart.frame;
    for (const pointer of pressed.values()) pointer.start = pointer.now;
  };
  // Keeps under each pointer what was under it at its start.
  const pan = () => {
    const [a, b = a] = pressed.values();
    const factor = Math.max(Math.abs(b.start[0] - a.start[0]), FINGER_REACH) /
        Math.max(Math.abs(b.now[0] - a.now[0]), FINGER_REACH);
    const span = scaled(frame.xs, factor, frame.valuesAt(a.start)[0]);
    view.set('time', shifted(span, (a.start[0] - a.now[0]) / frame.width));
    if (picture && kind === 'pan')
      view.set(picture, shifted(frame.ys, (a.now[1] - a.start[1]) / frame.height));
    view.redraw();
  };
  // The stretch of pixels that a drag selects, in the direction in which it went furthest.
  const selection = () => {
    const [{start, now}] = pressed.values();
    const upright = Math.abs(now[1] - start[1]) > Math.abs(now[0] - start[0]) && picture;
    const [axis, most] = upright ? [1, frame.height] : [0, frame.width];
    const [from, to] = [start[axis], Math.min(Math.max(now[axis], 0), most)].sort((a, b) => a - b);
    band.style.inset = upright ? `${from}px 0 ${most - to}px` : `0 ${most - to}px 0 ${from}px`;
    return {upright, from, to};
  };

  area.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    dragged = pressed.size > 0;
    kind = event.pointerType !== 'mouse' ? 'touch' : event.shiftKey ? 'pan' : 'select';
    pressed.set(event.pointerId, {start: pixelOf(event), now: pixelOf(event)});
    if (kind !== 'touch') area.setPointerCapture(event.pointerId);
    restart();
  });
  area.addEventListener('pointermove', (event) => {
    const pointer = pressed.get(event.pointerId);
    if (!pointer) return point(event);
    const [[x, y], now] = [pointer.start, (pointer.now = pixelOf(event))];
    const least = kind === 'touch' ? 2 * LEAST_DRAG : LEAST_DRAG;
    if (Math.hypot(now[0] - x, now[1] - y) >= least) dragged = true;
    if (!dragged) return;
    if (kind !== 'select') return pan();
    selection();
    area.append(band);
  });
  area.onpointerup = area.onpointercancel = (event) => {
    if (!pressed.has(event.pointerId)) return;
    const {upright, from, to} = selection();
    if (event.type === 'pointerup' && kind === 'select' && to - from >= LEAST_DRAG) {
      const [[left, top], [right, bottom]] = [from, to].map((at) => frame.valuesAt([at, at]));
      view.set(upright || 'time', upright ? [bottom, top] : [left, right]);
    }
    if (dragged) view.commit();
    if (!dragged && event.type === 'pointerup') point(event);
    pressed.delete(event.pointerId);
    band.remove();
    restart();
  };
  area.addEventListener('dblclick', () => view.showAll());
  area.addEventListener('pointerleave', (event) => {
    if (event.pointerType === 'mouse') view.point(NaN);
  });
}
