#!/usr/bin/env python3
"""Measures the share of each job's CPU time in which only one thread could work, however many cores there were."""

import argparse
import re
import statistics
import subprocess
from pathlib import Path

from timing import print_table, run, workshop

LINES = [
    "query --self --measure jaccard -m 0.5 docs",
    "dedup --spans 50 docs",
    "passages docs.idx queries",
    "passages docs queries",
    "index-build --no-positions docs",
    "index-build --no-positions shards",
]


def measure(line: str, flags: list[str]) -> tuple[float, float]:
    said = subprocess.run([*line.split(), "-v", *flags], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    ((cpu, serial),) = re.findall(rb"took (\S+) CPU seconds, (\S+) of them serial", said.stderr)
    return float(cpu), float(serial) / float(cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="documents as JSON lines, plain or gzipped")
    parser.add_argument("queries", type=Path, help="other documents, for passages")
    parser.add_argument("--threads", default="16")
    parser.add_argument("--memory", default="8G")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with workshop({"docs": arguments.corpus, "queries": arguments.queries}):
        run("mkdir shards && split -d -n l/64 --filter 'gzip -1 > $FILE.jsonl.gz' docs shards/")
        run(f"index-build -q --memory {arguments.memory} -o docs.idx docs")
        rows = []
        for line in LINES:
            runs = [
                measure(line, ["-j", arguments.threads, "--memory", arguments.memory]) for _ in range(arguments.rounds)
            ]
            cpu, share = map(statistics.median, zip(*runs, strict=True))
            rows.append([f"`{line}`", f"{cpu:.1f}", f"{share:.1%}"])
        print_table(["", "CPU seconds", "Serial"], rows)


if __name__ == "__main__":
    main()
