#!/usr/bin/env python3
"""Has Spark, DuckDB, pandas, Polars and datasets each write shards, and read back what `dedup --out-dir` makes of them."""

import argparse
import datetime
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
import duckdb
import pandas as pd
import polars as pl
from pyspark.sql import SparkSession

TEXTS = ["the ferry sails at dawn", "the ferry sails at dawn", "bees like roofs"]
KEPT = [0, 2]
# A table as its library sees it: the type of each column by its name, and the rows.
Table = tuple[dict[str, Any], list[dict[str, Any]]]
Reader = Callable[[str], Table]


def with_spark(folder: str) -> Reader:
    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
    rows = ", ".join(
        f"({at}, '{text}', '{day}')"
        for at, (text, day) in enumerate(zip(TEXTS, ["1605-11-05", "2000-01-01", "9999-12-31"], strict=True))
    )
    columns = """k, text, timestamp(day) AS at, date(day) AS day, to_timestamp_ntz(day) AS local, cast(k AS decimal(30, 4)) AS price,
        map('a', array(k, null)) AS m, named_struct('x', float(k)) AS s, make_ym_interval(k, 2) AS span, binary(text) AS b, 'en' AS lang"""
    spark.sql(f"SELECT {columns} FROM VALUES {rows} AS t(k, text, day)").coalesce(1).write.partitionBy("lang").parquet(
        folder
    )

    def read(path: str) -> Table:
        frame = spark.read.parquet(path)
        as_text = frame.selectExpr(*(f"string({name}) AS {name}" for name in frame.columns))
        return {field.name: field for field in frame.schema}, [row.asDict() for row in as_text.collect()]

    return read


def with_duckdb(folder: str) -> Reader:
    Path(folder).mkdir()
    columns = """text, uuid() AS u, '{"a": 1}'::JSON AS j, INTERVAL 14 MONTH + INTERVAL 2 DAY AS span, DATE '1605-11-05' AS day,
        TIMETZ '12:00:00+00' AS clock, 2::HUGEINT AS huge, 'b'::ENUM('b', 'a') AS e, [{'x': [1, NULL]}] AS deep, MAP {'k': 1} AS m"""
    duckdb.sql(f"COPY (SELECT {columns} FROM unnest({TEXTS}) AS t(text)) TO '{folder}/a.parquet'")

    def read(path: str) -> Table:
        table = duckdb.read_parquet(f"{path}/*.parquet")
        rows = table.select("COLUMNS(*)::VARCHAR").fetchall()
        return dict(zip(table.columns, table.types, strict=True)), [
            dict(zip(table.columns, row, strict=True)) for row in rows
        ]

    return read


def with_pandas(folder: str) -> Reader:
    Path(folder).mkdir()
    columns = {
        "text": TEXTS,
        "size": pd.Categorical(["high", "mid", "low"], ["low", "mid", "high"], ordered=True),
        "at": pd.date_range("2024-03-30", periods=3, tz="Europe/Oslo"),
        "month": pd.period_range("2024-01", periods=3, freq="M"),
        "count": pd.array([1, 2, None], "Int32"),
    }
    pd.DataFrame(columns, index=pd.RangeIndex(10, 13, name="doc")).to_parquet(f"{folder}/a.parquet")

    def read(path: str) -> Table:
        frame = pd.read_parquet(f"{path}/a.parquet").reset_index()
        return dict(frame.dtypes), frame.to_dict("records")

    return read


def with_polars(folder: str) -> Reader:
    Path(folder).mkdir()
    columns = {
        "text": TEXTS,
        "size": pl.Series(["s", "m", "l"], dtype=pl.Enum(["l", "m", "s"])),
        "kind": pl.Series(["x", None, "y"], dtype=pl.Categorical),
        "at": pl.Series([datetime.datetime(2024, 1, 1)] * 3).dt.replace_time_zone("Asia/Tokyo"),
        "pair": pl.Series([[1, 2]] * 3, dtype=pl.Array(pl.UInt8, 2)),
        "wait": [datetime.timedelta(days=1)] * 3,
    }
    pl.DataFrame(columns).write_parquet(f"{folder}/a.parquet")
    pl.DataFrame(columns).with_columns(pl.col("text") + " again").write_ipc(f"{folder}/b.arrow")

    def read(path: str) -> Table:
        frame = pl.read_parquet(f"{path}/a.parquet").hstack(
            pl.read_ipc(f"{path}/b.arrow").select(pl.all().name.prefix("ipc_"))
        )
        return dict(frame.schema), frame.to_dicts()

    return read


def with_datasets(folder: str) -> Reader:
    label = datasets.ClassLabel(names=["no", "yes"])
    features = datasets.Features(
        {"text": datasets.Value("string"), "y": label, "deep": {"z": label, "a": datasets.List(label)}}
    )
    rows = {"text": TEXTS, "y": [0, 1, 1], "deep": [{"z": 1, "a": [0]}] * 3}
    dataset = datasets.Dataset.from_dict(rows, features)
    datasets.DatasetDict({"train": dataset}).save_to_disk(f"{folder}/saved")
    dataset.map(lambda row: {"text": row["text"] + " again"}).to_parquet(f"{folder}/a.parquet")

    def read(path: str) -> Table:
        saved, table = (
            datasets.load_from_disk(f"{path}/saved")["train"],
            datasets.Dataset.from_parquet(f"{path}/a.parquet"),
        )
        both = datasets.concatenate_datasets(
            [saved, table.rename_columns({name: f"parquet_{name}" for name in table.features})], axis=1
        )
        return dict(both.features), both.to_list()

    return read


def comes_back(write: Callable[[str], Reader]) -> bool:
    name = write.__name__
    read = write(name)
    subprocess.run(
        f"dedup -q --out-dir {name}-kept {name} && dedup -q --annotate --out-dir {name}-marked {name}",
        shell=True,
        check=True,
    )
    (types, rows), (marked_types, marked) = read(name), read(f"{name}-marked")
    return (
        read(f"{name}-kept") == (types, [rows[at] for at in KEPT])
        and {column: marked_types[column] for column in types} == types
        and [{column: row[column] for column in types} for row in marked] == rows
        and [pd.isna(row["duplicate_of"]) for row in marked] == [at in KEPT for at in range(len(TEXTS))]
    )


def main() -> None:
    argparse.ArgumentParser(description=__doc__, epilog="Needs dedup on PATH, those libraries, and Java.").parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        datasets.config.HF_DATASETS_CACHE = Path(folder, "cache")
        results = {
            write.__name__.removeprefix("with_"): comes_back(write)
            for write in (with_spark, with_duckdb, with_pandas, with_polars, with_datasets)
        }
    print(*(f"{name}: {'the same' if same else 'DIFFERENT'}" for name, same in results.items()), sep="\n")
    sys.exit(not all(results.values()))


if __name__ == "__main__":
    main()
