//! Texts in parts: chat and instruction data.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::align::lines;
use crate::brute::{self, Set};
use crate::prose::number;
use crate::support::Scratch;

/// Conversations of one to three messages, each drawn from a few texts of its own place. One text has no words.
fn conversations(random: &mut Rng) -> Vec<Vec<String>> {
    let pools = [2, 14, 5].map(|count| {
        let texts = brute::random_texts(random, count).into_iter().filter(|text| !text.is_empty());
        texts.chain(["👍".into(), "👎".into()]).collect::<Vec<_>>()
    });
    let conversation = |_| (0..random.usize(1..4)).map(|at| random.choice(&pools[at]).unwrap().clone()).collect();
    (0..150).map(conversation).collect()
}

fn as_records(conversations: &[Vec<String>], first_id: usize) -> Vec<Value> {
    let messages =
        |texts: &Vec<String>| Vec::from_iter(texts.iter().map(|text| json!({"role": "user", "content": text})));
    conversations.iter().zip(first_id..).map(|(texts, id)| json!({"id": id, "messages": messages(texts)})).collect()
}

/// The plain rule for two conversations.
struct Rule {
    n: usize,
    measure: &'static str,
    threshold: f64,
    ignored: HashSet<String>,
}

impl Rule {
    fn ngrams(&self, text: &str) -> HashSet<String> {
        let words: Vec<_> = text.split(' ').filter(|word| word.starts_with('w')).collect();
        &HashSet::from_iter(words.windows(self.n.min(words.len()).max(1)).map(|run| run.join(" "))) - &self.ignored
    }

    /// The score of the weakest part, if every part meets the threshold.
    fn score(&self, query: &[String], kept: &[String]) -> Option<f64> {
        let part = |(ours, theirs): (&String, &String)| {
            let [own, other] = [ours, theirs].map(|text| Set { id: Value::Null, ngrams: self.ngrams(text) });
            let pair = brute::pairs(&own, [&other].into_iter(), self.measure, self.threshold).pop();
            pair.and_then(|pair| pair["score"].as_f64()).or((ours == theirs).then_some(1.0))
        };
        let scores = query.iter().zip(kept).map(part).collect::<Option<Vec<_>>>().filter(|_| query.len() == kept.len());
        scores?.into_iter().reduce(f64::min)
    }

    /// The id and the score of the best match among the conversations at `kept`.
    fn best(&self, all: &[Vec<String>], query: usize, kept: &[usize]) -> Option<Value> {
        let scored = kept.iter().filter_map(|&at| Some((at, self.score(&all[query], &all[at])?)));
        let (at, score) = scored.min_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)))?;
        Some(json!([query + 1, at + 1, (score * 1e9).round()]))
    }
}

fn reasons(scratch: &Scratch, line: &str) -> Vec<Value> {
    let pairs = scratch.records(&format!("{line} --dropped why > /dev/null && cat why"));
    pairs
        .iter()
        .map(|pair| json!([pair["query"], pair["match"], (pair["score"].as_f64().unwrap() * 1e9).round()]))
        .collect()
}

#[test]
fn every_way_of_comparing_parts_equals_the_plain_rule() {
    let (mut random, mut dropped) = (Rng::with_seed(5), 0);
    for round in 0..18 {
        let (all, scratch) = (conversations(&mut random), Scratch::new());
        let (measure, n) = (["jaccard", "containment", "cosine"][round % 3], random.usize(1..4));
        let mut rule = Rule { n, measure, threshold: brute::random_threshold(&mut random), ignored: HashSet::new() };
        let mut flags = format!("dedup -n {n} --measure {measure} -m {} -j {}", rule.threshold, random.u8(1..4));
        if round % 2 == 1 {
            rule.ignored = rule.ngrams(&all[0][0]);
            scratch.write_texts("footer", &all[0][..1]);
            flags += " --ignore footer --memory 1M";
        }
        scratch.write("all", lines(&as_records(&all, 1)));
        scratch.write("first", lines(&as_records(&all[..60], 1))).write("rest", lines(&as_records(&all[60..], 61)));
        let greedy = |rule: &Rule, order: &mut dyn Iterator<Item = usize>| {
            let (mut kept, mut expected) = (Vec::new(), Vec::new());
            for at in order {
                rule.best(&all, at, &kept).map_or_else(|| kept.push(at), |reason| expected.push(reason));
            }
            expected.sort_by_key(|reason| number(&reason[0]));
            expected
        };
        let expected = greedy(&rule, &mut (0..all.len()));
        assert_eq!(reasons(&scratch, &format!("{flags} all")), expected, "{flags}");
        assert_eq!(
            reasons(&scratch, &format!("{flags} --keep max:id all")),
            greedy(&rule, &mut (0..all.len()).rev()),
            "{flags}"
        );

        let queries = |reasons: &[Value]| Vec::from_iter(reasons.iter().map(|reason| number(&reason[0])));
        let days = ["first", "rest"].map(|day| reasons(&scratch, &format!("{flags} --state seen {day}")));
        assert_eq!(queries(&days.concat()), queries(&expected), "{flags}");
        let against: Vec<_> = (60..all.len()).filter_map(|at| rule.best(&all, at, &Vec::from_iter(0..60))).collect();
        assert_eq!(reasons(&scratch, &format!("{flags} --against first rest")), against, "{flags}");
        dropped += expected.len();

        let whole = |texts: &Vec<String>| Set {
            id: Value::Null,
            ngrams: texts.iter().flat_map(|text| rule.ngrams(text)).collect(),
        };
        let widespread = brute::widespread(&Vec::from_iter(all.iter().map(whole)), 0.3);
        rule.ignored.extend(widespread);
        assert_eq!(
            reasons(&scratch, &format!("{flags} --max-df 0.3 all")),
            greedy(&rule, &mut (0..all.len())),
            "{flags}"
        );
    }
    assert!((1000..2500).contains(&dropped), "{dropped}");
}

