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

export const FERRY = "The vessel carries 240 passengers and 30 bicycles, and recharges in eleven minutes at a new terminal on the east quay.";
export const BEES = "Roofs planted with native flowers attracted four times as many bees as roofs covered in sedum, and height mattered less than anybody had expected.";
export const FOOTER = "Sign up for our weekly newsletter to receive stories like this one.";
export const HEBREW = "המעבורת החשמלית הראשונה תתחיל לפעול בחודש אפריל, ותישא מאתיים וארבעים נוסעים בכל הפלגה.";
export const MARKUP = '</script><b>bold</b><img src="planted.png" onerror="window.planted = 1"><script>window.planted = 1</script>';

export const filler = (word, lines) => Array.from({ length: lines }, (_, line) => `${word}${line}`).join("\r\n");
export const release = { id: "release", title: "Zebra release", date: "2025-02-03", text: `İ😀\0\r${FERRY}\r\n${filler("alpha", 90)}\r\n${BEES}` };
export const story = { id: "story", title: "Middle story", date: "2025-03-01", text: `${BEES.replace("attracted", "drew")}\n\n${filler("beta", 90)}\n\n😀😀 ${FERRY}` };
export const brief = { id: "brief", title: "Another brief", date: "2025-01-15", text: `${FERRY}\n\n${FOOTER}` };
export const hostile = { id: MARKUP, title: MARKUP, date: MARKUP, url: "javascript:window.planted = 1", text: MARKUP };
export const pair = (score, query, match) => ({ query: query.id, match: match.id, score, query_doc: query, match_doc: match });
export const PAIRS = [
  pair(0.9, story, release),
  pair(0.7, brief, release),
  pair(0.6, hostile, { ...hostile, id: "9007199254740993", url: "https://news.example/a", text: `${MARKUP} <i>more` }),
  pair(0.45, { id: "he-1", text: HEBREW }, { id: "he-2", text: HEBREW }),
];

const folder = mkdtempSync(join(tmpdir(), "retold-"));
let browser;
before(async () => (browser = await launch(process.env.BROWSER)));
after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

/** What a shell line writes when it is given `records`. */
export function run(line, records) {
  writeFileSync(join(folder, "footer.jsonl"), JSON.stringify({ text: FOOTER }));
  return execFileSync("sh", ["-c", line], { cwd: folder, input: JSON.stringify(records), encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 26 });
}

/** `hash` with the address of the Nth pair, document or cluster in place of `pair-N`, `doc-N` or `cluster-N`. */
export function addressIn(html, hash) {
  const data = JSON.parse(html.match(/id="data">(.*?)<\/script>/s)[1]);
  const keyOf = {
    pair: (at) => data.pairs[at].key,
    doc: (at) => data.documents[data.totals[at].document].key,
    cluster: (at) => data.documents[data.clusters[at].printings[0][0]].key,
  };
  return hash.replace(/(pair|doc|cluster)-(\d+)/, (_, kind, number) => `${kind}-${keyOf[kind](number - 1)}`);
}

/** `emulates` marks a test that needs what only Chromium's driver can pretend: print, a dark system, no script. */
export function inReport(name, body, { records = PAIRS, line = "render-diff --ignore footer.jsonl", hash = "", emulates, ...options } = {}) {
  test(name, { skip: emulates && process.env.BROWSER === "firefox" }, async () => {
    const file = join(folder, "report.html");
    const html = run(line, records);
    writeFileSync(file, html);
    const address = pathToFileURL(file).href;
    const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, ...options });
    page.setDefaultTimeout(15000);
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => [address, "data:", "blob:"].some((own) => request.url().startsWith(own)) || faults.push(request.url()));
    await page.goto(address + (hash && addressIn(html, hash)));
    try {
      await body(page, html);
    } finally {
      await page.close();
    }
    assert.deepEqual(faults, []);
  });
}

export const texts = (page, selector) => page.locator(selector).allTextContents();
export const listed = async (page) => (await texts(page, "tbody tr:visible .rank")).map(Number);
export const opened = (page, name) => page.locator("#open h2 > b").getByText(name, { exact: true }).waitFor();
export const style = (locator, name) => locator.evaluate((element, name) => getComputedStyle(element)[name], name);
export const isInPane = (mark) =>
  mark.evaluate((element) => {
    const [own, pane] = [element, element.closest(".text")].map((box) => box.getBoundingClientRect());
    return own.top >= pane.top && own.top < pane.bottom;
  });

/** The lines of the CSV file that `action` saves. */
export async function saved(page, action) {
  await page.evaluate(() => {
    URL.createObjectURL = (blob) => ((window.saved = blob), "#");
    const { click } = HTMLElement.prototype;
    HTMLAnchorElement.prototype.click = function () {
      if (!this.download) click.call(this);
    };
  });
  await action();
  return (await page.evaluate(() => window.saved.text())).trim().split("\r\n");
}

/** The text of each printed page. */
export async function printed(page) {
  // Firefox's driver takes these inches for centimetres.
  const paper = process.env.BROWSER === "firefox" ? { width: "21in", height: "29.7in" } : { format: "A4" };
  return execFileSync("pdftotext", ["-layout", "-", "-"], { input: await page.pdf(paper), encoding: "utf8" }).split("\f");
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Presses Tab until the focus is on an element that matches `selector`. */
export async function tabTo(page, selector) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    if (await page.evaluate((selector) => document.activeElement.matches(selector), selector)) return;
  }
  assert.fail(`Tab does not reach ${selector}`);
}
