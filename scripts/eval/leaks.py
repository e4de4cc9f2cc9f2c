#!/usr/bin/env python3
"""Sets benchmark items into Reuters stories as the web has them, and counts those that are found.

Beside decontaminate stands the usual rule: a document goes if it shares any 13 words in a row with a question.
"""

import argparse
import html
import random
import re
import textwrap
from pathlib import Path

from corpora import Record, read, run

BENCHMARKS = ["gsm8k", "humaneval", "mmlu"]


def question_of(item: Record) -> str:
    return str(item.get("question") or item["prompt"])


def rendered(item: Record, edit: float, vocabulary: list[str], rng: random.Random) -> str:
    question = re.sub(
        r"\S+", lambda word: rng.choice(vocabulary) if rng.random() < edit else word[0], question_of(item)
    )
    labels = rng.choice(["ABCD", "abcd", "1234"])
    choices = rng.sample(item.get("choices", []), len(item.get("choices", [])))
    parts = [question, *(f"{label}) {choice}" for label, choice in zip(labels, choices, strict=False))]
    if rng.random() < 0.5:
        parts.append(f"Answer: {item.get('answer', item.get('canonical_solution'))}")
    text = "\n".join(parts)
    return rng.choice(
        [
            textwrap.fill(text, 60),
            textwrap.indent(textwrap.fill(text, 70), "> "),
            "".join(f"<p>{html.escape(part)}</p>" for part in parts),
            re.sub(r"[^\s<>]+", lambda word: f'<span class="w">{word[0]}</span>', html.escape(text)),
            text.replace("    ", "\t").replace(" ", "\t", 3),
            text.upper(),
        ]
    )


def grams(text: str) -> set[tuple[str, ...]]:
    words = re.sub(r"[^\w\s]", "", text.lower()).split()
    return {tuple(words[at : at + 13]) for at in range(len(words) - 12)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs decontaminate on PATH.")
    parser.add_argument("reuters", type=Path)
    parser.add_argument("benchmarks", type=Path, help="the folder of gsm8k, humaneval, mmlu and gsm8k-train")
    args = parser.parse_args()
    stories, rng = [story["text"] for story in read(args.reuters)], random.Random(1)
    # Another number would make another question.
    vocabulary = [word for word in " ".join(stories[:500]).split() if word.isalpha()]
    items = {name: read(args.benchmarks / f"{name}.jsonl.gz") for name in [*BENCHMARKS, "gsm8k-train"]}
    evals = " ".join(f"--evals {args.benchmarks / name}.jsonl.gz" for name in BENCHMARKS)
    rule = {gram for name in BENCHMARKS for item in items[name] for gram in grams(question_of(item))}

    def row(name: str, texts: list[str]) -> None:
        kept, _ = run(f"decontaminate -q {evals}", ({"text": text} for text in texts))
        by_rule = sum(not rule.isdisjoint(grams(text)) for text in texts)
        print(f"| {name} | {len(texts):,} | {1 - len(kept) / len(texts):.1%} | {by_rule / len(texts):.1%} |")

    print("| Stories with | Number | Dropped | By the 13-gram rule |\n|---|--:|--:|--:|")
    for name, edit in [*((name, edit) for edit in (0, 1 / 12) for name in BENCHMARKS), ("gsm8k-train", 0)]:
        texts = [
            f"{rng.choice(stories)}\n{rendered(item, edit, vocabulary, rng)}\n{rng.choice(stories)}"
            for item in items[name]
        ]
        row(f"{name}{', one word in twelve changed' if edit else ''}", texts)
    row("nothing", stories)


if __name__ == "__main__":
    main()
