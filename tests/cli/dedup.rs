//! `dedup`.

use serde_json::{Value, json};

use crate::brute;
use crate::support::Scratch;

#[test]
fn it_equals_the_naive_greedy_loop() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(3));
    let mut dropped_seen = 0;
    for round in 0..48 {
        let texts = brute::random_texts(&mut random, 120);
        scratch.write_texts("docs", &texts).write_texts("footer", &texts[..1]);
        let (measure, keep) = (["jaccard", "containment", "cosine"][round % 3], ["first", "longest"][round % 2]);
        let (recipe, threshold) = (format!("-l none -n {}", random.u8(1..4)), brute::random_threshold(&mut random));
        let all = brute::sets(&scratch, &format!("{recipe} docs"));
        let (boilerplate, removed) = match random.u8(..4) {
            0 => ("--ignore footer", all[0].ngrams.clone()),
            1 => ("--max-df 0.2", brute::widespread(&all, 0.2)),
            _ => ("", Default::default()),
        };
        let sets = brute::without(&all, &removed);
        let mut order: Vec<usize> = (0..texts.len()).collect();
        if keep == "longest" {
            order.sort_by_key(|&at| std::cmp::Reverse(texts[at].len()));
        }
        let mut kept = std::collections::BTreeSet::<usize>::new();
        let mut reasons = vec![None; texts.len()];
        for at in order {
            reasons[at] =
                brute::pairs(&sets[at], kept.iter().map(|&kept| &sets[kept]), measure, threshold).into_iter().next();
            let twin = kept.iter().find(|&&kept| texts[kept] == texts[at] && !texts[at].trim().is_empty());
            if let (None, Some(twin)) = (&reasons[at], twin) {
                reasons[at] = Some(
                    json!({"query": at + 1, "match": twin + 1, "score": 1.0, "shared": 0, "query_ngrams": 0, "match_ngrams": 0}),
                );
            }
            kept.extend(reasons[at].is_none().then_some(at));
        }

        let threads = random.u8(1..5);
        let line =
            format!("dedup -j {threads} {recipe} --measure {measure} -m {threshold} --keep {keep} {boilerplate} docs");
        let expected: Vec<_> = kept.iter().map(|&at| json!({"text": texts[at]})).collect();
        assert!(scratch.records(&format!("{line} --dropped why")) == expected, "round {round}: {line}");
        assert!(scratch.records("cat why").iter().eq(reasons.iter().flatten()), "round {round}: {line}");
        for ((record, reason), id) in scratch.records(&format!("{line} --annotate")).iter().zip(&reasons).zip(1..) {
            let original = reason.as_ref().map_or(Value::Null, |pair| pair["match"].clone());
            let cluster = original.as_u64().unwrap_or(id);
            assert_eq!(
                *record,
                json!({"id": id, "text": record["text"], "cluster": cluster, "duplicate_of": original})
            );
        }
        dropped_seen += texts.len() - kept.len();
    }
    assert!(dropped_seen > 1000);
}

/// Families of long texts, each an edit of an earlier one, so that many pairs lie just above or below a high threshold.
/// The first family has 30 texts, which is more than `dedup` compares directly, so that family takes the full join.
fn families(random: &mut fastrand::Rng) -> Vec<String> {
    let mut texts = Vec::new();
    for members in (0..25).map(|family| if family == 0 { 30 } else { 1 + family % 6 }) {
        let mut family = vec![Vec::from_iter((0..random.usize(20..200)).map(|_| random.u16(..3_000)))];
        while family.len() < members {
            let mut words = random.choice(&family).unwrap().clone();
            words.truncate(words.len() - random.usize(..=words.len() / 5) * random.usize(..2));
            (0..random.usize(..4)).for_each(|_| words.insert(random.usize(..words.len()), random.u16(..)));
            family.push(words);
        }
        texts.extend(family.iter().map(|words| words.iter().map(|word| format!("w{word} ")).collect::<String>()));
    }
    random.shuffle(&mut texts);
    texts
}

#[test]
fn prefixes_lose_no_duplicate_near_the_threshold() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(30));
    for (measure, threshold) in
        [("jaccard", 0.7), ("jaccard", 0.8), ("jaccard", 0.9), ("cosine", 0.85), ("cosine", 0.95)]
    {
        scratch.write_texts("docs", &families(&mut random));
        let (sets, mut kept, mut reasons) = (brute::sets(&scratch, "-l none -n 5 docs"), Vec::new(), Vec::new());
        for set in &sets {
            match brute::pairs(set, kept.iter().copied(), measure, threshold).into_iter().next() {
                Some(best) => reasons.push(best),
                None => kept.push(set),
            }
        }
        assert!(reasons.len() > 15 && kept.len() > 25);
        // Through a pipe and with little memory, the candidates are read again from compressed copies.
        let padded = r#"--memory 1M -j 3 < <(sed "s/^{/{\"padding\":\"$(printf %3000s)\",/" docs)"#;
        for input in ["docs", padded] {
            let line = format!("dedup --measure {measure} -m {threshold} -o kept --dropped - {input}");
            assert!(scratch.records(&line) == reasons, "{line}");
        }
    }
}

