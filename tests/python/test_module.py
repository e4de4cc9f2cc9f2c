"""The module gives the commands' answers, and behaves as a Python library should."""

import datetime
import doctest
import html
import itertools
import json
import logging
import os
import pickle
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import datasets
import pandas
import polars
import pyarrow
import pytest
from made_up import as_lines, made_up

import retold

DOCS = made_up(1, 700)
TEXTS = [doc["text"] for doc in DOCS]
TABLES = {
    "list": list,
    "generator": iter,
    "pyarrow": lambda docs: pyarrow.concat_tables(map(pyarrow.Table.from_pylist, [docs[:9], docs[9:]])),
    "pandas": pandas.DataFrame,
    "polars": polars.DataFrame,
    "datasets": lambda docs: datasets.Dataset.from_list(docs[::-1]).select(range(len(docs))[::-1]),
}
COLUMNS = {
    "list": list,
    "pyarrow": pyarrow.array,
    "bytes": lambda texts: pyarrow.array(texts).cast(pyarrow.binary()),
    "dictionary": lambda texts: pyarrow.array(texts).dictionary_encode(),
    "pandas": pandas.Series,
    "polars": polars.Series,
    "datasets": lambda texts: datasets.Dataset.from_dict({"text": texts})["text"],
}
pytestmark = pytest.mark.filterwarnings("ignore:.* had no text")


def save(name, docs):
    Path(name).write_text(as_lines(docs))


@pytest.mark.parametrize("form", TABLES.values(), ids=TABLES)
def test_every_form_gives_the_answers_of_the_commands(form, command):
    save("docs", DOCS)
    save("old", DOCS[:100])
    save("new", DOCS[100:200])
    expected = command("query --self docs -m 0.5 --measure jaccard --different site.name --with-docs")
    assert len(expected) > 50
    assert retold.pairs(form(DOCS), threshold=0.5, measure="jaccard", different="site.name", with_docs=True) == expected
    for flags, line in [({}, ""), ({"keep": "max:site.name", "max_df": 20}, "--keep max:site.name --max-df 20")]:
        kept = [DOCS[at] for at in retold.dedup(form(DOCS), threshold=0.6, **flags)]
        assert kept == command(f"dedup docs -m 0.6 {line}") != DOCS
    found = retold.passages(form(DOCS[:100]), form(DOCS[100:200]), min_run=9)
    assert found == command("passages old new --min-run 9") != []
    index = retold.Index.build(form(DOCS[:100]), "old.idx")
    assert index.query(form(DOCS[100:200]), best=2) == command("query old new -k 2")
    assert command("index-info --docs old.idx") == DOCS[:100]


