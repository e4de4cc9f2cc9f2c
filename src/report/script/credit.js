// Totals with some matches set aside. The command has ranked each document's claims, and here they are only granted in that order.

const setAside = {
  /** The setting that the totals were last worked out for, and the keys in it. */
  setting: "",
  keys: new Set(),

  keyOf: (total, match) => `${total.documents[0].key}.${match.document.key}`,

  has(total, match) {
    return this.keys.has(this.keyOf(total, match));
  },

  of(total) {
    return this.keys.size ? total.matches.filter((match) => this.has(total, match)) : [];
  },

  toggle(total, match) {
    const keys = new Set(this.keys);
    if (!keys.delete(this.keyOf(total, match))) keys.add(this.keyOf(total, match));
    address.set({ aside: [...keys].join("_") });
    this.follow();
  },

  /** Brings the rows of the lists in line with the address. */
  follow() {
    const setting = data.maySetAside ? address.get("aside") : "";
    if (setting === this.setting) return;
    const keys = new Set(setting.split("_").filter(Boolean));
    const touched = new Set([...keys, ...this.keys].map((key) => key.split(".")[0]));
    Object.assign(this, { setting, keys });
    for (const total of totals) if (touched.has(total.documents[0].key)) updateRow(total);
  },
};

/**
 * The `parts` of the claims that are granted, in code points, and the `shares` that they add up to: the characters of
 * each match, the most first. Of all those `chars`, so many are `reworded`.
 */
function creditOf(total) {
  const claims = total.claims.filter(([match]) => !setAside.has(total, total.matches[match]));
  const edges = [...new Set(claims.flatMap((claim) => claim.slice(3)))].sort((a, b) => a - b);
  const [places, isTaken] = [new Map(edges.map((edge, at) => [edge, at])), new Uint8Array(edges.length)];
  const parts = [];
  for (const [number, passage, kind, start, end] of claims) {
    const match = total.matches[number];
    let last = null;
    for (let at = places.get(start); edges[at] < end; at++) {
      if (isTaken[at]) continue;
      isTaken[at] = 1;
      if (last?.range[1] !== edges[at]) parts.push((last = { match, passage, kind: KINDS[kind], range: [edges[at]] }));
      last.range[1] = edges[at + 1];
    }
  }
  giveBlanksToNeighbours(parts, total.blanks);
  const chars = new Map();
  for (const { match, range } of parts) chars.set(match, (chars.get(match) ?? 0) + range[1] - range[0]);
  const shares = [...chars].sort((a, b) => b[1] - a[1]);
  const reworded = parts.reduce((sum, { kind, range }) => sum + (kind === "reworded" ? range[1] - range[0] : 0), 0);
  return { parts, reworded, shares: new Map(shares), chars: shares.reduce((sum, [, chars]) => sum + chars, 0) };
}

/** No match is named for the mere space between two passages. */
function giveBlanksToNeighbours(parts, blanks) {
  const isBlank = (part) => !without([part.range], blanks).length;
  const [byStart, byEnd] = [0, 1].map((edge) => new Map(parts.filter((part) => !isBlank(part)).map((part) => [part.range[edge], part])));
  for (const part of parts.filter(isBlank)) Object.assign(part, byEnd.get(part.range[0]) ?? byStart.get(part.range[1]), { range: part.range, isBlank: true });
}

/** Works out the figures of a document's row again, and the mean of its publisher. */
function updateRow(total) {
  const { shares, chars, reworded } = creditOf(total);
  const [[main, mainChars] = []] = shares;
  const mainNumber = main ? documents.indexOf(main.document) : null;
  total.list.setCells(total, {
    total: chars / total.counted,
    reworded: reworded / total.counted,
    relation: main ? data.relations[main.isSource ? 0 : 1] : null,
    main: mainNumber,
    mainDate: main?.document.date ? mainNumber : null,
    mainShare: main ? mainChars / total.counted : null,
    matches: shares.size,
  });
  const { publisher } = total.documents[0];
  const coverages = publisher?.documents.flatMap((document) => (document.total ? [cellOf(document.total, "total")] : []));
  publisher?.list.setCells(publisher, { mean: coverages.reduce((a, b) => a + b) / coverages.length });
}
