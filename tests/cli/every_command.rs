//! What every command promises about input, output and failure.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::Scratch;

const LINES: [&str; 2] =
    [r#"{"id":"a","text":"Café \"foxes\" ran}"}"#, r#"{"id":"b","m":{"k":[1,{}]},"text":"Ёж 😀"}"#];

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

#[test]
fn json_lines_as_people_save_them_give_the_same_result() {
    let scratch = Scratch::new();
    let [a, b] = LINES.map(|line| format!("{line}\n"));
    let clean = format!("{a}{b}");
    let expected = scratch.write("docs", &clean).records("ngrams docs");
    let values = LINES.map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect();
    let forms: [Vec<u8>; 11] = [
        format!("\u{feff}{a}\u{feff}{b}").into(),
        clean.replace('\n', "\r\n").into(),
        format!("\n \t\n{a}\n\n{b}\n").into(),
        clean.trim_end().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        format!("[{}]", LINES.join(", ")).into(),
        serde_json::to_vec_pretty(&values).unwrap(),
        format!("{:#}\n{:#}", values[0], values[1]).replace('\n', "\r\n").into(),
        [gzip(&a), gzip(&b)].concat(),
        [zstd(&a), zstd(&b)].concat(),
    ];
    for form in forms {
        scratch.write("form", &form);
        for line in ["ngrams form", "cat form | ngrams -j 1"] {
            assert_eq!(scratch.records(line), expected, "{}", String::from_utf8_lossy(&form));
        }
    }
}

#[test]
fn other_fields_pass_through_untouched() {
    let scratch = Scratch::new();
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let line = format!(
        r#"{{"id":9007199254740993,"text":"ok \ud83d","a":[NaN, -Infinity, 1E400, -0],"\u0062":"\udc00","d":{deep}}}"#
    );
    scratch.write("docs", &line);
    assert!(scratch.ok("normalise docs | ngrams | index-build | index-info --docs").stdout == line + "\n");
}

#[test]
fn bad_input_is_named_with_its_line_and_cause() {
    let scratch = Scratch::new();
    let good = format!("{}\n", LINES[0]);
    let cut = |bytes: Vec<u8>| bytes[..bytes.len() - 5].to_vec();
    for (bytes, words) in [
        (format!("{good}{{'id': 1}}\n").into_bytes(), ["bad:2", "double quotes"]),
        (format!("{good}\n{{\"text\":\"a\tb\"}}").into(), ["bad:3", "control characters"]),
        (format!("{}{good}", LINES[0]).into(), ["bad:1", "a line break"]),
        (format!("{good}[1]\n").into(), ["bad:2", "a JSON object"]),
        (format!("{good}{{\"id\":true}}\n").into(), ["bad:2", "\"id\" is true"]),
        (format!("[{good}").into(), ["bad:2", "cut short"]),
        (b"{\"text\":\"caf\xe9\"}".into(), ["bad:1", "not UTF-8"]),
        (good.encode_utf16().flat_map(u16::to_le_bytes).collect(), ["bad:1", "UTF-16"]),
        (cut(gzip(&good)), ["bad:", "gzip data is cut off"]),
        (cut(zstd(&good)), ["bad", "zstd data is cut off"]),
        (b"id,text\n1,fox\n".into(), ["bad:1", "`ingest bad`"]),
        (b"%PDF-1.7\n".into(), ["PDF", "`ingest bad`"]),
        (format!("{good}{{\"text\":\"{}\"}}\n", "x".repeat(2000)).into(), ["bad:2", "--max-record"]),
    ] {
        scratch.write("bad", bytes);
        // The others read such files themselves.
        let commands = if words[1].contains("ingest") { 1 } else { 4 };
        for command in &["normalise", "index-build", "dedup", "query --self"][..commands] {
            scratch.fails(&format!("{command} --max-record 1K bad"), 1, &words);
        }
    }
    scratch.fails("normalise .", 1, &["folder", "`ingest .`"]);
    scratch.fails("normalise absent", 1, &["normalise: absent: No such file"]);
    scratch.write("cut.gz", cut(gzip(&good))).fails("normalise --skip-bad cut.gz", 1, &["cut off"]);
    scratch.write("table", "a,b\n1,2\n").fails("normalise --skip-bad table", 1, &["ingest table"]);
}

#[test]
fn a_file_s_text_cannot_steer_the_terminal() {
    let scratch = Scratch::new();
    let run = scratch.write("bad", "{\"a\":\u{1b}[2J}").fails("normalise bad", 1, &["\\u{1b}"]);
    assert!(!run.stderr.contains('\u{1b}'));
}

#[test]
fn failure_is_marked_only_in_json_lines_that_go_to_a_pipe() {
    let scratch = Scratch::new();
    for (line, marked) in [
        ("normalise absent", true),
        ("normalise --wrong", true),
        ("dedup --format csv --dropped why absent", true),
        ("normalise absent > out; cat out", false),
        ("normalise absent -qo out", false),
        ("query --format=csv absent", false),
        ("index-build absent", false),
    ] {
        assert_eq!(scratch.run(line).stdout.starts_with("{\"_retold_error\":"), marked, "{line}");
    }
}

#[test]
fn an_output_is_never_an_input_and_a_failed_run_leaves_it() {
    let scratch = Scratch::with_sample();
    let before = scratch.read("docs.jsonl");
    scratch.ok("ln -s docs.jsonl link");
    for line in ["normalise docs.jsonl -o link", "dedup -o docs.jsonl < docs.jsonl", "ngrams docs.jsonl >> docs.jsonl"]
    {
        scratch.fails(line, 2, &["both an input and the output"]);
    }
    scratch.fails("normalise -o docs.jsonl new.jsonl README.md", 1, &["README.md:1"]);
    assert_eq!(scratch.read("docs.jsonl"), before);
    scratch.ok("normalise -o /dev/null new.jsonl && test -c /dev/null && normalise -o link new.jsonl && test -L link");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &vec!["red fox"; 400]);
    for line in ["query -q --self docs", "(yes '{\"text\":\"fox\"}' || true) | normalise | ngrams"] {
        let run = scratch.ok(&format!("{line} | head -1"));
        assert_eq!((run.stdout.lines().count(), &*run.stderr), (1, ""));
    }
}

