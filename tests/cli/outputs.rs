//! A run's outputs: their formats, and that they appear together or not at all.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use crate::support::Scratch;

fn with_docs() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("docs.jsonl", "{\"text\":\"red, fox\"}\n{\"text\":\"red fox\"}\n{\"text\":\"=hen\",\"tags\":[1]}\n");
    scratch
}

#[test]
fn no_two_outputs_may_be_one_file() {
    let scratch = with_docs();
    for line in [
        "dedup --state x -o ./x",
        "dedup --state x --dropped x",
        "dedup --state x --out-dir x",
        "decontaminate --evals docs.jsonl --summary x --dropped x",
    ] {
        scratch.fails(&format!("{line} docs.jsonl"), 2, &["same file"]);
    }
    scratch.fails("dedup --state out/x --out-dir ./out docs.jsonl", 2, &["inside --out-dir"]);
    scratch.fails("dedup --state docs.jsonl docs.jsonl", 2, &["--state"]);
    assert_eq!(scratch.ok("ls -A").stdout, "docs.jsonl\n");
}

#[test]
fn an_output_that_fails_last_holds_back_the_others() {
    let scratch = with_docs();
    scratch.ok("ln -s /dev/full full.gz");
    for line in ["dedup --state seen --dropped why", "decontaminate --evals docs.jsonl --summary sum --dropped why"] {
        scratch.fails(&format!("{line} -o full.gz docs.jsonl"), 1, &["full.gz"]);
    }
    scratch.write_texts("many", &(0..3000).map(|at| format!("{at} {}", "-".repeat(1000))).collect::<Vec<_>>());
    scratch.fails("dedup --state seen many | head -1", 1, &["--state is unfinished"]);
    assert_eq!(scratch.ok("ls -A | xargs").stdout, "docs.jsonl full.gz many\n");
}

#[test]
fn a_signal_leaves_nothing_and_the_next_run_clears_what_a_kill_leaves() {
    let scratch = with_docs();
    let hidden = || scratch.ok("find . -path './.retold-*/content' | wc -l").stdout.trim().to_owned();
    for (signal, left) in [(libc::SIGTERM, "0"), (libc::SIGINT, "0"), (libc::SIGKILL, "2")] {
        // The run waits for ever on the pipe of --ignore, with its outputs open.
        let line = "exec env --default-signal dedup --state seen --out-dir out --dropped why --ignore - docs.jsonl";
        let mut run = scratch.command(line).stdin(Stdio::piped()).spawn().unwrap();
        let _pipe = run.stdin.take();
        while hidden() != "2" {
            assert!(run.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        scratch.ok(&format!("kill -{signal} {}", run.id()));
        assert_eq!((run.wait().unwrap().signal(), hidden()), (Some(signal), left.into()));
        assert_eq!(scratch.ok(if left == "0" { "ls -A" } else { "ls" }).stdout, "docs.jsonl\n");
    }
    assert_eq!(
        scratch.ok("dedup --state seen --out-dir out docs.jsonl; ls -A | xargs").stdout,
        "docs.jsonl out seen\n"
    );
}

#[test]
fn a_folder_that_cannot_be_replaced_is_filled() {
    let scratch = with_docs();
    let listed = scratch.ok("mkdir -p out/lost+found; dedup --out-dir out docs.jsonl; ls -A out | xargs");
    assert_eq!(listed.stdout, "docs.jsonl lost+found\n");
}

#[test]
fn a_name_decides_the_format_or_is_refused() {
    let scratch = with_docs();
    let written = |line: &str| scratch.ok(line).stdout;
    assert_eq!(written("dedup docs.jsonl -o x.csv; cat x.csv"), "text,tags\n\"red, fox\",\n'=hen,[1]\n");
    assert_eq!(written("dedup docs.jsonl -o x.TSV.gz; zcat x.TSV.gz"), "text\ttags\nred, fox\t\n'=hen\t[1]\n");
    let table = written("query --self --format csv docs.jsonl");
    assert_eq!(written("query --self docs.jsonl -o pairs.csv; cat pairs.csv"), table);
    for (name, signature) in [("x.jsonl.xz", &b"\xfd7zXZ"[..]), ("x.jsonl.bz2", b"BZh")] {
        assert_eq!(written(&format!("dedup docs.jsonl -o {name}; dedup {name}")), written("dedup docs.jsonl"));
        assert!(scratch.read(name).starts_with(signature));
    }
    for line in [
        "dedup -o y.xlsx",
        "dedup -o y.html",
        "query --self --format csv -o y.jsonl",
        "query --self --format jsonl -o y.csv",
        "render-diff -o y.csv",
    ] {
        scratch.fails(&format!("{line} docs.jsonl"), 2, &["name"]);
    }
    assert_eq!(written("find . -name 'y.*'"), "");
}
