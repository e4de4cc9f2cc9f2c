// Navigation: shows the list or the view that the address names.

const VIEWS = new Map([[totals, DocumentView], [pairs, PairView], [clusters, ClusterView]]);
const REPORT_TITLE = document.title;

/** The list that was shown last, the open row's item and view, and the item that a pair was opened from. */
const shown = { list: lists[0], item: null, view: null, parent: null, scroll: 0 };

/** `#pair-12` and `#doc-12` go by their order in this report; the longer addresses hold in any. */
function itemAt(place) {
  const [, kind, key] = place.match(/^(pair|doc|cluster)-(x?[\da-f]+)\b/) ?? [];
  if (kind === "pair" && pairs[key - 1]) return pairs[key - 1];
  if (kind === "doc" && sources[key - 1]) return [...totals, ...clusters, ...pairs].find((item) => item.sources.includes(sources[key - 1]));
  return [...totals, ...clusters, ...pairs].find((item) => item.address === `${kind}-${key}`);
}

/** The items that j and k go through: a pair's fellows where it was opened from. */
function siblings() {
  const { item, parent } = shown;
  return parent ? (parent.pairs ?? parent.matches.map((match) => match.pair)) : item.list.listed;
}

function route() {
  address.read();
  const named = lists.find((list) => list.id === address.place);
  const item = itemAt(address.place) ?? (!address.place && pairs.length === 1 && !clusters.length ? pairs[0] : null);
  const before = shown.item;
  if (item && !before) shown.scroll = window.scrollY;
  byId("lists").hidden = Boolean(item);
  byId("viewer").hidden = !item;
  if (item) return openItem(item, before);

  Object.assign(shown, { list: named ?? lists[0], item: null, view: null, parent: null });
  byId("open").replaceChildren();
  showList(shown.list);
  if (address.place && !named) byId("listed").prepend("This report does not have what the link names. ");
  document.title = `${shown.list.title} · ${REPORT_TITLE}`;
  if (before?.list !== shown.list) return;
  window.scrollTo(0, shown.scroll);
  before.row.querySelector("a").focus();
}

function openItem(item, before) {
  const isPair = item.list.items === pairs;
  if (item !== before) {
    const opener = before?.list.items === pairs ? shown.parent : before;
    const isOwn = (opener?.pairs ?? opener?.matches.map((match) => match.pair))?.includes(item);
    Object.assign(shown, { item, view: new (VIEWS.get(item.list.items))(item), parent: isOwn ? opener : null });
    if (!before) item.list.update();
  }
  const { view, parent } = shown;
  view.show(address.place.endsWith("-diff"));
  if (item !== before) {
    const isStep = before?.list === item.list && byId("pager").contains(document.activeElement);
    byId("open").replaceChildren(view.element);
    window.scrollTo(0, 0);
    view.start(address.place.match(/-p(\d+)$/)?.[1]);
    if (!isStep) view.heading.focus({ preventScroll: true });
  }
  const [all, place] = [siblings(), siblings().indexOf(item)];
  document.title = `${view.title} · ${REPORT_TITLE}`;
  byId("back").href = address.of(parent?.address ?? item.list.id);
  byId("back").textContent = parent ? `Back to the ${parent.list.element.dataset.noun}` : `All ${item.list.element.dataset.noun}s`;
  byId("position").textContent = place < 0 ? "" : [place + 1, all.length].map(grouped).join(" of ");
  byId("previous").disabled = place <= 0;
  byId("next").disabled = place + 1 === all.length;
  byId("switch").hidden = !isPair || item.diff === null;
  byId("stepper").hidden = item.list.items === clusters;
  byId("show-passages").ariaPressed = !view.asDiff;
  byId("show-diff").ariaPressed = Boolean(view.asDiff);
}

/** Goes to an item without a new history entry, so that Back leads to where the first was opened. */
function turnTo(item, asDiff) {
  if (!item) return;
  history.replaceState(null, "", address.of(`${item.address}${asDiff ? "-diff" : ""}`));
  route();
}

function stepRow(direction) {
  const { item, view, list } = shown;
  if (item) return turnTo(siblings()[siblings().indexOf(item) + direction], view.asDiff);
  const place = list.listed.findIndex(({ row }) => row.contains(document.activeElement));
  list.listed[place + direction]?.row.querySelector("a").focus();
}

const KEYS = {
  "/": () => !shown.view && byId("search").focus(),
  j: () => stepRow(1),
  k: () => stepRow(-1),
  n: () => shown.view?.step(1),
  p: () => shown.view?.step(-1),
  d: () => shown.item?.diff && turnTo(shown.item, !shown.view.asDiff),
  Escape: () => shown.view && byId("back").click(),
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.id === "search") {
    if (event.key === "Enter") {
      event.preventDefault();
      stepRow(1);
    }
    return;
  }
  // On a keyboard without Latin letters, the key's place stands for the letter.
  const key = /^[^\x00-\x7f]$/.test(event.key) ? event.code.replace("Key", "").toLowerCase() : event.key;
  if (!Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  KEYS[key]();
}

function startTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  system.onchange = () => (byId("theme").textContent = isDark() ? "Light" : "Dark");
  byId("theme").onclick = () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    system.onchange();
  };
  system.onchange();
}

function printListed() {
  const View = VIEWS.get(shown.list.items);
  for (const item of shown.list.listed) byId("printed").append(new View(item).show(false).element);
  window.print();
}

startTheme();
byId("print").onclick = () => window.print();
if (lists.length) {
  // The targets of the links for readers without a script would make the page jump.
  byId("passage-lists").remove();
  for (const list of lists) list.element.id = `${list.id}-list`;
  history.scrollRestoration = "manual";
  startLists(() => shown.list);
  byId("previous").onclick = KEYS.k;
  byId("next").onclick = KEYS.j;
  byId("previous-passage").onclick = KEYS.p;
  byId("next-passage").onclick = KEYS.n;
  byId("show-passages").onclick = () => turnTo(shown.item, false);
  byId("show-diff").onclick = () => turnTo(shown.item, true);
  byId("print-listed").onclick = printListed;
  window.onafterprint = () => byId("printed").replaceChildren();
  window.onhashchange = route;
  document.onkeydown = onKey;
  route();
}
