// One pair: its two texts side by side with the strip between them, or their word diff.

/** The strip draws the longest passages only; more would not fit its pixels. */
const MOST_RIBBONS = 500;
const STRIP = { width: 100, height: 1000, track: 12 };

function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Scrolls the pane of `element`, but not the page, until it is near the top. */
function reveal(element) {
  const { scrollX, scrollY } = window;
  element.scrollIntoView({ block: "start" });
  window.scrollTo(scrollX, scrollY);
}

/** The passages' mean score, by length, which tells a copy from a retelling of the same coverage. */
function likeness(passages) {
  let [alike, all] = [0, 0];
  for (const { ranges, score } of passages.filter((passage) => passage.score !== null)) {
    const length = ranges[0][1] - ranges[0][0] + ranges[1][1] - ranges[1][0];
    alike += score * length;
    all += length;
  }
  return all ? ` · wording ${Math.floor((100 * alike) / all)}% alike` : "";
}

class PairView {
  #passagesOfMark = new WeakMap();
  #ribbons = new Map();
  #lit = [];
  #current = -1;
  #marks;
  #changes;

  constructor(pair) {
    this.pair = pair;
    this.element = byId("pair-template").content.firstElementChild.cloneNode(true);
    this.element.classList.toggle("has-ignored", pair.sources.some((source) => source.ignored.length));
    this.panes = SIDES.map((side) => this.element.querySelector(`.text.${side}`));
    this.heading = this.element.querySelector("h2");
    this.heading.append(
      make("b", {}, `Pair ${pair.number}`),
      ` · score ${pair.row.querySelector(".score").textContent} · `,
      pair.passages.length ? counted(pair.passages.length, "passage") : "no passage found",
      likeness(pair.passages),
    );
    SIDES.forEach((side, index) => {
      const coverage = pair.row.querySelector(`[data-label="${side}"]`).textContent;
      this.element.querySelector(`header.${side}`).append(
        make("p", { className: "role" }, index ? "Match · " : "Query · ", make("b", {}, coverage), " in shared passages"),
        ...pair.sources[index].header.cloneNode(true).children,
      );
    });
  }

  show(asDiff) {
    this.asDiff = asDiff;
    this.element.classList.toggle("as-diff", asDiff);
    this.#light([], -1);
    if (asDiff) this.#changes ??= renderDiff(this.element.querySelector(".diff"), this.pair);
    else if (!this.#marks) this.#renderPassages();
    return this;
  }

  /** Moves to the next (1) or previous (-1) passage, or change in the diff. */
  step(direction) {
    const count = (this.asDiff ? this.#changes : this.pair.passages).length;
    if (!count) return;
    const index = this.#current < 0 && direction < 0 ? count - 1 : (this.#current + direction + count) % count;
    if (!this.asDiff) return this.#follow(index, [0, 1]);
    this.#light(this.#changes[index], index);
    this.#changes[index][0]?.scrollIntoView({ block: "nearest" });
  }

  /** Brings the first passage into view where it lies below the fold. */
  revealFirst() {
    if (this.asDiff) return;
    this.panes.forEach((pane, side) => {
      const mark = this.#marks[side][0]?.[0];
      if (mark && mark.offsetTop > pane.clientHeight * 0.8) reveal(mark);
    });
  }

  #renderPassages() {
    this.#marks = this.panes.map((pane, side) => renderSide(pane, this.pair, side, this.#passagesOfMark));
    this.panes.forEach((pane, side) => {
      const activate = (event) => {
        const here = this.#passagesOfMark.get(event.target.closest("mark"));
        if (!here) return;
        event.preventDefault();
        // Text that is used several times leads to each of its counterparts in turn.
        const turn = here.indexOf(this.#current);
        this.#follow(turn < 0 ? here.at(-1) : here[(turn + 1) % here.length], [1 - side]);
      };
      pane.onclick = (event) => getSelection().isCollapsed && activate(event);
      pane.onkeydown = (event) => (event.key === "Enter" || event.key === " ") && activate(event);
    });
    this.#drawStrip();
  }

  #drawStrip() {
    const strip = this.element.querySelector(".strip");
    const { width, height, track } = STRIP;
    const bar = (side, name) => svg("rect", { class: name, x: side * (width - track), width: track, height });
    strip.append(bar(0, "track"), bar(1, "track"));

    const size = ({ ranges }) => ranges[0][1] - ranges[0][0];
    const longest = [...this.pair.passages.entries()].sort((a, b) => size(b[1]) - size(a[1])).slice(0, MOST_RIBBONS);
    for (const [index, { ranges, score }] of longest) {
      const [[a, b], [c, d]] = ranges.map((range, side) => range.map((at) => (at * height) / this.pair.sources[side].text.length));
      const [middle, right] = [width / 2, width - track];
      const ribbon = svg("path", {
        d: `M0 ${a}H${track}C${middle} ${a} ${middle} ${c} ${right} ${c}H${width}V${d}H${right}C${middle} ${d} ${middle} ${b} ${track} ${b}H0Z`,
      });
      ribbon.style.setProperty("--hue", HUES[index % HUES.length]);
      ribbon.appendChild(svg("title", {})).append(`Passage ${index + 1}${score === null ? "" : `, score ${score.toFixed(2)}`}`);
      ribbon.onclick = () => this.#follow(index, [0, 1]);
      this.#ribbons.set(index, strip.appendChild(ribbon));
    }

    this.panes.forEach((pane, side) => {
      const frame = strip.appendChild(bar(side, "window"));
      pane.onscroll = () => {
        if (!pane.scrollHeight) return;
        frame.setAttribute("y", (height * pane.scrollTop) / pane.scrollHeight);
        frame.setAttribute("height", (height * pane.clientHeight) / pane.scrollHeight);
      };
      new ResizeObserver(pane.onscroll).observe(pane);
    });
  }

  #follow(index, sides) {
    const ribbon = this.#ribbons.get(index) ?? [];
    this.#light([this.#marks[0][index], this.#marks[1][index], ribbon].flat(), index);
    for (const side of sides) {
      const [first] = this.#marks[side][index];
      if (first) reveal(first);
    }
  }

  #light(elements, index) {
    for (const element of this.#lit) element.classList.remove("current");
    for (const element of elements) element.classList.add("current");
    this.#lit = elements;
    this.#current = index;
  }
}
