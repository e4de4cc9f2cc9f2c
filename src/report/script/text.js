// Turns a text and ranges over it into elements. Text only ever enters as text nodes.

const HUES = [85, 240, 150, 350, 300, 50, 195, 120];
const BLOCK_LENGTH = 8000;
const LONG_TEXT = 100000;
/** An edit longer than this is shown as a pale gap: underlined, it would drown the rest. */
const LONGEST_EDIT = 90;

/** Appends to a pane in blocks, so that the browser can skip those far from view. */
class Blocks {
  constructor(pane, length) {
    this.pane = pane;
    pane.classList.toggle("long", length > LONG_TEXT);
    this.#open();
  }

  #open() {
    this.block = this.pane.appendChild(make("div", { className: "block" }));
    this.length = 0;
  }

  /** Adds `text`; `parent(block)` gives the element that is to hold each part of it. */
  add(text, parent = (block) => block) {
    while (text) {
      const room = Math.max(0, BLOCK_LENGTH - this.length);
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
}

/** Calls `each(start, end, open)` for each stretch in which the same ranges are open. */
function sweep(start, end, ranges, each) {
  const edges = ranges
    .filter((range) => range.start < range.end)
    .flatMap((range) => [{ at: range.start, range }, { at: range.end, range }])
    .sort((a, b) => a.at - b.at);
  const open = new Set();
  let at = start;
  for (const edge of edges) {
    if (edge.at > at) each(at, edge.at, open);
    at = edge.at;
    if (!open.delete(edge.range)) open.add(edge.range);
  }
  if (at < end) each(at, end, open);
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

/** Fills `pane` with one side of a pair. Returns, for each passage, the marks that show it. */
function renderSide(pane, pair, side, passagesOfMark) {
  const source = pair.sources[side];
  const blocks = new Blocks(pane, source.text.length);
  const marks = pair.passages.map(() => []);
  const ranges = pair.passages.map(({ ranges }, index) => ({ start: ranges[side][0], end: ranges[side][1], index }));

  sweep(0, source.text.length, ranges, (start, end, open) => {
    const here = [...open].map((range) => range.index);
    // Where passages overlap, the one that began last lies on top.
    const top = here.at(-1);
    let mark = null;
    const inMark = (block) => {
      if (top === undefined) return block;
      if (mark?.parentNode === block) return mark;
      mark = block.appendChild(make("mark", { className: "passage" }));
      mark.style.setProperty("--hue", HUES[top % HUES.length]);
      const starting = here.filter((index) => marks[index].length === 0).map((index) => index + 1);
      if (starting.length) {
        mark.dataset.label = starting.slice(0, 4).join(", ") + (starting.length > 4 ? "…" : "");
        mark.tabIndex = 0;
      }
      for (const index of here) marks[index].push(mark);
      passagesOfMark.set(mark, here);
      return mark;
    };
    splitBy(start, end, source.ignored, (from, to, ignored) => {
      splitBy(from, to, ignored || top === undefined ? [] : pair.passages[top].edits[side], (a, b, edit) => {
        const className = ignored ? "ignored" : edit && (edit[1] - edit[0] > LONGEST_EDIT ? "gap" : "edit");
        const inSpan = (block) => inMark(block).appendChild(make("span", { className }));
        blocks.add(source.text.slice(a, b), className ? inSpan : inMark);
      });
    });
  });
  return marks;
}

/** Fills `pane` with the word diff, laid out as the match is. Returns each change's elements. */
function renderDiff(pane, pair) {
  const [query, match] = pair.sources;
  const blocks = new Blocks(pane, query.text.length + match.text.length);
  const add = (source, start, end, tag, made) => {
    splitBy(start, end, source.ignored, (from, to, ignored) => {
      blocks.add(source.text.slice(from, to), (block) => {
        if (!tag && !ignored) return block;
        const element = block.appendChild(make(tag ?? "span", ignored ? { className: "ignored" } : {}));
        made?.push(element);
        return element;
      });
    });
  };
  let at = 0;
  const changes = pair.diff.map(([queryStart, queryEnd, matchStart, matchEnd]) => {
    const made = [];
    add(match, at, matchStart);
    add(query, queryStart, queryEnd, "del", made);
    add(match, matchStart, matchEnd, "ins", made);
    at = matchEnd;
    return made;
  });
  add(match, at, match.text.length);
  return changes;
}
