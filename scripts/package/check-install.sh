#!/usr/bin/env bash
# Installs the last commit by every route, each into a scratch folder, and runs the README's pipeline
# with each. Needs cargo-deb, dpkg and Python.
set -euo pipefail
project=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# One target folder, so that the dependencies are built once.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$project/target}
readonly most_installed_mib=119
names=()
for source in "$project"/bin/*.rs; do names+=("$(basename "$source" .rs)"); done

check() (
  cd "$(mktemp -d -p "$work")"
  cp "$project"/sample/*.jsonl .
  PATH=$2:$PATH
  for name in retold "${names[@]}"; do "$2/$name" --version > /dev/null; done
  normalise -l en < docs.jsonl | ngrams -n 3 | index-build > docs.idx
  query docs.idx --with-docs < new.jsonl | render-diff > report.html
  grep -q courier-ferry report.html
  echo "ok: $1"
)

# check_python ROUTE WHAT: installs WHAT with pip, and uses it with no Rust on the PATH.
check_python() (
  cd "$(mktemp -d -p "$work")"
  python3 -m venv env
  env/bin/pip install --quiet "$2"
  cp -R "$project"/sample/. .
  tools=$PWD/env/bin
  PATH=$tools retold passages docs.jsonl new.jsonl --with-docs | PATH=$tools retold render-diff > report.html
  grep -q courier-ferry report.html
  PATH=$tools python -c 'import retold; assert retold.dedup(["ferry sails", "bees", "Ferry sails."]) == [0, 1]'
  echo "ok: $1"
)

check_deb() {
  dpkg --root "$work/deb" --log /dev/null --force-depends,not-root,script-chrootless --install "$1"
  check "the Debian package" "$work/deb/usr/bin"
  [[ $(readlink "$work/deb/usr/bin/dedup") == retold ]]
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
mib=$(du -sm "$work/git/bin" | cut -f1)
((mib <= most_installed_mib))
echo "ok: it takes $mib MiB"

cargo package --locked --no-verify --manifest-path "$project/Cargo.toml"
version=$(cargo pkgid --manifest-path "$project/Cargo.toml" | sed 's/.*[@#]//')
tar -xzf "$CARGO_TARGET_DIR/package/retold-$version.crate"
# What is left to find is a missing file, and an unoptimised build finds it sooner.
cargo install --debug --locked --path "retold-$version" --root "$work/crate"
check "the packaged crate" "$work/crate/bin"

python3 -m pip wheel --quiet --no-deps --wheel-dir "$work/wheel" "$project"
check_python "the wheel" "$work"/wheel/*.whl
MATURIN_PEP517_ARGS="--profile dev" check_python "pip install git+file" "git+file://$project"
