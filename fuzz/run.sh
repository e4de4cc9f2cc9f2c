#!/usr/bin/env bash
# fuzz/run.sh records|analyser|index [SECONDS]
# Fuzzes one target with libFuzzer, on stable Rust. A failing input lands in fuzz/artifacts/:
# once it is mended, add it to tests/fixtures/fuzz/, which `cargo test` replays.
set -euo pipefail
cd "$(dirname "$0")"
target=${1:?usage: fuzz/run.sh records|analyser|index [SECONDS]}
host=$(rustc -vV | sed -n 's/^host: //p')
coverage="-C passes=sancov-module"
for option in level=4 inline-8bit-counters pc-table trace-compares; do
  coverage+=" -C llvm-args=-sanitizer-coverage-$option"
done
# Naming the host keeps these flags off the build scripts.
RUSTFLAGS="--cfg fuzzing $coverage" cargo build --release --target "$host"
mkdir -p "corpus/$target" artifacts
if [ "$target" = index ]; then cp ../tests/fixtures/format-*/*.idx corpus/index/; fi
cp ../tests/fixtures/fuzz/"$target"/* "corpus/$target/" 2>/dev/null || true
"target/$host/release/$target" "corpus/$target" -artifact_prefix=artifacts/ -timeout=20 -max_total_time="${2:-600}"
