// The lists: sorting, filtering and saving.

const collator = new Intl.Collator(undefined, { numeric: true });

/** A cell's number if it has one, null if it lacks one, and else its text. */
function cellValue(cell) {
  const { value } = cell.dataset;
  return value === undefined ? (cell.firstElementChild?.textContent ?? "") : value === "" ? null : Number(value);
}

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
function csvField(value) {
  if (typeof value === "number") return value;
  const inert = /^(\t|\s*[=+\-@])/.test(value) ? `'${value}` : value;
  return `"${inert.replaceAll('"', '""')}"`;
}

class List {
  #sortedBy = "";

  /** `items` are in the order of the table's rows. */
  constructor(id, items) {
    Object.assign(this, { id, items, sorted: items, listed: items, element: byId(id) });
    this.table = this.element.querySelector("table");
    this.headings = [...this.table.tHead.rows[0].cells];
    this.title = this.element.ariaLabel;
    [...this.table.tBodies[0].rows].forEach((row, index) => {
      Object.assign(items[index], { row, list: this });
      row.cells[0].firstElementChild.href = `#${items[index].address}`;
    });
    this.headings.forEach((heading, column) => {
      if (heading.matches(".timeline")) return this.#drawTimelines(heading, column);
      // A browser repeats plain text on each printed page, but not a button.
      const onclick = () => this.#sortBy(column);
      const title = heading.textContent;
      heading.replaceChildren(make("button", { type: "button", onclick }, title), make("span", { className: "for-print" }, title));
    });
    this.table.tBodies[0].onclick = (event) => {
      const row = event.target.closest("tr");
      const wantsTab = event.ctrlKey || event.metaKey || event.shiftKey;
      if (!row || wantsTab || event.target.closest("a[target]") || !getSelection().isCollapsed) return;
      event.preventDefault();
      location.hash = address.of(items.find((item) => item.row === row).address);
    };
    // A long title is cut short in its cell.
    this.table.onmouseover = ({ target }) => void (target.matches(".title") && (target.title = target.textContent));
  }

  #drawTimelines(heading, column) {
    const span = extent(this.items.flatMap((item) => item.moments));
    if (span[0] > span[1]) return;
    heading.append(make("span", { className: "axis muted" }, ...span.map((moment) => make("span", {}, dateText(moment, span[1] - span[0])))));
    for (const { row, moments } of this.items) row.cells[column].append(timeline(moments, span, 60));
  }

  #sortBy(column) {
    const current = this.headings[column].ariaSort;
    const descending = current ? current === "ascending" : this.headings[column].matches(".number");
    address.set({ [this.id]: `${column}${descending ? "d" : "a"}` });
    showList(this);
  }

  #sort() {
    const wanted = address.get(this.id);
    const [column, descending] = [parseInt(wanted), wanted.endsWith("d")];
    const first = this.headings.findIndex((heading) => heading.matches(".number"));
    this.headings.forEach((heading, at) => {
      heading.ariaSort = at === column ? (descending ? "descending" : "ascending") : !wanted && at === first ? "descending" : null;
    });
    if (wanted === this.#sortedBy) return;
    this.#sortedBy = wanted;
    const keys = new Map(this.items.map((item) => [item, this.headings[column] ? cellValue(item.row.cells[column]) : 0]));
    const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));
    this.sorted = this.items.toSorted((...two) => {
      const [a, b] = two.map((item) => keys.get(item));
      return a === null || b === null ? (a === null) - (b === null) : compare(a, b) * (descending ? -1 : 1);
    });
    const body = this.table.tBodies[0];
    body.replaceChildren();
    for (const { row } of this.sorted) body.append(row);
  }

  /** The filters that the address asks for, each with its name and its test. */
  #filters(patterns) {
    const [least, group] = [Number(address.get("min")), Number(address.get("group"))];
    const [source, publisher] = [sources.find(({ key }) => key === address.get("with")), publishers[address.get("from") - 1]];
    const [isPairs, theirs] = [this.items === pairs, new Set(publisher?.sources)];
    return [
      patterns.length && [`with ${address.get("q").trim()}`, (item) => patterns.every((pattern) => isFound(pattern, item.sources))],
      isPairs && least && [`scoring ${least.toFixed(2)} or more`, (pair) => pair.score >= least],
      isPairs && group && [`in group ${group}`, (pair) => pair.group === group],
      isPairs && source && [`of ${source.name}`, (pair) => pair.sources.includes(source)],
      this.items !== publishers && publisher && [`from ${cellValue(publisher.row.cells[1])}`, (item) => item.sources.some((one) => theirs.has(one))],
    ].filter(Boolean);
  }

  /** Sorts and filters as the address says. Returns the names of the filters. */
  update() {
    this.#sort();
    const patterns = searchPatterns();
    const filters = this.#filters(patterns);
    this.listed = this.sorted.filter((item) => {
      const listed = filters.every(([, test]) => test(item));
      if (item.row.hidden === listed) item.row.hidden = !listed;
      item.snippet?.remove();
      item.snippet = listed && patterns.length ? item.row.querySelector(".name").appendChild(snippet(patterns[0], item.sources)) : null;
      return listed;
    });
    return filters.map(([name]) => name);
  }

  /** The listed rows. Dates stay as they are shown, and a document's id follows its title. */
  csv() {
    const columns = [...this.headings.entries()].filter(([, heading]) => !heading.matches(".timeline"));
    const fields = (cell) => (cell.matches(".date") ? cell.textContent : (cellValue(cell) ?? ""));
    const hasIds = (column) => this.items.some(({ row }) => row.cells[column].querySelector(".id"));
    const withIds = columns.map(([column, heading]) => [column, heading.firstChild.textContent, hasIds(column)]);
    const rows = this.listed.map(({ row }) =>
      withIds.flatMap(([column, , ids]) => {
        const cell = row.cells[column];
        return [fields(cell), ...(ids ? [cell.querySelector(".id")?.textContent ?? fields(cell)] : [])];
      }),
    );
    const header = withIds.flatMap(([, title, ids]) => (ids ? [title, `${title} id`] : [title]));
    return [header, ...rows].map((row) => `${row.map(csvField).join(",")}\r\n`).join("");
  }

  save() {
    // The mark tells spreadsheets that the file is UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", this.csv()], { type: "text/csv" }));
    make("a", { href, download: `${this.id}.csv` }).click();
  }
}

