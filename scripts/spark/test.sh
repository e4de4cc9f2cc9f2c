#!/usr/bin/env bash
# test.sh [CORPUS]: checks all_pairs.py against `query` on a real cluster, with made-up documents or
# with those in CORPUS, a file of JSON lines. See with_cluster.sh for what it installs.
set -euo pipefail
here=$(dirname "$0")
exec "$here/with_cluster.sh" python3 "$here/check.py" "$@"
