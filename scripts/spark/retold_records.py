"""Turns lines into documents on an executor. The analysis is done by retold's `ngrams`."""

import array
import hashlib
import json
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

BATCH_BYTES = 16 << 20
# Travels through `ngrams`, which may drop records, to tell which ones came out.
MARK = "_retold_spark"
STAMP = "_retold"
SPACE = " \t\r\n"
# Numbers stay text, so that none is rounded.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
MEMBER = re.compile(rf'[{SPACE}]*("(?:[^"\\]|\\.)*")[{SPACE}]*:[{SPACE}]*')
SEPARATOR = re.compile(rf"[{SPACE}]*([,}}])")
LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class JobError(Exception):
    """A failure whose message is all that the user needs."""


class Line(NamedTuple):
    content: bytes
    position: int  # from 1, in the whole collection
    place: str  # file and line


class Member(NamedTuple):
    name: str
    key: str  # the name as it was written
    json: str
    value: Any


class Document(NamedTuple):
    position: int
    id: str  # as JSON
    id_text: str
    groups: list[str | None]  # the values of the --different fields
    original: str | None
    fields: str  # the names of the id and text fields, as JSON
    grams: list[int]


DOCUMENT_SCHEMA = (
    "position long, id string, id_text string, groups array<string>, original string, fields string, grams array<long>"
)


@dataclass
class Tally:
    read: int = 0
    documents: int = 0
    grams: int = 0
    bad: int = 0
    first_bad: str = ""
    without_text: int = 0
    any_text: bool = False
    recipes: set[str] = field(default_factory=set)

    def add(self, later: "Tally") -> None:
        self.read += later.read
        self.documents += later.documents
        self.grams += later.grams
        self.skip(later.bad, later.first_bad)
        self.without_text += later.without_text
        self.any_text |= later.any_text
        self.recipes |= later.recipes

    def skip(self, count: int, cause: str) -> None:
        self.bad += count
        self.first_bad = self.first_bad or cause


@dataclass(frozen=True)
class Options:
    flags: list[str]  # for `ngrams`
    id_field: str | None
    text_field: str | None
    different: list[str]
    skip_bad: bool
    with_docs: bool


def split_object(text: str) -> list[Member]:
    """The fields of a JSON object, each also as it was written. Raises ValueError on anything else."""
    if re.fullmatch(rf"\{{[{SPACE}]*\}}", text):
        return []
    members, at, more = [], 1, text.startswith("{")
    while more and (head := MEMBER.match(text, at)):
        value, end = DECODER.raw_decode(text, head.end())
        if not (separator := SEPARATOR.match(text, end)):
            break
        members.append(Member(json.loads(head[1]), head[1], text[head.end() : end], value))
        at, more = separator.end(), separator[1] == ","
    if more or not members or at < len(text):
        raise ValueError("not one JSON object")
    return members


def find(members: list[Member], path: str) -> Member | None:
    """The field called `path`, or else the one that its dots lead to. Of repeated names the last counts."""
    by_name = {member.name: member for member in members}
    if path in by_name:
        return by_name[path]
    for dot in re.finditer(r"\.", path):
        outer = by_name.get(path[: dot.start()])
        if outer and isinstance(outer.value, dict) and (inner := find(split_object(outer.json), path[dot.end() :])):
            return inner
    return None


def as_text(member: Member | None) -> str | None:
    """A string's content, or anything else as written: so 1 and "1" are the same."""
    if member is None or member.value is None:
        return None
    return LONE_SURROGATE.sub("\ufffd", member.value) if isinstance(member.value, str) else member.json


def hashes(grams: list[str]) -> list[int]:
    try:
        distinct = {gram.encode() for gram in set(grams)}
    except UnicodeEncodeError:
        distinct = {LONE_SURROGATE.sub("\ufffd", gram).encode() for gram in grams}
    return array.array("q", b"".join([hashlib.blake2b(gram, digest_size=8).digest() for gram in distinct])).tolist()


def original(members: list[Member], new_id: tuple[str, int] | None) -> str:
    """The record as it was before `normalise` or `ngrams`, with an id if it needs one."""
    left_out, names, written = set(), {}, []
    if stamp := find(members, STAMP):
        left_out = {STAMP, "ngrams" if re.search(" n=| features", stamp.value["recipe"]) else "tokens"}
        names = {f"{name}_orig": json.dumps(name) for name in stamp.value.get("moved", [])}
    if new_id:
        left_out.add(new_id[0])
        written.append(f"{json.dumps(new_id[0])}:{new_id[1]}")
    written += [f"{names.get(name, key)}:{text}" for name, key, text, _ in members if name not in left_out]
    return "{" + ",".join(written) + "}"


