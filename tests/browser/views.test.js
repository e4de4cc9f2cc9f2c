import assert from "node:assert/strict";
import axe from "axe-core";
import { BEES, FERRY, FOOTER, inReport, listed, opened, press, run, style, tabTo, texts } from "./support.js";

const TIDES = "The highest tides of the month come when the Sun and the Moon stand in one line and pull the same way.";
const OWN = "Nothing in this sentence of mine was taken from anywhere else 😀 at all.";
const DOCUMENTS = [
  { id: "essay", author: "Second", date: "2025-03-01", hidden_text: true, text: `${FERRY} ${OWN} ${BEES} “${TIDES}” ${FOOTER}` },
  { id: "ferry", author: "First", date: "2025-01-01", text: `${FERRY} It is blue.` },
  { id: "both", author: "First", date: "2025-02-01", text: `${BEES.replace("native", "nаtive")} ${"Something else. ".repeat(9)}${FERRY}` },
  { id: "tides", author: "Third", date: "2024-02-01", text: `As is well known: ${TIDES}` },
];
const SEARCH = "passages --self --ignore footer.jsonl";
const essays = { records: DOCUMENTS, line: `${SEARCH} --with-docs - | render-diff` };
const printings = {
  records: ["1870-05-01", "1850", "1860-01-09"].map((date, id) => ({ id, date, source: `Paper ${id}`, text: `${id} ${FERRY.replace("eleven", `e${id}even`)} ${BEES}` })),
  line: "reprints | render-diff",
};
const totals = () => run(`${SEARCH} --totals -`, DOCUMENTS).trim().split("\n").map((line) => JSON.parse(line));
const percent = (share) => `${Math.round(100 * share)}%`;

inReport("the first screen has each document's total and main source, as --totals does", async (page) => {
  const expected = totals().sort((a, b) => b.coverage - a.coverage);
  assert.deepEqual(await texts(page, "tbody:visible .total"), expected.map((total) => percent(total.coverage)));
  assert.deepEqual(await texts(page, "tbody:visible .title"), expected.flatMap((total) => [total.query, total.sources[0].match]));
  assert.deepEqual([...new Set(await texts(page, "tbody:visible .flag"))].sort(), ["hidden text", "look-alike letters"]);
}, essays);

inReport("a document shows its sources, which add up, and one can be set aside by keyboard", async (page) => {
  const [total] = totals();
  await press(page, "/");
  await page.keyboard.type("essay");
  await press(page, "Enter", "Enter");
  await opened(page, "essay");
  const shown = async () => (await texts(page, "#open .sum b, #open .sources li:visible .figure")).map((figure) => parseInt(figure) || 0);
  assert.deepEqual(await texts(page, "#open .sources a"), ["both", "tides", "ferry"]);
  const [sum, ...parts] = await shown();
  assert.deepEqual([`${sum}%`, parts.reduce((a, b) => a + b), parts[2]], [percent(total.coverage), sum, 0]);
  assert.deepEqual(await texts(page, "#open .text"), [DOCUMENTS[0].text]);
  assert.deepEqual(await texts(page, "#open .text :is(.quoted, .ignored)"), [`“${TIDES}”`, FOOTER]);
  const marks = page.locator("#open .text mark");
  const colours = await Promise.all([0, 1, 2].map((at) => style(marks.nth(at), "backgroundColor")));
  assert.deepEqual([colours[0] === colours[1], colours[0] === colours[2]], [true, false]);

  await tabTo(page, "input[type=checkbox]");
  await press(page, "Space");
  const counted = [...DOCUMENTS[0].text].length - FOOTER.length - 1;
  const [less, , , ferry] = await shown();
  assert.equal(`${less}%`, percent((FERRY.length + TIDES.length + 2) / counted));
  assert.ok(Math.abs(ferry - (100 * FERRY.length) / counted) < 1);

  await press(page, "n", "Enter");
  await page.locator("#open .pair").waitFor();
  assert.deepEqual([await texts(page, "#open h3"), await texts(page, "mark.current")], [["essay", "ferry"], [FERRY, FERRY]]);
  await press(page, "Escape");
  await opened(page, "essay");
  assert.equal((await shown())[0], less);
  await press(page, "Escape");
  await page.locator("table:visible").waitFor();
}, essays);

inReport("a total counts the pairs beyond the limit too", async (page) => {
  const [total] = totals();
  await page.locator("tbody:visible td.name:nth-child(3)").getByText("essay").click();
  await opened(page, "essay");
  assert.deepEqual(await texts(page, "#open .sum b"), [percent(total.coverage)]);
  assert.match((await texts(page, "#open .beyond"))[0], /^2 more sources/);
}, { ...essays, line: `${essays.line} --limit 1`, hash: "#documents" });

inReport("the table by source tells who was first, and leads to its documents", async (page) => {
  await tabTo(page, ".tabs a:last-child");
  await press(page, "Enter");
  await page.locator(".chart:visible").waitFor();
  const first = await texts(page, "tbody:visible tr:first-child td:not(.coverage)");
  assert.deepEqual(first, ["1", "First", "2", "2", "0", ""]);
  await press(page, "j", "Enter");
  await page.getByText("2 of 4 documents: from First").waitFor();
}, essays);

inReport("reprints open on their texts, each with its printings in date order", async (page) => {
  assert.deepEqual([await listed(page), await texts(page, "tbody:visible .date")], [[1], ["1850", "1870-05-01"]]);
  await press(page, "j", "Enter");
  await opened(page, "Text 1");
  assert.deepEqual(await texts(page, "#open .printings .date"), ["1850", "1860-01-09", "1870-05-01"]);
  assert.equal(await page.locator("#open .bars").getAttribute("aria-label"), "3 dates, from 1850 to 1870");
  await press(page, "n", "n", "Enter");
  await page.locator("#open .pair").waitFor();
  assert.deepEqual(await texts(page, "#open .text .edit"), ["e0even", "e1even"]);
  await press(page, "Escape");
  await opened(page, "Text 1");
}, printings);

/** Goes through every list and view of a report. */
async function everyView(page, places, each) {
  for (const place of places) {
    await page.evaluate((place) => new Promise((done) => (addEventListener("hashchange", done, { once: true }), (location.hash = place))).then(() => {}), place);
    await each(place);
  }
}

for (const [name, report, places] of [
  ["documents", essays, ["documents?q=ferry", "pairs", "sources", "doc-1", "pair-1", "pair-2-diff"]],
  ["reprints", printings, ["clusters", "doc-1"]],
]) {
  inReport(`axe-core finds no serious fault in a report of ${name}, light or dark`, async (page) => {
    await page.evaluate(axe.source);
    await everyView(page, places, async (place) => {
      for (const theme of ["light", "dark"]) {
        const faults = await page.evaluate(async (theme) => {
          document.documentElement.dataset.theme = theme;
          const { violations } = await window.axe.run({ resultTypes: ["violations"] });
          const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
          return serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
        }, theme);
        assert.deepEqual(faults, [], `${place}, ${theme}`);
      }
    });
  }, report);

  inReport(`a report of ${name} fits a phone, with controls large enough to touch`, async (page) => {
    await everyView(page, places, async (place) => {
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 390), place);
      const boxes = await page.locator(".toolbar :is(button, .button):visible").evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));
      assert.ok(boxes.length && boxes.every(({ width, height }) => Math.min(width, height) >= 36), place);
    });
  }, { ...report, viewport: { width: 390, height: 700 } });
}
