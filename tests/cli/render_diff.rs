//! What the script does with a report is tested in `tests/browser`.

use serde_json::{Value, json};

use crate::align::{lines, pair};
use crate::support::Scratch;

fn render(pairs: &[Value], flags: &str) -> String {
    Scratch::new().write("pairs", lines(pairs)).ok(&format!("render-diff pairs {flags}")).stdout
}

/// What the page gives its script.
pub fn data(html: &str) -> Value {
    let (_, json) = html.split_once(r#"id="data">"#).unwrap();
    serde_json::from_str(json.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn markup_stays_text_and_only_web_addresses_become_links() {
    let markup = "</script><b>x</b>\"'&amp;";
    let mut pair = pair(markup, markup);
    pair["query"] = json!(9_007_199_254_740_993_u64);
    pair["match"] = json!(markup);
    pair["_retold"] = json!({"measure": markup});
    for field in ["title", "date", "publisher"] {
        pair["query_doc"][field] = json!(markup);
    }
    pair["query_doc"]["url"] = json!("javascript:alert(1)");
    pair["match_doc"]["url"] = json!(format!("https://a.example/{markup}"));
    let html = render(&[pair], "--title '<b>x'");
    assert!(!html.contains("<b>x") && !html.contains("href=\"javascript"));
    assert!(html.contains("<mark>&#60;/script&#62;&#60;b&#62;x"));
    assert!(html.contains("href=\"https://a.example/&#60;/script&#62;&#60;b&#62;x&#60;/b&#62;&#34;&#39;&#38;amp;\""));
    assert!(html.contains(">9007199254740993<"));
}

#[test]
fn a_document_is_embedded_once_and_equal_ids_are_not_confused() {
    let pairs: Vec<_> = (0..5).map(|number| pair("the quokka text", &format!("wombat{number}"))).collect();
    let html = render(&pairs, "");
    assert_eq!((html.matches("quokka").count(), html.matches("wombat").count()), (1, 5));
    assert!(html.contains("5 pairs among 6 documents") && data(&html)["groups"][0]["pairs"] == 5);
}

#[test]
fn the_limit_keeps_the_highest_scores_among_equals_and_says_what_it_left_out() {
    let scored = |(number, score)| {
        let mut pair = pair("a", &format!("text{number}"));
        pair["score"] = json!(score);
        pair
    };
    let pairs: Vec<_> = [0.5, 0.1, 0.9, 0.2, 0.3, 0.5, 0.4].into_iter().enumerate().map(scored).collect();
    let scratch = Scratch::new();
    let html = scratch
        .write("pairs", lines(&pairs))
        .ok("render-diff --limit 2 pairs")
        .says(&["left out the texts of 5 pairs"])
        .stdout;
    let shown: Vec<_> = (0..7).filter(|number| html.contains(&format!("text{number}"))).collect();
    assert_eq!(shown, [0, 2]);
    assert!(
        html.contains("<strong>5 pairs</strong> are left out") && data(&html)["pairs"].as_array().unwrap().len() == 7
    );
    assert!(!render(&pairs, "--limit 0").contains("left out"));
    assert!(render(&[], "").contains("No pairs to show"));
}

#[test]
fn aligning_first_or_in_process_gives_the_same_report() {
    let scratch = Scratch::with_sample();
    let essay = |number| String::from_utf8(scratch.read(&format!("essays/essay-{number}.txt"))).unwrap();
    scratch.write("pairs", lines(&[pair(&essay(2), &essay(1)), pair(&essay(3), &essay(1))]));
    let html = scratch.ok("render-diff -j 1 pairs").stdout;
    assert_eq!(scratch.ok("align pairs | render-diff -j 4").stdout, html);
    assert!(html.contains("<mark>Question: explain"));
}

#[test]
fn ignored_text_is_grey_and_not_shared() {
    let html =
        Scratch::with_sample().ok("render-diff --ignore prompt.jsonl essays/essay-1.txt essays/essay-3.txt").stdout;
    let question =
        "Question: explain in your own words why the sea has tides, and why their height changes through the month.";
    assert_eq!(html.matches(&format!("<span class=\"ignored\">{question}</span>")).count(), 2);
    assert_eq!(data(&html)["pairs"][0]["passages"], json!([]));
    assert!(html.contains("prompt.jsonl"));
}

#[test]
fn the_pipeline_ends_in_a_report_with_titles_links_and_settings() {
    let html = Scratch::with_sample().ok("query docs.jsonl --with-docs new.jsonl | render-diff").stdout;
    let expected = [
        "Silent ferry to cross the harbour this spring",
        "href=\"https://harbour-transit.example/release-ferry\"",
        "<mark>Городской водоканал закончил",
        "<bdi>containment</bdi>",
        "<bdi>0.4</bdi>",
    ];
    for text in expected {
        assert!(html.contains(text), "{text}");
    }
}

#[test]
fn given_passages_are_used_if_they_lie_in_the_texts() {
    let mut pair = pair("😀 red fox", "blue hen");
    pair["passages"] = json!([{"query_start": 2, "query_end": 5, "match_start": 0, "match_end": 4}]);
    let html = render(&[pair.clone()], "");
    assert!(html.contains("<mark>red</mark> fox"));
    assert_eq!(data(&html)["pairs"][0]["passages"][0]["ranges"], json!([[3, 6], [0, 4]]));

    let scratch = Scratch::new();
    pair["passages"][0]["match_end"] = json!(9);
    scratch.write("pairs", pair.to_string()).fails("render-diff pairs", 1, &["pairs", "0 to 9", "8 characters"]);
    pair["score"] = json!("high");
    scratch.write("pairs", pair.to_string()).fails("render-diff pairs -o out", 1, &["\"score\" is a string"]);
    assert!(!scratch.path("out").exists());
}

#[test]
fn text_is_a_word_diff() {
    let scratch = Scratch::new();
    scratch.write("a", "The big red fox ran off, and nobody in the village saw it again.\r\n");
    scratch.write("b", "The red fox walked off,\r\nand nobody in the village saw it again.\r\n");
    let body = |flags: &str| {
        let text = scratch.ok(&format!("render-diff --format text {flags} a b")).stdout;
        text.split_once("\n\n").unwrap().1.to_owned()
    };
    assert!(scratch.ok("render-diff --format text a b").stdout.starts_with("--- a\n+++ b\nscore 0.93, 1 passage"));
    assert_eq!(body(""), "The [-big-] red fox [-ran-]{+walked+} off,\nand nobody in the village saw it again.\n");
    assert_eq!(body("--context 2"), "The [-big-] red fox [-ran-]{+walked+} off,\nand [… 7 words …]\n");
    assert!(body("--color always").contains("fox \x1b[31;9mran\x1b[0m \x1b[32;4mwalked\x1b[0m off"));
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let controls = "\x1b[2J\x07\0\x08\rx\u{9b}\u{202e}\x7f";
    let mut pair = pair(&format!("{controls} old{controls}"), &format!("{controls} new"));
    pair["query"] = json!(controls);
    pair["match_doc"]["title"] = json!(format!("a\n+++ b{controls}"));
    let text = render(&[pair], "--format text");
    assert!(!text.contains(|char: char| char.is_control() && char != '\n' || char == '\u{202e}'), "{text:?}");
    assert!(text.contains(r"\u{1b}[2J") && text.matches("\n+++").count() == 1);
}

#[test]
fn named_fields_go_before_the_guesses() {
    let mut pair = pair("red fox", "red fox");
    pair["query_doc"]["title"] = json!("Guessed");
    pair["query_doc"]["meta"] =
        json!({"head": "Named", "link": "https://a.example/", "by": "A paper", "on": "03/04/2024"});
    let scratch = Scratch::new();
    let flags = "--title-field meta.head --url-field meta.link --source-field meta.by --date-field meta.on";
    let html = scratch
        .write("pairs", pair.to_string())
        .ok(&format!("render-diff {flags} pairs"))
        .says(&["--date-format"])
        .stdout;
    assert!(
        ["Named", "href=\"https://a.example/\"", "A paper"].iter().all(|text| html.contains(text))
            && !html.contains("Guessed")
    );
    scratch.ok("render-diff --source-field typo pairs").says(&["--source-field typo"]);
}

#[test]
fn reprints_are_shown_against_the_earliest_within_the_limit() {
    let appearance = |(cluster, date)| json!({"id": date, "cluster": cluster, "size": 3, "start": 0, "end": 7, "date": date, "text": "red fox"});
    let records = [(1, "1900"), (1, "1850"), (1, "1870"), (2, "1999"), (2, "1998")].map(appearance);
    let headings = |flags| {
        let text = render(&records, &format!("--format text {flags}"));
        text.lines()
            .filter(|line| line.starts_with("--- ") || line.starts_with("+++ "))
            .map(|line| line[4..].to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(headings(""), ["1850", "1870", "1850", "1900", "1998", "1999"]);
    assert_eq!(headings("--limit 2"), ["1850", "1870", "1998", "1999"]);
    assert!(render(&records, "--limit 2").contains("<strong>1 printing</strong> are left out"));
}

#[test]
fn a_diff_runs_from_the_earlier_text_to_the_later() {
    let mut pair = pair("the blue fox", "the red fox");
    (pair["query_doc"]["date"], pair["match_doc"]["date"]) = (json!("2025-02-01"), json!("2025-01-01"));
    assert!(render(&[pair.clone()], "--format text").ends_with("the [-red-]{+blue+} fox\n"));
    pair["match_doc"]["date"] = json!("2025-03-01");
    assert!(render(&[pair], "--format text").ends_with("the [-blue-]{+red+} fox\n"));
}

#[cfg(feature = "sources")]
#[test]
fn a_report_holds_no_folder_above_its_operands_unless_two_files_need_it() {
    let scratch = Scratch::new();
    for file in ["secret/2025/essays/a.txt", "secret/2026/essays/a.txt", "secret/2026/essays/b.txt"] {
        scratch.write(file, "The same short essay.");
    }
    let ids = |line: &str| {
        let html = scratch.ok(line).stdout;
        assert!(!html.contains("secret") && !html.contains(scratch.path("").to_str().unwrap()), "{line}");
        Vec::from_iter(data(&html)["documents"].as_array().unwrap().iter().map(|document| document["id"].clone()))
    };
    assert_eq!(
        ids("ingest $PWD/secret/2026/essays/ | passages --self - --with-docs | render-diff"),
        ["essays/a.txt", "essays/b.txt"]
    );
    assert_eq!(ids("render-diff $PWD/secret/2026/essays/a.txt secret/2026/essays/b.txt"), ["a.txt", "b.txt"]);
    let years = ids("passages secret/2025/essays secret/2026/essays --with-docs | render-diff");
    assert_eq!(years, ["2026/essays/a.txt", "2025/essays/a.txt", "essays/b.txt"]);
}
