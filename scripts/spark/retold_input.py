"""Reads a collection with Spark, and numbers its records as one machine would."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from pyspark import AccumulatorParam, SparkFiles, StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from retold_records import DOCUMENT_SCHEMA, Analyser, Document, JobError, Line, Options, Tally

# A piece of a file that one task reads: the file, and the byte at which the piece starts.
Split = tuple[str, int]


@dataclass(frozen=True)
class Collection:
    documents: DataFrame
    tally: Tally


@dataclass(frozen=True)
class Shipped:
    """The files that go to every executor."""

    ngrams: str
    stopwords: str | None

    def ship(self, spark: SparkSession) -> None:
        for path in filter(None, [self.ngrams, self.stopwords]):
            spark.sparkContext.addFile(path)

    def command(self) -> list[str]:
        def local(path: str) -> str:
            return str(SparkFiles.get(PurePosixPath(path).name))

        return [local(self.ngrams), *(["--stopwords", local(self.stopwords)] if self.stopwords else [])]


class ByTask(AccumulatorParam):  # type: ignore[misc,unused-ignore]
    """Keeps one tally for each task, so that a task that is run again is not counted twice."""

    def zero(self, value: dict[int, Tally]) -> dict[int, Tally]:
        return {}

    def addInPlace(self, value1: dict[int, Tally], value2: dict[int, Tally]) -> dict[int, Tally]:
        value1.update(value2)
        return value1


def read_lines(spark: SparkSession, path: str, input_format: str) -> DataFrame:
    source = spark.read.text(path, lineSep="\n")
    files = source.inputFiles() if input_format == "auto" else []
    line = sql.col("value")
    if input_format == "parquet" or any(file.endswith((".parquet", ".parq")) for file in files):
        source = spark.read.parquet(path)
        line = sql.to_json(sql.struct("*"), {"ignoreNullFields": "false"})
    return source.select(
        sql.col("_metadata.file_path").alias("file"),
        sql.col("_metadata.file_block_start").alias("start"),
        line.rlike("^[\ufeff \t\r]*\\z").alias("blank"),
        # As bytes, or Spark would mend broken UTF-8 in silence.
        line.cast("binary").alias("content"),
    )


def counts_before(lines: DataFrame) -> dict[Split, tuple[int, int]]:
    """For each split, the lines before it in its file, and the records before it in the collection."""
    counted = lines.groupBy("file", "start").agg(sql.count("*"), sql.count_if(~sql.col("blank"))).collect()
    before, records = {}, 0
    lines_in: Counter[str] = Counter()
    for file, start, line_count, record_count in sorted(counted, key=lambda row: (unquote(row[0]), row[1])):
        before[file, start] = (lines_in[file], records)
        lines_in[file] += line_count
        records += record_count
    return before


def numbered(rows: Iterable[Any], before: dict[Split, tuple[int, int]]) -> Iterator[Line]:
    for split, split_rows in itertools.groupby(rows, key=lambda row: (row[0], row[1])):
        (lines, position), name = before[split], unquote(split[0])
        for number, (_, _, blank, content) in enumerate(split_rows, lines + 1):
            if not blank:
                position += 1
                yield Line(bytes(content), position, f"{name}:{number}")


def read(spark: SparkSession, path: str, input_format: str, shipped: Shipped, options: Options) -> Collection:
    """Analyses the collection at `path`, and leaves its documents on the executors' disks."""
    lines = read_lines(spark, path, input_format)
    before = spark.sparkContext.broadcast(counts_before(lines))
    by_task: dict[int, Tally] = {}
    tallies = spark.sparkContext.accumulator(by_task, ByTask())

    def analyse(task: int, rows: Iterable[Any]) -> Iterator[Document]:
        analyser = Analyser(shipped.command(), options)
        yield from analyser.documents(numbered(rows, before.value))
        tallies.add({task: analyser.tally})

    analysed = lines.rdd.mapPartitionsWithIndex(analyse)
    documents = spark.createDataFrame(analysed, DOCUMENT_SCHEMA, verifySchema=False).persist(StorageLevel.DISK_ONLY)
    documents.count()
    total = Tally()
    for _, tally in sorted(tallies.value.items()):
        total.add(tally)
    if total.read > 0 and total.bad == total.read:
        raise JobError(f"every record is bad; for one: {total.first_bad}")
    if total.without_text > 0 and not total.any_text:
        name = options.text_field or "text"
        raise JobError(f'{path}: no record has the field "{name}"; name the right one with --text-field')
    return Collection(documents, total)
