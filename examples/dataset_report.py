#!/usr/bin/env python3
"""Drops a dataset's near-duplicates, and reports the passages that the other documents still share.

Usage: dataset_report.py DOCS.jsonl REPORT.html
"""

import sys

import datasets

import retold

source, report = sys.argv[1:]
dataset = datasets.Dataset.from_json(source)

unique = dataset.select(retold.dedup(dataset))
pairs = retold.passages(unique, min_run=20, with_docs=True)
print(f"kept {len(unique)} of {len(dataset)} documents; {len(pairs)} pairs of them share a passage")
retold.report(pairs).save(report)
