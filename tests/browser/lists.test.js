import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { BEES, FERRY, PAIRS, brief, inReport, listed, opened, pair, press, printed, run, saved, tabTo, texts } from "./support.js";

const DATES = ["26-FEB-1987 15:01:01.79", 1_000_000_000, "3 March 1986", "02/01/1990", "soon", "1-APR-1987 09:00:00.00"];
inReport("dates sort by time, and seconds show as a date", async (page) => {
  await page.getByRole("button", { name: "Query date" }).click();
  assert.deepEqual(await listed(page), [3, 1, 6, 4, 2, 5]);
  await page.getByRole("button", { name: /^Query date/ }).click();
  assert.deepEqual(await listed(page), [2, 4, 6, 1, 3, 5]);
  assert.equal((await texts(page, "tbody:visible td.date"))[0], "2001-09-09 01:46 UTC");
}, {
  records: DATES.map((when, id) => pair(0.5, { id, when, text: FERRY }, brief)),
  line: "render-diff --date-field when --date-format %d/%m/%Y",
  hash: "#pairs",
});

inReport("search knows words and phrases, and marks its hits", async (page) => {
  const found = async (query) => {
    await page.locator("#search").fill(query);
    return listed(page);
  };
  assert.deepEqual([await found("essel"), await found("vess"), await found('"vess"')], [[], [1, 2], []]);
  assert.deepEqual([await found('"east quay"'), await found('"quay east"'), await found("(*")], [[1, 2], [], []]);
  assert.deepEqual(await found('"30 bicycles and"'), [1, 2]);
  assert.deepEqual(await texts(page, "tbody:visible .hit"), ["30 bicycles, and", "30 bicycles, and"]);
  await press(page, "Enter", "Enter");
  await opened(page, "Pair 1");
  assert.deepEqual(await texts(page, "#open .hit"), ["30 bicycles, and", "30 bicycles, and"]);
}, { hash: "#pairs" });

inReport("a reload keeps the sort, the filter and the search", async (page) => {
  await page.getByRole("button", { name: /^Score/ }).click();
  await page.locator("#threshold").fill("0.65");
  await page.locator("#search").fill("zebra");
  await page.reload();
  assert.deepEqual([await listed(page), await page.locator("#search").inputValue()], [[2, 1], "zebra"]);
  assert.equal(await page.locator("#threshold").inputValue(), "0.65");
}, { hash: "#pairs" });

inReport("a pair's address holds in another report, and the title names what is open", async (page) => {
  assert.equal(await page.title(), "Pairs · Shared text");
  await page.getByRole("link", { name: "Open pair 2" }).click();
  await opened(page, "Pair 2");
  assert.equal(await page.title(), "Another brief and Zebra release · Shared text");
  writeFileSync(fileURLToPath(page.url().split("#")[0]), run("render-diff", PAIRS.slice(1)));
  await page.reload();
  await opened(page, "Pair 1");
  assert.equal(await page.title(), "Another brief and Zebra release · Shared text");
}, { hash: "#pairs" });

inReport("two mirrored pairs are one row, and both documents have a total", async (page) => {
  assert.deepEqual(await texts(page, "tbody:visible .total"), ["100%", "45%"]);
  await page.getByRole("link", { name: "Pairs", exact: true }).click();
  await page.locator("#scores").waitFor();
  assert.deepEqual(await listed(page), [1]);
}, { records: [{ id: "a", text: FERRY }, { id: "b", text: `${FERRY} ${BEES}` }], line: "passages --self -k 9 --with-docs - | render-diff", hash: "#documents" });

inReport("the listed rows are saved as CSV, in cells that stay text", async (page) => {
  await page.locator("#search").fill("sum");
  await tabTo(page, "#save");
  const lines = await saved(page, () => press(page, "Enter"));
  assert.equal(lines[0], '"No.","Total","Document","Document id","Shares most with","Its share","Matches"');
  assert.deepEqual(lines.slice(1), [`1,1,"'=SUM(1,""2"")","'@a","b",1,1`]);
}, { records: [pair(1, { id: "@a", title: '=SUM(1,"2")', text: FERRY }, { id: "b", text: FERRY }), pair(1, { id: "c", text: BEES }, { id: "d", text: BEES })] });

const many = Array.from({ length: 440 }, (_, id) => pair(0.5, { id, text: `${id % 4 ? "kept" : "other"} ${FERRY}` }, { id: "source", text: FERRY }));
inReport("a filtered list prints with its own count, and with its headings on every page", async (page) => {
  await page.locator("#search").fill("kept");
  const pages = await printed(page);
  const withRows = pages.filter((text) => /\d%/.test(text));
  assert.match(pages[0], /330 of 440 documents: with kept/);
  assert.ok(withRows.length > 1 && withRows.every((text) => text.includes("Shares most with")));
  assert.match(withRows.at(-1), /\b439\b/);
}, { records: many });

