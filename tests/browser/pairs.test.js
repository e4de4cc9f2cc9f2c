import assert from "node:assert/strict";
import { BEES, FERRY, FOOTER, HEBREW, MARKUP, PAIRS, brief, filler, pair } from "./support.js";
import { inReport, isInPane, listed, opened, press, style, tabTo, texts } from "./support.js";

inReport("the table sorts by any column, both ways", async (page) => {
  const sorted = async (name) => {
    await page.getByRole("button", { name: new RegExp(`^${name}\\W*$`) }).click();
    return listed(page);
  };
  assert.deepEqual(await listed(page), [1, 2, 3, 4]);
  assert.deepEqual(await sorted("Score"), [4, 3, 2, 1]);
  assert.deepEqual(await sorted("Query"), [3, 2, 4, 1]);
  assert.deepEqual(await sorted("Query"), [1, 4, 2, 3]);
  assert.deepEqual((await sorted("Query date")).slice(0, 2), [2, 1]);
  assert.deepEqual(await sorted("Match coverage"), [4, 3, 1, 2]);
}, { hash: "#pairs" });

inReport("the search, the slider and the groups filter the table", async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("ZEBRA newsletter");
  assert.deepEqual(await listed(page), [2]);
  await page.getByRole("button", { name: "Show all" }).click();
  await page.locator("#threshold").fill("0.6");
  assert.deepEqual(await listed(page), [1, 2, 3]);
  await page.locator("#groups button").click();
  assert.deepEqual(await listed(page), [1, 2]);
  assert.deepEqual(await texts(page, "#listed"), ["2 of 4 pairs: scoring 0.60 or more, in group 1"]);
  await page.locator("#search").fill("המעבורת");
  assert.match((await texts(page, "#listed"))[0], /^0 of 4 pairs: .*in group 1$/);
  assert.ok(await page.locator("#groups button[aria-pressed=true]").isVisible());
}, { hash: "#pairs" });

inReport("a passage shows its edits and leads to its counterpart", async (page) => {
  await page.locator("tbody:visible").getByText("Middle story").click();
  await opened(page, "Pair 1");
  assert.deepEqual(await texts(page, "#open .query mark"), [BEES.replace("attracted", "drew"), FERRY]);
  assert.deepEqual(await texts(page, "#open .match mark"), [FERRY, BEES]);
  assert.deepEqual(await texts(page, "#open .text .edit"), ["drew", "attracted"]);
  assert.match(await page.locator("#open h2").textContent(), /2 passages: 1 verbatim, 1 edited/);

  const [ours, theirs] = ["query", "match"].map((side) => page.locator(`#open .${side} mark`));
  const colours = await Promise.all([ours.last(), theirs.first(), theirs.last()].map((mark) => style(mark, "backgroundColor")));
  assert.equal(colours[0], colours[1]);
  assert.notEqual(colours[0], colours[2]);

  await ours.last().click();
  assert.deepEqual([await isInPane(theirs.first()), await isInPane(theirs.last())], [true, false]);
  await ours.first().press("Enter");
  assert.deepEqual([await isInPane(theirs.first()), await isInPane(theirs.last())], [false, true]);
  await page.locator("#open .strip path", { hasText: "Passage 2" }).dispatchEvent("click");
  assert.deepEqual([await isInPane(ours.last()), await isInPane(theirs.first())], [true, true]);
}, { hash: "#pairs" });

inReport("the keyboard reaches pairs, passages and the word diff", async (page) => {
  await press(page, "j", "j", "Enter");
  await opened(page, "Pair 2");
  await press(page, "k", "n", "n");
  assert.deepEqual(await texts(page, "mark.current"), [FERRY, FERRY]);
  await press(page, "j", "j", "d");
  await opened(page, "Pair 3");
  assert.deepEqual(await texts(page, "#open .diff:visible :is(ins, del)"), ["<i>more"]);
  await press(page, "Escape");
  await page.locator("table:visible").waitFor();
  assert.deepEqual(await texts(page, ":focus"), ["3"]);
}, { hash: "#pairs" });

