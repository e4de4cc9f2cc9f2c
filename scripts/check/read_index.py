#!/usr/bin/env python3
"""read_index.py INDEX NGRAM...: print the ids of the documents that have each n-gram.

A second reader, written from docs/index-format.md, to show that the page is enough. Needs xxhash.
"""

import json
import struct
import sys
from pathlib import Path

from xxhash import xxh3_64_intdigest as xxh3

PAGE, ALL_BITS = 4096, 2**64 - 1


def width(number: int) -> int:
    return max(1, (number.bit_length() + 7) // 8)


class Index:
    def __init__(self, data: bytes) -> None:
        self.data = data
        if data[:12] != b"\x89RETOLD\n\x01\0\0\0" or data[-8:] != b"\nDLOTER\x89":
            raise ValueError("not a whole index of format 1")
        metadata_length, body_length, checksum = struct.unpack("<QQQ", data[-32:-8])
        metadata = data[-32 - metadata_length : -16]
        pages = enumerate(data[at : min(at + PAGE, body_length)] for at in range(0, body_length, PAGE))
        if xxh3(metadata) != checksum or any(xxh3(page, n) != self.number(body_length, n, 8) for n, page in pages):
            raise ValueError("damaged")
        recipe_end = 8 + int.from_bytes(metadata[:8], "little")
        self.recipe = metadata[8:recipe_end].decode()
        fields = struct.unpack_from("<IQQQIIIQQQQ", metadata, recipe_end)
        self.documents, *_, self.shard_bits, self.shard_table, _, self.id_ends, self.ids = fields

    def number(self, table: int, index: int, size: int) -> int:
        return int.from_bytes(self.data[table + index * size : table + (index + 1) * size], "little")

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


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    index = Index(Path(sys.argv[1]).read_bytes())
    for text in sys.argv[2:]:
        print(json.dumps([index.id_of(doc) for doc in index.documents_with(text)]))
