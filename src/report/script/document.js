// One document: its text once, with each source in a colour of its own, and the sources that add up to its total.

/** Counts the code points in ranges of `text`, as the commands do. */
function codePoints(text, ranges) {
  const pairsIn = (start, end) => text.slice(start, end).match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0;
  return ranges.reduce((sum, [start, end]) => sum + end - start - pairsIn(start, end), 0);
}

/** Whole percentages for `shares` that add up to their rounded sum. */
function wholePercents(shares) {
  const whole = shares.map((share) => Math.floor(100 * share));
  const spare = Math.round(100 * shares.reduce((a, b) => a + b, 0)) - whole.reduce((a, b) => a + b, 0);
  const rest = (index) => 100 * shares[index] - whole[index];
  for (const index of [...shares.keys()].sort((a, b) => rest(b) - rest(a)).slice(0, spare)) whole[index]++;
  return whole;
}

class DocumentView {
  #current = -1;

  constructor(total) {
    [this.total, this.source] = [total, total.sources[0]];
    this.title = this.source.name;
    this.element = fromTemplate("document");
    trimLegend(this.element, total.sources);
    this.pane = this.element.querySelector(".text");
    this.heading = this.element.querySelector("h2");
    this.heading.append(make("b", {}, this.source.name), " ", this.source.copyOfDetails());

    // Sources keep their numbers and colours while others are set aside.
    total.setAside ??= new Set();
    const matches = total.matches.map((match) => ({ ...match, alone: this.#share(match.copied) }));
    this.byCoverage = matches.sort((a, b) => b.alone - a.alone);
    this.#apportion(this.byCoverage);
    this.ranked = this.byCoverage.toSorted((a, b) => b.share - a.share);
    this.element.querySelector(".sources").append(...this.ranked.map((match, index) => this.#item(match, index)));
    this.beyond = make("li", { className: "beyond", hidden: !total.unshown });
    this.element.querySelector(".sources").append(this.beyond);
  }

  #share(ranges) {
    return codePoints(this.source.text, ranges) / Math.max(1, this.total.counted);
  }

  /** Gives each character to the first of `matches` that has it. */
  #apportion(matches) {
    let taken = [];
    for (const match of matches) {
      match.share = this.#share(without(match.copied, taken));
      taken = merged([...taken, ...match.copied]);
    }
  }

  #item(match, index) {
    Object.assign(match, { label: index + 1, hue: HUES[index % HUES.length], figure: make("b", { className: "figure" }) });
    const { setAside } = this.total;
    const box = make("input", { type: "checkbox", checked: !setAside.has(match.pair), ariaLabel: `Count ${match.source.name}` });
    box.onchange = () => {
      if (!setAside.delete(match.pair)) setAside.add(match.pair);
      const { scrollTop } = this.pane;
      this.show();
      this.pane.scrollTop = scrollTop;
    };
    const chip = make("mark", { className: "chip" }, String(match.label));
    chip.style.setProperty("--hue", match.hue);
    match.note = make("small", { className: "muted" });
    const link = make("a", { href: address.of(match.pair.address), dir: "auto" }, match.source.name);
    return (match.item = make("li", {}, box, chip, make("div", {}, link, match.source.copyOfDetails(), match.note), match.figure));
  }

  show() {
    const counting = this.byCoverage.filter((match) => !this.total.setAside.has(match.pair));
    this.#apportion(counting);
    const unshown = without(this.total.copied, merged(this.byCoverage.flatMap((match) => match.copied)));
    const rest = this.#share(unshown);
    const whole = wholePercents([...counting.map((match) => match.share), rest]);
    for (const match of this.byCoverage) {
      const at = counting.indexOf(match);
      const overlap = match.alone > match.share && at >= 0 ? `; ${percent(match.alone)} by itself` : "";
      match.item.classList.toggle("set-aside", at < 0);
      match.figure.textContent = at < 0 ? "–" : percent(match.share, whole[at]);
      match.note.textContent = (kindsText(match.pair.passages) || "no passage") + overlap;
    }
    this.beyond.replaceChildren(
      make("div", {}, `${counted(this.total.unshown, "more source")} beyond the report’s limit`),
      make("b", { className: "figure" }, rest ? percent(rest, whole.at(-1)) : ""),
    );
    // Added up from characters, as the list's figure is.
    const sum = this.#share(merged([...counting.flatMap((match) => match.copied), ...unshown]));
    const aside = this.total.setAside.size ? `, with ${grouped(this.total.setAside.size)} set aside` : "";
    this.element.querySelector(".sum").replaceChildren(make("b", {}, percent(sum)), ` shared with ${counted(counting.length + this.total.unshown, "source")}${aside}`);

    const passages = counting.flatMap(({ pair, side, hue, label }, rank) =>
      pair.passages.map(({ ranges, kind, edits }, index) => ({ range: ranges[side], edits: edits[side], kind, hue, label, rank, pair, index })),
    );
    onPassage(this.pane, renderText(this.pane, this.source, passages), ([{ pair, index }]) => {
      location.hash = address.of(`${pair.address}-p${index + 1}`);
    });
    this.#current = -1;
    return this;
  }

  start() {
    revealFirst(this.pane);
  }

  /** Moves the focus to the next (1) or previous (-1) passage. */
  step(direction) {
    const marks = this.pane.querySelectorAll("mark[data-label]");
    if (!marks.length) return;
    this.#current = this.#current < 0 && direction < 0 ? marks.length - 1 : (this.#current + direction + marks.length) % marks.length;
    marks[this.#current].focus({ preventScroll: true });
    reveal(marks[this.#current]);
  }
}