def lines_of(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


@pytest.mark.parametrize("form", TABLES.values(), ids=TABLES)
def test_every_cleaning_step_gives_the_answers_of_its_command(form, command):
    docs, items = DOCS[:300], [{"question": " ".join(text.split()[:30]), "answer": "w1"} for text in TEXTS[:60:3]]
    save("docs", docs)
    save("evals", items)
    save("old", DOCS[250:400])
    save("prompt", DOCS[:20])
    command("dedup docs -m 0.6 --with-docs --dropped why")
    assert retold.duplicates(form(docs), threshold=0.6, with_docs=True) == lines_of("why") != []
    kept = retold.dedup(form(docs), against=form(DOCS[250:400]), ignore=form(DOCS[:20]))
    assert [docs[at] for at in kept] == command("dedup docs --against old --ignore prompt") != docs

    left = {doc["id"]: doc["text"] for doc in command("dedup docs --spans 8 --min-words 20")}
    texts = retold.cut_spans(form(docs), 8, min_words=20)
    assert texts == [left.get(doc["id"]) for doc in docs] and None in texts and set(texts) - {None, *TEXTS}

    expected = command("decontaminate docs --evals evals --dropped why")
    assert [docs[at] for at in retold.decontaminate(form(docs), form(items))] == expected != docs
    assert retold.leaks(form(docs), form(items)) == lines_of("why") == retold.leaks(form(docs), "evals")
    assert {pair["benchmark"] for pair in retold.leaks(docs, {"quiz.v2": form(items)})} == {"quiz.v2"}


@pytest.mark.parametrize("form", [list, polars.DataFrame])
def test_passages_reprints_and_phrases_equal_their_commands(form, command):
    for name, docs in [("docs", DOCS[:90]), ("known", DOCS[90:150]), ("prompt", DOCS[:3])]:
        save(name, docs)
    found = retold.passages(form(DOCS[:90]), also=form(DOCS[90:150]), ignore=TEXTS[:3], totals=True)
    assert found == command("passages --self docs --also known --ignore prompt --totals")
    assert retold.reprints(form(DOCS[:90]), min_run=9) == command("reprints docs --min-run 9") != []
    assert retold.phrases(form(DOCS[:90]), ["w1", "w2"], limit=5) == command("phrases docs w1 w2 --limit 5") != []


def test_an_open_index_grows_and_sees_what_others_do_to_its_file(command):
    save("first", DOCS[:100])
    save("all", DOCS[:200])
    save("one", [{"text": TEXTS[150]}])
    index = retold.Index.build(DOCS[:100], "docs.idx")
    other = pickle.loads(pickle.dumps(index))
    before = index.passages(TEXTS[150]), other.count("w1")
    assert before == (command("passages first one"), command("phrases first --count w1")[0]["count"])
    index.add(DOCS[100:200])
    assert index.passages(TEXTS[150]) == command("passages all one") != before[0]
    assert other.count("w1") == command("phrases all --count w1")[0]["count"] > before[1]
    command("index-build first -o docs.idx")
    assert (index.passages(TEXTS[150]), other.count("w1")) == before


def test_a_report_is_that_of_the_command_and_stays_inside_its_frame(command):
    save("docs", [{"id": '"><b>', "text": TEXTS[0]}, {"id": "é", "text": TEXTS[0]}])
    command("passages --self docs --with-docs -o pairs")
    command("render-diff pairs --title Copies -o theirs.html")
    report = retold.report(retold.passages(Path("docs"), with_docs=True), title="Copies")
    report.save("ours.html")
    assert Path("ours.html").read_bytes() == Path("theirs.html").read_bytes()
    [page] = re.fullmatch(r'<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', report._repr_html_()).groups()
    assert html.unescape(page).replace('<base href="about:srcdoc">', "") == report.html


ODD_FRAMES = {
    "null": lambda: polars.DataFrame({"odd": [None] * 3}),
    "nested null": lambda: polars.DataFrame({"odd": [[{"a": None}], [], None]}),
    "Int128": lambda: polars.DataFrame({"odd": polars.Series([1 << 100, 2, 3], dtype=polars.Int128)}),
    "objects": lambda: polars.DataFrame({"odd": polars.Series([object(), 1, "a"], dtype=polars.Object)}),
    "mixed": lambda: pandas.DataFrame({"odd": [1, "a", {"b": 2}]}),
    "huge": lambda: pandas.DataFrame({"odd": [1 << 100, object(), 1j]}),
    "complex": lambda: pandas.DataFrame({"odd": [1j, 2j, 3j]}),
}


@pytest.mark.parametrize("make", ODD_FRAMES.values(), ids=ODD_FRAMES)
def test_no_frame_is_refused_over_another_column(make):
    frame, texts = make(), [TEXTS[0], "bees", TEXTS[0]]
    frame = (
        frame.assign(text=texts)
        if isinstance(frame, pandas.DataFrame)
        else frame.with_columns(text=polars.Series(texts))
    )
    before = str(frame)
    assert retold.dedup(frame) == [0, 1]
    assert retold.duplicates(frame, with_docs=True)[0]["match_doc"]["text"] == TEXTS[0]
    assert str(frame) == before


@pytest.mark.parametrize("missing", [float("nan"), pandas.NA, None])
def test_a_missing_text_is_no_text(missing):
    texts = ["bees", missing, "<NA>", "nan", "bees"]
    for docs in [texts, [{"text": text} for text in texts], pandas.DataFrame({"text": texts}, dtype=object)]:
        assert retold.dedup(docs) == [0, 1, 2, 3]


def test_a_dataset_s_transform_is_applied():
    dataset = datasets.Dataset.from_dict({"text": ["a: ferry sails", "b: ferry sails"]})
    without_names = dataset.with_transform(lambda batch: {"text": [text[3:] for text in batch["text"]]})
    assert (retold.dedup(dataset), retold.dedup(without_names)) == ([0, 1], [0])


@pytest.mark.parametrize("form", COLUMNS.values(), ids=COLUMNS)
def test_texts_alone_are_known_by_their_positions(form, command):
    texts = [*TEXTS, None, "the and", "the and"]
    save("docs", [{"text": text} for text in texts])
    assert retold.pairs(form(texts)) == command("query --self docs") == retold.pairs(pandas.Series(texts).tolist())
    marked = command("dedup --annotate docs")
    assert retold.dedup(form(texts)) == [at for at, doc in enumerate(marked) if doc["duplicate_of"] is None]


def test_align_paths_and_one_query(command):
    Path("a").write_text(TEXTS[0] + " and more")
    Path("b").write_text("😀 " + TEXTS[0])
    assert [retold.align(Path("a").read_text(), Path("b").read_text())] == command("align a b")
    save("docs", DOCS)
    save("one", [{"text": TEXTS[0]}])
    assert retold.dedup(Path("docs"), ignore=[Path("one")]) == retold.dedup(DOCS, ignore="one") != retold.dedup(DOCS)
    command("index-build docs -o docs.idx")
    assert retold.Index("docs.idx").query(TEXTS[0], threshold=0.3) == command("query docs.idx one -m 0.3") != []
    assert retold.dedup([TEXTS[0], "something else"], against=retold.Index("docs.idx")) == [1]


@pytest.mark.parametrize("form", [list, pandas.DataFrame, polars.DataFrame])
def test_dates_and_nested_texts(form):
    days = [datetime.datetime(2020, 1, day, tzinfo=datetime.timezone.utc) for day in (2, 3, 1)]
    docs = [{"key": at, "date": day, "turns": [{"says": TEXTS[0]}]} for at, day in enumerate(days)]
    assert retold.dedup(form(docs), keep="max:date", text_field="turns[].says") == [1]
    found = retold.pairs(form(docs), earlier="date", within="1d", id_field="key", text_field=["turns[].says"])
    assert [(pair["query"], pair["match"]) for pair in found] == [(0, 2), (1, 0)]


@pytest.mark.parametrize("form", [list, pandas.DataFrame, polars.DataFrame])
def test_dedup_follows_the_command_s_defaults(form):
    chats = [{"messages": [{"content": "Add these."}, {"content": sum_}]} for sum_ in ("12 + 7", "12 - 7", "12+7")]
    assert retold.dedup(form(chats)) == [0, 1]
    assert retold.dedup(form(chats), operators=False) == [0]
    assert retold.dedup(form([{"a": 1, "b": b} for b in (1, 2, 1)]), key=["a", "b"]) == [0, 1]


def test_offsets_slice_a_string_with_a_lone_surrogate():
    text = f"😀\ud800 wholly other words {TEXTS[0]}"
    [passage] = retold.passages([TEXTS[0]], [text])[0]["passages"]
    assert text[passage["query_start"] : passage["query_end"]] == TEXTS[0]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: retold.dedup("one text"), TypeError, "docs is one str"),
        (lambda: retold.dedup(["a", 7]), TypeError, "docs[1] is of type int"),
        (lambda: retold.dedup([], treshold=1), TypeError, "'treshold'"),
        (lambda: retold.dedup([], output="x"), TypeError, "'output'"),
        (lambda: retold.dedup([], ignore=[__file__]), TypeError, "pathlib.Path"),
        (lambda: retold.dedup([], exact=True, against=["a"]), retold.Error, "--against"),
        (lambda: retold.decontaminate(["a"], []), retold.Error, "evals"),
        (lambda: retold.report(retold.pairs(TEXTS[:1] * 2)), retold.Error, "with-docs"),
        (lambda: retold.dedup([], threshold=80), retold.Error, "write 0.8"),
        (lambda: retold.dedup([], language="xx"), ValueError, "--language"),
        (lambda: retold.pairs(["a", {"text": []}]), retold.Error, 'docs:2: "text" is an array'),
        (lambda: retold.dedup([{"story": "a"}]), retold.Error, '"story"'),
        (lambda: retold.dedup(polars.DataFrame({"story": ["a"]})), retold.Error, '"story"'),
        (lambda: retold.dedup(pyarrow.array([b"\xff"])), retold.Error, 'column "text"'),
        (lambda: retold.passages(["a"], (1 / at and "b" for at in [1, 0])), ZeroDivisionError, "zero"),
        (lambda: retold.Index("missing.idx"), OSError, "missing.idx"),
        (lambda: retold.Index(__file__), retold.Error, "index"),
    ],
)
def test_an_exception_names_its_cause(call, error, words):
    with pytest.raises(error, match=re.escape(words)):
        call()


