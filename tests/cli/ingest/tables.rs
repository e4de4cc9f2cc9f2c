//! CSV, JSON, Parquet and SQLite.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use super::{column, gzip, utf16, windows_1252, with_fixtures};
use crate::support::Scratch;

#[test]
fn a_table_is_the_same_however_a_spreadsheet_saved_it() {
    let clean = "id,text,by\n007,\"Café, “chips”; \"\"tea\"\"\",Zoë\n008,\"Two\nlines\",\n";
    let with = |delimiter: &str| clean.replace(',', delimiter).replace(&format!("é{delimiter}"), "é,");
    let variants: [(&str, Vec<u8>); 16] = [
        ("clean.csv", clean.into()),
        ("semicolons.csv", with(";").into()),
        ("tabs.tsv", with("\t").into()),
        ("unicode.txt", utf16(&with("\t").replace('\n', "\r\n"))),
        ("marked.csv", format!("\u{feff}{clean}").into()),
        ("windows.csv", windows_1252(&with(";").replace('\n', "\r\n"))),
        ("mac.csv", clean.replace('\n', "\r").into()),
        ("title.csv", format!("Answers, term 2;;\nExported;today;\n;;\n{}", with(";")).into()),
        ("title-text.csv", format!("Text\n\n{clean}").into()),
        ("hint.csv", format!("sep=;\n{}", with(";")).into()),
        ("gaps.csv", format!("\n{}, ,\n", clean.replace("\n008", "\n,,\n\n008")).into()),
        ("header.csv", clean.replace("id,text,by", "ID, Text , by").into()),
        ("margin.csv", clean.replace("id,", ",id,").replace("\n00", ",,\n,00").into()),
        ("joined.csv", clean.replace("\n008", "\n\u{feff}id,text,by\n008").into()),
        ("typed.csv", with(", ").into()),
        ("unnamed", gzip(clean)),
    ];
    let expected = [
        json!({"id": "007", "text": "Café, “chips”; \"tea\"", "by": "Zoë"}),
        json!({"id": "008", "text": "Two\nlines", "by": ""}),
    ];
    let scratch = Scratch::new();
    for (name, bytes) in variants {
        assert_eq!(scratch.write(name, bytes).records(&format!("ingest {name}")), expected, "{name}");
    }
}

