#!/usr/bin/env bash
# Builds the Debian package, with man pages and completions, and prints its path. Needs cargo-deb.
set -euo pipefail
cd "$(dirname "$0")/../.."
cargo build --release --locked
release=${CARGO_TARGET_DIR:-target}/release
mkdir -p "$release"/completions/{bash,zsh,fish}
for source in bin/*.rs; do
  name=$(basename "$source" .rs)
  "$release/$name" --completions bash > "$release/completions/bash/$name"
  "$release/$name" --completions zsh > "$release/completions/zsh/_$name"
  "$release/$name" --completions fish > "$release/completions/fish/$name.fish"
done
cargo deb --no-build --locked "$@"
