//! docx, odt, RTF and EPUB, in the forms that programs other than LibreOffice write.

use serde_json::json;

use super::{column, utf16, with_fixtures, zip};
use crate::prose::{number, prose};
use crate::support::Scratch;

fn relationships(links: &[(&str, &str)]) -> Vec<u8> {
    let link =
        |(kind, target): &(&str, &str)| format!("<Relationship Id='{target}' Type='a/{kind}' Target='{target}'/>");
    format!("<Relationships>{}</Relationships>", links.iter().map(link).collect::<String>()).into()
}

/// A docx with this body, and other parts that it links to, each with its kind, name and content.
pub fn docx(body: &str, parts: &[(&str, &str, &[u8])]) -> Vec<u8> {
    let links = relationships(&parts.iter().map(|part| (part.0, part.1)).collect::<Vec<_>>());
    let (root, main) = (relationships(&[("officeDocument", "main.xml")]), format!("<document>{body}</document>"));
    let files = [("_rels/.rels", &root[..]), ("main.xml", main.as_bytes()), ("_rels/main.xml.rels", &links)];
    zip(&files.into_iter().chain(parts.iter().map(|part| (part.1, part.2))).collect::<Vec<_>>())
}

pub fn run(properties: &str, text: &str) -> String {
    format!("<r><rPr>{properties}</rPr><t>{text}</t></r>")
}

pub fn paragraph(properties: &str, text: &str) -> String {
    format!("<p><pPr>{properties}</pPr>{}</p>", run("", text))
}

#[track_caller]
pub fn text_of(name: &str, bytes: impl AsRef<[u8]>) -> String {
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
    assert_eq!(text_of("a.rtf", r"{\rtf1\pc caf\'82 {\upr{??}{\*\ud{\uc0\u1076\u1072}}} end}"), "café да end");
    assert_eq!(text_of("a.rtf", r"{\rtf1\ansi\ansicpg850 \'9dresund}"), "Øresund");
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
    assert_eq!(
        text_of("a.epub", book("<p>If <![CDATA[a <b> c]]> then</p>")).replace('\u{a0}', " "),
        "First one\n\nIf a <b> c then"
    );
    Scratch::new().write("a.epub", book(&"\x01\x0f".repeat(9))).fails("ingest a.epub", 1, &["a.xhtml", "encrypted"]);
}

#[test]
fn block_quotations_are_told_by_style_or_indent() {
    let marked = |name: &str, bytes: Vec<u8>| {
        let [record] = &Scratch::new().write(name, bytes).records(&format!("ingest {name}"))[..] else { panic!() };
        let slice = |range: &serde_json::Value| {
            record["text"].as_str().unwrap().chars().take(number(&range[1])).skip(number(&range[0])).collect()
        };
        record["block_quotes"].as_array().into_iter().flatten().map(slice).collect::<Vec<String>>()
    };
    let styles = b"<styles><style styleId='Zitat'><name val='Quote'/></style><style styleId='Mine'><basedOn val='Zitat'/></style></styles>";
    let body = [
        paragraph("", "Própia text, of some length."),
        "<altChunk id='chunk.txt'/>".into(),
        paragraph("<pStyle val='Mine'/>", "By style"),
        paragraph("<ind left='720'/>", "By indent"),
        paragraph("<ind firstLine='720'/>", "A first line"),
        paragraph("<ind left='720' hanging='720'/>", "Hanging"),
        paragraph("<numPr/><ind left='720'/>", "An item"),
        format!("<tc>{}</tc>", paragraph("<ind left='720'/>", "A cell")),
    ];
    let parts = [("styles", "styles.xml", &styles[..]), ("aFChunk", "chunk.txt", b"Embedded")];
    assert_eq!(marked("a.docx", docx(&body.concat(), &parts)), ["By style", "By indent"]);
    let indented_body = paragraph("", "Title") + &paragraph("<ind left='720'/>", &"The whole essay. ".repeat(9));
    assert_eq!(marked("a.docx", docx(&indented_body, &[])), [""; 0]);

    let content = "<text><style name='P1' family='paragraph'><paragraph-properties margin-left='1.25cm'/></style>\
        <style name='P2' family='paragraph' parent-style-name='Quotations'/><style name='Quotations' family='paragraph'/>\
        <p>Own text.</p><p style-name='P1'>By indent</p><p style-name='P2'>By style</p><list><p style-name='P1'>An item</p></list></text>";
    let odt = zip(&[("mimetype", "application/vnd.oasis.opendocument.text"), ("content.xml", content)]);
    assert_eq!(marked("a.odt", odt), ["By indent", "By style"]);

    let (copy, scratch) = (prose(&mut fastrand::Rng::with_seed(1), 30), Scratch::new());
    let essay = paragraph("", "As one writer has it, and I agree with her,") + &paragraph("<ind left='720'/>", &copy);
    scratch.write("a.docx", docx(&essay, &[])).write("source.txt", copy);
    assert_eq!(
        ["", "--skip-quoted"].map(|flag| scratch.records(&format!("passages source.txt a.docx {flag}")).len()),
        [1, 0]
    );
}
