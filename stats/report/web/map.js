// The central picture: where each write went, against time.
'use strict';

/**
 * A switch for each role. In a saved image, the hidden ones have no entry but a note.
 * @param {View} view
 * @param {string[]} actors
 */
function roleSwitches(view, actors) {
  const switches = actors.map((actor) => {
    const entry = button('', () => {
      if (!view.hidden.delete(actor)) view.hidden.add(actor);
      view.commit();
    });
    entry.replaceChildren(...legendEntry(ACTOR_COLOURS[actor], actor).childNodes);
    return Object.assign(entry, {className: 'toggle', title: 'Hide or show'});
  });
  const note = make('span', 'saved');
  const show = () => {
    switches.forEach((entry, i) => (entry.ariaPressed = `${!view.hidden.has(actors[i])}`));
    const hidden = actors.filter((actor) => view.hidden.has(actor));
    note.textContent = hidden.length > 0 ? `(hidden: ${hidden.join(', ')})` : '';
  };
  show();
  view.followers.change.push(show);
  return [...switches, note];
}

/** A figure with one picture for each run. They zoom together in both directions. */
class MapFigure {
  /**
   * @param {View} view
   * @param {Picture} picture
   */
  constructor(view, picture) {
    this.view = view;
    this.picture = picture;
    this.points = this.placePoints();
    const actors = distinct(this.points.flat().map(({cloud}) => cloud.actor));
    const order = Object.keys(ACTOR_COLOURS).reverse();
    const legend = roleSwitches(view, order.filter((actor) => actors.includes(actor)));
    let remark = `${view.basis('written', ', or ')} · ${view.basis('calls')}`;
    if (picture === 'issued') {
      remark = `what the device received · ${view.basis('issued')}`;
      legend.unshift(this.axisChoice());
    }
    const plots = view.runs.map((run, column) => this.plot(run, column));
    this.element = timeFigure(view, {title: `As ${picture}`, remark, legend}, plots);
  }

  /** Of each run, in the order in which they are drawn. */
  placePoints() {
    return this.view.runs.map(({clouds}) => Object.keys(ACTOR_COLOURS).flatMap((actor) => {
      const own = clouds.filter((cloud) => cloud.actor === actor && cloud.picture === this.picture);
      return own.map((cloud) => new Points(cloud, this.view.axisOf(this.picture)));
    }));
  }

  axisChoice() {
    const {view} = this;
    const choice = make('select', '', new Option('by device address', 'devices'));
    choice.add(new Option('by file', 'files'));
    Object.assign(choice, {ariaLabel: 'vertical axis', value: view.issuedBy});
    choice.addEventListener('change', () => {
      view.issuedBy = choice.value === 'files' ? 'files' : 'devices';
      this.points = this.placePoints();
      view.zoom([0, 1], 'issued');
    });
    return choice;
  }

  /**
   * @param {Run} run
   * @param {number} column
   */
  plot(run, column) {
    const {view, picture} = this;
    const [canvas, ring, key] = [make('canvas', ''), make('div', 'ring'), make('div', 'key')];
    const axis = () => index.axes[view.axisOf(picture)];
    const shown = () => this.points[column].filter(({cloud}) => !view.hidden.has(cloud.actor));
    /**
     * Names the span's visible transfer that is least far. Of two, it is the one on top.
     * @type {(span: Span, reach: number, distance: (points: Points, i: number) => number) => void}
     */
    const choose = (span, reach, distance) => {
      const {frame, area} = plot.chart;
      let nearest = null;
      for (const points of shown()) {
        for (const i of points.inView(new Frame(span, frame.ys))) {
          if (distance(points, i) <= reach) [nearest, reach] = [{points, i}, distance(points, i)];
        }
      }
      if (!nearest) return;
      const {points, i} = nearest;
      const time = points.times[i];
      view.point(time);
      plot.readout.textContent = `${view.text(time, points.cloud.tick)}: ${points.text(i)}`;
      const top = Math.max(frame.y(points.highs[i]), 0);
      const height = Math.min(frame.y(points.lows[i]), frame.height) - top;
      ring.style.cssText = `left: ${frame.x(time)}px; top: ${top}px; height: ${height}px`;
      area.append(ring);
    };
    /** @type {TimePlot} */
    const plot = new TimePlot(view, run, {
      name: `As ${picture}`,
      height: view.runs.length === 1 ? 280 : 208,
      picture,
      vertical: () => ({
        title: axis() === index.axes.files ? 'place in the files' : 'address on the device',
        span: view.spans[picture],
        ticks: (frame) => zoneTicks(axis(), frame)
      }),
      shapes: (frame) => {
        const context =
            canvasOf(frame.width * devicePixelRatio, frame.height * devicePixelRatio, canvas);
        const image = new ImageData(canvas.width || 1, canvas.height);
        for (const points of shown()) {
          // The crowd is the same for all runs, or the one with fewer points would look denser.
          const peers = this.points.flat().filter(({cloud}) => cloud.actor === points.cloud.actor);
          const crowd = Math.max(...peers.map((each) => each.inView(frame).length));
          canvas.style.color = ACTOR_COLOURS[points.cloud.actor];
          points.paint(image, frame, {colour: getComputedStyle(canvas).color, crowd});
        }
        context.putImageData(image, 0, 0);
        key.replaceChildren(...markFiles(axis(), plot.chart));
        const notes = run.notes.filter(({time}) => time >= frame.xs[0] && time <= frame.xs[1]);
        plot.chart.labelAcross(
            notes.map(({time, text}) => ({value: time, label: brief(text)})), -5);
        return [];
      },
      read: ([x, y], reach) => {
        const {frame} = plot.chart;
        const [[from], [to]] = [x - reach, x + reach].map((edge) => frame.valuesAt([edge, y]));
        choose(fitted([from, to], frame.xs, 0), reach, ({times, lows, highs}, i) => {
          const off = Math.max(frame.y(highs[i]) - y, y - frame.y(lows[i]), 0);
          return Math.hypot(frame.x(times[i]) - x, off);
        });
      },
      step: (time, way) => choose(
          view.spans.time, Infinity,
          ({times}, i) => {
            return (times[i] - time) * way > 0 ? Math.abs(times[i] - time) : NaN;
          }),
    });
    plot.chart.shapes.after(canvas);
    plot.element.append(key);
    view.followers.point.push(() => ring.remove());

    const seen = this.points[column].reduce((sum, {cloud}) => sum + cloud.seen, 0);
    const kept = this.points[column].reduce((sum, {times}) => sum + times.length, 0);
    if (kept < seen)
      plot.caption.append(` · a sample: ${threeDigits(kept)} of ${threeDigits(seen)}`);
    if (seen === 0) plot.caption.append(run.basis.calls ? ' · none' : ' · no trace');
    return plot;
  }
}
