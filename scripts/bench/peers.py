#!/usr/bin/env python3
"""peers.py PEER FILE: print the similar pairs that a Python peer finds, as line numbers from 0.

All use word 3-grams of the lower-cased text, split at ASCII punctuation and space. The threshold is
Jaccard 0.5, or containment 0.4.
"""

import string
import sys
from collections.abc import Callable, Iterator

import orjson

SEPARATORS = (string.punctuation + string.whitespace).encode()
TO_SPACES = bytes.maketrans(SEPARATORS, b" " * len(SEPARATORS))
Documents = Iterator[list[bytes]]
Pairs = Iterator[tuple[int, int]]


def shingled(path: str, line_numbers: list[int]) -> Documents:
    with open(path, "rb") as lines:
        for number, line in enumerate(lines):
            words = orjson.loads(line)["text"].lower().encode().translate(TO_SPACES).split()
            if len(words) >= 3:
                line_numbers.append(number)
                yield list(map(b" ".join, zip(words, words[1:], words[2:], strict=False)))


def rensa(documents: Documents) -> Pairs:
    from rensa import RMinHash, RMinHashLSH

    sketches = []
    for document in documents:
        sketches.append(RMinHash(128, 42))
        sketches[-1].update(document)
    index = RMinHashLSH(0.5, 128, 32)
    index.insert_many(sketches)
    return ((i, j) for i, s in enumerate(sketches) for j in index.query(s) if j > i and s.jaccard(sketches[j]) >= 0.5)


def setsim_jaccard(documents: Documents) -> Pairs:
    from SetSimilaritySearch import all_pairs

    return ((i, j) for i, j, _ in all_pairs([list(set(document)) for document in documents], "jaccard", 0.5))


def setsim_containment(documents: Documents) -> Pairs:
    from SetSimilaritySearch import SearchIndex

    sets = [list(set(document)) for document in documents]
    index = SearchIndex(sets, "containment", 0.4)
    return ((i, j) for i, document in enumerate(sets) for j, _ in index.query(document) if j != i)


PEERS: dict[str, Callable[[Documents], Pairs]] = {
    "rensa": rensa,
    "setsim-jaccard": setsim_jaccard,
    "setsim-containment": setsim_containment,
}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in PEERS:
        sys.exit(f"{__doc__}\nPeers: {', '.join(PEERS)}")
    numbers: list[int] = []
    pairs = PEERS[sys.argv[1]](shingled(sys.argv[2], numbers))
    sys.stdout.writelines(f"{numbers[i]} {numbers[j]}\n" for i, j in pairs)
