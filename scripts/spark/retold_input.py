"""Cuts an input into pieces, and has Spark read their bytes."""

import itertools
import math
import operator
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from retold_steps import Piece, as_table

import retold
from retold._native import are_data

SCHEMA = "kind string, address long, body binary"
# The most that Spark can hold in one value.
MAX_WHOLE_BYTES = 2**31 - 16
PARQUET = re.compile(r"\.(parquet|parq)$", re.IGNORECASE)
NOT_LINES = re.compile(
    r"\.(parquet|parq|arrow|feather|xz|zstd?|csv|tsv|warc|wet|zip|xlsx|sqlite|db|pdf)(\.gz)?$", re.IGNORECASE
)
FILE = "_metadata.file_path"


@dataclass(frozen=True)
class File:
    uri: str
    size: int
    piece: Piece


def hadoop_path(spark: Any, path: str) -> tuple[Any, Any]:
    """The file system that a path is on, and the path in full."""
    named = spark._jvm.org.apache.hadoop.fs.Path(path)
    files = named.getFileSystem(spark._jsc.hadoopConfiguration())
    return files, files.makeQualified(named)


def table_logs(spark: SparkSession, names: dict[str, str]) -> Iterator[str]:
    """The logs of Delta and Hudi tables, which Spark's listing hides. `names` has each file's name by its address."""
    tables = {}
    for uri, name in names.items():
        folders = name.split("/")[:-1]
        depth = len(list(itertools.takewhile(lambda folder: "=" not in folder, folders)))
        tables[unquote(uri).rsplit("/", len(folders) - depth + 1)[0]] = folders[:depth]
    for (address, folders), log in itertools.product(tables.items(), ["_delta_log", ".hoodie"]):
        files, path = hadoop_path(spark, f"{address}/{log}")
        if files.exists(path):
            yield posixpath.join(*folders, log)


def list_files(spark: SparkSession, operand: str) -> list[File]:
    """The data files, in the order in which the commands read a folder."""
    listing = spark.read.format("binaryFile").option("recursiveFileLookup", "true").load(operand)
    sizes = {uri: size for uri, size in listing.select(FILE, "length").collect()}
    paths = {uri: re.sub(r"^[^/]*(//[^/]*)?", "", unquote(uri)) for uri in sizes}
    folder = hadoop_path(spark, operand)[1].toUri().getPath()
    shown = posixpath.basename(folder)
    if not all(path.startswith(f"{folder}/") for path in paths.values()):
        folder, shown = posixpath.commonpath([posixpath.dirname(path) for path in paths.values()]), ""
    names = {uri: posixpath.relpath(path, folder) for uri, path in paths.items()}
    try:
        is_data = are_data([*names.values(), *table_logs(spark, names)])
    except retold.Error as error:
        raise retold.Error(f"{operand}: {error}") from None
    in_order = sorted(itertools.compress(names, is_data), key=lambda uri: names[uri].split("/"))
    return [File(uri, sizes[uri], Piece(posixpath.join(shown, names[uri]), names[uri])) for uri in in_order]


def exact_paths(files: list[File]) -> list[str]:
    """Spark takes every path for a pattern."""
    return [re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", unquote(file.uri)) for file in files]


def read_lines(spark: SparkSession, operand: str, files: list[File], as_table_rows: bool) -> DataFrame:
    if as_table_rows:
        source, line = spark.read.parquet(operand), sql.to_json(sql.struct("*"), {"ignoreNullFields": "false"})
    else:
        source, line = spark.read.text(exact_paths(files), lineSep="\n"), sql.col("value")
    # As bytes, or Spark would mend broken UTF-8 in silence.
    start = sql.col("_metadata.file_block_start").alias("start")
    return source.select(sql.col(FILE).alias("uri"), start, line.cast("binary").alias("line"))


def read(
    spark: SparkSession, operand: str, first: int, input_format: str, writes_shards: bool
) -> tuple[list[Piece], list[DataFrame]]:
    """The pieces, and a message to each with its bytes. Their addresses count from `first`."""
    most = spark._jsparkSession.sessionState().conf().filesMaxPartitionBytes()
    files = list_files(spark, operand)
    tables = [file for file in files if input_format == "parquet" or PARQUET.search(file.uri)]
    # Spark's own reader has no limit on size, and gives the columns of folders such as lang=en their types.
    as_table_rows = not writes_shards and any(
        file.size > MAX_WHOLE_BYTES or "=" in posixpath.dirname(file.piece.name) for file in tables
    )
    is_lines = {
        file.uri: as_table_rows
        or file.uri.endswith(".bz2")
        or (file.size > most and input_format != "parquet" and not NOT_LINES.search(file.uri))
        for file in files
    }
    by_lines, whole = ([file for file in files if is_lines[file.uri] == wanted] for wanted in (True, False))
    if large := next((file for file in whole if file.size > MAX_WHOLE_BYTES), None):
        raise retold.Error(f"{large.piece.path} is over 2 GiB, and cannot be read in parts; save it as several files")

    lines = read_lines(spark, operand, by_lines, as_table_rows) if by_lines else None
    counted = lines.groupBy("uri", "start").agg(sql.count("*"), sql.sum(sql.length("line"))).collect() if lines else []
    splits = {uri: list(rows) for uri, rows in itertools.groupby(sorted(counted), key=operator.itemgetter(0))}
    pieces: list[Piece] = []
    addresses, cuts = [], []
    for file in files:
        if not is_lines[file.uri]:
            addresses.append((file.uri, first + len(pieces)))
            pieces.append(file.piece)
        piece = replace(file.piece, path=f"{file.piece.path}.jsonl") if as_table_rows else file.piece
        own, before = len(pieces), 0
        for _, start, count, size in splits.get(file.uri, []):
            # A compressed file is one split, however large.
            step = math.ceil(count / max(1, round(size / most)))
            cuts.append((file.uri, start, first + len(pieces), step))
            for line in range(before, before + count, step):
                pieces.append(replace(piece, lines_before=line, part=len(pieces) - own))
            before += count

    contents = []
    if whole:
        known = sql.broadcast(spark.createDataFrame(addresses, "uri string, address long"))
        found = spark.read.format("binaryFile").load(exact_paths(whole)).select(sql.col(FILE).alias("uri"), "content")
        kind, body = sql.lit("content").alias("kind"), sql.col("content").alias("body")
        contents.append(found.join(known, "uri").select(kind, "address", body))
    if lines and cuts:
        known = sql.broadcast(spark.createDataFrame(cuts, "uri string, start long, first long, step long"))
        contents.append(lines.join(known, ["uri", "start"]).select("first", "step", "line").mapInArrow(gather, SCHEMA))
    return pieces, contents


def slices(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, bytes]]:
    """Consecutive lines of one piece, with its address. Each split has a `first` piece, and `step` lines in each."""
    seen: Counter[int] = Counter()
    for batch in batches:
        start = 0
        for end in pc.run_end_encode(batch["first"]).run_ends.to_pylist():
            first, step = batch["first"][start].as_py(), batch["step"][start].as_py()
            while start < end:
                count = min(end - start, step - seen[first] % step)
                lines = pa.ListArray.from_arrays([start, start + count], batch["line"])
                yield first + seen[first] // step, pc.binary_join(lines, b"\n")[0].as_py() + b"\n"
                start += count
                seen[first] += count


def gather(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for address, parts in itertools.groupby(slices(batches), key=operator.itemgetter(0)):
        yield from as_table([("content", address, b"".join(part for _, part in parts))]).to_batches()
