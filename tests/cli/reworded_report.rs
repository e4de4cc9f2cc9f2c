//! How a report shows reworded passages. The texts are invented, and the passages are given with them.

use serde_json::{Value, json};

use crate::align::{lines, pair};
use crate::render_diff::data;
use crate::support::Scratch;

/// A pair with one reworded passage, which lies between `⟦` and `⟧` in each text.
fn reworded(query: &str, matched: &str) -> Value {
    let place = |text: &str, mark| text.chars().position(|char| char == mark).unwrap();
    let mut pair = pair(&query.replace(['⟦', '⟧'], ""), &matched.replace(['⟦', '⟧'], ""));
    pair["passages"] = json!([{
        "query_start": place(query, '⟦'), "query_end": place(query, '⟧') - 1,
        "match_start": place(matched, '⟦'), "match_end": place(matched, '⟧') - 1,
        "kind": "reworded", "score": 0.4,
    }]);
    pair
}

fn render(pair: Value, flags: &str) -> String {
    Scratch::new().write("pairs", lines(&[pair])).ok(&format!("render-diff pairs {flags}")).stdout
}

/// The last line of the terminal's view.
fn last_line(pair: Value, flags: &str) -> String {
    render(pair, &format!("--format text {flags}")).lines().last().unwrap().to_owned()
}

const MILLS: [&str; 2] =
    ["Café news. ⟦The floods closed the mills.⟧ It rained.", "Café news. ⟦A mill shut in the flood.⟧ It snowed."];

#[test]
fn the_terminal_shows_both_sides_whole_and_compares_the_rest() {
    let text = render(reworded(MILLS[0], MILLS[1]), "--format text");
    assert!(
        text.contains("1 passage (1 reworded) covering") && text.contains("+++, 1 change\nreworded: [~in"),
        "{text}"
    );
    let expected =
        "Café news. [~The *floods* closed the *mills*.~] {~A *mill* shut in the *flood*.~} It [-rained-]{+snowed+}.";
    assert_eq!(text.lines().last(), Some(expected));
    // The passage has moved, and lies within a change on both sides.
    let moved = reworded("One ⟦mills shut⟧ two same", "same three ⟦closed mill⟧ four");
    assert_eq!(last_line(moved, ""), "[-One-]  [-two-] same {+three+} [~*mills* shut~] {~closed *mill*~} {+four+}");
}

#[test]
fn shared_words_follow_the_language_and_the_script() {
    let german = || reworded("⟦die Häuser brannten⟧", "⟦die Glut im Haus⟧");
    assert_eq!(last_line(german(), "-l de"), "[~die *Häuser* brannten~] {~die Glut im *Haus*~}");
    let mut found_in_german = german();
    found_in_german["_retold"] = json!({"recipe": "v2 de n=3"});
    assert_eq!(last_line(found_in_german, ""), last_line(german(), "-l de"));
    assert_eq!(
        last_line(reworded("⟦洪水关闭了磨坊⟧", "⟦磨坊因洪水停了⟧"), ""),
        "[~*洪水*关闭了*磨坊*~] {~*磨坊*因*洪水*停了~}"
    );
}

#[test]
fn the_page_has_shared_words_in_place_of_edits_and_a_reworded_share() {
    let html = render(reworded(MILLS[0], MILLS[1]), "");
    let (data, no_edits) = (data(&html), json!([[], []]));
    let passage = &data["pairs"][0]["passages"][0];
    assert_eq!(
        [&passage["shared"], &passage["edits"]],
        [&json!([[[15, 21], [33, 38]], [[13, 17], [30, 35]]]), &no_edits]
    );
    let table = &data["tables"][0];
    assert_eq!(table["columns"][2]["title"], "Reworded");
    assert!((table["rows"][0][2].as_f64().unwrap() - 28.0 / 50.0).abs() < 1e-3, "{table}");
    assert!(html.contains("11–36</a> (reworded)."));
    assert!(!render(pair("red fox", "red fox"), "").contains("\"Reworded\""));
}
