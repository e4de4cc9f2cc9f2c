// Saves rows for a spreadsheet.

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
function csvField(value) {
  if (typeof value !== "string") return value ?? "";
  const inert = /^(\t|\s*[=+\-@])/.test(value) ? `'${value}` : value;
  return `"${inert.replaceAll('"', '""')}"`;
}

/** `columns` have a title each, and a function that gives an item's value. */
function saveCsv(name, columns, items) {
  const rows = [columns.map(([title]) => title), ...items.map((item) => columns.map(([, value]) => value(item)))];
  const text = rows.map((row) => `${row.map(csvField).join(",")}\r\n`).join("");
  // The mark tells spreadsheets that the file is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  make("a", { href, download: `${name}.csv` }).click();
}
