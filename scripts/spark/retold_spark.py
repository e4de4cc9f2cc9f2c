"""What the jobs share: Spark to carry the messages between steps, and the way from arguments to an exit code."""

import argparse
import functools
import itertools
import logging
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa
import retold_input
import retold_plans
import retold_steps
from pyspark import StorageLevel
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from retold_input import SCHEMA, hadoop_path
from retold_steps import Job, Piece

import retold
from retold._native import ClusterJob


@dataclass
class Request:
    """A run, as its arguments ask for it. `flags` are those of `command`, less the ones that name paths."""

    command: str
    flags: list[str]
    plan: Callable[[retold_plans.Cluster[DataFrame], DataFrame], DataFrame]
    collection: Sequence[str]
    queries: Sequence[str] = ()
    ignore: Sequence[str] = ()
    stopwords: str | None = None
    # The folders for shards and for pairs, and the file for a summary.
    out_dir: str | None = None
    pairs_dir: str | None = None
    summary: str | None = None
    partitions: int | None = None
    input_format: str = "auto"


def together(inputs: Sequence[DataFrame]) -> DataFrame:
    return functools.reduce(lambda some, more: some.union(more), inputs)


@dataclass
class SparkCluster:
    spark: SparkSession
    job: Job
    collection: list[DataFrame]
    kept: list[DataFrame] = field(default_factory=list)

    def contents(self) -> DataFrame:
        return together(self.collection)

    def step(self, name: str, *inputs: DataFrame) -> DataFrame:
        job = self.spark.sparkContext.broadcast(self.job)

        def run(messages: pa.Table) -> pa.Table:
            return retold_steps.run(job.value, name, messages["address"][0].as_py(), messages)

        return together(inputs).groupBy("address").applyInArrow(run, SCHEMA)

    def only(self, messages: DataFrame, *kinds: str) -> DataFrame:
        return messages.where(sql.col("kind").isin(*kinds))

    def keep(self, messages: DataFrame) -> DataFrame:
        self.kept.append(messages.persist(StorageLevel.DISK_ONLY))
        return messages

    def is_empty(self, messages: DataFrame) -> bool:
        return bool(messages.count() == 0)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("expected a whole number from 1 up")
    return int(text)


def add_spark_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--partitions", type=positive, metavar="N", help="tasks in each stage [default: Spark's]")
    parser.add_argument("--input-format", choices=["auto", "jsonl", "parquet"], default="auto", help="auto: by name")


def configure(spark: SparkSession, partitions: int | None) -> int:
    """Returns the number of partitions."""
    if partitions:
        spark.conf.set("spark.sql.shuffle.partitions", partitions)
    # A megabyte of messages is far more work than a megabyte of rows.
    spark.conf.set("spark.sql.adaptive.coalescePartitions.enabled", str(not partitions))
    # The input is read more than once and must be cut alike each time, whatever executors come and go.
    spark.conf.set("spark.sql.files.minPartitionNum", 1)
    # Messages are few and large.
    spark.conf.set("spark.sql.inMemoryColumnarStorage.batchSize", 4)
    spark.conf.set("spark.sql.inMemoryColumnarStorage.compressed", "false")
    for module in (retold_steps, retold_input):
        spark.sparkContext.addPyFile(str(module.__file__))
    return int(spark.conf.get("spark.sql.shuffle.partitions") or 1)


def read_inputs(spark: SparkSession, request: Request) -> tuple[list[list[Piece]], list[list[DataFrame]]]:
    """The pieces, and their contents, of the collection, the queries and what is ignored."""
    pieces: list[list[Piece]] = [[], [], []]
    contents: list[list[DataFrame]] = [[], [], []]
    for role, operands in enumerate([request.collection, request.queries, request.ignore]):
        for operand in operands:
            first, writes_shards = sum(map(len, pieces)), request.out_dir is not None
            some, frames = retold_input.read(spark, operand, first, request.input_format, writes_shards)
            pieces[role] += some
            contents[role] += frames
        if role == 1 and operands and not pieces[role]:
            # With no piece of queries, the collection would be compared with itself.
            pieces[role].append(Piece("empty.jsonl", "empty.jsonl"))
            contents[role].append(spark.createDataFrame([("content", len(pieces[0]), b"")], SCHEMA))
    if not pieces[0]:
        raise retold.Error(f"{', '.join(request.collection)}: no documents")
    names = sorted(piece.name for piece in pieces[0] if not piece.part)
    if request.out_dir and (name := next((a for a, b in itertools.pairwise(names) if a == b), None)):
        raise retold.Error(f"two inputs would both be written to {name}; name a folder that holds both")
    return pieces, contents


def run(spark: SparkSession, request: Request) -> None:
    for folder in filter(None, [request.out_dir, request.pairs_dir]):
        files, path = hadoop_path(spark, folder)
        if files.exists(path):
            raise retold.Error(f"{folder} exists already; name a new folder")
    buckets, ((collection, queries, ignored), contents) = (
        configure(spark, request.partitions),
        read_inputs(spark, request),
    )
    job = Job(request.command, request.flags, (collection, queries, ignored), buckets)
    if request.stopwords:
        job = replace(
            job, flags=[*job.flags, "--stopwords=../stopwords"], stopwords=Path(request.stopwords).read_bytes()
        )
    if request.out_dir:
        job = replace(job, out_dir=hadoop_path(spark, request.out_dir)[1].toUri().toASCIIString())

    cluster = SparkCluster(spark, job, contents[0])
    try:
        read = cluster.keep(cluster.step("read", *contents[0], *contents[1], *contents[2]))
        cluster.job = replace(job, input_summary=job.native().summarise_input(cluster.only(read, "report").toArrow()))
        results = cluster.keep(request.plan(cluster, read))
        if request.pairs_dir:
            lines = cluster.only(results, "lines").orderBy("address")
            lines.select(sql.col("body").cast("string")).write.text(request.pairs_dir)
        if request.out_dir:
            cluster.job.native().conclude(cluster.only(results, "outcome", "findings").toArrow(), request.summary)
            files, path = hadoop_path(spark, f"{request.out_dir}/_SUCCESS")
            files.create(path).close()
    finally:
        for frame in reversed(cluster.kept):
            frame.unpersist()


def main(name: str, parse: Callable[[list[str]], Request]) -> None:
    logging.basicConfig(format=f"{name}: %(message)s")
    logging.getLogger("retold").setLevel(logging.INFO)
    warnings.formatwarning = lambda message, *_: f"{name}: warning: {message}\n"  # type: ignore[assignment,unused-ignore]
    try:
        request = parse(sys.argv[1:])
        ClusterJob(request.command, request.flags, (0, 0, 0), 1, None)
    except retold.Error as error:
        print(f"{name}: {error}", file=sys.stderr)
        sys.exit(2)
    spark = SparkSession.builder.appName(f"retold {name}").getOrCreate()
    try:
        run(spark, request)
    except (retold.Error, OSError) as error:
        sys.exit(f"{name}: {error}")
    except AnalysisException as error:
        if error.getCondition() != "PATH_NOT_FOUND":
            raise
        sys.exit(f"{name}: {str(error).partition('] ')[2].partition('. SQLSTATE')[0]}")
    finally:
        spark.stop()
