#!/usr/bin/env python3
"""Write the pairs that `query` would, from collections too large for one machine. Run it with spark-submit.

With one input, the pairs of `query --self INDEXED`; with two, those of `query INDEXED QUERIES`.
The flags mean what they mean to `query`.
"""

import retold_arguments
import retold_spark


def parse(arguments: list[str]) -> retold_spark.Request:
    return retold_arguments.parse("query", __doc__, arguments)


if __name__ == "__main__":
    retold_spark.main("all_pairs", parse)
