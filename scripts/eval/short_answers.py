#!/usr/bin/env python3
"""Run `align` and `passages` on Clough and Stevenson's corpus of plagiarised short answers, and print a Markdown table.

The folder holds the answers, the sources (`orig_task*.txt`) and their labels (`file_information.csv`).
"""

import argparse
import csv
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import fmean

CATEGORIES = {"cut": "Near copy", "light": "Light revision", "heavy": "Heavy revision", "non": "Own work"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs align and passages on PATH.")
    parser.add_argument("corpus", type=Path)
    folder = parser.parse_args().corpus
    answers = list(csv.DictReader((folder / "file_information.csv").read_text(encoding="utf-8").splitlines()))

    def document(name: str) -> dict[str, str]:
        raw = (folder / name).read_bytes()
        try:
            return {"text": raw.decode()}
        except UnicodeDecodeError:
            return {"text": raw.decode("cp1252")}

    print("| Answers | Number | With a passage | Mean coverage |\n|---|--:|--:|--:|")
    for category, name in CATEGORIES.items():
        pairs = [
            {"query_doc": document(answer["File"]), "match_doc": document(f"orig_task{answer['Task']}.txt")}
            for answer in answers
            if answer["Category"] == category
        ]
        aligned = subprocess.run(["align"], input=json.dumps(pairs).encode(), stdout=subprocess.PIPE, check=True)
        coverages = [json.loads(line)["query_coverage"] for line in aligned.stdout.splitlines()]
        print(f"| {name} | {len(pairs)} | {sum(share > 0 for share in coverages)} | {fmean(coverages):.0%} |")

    with tempfile.TemporaryDirectory() as scratch:
        for name, pattern in [("answers", "g*.txt"), ("originals", "orig*.txt")]:
            records = [{"id": file.name, **document(file.name)} for file in sorted(folder.glob(pattern))]
            Path(scratch, name).write_text(json.dumps(records))
        line = ["passages", "--self", "answers", "--also", "originals", "--totals"]
        totals = subprocess.run(line, cwd=scratch, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    credited = [[source["match"].startswith("orig") for source in json.loads(total)["sources"]] for total in totals]
    copies = [sources for sources in credited if any(sources)]
    print(f"\nThe original is the main source of {sum(own[0] for own in copies)} of the {len(copies)} that copy it.")


if __name__ == "__main__":
    main()
