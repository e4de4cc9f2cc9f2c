#!/usr/bin/env python3
"""Write the pairs that `query` would, from collections too large for one machine. Run it with spark-submit.

With one input, the pairs of `query --self INDEXED`; with two, those of `query INDEXED QUERIES`.
The flags mean what they mean to `query`.
"""

import argparse
import functools
import json
import math
import re
import shutil
import sys
from fractions import Fraction

import retold_input
import retold_records
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from retold_input import Collection, Shipped
from retold_join import HOT_ONE_IN, IGNORED, INDEXED, MEASURES, QUERY, Search, chosen, find_pairs
from retold_records import JobError, Options

NAME = "all_pairs"
# Flags that go to `ngrams` as they are.
ANALYSIS_VALUES = [("--language", "-l"), ("--ngram-size", "-n"), ("--min-words", "-s"), ("--max-record",)]
ANALYSIS_SWITCHES = ["--no-stem", "--keep-stopwords", "--dehyphenate", "--chars"]


def threshold(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("expected a number from 0 to 1, such as 0.4")
    return abs(float(text))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("expected a whole number from 1 up")
    return int(text)


def count_or_share(text: str) -> Fraction:
    value = Fraction(text)
    if value <= 0 or value > 1 and value.denominator > 1:
        raise argparse.ArgumentTypeError("expected a number of documents, or a fraction below 1")
    return value


def parse_flags(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=NAME, description=__doc__, allow_abbrev=False)
    parser.add_argument("indexed", metavar="INDEXED", help="a file, folder or pattern of JSON lines or Parquet")
    parser.add_argument("queries", metavar="QUERIES", nargs="?", help="the documents to look for in INDEXED")
    parser.add_argument("-o", "--output", metavar="FOLDER", required=True, help="a new folder, for part-* files")
    parser.add_argument("--bin", metavar="DIR", help="where retold's `ngrams` is [default: on PATH]")
    parser.add_argument("--partitions", type=positive, metavar="N", help="tasks in each stage [default: Spark's]")
    parser.add_argument("--input-format", choices=["auto", "jsonl", "parquet"], default="auto", help="auto: by name")
    scoring = parser.add_argument_group("scoring")
    scoring.add_argument("-m", "--threshold", type=threshold, default=0.4)
    scoring.add_argument("--measure", choices=MEASURES, default=MEASURES[0])
    scoring.add_argument("-k", "--best", type=positive, metavar="N")
    scoring.add_argument("--min-shared", type=positive, metavar="N", default=1)
    scoring.add_argument("--max-df", type=count_or_share, metavar="N")
    scoring.add_argument("--ignore", metavar="PATH", action="append", default=[])
    scoring.add_argument("--different", metavar="FIELD", action="append", default=[])
    scoring.add_argument("--skip-same-id", action="store_true")
    scoring.add_argument("--with-docs", action="store_true")
    analysis = parser.add_argument_group("input and analysis")
    for names in ANALYSIS_VALUES:
        analysis.add_argument(*reversed(names))
    for switch in [*ANALYSIS_SWITCHES, "--skip-bad"]:
        analysis.add_argument(switch, action="store_true")
    analysis.add_argument("--stopwords", metavar="FILE")
    analysis.add_argument("--id-field", metavar="FIELD")
    analysis.add_argument("--text-field", metavar="FIELD")
    return parser.parse_args(arguments)


def reading_options(flags: argparse.Namespace, without: tuple[str, ...] = ()) -> Options:
    given = {f"--{name.replace('_', '-')}": value for name, value in vars(flags).items() if value}
    valued = [names[0] for names in ANALYSIS_VALUES] + ["--id-field", "--text-field"]
    passed = [f"{name}={given[name]}" for name in valued if name in given and name not in without]
    passed += [name for name in ANALYSIS_SWITCHES if name in given]
    return Options(passed, flags.id_field, flags.text_field, flags.different, flags.skip_bad, flags.with_docs)


def say(message: str) -> None:
    """Records' text may be in a message, so nothing that a terminal would act on gets through."""
    shown = "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in message)
    print(f"{NAME}: {shown}", file=sys.stderr)


def report(path: str, collection: Collection) -> None:
    tally = collection.tally
    say(f"{path}: records read: {tally.read}; documents kept: {tally.documents}")
    if tally.bad:
        say(f"warning: bad records skipped: {tally.bad}; for one: {tally.first_bad}")
    if too_short := tally.read - tally.bad - tally.documents:
        say(f"documents dropped for fewer words than --min-words: {too_short}")
    by_id = collection.documents.groupBy("id_text").agg(sql.min("position").alias("first"), sql.count("*").alias("n"))
    if repeated := by_id.where("n > 1").orderBy("first").first():
        say(f"warning: kept the documents with a repeated id, such as {repeated['id_text']}")
    if tally.without_text:
        say(f"warning: records that had no text, and counted as empty: {tally.without_text}")


def configure(spark: SparkSession, partitions: int | None) -> int:
    """Returns the number of partitions."""
    if partitions:
        spark.conf.set("spark.sql.shuffle.partitions", partitions)
        spark.conf.set("spark.sql.adaptive.coalescePartitions.enabled", "false")
    count = int(spark.conf.get("spark.sql.shuffle.partitions") or 1)
    # The input is read twice and must be cut alike both times, whatever executors come and go.
    spark.conf.set("spark.sql.files.minPartitionNum", count)
    # A table that Spark broadcasts passes through the driver.
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)
    return count


