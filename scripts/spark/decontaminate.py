#!/usr/bin/env python3
"""Write the shards that `decontaminate --out-dir` would, from a corpus too large for one machine. Run it with spark-submit."""

import retold_arguments
import retold_spark


def parse(arguments: list[str]) -> retold_spark.Request:
    return retold_arguments.parse("decontaminate", __doc__, arguments)


if __name__ == "__main__":
    retold_spark.main("decontaminate", parse)
