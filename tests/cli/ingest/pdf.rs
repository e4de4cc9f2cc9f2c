//! PDF files, written by hand to draw their text in odd ways.

use super::column;
use crate::support::Scratch;

/// A PDF with these contents on its pages.
fn pdf(pages: &[&str]) -> String {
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

fn line(x: f64, y: f64, text: &str) -> String {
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
