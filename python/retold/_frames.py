"""Gives the columns of pandas and Polars frames types that Arrow's C interface can carry.

A column of any other type becomes strings, so that a frame is never refused over a column that may not even be needed.
"""

import importlib
import json
import math
import sys
from typing import Any


def plain(value: Any) -> Any:
    """What JSON can hold of a value that it does not know, such as a date or a NumPy number."""
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


ENCODER = json.JSONEncoder(default=plain, separators=(",", ":"))


def as_string(value: Any) -> str | None:
    """A string stays as it is, a missing value is None, and any other value becomes its JSON."""
    value = value if isinstance(value, str | int | float | list | dict | None) else plain(value)
    if value is None or isinstance(value, float) and math.isnan(value):
        return None
    return value if isinstance(value, str) else ENCODER.encode(value)


def of_pandas(frame: Any) -> Any:
    pyarrow = importlib.import_module("pyarrow")
    errors = (pyarrow.ArrowException, OverflowError, TypeError)

    def readable(column: Any) -> Any:
        try:
            pyarrow.array(column, from_pandas=True)
        except errors:
            return column.astype(object).map(as_string)
        return column

    try:
        return pyarrow.Table.from_pandas(frame)
    except errors:
        frame = frame.copy(deep=False)
        for name in frame.columns:
            frame[name] = readable(frame[name])
        return pyarrow.Table.from_pandas(frame)


def of_polars(frame: Any) -> Any:
    polars = sys.modules["polars"]

    def readable(kind: Any) -> Any:
        if isinstance(kind, polars.Struct):
            return polars.Struct({field.name: readable(field.dtype) for field in kind.fields})
        if isinstance(kind, polars.List | polars.Array):
            return kind if readable(kind.inner) == kind.inner else polars.List(readable(kind.inner))
        return polars.String if str(kind) in ("Null", "Int128", "UInt128") else kind

    for column in frame.get_columns():
        if column.dtype == polars.Object:
            frame = frame.with_columns(polars.Series(column.name, map(as_string, column), polars.String))
        elif (kind := readable(column.dtype)) != column.dtype:
            frame = frame.with_columns(column.cast(kind))
    return frame
