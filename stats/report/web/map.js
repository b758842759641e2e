// The central picture: where each write went, against time.
'use strict';

/**
 * @param {Cloud} cloud
 * @returns {Picture}
 */
function pictureOf(cloud) {
  return cloud.kind === 'written' ? 'written' : 'issued';
}

/**
 * Who transferred what, and when.
 * @param {Run} run
 * @param {View} view
 * @param {Transfer} transfer
 */
function transferText(run, view, {points: {cloud, times}, i}) {
  const places = cloud.places || (cloud.places = {
                   pages: unpack(cloud.pages),
                   files: unpack(cloud.files),
                   devices: unpack(cloud.devices)
                 });
  const parts = [
    cloud.actor, filePlaceText(run, places.files[i]),
    places.pages[i] > 2 ? `${sizeText(places.pages[i] * PAGE_BYTES)} long` : '',
    cloud.kind === 'written' ? '' : devicePlaceText(places.devices[i])
  ];
  return `${view.text(times[i], cloud.times.unit)}: ${parts.filter(Boolean).join(' · ')}`;
}

/** A figure with one picture for each run. They zoom together in both directions. */
class MapFigure {
  /**
   * @param {HTMLElement} parent
   * @param {Run[]} runs
   * @param {View} view
   * @param {Picture} picture
   */
  constructor(parent, runs, view, picture) {
    this.runs = runs;
    this.view = view;
    this.picture = picture;
    const order = Object.keys(ACTOR_COLOURS);
    this.clouds = runs.map(
        (run) => run.clouds.filter((cloud) => pictureOf(cloud) === picture)
                     .sort((a, b) => order.indexOf(a.actor) - order.indexOf(b.actor)));
    this.points = this.unpackPoints();

    const figure = picture === 'issued' ?
        addTimeFigure(
            parent, runs, 'As issued',
            `what the device received · ${basisOf(runs, 'requestsLabel')}`, this.axisChoice(),
            ...this.legend()) :
        addTimeFigure(
            parent, runs, 'As written',
            `${basisOf(runs, 'writtenRemark', ', or ')} · ${basisOf(runs, 'callBasis')}`,
            ...this.legend());
    figure.classList.add('map');
    const row = addColumns(figure, runs.length);
    runs.forEach((run, column) => this.addPlot(row, run, column));
  }

  unpackPoints() {
    const by = this.view.axisOf(this.picture);
    return this.clouds.map((clouds) => clouds.map((cloud) => pointsOf(cloud, by)));
  }

  axisChoice() {
    const {view} = this;
    const choice = make(
        'select', '', new Option('by device address', 'devices'), new Option('by file', 'files'));
    choice.setAttribute('aria-label', 'vertical axis');
    choice.value = view.issuedBy;
    choice.addEventListener('change', () => {
      view.issuedBy = choice.value === 'files' ? 'files' : 'devices';
      view.heights.issued = [0, 1];
      this.points = this.unpackPoints();
      view.commit();
    });
    return choice;
  }

  // In a saved image, the hidden roles have no entry but a note.
  legend() {
    const {view} = this;
    const present = new Set(this.clouds.flat().map((cloud) => cloud.actor));
    const actors = Object.keys(ACTOR_COLOURS).reverse().filter((actor) => present.has(actor));
    const entries = actors.map((actor) => {
      const entry = button(actor, () => {
        if (!view.hidden.delete(actor)) view.hidden.add(actor);
        view.commit();
      });
      entry.className = 'toggle';
      entry.title = 'Hide or show';
      entry.prepend(swatch(ACTOR_COLOURS[actor]));
      return entry;
    });
    const note = make('span', 'saved');
    const show = () => {
      entries.forEach(
          (entry, i) => entry.setAttribute('aria-pressed', `${!view.hidden.has(actors[i])}`));
      const hidden = actors.filter((actor) => view.hidden.has(actor));
      note.textContent = hidden.length > 0 ? `(hidden: ${hidden.join(', ')})` : '';
    };
    show();
    view.followers.push(show);
    return [...entries, note];
  }

  // The same for all runs, or the one with fewer points would look denser.
  crowding() {
    const [[from, to], [low, high]] = [this.view.span, this.view.heights[this.picture]];
    /** @type {Record<string, number>} */
    const most = {};
    for (const {cloud: {actor}, times} of this.points.flat()) {
      const count = (firstAtLeast(times, to) - firstAtLeast(times, from)) * (high - low);
      most[actor] = Math.max(most[actor] || 0, count);
    }
    return most;
  }

  /** @returns {ChartAxis} */
  verticalAxis() {
    const by = this.view.axisOf(this.picture);
    return {
      title: by === 'files' ? 'place in the files' : 'address on the device',
      span: this.view.heights[this.picture],
      ticks: (frame) => zoneTicks(index.axes[by], frame)
    };
  }

  /**
   * @param {HTMLElement} row
   * @param {Run} run
   * @param {number} column
   */
  addPlot(row, run, column) {
    const {view, picture} = this;
    const [canvas, names, ring] = [make('canvas', ''), shape('svg', {}), make('div', 'ring')];
    const shown = () => this.points[column].filter(({cloud}) => !view.hidden.has(cloud.actor));
    /** @type {Transfer | null} */
    let chosen = null;
    /** @param {Transfer | null} transfer */
    const choose = (transfer) => {
      if (!transfer) return;
      const {points: {times, lows, highs}, i} = transfer;
      const {frame} = plot.chart;
      view.point(times[i]);
      chosen = transfer;
      plot.readout.textContent = transferText(run, view, transfer);
      const [top, bottom] =
          [Math.max(frame.y(highs[i]), 0), Math.min(frame.y(lows[i]), frame.height)];
      Object.assign(
          ring.style,
          {left: `${frame.x(times[i])}px`, top: `${top}px`, height: `${bottom - top}px`});
      plot.chart.area.append(ring);
    };
    /** @type {TimePlot} */
    const plot = new TimePlot(row, run, view, {
      name: `As ${picture}`,
      height: this.runs.length === 1 ? 300 : 230,
      picture,
      vertical: () => this.verticalAxis(),
      // Its layers lie over that of the shapes.
      shapes: (frame) => {
        paintPoints(canvas, frame, shown(), this.crowding());
        names.replaceChildren(...nameShapes(index.axes[view.axisOf(picture)], run, frame));
        return [];
      },
      read: (pixel, reach) => choose(nearestTransfer(shown(), plot.chart.frame, pixel, reach)),
      step: (direction) => choose(nextTransfer(
          shown(), plot.chart.frame, chosen, view.pointedOrEdge(direction), direction)),
    });
    plot.chart.under.after(canvas, names);
    view.pointers.push(() => {
      chosen = null;
      plot.readout.textContent = '';
      ring.remove();
    });

    const seen = this.clouds[column].reduce((sum, cloud) => sum + cloud.seen, 0);
    const kept = this.points[column].reduce((sum, {times}) => sum + times.length, 0);
    if (kept < seen)
      plot.caption.append(` · a sample: ${threeDigits(kept)} of ${threeDigits(seen)}`);
    if (seen === 0) plot.caption.append(run.timeline ? ' · none' : ' · no trace');
  }
}
