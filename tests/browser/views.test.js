import assert from "node:assert/strict";
import axe from "axe-core";
import { BEES, FERRY, FOOTER, addressIn, filler, inReport, listed, opened, press, printed, run, saved, style, tabTo, texts } from "./support.js";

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
  await page.keyboard.type("anywhere");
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

for (const limit of [1, 0]) {
  inReport(`a set-aside holds in the list, the CSV file, the printout, links and a reload, with --limit ${limit}`, async (page) => {
    const others = DOCUMENTS.filter(({ id }) => id !== "both");
    const expected = JSON.parse(run(`${SEARCH} --totals -`, others).split("\n")[0]);
    await page.locator("tbody:visible td.name:nth-child(3)").getByText("essay").click();
    await page.getByRole("checkbox", { name: "Count both" }).uncheck();
    assert.deepEqual(await texts(page, "#open .sum"), [`${percent(expected.coverage)} shared with 2 sources, with 1 set aside`]);
    assert.match(await page.locator("#open .sources a").last().getAttribute("href"), /aside=/);
    await page.goBack();
    await page.locator("table:visible").waitFor();
    await page.reload();
    await page.locator("#search").fill("Second");
    const row = page.locator("tbody:visible tr", { hasText: "1 set aside" });
    assert.deepEqual(await row.locator(".total, .title").allTextContents(), [percent(expected.coverage), "essay", expected.sources[0].match]);
    const lines = await saved(page, () => page.locator("#save").click());
    assert.ok(lines.some((line) => line.includes(`,${expected.coverage},"essay"`) && line.endsWith(`,${expected.sources[0].coverage},2,"both"`)), lines.join("\n"));
    assert.match((await printed(page))[0], new RegExp(`${percent(expected.coverage)} +essay`));
  }, { ...essays, line: `${essays.line} --limit ${limit}`, hash: "#documents" });
}

inReport("a printed document has only the matching excerpts of its fellows", async (page) => {
  const text = (await printed(page)).join(" ").replace(/\s+/g, " ");
  assert.equal(text.split(FERRY).length, 3);
  assert.doesNotMatch(text, /Private|It is blue|unseen/);
}, {
  records: [{ id: "a", text: FERRY }, { id: "b", title: "Private title", text: `${FERRY} It is blue.` }, { id: "unseen", text: `It is blue. ${FERRY}` }],
  line: "passages --self --totals --with-docs - | render-diff",
  hash: "#doc-1",
});

inReport("the evidence on one document opens on it, and leads to excerpts", async (page) => {
  await opened(page, "essay");
  assert.deepEqual(await texts(page, "#open .sum b"), [percent(totals()[0].coverage)]);
  assert.equal(await page.locator("input:visible").count(), 0);
  await page.locator("#open .sources a").first().click();
  await page.locator("#open .pair").waitFor();
  assert.deepEqual(await texts(page, "#open .text.match"), [`${BEES.replace("native", "nаtive")}\n\n[…]\n\n${FERRY}`]);
}, { ...essays, line: `${essays.line} --only essay` });

inReport("without an order, nothing is called a source, first or later, and honest work shares with nobody", async (page) => {
  const words = /\b(sources?|first|later|earlier)\b/i;
  assert.doesNotMatch(await page.locator("body").innerText(), words);
  for (const [row, sum] of [[1, "100% shared with 1 document"], [3, "0% shared"]]) {
    await page.getByRole("link", { name: `Open document ${row}` }).click();
    await page.locator("#open .document").waitFor();
    assert.deepEqual(await texts(page, "#open .sum"), [sum]);
    assert.doesNotMatch(await page.locator("body").innerText(), words);
    await press(page, "Escape");
  }
}, { records: [FERRY, FERRY, BEES].map((text) => ({ author: "Same", text })), line: "passages --self --totals --with-docs - | render-diff" });

inReport("the pager follows a document's list, and going back keeps the place and the focus", async (page) => {
  const names = await texts(page, "#open .sources a");
  const mark = page.locator("#open .text mark").last();
  await mark.click();
  await page.locator("#open .pair").waitFor();
  await page.goBack();
  await page.locator("#open .document").waitFor();
  assert.deepEqual([await texts(page, ":focus"), await page.locator("#open .text").evaluate((pane) => pane.scrollTop > 500)], [[BEES], true]);
  await page.locator("#open .sources a").first().click();
  await page.locator("#open .pair").waitFor();
  await press(page, "j");
  assert.deepEqual([names, await texts(page, "#open h3"), await texts(page, "#position")], [["bees", "ferry"], ["long", "ferry"], ["2 of 2"]]);
  await press(page, "Escape");
  await page.locator("#open .document").waitFor();
  assert.deepEqual(await texts(page, ":focus"), ["ferry"]);
}, {
  records: [["ferry", FERRY], ["bees", BEES]].map(([id, text]) => ({ query: "long", match: id, score: 0.5, query_doc: { text: `${FERRY}\n${filler("own", 90)}\n${BEES}` }, match_doc: { text } })),
  line: "render-diff",
  hash: "#doc-1",
});

