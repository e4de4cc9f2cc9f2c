//! Runs that the system, or another program, cuts short.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use crate::support::Scratch;

/// Words that do not repeat, from the `first`.
fn distinct_words(first: usize, count: usize) -> String {
    (first..first + count).map(|at| format!("w{at} ")).collect()
}

#[test]
fn a_lack_of_memory_travels_down_the_pipe() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &["red fox ran".into(), "a b ".repeat(15_000_000)]);
    let run = scratch.fails("(ulimit -d 60000; ngrams -j 1 -l none docs) | index-build -o all.idx", 1, &[]);
    run.says(&["index-build: ", "an earlier stage failed", "memory"]);
    assert!(!scratch.path("all.idx").exists());
}

#[test]
fn an_index_that_is_written_over_in_use_fails_the_pipeline() {
    let scratch = Scratch::new();
    let texts: Vec<_> = (0..300).map(|at| distinct_words(at * 50, 50)).collect();
    scratch.write_texts("docs", &texts).write_texts("other", &texts[1..]);
    for damage in [": > docs.idx", "cp other.idx docs.idx"] {
        scratch.ok("rm -f docs.idx; index-build -o docs.idx docs; index-build -o other.idx other");
        let mut command = scratch.command("query -j 1 docs.idx");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        let mut answers = String::new();
        writeln!(input, "{{\"text\":\"{}\"}}", texts[0]).unwrap();
        output.read_line(&mut answers).unwrap();
        scratch.ok(damage);
        writeln!(input, "{{\"text\":\"{}\"}}", texts[299]).unwrap();
        drop(input);
        output.read_to_string(&mut answers).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(1), "{damage}");
        assert!(answers.lines().last().unwrap().starts_with("{\"_retold_error\":"), "{damage}: {answers}");
    }
}

#[test]
fn a_lock_on_the_folder_does_not_stop_a_build() {
    let scratch = Scratch::with_sample();
    scratch.ok("mkdir out && for _ in 1 2; do timeout 60 flock out index-build -o out/x.idx docs.jsonl; done");
    assert_eq!(scratch.ok("ls -A out").stdout, "x.idx\n");
}

#[test]
fn a_temporary_file_that_cannot_grow_is_an_error() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &(0..2000).map(|at| distinct_words(at / 2 * 200, 200)).collect::<Vec<_>>());
    for command in ["index-build", "dedup", "query --self"] {
        let line = format!("trap '' XFSZ; ulimit -f 100; {command} -l none --memory 1M docs | cat > /dev/null");
        scratch.fails(&line, 1, &["temporary", "too large"]);
    }
}

#[test]
fn a_file_s_name_cannot_forge_a_message() {
    let run = Scratch::new().fails(r"normalise $'absent\nnormalise: all is well'", 1, &["absent\\nnormalise"]);
    assert_eq!(run.stderr.lines().count(), 1);
}

#[test]
fn the_longest_legal_name_can_be_written_and_replaced() {
    let (scratch, name) = (Scratch::with_sample(), "n".repeat(255));
    scratch.ok(&format!("for _ in 1 2; do dedup docs.jsonl -o {name}; done; dedup docs.jsonl | cmp - {name}"));
}