def test_an_iterable_that_fails_leaves_the_old_index():
    retold.Index.build(["one text"], "docs.idx")
    before = Path("docs.idx").read_bytes()
    with pytest.raises(ZeroDivisionError):
        retold.Index.build((1 / (at - 50_000) and "a text" for at in itertools.count()), "docs.idx")
    assert Path("docs.idx").read_bytes() == before and os.listdir() == ["docs.idx"]


def test_warnings_point_at_the_caller_and_notes_are_logged(caplog):
    with pytest.warns(UserWarning, match="skipped 1 bad record") as caught, caplog.at_level(logging.INFO, "retold"):
        assert retold.dedup([{"text": 1}, "a text"], skip_bad=True) == [1]
    assert caught[0].filename == __file__ and "kept 1" in caplog.text


def test_only_the_calling_thread_iterates():
    rows = sqlite3.connect(":memory:").execute("values ('ferry sails'), ('ferry sails')")
    assert retold.dedup(text for (text,) in rows) == [0]


def test_other_threads_run_meanwhile_and_calls_may_overlap():
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        kept = pool.submit(retold.dedup, Path("pipe"))
        # This opens only once the job has, and the job cannot end without it.
        with open("pipe", "w") as pipe:
            expected = retold.dedup(DOCS)
            pipe.write(as_lines(DOCS))
        assert kept.result() == expected


