"""Turns keyword arguments into a command's flags."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from retold import _input

# Stands in a flag for documents that go to the native module by themselves.
PLACEHOLDER = "-"


def parse(flags: Mapping[str, Any], known: type, **documents: Any) -> tuple[list[str], dict[str, list[Any]]]:
    """The words of a command line, and the sources of all documents by the name of their argument.

    `known` is the function's class in `_keywords`, and `documents` are its positional arguments. None and False leave a
    flag out, and a list repeats the flag. False turns `operators` off, which may be a default.
    """
    words, types = [], known.__annotations__
    sources = {name: [_input.native(name, docs)] for name, docs in documents.items()}
    for name, given in flags.items():
        if name not in types:
            raise TypeError(f"unexpected keyword argument {name!r}; there are {', '.join(sorted(types))}")
        flag = "--" + name.replace("_", "-")
        if given is False and f"no_{name}" in types:
            words.append(f"--no-{flag[2:]}")
        if given is None or given is False:
            continue
        if _input.ArrowStream in get_args(types[name]):
            sources[name] = _input.of_flag(name, given)
            given = [PLACEHOLDER] if sources[name] else []
        for value in given if isinstance(given, Sequence) and not isinstance(given, str) else [given]:
            text = os.fspath(value) if isinstance(value, os.PathLike) else value
            words.append(flag if value is True else f"{flag}={text}")
    return words, sources