#[test]
fn whatever_a_csv_writer_quotes_comes_back() {
    let mut random = fastrand::Rng::with_seed(3);
    let scratch = Scratch::new();
    let mut expected = Vec::new();
    for file in 10..70 {
        let mut writer = csv::WriterBuilder::new().delimiter(b",;\t"[file % 3]).from_writer(Vec::new());
        writer.write_record(["text", "id"]).unwrap();
        for _ in 0..random.usize(1..6) {
            let pieces = ["a", "é", " ", ",", ";", "\t", "\"", "\n", "|", "text"];
            expected.push((0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>());
            writer.write_record([&expected[expected.len() - 1], "7"]).unwrap();
        }
        scratch.write(&format!("in/{file}.csv"), writer.into_inner().unwrap());
    }
    assert_eq!(column(&scratch.ok("ingest in").stdout, "text"), expected);
}

#[test]
fn unquoted_tables_keep_their_quotes_and_commas() {
    let scratch = Scratch::new();
    scratch.write("raw.tsv", "id\ttext\n1\t\"Go\", he said\n2\t\"Never\n").write("one.csv", "text\nYes, sir\nNo\n");
    let texts = column(&scratch.ok("ingest raw.tsv one.csv").stdout, "text");
    assert_eq!(texts, ["\"Go\", he said", "\"Never", "Yes, sir", "No"]);
}

#[test]
fn prose_that_looks_a_little_like_a_table_stays_a_text() {
    for text in ["Content\tPage\nPreface\t1\n", "Pictures, text, sound\nRed, green, blue\n"] {
        assert_eq!(Scratch::new().write("a.txt", text).records("ingest a.txt")[0]["text"], text);
    }
}

#[test]
fn the_text_column_is_evident_or_asked_for() {
    let scratch = Scratch::new();
    scratch.write("unclear.csv", "Term 2;;\nname;kind;answer\nAda;text;Yes\n").write("post.csv", "title,Body\nT,B\n");
    scratch.fails("ingest unclear.csv", 1, &["--text-field", r#""name", "kind", "answer""#]);
    scratch.fails("ingest --skip-bad --text-field essay unclear.csv", 1, &[r#"no column "essay""#, r#""answer""#]);
    scratch.fails("ingest --text-field answer --id-field key unclear.csv", 1, &[r#"no column "key""#]);
    assert_eq!(
        scratch.records("ingest --text-field Answer --id-field name unclear.csv"),
        [json!({"id": "Ada", "text": "Yes", "kind": "text"})]
    );
    assert_eq!(column(&scratch.ok("ingest post.csv").says(&[r#"taken from "Body""#]).stdout, "text"), ["B"]);
}

#[test]
fn no_column_is_lost_to_another_of_its_name() {
    let scratch = Scratch::new();
    scratch.write("a.csv", ",id,text,key,page,note,note\n0,1,old,k,<p>a<p>b,x,y\n");
    assert_eq!(
        scratch.records("ingest --id-field key --text-field page --html a.csv"),
        [
            json!({"id": "k", "text": "a\n\nb", "column_1": "0", "id_orig": "1", "text_orig": "old", "note": "x", "note_7": "y"})
        ]
    );
}

#[test]
fn a_bad_row_is_named_by_its_line_and_keeps_its_position() {
    let scratch = Scratch::new();
    scratch.write("a.csv", "text,by\r\n\"one\r\nmore\",x\r\n\r\ntwo, three,x\r\nfour,x\r\n");
    scratch.write("b.jsonl", "{\"text\":\"five\"}\n{oops}\n{\"text\":\"six\"}\n");
    let causes = ["a.csv:5: 3 cells under a header of 2", "b.jsonl:2: bad JSON"];
    scratch.fails("ingest a.csv b.jsonl", 1, &causes);
    let ids: Vec<_> = scratch.records("ingest --skip-bad a.csv b.jsonl").iter().map(|row| row["id"].clone()).collect();
    assert_eq!(ids, [1, 3, 4, 6]);
}

#[test]
fn a_quote_that_would_swallow_rows_is_an_error() {
    for rest in ["3,three\n", "3,say \"three\"\n"] {
        let scratch = Scratch::new();
        scratch.write("a.csv", format!("id,text\n1,one\n2,\"two\n{rest}"));
        let run = scratch.fails("ingest a.csv", 1, &["a.csv:3: a cell in this row starts with a quote"]);
        assert_eq!(column(&run.stdout, "text"), ["one"]);
    }
}

#[test]
fn json_keeps_its_other_fields_as_they_are() {
    let scratch = Scratch::new();
    let array = r#"[{"n":1.10}, {"id":9007199254740993,"post":{"body":"Café"},"x":NaN}]"#;
    scratch.write("a.json", windows_1252(array));
    assert_eq!(
        scratch.ok("ingest --text-field post.body < a.json").says(&["1 document had no text"]).stdout,
        "{\"id\":1,\"text\":\"\",\"n\":1.10}\n\
        {\"id\":9007199254740993,\"text\":\"Café\",\"post\":{\"body\":\"Café\"},\"x\":NaN}\n"
    );
    let run = scratch.fails("ingest a.json", 1, &["--text-field", r#""n", "id", "post", "x""#]);
    assert_eq!(column(&run.stdout, "id"), [""; 0]);
    scratch.write("cut.jsonl.gz", &gzip("{\"text\":\"a\"}\n".repeat(9_000))[..300]);
    scratch.fails("ingest cut.jsonl.gz", 1, &["cut off"]);
}

#[test]
fn ingest_and_the_other_commands_find_the_same_id_and_text_in_json() {
    let chat = |text: &str| json!([{"role": "user", "content": "Why?"}, {"role": "assistant", "content": text}]);
    type Layout<'a> = &'a dyn Fn(&str, &str) -> serde_json::Value;
    let layouts: [(&str, Layout); 12] = [
        ("", &|id, text| json!({"id": id, "text": text, "body": id})),
        ("", &|id, text| json!({"id": id, "body": text})),
        ("", &|id, text| json!({"ID": id, " Text ": text, "body": id})),
        ("", &|id, text| json!({"Id": id, "Full_Text": text})),
        ("", &|id, text| json!({"id": id, "content": text, "body": id})),
        ("", &|id, text| json!({"id": id, "content": [{"type": "text", "text": text}]})),
        ("", &|id, text| json!({"id": id, "messages": chat(text), "content": id, "text": null})),
        ("", &|id, text| json!({"id": id, "Instruction": "Say why.", "Output": text})),
        ("", &|id, text| if id == "a" { json!({"id": id, "text": text}) } else { json!({"id": id, "body": text}) }),
        ("--id-field k --text-field post.body", &|id, text| json!({"k": id, "id": 7, "post": {"body": text}})),
        ("--id-field m.k --text-field q --text-field a", &|id, text| json!({"m": {"k": id}, "q": "Why?", "a": text})),
        ("--text-field 'chat[role=assistant].content'", &|id, text| json!({"id": id, "chat": chat(text)})),
    ];
    let (scratch, ferry) = (Scratch::new(), "The ferry sails at noon on every working day");
    for (flags, layout) in layouts {
        let records =
            [("a", ferry), ("b", "Wild bees visit rooftop gardens"), ("c", ferry)].map(|(id, text)| layout(id, text));
        scratch.write("docs.jsonl", records.each_ref().map(|record| format!("{record}\n")).concat());
        let both = |command: &str| {
            let direct = scratch.records(&format!("{command} {flags} docs.jsonl"));
            assert_eq!(scratch.records(&format!("ingest {flags} docs.jsonl | {command}")), direct, "{}", records[0]);
            direct
        };
        let dropped = both("dedup -o kept.jsonl --dropped -");
        assert_eq!(Vec::from_iter(dropped.iter().map(|pair| [&pair["query"], &pair["match"]])), [["c", "a"]]);
        assert_eq!(both("cosine --emit").len(), 3);
        assert!(!both("dedup --spans 5 -o kept.jsonl --dropped -").is_empty());
    }
    for record in [r#"{"text":7}"#, r#"{"id":true,"text":"a"}"#, r#"{"body":"a","fulltext":"b"}"#, r#"{"title":"a"}"#] {
        scratch.write("bad.jsonl", record);
        assert_eq!(
            ["ingest", "dedup"].map(|command| scratch.run(&format!("{command} bad.jsonl")).code),
            [1, 1],
            "{record}"
        );
    }
}

#[test]
fn an_earlier_stages_failure_is_never_skipped() {
    let scratch = Scratch::new();
    scratch.write("a.txt", "Words");
    let line = "set +o pipefail; ingest a.txt gone.txt | ingest --skip-bad a.txt -";
    scratch.fails(line, 1, &["an earlier stage failed"]);
}

#[test]
fn parquet_rows_keep_their_types() {
    let scratch = with_fixtures();
    let first = json!({
        "id": "007", "text": "Café by the river.", "big": 9_007_199_254_740_993_u64, "seen": "2020-02-29T12:30:00Z",
        "day": "2020-02-29", "price": "1.50", "tags": ["a", "b"], "meta": {"note": "note 0"},
    });
    for source in ["snappy.parquet", "zstd.parquet", "< zstd.parquet"] {
        let rows = scratch.records(&format!("ingest {source}"));
        assert_eq!((rows.len(), &rows[0], &rows[1]["text"]), (3, &first, &json!("Two\nlines")));
    }
    let run = scratch.ok("ingest --text-field meta.note zstd.parquet");
    assert_eq!(column(&run.stdout, "text"), ["note 0", "note 1", "note 2"]);
}

#[test]
fn a_database_is_read_and_left_as_it_was() {
    let scratch = with_fixtures();
    let state = || scratch.ok("ls -A; cksum 'a?b#%41.db'").stdout;
    scratch.ok("mv notes.sqlite 'a?b#%41.db'");
    let before = state();
    let rows = scratch.records("ingest *.db");
    assert_eq!(
        rows[0],
        json!({"id": "007", "text": "Café by the river.", "big": 9_007_199_254_740_993_u64, "raw": "AP8="})
    );
    assert_eq!(scratch.records("ingest --table 'odd \"notes' *.db"), rows);
    assert_eq!(scratch.records("ingest --sql 'SELECT 5 AS id, 1.5 AS text' *.db"), [json!({"id": 5, "text": "1.5"})]);
    scratch.fails("ingest --table 'labels; DROP TABLE labels' *.db", 1, &["there is no table", r#"among "labels""#]);
    scratch.fails("ingest --text-field essay *.db", 1, &["--table"]);
    for query in ["DELETE FROM labels RETURNING name AS text", "VACUUM INTO \"copy\"", "ATTACH \"new\" AS new"] {
        scratch.fails(&format!("ingest --sql '{query}' *.db"), 1, &["only reads"]);
    }
    assert_eq!(state(), before);
}

#[test]
fn rows_still_in_a_databases_log_are_read() {
    let scratch = with_fixtures();
    let writer = rusqlite::Connection::open(scratch.path("notes.sqlite")).unwrap();
    writer.execute("INSERT INTO labels VALUES ('Just in')", []).unwrap();
    let run = scratch.ok("ingest --table labels --text-field name notes.sqlite");
    assert_eq!(column(&run.stdout, "text"), ["Just in"]);
}

#[test]
fn each_json_line_is_answered_before_the_next_is_sent() {
    let scratch = Scratch::new();
    for first in ["Short".into(), "é".repeat(9_000)] {
        let mut ingest = scratch.command("ingest -").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut output) =
            (ingest.stdin.take().unwrap(), BufReader::new(ingest.stdout.take().unwrap()).lines());
        for text in [first, "Café".into()] {
            writeln!(input, "{{\"text\":\"{text}\"}}").unwrap();
            assert_eq!(column(&output.next().unwrap().unwrap(), "text"), [text]);
        }
        drop(input);
        assert!(ingest.wait().unwrap().success());
    }
}

/// `id,text,by` with so many rows, whose texts are plain but for the given ones.
fn numbered_rows(rows: usize, odd: &[(usize, &str)]) -> (String, Vec<String>) {
    let text = |row| odd.iter().find(|(at, _)| *at == row).map_or("A plain row of an invented export", |odd| odd.1);
    let lines: String = (1..=rows).map(|row| format!("{row},{},Ada\n", text(row))).collect();
    (format!("id,text,by\n{lines}"), (1..=rows).map(|row| text(row).to_owned()).collect())
}

#[test]
fn two_stray_quotes_do_not_make_one_cell_of_the_rows_between_them() {
    let scratch = Scratch::new();
    for (closing, at) in [("A board of 12\"", 4), ("A board of 12\"", 60), ("A 5\" nail", 4)] {
        let (table, _) = numbered_rows(99, &[(3, "\"Never again"), (at, closing)]);
        for table in [table.replace("\n", "\ndoc-").trim_end_matches("doc-").to_owned(), table] {
            let run = scratch.write("a.csv", table).fails("ingest a.csv", 1, &["a.csv:4: a cell in this row starts"]);
            assert_eq!(column(&run.stdout, "id").len(), 2);
        }
    }
    let (table, _) = numbered_rows(9, &[(1, "\"Yes, quoted\""), (3, "\"Never again"), (6, "12\"")]);
    scratch.write("numbered.csv", table).fails("ingest numbered.csv", 1, &["numbered.csv:4: a cell"]);
    scratch.write("names.csv", "by,text\nAda,\"Never\nBob,again\nCy,twelve\"\n");
    scratch.ok("ingest names.csv").says(&["names.csv:2: a quoted cell takes in lines that look like rows"]);
}

#[test]
fn a_stray_quote_in_tab_separated_values_is_text_however_late_it_comes() {
    for (rows, closing) in [(30, "12\""), (40_000, "12\""), (40_000, "A 5\" nail"), (40_000, "None")] {
        let (table, texts) = numbered_rows(rows, &[(rows - 20, "\"Never again"), (rows - 10, closing)]);
        let run = Scratch::new().write("a.tsv", table.replace(',', "\t")).ok("ingest a.tsv");
        assert!(column(&run.stdout, "text") == texts, "{rows} {closing}");
    }
}

#[test]
fn cells_of_several_lines_are_not_taken_for_stray_quotes() {
    let scratch = Scratch::new();
    scratch.write("a.tsv", "id\ttext\n1\t\"Title\n\tIndented.\n\tAgain.\"\n");
    scratch.write("b.csv", "id,text\n1,\"Dear Ada\nWell, no\"\n2,\"It cost\n1,000 pounds\"\n");
    let texts = ["Title\n\tIndented.\n\tAgain.", "Dear Ada\nWell, no", "It cost\n1,000 pounds"];
    assert_eq!(column(&scratch.ok("ingest a.tsv b.csv").stdout, "text"), texts);
}

#[test]
fn a_path_passes_through_arrays_in_every_kind_of_table() {
    let chat = r#"[{"content":"Hello"},{"content":null},{"role":"tool"},{"content":"Goodbye"}]"#;
    let scratch = with_fixtures();
    scratch.write("a.jsonl", format!("{{\"messages\":{chat}}}\n"));
    scratch.write("a.csv", format!("id,Messages\n1,\"{}\"\n", chat.replace('"', "\"\"")));
    let database = rusqlite::Connection::open(scratch.path("a.db")).unwrap();
    database.execute("CREATE TABLE chats AS SELECT ? AS messages", [chat]).unwrap();
    let run = scratch.ok("ingest --text-field 'messages[].content' a.jsonl a.csv a.db nested.parquet");
    assert_eq!(column(&run.stdout, "text"), ["Hello\n\nGoodbye"; 4]);
    scratch.fails(
        "ingest --text-field messages a.jsonl",
        1,
        &[r#"record 1: "messages" is an array"#, "messages[].content"],
    );
}

#[test]
fn a_mistyped_path_is_an_error_and_gives_no_empty_documents() {
    let scratch = with_fixtures();
    scratch.write("a.jsonl", "{\"meta\":{\"note\":\"note 0\"}}\n".repeat(2_000));
    for file in ["zstd.parquet", "a.jsonl"] {
        let line = format!("ingest --skip-bad --text-field meta.nite {file}");
        let run = scratch.fails(&line, 1, &[r#"no row has "meta.nite""#, r#"{"note":"note 0"}"#]);
        assert_eq!(column(&run.stdout, "text"), [""; 0]);
    }
    scratch.ok("ingest --id-field meta.key zstd.parquet").says(&[r#"no row has "meta.key""#]);
}

#[test]
fn parquet_types_hold_at_any_depth() {
    let scratch = with_fixtures();
    let moment = "2020-02-29T12:30:00.000000001";
    let row = &scratch.records("ingest --text-field 'messages[].content' nested.parquet")[0];
    assert_eq!(row["log"], json!({"n": 1, "times": [format!("{moment}Z")], "local": {"start": moment}}));
    assert_eq!(row["clock"], "00:00:01.000000002");
    let rows = scratch.records("ingest interval.parquet");
    assert_eq!(rows, [json!({"id": 1, "text": "Words", "span": "P14M3DT4.5S", "spans": ["P0M1DT0S"]})]);
    assert_eq!(scratch.records("ingest brotli.parquet"), scratch.records("ingest zstd.parquet"));
}

#[test]
fn a_parquet_page_that_fails_its_checksum_is_refused() {
    let scratch = with_fixtures();
    let mut bytes = scratch.read("nested.parquet");
    let at = memchr::memmem::find(&bytes, b"Goodbye").unwrap();
    bytes[at] ^= 1;
    scratch.write("a.parquet", bytes).fails("ingest --text-field clock a.parquet", 1, &["checksum mismatch"]);
}

#[test]
fn a_database_is_read_as_it_stood_at_one_moment() {
    let scratch = Scratch::new();
    let write = |statements: &str| {
        rusqlite::Connection::open(scratch.path("live.db")).unwrap().execute_batch(statements).unwrap();
    };
    write(
        "PRAGMA journal_mode = WAL; CREATE TABLE posts AS
        WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 6000)
        SELECT id, printf('%.4000c', 'a') AS text FROM n",
    );
    // The full pipe holds the reader up part of the way through, while a writer comes and goes.
    let mut ingest = scratch.command("ingest -j 1 live.db").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(ingest.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.next().unwrap();
    write("DELETE FROM posts WHERE id > 10; INSERT INTO posts VALUES (0, 'New'); PRAGMA wal_checkpoint");
    assert_eq!(lines.filter(|line| line.ends_with("aaa\"}")).count(), 5_999);
    assert!(ingest.wait().unwrap().success());
    assert_eq!(scratch.records("ingest .").len(), 11);
}

#[test]
fn a_late_byte_in_another_character_set_fails_by_line() {
    let (table, _) = numbered_rows(40_000, &[(39_000, "Déjà vu")]);
    let scratch = Scratch::new();
    scratch.write("a.csv", windows_1252(&table)).fails(
        "ingest a.csv",
        1,
        &["a.csv:39001: this row is not UTF-8", "--encoding"],
    );
    assert_eq!(scratch.records("ingest --encoding cp1252 a.csv")[38_999]["text"], "Déjà vu");
}

#[test]
fn a_benchmark_without_a_header_loses_no_row_and_one_with_a_title_finds_its_header() {
    let questions = [
        "Why do invented tide mills stand still at neap tide?",
        "Which invented ferry sails first from the north pier?",
        "How many invented hives stand on the roof of the mill?",
    ];
    let scratch = Scratch::new();
    scratch.write("docs.jsonl", questions.map(|text| format!("{}\n", json!({"text": text}))).concat());
    let rows = format!("{};\n{};1\n{};2\n", questions[0], questions[1], questions[2]);
    for table in [rows.clone(), format!("Term 2\n\nAufgabe;Lösung\n{rows}")] {
        assert_eq!(
            scratch.write("quiz.csv", table).ok("decontaminate --evals quiz.csv docs.jsonl").says(&["3 items"]).stdout,
            ""
        );
    }
}
