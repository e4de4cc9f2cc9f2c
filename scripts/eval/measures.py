#!/usr/bin/env python3
"""How well does each measure tell copied answers from independent ones? Prints a table of AUCs.

The data is Clough and Stevenson's corpus of plagiarised short answers, with their labels: a folder
of text files with file_information.csv. Each answer is compared with its task's source.
"""

import argparse
import csv
import itertools
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

COPIED = ["cut", "light", "heavy"]
INDEPENDENT = "non"
# Each prints the pairs of answers.jsonl and sources.jsonl, and perhaps others.
QUERY = "query -q -m 0 sources.jsonl answers.jsonl"
BOTH = "cat answers.jsonl sources.jsonl"
PIPELINES = [
    *((f"containment, n = {n}", f"{QUERY} -n {n}") for n in range(1, 6)),
    *((f"Jaccard, n = {n}", f"{QUERY} -n {n} --measure jaccard") for n in (1, 3)),
    ("bit cosine of words", f"{BOTH} | cosine"),
    ("bit cosine of stems", f"{BOTH} | normalise | cosine"),
    ("bit cosine of 3-grams", f"{BOTH} | ngrams | cosine"),
    *((f"NCD, {name}", f"{BOTH} | ncd -c {name}") for name in ("zlib", "zstd", "xz")),
]


def read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        return path.read_bytes().decode("cp1252")


def auc(copied: list[float], independent: list[float]) -> float:
    """The chance that a copied answer outscores an independent one. A tie counts half."""
    wins = sum((a > b) + (a == b) / 2 for a in copied for b in independent)
    return wins / (len(copied) * len(independent))


def scores(pipeline: str, folder: str, commands: Path) -> dict[tuple[str, str], float]:
    environment = os.environ | {"PATH": f"{commands.resolve()}{os.pathsep}{os.environ['PATH']}"}
    shell = ["bash", "-o", "pipefail", "-c", pipeline]
    lines = subprocess.run(shell, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    pairs: list[dict[str, Any]] = [json.loads(line) for line in lines]
    return {(pair["query"], pair["match"]): pair["score"] for pair in pairs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[2] / "target/release")
    flags = parser.parse_args()
    rows = list(csv.DictReader((flags.corpus / "file_information.csv").read_text().splitlines()))
    answers = [row for row in rows if row["Category"] != "orig"]
    sources = [row for row in rows if row["Category"] == "orig"]
    source_of = {row["Task"]: row["File"] for row in sources}
    sizes = [sum(row["Category"] == category for row in answers) for category in [*COPIED, INDEPENDENT]]
    print(f"Answers: {dict(zip([*COPIED, INDEPENDENT], sizes, strict=True))}\n")
    print("| Measure | All copied | Near copy | Light revision | Heavy revision | Highest independent score |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name, files in [("answers", answers), ("sources", sources)]:
            records = ({"id": row["File"], "text": read_text(flags.corpus / row["File"])} for row in files)
            Path(folder, f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        for name, pipeline in PIPELINES:
            found = scores(pipeline, folder, flags.bin)
            by_category: dict[str, list[float]] = {}
            for row in answers:
                # `query` leaves out the pairs that share nothing.
                by_category.setdefault(row["Category"], []).append(found.get((row["File"], source_of[row["Task"]]), 0))
            groups = [by_category[category] for category in COPIED]
            areas = [auc(group, by_category[INDEPENDENT]) for group in [list(itertools.chain(*groups)), *groups]]
            print(f"| {name} | {' | '.join(f'{area:.3f}' for area in areas)} | {max(by_category[INDEPENDENT]):.2f} |")


if __name__ == "__main__":
    main()
