"""Measures what each further MB costs a job, and its command. Every run is also checked against the command.

Run it as: RETOLD_VENV=$(python-env.sh release) with_cluster.sh python3 measure.py CORPUS
"""

import argparse
import itertools
import os
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import check
import events
from pyspark.sql import SparkSession

JOBS = [
    ("all_pairs", "--measure jaccard -m 0.5"),
    ("all_pairs", "-m 0.4"),
    ("dedup", "-l en -n 3 --no-operators"),
    ("dedup", "--spans 32"),
    ("decontaminate", "--evals quiz.jsonl"),
]
SIZES = ["tenth", "whole"]


def tasks_by_run(log: Path) -> dict[str, list[dict[str, Any]]]:
    runs = {
        event["Stage Info"]["Stage ID"]: event["Properties"].get("retold.run")
        for event in events.of_kind(log, "StageSubmitted")
    }
    tasks = defaultdict(list)
    for event in events.of_kind(log, "TaskEnd"):
        tasks[runs[event["Stage ID"]]].append(event["Task Metrics"])
    return tasks


def command_seconds(job: str, flags: str, folder: str) -> float:
    usage = os.wait4(subprocess.Popen([*check.Case(job, flags, folder).command, "-j1"]).pid, 0)[2]
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a file of JSON lines")
    parser.add_argument("--partitions", type=int, default=4, help="and as many shards")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    lines, earlier = given.corpus.read_bytes().splitlines(keepends=True), events.logs()
    megabytes = sum(map(len, lines[len(lines) // 10 :])) / 1e6
    single = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        spark = SparkSession.builder.getOrCreate()
        check.write_shards(lines, "whole", given.partitions)
        check.write_shards(lines[: len(lines) // 10], "tenth", given.partitions)
        check.write_quiz(lines)
        # The JVM compiles as it runs, and a small run that paid for that would flatter the result.
        check.Case("dedup", "", "whole").run(spark, given.partitions)
        for turn in range(given.rounds):
            for job, flags in JOBS:
                for size in SIZES:
                    spark.sparkContext.setLocalProperty("retold.run", f"{job} {flags} {size} {turn}")
                    check.Case(job, flags, size).run(spark, given.partitions)
        spark.stop()
        # Only now, since busy JVMs would slow the commands, and that would flatter it too.
        for _, (job, flags), size in itertools.product(range(given.rounds), JOBS, SIZES):
            single[job, flags, size].append(command_seconds(job, flags, size))
    (log,) = events.logs() - earlier
    tasks = tasks_by_run(log)
    print("| Job | Task s, a tenth | Task s, all | Task s a further MB | The command's | Ratio | Shuffled MB a MB |")
    print("|---" * 7 + "|")
    for job, flags in JOBS:
        runs = [[tasks[f"{job} {flags} {size} {turn}"] for turn in range(given.rounds)] for size in SIZES]
        small, large = (
            statistics.median(sum(task["Executor Run Time"] for task in run) / 1000 for run in same) for same in runs
        )
        sent = [sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in same[0]) / 1e6 for same in runs]
        own = statistics.median(single[job, flags, "whole"]) - statistics.median(single[job, flags, "tenth"])
        cells = [f"{small:.1f}", f"{large:.1f}", f"{(large - small) / megabytes:.3f}", f"{own / megabytes:.4f}"]
        cells += [f"{(large - small) / own:.1f}", f"{(sent[1] - sent[0]) / megabytes:.1f}"]
        print(f"| `{job} {flags}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
