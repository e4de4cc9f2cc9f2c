//! The `retold` program, and the short names that stand for it.

use crate::support::{Scratch, project};

#[test]
fn a_command_is_the_same_by_its_name_through_retold_and_through_a_link() {
    let scratch = Scratch::with_sample();
    let expected = scratch.ok("index-build docs.jsonl | index-info").stdout;
    assert!(expected.contains("\"documents\":6"));
    assert_eq!(scratch.ok("retold index-build docs.jsonl | retold index-info").stdout, expected);
    let linked = "ln -s \"$(command -v retold)\" index-build; ./index-build docs.jsonl | index-info";
    assert_eq!(scratch.ok(linked).stdout, expected);
    assert!(scratch.ok("retold dedup --help").stdout.contains("Usage: retold dedup"));
    scratch.fails("retold dedup -m 80", 2, &["dedup: ", "write 0.8"]);
}

#[test]
fn the_help_lists_every_command_and_a_wrong_name_gets_advice() {
    let scratch = Scratch::new();
    let (help, completions) = (scratch.ok("retold --help").stdout, scratch.ok("retold --completions bash").stdout);
    assert!(help.contains("Clean a dataset:\n  dedup "));
    for file in std::fs::read_dir(project("bin")).unwrap() {
        if let Some(name) = file.unwrap().file_name().to_str().unwrap().strip_suffix(".rs")
            && (cfg!(feature = "sources") || !["ingest", "extract-links", "steno-similar"].contains(&name))
        {
            assert!(help.contains(&format!("\n  {name} ")) && completions.contains(name), "{name}");
        }
    }
    scratch.fails("retold", 2, &["Clean a dataset:"]);
    scratch.fails("retold dedupe", 2, &["dedupe", "'dedup'"]);
}

#[test]
fn a_short_name_without_retold_beside_it_says_so() {
    Scratch::new().fails("cp \"$(command -v ngrams)\" .; ./ngrams", 1, &["ngrams: ", "same folder"]);
}
