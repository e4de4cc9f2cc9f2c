#!/usr/bin/env bash
# Installs the last commit from git, from the packaged crate and from the Debian package, each into
# a scratch folder, and runs the README's pipeline with each. Needs cargo-deb and dpkg.
set -euo pipefail
project=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# One target folder, so that the dependencies are built once.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$project/target}
names=()
for source in "$project"/bin/*.rs; do names+=("$(basename "$source" .rs)"); done

check() (
  cd "$(mktemp -d -p "$work")"
  cp "$project"/sample/*.jsonl .
  PATH=$2:$PATH
  for name in "${names[@]}"; do "$2/$name" --version > /dev/null; done
  normalise -l en < docs.jsonl | ngrams -n 3 | index-build > docs.idx
  query docs.idx --with-docs < new.jsonl | render-diff > report.html
  grep -q courier-ferry report.html
  echo "ok: $1"
)

check_deb() {
  dpkg --root "$work/deb" --log /dev/null --force-depends,not-root,script-chrootless --install "$1"
  check "the Debian package" "$work/deb/usr/bin"
  local share=$work/deb/usr/share
  for name in "${names[@]}"; do
    ls "$share"/{man/man1/"$name".1.gz,bash-completion/completions/"$name"} > /dev/null
    ls "$share"/{zsh/vendor-completions/_"$name",fish/vendor_completions.d/"$name".fish} > /dev/null
  done
  ls "$share"/man/{man7/retold.7,man5/retold-records.5,man5/retold-index.5}.gz > /dev/null
}

mkdir -p "$work/deb/var/lib/dpkg"
"$project/scripts/package/build-deb.sh" --output "$work/retold.deb"
check_deb "$work/retold.deb"

cd "$work"
cargo install --locked --git "file://$project" --root "$work/git" retold
check "cargo install --git" "$work/git/bin"

cargo package --locked --no-verify --manifest-path "$project/Cargo.toml"
version=$(cargo pkgid --manifest-path "$project/Cargo.toml" | sed 's/.*[@#]//')
tar -xzf "$CARGO_TARGET_DIR/package/retold-$version.crate"
cargo install --locked --path "retold-$version" --root "$work/crate"
check "the packaged crate" "$work/crate/bin"
