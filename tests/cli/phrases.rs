//! `phrases`. The texts are invented.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::brute;
use crate::support::Scratch;

#[test]
fn places_and_counts_equal_brute_force() {
    let (mut random, mut places_seen) = (Rng::with_seed(1), 0);
    for documents in [3, 200, 2500] {
        let (texts, scratch) = (brute::random_texts(&mut random, documents), Scratch::new());
        let words: Vec<Vec<&str>> = texts.iter().map(|text| text.split_whitespace().collect()).collect();
        // Phrases that are there, and phrases that run from one document into the next.
        let all = words.concat();
        let mut phrases = vec![vec!["w0"], vec!["w0", "w0"], vec!["absent"], vec!["w0", "absent"]];
        phrases.extend(
            (0..40).map(|_| all[random.usize(..all.len())..].iter().copied().take(random.usize(1..12)).collect()),
        );
        let (mut places, mut counts) = (Vec::new(), Vec::new());
        for phrase in &phrases {
            let (text, before, mut holders) = (phrase.join(" "), places.len(), 0);
            for (words, id) in words.iter().zip(1..) {
                let starts = words.windows(phrase.len()).enumerate().filter(|(_, found)| found == phrase);
                let starts: Vec<usize> =
                    starts.map(|(at, _)| words[..at].iter().map(|word| word.len() + 1).sum()).collect();
                holders += usize::from(!starts.is_empty());
                places.extend(starts.into_iter().map(|start| json!([text, id, start, start + text.len(), text])));
            }
            counts.push(json!({"phrase": text, "count": places.len() - before, "documents": holders}));
        }
        scratch.write_texts("docs", &texts);
        scratch.ok("index-build -o one docs; index-build --no-positions -o bare docs; split -n l/3 docs part; index-build --allow-empty -o grown partaa; for part in partab partac; do index-build -o grown grown $part; done");
        let quoted: String = phrases.iter().map(|phrase| format!(" '{}'", phrase.join(" "))).collect();
        for collection in ["docs", "one", "bare", "grown"] {
            assert_eq!(scratch.records(&format!("phrases --count {collection} {quoted}")), counts);
            let fields = |place: &Value| json!(["phrase", "id", "start", "end", "text"].map(|name| &place[name]));
            assert!(
                scratch
                    .records(&format!("phrases {collection} {quoted}"))
                    .iter()
                    .map(fields)
                    .eq(places.iter().cloned())
            );
            let first = places.iter().take(counts[0]["count"].as_u64().unwrap().min(3) as usize).cloned();
            assert!(scratch.records(&format!("phrases --limit 3 {collection} w0")).iter().map(fields).eq(first));
        }
        places_seen += places.len();
    }
    assert!(places_seen > 3000);
}

#[test]
fn a_place_shows_the_text_as_it_stands() {
    let scratch = Scratch::new();
    scratch.write_texts(
        "docs",
        &["Née ici — she said: “Grace,\nPeriod!” Then they left at once.", "grace periods", "港口将于五月重新开放。"],
    );
    let place = json!({"phrase": "grace period", "id": 1, "start": 21, "end": 34, "before": "she said: “", "text": "Grace,\nPeriod", "after": "!” Then they"});
    assert_eq!(scratch.records("phrases docs --context 2 'grace period'"), [place]);
    assert_eq!(scratch.records("phrases docs 五月")[0]["after"], "重新开放。");
    scratch.ok("phrases docs 'no such words'").says(&["no document has"]);
    scratch.fails("phrases docs '?!'", 2, &["no word"]);
    scratch.fails("index-build --no-docs -o bare docs; phrases bare grace", 1, &["--no-docs"]);
}
