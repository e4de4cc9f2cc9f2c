//! docx, odt, RTF and EPUB, in the forms that programs other than LibreOffice write.

use serde_json::json;

use super::{column, utf16, with_fixtures, zip};
use crate::support::Scratch;

fn relationships(links: &[(&str, &str)]) -> Vec<u8> {
    let link =
        |(kind, target): &(&str, &str)| format!("<Relationship Id='{target}' Type='a/{kind}' Target='{target}'/>");
    format!("<Relationships>{}</Relationships>", links.iter().map(link).collect::<String>()).into()
}

/// A docx with this body, and other parts that it links to, each with its kind, name and content.
fn docx(body: &str, parts: &[(&str, &str, &[u8])]) -> Vec<u8> {
    let links = relationships(&parts.iter().map(|part| (part.0, part.1)).collect::<Vec<_>>());
    let (root, main) = (relationships(&[("officeDocument", "main.xml")]), format!("<document>{body}</document>"));
    let files = [("_rels/.rels", &root[..]), ("main.xml", main.as_bytes()), ("_rels/main.xml.rels", &links)];
    zip(&files.into_iter().chain(parts.iter().map(|part| (part.1, part.2))).collect::<Vec<_>>())
}

fn run(properties: &str, text: &str) -> String {
    format!("<r><rPr>{properties}</rPr><t>{text}</t></r>")
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<p><pPr>{properties}</pPr>{}</p>", run("", text))
}

#[track_caller]
fn text_of(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let run = Scratch::new().write(&format!("in/{name}"), bytes).ok("ingest in");
    column(&run.stdout, "text").concat()
}

#[test]
fn hidden_text_is_left_out_with_a_warning() {
    let scratch = with_fixtures();
    for file in ["hidden.docx", "hidden.odt", "hidden.rtf"] {
        let run = scratch.ok(&format!("ingest {file}")).says(&[&format!("warning: {file}: it has hidden text")]);
        assert!(run.stdout.ends_with("\"hidden_text\":true}\n"), "{file}");
        // The second paragraph's style hides nothing, whatever its text says.
        let shown = "Invented harbours reopen.\n\nA hidden paragraph.\n\n日本語 🙂";
        assert_eq!(column(&run.stdout, "text"), [shown], "{file}");
    }
    assert_eq!(scratch.ok("ingest essay.docx essay.odt essay.rtf").stderr, "");
}

#[test]
fn words_rules_for_hiding_are_followed() {
    let styles = b"<styles><style styleId='Unseen'><rPr><vanish/></rPr></style></styles>";
    let runs = [
        run("<vanish val='false'/>", "One "),
        run("<rStyle val='Unseen'/><vanish val='0'/>", "two "),
        run("<rPrChange><rPr><vanish/></rPr></rPrChange>", "three "),
        run("<webHidden/>", "fo"),
        format!("<r><rPr><vanish/></rPr><txbxContent><p>{}</p></txbxContent></r>", run("<vanish val='0'/>", "box")),
    ];
    let rest = paragraph("", "ur") + &paragraph("<pStyle val='Unseen'/>", "five");
    let body = format!("<p><pPr><rPr><vanish/></rPr></pPr>{}</p>{rest}", runs.concat());
    assert_eq!(text_of("a.docx", docx(&body, &[("styles", "styles.xml", styles)])), "One two three four");
}

#[test]
fn an_odt_may_hide_sections_and_embed_other_documents() {
    let body = "<text><section display='none'><p>Section</p></section>\
        <p>Before<hidden-paragraph is-hidden='true'/>after</p>\
        <p>Seen<hidden-text is-hidden='true'>field</hidden-text><frame><object href='./Object%201'/></frame>.</p></text>";
    let kind = "application/vnd.oasis.opendocument.text";
    let odt = zip(&[("mimetype", kind), ("content.xml", body), ("Object 1/content.xml", "<text><p>Inner</p></text>")]);
    assert_eq!(text_of("a.odt", odt), "Seen.\n\nInner");
}

