//! `dedup --state`: days in turn, retries, and runs at the same time.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::align::lines;
use crate::brute;
use crate::support::Scratch;

/// Writes four days of documents with ids, and gives all of them.
fn write_days(scratch: &Scratch, random: &mut Rng) -> Vec<Value> {
    let texts = brute::random_texts(random, 80).into_iter().zip(1..);
    let documents: Vec<_> = texts.map(|(text, id)| json!({"id": id, "text": text})).collect();
    documents.chunks(20).enumerate().for_each(|(day, some)| _ = scratch.write(&format!("day{day}"), lines(some)));
    documents
}

/// The plain model of a state is to run every day once, in the order of their first runs.
#[test]
fn days_with_retries_in_any_order_equal_days_run_once() {
    let mut random = Rng::with_seed(6);
    for flags in ["-m 0.4", "--exact", "-n 2 -m 0.5 --keep longest", "-n 2 --max-df 6", "--spans 4", "--spans 3 -s 4"] {
        let scratch = Scratch::new();
        write_days(&scratch, &mut random);
        let run = |state: &str, day: usize| {
            let run =
                scratch.ok(&format!("dedup {flags} --state {state} --dropped why --with-docs day{day} && cat why"));
            (run.stdout, run.stderr.contains("retry"), scratch.read(state))
        };
        let once: Vec<_> = (0..4).map(|day| run("once", day)).collect();
        for day in 0..4 {
            assert_eq!(run("often", day), once[day], "{flags}");
            for earlier in [day, random.usize(..=day)] {
                assert_eq!(run("often", earlier), (once[earlier].0.clone(), true, once[day].2.clone()), "{flags}");
            }
        }
        assert!(once.iter().all(|day| !day.1) && once[3].0.contains("\"query\""), "{flags}");
        scratch.ok("index-info --verify often");
    }
}

#[test]
fn spans_by_days_equal_one_run() {
    let scratch = Scratch::new();
    scratch.write("all", lines(&write_days(&scratch, &mut Rng::with_seed(7))));
    let by_days =
        scratch.ok("for day in day?; do dedup --spans 4 --state seen --dropped why.$day $day; done; cat why.*");
    assert_eq!(by_days.stdout, scratch.ok("dedup --spans 4 --dropped why all; cat why").stdout);
    scratch.fails("dedup --state seen all", 2, &["made with --spans"]);
}

#[test]
fn max_df_counts_the_state_and_the_day_together() {
    let scratch = Scratch::new();
    scratch.write_texts("old", &["a b c d p", "a b c d q r s t u v"]).write_texts("new", &["a b c d x"]);
    for (most, kept) in [(2, 1), (3, 0)] {
        scratch.ok(&format!("dedup -n 1 -m 0.6 --state seen{most} old"));
        assert_eq!(scratch.records(&format!("dedup -m 0.6 --max-df {most} --state seen{most} new")).len(), kept);
    }
}

#[test]
fn only_the_same_operands_with_the_same_content_are_a_retry() {
    let scratch = Scratch::new();
    scratch.write_texts("day", &["red fox", "red fox!", "hen"]);
    let kept = |line: &str| scratch.records(&format!("{line} --state seen")).len();
    assert_eq!([kept("dedup day"), kept("dedup ./day"), kept("cp day copy; dedup copy")], [2, 2, 0]);
    scratch.fails("dedup --exact --state seen -o out day", 1, &["flags"]);
    assert!(!scratch.path("out").exists());
    // Appending with index-build keeps the log of runs.
    scratch.write_texts("more", &["owl"]).ok("index-build -o seen seen more");
    assert_eq!(kept("dedup day"), 2);
    scratch.write_texts("day", &["red fox", "owl", "wren"]);
    assert_eq!([kept("dedup day"), kept("cat day | dedup"), kept("dedup day")], [1, 0, 1]);
}

#[test]
fn a_retry_accepts_its_own_folder_and_no_other() {
    let scratch = Scratch::new();
    scratch.write_texts("a.jsonl", &["red fox", "red fox"]).write_texts("b.jsonl", &["hen"]);
    let line = "dedup --state seen --out-dir out a.jsonl b.jsonl && cat out/*";
    let first = scratch.ok(line).stdout;
    for damage in ["true", "rm out/b.jsonl", "rm -r out"] {
        assert_eq!(scratch.ok(&format!("{damage}; {line}")).says(&["retry"]).stdout, first);
    }
    let state = scratch.read("seen");
    scratch.write_texts("b.jsonl", &["owl"]).fails(line, 2, &["holds files"]);
    assert_eq!((scratch.read("seen"), scratch.ok("cat out/*").stdout), (state, first));
}

#[test]
fn first_runs_at_the_same_time_lose_nothing() {
    let scratch = Scratch::new();
    scratch.ok(r#"for n in 1 2 3 4 5 6; do (sleep 0.2; echo "{\"text\":\"w$n\"}") | dedup --state seen & done; wait"#);
    assert_eq!(scratch.records("index-info --docs seen").len(), 6);
    assert_eq!(scratch.ok("ls -A").stdout, "seen\n");
}
