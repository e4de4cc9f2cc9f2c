use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::Scratch;

/// `bytes` of made-up words, a few of them common and most of them rare.
pub fn prose(seed: u64, bytes: usize) -> String {
    let mut spelling = fastrand::Rng::with_seed(0);
    let mut word = || (0..spelling.usize(2..9)).map(|_| spelling.lowercase()).chain([' ']).collect();
    let words: Vec<String> = (0..(bytes / 2).clamp(1, 20_000)).map(|_| word()).collect();
    let (mut random, mut text) = (fastrand::Rng::with_seed(seed), String::new());
    while text.len() < bytes {
        text += &words[(words.len() as f64).powf(random.f64()) as usize - 1];
    }
    text.truncate(bytes);
    text
}

/// Each pair's query, match and score.
pub fn scores(pairs: &[Value]) -> Vec<(usize, usize, f64)> {
    let id = |id: &Value| id.as_u64().unwrap() as usize;
    pairs.iter().map(|pair| (id(&pair["query"]), id(&pair["match"]), pair["score"].as_f64().unwrap())).collect()
}

/// Checks `command` on `count` documents against a loop over all pairs, with and without `-m` and `-k`.
pub fn equals_the_naive_loop(scratch: &Scratch, command: &str, count: usize, score: impl Fn(usize, usize) -> f64) {
    let table: Vec<Vec<f64>> = (0..count).map(|a| (0..count).map(|b| score(a, b)).collect()).collect();
    for (threshold, best, threads) in [(0.0, None, 1), (0.25, None, 3), (0.0, Some(3), 2), (0.3, Some(2), 1)] {
        let mut expected = Vec::new();
        for (a, row) in table.iter().enumerate() {
            let others = (0..count).filter(|&b| (b > a || b < a && best.is_some()) && row[b] >= threshold);
            let mut matches: Vec<_> = others.map(|b| (a + 1, b + 1, row[b])).collect();
            matches.sort_by(|x, y| y.2.total_cmp(&x.2));
            expected.extend(matches.into_iter().take(best.unwrap_or(count)));
        }
        let top = best.map_or(String::new(), |best| format!("-k {best}"));
        let line = format!("{command} -m {threshold} {top} -j {threads}");
        let found = scores(&scratch.records(&line));
        assert!(!found.is_empty() && found.len() == expected.len(), "{line}");
        for (found, expected) in found.iter().zip(expected) {
            // serde_json may read the last digit wrongly.
            assert!((found.0, found.1) == (expected.0, expected.1) && (found.2 - expected.2).abs() < 1e-15, "{line}");
        }
    }
}

/// Texts of many lengths, of which some begin alike, and one is empty.
pub fn collection(count: usize) -> Vec<String> {
    (0..count).map(|at| prose(at as u64 % 7, 1500)[..at * 37 % 1500].to_owned()).collect()
}

#[test]
fn all_pairs_equal_a_popcount_over_the_emitted_vectors() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &collection(70));
    for bits in [100, 8192] {
        let vector = |record: &Value| {
            BASE64_STANDARD.decode(record["fingerprint"].as_str().unwrap().rsplit(':').next().unwrap()).unwrap()
        };
        let vectors: Vec<_> =
            scratch.records(&format!("cosine --bits {bits} --emit docs | tee prints")).iter().map(vector).collect();
        let both = |a: usize, b: usize| {
            f64::from(vectors[a].iter().zip(&vectors[b]).map(|(a, b)| (a & b).count_ones()).sum::<u32>())
        };
        let score = |a, b| both(a, b) / (both(a, a) * both(b, b)).max(1.0).sqrt();
        equals_the_naive_loop(&scratch, &format!("cosine --bits {bits} docs"), 70, score);
        let from_texts = scratch.ok(&format!("cosine --bits {bits} docs")).stdout;
        assert!(scratch.ok("cosine prints").stdout == from_texts);
        let mixed = format!("(head -30 prints; tail -n +31 docs) | cosine --bits {bits}");
        assert!(scratch.ok(&mixed).stdout == from_texts);
    }
}

