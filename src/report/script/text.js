// Turns a text and ranges over it into elements.

const HUES = [85, 240, 150, 350, 300, 50, 195, 120];
const BLOCK_LENGTH = 8000;
const LONG_TEXT = 100000;
/** An edit longer than this is shown as a pale gap: underlined, it would drown the rest. */
const LONGEST_EDIT = 90;
/** Shorter words that the other text has elsewhere are there by chance. */
const SHORTEST_MOVE = 12;

/** Appends to a pane in blocks, so that the browser can skip those far from view. */
class Blocks {
  constructor(pane, text) {
    this.pane = pane;
    pane.replaceChildren();
    // Each line of such a text is a block, to have a direction of its own.
    this.byLine = text.search(RIGHT_TO_LEFT) >= 0;
    pane.classList.toggle("long", text.length > LONG_TEXT && !this.byLine);
    this.#open();
  }

  #open() {
    this.block = this.pane.appendChild(make("div", { className: "block" }));
    this.length = 0;
  }

  /** Adds `text`; `parent(block)` gives the element that is to hold each part of it. */
  add(text, parent = (block) => block) {
    while (text) {
      const room = this.byLine ? 0 : Math.max(0, BLOCK_LENGTH - this.length);
      const lineEnd = text.slice(room, room + BLOCK_LENGTH).indexOf("\n");
      const overdue = this.length + text.length > 2 * BLOCK_LENGTH;
      const cut = lineEnd >= 0 ? room + lineEnd + 1 : overdue ? text.indexOf(" ", room) + 1 : 0;
      const part = cut ? text.slice(0, cut) : text;
      parent(this.block).append(part);
      this.length += part.length;
      text = text.slice(part.length);
      if (cut) this.#open();
    }
  }

  finish() {
    for (const block of this.byLine ? this.pane.children : []) block.dir = directionOf(block.textContent);
  }
}

/** Calls `each(start, end, open)` for each stretch in which the same spans are open. A span has a `range`. */
function sweep(length, spans, each) {
  const edges = spans
    .filter(({ range }) => range[0] < range[1])
    .flatMap((span) => span.range.map((at) => ({ at, span })))
    .sort((a, b) => a.at - b.at);
  const open = new Set();
  let at = 0;
  for (const edge of edges) {
    if (edge.at > at) each(at, edge.at, [...open]);
    at = edge.at;
    if (!open.delete(edge.span)) open.add(edge.span);
  }
  if (at < length) each(at, length, []);
}

