// Search: a word finds the words that start with it, and quotation marks ask for whole words in a row.

const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
const HAS_NO_SPACES = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const MOST_HITS = 2000;
const SNIPPET = { before: 30, after: 70 };

/** A pattern for each thing that is looked for. */
function searchPatterns() {
  const terms = address.get("q").normalize("NFC").matchAll(/["“„]([^"“”]*)(["“”]?)|(\S+)/g);
  return [...terms].flatMap(([, phrase, closed, word]) => {
    const words = (phrase ?? word).split(/\s+/).filter(Boolean);
    if (!words.length) return [];
    const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/['’]/g, "['’]"));
    const isWord = (char) => new RegExp(LETTER, "u").test(char) && !HAS_NO_SPACES.test(char);
    const chars = [...words.join("")];
    const start = isWord(chars[0]) ? `(?<!${LETTER})` : "";
    const end = closed && isWord(chars.at(-1)) ? `(?!${LETTER})` : "";
    return new RegExp(start + escaped.join(String.raw`[^\p{L}\p{N}]+`) + end, "giu");
  });
}

function isFound(pattern, within) {
  return within.some((source) => source.details.search(pattern) >= 0 || source.text.search(pattern) >= 0);
}

/** The ranges of `text` that the search finds. */
function hitsIn(text) {
  const hits = [];
  for (const pattern of searchPatterns()) {
    for (const hit of text.matchAll(pattern)) if (hits.push([hit.index, hit.index + hit[0].length]) >= MOST_HITS) break;
  }
  return hits;
}

/** The first hit in its surroundings, to show why a row is listed. */
function snippet(pattern, within) {
  const texts = [...within.map((source) => source.details), ...within.map((source) => source.text)];
  const text = texts.find((text) => text.search(pattern) >= 0);
  const [hit] = text.matchAll(pattern);
  const end = hit.index + hit[0].length;
  const before = text.slice(Math.max(0, hit.index - SNIPPET.before), hit.index).replace(/^\S*\s/, "…");
  const marked = make("mark", { className: "hit" }, hit[0]);
  return make("small", { className: "snippet muted", dir: "auto" }, before, marked, text.slice(end, end + SNIPPET.after));
}
