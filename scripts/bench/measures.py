#!/usr/bin/env python3
"""Time cosine and ncd beside faiss and Python's zlib, per CPU second, on one thread.

Needs a release build, and: pip install faiss-cpu numpy
"""

import argparse
import base64
import gzip
import itertools
import json
import resource
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path

import faiss
import numpy

BITS = 8192
NEIGHBOURS = 5
COSINE_DOCUMENTS = 12_000
NCD_DOCUMENTS = 300
# The corpus is repeated up to this size, so that starting up does not count.
FINGERPRINT_BYTES = 100_000_000


def cpu_seconds(work: Callable[[], object]) -> float:
    """User and system time, in this process and its children."""

    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    before = used()
    work()
    return used() - before


def race(rounds: int, *entrants: Callable[[], object]) -> list[float]:
    """Each one's best time. They take turns, so that a busy spell slows them all."""
    times = [[cpu_seconds(entrant) for entrant in entrants] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def command(program: Path, *arguments: str | Path, output: Path) -> Callable[[], object]:
    def run() -> None:
        with output.open("wb") as out:
            subprocess.run([program, "-j1", *arguments], stdout=out, check=True)

    return run


def report(job: str, pairs: int, ours: float, peer_name: str, peer: float) -> None:
    print(f"| {job} | {pairs / ours:,.0f} pairs/s | {peer_name}: {pairs / peer:,.0f} | {peer / ours:.1f} |", flush=True)


def bench_cosine(cosine: Path, lines: list[bytes], work: Path, rounds: int) -> None:
    documents, output = work / "cosine.jsonl", work / "out"
    documents.write_bytes(b"".join(lines))
    command(cosine, "--emit", documents, output=output)()
    prints = [json.loads(line)["fingerprint"].split(":")[-1] for line in output.read_bytes().splitlines()]
    vectors = numpy.array([numpy.frombuffer(base64.b64decode(text), numpy.uint8) for text in prints])
    faiss.omp_set_num_threads(1)
    index = faiss.IndexBinaryFlat(BITS)
    index.add(vectors)
    # retold's time includes reading, hashing and printing; faiss is timed on its search alone.
    ours, peer = race(
        rounds,
        command(cosine, "-k", str(NEIGHBOURS), documents, output=output),
        lambda: index.search(vectors, NEIGHBOURS),
    )
    if len(output.read_bytes().splitlines()) != NEIGHBOURS * len(lines):
        sys.exit("cosine did not give every document its neighbours")
    report(f"`cosine -k 5`, {len(lines):,} documents", len(lines) ** 2, ours, f"faiss {faiss.__version__}", peer)


def bench_ncd(ncd: Path, lines: list[bytes], work: Path, rounds: int) -> None:
    documents, output = work / "ncd.jsonl", work / "out"
    documents.write_bytes(b"".join(lines))
    texts = [json.loads(line)["text"].encode() for line in lines]
    expected: list[float] = []

    def in_python() -> None:
        sized = [(text, len(zlib.compress(text, 6))) for text in texts]
        expected[:] = [
            (len(zlib.compress(x + y, 6)) - min(cx, cy)) / max(cx, cy)
            for (x, cx), (y, cy) in itertools.combinations(sized, 2)
        ]

    ours, peer = race(rounds, command(ncd, "-c", "zlib", documents, output=output), in_python)
    report(f"`ncd`, {len(lines)} documents", len(expected), ours, f"Python, zlib {zlib.ZLIB_RUNTIME_VERSION}", peer)
    command(ncd, "-c", "zlib", "--value", documents, output=output)()
    gaps = [abs(float(found) - value) for found, value in zip(output.read_text().split(), expected, strict=True)]
    print(
        f"ncd differs from Python's by {sum(gaps) / len(gaps):.4f} on average, {max(gaps):.4f} at most", file=sys.stderr
    )


def bench_fingerprints(cosine: Path, lines: list[bytes], work: Path, rounds: int) -> None:
    corpus, documents = b"".join(lines), work / "all.jsonl"
    copies = max(1, FINGERPRINT_BYTES // len(corpus))
    documents.write_bytes(corpus * copies)
    text_mb = copies * sum(len(json.loads(line)["text"].encode()) for line in lines) / 1e6
    (ours,) = race(rounds, command(cosine, "--emit", documents, output=Path("/dev/null")))
    print(f"| `cosine --emit`, {text_mb:.0f} MB of text | {text_mb / ours:.0f} MB/s | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="documents as JSON lines, plain or .gz")
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[2] / "target/release")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["cosine", "ncd", "fingerprints"])
    flags = parser.parse_args()
    data = flags.corpus.read_bytes()
    lines = (gzip.decompress(data) if flags.corpus.suffix == ".gz" else data).splitlines(keepends=True)
    print("| Job | retold, per CPU second | Peer | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        if flags.only in (None, "cosine"):
            bench_cosine(flags.bin / "cosine", lines[:COSINE_DOCUMENTS], Path(folder), flags.rounds)
        if flags.only in (None, "ncd"):
            bench_ncd(flags.bin / "ncd", lines[:NCD_DOCUMENTS], Path(folder), flags.rounds)
        if flags.only in (None, "fingerprints"):
            bench_fingerprints(flags.bin / "cosine", lines, Path(folder), flags.rounds)


if __name__ == "__main__":
    main()
