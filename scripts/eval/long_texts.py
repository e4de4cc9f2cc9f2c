#!/usr/bin/env python3
"""Time `align` and `render-diff` on pairs of long texts, and print a Markdown table.

The texts are cut from a corpus: gzipped JSON lines with at least 10 MB in their `text` fields.
"""

import argparse
import gzip
import json
import random
import subprocess
import tempfile
from pathlib import Path

SIZES = (500_000, 5_000_000)
SENTENCE = "The committee will meet again on Thursday to discuss the harbour budget, the ferry and the fish market. "


def edited(text: str, seed: int) -> str:
    """`text` with one word in twenty replaced."""
    chance, words = random.Random(seed), text.split(" ")
    return " ".join(chance.choice(words) if chance.random() < 0.05 else word for word in words)


def cases(corpus: str, size: int) -> dict[str, tuple[str, str]]:
    text, repeated = corpus[:size], SENTENCE * (size // len(SENTENCE))
    parts = [text[at : at + 1000] for at in range(0, size, 1000)]
    return {
        "One word in 20 edited": (text, edited(text, 1)),
        "Shuffled in parts of 1 KB": (text, "".join(random.Random(2).sample(parts, len(parts)))),
        "Different stories": (text, corpus[-size:]),
        "One sentence repeated, against stories that have it": (repeated, SENTENCE.join(parts)[:size]),
        "One sentence repeated, both edited": (edited(repeated, 3), edited(repeated, 4)),
    }


def cost(command: list[str], folder: str) -> str:
    timed = ["time", "--format=%U %S %M", *command, "-j", "1", "a.txt", "b.txt"]
    done = subprocess.run(timed, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return f"{user + system:.2f} s, {kibibytes / 1024:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs GNU time, and the two commands on PATH.")
    parser.add_argument("corpus", type=Path)
    lines = gzip.decompress(parser.parse_args().corpus.read_bytes()).splitlines()
    corpus = "\n\n".join(json.loads(line)["text"] for line in lines)
    if len(corpus) < 2 * max(SIZES):
        parser.error("the corpus has less than 10 MB of text")

    by_size = {size: cases(corpus, size) for size in SIZES}
    print("| Two texts | Each | `align` | `render-diff` |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in by_size[SIZES[0]]:
            for size in SIZES:
                for file, text in zip(("a.txt", "b.txt"), by_size[size][name], strict=True):
                    Path(folder, file).write_text(text, encoding="utf-8")
                costs = " | ".join(cost([command], folder) for command in ("align", "render-diff"))
                print(f"| {name} | {size / 1e6:g} MB | {costs} |", flush=True)


if __name__ == "__main__":
    main()