def test_ctrl_c_stops_a_job_that_would_never_end():
    started = threading.Event()
    batch = pyarrow.record_batch({"text": TEXTS})
    batches = (started.set() or batch for _ in itertools.count())
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        retold.dedup(pyarrow.RecordBatchReader.from_batches(batch.schema, batches))
    signal.signal(signal.SIGINT, handler)


def test_arrow_text_is_not_held():
    """A copy would fit neither in memory nor in a temporary file."""
    script = """
import pyarrow, resource, retold
table = pyarrow.table({"text": ["ferry sails" + " " * 1_000_000] * 9})
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
assert retold.dedup(table, memory="4M", threads=1) == [0]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_pdf_files_are_read_without_importing_from_the_working_folder(project, command):
    Path("retold.py").write_text("raise SystemExit(1)")
    [pdf] = project.glob("tests/fixtures/**/pages.pdf")
    retold.Index.build(pdf, "pdf.idx")
    assert command("index-info --docs pdf.idx") == command(f"ingest {pdf}")


def test_pdf_files_are_read_by_a_package_that_was_found_through_the_path(project):
    shutil.copytree(Path(retold.__file__).parent, "elsewhere/retold")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    [pdf] = project.glob("tests/fixtures/**/pages.pdf")
    script = f"import pathlib, sys; sys.path.append('elsewhere'); import retold; print(retold.dedup(pathlib.{pdf!r}))"
    assert subprocess.check_output(["bare/bin/python", "-c", script], text=True) == "[0]\n"


def test_the_examples_run(project):
    assert doctest.testmod(retold).failed == 0
    subprocess.run(["cp", "-R", f"{project}/sample/.", "."], check=True)
    blocks = re.findall(r"```python\n(.*?)```", (project / "README.md").read_text(), re.DOTALL)
    assert blocks and subprocess.call([sys.executable, "-c", "\n".join(blocks)]) == 0
    session = doctest.testfile(project / "docs/python.md", module_relative=False)
    assert session.attempted > 0 and session.failed == 0
    subprocess.run([sys.executable, project / "examples/dataset_report.py", "new.jsonl", "out.html"], check=True)
    assert "gazette-ferry" in Path("out.html").read_text()
