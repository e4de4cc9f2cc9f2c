// The filters of the lists, and the controls that set them.

const FILTER_SETTINGS = ["q", "min", "group", "with", "from", "benchmark"];

/** Where a search finds a row: in its own documents, or in the details of the main match that it names. */
function hitOfRow(pattern, item) {
  const main = documents[cellOf(item, "main")];
  return placeOfHit(pattern, item.documents, main ? [main] : []);
}

/** The filters that the address asks of a list, each with its name and its test. */
function filtersOf(list) {
  const [patterns, least, group] = [searchPatterns(), Number(address.get("min")), Number(address.get("group"))];
  const [isPairs, member] = [list.items === pairs, documents.find(({ key }) => key === address.get("with"))];
  const [publisher, benchmark] = [publishers.find(({ name }) => name === address.get("from")), address.get("benchmark")];
  const pairsOf = (item) => item.matches?.map((match) => match.pair) ?? [item];
  return [
    patterns.length && [`with ${address.get("q").trim()}`, (item) => patterns.every((pattern) => hitOfRow(pattern, item))],
    isPairs && least && [`scoring ${least.toFixed(2)} or more`, (pair) => (cellOf(pair, "score") ?? 1) >= least],
    isPairs && group && [`in group ${group}`, (pair) => pair.group === group],
    isPairs && member && [`of ${member.name}`, (pair) => pair.documents.includes(member)],
    list.items !== publishers && publisher && [`from ${publisher.name}`, (item) => item.documents.some((one) => one.publisher === publisher)],
    benchmark && [`in ${benchmark}`, (item) => pairsOf(item).some((pair) => cellOf(pair, "benchmark") === benchmark)],
  ].filter(Boolean);
}

function showList(list) {
  list.update();
  list.draw();
  for (const other of lists) other.element.hidden = other !== list;
  document.querySelectorAll(".tabs a").forEach((tab, index) => {
    address.link(tab, lists[index].id).ariaCurrent = lists[index] === list ? "page" : null;
  });
  const [all, aside] = [counted(list.items.length, list.noun), list.items === pairs ? 0 : totals.flatMap((total) => setAside.of(total)).length];
  const count = list.filters.length ? `${grouped(list.listed.length)} of ${all}: ${list.filters.join(", ")}` : all;
  byId("listed").textContent = aside ? `${count}; ${grouped(aside)} set aside` : count;
  byId("clear").hidden = !list.filters.length;
  byId("print-listed").hidden = list.items === publishers;
  if (byId("search").value !== address.get("q")) byId("search").value = address.get("q");
  if (byId("benchmark")) byId("benchmark").value = address.get("benchmark");
  if (list.items !== pairs) return;
  if (byId("scores")) showThreshold();
  if (byId("groups")) showGroups();
}

function showThreshold() {
  const threshold = Number(address.get("min") || byId("threshold").min);
  byId("threshold").value = threshold;
  byId("threshold-value").value = threshold.toFixed(2);
  for (const bar of document.querySelectorAll(".histogram li:not(:last-child)")) {
    bar.classList.toggle("below", Number(bar.dataset.to) <= threshold);
  }
}

function filter(changes) {
  address.set(changes);
  showList(lists.find((list) => !list.element.hidden));
}

function showGroups() {
  const panel = byId("groups").querySelector("ol");
  if (!panel.firstChild) data.groups.forEach((group, index) => panel.append(makeGroup(group, String(index + 1))));
  [...panel.children].forEach((item, index) => (item.firstChild.ariaPressed = index + 1 === Number(address.get("group"))));
}

function makeGroup(group, number) {
  const members = group.documents.map((member) => documents[member]);
  const onclick = () => filter({ group: number !== address.get("group") && number, with: "" });
  const button = make("button", { type: "button", title: `List only the pairs of group ${number}`, onclick }, counted(group.pairs, "pair"));
  const summary = make("summary", {}, make("b", {}, counted(members.length, "document")), " ", makeLine("bdi", members[0].name));
  const makeMember = (member) => make("li", {}, address.link(makeLine("a", member.name), `pairs?group=&with=${member.key}`), member.makeDetails());
  const details = make("details", {}, summary, make("ul"));
  details.addEventListener("toggle", () => members.forEach((member) => details.lastChild.append(makeMember(member))), { once: true });
  return make("li", {}, button, details);
}

function startLists() {
  byId("search").oninput = () => filter({ q: byId("search").value });
  byId("benchmark")?.addEventListener("change", () => filter({ benchmark: byId("benchmark").value }));
  byId("clear").onclick = () => {
    filter(Object.fromEntries(FILTER_SETTINGS.map((name) => [name, ""])));
    byId("search").focus();
  };
  const slider = byId("threshold");
  slider?.addEventListener("input", () => filter({ min: slider.valueAsNumber > Number(slider.min) && slider.value }));
  const dated = publishers.flatMap(momentsOf);
  if (!dated.length) return;
  publishers[0].list.table.before(make("div", { className: "card chart" }, ...timelineWithAxis(dated, clusters.length ? "printing" : "document")));
}
