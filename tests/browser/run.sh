#!/bin/sh
# Tests the HTML report in headless Chromium. Usage: tests/browser/run.sh [FOLDER_WITH_COMMANDS]
# Without a folder it builds render-diff. Set CHROMIUM to use a browser that is not on PATH.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)

if [ $# -gt 0 ]; then
    commands=$(cd "$1" && pwd)
else
    cargo build --locked --manifest-path "$root/Cargo.toml" --bin render-diff
    commands=${CARGO_TARGET_DIR:-$root/target}/debug
fi

set --
command -v "${CHROMIUM:-chromium}" >/dev/null || set -- chromium
command -v npm >/dev/null || set -- "$@" nodejs npm
if [ $# -gt 0 ]; then
    if [ "$(id -u)" -ne 0 ]; then
        echo "run.sh: please install $*" >&2
        exit 1
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" fonts-liberation >/dev/null
fi

cd "$root/tests/browser"
# The one dependency is pinned and has none of its own, so a lock file would add nothing.
npm install --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error
PATH=$commands:$PATH node --test --test-reporter=spec report.test.js
