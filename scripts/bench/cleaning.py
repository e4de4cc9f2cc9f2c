#!/usr/bin/env python3
"""Times dedup --spans beside a suffix array, and decontaminate beside gaoya, on one thread."""

import argparse
import gzip
import json
import os
import random
import subprocess
from pathlib import Path

from timing import PROJECT, medians, print_table, workshop

PEERS = PROJECT / "target/peers"
MANY_ITEMS = 100_000


def write_many_items(benchmarks: Path) -> None:
    """Questions of 45 words, each drawn from the words of three real ones."""
    with gzip.open(benchmarks / "gsm8k.jsonl.gz", "rt") as lines:
        questions = [json.loads(line)["question"].split() for line in lines]
    rng = random.Random(1)
    with open("many.jsonl", "w") as out:
        for number in range(MANY_ITEMS):
            words = [word for question in rng.sample(questions, 3) for word in rng.sample(question, 15)]
            out.write(json.dumps({"question": " ".join(words), "answer": number}) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reuters", type=Path)
    parser.add_argument("kernel", type=Path, help="from kernel-docs.sh")
    parser.add_argument("benchmarks", type=Path, help="the folder of gsm8k, humaneval and mmlu")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    benchmarks, native = args.benchmarks.resolve(), {**os.environ, "RUSTFLAGS": "-C target-cpu=native"}
    for peer in ("gaoya", "suffix-array"):
        build = ["cargo", "build", "--release", "--quiet", "--target-dir", str(PEERS)]
        subprocess.run(build, cwd=Path(__file__).parent / peer, env=native, check=True)
    evals = " ".join(f"--evals {benchmarks}/{name}.jsonl.gz" for name in ("gsm8k", "humaneval", "mmlu"))
    suffix_array, gaoya = f"{PEERS}/release/suffix-array-driver 200", f"{PEERS}/release/gaoya-driver kernel"
    jobs = {
        "`--spans 32`, Reuters": ("dedup -q -j 1 --spans 32 reuters", f"{suffix_array} reuters 2> /dev/null"),
        "`--spans 32`, kernel docs": ("dedup -q -j 1 --spans 32 kernel", f"{suffix_array} kernel 2> /dev/null"),
        "`decontaminate`, kernel docs, 1,985 items": (f"decontaminate -q -j 1 {evals} kernel", gaoya),
        "The same with 100,000 items": ("decontaminate -q -j 1 --evals many.jsonl kernel", gaoya),
    }
    with workshop({"reuters": args.reuters.resolve(), "kernel": args.kernel.resolve()}):
        write_many_items(benchmarks)
        costs = medians({line: line for lines in jobs.values() for line in lines}, args.rounds)
    rows = [
        [
            job,
            f"{costs[ours].cpu:.2f}",
            f"{costs[ours].peak_mib:.0f}",
            f"{costs[theirs].cpu:.2f}",
            f"{costs[theirs].cpu / costs[ours].cpu:.1f}",
        ]
        for job, (ours, theirs) in jobs.items()
    ]
    print_table(["Job", "CPU seconds", "Peak MiB", "The peer's seconds", "Ratio"], rows)


if __name__ == "__main__":
    main()
