"""The steps of the Spark jobs equal the commands, with lists in place of Spark."""

import itertools
import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
import retold_plans
import retold_steps
from made_up import as_lines, made_up
from retold_steps import Job, Piece, as_table

import retold

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class ListCluster:
    def __init__(self, command, flags, inputs, chance):
        pieces = tuple([Piece(str(path), path.name) for path in paths] for paths in inputs)
        self.job = Job(command, flags.split(), pieces, chance.choice([1, 3, 16]), str(Path("out").absolute()))
        self.all = [("content", at, path.read_bytes()) for at, path in enumerate(itertools.chain(*inputs))]
        self.chance, self.sent = chance, 0

    def contents(self):
        return self.all[: len(self.job.pieces[0])]

    def step(self, name, *inputs):
        messages, sent = list(itertools.chain(*inputs)), []
        self.chance.shuffle(messages)
        for address in {message[1] for message in messages}:
            table = retold_steps.run(self.job, name, address, as_table(m for m in messages if m[1] == address))
            sent += zip(*table.to_pydict().values(), strict=True)
        self.sent += sum(len(body) for _, _, body in sent)
        return sent

    def only(self, messages, *kinds):
        return [message for message in messages if message[0] in kinds]

    def keep(self, messages):
        return messages

    def is_empty(self, messages):
        return not messages

    def run(self, plan):
        """The pairs that the job writes."""
        read = self.step("read", self.all)
        self.job = replace(
            self.job, input_summary=self.job.native().summarise_input(as_table(self.only(read, "report")))
        )
        self.results = plan(self, read)
        lines = b"\n".join(body for _, _, body in sorted(self.only(self.results, "lines")))
        return [json.loads(line) for line in lines.splitlines()]


