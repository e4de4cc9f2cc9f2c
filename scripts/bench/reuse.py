#!/usr/bin/env python3
"""Times passages and reprints, and how reprints grows with the corpus and with the copies of one text."""

import argparse
import json
import random
from pathlib import Path

from timing import medians, print_table, run, workshop


def write_copies(name: str, copies: int, stories: list[str]) -> None:
    """Pages of random words, each with the same story in the middle."""
    rng, words = random.Random(1), " ".join(stories[:2000]).split()
    pages = (
        " ".join([*rng.choices(words, k=100), stories[0][:1500], *rng.choices(words, k=100)]) for _ in range(copies)
    )
    Path(name).write_text("".join(json.dumps({"text": page}) + "\n" for page in pages))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("congress", type=Path, help="press releases")
    parser.add_argument("reuters", type=Path)
    parser.add_argument("kernel", type=Path, help="from kernel-docs.sh")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with workshop({name: getattr(args, name).resolve() for name in ("congress", "reuters", "kernel")}):
        run("head -n 1904 reuters > reuters-tenth; head -n 3000 reuters > reuters-3000")
        stories = [json.loads(line)["text"] for line in Path("reuters").read_text().splitlines()]
        for copies in (500, 5000):
            write_copies(f"copies-{copies}", copies, stories)
        lines = [
            f"reprints {name}" for name in ("reuters-3000", "reuters-tenth", "reuters", "copies-500", "copies-5000")
        ]
        lines += [
            "reprints --ocr copies-500",
            "reprints --ocr copies-5000",
            "reprints --memory 256M kernel",
            "passages --self reuters",
            "passages --self --totals congress",
            "passages --self --totals kernel",
        ]
        costs = medians({line: f"{line} -q -j 1" for line in lines}, args.rounds)
    rows = [[f"`{line}`", f"{cost.cpu:.2f}", f"{cost.peak_mib:.0f}"] for line, cost in costs.items()]
    print_table(["Line", "CPU seconds", "Peak MiB"], rows)


if __name__ == "__main__":
    main()
