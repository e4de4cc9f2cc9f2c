#!/usr/bin/env python3
"""Count the documents that `decontaminate` drops with and without `--reworded`, and compare the two runs' CPU time."""

import argparse
import shlex
from pathlib import Path

from corpora import read, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Needs decontaminate on PATH.")
    parser.add_argument("benchmark", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+", help="gzipped JSON lines of documents, or of other items")
    args = parser.parse_args()
    command = shlex.join(["decontaminate", "-q", "-j", "1", "--evals", str(args.benchmark)])
    print("| Documents | Number | Dropped | With `--reworded` | CPU ratio |\n|---|--:|--:|--:|--:|")
    for path in args.corpora:
        texts = [record.get("text") or f"{record.get('question')}\n{record.get('answer')}" for record in read(path)]
        documents = [{"text": text} for text in texts]
        (kept, seconds), (kept_reworded, seconds_reworded) = (
            run(command + flag, documents) for flag in ("", " --reworded")
        )
        dropped = f"{len(texts) - len(kept):,} | {len(texts) - len(kept_reworded):,}"
        print(f"| {path.name.partition('.')[0]} | {len(texts):,} | {dropped} | {seconds_reworded / seconds:.1f} |")


if __name__ == "__main__":
    main()
