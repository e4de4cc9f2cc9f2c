"""The arguments of the jobs that write shards. They are those of the command, which reads them."""

import argparse

import retold_plans
from retold_spark import Request, add_spark_flags

import retold
from retold._native import given_flags

ONE_MACHINE_ONLY = ["against", "state", "sweep", "output", "format"]


def parse(command: str, description: str | None, arguments: list[str]) -> Request:
    parser = argparse.ArgumentParser(
        usage=f"{command}.py --out-dir FOLDER [FLAG]... INPUT...",
        description=description,
        epilog=f"For the other flags, see `retold {command} --help`. --dropped names a new folder.",
        allow_abbrev=False,
    )
    add_spark_flags(parser)
    own, others = parser.parse_known_args(arguments)
    given = dict(given_flags(command, others))
    if refused := next((name for name in ONE_MACHINE_ONLY if name in given), None):
        raise retold.Error(f"--{refused} works only on one machine")
    if "spans" in given and "dropped" in given:
        raise retold.Error("--spans gives reasons with --dropped only on one machine")
    if "" not in given or "out-dir" not in given:
        raise retold.Error("name the input, and a new folder for its shards with --out-dir")

    def last(name: str) -> str | None:
        return given[name][-1] if name in given else None

    paths = ("", "ignore", "stopwords")
    flags = [f"--{name}={value}" for name, values in given.items() if name not in paths for value in values]
    flags += [f"--{name}" for name, values in given.items() if not values]
    plans = {"dedup": retold_plans.dedup, "decontaminate": retold_plans.decontaminate}
    return Request(
        command,
        flags,
        retold_plans.spans if "spans" in given else plans[command],
        given[""],
        ignore=given.get("ignore", []),
        stopwords=last("stopwords"),
        out_dir=last("out-dir"),
        pairs_dir=last("dropped"),
        summary=last("summary"),
        partitions=own.partitions,
        input_format=own.input_format,
    )