/** The index of the first of the ordered `ranges` that ends after `offset`. */
function firstEndingAfter(ranges, offset) {
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (ranges[middle][1] > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Calls `each(start, end, range)` for the parts inside and between the ordered `ranges`. */
function splitBy(start, end, ranges, each) {
  for (let index = firstEndingAfter(ranges, start); ranges[index]?.[0] < end; index++) {
    const [from, to] = [Math.max(start, ranges[index][0]), Math.min(end, ranges[index][1])];
    if (start < from) each(start, from, null);
    each(from, to, ranges[index]);
    start = to;
  }
  if (start < end) each(start, end, null);
}

/** The ordered ranges that cover what `ranges` do. */
function merged(ranges) {
  const result = [];
  for (const [start, end] of ranges.toSorted((a, b) => a[0] - b[0])) {
    if (start <= result.at(-1)?.[1]) result.at(-1)[1] = Math.max(end, result.at(-1)[1]);
    else result.push([start, end]);
  }
  return result;
}

/** The parts of the ordered `ranges` that lie outside the ordered `holes`. */
function without(ranges, holes) {
  const parts = [];
  for (const [start, end] of ranges) splitBy(start, end, holes, (from, to, hole) => hole || parts.push([from, to]));
  return parts;
}

/** Calls `each(start, end, classes)` for the parts that `layers` divide a stretch into. A layer has ranges and a class. */
function splitByAll(start, end, [layer, ...others], each, classes = []) {
  if (!layer) return each(start, end, classes.join(" "));
  splitBy(start, end, layer.ranges, (from, to, range) => {
    splitByAll(from, to, others, each, range ? [...classes, layer.className(range)] : classes);
  });
}

/** A document's quotations are ignored only where it `isQuery`. */
function layersOf(shown, isQuery) {
  const ranges = { ignored: (isQuery && shown.ignoredAsQuery) || shown.ignored, quoted: shown.quoted, hit: merged(hitsIn(shown)) };
  return Object.entries(ranges).map(([name, ranges]) => ({ ranges, className: () => name }));
}

function showBeyondLimit(pane) {
  pane.replaceChildren(make("p", { className: "beyond muted" }, BEYOND_LIMIT));
}

/**
 * Fills `pane` with a document's text and its passages, each with a `range`, `kind`, `edits`, `hue` and `label`.
 * A reworded passage has its `shared` words too. Gives each its `marks`.
 * Returns a function that finds the passages under an element, the top one first.
 */
function renderText(pane, shown, passages, isQuery) {
  const [blocks, layers, passagesOfMark] = [new Blocks(pane, shown.text), layersOf(shown, isQuery), new WeakMap()];
  for (const passage of passages) passage.marks = [];
  sweep(shown.text.length, passages, (start, end, open) => {
    // The closest passage gives a mark its colour, its kind and its underlines.
    const [top] = open.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || a.label - b.label);
    let mark = null;
    const inMark = (block) => {
      if (!top) return block;
      if (mark?.parentNode === block) return mark;
      mark = block.appendChild(make("mark", { className: `passage ${top.kind}` }));
      mark.style.setProperty("--hue", top.hue);
      if (!top.isLabelled) Object.assign(mark, { tabIndex: 0, role: "link" }).dataset.label = top.label;
      top.isLabelled = true;
      for (const passage of open) passage.marks.push(mark);
      passagesOfMark.set(mark, open);
      return mark;
    };
    const edits = { ranges: top?.edits ?? [], className: ([from, to]) => (to - from > LONGEST_EDIT ? "gap" : "edit") };
    const shared = { ranges: top?.shared ?? [], className: () => "shared-word" };
    splitByAll(start, end, [...layers, edits, shared], (from, to, className) => {
      const inSpan = (block) => inMark(block).appendChild(make("span", { className }));
      blocks.add(shown.text.slice(from, to), className ? inSpan : inMark);
    });
  });
  blocks.finish();
  return (element) => passagesOfMark.get(element.closest("mark.passage"));
}

/** Calls `follow` with the passages of a mark in `pane` that is clicked, or on which Enter or Space is pressed. */
function onPassage(pane, passagesAt, follow) {
  const activate = (event) => {
    const here = passagesAt(event.target);
    if (!here) return;
    event.preventDefault();
    follow(here);
  };
  // These return nothing: a handler that returns false cancels its event.
  pane.onclick = (event) => void (getSelection().isCollapsed && activate(event));
  pane.onkeydown = (event) => void ((event.key === "Enter" || event.key === " ") && activate(event));
}

/** Scrolls the pane of `element`, but not the page, until it is near the top. */
function reveal(element) {
  const [pane, { scrollX, scrollY }] = [element.closest(".text"), window];
  element.scrollIntoView({ block: "start" });
  if (pane.scrollHeight > pane.clientHeight) window.scrollTo(scrollX, scrollY);
}

/** Brings a search's first hit, or else the first passage, into view where it lies below the fold of its pane. */
function revealFirst(pane) {
  const first = pane.querySelector(".hit") ?? pane.querySelector("mark");
  if (first && pane.scrollHeight > pane.clientHeight && first.offsetTop > pane.clientHeight * 0.8) reveal(first);
}

/** Fills `pane` with the word diff, laid out as the text that it runs to. Returns each change's elements. */
function renderDiff(pane, pair) {
  const blocks = new Blocks(pane, pair.documents[0].text + pair.documents[1].text);
  const [layers, from, to] = [pair.documents.map((shown, side) => layersOf(shown, side === 0)), pair.from, 1 - pair.from];
  // What a passage has unchanged is in both texts, wherever the diff of the whole puts it.
  const inBoth = SIDES.map((_, side) => {
    const copies = pair.passages.filter((passage) => passage.kind === "verbatim" || passage.kind === "edited");
    const kept = merged(copies.flatMap(({ ranges, edits }) => without([ranges[side]], edits[side])));
    return { ranges: kept.filter(([start, end]) => end - start >= SHORTEST_MOVE), className: () => "moved" };
  });
  const add = (side, start, end, tag, made) => {
    const moves = tag && end - start >= SHORTEST_MOVE ? [inBoth[side]] : [];
    splitByAll(start, end, [...layers[side], ...moves], (partStart, partEnd, className) => {
      blocks.add(pair.documents[side].text.slice(partStart, partEnd), (block) => {
        if (!tag && !className) return block;
        const element = block.appendChild(make(tag ?? "span", { className }));
        made?.push(element);
        return element;
      });
    });
  };
  let at = 0;
  const changes = pair.diff.map(([oldStart, oldEnd, newStart, newEnd]) => {
    const made = [];
    add(to, at, newStart);
    add(from, oldStart, oldEnd, "del", made);
    add(to, newStart, newEnd, "ins", made);
    at = newEnd;
    return made;
  });
  add(to, at, pair.documents[to].text.length);
  blocks.finish();
  return changes;
}