class Analyser:
    """Reads one task's lines."""

    def __init__(self, command: list[str], options: Options) -> None:
        self.command = [*command, "-j1", *options.flags]
        self.options = options
        self.tally = Tally()

    def documents(self, lines: Iterable[Line]) -> Iterator[Document]:
        batch: list[tuple[Line, str, list[Member]]] = []
        size = 0
        for line in lines:
            self.tally.read += 1
            try:
                text = line.content.decode().lstrip("\ufeff" + SPACE).rstrip(SPACE)
                batch.append((line, text, split_object(text)))
            except (ValueError, RecursionError):
                self.reject(line)
            size += len(line.content)
            if size >= BATCH_BYTES:
                yield from self.analyse(batch)
                batch, size = [], 0
        if batch:
            yield from self.analyse(batch)

    def reject(self, line: Line) -> None:
        if self.options.skip_bad and self.tally.bad:
            self.tally.bad += 1
            return
        # `ngrams` words the cause, unless the fault is one only here.
        run = subprocess.run(self.command, input=line.content, capture_output=True, check=False)
        cause = re.search(r"standard input:\d+: (.*)", run.stderr.decode(errors="replace"))
        message = f"{line.place}: {cause[1] if cause else 'on Spark, each line must hold one JSON object'}"
        if not self.options.skip_bad:
            raise JobError(message)
        self.tally.skip(1, message)

    def analyse(self, batch: list[tuple[Line, str, list[Member]]]) -> Iterator[Document]:
        marked = [f'{text[:-1]}{"," if members else ""}"{MARK}":{at}}}' for at, (_, text, members) in enumerate(batch)]
        # `ngrams` fails if no record is good or has a text, but here the whole collection decides that.
        marked.append(json.dumps({self.options.text_field or "text": ""}))
        command = self.command + ["--skip-bad"] * self.options.skip_bad
        run = subprocess.run(command, input="\n".join(marked).encode(), capture_output=True, check=False)
        places = {f"standard input:{number}": line.place for number, (line, _, _) in enumerate(batch, 1)}
        said = run.stderr.decode(errors="replace").strip().removeprefix("ngrams: ")
        said = re.sub(r"standard input:\d+", lambda found: places.get(found[0], found[0]), said)
        if run.returncode > 0:
            raise JobError(said.splitlines()[0] if said else f"ngrams failed with status {run.returncode}")
        run.check_returncode()
        if skipped := re.search(r"skipped (\d+) bad records?; the first: (.*)", said):
            self.tally.skip(int(skipped[1]), skipped[2])
        for output in run.stdout.split(b"\n")[:-1]:
            analysed = DECODER.decode(output.decode())
            if MARK in analysed:
                line, _, members = batch[int(analysed[MARK])]
                yield self.document(line.position, members, analysed)

    def document(self, position: int, members: list[Member], analysed: dict[str, Any]) -> Document:
        options, tally = self.options, self.tally
        # A user's own features pass through without a stamp.
        stamp = analysed.get(STAMP, {"recipe": "v1 features"})
        id_field = options.id_field or stamp.get("id_field", "id")
        text_field = options.text_field or stamp.get("text_field", "text")
        grams, text = hashes(analysed.get("ngrams") or []), find(members, text_field)
        prepared = STAMP not in analysed and "ngrams" in analysed or find(members, STAMP) is not None
        tally.documents += 1
        tally.grams += len(grams)
        tally.any_text |= prepared or text is not None
        tally.without_text += not prepared and (text is None or text.value is None)
        if grams:
            tally.recipes.add(stamp["recipe"])
        given_id = find(members, id_field)
        id_text = as_text(given_id)
        return Document(
            position=position,
            id=given_id.json if given_id and id_text is not None else str(position),
            id_text=str(position) if id_text is None else id_text,
            groups=[as_text(find(members, name)) for name in options.different],
            original=original(members, (id_field, position) if id_text is None else None)
            if options.with_docs
            else None,
            fields=json.dumps({"id": id_field, "text": text_field}, separators=(",", ":"), ensure_ascii=False),
            grams=grams,
        )
