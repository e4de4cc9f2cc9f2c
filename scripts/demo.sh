#!/usr/bin/env bash
# Builds the core commands and runs the pipeline on the sample.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-$PWD/target}/demo
# An unoptimised build without the heavy readers: the sample is tiny, and this is soonest done.
cargo build --locked --no-default-features --target-dir "$target"
PATH=$target/debug:$PATH

normalise -l en < sample/docs.jsonl | ngrams -n 3 | index-build > "$target/docs.idx"
query "$target/docs.idx" --with-docs < sample/new.jsonl | render-diff > "$target/report.html"
echo "Open $target/report.html"
