//! `ngrams`.

use serde_json::json;

use crate::support::Scratch;

#[test]
fn ngrams_come_in_text_order_with_repeats() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &["a b a b", "é", "?"]);
    for (flags, expected) in [
        ("-n 2", json!([["a b", "b a", "a b"], ["é"], []])),
        ("-n 9", json!([["a b a b"], ["é"], []])),
        ("-n 6 --chars", json!([["a b a ", " b a b"], ["é"], []])),
    ] {
        let records = scratch.records(&format!("normalise -l none docs | ngrams {flags}"));
        assert_eq!(records, scratch.records(&format!("ngrams -l none {flags} docs")));
        assert_eq!(json!(records.iter().map(|record| &record["ngrams"]).collect::<Vec<_>>()), expected);
        assert!(records[0].get("tokens").is_none());
    }
}

#[test]
fn edited_tokens_are_used_as_they_are() {
    let scratch = Scratch::new();
    scratch.write("docs", r#"{"id":1,"tokens":["\"q\"","","new york"],"_retold":{"recipe":"v1 en"}}"#);
    assert_eq!(scratch.records("ngrams -n 2 docs")[0]["ngrams"], json!(["\"q\" new", "new york"]));
    scratch.ok("cmp <(ngrams -n 2 docs | index-build) <(index-build -n 2 docs)");
}

#[test]
fn a_user_s_features_pass_through() {
    let scratch = Scratch::new();
    scratch.write("tags", r#"{"ngrams":["Jazz", 7]}"#);
    assert_eq!(scratch.ok("ngrams tags").stdout, "{\"id\":1,\"ngrams\":[\"Jazz\", 7]}\n");
    scratch.fails("echo '{\"ngrams\":[{}]}' | ngrams", 1, &["an object"]);
}
