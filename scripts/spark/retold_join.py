"""Finds every pair that meets the threshold, without looking at every pair.

Put each document's n-grams in one global order, rarest first. If a pair must share T of a
document's n, the first that it shares is among that document's first n − T + 1: its prefix. So
pairs are looked for only where two prefixes meet, and are then checked on the whole sets.
"""

import functools
import operator
from dataclasses import dataclass

from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as sql
from pyspark.sql.functions import col

MEASURES = ["containment", "reverse", "jaccard", "cosine"]
INDEXED, QUERY, IGNORED = range(3)
# An n-gram is hot if its postings would be more than one part in so many of a partition.
HOT_ONE_IN = 50
SIGNATURE_WORDS = 4
# Keeps rounding from shortening a prefix.
SLACK = 1 - 1e-9


@dataclass(frozen=True)
class Search:
    measure: str
    threshold: float
    min_shared: int
    top: int | None
    max_df: int | None
    skip_same_id: bool
    within: bool  # one collection, against itself

    def score(self, shared: Column) -> Column:
        query, match = col("q.size"), col("m.size")
        wholes = {
            "containment": query,
            "reverse": match,
            "jaccard": query + match - shared,
            "cosine": sql.sqrt(query * match),
        }
        return shared / wholes[self.measure]

    def accepts(self, shared: Column) -> Column:
        return (shared >= self.min_shared) & (self.score(shared) >= self.threshold)

    def least_shared(self, as_query: bool) -> Column:
        """How many n-grams a document shares with anything that it matches."""
        shares = {
            "containment": self.threshold if as_query else 0,
            "reverse": 0 if as_query else self.threshold,
            "jaccard": self.threshold,
            "cosine": self.threshold**2,
        }
        return sql.greatest(sql.ceil(col("size") * (shares[self.measure] * SLACK)), sql.lit(self.min_shared))

    def allows(self) -> Column:
        """Which documents may be paired at all."""
        if not self.within:
            return sql.lit(True)
        once = self.measure in ("jaccard", "cosine") and self.top is None
        return col("q.position") < col("m.position") if once else col("q.position") != col("m.position")


def shared_grams(documents: DataFrame, search: Search, hot_above: float) -> DataFrame:
    """Each document's `size` less boilerplate, and the `grams` that some other could share, rarest first.

    `documents` has `side`, `position` and `grams`.
    """
    postings = documents.select("side", "position", sql.size("grams").alias("size"), sql.explode("grams").alias("gram"))
    indexed, queries, ignored = (sql.count_if(col("side") == side) for side in (INDEXED, QUERY, IGNORED))
    cut = ignored > 0 if search.max_df is None else (ignored > 0) | (indexed > search.max_df)
    frequencies = (
        postings.groupBy("gram")
        .agg(
            (indexed + queries).alias("df"),
            cut.alias("cut"),
            (indexed > 1 if search.within else (indexed > 0) & (queries > 0)).alias("shared"),
        )
        .where(col("cut") | col("shared"))
        .drop("shared")
        .persist(StorageLevel.DISK_ONLY)
    )
    # A shuffle would send all of a footer's postings to a few tasks. Hot n-grams are few, by their
    # definition, so they go to every task instead.
    hot = sql.broadcast(frequencies.where(col("df") > hot_above))
    postings = postings.where(col("side") != IGNORED)
    known = postings.join(hot, "gram").unionByName(postings.join(hot, "gram", "left_anti").join(frequencies, "gram"))
    return known.groupBy("side", "position").agg(
        (sql.max("size") - sql.count_if("cut")).alias("size"),
        sql.sort_array(sql.collect_list(sql.when(~col("cut"), sql.struct("df", "gram"))))["gram"].alias("grams"),
    )


def prefixes(sets: DataFrame, search: Search, as_query: bool) -> DataFrame:
    """A row for each n-gram of each prefix, with how many are `left` from it on, and the set's signature."""

    def signature_word(word: int) -> Column:
        bit = f"if(pmod(shiftright(gram, 6), {SIGNATURE_WORDS}) = {word}, shiftleft(1L, int(gram & 63)), 0L)"
        return sql.expr(f"aggregate(grams, 0L, (bits, gram) -> bits | {bit})").alias(f"word{word}")

    length = (sql.size("grams") - search.least_shared(as_query) + 1).cast("int")
    signed = sets.where(length > 0).select(
        "position",
        "size",
        sql.size("grams").alias("count"),
        sql.slice("grams", 1, length).alias("prefix"),
        *map(signature_word, range(SIGNATURE_WORDS)),
    )
    rows = signed.select("*", sql.posexplode("prefix").alias("at", "gram"))
    return rows.withColumn("left", col("count") - col("at")).drop("prefix", "at")


def most_shared() -> Column:
    """A bound on what a pair shares, if this n-gram is the first. A bit in only one signature is an n-gram unshared."""

    def at_most(one: str, other: str) -> Column:
        only = (sql.expr(f"bit_count({one}.word{word} & ~{other}.word{word})") for word in range(SIGNATURE_WORDS))
        return col(f"{one}.count") - functools.reduce(operator.add, only)

    return sql.least(col("q.left"), col("m.left"), at_most("q", "m"), at_most("m", "q"))


def find_pairs(documents: DataFrame, search: Search, hot_above: float) -> DataFrame:
    """The positions `query` and `match`, with `score`, `shared`, `query_ngrams` and `match_ngrams`."""
    sets = shared_grams(documents, search, hot_above).persist(StorageLevel.DISK_ONLY)
    queries = sets.where(col("side") == (INDEXED if search.within else QUERY))
    indexed = sets.where(col("side") == INDEXED)
    meet = (col("q.gram") == col("m.gram")) & search.allows() & search.accepts(most_shared())
    candidates = (
        prefixes(queries, search, as_query=True)
        .alias("q")
        .join(prefixes(indexed, search, as_query=False).alias("m"), meet)
        .select(col("q.position").alias("query"), col("m.position").alias("match"))
        .distinct()
    )
    shared = sql.size(sql.array_intersect("q.grams", "m.grams"))
    return (
        candidates.join(queries.alias("q"), col("query") == col("q.position"))
        .join(indexed.alias("m"), col("match") == col("m.position"))
        .where(search.accepts(shared))
        .select(
            "query",
            "match",
            search.score(shared).alias("score"),
            shared.alias("shared"),
            col("q.size").alias("query_ngrams"),
            col("m.size").alias("match_ngrams"),
        )
    )


def chosen(pairs: DataFrame, queries: DataFrame, indexed: DataFrame, search: Search) -> DataFrame:
    """The pairs that the flags keep, each with its documents' columns under `q` and `m`."""
    pairs = pairs.join(queries.drop("grams").alias("q"), col("query") == col("q.position"))
    pairs = pairs.join(indexed.drop("grams").alias("m"), col("match") == col("m.position"))
    # A field that is missing agrees with nothing.
    agreements = sql.zip_with("q.groups", "m.groups", lambda ours, theirs: sql.coalesce(ours == theirs, sql.lit(False)))
    pairs = pairs.where(~sql.array_contains(agreements, True))
    if search.skip_same_id:
        pairs = pairs.where(col("q.id_text") != col("m.id_text"))
    if search.top is not None:
        best_first = Window.partitionBy("query").orderBy(col("score").desc(), "match")
        pairs = pairs.withColumn("rank", sql.row_number().over(best_first)).where(col("rank") <= search.top)
    return pairs