#[test]
fn a_filter_answers_while_its_input_stays_open() {
    let scratch = Scratch::new();
    scratch.write("docs", LINES[0]);
    for line in ["normalise -j 1", "ngrams -j 3", "query docs", "dedup --annotate --against docs"] {
        let mut command = scratch.command(line);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let mut answers = BufReader::new(output).lines();
        for (question, answer) in [(LINES[0], "\"a\""), (LINES[0], "\"a\""), ("{bad}", "_retold_error")] {
            writeln!(input, "{question}").unwrap();
            assert!(answers.next().unwrap().unwrap().contains(answer), "{line}");
        }
        assert_eq!(child.wait().unwrap().code(), Some(1));
    }
}

#[test]
fn a_mistyped_name_is_reported_before_any_input_is_read() {
    let scratch = Scratch::new();
    scratch.write("bad", "not JSON\n");
    for line in
        ["dedup bad --ignore typo", "dedup --against bad typo", "query bad typo", "query --self bad --ignore typo"]
    {
        scratch.fails(line, 1, &["typo"]);
    }
}

#[test]
fn text_may_stand_in_several_places() {
    let scratch = Scratch::new();
    scratch.write("chat", r#"{"title":"Red","messages":[{"content":"fox\n"},{"content":null},{},{"content":"ran"}]}"#);
    let flags = "--text-field title --text-field 'messages[].content'";
    assert_eq!(scratch.records(&format!("normalise -l none {flags} chat | ngrams"))[0]["ngrams"][0], "red fox ran");
    let pair =
        &scratch.records(&format!("index-build {flags} -o idx chat && query {flags} --with-docs idx chat | align"))[0];
    assert_eq!(pair["passages"][0]["match_end"], "Red\n\nfox\n\n\nran".len());
    scratch
        .ok("dedup --text-field title --text-field boddy chat")
        .says(&["warning: no record has the field \"boddy\""]);
    scratch.fails("dedup --text-field 'messages[]' chat", 1, &["chat:1", "an object, not a string"]);
}

#[test]
fn an_output_is_compressed_if_its_name_says_so() {
    let scratch = Scratch::with_sample();
    scratch.ok("dedup docs.jsonl > plain; dedup docs.jsonl -o out.gz; dedup docs.jsonl -o out.zst; gzip -d < out.gz | cmp - plain");
    assert_eq!(zstd::decode_all(&scratch.read("out.zst")[..]).unwrap(), scratch.read("plain"));
    scratch.ok("index-build -o index.gz docs.jsonl && index-info --verify index.gz");
}

#[test]
fn a_search_that_finds_nothing_says_so() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &["red fox", "blue hen"]).ok("query --self docs").says(&["found no pair", "lower -m"]);
}

#[test]
fn shards_that_are_read_ahead_keep_their_order_and_their_faults() {
    let (scratch, mut all) = (Scratch::new(), String::new());
    for shard in 0..12 {
        let lines: String = (0..shard * 900).map(|line| format!("{{\"text\":\"s{shard} line {line}\"}}\n")).collect();
        let (end, bytes) = if shard % 3 == 0 { ("zst", zstd(&lines)) } else { ("gz", gzip(&lines)) };
        scratch.write(&format!("shards/{shard:02}.jsonl.{end}"), bytes);
        all += &lines;
    }
    let expected = scratch.write("all", all).ok("normalise -j 1 all").stdout;
    assert!(scratch.ok("normalise -j 5 shards/*").stdout == expected);
    scratch.ok("truncate -s -9 shards/07.jsonl.gz; truncate -s 20 shards/08.jsonl.gz");
    let [one, many] =
        [1, 5].map(|threads| scratch.fails(&format!("normalise -j {threads} shards/*"), 1, &["07.jsonl.gz"]));
    assert!(one.stdout == many.stdout && one.stderr == many.stderr && many.stdout.contains("s6 line 5399"));
}
