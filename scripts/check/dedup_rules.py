#!/usr/bin/env python3
"""Holds dedup's --spans, --keep, --state and --sweep to plain loops, on a corpus whose documents have ids and dates."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

Record = dict[str, Any]
RUN = 32


def run(line: str, records: list[Record]) -> list[Record]:
    given = "".join(json.dumps(record) + "\n" for record in records).encode()
    output = subprocess.run(line, shell=True, input=given, stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def kept_ids(documents: list[Record], threshold: float) -> set[str]:
    """Each in turn stays, unless it is like one that has stayed."""
    kept, texts = [], set()
    holders: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for document in documents:
        ngrams = set(document["ngrams"])
        shared = Counter(other for ngram in ngrams for other in holders[ngram])
        is_like = any(count / (len(ngrams) + size - count) >= threshold for (_, size), count in shared.items())
        if not is_like and document["text"] not in texts:
            kept.append(document["id"])
            texts.add(document["text"])
            for ngram in ngrams:
                holders[ngram].append((document["id"], len(ngrams)))
    return set(kept)


def words_left(documents: list[Record]) -> list[list[str]]:
    seen, left = set(), []
    for words in (document["tokens"] for document in documents):
        goes: set[int] = set()
        for at in range(len(words) - RUN + 1):
            if (text := " ".join(words[at : at + RUN])) in seen:
                goes.update(range(at, at + RUN))
            seen.add(text)
        if len(goes) < len(words) or not words:
            left.append([word for at, word in enumerate(words) if at not in goes])
    return left


def latest_first(document: Record) -> tuple[bool, float]:
    try:
        return False, -datetime.strptime(document["date"].strip() + "Z", "%d-%b-%Y %H:%M:%S.%f%z").timestamp()
    except ValueError:
        return True, 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs the commands on PATH.")
    parser.add_argument("reuters", type=Path)
    raw = run(f"gzip -cdf {parser.parse_args().reuters}", [])
    analysed = run("ngrams -q -l none -n 5 --operators", raw)
    expected = kept_ids(analysed, 0.9)
    with tempfile.TemporaryDirectory() as folder:
        days = [run(f"dedup -q -m 0.9 --state {folder}/seen", raw[at : at + 4000]) for at in range(0, len(raw), 4000)]
    cut = run(f"dedup -q --spans {RUN} | normalise -q -l none", raw)
    latest = {one["id"] for one in run("dedup -q -m 0.9 --keep max:date", raw)}
    checks = {
        "--spans": [one["tokens"] for one in cut] == words_left(run("normalise -q -l none", raw)),
        "--keep": latest == kept_ids(sorted(analysed, key=latest_first), 0.9),
        "--state": {one["id"] for day in days for one in day} == expected,
        "--sweep": [step["kept"] for step in run("dedup -q -m 0.9 --sweep", raw)]
        == [len(expected), *(len(kept_ids(analysed, m)) for m in (0.95, 1))],
    }
    print(*(f"{flag}: {'the same' if same else 'DIFFERENT'}" for flag, same in checks.items()), sep="\n")
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
