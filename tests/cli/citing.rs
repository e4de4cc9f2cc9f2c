//! The lines and pages of passages, and the tables of `reprints`.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::align::lines;
use crate::prose::{number, prose};
use crate::support::Scratch;

/// The rows of a table, as objects of strings.
fn rows(table: &str, delimiter: u8) -> Vec<Value> {
    let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_reader(table.as_bytes());
    let header = reader.headers().unwrap().clone();
    reader.records().map(|row| Value::from_iter(header.iter().zip(&row.unwrap()))).collect()
}

#[test]
fn lines_and_pages_equal_a_count_of_the_breaks_before_the_passage() {
    let (mut random, scratch) = (Rng::with_seed(1), Scratch::new());
    let copied = Vec::from_iter((0..12).map(|_| prose(&mut random, 20)));
    let mut text = |breaks: &[&str], pieces: &[String]| {
        let mut piece = |piece| {
            let [before, after] = [(); 2].map(|()| random.choice(breaks).unwrap());
            format!("é😀 {}{before}{piece}{after}", prose(&mut random, 60))
        };
        pieces.iter().map(&mut piece).collect::<String>()
    };
    let texts = [text(&["\n", "\r\n\r\n", " "], &copied), text(&["\n", "\x0c", "\x0c\x0c\n", "\n\x0c"], &copied)];
    scratch.write_texts("docs", &texts);
    // The second line makes each text the query in turn.
    for line in ["passages --self --excerpts docs", "passages --skip-same-id --excerpts docs docs"] {
        for pair in scratch.records(line) {
            assert_eq!(pair["passages"].as_array().unwrap().len(), copied.len());
            for (passage, side) in
                pair["passages"].as_array().unwrap().iter().flat_map(|one| [(one, "query"), (one, "match")])
            {
                let (text, field) = (&texts[number(&pair[side]) - 1], |name| &passage[format!("{side}_{name}")]);
                let counted = |mark| 1 + text.chars().take(number(field("start"))).filter(|&char| char == mark).count();
                assert_eq!(field("line"), counted('\n'));
                assert_eq!(field("page"), &json!(text.contains('\x0c').then(|| counted('\x0c'))));
            }
        }
    }
    assert!(!scratch.ok("passages --self docs").stdout.contains("_line"));
}

#[test]
fn a_table_has_page_columns_though_its_first_row_has_no_pages() {
    let (mut random, scratch) = (Rng::with_seed(2), Scratch::new());
    let [a, b] = [20, 20].map(|words| prose(&mut random, words));
    let across_pages = b.replacen(' ', "\x0c\n", 1);
    scratch.write_texts("sources", &[a.clone(), format!("Title\x0c\n\nIndex\x0c\n\n{across_pages}")]);
    let run = scratch.write_texts("queries", &[&a, &b]).ok("passages sources queries --format csv");
    let rows = rows(&run.stdout, b',');
    let cited = |row: &Value| ["query_line", "match_line", "query_page", "match_page"].map(|name| row[name].clone());
    assert_eq!(Vec::from_iter(rows.iter().map(cited)), [["1", "1", "", ""], ["1", "5", "", "3"]]);
    assert_eq!((&rows[1]["match_text"], &*run.stderr), (&json!(across_pages), ""));
    scratch.fails("passages sources queries --format csv --fields page", 2, &["query_page"]);
}

#[test]
fn reprints_are_a_table_with_every_field_and_no_formula() {
    let (text, scratch) = (prose(&mut Rng::with_seed(3), 40), Scratch::new());
    scratch.write("docs", lines(&[json!({"id": "a", "text": text}), json!({"id": "b", "text": text, "by": "=1+1"})]));
    let row = |id, by| json!({"id": id, "cluster": "1", "size": "2", "start": "0", "end": text.len().to_string(), "text": text, "by": by});
    for (line, delimiter) in [
        ("reprints docs --format csv", b','),
        ("reprints docs --format tsv | cat", b'\t'),
        ("reprints docs -o x.csv && cat x.csv", b','),
        ("reprints docs --format tsv -o x.txt && cat x.txt", b'\t'),
    ] {
        assert_eq!(rows(&scratch.ok(line).stdout, delimiter), [row("a", ""), row("b", "'=1+1")], "{line}");
    }
    scratch.fails("reprints docs --format jsonl -o y.csv", 2, &["--format jsonl"]);
    scratch.fails("reprints docs --format csv -o y.jsonl", 2, &["--format"]);
}
