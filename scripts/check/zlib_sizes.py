#!/usr/bin/env python3
"""Check that `ncd -c zlib` equals the formula on Python's zlib, to the last digit, on made-up inputs of every kind.

Python must use the C zlib, not zlib-ng.
"""

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

# Around zlib's block, window and buffer sizes.
EDGES = [0, 1, 3, 258, 4096, 16_383, 32_506, 32_768, 65_274, 65_536, 98_304]


def made_up(chance: random.Random, source: bytes) -> bytes:
    """Fresh bytes from a skewed alphabet, mixed with copies from itself and from `source`."""
    edge = max(0, chance.choice(EDGES) + chance.randint(-3, 3))
    size = chance.choice([edge, chance.randrange(40), chance.randrange(3000), chance.randrange(200_000)])
    alphabet = chance.sample(range(256), chance.choice([1, 2, 5, 30, 256]))
    decay = chance.choice([1.0, 0.97, 0.62])
    weights = [decay**rank for rank in range(len(alphabet))]
    copying, longest = chance.choice([0.0, 0.1, 0.6, 0.95]), chance.choice([4, 20, 600])
    text = bytearray()
    while len(text) < size:
        origin = text if chance.random() < 0.5 else source
        if origin and chance.random() < copying:
            start = chance.randrange(len(origin))
            text += origin[start : start + chance.randint(3, longest)]
        else:
            text += bytes(chance.choices(alphabet, weights, k=chance.randint(1, 10 if copying else 2000)))
    return bytes(text[:size])


def distance(x: bytes, y: bytes) -> float:
    first, second, both = (len(zlib.compress(text, 6)) for text in (x, y, x + y))
    return max(0, both - min(first, second)) / max(first, second)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[2] / "target/release")
    parser.add_argument("--rounds", type=int, default=50)
    flags = parser.parse_args()
    checked = 0
    for seed in range(flags.rounds):
        chance, texts = random.Random(seed), [b""]
        for _ in range(6):
            texts.insert(chance.randrange(len(texts) + 1), made_up(chance, chance.choice(texts)))
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, str(at)) for at in range(len(texts))]
            for file, text in zip(files, texts, strict=True):
                file.write_bytes(text)
            run = subprocess.run([flags.bin / "ncd", "-c", "zlib", "--value", *files], capture_output=True, check=True)
        for found, (x, y) in zip(run.stdout.split(), itertools.combinations(texts, 2), strict=True):
            if float(found) != distance(x, y):
                sys.exit(f"seed {seed}, {len(x)} and {len(y)} bytes: {float(found)}, but zlib gives {distance(x, y)}")
            checked += 1
    print(f"{checked} distances equal those from zlib {zlib.ZLIB_RUNTIME_VERSION}")


if __name__ == "__main__":
    main()
