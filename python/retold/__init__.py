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
from collections.abc import Mapping as _Mapping
from typing import TYPE_CHECKING, Any

from retold import _flags, _input, _keywords, _native
from retold._native import Error
from retold._report import Report

if TYPE_CHECKING:
    from collections.abc import Iterable

    from typing_extensions import Unpack

    from retold._input import Documents

__all__ = [
    "Error",
    "Index",
    "Report",
    "align",
    "cut_spans",
    "decontaminate",
    "dedup",
    "duplicates",
    "leaks",
    "pairs",
    "passages",
    "phrases",
    "report",
    "reprints",
]
__version__ = _native.VERSION


def _records(lines: bytes) -> list[dict[str, Any]]:
    return [_json.loads(line) for line in lines.split(b"\n")[:-1]]


def dedup(docs: Documents, **flags: Unpack[_keywords.Dedup]) -> list[int]:
    """The positions, from 0, of the documents that `retold dedup` keeps.

    >>> dedup(["The ferry sails at dawn", "Bees like roofs", "the ferry sails at dawn!"])
    [0, 1]
    """
    return _native.kept("dedup", *_flags.parse(flags, _keywords.Dedup, docs=docs))


def duplicates(docs: Documents, **flags: Unpack[_keywords.Duplicates]) -> list[dict[str, Any]]:
    """A pair for each document that `dedup` drops, with the kept document as its match, as `--dropped` writes them.

    >>> [(pair["query"], pair["match"]) for pair in duplicates(["The ferry sails", "Bees", "the ferry sails!"])]
    [(3, 1)]
    """
    return _records(_native.reasons("dedup", *_flags.parse(flags, _keywords.Duplicates, docs=docs)))


def cut_spans(docs: Documents, words: int, **flags: Unpack[_keywords.Spans]) -> list[str | None]:
    """Each document's text without the runs of `words` words that have come before, as `retold dedup --spans` cuts it.

    A document that is dropped, because nothing of it is left, has None.

    >>> texts = ["The ferry sails at dawn.", "The ferry sails at dawn. Bees like roofs.", "the ferry sails at dawn"]
    >>> cut_spans(texts, 5, whole_sentences=True)
    ['The ferry sails at dawn.', 'Bees like roofs.', None]
    """
    line, sources = _flags.parse(flags, _keywords.Spans, docs=docs)
    return _native.cut_texts([*line, f"--spans={words}"], sources)


def _with_benchmarks(
    docs: Documents, evals: Any, flags: _Mapping[str, Any], known: type
) -> tuple[list[str], dict[str, list[Any]]]:
    line, sources = _flags.parse(flags, known, docs=docs)
    if isinstance(evals, _Mapping):
        sources["evals"] = [_input.native(str(name), items) for name, items in evals.items()]
    else:
        sources["evals"] = _input.of_flag("evals", evals)
    return [*line, f"--evals={_flags.PLACEHOLDER}"], sources


def decontaminate(
    docs: Documents, evals: str | Documents | _Mapping[str, Documents], **flags: Unpack[_keywords.Decontaminate]
) -> list[int]:
    """The positions, from 0, of the documents that hold no item of `evals`, as `retold decontaminate` decides.

    `evals` is one benchmark's items, a dict from benchmarks' names to their items, or the paths of benchmarks.

    >>> quiz = [{"question": "How many passengers does the new electric ferry carry on the northern crossing?"}]
    >>> decontaminate(["Bees like roofs", f"Try this. {quiz[0]['question']} It is 240."], quiz)
    [0]
    """
    return _native.kept("decontaminate", *_with_benchmarks(docs, evals, flags, _keywords.Decontaminate))


def leaks(
    docs: Documents, evals: str | Documents | _Mapping[str, Documents], **flags: Unpack[_keywords.Leaks]
) -> list[dict[str, Any]]:
    """A pair for each item of `evals` in each document, as `retold decontaminate --dropped` writes them."""
    return _records(_native.reasons("decontaminate", *_with_benchmarks(docs, evals, flags, _keywords.Leaks)))


def pairs(docs: Documents, **flags: Unpack[_keywords.Query]) -> list[dict[str, Any]]:
    """Every two documents that score at least `threshold`, as `retold query --self` writes them.

    >>> found = pairs(["The ferry sails at dawn each day", "Ferries sail at dawn"], threshold=0.9)
    >>> [(pair["query"], pair["match"], pair["score"]) for pair in found]
    [(2, 1, 1.0)]
    """
    return _records(_native.search(*_flags.parse(flags, _keywords.Query, docs=docs)))


