// Makes elements, and writes figures as people read them. Text only ever enters the page as text nodes.

const RIGHT_TO_LEFT = /[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/gu;

const byId = (id) => document.getElementById(id);

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function fromTemplate(name) {
  return byId(`${name}-template`).content.firstElementChild.cloneNode(true);
}

/** A line runs as most of its letters do, even if it starts with a name in another script. */
function directionOf(text) {
  const rightToLeft = text.match(RIGHT_TO_LEFT)?.length;
  return rightToLeft && 2 * rightToLeft > (text.match(/\p{L}/gu)?.length ?? 0) ? "rtl" : "ltr";
}

/** An element that holds one line of a user's text, such as a title. */
function makeLine(tag, text, properties = {}) {
  return make(tag, { dir: directionOf(text), ...properties }, text);
}

/** Only nothing reads 0%, and only everything 100%. */
function percent(share, rounded = Math.round(100 * share)) {
  return share > 0 && (rounded === 0 || share < 0.005) ? "<1%" : rounded === 100 && share < 1 ? ">99%" : `${rounded}%`;
}

/** To two places, rounded down, so that only a full score reads 1.00. */
function scoreText(score) {
  return (Math.floor(100 * score + 1e-9) / 100).toFixed(2);
}

const NUMBERS = new Intl.NumberFormat("en");
const grouped = (number) => NUMBERS.format(number);

function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}
