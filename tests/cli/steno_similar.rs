//! `steno-similar`.

use std::ops::Range;

use serde_json::Value;

use crate::attribution::column;
use crate::render_diff::data;
use crate::support::Scratch;

/// An invented story of distinct words, so that its share of another is a matter of counting.
fn story(words: Range<usize>) -> String {
    words.map(|word| format!("w{word}x")).collect::<Vec<_>>().join(" ")
}

/// Writes a steno database of `(id, URL, headline, text)`.
fn database(scratch: &Scratch, name: &str, articles: &[(u32, &str, &str, String)]) {
    let database = rusqlite::Connection::open(scratch.path(name)).unwrap();
    let schema = "PRAGMA journal_mode = WAL;
        CREATE TABLE article (id INTEGER PRIMARY KEY, canonical_url TEXT, headline TEXT, content TEXT,
            published TEXT, updated TEXT, pub TEXT);
        CREATE TABLE article_note (article_id INTEGER, text TEXT);";
    database.execute_batch(schema).unwrap();
    for (id, url, headline, text) in articles {
        let content = format!("<p>{}</p><script>track()</script>", text.replace(' ', "</p><p>"));
        let insert = "INSERT INTO article VALUES (?, ?, ?, ?, '2020-02-29', '', 'The Invented Post')";
        database.execute(insert, (id, url, headline, content)).unwrap();
    }
}

/// The report's pairs, as the query's heading, the match's and the score.
fn pairs(report: &str) -> Vec<(String, String, f64)> {
    let data = data(report);
    let heading = |index: &Value| {
        let document = &data["documents"][index.as_u64().unwrap() as usize];
        document["title"].as_str().or(document["id"].as_str()).unwrap().to_owned()
    };
    let pair = |(at, pair): (usize, &Value)| {
        (
            heading(&pair["documents"][0]),
            heading(&pair["documents"][1]),
            column(&data, "pairs", "score")[at].as_f64().unwrap(),
        )
    };
    data["pairs"].as_array().unwrap().iter().enumerate().map(pair).collect()
}

fn pair(query: &str, matched: &str, score: f64) -> (String, String, f64) {
    (query.to_owned(), matched.to_owned(), score)
}

fn two_databases() -> Scratch {
    let scratch = Scratch::new();
    let sources = [
        (1, "https://a.example/1", "Source", story(0..200)),
        (2, "https://a.example/2", "Crawled twice", story(1000..1200)),
        (3, "", "Short source", story(2000..2099)),
        (4, "", "No address", story(3000..3200)),
    ];
    let copies = [
        (1, "https://b.example/1", "Copy", story(50..152)),
        (2, "https://a.example/2", "Crawled again", story(1000..1200)),
        (3, "", "Long copy", story(2000..2102)),
        (4, "", "Part copy", story(3153..3255)),
        (5, "", "Short copy", story(0..99)),
    ];
    database(&scratch, "a.db", &sources);
    database(&scratch, "b.db", &copies);
    scratch
}

#[test]
fn a_copy_with_its_sources_id_is_found_and_the_databases_stay_as_they_were() {
    let scratch = two_databases();
    let state = || scratch.ok("cksum *; ls -A").stdout;
    let before = state();
    let run = scratch.ok("steno-similar -m 0.5 -v a.db b.db").says(&["indexed 3 documents", "found 1 pair"]);
    assert_eq!(pairs(&run.stdout), [pair("Copy", "Source", 1.0)]);
    for shown in ["href=\"https://b.example/1\"", "The Invented Post", "2020-02-29"] {
        assert!(run.stdout.contains(shown), "{shown}");
    }
    assert!(!run.stdout.contains("track()"));
    assert_eq!(state(), before);
}

#[test]
fn flags_have_stenos_defaults_and_spellings() {
    let scratch = two_databases();
    let found = |flags: &str| pairs(&scratch.ok(&format!("steno-similar {flags} a.db b.db")).stdout);
    let whole = pair("Copy", "Source", 1.0);
    assert_eq!(found(""), [whole.clone(), pair("Part copy", "No address", 0.45)]);
    assert_eq!(
        found("-m=0.5 -s=99 -n=3 -l=en"),
        [whole.clone(), pair("Short copy", "Source", 1.0), pair("Long copy", "Short source", 0.97)]
    );
    assert_eq!(found("-n 1 -m 0.46"), [whole, pair("Part copy", "No address", 47.0 / 102.0)]);
    assert_eq!(found("-s 1000"), []);
}

#[test]
fn nothing_is_matched_with_itself() {
    let scratch = Scratch::new();
    database(&scratch, "a.db", &[(1, "", "Whole", story(0..402)), (2, "", "Part", story(0..102))]);
    assert_eq!(
        pairs(&scratch.ok("ln -s a.db link.db; steno-similar a.db link.db").stdout),
        [pair("Part", "Whole", 1.0)]
    );
    scratch.write("in/whole.txt", story(0..402)).write("in/part.txt", story(0..102));
    for (operands, part) in [("in in/", "in/part.txt"), ("in in/part.txt", "part.txt")] {
        let report = scratch.ok(&format!("steno-similar {operands}")).stdout;
        assert_eq!(pairs(&report), [pair(part, "in/whole.txt", 1.0)]);
    }
}

#[test]
fn either_operand_may_be_another_kind_of_source() {
    let scratch = two_databases();
    scratch.write("new.csv", format!("ID;title;Text\n1;Pasted;{}\n", story(0..150)));
    assert_eq!(pairs(&scratch.ok("steno-similar a.db new.csv").stdout), [pair("Pasted", "Source", 1.0)]);
    scratch.fails("steno-similar a.db gone.db", 1, &["gone.db: No such file"]);
    scratch.fails("steno-similar a.db b.db -o b.db", 2, &["both an input and the output"]);
    assert!(!scratch.path("gone.db").exists());
}

#[test]
fn dates_are_read_by_the_given_format() {
    let scratch = Scratch::new();
    for (name, date) in [("old.jsonl", "05/04/2024"), ("new.jsonl", "03/05/2024")] {
        scratch.write(name, serde_json::json!({"id": name, "date": date, "text": story(0..120)}).to_string());
    }
    scratch.ok("steno-similar old.jsonl new.jsonl").says(&["--date-format"]);
    assert_eq!(
        data(&scratch.ok("steno-similar old.jsonl new.jsonl --date-format %d/%m/%Y").stdout)["pairs"][0]["earlier"],
        1
    );
}
