#!/usr/bin/env python3
"""Score `align` on the PAN 2013 text-alignment training corpus, and print a Markdown table.

The folder holds gzipped JSON lines: `susp` and `src` (id, text), `pairs` (susp, src, obfuscation)
and `truth` (susp, src, susp_start, susp_end, src_start, src_end). The labels are PAN's.
"""

import argparse
import gzip
import json
import math
import random
import resource
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Key = tuple[str, str]
KINDS = {"none": "Verbatim", "random": "Random edits", "translation": "Round-trip translation", "summary": "Summary"}


@dataclass(frozen=True)
class Box:
    """A passage: its characters in the suspicious text and in the source."""

    suspicious: range
    source: range

    def common(self, other: "Box") -> "Box | None":
        here, there = (
            range(max(a.start, b.start), min(a.stop, b.stop))
            for a, b in ((self.suspicious, other.suspicious), (self.source, other.source))
        )
        return Box(here, there) if here and there else None

    def hit_by(self, others: list["Box"]) -> tuple[float, int]:
        """The share of this passage that the others cover, and how many of them touch it."""
        parts = [part for other in others if (part := self.common(other))]
        covered = len({at for part in parts for at in part.suspicious})
        covered += len({at for part in parts for at in part.source})
        return covered / (len(self.suspicious) + len(self.source)), len(parts)


def rows(folder: Path, name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in gzip.decompress((folder / f"{name}.jsonl.gz").read_bytes()).splitlines()]


def box(row: dict[str, Any], suspicious: str, source: str) -> Box:
    return Box(*(range(row[f"{side}_start"], row[f"{side}_end"]) for side in (suspicious, source)))


def run_align(command: list[str], folder: Path, keys: list[Key]) -> tuple[dict[Key, list[Box]], float]:
    """The passages of each pair, and the CPU seconds taken. `align` sees the two texts and nothing else."""
    texts = {row["id"]: row["text"] for name in ("susp", "src") for row in rows(folder, name)}
    with tempfile.TemporaryFile() as pairs, tempfile.TemporaryFile() as aligned:
        for query, match in keys:
            pair = {"query_doc": {"text": texts[query]}, "match_doc": {"text": texts[match]}}
            pairs.write(json.dumps(pair).encode() + b"\n")
        pairs.seek(0)
        subprocess.run(command, stdin=pairs, stdout=aligned, check=True)
        aligned.seek(0)
        found = [[box(passage, "query", "match") for passage in json.loads(line)["passages"]] for line in aligned]
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return dict(zip(keys, found, strict=True)), usage.ru_utime + usage.ru_stime


def figures(keys: list[Key], truth: dict[Key, list[Box]], found: dict[Key, list[Box]]) -> list[float]:
    """Plagdet, recall, precision and granularity, averaged over passages."""
    cases = [case.hit_by(found[key]) for key in keys for case in truth[key]]
    detections = [detection.hit_by(truth[key]) for key in keys for detection in found[key]]
    recall, precision = (sum(share for share, _ in hits) / max(1, len(hits)) for hits in (cases, detections))
    pieces = [count for _, count in cases if count]
    if not pieces:
        return [0, 0, 0, 1]
    granularity = sum(pieces) / len(pieces)
    return [2 / (1 / recall + 1 / precision) / math.log2(1 + granularity), recall, precision, granularity]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--align", default="align", help="the program to score (default: align on PATH)")
    parser.add_argument("--tuning", action="store_true", help="use only the tuning half, to keep the other unseen")
    parser.add_argument("--shuffle", action="store_true", help="mix the pairs, which otherwise come grouped by query")
    args = parser.parse_args()

    kinds = {(row["susp"], row["src"]): row["obfuscation"] for row in rows(args.corpus, "pairs")}
    # Split by suspicious document, since its pairs have much text in common.
    tuning = [key for key in kinds if int(key[0][-1]) % 2 == 0]
    held_out = [key for key in kinds if int(key[0][-1]) % 2 == 1]
    keys = tuning if args.tuning else list(kinds)
    if args.shuffle:
        random.Random(1).shuffle(keys)
    truth: dict[Key, list[Box]] = defaultdict(list)
    for row in rows(args.corpus, "truth"):
        truth[row["susp"], row["src"]].append(box(row, "susp", "src"))
    found, seconds = run_align([args.align, "-j", "1"], args.corpus, keys)

    parts = {name: [key for key in keys if kinds[key] == kind] for kind, name in KINDS.items()}
    parts |= {"Tuning half": tuning} | ({} if args.tuning else {"Held-out half": held_out, "All": keys})
    print("| Part | Pairs | Plagdet | Recall | Precision | Granularity |\n|---|--:|--:|--:|--:|--:|")
    for name, part in parts.items():
        print(f"| {name} | {len(part):,} | " + " | ".join(f"{x:.3f}" for x in figures(part, truth, found)) + " |")
    unrelated = [key for key in keys if kinds[key] not in KINDS]
    print(f"\n{sum(bool(found[key]) for key in unrelated)} of {len(unrelated):,} pairs without reuse get a passage.")
    print(f"{len(keys) / seconds:,.0f} pairs per CPU second.")


if __name__ == "__main__":
    main()
