// One pair: its two texts side by side with the strip between them, or their word diff.

/** The strip draws the longest passages only; more would not fit its pixels. */
const MOST_RIBBONS = 500;
const STRIP = { width: 100, height: 1000, track: 12 };

/** How many passages there are of each kind. */
function kindsText(passages) {
  const counts = KINDS.map((kind) => [kind, passages.filter((passage) => passage.kind === kind).length]);
  return counts.filter(([, count]) => count).map(([kind, count]) => `${grouped(count)} ${kind}`).join(", ");
}

/** Hides the parts of a view's legend that it has no use for. */
function trimLegend(element, within) {
  const uses = { ignored: (shown) => shown.ignored.length || shown.ignoredAsQuery, quoted: (shown) => shown.quoted.length };
  for (const [name, isUsed] of Object.entries(uses)) {
    for (const item of element.querySelectorAll(`.legend .${name}`)) item.hidden = !within.some(isUsed);
  }
}

/** What the two sides of a pair are called. */
function rolesOf({ earlier }) {
  const { roles, datedRoles } = data.wording;
  return earlier === undefined || !datedRoles ? roles : earlier === 0 ? datedRoles : datedRoles.toReversed();
}

class PairView {
  #ribbons = new Map();
  #lit = [];
  #current = -1;
  /** For each side, its passages with their marks. */
  #sides;
  #changes;

  constructor(pair) {
    [this.pair, this.passages] = [pair, pair.passages ?? []];
    this.title = pair.documents.map((shown) => shown.name).join(" and ");
    this.element = fromTemplate("pair");
    trimLegend(this.element, pair.documents);
    this.panes = SIDES.map((side) => this.element.querySelector(`.text.${side}`));
    const score = cellOf(pair, "score") ?? null;
    const facts = [
      cellOf(pair, "benchmark"),
      cellOf(pair, "reason"),
      score !== null && `score ${scoreText(score)}`,
      pair.passages && (pair.passages.length ? `${counted(pair.passages.length, "passage")}: ${kindsText(pair.passages)}` : "no passage found"),
    ];
    this.heading = this.element.querySelector("h2");
    this.heading.append(make("b", {}, `Pair ${pair.number}`), ...facts.filter(Boolean).flatMap((fact) => [" · ", make("bdi", {}, fact)]));
    const roles = rolesOf(pair);
    SIDES.forEach((side, index) => {
      const header = this.element.querySelector(`header.${side}`);
      const share = make("b", {}, percent(cellOf(pair, `${side}Coverage`)));
      header.append(make("p", { className: "role" }, `${roles[index]} · `, share, " shared"));
      header.append(makeLine("h3", pair.documents[index].name), pair.documents[index].makeDetails());
      header.classList.add(index === pair.from ? "old" : "new");
      this.element.querySelector(`.legend ${index === pair.from ? "del" : "ins"}`).textContent = `only in the ${roles[index].toLowerCase()}`;
    });
  }

  show(asDiff) {
    this.asDiff = asDiff && Boolean(this.pair.diff);
    this.element.classList.toggle("as-diff", this.asDiff);
    this.#light([], -1);
    if (!this.pair.passages) this.panes.forEach(showBeyondLimit);
    else if (this.asDiff) this.#changes ??= renderDiff(this.element.querySelector(".diff"), this.pair);
    else if (!this.#sides) this.#renderPassages();
    return this;
  }

  /** Moves to the next (1) or previous (-1) passage, or change in the diff. */
  step(direction) {
    const count = (this.asDiff ? this.#changes : this.passages).length;
    if (!count) return;
    const index = this.#current < 0 && direction < 0 ? count - 1 : (this.#current + direction + count) % count;
    if (!this.asDiff) return this.#follow(index, [0, 1]);
    this.#light(this.#changes[index], index);
    this.#changes[index][0]?.scrollIntoView({ block: "nearest" });
  }

  /** To be called once it is in the page. `passage` is the number of one to go to. */
  start(passage) {
    if (this.asDiff) return;
    if (this.passages[passage - 1]) this.#follow(passage - 1, [0, 1]);
    else this.panes.forEach(revealFirst);
  }

  #renderPassages() {
    this.#sides = this.panes.map((pane, side) => {
      const passages = this.pair.passages.map(({ ranges, kind, edits, shared }, index) => {
        return { range: ranges[side], edits: edits[side], shared: shared?.[side], kind, index, hue: HUES[index % HUES.length], label: index + 1 };
      });
      onPassage(pane, renderText(pane, this.pair.documents[side], passages, side === 0), (here) => {
        // Text that is used several times leads to each of its counterparts in turn.
        const turn = here.findIndex((passage) => passage.index === this.#current);
        this.#follow(here[(turn + 1) % here.length].index, [1 - side]);
      });
      return passages;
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
    for (const [index, { ranges, score, rarity, kind }] of longest) {
      const [[a, b], [c, d]] = ranges.map((range, side) => range.map((at) => (at * height) / this.pair.documents[side].text.length));
      const [middle, right] = [width / 2, width - track];
      const ribbon = svg("path", {
        class: kind,
        d: `M0 ${a}H${track}C${middle} ${a} ${middle} ${c} ${right} ${c}H${width}V${d}H${right}C${middle} ${d} ${middle} ${b} ${track} ${b}H0Z`,
      });
      ribbon.style.setProperty("--hue", HUES[index % HUES.length]);
      const figures = [score !== null && `score ${score.toFixed(2)}`, rarity !== undefined && `rarity ${grouped(Math.round(rarity))} bits`];
      ribbon.appendChild(svg("title", {})).append([`Passage ${index + 1}`, kind, ...figures].filter(Boolean).join(", "));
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
    const marks = this.#sides.map((passages) => passages[index].marks);
    this.#light([...marks, this.#ribbons.get(index) ?? []].flat(), index);
    for (const side of sides) if (marks[side].length) reveal(marks[side][0]);
  }

  #light(elements, index) {
    for (const element of this.#lit) element.classList.remove("current");
    for (const element of elements) element.classList.add("current");
    this.#lit = elements;
    this.#current = index;
  }
}
