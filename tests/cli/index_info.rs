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
        "documents": 4, "ngrams": 6, "postings": 9, "words": 13, "bytes": scratch.read("docs.idx").len(), "format": 2,
        "segments": 1, "has_positions": true,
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
    let newer = [&good[..8], &3_u32.to_le_bytes(), &(!3_u32).to_le_bytes(), &good[16..]].concat();
    let end = good.len();
    for (bytes, message) in [
        (good[..end - 16].to_vec(), "truncated"),
        (good[..3].to_vec(), "truncated"),
        (newer, "too new"),
        (flipped(0), "damaged"),
        (flipped(8), "damaged"),
        (flipped(600), "damaged"),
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
fn indexes_of_every_format_still_answer_grow_and_upgrade() {
    still_answer("format-1", &["en", "ru", "es-chars"]);
    still_answer("analysis-2", &["en", "ar", "fr-symbols"]);
    let scratch = still_answer("format-2", &["en", "tr-grown"]);
    for name in ["en", "tr-grown"] {
        let pairs = scratch.ok(&format!("passages --min-run 9 {name}.idx queries.jsonl")).stdout;
        assert_eq!(pairs.as_bytes(), scratch.read(&format!("{name}.passages.jsonl")));
    }
    scratch.ok("dedup --exact --state state.idx docs.jsonl").says(&["retry"]);
    assert_eq!(
        scratch.records("(head -n 4 docs.jsonl; cat queries.jsonl) | dedup --exact --state state.idx"),
        scratch.records("cat queries.jsonl")
    );
}

fn still_answer(folder: &str, names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.ok(&format!("cp '{}'/* .", project("tests/fixtures").join(folder).display()));
    scratch.write("more", "{\"id\":\"more\",\"text\":\"zebra quartz xylophone jukebox\"}\n");
    for name in names {
        let (documents, pairs) = (scratch.records("cat docs.jsonl"), scratch.read(&format!("{name}.pairs.jsonl")));
        assert_eq!(scratch.records(&format!("index-info --verify --docs {name}.idx")), documents);
        assert_eq!(scratch.ok(&format!("query -m 0 {name}.idx docs.jsonl")).stdout.as_bytes(), pairs);

        scratch
            .ok(&format!("cp {name}.idx grown; index-build -o grown grown more; index-build --upgrade grown -o new"));
        assert_eq!(scratch.ok("query -m 0 grown docs.jsonl").stdout.as_bytes(), pairs);
        assert!(scratch.records("index-info new")[0]["recipe"].as_str().unwrap().starts_with("v2"));
        for index in ["grown", "new"] {
            assert_eq!(
                scratch.records(&format!("index-info --verify --docs {index}")),
                scratch.records("cat docs.jsonl more")
            );
            assert_eq!(scratch.records(&format!("query {index} more"))[0]["match"], "more");
        }
        let passages = |index: &str| scratch.ok(&format!("passages --min-run 3 {index} docs.jsonl")).stdout;
        assert!(!passages("new").is_empty() && passages(&format!("{name}.idx")) == passages("new"));
    }
    scratch
}
