// The documents and pairs of the page. Offsets count UTF-16 units, as strings here do.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const SIDES = ["query", "match"];

/** A document's text stands once in the page, and is read from there when first needed. */
class Source {
  #text;
  #details;

  constructor(facts, index) {
    Object.assign(this, facts);
    // Among printings of one text, quotation marks say nothing about who took what.
    if (data.clusters.length) this.quoted = [];
    this.number = index + 1;
    this.element = byId(`doc-${this.number}`);
    this.header = this.element.firstElementChild;
    this.name = this.header.firstElementChild.textContent;
  }

  get text() {
    return (this.#text ??= this.element.lastElementChild.textContent);
  }

  /** Its title, id, date and the like, to search. */
  get details() {
    const parts = () => [...this.header.querySelectorAll("h3, bdi, strong, a")];
    return (this.#details ??= parts().map((part) => part.href ?? part.textContent).join("\n"));
  }

  copyOfDetails() {
    return this.header.lastElementChild.cloneNode(true);
  }
}

const sources = data.documents.map((facts, index) => new Source(facts, index));

// Each row of a list has an `address`, and the `sources` that a search looks into.
const pairs = data.pairs.map((pair, index) => ({
  ...pair,
  number: index + 1,
  address: `pair-${pair.key}`,
  sources: pair.documents.map((number) => sources[number]),
}));
const totals = data.totals.map(({ sources: own, ...total }) => ({
  ...total,
  address: `doc-${sources[total.document].key}`,
  sources: [sources[total.document]],
  matches: own.map((match) => ({ ...match, pair: pairs[match.pair], source: pairs[match.pair].sources[1 - match.side] })),
}));
const clusters = data.clusters.map((cluster) => ({
  ...cluster,
  address: `cluster-${sources[cluster.earliest].key}`,
  pairs: pairs.slice(...cluster.pairs),
  sources: [sources[cluster.earliest], ...pairs.slice(...cluster.pairs).map((pair) => pair.sources[0])],
}));
const publishers = data.publishers.map((publisher, index) => ({
  ...publisher,
  address: `${totals.length ? "documents" : "clusters"}?from=${index + 1}`,
  sources: publisher.documents.map((number) => sources[number]),
}));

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

/** Only nothing reads 0%, and only everything 100%. */
function percent(share, rounded = Math.round(100 * share)) {
  return share > 0 && (rounded === 0 || share < 0.005) ? "<1%" : rounded === 100 && share < 1 ? ">99%" : `${rounded}%`;
}

function grouped(number) {
  return number.toLocaleString("en");
}

function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}
