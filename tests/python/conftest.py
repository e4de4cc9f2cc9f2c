import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts/spark"))
os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HOME", str(tmp_path_factory.getbasetemp() / "datasets"))


@pytest.fixture
def project():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def command():
    """Runs the wheel's `retold` command, and gives the records that it writes."""

    def run(line):
        program = Path(sys.executable).with_name("retold")
        output = subprocess.run([program, *line.split()], stdout=subprocess.PIPE, check=True).stdout
        return [json.loads(line) for line in output.splitlines()]

    return run
