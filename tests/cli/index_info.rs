//! `index-info`, and the index format.

use serde_json::json;

use crate::support::{Scratch, project};

#[test]
fn figures_and_widespread_ngrams_are_right() {
    let scratch = Scratch::new();
    scratch
        .write_texts("docs", &["a b c", "a b c d", "x a b a b", "z"])
        .ok("index-build -l none -n 2 -o docs.idx docs");
    let expected = json!({
        "documents": 4, "ngrams": 6, "postings": 9, "bytes": scratch.read("docs.idx").len(), "format": 1,
        "recipe": "v2 none n=2", "has_docs": true, "short_documents": 1, "verified": true,
        "top": [{"ngram": "a b", "documents": 3}, {"ngram": "b c", "documents": 2}],
    });
    assert_eq!(scratch.records("index-info --verify --top 2 docs.idx"), [expected]);
    for flag in ["--top 1", "--docs"] {
        scratch.fails(&format!("index-build --no-docs docs | index-info {flag}"), 1, &["--no-docs"]);
    }
}

#[test]
fn each_kind_of_wrong_file_has_its_own_message() {
    let scratch = Scratch::with_sample();
    scratch.ok("index-build -o docs.idx docs.jsonl");
    let good = scratch.read("docs.idx");
    let flipped = |at: usize| [&good[..at], &[good[at] ^ 1], &good[at + 1..]].concat();
    let newer = [&good[..8], &2_u32.to_le_bytes(), &(!2_u32).to_le_bytes(), &good[16..]].concat();
    let end = good.len();
    for (bytes, message) in [
        (good[..end - 16].to_vec(), "truncated"),
        (good[..3].to_vec(), "truncated"),
        (newer, "too new"),
        (flipped(0), "damaged"),
        (flipped(8), "damaged"),
        (flipped(20), "damaged"),
        (flipped(end - 40), "damaged"),
        (flipped(end - 1), "damaged"),
    ] {
        scratch.write("bad.idx", bytes);
        scratch.fails("index-info --verify bad.idx", 1, &["bad.idx", message]);
        scratch.fails("query bad.idx new.jsonl", 1, &["bad.idx", message]);
    }
    scratch.fails("index-info docs.jsonl", 1, &["not an index"]);
}

/// If this fails, the format or the analysis has changed: that needs a new version, not a new file.
#[test]
fn indexes_of_format_1_still_answer() {
    still_answer("format-1", ["en", "ru", "es-chars"]);
    still_answer("analysis-2", ["en", "ar", "fr-symbols"]);
}

fn still_answer(folder: &str, names: [&str; 3]) {
    let scratch = Scratch::new();
    scratch.ok(&format!("cp '{}'/* .", project("tests/fixtures").join(folder).display()));
    for name in names {
        let documents = scratch.records(&format!("index-info --verify --docs {name}.idx"));
        assert_eq!(documents, scratch.records("cat docs.jsonl"));
        let pairs = scratch.ok(&format!("query -m 0 {name}.idx docs.jsonl")).stdout;
        assert_eq!(pairs.as_bytes(), scratch.read(&format!("{name}.pairs.jsonl")));
    }
}
