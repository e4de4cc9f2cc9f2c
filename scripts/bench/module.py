#!/usr/bin/env python3
"""Times retold.dedup on each form of a corpus against the command, and checks that they keep the same.

Run it where a release wheel and tests/python/requirements.txt are installed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import datasets
import pandas
import polars
from timing import print_table, run, workshop

import retold

ANALYSIS = "-l en -n 3 --no-operators"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="documents with ids, as JSON lines")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with workshop({"docs": arguments.corpus}):
        docs = [json.loads(line) for line in Path("docs").read_bytes().splitlines()]
        expected = [
            json.loads(line) for line in subprocess.check_output(f"dedup -q {ANALYSIS} docs".split()).splitlines()
        ]
        forms = {
            "dicts": docs,
            "strings": [doc["text"] for doc in docs],
            "pandas": pandas.DataFrame(docs),
            "Polars": polars.DataFrame(docs),
            "Hugging Face": datasets.Dataset.from_list(docs),
        }
        seconds: dict[str, list[float]] = {name: [] for name in ["the command", *forms]}
        for _ in range(arguments.rounds):
            seconds["the command"].append(run(f"dedup -q {ANALYSIS} docs").cpu)
            for name, form in forms.items():
                start = time.process_time()
                kept = retold.dedup(form, language="en", ngram_size=3, operators=False)
                seconds[name].append(time.process_time() - start)
                if [docs[at] for at in kept] != expected:
                    sys.exit(f"FAILED: {name} keeps other documents than the command")
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    rows = [[name, f"{median:.2f}", f"{median / medians['the command']:.2f}"] for name, median in medians.items()]
    print_table(["", "CPU seconds", "Ratio"], rows)


if __name__ == "__main__":
    main()
