"""Tells apart the forms that documents come in."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

ROWS_IN_A_BATCH = 1024


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Documents = Iterable[Any] | ArrowStream | os.PathLike[str]


def plain(value: Any) -> Any:
    """What JSON can hold of a value that it does not know, such as a date or a NumPy number."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


ENCODER = json.JSONEncoder(default=plain, separators=(",", ":"))


def is_a(docs: object, module: str, *names: str) -> bool:
    """Imports nothing: a library that is not loaded has made no objects."""
    return isinstance(docs, tuple(getattr(sys.modules.get(module), name, ()) for name in names))


def native(name: str, docs: Any) -> Any:
    """`docs` as the native module takes them. `name` is what its messages call them."""
    if isinstance(docs, os.PathLike):
        return docs
    if isinstance(docs, str | bytes | Mapping):
        raise TypeError(
            f"{name} is one {type(docs).__name__}; give a list of documents, a table or one split of a dataset, "
            "or a file as a pathlib.Path"
        )
    if is_a(docs, "datasets", "Dataset"):
        # Its own table lacks what select, filter and shuffle have done.
        tables = docs.with_format("arrow").iter(ROWS_IN_A_BATCH)
        batches = (batch for table in tables for batch in table.to_batches())
        docs = sys.modules["pyarrow"].RecordBatchReader.from_batches(docs.data.schema, batches)
    elif is_a(docs, "pyarrow", "Array", "ChunkedArray"):
        docs = sys.modules["pyarrow"].table({"text": docs})
    elif is_a(docs, "polars", "Series"):
        docs = docs.to_frame("text")
    elif is_a(docs, "pandas", "Series"):
        docs = docs.to_numpy(dtype=object, na_value=None)
    if hasattr(docs, "__arrow_c_stream__"):
        return name, docs
    return name, iter(docs), ENCODER.encode
