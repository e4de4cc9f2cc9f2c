// The table: sorting, and filtering by score, words, group or document.

const collator = new Intl.Collator(undefined, { numeric: true });
const sortableDate = (source) => Date.parse(source.date) || source.date;
const SORT_KEYS = {
  rank: (pair) => pair.number,
  score: (pair) => pair.score,
  query: (pair) => pair.sources[0].name,
  match: (pair) => pair.sources[1].name,
  queryDate: (pair) => sortableDate(pair.sources[0]),
  matchDate: (pair) => sortableDate(pair.sources[1]),
  queryCoverage: (pair) => pair.coverage[0],
  matchCoverage: (pair) => pair.coverage[1],
  longest: (pair) => pair.longest,
};

const overview = { sorted: pairs, listed: pairs, group: null, source: null };

function compareKeys(a, b) {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return typeof a === "number" ? a - b : collator.compare(a, b);
}

function sortBy(heading) {
  const current = heading.getAttribute("aria-sort");
  const descending = current ? current === "ascending" : heading.classList.contains("number");
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const keys = pairs.map(SORT_KEYS[heading.dataset.sort]);
  const sign = descending ? -1 : 1;
  overview.sorted = pairs.toSorted((a, b) => sign * compareKeys(keys[a.number - 1], keys[b.number - 1]));
  const body = byId("table").tBodies[0];
  body.replaceChildren();
  for (const pair of overview.sorted) body.append(pair.row);
  filter();
}

function filter() {
  const threshold = byId("threshold").valueAsNumber;
  const words = fold(byId("search").value).split(/\s+/).filter(Boolean);
  const { group, source } = overview;
  const liveGroups = new Set();
  overview.listed = overview.sorted.filter((pair) => {
    const found = pair.score >= threshold && words.every((word) => pair.sources.some((side) => side.contains(word)));
    if (found) liveGroups.add(pair.group);
    const listed = found && (!group || pair.group === group) && (!source || pair.sources.includes(source));
    if (pair.row.hidden === listed) pair.row.hidden = !listed;
    return listed;
  });

  for (const item of document.querySelectorAll("[data-group]")) {
    const number = Number(item.dataset.group);
    item.hidden = !liveGroups.has(number);
    item.firstElementChild.setAttribute("aria-pressed", number === group);
  }
  for (const bar of document.querySelectorAll(".histogram li:not(:last-child)")) {
    bar.classList.toggle("below", Number(bar.dataset.to) <= threshold);
  }
  byId("threshold-value").value = threshold.toFixed(2);
  byId("listed").textContent = `${grouped(overview.listed.length)} of ${counted(pairs.length, "pair")}`;
  byId("clear").hidden = overview.listed.length === pairs.length && !group && !source;
}

function narrowTo({ group = null, source = null }) {
  Object.assign(overview, { group, source });
  filter();
}

function startOverview() {
  for (const heading of document.querySelectorAll("th[data-sort]")) {
    heading.append(make("button", { type: "button", onclick: () => sortBy(heading) }, ...heading.childNodes));
  }
  byId("search").oninput = byId("threshold").oninput = filter;
  byId("clear").onclick = () => {
    byId("search").value = "";
    byId("threshold").value = byId("threshold").min;
    narrowTo({});
    byId("search").focus();
  };
  byId("table").tBodies[0].onclick = (event) => {
    const row = event.target.closest("tr");
    if (!row || event.target.closest("a[target], .rank a") || !getSelection().isCollapsed) return;
    event.preventDefault();
    location.hash = row.querySelector(".rank a").hash;
  };
  // A long title is cut short in its cell.
  byId("table").onmouseover = ({ target }) => target.matches(".name > a") && (target.title = target.textContent);
  byId("groups")?.addEventListener("click", (event) => {
    const link = event.target.closest("a:not([target])");
    if (link) {
      event.preventDefault();
      narrowTo({ source: sources.find((source) => `#${source.element.id}` === link.hash) });
    } else if (event.target.matches("button")) {
      const group = Number(event.target.parentElement.dataset.group);
      narrowTo({ group: group === overview.group ? null : group });
    }
  });
  filter();
}
