// How the plots are set. All of them follow one View, and the address holds it (address.js):
//
//   time=6_10                the seconds shown
//   written=0.2_0.5          the heights shown in a picture, from 0 to 1; likewise `issued`
//   hide=WAL&hide=backends   roles that the pictures leave out
//   by=files                 the vertical axis of "As issued"
//   at=as-written-2          the plot that was last used, at which a bookmark opens
'use strict';

const DARK_THEME = matchMedia('screen and (prefers-color-scheme: dark)');

/**
 * The span, moved and if need be resized to lie inside the limits.
 * @param {Span} span
 * @param {Span} limits
 * @returns {Span}
 */
function fitted([from, to], [low, high], least = 1e-5) {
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
   * @param {Run[]} runs in its columns
   * @param {Span} [opening] the time to show, unless the address says otherwise
   */
  constructor(runs, opening) {
    const place = currentPlace();
    const begin = Math.min(...runs.map((run) => run.begin));
    this.runs = runs;
    /** @type {Span} */
    this.whole = [begin, Math.max(begin + 1e-3, ...runs.map((run) => run.end))];
    /** @type {'files' | 'devices'} */
    this.issuedBy = place.get('by') === 'files' ? 'files' : 'devices';
    /** @type {Record<string, Span>} */
    this.usual = {time: fitted(opening || this.whole, this.whole), written: [0, 1], issued: [0, 1]};
    this.spans = {...this.usual};
    for (const key in this.spans) {
      const [from, to] = (place.get(key) || '').split('_').map(parseFloat);
      if (from < to && isFinite(to - from)) this.set(key, [from, to]);
    }
    this.hidden = new Set(place.getAll('hide'));
    this.at = place.get('at') || '';
    this.held = false;  // the changes of a held key share one entry of the history
    /** The time that the reader points at, or NaN. */
    this.pointed = NaN;
    /** @type {Record<'change' | 'point', (() => void)[]>} */
    this.followers = {change: [], point: []};
    // A canvas does not follow the theme by itself.
    DARK_THEME.onchange = () => this.redraw();
  }

  /** @param {string} key of the runs' `basis`: "measured" or "modelled", or both if they differ */
  basis(key, separator = ', ') {
    return distinct(this.runs.map((run) => run.basis[key])).join(separator);
  }

  /** @param {string} picture */
  axisOf(picture) {
    return picture === 'issued' ? this.issuedBy : 'files';
  }

  /**
   * A picture zooms as far as a few pages of its most crowded zone.
   * @param {string} key "time", or a picture
   * @param {Span} span
   */
  set(key, span) {
    const few = index.axes[this.axisOf(key)].zones.map((zone) => 16 * zone.share / zone.pages);
    this.spans[key] =
        key === 'time' ? fitted(span, this.whole) : fitted(span, [0, 1], Math.min(1, ...few));
  }

  /** @param {Span} span */
  zoom(span, key = 'time') {
    this.set(key, span);
    this.commit();
  }

  showAll() {
    this.spans = {...this.usual};
    this.zoom(this.whole);
  }

  /** Shows a change that is still under way. */
  redraw() {
    this.point(NaN);
    for (const follow of this.followers.change) follow();
  }

  /** Shows a change, and puts it in the address. */
  commit() {
    this.redraw();
    const place = currentPlace();
    const before = `${[...place].sort()}`;
    for (const key of ['hide', 'by', ...Object.keys(this.spans)]) place.delete(key);
    for (const [key, span] of Object.entries(this.spans)) {
      const text = span.map((edge) => Number(edge.toFixed(10))).join('_');
      if (`${span}` !== `${this.usual[key]}`) place.set(key, text);
    }
    for (const actor of this.hidden) place.append('hide', actor);
    if (this.issuedBy === 'files') place.set('by', 'files');
    if (`${[...place].sort()}` === before) return;
    place.set('at', this.at);
    history[this.held ? 'replaceState' : 'pushState'](history.state, '', `#${place}`);
  }

  /** @param {number} time */
  point(time) {
    this.pointed = time;
    for (const follow of this.followers.point) follow();
  }

  /** @param {number} time which is known to within `precision` */
  text(time, precision = 0) {
    const [from, to] = this.spans.time;
    return instantText(time, Math.max((to - from) / 500, precision));
  }
}