inReport("markup in a document is text in every view", async (page) => {
  assert.deepEqual(await texts(page, "#open .text.query, #open h3"), [MARKUP, MARKUP, MARKUP]);
  await page.getByRole("button", { name: "Word diff" }).click();
  assert.deepEqual(await texts(page, "#open .diff"), [`${MARKUP} <i>more`]);
  assert.equal(await page.locator("img, i, .text b, h3 b, td b, main script").count(), 0);
  assert.equal(await page.evaluate(() => window.planted), undefined);
  const links = await page.locator("a:not([href^='#'])").evaluateAll((all) => all.map((link) => link.href));
  assert.deepEqual([...new Set(links)], ["https://news.example/a"]);
}, { hash: "#pair-3" });

inReport("ignored text is grey", async (page) => {
  assert.deepEqual(await texts(page, "#open .text .ignored"), [FOOTER]);
  const pane = page.locator("#open .text.query");
  assert.notEqual(await style(pane.locator(".ignored"), "color"), await style(pane, "color"));
}, { hash: "#pair-2" });

inReport("a lone pair opens at once, and right-to-left text runs from the right", async (page) => {
  assert.equal(await style(page.locator("#open .query mark").first(), "direction"), "rtl");
}, { records: PAIRS.slice(3) });

const long = filler("gamma", 15000).replaceAll("\r", "");
inReport("a long text is shown whole", async (page) => {
  assert.ok((await texts(page, "#open .text.query"))[0] === `${long} ${FERRY}`);
  assert.ok(await isInPane(page.locator("#open .query mark")));
}, { records: [pair(1, { id: "long", text: `${long} ${FERRY}` }, brief)] });

inReport("the colours follow the system, the button and the printer", async (page) => {
  const background = () => style(page.locator("body"), "backgroundColor");
  const dark = await background();
  await page.getByRole("button", { name: "Light" }).click();
  assert.notEqual(await background(), dark);
  await page.getByRole("button", { name: "Dark" }).click();
  assert.equal(await background(), dark);
  await page.emulateMedia({ media: "print" });
  assert.equal(await background(), "rgb(255, 255, 255)");
}, { colorScheme: "dark", emulates: true });

inReport("printing with texts lays out every listed pair in full", async (page) => {
  await page.locator("#search").fill("zebra");
  await page.evaluate(() => void (window.print = () => {}));
  await page.getByRole("button", { name: "Print with texts" }).click();
  await page.emulateMedia({ media: "print" });
  const panes = page.locator("#printed .text:visible");
  assert.deepEqual(await panes.evaluateAll((all) => all.map((pane) => pane.scrollHeight - pane.clientHeight)), [0, 0, 0, 0]);
}, { hash: "#pairs", emulates: true });

inReport("nothing is wider than a phone", async (page) => {
  const width = () => page.evaluate(() => document.documentElement.scrollWidth);
  assert.ok((await width()) <= 360);
  await page.getByRole("link", { name: "Open pair 3" }).click();
  await opened(page, "Pair 3");
  assert.ok((await width()) <= 360);
}, { viewport: { width: 360, height: 700 }, hash: "#pairs" });

inReport("without a script, links lead from the table to the marked passages", async (page) => {
  assert.deepEqual(await listed(page), [1, 2, 3, 4, 1, 2, 3, 4]);
  assert.equal(await page.locator("button:visible, input:visible").count(), 0);
  await page.getByRole("link", { name: "Open pair 1" }).click();
  await page.locator(":target a[href^='#at-']").nth(1).click();
  assert.deepEqual(await texts(page, ":target + mark:visible"), [BEES]);
}, { javaScriptEnabled: false, emulates: true });

inReport("with the focus on a passage, other keys keep their meaning", async (page) => {
  await tabTo(page, ".query mark");
  const cancelled = await page.locator(":focus").evaluate((mark) =>
    ["c", "f"].map((key) => !mark.dispatchEvent(new KeyboardEvent("keydown", { key, ctrlKey: true, bubbles: true, cancelable: true }))),
  );
  assert.deepEqual(cancelled, [false, false]);
  await press(page, "Tab");
  assert.deepEqual(await texts(page, ":focus"), [FERRY]);
}, { hash: "#pair-1" });

