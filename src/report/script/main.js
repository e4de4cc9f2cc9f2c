// Navigation: shows the list or the view that the address names.

const VIEWS = new Map([[totals, DocumentView], [pairs, PairView], [clusters, ClusterView]]);
const REPORT_TITLE = document.title;

/** The list that was shown last, the open item and its view, and the item and view that a pair was opened from. */
const shown = { list: null, item: null, view: null, opener: null };

/** An address holds in any report that has the same ids and texts. */
function itemAt(place) {
  const [own] = place.match(/^(pair|doc|cluster)-x[\da-f]+/) ?? [];
  if (own) return [totals, clusters, pairs].flat().find((item) => item.address === own);
  if (data.isEvidence) return totals[0];
  return !place && pairs.length === 1 && !clusters.length && totals.every((total) => total.matches.length) ? pairs[0] : null;
}

/** The items that j and k go through, in the order of the list or the view that the open item belongs to. */
function siblings() {
  return shown.opener?.view.pairs ?? shown.item.list.listed;
}

/** Notes how far the page and its panes are scrolled, and what has the focus, in the list or the view that is about to be left. */
function rememberPlace() {
  const left = shown.view ?? shown.list;
  if (!left) return;
  const panes = [...left.element.querySelectorAll(".text, .aside")].map((pane) => [pane, pane.scrollTop]);
  left.place = { page: window.scrollY, panes, focus: document.activeElement };
}

function restorePlace({ place }) {
  for (const [pane, scrollTop] of place?.panes ?? []) pane.scrollTop = scrollTop;
  window.scrollTo(0, place?.page ?? 0);
}

function route() {
  rememberPlace();
  address.read();
  setAside.follow();
  const item = itemAt(address.place);
  byId("lists").hidden = Boolean(item);
  byId("viewer").hidden = !item;
  if (item) openItem(item);
  else openList(lists.find((list) => list.id === address.place));
}

/** Without a list that the address has `named`, it opens the first. */
function openList(named) {
  const list = named ?? lists[0];
  const isReturn = shown.item || (shown.list !== list && !document.activeElement.matches(".tabs a"));
  const last = [shown.opener?.item, shown.item, list.opened].find((item) => item?.list === list);
  Object.assign(shown, { list, item: null, view: null, opener: null });
  byId("open").replaceChildren();
  showList(list);
  if (address.place && !named) byId("listed").prepend("This report does not have what the link names. ");
  document.title = `${list.title} · ${REPORT_TITLE}`;
  if (!isReturn) return;
  const row = list.listed.indexOf(last);
  list.draw(row + ROWS_AT_A_TIME);
  restorePlace(list);
  list.focus(row);
}

function openItem(item) {
  const [before, isPair, asDiff] = [{ ...shown }, item.list.items === pairs, address.place.endsWith("-diff")];
  item.list.update();
  if (item === before.item) {
    shown.view.show(asDiff);
  } else if (item === before.opener?.item) {
    Object.assign(shown, { item, view: before.opener.view, opener: null });
    returnTo(before.opener, before.item);
  } else {
    const opener = before.item?.list.items === pairs ? before.opener : before.item && { item: before.item, view: before.view, firstPair: item };
    const isStep = before.item?.list === item.list && byId("pager").contains(document.activeElement);
    const view = new (VIEWS.get(item.list.items))(item);
    Object.assign(shown, { item, view, opener: opener?.view.pairs.includes(item) ? opener : null });
    byId("open").replaceChildren(view.show(asDiff).element);
    window.scrollTo(0, 0);
    view.start(address.place.match(/-p(\d+)$/)?.[1]);
    if (!isStep) view.heading.focus({ preventScroll: true });
  }
  const { view, opener } = shown;
  const [all, place] = [siblings(), siblings().indexOf(item)];
  document.title = `${view.title} · ${REPORT_TITLE}`;
  address.link(byId("back"), opener?.item.address ?? (data.isEvidence ? totals[0].address : item.list.id));
  byId("back").textContent = opener ? `Back to the ${opener.item.list.noun}` : data.isEvidence ? "Back" : `All ${item.list.noun}s`;
  byId("pager").hidden = data.isEvidence && !isPair;
  byId("position").textContent = place < 0 ? "" : [place + 1, all.length].map(grouped).join(" of ");
  byId("previous").disabled = place <= 0;
  byId("next").disabled = place + 1 === all.length;
  byId("switch").hidden = !item.diff;
  byId("stepper").hidden = item.list.items === clusters;
  byId("show-passages").ariaPressed = !view.asDiff;
  byId("show-diff").ariaPressed = Boolean(view.asDiff);
}

/** Shows again, as it was left, the `view` from which a `firstPair` was opened. The reader may have paged on to another `pair`. */
function returnTo({ view, firstPair }, pair) {
  byId("open").replaceChildren(view.show().element);
  address.updateLinks();
  restorePlace(view);
  const isAsLeft = pair === firstPair && view.element.contains(view.place.focus) && view.place.focus !== view.heading;
  (isAsLeft ? view.place.focus : view.linkTo(pair)).focus({ preventScroll: pair === firstPair });
}

/** Goes to an item without a new history entry, so that Back leads to where the first was opened. */
function turnTo(item, asDiff) {
  if (!item) return;
  history.replaceState(null, "", address.of(`${item.address}${asDiff ? "-diff" : ""}`));
  route();
}

function stepRow(direction) {
  const { item, view, list } = shown;
  if (item) turnTo(siblings()[siblings().indexOf(item) + direction], view.asDiff);
  else list.focus(list.focused + direction);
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
  if (event.target.id === "benchmark") return;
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
  history.scrollRestoration = "manual";
  startLists();
  byId("save").onclick = () => shown.list.save();
  byId("previous").onclick = KEYS.k;
  byId("next").onclick = KEYS.j;
  byId("previous-passage").onclick = KEYS.p;
  byId("next-passage").onclick = KEYS.n;
  byId("show-passages").onclick = () => turnTo(shown.item, false);
  byId("show-diff").onclick = () => turnTo(shown.item, true);
  byId("print-listed").onclick = printListed;
  window.onbeforeprint = () => void (shown.item ?? shown.list.draw(Infinity));
  window.onafterprint = () => byId("printed").replaceChildren();
  window.onhashchange = route;
  document.onkeydown = onKey;
  route();
}
