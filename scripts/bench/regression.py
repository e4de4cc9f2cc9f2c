#!/usr/bin/env python3
"""Holds this build to an earlier one: the same bytes, and the ratio of their CPU times in one run."""

import argparse
import filecmp
import os
import subprocess
import sys
from pathlib import Path

from timing import PROJECT, medians, print_table, run, workshop

# Each writes to standard output. INDEX is the corpus's, and `some` is its first 2,000 documents.
LINES = [
    "normalise docs",
    "ngrams docs",
    "normalise docs | ngrams | index-build",
    "index-build docs",
    "index-info --docs INDEX",
    "query INDEX docs",
    "query --self docs -m 0.5 --measure jaccard",
    "query --self INDEX -k 3 --format csv",
    "dedup docs",
    "dedup --annotate --memory 32M docs",
    "dedup --against INDEX docs --annotate",
    "query INDEX some --with-docs -k 2 -m 0.6 | align",
    "query --self some --with-docs | render-diff",
    "cosine some -m 0.8",
    "ingest docs",
]


def baseline(revision: str) -> Path:
    """The folder with the commands of `revision`, which are built once and kept."""
    folder = PROJECT / "target/baseline" / revision
    if not (folder / "target/release/query").exists():
        folder.mkdir(parents=True, exist_ok=True)
        tree = subprocess.run(["git", "archive", revision], cwd=PROJECT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x"], cwd=folder, input=tree.stdout, check=True)
        subprocess.run(["cargo", "build", "--release", "--locked", "--quiet"], cwd=folder, check=True)
    return folder / "target/release"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSON lines, plain or gzipped")
    parser.add_argument("--revision", default="62b2cf0")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", default="", help="just the lines that hold this text")
    args = parser.parse_args()
    earlier = baseline(args.revision)
    with workshop({"docs": args.corpus.resolve()}):
        paths = {"then": f"{earlier}{os.pathsep}{os.environ['PATH']}", "now": os.environ["PATH"]}

        def both(line: str) -> dict[str, str]:
            return {
                name: f"PATH='{path}'; ({line.replace('INDEX', name + '.idx')}) > {name} 2> /dev/null"
                for name, path in paths.items()
            }

        for line in both("index-build -o INDEX docs; head -n 2000 docs > some").values():
            run(line)
        rows = []
        for line in filter(lambda line: args.only in line, LINES):
            then, now = medians(both(line), args.rounds).values()
            same = "same" if filecmp.cmp("then", "now", shallow=False) else "differ"
            ratios = [f"{now.cpu / then.cpu:.2f}", f"{now.clock / then.clock:.2f}"]
            rows.append([f"`{line}`".replace("|", r"\|"), same, f"{then.cpu:.2f}", *ratios])
    print_table(["Line", "Bytes", "CPU seconds then", "CPU ratio", "Clock ratio"], rows)
    sys.exit(any(row[1] != "same" for row in rows))


if __name__ == "__main__":
    main()
