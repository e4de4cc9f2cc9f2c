#!/usr/bin/env python3
"""Write the pairs that `query` would, from collections too large for one machine. Run it with spark-submit.

With one input, the pairs of `query --self INDEXED`; with two, those of `query INDEXED QUERIES`.
The flags mean what they mean to `query`.
"""

import argparse
from fractions import Fraction

import retold_plans
import retold_spark

# The flags that go to `query` as they are.
VALUES = [
    ["-m", "--threshold"],
    ["--measure"],
    ["-k", "--best"],
    ["--min-shared"],
    ["--different"],
    ["-l", "--language"],
    ["-n", "--ngram-size"],
    ["-s", "--min-words"],
    ["--max-record"],
    ["--id-field"],
    ["--text-field"],
]
SWITCHES = [
    "--skip-same-id",
    "--with-docs",
    "--no-stem",
    "--keep-stopwords",
    "--dehyphenate",
    "--old-spelling",
    "--chars",
    "--symbols",
    "--skip-bad",
]


def parse(arguments: list[str]) -> retold_spark.Request:
    parser = argparse.ArgumentParser(prog="all_pairs", description=__doc__, allow_abbrev=False)
    parser.add_argument("indexed", metavar="INDEXED", help="a file, folder or pattern of JSON lines or Parquet")
    parser.add_argument("queries", metavar="QUERIES", nargs="?", help="the documents to look for in INDEXED")
    parser.add_argument("-o", "--output", metavar="FOLDER", required=True, help="a new folder, for part-* files")
    retold_spark.add_spark_flags(parser)
    query = parser.add_argument_group("as in `retold query --help`")
    for names in VALUES:
        query.add_argument(*names, dest="flags", action="append", metavar="VALUE", type=f"{names[-1]}={{}}".format)
    for name in SWITCHES:
        query.add_argument(name, dest="flags", action="append_const", const=name)
    query.add_argument("--max-df", type=Fraction, metavar="N")
    query.add_argument("--ignore", metavar="PATH", action="append", default=[])
    query.add_argument("--stopwords", metavar="FILE")
    given = parser.parse_args(arguments)
    return retold_spark.Request(
        "query",
        (given.flags or []) + ([] if given.max_df is None else [f"--max-df={float(given.max_df)}"]),
        retold_plans.pairs,
        [given.indexed],
        [given.queries] if given.queries else [],
        given.ignore,
        given.stopwords,
        pairs_dir=given.output,
        partitions=given.partitions,
        input_format=given.input_format,
    )


if __name__ == "__main__":
    retold_spark.main("all_pairs", parse)
