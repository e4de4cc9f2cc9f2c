use serde_json::{Value, json};

use crate::align::lines;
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
        "Which of these is true? 1) Bees sleep in rivers 2) Bees have six legs".into(),
        "Which of these is true?\nAnswer: bees have six legs".into(),
        "So what is 2 + 2? It is 4.".into(),
        format!("{TEMPLATE} ice floats on warm water"),
        "Quiz\nWho won?\n".into(),
    ];
    let clean = [
        LONG.replace("12 + 7", "12 - 7"),
        LONG.replace("away 3", "away 5"),
        LONG[..LONG.len() / 2].into(),
        "Which of these is true? Nobody at the ministry would say.".into(),
        "So what is 2 + 2? Nobody knows.".into(),
        format!("{TEMPLATE} frogs eat flies in summer"),
        "Nobody knows who won the race.".into(),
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
        .says(&["6 items, from \"question\", \"answer\"", "read 3 = kept 1 + dropped 2"]);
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