#[test]
fn features_are_ngrams_else_tokens_else_folded_words() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &["The CATS chase mice", "the cat chased ＭＩＣＥ"]);
    let value = |stages: &str| scratch.ok(&format!("{stages} | cosine --value")).stdout;
    assert_eq!(value("cat docs"), "0.5\n");
    assert_eq!(value("normalise docs"), "1\n");
    assert_eq!(value("ngrams --no-stem --keep-stopwords -n 2 docs"), "0\n");
    assert_eq!(value(r#"echo '[{"ngrams":["a b",1,2,3]},{"ngrams":["a b"]}]'"#), "0.5\n");
    assert_eq!(value(r#"echo '[{"tokens":["a","b","c","d"]},{"tokens":["a","a"]}]'"#), "0.5\n");
    assert_eq!(value(r#"echo '[{"text":"a","tokens":["x"],"fingerprint":"f"},{"text":"b","tokens":["x"]}]'"#), "0\n");
    assert_eq!(value(r#"echo '[{"text":""},{"text":"?"}]'"#), "0\n");
}

#[test]
fn fingerprints_made_in_different_ways_are_not_compared() {
    let scratch = Scratch::with_sample();
    scratch.fails("(cat docs.jsonl; normalise new.jsonl) | cosine", 1, &["recipes differ", "v2 none", "v2 en"]);
    scratch.fails("(normalise docs.jsonl | cosine --emit; cat new.jsonl) | cosine", 1, &["recipes differ"]);
    scratch.fails("cosine --emit docs.jsonl | cosine --bits 64", 1, &["standard input:1", "8192 bits", "has 64"]);
    scratch.write("bad", "{\"fingerprint\":\"8:v2 none xxh3:AQ==\"}\n{\"fingerprint\":\"8:v2 none xxh3:*\"}\n");
    scratch.fails("cosine bad", 1, &["bad:2", "cosine --emit"]);
    scratch.ok("cosine bad --skip-bad").says(&["skipped 1 bad record", "only one document"]);
}

#[test]
fn raw_text_has_the_features_of_normalise_without_a_language() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &["Тhе mаyоr spoke of ΔΡΟΜΟΣ", "The mayor spoke of δρόμος"]);
    assert_eq!(scratch.ok("cosine --value docs").stdout, "1\n");
    assert_eq!(scratch.ok("cosine --emit docs").stdout, scratch.ok("normalise -l none docs | cosine --emit").stdout);
}

#[test]
fn fingerprints_of_an_earlier_hash_are_refused() {
    let scratch = Scratch::new();
    for recipe in ["v1 none", "v2 en", "v1 features"] {
        scratch.write("old", format!("{{\"fingerprint\":\"8:{recipe}:AQ==\"}}\n").repeat(2));
        scratch.fails("cosine --skip-bad old", 1, &["old:1", "another release", "cosine --emit"]);
    }
}

#[test]
fn operands_are_whole_documents() {
    let scratch = Scratch::new();
    scratch.write("a", "w x y z").write("b", "q").write("=c", "W");
    assert_eq!(scratch.ok("cosine --value a b =c").stdout, "0\n0.5\n0\n");
    assert_eq!(scratch.ok("cosine --value - a < a").stdout, "1\n");
    assert_eq!(scratch.ok("cosine -m 0.5 --format csv a b =c").stdout, "query,match,score,bit_cosine\na,'=c,0.5,0.5\n");
    assert_eq!(scratch.ok("cosine -m 0.6 --format tsv a b").stdout, "query\tmatch\tscore\tbit_cosine\n");
    let pair = &scratch.records("cosine --with-docs a b")[0];
    assert_eq!(
        (&pair["match_doc"], &pair["_retold"]["measure"]),
        (&json!({"id":"b","text":"q"}), &json!("bit_cosine"))
    );
    scratch.fails("cosine a missing", 1, &["missing", "No such file"]);
    scratch.fails("cosine a", 1, &["a:1", "two or more"]);
    scratch.fails("cosine a b -o a", 2, &["both an input and the output"]);
    scratch.fails("cosine a b --max-record 5", 1, &["a: ", "--max-record"]);
    scratch.fails("cosine - -", 2, &["standard input"]);
    scratch.fails("cosine http://127.0.0.1:1/", 2, &["second"]);
}

#[test]
fn pairs_get_the_field_and_keep_the_rest() {
    let scratch = Scratch::new();
    let head = r#"{"score":0.1,"n":9007199254740993,"query_doc":{"a":{"b":"w x y z"}},"match_doc":{"text":"x"},"#;
    let head = format!(r#"{head}"_retold":{{"query_fields":{{"id":"id","text":"a.b"}}}}"#);
    scratch.write("pairs", format!("{head}}}"));
    assert_eq!(scratch.ok("cosine pairs | cosine").stdout, format!("{head},\"bit_cosine\":0.5}}\n"));
    scratch.fails("cosine pairs -m 0.5", 2, &["the input is pairs"]);
    scratch.fails("cosine pairs --text-field body", 1, &["--text-field"]);
    scratch.fails(r#"echo '{"query":1,"match":2}' | cosine"#, 1, &["--with-docs"]);
}

#[test]
fn its_own_pairs_carry_the_original_records() {
    let scratch = Scratch::new();
    scratch.write("docs", r#"[{"k":1,"story":"cats","tokens":5},{"k":"1","story":"cat"}]"#);
    let line = "normalise --id-field k --text-field story docs | cosine --with-docs";
    scratch.ok(line).says(&["repeated id"]);
    let pair = &scratch.records(&format!("{line} | cosine"))[0];
    assert_eq!(pair["query_doc"], json!({"k":1,"story":"cats","tokens":5}));
    assert_eq!((&pair["score"], &pair["bit_cosine"]), (&json!(1.0), &json!(0.0)));
    scratch.fails("cosine docs", 1, &["no record has the field", "story"]);
    scratch.ok(r#"echo '[{"text":"a"},{}]' | cosine"#).says(&["1 record had no text"]);
}

#[test]
fn long_texts_get_the_width_that_a_warning_would_advise() {
    let scratch = Scratch::new();
    let numbers = |from: usize| (from..from + 6000).map(|number| format!("{number} ")).collect::<String>();
    scratch.write("a", numbers(0)).write("b", numbers(6000));
    let crowded = scratch.ok("cosine --value --bits 8192 a b").says(&["2 vectors", "use --bits 65536"]);
    assert!(crowded.stdout.trim().parse::<f64>().unwrap() > 0.45);
    scratch.ok("cosine --emit a b 2>/dev/null | cosine").says(&["use --bits 65536"]);
    let roomy = scratch.ok("cosine --value --bits 65536 a b");
    assert!(roomy.stderr.is_empty() && roomy.stdout.trim().parse::<f64>().unwrap() < 0.1);
    for line in ["cosine --value a b", "cosine --with-docs a b | cosine --value"] {
        let run = scratch.ok(line);
        assert_eq!((run.stdout, run.stderr), (roomy.stdout.clone(), String::new()));
    }
}

#[cfg(feature = "sources")]
#[test]
fn pages_are_compared_by_their_text() {
    let server = crate::ingest::server::Server::start(|request| match request.path.as_str() {
        "/a" => request.page("<p>w x<p>y z<script>other words</script>"),
        "/b" => request.page("<div class=other><b>W</b></div>"),
        _ => request.send(404, &[], ""),
    });
    let scratch = Scratch::new();
    let pairs = scratch.records(&server.line("cosine SERVER/a SERVER/b"));
    let (a, b) = (server.fill("SERVER/a"), server.fill("SERVER/b"));
    assert_eq!(pairs, [json!({"query":a,"match":b,"score":0.5,"bit_cosine":0.5})]);
    scratch.fails(&server.line("cosine SERVER/a SERVER/gone"), 1, &["/gone", "404"]);
}
