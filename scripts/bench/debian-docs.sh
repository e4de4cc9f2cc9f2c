#!/usr/bin/env bash
# debian-docs.sh > debian.jsonl
# About 1 GB of manuals and API references, full of templates, menus and second versions.
# Needs Debian 12, after `apt-get update`. A page of HTML gives all its visible text.
set -euo pipefail
packages=(
  linux-doc-6.1 linux-doc-6.12 rust-doc rust-web-doc openjdk-17-doc scala-doc ghc-doc erlang-doc racket-doc
  python3.11-doc python-pandas-doc python-scipy-doc python-statsmodels-doc python-astropy-doc python-django-doc
  postgresql-doc-15 perl-doc debian-handbook cppreference-doc-en-html libstdc++-11-doc libstdc++-12-doc
  qtbase5-doc-html wx3.2-doc lilypond-doc-html petsc3.18-doc sagemath-doc libfastutil-java-doc twisted-doc
)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
for package in "${packages[@]}"; do
  apt-get download "$package" >&2
  dpkg-deb -x ./*.deb "$package"
  find "$package" -type f -regextype egrep -regex '.*\.(html|txt|rst|md|pod)(\.gz)?' | LC_ALL=C sort |
    python3 -c '
import gzip, html, json, pathlib, re, sys
for name in sys.stdin.read().splitlines():
    raw = pathlib.Path(name).read_bytes()
    text = (gzip.decompress(raw) if name.endswith(".gz") else raw).decode("utf-8", "replace")
    if ".html" in name:
        text = re.sub(r"(?s)<(script|style)\b.*?</\1>|<[^>]*>", " ", text)
        text = "\n".join(filter(None, (" ".join(line.split()) for line in html.unescape(text).splitlines())))
    sys.stdout.buffer.write(json.dumps({"id": name, "text": text}, ensure_ascii=False).encode() + b"\n")'
  rm -r "$package" ./*.deb
done
