#!/usr/bin/env python3
"""Times inputs in which every document shares much with every other, at one size and at ten times that."""

import argparse
from collections.abc import Callable, Iterable, Iterator

from synthetic import Writer, invented, write
from timing import medians, print_table, run, workshop

Texts = Callable[[int], Iterable[list[str]]]


def forms(words: int, slots: int, values: int) -> Texts:
    """One template, with evenly spread slots that each take one of a few words."""

    def texts(count: int) -> Iterator[list[str]]:
        text, step = [invented(rank) for rank in range(words)], words // slots
        choices = [[invented(1000 + slot * values + value) for value in range(values)] for slot in range(slots)]
        for picks in Writer(seed=1).random.integers(values, size=(count, slots)).tolist():
            text[step // 2 :: step] = [choice[pick] for choice, pick in zip(choices, picks, strict=True)]
            yield text

    return texts


def flood(count: int) -> Iterator[list[str]]:
    """Half are unrelated, and the others are all the same."""
    writer = Writer(seed=2)
    original = writer.draw(150)
    for number, text in enumerate(writer.texts(count, 150, 150)):
        yield original if number % 2 else text


def near_flood(count: int) -> Iterator[list[str]]:
    """Copies of the flood's text, of which every other has one word changed."""
    writer = Writer(seed=2)
    original = writer.draw(150)
    return (writer.edited(original, f"x{number}") if number % 2 else original for number in range(count))


def footed(count: int) -> Iterator[list[str]]:
    writer = Writer(seed=3)
    footer = [invented(50_000 + rank) for rank in range(60)]
    return (text + footer for text in writer.texts(count, 20, 80))


CORPORA = {
    "letters": forms(60, 12, 12),
    "pages": forms(200, 20, 10),
    "flood": flood,
    "near-flood": near_flood,
    "footed": footed,
}
LINES = [
    "dedup letters",
    "dedup pages",
    "query -k 1 flood.idx < near-flood",
    "query -k 1 --measure jaccard flood.idx < near-flood",
    "dedup --against flood.idx near-flood",
    "query --self -k 5 footed",
    "query --self -k 5 --measure jaccard -m 0.3 footed",
]


def prepare(folder: str, documents: int) -> None:
    run(f"mkdir -p {folder}")
    for name, texts in CORPORA.items():
        write(f"{folder}/{name}", texts(documents))
    run(f"index-build -q -o {folder}/flood.idx {folder}/flood")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    sizes = {"small": arguments.documents, "large": 10 * arguments.documents}
    with workshop({}):
        for folder, documents in sizes.items():
            prepare(folder, documents)
        rows = []
        for line in LINES:
            costs = medians({folder: f"cd {folder}; {line} -q -j 1" for folder in sizes}, arguments.rounds)
            small, large = (cost.cpu for cost in costs.values())
            rows.append([f"`{line}`", f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}"])
        print_table(["CPU seconds", *(f"{documents:,}" for documents in sizes.values()), "Ratio"], rows)


if __name__ == "__main__":
    main()
