// The lists: drawing, sorting and saving their rows.

/** A list draws this many rows at a time, so that a long one opens at once. */
const ROWS_AT_A_TIME = 300;
const ROW_TIMELINE_BARS = 60;
const collator = new Intl.Collator(undefined, { numeric: true });

/** The value that an item has in the column of this name. It is undefined if its list has no such column. */
function cellOf(item, name) {
  return item.cells[item.list.columns.findIndex((column) => column.name === name)];
}

/** For each kind of column: what a cell holds, what it is sorted by, and what a CSV file gets. The last two default to the value. */
const CELLS = {
  rank: { content: (rank, { address: place, list }) => [address.link(make("a", { ariaLabel: `Open ${list.noun} ${rank}` }, String(rank)), place)] },
  document: {
    content: (number) => [makeLine("span", documents[number].name, { className: "title" }), documents[number].makeDetails()],
    order: (number) => documents[number].name,
    saved: (number) => documents[number].name,
  },
  date: {
    content: (number) => [make("bdi", {}, documents[number].date)],
    order: (number) => documents[number].moment ?? null,
    saved: (number) => documents[number].date,
  },
  text: { content: (text) => [makeLine("span", text, { className: "title" })] },
  label: { content: (text) => [make("bdi", {}, text)] },
  count: { content: (count) => [grouped(count)] },
  share: { content: (share) => [percent(share)] },
  score: { content: (score) => [scoreText(score)] },
};

class List {
  /** The parts of the address that `listed` was made for. */
  #listedFor = null;
  #drawn = [];
  #timelineScale;

