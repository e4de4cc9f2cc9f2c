"""The keyword arguments of each function. They are a command's flags, which its --help explains."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

Path = str | os.PathLike[str]


class Common(TypedDict, total=False):
    language: str
    old_spelling: bool
    threads: int


class Reading(Common, total=False):
    id_field: str
    text_field: str | Sequence[str]
    name_fields: str
    skip_bad: bool
    max_record: int | str
    memory: int | str
    temp_dir: Path


class Analysis(Reading, total=False):
    ngram_size: int
    chars: bool
    no_stem: bool
    keep_stopwords: bool
    stopwords: Path
    min_words: int
    dehyphenate: bool
    symbols: bool
    operators: bool
    no_operators: bool


class Scoring(TypedDict, total=False):
    threshold: float
    ignore: Path | Sequence[Path]
    max_df: float


class Selection(Scoring, total=False):
    best: int
    with_docs: bool
    skip_same_id: bool
    different: str | Sequence[str]
    earlier: str
    within: str
    date_format: str
    fields: str | Sequence[str]


class Overlap(Analysis, total=False):
    measure: Literal["containment", "reverse", "jaccard", "cosine"]
    min_shared: int


class QueryFlags(Overlap, Selection, total=False):
    pass


class DedupFlags(Overlap, Scoring, total=False):
    keep: str
    date_format: str
    exact: bool
    key: str | Sequence[str]
    against: Path | Sequence[Path]


class PassagesFlags(Reading, Selection, total=False):
    min_run: int
    max_sources: int
    min_score: float
    min_rarity: int
    ocr: bool
    summaries: bool
    skip_quoted: bool
    excerpts: bool
    totals: bool


class AlignFlags(Common, total=False):
    min_chars: int
    ocr: bool
    ignore: Path | Sequence[Path]
    with_docs: bool


class BuildFlags(Analysis, total=False):
    no_docs: bool
    no_positions: bool
    upgrade: bool
    on_duplicate: Literal["keep", "skip", "error"]
    allow_empty: bool


def as_words(flags: Mapping[str, object], known: type) -> list[str]:
    """None and False leave a flag out, and a list repeats it. False turns `operators` off, which may be a default."""
    words = []
    for name, given in flags.items():
        if name not in known.__annotations__:
            raise TypeError(
                f"unexpected keyword argument {name!r}; there are {', '.join(sorted(known.__annotations__))}"
            )
        flag = "--" + name.replace("_", "-")
        if given is False and f"no_{name}" in known.__annotations__:
            words.append(f"--no-{flag[2:]}")
        for value in given if isinstance(given, Sequence) and not isinstance(given, str) else [given]:
            if value is not None and value is not False:
                text = os.fspath(value) if isinstance(value, os.PathLike) else value
                words.append(flag if value is True else f"{flag}={text}")
    return words
