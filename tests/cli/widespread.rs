//! `passages` on text that very many documents have, and on queries as they arrive.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::align::lines;
use crate::passages::tangled;
use crate::prose::{number, prose};
use crate::support::Scratch;

fn matches(pairs: &[Value]) -> Vec<usize> {
    let mut matches: Vec<_> = pairs.iter().map(|pair| number(&pair["match"])).collect();
    matches.sort_unstable();
    matches
}

/// 120 documents with one `text` among words of their own. The later a document stands, the earlier is its date.
fn holders(random: &mut Rng, text: &str) -> String {
    let document = |id: usize| {
        let text = format!("{}. {text}. {}", prose(random, 30), prose(random, 30));
        json!({"id": id, "year": 2000 - id, "office": id.min(100), "text": text})
    };
    lines(&(1..=120).map(document).collect::<Vec<_>>())
}

#[test]
fn a_verbatim_or_edited_copy_is_paired_with_the_first_sources_that_pass_the_filters() {
    let (mut random, scratch) = (Rng::with_seed(1), Scratch::new());
    let text = prose(&mut random, 60);
    let edited: Vec<_> =
        text.split(' ').enumerate().map(|(at, word)| if at % 7 == 3 { "changed" } else { word }).collect();
    scratch.write("docs", holders(&mut random, &text));
    for (copy, kind) in [(text.clone(), "verbatim"), (edited.join(" "), "edited")] {
        scratch.write("new", lines(&[json!({"year": 1995, "office": 1, "text": copy})]));
        for (flags, expected) in [
            ("", 1..=50),
            ("--max-sources 3", 1..=3),
            ("--max-sources 3 --different office", 2..=4),
            ("--max-sources 3 --earlier year", 118..=120),
            ("--max-sources 3 --earlier year --within 20y", 23..=25),
        ] {
            let pairs = scratch.records(&format!("passages {flags} docs new"));
            assert_eq!(matches(&pairs), Vec::from_iter(expected), "{kind} {flags}");
            assert!(
                pairs
                    .iter()
                    .map(|pair| &pair["passages"][0])
                    .all(|passage| passage["sources"] == 120 && passage["kind"] == kind)
            );
        }
        for most in [0, 120] {
            let pairs = scratch.records(&format!("passages --max-sources {most} docs new"));
            assert!(pairs.len() == 120 && pairs.iter().all(|pair| pair["passages"][0].get("sources").is_none()));
        }
    }
}

#[test]
fn a_given_source_and_a_rare_text_are_never_crowded_out() {
    let (mut random, scratch) = (Rng::with_seed(2), Scratch::new());
    let text = prose(&mut random, 60);
    scratch.write("docs", holders(&mut random, &text)).write("book", lines(&[json!({"id": "book", "text": text})]));
    let totals = scratch.records("passages --self --totals --max-sources 2 docs --also book");
    assert!(totals.len() == 120 && totals.iter().all(|total| total["sources"][0]["match"] == "book"));
    let pairs = scratch.records("tail -n 1 docs | passages --max-sources 2 docs");
    assert_eq!((matches(&pairs), pairs[0]["passages"][0].get("sources")), (vec![1, 120], None));
}

#[test]
fn every_shared_run_lies_in_a_passage_with_however_few_sources() {
    let (mut random, mut checked) = (Rng::with_seed(3), 0);
    for (run, flags) in [(6, "--self"), (9, "--self -k 99"), (15, "--self --skip-quoted"), (4, "--skip-same-id docs")] {
        let (texts, scratch) = (tangled(&mut random, 16), Scratch::new());
        scratch.write_texts("docs", &texts.iter().map(|text| text.join(" ")).collect::<Vec<_>>());
        let mut covered: Vec<_> = texts.iter().map(|text| vec![false; 3 * text.len()]).collect();
        for pair in scratch.records(&format!("passages --max-sources 2 --min-run {run} docs {flags}")) {
            for side in ["query", "match"].into_iter().take(if flags.starts_with("--self") && !flags.contains("-k ") {
                2
            } else {
                1
            }) {
                for passage in pair["passages"].as_array().unwrap() {
                    let [start, end] = ["start", "end"].map(|edge| number(&passage[format!("{side}_{edge}")]));
                    covered[number(&pair[side]) - 1][start..end].fill(true);
                }
            }
        }
        for (doc, text) in texts.iter().enumerate() {
            let others = texts.iter().enumerate().filter(|other| other.0 != doc);
            let runs: HashSet<_> = others.flat_map(|other| other.1.windows(run)).collect();
            for (at, _) in text.windows(run).enumerate().filter(|(_, words)| runs.contains(words)) {
                assert!((at..at + run).all(|word| covered[doc][3 * word]), "{flags}: {doc} {at}");
                checked += 1;
            }
        }
    }
    assert!(checked > 1000);
}

#[test]
fn a_query_is_answered_from_a_flag_or_as_it_arrives() {
    let (text, scratch) = (format!("- {}", prose(&mut Rng::with_seed(4), 30)), Scratch::new());
    scratch.write_texts("docs", &["something else", &text]).ok("index-build -o idx docs");
    for command in ["passages", "query"] {
        let [pair] = &scratch.records(&format!("{command} idx --text '{text}'"))[..] else { panic!("{command}") };
        assert_eq!([&pair["query"], &pair["match"], &pair["score"]], [&json!("text"), &json!(2), &json!(1.0)]);
        scratch.fails(&format!("{command} idx docs --text x"), 2, &["--text"]);

        let mut child =
            scratch.command(&format!("{command} idx")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut answers) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        for _ in 0..2 {
            writeln!(input, "{}", json!({"text": text})).unwrap();
            assert!(answers.next().unwrap().unwrap().contains("\"match\":2"));
            scratch.write_texts("more", &["owl"]).ok("index-build -o idx idx more");
        }
        drop(input);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn tables_of_numbers_match_only_their_copies_and_any_threads_agree() {
    let (mut random, scratch) = (Rng::with_seed(5), Scratch::new());
    let mut tables: Vec<Vec<_>> = (0..300).map(|_| (0..200).map(|_| random.u8(..100).to_string()).collect()).collect();
    tables.push(
        tables[250]
            .iter()
            .enumerate()
            .map(|(at, number)| if at % 9 == 4 { "100".into() } else { number.clone() })
            .collect(),
    );
    scratch.write_texts("docs", &tables.iter().map(|table| table.join(" ")).collect::<Vec<_>>());
    let pairs = scratch.records("passages --self docs");
    assert_eq!(
        pairs.iter().map(|pair| ["query", "match"].map(|side| number(&pair[side]))).collect::<Vec<_>>(),
        [[251, 301]]
    );

    scratch.write_texts("docs", &tangled(&mut random, 40).iter().map(|text| text.join(" ")).collect::<Vec<_>>());
    let line = "passages --self -k 9 --max-sources 3 --min-run 8 docs";
    assert_eq!(scratch.ok(&format!("{line} -j 1")).stdout, scratch.ok(&format!("{line} -j 2 --memory 1M")).stdout);
}