#[test]
fn against_a_collection_it_drops_what_brute_force_matches() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(4));
    let mut seen = [0, 0];
    for round in 0..24 {
        let texts = brute::random_texts(&mut random, 120);
        scratch.write_texts("held", &texts[..30]).write_texts("docs", &texts[30..]);
        let (measure, threshold) = (brute::MEASURES[round % 4], brute::random_threshold(&mut random));
        let recipe = format!("-l none -n {}", random.u8(1..4));
        let [held, docs] = ["held", "docs"].map(|name| brute::sets(&scratch, &format!("{recipe} {name}")));
        let best = |set| brute::pairs(set, held.iter(), measure, threshold).into_iter().next();
        let reasons: Vec<_> = docs.iter().map(best).collect();
        let kept = texts[30..].iter().zip(&reasons).filter(|(_, reason)| reason.is_none());
        let kept: Vec<_> = kept.map(|(text, _)| json!({ "text": text })).collect();

        scratch.ok(&format!("index-build {recipe} -o held.idx held"));
        for against in ["held", "held.idx"] {
            let line =
                format!("dedup {recipe} --measure {measure} -m {threshold} --against {against} --dropped why docs");
            assert!(scratch.records(&line) == kept, "round {round}: {line}");
            assert!(scratch.records("cat why").iter().eq(reasons.iter().flatten()), "round {round}: {line}");
        }
        seen = [seen[0] + kept.len(), seen[1] + docs.len() - kept.len()];
    }
    assert!(seen[0] > 300 && seen[1] > 300);
}

#[test]
fn similarity_does_not_chain() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &["a b c d", "b c d e", "c d e f"]);
    assert_eq!(
        scratch.records("dedup -l none -n 1 -m 0.6 docs"),
        [json!({"text": "a b c d"}), json!({"text": "c d e f"})]
    );
}

#[test]
fn kept_lines_are_the_input_s_bytes_and_every_record_is_counted() {
    let scratch = Scratch::new();
    let kept = [" { \"text\" : \"r\\u0065d fox\", \"n\": 1.50 } \r\n", "{\"text\":\"blue hen\",\"x\":NaN}"];
    scratch.write(
        "docs",
        format!("\u{feff}{}\n{{\"text\":\"red fox\"}}\nbad\n{{\"text\":\"one\"}}\n{}", kept[0], kept[1]),
    );
    for line in ["dedup --skip-bad -s 2 docs", "cat docs | dedup --skip-bad -s 2"] {
        let run = scratch.ok(line).says(&["read 5 = kept 2 + dropped 1 + skipped 2"]);
        assert_eq!(run.stdout, kept.concat() + "\n");
    }
}

#[test]
fn a_file_of_mixed_forms_comes_out_as_it_does_from_a_pipe() {
    let scratch = Scratch::new();
    let long = format!("{{\"text\":\"b\",\"pad\":\"{}\"}}\r\n", "-".repeat(600_000));
    let docs = format!(
        "{{\"text\":\"x\"}}\n\n{{\n \"text\": \"y\"\n}}\n\u{feff}{long}{{\"text\":\"x\"}}\n{{\"text\":\"c\"}}\n{{\"text\":\"z\"}}"
    );
    let expected = format!("{{\"text\":\"x\"}}\n{{\"text\":\"y\"}}\n{long}{{\"text\":\"c\"}}\n{{\"text\":\"z\"}}\n");
    scratch.write("docs", docs);
    for line in ["dedup -l none docs", "dedup -l none <(cat docs)"] {
        assert!(scratch.ok(line).stdout == expected, "{line}");
    }
}

#[test]
fn annotating_loses_no_field() {
    let scratch = Scratch::new();
    scratch.write("docs", "{\"id\":\"a\",\"text\":\"fox\",\"cluster\":\"x\"}\n{\"id\":\"a\",\"text\":\"fox\"}");
    assert_eq!(
        scratch.ok("dedup --annotate docs").says(&["ids are repeated"]).stdout,
        "{\"id\":\"a\",\"text\":\"fox\",\"cluster_orig\":\"x\",\"cluster\":1,\"duplicate_of\":null}\n\
         {\"id\":\"a\",\"text\":\"fox\",\"cluster\":1,\"duplicate_of\":\"a\"}\n"
    );
    scratch.fails("dedup --annotate docs | dedup --annotate", 1, &["cluster_orig"]);
}

#[test]
fn pages_that_contain_a_test_item_are_dropped_and_short_items_are_counted() {
    let scratch = Scratch::new();
    scratch.write_texts("items", &["which planet has rings made mostly of ice", "capital Peru"]);
    scratch
        .write_texts("pages", &["A quiz. Which planet has rings made mostly of ice? Saturn.", "Ice rings a planet."]);
    scratch.ok("index-build -o items.idx items");
    let run = scratch.ok("dedup --against items.idx --measure reverse --dropped why --format csv pages");
    assert_eq!(run.says(&["1 indexed document shorter", "smaller -n"]).stdout, "{\"text\":\"Ice rings a planet.\"}\n");
    assert_eq!(scratch.read("why"), b"query,match,score,shared,query_ngrams,match_ngrams\n1,1,1.0,3,5,3\n");
    scratch.fails("dedup --measure reverse pages", 2, &["--against"]);
}

#[test]
fn reasons_can_carry_their_documents() {
    let scratch = Scratch::with_sample();
    for flags in ["docs.jsonl", "--against docs.jsonl -m 0.5 new.jsonl"] {
        let pair = &scratch.records(&format!("dedup --with-docs --dropped why {flags} > /dev/null && cat why"))[0];
        assert_eq!((&pair["query"], &pair["match"]), (&pair["query_doc"]["id"], &pair["match_doc"]["id"]));
    }
}

#[test]
fn an_unfinished_side_file_is_not_published() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &(0..3000).map(|at| format!("{at} {}", "-".repeat(1000))).collect::<Vec<_>>());
    scratch.fails("dedup --dropped why docs | head -1", 1, &["--dropped is unfinished"]);
    scratch.fails("dedup --dropped why -o ./why docs", 2, &["same file"]);
    scratch.fails("dedup --dropped docs docs", 2, &["both an input and the output"]);
    assert_eq!(scratch.ok("ls -A").stdout, "docs\n");
    assert_eq!(scratch.ok("dedup docs | head -1").stderr, "");
}
