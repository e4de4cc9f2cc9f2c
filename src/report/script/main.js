// Navigation: the address names the open pair and its view, so it can be linked to.

let view = null;
let overviewScroll = 0;

function address(pair, asDiff) {
  return `#pair-${pair.number}${asDiff ? "-diff" : ""}`;
}

function route() {
  const [, number, diff] = location.hash.match(/^#pair-(\d+)(-diff)?$/) ?? [];
  const pair = pairs[number - 1] ?? (pairs.length === 1 ? pairs[0] : null);
  const before = view?.pair;
  if (pair && !before) overviewScroll = window.scrollY;
  byId("pairs").hidden = Boolean(pair);
  byId("viewer").hidden = !pair;

  if (!pair) {
    view = null;
    byId("open-pair").replaceChildren();
    if (before) window.scrollTo(0, overviewScroll);
    before?.row.querySelector("a").focus();
    return;
  }
  if (pair !== before) view = new PairView(pair);
  view.show(Boolean(diff));
  if (pair !== before) {
    byId("open-pair").replaceChildren(view.element);
    view.revealFirst();
    window.scrollTo(0, 0);
    if (!before) view.heading.focus({ preventScroll: true });
  }
  const place = overview.listed.indexOf(pair);
  byId("position").textContent = place < 0 ? "" : [place + 1, overview.listed.length].map(grouped).join(" of ");
  byId("previous").disabled = place <= 0;
  byId("next").disabled = place + 1 === overview.listed.length;
  byId("show-passages").setAttribute("aria-pressed", !diff);
  byId("show-diff").setAttribute("aria-pressed", Boolean(diff));
}

/** Goes to a pair without a new history entry, so that Back always leads to the table. */
function turnTo(pair, asDiff) {
  if (!pair) return;
  history.replaceState(null, "", address(pair, asDiff));
  route();
}

function stepPair(direction) {
  const { listed } = overview;
  if (view) return turnTo(listed[listed.indexOf(view.pair) + direction], view.asDiff);
  const place = listed.findIndex((pair) => pair.row.contains(document.activeElement));
  listed[place + direction]?.row.querySelector("a").focus();
}

const KEYS = {
  "/": () => !view && byId("search").focus(),
  j: () => stepPair(1),
  k: () => stepPair(-1),
  n: () => view?.step(1),
  p: () => view?.step(-1),
  d: () => view && turnTo(view.pair, !view.asDiff),
  Escape: () => view && byId("back").click(),
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.id === "search") {
    if (event.key === "Enter") {
      event.preventDefault();
      stepPair(1);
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
  for (const pair of overview.listed) byId("printed-pairs").append(new PairView(pair).show(false).element);
  window.print();
}

startTheme();
byId("print").onclick = () => window.print();
if (pairs.length) {
  // The targets of the links for readers without a script would make the page jump.
  byId("passage-lists").remove();
  history.scrollRestoration = "manual";
  startOverview();
  byId("pager").hidden = pairs.length === 1;
  byId("previous").onclick = KEYS.k;
  byId("next").onclick = KEYS.j;
  byId("show-passages").onclick = () => turnTo(view.pair, false);
  byId("show-diff").onclick = () => turnTo(view.pair, true);
  byId("print-listed").onclick = printListed;
  window.onafterprint = () => byId("printed-pairs").replaceChildren();
  window.onhashchange = route;
  document.onkeydown = onKey;
  route();
}
