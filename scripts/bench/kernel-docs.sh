#!/usr/bin/env bash
# kernel-docs.sh > kernel.jsonl
# The documentation of Linux 6.1 and 6.12 as one corpus, full of real edits.
# Needs Debian 12, after `apt-get update`.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get download linux-doc-6.1 linux-doc-6.12 >&2
for package in ./*.deb; do dpkg-deb -x "$package" .; done
python3 - <<'PYTHON'
import gzip, json, pathlib, sys
for version in ("6.1", "6.12"):
    root = pathlib.Path(f"usr/share/doc/linux-doc-{version}/Documentation")
    for path in sorted(root.rglob("*")):
        name = str(path.relative_to(root)).removesuffix(".gz")
        if path.is_file() and not path.is_symlink() and name.endswith((".rst", ".txt", ".yaml")):
            raw = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            record = {"id": f"{version}/{name}", "text": raw.decode("utf-8", "replace")}
            sys.stdout.buffer.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
PYTHON
