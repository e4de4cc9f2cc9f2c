// One document: its text once, with each match in a colour of its own, and the matches that add up to its total.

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
  /** The set-asides and the search that the text was drawn for. */
  #drawnFor = null;

  constructor(total) {
    [this.total, this.document] = [total, total.documents[0]];
    this.title = this.document.name;
    this.element = fromTemplate("document");
    trimLegend(this.element, total.documents);
    this.pane = this.element.querySelector(".text");
    this.heading = this.element.querySelector("h2");
    this.heading.dir = directionOf(this.title);
    this.heading.append(make("b", {}, this.title), " ", this.document.makeDetails());
    /** The pairs that open from here, in the order in which they are listed. */
    this.pairs = total.matches.map((match) => match.pair);
    // Matches keep their numbers and colours while others are set aside.
    this.entries = new Map(total.matches.map((match, index) => [match, this.#makeEntry(match, index)]));
    for (const { item } of this.entries.values()) this.element.querySelector(".sources").append(item);
  }

  #makeEntry(match, index) {
    const entry = { label: index + 1, hue: HUES[index % HUES.length], figure: make("b", { className: "figure" }), note: make("small", { className: "muted" }) };
    entry.box = make("input", { type: "checkbox", hidden: !data.maySetAside, ariaLabel: `Count ${match.document.name}` });
    entry.box.onchange = () => {
      const { scrollTop } = this.pane;
      setAside.toggle(this.total, match);
      this.show();
      this.pane.scrollTop = scrollTop;
    };
    entry.link = address.link(makeLine("a", match.document.name), match.pair.address);
    const about = make("div", {}, entry.link, make("bdi", { className: "for-print" }, nameInPrint(match)), match.document.makeDetails(), entry.note);
    entry.item = make("li", { className: match.isGiven ? "given" : "" }, entry.box, makeChip(entry), about, entry.figure);
    return entry;
  }

  /** The link that leads to one of `pairs`. */
  linkTo(pair) {
    return this.entries.get(this.total.matches[this.pairs.indexOf(pair)]).link;
  }

  show() {
    const settings = [address.get("aside"), address.get("q")].join("\n");
    if (settings === this.#drawnFor) return this;
    [this.#drawnFor, this.#current] = [settings, -1];
    const credit = creditOf(this.total);
    this.#showShares(credit);
    this.#showExcerpts(credit);
    if (this.document.isHeld) this.#showText(credit);
    else showBeyondLimit(this.pane);
    return this;
  }

  #showShares({ parts, shares, chars, reworded }) {
    const share = (chars) => chars / this.total.counted;
    const credited = [...shares.keys()];
    const whole = wholePercents([...shares.values()].map(share));
    for (const [match, { item, box, figure, note }] of this.entries) {
      const [isAside, own] = [setAside.has(this.total, match), shares.get(match) ?? 0];
      const kinds = kindsText(passagesOf(match, parts));
      const alone = match.shared > own && `${percent(share(match.shared))} by itself`;
      item.classList.toggle("set-aside", isAside);
      item.classList.toggle("uncredited", !own && !isAside && data.maySetAside);
      box.checked = !isAside;
      figure.textContent = isAside ? "–" : percent(share(own), whole[credited.indexOf(match)] ?? 0);
      note.textContent = [cellOf(match.pair, "reason"), isAside ? "set aside" : kinds, alone].filter(Boolean).join("; ") || "no copied passage";
    }
    const noun = data.wording.matched === "document" && credited.every((match) => match.isSource) ? "source" : data.wording.matched;
    const aside = setAside.of(this.total).length;
    const ofKind = reworded ? ` (${percent(share(reworded))} reworded)` : "";
    const words = `${chars ? ` shared with ${counted(shares.size, noun)}` : " shared"}${ofKind}${aside ? `, with ${grouped(aside)} set aside` : ""}`;
    this.element.querySelector(".sum").replaceChildren(make("b", {}, percent(share(chars))), words);
  }

  #showText({ parts }) {
    const passages = parts.map(({ match, passage, kind, range, isBlank }) => {
      const [{ hue, label }, marked] = [this.entries.get(match), match.pair.passages?.[passage]];
      const [edits, shared] = [marked?.edits[match.side], marked?.shared?.[match.side]];
      return { range: range.map((at) => this.document.offsetOf(at)), kind, edits, shared, hue, label, pair: match.pair, index: passage, isLabelled: isBlank };
    });
    for (const [match, { hue, label }] of this.entries) {
      const { pair, side } = match;
      for (const [index, { kind, ranges }] of setAside.has(this.total, match) ? [] : (pair.passages?.entries() ?? [])) {
        if (kind === "summary") passages.push({ range: ranges[side], kind, hue, label, pair, index });
      }
    }
    onPassage(this.pane, renderText(this.pane, this.document, passages, true), ([{ pair, index }]) => {
      location.hash = address.of(`${pair.address}-p${index + 1}`);
    });
  }

  /** The printed page has, of each match, the passages that it is credited with and no other text. */
  #showExcerpts({ parts, shares }) {
    const sections = [...this.entries].filter(([match]) => shares.has(match)).map(([match, entry]) => {
      const { pair, side, document: other } = match;
      const ranges = pair.passages && merged(passagesOf(match, parts).map(({ passage }) => pair.passages[passage].ranges[1 - side]));
      const excerpts = ranges?.map((range) => makeLine("blockquote", other.text.slice(...range).trim())) ?? [make("p", { className: "muted" }, BEYOND_LIMIT)];
      return make("section", {}, make("h3", {}, makeChip(entry), make("bdi", {}, nameInPrint(match))), ...excerpts);
    });
    this.element.querySelector(".excerpts").replaceChildren(...(sections.length ? [make("h2", {}, "The matching excerpts"), ...sections] : []));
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

/** One of the granted `parts` for each passage of `match` that has any. */
function passagesOf(match, parts) {
  return [...new Map(parts.filter((part) => part.match === match).map((part) => [part.passage, part])).values()];
}

function makeChip({ label, hue }) {
  const chip = make("mark", { className: "chip" }, String(label));
  chip.style.setProperty("--hue", hue);
  return chip;
}

/** The title of a fellow query is its writer's own text, so a page that may be handed over has the id. */
function nameInPrint({ document, isGiven }) {
  return isGiven ? document.name : document.id;
}
