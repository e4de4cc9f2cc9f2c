#!/usr/bin/env python3
"""Checks query and dedup on real documents against a count of every shared n-gram of every pair."""

import argparse
import json
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from synthetic import Writer
from timing import run, workshop

THRESHOLDS = {"containment": 0.4, "reverse": 0.4, "jaccard": 0.3, "cosine": 0.5}
DEDUP_THRESHOLD = 0.8
# query, match, score, shared, query_ngrams, match_ngrams; documents are numbered from 0.
Pair = tuple[int, int, float, int, int, int]


def records(line: str) -> Iterator[dict[str, Any]]:
    return map(json.loads, subprocess.check_output(["bash", "-o", "pipefail", "-c", line]).splitlines())


def all_matches(sets: list[set[str]], thresholds: dict[str, float]) -> dict[str, list[Pair]]:
    """Each measure's pairs, a document with itself included, in the order that query promises."""
    holders = defaultdict(list)
    for doc, ngrams in enumerate(sets):
        for ngram in ngrams:
            holders[ngram].append(doc)
    lists = {ngram: np.array(docs) for ngram, docs in holders.items()}
    sizes = np.array([len(ngrams) for ngrams in sets])
    found: dict[str, list[Pair]] = {measure: [] for measure in thresholds}
    for doc, ngrams in enumerate(sets):
        if not ngrams:
            continue
        counts = np.bincount(np.concatenate([lists[ngram] for ngram in ngrams]))
        others = np.flatnonzero(counts)
        shared, ours, theirs = counts[others], len(ngrams), sizes[others]
        wholes: dict[str, NDArray[Any] | int] = {
            "containment": ours,
            "reverse": theirs,
            "jaccard": ours + theirs - shared,
            "cosine": np.sqrt(ours * theirs),
        }
        for measure, threshold in thresholds.items():
            scores = shared / wholes[measure]
            best_first = sorted(np.flatnonzero(scores >= threshold), key=lambda at: -scores[at])
            found[measure] += [(doc, others[at], scores[at], shared[at], ours, theirs[at]) for at in best_first]
    return found


def agrees(line: str, expected: list[Any]) -> bool:
    same = [tuple(record.values()) for record in records(line)] == expected
    print(f"{'ok' if same else 'FAILED'}: {len(expected)} lines from {line}", flush=True)
    return same


def check_query(language: str, matches: dict[str, list[Pair]]) -> Iterator[bool]:
    stages = f"normalise -l {language} docs | ngrams"
    run(f"{stages} > staged; index-build staged > piped.idx; index-build -l {language} docs > direct.idx")
    for (measure, pairs), threads in product(matches.items(), (1, 4)):
        query = f"query -q -j {threads} --measure {measure} -m {THRESHOLDS[measure]}"
        once = measure in ("jaccard", "cosine")
        others = [pair for pair in pairs if (pair[0] < pair[1] if once else pair[0] != pair[1])]
        yield agrees(f"{query} piped.idx staged", pairs)
        yield agrees(f"{query} direct.idx docs", pairs)
        yield agrees(f"{query} --self piped.idx", others)
        yield agrees(f"{query} --self -l {language} docs", others)


def check_dedup(language: str, texts: list[str], pairs: list[Pair]) -> Iterator[bool]:
    close = defaultdict(list)
    for query, match, score, *_ in pairs:
        if score >= DEDUP_THRESHOLD:
            close[query].append(match)
    docs = range(len(texts))
    for rule, order in [("first", list(docs)), ("longest", sorted(docs, key=lambda doc: -len(texts[doc])))]:
        kept: set[int] = set()
        for doc in order:
            if kept.isdisjoint(close[doc]):
                kept.add(doc)
        for threads in (1, 4):
            line = f"dedup -q -j {threads} -l {language} -n 3 --no-operators -m {DEDUP_THRESHOLD} --keep {rule} docs"
            yield agrees(line, [(doc, texts[doc]) for doc in sorted(kept)])


def check_footer(language: str, texts: list[str]) -> Iterator[bool]:
    footer = " ".join(Writer(seed=3).draw(50))
    write_documents("footer", [footer])
    write_documents("footed", [f"{text} {footer}" for text in texts])
    sets = ngram_sets(language, "footed")
    widespread = {ngram for ngram, count in Counter(n for s in sets for n in s).items() if count > len(sets) / 2}
    for flag, removed in [("--ignore footer", ngram_sets(language, "footer")[0]), ("--max-df 0.5", widespread)]:
        pairs = all_matches([ngrams - removed for ngrams in sets], {"containment": 0.4})["containment"]
        yield agrees(f"query -l {language} {flag} --self footed", [pair for pair in pairs if pair[0] != pair[1]])


def write_documents(name: str, texts: list[str]) -> None:
    Path(name).write_text("".join(json.dumps({"id": doc, "text": text}) + "\n" for doc, text in enumerate(texts)))


def ngram_sets(language: str, name: str) -> list[set[str]]:
    return [set(record["ngrams"]) for record in records(f"ngrams -l {language} {name}")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="documents as JSON lines, plain or gzipped")
    parser.add_argument("-l", "--language", default="en")
    arguments = parser.parse_args()
    with workshop({"corpus": arguments.corpus}):
        language, texts = arguments.language, [record["text"] for record in records("cat corpus")]
        write_documents("docs", texts)
        matches = all_matches(ngram_sets(language, "docs"), THRESHOLDS)
        results = [
            *check_query(language, matches),
            *check_dedup(language, texts, matches["jaccard"]),
            *check_footer(language, texts),
        ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
