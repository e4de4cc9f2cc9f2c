"""Reads a job's arguments. They are those of its command, and the command's own parser checks them."""

import argparse
from dataclasses import replace

import retold_plans
from retold_spark import Request, add_spark_flags

import retold
from retold._native import given_flags

ONE_MACHINE_ONLY = {
    "dedup": ["against", "state", "sweep", "output", "format"],
    "decontaminate": ["output", "format"],
    "query": ["self", "also", "text", "earlier", "fields", "format"],
}
USAGES = {
    "dedup": "dedup.py --out-dir FOLDER [FLAG]... INPUT...",
    "decontaminate": "decontaminate.py --out-dir FOLDER [FLAG]... INPUT...",
    "query": "all_pairs.py -o FOLDER [FLAG]... INDEXED [QUERIES]",
}
# The key under which `given_flags` lists the operands.
OPERANDS = ""


def parse(command: str, description: str | None, arguments: list[str]) -> Request:
    parser = argparse.ArgumentParser(
        usage=USAGES[command],
        description=description,
        epilog=f"For the other flags, see `retold {command} --help`. Pairs go to a new folder, as part-* files.",
        allow_abbrev=False,
    )
    add_spark_flags(parser)
    own, others = parser.parse_known_args(arguments)
    given: dict[str, list[str]] = {}
    for name, values in given_flags(command, others):
        given.setdefault(name, []).extend(values)
    if refused := next((name for name in ONE_MACHINE_ONLY[command] if name in given), None):
        raise retold.Error(f"--{refused} works only on one machine")
    if "spans" in given and "dropped" in given:
        raise retold.Error("--spans gives reasons with --dropped only on one machine")

    def last(name: str) -> str | None:
        return given[name][-1] if name in given else None

    # Spark reads these paths itself, and hands their content to the steps.
    paths = (OPERANDS, "ignore", "stopwords")
    flags = [f"--{name}={value}" for name, values in given.items() if name not in paths for value in values]
    flags += [f"--{name}" for name, values in given.items() if not values]
    plans = {"query": retold_plans.pairs, "dedup": retold_plans.dedup, "decontaminate": retold_plans.decontaminate}
    operands = given.get(OPERANDS, [])
    request = Request(
        command,
        flags,
        retold_plans.spans if "spans" in given else plans[command],
        operands,
        ignore=given.get("ignore", []),
        stopwords=last("stopwords"),
        out_dir=last("out-dir"),
        pairs_dir=last("dropped") or last("output"),
        summary=last("summary"),
        partitions=own.partitions,
        input_format=own.input_format,
    )
    if command != "query":
        if not operands or not request.out_dir:
            raise retold.Error("name the input, and a new folder for its shards with --out-dir")
        return request
    if len(operands) > 2 or not request.pairs_dir:
        raise retold.Error("name one or two inputs, and a new folder for the pairs with -o")
    return replace(request, collection=operands[:1], queries=operands[1:])