def record_text(flags: argparse.Namespace, recipe: str) -> Column:
    figures = ["score", "shared", "query_ngrams", "match_ngrams"]
    fields = {"query": "q.id", "match": "m.id"} | {name: name for name in figures}

    def joined(values: dict[str, Column]) -> Column:
        members = [sql.concat(sql.lit(f'"{name}":'), value.cast("string")) for name, value in values.items()]
        return sql.concat(sql.lit("{"), sql.concat_ws(",", *members), sql.lit("}"))

    values = {name: sql.col(column) for name, column in fields.items()}
    if flags.with_docs:
        settings = {"recipe": recipe, "measure": flags.measure, "threshold": flags.threshold}
        stamp = {name: sql.lit(json.dumps(value)) for name, value in settings.items()}
        stamp |= {"query_fields": sql.col("q.fields"), "match_fields": sql.col("m.fields")}
        values |= {"query_doc": sql.col("q.original"), "match_doc": sql.col("m.original"), "_retold": joined(stamp)}
    return joined(values)


def run(spark: SparkSession, flags: argparse.Namespace) -> None:
    ngrams = shutil.which("ngrams", path=flags.bin)
    if ngrams is None:
        raise JobError(f"retold's `ngrams` is not in {flags.bin or 'PATH'}; name its folder with --bin")
    output = spark._jvm.org.apache.hadoop.fs.Path(flags.output)  # type: ignore[union-attr,unused-ignore]
    if output.getFileSystem(spark._jsc.hadoopConfiguration()).exists(output):
        raise JobError(f"{flags.output} exists already; name a new folder")
    partitions, shipped = configure(spark, flags.partitions), Shipped(ngrams, flags.stopwords)
    shipped.ship(spark)
    for module in (retold_records, retold_input):
        spark.sparkContext.addPyFile(str(module.__file__))

    inputs = [(INDEXED, flags.indexed)] + [(QUERY, flags.queries)] * (flags.queries is not None)
    sides: list[tuple[int, Collection]] = []
    for side, path in inputs + [(IGNORED, path) for path in flags.ignore]:
        options = reading_options(flags, without=("--min-words",) if side == IGNORED else ())
        sides.append((side, retold_input.read(spark, path, flags.input_format, shipped, options)))
        report(path, sides[-1][1])
    indexed, queries = sides[0][1], sides[len(inputs) - 1][1]
    if indexed.tally.documents == 0:
        raise JobError(f"{flags.indexed}: no documents")
    recipes = sorted({recipe for _, collection in sides for recipe in collection.tally.recipes})
    if len(recipes) > 1:
        raise JobError(f"recipes differ: {json.dumps(recipes)}; give the flags with which the records were analysed")

    max_df = flags.max_df and math.floor(flags.max_df * (indexed.tally.documents if flags.max_df < 1 else 1))
    within = flags.queries is None
    search = Search(flags.measure, flags.threshold, flags.min_shared, flags.best, max_df, flags.skip_same_id, within)
    labelled = (found.documents.select(sql.lit(side).alias("side"), "position", "grams") for side, found in sides)
    postings = sum(collection.tally.grams for _, collection in sides)
    pairs = find_pairs(functools.reduce(DataFrame.union, labelled), search, postings / partitions / HOT_ONE_IN)
    record = record_text(flags, "".join(recipes)).alias("record")
    records = chosen(pairs, queries.documents, indexed.documents, search).select("query", "score", "match", record)
    # Sorting reads its input twice: first a sample, to choose the ranges.
    in_order = records.persist(StorageLevel.DISK_ONLY).orderBy("query", sql.col("score").desc(), "match")
    in_order.select("record").write.text(flags.output)


def cause_of(error: Exception) -> str | None:
    """The message of a JobError, be it raised here or on an executor, or Spark's word on a path."""
    if isinstance(error, JobError):
        return str(error)
    found = re.search(r"retold_records\.JobError: (.*)|\[PATH_NOT_FOUND\] (.*?)(?:\. SQLSTATE|$)", str(error))
    return (found[1] or found[2]) if found else None


def main() -> None:
    flags = parse_flags(sys.argv[1:])
    spark = SparkSession.builder.appName(f"retold {NAME}").getOrCreate()
    try:
        run(spark, flags)
    except Exception as error:
        if (cause := cause_of(error)) is None:
            raise
        say(cause)
        sys.exit(1)
    finally:
        spark.stop()


if __name__ == "__main__":
    main()
