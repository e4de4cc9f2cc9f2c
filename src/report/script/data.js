// The pairs and documents of the page. Offsets count UTF-16 units, as strings here do.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const SIDES = ["query", "match"];

/** A document's text stands once in the page, and is read from there when first needed. */
class Source {
  #text;
  #folded;

  constructor(ignored, index) {
    this.element = byId(`doc-${index + 1}`);
    this.header = this.element.firstElementChild;
    this.name = this.header.firstElementChild.textContent;
    this.date = this.header.querySelector(".when")?.textContent ?? "";
    this.ignored = ignored;
  }

  get text() {
    return (this.#text ??= this.element.lastElementChild.textContent);
  }

  contains(foldedWord) {
    if (this.#folded === undefined) {
      const details = [...this.header.querySelectorAll("bdi, a")].map((part) => part.href ?? part.textContent);
      this.#folded = fold([this.name, ...details, this.text].join("\n"));
    }
    return this.#folded.includes(foldedWord);
  }
}

function fold(text) {
  return text.normalize("NFKC").toLowerCase();
}

const sources = data.ignored.map((ignored, index) => new Source(ignored, index));
const rows = [...document.querySelectorAll("#table tbody tr")];
const pairs = data.pairs.map((pair, index) => ({
  ...pair,
  number: index + 1,
  row: rows[index],
  sources: pair.documents.map((number) => sources[number]),
}));

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function grouped(number) {
  return number.toLocaleString("en");
}

function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}