inReport("the table by source explains itself, counts honest documents, and opens to its own count", async (page) => {
  await tabTo(page, ".tabs a:last-child");
  await press(page, "Enter");
  await page.locator(".chart:visible").waitFor();
  const own = totals().filter(({ query }) => ["ferry", "both"].includes(query));
  const mean = percent((own[0].coverage + own[1].coverage) / 3);
  assert.deepEqual(await texts(page, "tbody:visible tr:first-child td"), ["1", "First", "3", mean, "3", "2", "0", "0", ""]);
  assert.match((await texts(page, ".explanations:visible"))[0], /Mean total: .*Was first: /);
  assert.deepEqual(await texts(page, ".chart:visible .scale"), ["full height: 1 document in 4 days"]);
  await press(page, "j", "Enter");
  await page.getByText("3 of 5 documents: from First").waitFor();
}, { records: [...DOCUMENTS, { id: "honest", author: " first ", text: "Nothing here is anybody else's." }], line: `${SEARCH} --totals --with-docs - | render-diff` });

const appearance = (cluster, id, date, start, text) => ({ id, cluster, size: 0, start, end: start + text.length, date, text });
inReport("a printing is compared with the earliest that has its text, and a text leads to its neighbours", async (page) => {
  assert.deepEqual(await texts(page, "#open .printings :is(.date, .figure)"), ["1850", "first", "1860", "45%", "1870", "100%", "undated", "100%"]);
  assert.deepEqual(await texts(page, "#open .text"), [`${FERRY} ${BEES}`]);
  const lines = await saved(page, () => page.locator("#open .save").click());
  assert.deepEqual([lines.length, lines[3]], [5, '"1870","c","","","","b",1']);
  await page.locator("#open .printings a").last().click();
  await page.locator("#open .pair").waitFor();
  assert.doesNotMatch((await texts(page, "#open .role")).join(), /later|earli/i);
  await press(page, "Escape");
  await page.locator("#open .related").getByRole("link", { name: "Text 2" }).click();
  await opened(page, "Text 2");
  assert.deepEqual(await texts(page, "#open .printings .figure"), ["", "100%"]);
}, {
  records: [
    ...[["a", "1850", FERRY], ["b", "1860", `${FERRY} ${BEES}`], ["c", "1870", BEES], ["d", "", BEES]].map(([id, date, text]) => appearance(1, id, date, 0, text)),
    ...["c", "e"].map((id) => appearance(2, id, "", BEES.length + 1, TIDES)),
  ],
  line: "render-diff",
  hash: "#cluster-1",
});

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
async function everyView(page, html, places, each) {
  for (const place of places.map((place) => addressIn(html, place))) {
    await page.evaluate((place) => new Promise((done) => (addEventListener("hashchange", done, { once: true }), (location.hash = place))).then(() => {}), place);
    await each(place);
  }
}

for (const [name, report, places] of [
  ["documents", essays, ["documents?q=ferry", "pairs", "sources", "doc-1", "pair-1", "pair-2-diff"]],
  ["reprints", printings, ["clusters", "cluster-1", "sources"]],
]) {
  inReport(`axe-core finds no serious fault in a report of ${name}, light or dark`, async (page, html) => {
    await page.evaluate(axe.source);
    await everyView(page, html, places, async (place) => {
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

  inReport(`a report of ${name} fits a phone, with controls large enough to touch`, async (page, html) => {
    await everyView(page, html, places, async (place) => {
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 390), place);
      const boxes = await page.locator(".toolbar :is(button, .button):visible").evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));
      assert.ok(boxes.length && boxes.every(({ width, height }) => Math.min(width, height) >= 36), place);
    });
  }, { ...report, viewport: { width: 390, height: 700 } });
}

inReport("the script, like the command, names no match for a space", async (page) => {
  assert.deepEqual(await texts(page, "#open .sum"), ["100% shared with 2 sources"]);
}, {
  records: [`${FERRY}\n\n${BEES}`, `${FERRY} ${BEES}`].map((text) => ({ text })),
  line: `printf '%s\\n' '{"text":"${FERRY}"}' '{"text":"${BEES}"}' > known; passages --self - --also known --with-docs | render-diff`,
  hash: "#doc-1",
});