#[test]
fn embedded_parts_are_read_where_they_stand() {
    let mhtml = "MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary=b\r\n\r\n--b\r\n\
        Content-Type: text/html; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n\
        <p>Caf=C3=A9 op=\r\nens\r\n--b--\r\n";
    let (inner, diagram) =
        (docx(&paragraph("", "Inner"), &[]), format!("<dataModel>{}</dataModel>", paragraph("", "Art")));
    let parts = [
        ("aFChunk", "a.html", &b"<p>Page<script>x</script>"[..]),
        ("aFChunk", "b.dat", mhtml.as_bytes()),
        ("aFChunk", "c.rtf", b"{\\rtf1 Rich}"),
        ("aFChunk", "d.docx", &inner),
        ("diagramData", "e.xml", diagram.as_bytes()),
    ];
    let chunks: String = parts[..4].iter().map(|part| format!("<altChunk id='{}'/>", part.1)).collect();
    let body = format!("{}{chunks}<p><r><relIds dm='e.xml'/><t>End</t></r></p>", paragraph("", "Cover"));
    assert_eq!(text_of("a.docx", docx(&body, &parts)), "Cover\n\nPage\n\nCafé opens\n\nRich\n\nInner\n\nEnd\n\nArt");
    Scratch::new().write("a.docx", docx(&body, &parts[1..])).fails("ingest a.docx", 1, &["\"a.html\" is missing"]);
}

#[test]
fn the_main_part_may_have_any_name_and_be_in_utf_16() {
    let main = utf16(&format!("<?xml version='1.0' encoding='UTF-16'?><document>{}</document>", paragraph("", "Café")));
    let root = relationships(&[("officeDocument", "/Word/my%20text.xml")]);
    assert_eq!(text_of("a.docx", zip(&[("_rels/.rels", root), ("word/my text.xml", main)])), "Café");
}

#[test]
fn a_drop_cap_is_part_of_its_word() {
    let body = [paragraph("", "Title"), paragraph("<framePr dropCap='drop'/>", "T"), paragraph("", "he quay")];
    assert_eq!(text_of("a.docx", docx(&body.concat(), &[])), "Title\n\nThe quay");
    assert_eq!(text_of("a.rtf", r"{\rtf1\pard\dropcapli3 T\par\pard he quay\par End}"), "The quay\n\nEnd");
}

#[test]
fn a_fallback_is_read_only_if_the_newer_form_has_no_text() {
    let either = |newer: &str, older: &str| {
        format!("<r><AlternateContent><Choice>{newer}</Choice><Fallback>{older}</Fallback></AlternateContent></r>")
    };
    let text_box = format!("<txbxContent>{}</txbxContent>", paragraph("", "Box"));
    let (emoji, boxes) = (either("<symEx char='1F642'/>", "<t>🙂</t>"), either(&text_box, &text_box));
    assert_eq!(text_of("a.docx", docx(&format!("<p>{}{emoji}{boxes}</p>", run("", "Hi ")), &[])), "Hi 🙂\n\nBox");
}

#[test]
fn rtf_text_is_in_the_code_page_of_its_font() {
    let rtf = r#"{\rtf1\ansi\ansicpg1250{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset128 Gothic;}}
{\*\generator A program;}{\info{\title Unseen}}{\header Page}P\'f8\'edstav {\f1 \'e4\'e0} {\f2 \'93\'fa\'95\\}
 {\uc2\u8364\'80\'80}5 \{a\}\rquote s {\field{\*\fldinst HYPERLINK "x"}{\fldrslt link}}{\pict 89504e}\
End}"#;
    assert_eq!(text_of("a.doc", rtf), "Přístav да 日表 €5 {a}’s link\n\nEnd");
    for damaged in [&rtf[..rtf.len() - 1], r"{\rtf1 One} two}"] {
        Scratch::new().write("a.rtf", damaged).fails("ingest a.rtf", 1, &["a.rtf: damaged RTF"]);
    }
}

#[test]
fn a_book_is_its_chapters_in_the_order_of_its_spine() {
    let text = "An invented book\n\nOne\n\nThe café opened.\nIt rained.\n\nTwo\n\nIt closed.";
    let expected = json!({"id": "book.epub", "title": "An invented book", "text": text});
    assert_eq!(with_fixtures().records("ingest book.epub"), [expected]);
    let book = |second: &str| {
        let root = "<container><rootfiles>\
            <rootfile full-path='book.opf' media-type='application/oebps-package+xml'/></rootfiles></container>";
        let package = "<package version='3.0'><metadata></metadata><manifest>\
            <item id='a' href='a.xhtml' media-type='application/xhtml+xml'/>\
            <item id='z' href='z%201.xhtml' media-type='application/xhtml+xml'/></manifest>\
            <spine><itemref idref='z'/><itemref idref='a'/></spine></package>";
        let first = "<html><head><title/><script src='x'/></head><body><p>First&nbsp;one</p></body></html>";
        zip(&[("META-INF/container.xml", root), ("book.opf", package), ("a.xhtml", second), ("z 1.xhtml", first)])
    };
    assert_eq!(text_of("a.epub", book("<p>Second</p>")).replace('\u{a0}', " "), "First one\n\nSecond");
    Scratch::new().write("a.epub", book(&"\x01\x0f".repeat(9))).fails("ingest a.epub", 1, &["a.xhtml", "encrypted"]);
}