def shards(folder, docs, chance):
    """Of uneven sizes, and the first is empty. Some documents have no id."""
    docs = [{name: value for name, value in doc.items() if name != "id" or at % 4} for at, doc in enumerate(docs)]
    ends = [0, 0, *sorted(chance.sample(range(1, len(docs)), min(5, len(docs) - 1))), len(docs)]
    Path(folder).mkdir()
    for at, (start, end) in enumerate(itertools.pairwise(ends)):
        Path(folder, f"{at}.jsonl").write_text(as_lines(docs[start:end]))
    return sorted(Path(folder).iterdir())


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def records_in(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


@pytest.mark.parametrize("seed", range(32))
def test_pairs(seed, command):
    chance, measure = random.Random(seed), ["containment", "reverse", "jaccard", "cosine"][seed % 4]
    extras = [
        "-k 2",
        "--min-shared 3",
        "--max-df 0.1",
        "--different site.name",
        "--skip-same-id",
        "--with-docs",
        "-s 3",
    ]
    flags = " ".join([f"--measure {measure} -m {chance.choice([0, 0.3, 0.7, 1])}", *chance.sample(extras, 2)])
    collection = shards("docs", made_up(seed, 150), chance)
    queries = shards("new", made_up(seed, 90)[::-1], chance) if seed & 4 else []
    ignored = shards("prompt", made_up(seed, 2), chance) if seed & 8 else []
    expected = command(f"query -q docs {'new' if queries else '--self'} {flags} {'--ignore prompt' * bool(ignored)}")
    assert ListCluster("query", flags, [collection, queries, ignored], chance).run(retold_plans.pairs) == expected != []


@pytest.mark.parametrize("seed", range(36))
def test_dedup(seed, command):
    chance = random.Random(seed)
    flags = f"--measure {['containment', 'jaccard', 'cosine'][seed % 3]} -m {chance.choice([0.1, 0.5, 0.8, 1])} "
    flags += " ".join(chance.sample(["--min-shared 3", "--max-df 0.05", "--annotate", "--with-docs", "-s 2"], 2))
    flags = {0: "--exact", 1: "--key site.name"}.get(seed % 9, flags)
    flags += f" --dropped why --keep {chance.choice(['first', 'longest', 'max:site.name', 'min:date'])}"
    docs = [doc | {"date": chance.choice([None, 1999, "2001-02-03", "1980-01-01"])} for doc in made_up(seed, 200)]
    collection = shards("docs", docs + docs[:9], chance)
    command(f"dedup -q docs {flags} --out-dir expected")
    assert ListCluster("dedup", flags, [collection, [], []], chance).run(retold_plans.dedup) == records_in("why") != []
    assert files_in("out") == files_in("expected")


@pytest.mark.parametrize("seed", range(12))
def test_dedup_of_parts(seed, command):
    chance, texts = random.Random(seed), [doc["text"] for doc in made_up(seed, 12)] + ["👍", "👎"]
    flags = f"--measure {['containment', 'jaccard', 'cosine'][seed % 3]} -m {chance.choice([0.1, 0.5, 1])} -n 2"
    flags += f" --dropped why {['', '--max-df 0.3', '--min-shared 3', '--keep longest'][seed % 4]}"
    docs = [
        {"messages": [{"content": text} for text in chance.choices(texts, k=chance.randint(1, 3))]} for _ in range(300)
    ]
    collection = shards("docs", docs, chance)
    command(f"dedup -q docs {flags} --out-dir expected")
    assert ListCluster("dedup", flags, [collection, [], []], chance).run(retold_plans.dedup) == records_in("why") != []
    assert files_in("out") == files_in("expected")


def test_a_chain_across_pieces_keeps_every_other_link():
    paths = [Path(f"{at:02}.jsonl") for at in range(12)]
    for at, path in enumerate(paths):
        path.write_text(as_lines([{"text": " ".join(f"w{word}" for word in range(10 * at, 10 * at + 100))}]))
    ListCluster("dedup", "", [paths, [], []], random.Random(0)).run(retold_plans.dedup)
    assert [len(records_in(Path("out", path))) for path in paths] == [1, 0] * 6


def test_a_flood_of_copies_sends_messages_in_step_with_its_size():
    sent = []
    for count in (100, 1000):
        docs = [{"text": f"{made_up(0, 1)[0]['text']} x{at}"} for at in range(count)]
        cluster = ListCluster("dedup", "", [shards(f"docs{count}", docs, random.Random(0)), [], []], random.Random(0))
        cluster.run(retold_plans.dedup)
        assert sum(len(records_in(path)) for path in Path("out").iterdir()) == 1
        sent.append(cluster.sent)
    assert sent[1] < 12 * sent[0]


@pytest.mark.parametrize(
    "flags", ["--spans 1", "--spans 6", "--spans 30 --whole-lines", "--spans 6 --whole-sentences -s 9"]
)
def test_spans(flags, command):
    chance = random.Random(1)
    collection = shards("docs", made_up(5, 200), chance)
    command(f"dedup -q docs {flags} --out-dir expected")
    ListCluster("dedup", flags, [collection, [], []], chance).run(retold_plans.spans)
    assert files_in("out") == files_in("expected") != files_in("docs")


def test_decontaminate(command):
    chance, docs = random.Random(1), made_up(5, 200)
    collection = shards("docs", docs, chance)
    Path("quiz.jsonl").write_text(as_lines([{"question": doc["text"]} for doc in docs[:9] + made_up(6, 9)]))
    flags = "--evals quiz.jsonl --min-run 25 --dropped why --summary expected.csv"
    command(f"decontaminate -q docs {flags} --out-dir expected")
    cluster = ListCluster("decontaminate", flags, [collection, [], []], chance)
    assert cluster.run(retold_plans.decontaminate) == records_in("why") != []
    cluster.job.native().conclude(as_table(cluster.results), "summary.csv")
    assert files_in("out") == files_in("expected")
    assert Path("summary.csv").read_text() == Path("expected.csv").read_text()


def test_faults_are_judged_over_the_whole_input():
    paths = [Path("a.jsonl"), Path("b.jsonl"), Path("c.jsonl")]
    for path, lines in zip(paths, ['{"text":"a"}\n', '\n{"text":7}\n', '{"story":"b"}\n'], strict=True):
        path.write_text(lines)

    def run(flags, paths):
        return ListCluster("dedup", flags, [paths, [], []], random.Random(0)).run(retold_plans.dedup)

    with pytest.warns(UserWarning, match="skipped 1 bad record; the first: b.jsonl:2"):
        run("--skip-bad", paths)
    for flags, some, words in [("", paths, "b.jsonl:2"), ("--skip-bad", paths[1:2], "every"), ("", paths[2:], "story")]:
        with pytest.raises(retold.Error, match=words):
            run(flags, some)


def test_long_output_is_cut_between_lines_and_keeps_its_order(monkeypatch):
    monkeypatch.setattr(retold_steps, "LINES_BYTES", 3)
    rows = [row for piece in (0, 1) for row in retold_steps.in_rows("lines", piece, b"a\nbc\nd\nefgh\ni")]
    assert [body for _, _, body in sorted(rows)] == [b"a\nbc", b"d\nefgh", b"i"] * 2
