#!/usr/bin/env python3
"""Times what pipes, Cyrillic and a second thread change, and measures the index's size."""

import argparse
import json
import subprocess
from pathlib import Path

from timing import medians, print_table, workshop


def corpus_figures(corpus: str, rounds: int) -> list[str]:
    costs = medians(
        {
            "piped": f"normalise -j 1 {corpus} | ngrams -j 1 | index-build --no-positions -j 1",
            "build 1": f"index-build --no-positions -j 1 {corpus}",
            "build 2": f"index-build --no-positions -j 2 {corpus}",
            "self 1": f"query -q --self -j 1 {corpus}",
            "self 2": f"query -q --self -j 2 {corpus}",
            "apart": f"query -q --self -j 1 {corpus} & query -q --self -j 1 {corpus} && wait $!",
        },
        rounds,
    )
    info = json.loads(subprocess.check_output(f"index-build --no-docs {corpus} | index-info", shell=True))
    size = Path(corpus).stat().st_size
    return [
        f"{size / 1e6 / costs['build 1'].cpu:.0f}",
        f"{costs['piped'].cpu / costs['build 1'].cpu:.2f}",
        f"{costs['build 1'].clock / costs['build 2'].clock:.2f}",
        f"{costs['self 1'].clock / costs['self 2'].clock:.2f}",
        f"{2 * costs['self 1'].clock / costs['apart'].clock:.2f}",
        f"{costs['self 1'].peak_mib * 2**20 / size:.2f}",
        f"{info['bytes'] / info['postings']:.2f}",
    ]


def compare_languages(english: str, rounds: int) -> None:
    """Equal amounts of both, since a short run spends more of its time on words that are new."""
    size = Path("russian").stat().st_size
    with open(english, "rb") as lines:
        Path("english").write_bytes(b"".join(lines.readlines(size)))
    costs = medians({"english": "normalise -j 1 -l en english", "russian": "normalise -j 1 -l ru russian"}, 3 * rounds)
    rates = {name: Path(name).stat().st_size / 1e6 / cost.cpu for name, cost in costs.items()}
    print(f"normalise on {size / 1e6:.1f} MB, in MB per CPU second:", end=" ")
    print(f"English {rates['english']:.0f}, Russian {rates['russian']:.0f}", end=", ")
    print(f"ratio {rates['russian'] / rates['english']:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="English documents as JSON lines, plain or gzipped")
    parser.add_argument("--russian", type=Path, required=True, help="Russian documents")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    corpora = {path.name.split(".")[0]: path for path in arguments.corpora}
    labels = [
        "`index-build -j 1`, MB per CPU second",
        "CPU of `normalise \\| ngrams \\| index-build`, against `index-build` alone",
        "Speed of two threads against one, by the clock: `index-build`",
        "The same for `query --self`",
        "For scale: the same for two separate processes of one thread each",
        "Peak memory of `query --self -j 1`, against the input's size",
        "Bytes a posting with `--no-docs`",
    ]
    with workshop({**corpora, "russian": arguments.russian}):
        columns = [corpus_figures(name, arguments.rounds) for name in corpora]
        print_table(["", *corpora], [list(row) for row in zip(labels, *columns, strict=True)])
        compare_languages(next(iter(corpora)), arguments.rounds)


if __name__ == "__main__":
    main()
