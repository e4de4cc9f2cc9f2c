// Every test also fails on a console error, a dialog, or a request for anything but the report.
// The texts are invented.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "./browser.js";

const FERRY = "The vessel carries 240 passengers and 30 bicycles, and recharges in eleven minutes at a new terminal on the east quay.";
const BEES = "Roofs planted with native flowers attracted four times as many bees as roofs covered in sedum, and height mattered less than anybody had expected.";
const FOOTER = "Sign up for our weekly newsletter to receive stories like this one.";
const HEBREW = "המעבורת החשמלית הראשונה תתחיל לפעול בחודש אפריל, ותישא מאתיים וארבעים נוסעים בכל הפלגה.";
const MARKUP = '</script><b>bold</b><img src="planted.png" onerror="window.planted = 1"><script>window.planted = 1</script>';

const filler = (word, lines) => Array.from({ length: lines }, (_, line) => `${word}${line}`).join("\r\n");
const release = { id: "release", title: "Zebra release", date: "2025-02-03", text: `İ😀\0\r${FERRY}\r\n${filler("alpha", 90)}\r\n${BEES}` };
const story = { id: "story", title: "Middle story", date: "2025-03-01", text: `${BEES.replace("attracted", "drew")}\n\n${filler("beta", 90)}\n\n😀😀 ${FERRY}` };
const brief = { id: "brief", title: "Another brief", date: "2025-01-15", text: `${FERRY}\n\n${FOOTER}` };
const hostile = { id: MARKUP, title: MARKUP, date: MARKUP, url: "javascript:window.planted = 1", text: MARKUP };
const pair = (score, query, match) => ({ query: query.id, match: match.id, score, query_doc: query, match_doc: match });
const PAIRS = [
  pair(0.9, story, release),
  pair(0.7, brief, release),
  pair(0.6, hostile, { ...hostile, id: "9007199254740993", url: "https://news.example/a", text: `${MARKUP} <i>more` }),
  pair(0.45, { id: "he-1", text: HEBREW }, { id: "he-2", text: HEBREW }),
];

const folder = mkdtempSync(join(tmpdir(), "retold-"));
let browser;
before(async () => (browser = await launch()));
after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

function inReport(name, body, { pairs = PAIRS, hash = "", ...options } = {}) {
  test(name, async () => {
    const [file, footer] = [join(folder, "report.html"), join(folder, "footer.jsonl")];
    writeFileSync(footer, JSON.stringify({ text: FOOTER }));
    execFileSync("render-diff", ["--ignore", footer, "-o", file], { input: JSON.stringify(pairs) });
    const address = pathToFileURL(file).href;
    const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, ...options });
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
    await page.goto(address + hash);
    await body(page);
    await page.close();
    assert.deepEqual(faults, []);
  });
}

const listed = async (page) => (await page.locator("tbody tr:visible .rank").allTextContents()).map(Number);
const texts = (page, selector) => page.locator(selector).allTextContents();
const style = (locator, name) => locator.evaluate((element, name) => getComputedStyle(element)[name], name);
const opened = (page, number) => page.locator("#open-pair h2 b").getByText(`Pair ${number}`).waitFor();
const isInPane = (mark) =>
  mark.evaluate((element) => {
    const [own, pane] = [element, element.closest(".text")].map((box) => box.getBoundingClientRect());
    return own.top >= pane.top && own.top < pane.bottom;
  });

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
});

inReport("the search, the slider and the groups filter the table", async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("ZEBRA newsletter");
  assert.deepEqual(await listed(page), [2]);
  await page.getByRole("button", { name: "Show all" }).click();
  await page.locator("#threshold").fill("0.6");
  assert.deepEqual(await listed(page), [1, 2, 3]);
  await page.locator("#groups button").click();
  assert.deepEqual(await listed(page), [1, 2]);
  assert.equal(await page.getByRole("status").first().textContent(), "0.60");
  assert.deepEqual(await texts(page, "#listed"), ["2 of 4 pairs"]);
});

inReport("a passage shows its edits and leads to its counterpart", async (page) => {
  await page.locator("tbody").getByText("Middle story").click();
  await opened(page, 1);
  assert.deepEqual(await texts(page, "#open-pair .query mark"), [BEES.replace("attracted", "drew"), FERRY]);
  assert.deepEqual(await texts(page, "#open-pair .match mark"), [FERRY, BEES]);
  assert.deepEqual(await texts(page, "#open-pair .text .edit"), ["drew", "attracted"]);
  assert.match(await page.locator("#open-pair h2").textContent(), /2 passages · wording 9\d% alike/);

  const [ours, theirs] = ["query", "match"].map((side) => page.locator(`#open-pair .${side} mark`));
  const colours = await Promise.all([ours.last(), theirs.first(), theirs.last()].map((mark) => style(mark, "backgroundColor")));
  assert.equal(colours[0], colours[1]);
  assert.notEqual(colours[0], colours[2]);

  await ours.last().click();
  assert.deepEqual([await isInPane(theirs.first()), await isInPane(theirs.last())], [true, false]);
  await ours.first().press("Enter");
  assert.deepEqual([await isInPane(theirs.first()), await isInPane(theirs.last())], [false, true]);
  await page.locator("#open-pair .strip path", { hasText: "Passage 2" }).dispatchEvent("click");
  assert.deepEqual([await isInPane(ours.last()), await isInPane(theirs.first())], [true, true]);
});

