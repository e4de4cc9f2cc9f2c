#!/usr/bin/env python3
"""Times the inputs that make other tools quadratic: floods of copies, and a footer on every document."""

import argparse
import json
from pathlib import Path

from synthetic import Writer, write
from timing import medians, print_table, workshop

DOCUMENTS, WORDS, FOOTER_WORDS = 100_000, 150, 50


def floods(writer: Writer, rounds: int) -> None:
    original = writer.draw(WORDS)
    write("unrelated", writer.texts(DOCUMENTS, WORDS, WORDS))
    write("identical", [original] * DOCUMENTS)
    write("one-word-apart", (writer.edited(original, f"x{number}") for number in range(DOCUMENTS)))
    for command, corpora in [("dedup", ["identical", "one-word-apart"]), ("query --self -k 5", ["identical"])]:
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
    costs = medians({line: f"query -q --self -j 1 {line}" for line in lines_run}, rounds)
    rows = [[f"`{line}`", f"{cost.cpu:.2f}", f"{cost.cpu / costs['clean'].cpu:.2f}"] for line, cost in costs.items()]
    print_table([f"`query --self`, a {FOOTER_WORDS}-word footer", "CPU seconds", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="real documents, to put the footer on")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with workshop({"clean": arguments.corpus}):
        writer = Writer(seed=1)
        floods(writer, arguments.rounds)
        footer(writer, arguments.rounds)


if __name__ == "__main__":
    main()
