#!/usr/bin/env bash
# Checks the jobs against their commands, on a real cluster. See with_cluster.sh for what it installs.
#   test.sh                       every job and format, on made-up documents
#   test.sh CORPUS JOB [FLAG]...  one job on a file of JSON lines, with a worker killed
set -euo pipefail
here=$(dirname "$0")
exec "$here/with_cluster.sh" python3 "$here/check.py" "$@"
