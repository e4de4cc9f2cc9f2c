#!/usr/bin/env bash
# Builds the wheel, installs it, and tests it and its type stubs. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."
venv=$(scripts/package/python-env.sh)
"$venv/bin/python" -m mypy.stubtest retold
"$venv/bin/python" -m pytest -q tests/python "$@"
