"""Compares all_pairs.py with `query`. Run it through test.sh."""

import gzip
import itertools
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import all_pairs
import events
from pyspark.sql import SparkSession

JOB = Path(all_pairs.__file__).resolve()
# The analysis is over by then, and the join is not.
STAGES_BEFORE_THE_KILL = 11


def made_up(seed: int, count: int) -> list[dict[str, Any]]:
    """Documents of made-up words, many of which take a passage from an earlier one or end in a footer."""
    chance = random.Random(seed)
    texts = [[f"w{number}" for number in range(100)]]
    for _ in range(count - 1):
        words = [f"w{int(400 ** chance.random())}" for _ in range(chance.choice([0, 1, 4, 10, 30, 120]))]
        source = chance.choice(texts)
        start = chance.choice([0, chance.randint(0, len(source))])
        texts.append(words + source[start : start + chance.choice([0, 7, 40, 400])])
    footer = " The Ünïcode Times: all rights reserved, worldwide, forever"
    return [
        {"id": f"d{at}", "site": {"name": at % 3}, "big": 2**53 + 1, "text": " ".join(words) + footer * (at % 5 == 0)}
        for at, words in enumerate(texts)
    ]


def as_lines(records: list[dict[str, Any]]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def expect(holds: bool, failure: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {failure}")


def compare(name: str, output: Path, query_arguments: list[str]) -> int:
    """The same records, in the same order."""
    single = subprocess.run(["query", "-q", *query_arguments], stdout=subprocess.PIPE, check=True).stdout
    expected = [json.loads(line) for line in single.splitlines()]
    found = [json.loads(line) for part in sorted(output.glob("part-*")) for line in part.read_bytes().splitlines()]
    expect(len(expected) > 0, f"{name}: `query` finds no pairs, so there is nothing to compare")
    for ours, theirs in zip(found, expected, strict=False):
        expect(ours == theirs, f"{name}: Spark wrote\n{ours}\nwhere query wrote\n{theirs}")
    expect(len(found) == len(expected), f"{name}: {len(found)} pairs, but query has {len(expected)}")
    print(f"ok: {name}: {len(found)} pairs", flush=True)
    return len(found)


def check(spark: SparkSession, flags: str, inputs: list[str], partitions: int, single: list[str] | None = None) -> int:
    """`single` is what `query` reads in place of `inputs`. Returns the number of pairs."""
    output = Path(tempfile.mkdtemp(dir=".")).resolve() / "pairs"
    all_pairs.run(spark, all_pairs.parse_flags([*flags.split(), *inputs, f"-o={output}", f"--partitions={partitions}"]))
    spark.catalog.clearCache()
    operands = ["--self"] * (len(inputs) == 1) + (single or inputs)
    return compare(f"{flags} {' '.join(inputs)}, {partitions} partitions", output, [*flags.split(), *operands])


def check_flags_and_formats(spark: SparkSession) -> None:
    records = made_up(2, 300)
    Path("new.jsonl").write_text(as_lines(made_up(1, 200)[::-1]))
    Path("prompt.jsonl").write_text(as_lines(records[:1]))
    check(spark, "--measure cosine -m 0.3 --skip-same-id --ignore prompt.jsonl", ["docs.jsonl", "new.jsonl"], 2)

    # The largest file, which Spark reads first, is the last; and ids are positions where records have none.
    odd = '\ufeff{"id":null,"text":"w1 w2 w3 w4","tokens":[1]}\r\n\n{"text":7}\n{broken\n{}\n'
    idless = [{"text": record["text"]} for record in records]
    parts = [odd.encode(), as_lines(records[:50]).encode(), as_lines(idless).encode()]
    Path("parts").mkdir()
    for name, content in zip(["a b.jsonl", "b.jsonl.gz", "c.jsonl"], parts, strict=True):
        Path("parts", name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    Path("parts.jsonl").write_bytes(b"".join(parts))
    Path("stop.txt").write_text("w1\nw5\n")
    flags = "--measure reverse -m 0.5 --skip-bad --with-docs -s 3 -n 2 --stopwords stop.txt --max-df 0.1"
    check(spark, flags, ["parts"], 2, ["parts.jsonl"])

    rows = [(at, record["site"]["name"], record["text"]) for at, record in enumerate(records)]
    table = spark.createDataFrame(
        [(at, (site,), text) for at, site, text in rows], "k long, site struct<name long>, body string"
    )
    table.coalesce(1).write.parquet("table")
    Path("table.jsonl").write_text(
        as_lines([{"k": at, "site": {"name": site}, "body": text} for at, site, text in rows])
    )
    flags = (
        "--measure jaccard -m 0 -k 2 --min-shared 3 --different site.name --id-field k --text-field body --with-docs"
    )
    check(spark, flags, ["table"], 2, ["table.jsonl"])


def submit(*arguments: str) -> "subprocess.Popen[bytes]":
    with open("job.log", "wb") as log:
        return subprocess.Popen(["spark-submit", str(JOB), *arguments], stdout=log, stderr=log)


def check_bad_record() -> None:
    Path("bad.jsonl").write_text(as_lines(made_up(3, 400)) + '\n{"text": ["w1"]}\n' + as_lines(made_up(4, 9)))
    status = submit("bad.jsonl", "-o", "never", "--partitions", "2").wait()
    log = Path("job.log").read_text()
    said = re.search(r'^all_pairs: .*/bad.jsonl:402: "text" is an array, not a string$', log, re.MULTILINE)
    expect(status == 1 and said is not None, f"bad record:\n{log}")
    expect(not Path("never").exists(), "a failed job left output")
    print("ok: a bad record fails the job with its file, line and cause", flush=True)


def check_killed_worker(corpus: str) -> None:
    """This comes last, since the worker stays dead."""
    earlier = events.logs()
    job = submit(corpus, "-o", "survived", "--partitions", "2")
    while sum(len(events.of_kind(log, "StageCompleted")) for log in events.logs() - earlier) < STAGES_BEFORE_THE_KILL:
        expect(job.poll() is None, f"the job ended before the kill:\n{Path('job.log').read_text()}")
        time.sleep(0.2)
    os.killpg(int(os.environ["SPARK_WORKERS"].split()[0]), signal.SIGKILL)
    expect(job.wait() == 0, f"the job did not survive:\n{Path('job.log').read_text()}")
    (log,) = events.logs() - earlier
    lost_at = min((event["Timestamp"] for event in events.of_kind(log, "ExecutorRemoved")), default=time.time() * 1000)
    later = sum(event["Task Info"]["Launch Time"] > lost_at for event in events.of_kind(log, "TaskEnd"))
    expect(later > 0, "no executor was lost while there was work to do")
    compare(f"a worker killed with {later} tasks still to run", Path("survived"), ["--self", corpus])


def main() -> None:
    given = str(Path(sys.argv[1]).resolve()) if len(sys.argv) > 1 else None
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("docs.jsonl").write_text(as_lines(made_up(1, 600)))
        corpus = given or "docs.jsonl"
        spark = SparkSession.builder.getOrCreate()
        try:
            if given:
                for measure, partitions in itertools.product(["containment", "jaccard"], [2, 16]):
                    check(spark, f"--measure {measure}", [corpus], partitions)
            else:
                check_flags_and_formats(spark)
                check(spark, "--measure jaccard", [corpus], 5)
        finally:
            spark.stop()
        if not given:
            check_bad_record()
        check_killed_worker(corpus)


if __name__ == "__main__":
    main()
