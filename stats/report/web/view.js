// How the plots are set. All of them follow one View, and the address holds it (address.js):
//
//   time=6_10                the seconds shown
//   written=0.2_0.5          the heights shown in a picture, from 0 to 1; likewise `issued`
//   hide=WAL&hide=backends   roles that the pictures leave out
//   by=files                 the vertical axis of "As issued"
'use strict';

const LEAST_SECONDS = 1e-5;

/** @typedef {'written' | 'issued'} Picture */

/**
 * The span, moved and if need be resized to lie inside the limits.
 * @param {Span} span
 * @param {Span} limits
 * @param {number} least length
 * @returns {Span}
 */
function fitted([from, to], [low, high], least) {
  const length = Math.max(to - from, least);
  if (length >= (high - low) * (1 - 1e-9)) return [low, high];
  const start = Math.min(Math.max((from + to - length) / 2, low), high - length);
  return [start, start + length];
}

/**
 * @param {Span} span
 * @param {number} factor on its length
 * @param {number} pivot the value that stays in place
 * @returns {Span}
 */
function scaled([from, to], factor, pivot = (from + to) / 2) {
  return [pivot + (from - pivot) * factor, pivot + (to - pivot) * factor];
}

/**
 * @param {Span} span
 * @param {number} share of its length
 * @returns {Span}
 */
function shifted([from, to], share) {
  return [from + (to - from) * share, to + (to - from) * share];
}

class View {
  /**
   * @param {Span} whole the time that there is
   * @param {Span} opening the time to show, unless the address says otherwise
   */
  constructor(whole, opening) {
    const place = currentPlace();
    /** @type {(key: string, otherwise: Span) => Span} */
    const spanAt = (key, otherwise) => {
      const [from, to] = (place.get(key) || '').split('_').map(parseFloat);
      return from < to && isFinite(to - from) ? [from, to] : otherwise;
    };
    this.whole = whole;
    this.opening = fitted(opening, whole, LEAST_SECONDS);
    this.span = fitted(spanAt('time', opening), whole, LEAST_SECONDS);
    /** @type {'files' | 'devices'} */
    this.issuedBy = place.get('by') === 'files' ? 'files' : 'devices';
    /** @type {Record<Picture, Span>} */
    this.heights = {written: [0, 1], issued: [0, 1]};
    this.setHeights('written', spanAt('written', [0, 1]));
    this.setHeights('issued', spanAt('issued', [0, 1]));
    this.hidden = new Set(place.getAll('hide'));
    /** @type {number | null} */
    this.pointed = null;
    /** @type {(() => void)[]} */
    this.followers = [];
    /** @type {((time: number | null) => void)[]} */
    this.pointers = [];
  }

  /** @param {Picture} picture */
  axisOf(picture) {
    return picture === 'issued' ? this.issuedBy : 'files';
  }

  /** @param {Span} span */
  setSpan(span) {
    this.span = fitted(span, this.whole, LEAST_SECONDS);
  }

  /**
   * @param {Picture} picture
   * @param {Span} heights
   */
  setHeights(picture, heights) {
    this.heights[picture] = fitted(heights, [0, 1], leastHeights(index.axes[this.axisOf(picture)]));
  }

  /** @param {Span} span */
  zoom(span) {
    this.setSpan(span);
    this.commit();
  }

  showAll() {
    this.heights = {written: [0, 1], issued: [0, 1]};
    this.zoom(this.whole);
  }

  /** Shows a change that is still under way. */
  redraw() {
    this.point(null);
    for (const follow of this.followers) follow();
  }

  /** Shows a change, and puts it in the address. */
  commit() {
    this.redraw();
    const place = currentPlace();
    /** @type {(key: string, span: Span, usual: Span) => void} */
    const setSpan = (key, span, usual) => {
      const [text, usualText] =
          [span, usual].map((edges) => edges.map((edge) => Number(edge.toFixed(10))).join('_'));
      if (text !== usualText) place.set(key, text);
    };
    for (const key of ['time', 'written', 'issued', 'hide', 'by']) place.delete(key);
    setSpan('time', this.span, this.opening);
    setSpan('written', this.heights.written, [0, 1]);
    setSpan('issued', this.heights.issued, [0, 1]);
    for (const actor of this.hidden) place.append('hide', actor);
    if (this.issuedBy === 'files') place.set('by', 'files');
    // Browsers limit how often the history may change, and a held key goes on at the plot's edge.
    if (`${place}` !== `${currentPlace()}`) history.replaceState(history.state, '', `#${place}`);
  }

  /** @param {number | null} time that the reader points at */
  point(time) {
    this.pointed = time;
    for (const pointer of this.pointers) pointer(time);
  }

  /**
   * Where a step with the keyboard starts from.
   * @param {number} direction 1 or -1
   */
  pointedOrEdge(direction) {
    return this.pointed === null ? this.span[direction > 0 ? 0 : 1] : this.pointed;
  }

  /**
   * @param {number} time
   * @param {number} precision to which it is known
   */
  text(time, precision = 0) {
    return instantText(time, Math.max((this.span[1] - this.span[0]) / 500, precision));
  }
}
