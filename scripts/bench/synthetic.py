"""Invented text with natural word frequencies, the same for the same seed."""

from collections.abc import Iterable, Iterator

import numpy as np

SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvwz" for vowel in ("a", "e", "i", "o", "u", "ai", "ou")]
COMMONEST = "the of and to in a is that for it as was with be by on not he this are or his from at which but"
VOCABULARY = 200_000


class Writer:
    """Draws words by the Zipf-Mandelbrot law, the commonest being English stop words."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.words = np.array(COMMONEST.split() + [invented(rank) for rank in range(VOCABULARY)], dtype=object)
        shares = np.cumsum(1 / (np.arange(len(self.words)) + 2.7))
        # A table of ranks makes each draw one look-up.
        self.ranks = np.searchsorted(shares / shares[-1], (np.arange(1 << 23) + 0.5) / (1 << 23)).astype(np.int32)

    def draw(self, count: int) -> list[str]:
        return list(self.words[self.ranks[self.random.integers(len(self.ranks), size=count)]].tolist())

    def texts(self, count: int, least_words: int, most_words: int) -> Iterator[list[str]]:
        for first in range(0, count, 1000):
            lengths = self.random.integers(least_words, most_words + 1, size=min(1000, count - first))
            words, ends = self.draw(int(lengths.sum())), np.cumsum(lengths).tolist()
            yield from (words[start:end] for start, end in zip([0, *ends], ends, strict=False))

    def edited(self, words: list[str], new_word: str) -> list[str]:
        place = int(self.random.integers(len(words)))
        return [*words[:place], new_word, *words[place + 1 :]]


def invented(rank: int) -> str:
    word, rank = "", rank + len(SYLLABLES)
    while rank:
        rank, syllable = divmod(rank, len(SYLLABLES))
        word += SYLLABLES[syllable]
    return word


def record(number: int, words: list[str]) -> str:
    return f'{{"id":{number},"text":"{" ".join(words)}"}}\n'


def write(name: str, texts: Iterable[list[str]]) -> None:
    with open(name, "w") as out:
        out.writelines(record(number, words) for number, words in enumerate(texts))
