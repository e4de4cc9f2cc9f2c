#!/usr/bin/env python3
"""Count the strong pairs of `passages --self` on Reuters-21578: tables of different companies, and re-issued stories.

A pair is strong if passages cover half of either text. The titles, which `passages` does not read, give the truth.
"""

import argparse
import re
import shlex
from collections import Counter
from pathlib import Path

from corpora import Record, read, run

STRONG = 0.5
# The first line of a table of earnings or dividends compares two figures.
TABLE = re.compile(r"(?i)\s*(oper|shr|net|qtl?y|div|group)[^\n]* vs ")
REISSUE = re.compile(r"(?i)\W*(corrected|correction|rpt|repeat)\b")
# What a title may have before its subject.
PREFIX = re.compile(r"(?i)^\W*((corrected|correction|rpt|repeat)\W+)*")


def subject(story: Record) -> list[str]:
    """The words of the title, which for a table start with the company."""
    return re.findall(r"\w+", PREFIX.sub("", story.get("title") or "").upper())


def kind(first: Record, second: Record) -> str:
    titles = subject(first), subject(second)
    if titles[0] and titles[0] == titles[1] and any(REISSUE.match(story["title"]) for story in (first, second)):
        return "A story and its correction or repeat"
    if TABLE.match(first["text"]) and TABLE.match(second["text"]):
        if titles[0][:1] == titles[1][:1]:
            return "Tables whose titles start with the same word"
        same = re.findall(r"\w+", first["text"].lower()) == re.findall(r"\w+", second["text"].lower())
        return f"Tables of different companies, {'word for word the same' if same else 'with different figures'}"
    return "Stories with the same title" if titles[0] == titles[1] else "Other stories"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs passages on PATH.")
    parser.add_argument("reuters", type=Path)
    path = parser.parse_args().reuters
    stories = {story["id"]: story for story in read(path)}
    pairs, _ = run(shlex.join(["passages", "--self", str(path)]))
    strong = [pair for pair in pairs if max(pair["query_coverage"], pair["match_coverage"]) >= STRONG]
    print("| Strong pairs | Number |\n|---|--:|")
    for name, count in sorted(Counter(kind(stories[pair["query"]], stories[pair["match"]]) for pair in strong).items()):
        print(f"| {name} | {count:,} |")


if __name__ == "__main__":
    main()
