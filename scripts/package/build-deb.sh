#!/usr/bin/env bash
# Builds the Debian package, with man pages and completions, and prints its path. Needs cargo-deb.
set -euo pipefail
cd "$(dirname "$0")/../.."
cargo build --release --locked
release=${CARGO_TARGET_DIR:-target}/release
rm -rf "$release"/{links,completions}
mkdir -p "$release"/{links,completions/{bash,zsh,fish}}
for source in bin/*.rs retold; do
  name=$(basename "$source" .rs)
  [[ $name == retold ]] || ln -s retold "$release/links/$name"
  "$release/$name" --completions bash > "$release/completions/bash/$name"
  "$release/$name" --completions zsh > "$release/completions/zsh/_$name"
  "$release/$name" --completions fish > "$release/completions/fish/$name.fish"
done
cargo deb --no-build --locked "$@"
