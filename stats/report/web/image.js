// Saves a figure as SVG or PNG. It copies each box, drawing and line of text to where the browser
// has laid it out, so the file needs no style sheet.
'use strict';

/** @param {DOMRect} box */
function boxAttributes({x, y, width, height}) {
  return {x, y, width, height};
}

/**
 * A `text` for each line that the browser has broken the text into.
 * @param {Text} text
 * @param {CSSStyleDeclaration} style
 */
function copyText(text, style) {
  const range = document.createRange();
  /** @type {{x: number, y: number, words: string}[]} */
  const lines = [];
  // A word can break after a hyphen or a slash, and a long one anywhere, so this goes by letters.
  for (const letter of text.data.matchAll(/\s*\S/gu)) {
    const end = (letter.index || 0) + letter[0].length;
    range.setStart(text, end - letter[0].trimStart().length);
    range.setEnd(text, end);
    const box = [...range.getClientRects()].pop();
    if (!box) continue;
    const [y, last] = [box.top + box.height / 2, lines[lines.length - 1]];
    if (last && Math.abs(last.y - y) < 4) {
      last.words += letter[0];
    } else {
      lines.push({x: box.left, y, words: letter[0].trimStart()});
    }
  }
  const size = parseFloat(style.fontSize);
  const font = {'fill': style.color, 'font-size': size, 'font-weight': style.fontWeight};
  return lines.map(({x, y, words}) => shape('text', {x, y: y + 0.35 * size, ...font}, words));
}

/**
 * With its colours spelt out.
 * @param {SVGSVGElement} drawing
 */
function copyDrawing(drawing) {
  const copy = shape('svg', {...boxAttributes(drawing.getBoundingClientRect()), 'font-size': 11});
  copy.append(...[...drawing.children].map((child) => child.cloneNode(true)));
  const copies = copy.querySelectorAll('*');
  drawing.querySelectorAll('*').forEach((original, i) => {
    const style = getComputedStyle(original);
    copies[i].setAttribute('style', `fill:${style.fill};stroke:${style.stroke}`);
  });
  return copy;
}

/**
 * @param {Node} element
 * @returns {SVGElement[]}
 */
function copyElement(element) {
  if (!(element instanceof Element)) return [];
  const style = getComputedStyle(element);
  if (style.display === 'none') return [];
  if (element instanceof SVGSVGElement) return [copyDrawing(element)];
  const box = boxAttributes(element.getBoundingClientRect());
  if (element instanceof HTMLCanvasElement) {
    return [shape('image', {...box, href: element.toDataURL(), preserveAspectRatio: 'none'})];
  }
  const rx = style.borderRadius === '50%' ? box.width / 2 : 0;
  const inside = [...element.childNodes].flatMap(
      (child) => (child instanceof Text ? copyText(child, style) : copyElement(child)));
  if (style.backgroundColor === 'rgba(0, 0, 0, 0)') return inside;
  return [shape('rect', {...box, rx, fill: style.backgroundColor}), ...inside];
}

/**
 * @param {HTMLElement} figure
 * @param {string} format "png" or "svg"
 */
async function saveImage(figure, format) {
  const {scrollY} = window;
  figure.classList.add('saving');
  const {x, y, height} = figure.getBoundingClientRect();
  const size = {width: figure.scrollWidth, height: Math.ceil(height)};
  const viewBox = `${x} ${y} ${size.width} ${size.height}`;
  const font = getComputedStyle(figure).fontFamily;
  const svg = shape('svg', {...size, viewBox, 'font-family': font}, ...copyElement(figure));
  figure.classList.remove('saving');
  window.scrollTo(0, scrollY);

  // XML allows no control characters, and a user's text may have some.
  const text = new XMLSerializer().serializeToString(svg).replace(/[^ -\ufffd]/g, ' ');
  let href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
  if (format === 'png') {
    const image = Object.assign(new Image(), {src: href});
    await image.decode();
    const context = canvasOf(2 * size.width, 2 * size.height);
    context.drawImage(image, 0, 0, 2 * size.width, 2 * size.height);
    href = context.canvas.toDataURL();
  }
  Object.assign(make('a', ''), {href, download: `${figure.id}.${format}`}).click();
}
