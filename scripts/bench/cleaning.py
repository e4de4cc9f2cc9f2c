#!/usr/bin/env python3
"""Times decontaminate beside gaoya, dedup --spans beside a suffix array, and both on templates."""

import argparse
import gzip
import json
import os
import random
import subprocess
from pathlib import Path

from synthetic import Writer
from timing import PROJECT, medians, print_table, workshop

PEERS = PROJECT / "target/peers"
MANY_ITEMS = 100_000
SIZES = (20_000, 200_000)


def write_many_items(benchmarks: Path) -> None:
    """Questions of 45 words, each drawn from the words of three real ones."""
    with gzip.open(benchmarks / "gsm8k.jsonl.gz", "rt") as lines:
        questions = [json.loads(line)["question"].split() for line in lines]
    rng = random.Random(1)
    with open("many.jsonl", "w") as out:
        for number in range(MANY_ITEMS):
            words = [word for question in rng.sample(questions, 3) for word in rng.sample(question, 15)]
            out.write(json.dumps({"question": " ".join(words), "answer": number}) + "\n")


def write_templates(size: int) -> None:
    """Conversations that share a prompt of 200 words, and two sets of sums that differ only in their numbers."""
    writer, rng = Writer(seed=1), random.Random(1)
    prompt = writer.draw(200)
    with open(f"chats-{size}", "w") as out:
        for _ in range(size):
            messages = [{"content": " ".join(words)} for words in (prompt, writer.draw(9), writer.draw(5))]
            print(json.dumps({"messages": messages}), file=out)
    wording = (
        "A baker has {} loaves on the shelf at dawn and bakes {} more before noon. How many loaves are there to sell?"
    )
    for name in ("sums", "other-sums"):
        with open(f"{name}-{size}", "w") as out:
            for _ in range(size):
                print(json.dumps({"text": wording.format(rng.randrange(9999), rng.randrange(9999))}), file=out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reuters", type=Path)
    parser.add_argument("kernel", type=Path, help="from kernel-docs.sh")
    parser.add_argument(
        "benchmarks", type=Path, help="a folder of benchmarks with gsm8k; those named -train are left out"
    )
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    benchmarks, native = args.benchmarks.resolve(), {**os.environ, "RUSTFLAGS": "-C target-cpu=native"}
    for peer in ("gaoya", "suffix-array"):
        build = ["cargo", "build", "--release", "--quiet", "--target-dir", str(PEERS)]
        subprocess.run(build, cwd=Path(__file__).parent / peer, env=native, check=True)
    evals = " ".join(f"--evals {path}" for path in sorted(benchmarks.iterdir()) if "-train" not in path.name)
    suffix_array, gaoya = f"{PEERS}/release/suffix-array-driver 200", f"{PEERS}/release/gaoya-driver kernel"
    jobs = {
        "`--spans 32`, Reuters": ("dedup -q -j 1 --spans 32 reuters", f"{suffix_array} reuters 2> /dev/null"),
        "`--spans 32`, kernel docs": ("dedup -q -j 1 --spans 32 kernel", f"{suffix_array} kernel 2> /dev/null"),
        "`decontaminate`, kernel docs": (f"decontaminate -q -j 1 {evals} kernel", gaoya),
        "The same with 100,000 items": ("decontaminate -q -j 1 --evals many.jsonl kernel", gaoya),
    }
    growing = {
        "`dedup`, chats with one system prompt": "dedup -q -j 1 chats-{0}",
        "`decontaminate`, sums in one wording": "decontaminate -q -j 1 --evals sums-{0} other-sums-{0}",
    }
    with workshop({"reuters": args.reuters.resolve(), "kernel": args.kernel.resolve()}):
        write_many_items(benchmarks)
        for size in SIZES:
            write_templates(size)
        sized = [line.format(size) for line in growing.values() for size in SIZES]
        costs = medians({line: line for lines in [*jobs.values(), sized] for line in lines}, args.rounds)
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
    seconds = {job: [costs[line.format(size)].cpu for size in SIZES] for job, line in growing.items()}
    rows = [[job, f"{few:.2f}", f"{many:.2f}", f"{many / few:.1f}"] for job, (few, many) in seconds.items()]
    print_table(["CPU seconds", *(f"{size:,} records" for size in SIZES), "Ratio"], rows)


if __name__ == "__main__":
    main()
