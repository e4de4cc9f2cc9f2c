"""Measures how the job grows, and how evenly it spreads. Run it as: with_cluster.sh python3 measure.py CORPUS"""

import argparse
import json
import os
import statistics
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import check
import events
from pyspark.sql import SparkSession

FOOTER = " ".join(f"footer{number}" for number in range(51))
# Stages with less than this share of a run's task time cannot hold it up.
SMALL_STAGE = 0.05


@dataclass
class Run:
    name: str
    documents: int
    input_bytes: int
    pairs: int


def run(spark: SparkSession, name: str, lines: list[bytes], flags: str, partitions: int) -> Run:
    work = Path(tempfile.mkdtemp(dir=".")).resolve()
    (work / "docs.jsonl").write_bytes(b"".join(lines))
    spark.sparkContext.setLocalProperty("retold.run", name)
    pairs = check.check(spark, flags, [str(work / "docs.jsonl")], partitions)
    return Run(name, len(lines), sum(map(len, lines)), pairs)


def tasks_by_run(log: Path) -> dict[str, list[list[dict[str, Any]]]]:
    """Each run's stages, and each stage's task metrics."""
    tasks = defaultdict(list)
    for event in events.of_kind(log, "TaskEnd"):
        tasks[event["Stage ID"]].append(event["Task Metrics"])
    runs = defaultdict(list)
    for event in events.of_kind(log, "StageSubmitted"):
        runs[event["Properties"].get("retold.run")].append(tasks[event["Stage Info"]["Stage ID"]])
    return runs


def row(measured: Run, stages: list[list[dict[str, Any]]]) -> str:
    times = [[task["Executor Run Time"] / 1000 for task in stage] for stage in stages]
    seconds = sum(map(sum, times))
    shuffled = sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for stage in stages for task in stage)
    large = [at for at, stage in enumerate(times) if sum(stage) >= SMALL_STAGE * seconds]
    slowest = max(max(times[at]) / statistics.median(times[at]) for at in large)
    rows = [[task["Shuffle Read Metrics"]["Total Records Read"] for task in stages[at]] for at in large]
    fullest = max(max(stage) / statistics.mean(stage) for stage in rows if any(stage))
    cells = [measured.name, f"{measured.documents:,}", f"{measured.input_bytes / 1e6:.1f}", f"{measured.pairs:,}"]
    cells += [
        f"{shuffled / 1e6:.2f}",
        f"{seconds:.1f}",
        f"{max(map(max, times)):.1f}",
        f"{slowest:.1f}",
        f"{fullest:.2f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a file of JSON lines")
    parser.add_argument("--partitions", type=int, default=16)
    given = parser.parse_args()
    lines = given.corpus.read_bytes().splitlines(keepends=True)
    tenth = lines[: len(lines) // 10]
    records = map(json.loads, lines)
    with_footer = [f"{json.dumps(record | {'text': record['text'] + ' ' + FOOTER})}\n".encode() for record in records]
    jaccard = "--measure jaccard -m 0.5"
    plan = [
        # The JVM compiles as it runs, and a small run that paid for that would flatter the ratio.
        ("warming up", tenth, ""),
        ("containment 0.4", lines, ""),
        ("containment 0.4, first tenth", tenth, ""),
        ("Jaccard 0.5", lines, jaccard),
        ("Jaccard 0.5, first tenth", tenth, jaccard),
        ("containment 0.4, footer, `--max-df 0.5`", with_footer, "--max-df 0.5"),
    ]
    earlier = events.logs()
    spark = SparkSession.builder.getOrCreate()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        runs = [run(spark, name, docs, flags, given.partitions) for name, docs, flags in plan]
    spark.stop()
    (log,) = events.logs() - earlier
    stages = tasks_by_run(log)
    print(
        "| Run | Documents | Input MB | Pairs | Shuffled MB | Task s | Longest task s | Slowest / median | Fullest / mean |"
    )
    print("|---" * 9 + "|")
    for measured in runs[1:]:
        print(row(measured, stages[measured.name]))


if __name__ == "__main__":
    main()
