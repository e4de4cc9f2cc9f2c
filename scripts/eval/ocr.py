#!/usr/bin/env python3
"""Measures --ocr: on passages planted in misread Reuters stories, and on real printings set into pages."""

import argparse
import random
import string
from collections import Counter
from pathlib import Path
from statistics import fmean

from corpora import Record, read, run

STORIES, PAIRS, PLANTED = 600, 50, 500
Span = tuple[int, int]


def overlap(a: Span, b: Span) -> int:
    return max(0, min(a[1], b[1]) - max(a[0], b[0]))


def misread(text: str, rate: float, rng: random.Random) -> str:
    def one(char: str) -> str:
        letter = rng.choice(string.ascii_lowercase.replace(char, ""))
        return rng.choices([letter, "", char + letter], [3, 1, 1])[0] if rng.random() < rate else char

    return "".join(map(one, text))


def planted(reuters: list[Record], rate: float, seed: int) -> None:
    rng = random.Random(seed)
    texts = rng.sample([story["text"] for story in reuters if len(story["text"]) >= 700], STORIES + PAIRS)
    clean, noisy, spans = [], [], {}
    for number, text in enumerate(texts[:STORIES]):
        passage = texts[STORIES + number // 2][100 : 100 + PLANTED] if number < 2 * PAIRS else ""
        cut = text.index(" ", len(text) // 2)
        parts = [text[:cut] + " ", passage, text[cut:]]
        before, middle, after = (misread(part, rate, rng) for part in parts)
        clean.append({"id": number, "text": "".join(parts)})
        noisy.append({"id": number, "text": before + middle + after})
        spans[number] = (len(before), len(before) + len(middle))
    pairs, seconds = run("passages -q -j 1 --self --ocr -", noisy)

    def is_covered(pair: Record, side: str) -> bool:
        start, end = spans[pair[side]]
        return (
            2 * sum(overlap((start, end), (p[f"{side}_start"], p[f"{side}_end"])) for p in pair["passages"])
            >= end - start
        )

    true = [pair for pair in pairs if pair["query"] // 2 == pair["match"] // 2 < PAIRS]
    found = sum(is_covered(pair, "query") and is_covered(pair, "match") for pair in true)
    # Some stories share text of their own, which a search by words shows before they are misread.
    alike = {(pair["query"], pair["match"]) for pair in run("passages -q --self --min-run 10 -", clean)[0]}
    others = [(pair["query"], pair["match"]) for pair in pairs if pair not in true]
    print(f"| {rate:.0%} | {found} | {len(others)} | {sum(pair not in alike for pair in others)} | {seconds:.2f} |")


def pages(folder: Path, seed: int) -> None:
    rng, witnesses, singles = random.Random(seed), read(folder / "reprints.jsonl.gz"), read(folder / "singles.jsonl.gz")
    rng.shuffle(witnesses)
    rng.shuffle(singles)
    documents: list[Record] = []
    places = []
    while witnesses:
        text = singles.pop()["text"] + "\n"
        for witness in [witnesses.pop() for _ in range(min(rng.choice([1, 2]), len(witnesses)))]:
            places.append((len(documents), (len(text), len(text) + len(witness["text"])), witness["cluster"]))
            text += witness["text"] + "\n"
        documents.append({"id": len(documents), "text": text + singles.pop()["text"]})
    found, seconds = run("reprints -q -j 1 --ocr", documents)

    # A witness is in the cluster of the appearance that is most like it, or else alone.
    labels = []
    for number, (page, span, truth) in enumerate(places):
        on_page = [(a["cluster"], (a["start"], a["end"])) for a in found if a["id"] == page]
        likeness = [
            (overlap(span, at) / (max(span[1], at[1]) - min(span[0], at[0])), cluster) for cluster, at in on_page
        ]
        share, cluster = max(likeness, default=(0, 0))
        labels.append((truth, cluster if share >= 0.25 else -number))
    both, truths, clusters = (
        Counter(labels),
        Counter(label[0] for label in labels),
        Counter(label[1] for label in labels),
    )
    precision = fmean(both[label] / clusters[label[1]] for label in labels)
    recall = fmean(both[label] / truths[label[0]] for label in labels)
    sizes = [size for _, size in Counter(a["cluster"] for a in found).most_common()]
    print(f"{len(documents)} pages: B-cubed precision {precision:.3f}, recall {recall:.3f}, {seconds:.2f} CPU seconds")
    print(f"{len(sizes)} clusters, the largest of {sizes[:8]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs passages and reprints on PATH.")
    parser.add_argument("reuters", type=Path)
    parser.add_argument("ocr", type=Path, help="the folder of reprints.jsonl.gz and singles.jsonl.gz")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    reuters = read(args.reuters)
    print(
        f"| Misread | Found, of {PAIRS} | Other pairs | Not alike before misreading | CPU seconds |\n|--:|--:|--:|--:|--:|"
    )
    for rate in (0.05, 0.1, 0.15, 0.2):
        planted(reuters, rate, args.seed)
    print()
    pages(args.ocr, args.seed)


if __name__ == "__main__":
    main()
