#!/usr/bin/env bash
# Builds the core commands and makes a report of the sample.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-$PWD/target}/demo
# An unoptimised build without the heavy readers: the sample is tiny, and this is soonest done.
cargo build --locked --no-default-features --target-dir "$target"
PATH=$target/debug:$PATH

passages sample/docs.jsonl sample/new.jsonl --totals --with-docs | render-diff > "$target/report.html"
echo "Open $target/report.html"
