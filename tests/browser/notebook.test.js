// The report as Python's `Report` shows it in a notebook: in a sandboxed frame, without an address of its own.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { inReport, listed, opened } from "./support.js";

const MODULE = fileURLToPath(new URL("../../python/retold/_report.py", import.meta.url));
const SHOW = `import runpy, sys; print("<meta charset=utf-8>" + runpy.run_path(sys.argv[1])["Report"](sys.stdin.read())._repr_html_())`;

inReport("in a notebook's frame, links and rows open their views, and the notebook is out of reach", async (page) => {
  const frame = page.frames()[1];
  await frame.getByRole("link", { name: /^Pairs/ }).click();
  await frame.locator("#threshold").fill("0.6");
  assert.deepEqual(await listed(frame), [1, 2, 3]);
  await frame.locator("tbody tr:visible td").first().click();
  await opened(frame, "Pair 1");
  const reachesNotebook = () => {
    try {
      return Boolean(parent.document);
    } catch {
      return false;
    }
  };
  assert.equal(await frame.evaluate(reachesNotebook), false);
}, { line: `render-diff | python3 -X utf8 -c '${SHOW}' '${MODULE}'` });
