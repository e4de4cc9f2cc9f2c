#!/usr/bin/env python3
"""Checks by brute force that every run of words which two documents share lies in a passage of their pair.

The words come from `normalise -l none`. Their places are found here, so the texts must be mostly ASCII.
"""

import argparse
import re
import sys
from collections import defaultdict
from pathlib import Path

from corpora import Record, run

WORD = re.compile(r"[^\W_]+(?:['’´`][^\W_]+)*")


def words(path: Path) -> dict[str, tuple[list[str], list[tuple[int, int]]]]:
    """For each document, its words and their places."""
    found = {}
    for document in run(f"normalise -q -l none {path}")[0]:
        places = [word.span() for word in WORD.finditer(document["text"])]
        if len(places) != len(document["tokens"]):
            sys.exit(f"cannot place the words of {document['id']}")
        found[document["id"]] = (document["tokens"], places)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs normalise and passages on PATH.")
    parser.add_argument("collection", type=Path)
    parser.add_argument("queries", type=Path, nargs="?", help="without them, --self")
    parser.add_argument("--min-run", type=int, default=15)
    args = parser.parse_args()
    collection, length = words(args.collection), args.min_run
    pairs, seconds = run(f"passages -q --max-sources 0 --min-run {length} {args.collection} {args.queries or '--self'}")

    covered: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for pair in pairs:
        for side, other in [("query", "match")] + [("match", "query")] * (not args.queries):
            copies = [passage for passage in pair["passages"] if passage["kind"] != "summary"]
            covered[pair[side], pair[other]] += [
                {edge: p[f"{side}_{edge}"] for edge in ("start", "end")} for p in copies
            ]
    holders = defaultdict(set)
    for name, (tokens, _) in collection.items():
        for at in range(len(tokens) - length + 1):
            holders[" ".join(tokens[at : at + length])].add(name)

    runs = missed = 0
    for name, (tokens, places) in (words(args.queries) if args.queries else collection).items():
        for at in range(len(tokens) - length + 1):
            for other in holders.get(" ".join(tokens[at : at + length]), set()) - (
                {name} if not args.queries else set()
            ):
                runs += 1
                inside = (
                    any(p["start"] <= start and end <= p["end"] for p in covered[name, other])
                    for start, end in places[at : at + length]
                )
                missed += not all(inside)
    print(
        f"{len(pairs)} pairs in {seconds:.1f} CPU seconds; {runs} shared runs, of which {missed} lie outside a passage"
    )
    sys.exit(missed > 0)


if __name__ == "__main__":
    main()
