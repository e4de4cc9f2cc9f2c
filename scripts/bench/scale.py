#!/usr/bin/env python3
"""Runs a generated corpus, far larger than the memory allowed, through index-build, query and dedup.

A million documents take about 15 GB in $TMPDIR. Needs Linux, to watch the heap.
"""

import argparse
import filecmp
import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from regression import baseline
from synthetic import Writer, record
from timing import Cost, print_table, run, workshop

PLANT_EVERY, PLANTED_FROM = 100, 50


def generate(writer: Writer, documents: int) -> set[tuple[int, int]]:
    """Writes "large", and its first tenth as "small". Returns the planted (original, copy) pairs."""
    planted, originals = set(), []
    with open("large", "w") as large, open("small", "w") as small:
        for number, words in enumerate(writer.texts(documents, 200, 560)):
            if number % PLANT_EVERY == PLANTED_FROM:
                originals.append((number, words))
            elif number % PLANT_EVERY == PLANT_EVERY - 1:
                # From anywhere earlier, so that pairs span spills and waves.
                source, text = originals.pop(int(writer.random.integers(len(originals))))
                words = writer.edited(writer.edited(text, "altered"), "changed")
                planted.add((source, number))
            elif number % PLANT_EVERY == 0 and number < documents // 2:
                originals.append((number, words))
            for out in (large, small) if number < documents // 10 else (large,):
                out.write(record(number, words))
    return planted


def run_watching_heap(line: str) -> Cost:
    """Like `run`, but the peak is of anonymous memory: mapped files are the kernel's to evict."""
    start, peak = time.perf_counter(), 0
    child = subprocess.Popen(["bash", "-c", f"exec {line}"], stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        heap = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{child.pid}/status").read_text())
        peak = max(peak, int(heap[1]) if heap else 0)
        time.sleep(0.005)
    if ended[1]:
        sys.exit(f"failed: {line}")
    return Cost(ended[2].ru_utime + ended[2].ru_stime, time.perf_counter() - start, peak / 1024)


def pairs_in(path: str) -> set[tuple[int, int]]:
    with open(path) as lines:
        return {(pair["match"], pair["query"]) for pair in map(json.loads, lines)}


def one_query_ms(programs: dict[str, str]) -> list[float]:
    """For each program in turn, the median over 400 different documents, with its index in the page cache."""
    subprocess.run(["cat", *programs.values()], stdout=subprocess.DEVNULL, check=True)
    with open("small") as lines:
        queries = list(itertools.islice(lines, 400))
    times: dict[str, list[float]] = {program: [] for program in programs}
    for number, query in enumerate(queries):
        Path("one").write_text(query)
        # A later run finds the processor's caches warm, so the programs take turns at going first.
        for program in list(programs)[:: -1 if number % 2 else 1]:
            start = time.perf_counter()
            subprocess.run([program, programs[program], "one"], stdout=subprocess.DEVNULL, check=True)
            times[program].append(time.perf_counter() - start)
    return [1000 * statistics.median(times[program]) for program in programs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--revision", help="time one query against this commit too")
    arguments = parser.parse_args()
    earlier = baseline(arguments.revision) if arguments.revision else None
    with workshop({}):
        writer = Writer(seed=2)
        planted = generate(writer, arguments.documents)
        print(f"{arguments.documents:,} documents, {Path('large').stat().st_size / 1e9:.2f} GB\n", flush=True)
        rows = []
        for command, output, runner in [
            ("index-build --no-positions --memory 256M", "-o tight.idx", run),
            ("query --self --memory 512M", "-q -o pairs", run_watching_heap),
            ("dedup --memory 512M", "-q -l en -n 3 --no-operators --dropped dropped", run_watching_heap),
        ]:
            tenth = statistics.median(runner(f"{command} {output} small").cpu for _ in range(3))
            cost = runner(f"{command} {output} large")
            figures = [f"{cost.clock:.0f}", f"{cost.cpu:.0f}", f"{cost.cpu / tenth:.1f}", f"{cost.peak_mib:.0f}"]
            rows.append([f"`{command}`", *figures])
        print_table(["", "Seconds", "CPU seconds", "CPU against a tenth of the corpus", "Peak MiB"], rows)
        # By their whole paths, so that none pays for a search of the PATH.
        programs = {str(shutil.which("query")): "tight.idx"}
        if earlier:
            # An earlier revision may not read today's format, so it builds an index of its own.
            subprocess.run([earlier / "index-build", "-o", "earlier.idx", "large"], check=True)
            programs[str(earlier / "query")] = "earlier.idx"
        for program, milliseconds in zip(programs, one_query_ms(programs), strict=True):
            print(f"One query by {program}, start-up included: {milliseconds:.1f} ms")

        Path("book").write_text(record(1, writer.draw(9_200_000)))
        size = Path("book").stat().st_size / 1e6
        print(f"One document of {size:.0f} MB: a peak of {run('index-build --no-positions book').peak_mib:.0f} MiB")

        run("index-build --no-positions --memory 12G -o ample.idx large")
        checks = {
            "the index has the same bytes as with ample memory": filecmp.cmp("tight.idx", "ample.idx", shallow=False),
            f"query found all {len(planted):,} planted pairs": planted <= pairs_in("pairs"),
            "dedup dropped exactly the planted copies": planted == pairs_in("dropped"),
        }
        for claim, holds in checks.items():
            print(f"{'ok' if holds else 'FAILED'}: {claim}")
        sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
