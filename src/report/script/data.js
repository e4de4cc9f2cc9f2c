// The documents and the rows of the page. Offsets count UTF-16 units, as strings here do, unless a comment says otherwise.

const data = JSON.parse(byId("data").textContent);
const SIDES = ["query", "match"];
/** The closest first. */
const KINDS = ["verbatim", "edited", "reworded", "summary"];
const BEYOND_LIMIT = "This report was made with a limit, and does not hold this text. Its figures are exact all the same; --limit 0 holds every text.";

/** A document's text stands once in the page, if at all, and is read from there when first needed. */
class ShownDocument {
  title = "";
  date = "";
  source = "";
  url = "";
  flags = [];
  ignored = [];
  quoted = [];
  #text;
  #surrogatePairs;

  constructor(facts) {
    Object.assign(this, facts);
    // Among printings of one text, quotation marks say nothing about who took what.
    if (data.clusters.length) this.quoted = [];
    this.name = [this.title, this.id].find((name) => name.trim()) ?? "Untitled";
    this.moment = this.period?.[0];
  }

  get isHeld() {
    return byId(`doc-${this.key}`) !== null;
  }

  /** Empty if the page does not hold it. */
  get text() {
    return (this.#text ??= byId(`doc-${this.key}`)?.lastElementChild.textContent ?? "");
  }

  /** Its title, id, date and the like, to search. */
  get details() {
    return [this.title, this.id, this.source, this.date, this.url, ...this.flags].join("\n");
  }

  /** The same as an element, without the title. */
  makeDetails() {
    const parts = this.flags.map((flag) => make("strong", { className: "flag" }, flag));
    if (this.title && this.id) parts.push(make("bdi", { className: "id" }, this.id));
    if (this.source) parts.push(make("bdi", {}, this.source));
    if (this.date) parts.push(make("bdi", { className: "when" }, this.date));
    if (this.site) parts.push(make("a", { href: this.url, rel: "noopener noreferrer", target: "_blank" }, make("bdi", {}, this.site)));
    else if (this.url) parts.push(make("bdi", {}, this.url));
    return make("small", { className: "muted" }, ...parts);
  }

  /** The offset in `text` of the code point with this number. */
  offsetOf(codePoint) {
    this.#surrogatePairs ??= [...this.text.matchAll(/[\u{10000}-\u{10ffff}]/gu)].map(({ index }, before) => [0, index - before + 1]);
    return codePoint + firstEndingAfter(this.#surrogatePairs, codePoint);
  }

  /** Whether the dates say that this document came before `other`. */
  isBefore({ period }) {
    return Boolean(this.period && period) && this.period[0] < period[0] && this.period[1] <= period[0];
  }
}

const documents = data.documents.map((facts) => new ShownDocument(facts));

// Each row of a list is an item. It has an `address`, and the `documents` that a search looks into.
const pairs = data.pairs.map((pair, index) =>
  Object.assign(pair, { number: index + 1, address: `pair-${pair.key}`, documents: pair.documents.map((number) => documents[number]) }),
);
const totals = data.totals.map((total) => ({
  address: `doc-${documents[total.document].key}`,
  documents: [documents[total.document]],
  counted: total.counted,
  claims: total.claims,
  blanks: total.blanks,
  matches: total.matches.map(([number, side, shared, standing]) => {
    const pair = pairs[number];
    return { pair, side, shared, document: pair.documents[1 - side], isSource: standing > 0, isGiven: standing > 1 };
  }),
}));
const clusters = data.clusters.map((cluster) => {
  const printings = cluster.printings.map(([number, pair]) => ({ document: documents[number], pair: pairs[pair] }));
  return {
    address: `cluster-${printings[0].document.key}`,
    documents: printings.map((printing) => printing.document),
    printings,
    reference: documents[cluster.reference],
    related: cluster.related,
  };
});
const publishers = data.publishers.map(({ name, documents: numbers }) => ({ name, documents: numbers.map((number) => documents[number]) }));
for (const total of totals) total.documents[0].total = total;
for (const publisher of publishers) {
  for (const document of publisher.documents) document.publisher = publisher;
  const list = clusters.length ? "clusters" : publisher.documents.some((document) => document.total) ? "documents" : "pairs";
  // Other filters would make the list shorter than the row says.
  publisher.address = `${list}?${new URLSearchParams({ from: publisher.name, q: "", min: "", group: "", with: "" })}`;
}