const PROMPT: &str = "You answer for the island post office, briefly and politely, and you never guess at a price or a time of delivery.";

/// Three records in each usual layout, of which the last repeats the first.
fn layouts() -> [[Value; 3]; 6] {
    let each = |record: &dyn Fn(&str) -> Value| ["Yes.", "No.", "yes"].map(record);
    let long = PROMPT.repeat(3);
    [
        each(
            &|reply| json!({"messages": [{"role": "system", "content": long}, {"role": "assistant", "content": reply}]}),
        ),
        each(
            &|reply| json!({"messages": [{"content": [{"type": "text", "text": long}, {"type": "text", "text": reply}]}]}),
        ),
        each(&|reply| json!({"conversations": [{"from": "human", "value": long}, {"from": "gpt", "value": reply}]})),
        each(&|reply| json!({"instruction": long, "input": "", "output": reply})),
        each(&|reply| json!({"prompt": long, "completion": reply})),
        each(&|reply| json!({"prompt": long, "chosen": "Perhaps.", "rejected": reply})),
    ]
}

#[test]
fn the_usual_layouts_are_read_without_flags_at_every_stage() {
    let scratch = Scratch::new();
    for records in layouts() {
        scratch.write("docs", lines(&records));
        assert_eq!(scratch.ok("dedup docs").says(&["the text is taken from"]).stdout, lines(&records[..2]));
        assert_eq!(scratch.records("normalise -l none docs | dedup").len(), 2);
        assert_eq!(scratch.records("query --self docs").len(), 6);
        #[cfg(feature = "sources")]
        for line in [
            "ingest docs | dedup",
            "dedup --exact docs -o t.parquet; dedup t.parquet",
            "dedup --exact docs -o t.csv; dedup t.csv",
        ] {
            assert_eq!(scratch.records(line).len(), 2, "{line}");
        }
    }
    scratch.write("code", lines(&[json!({"content": "x = 1"}), json!({"content": "x = 1"})]));
    assert_eq!(scratch.records("dedup code").len(), 1);
}

#[test]
fn a_path_selects_messages() {
    let scratch = Scratch::new();
    scratch.write("docs", lines(&layouts()[0]));
    for (path, kept) in [("messages[0].content", 1), ("messages[1].content", 2), ("messages[role=system].content", 1)] {
        assert_eq!(scratch.records(&format!("dedup --text-field '{path}' docs")).len(), kept, "{path}");
    }
}

#[test]
fn against_gives_the_same_verdicts_with_and_without_documents() {
    let scratch = Scratch::new();
    scratch.write_texts("held", &["😀", "a b"]).write_texts("docs", &["😀", "😢"]);
    for flags in ["", "--dropped why --with-docs"] {
        assert_eq!(scratch.records(&format!("dedup --against held {flags} docs")), [json!({"text": "😢"})]);
    }
    scratch.write("chat", lines(&layouts()[0])).ok("index-build --no-docs -o bare.idx chat");
    scratch.fails("dedup --against bare.idx chat", 1, &["--no-docs"]);
}

#[test]
#[cfg(feature = "sources")]
fn spans_are_cut_from_the_messages_of_a_parquet_shard() {
    let scratch = Scratch::new();
    scratch.write("docs", lines(&layouts()[0])).ok("dedup --exact docs -o t.parquet");
    let messages = |line| Vec::from_iter(scratch.records(line).iter().map(|record| record["messages"].clone()));
    let expected = messages("dedup --spans 9 docs");
    assert_eq!(expected[1], json!([{"role": "system", "content": "."}, {"role": "assistant", "content": "No."}]));
    assert_eq!(messages("dedup --spans 9 --out-dir out t.parquet && ingest out"), expected);
    assert_eq!(messages("dedup --spans 9 t.parquet"), expected);
}
