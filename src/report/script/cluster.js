// One reprinted text: when it appeared, its printings in date order, and the earliest of them.

class ClusterView {
  constructor(cluster) {
    const [earliest] = cluster.sources;
    this.title = `Text ${cluster.number}`;
    this.element = fromTemplate("cluster");
    this.heading = this.element.querySelector("h2");
    const unshown = cluster.size > cluster.sources.length ? `, of which the first ${grouped(cluster.sources.length)} are listed` : "";
    this.heading.append(make("b", {}, this.title), ` · ${counted(cluster.size, "printing")}${unshown}`);
    const chart = this.element.querySelector(".chart");
    if (cluster.moments.length) chart.append(...timelineWithAxis(cluster.moments));
    else chart.remove();

    const patterns = searchPatterns();
    const item = (source, name, figure) => {
      const found = patterns.length && patterns.every((pattern) => isFound(pattern, [source])) ? [snippet(patterns[0], [source])] : [];
      const details = source.copyOfDetails();
      const date = details.querySelector(".when") ?? "";
      return make("li", {}, make("span", { className: "date" }, date), make("div", {}, name, details, ...found), make("b", { className: "figure" }, figure));
    };
    const later = ({ address: place, sources: [source], coverage }) =>
      item(source, make("a", { href: address.of(place), dir: "auto" }, source.name), percent(coverage[0]));
    this.list = this.element.querySelector(".printings");
    this.list.append(item(earliest, make("span", { dir: "auto" }, earliest.name), "first"), ...cluster.pairs.map(later));
    renderText(this.element.querySelector(".text"), earliest, []);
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
