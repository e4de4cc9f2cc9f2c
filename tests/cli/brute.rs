//! The slow and evident way to the right answers, and random corpora to ask about.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::support::Scratch;

pub const MEASURES: [&str; 4] = ["containment", "reverse", "jaccard", "cosine"];

#[derive(Clone)]
pub struct Set {
    pub id: Value,
    pub ngrams: HashSet<String>,
}

/// Texts over a few words of uneven frequency, many of them copies or edits of an earlier one.
pub fn random_texts(random: &mut fastrand::Rng, count: usize) -> Vec<String> {
    let vocabulary = random.usize(3..60);
    let word = |random: &mut fastrand::Rng| format!("w{}", random.usize(..vocabulary).min(random.usize(..vocabulary)));
    let mut texts: Vec<Vec<String>> = Vec::new();
    for _ in 0..count {
        let mut words = random.choice(&texts).filter(|_| random.bool()).cloned().unwrap_or_default();
        for _ in 0..if words.is_empty() { random.usize(..30) } else { random.usize(..3) } {
            let at = random.usize(..=words.len());
            let end = words.len().min(at + random.usize(..2) * random.usize(..3));
            words.splice(at..end, [word(random)]);
        }
        texts.push(words);
    }
    texts.iter().map(|words| words.join(" ")).collect()
}

pub fn random_threshold(random: &mut fastrand::Rng) -> f64 {
    random.choice([0.0, 0.07, 0.2, 0.25, 1.0 / 3.0, 0.4, 0.5, 0.6, 0.8, 0.9, 1.0]).unwrap()
}

/// The sets that `ngrams` prints for these arguments.
pub fn sets(scratch: &Scratch, arguments: &str) -> Vec<Set> {
    let set = |record: Value| Set {
        id: record["id"].clone(),
        ngrams: serde_json::from_value(record["ngrams"].clone()).unwrap(),
    };
    scratch.records(&format!("ngrams {arguments}")).into_iter().map(set).collect()
}

/// The n-grams that more than `most` of the sets have.
pub fn widespread(sets: &[Set], most: f64) -> HashSet<String> {
    let mut counts = HashMap::<&String, f64>::new();
    sets.iter().flat_map(|set| &set.ngrams).for_each(|ngram| *counts.entry(ngram).or_default() += 1.0);
    let whole = if most < 1.0 { sets.len() as f64 } else { 1.0 };
    counts.into_iter().filter(|(_, count)| count / whole > most).map(|(ngram, _)| ngram.clone()).collect()
}

pub fn without(sets: &[Set], ngrams: &HashSet<String>) -> Vec<Set> {
    sets.iter().map(|set| Set { id: set.id.clone(), ngrams: &set.ngrams - ngrams }).collect()
}

/// The pairs of `query` with those of `others` that meet the threshold, best first.
pub fn pairs<'a>(query: &Set, others: impl Iterator<Item = &'a Set>, measure: &str, threshold: f64) -> Vec<Value> {
    let mut found = Vec::new();
    for other in others {
        let shared = query.ngrams.intersection(&other.ngrams).count();
        let (ours, theirs) = (query.ngrams.len(), other.ngrams.len());
        let whole = match measure {
            "containment" => ours as f64,
            "reverse" => theirs as f64,
            "jaccard" => (ours + theirs - shared) as f64,
            _ => ((ours * theirs) as f64).sqrt(),
        };
        let score = shared as f64 / whole;
        if shared > 0 && score >= threshold {
            found.push((
                score,
                json!({
                    "query": query.id, "match": other.id, "score": score,
                    "shared": shared, "query_ngrams": ours, "match_ngrams": theirs,
                }),
            ));
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    // Through text, as the commands' pairs come, so that both are rounded alike when parsed.
    found.into_iter().map(|(_, pair)| serde_json::from_str(&pair.to_string()).unwrap()).collect()
}
