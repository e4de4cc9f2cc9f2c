import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { BEES, FERRY, PAIRS, brief, inReport, listed, opened, pair, press, run, tabTo, texts } from "./support.js";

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
  await page.evaluate(() => {
    URL.createObjectURL = (blob) => ((window.saved = blob), "#");
    HTMLAnchorElement.prototype.click = () => {};
  });
  await tabTo(page, "#save");
  await press(page, "Enter");
  const lines = (await page.evaluate(() => window.saved.text())).trim().split("\r\n");
  assert.equal(lines[0], '"No.","Total","Document","Document id","Main source","From it","Sources"');
  assert.deepEqual(lines.slice(1), [`1,1,"'=SUM(1,""2"")","'@a","b",1,1`]);
}, { records: [pair(1, { id: "@a", title: '=SUM(1,"2")', text: FERRY }, { id: "b", text: FERRY }), pair(1, { id: "c", text: BEES }, { id: "d", text: BEES })] });

const many = Array.from({ length: 120 }, (_, id) => pair(0.5, { id, text: `${id % 4 ? "kept" : "other"} ${FERRY}` }, { id: "source", text: FERRY }));
inReport("a filtered list prints with its own count, and with its headings on every page", async (page) => {
  await page.locator("#search").fill("kept");
  // Firefox's driver takes these inches for centimetres.
  const paper = process.env.BROWSER === "firefox" ? { width: "21in", height: "29.7in" } : { format: "A4" };
  const pages = execFileSync("pdftotext", ["-layout", "-", "-"], { input: await page.pdf(paper), encoding: "utf8" }).split("\f");
  const withRows = pages.filter((text) => /\d%/.test(text));
  assert.match(pages[0], /90 of 120 documents: with kept/);
  assert.ok(withRows.length > 1 && withRows.every((text) => text.includes("Main source")));
}, { records: many });