const passage = (kind, start, end) => ({ query_start: start, query_end: end, match_start: start, match_end: end, kind });
const overlapping = [passage("verbatim", 4, 18), passage("edited", 4, 40), passage("summary", 10, 80)];
inReport("a verbatim passage shows through those that overlap it, and each kind has its own look", async (page) => {
  const marks = ["verbatim", "edited", "summary"].map((kind) => page.locator(`#open .text.query mark.${kind}`));
  assert.equal((await marks[0].allTextContents()).join(""), FERRY.slice(4, 18));
  assert.equal(new Set(await Promise.all(marks.map((mark) => style(mark.first(), "backgroundColor")))).size, 3);
  assert.deepEqual(await texts(page, "header.query .role b"), [`${Math.round((100 * 36) / FERRY.length)}%`]);
}, { records: [{ ...pair(1, { id: "a", text: FERRY }, { id: "b", text: FERRY }), passages: overlapping }] });

const retold = "😀 Sedum drew few bees, but a roof of native flowers had many.";
const rewording = { query_start: 2, query_end: [...retold].length, match_start: 0, match_end: BEES.length, kind: "reworded", score: 0.4, rarity: 61.7 };
const reworded = { records: [{ ...pair(1, { id: "a", text: retold }, { id: "b", text: BEES }), passages: [rewording] }] };
inReport("a reworded passage has its own mark, with the shared words picked out and no edits", async (page) => {
  assert.deepEqual(await texts(page, "#open .text.query mark.reworded .shared-word"), ["Sedum", "bees", "roof", "native", "flowers", "many"]);
  assert.deepEqual(await texts(page, "#open .text.match .shared-word"), ["Roofs", "native", "flowers", "many", "bees", "roofs", "sedum"]);
  assert.deepEqual(await texts(page, "#open .text :is(.edit, .gap)"), []);
  assert.match(await page.locator("#open h2").textContent(), /1 passage: 1 reworded/);
  assert.deepEqual(await page.locator("#open .strip title").allTextContents(), ["Passage 1, reworded, score 0.40, rarity 62 bits"]);
  const keys = ["verbatim", "edited", "reworded", "summary"].map((kind) => page.locator(`#open .legend mark.${kind}`));
  assert.equal(new Set(await Promise.all(keys.map((key) => style(key, "backgroundColor")))).size, 4);
}, reworded);

inReport("a total says how much of it is reworded, until that match is set aside", async (page) => {
  assert.deepEqual(await texts(page, "#open .sum"), ["97% shared with 1 document (97% reworded)"]);
  assert.equal((await texts(page, "#open .text .shared-word")).join(" "), "Sedum bees roof native flowers many");
  await page.locator("#open .sources input").first().click();
  assert.deepEqual(await texts(page, "#open .sum"), ["0% shared, with 1 set aside"]);
}, { records: [...reworded.records, PAIRS[3]], hash: "#doc-2" });

inReport("text that only moved is not called new", async (page) => {
  assert.deepEqual(await texts(page, "#open .diff :is(ins, del):not(.moved)").then((all) => all.join("").trim()), "");
  assert.equal((await texts(page, "#open .diff ins.moved")).join("").trim(), FERRY);
}, { records: [pair(1, { id: "a", text: `${FERRY} ${BEES}` }, { id: "b", text: `${BEES} ${FERRY}` })], hash: "#pair-1-diff" });

inReport("a tiny share is not rounded up", async (page) => {
  assert.deepEqual(await texts(page, "header.query .role b"), ["<1%"]);
}, { records: [pair(1, { id: "long", text: `${long} ${FERRY}` }, brief)] });

const mixed = { text: `Harbour Transit ${HEBREW}\nAn English line with one word, שלום.` };
inReport("a paragraph runs as most of its letters do", async (page) => {
  const blocks = page.locator("#open .text.query .block");
  assert.deepEqual([await style(blocks.first(), "direction"), await style(blocks.last(), "direction")], ["rtl", "ltr"]);
}, { records: [pair(1, { id: "a", ...mixed }, { id: "b", ...mixed })] });
