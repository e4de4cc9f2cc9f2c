use serde_json::{Value, json};

use crate::support::Scratch;

const COPIED: &str = "The vessel carries 240 passengers and 30 bicycles, and recharges in eleven minutes \
                      at a new terminal on the east quay.";

/// A line with a pair that carries its documents.
pub fn pair(query: &str, matched: &str) -> Value {
    json!({"query": "q", "match": "m", "score": 0.5, "query_doc": {"text": query}, "match_doc": {"text": matched}})
}

pub fn lines(pairs: &[Value]) -> String {
    pairs.iter().map(|pair| format!("{pair}\n")).collect()
}

#[test]
fn every_pair_comes_out_in_order_with_its_fields_untouched() {
    let scratch = Scratch::new();
    let first =
        pair(&format!("İ😀 said:\r\n{COPIED}"), COPIED).to_string().replacen('{', r#"{"n":9007199254740993,"#, 1);
    scratch.write("pairs", format!("{first}\n{}", lines(&[pair("red fox", "blue hen")])));
    let output = scratch.ok("align pairs").stdout;
    assert!(output.starts_with(first.trim_end_matches('}')));

    let [copy, none] = &scratch.records("align pairs")[..] else { panic!("{output}") };
    let length = COPIED.len();
    let passage = json!({"query_start": 10, "query_end": 10 + length, "match_start": 0, "match_end": length, "score": 1.0, "kind": "verbatim", "rarity": copy["passages"][0]["rarity"].as_f64().unwrap()});
    assert_eq!(copy["passages"], json!([passage]));
    assert!((copy["query_coverage"].as_f64().unwrap() - length as f64 / (10 + length) as f64).abs() < 1e-12);
    assert_eq!((&copy["match_coverage"], &copy["score"]), (&json!(1.0), &json!(0.5)));
    assert_eq!((&none["passages"], &none["query_coverage"]), (&json!([]), &json!(0.0)));
    assert_eq!(scratch.ok("align pairs | align").stdout, output);
    assert_eq!(scratch.ok("align pairs pairs").stdout, output.repeat(2));
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let padding = "…".repeat(500);
    let pairs: Vec<_> =
        (0..200).map(|n| pair(&format!("{} {COPIED}", n / 3), &format!("{COPIED} {n} {padding}"))).collect();
    Scratch::new().write("pairs", lines(&pairs)).ok("align -j 1 pairs > one && align -j 4 pairs | cmp - one");
}

#[test]
fn two_texts_make_one_pair() {
    let scratch = Scratch::new();
    scratch.write("a.txt", COPIED).write("b.txt", format!("Nobody expected it. {COPIED}"));
    let [pair] = &scratch.records("align a.txt b.txt")[..] else { panic!() };
    assert_eq!((&pair["query"], &pair["match"], &pair["score"]), (&json!("a.txt"), &json!("b.txt"), &json!(1.0)));
    assert_eq!(pair["passages"][0]["match_start"], 20);
    assert_eq!(scratch.records("align a.txt b.txt --with-docs | align")[0]["passages"], pair["passages"]);
    let table = scratch.ok("align a.txt b.txt --format csv").stdout;
    assert!(table.starts_with("query,match,score,query_coverage,match_coverage\na.txt,b.txt,1.0,1.0,0.8"), "{table}");
    scratch.fails("align a.txt missing.txt", 1, &["missing.txt"]);
    scratch.fails("align a.txt b.txt -o b.txt", 2, &["both an input and the output"]);
    scratch.fails("align - -", 2, &["only once"]);
}

#[test]
fn the_language_and_the_fields_come_from_the_search() {
    // No word has the same ending twice.
    let mut pair = json!({
        "query_doc": {"body": "новая станция очистки левого берега подаёт воду трём районам большого города"},
        "match_doc": {"text": "новой станции очисткой левому берегу подаём водой трёх районов большому городу"},
        "_retold": {"recipe": "v1 ru n=3", "query_fields": {"id": "id", "text": "body"}},
    });
    let scratch = Scratch::new();
    let passages = |pair: &Value, line| {
        scratch.write("pairs", pair.to_string()).records(line)[0]["passages"].as_array().unwrap().len()
    };
    assert_eq!((passages(&pair, "align pairs"), passages(&pair, "align -l en pairs")), (1, 0));
    pair["_retold"]["recipe"] = Value::Null;
    assert_eq!((passages(&pair, "align pairs"), passages(&pair, "align -l ru pairs")), (0, 1));
}

#[test]
fn what_is_missing_is_named() {
    let scratch = Scratch::new();
    scratch.write("bare", r#"{"query":1,"match":2}"#).fails("align bare", 1, &["bare", "--with-docs"]);
    scratch.write("other", r#"{"query_doc":{"story":"a"},"match_doc":{"story":"a"}}"#);
    scratch.fails("align other", 1, &["\"story\"", "--text-field"]);
    assert_eq!(scratch.records("align --text-field story other")[0]["query_coverage"], 1.0);
    scratch.write("null", r#"{"query_doc":{"text":null},"match_doc":{"text":"a"}}"#);
    scratch.ok("align null").says(&["1 document had no text"]);
}
