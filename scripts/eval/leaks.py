#!/usr/bin/env python3
"""Sets benchmark items into Reuters stories as the web has them, and counts those that decontaminate finds.

All benchmarks are loaded in one run. Beside decontaminate stands the usual rule: a document goes if it shares any 13
words in a row with a question.
"""

import argparse
import gzip
import html
import json
import random
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from corpora import Record, read, run

# The fewest words of a question in which words are changed, and the share of its words that are.
LONG_QUESTION = 20
CHANGED = 1 / 12


def read_items(path: Path) -> list[Record]:
    if ".jsonl" in path.suffixes:
        return read(path)
    with gzip.open(path, "rt", encoding="utf-8") as array:
        return list(json.load(array))


def question_of(item: Record) -> str:
    """Without the prompt that some benchmarks put around every question."""
    if "instruction" in item:
        return str(item["instruction"].partition("question: ")[2].rpartition("\n\nAnswer format")[0])
    return str(item.get("question") or item["prompt"])


def without_examples(item: Record) -> str:
    """A HumanEval item whose last docstring ends where its examples began, with its solution."""
    start, _, docstring = item["prompt"].rstrip()[:-3].rpartition("def ")
    signature, _, description = docstring.partition("\n")
    description = re.split(
        rf">>>|(?i:(?:for )?examples?\b)|{item['prompt'].rpartition('def ')[2].partition('(')[0]}\(", description
    )[0]
    return f'{start}def {signature}\n{description}"""\n{item["canonical_solution"]}'


def with_choices(question: str, item: Record, rng: random.Random) -> list[str]:
    """The choices are shuffled and relettered. An item without choices has its answer, and any other may."""
    choices = rng.sample(item.get("choices", []), len(item.get("choices", [])))
    labels = rng.choice(["ABCD", "abcd", "1234"])
    parts = [question, *(f"{label}) {choice}" for label, choice in zip(labels, choices, strict=False))]
    answer = str(item.get("answer", ""))
    # A worked answer would give its item away by itself.
    if len(answer.split()) == 1 and (not choices or rng.random() < 0.5):
        parts.append(f"Answer: {answer}")
    return parts


def rendered(parts: list[str], rng: random.Random) -> str:
    text = "\n".join(parts)
    return rng.choice(
        [
            textwrap.fill(text, 60, break_long_words=False),
            textwrap.indent(textwrap.fill(text, 70, break_long_words=False), "> "),
            "".join(f"<p>{html.escape(part)}</p>" for part in parts),
            re.sub(r"[^\s<>]+", lambda word: f'<span class="w">{word[0]}</span>', html.escape(text)),
            text.replace("    ", "\t").replace(" ", "\t", 3),
            text.upper(),
        ]
    )


def trials(
    items: dict[str, list[Record]], vocabulary: list[str], rng: random.Random
) -> Iterator[tuple[str, list[list[str]]]]:
    """The name of each trial, and the paragraphs to set into each of its stories."""

    def changed(question: str) -> str:
        return re.sub(r"\S+", lambda word: rng.choice(vocabulary) if rng.random() < CHANGED else word[0], question)

    for name, some in items.items():
        yield name, [with_choices(question_of(item), item, rng) for item in some]
    for name, some in items.items():
        long = [item for item in some if len(question_of(item).split()) >= LONG_QUESTION]
        if len(long) > 100:
            yield (
                f"{name}, one word in twelve changed",
                [with_choices(changed(question_of(item)), item, rng) for item in long],
            )
    yield "gsm8k, the worked answer alone", [[item["answer"]] for item in items["gsm8k"]]
    yield (
        "The same without its calculator's notes",
        [[re.sub("<<.*?>>", "", item["answer"])] for item in items["gsm8k"]],
    )
    yield "humaneval, with its solution and without examples", [[without_examples(item)] for item in items["humaneval"]]


def grams(text: str) -> set[tuple[str, ...]]:
    words = re.sub(r"[^\w\s]", "", text.lower()).split()
    return {tuple(words[at : at + 13]) for at in range(len(words) - 12)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs decontaminate on PATH.")
    parser.add_argument("reuters", type=Path)
    parser.add_argument("benchmarks", type=Path, help="a folder of benchmarks; those named -train only look like them")
    parser.add_argument("corpora", type=Path, nargs="*", help="more gzipped JSON lines that hold no item")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    stories, rng = [story["text"] for story in read(args.reuters)], random.Random(args.seed)
    # Other numbers would make another question.
    vocabulary = [word for word in " ".join(stories[:500]).split() if word.isalpha()]
    paths = {path.name.partition(".")[0]: path for path in sorted(args.benchmarks.iterdir())}
    items = {name: read_items(path) for name, path in paths.items() if "-train" not in name}
    evals = " ".join(f"--evals {paths[name]}" for name in items)
    rule = {gram for some in items.values() for item in some for gram in grams(question_of(item))}

    def row(name: str, texts: list[str]) -> None:
        kept, _ = run(f"decontaminate -q {evals}", ({"text": text} for text in texts))
        dropped, by_rule = len(texts) - len(kept), sum(not rule.isdisjoint(grams(text)) for text in texts)
        print(f"| {name} | {len(texts):,} | {dropped:,} | {dropped / len(texts):.1%} | {by_rule / len(texts):.1%} |")

    print("| Documents | Number | Dropped | Share | By the 13-gram rule |\n|---|--:|--:|--:|--:|")
    for name, planted in trials(items, vocabulary, rng):
        row(name, [f"{rng.choice(stories)}\n{rendered(parts, rng)}\n{rng.choice(stories)}" for parts in planted])
    for path in [*(path for name, path in paths.items() if name not in items), args.reuters, *args.corpora]:
        texts = [record.get("text") or f"{record.get('question')}\n{record.get('answer')}" for record in read(path)]
        row(f"{path.name.partition('.')[0]}, as it is", texts)


if __name__ == "__main__":
    main()
