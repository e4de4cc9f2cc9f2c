// Times a report in headless Chromium: node tests/browser/measure.js report.html
// Each step is timed until the next frame is drawn. Run run.sh once first, for the driver.

import { pathToFileURL } from "node:url";
import { launch } from "./browser.js";

const STEPS = {
  sort: () => document.querySelector(".list:not([hidden]) th.name button").click(),
  search: () => Object.assign(document.getElementById("search"), { value: "the" }).oninput(),
  "open a row": () => document.querySelector(".list:not([hidden]) tbody tr:not([hidden]) td").click(),
  "open a pair": () => document.querySelector("#open .aside li > div > a").click(),
};
const drawn = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
const session = await page.context().newCDPSession(page);
await session.send("Performance.enable");
async function cpuSeconds() {
  const { metrics } = await session.send("Performance.getMetrics");
  return metrics.find((metric) => metric.name === "ProcessTime").value;
}

async function timed(name, step) {
  const [cpu, start] = [await cpuSeconds(), performance.now()];
  await step();
  await page.evaluate(drawn);
  const elapsed = (performance.now() - start) / 1000;
  console.log(`${name}: ${elapsed.toFixed(2)} s, ${((await cpuSeconds()) - cpu).toFixed(2)} s of the page's CPU`);
}
await timed("load", () => page.goto(pathToFileURL(process.argv[2]).href));
for (const [name, step] of Object.entries(STEPS)) await timed(name, () => page.evaluate(step));
await browser.close();