  /** `items` are in the order of the table's rows. */
  constructor({ rows, ...table }, items) {
    Object.assign(this, table, { items, listed: items, element: byId(`${table.id}-list`) });
    items.forEach((item, index) => Object.assign(item, { cells: rows[index], list: this }));
    this.table = this.element.querySelector("table");
    this.headings = [...this.table.tHead.rows[0].cells];
    this.headings.forEach((heading, column) => {
      if (this.columns[column].kind === "timeline") return this.#scaleTimelines(heading);
      // A browser repeats plain text on each printed page, but not a button.
      const [title, onclick] = [heading.textContent, () => this.#sortBy(column)];
      heading.replaceChildren(make("button", { type: "button", onclick }, title), make("span", { className: "for-print" }, title));
    });
    this.table.tBodies[0].onclick = (event) => {
      const row = event.target.closest("tr");
      const wantsTab = event.ctrlKey || event.metaKey || event.shiftKey;
      if (!row || wantsTab || event.target.closest("a[target]") || !getSelection().isCollapsed) return;
      event.preventDefault();
      this.opened = this.listed[row.sectionRowIndex];
      location.hash = address.of(this.opened.address);
    };
    // A long title or label is cut short in its cell.
    this.table.onmouseover = ({ target }) => void (target.matches(".title, .label > bdi") && (target.title = target.textContent));
    this.more = this.element.querySelector(".more");
    this.more.onclick = () => this.draw(this.#drawn.length + ROWS_AT_A_TIME);
    new IntersectionObserver((entries) => entries.at(-1).isIntersecting && this.more.onclick(), { rootMargin: "100%" }).observe(this.more);
  }

  /** Gives an item new values, by the names of their columns. */
  setCells(item, values) {
    this.columns.forEach(({ name }, column) => name in values && (item.cells[column] = values[name]));
  }

  /** All rows have one scale, so that their bars can be compared. */
  #scaleTimelines(heading) {
    const span = extent(this.items.flatMap(momentsOf));
    if (span[0] > span[1]) return;
    const most = this.items.reduce((most, item) => Math.max(most, ...barCounts(momentsOf(item), span, ROW_TIMELINE_BARS)), 0);
    this.#timelineScale = [span, ROW_TIMELINE_BARS, most];
    heading.append(
      make("small", { className: "scale muted" }, scaleText(...this.#timelineScale, clusters.length ? "printing" : "document")),
      make("span", { className: "axis muted" }, ...span.map((moment) => make("span", {}, dateText(moment, span[1] - span[0])))),
    );
  }

  #sortBy(column) {
    const current = this.headings[column].ariaSort;
    const descending = current ? current === "ascending" : this.headings[column].matches(".number");
    address.set({ [this.id]: `${column}${descending ? "d" : "a"}` });
    showList(this);
  }

  #sorted() {
    const wanted = address.get(this.id).match(/^(\d+)([ad])$/);
    const byDefault = this.items === pairs && clusters.length ? [0, false] : [this.headings.findIndex((heading) => heading.matches(".number")), true];
    const [column, descending] = CELLS[this.columns[wanted?.[1]]?.kind] ? [Number(wanted[1]), wanted[2] === "d"] : byDefault;
    this.headings.forEach((heading, at) => (heading.ariaSort = at === column ? (descending ? "descending" : "ascending") : null));
    const { order = (value) => value } = CELLS[this.columns[column].kind];
    const keyed = this.items.map((item) => [item.cells[column] === null ? null : order(item.cells[column]), item]);
    const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));
    keyed.sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : compare(a, b) * (descending ? -1 : 1)));
    return keyed.map(([, item]) => item);
  }

  /** Sorts and filters as the address says, and gives `filters` the names of the filters. */
  update() {
    const settings = ["aside", ...FILTER_SETTINGS, this.id].map((name) => address.get(name)).join("\n");
    if (settings === this.#listedFor) return;
    const filters = filtersOf(this);
    this.filters = filters.map(([name]) => name);
    this.listed = this.#sorted().filter((item) => filters.every(([, test]) => test(item)));
    [this.#listedFor, this.#drawn] = [settings, []];
    this.table.tBodies[0].replaceChildren();
  }

  /** Draws the listed rows up to this many. */
  draw(count = ROWS_AT_A_TIME) {
    const [pattern] = searchPatterns();
    for (const item of this.listed.slice(this.#drawn.length, count)) {
      const row = make("tr", {}, ...item.cells.map((_, column) => this.#makeCell(item, column)));
      if (pattern) row.querySelector(".name").append(snippet(pattern, hitOfRow(pattern, item)));
      this.#drawn.push(this.table.tBodies[0].appendChild(row));
    }
    this.more.hidden = this.#drawn.length === this.listed.length;
  }

  #makeCell(item, column) {
    const [{ name, title, kind }, value] = [this.columns[column], item.cells[column]];
    const cell = make("td", { className: this.headings[column].className });
    if (kind === "timeline" && this.#timelineScale) cell.append(timeline(momentsOf(item), ...this.#timelineScale));
    if (value === null) return cell;
    cell.append(...CELLS[kind].content(value, item));
    if (kind !== "rank" && kind !== "text") cell.dataset.label = title;
    if (kind === "share") {
      cell.classList.add("coverage");
      cell.style.setProperty("--share", value);
    }
    const aside = name === "document" && this.items === totals ? setAside.of(item) : [];
    if (aside.length) cell.lastChild.prepend(make("strong", { className: "aside-note" }, `${grouped(aside.length)} set aside`));
    return cell;
  }

  /** The place in `listed` of the row that has the focus, or -1. */
  get focused() {
    return this.#drawn.indexOf(document.activeElement.closest("tr"));
  }

  /** Gives the focus to the row at this place in `listed`, if there is one. */
  focus(place) {
    this.draw(place + ROWS_AT_A_TIME / 2);
    this.#drawn[place]?.querySelector("a").focus();
  }

  /** Saves the listed rows. Dates stay as they are shown, and a document's id follows its title. */
  save() {
    const columns = this.columns.flatMap(({ title, kind }, column) => {
      if (kind === "timeline") return [];
      const valueOf = (convert = (value) => value) => ({ cells }) => (cells[column] === null ? null : convert(cells[column]));
      const has = (fact) => kind === "document" && this.items.some(({ cells }) => documents[cells[column]]?.[fact]);
      return [
        [title, valueOf(CELLS[kind].saved)],
        has("title") && [`${title} id`, valueOf((number) => documents[number].id)],
        has("source") && [`${title} by`, valueOf((number) => documents[number].source)],
      ].filter(Boolean);
    });
    const asideOf = (total) => setAside.of(total).map((match) => match.document.id).join("; ");
    if (this.items === totals && totals.some(asideOf)) columns.push(["Set aside", asideOf]);
    saveCsv(this.id, columns, this.listed);
  }
}

const lists = data.tables.map((table) => new List(table, { clusters, documents: totals, pairs, sources: publishers }[table.id]));