const lists = Object.entries({ clusters, documents: totals, pairs, sources: publishers })
  .filter(([, items]) => items.length)
  .map(([id, items]) => new List(id, items));

function showList(list) {
  const filters = list.update();
  for (const other of lists) other.element.hidden = other !== list;
  document.querySelectorAll(".tabs a").forEach((tab, index) => {
    tab.href = address.of(lists[index].id);
    tab.ariaCurrent = lists[index] === list ? "page" : null;
  });
  const all = counted(list.items.length, list.element.dataset.noun);
  byId("listed").textContent = filters.length ? `${grouped(list.listed.length)} of ${all}: ${filters.join(", ")}` : all;
  byId("clear").hidden = !filters.length;
  byId("print-listed").hidden = list.items === publishers;
  if (byId("search").value !== address.get("q")) byId("search").value = address.get("q");
  if (list.items !== pairs) return;

  const threshold = Number(address.get("min") || byId("threshold").min);
  byId("threshold").value = threshold;
  byId("threshold-value").value = threshold.toFixed(2);
  for (const bar of document.querySelectorAll(".histogram li:not(:last-child)")) {
    bar.classList.toggle("below", Number(bar.dataset.to) <= threshold);
  }
  for (const item of document.querySelectorAll("[data-group]")) {
    item.firstElementChild.ariaPressed = item.dataset.group === address.get("group");
  }
}

function startLists(current) {
  const filter = (changes) => {
    address.set(changes);
    showList(current());
  };
  byId("search").oninput = () => filter({ q: byId("search").value });
  byId("save").onclick = () => current().save();
  byId("clear").onclick = () => {
    filter({ q: "", min: "", group: "", with: "", from: "" });
    byId("search").focus();
  };
  const slider = byId("threshold");
  slider?.addEventListener("input", () => filter({ min: slider.valueAsNumber > Number(slider.min) && slider.value }));
  byId("groups")?.addEventListener("click", (event) => {
    const link = event.target.closest("a:not([target])");
    if (link) {
      event.preventDefault();
      filter({ group: "", with: sources.find((source) => `#${source.element.id}` === link.hash).key });
    } else if (event.target.matches("button")) {
      const { group } = event.target.parentElement.dataset;
      filter({ group: group !== address.get("group") && group, with: "" });
    }
  });
  const dated = publishers.flatMap((publisher) => publisher.moments);
  if (dated.length) publishers[0].list.table.before(make("div", { className: "card chart" }, ...timelineWithAxis(dated)));
}
