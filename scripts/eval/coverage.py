#!/usr/bin/env python3
"""Copies known amounts of text between Reuters stories, and compares the coverage with the truth."""

import argparse
import random
import re
from pathlib import Path

from corpora import Record, read, run

TRIALS = 300
COPIED_WORDS = 60
PIECE_WORDS = 15


def runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    plain = re.findall(r"\w+", " ".join(words).lower())
    return {tuple(plain[at : at + length]) for at in range(len(plain) - length + 1)}


def planted(stories: list[list[str]], edit: float, rng: random.Random) -> tuple[str, str, float]:
    """A story with words of another in it, that other, and the true coverage of the first."""
    host, source = rng.sample(stories, 2)
    # Two issues of one story share text of their own, and the truth would be unknown.
    while runs(host, PIECE_WORDS) & runs(source, PIECE_WORDS):
        host, source = rng.sample(stories, 2)
    start, at = rng.randrange(len(source) - COPIED_WORDS + 1), rng.randrange(len(host))
    copied = [rng.choice(host) if rng.random() < edit else word for word in source[start : start + COPIED_WORDS]]
    text = " ".join(host[:at] + copied + host[at:])
    return text, " ".join(source), len(" ".join(copied)) / len(text)


def same_subject(reuters: list[Record], subject: str, edit: float) -> None:
    texts = [story["text"].split() for story in reuters if subject in story.get("title", "").upper()]
    stories, rng = [words for words in texts if 100 <= len(words) <= 400], random.Random(1)
    trials = [planted(stories, edit, rng) for _ in range(TRIALS)]
    pairs = [
        {"query_doc": {"text": trial[side]}, "match_doc": {"text": trial[1 - side]}}
        for trial in trials
        for side in (0, 1)
    ]
    aligned, _ = run("align", pairs)
    first, second = [p["query_coverage"] for p in aligned[::2]], [p["match_coverage"] for p in aligned[1::2]]
    errors = [found - trial[2] for found, trial in zip(first, trials, strict=True)]
    close, same = sum(abs(error) <= 0.1 for error in errors), sum(a == b for a, b in zip(first, second, strict=True))
    print(f"| {subject} | {edit:.0%} | {close} | {min(errors):+.0%} to {max(errors):+.0%} | {same} |")


def stitched(reuters: list[Record]) -> None:
    """Essays in which pieces of five stories take turns with words of their own."""
    rng, errors = random.Random(2), []
    stories = [words for story in reuters if len(words := re.findall(r"\S*\w\S*", story["text"])) >= 200]
    for _ in range(100):
        own, *sources = rng.sample(stories, 6)
        parts, copied = [], 0
        for turn in range(12):
            source = rng.choice(sources)
            start = rng.randrange(len(source) - PIECE_WORDS)
            parts += [" ".join(source[start : start + PIECE_WORDS]), " ".join(own[turn * 15 :][: rng.randrange(16)])]
            copied += len(parts[-2])
        essay = " ".join(filter(None, parts))
        totals, _ = run("passages --self --totals -", ({"text": text} for text in [essay, *map(" ".join, sources)]))
        errors.append(totals[0]["coverage"] - copied / len(essay))
    close = sum(abs(error) <= 0.02 for error in errors)
    print(f"\nStitched essays: {close} of 100 within 2 points, all from {min(errors):+.1%} to {max(errors):+.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs align and passages on PATH.")
    parser.add_argument("reuters", type=Path)
    reuters = read(parser.parse_args().reuters)
    print(
        f"| Subject | Words changed | Within 10 points, of {TRIALS} | Errors | The same in either order |\n|---|--:|--:|--:|--:|"
    )
    for edit in (0, 0.15):
        for subject in ("OPEC", "COFFEE"):
            same_subject(reuters, subject, edit)
    stitched(reuters)


if __name__ == "__main__":
    main()
