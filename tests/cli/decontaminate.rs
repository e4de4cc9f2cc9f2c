use fastrand::Rng;
use serde_json::{Value, json};

use crate::align::lines;
use crate::prose::number;
use crate::support::Scratch;

const LONG: &str =
    "A baker sells 12 loaves in the morning and gives away 3 at noon. What is 12 + 7, and how many loaves are left?";
const TEMPLATE: &str = "Read the following statement with care, and then say in one word whether it is right or wrong:";

/// With invented items.
fn with_evals() -> Scratch {
    let mut items = vec![
        json!({"id": "long", "question": LONG, "answer": "9"}),
        json!({"question": "Which of these is true?", "choices": ["Bees have six legs", "Bees sleep in rivers"], "answer": 0}),
        json!({"question": "What is 2+2?", "answer": "4"}),
    ];
    let claims = ["owls hunt mice after dark", "ice floats on warm water", "copper carries heat rather well"];
    items.extend(claims.map(|claim| json!({"question": format!("{TEMPLATE} {claim}."), "answer": "right"})));
    let scratch = Scratch::new();
    scratch.write("quiz.v1.jsonl", lines(&items)).write("bare.jsonl", lines(&[json!({"prompt": "Who won?"})]));
    scratch
}

#[test]
fn an_item_is_found_as_the_web_has_it_and_nothing_that_only_resembles_one() {
    let leaks = [
        format!("Homework\n> {}", LONG.to_uppercase().replace(" + ", " +\n> ")),
        LONG.split(' ').map(|word| format!("<span class=\"w\">{word}</span>&nbsp;")).collect(),
        LONG.replace("baker", "cook").replace("at noon", "later"),
        LONG.replace("away 3", "away 5"),
        "Which of these is true? 1) Bees sleep in rivers 2) Bees have six legs".into(),
        "Which of these is true?\nAnswer: bees have six legs".into(),
        "So what is 2 + 2? It is 4.".into(),
        format!("{TEMPLATE} ice floats on warm water"),
        "Quiz\nWho won?\n".into(),
    ];
    let clean = [
        LONG.replace("12 + 7", "12 - 7"),
        LONG.replace("away 3", "away 5").replace("12 l", "14 l"),
        LONG[..LONG.len() / 2].into(),
        "Which of these is true? Nobody at the ministry would say.".into(),
        "So what is 2 + 2? Nobody knows.".into(),
        "The list that he read out, for what is 2, 2, 4, went on.".into(),
        format!("{TEMPLATE} frogs eat flies in summer"),
        "Nobody knows who won the race.".into(),
        "Which of these is true? A) Owls sleep by day B) Owls swim".into(),
    ];
    let scratch = with_evals();
    let kept = scratch
        .write_texts("docs", &[&leaks[..], &clean].concat())
        .records("decontaminate --evals quiz.v1.jsonl --evals bare.jsonl docs");
    assert_eq!(kept.iter().map(|document| document["text"].as_str().unwrap()).collect::<Vec<_>>(), clean);
}

#[test]
fn each_leak_is_placed_and_counted() {
    let scratch = with_evals();
    scratch.write_texts("docs", &[format!("<p>É&amp;\n{LONG}</p> What is 2+2? 4"), "Nothing.".into(), LONG.into()]);
    let line = "decontaminate --evals quiz.v1.jsonl --evals bare.jsonl --dropped why --summary sum.csv";
    scratch
        .ok(&format!("{line} docs"))
        .says(&["6 items, from \"question\", \"choices\", \"answer\"", "read 3 = kept 1 + dropped 2"]);
    assert_eq!(scratch.ok("cat sum.csv").stdout, "benchmark,items,items_found,documents\nquiz,6,2,2\nbare,1,0,0\n");
    let pairs = scratch.records("cat why");
    let found: Vec<_> = pairs.iter().map(|pair| json!([pair["query"], pair["match"], pair["benchmark"]])).collect();
    assert_eq!(found, [json!([1, "long", "quiz"]), json!([1, 3, "quiz"]), json!([3, "long", "quiz"])]);
    assert_eq!([&pairs[0]["passages"][0]["query_start"], &pairs[0]["passages"][0]["query_end"]], [10, 9 + LONG.len()]);
    assert!(scratch.ok("render-diff why").stdout.contains("<mark>A baker sells"));
    let marks: Vec<_> =
        scratch.records(&format!("{line} --annotate docs")).iter().map(|one| one["duplicate_of"].clone()).collect();
    assert_eq!(marks, [json!("long"), Value::Null, json!("long")]);
    scratch.fails(
        "decontaminate --evals quiz.v1.jsonl --question typo docs",
        2,
        &["quiz.v1.jsonl", "typo", "--question"],
    );
}