inReport("the keyboard reaches pairs, passages and the word diff", async (page) => {
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("j", "j", "Enter");
  await opened(page, 2);
  await press("k", "n", "n");
  assert.deepEqual(await texts(page, "mark.current"), [FERRY, FERRY]);
  await press("j", "j", "d");
  assert.ok(page.url().endsWith("#pair-3-diff"));
  assert.deepEqual(await texts(page, "#open-pair .diff:visible :is(ins, del)"), ["<i>more"]);
  await press("Escape");
  await page.locator("#table").waitFor();
  assert.deepEqual(await texts(page, ":focus"), ["3"]);
});

inReport("markup in a document is text in every view", async (page) => {
  assert.deepEqual(await texts(page, "#open-pair .text.query, #open-pair h3"), [MARKUP, MARKUP, MARKUP]);
  await page.getByRole("button", { name: "Word diff" }).click();
  assert.deepEqual(await texts(page, "#open-pair .diff"), [`${MARKUP} <i>more`]);
  assert.equal(await page.locator("img, i, .text b, h3 b, td b, main script").count(), 0);
  assert.equal(await page.evaluate(() => window.planted), undefined);
  const links = await page.locator("a:not([href^='#'])").evaluateAll((all) => all.map((link) => link.href));
  assert.deepEqual([...new Set(links)], ["https://news.example/a"]);
}, { hash: "#pair-3" });

inReport("ignored text is grey", async (page) => {
  assert.deepEqual(await texts(page, "#open-pair .text .ignored"), [FOOTER]);
  const pane = page.locator("#open-pair .text.query");
  assert.notEqual(await style(pane.locator(".ignored"), "color"), await style(pane, "color"));
}, { hash: "#pair-2" });

inReport("a lone pair opens at once, and right-to-left text runs from the right", async (page) => {
  assert.equal(await style(page.locator("#open-pair .query mark"), "direction"), "rtl");
}, { pairs: PAIRS.slice(3) });

const long = filler("gamma", 15000).replaceAll("\r", "");
inReport("a long text is shown whole", async (page) => {
  assert.ok((await texts(page, "#open-pair .text.query"))[0] === `${long} ${FERRY}`);
  assert.ok(await isInPane(page.locator("#open-pair .query mark")));
}, { pairs: [pair(1, { id: "long", text: `${long} ${FERRY}` }, brief)] });

inReport("the colours follow the system, the button and the printer", async (page) => {
  const background = () => style(page.locator("body"), "backgroundColor");
  const dark = await background();
  await page.getByRole("button", { name: "Light" }).click();
  assert.notEqual(await background(), dark);
  await page.getByRole("button", { name: "Dark" }).click();
  assert.equal(await background(), dark);
  await page.emulateMedia({ media: "print" });
  assert.equal(await background(), "rgb(255, 255, 255)");
}, { colorScheme: "dark" });

inReport("printing with texts lays out every listed pair in full", async (page) => {
  await page.locator("#search").fill("zebra");
  await page.evaluate(() => void (window.print = () => {}));
  await page.getByRole("button", { name: "Print with texts" }).click();
  await page.emulateMedia({ media: "print" });
  const panes = page.locator("#printed-pairs .text:visible");
  assert.deepEqual(await panes.evaluateAll((all) => all.map((pane) => pane.scrollHeight - pane.clientHeight)), [0, 0, 0, 0]);
});

inReport("nothing is wider than a phone", async (page) => {
  const width = () => page.evaluate(() => document.documentElement.scrollWidth);
  assert.equal(await width(), 360);
  await page.getByRole("link", { name: "Open pair 3" }).click();
  await opened(page, 3);
  assert.equal(await width(), 360);
}, { viewport: { width: 360, height: 700 } });

inReport("without a script, links lead from the table to the marked passages", async (page) => {
  assert.deepEqual(await listed(page), [1, 2, 3, 4]);
  assert.equal(await page.locator("button:visible, input:visible").count(), 0);
  await page.getByRole("link", { name: "Open pair 1" }).click();
  await page.locator(":target a[href^='#at-']").nth(1).click();
  assert.deepEqual(await texts(page, ":target + mark:visible"), [BEES]);
}, { javaScriptEnabled: false });
