#!/bin/sh
# Tests the HTML report in headless Chromium and Firefox. Usage: tests/browser/run.sh [FOLDER_WITH_COMMANDS]
# Without a folder it builds them. Set CHROMIUM or FIREFOX to use a browser that is not on PATH.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)

if [ $# -gt 0 ]; then
    commands=$(cd "$1" && pwd)
else
    cargo build --locked --manifest-path "$root/Cargo.toml"
    commands=${CARGO_TARGET_DIR:-$root/target}/debug
fi

set --
command -v "${CHROMIUM:-chromium}" >/dev/null || set -- chromium
command -v "${FIREFOX:-firefox-esr}" >/dev/null || set -- "$@" firefox-esr
command -v pdftotext >/dev/null || set -- "$@" poppler-utils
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
# The dependencies are pinned and have none of their own, so a lock file would add nothing.
npm install --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error
for browser in chromium firefox; do
    BROWSER=$browser PATH=$commands:$PATH node --test --test-concurrency=1 --test-reporter=spec ./*.test.js
done
