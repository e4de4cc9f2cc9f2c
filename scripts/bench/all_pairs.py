#!/usr/bin/env python3
"""Times the all-pairs job in retold and in its peers, in turn, and prints the ratios."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from chart import bar_chart
from timing import PROJECT, medians, print_table, workshop

HERE = Path(__file__).resolve().parent
JACCARD, CONTAINMENT, DEDUP, LIMIT = "Jaccard 0.5", "Containment 0.4", "Jaccard 0.8", "Only parsing the JSON"
# The peer that each job's ratios are against. The exact ones are slow, and run fewer rounds.
BASELINES = {JACCARD: "gaoya", CONTAINMENT: "SetSimilaritySearch", DEDUP: "retold query"}
# The exact peer would take an hour, and tens of gigabytes.
MOST_MB_FOR_ALL = 500
FOR_LARGE_CORPORA = [(JACCARD, "retold"), (JACCARD, "retold -l none"), (JACCARD, "gaoya"), (LIMIT, "serde_json")]


def build_rust_peers() -> Path:
    """The peer may use all that this processor has; retold's build stays portable."""
    target = PROJECT / "target/peers"
    build = ["cargo", "build", "--release", "--quiet", "--target-dir", str(target)]
    subprocess.run(build, cwd=HERE / "gaoya", env={**os.environ, "RUSTFLAGS": "-C target-cpu=native"}, check=True)
    return target / "release"


def contestants(rust_peers: Path) -> dict[tuple[str, str], str]:
    python, rust = shlex.join([sys.executable, str(HERE / "peers.py")]), shlex.quote(str(rust_peers))
    query = "query -q --self -j 1"
    return {
        (JACCARD, "retold"): f"{query} --measure jaccard -m 0.5",
        (JACCARD, "retold -l none"): f"{query} --measure jaccard -m 0.5 -l none",
        (JACCARD, "gaoya"): f"{rust}/gaoya-driver",
        (JACCARD, "rensa"): f"{python} rensa",
        (JACCARD, "SetSimilaritySearch"): f"{python} setsim-jaccard",
        (CONTAINMENT, "retold"): query,
        (CONTAINMENT, "retold -l none"): f"{query} -l none",
        (CONTAINMENT, "SetSimilaritySearch"): f"{python} setsim-containment",
        (DEDUP, "retold dedup"): "dedup -q -j 1 -m 0.8 -l en -n 3 --no-operators",
        (DEDUP, "retold query"): f"{query} --measure jaccard -m 0.8",
        (LIMIT, "serde_json"): f"{rust}/parse-only",
    }


def pairs_in(path: str) -> set[frozenset[str]]:
    return {frozenset(line.split()) for line in Path(path).read_text().splitlines()}


def measure(corpus: str, commands: dict[tuple[str, str], str], rounds: int, slow_rounds: int) -> dict[str, float]:
    """Prints a corpus's table, and returns its rates at Jaccard 0.5."""
    megabytes = Path(corpus).stat().st_size / 1e6
    if megabytes > MOST_MB_FOR_ALL:
        commands, rounds = {key: commands[key] for key in FOR_LARGE_CORPORA}, slow_rounds
    names = {key: " ".join(key) for key in commands}
    # Only the approximate peers' pairs are needed, and the exact ones that they are judged by.
    judged = {tool: f"{tool}.pairs" for tool in ("gaoya", "rensa", "SetSimilaritySearch")}
    lines = {
        names[job, tool]: f"{command} {corpus}" + (f" > {judged[tool]}" if job == JACCARD and tool in judged else "")
        for (job, tool), command in commands.items()
    }
    costs = medians(lines, rounds, {name: slow_rounds for name in lines if "SetSimilaritySearch" in name})
    truth = pairs_in(judged["SetSimilaritySearch"]) if megabytes <= MOST_MB_FOR_ALL else None
    rows, rates = [], {}
    for (job, tool), name in names.items():
        cost, quality = costs[name], "exact" if job != LIMIT else ""
        if tool in ("gaoya", "rensa") and truth is None:
            quality = "not judged"
        elif tool in ("gaoya", "rensa") and truth:
            found = pairs_in(judged[tool])
            quality = f"{len(found & truth) / len(truth):.2f} / {len(found & truth) / len(found):.2f}"
        ratio = f"{costs[names[job, BASELINES[job]]].cpu / cost.cpu:.2f}" if job in BASELINES else ""
        rows.append([job, tool, f"{megabytes / cost.cpu:.1f}", ratio, quality, f"{cost.peak_mib:.0f}"])
        if job == JACCARD:
            rates[tool] = megabytes / cost.cpu
    print(f"{corpus}: {megabytes:.1f} MB\n")
    print_table(["Job", "Tool", "MB per CPU second", "Ratio", "Recall / precision", "Peak MiB"], rows)
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="documents as JSON lines, plain or gzipped")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--slow-rounds", type=int, default=3, help="rounds for SetSimilaritySearch, and for a large corpus"
    )
    parser.add_argument("--chart", type=Path, help="write a chart of the Jaccard rates to this SVG file")
    arguments = parser.parse_args()
    commands = contestants(build_rust_peers())
    corpora = {path.name.split(".")[0]: path for path in arguments.corpora}
    with workshop(corpora):
        rates = {name: measure(name, commands, arguments.rounds, arguments.slow_rounds) for name in corpora}
    if arguments.chart:
        arguments.chart.write_text(bar_chart("All pairs at Jaccard 0.5, one thread: MB per CPU second", rates))


if __name__ == "__main__":
    main()