#[test]
#[cfg(feature = "sources")]
fn a_folder_of_tables_is_a_set_of_benchmarks() {
    let scratch = with_evals();
    scratch.write("evals/README.md", "Notes.").write("evals/a.csv", format!("problem,solution\n\"{LONG}\",9\n"));
    scratch
        .write_texts("docs", &[LONG, "Nothing."])
        .ok("dedup --text-field question --exact quiz.v1.jsonl -o evals/b.parquet");
    assert_eq!(scratch.records("decontaminate --evals evals --summary sum docs").len(), 1);
    let row = |name, items| json!({"benchmark": name, "items": items, "items_found": 1, "documents": 1});
    assert_eq!(scratch.records("cat sum"), [row("a", 1), row("b", 6)]);
}

/// The ids of the documents that `decontaminate` drops with these `flags`.
fn dropped(scratch: &Scratch, flags: &str, texts: &[impl AsRef<str>]) -> Vec<usize> {
    let marked = scratch.write_texts("docs", texts).records(&format!("decontaminate {flags} --annotate docs"));
    marked.iter().filter(|record| !record["duplicate_of"].is_null()).map(|record| number(&record["id"])).collect()
}

const QUESTIONS: [&str; 3] = [
    "Which quarry supplied the slate for the roof of the old customs house?",
    "How many ferries crossed the sound before the swing bridge was opened?",
    "What did the coopers of the lower town burn to season their barrels?",
];

#[test]
#[cfg(feature = "sources")]
fn each_benchmark_s_layout_is_found_for_itself() {
    let each = |item: &dyn Fn(&str) -> Value| QUESTIONS.map(item);
    let row = |question: &str| format!("{question},slate,oak,B\n");
    let passage = "The harbour was dredged in the spring, and the sand went to build the new sea wall by the customs house in the old town.";
    let qas = each(&|question| json!({"question": question, "answers": [{"text": passage, "answer_start": 0}]}));
    let files = [
        ("nested.json", json!({"data": [{"paragraphs": [{"context": passage, "qas": qas}]}]}).to_string()),
        (
            "task.json",
            json!({"name": "x", "examples": each(&|q| json!({"input": q, "target_scores": {"yes": 1}}))}).to_string(),
        ),
        (
            "keyed.json",
            Value::from_iter((0..3).map(|at| (format!("k{at}"), json!({"QUESTION": QUESTIONS[at]})))).to_string(),
        ),
        ("turns.jsonl", lines(&[json!({"question_id": 1, "turns": QUESTIONS})])),
        ("stem.jsonl", lines(&each(&|q| json!({"question": {"stem": q, "choices": [{"text": "oak", "label": "A"}]}})))),
        ("empty.jsonl", lines(&each(&|q| json!({"input": "", "instruction": q, "output": "oak"})))),
        ("unvaried.jsonl", lines(&each(&|q| json!({"instruction": "Answer in one word.", "input": q})))),
        ("unusual.jsonl", lines(&each(&|q| json!({"kind": "a question of history", "frage": q})))),
        (
            "chat.jsonl",
            lines(&each(
                &|q| json!({"messages": [{"role": "system", "content": passage}, {"role": "user", "content": q}]}),
            )),
        ),
        ("lines.txt", QUESTIONS.join("\n\n")),
        ("bare.csv", QUESTIONS.map(row).concat()),
        ("named.csv", format!("Question,A,B,Answer\n{}", QUESTIONS.map(row).concat())),
    ];
    let (scratch, texts) = (Scratch::new(), [&format!("So. {} Well.", QUESTIONS[0]), passage, QUESTIONS[2]]);
    for (name, content) in &files {
        scratch.write(&format!("evals/{name}"), content);
    }
    assert_eq!(dropped(&scratch, "--evals evals --summary sum", &texts), [1, 3]);
    let summary = scratch.records("cat sum");
    assert_eq!(summary.len(), files.len());
    summary.iter().for_each(|row| assert_eq!([&row["items"], &row["items_found"]], [3, 2], "{row}"));
    assert_eq!(dropped(&scratch, "--evals evals --question nowhere --question context", &texts), [1, 2, 3]);
    scratch.write("evals/numbers.jsonl", "{\"a\":1,\"label\":\"B\"}").fails(
        "decontaminate --evals evals docs",
        1,
        &["numbers.jsonl", "no items"],
    );
}

