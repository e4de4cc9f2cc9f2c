//! Text that its colour or size hides, and legible text that only looks like it. The texts are invented.

use super::office::{docx, paragraph, run};
use super::pdf::{line, pdf};
use super::zip;
use crate::support::Scratch;

const SENTENCE: &str = "Millers trapped the rising flood in a pond";
const WHITE: &str = "<color val='FFFFFF'/>";

/// The text of a file, and whether it is flagged as having hidden text.
#[track_caller]
fn read(name: &str, bytes: impl AsRef<[u8]>) -> (String, bool) {
    let record = &Scratch::new().write(name, bytes).records(&format!("ingest {name}"))[0];
    (record["text"].as_str().unwrap().to_owned(), record["hidden_text"] == true)
}

fn odt(styles: &str, body: &str) -> Vec<u8> {
    let content = format!("<text>{styles}{body}</text>");
    zip(&[("mimetype", "application/vnd.oasis.opendocument.text"), ("content.xml", &content)])
}

fn words_around(word: impl Fn(&str) -> String, filler: &str) -> String {
    SENTENCE.split(' ').map(word).collect::<Vec<_>>().join(filler)
}

#[test]
fn hidden_letters_in_place_of_spaces_are_spaces() {
    let expected = (SENTENCE.to_owned(), true);
    let styles = b"<styles><style styleId='Pale'><rPr><color val='F8F8FA'/></rPr></style></styles>";
    for hiding in
        [WHITE, "<sz val='2'/>", "<rStyle val='Pale'/>", "<color val='203040'/><shd val='clear' fill='203040'/>"]
    {
        let body = format!("<p>{}</p>", words_around(|word| run("", word), &run(hiding, "q")));
        assert_eq!(read("a.docx", docx(&body, &[("styles", "styles.xml", styles)])), expected, "{hiding}");
    }
    for hiding in ["color='#ffffff'", "font-size='1pt'"] {
        let style = format!("<style name='T' family='text'><text-properties {hiding}/></style>");
        let body = format!("<p>{}</p>", words_around(str::to_owned, "<span style-name='T'>q</span>"));
        assert_eq!(read("a.odt", odt(&style, &body)), expected, "{hiding}");
    }
    for hiding in [r"{\cf2 q}", r"{\fs2 q}"] {
        let colours = r"{\colortbl;\red0\green0\blue0;\red255\green255\blue255;}";
        assert_eq!(read("a.rtf", format!(r"{{\rtf1{colours}\cf1 {}}}", words_around(str::to_owned, hiding))), expected);
    }
    for (paper, hiding) in [("", "1 g"), ("", "3 Tr"), ("", "/F 1 Tf"), ("1 1 0 rg 0 0 600 800 re f 0 g", "1 1 0 rg")] {
        let shown = words_around(|word| format!("({word}) Tj "), &format!("{hiding} (q) Tj 0 g 0 Tr /F 12 Tf "));
        assert_eq!(read("a.pdf", pdf(&[&format!("{paper} BT /F 12 Tf 72 700 Td {shown} ET")])), expected, "{hiding}");
    }
}

#[test]
fn tiny_letters_inside_words_and_white_padding_leave_no_trace() {
    let broken =
        [run("", "Mil"), run("<sz val='2'/>", "x"), run("", "lers tra"), run("<sz val='2'/>", "x"), run("", "pped")];
    let body = format!(
        "<p>{}</p><p>{}</p>{}",
        broken.concat(),
        run(WHITE, "Padding here"),
        paragraph("<ind left='720'/>", "Quoted")
    );
    let record = &Scratch::new().write("a.docx", docx(&body, &[])).records("ingest a.docx")[0];
    assert_eq!(record["text"], "Millers trapped\n\nQuoted");
    assert_eq!(record["block_quotes"], serde_json::json!([[17, 23]]));
}

#[test]
fn white_text_on_something_dark_is_read() {
    let (expected, white) = (("Seen".to_owned(), false), format!("<p>{}</p>", run(WHITE, "Seen")));
    let dark = "<shd val='clear' fill='1F3864'/>";
    let styles = format!("<styles><style styleId='Dark'><tblStylePr><tcPr>{dark}</tcPr></tblStylePr></style></styles>");
    for body in [
        format!("<tbl><tr><tc><tcPr>{dark}</tcPr>{white}</tc></tr></tbl>"),
        format!("<tbl><tblPr><tblStyle val='Dark'/></tblPr><tr><tc>{white}</tc></tr></tbl>"),
        white.replace("<p>", &format!("<p><pPr>{dark}</pPr>")),
        white.replace(WHITE, &format!("{WHITE}<highlight val='black'/><shd val='clear' fill='FFFFFF'/>")),
        format!("<background color='000000'/>{white}"),
        format!("<p><r><anchor behindDoc='1'/></r></p>{white}"),
        format!("<p><r><txbxContent>{white}</txbxContent></r></p>"),
    ] {
        assert_eq!(read("a.docx", docx(&body, &[("styles", "styles.xml", styles.as_bytes())])), expected, "{body}");
    }
    let styles = "<style name='C' family='table-cell'><table-cell-properties background-color='#1f3864'/></style>\
        <style name='P' family='paragraph'><text-properties color='#ffffff'/></style>";
    assert_eq!(
        read("a.odt", odt(styles, "<table-cell style-name='C'><p style-name='P'>Seen</p></table-cell>")),
        expected
    );
    let rtf =
        r"{\rtf1{\colortbl;\red0\green0\blue80;\red255\green255\blue255;}\trowd\clcbpat1\cellx900\cf2 Seen\cell\row}";
    assert_eq!(read("a.rtf", rtf), expected);
    let picture = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q";
    for before in [
        "60 690 90 30 re f 1 g",
        "60 690 m 200 690 l 90 790 l f 1 g",
        "30 w 60 704 m 200 704 l S 1 g",
        "1 g 2 Tr",
        "3 Tr",
    ] {
        assert_eq!(read("a.pdf", pdf(&[&format!("{before} {}", line(72.0, 700.0, "Seen"))])), expected, "{before}");
    }
    // A scan's text lies under or over its picture, perhaps with a stamp that is real text.
    let ocr = format!("q 3 Tr {} Q", line(72.0, 700.0, "Seen"));
    for page in [format!("{picture} {ocr}"), format!("{ocr} {picture}")] {
        assert_eq!(
            read("a.pdf", pdf(&[&(page + " " + &line(72.0, 20.0, "A long stamp"))])),
            ("Seen\n\nA long stamp".into(), false)
        );
    }
}
