// One reprinted text: when it appeared, its printings in date order, and the printing that most are compared with.

class ClusterView {
  #links = new Map();

  constructor(cluster) {
    this.cluster = cluster;
    this.title = `Text ${cellOf(cluster, "rank")}`;
    this.element = fromTemplate("cluster");
    this.heading = this.element.querySelector("h2");
    this.heading.append(make("b", {}, this.title), ` · ${counted(cluster.printings.length, "printing")}`);
    this.#showRelated();
    const [chart, moments] = [this.element.querySelector(".chart"), momentsOf(cluster)];
    if (moments.length) chart.append(...timelineWithAxis(moments, "printing"));
    else chart.remove();

    /** The pairs that open from here, in the order in which they are listed. */
    this.pairs = cluster.printings.flatMap((printing) => printing.pair ?? []);
    const { reference } = cluster;
    const compared = ["The text shown is that of ", makeLine("bdi", reference.name), reference.date ? `, ${reference.date}` : ""];
    this.element.querySelector(".compared").append(...compared, ". A figure says how much of a printing is in that text, unless its row names another.");
    this.list = this.element.querySelector(".printings");
    const patterns = searchPatterns();
    for (const printing of cluster.printings) this.list.append(this.#makeItem(printing, patterns));
    this.element.querySelector(".save").onclick = () => this.#save();
    const pane = this.element.querySelector(".text");
    if (reference.isHeld) renderText(pane, reference, []);
    else showBeyondLimit(pane);
  }

  #showRelated() {
    const links = this.cluster.related.flatMap(([number, pages], at) => {
      const link = address.link(make("a", {}, `Text ${cellOf(clusters[number], "rank")}`), clusters[number].address);
      return [at ? ", " : "Printed beside or within ", link, ` (${counted(pages, "page")})`];
    });
    this.element.querySelector(".related").append(...links);
  }

  #makeItem({ document: shown, pair }, patterns) {
    const places = patterns.map((pattern) => placeOfHit(pattern, [shown]));
    const found = places.length && places.every(Boolean) ? [snippet(patterns[0], places[0])] : [];
    const details = shown.makeDetails();
    const date = details.querySelector(".when") ?? "undated";
    const name = pair ? address.link(makeLine("a", shown.name), pair.address) : makeLine("span", shown.name);
    const other = pair && pair.documents[1] !== this.cluster.reference && pair.documents[1];
    if (other) details.append(make("span", {}, "compared with ", makeLine("bdi", other.name)));
    this.#links.set(pair, name);
    // A printing is the first only if the dates say that it is before the next.
    const next = this.cluster.documents[1];
    const figure = pair ? percent(cellOf(pair, "queryCoverage")) : next && shown.isBefore(next) ? "first" : "";
    return make("li", {}, make("span", { className: "date" }, date), make("div", {}, name, details, ...found), make("b", { className: "figure" }, figure));
  }

  /** The link that leads to one of `pairs`. */
  linkTo(pair) {
    return this.#links.get(pair);
  }

  #save() {
    const facts = Object.entries({ Date: "date", Id: "id", Title: "title", Source: "source", Link: "url" });
    const columns = facts.map(([title, fact]) => [title, (printing) => printing.document[fact]]);
    columns.push(["Compared with", ({ pair }) => pair?.documents[1].id], ["Coverage", ({ pair }) => pair && cellOf(pair, "queryCoverage")]);
    saveCsv(`text-${cellOf(this.cluster, "rank")}`, columns, this.cluster.printings);
  }

  show() {
    return this;
  }

  start() {}

  /** Moves the focus to the next (1) or previous (-1) printing. */
  step(direction) {
    const links = [...this.list.querySelectorAll("div > a")];
    links[Math.max(0, links.indexOf(document.activeElement) + direction)]?.focus();
  }
}
