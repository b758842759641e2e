// Saves a figure as SVG or PNG. It copies each box, drawing and line of text to where the browser
// has laid it out, so the file needs no style sheet.
'use strict';

const IMAGE_MARGIN = 12;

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
  /** @type {{x: number, y: number, letters: string[]}[]} */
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
      last.letters.push(letter[0]);
    } else {
      lines.push({x: box.left, y, letters: [letter[0].trimStart()]});
    }
  }
  const size = parseFloat(style.fontSize);
  return lines.map(
      ({x, y, letters}) => shape(
          'text', {
            x,
            'y': y + 0.35 * size,
            'fill': style.color,
            'font-size': size,
            'font-weight': style.fontWeight
          },
          letters.join('')));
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
 * @param {Element} element
 * @returns {SVGElement[]}
 */
function copyElement(element) {
  const style = getComputedStyle(element);
  if (style.display === 'none') return [];
  if (element instanceof SVGSVGElement) return [copyDrawing(element)];
  const box = boxAttributes(element.getBoundingClientRect());
  if (element instanceof HTMLCanvasElement) {
    return [shape('image', {...box, href: element.toDataURL(), preserveAspectRatio: 'none'})];
  }
  const rx = style.borderRadius === '50%' ? box.width / 2 : 0;
  const clear = style.backgroundColor === 'rgba(0, 0, 0, 0)';
  return [
    ...(clear ? [] : [shape('rect', {...box, rx, fill: style.backgroundColor})]),
    ...[...element.childNodes].flatMap(
        (child) => child instanceof Element ? copyElement(child) :
            child instanceof Text           ? copyText(child, style) :
                                              [])
  ];
}

/** @param {HTMLElement} figure */
function imageOf(figure) {
  const {scrollY} = window;
  figure.classList.add('saving');
  const box = figure.getBoundingClientRect();
  const shapes = copyElement(figure);
  const [x, y] = [box.x - IMAGE_MARGIN, box.y - IMAGE_MARGIN];
  const [width, height] =
      [figure.scrollWidth, box.height].map((length) => Math.ceil(length) + 2 * IMAGE_MARGIN);
  figure.classList.remove('saving');
  window.scrollTo(0, scrollY);

  const {backgroundColor, fontFamily} = getComputedStyle(document.body);
  const svg = shape(
      'svg', {width, height, 'viewBox': `${x} ${y} ${width} ${height}`, 'font-family': fontFamily},
      shape('rect', {x, y, width, height, fill: backgroundColor}), ...shapes);
  // XML allows no control characters, and a user's text may have some.
  const text = new XMLSerializer().serializeToString(svg).replace(/[^ -\ufffd]/g, ' ');
  return {width, height, address: `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`};
}

/**
 * @param {string} name
 * @param {string} address
 */
function download(name, address) {
  const link = make('a', '');
  link.download = name;
  link.href = address;
  link.click();
}

/** @param {HTMLElement} figure */
function saveSvg(figure) {
  download(`${figure.id}.svg`, imageOf(figure).address);
}

/** @param {HTMLElement} figure */
function savePng(figure) {
  const {width, height, address} = imageOf(figure);
  const image = new Image();
  image.addEventListener('load', () => {
    const canvas = make('canvas', '');
    [canvas.width, canvas.height] = [2 * width, 2 * height];
    const context = canvas.getContext('2d');
    if (context) context.drawImage(image, 0, 0, canvas.width, canvas.height);
    download(`${figure.id}.png`, canvas.toDataURL());
  });
  image.src = address;
}
