"""Compares each job with its command, on a cluster. Run it through test.sh."""

import gzip
import importlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import events
import pyarrow as pa
import pyarrow.parquet
import retold_spark
from made_up import as_lines, made_up
from pyspark.sql import SparkSession

HERE = Path(__file__).resolve().parent
# The input has been read by then, and nothing is written yet.
STAGES_BEFORE_THE_KILL = 6


def expect(holds: bool, failure: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {failure}")


class Case:
    """A job's run, and the run of the command that must give the same. `single` is that command's input."""

    def __init__(self, job: str, flags: str, inputs: str, single: str | None = None) -> None:
        self.job, self.name = job, f"{job} {flags} {inputs}"
        self.folder = Path(tempfile.mkdtemp(prefix="é ", dir=".")).resolve()
        self.ours, self.theirs = (self.folder / side for side in ("spark", "single"))
        self.ours.mkdir()
        self.theirs.mkdir()
        self.arguments = shlex.split(f"{flags} {inputs} {self.outputs(self.ours, flags)}")
        command = job if job != "all_pairs" else "query" + " --self" * (len(shlex.split(inputs)) == 1)
        self.command = shlex.split(f"retold {command} -q {flags} {single or inputs} {self.outputs(self.theirs, flags)}")

    def outputs(self, folder: Path, flags: str) -> str:
        if self.job == "all_pairs":
            return f"-o '{folder}/pairs'"
        return f"--out-dir '{folder}/shards'" + f" --dropped '{folder}/pairs'" * ("--spans" not in flags)

    def run(self, spark: SparkSession, partitions: int) -> None:
        retold_spark.run(
            spark, importlib.import_module(self.job).parse([*self.arguments, f"--partitions={partitions}"])
        )
        self.compare(f"{partitions} partitions")

    def submit(self) -> "subprocess.Popen[bytes]":
        with open("job.log", "wb") as log:
            line = ["spark-submit", str(HERE / f"{self.job}.py"), *self.arguments, "--partitions=2"]
            return subprocess.Popen(line, stdout=log, stderr=log)

    def compare(self, remark: str) -> None:
        subprocess.run(self.command, check=True)
        found, expected = contents(self.ours), contents(self.theirs)
        expect(found.keys() == expected.keys(), f"{self.name}: Spark wrote {list(found)}, not {list(expected)}")
        for name, records in expected.items():
            expect(found[name] == records, f"{self.name}: {name} differs")
        expect(bool(expected.get("pairs", True)), f"{self.name}: the command finds no pairs to compare")
        print(f"ok: {self.name}, {remark}: {sum(map(len, expected.values()))} records", flush=True)


def contents(folder: Path) -> dict[str, list[Any]]:
    """The records of each output, with the parts of one taken together."""
    found: dict[str, list[Any]] = {}
    for path in sorted(folder.rglob("[!._]*")):
        if path.is_file():
            name = re.sub(r"/part-.*|-\d{5}(?=\.)", "", str(path.relative_to(folder)))
            if path.suffix == ".parquet":
                table = pyarrow.parquet.read_table(path)
                found[name] = [table.schema, *table.to_pylist()]
            else:
                found.setdefault(name, []).extend(pa.input_stream(path).read().splitlines())
    return found


def write_formats(records: list[dict[str, Any]]) -> None:
    """Records lack ids, so that their order shows. Two files are large enough to be cut."""
    idless = [{"text": record["text"]} for record in records]
    Path("mixed/sub [1]/deep").mkdir(parents=True)
    Path("mixed/a b%20.jsonl").write_text('\ufeff{"id":null,"text":"w1 w2 w3 w4"}\r\n\n{"text":7}\n{broken\n{}\n')
    Path("mixed/large.jsonl").write_text(as_lines(idless[:300]))
    Path("mixed/sub [1]/deep/b.jsonl.gz").write_bytes(gzip.compress(as_lines(records[300:500]).encode(), 0))
    with pa.output_stream("mixed/sub [1]/c.jsonl.zst") as shard:
        shard.write(as_lines(idless[500:550]).encode())
    texts = [record["text"].encode() for record in records[550:]]
    moments = pa.array(range(10**18, 10**18 + 1000 * len(texts), 1000), pa.timestamp("ns"))
    pyarrow.parquet.write_table(pa.table({"text": texts, "at": moments}), "mixed/sub [1].parquet")


def check_flags_and_formats(spark: SparkSession, records: list[dict[str, Any]]) -> None:
    write_formats(records)
    Path("stop.txt").write_text("w1\nw5\n")
    Path("prompt.jsonl").write_text(as_lines(records[:1]))
    spark.conf.set("spark.sql.files.maxPartitionBytes", "40k")
    flags = "--measure reverse -m 0.5 --skip-bad --with-docs -s 3 -n 2 --stopwords stop.txt --ignore prompt.jsonl"
    Case("all_pairs", flags, "mixed docs.jsonl").run(spark, 3)
    Case("dedup", "-m 0.5 --keep longest --skip-bad", "mixed").run(spark, 2)
    Case("dedup", "--spans 8 --skip-bad", "mixed").run(spark, 2)
    Case("decontaminate", "--evals prompt.jsonl --skip-bad", "mixed").run(spark, 2)

    # Conversations in Hive's folders, beside a file that is no data.
    for shard, lang in enumerate(["de", "en"]):
        Path(f"chats/lang={lang}").mkdir(parents=True)
        turns = [
            [{"content": records[at % 7]["text"]}, {"content": records[at // 3]["text"]}] for at in range(shard, 90)
        ]
        Path(f"chats/lang={lang}/a.jsonl").write_text(as_lines([{"messages": messages} for messages in turns]))
    Path("chats/README.md").write_text("Made-up conversations.")
    Case("dedup", "-m 0.5 --with-docs", "chats").run(spark, 2)

    # A folder's name is a column.
    rows = sorted((at % 3, at, record["text"]) for at, record in enumerate(records))
    spark.createDataFrame(rows, "site long, k long, body string").coalesce(1).write.partitionBy("site").parquet("table")
    Path("table.jsonl").write_text(as_lines([{"k": at, "body": text, "site": site} for site, at, text in rows]))
    flags = "--measure jaccard -k 2 --different site --id-field k --text-field body"
    Case("all_pairs", flags, "table", "table.jsonl").run(spark, 2)


def check_bad_record() -> None:
    Path("bad.jsonl").write_text(as_lines(made_up(3, 400)) + '\n{"text": ["w1"]}\n' + as_lines(made_up(4, 9)))
    case = Case("all_pairs", "", "bad.jsonl")
    os.environ["JAVA_TOOL_OPTIONS"] = "-Dspark.sql.files.maxPartitionBytes=40k"
    status = case.submit().wait()
    del os.environ["JAVA_TOOL_OPTIONS"]
    log = Path("job.log").read_text()
    said = re.search(r'^all_pairs: bad.jsonl:402: "text" is an array, not a string', log, re.MULTILINE)
    expect(status == 1 and said is not None, f"bad record:\n{log}")
    expect(not any(case.ours.iterdir()), "a failed job left output")
    print("ok: a bad record fails the job with its file, line and cause", flush=True)


def check_killed_worker(case: Case) -> None:
    """This comes last, since the worker stays dead."""
    earlier = events.logs()
    job = case.submit()
    while sum(len(events.of_kind(log, "StageCompleted")) for log in events.logs() - earlier) < STAGES_BEFORE_THE_KILL:
        expect(job.poll() is None, f"the job ended before the kill:\n{Path('job.log').read_text()}")
        time.sleep(0.1)
    os.killpg(int(os.environ["SPARK_WORKERS"].split()[0]), signal.SIGKILL)
    expect(job.wait() == 0, f"the job did not survive:\n{Path('job.log').read_text()}")
    (log,) = events.logs() - earlier
    lost_at = min((event["Timestamp"] for event in events.of_kind(log, "ExecutorRemoved")), default=time.time() * 1000)
    later = sum(event["Task Info"]["Launch Time"] > lost_at for event in events.of_kind(log, "TaskEnd"))
    expect(later > 0, "no executor was lost while there was work to do")
    case.compare(f"a worker killed with {later} tasks still to run")


def write_shards(lines: list[bytes], folder: str, count: int) -> None:
    Path(folder).mkdir()
    for shard in range(count):
        Path(folder, f"{shard:03}.jsonl").write_bytes(
            b"".join(lines[len(lines) * shard // count : len(lines) * (shard + 1) // count])
        )


def write_quiz(lines: list[bytes]) -> None:
    """The starts of some documents, as questions."""
    starts = (" ".join(json.loads(line)["text"].split()[:40]) for line in lines[::100])
    Path("quiz.jsonl").write_text(as_lines([{"question": start} for start in starts]))


def main() -> None:
    records = made_up(1, 600)
    lines = (Path(sys.argv[1]).read_bytes() if sys.argv[1:] else as_lines(records).encode()).splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_shards(lines, "corpus", 8)
        write_quiz(lines)
        if sys.argv[1:]:
            check_killed_worker(Case(sys.argv[2], " ".join(sys.argv[3:]), "corpus"))
            return
        Path("docs.jsonl").write_text(as_lines(made_up(1, 200)[::-1]))
        spark = SparkSession.builder.getOrCreate()
        try:
            check_flags_and_formats(spark, records)
        finally:
            spark.stop()
        check_bad_record()
        check_killed_worker(Case("dedup", "-m 0.5", "corpus"))


if __name__ == "__main__":
    main()
