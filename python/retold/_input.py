"""Tells apart the forms that documents come in."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

from retold import _frames, _native

ROWS_IN_A_BATCH = 1024


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Documents = Iterable[Any] | ArrowStream | os.PathLike[str]


def is_a(docs: object, module: str, *names: str) -> bool:
    """Imports nothing: a library that is not loaded has made no objects."""
    return isinstance(docs, tuple(getattr(sys.modules.get(module), name, ()) for name in names))


def native(name: str, docs: Any) -> Any:
    """`docs` as the native module takes them. `name` is what messages call the documents."""
    if isinstance(index := getattr(docs, "_open", None), _native.OpenIndex):
        return index
    if isinstance(docs, os.PathLike):
        return docs
    if isinstance(docs, str | bytes | Mapping):
        raise TypeError(
            f"{name} is one {type(docs).__name__}; give a list of documents, a table or one split of a dataset, "
            "or a file as a pathlib.Path"
        )
    if is_a(docs, "datasets", "Dataset") and docs.format["type"] != "custom":
        # The dataset's own table lacks what select, filter and shuffle have done. A transform needs iteration.
        tables = docs.with_format("arrow").iter(ROWS_IN_A_BATCH)
        batches = (batch for table in tables for batch in table.to_batches())
        docs = sys.modules["pyarrow"].RecordBatchReader.from_batches(docs.data.schema, batches)
    elif is_a(docs, "pyarrow", "Array", "ChunkedArray"):
        docs = sys.modules["pyarrow"].table({"text": docs})
    elif is_a(docs, "polars", "Series"):
        docs = _frames.of_polars(docs.to_frame("text"))
    elif is_a(docs, "polars", "DataFrame"):
        docs = _frames.of_polars(docs)
    elif is_a(docs, "pandas", "Series"):
        docs = docs.to_numpy(dtype=object, na_value=None)
    elif is_a(docs, "pandas", "DataFrame"):
        docs = _frames.of_pandas(docs)
    if hasattr(docs, "__arrow_c_stream__"):
        return name, docs
    return name, iter(docs), _frames.ENCODER.encode


def of_flag(name: str, given: Any) -> list[Any]:
    """The sources that a keyword argument names: one path as a string, a list of `Path`s, or documents in any form."""
    if isinstance(given, str):
        return [Path(given)]
    if isinstance(given, list | tuple):
        if any(isinstance(item, os.PathLike) for item in given) or not given:
            return [Path(item) for item in given]
        # To take these for texts would quietly give a wrong answer, and to open them would let a text name a file.
        if all(isinstance(item, str) and os.path.exists(item) for item in given):
            raise TypeError(f'{name} is a list of file names; give each as a pathlib.Path, or a text as {{"text": …}}')
    return [native(name, given)]
