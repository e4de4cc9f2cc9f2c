"""Reads the event logs of the cluster that with_cluster.sh starts."""

import json
import os
from pathlib import Path
from typing import Any


def logs() -> set[Path]:
    return set(Path(os.environ["SPARK_EVENTS"]).glob("app-*"))


def of_kind(log: Path, kind: str) -> list[dict[str, Any]]:
    """The log may still be growing, so its last line is left out."""
    start = f'{{"Event":"SparkListener{kind}"'
    return [json.loads(line) for line in log.read_text(errors="replace").split("\n")[:-1] if line.startswith(start)]
