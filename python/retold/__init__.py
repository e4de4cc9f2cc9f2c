"""Find copied text, exactly, and show where it came from.

Documents are any of these:

- an iterable of strings, or of dicts with a "text" and perhaps an "id";
- a table with such columns: pyarrow, pandas, Polars, a Hugging Face dataset, or any other Arrow stream;
- one column of such a table;
- a `pathlib.Path` to a file or a folder that the commands read.

A document without an id has its position, from 1. Keyword arguments are the flags of the command that
each function names, with `_` for `-`: `retold dedup --help` explains those of `dedup`.
"""

from __future__ import annotations

import json as _json
import os as _os
import pathlib as _pathlib
from typing import TYPE_CHECKING, Any

from retold import _flags, _input, _native
from retold._native import Error

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Error", "Index", "align", "dedup", "pairs", "passages"]
__version__ = _native.VERSION


def _records(lines: bytes) -> list[dict[str, Any]]:
    return [_json.loads(line) for line in lines.split(b"\n")[:-1]]


def pairs(docs: _input.Documents, **flags: Unpack[_flags.QueryFlags]) -> list[dict[str, Any]]:
    """Every two documents that score at least `threshold`, as `retold query --self` writes them.

    >>> found = pairs(["The ferry sails at dawn each day", "Ferries sail at dawn"], threshold=0.9)
    >>> [(pair["query"], pair["match"], pair["score"]) for pair in found]
    [(2, 1, 1.0)]
    """
    return _records(_native.search(_flags.as_words(flags, _flags.QueryFlags), _input.native("docs", docs), None))


def dedup(docs: _input.Documents, **flags: Unpack[_flags.DedupFlags]) -> list[int]:
    """The positions, from 0, of the documents that `retold dedup` keeps.

    >>> dedup(["The ferry sails at dawn", "Bees like roofs", "the ferry sails at dawn!"])
    [0, 1]
    """
    return _native.dedup(_flags.as_words(flags, _flags.DedupFlags), _input.native("docs", docs))


def passages(
    collection: _input.Documents, queries: _input.Documents | None = None, **flags: Unpack[_flags.PassagesFlags]
) -> list[dict[str, Any]]:
    """The passages that `queries` share with `collection`, as `retold passages` writes them.

    Without `queries`, the collection is compared with itself. Offsets count code points, so they slice a `str`.

    >>> story = "They say the new ferry sails at dawn from the north pier, weather allowing."
    >>> [pair] = passages(["The new ferry sails at dawn from the north pier"], [story], min_run=8)
    >>> story[pair["passages"][0]["query_start"] : pair["passages"][0]["query_end"]]
    'the new ferry sails at dawn from the north pier,'
    """
    words = _flags.as_words(flags, _flags.PassagesFlags)
    asked = None if queries is None else _input.native("queries", queries)
    return _records(_native.passages(words, _input.native("collection", collection), asked))


def align(a: str, b: str, **flags: Unpack[_flags.AlignFlags]) -> dict[str, Any]:
    """The passages that two texts share, as `retold align` writes them. `a` is the query, and `b` the match.

    >>> align("The new ferry sails at dawn", "the new ferry sails at dawn")["query_coverage"]
    1.0
    """
    return _records(_native.align(_flags.as_words(flags, _flags.AlignFlags), a, b))[0]


class Index:
    """An index file, the same that the commands write and read. Each query sees the file as it then is."""

    def __init__(self, path: str | _os.PathLike[str]) -> None:
        _native.check_index(path)
        self._path = _pathlib.Path(path).absolute()

    def __repr__(self) -> str:
        return f"Index({str(self._path)!r})"

    def __fspath__(self) -> str:
        return str(self._path)

    @classmethod
    def build(cls, docs: _input.Documents, path: str | _os.PathLike[str], **flags: Unpack[_flags.BuildFlags]) -> Index:
        """Writes an index as `retold index-build -o PATH` does, and opens it."""
        _native.build(_flags.as_words(flags, _flags.BuildFlags), _input.native("docs", docs), path)
        return cls(path)

    def query(self, text: str | _input.Documents, **flags: Unpack[_flags.QueryFlags]) -> list[dict[str, Any]]:
        """The matches of a text, best first, as `retold query` writes them. Many documents at once are quicker."""
        queries = _input.native("text", [text] if isinstance(text, str) else text)
        return _records(_native.search(_flags.as_words(flags, _flags.QueryFlags), self._path, queries))
