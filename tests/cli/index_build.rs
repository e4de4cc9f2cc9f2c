//! `index-build`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};

use crate::brute;
use crate::support::Scratch;

fn documents(scratch: &Scratch, index: &str) -> u64 {
    scratch.records(&format!("index-info --verify {index}"))[0]["documents"].as_u64().unwrap()
}

fn start(scratch: &Scratch, line: &str) -> Child {
    let mut command = scratch.command(&format!("exec {line}"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Returns once the child has opened its files and is reading, since no pipe holds this much.
fn feed_until_reading(child: &mut Child) {
    let line = format!("{{\"text\":\"\"{}}}\n", " ".repeat(1 << 20));
    child.stdin.as_mut().unwrap().write_all(line.repeat(3).as_bytes()).unwrap();
}

#[test]
fn the_bytes_depend_only_on_the_documents() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(4));
    for count in [3, 40, 300, 8000] {
        let texts = brute::random_texts(&mut random, count);
        let split = random.usize(1..count);
        scratch.write_texts("a", &texts[..split]).write_texts("b", &texts[split..]);
        scratch.ok("index-build -j 1 a b > one.idx");
        assert_eq!(documents(&scratch, "one.idx"), count as u64);
        for line in [
            "cat a b | normalise | ngrams | index-build -j 4",
            "index-build --memory 1M -j 3 a b",
            "index-build -o all.idx a && index-build -o all.idx all.idx b && index-build all.idx",
            "index-build <(index-build a) <(normalise a b | tail -n $(wc -l < b) | index-build)",
        ] {
            scratch.ok(&format!("({line}) | cmp - one.idx"));
        }
    }
}

#[test]
fn repeated_ids_are_kept_skipped_or_refused() {
    let scratch = Scratch::new();
    scratch
        .write("a", "{\"id\":1,\"text\":\"fox\"}\n")
        .write("b", "{\"id\":2,\"text\":\"hen\"}\n{\"id\":\"1\",\"text\":\"owl\"}\n");
    scratch.ok("index-build -o keep.idx a b").says(&["warning", "\"1\" in b:2"]);
    assert_eq!(documents(&scratch, "keep.idx"), 3);
    scratch.fails("index-build --on-duplicate error a b", 1, &["b:2", "\"1\""]);
    scratch.ok("index-build --on-duplicate skip -o skip.idx keep.idx keep.idx b").says(&["skipped 6"]);
    assert_eq!(documents(&scratch, "skip.idx"), 2);
    assert_eq!(scratch.ok("query skip.idx b").stdout.lines().count(), 1);
}

#[test]
fn records_are_never_dropped_unasked_by_a_merge() {
    let scratch = Scratch::with_sample();
    scratch.ok("index-build --no-docs -o bare.idx docs.jsonl && index-build -o full.idx new.jsonl");
    scratch.fails("index-build bare.idx full.idx", 1, &["add --no-docs"]);
    scratch.ok("index-build -o bare.idx bare.idx new.jsonl").says(&["no records either"]);
    assert_eq!(documents(&scratch, "bare.idx"), 12);
}

#[test]
fn a_failure_leaves_the_old_index_and_nothing_else() {
    let scratch = Scratch::with_sample();
    scratch.ok("index-build -o docs.idx docs.jsonl; (cat docs.jsonl; echo '{\"text\":'; cat new.jsonl) > broken");
    let state = || (scratch.read("docs.idx"), scratch.read("docs.jsonl"), scratch.ok("ls -A").stdout);
    let before = state();
    let stages = "| normalise | ngrams --skip-bad | index-build --skip-bad -o docs.idx";
    scratch.fails(
        &format!("set +o pipefail; cat broken {stages}"),
        1,
        &["index-build: ", "standard input:7", "cut short"],
    );
    scratch.fails(&format!("set +o pipefail; true {stages}"), 1, &["no documents"]);
    scratch.fails(
        "set +o pipefail; normalise --wrong docs.jsonl | index-build --allow-empty -o docs.idx",
        1,
        &["earlier stage"],
    );
    scratch.fails("index-build -o docs.jsonl docs.jsonl", 2, &["not an index"]);
    scratch.fails("index-build -o docs.jsonl new.jsonl", 2, &["not an index"]);
    scratch.fails("index-build docs.idx >> docs.idx", 2, &["both an input and the output"]);
    // A file size limit fails a write just as a full disk does.
    scratch.fails("trap '' XFSZ; ulimit -f 1; index-build -o docs.idx new.jsonl", 1, &["cannot write docs.idx"]);
    scratch.fails("index-build -o absent/docs.idx new.jsonl", 1, &["cannot write absent/docs.idx"]);
    scratch.fails("index-build --temp-dir absent -o docs.idx new.jsonl", 1, &["temporary file in absent"]);
    let mut killed = start(&scratch, "index-build --memory 1M --temp-dir . -o docs.idx docs.idx -");
    feed_until_reading(&mut killed);
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert!(state() == before);

    scratch.ok("chmod 640 docs.idx; index-build --allow-empty -o docs.idx; ls -l docs.idx | grep -e -rw-r-----");
    assert_eq!(documents(&scratch, "docs.idx"), 0);
    assert_eq!(scratch.ok("query docs.idx new.jsonl; query --self docs.idx").stdout, "");
}

#[test]
fn a_second_append_waits_for_the_first() {
    let scratch = Scratch::with_sample();
    scratch.ok("index-build -o all.idx docs.jsonl");
    let mut first = start(&scratch, "index-build -o all.idx all.idx -");
    feed_until_reading(&mut first);
    let mut second = start(&scratch, "index-build -o all.idx all.idx new.jsonl");
    let mut note = String::new();
    BufReader::new(second.stderr.as_mut().unwrap()).read_line(&mut note).unwrap();
    assert!(note.contains("waiting"), "{note}");
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    assert_eq!(documents(&scratch, "all.idx"), 6 + 3 + 6);
}

#[test]
fn a_running_query_finishes_on_the_old_index() {
    let scratch = Scratch::with_sample();
    let expected = scratch.ok("index-build -o docs.idx docs.jsonl; query --with-docs docs.idx new.jsonl").stdout;
    let mut query = start(&scratch, "query --with-docs docs.idx");
    feed_until_reading(&mut query);
    scratch.ok("index-build -o docs.idx prompt.jsonl");
    query.stdin.take().unwrap().write_all(&scratch.read("new.jsonl")).unwrap();
    let mut found = String::new();
    query.stdout.take().unwrap().read_to_string(&mut found).unwrap();
    assert!(query.wait().unwrap().success() && !found.is_empty() && found == expected);
}