def passages(
    collection: Documents, queries: Documents | None = None, **flags: Unpack[_keywords.Passages]
) -> list[dict[str, Any]]:
    """The passages that `queries` share with `collection`, as `retold passages` writes them.

    Without `queries`, the collection is compared with itself. Offsets count code points, so they slice a `str`.

    >>> story = "They say the new ferry sails at dawn from the north pier, weather allowing."
    >>> [pair] = passages(["The new ferry sails at dawn from the north pier"], [story], min_run=8)
    >>> story[pair["passages"][0]["query_start"] : pair["passages"][0]["query_end"]]
    'the new ferry sails at dawn from the north pier,'
    """
    asked = {} if queries is None else {"queries": queries}
    return _records(_native.passages(*_flags.parse(flags, _keywords.Passages, collection=collection, **asked)))


def reprints(docs: Documents, **flags: Unpack[_keywords.Reprints]) -> list[dict[str, Any]]:
    """A record for each appearance of a text that was printed more than once, as `retold reprints` writes them."""
    return _records(_native.reprints(*_flags.parse(flags, _keywords.Reprints, docs=docs)))


def phrases(
    collection: Documents, wanted: str | Iterable[str], **flags: Unpack[_keywords.Phrases]
) -> list[dict[str, Any]]:
    """Every place where a phrase, or any of several phrases, stands, as `retold phrases` writes them.

    >>> [(place["id"], place["text"]) for place in phrases(["No ferry", "The Ferry sails"], "the ferry")]
    [(2, 'The Ferry')]
    """
    line, sources = _flags.parse(flags, _keywords.Phrases, collection=collection)
    return _records(_native.phrases(line, sources, [wanted] if isinstance(wanted, str) else list(wanted)))


def align(a: str, b: str, **flags: Unpack[_keywords.Align]) -> dict[str, Any]:
    """The passages that two texts share, as `retold align` writes them. `a` is the query, and `b` the match.

    >>> align("The new ferry sails at dawn", "the new ferry sails at dawn")["query_coverage"]
    1.0
    """
    return _records(_native.align(*_flags.parse(flags, _keywords.Align), a, b))[0]


def report(pairs: Iterable[dict[str, Any]] | _os.PathLike[str], **flags: Unpack[_keywords.Report]) -> Report:
    """The HTML report of `retold render-diff`, of pairs that were found with `with_docs=True`, of leaks or of reprints."""
    return Report(_native.report(*_flags.parse(flags, _keywords.Report, pairs=pairs)).decode())


class Index:
    """An index file, the same that the commands write and read.

    The file is held open between calls, and opened again if it has changed, so each call sees the file as it then is.
    """

    def __init__(self, path: str | _os.PathLike[str]) -> None:
        self._path = _pathlib.Path(path).absolute()
        self._open = _native.OpenIndex(self._path)

    def __repr__(self) -> str:
        return f"Index({str(self._path)!r})"

    def __fspath__(self) -> str:
        return str(self._path)

    def __reduce__(self) -> tuple[type[Index], tuple[_pathlib.Path]]:
        return type(self), (self._path,)

    @classmethod
    def build(cls, docs: Documents, path: str | _os.PathLike[str], **flags: Unpack[_keywords.Build]) -> Index:
        """Writes an index as `retold index-build -o PATH` does, and opens it."""
        _native.build(*_flags.parse(flags, _keywords.Build, docs=docs), path)
        return cls(path)

    def add(self, docs: Documents, **flags: Unpack[_keywords.Build]) -> None:
        """Appends documents to the file, at the cost of what is new, as `retold index-build -o PATH PATH DOCS` does."""
        _native.build(*_flags.parse(flags, _keywords.Build, collection=self._path, docs=docs), self._path)

    def query(self, text: str | Documents, **flags: Unpack[_keywords.Query]) -> list[dict[str, Any]]:
        """The matches of a text, best first, as `retold query` writes them. Many documents at once are quicker."""
        queries = [text] if isinstance(text, str) else text
        return _records(_native.search(*_flags.parse(flags, _keywords.Query, collection=self, queries=queries)))

    def passages(self, text: str | Documents, **flags: Unpack[_keywords.Passages]) -> list[dict[str, Any]]:
        """The passages that a text, or each of many documents, shares with the index, as `retold passages` writes them."""
        queries = [text] if isinstance(text, str) else text
        return _records(_native.passages(*_flags.parse(flags, _keywords.Passages, collection=self, queries=queries)))

    def count(self, phrase: str) -> int:
        """The number of places where a phrase stands in the index, as `retold phrases --count` gives it."""
        return int(phrases(self, phrase, count=True)[0]["count"])
