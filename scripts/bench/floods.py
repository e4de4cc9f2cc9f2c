#!/usr/bin/env python3
"""Times awkward work against plain work: floods of copies, a footer, tiny files and --measure reverse."""

import argparse
import itertools
import json
from pathlib import Path

from synthetic import Writer, write
from timing import medians, print_table, run, workshop

DOCUMENTS, WORDS, FOOTER_WORDS, FILES = 100_000, 150, 50, 30_000


def floods(writer: Writer, rounds: int) -> None:
    original = writer.draw(WORDS)
    write("unrelated", writer.texts(DOCUMENTS, WORDS, WORDS))
    write("identical", [original] * DOCUMENTS)
    write("one-word-apart", (writer.edited(original, f"x{number}") for number in range(DOCUMENTS)))
    for command, corpora in [
        ("dedup -l en -n 3 --no-operators", ["identical", "one-word-apart"]),
        ("query --self -k 5", ["identical"]),
    ]:
        costs = medians({name: f"{command} -q -j 1 {name}" for name in ["unrelated", *corpora]}, rounds)
        rows = [[name, f"{cost.cpu:.2f}", f"{cost.cpu / costs['unrelated'].cpu:.2f}"] for name, cost in costs.items()]
        print_table([f"`{command}`, {DOCUMENTS:,} documents of {WORDS} words", "CPU seconds", "Ratio"], rows)


def footer(writer: Writer, rounds: int) -> None:
    words = writer.draw(FOOTER_WORDS)
    write("footer", [words])
    with open("clean") as lines, open("footed", "w") as out:
        for document in map(json.loads, lines):
            print(json.dumps({**document, "text": " ".join([document["text"], *words])}), file=out)
    lines_run = ["clean", "footed --ignore footer", "footed --max-df 0.5"]
    print_ratios(f"A {FOOTER_WORDS}-word footer", [f"query -q --self -j 1 {line}" for line in lines_run], rounds)


def print_ratios(title: str, lines: list[str], rounds: int) -> None:
    """Against the first line."""
    costs = medians({line: line for line in lines}, rounds)
    rows = [[f"`{line}`", f"{cost.cpu:.2f}", f"{cost.cpu / costs[lines[0]].cpu:.2f}"] for line, cost in costs.items()]
    print_table([title, "CPU seconds", "Ratio"], rows)


def reverse(rounds: int) -> None:
    run("index-build -o clean.idx clean")
    for operands in ["--self clean", "clean.idx clean"]:
        lines = [f"query -q -j 1 {operands} --measure {measure}" for measure in ("containment", "reverse")]
        print_ratios("The two directions", lines, rounds)


def small_files(rounds: int) -> None:
    with open("clean") as lines:
        texts = itertools.cycle(json.loads(line)["text"] for line in lines)
        for number, text in zip(range(FILES), texts, strict=False):
            Path(f"files/{number // 300}").mkdir(parents=True, exist_ok=True)
            Path(f"files/{number // 300}/{number}.txt").write_text(text)
    print_ratios(
        f"{FILES:,} text files", ["grep -rc absent files > counts || true", "ingest -q files > ingested"], rounds
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="real documents, to put the footer on")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with workshop({"clean": arguments.corpus}):
        writer = Writer(seed=1)
        floods(writer, arguments.rounds)
        footer(writer, arguments.rounds)
        reverse(arguments.rounds)
        small_files(arguments.rounds)


if __name__ == "__main__":
    main()
