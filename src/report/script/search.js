// Search: a word finds the words that start with it, and quotation marks ask for whole words in a row.

const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
const HAS_NO_SPACES = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
/** The accents, vowel points and stress marks that a search passes over. */
const ACCENT = String.raw`[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]`;
const ACCENTS = new RegExp(ACCENT, "gu");
/** The letters with a stroke, which Unicode does not take apart. */
const STROKED = { ø: "o", Ø: "O", ł: "l", Ł: "L", đ: "d", Đ: "D", ı: "i" };
const MOST_HITS = 2000;
const SNIPPET = { before: 30, after: 70 };

const plainLetters = new Map(Object.entries(STROKED));

/** `text` with each accented letter as the plain letter. It keeps its length, so offsets hold in both. */
function withoutAccents(text) {
  return text.replace(/[\u00c0-\u06ff\u1e00-\u1fff]/g, (letter) => {
    if (!plainLetters.has(letter)) {
      const plain = letter.normalize("NFD").replace(ACCENTS, "");
      plainLetters.set(letter, plain.length === 1 ? plain : letter);
    }
    return plainLetters.get(letter);
  });
}

/** What a search looks into: a document's "details" or its "text", without accents. */
function searched(document, part) {
  return ((document.searched ??= {})[part] ??= withoutAccents(document[part]));
}

/** A pattern for each thing that is looked for. */
function searchPatterns() {
  const terms = withoutAccents(address.get("q").normalize("NFC")).replace(ACCENTS, "").matchAll(/["“„]([^"“”]*)(["“”]?)|(\S+)/g);
  return [...terms].flatMap(([, phrase, closed, word]) => {
    const words = (phrase ?? word).split(/\s+/).filter(Boolean);
    if (!words.length) return [];
    const pattern = (char) => `${char.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&").replace(/['’]/, "['’]")}${ACCENT}*`;
    const escaped = words.map((word) => [...word].map(pattern).join(""));
    const isWord = (char) => new RegExp(LETTER, "u").test(char) && !HAS_NO_SPACES.test(char);
    const chars = [...words.join("")];
    const start = isWord(chars[0]) ? `(?<!${LETTER})` : "";
    const end = closed && isWord(chars.at(-1)) ? `(?!${LETTER})` : "";
    return new RegExp(start + escaped.join(String.raw`[^\p{L}\p{N}]+`) + end, "giu");
  });
}

/** The first place that has a hit: the details of the documents `within` and `named`, or else the text of those `within`. */
function placeOfHit(pattern, within, named = []) {
  const places = [...[...within, ...named].map((document) => [document, "details"]), ...within.map((document) => [document, "text"])];
  return places.find((place) => searched(...place).search(pattern) >= 0);
}

/** The ranges of a document's text that the search finds. */
function hitsIn(document) {
  const hits = [];
  for (const pattern of searchPatterns()) {
    for (const hit of searched(document, "text").matchAll(pattern)) if (hits.push([hit.index, hit.index + hit[0].length]) >= MOST_HITS) break;
  }
  return hits;
}

/** The first hit at a place in its surroundings, to show why a row is listed. */
function snippet(pattern, [document, part]) {
  const [text, [hit]] = [document[part], searched(document, part).matchAll(pattern)];
  const end = hit.index + hit[0].length;
  const before = text.slice(Math.max(0, hit.index - SNIPPET.before), hit.index).replace(/^\S*\s/, "…");
  const marked = make("mark", { className: "hit" }, text.slice(hit.index, end));
  const after = text.slice(end, end + SNIPPET.after);
  return make("small", { className: "snippet muted", dir: directionOf(before + marked.textContent + after) }, before, marked, after);
}
