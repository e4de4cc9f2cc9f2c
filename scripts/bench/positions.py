#!/usr/bin/env python3
"""Times an index with positions: its build, its look-ups, and 300 days of appends and of dedup --state."""

import argparse
import json
import resource
import statistics
import subprocess
import sys
from pathlib import Path

from synthetic import Writer, write
from timing import medians, print_table, run, workshop

DAYS, QUERY_WORDS, QUERIES = 300, 250, 100


def cpu_of(*arguments: str) -> float:
    """The CPU seconds of one short process, without those of a shell."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def build(rounds: int) -> None:
    Path("peer").mkdir()
    Path("peer/corpus.jsonl").hardlink_to("corpus")
    peer = (
        f"{sys.executable} -m infini_gram.indexing --data_dir $PWD/peer --save_dir $PWD/peer.idx --token_dtype u8 "
        "--add_metadata --cpus 1 --mem 8 --ulimit $(ulimit -Hn) 2> /dev/null"
    )
    lines = {
        "peer.idx": peer,
        "corpus.idx": "index-build -j 1 -o corpus.idx corpus",
        "small.idx": "index-build -j 1 --memory 128M -o small.idx corpus",
        "bare.idx": "index-build -j 1 --no-positions -o bare.idx corpus",
    }
    costs, rows = medians(lines, rounds, {"peer.idx": 1}), []
    for name, cost in costs.items():
        size = sum(path.stat().st_size for path in [*Path(name).glob("*"), Path(name)]) / Path("corpus").stat().st_size
        speed = costs["peer.idx"].cpu / cost.cpu
        label = "infini-gram" if name == "peer.idx" else f"`{lines[name].split(' -o')[0]}`"
        rows.append([label, f"{cost.cpu:.1f}", f"{speed:.1f}", f"{size:.2f}", f"{cost.peak_mib:.0f}"])
    print_table(["Build", "CPU seconds", "Speed against the peer", "Size against the input", "Peak MiB"], rows)


def queries_from(corpus: str) -> list[str]:
    """The first words of documents from all over the first 25,000."""
    with open(corpus) as lines:
        texts = (json.loads(line)["text"].split() for _, line in zip(range(25_000), lines, strict=False))
        long = [" ".join(words[:QUERY_WORDS]) for words in texts if len(words) >= QUERY_WORDS]
    return long[:: max(1, len(long) // QUERIES)][:QUERIES]


def look_ups(indexes: dict[str, str]) -> None:
    """`indexes` has each index's corpus. They take turns, so that a noisy machine slows all alike."""
    texts = {corpus: queries_from(corpus) for corpus in set(indexes.values())}
    times: dict[tuple[str, str], list[float]] = {}
    for number in range(min(map(len, texts.values()))):
        for index, corpus in indexes.items():
            for command in ("query", "passages"):
                times.setdefault((index, command), []).append(cpu_of(command, index, "--text", texts[corpus][number]))
    rows = []
    for index in indexes:
        query, passages = (1000 * statistics.median(times[index, command]) for command in ("query", "passages"))
        rows.append([index, f"{query:.1f}", f"{passages:.1f}", f"{passages / query:.1f}"])
    print_table(["Median CPU ms", "`query`", "`passages`", "Ratio"], rows)


def counts() -> None:
    """One process counts many phrases, and the start of another that counts one is taken off."""
    start = statistics.median(cpu_of("phrases", "--count", "corpus.idx", "xyzzy") for _ in range(9))
    rows = []
    for words in (1, 2, 3, 8):
        phrases = [" ".join(text.split()[at : at + words]) for text in queries_from("corpus") for at in range(50, 60)]
        phrases = [phrase for phrase in phrases if any(map(str.isalnum, phrase))]
        seconds = cpu_of("phrases", "--count", "corpus.idx", "--", *phrases) - start
        rows.append([str(words), f"{1000 * seconds / len(phrases):.3f}"])
    print_table(["Words", "Mean CPU ms for a count"], rows)


def days() -> None:
    run(f"split -d -a 3 -n l/{DAYS} corpus day")
    rows = []
    for line, state in [
        ("index-build -j 1 -o STATE STATE", "grown.idx"),
        ("dedup -j 1 --state STATE", "near.idx"),
        ("dedup -j 1 --exact --state STATE", "exact.idx"),
        ("dedup -j 1 --spans 50 --state STATE", "spans.idx"),
    ]:
        first, alone, grown = line.replace(" STATE STATE", " STATE"), 0.0, 0.0
        for day in range(DAYS):
            Path("alone.idx").unlink(missing_ok=True)
            alone += cpu_of(*first.replace("STATE", "alone.idx").split(), f"day{day:03}")
            grown += cpu_of(*(line if day else first).replace("STATE", state).split(), f"day{day:03}")
        rows.append([f"`{line}`", f"{1000 * alone / DAYS:.1f}", f"{1000 * grown / DAYS:.1f}", f"{grown / alone:.1f}"])
    print_table(["Mean CPU ms for a day", "Alone", "Added to all earlier days", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="prose, in JSON lines")
    parser.add_argument("--generated", type=int, default=1_000_000, help="the documents of the generated corpus")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with workshop({"corpus": args.corpus.resolve()}):
        build(args.rounds)
        days()
        counts()
        write("generated", Writer(seed=2).texts(args.generated, 200, 560))
        cost = run("index-build -o generated.idx generated")
        size = Path("generated").stat().st_size
        print(f"Generated: {size / 1e9:.2f} GB, indexed in {cost.cpu:.0f} CPU seconds and {cost.peak_mib:.0f} MiB\n")
        run("cat *.idx 2> /dev/null || true")
        look_ups({"corpus.idx": "corpus", "grown.idx": "corpus", "generated.idx": "generated"})


if __name__ == "__main__":
    main()
