"""Runs shell lines in turn and reports their medians, so that a noisy machine slows all alike."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]


@dataclass
class Cost:
    cpu: float
    clock: float
    peak_mib: float


def run(line: str) -> Cost:
    """The cost of a line and all its processes. What it does not redirect is thrown away."""
    # GNU time gives the peak, since a child of Python would start from Python's own.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        timed = ["time", "-f", "%M", "-o", peak.name, "bash", "-o", "pipefail", "-c", line]
        child = subprocess.Popen(timed, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"failed: {line}")
        return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, int(peak.read()) / 1024)


def medians(lines: Mapping[str, str], rounds: int, slow_rounds: Mapping[str, int] | None = None) -> dict[str, Cost]:
    """Runs every line once a round. Those in `slow_rounds` take part in only so many."""
    costs: dict[str, list[Cost]] = {name: [] for name in lines}
    for done in range(rounds):
        for name, line in lines.items():
            if done < (slow_rounds or {}).get(name, rounds):
                costs[name].append(run(line))
    return {
        name: Cost(
            *(statistics.median(getattr(cost, field) for cost in runs) for field in ("cpu", "clock", "peak_mib"))
        )
        for name, runs in costs.items()
    }


@contextmanager
def workshop(corpora: Mapping[str, Path]) -> Iterator[None]:
    """A scratch folder as the working one, with each corpus unpacked under its name.

    The commands come from $RETOLD_BIN, or else from a release build.
    """
    if "RETOLD_BIN" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--locked", "--quiet"], cwd=PROJECT, check=True)
    commands = Path(os.environ.get("RETOLD_BIN", PROJECT / "target/release")).resolve()
    os.environ["PATH"] = f"{commands}{os.pathsep}{os.environ['PATH']}"
    if not shutil.which("time"):
        sys.exit("this needs GNU time (Debian: apt-get install time)")
    with tempfile.TemporaryDirectory() as folder:
        for name, path in corpora.items():
            with path.open("rb") as packed, open(Path(folder, name), "wb") as plain:
                subprocess.run(["gzip", "-cdf"], stdin=packed, stdout=plain, check=True)
        with chdir(folder):
            yield


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
    print(flush=True)
