#!/usr/bin/env python3
"""Count the reworded paragraphs that `passages` finds in a collection, and the independent ones that it flags.

Each paragraph is a JSON line with `text` and a `level`: light, medium or heavy for a rewording of the document whose id
is `source`, and own for an independent text. It is looked up alone, and again between two stories of `--filler`.

`rewordings.jsonl` beside this script has invented, model-written paragraphs. There each `subject` also has a paragraph
of the level source, which is added to the collection, and only the paragraphs whose `lang` is that of `-l` are used.
"""

import argparse
import json
import random
import shlex
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from corpora import Record, read, run

LEVELS = {"light": "Light", "medium": "Medium", "heavy": "Heavy", "own": "Independent"}
# A story that stands beside a paragraph has at least this many characters.
FILLER_CHARS = 1500


@dataclass(frozen=True)
class Query:
    text: str
    paragraph: Record
    # Where the paragraph starts in the text.
    start: int

    def is_flagged(self, pairs: list[Record]) -> bool:
        """Whether the source covers half of a rewording, or any document covers some of an independent text."""
        own = set(range(self.start, self.start + len(self.paragraph["text"])))
        is_independent = self.paragraph["level"] == "own"
        source = self.paragraph.get("source") or f"{self.paragraph.get('subject')}-source"
        covered = {
            at
            for pair in pairs
            if is_independent or pair["match"] == source
            for passage in pair["passages"]
            for at in range(passage["query_start"], passage["query_end"])
        }
        return len(own & covered) >= (1 if is_independent else len(own) / 2)


def flagged(command: str, queries: list[Query]) -> list[Record]:
    """The paragraphs of the queries that `command` flags."""
    pairs, _ = run(command, ({"id": number, "text": query.text} for number, query in enumerate(queries)))
    by_query = defaultdict(list)
    for pair in pairs:
        by_query[pair["query"]].append(pair)
    return [query.paragraph for number, query in enumerate(queries) if query.is_flagged(by_query[number])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs passages on PATH.")
    parser.add_argument("collection", help="documents, or an index")
    parser.add_argument("paragraphs", type=Path)
    parser.add_argument("--filler", type=Path, required=True, help="gzipped JSON lines of unrelated documents")
    parser.add_argument("-l", "--language", default="en")
    args = parser.parse_args()
    paragraphs = [json.loads(line) for line in args.paragraphs.read_text(encoding="utf-8").splitlines()]
    paragraphs = [paragraph for paragraph in paragraphs if paragraph.get("lang", args.language) == args.language]
    sources = [paragraph for paragraph in paragraphs if paragraph["level"] == "source"]
    paragraphs = [paragraph for paragraph in paragraphs if paragraph["level"] in LEVELS]
    stories = [story["text"] for story in read(args.filler) if len(story["text"]) >= FILLER_CHARS]
    dice = random.Random(1)

    def inside_stories(paragraph: Record) -> Query:
        before, after = dice.sample(stories, 2)
        return Query(f"{before}\n\n{paragraph['text']}\n\n{after}", paragraph, len(before) + 2)

    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as more:
        print(*map(json.dumps, sources), sep="\n", file=more, flush=True)
        also = ["--also", more.name] if sources else []
        command = shlex.join(["passages", "-l", args.language, args.collection, "-", *also])
        alone = flagged(command, [Query(paragraph["text"], paragraph, 0) for paragraph in paragraphs])
        inside = flagged(command, [inside_stories(paragraph) for paragraph in paragraphs])
    print("| Paragraphs | Number | Found alone | Found in a longer text |\n|---|--:|--:|--:|")
    for level, name in LEVELS.items():
        counts = (sum(paragraph["level"] == level for paragraph in some) for some in (paragraphs, alone, inside))
        print(f"| {name} | {' | '.join(map(str, counts))} |")


if __name__ == "__main__":
    main()