#[test]
fn a_file_that_joins_several_tasks_gives_the_items_of_each() {
    let [header, passage] = [
        "This file joins three invented tasks, and may be copied by anyone for any purpose.",
        "The harbour was dredged in the spring, and the sand went to build the new sea wall.",
    ];
    let premises = [
        "The miller walked along the sea wall at dawn and counted the boats in the creek.",
        "A cooper sold his last three barrels to the brewer on the day of the fair.",
    ];
    let riddles = ["What turns all night beside the pond and never leaves its place?", QUESTIONS[2]];
    let records = [
        json!({"licence": header}),
        json!({"question": QUESTIONS[0], "topic": "The customs house on the quay"}),
        json!({"premise": premises[0], "hypothesis": "The miller was up early."}),
        json!({"raetsel": riddles[0]}),
        json!({"question": QUESTIONS[1], "topic": "Ferries and bridges"}),
        json!({"question": "", "topic": passage}),
        json!({"question": "", "topic": header}),
        json!({"article": passage}),
        json!({"article": header}),
        json!({"premise": premises[1], "hypothesis": "He has barrels left."}),
        json!({"raetsel": riddles[1]}),
    ];
    let scratch = Scratch::new();
    scratch.write("mixed.jsonl", lines(&records));
    let texts = [header, passage, QUESTIONS[0], premises[0], premises[1], riddles[0], riddles[1]];
    assert_eq!(dropped(&scratch, "--evals mixed.jsonl", &texts), [3, 4, 5, 6, 7]);
    assert_eq!(dropped(&scratch, "--evals mixed.jsonl --question question", &texts), [3]);
}

#[test]
#[cfg(feature = "sources")]
fn benchmarks_of_one_name_are_told_apart_by_their_folders() {
    let scratch = Scratch::new();
    for name in ["hub/a/main/test.jsonl", "hub/b/main/test.jsonl", "hub/c/test.jsonl", "hub/c/dev.jsonl"] {
        scratch.write(name, lines(&[json!({"question": QUESTIONS[0]})]));
    }
    scratch.write("hub/c/dataset_infos.json", "{\"main\":{}}").write_texts("docs", &["Nothing."]);
    let rows = scratch.records("decontaminate --evals hub --summary sum docs > /dev/null; cat sum");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| &row["benchmark"])),
        ["a/main/test", "b/main/test", "dev", "c/test"]
    );
}

#[test]
fn shared_instructions_and_listed_choices_are_no_part_of_a_question() {
    let rules = "You are the host of a pub quiz. Read the question below with care and reply with one word only.";
    let prompt = |question: &str| json!({"prompt": format!("{rules}\nQuestion: {question}\nA) oak B) wet sand C) ash\nAnswer:")});
    let scratch = Scratch::new();
    scratch.write(
        "quiz.jsonl",
        lines(&[&QUESTIONS[..], &["Which is it?"]].concat().into_iter().map(prompt).collect::<Vec<_>>()),
    );
    let texts = [
        format!("A forum. {} No idea.", QUESTIONS[1]),
        format!("{rules}\nQuestion: Who built the lighthouse?\nA) oak B) wet sand C) ash\nAnswer:"),
        "Which is it? 1. ash 2. oak".into(),
        "Which is it? Oak, perhaps.".into(),
    ];
    assert_eq!(dropped(&scratch, "--evals quiz.jsonl", &texts), [1, 3]);
}

#[test]
fn a_long_answer_and_a_coding_item_without_examples_are_leaks() {
    let description = "def calm(speeds):\n    \"\"\" Count the hours in which the wind stays below five knots.\n";
    let examples = "    >>> calm([3, 9, 1, 2, 8, 7])\n    3\n    >>> calm([6, 7, 8, 9])\n    0\n    \"\"\"\n";
    let worked = "Each tray holds 48/2 = <<48/2=24>>24 buns, so the baker fills 24*3 = <<24*3=72>>72 bags before noon and keeps no bun for the evening shift.";
    let items = [
        json!({"prompt": format!("{description}{examples}"), "canonical_solution": "    return sum(x < 5 for x in speeds)"}),
        json!({"prompt": QUESTIONS[0], "answer": worked}),
    ];
    let texts = [
        format!("{description}    \"\"\"\n    return sum(x < 5 for x in speeds)"),
        "def count(speeds):\n    return sum(x < 5 for x in speeds)".into(),
        worked.into(),
        worked.replace("<<48/2=24>>", "").replace("<<24*3=72>>", ""),
    ];
    assert_eq!(dropped(Scratch::new().write("quiz.jsonl", lines(&items)), "--evals quiz.jsonl", &texts), [1, 3, 4]);
}

fn random_words(random: &mut Rng, count: usize, vocabulary: u8) -> Vec<String> {
    (0..count)
        .map(|_| {
            format!(
                "w{}{}",
                char::from(b'a' + random.u8(..vocabulary) % 26),
                char::from(b'a' + random.u8(..vocabulary) / 26)
            )
        })
        .collect()
}

