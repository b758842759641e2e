// The arms' distributions of latency, in one plot.
'use strict';

/**
 * A line through each arm's geometric means, and a dot for each of its runs.
 * @param {number} point
 */
function percentileFigure(point) {
  const arms = index.arms.map((arm, i) => {
    return {arm, numbers: runsOfArm({point, arm}), colour: ARM_COLOURS[i % ARM_COLOURS.length]};
  });
  /** @type {(rank: string, numbers: number[]) => number} */
  const seconds = (rank, numbers) => {
    return meanOf({name: `latency_${rank.replace('.', '')}_ms`, geometric: true}, numbers) / 1000;
  };
  const all = arms.flatMap(({numbers}) => numbers);
  const ranks =
      ['p50', 'p90', 'p95', 'p99', 'p99.9', 'max'].filter((rank) => seconds(rank, all) > 0);
  if (ranks.length < 2) return [];
  const values = ranks.flatMap((rank) => all.map((number) => seconds(rank, [number])));
  const chart = new Chart(130, () => {
    const ticks = () => ranks.map((label, value) => ({value, label}));
    const frame = chart.drawAxes(
        {title: '', span: [-0.3, ranks.length - 0.7], ticks},
        verticalAxis(QUANTITIES.time, rangeOf(QUANTITIES.time, values, Infinity)));
    /** @param {number[]} numbers */
    const pixels = (numbers) => ranks.flatMap((rank, i) => {
      return seconds(rank, numbers) > 0 ? [[frame.x(i), frame.y(seconds(rank, numbers))]] : [];
    });
    chart.shapes.replaceChildren(...arms.flatMap(({numbers, colour}) => {
      const dots = numbers.flatMap((number) => pixels([number]));
      if (dots.length === 0) return [];
      const line = stroke(`M${pixels(numbers).join('L')}`, colour, {'stroke-width': 2});
      return [line, ...dots.map(([cx, cy]) => shape('circle', {cx, cy, r: 2.5, fill: colour}))];
    }));
  });
  const remark = distinct([index.points[point].label, index.loadBasis, 'a dot is a run']);
  const legend = arms.map(({arm, colour}) => legendEntry(colour, arm));
  const head = {title: 'Latency by percentile', remark: remark.join(' · '), legend};
  return [columns([figureOf(head, chart.element)], 2)];
}
