#!/usr/bin/env bash
# python-env.sh [PROFILE]: builds the wheel, installs it in a virtual environment with what its tests
# need, and prints that environment's folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
venv=$target/python-env
{
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --requirement tests/python/requirements.txt
  rm -rf "$target/python-wheel"
  "$venv/bin/maturin" build --quiet --profile "${1:-dev}" --out "$target/python-wheel"
  "$venv/bin/pip" install --quiet --force-reinstall --no-deps "$target"/python-wheel/*.whl
} >&2
echo "$venv"
