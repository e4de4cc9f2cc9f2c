//! Small, seeded versions of the trials in `scripts/eval/`, which count false alarms as well as finds.
//!
//! The texts are the invented, model-written paragraphs of `scripts/eval/rewordings.jsonl`. Each of its 12 subjects has
//! a source, three rewordings of it, and an independent paragraph on the same subject. The least counts asserted here
//! are those that retold reaches, so a change that loses a find or adds a false alarm fails.

use serde_json::{Value, json};

use crate::support::{Scratch, project};

/// The paragraphs of one level, such as "source" or "own", in the order of their subjects.
fn paragraphs(level: &str) -> Vec<Value> {
    let lines = std::fs::read_to_string(project("scripts/eval/rewordings.jsonl")).unwrap();
    let all = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    all.filter(|paragraph| paragraph["level"] == level).collect()
}

fn words(paragraph: &Value) -> Vec<&str> {
    paragraph["text"].as_str().unwrap().split_whitespace().collect()
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

/// `words` as a text in which each word, with the chance `share`, is replaced by one of `others`.
fn edited(words: &[&str], share: f64, others: &[&str], random: &mut fastrand::Rng) -> String {
    let word = |&word| if random.f64() < share { others[random.usize(..others.len())] } else { word };
    words.iter().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn coverage_is_near_the_amount_that_was_copied() {
    const COPIED_WORDS: usize = 50;
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let (sources, hosts) = (paragraphs("source"), paragraphs("own"));
    // For each share of edited words: the words that are copied, and the trials of 60 that must come within 10 points.
    for (share, copied_words, least) in [(0.0, COPIED_WORDS, 60), (0.15, COPIED_WORDS, 57), (0.0, 0, 60)] {
        let (mut pairs, mut truths) = (Vec::new(), Vec::new());
        for (source, host) in sources.iter().zip(&hosts).cycle().take(60) {
            let (theirs, own) = (words(source), words(host));
            let (start, at) = (random.usize(..=theirs.len() - copied_words), random.usize(..own.len()));
            let copy = edited(&theirs[start..][..copied_words], share, &own, &mut random);
            let text = format!("{} {copy} {}", own[..at].join(" "), own[at..].join(" "));
            truths.push(copy.chars().count() as f64 / text.chars().count() as f64);
            pairs.push(json!({"query_doc": {"text": text}, "match_doc": source}));
        }
        let aligned = scratch.write("pairs", lines(pairs)).records("align pairs");
        let errors = aligned.iter().zip(truths).map(|(pair, truth)| pair["query_coverage"].as_f64().unwrap() - truth);
        let close = errors.filter(|error| error.abs() <= if copied_words > 0 { 0.1 } else { 0.0 }).count();
        assert!(close >= least, "{close} of 60 with {copied_words} words copied and {share} of them edited");
    }
}

#[test]
fn rewordings_are_found_and_independent_paragraphs_are_not() {
    let scratch = Scratch::with_sample();
    scratch.write("sources", lines(paragraphs("source")));
    let mut found = Vec::new();
    for level in ["light", "medium", "heavy", "own"] {
        let mut count = 0;
        for language in ["en", "es", "de"] {
            let queries = paragraphs(level).into_iter().filter(|paragraph| paragraph["lang"] == language);
            let line = format!("passages -l {language} sources --also docs.jsonl --fields subject queries");
            let pairs = scratch.write("queries", lines(queries)).records(&line);
            let (right, wrong): (Vec<_>, Vec<_>) =
                pairs.iter().partition(|pair| level != "own" && pair["query_subject"] == pair["match_subject"]);
            assert!(wrong.is_empty(), "false alarms: {wrong:?}");
            count += right.iter().filter(|pair| pair["query_coverage"].as_f64() >= Some(0.5)).count();
        }
        found.push(count);
    }
    // A large collection gives more finds, since only it can show that a word is rare.
    assert!(found[0] >= 12 && found[1] >= 5 && found[2] >= 3, "light, medium and heavy, of 12 each: {found:?}");
}

#[test]
fn a_story_is_credited_to_the_release_and_not_to_the_outlet_that_ran_it_first() {
    let (scratch, mut random, mut documents) = (Scratch::new(), fastrand::Rng::with_seed(2), Vec::new());
    for (source, own) in paragraphs("source").iter().zip(&paragraphs("own")) {
        let first = edited(&words(source), 0.02, &words(own), &mut random);
        let second = edited(&Vec::from_iter(first.split(' ')), 0.02, &words(own), &mut random);
        let texts = [("second", 3, json!(second)), ("first", 2, json!(first)), ("release", 1, source["text"].clone())];
        for (kind, day, text) in texts.into_iter().chain([("independent", 4, own["text"].clone())]) {
            let id = format!("{} {kind}", source["subject"].as_str().unwrap());
            documents.push(json!({"id": id, "date": format!("2025-03-0{day}"), "text": text}));
        }
    }
    let totals = scratch.write("news", lines(documents)).records("passages --self news --earlier date --totals");
    assert_eq!(totals.len(), 48);
    for total in totals {
        let (subject, kind) = total["query"].as_str().unwrap().split_once(' ').unwrap();
        let is_copy = kind == "first" || kind == "second";
        let expected = if is_copy { json!(format!("{subject} release")) } else { Value::Null };
        assert_eq!(total["sources"][0]["match"], expected, "{total}");
        assert!(!is_copy || total["sources"][0]["coverage"].as_f64() >= Some(0.9), "{total}");
    }
}

#[test]
fn planted_items_are_dropped_and_texts_on_their_subject_are_kept() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(3));
    let (sources, hosts) = (paragraphs("source"), paragraphs("own"));
    let sentences = sources.iter().flat_map(|source| source["text"].as_str().unwrap().split_inclusive(". "));
    let questions: Vec<_> = sentences.map(str::trim).filter(|text| text.split(' ').count() >= 20).collect();
    scratch.write("quiz.jsonl", lines(questions.iter().map(|question| json!({"question": question}))));
    let kept_of =
        |texts: &[String]| scratch.write_texts("docs", texts).records("decontaminate --evals quiz.jsonl docs");

    let disguises: [&dyn Fn(&str) -> String; 4] = [
        &str::to_uppercase,
        &|text| text.replace(' ', "\n"),
        &|text| format!("<p>{}</p>", text.replacen(' ', " <b>", 1).replace(", ", ",&nbsp;")),
        &|text| {
            let changed = |(at, word)| if at % 12 == 6 { "other" } else { word };
            text.split(' ').enumerate().map(changed).collect::<Vec<_>>().join(" ")
        },
    ];
    let mut planted = Vec::new();
    for (question, disguise) in questions.iter().flat_map(|question| disguises.map(|disguise| (question, disguise))) {
        let host = words(&hosts[random.usize(..hosts.len())]);
        let (before, after) = host.split_at(random.usize(..host.len()));
        planted.push(format!("{} {} {}", before.join(" "), disguise(question), after.join(" ")));
    }
    assert!(planted.len() >= 100);
    assert_eq!(kept_of(&planted), [] as [Value; 0]);

    let alike = ["own", "heavy", "medium"].map(paragraphs).concat();
    assert_eq!(kept_of(&Vec::from_iter(alike.iter().map(|paragraph| words(paragraph).join(" ")))).len(), 36);
}
