//! Appends to an index: their answers, and what survives a failure.

use std::os::unix::fs::MetadataExt;

use fastrand::Rng;

use crate::brute;
use crate::prose::prose;
use crate::support::Scratch;

fn inode(scratch: &Scratch, name: &str) -> u64 {
    scratch.path(name).metadata().unwrap().ino()
}

fn documents(scratch: &Scratch, index: &str) -> u64 {
    scratch.records(&format!("index-info --verify {index}"))[0]["documents"].as_u64().unwrap()
}

#[test]
fn a_grown_index_answers_as_a_new_index_and_as_the_documents_do() {
    let (mut random, scratch) = (Rng::with_seed(1), Scratch::new());
    let texts = brute::random_texts(&mut random, 210);
    scratch.write_texts("docs", &texts).write_texts("new", &texts[100..130]);
    scratch.ok("index-build -o one docs; split -l 3 docs day; index-build -o grown dayaa; rm dayaa");
    let inodes =
        scratch.ok("for day in day*; do index-build -o grown grown $day; stat -c %i grown; done | uniq").stdout;
    // Most appends are in place, and a few copy the live segments to a new file.
    assert!((2..20).contains(&inodes.lines().count()), "{inodes}");
    let figures = |index: &str| scratch.records(&format!("index-info --verify --top 5 {index}")).remove(0);
    let (grown, one) = (figures("grown"), figures("one"));
    assert!((2..16).contains(&grown["segments"].as_u64().unwrap()), "{grown}");
    for name in ["documents", "ngrams", "postings", "words", "short_documents", "top"] {
        assert_eq!(grown[name], one[name], "{name}");
    }
    for line in [
        "query -m 0.2 --with-docs INDEX new",
        "query --self --max-df 9 INDEX",
        "passages --min-run 6 --excerpts --max-sources 3 INDEX new",
        "passages --self --totals --min-run 8 INDEX",
        "passages --self --max-df 4 --ocr INDEX",
        "reprints --min-run 8 INDEX",
    ] {
        let [raw, one, grown] = ["docs", "one", "grown"].map(|index| scratch.ok(&line.replace("INDEX", index)).stdout);
        assert!(!raw.is_empty() && raw == one && raw == grown, "{line}");
    }
    scratch.ok("index-build -o grown grown; cmp grown one");
}

#[test]
fn an_append_knows_the_ids_that_came_before() {
    let scratch = Scratch::with_sample();
    scratch.ok("index-build -o all docs.jsonl; index-build -o all all new.jsonl");
    scratch.fails("index-build --on-duplicate error -o all all new.jsonl", 1, &["new.jsonl:1", "repeated"]);
    scratch.ok("index-build --on-duplicate skip -o all all new.jsonl docs.jsonl").says(&["skipped 12"]);
    assert_eq!(documents(&scratch, "all"), 12);
    scratch.ok("index-build -o all all docs.jsonl").says(&["kept 6"]);
}

#[test]
fn an_unfinished_append_is_no_part_of_the_index() {
    let scratch = Scratch::with_sample();
    scratch.ok("index-build -o old docs.jsonl; index-build -o old old prompt.jsonl; cp old new; index-build -o new new new.jsonl");
    let (old, new) = (scratch.read("old"), scratch.read("new"));
    let answer = || scratch.ok("passages --self all").stdout;
    let [old_answer, new_answer] = [&old, &new].map(|bytes| (scratch.write("all", bytes), answer()).1);
    assert_ne!(old_answer, new_answer);
    // A kill leaves the old header, and any part of the new segments.
    for end in (old.len() + 1..new.len()).step_by(2999).chain([new.len()]) {
        scratch.write("all", [&old[..], &new[old.len()..end]].concat());
        assert_eq!((answer(), documents(&scratch, "all")), (old_answer.clone(), 7));
        scratch.ok("index-build -o all all new.jsonl; cmp all new");
    }
    // A kill between the header's two slots leaves the new index.
    scratch.write("all", [&new[..32], &old[32..528], &new[528..]].concat());
    assert_eq!(answer(), new_answer);
    // Neither a copy that stops at the old manifest nor a damaged slot passes for the old index.
    scratch.write("all", &new[..old.len()]).fails("query all new.jsonl", 1, &["truncated"]);
    for at in [16, 24, 512, 520] {
        scratch.write("all", [&new[..at], &[new[at] ^ 1], &new[at + 1..]].concat());
        assert_eq!(answer(), new_answer);
        scratch.fails("index-info --verify all", 1, &["damaged"]);
    }
}

#[test]
fn a_full_disk_leaves_the_index_as_it_was() {
    let scratch = Scratch::with_sample();
    scratch.ok("index-build -o all docs.jsonl; touch -d 2001-01-01 all");
    let state = || (scratch.read("all"), scratch.path("all").metadata().unwrap().mtime(), scratch.ok("ls -A").stdout);
    let before = state();
    let limit = before.0.len() / 1024 + 2;
    scratch.fails(
        &format!("trap '' XFSZ; ulimit -f {limit}; index-build -o all all new.jsonl"),
        1,
        &["cannot write all"],
    );
    assert!(state() == before);
}

#[test]
fn a_hard_link_keeps_the_old_index_and_flags_drop_sections() {
    let scratch = Scratch::with_sample();
    scratch.ok("index-build -o all docs.jsonl; ln all backup; index-build -o all all new.jsonl");
    assert_eq!([documents(&scratch, "backup"), documents(&scratch, "all")], [6, 12]);
    let has_positions = || scratch.records("index-info all")[0]["has_positions"] == true;
    assert!(has_positions());
    scratch.ok("index-build --no-positions -o all all prompt.jsonl");
    let before = inode(&scratch, "all");
    scratch.ok("index-build -o all all prompt.jsonl");
    assert!(!has_positions() && inode(&scratch, "all") == before);
    scratch.ok("index-build --upgrade all -o all");
    assert!(has_positions() && documents(&scratch, "all") == 14);
}

#[test]
fn readers_and_writers_at_the_same_time_lose_nothing() {
    let (mut random, scratch) = (Rng::with_seed(2), Scratch::new());
    let first = prose(&mut random, 40);
    scratch.write_texts("first", &[&first]).ok("index-build -o all first");
    (0..3).for_each(|writer| _ = scratch.write_texts(&format!("new{writer}"), &[prose(&mut random, 40)]));
    let found = scratch.records(
        "for w in 0 1 2; do (for _ in $(seq 10); do index-build -q -o all all new$w || echo failed; done) & done
         for _ in $(seq 30); do passages all first || echo failed; done; wait",
    );
    assert!(found.len() == 30 && found.iter().all(|pair| pair["score"] == 1.0));
    assert_eq!(documents(&scratch, "all"), 31);
}
