#!/usr/bin/env python3
"""read_index.py INDEX [--phrase] TEXT...: print the ids of the documents that have each n-gram, or each phrase's places.

A second reader, written from docs/index-format.md, to show that the page is enough. It does no analysis, so give it
tokens as `normalise` prints them. Needs xxhash.
"""

import argparse
import json
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from pathlib import Path

from xxhash import xxh3_64_intdigest as xxh3

PAGE, BLOCK, ALL_BITS = 4096, 64, 2**64 - 1


def width(number: int) -> int:
    return max(1, (number.bit_length() + 7) // 8)


class Fields:
    """Reads the fields of a manifest or of metadata, one after another. `data` ends with their footer."""

    def __init__(self, data: bytes, end_mark: bytes) -> None:
        length, self.described_length, checksum = struct.unpack("<QQQ", data[-32:-8])
        self.data, self.at = data[-32 - length : -16], 0
        if data[-8:] != end_mark or xxh3(self.data) != checksum:
            raise ValueError("truncated or damaged")

    def take(self, layout: str) -> tuple[int, ...]:
        self.at += struct.calcsize("<" + layout)
        return struct.unpack_from("<" + layout, self.data, self.at - struct.calcsize("<" + layout))

    def string(self) -> str:
        return bytes(self.take(f"{self.take('Q')[0]}B")).decode()

    def extents(self) -> list[slice]:
        return [slice(*self.take("QQ")) for _ in range(self.take("Q")[0])]


class Segment:
    def __init__(self, data: bytes) -> None:
        self.data, self.fields = data, Fields(data, b"\nDLOTER\x89")
        body = self.fields.described_length
        pages = enumerate(data[at : min(at + PAGE, body)] for at in range(0, body, PAGE))
        if any(xxh3(page, n) != self.number(body, n, 8) for n, page in pages):
            raise ValueError("damaged")

    def number(self, table: int, index: int, size: int) -> int:
        return int.from_bytes(self.data[table + index * size : table + (index + 1) * size], "little")


class DocumentSegment(Segment):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.recipe = self.fields.string()
        self.documents, *_, self.shard_bits, self.shard_table, _, self.id_ends, self.ids = self.fields.take(
            "IQQQIIIQQQQ"
        )

    def id_of(self, doc: int) -> object:
        start = self.number(self.id_ends, doc - 1, 8) if doc else 0
        return json.loads(self.data[self.ids + start : self.ids + self.number(self.id_ends, doc, 8)])

    def hash_of(self, ngram: str) -> int:
        if self.recipe.endswith(("chars", "features")):
            return int(xxh3(ngram.encode()))
        chain = 0
        for token in ngram.encode().split(b" "):
            chain = ((chain << 27 | chain >> 37) ^ xxh3(token)) * 0x9E3779B97F4A7C15 & ALL_BITS
        return chain

    def documents_with(self, ngram: str) -> list[int]:
        wanted = self.hash_of(ngram)
        shard = wanted >> (64 - self.shard_bits)
        directory, ngrams, list_numbers = struct.unpack_from("<QII", self.data, self.shard_table + 16 * shard)
        cell_bits = max(0, ngrams.bit_length() - 3)
        cell = (wanted >> (64 - self.shard_bits - cell_bits)) % 2**cell_bits
        key_width, value_width = (64 - self.shard_bits - cell_bits + 7) // 8, width(self.documents + list_numbers)
        slots = directory + (2**cell_bits + 1) * width(ngrams)
        lists = slots + ngrams * (key_width + value_width)
        for slot in range(*(self.number(directory, at, width(ngrams)) for at in (cell, cell + 1))):
            value, key = divmod(self.number(slots, slot, key_width + value_width), 256**key_width)
            if key != wanted % 256**key_width:
                continue
            if value < self.documents:
                return [value]
            start, size = value - self.documents, width(self.documents)
            return [self.number(lists, start + 1 + at, size) for at in range(self.number(lists, start, size))]
        return []


class Array:
    def __init__(self, segment: Segment) -> None:
        self.data, (self.place, self.count, self.bits) = segment.data, segment.fields.take("QQB")

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> int:
        byte, bit = divmod(index * self.bits, 8)
        return (
            int.from_bytes(self.data[self.place + byte : self.place + byte + 16], "little") >> bit
            & (1 << self.bits) - 1
        )


class PositionSegment(Segment):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.fields.string()  # The analysis, such as "en old-spelling", by which a phrase must have been normalised.
        self.starts, self.chars, _, self.block_offsets, self.block_ends = (Array(self) for _ in range(5))
        (self.codes,) = self.fields.take("Q")
        self.words, self.vocabulary, self.cells = (Array(self) for _ in range(3))
        self.fields.take("B")
        self.first_suffixes, self.suffixes = Array(self), Array(self)

    def number_of(self, word: str) -> int | None:
        wanted = xxh3(word.encode())
        cell = wanted >> 65 - (len(self.cells) - 1).bit_length()
        numbers = range(self.cells[cell], self.cells[cell + 1])
        return next((number for number in numbers if self.vocabulary[number] & ALL_BITS == wanted), None)

    def token_at(self, position: int) -> tuple[int, int]:
        """Where the word at `position` starts and ends in its text."""
        block = position // BLOCK
        codes = iter(self.data[self.codes + self.block_offsets[block] : self.codes + self.block_offsets[block + 1]])

        def leb128() -> int:
            byte = next(codes)
            return byte if byte < 128 else byte - 128 + (leb128() << 7)

        start, end = 0, self.block_ends[block]
        for _ in range(position % BLOCK + 1):
            code = next(codes)
            length, gap = code % 16 or leb128(), int(code >> 5 & 3 != 3)
            if code >= 128:
                zigzag, has_stem = divmod(leb128(), 2)
                gap = zigzag >> 1 ^ -(zigzag & 1)
                if has_stem:
                    leb128()
            start, end = end + gap, end + gap + length
        return start, end

    def places_of(self, phrase: str) -> Iterator[tuple[int, int, int]]:
        """The document, start and end of each place of `phrase`."""
        words = phrase.split(" ")
        numbers = [number for word in words if (number := self.number_of(word))]
        if len(numbers) < len(words):
            return

        def words_at(position: int) -> list[int]:
            return [self.words[at] for at in range(position, min(position + len(words), len(self.words)))]

        low, high = self.first_suffixes[numbers[0]], self.first_suffixes[numbers[0] + 1]
        first, end = (search(self.suffixes, numbers, low, high, key=words_at) for search in (bisect_left, bisect_right))
        for position in sorted(self.suffixes[suffix] for suffix in range(first, end)):
            last = position + len(words) - 1
            yield bisect_right(self.starts, position) - 1, self.token_at(position)[0], self.token_at(last)[1]


def open_index(data: bytes) -> tuple[list[DocumentSegment], list[PositionSegment]]:
    if data[:12] == b"\x89RETOLD\n\x01\0\0\0":
        return [DocumentSegment(data)], []
    if data[:12] != b"\x89RETOLD\n\x02\0\0\0":
        raise ValueError("not an index of format 1 or 2")
    slots = [struct.unpack_from("<QQ", data, at) for at in (16, 512)]
    length = max(length for length, checksum in slots if xxh3(struct.pack("<Q", length)) == checksum) or len(data)
    if length > len(data):
        raise ValueError("truncated")
    manifest = Fields(data[:length], b"\nDLOTER\x8a")
    documents = [DocumentSegment(data[extent]) for extent in manifest.extents()]
    return documents, [PositionSegment(data[extent]) for extent in manifest.extents()] if manifest.take("B")[0] else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("--phrase", action="store_true", help="print the id, start and end of each place")
    parser.add_argument("texts", nargs="+")
    args = parser.parse_args()
    documents, positions = open_index(args.index.read_bytes())
    ids = [segment.id_of(doc) for segment in documents for doc in range(segment.documents)]
    for text in args.texts:
        found: list[object] = []
        if args.phrase:
            first = 0
            for words in positions:
                found += [[ids[first + doc], start, end] for doc, start, end in words.places_of(text)]
                first += len(words.chars)
        else:
            found += [segment.id_of(doc) for segment in documents for doc in segment.documents_with(text)]
        print(json.dumps(found))


if __name__ == "__main__":
    main()
