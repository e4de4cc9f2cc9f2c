"""Reads the evaluation corpora, and runs commands on documents."""

import gzip
import json
import resource
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def read(path: Path) -> list[Record]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def run(command: str, records: Iterable[Record] = ()) -> tuple[list[Record], float]:
    """The records that a shell line writes when given `records`, and its CPU seconds."""
    given = "".join(json.dumps(record) + "\n" for record in records).encode()
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, shell=True, input=given, stdout=subprocess.PIPE, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return [json.loads(line) for line in output.splitlines()], seconds
