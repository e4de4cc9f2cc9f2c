from collections.abc import Callable, Iterator
from os import PathLike
from typing import Any, TypeAlias, final

from typing_extensions import Self

__all__ = [
    "VERSION",
    "ClusterJob",
    "Error",
    "align",
    "are_data",
    "build",
    "check_index",
    "dedup",
    "given_flags",
    "main",
    "passages",
    "search",
]

_Path: TypeAlias = str | PathLike[str]
_Documents: TypeAlias = tuple[str, Iterator[Any], Callable[[Any], str]] | tuple[str, Any] | _Path

VERSION: str

class Error(ValueError): ...

def search(flags: list[str], collection: _Documents, queries: _Documents | None) -> bytes: ...
def passages(flags: list[str], collection: _Documents, queries: _Documents | None) -> bytes: ...
def align(flags: list[str], a: str, b: str) -> bytes: ...
def dedup(flags: list[str], docs: _Documents) -> list[int]: ...
def build(flags: list[str], docs: _Documents, path: _Path) -> None: ...
def check_index(path: _Path) -> None: ...
def main(arguments: list[str]) -> int: ...
def are_data(paths: list[str]) -> list[bool]: ...
def given_flags(command: str, words: list[str]) -> list[tuple[str, list[str]]]: ...

@final
class ClusterJob:
    def __new__(
        cls, command: str, flags: list[str], pieces: tuple[int, int, int], buckets: int, census: bytes | None
    ) -> Self: ...
    def step(
        self, name: str, address: int, messages: Any, piece: tuple[_Path, int, _Path] | None
    ) -> list[tuple[str, int, bytes]]: ...
    def take_census(self, reports: Any) -> bytes: ...
    def conclude(self, outcomes: Any, summary: _Path | None) -> None: ...
