#!/usr/bin/env python3
"""Score ingest and extract-links, taken from PATH, against answers that others computed.

pages DIR      DIR/expected.jsonl.gz has each saved page's "file", "url", "title" and "links"
articles DIR   DIR/expected.jsonl.gz has each saved page's "file" and main "text"
texts FILE...  files in UTF-8 or Windows-1252, against Python's codecs
pdfs FILE...   PDF files, against Poppler's pdftotext
"""

import argparse
import gzip
import json
import re
import statistics
import subprocess
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def output(*command: str | Path) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def records(lines: bytes) -> list[Record]:
    return [json.loads(line) for line in lines.splitlines()]


def expected(folder: Path) -> list[Record]:
    found = records(gzip.decompress((folder / "expected.jsonl.gz").read_bytes()))
    return sorted(found, key=lambda page: page["file"])


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3)) if words)


def score(pairs: Iterable[tuple[str, str]]) -> str:
    """Precision and recall over word 4-grams, each averaged over the documents, and their F1."""
    precisions, recalls = [], []
    for truth, found in ((shingles(truth), shingles(found)) for truth, found in pairs):
        shared = (truth & found).total()
        precisions.append(shared / max(1, found.total()))
        recalls.append(shared / max(1, truth.total()))
    precision, recall = statistics.mean(precisions), statistics.mean(recalls)
    return f"precision {precision:.3f}, recall {recall:.3f}, F1 {statistics.harmonic_mean([precision, recall]):.3f}"


def pages(folders: list[Path]) -> None:
    for folder in folders:
        same_links = same_titles = 0
        wanted = expected(folder)
        for page in wanted:
            path = folder / page["file"]
            links = [link["url"] for link in records(output("extract-links", "--base", page["url"], path))]
            title = records(output("ingest", path))[0].get("title")
            same_links += links == page["links"]
            same_titles += title == page["title"]
            if links != page["links"]:
                extra = [link for link in links if link not in page["links"]]
                missing = [link for link in page["links"] if link not in links]
                print(f"{page['file']}: extra {extra}, missing {missing}")
            if title != page["title"]:
                print(f"{page['file']}: title {title!r}, expected {page['title']!r}")
        print(f"{len(wanted)} pages: {same_links} with the same links in the same order, {same_titles} the same title")


def articles(folders: list[Path]) -> None:
    for folder in folders:
        wanted = expected(folder)
        for flags in (["--main-text"], []):
            found = records(output("ingest", *flags, *(folder / page["file"] for page in wanted)))
            pairs = [(page["text"], document["text"]) for page, document in zip(wanted, found, strict=True)]
            print(f"{' '.join(['ingest', *flags])}, {len(pairs)} pages: {score(pairs)}")


def texts(files: list[Path]) -> None:
    right: Counter[str] = Counter()
    for path, document in zip(files, records(output("ingest", *files)), strict=True):
        try:
            encoding, text = "UTF-8", path.read_bytes().decode("utf-8-sig")
        except UnicodeDecodeError:
            encoding, text = "Windows-1252", path.read_bytes().decode("cp1252")
        right[encoding if document["text"] == text else "wrong"] += 1
    print(f"{len(files)} files: {dict(right)}")


def pdfs(files: list[Path]) -> None:
    for path in files:
        both = output("pdftotext", "-raw", path, "-").decode(), records(output("ingest", path))[0]["text"]
        theirs, ours = (unicodedata.normalize("NFKC", text) for text in both)
        print(f"{path.name}, {len(theirs.split())} words: {score([(theirs, ours)])}")


def main() -> None:
    checks = {check.__name__: check for check in (pages, articles, texts, pdfs)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=checks)
    parser.add_argument("paths", nargs="+", type=Path)
    arguments = parser.parse_args()
    checks[arguments.check](arguments.paths)


if __name__ == "__main__":
    main()
