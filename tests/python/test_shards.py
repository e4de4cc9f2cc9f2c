"""Shards come back as their writer's own reader saw them."""

import datetime
import decimal
import json
import random
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest


def random_table(seed):
    """Rows that repeat a text, with nulls at every depth. Returns the table and the rows that `--exact` keeps."""
    chance = random.Random(seed)

    def column(make, kind=None):
        return pa.array([None if chance.random() < 0.2 else make() for _ in range(3000)], kind)

    def numbers():
        return [chance.choice([None, 1, 2]) for _ in range(chance.randrange(3))]

    texts = [f"text {chance.randrange(1500)}" for _ in range(3000)]
    grades = pa.DictionaryArray.from_arrays(
        column(lambda: chance.randrange(1, 300), pa.int16()), [f"g{at}" for at in range(400)], ordered=True
    )
    table = pa.table(
        {
            "text": texts,
            "lists": column(lambda: [numbers() for _ in range(chance.randrange(3))]),
            "struct": column(lambda: {"a": numbers(), "b": chance.random() < 0.5}),
            "map": column(lambda: [("k", 1)], pa.map_(pa.string(), pa.int32())),
            "price": column(lambda: decimal.Decimal("1.50"), pa.decimal128(30, 2)),
            "at": column(lambda: datetime.datetime(9999, 12, 31), pa.timestamp("us")),
            "grade": grades,
        },
        metadata={"note": "kept"},
    )
    return table, sorted({text: at for at, text in reversed(list(enumerate(texts)))}.values())


@pytest.mark.parametrize("int96", [False, True])
def test_parquet_keeps_every_column(int96, command):
    table, kept = random_table(int96)
    pq.write_table(table, "a.parquet", row_group_size=1300, use_deprecated_int96_timestamps=int96, data_page_size=999)
    command("dedup -q --exact --out-dir out a.parquet")
    before, after = (pq.read_table(path, coerce_int96_timestamp_unit="us") for path in ("a.parquet", "out/a.parquet"))
    assert after.schema.equals(before.schema, check_metadata=True)
    assert pq.read_metadata("out/a.parquet").schema.equals(pq.read_metadata("a.parquet").schema)
    assert after.to_pylist() == before.take(kept).to_pylist()
    assert after["grade"].chunk(0).dictionary == table["grade"].chunk(0).dictionary


@pytest.mark.parametrize("new_writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow_keeps_every_column(new_writer, command):
    table, kept = random_table(2)
    with new_writer("a.arrow", table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(table, max_chunksize=700)
    command("dedup -q --exact --out-dir out a.arrow")
    after = (pa.ipc.open_file if new_writer is pa.ipc.new_file else pa.ipc.open_stream)("out/a.arrow").read_all()
    assert after.schema.equals(table.schema, check_metadata=True)
    assert after.to_pylist() == table.take(kept).to_pylist()


def test_pandas_keeps_a_named_index_and_the_order_of_categories(command):
    sizes = pd.Categorical(["high", "mid", "low"], ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"text": ["a", "a", "b"], "cluster": sizes}, index=pd.RangeIndex(10, 16, 2, name="doc"))
    frame.to_parquet("a.parquet")
    command("dedup -q --out-dir out a.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out/a.parquet"), frame.iloc[[0, 2]], check_index_type=False)
    command("dedup -q --annotate --out-dir marked a.parquet")
    marked = pd.read_parquet("marked/a.parquet")
    assert (list(marked["cluster"]), marked["cluster_orig"].equals(frame["cluster"])) == ([1, 1, 3], True)


def test_polars_keeps_its_enums(command):
    frame = pl.DataFrame({"text": ["a", "a", "b"], "size": pl.Series(["s", "m", "l"], dtype=pl.Enum(["l", "m", "s"]))})
    frame.write_parquet("a.parquet")
    command("dedup -q --out-dir out a.parquet")
    after = pl.read_parquet("out/a.parquet")
    assert after.schema == frame.schema
    assert after.equals(frame[[0, 2]])


def test_annotating_adds_to_hugging_face_s_features(command):
    features = {"text": {"dtype": "string", "_type": "Value"}, "y": {"names": ["a", "b"], "_type": "ClassLabel"}}
    table = pa.table(
        {"text": ["a", "a"], "y": [0, 1]}, metadata={"huggingface": json.dumps({"info": {"features": features}})}
    )
    Path("in").mkdir()
    pq.write_table(table, "in/a.parquet")
    pyarrow.feather.write_feather(table, "in/b.arrow")
    Path("in/dataset_info.json").write_text(json.dumps({"features": features}))
    command("dedup -q --annotate --out-dir out in")
    features |= {"cluster": {"dtype": "int64", "_type": "Value"}, "duplicate_of": {"dtype": "string", "_type": "Value"}}
    for after in (pq.read_table("out/a.parquet"), pyarrow.feather.read_table("out/b.arrow")):
        assert json.loads(after.schema.metadata[b"huggingface"]) == {"info": {"features": features}}
        assert after["cluster"].to_pylist() == [1, 1]
    assert json.loads(Path("out/dataset_info.json").read_text()) == {"features": features}