inReport("going back to a long list keeps the place and the focus", async (page) => {
  await press(page, "j");
  while ((await listed(page)).length < 440) await page.locator("tbody:visible a").last().focus();
  await page.getByRole("link", { name: "Open document 400" }).click();
  await page.locator("#open .document").waitFor();
  await page.locator("#open .sources a").click();
  await page.locator("#open .pair").waitFor();
  await page.evaluate(() => history.go(-2));
  await page.locator("table:visible").waitFor();
  assert.deepEqual(await texts(page, ":focus"), ["400"]);
  assert.ok(await page.locator(":focus").evaluate((link) => link.getBoundingClientRect().top > 0 && link.getBoundingClientRect().bottom < innerHeight));
}, { records: many });

inReport("a pair that stands for both ways round is scored, ranked and filtered by its greater coverage", async (page) => {
  assert.deepEqual(await texts(page, "tbody:visible .score"), ["1.00", "0.54"]);
  await page.locator("#threshold").fill("0.9");
  assert.deepEqual(await texts(page, "tbody:visible .title"), ["long", "part"]);
}, {
  records: [{ id: "a", text: `${BEES} ${"One thing. ".repeat(11)}` }, { id: "b", text: `${BEES} ${"Other words. ".repeat(11)}` }, { id: "long", text: `${FERRY} ${"More. ".repeat(99)}` }, { id: "part", text: FERRY }],
  line: "passages --self --with-docs - | render-diff",
  hash: "#pairs",
});

inReport("search passes over accents, and looks into the main match's column", async (page) => {
  for (const [query, hit] of [["Muller", "Müller"], ["cafe", "cafe\u0301"], ["lodz", "Łódź"], ["plaïn", "plain"]]) {
    await page.locator("#search").fill(query);
    assert.deepEqual([await listed(page), await texts(page, "tbody:visible .hit")], [[1], [hit]]);
  }
}, { records: [pair(1, { id: "a", text: `${FERRY} cafe\u0301 Łódź plain` }, { id: "b", publisher: "Müller", text: FERRY }), PAIRS[3]].map((one, at) => (at ? { ...one, match_doc: { text: "x" } } : one)) });

inReport("a title runs as most of its letters do", async (page) => {
  assert.deepEqual(await page.locator("tbody:visible .title").evaluateAll((all) => all.map((title) => title.dir)), ["rtl", "ltr"]);
}, { records: [pair(1, { id: "a", title: "BBC العبارة الجديدة تبحر في الربيع", text: FERRY }, { id: "b", title: "سلام means peace in Arabic", text: FERRY })], hash: "#documents" });

inReport("a link by rank leads nowhere", async (page) => {
  await page.evaluate(() => void (location.hash = "#pair-1"));
  await page.getByText("This report does not have what the link names.").waitFor();
});

inReport("a report of leaks names items and benchmarks, and can be filtered by benchmark", async (page) => {
  assert.deepEqual(await texts(page, "thead:visible button"), ["No.", "Total", "Dropped document", "Item", "Benchmark", "Reason", "Score"]);
  await page.locator("#benchmark").selectOption("bees");
  await page.reload();
  assert.deepEqual(await texts(page, "#listed"), ["1 of 2 dropped documents: in bees"]);
  await page.getByRole("link", { name: /^Open dropped/ }).click();
  await opened(page, "b");
  assert.deepEqual(await texts(page, "#open .text mark"), [BEES.slice(0, -1), "Wild flowers"]);
}, {
  records: [{ id: "a", text: FERRY }, { id: "b", text: `${BEES} The answer is: Wild flowers.` }],
  line: `echo '{"question":"${FERRY}"}' > ferry; echo '{"question":"${BEES}","answer":"wild flowers"}' > bees
    decontaminate --evals ferry --evals bees --dropped why -o kept && render-diff why`,
});

inReport("a report of dedup --key shows no score", async (page) => {
  assert.deepEqual(await texts(page, "#open h2, #open .role"), ["Pair 1 · same key · no passage found", "Dropped document · 0% shared", "Kept document · 0% shared"]);
  assert.doesNotMatch(await page.locator("body").innerText(), /jaccard|score/i);
}, { records: [{ url: "a", text: FERRY }, { url: "a", text: BEES }], line: "dedup --key url --with-docs --dropped why -o kept && render-diff why" });
