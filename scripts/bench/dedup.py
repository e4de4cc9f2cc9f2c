#!/usr/bin/env python3
"""Times dedup, with its defaults, beside gaoya; or measures its disk, memory and serial share on a large corpus.

peer CORPUS...   each corpus on one thread
shards CORPUS    the corpus as 64 compressed shards, to --out-dir
stream CORPUS    the corpus through a pipe, once and --copies times, each copy with its letters exchanged
"""

import argparse
import contextlib
import os
import random
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from timing import PROJECT, medians, print_table, run, workshop

PEERS = PROJECT / "target/peers"
# The letters that are in no field's name and in no escape of JSON, so that they can be exchanged.
FREE_LETTERS = "ghjklmopqsvwyz"


@dataclass
class Usage:
    cpu: float
    serial_share: float
    temporary_bytes: int
    heap_mib: float


def watch(flags: list[str], source: str = "true") -> Usage:
    """Runs dedup on what the shell line `source` writes, and samples its nameless files and its anonymous memory."""
    feeder = subprocess.Popen(["bash", "-c", source], stdout=subprocess.PIPE)
    command = ["dedup", "-v", *flags]
    child = subprocess.Popen(command, stdin=feeder.stdout, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    process, disk, heap = Path(f"/proc/{child.pid}"), 0, 0
    while child.poll() is None:
        with contextlib.suppress(OSError):
            files = [link for link in (process / "fd").iterdir() if str(link.readlink()).endswith("(deleted)")]
            disk = max(disk, sum(link.stat().st_blocks * 512 for link in files))
            heap = max([heap, *map(int, re.findall(r"RssAnon:\s+(\d+)", (process / "status").read_text()))])
        time.sleep(0.05)
    said = child.communicate()[1]
    if child.returncode or feeder.wait():
        raise SystemExit(said)
    ((cpu, serial),) = re.findall(r"took (\S+) CPU seconds, (\S+) of them serial", said)
    return Usage(float(cpu), float(serial) / float(cpu), disk, heap / 1024)


def peer(names: list[str], arguments: argparse.Namespace) -> None:
    build = ["cargo", "build", "--release", "--quiet", "--target-dir", str(PEERS)]
    native = {**os.environ, "RUSTFLAGS": "-C target-cpu=native"}
    subprocess.run(build, cwd=PROJECT / "scripts/bench/gaoya", env=native, check=True)
    rows = []
    for name in names:
        lines = {"gaoya": f"{PEERS}/release/gaoya-driver {name} dedup", "retold": f"dedup -q -j 1 {name}"}
        theirs, ours = medians(lines, arguments.rounds).values()
        figures = [f"{theirs.cpu:.2f}", f"{ours.cpu:.2f}", f"{theirs.cpu / ours.cpu:.1f}"]
        rows.append([name, *figures, f"{theirs.peak_mib:.0f}, {ours.peak_mib:.0f}"])
    print_table(["CPU seconds", "gaoya", "`dedup`", "Ratio", "Peak MiB"], rows)


def row(label: str, size: int, usage: Usage) -> list[str]:
    figures = [f"{size / 1e6 / usage.cpu:.0f}", f"{usage.serial_share:.1%}", f"{usage.temporary_bytes / size:.2f}"]
    return [label, *figures, f"{usage.heap_mib:.0f}"]


HEADER = ["", "MB per CPU second", "Serial", "Temporary files against the input", "Peak MiB of heap"]


def shards(names: list[str], arguments: argparse.Namespace) -> None:
    rows = []
    for program, ending in (("gzip", "gz"), ("zstd", "zst")):
        run(f"mkdir in && split -d -n l/64 --filter '{program} -1 > $FILE.jsonl.{ending}' {names[0]} in/")
        usage = watch(["-j", arguments.threads, "--memory", arguments.memory, "--out-dir", "out", "in"])
        rows.append(row(f"64 {program} shards", Path(names[0]).stat().st_size, usage))
        run("rm -r in out")
    print_table(HEADER, rows)


def stream(names: list[str], arguments: argparse.Namespace) -> None:
    rows, rng = [], random.Random(1)
    for copies in (1, arguments.copies):
        orders = ["".join(rng.sample(FREE_LETTERS, len(FREE_LETTERS))) for _ in range(copies)]
        source = "; ".join(f"tr {FREE_LETTERS} {order} < {names[0]}" for order in orders)
        size = copies * Path(names[0]).stat().st_size
        rows.append(row(f"{size / 1e9:.1f} GB through a pipe", size, watch(["--memory", arguments.memory], source)))
    print_table(HEADER, rows)


def main() -> None:
    trials = {trial.__name__: trial for trial in (peer, shards, stream)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("corpora", nargs="+", type=Path, help="documents as JSON lines, plain or gzipped")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--threads", default="16", help="for shards")
    parser.add_argument("--memory", default="2G")
    parser.add_argument("--copies", type=int, default=10)
    arguments = parser.parse_args()
    corpora = {path.name.split(".")[0]: path.resolve() for path in arguments.corpora}
    with workshop(corpora):
        trials[arguments.trial](list(corpora), arguments)


if __name__ == "__main__":
    main()
