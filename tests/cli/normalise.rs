//! `normalise`.

use serde_json::json;

use crate::support::Scratch;

#[test]
fn texts_become_the_tokens_that_the_manual_promises() {
    let scratch = Scratch::new();
    scratch.write("stop", "\u{feff}# pets\r\nDOGS\r\n");
    for (flags, text, tokens) in [
        ("", "The dogs’ owner isn’t RUNNING", "dog owner run"),
        ("--no-stem", "The dogs", "dogs"),
        ("--keep-stopwords", "The dogs", "the dog"),
        ("--stopwords stop", "The dogs ran", "the ran"),
        ("-l none", "'Ｏ’Neil' ﬁne Straße a_b 3.5 co\u{ad}op\u{200b}s 😀\u{fe0f}", "o'neil fine strasse a b 3 5 coops"),
        ("-l none", "東京タワーへ ที่นี่ 한국 어", "東 京 タ ワ ー へ ที่ นี่ 한국 어"),
        ("-l Russian", "Ёжики и её ежи", "ежик еж"),
        ("-l es", "Los árboles y las canciones", "arbol cancion"),
        ("-l tr --no-stem", "İZMİR ILIK", "izmir ılık"),
        ("-l none --dehyphenate", "in-\r\n  ternal well-known", "internal well known"),
    ] {
        scratch.write_texts("doc", &[text]);
        let tokens: Vec<_> = tokens.split(' ').collect();
        assert_eq!(scratch.records(&format!("normalise {flags} doc"))[0]["tokens"], json!(tokens), "{text}");
    }
    scratch.fails("normalise -l klingon doc", 2, &["unknown language", "ru"]);
}

#[test]
fn missing_ids_are_positions_in_the_whole_input() {
    let scratch = Scratch::new();
    scratch
        .write("a", "{\"text\":\"one\"}\n\nbad\n")
        .write("b", "{\"id\":null,\"text\":\"two words\"}\n{\"id\":\"x\",\"text\":\"a b\"}");
    let run = scratch.ok("normalise -s 2 --skip-bad a b").says(&["1 bad record", "a:3", "dropped 1 document"]);
    assert!(run.stdout.starts_with("{\"id\":3,\"text\":\"two words\",\"tokens\":[\"two\",\"word\"],\"_retold\":{\"recipe\":\"v2 en\"}}\n{\"id\":\"x\""));
}

#[test]
fn missing_text_is_counted_and_a_wrong_field_name_is_an_error() {
    let scratch = Scratch::new();
    scratch.write("some", "{\"text\":\"fox\"}\n{}\n{\"text\":null}").write("none", "{\"story\":\"fox\",\"title\":1}");
    let run = scratch.ok("normalise some | ngrams");
    assert_eq!(
        (run.stdout.lines().count(), &*run.stderr),
        (3, "normalise: warning: 2 records had no text, and counted as empty\n")
    );
    scratch.fails("normalise none", 1, &["\"story\", \"title\"", "--text-field"]);
    scratch.fails("echo '{\"text\":[1]}' | normalise", 1, &["standard input:1", "is an array"]);
}

#[test]
fn a_user_s_own_tokens_move_aside_and_back() {
    let scratch = Scratch::new();
    let docs = "{\"id\":1,\"tokens\":[\"mine\"],\"text\":\"fox\"}\n{\"id\":2,\"text\":\"hen\",\"ngrams_orig\":5}\n";
    scratch.write("docs", docs).write("taken", r#"{"text":"","tokens":1,"tokens_orig":2}"#);
    let first = &scratch.records("normalise docs | normalise -l none")[0];
    assert_eq!((&first["tokens"], &first["tokens_orig"]), (&json!(["fox"]), &json!(["mine"])));
    assert_eq!(scratch.ok("normalise docs | ngrams | index-build | index-info --docs").stdout, docs);
    scratch.fails("normalise taken", 1, &["taken:1", "tokens_orig"]);
}

#[test]
fn the_hyphen_of_fraktur_breaks_a_word_too() {
    let scratch = Scratch::new();
    scratch.write("a.jsonl", r#"{"text":"Wasser⸗\nmühle"}"#);
    assert_eq!(
        scratch.records("normalise -l none --dehyphenate a.jsonl")[0]["tokens"],
        serde_json::json!(["wassermühle"])
    );
}