/// Short questions of very few different words, so that most documents nearly have one.
#[test]
fn short_questions_equal_a_plain_search() {
    let (mut random, mut verdicts) = (Rng::with_seed(25), [0, 0]);
    for _ in 0..6 {
        let item = |random: &mut Rng| {
            let length = random.usize(3..20);
            (random_words(random, length, 3), random.bool())
        };
        let items: Vec<_> = (0..30).map(|_| item(&mut random)).collect();
        let document = |random: &mut Rng| {
            let mut words = random.choice(&items).unwrap().0.clone();
            let at = random.usize(..words.len());
            words.splice(at..at + random.usize(..2), Vec::from_iter(random.bool().then(|| "other".into())));
            let gap = vec!["filler".into(); random.usize(..9)];
            [vec!["start".into()], words, gap, vec![random.bool().to_string()]].concat()
        };
        let documents: Vec<_> = (0..150).map(|_| document(&mut random)).collect();
        let leaks = |words: &Vec<String>| {
            items.iter().any(|(question, answer)| {
                let ends = (question.len()..=words.len()).filter(|&end| words[..end].ends_with(question));
                ends.into_iter().any(|end| {
                    question.len() >= 8 || words[end..].iter().take(7).any(|word| *word == answer.to_string())
                })
            })
        };
        let expected: Vec<_> = (1..).zip(&documents).filter(|(_, words)| leaks(words)).map(|(id, _)| id).collect();
        let items: Vec<_> =
            items.iter().map(|(words, answer)| json!({"question": words.join(" "), "answer": answer})).collect();
        let texts: Vec<_> = documents.iter().map(|words| words.join(" ")).collect();
        assert_eq!(dropped(Scratch::new().write("quiz.jsonl", lines(&items)), "--evals quiz.jsonl", &texts), expected);
        verdicts = [verdicts[0] + expected.len(), verdicts[1] + texts.len() - expected.len()];
    }
    assert!(verdicts[0] > 150 && verdicts[1] > 150, "{verdicts:?}");
}

#[test]
fn a_long_question_is_found_wherever_its_changes_fall() {
    let mut random = Rng::with_seed(26);
    let questions: Vec<_> = (20..100).map(|length| random_words(&mut random, length, 250)).collect();
    let mut edited = |edits: &dyn Fn(usize) -> usize| -> Vec<String> {
        let edit = |question: &Vec<String>| {
            let mut words = question.clone();
            // One edit in each run of four words is the worst place for them.
            for run in random.choose_multiple(0..words.len() / 4, edits(words.len())) {
                words[4 * run + random.usize(..4)] = random.choice(["", "other"]).unwrap().into();
            }
            words.join(" ")
        };
        questions.iter().map(edit).collect()
    };
    let scratch = Scratch::new();
    scratch.write(
        "quiz.jsonl",
        lines(&Vec::from_iter(questions.iter().map(|words| json!({"question": words.join(" ")})))),
    );
    assert_eq!(dropped(&scratch, "--evals quiz.jsonl", &edited(&|length| length / 4 - 1)).len(), questions.len());
    assert!(dropped(&scratch, "--evals quiz.jsonl", &edited(&|length| length / 4)).is_empty());
}

#[test]
fn min_run_drops_what_shares_a_run_that_is_no_template() {
    let template = "and then give your answer in as few words as you can";
    let items = QUESTIONS.map(|question| json!({"question": format!("{} {template}", question.trim_end_matches('?'))}));
    let texts =
        ["They ask who supplied the slate for the roof of it.", "It supplied the slate for the roof.", template];
    let scratch = Scratch::new();
    scratch.write("quiz.jsonl", lines(&items));
    assert!(dropped(&scratch, "--evals quiz.jsonl", &texts).is_empty());
    assert_eq!(dropped(&scratch, "--evals quiz.jsonl --min-run 7", &texts), [1]);
}

#[test]
fn a_page_with_many_items_is_written_once_and_shown_with_each() {
    let mut random = Rng::with_seed(27);
    let questions: Vec<_> = (0..300).map(|_| random_words(&mut random, 300, 250).join(" ")).collect();
    let (scratch, page) = (Scratch::new(), questions.join(".\n"));
    scratch.write("quiz.jsonl", lines(&Vec::from_iter(questions.iter().map(|question| json!({"question": question})))));
    assert_eq!(dropped(&scratch, "--evals quiz.jsonl --dropped why", &[&page]), [1]);
    assert!(scratch.read("why").len() < 3 * page.len());
    let shown = scratch.ok("render-diff --limit 1 --format text why").says(&["texts of 299 pairs"]);
    assert!(shown.stdout.contains(&questions[0][..20]));
    scratch.fails("tail -n 1 why | render-diff", 1, &["--with-docs"]);
    assert_eq!(dropped(&scratch, "--evals quiz.jsonl --dropped why --with-docs", &[questions[..3].join(" ")]), [1]);
    assert!(scratch.records("cat why").iter().all(|pair| pair["query_doc"].is_object()));
}
