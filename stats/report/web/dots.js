// A chart of dots with their intervals, in a colour for each arm.
'use strict';

/**
 * Words are evenly spaced, and the dots of one word stand side by side.
 * @param {{title: string, remark: string}} head
 * @param {Dot[]} dots
 * @param {{across: string, vertical: ChartAxis, required: number[], joined?: boolean}} look
 */
function dotsFigure(head, dots, {across, vertical, required, joined}) {
  const words = dots.some(({x}) => x === undefined) && distinct(dots.map(({label}) => label));
  const ticks =
      dots.map((dot) => ({...dot, value: words ? words.indexOf(dot.label) : Number(dot.x)}));
  if (ticks.sort((a, b) => a.value - b.value).length === 0) return [];
  const [left, right] = [ticks[0].value, ticks[ticks.length - 1].value];
  const margin = words || left === right ? 0.5 : (right - left) / 10;
  const arms = distinct(dots.map(({arm}) => arm));
  const colours = arms.map((_, i) => ARM_COLOURS[i % ARM_COLOURS.length]);
  const chart = new Chart(150, () => {
    const frame = chart.drawAxes(
        {title: across, span: [left - margin, right + margin], ticks: () => ticks}, vertical);
    const gap = words ? Math.min(10, 0.6 * frame.width / words.length / arms.length) : 0;
    const bounds = required.map((bound) => frame.level(bound)).join('');
    chart.shapes.replaceChildren(
        stroke(frame.level(0), FAINT_INK), stroke(bounds, INK, {...DASHED, class: 'required'}));
    chart.labelAcross(
        ticks.flatMap(({chosen, value}) => (chosen ? {value, label: 'leader'} : [])), -5);
    arms.forEach((arm, i) => {
      const middles = ticks.filter((dot) => dot.arm === arm).map((dot) => {
        const x = frame.x(dot.value) + (i - (arms.length - 1) / 2) * gap;
        /** @type {(y: number) => Pixel} */
        const pixel = (y) => [x, frame.y(Math.max(y, frame.ys[0]))];
        chart.shapes.append(intervalShape(dot, pixel, dot.chosen ? '#d55e00' : colours[i]));
        return pixel(Number(dot.change));
      });
      if (joined) chart.shapes.prepend(stroke(`M${middles.join('L')}`, colours[i]));
    });
  });
  const legend = arms.map((arm, i) => legendEntry(colours[i], arm));
  return [figureOf({...head, legend}, chart.element)];
}
