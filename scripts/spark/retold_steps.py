"""Runs one step at one address, on an executor."""

import functools
import gc
import os
import shutil
import sys
import tempfile
import uuid
import zipimport
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs

from retold._native import ClusterJob

MESSAGES = pa.schema([("kind", pa.string()), ("address", pa.int64()), ("body", pa.binary())])
# Spark holds a row whole, so a piece's output is cut into rows of about this size.
LINES_BYTES = 1 << 24
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2"}
freeze_once = functools.cache(gc.freeze)


@dataclass(frozen=True)
class Piece:
    """A file, or some of its lines."""

    # The file's path from the folder that holds its operand, which is what messages and ids show.
    path: str
    # Its path within its operand.
    name: str
    lines_before: int = 0
    # Its number, if its file has several.
    part: int | None = None

    def operand(self) -> str:
        """What a step reads. Folders such as lang=en give fields only below an operand, so then it is their parent."""
        folders = PurePosixPath(self.name).parts[:-1]
        is_partitioned = any("=" in folder for folder in folders)
        return str(PurePosixPath(self.path).parents[len(folders)]) if is_partitioned else self.path


@dataclass(frozen=True)
class Job:
    command: str
    flags: list[str]
    # Those of the collection, of the queries and of what is ignored.
    pieces: tuple[list[Piece], list[Piece], list[Piece]]
    buckets: int
    out_dir: str | None = None
    stopwords: bytes | None = None
    input_summary: bytes | None = None

    def native(self) -> ClusterJob:
        collection, queries, ignored = map(len, self.pieces)
        return ClusterJob(self.command, self.flags, (collection, queries, ignored), self.buckets, self.input_summary)


def as_table(messages: Iterable[tuple[str, int, bytes]]) -> pa.Table:
    return pa.table(list(zip(*messages, strict=True)) or [()] * len(MESSAGES), schema=MESSAGES)


def in_rows(kind: str, address: int, body: bytes) -> Iterator[tuple[str, int, bytes]]:
    """Output gets addresses that keep its order."""
    if kind != "lines":
        yield kind, address, body
        return
    start, address = 0, address << 24
    while (end := body.find(b"\n", start + LINES_BYTES)) >= 0:
        yield kind, address, body[start:end]
        start, address = end + 1, address + 1
    yield kind, address, body[start:]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It is the working folder meanwhile. Spark gives each task a process of its own."""
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.mkdir(Path(folder, "input"))
        os.chdir(Path(folder, "input"))
        try:
            yield Path(folder)
        finally:
            os.chdir(before)


def spare_the_next_task() -> None:
    """Between tasks, PySpark collects garbage and has each zip importer reread its archive, and both are slow."""
    freeze_once()
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimport.zipimporter):
            del sys.path_importer_cache[path]


def run(job: Job, step: str, address: int, messages: pa.Table) -> pa.Table:
    spare_the_next_task()
    if step not in ("read", "write"):
        return as_table(row for sent in job.native().step(step, address, messages, None) for row in in_rows(*sent))
    piece = [*job.pieces[0], *job.pieces[1], *job.pieces[2]][address]
    with scratch_folder() as folder:
        Path(piece.path).parent.mkdir(parents=True, exist_ok=True)
        Path(piece.path).write_bytes(messages["body"][pc.index(messages["kind"], "content").as_py()].as_buffer())
        if job.stopwords is not None:
            (folder / "stopwords").write_bytes(job.stopwords)
        messages_sent = job.native().step(
            step, address, messages, (piece.operand(), piece.lines_before, folder / "shard")
        )
        for shard in filter(Path.is_file, folder.glob("shard/**/*")):
            publish(shard, piece, str(job.out_dir))
    return as_table(row for sent in messages_sent for row in in_rows(*sent))


def publish(shard: Path, piece: Piece, out_dir: str) -> None:
    """A task that is run again writes the same bytes, so the last attempt may replace the others."""
    name, compression = shard.name, None
    if piece.part is not None:
        stem, dot, suffixes = name.partition(".")
        name, compression = f"{stem}-{piece.part:05}{dot}{suffixes}", COMPRESSIONS.get(shard.suffix)
    files, root = pyarrow.fs.FileSystem.from_uri(out_dir.replace("s3a://", "s3://", 1))
    folder = PurePosixPath(root, piece.name).parent
    files.create_dir(str(folder))
    unfinished = str(folder / f".retold-{uuid.uuid4().hex}")
    with shard.open("rb") as source, files.open_output_stream(unfinished, compression=compression) as target:
        shutil.copyfileobj(source, target)
    files.move(unfinished, str(folder / name))
