"""The keyword arguments of each function: a command's flags, which the command's --help explains.

`UPDATE_MAN=1 cargo test python_keywords` writes this file from the commands' definitions.
"""

import os
from collections.abc import Sequence
from typing import Literal, TypedDict

from retold._input import Documents

Path = str | os.PathLike[str]


class Query(TypedDict, total=False):
    threshold: float
    measure: Literal["containment", "reverse", "jaccard", "cosine"]
    best: int
    min_shared: int
    with_docs: bool
    also: Path | Documents
    skip_same_id: bool
    different: str | Sequence[str]
    earlier: str
    within: str
    date_format: str
    fields: str | Sequence[str]
    ignore: Path | Documents
    max_df: float
    ngram_size: int
    chars: bool
    language: str
    no_stem: bool
    keep_stopwords: bool
    stopwords: Path
    min_words: int
    dehyphenate: bool
    old_spelling: bool
    symbols: bool
    operators: bool
    no_operators: bool
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    memory: int | str
    temp_dir: Path
    threads: int


class Passages(TypedDict, total=False):
    threshold: float
    best: int
    min_score: float
    min_rarity: int
    max_sources: int
    summaries: bool
    skip_quoted: bool
    excerpts: bool
    with_docs: bool
    totals: bool
    also: Path | Documents
    min_run: int
    ocr: bool
    language: str
    old_spelling: bool
    ignore: Path | Documents
    max_df: float
    skip_same_id: bool
    different: str | Sequence[str]
    earlier: str
    within: str
    date_format: str
    fields: str | Sequence[str]
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    memory: int | str
    temp_dir: Path
    threads: int


class Reprints(TypedDict, total=False):
    min_size: int
    min_run: int
    ocr: bool
    language: str
    old_spelling: bool
    ignore: Path | Documents
    max_df: float
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    memory: int | str
    temp_dir: Path
    threads: int


class Phrases(TypedDict, total=False):
    count: bool
    limit: int
    context: int
    old_spelling: bool
    also: Path | Documents
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    memory: int | str
    temp_dir: Path
    threads: int


class Align(TypedDict, total=False):
    language: str
    old_spelling: bool
    min_chars: int
    ocr: bool
    ignore: Path | Documents
    with_docs: bool
    threads: int


class Dedup(TypedDict, total=False):
    threshold: float
    measure: Literal["containment", "reverse", "jaccard", "cosine"]
    min_shared: int
    keep: str
    date_format: str
    exact: bool
    key: str | Sequence[str]
    against: Path | Documents
    ignore: Path | Documents
    max_df: float
    chars: bool
    no_stem: bool
    keep_stopwords: bool
    stopwords: Path
    min_words: int
    dehyphenate: bool
    old_spelling: bool
    symbols: bool
    operators: bool
    no_operators: bool
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    memory: int | str
    temp_dir: Path
    language: str
    ngram_size: int
    threads: int


class Duplicates(TypedDict, total=False):
    threshold: float
    measure: Literal["containment", "reverse", "jaccard", "cosine"]
    min_shared: int
    keep: str
    date_format: str
    exact: bool
    key: str | Sequence[str]
    spans: int
    whole_lines: bool
    whole_sentences: bool
    against: Path | Documents
    with_docs: bool
    ignore: Path | Documents
    max_df: float
    chars: bool
    no_stem: bool
    keep_stopwords: bool
    stopwords: Path
    min_words: int
    dehyphenate: bool
    old_spelling: bool
    symbols: bool
    operators: bool
    no_operators: bool
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    memory: int | str
    temp_dir: Path
    language: str
    ngram_size: int
    threads: int


class Spans(TypedDict, total=False):
    whole_lines: bool
    whole_sentences: bool
    min_words: int
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    memory: int | str
    temp_dir: Path
    threads: int


class Decontaminate(TypedDict, total=False):
    question: str | Sequence[str]
    answer: str | Sequence[str]
    min_run: int
    reworded: bool
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    threads: int


class Leaks(TypedDict, total=False):
    question: str | Sequence[str]
    answer: str | Sequence[str]
    min_run: int
    reworded: bool
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    with_docs: bool
    threads: int


class Build(TypedDict, total=False):
    no_docs: bool
    no_positions: bool
    upgrade: bool
    on_duplicate: Literal["keep", "skip", "error"]
    allow_empty: bool
    ngram_size: int
    chars: bool
    language: str
    no_stem: bool
    keep_stopwords: bool
    stopwords: Path
    min_words: int
    dehyphenate: bool
    old_spelling: bool
    symbols: bool
    operators: bool
    no_operators: bool
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    memory: int | str
    temp_dir: Path
    threads: int


class Report(TypedDict, total=False):
    limit: int
    only: str
    title: str
    title_field: str
    date_field: str
    date_format: str
    url_field: str
    source_field: str
    language: str
    old_spelling: bool
    min_chars: int
    ocr: bool
    ignore: Path | Documents
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    threads: int
