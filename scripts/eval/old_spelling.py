#!/usr/bin/env python3
"""Look for the verses of the Gospels, as printed in 1611, in a King James Bible in modern spelling.

Both files have a document for each book, named by its id, with a verse on each line. A verse of 10 to 20 words is found
if a passage in the right book covers half of it. The result is a Markdown table.
"""

import argparse
import shlex
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from corpora import Record, read, run


class Verse(NamedTuple):
    book: str
    start: int
    text: str


def verses_of(book: Record) -> list[Verse]:
    verses, start = [], 0
    for line in book["text"].split("\n"):
        if 10 <= len(line.split()) <= 20:
            verses.append(Verse(book["id"], start, line))
        start += len(line) + 1
    return verses


def is_covered(start: int, length: int, passages: list[Record]) -> bool:
    """Whether one of the passages has half of these characters of its query."""
    return any(2 * (min(p["query_end"], start + length) - max(p["query_start"], start)) >= length for p in passages)


def search(command: str, queries: list[Record]) -> dict[tuple[str, str], list[Record]]:
    """The passages of each query with each book."""
    return defaultdict(list, {(pair["query"], pair["match"]): pair["passages"] for pair in run(command, queries)[0]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs passages on PATH.")
    parser.add_argument("old", type=Path, help="the Gospels of 1611, as gzipped JSON lines")
    parser.add_argument("modern", type=Path, help="the Bible in modern spelling")
    arguments = parser.parse_args()
    books = read(arguments.old)
    verses = [verse for book in books for verse in verses_of(book)]

    print(f"| Of {len(verses):,} verses | Each verse a query | Each book a query |\n|---|--:|--:|")
    for flags in ["--min-run 8", "--min-run 8 --old-spelling"]:
        command = f"passages {flags} {shlex.quote(str(arguments.modern))}"
        by_verse = search(command, [{"id": str(number), "text": verse.text} for number, verse in enumerate(verses)])
        by_book = search(command, books)
        alone = sum(is_covered(0, len(v.text), by_verse[str(number), v.book]) for number, v in enumerate(verses))
        within = sum(is_covered(v.start, len(v.text), by_book[v.book, v.book]) for v in verses)
        print(f"| `{flags}` | {alone / len(verses):.1%} | {within / len(verses):.1%} |")


if __name__ == "__main__":
    main()
