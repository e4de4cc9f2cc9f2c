//! PDF files, written by hand to draw their text in odd ways.

use super::column;
use super::office::text_of;
use crate::support::Scratch;

/// A PDF with these contents on its pages.
pub fn pdf(pages: &[&str]) -> String {
    let kids: String = (0..pages.len()).map(|page| format!("1{page} 0 R ")).collect();
    let page = |(page, content): (usize, &&str)| {
        format!(
            "1{page} 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 2{page} 0 R\
            /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj\n\
            2{page} 0 obj <</Length {}>> stream\n{content}\nendstream endobj\n",
            content.len()
        )
    };
    format!(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n\
        2 0 obj <</Type/Pages/Kids[{kids}]/Count {}>> endobj\n{}trailer <</Root 1 0 R>>\n%%EOF\n",
        pages.len(),
        pages.iter().enumerate().map(page).collect::<String>()
    )
}

pub fn line(x: f64, y: f64, text: &str) -> String {
    format!("BT /F 12 Tf {x} {y} Td ({text}) Tj ET ")
}

#[test]
fn text_drawn_twice_in_one_place_is_read_once() {
    let two_lines =
        |offset: f64| line(72.0 + offset, 700.0, "All is well") + &line(72.0, 686.0 - offset, "All is well");
    let one_by_one = line(72.0, 700.0, "l") + &line(74.7, 700.0, "l");
    for (content, text) in [
        (format!("2 Tr {}", two_lines(0.0)), "All is well\nAll is well"),
        (two_lines(0.0) + &two_lines(0.3) + &two_lines(0.9), "All is well\nAll is well"),
        (one_by_one.repeat(2), "ll"),
        (line(72.0, 700.0, "A long lane") + &line(72.0, 700.0, "A loud bell"), "A long lane A loud bell"),
    ] {
        assert_eq!(Scratch::new().write("a.pdf", pdf(&[&content])).records("ingest a.pdf")[0]["text"], text);
    }
}

#[test]
fn no_page_vanishes() {
    let (words, scratch) = (line(72.0, 700.0, "Words"), Scratch::new());
    for broken in ["21 0 S", "99 0 R", "/Name", "[21 0 S]"] {
        scratch.write("lost.pdf", pdf(&[&words, &words]).replace("21 0 R", broken));
        scratch.fails("ingest lost.pdf", 1, &["lost.pdf: damaged PDF: page 2 has lost its content"]);
    }
    scratch.write("blank.pdf", pdf(&[&words, &words]).replace("21 0 R", "null"));
    scratch.write("drawn.pdf", pdf(&["0 0 9 9 re f", &words, "/Missing Do"]));
    let notes = ["blank.pdf: page 2 has no text", "drawn.pdf: page 1 and 1 more have no text"];
    assert_eq!(
        column(&scratch.ok("ingest blank.pdf drawn.pdf").says(&notes).stdout, "text"),
        ["Words\x0c", "\x0cWords\x0c"]
    );
}

#[test]
fn a_page_break_is_a_form_feed_that_a_word_or_a_quotation_may_cross() {
    let pages = ["The old mill was aban-", "doned \\252when the", "", "river rose.\\272 Nobody came", "Then it fell."];
    let pages = pages.map(|text| if text.is_empty() { String::new() } else { line(72.0, 700.0, text) });
    let scratch = Scratch::new();
    scratch.write("a.pdf", pdf(&pages.each_ref().map(String::as_str)));
    let text = "The old mill was aban-\x0c\ndoned “when the\x0c\x0c\nriver rose.” Nobody came\x0c\n\nThen it fell.";
    assert_eq!(scratch.records("ingest a.pdf")[0]["text"], text);
    let words = "the old mill was abandoned when the river rose nobody came then it fell";
    let tokens = &scratch.records("ingest a.pdf | normalise -l none --dehyphenate")[0]["tokens"];
    assert_eq!(tokens, &serde_json::json!(Vec::from_iter(words.split(' '))));

    let found = scratch.records("passages a.pdf --min-run 3 --excerpts --text 'Then it fell'");
    assert_eq!([&found[0]["passages"][0]["match_page"], &found[0]["passages"][0]["match_line"]], [5, 5]);
    scratch.write("b.txt", "When the river rose").ok("passages b.txt a.pdf --min-run 4 | grep -q verbatim");
    assert_eq!(scratch.ok("passages b.txt a.pdf --min-run 4 --skip-quoted").stdout, "");
}

#[test]
fn text_outside_the_page_or_its_clip_is_left_out() {
    let clipped = format!("q 0 0 50 50 re W n {} Q", line(72.0, 600.0, "Clipped"));
    let page = line(50.0, 700.0, "The ferry sails.") + &line(400.0, 700.0, "The facing page.") + &clipped;
    assert_eq!(
        text_of("a.pdf", pdf(&[&page]).replace("/Contents", "/CropBox[0 0 300 800]/Contents")),
        "The ferry sails."
    );
}

#[test]
fn spaced_letters_are_words_but_single_letters_and_digits_are_not() {
    let spaced = |word: &str| word.chars().map(|letter| format!("({letter})")).collect::<Vec<_>>().join("-200");
    for (shown, text) in [
        ("3 Tc (The harbour opens in May) Tj".to_owned(), "The harbour opens in May"),
        (format!("[{} -550 {}] TJ", spaced("Harbour"), spaced("in")), "Harbour in"),
        (format!("[(It was very ) {} ( indeed)] TJ", spaced("spaced")), "It was very spaced indeed"),
        (format!("[{}] TJ", spaced("abc")), "a b c"),
        (format!("[{}] TJ", spaced("1234567")), "1 2 3 4 5 6 7"),
    ] {
        assert_eq!(text_of("a.pdf", pdf(&[&format!("BT /F 12 Tf 72 700 Td {shown} ET")])), text);
    }
}

#[test]
fn line_numbers_are_left_out_and_the_numbers_of_a_list_are_not() {
    let read = |lines: &[&str], x: f64, number: fn(usize) -> String| {
        let height = |row: usize| 700.0 - 14.0 * row as f64;
        let page = lines
            .iter()
            .enumerate()
            .map(|(row, text)| line(x, height(row), &number(row + 1)) + &line(72.0, height(row), text));
        text_of("a.pdf", pdf(&[&page.collect::<String>()]))
    };
    let prose =
        ["Millers trapped the rising flood in a pond, and then", "released it through a narrow race to turn a wheel"]
            .repeat(3);
    let items = ["Open the sluice gate before the tide has turned"; 15];
    for x in [40.0, 500.0] {
        assert_eq!(read(&prose, x, |row| (row + 7).to_string()), prose.join("\n"));
        assert_eq!(read(&items, x, |row| if row % 5 == 0 { row.to_string() } else { String::new() }), items.join("\n"));
    }
    assert!(read(&items, 40.0, |row| row.to_string()).ends_with(&format!("\n15 {}", items[0])));
    assert!(read(&prose, 40.0, |row| format!("{row}.")).starts_with("1. Millers"));
    assert!(read(&prose, 40.0, |row| (row * 5).to_string()).starts_with("5 Millers"));
    assert_eq!(read(&["apples", "pears", "plums"], 40.0, |row| row.to_string()), "1 apples\n2 pears\n3 plums");
}
