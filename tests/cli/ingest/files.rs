//! Folders, and files that are one document each.

use std::ops::Range;

use serde_json::json;

use super::{column, gzip, utf16, windows_1252, with_fixtures};
use crate::support::Scratch;

#[test]
fn a_folder_is_read_in_order_and_what_is_no_document_is_counted() {
    let scratch = Scratch::new();
    for name in ["z.md", "a/2.txt", "a/10.txt", "README", ".hidden.txt", ".git/config", "~$z.docx", "photo.JPG"] {
        scratch.write(&format!("in/{name}"), "Some words");
    }
    scratch.write("in/program", b"\x7fELF\x02\x01\x01\0\0\0\0\0").ok("ln -s .. in/a/up; mkfifo in/pipe");
    let run = scratch.ok("ingest in/").says(&["skipped 7 files"]);
    assert_eq!(column(&run.stdout, "id"), ["in/README", "in/a/10.txt", "in/a/2.txt", "in/z.md"]);
    assert_eq!(scratch.ok("ingest -j 1 in/").stdout, scratch.ok("ingest -j 7 in/").stdout);
    scratch.fails("ingest in/program", 1, &["in/program: this is no text"]);
    scratch.fails("ingest in > in/out.jsonl", 2, &["both an input and the output"]);
}

#[test]
fn a_text_is_the_same_however_it_was_saved() {
    let text = "“Déjà vu”, she said – it’s 5 €.\r\n\r\n# <b>Not markup</b>\r\n";
    let scratch = Scratch::new();
    scratch.write("in/plain.txt", text).write("in/marked.md", format!("\u{feff}{text}"));
    scratch.write("in/wide.txt", utf16(text)).write("in/windows.txt", windows_1252(text));
    scratch.write("in/wide.txt.gz", gzip(utf16(text))).write("in/windows.txt.gz", gzip(windows_1252(text)));
    assert_eq!(column(&scratch.ok("ingest in - < in/windows.txt").stdout, "text"), [text; 7]);
}

#[test]
fn a_stray_control_character_does_not_make_a_text_binary() {
    assert_eq!(Scratch::new().write("a.txt", "Short\0").records("ingest a.txt")[0]["text"], "Short\0");
}

#[test]
fn a_named_encoding_overrules_the_guess_but_not_a_mark() {
    let scratch = Scratch::new();
    scratch.write("short.txt", b"\xe4\xe0").write("wide.txt", utf16("да")).write("wide.gz", gzip(utf16("да")));
    assert_eq!(column(&scratch.ok("ingest --encoding cp1251 short.txt wide.txt").stdout, "text"), ["да"; 2]);
    assert_eq!(column(&scratch.ok("ingest --encoding utf-16 wide.gz").stdout, "text"), ["да"]);
    scratch.fails("ingest --encoding utf-8 short.txt", 1, &["short.txt: line 1 is not UTF-8"]);
    scratch.fails("ingest --encoding klingon short.txt", 2, &["windows-1252"]);
}

#[test]
fn word_processors_files_give_their_finished_text() {
    let essay = "An invented essay\n\nThe café’s first office sold fish & chips.\n\nПривет, мир.\nNext line.\n\n\
        שלום לכם\n\nleft\n\nright\n\nA footnote.";
    let run = with_fixtures().ok("cp essay.docx upload; ingest essay.docx essay.odt essay.rtf upload runs.docx");
    let runs = "One unbreakable word,\tthen a tab.\n\nA second paragraph.";
    assert_eq!(column(&run.stdout, "text"), [essay, essay, essay, essay, runs]);
}

#[test]
fn pdfs_give_their_words_in_reading_order() {
    let essay = "An invented essay\nThe café’s first withdrawn office 1 sold fish & chips.\nПривет, мир.\n\
        Next line.\nשלום לכם\nleft right\n\n1 A footnote.";
    let pages = "Placed apart, naïvely.\nSecond line.\x0c\n\nInvisible, as OCR leaves it.\x0c";
    let run = with_fixtures().ok("ingest essay.pdf pages.pdf").says(&["pages.pdf: 1 of its pages may need OCR"]);
    assert_eq!(column(&run.stdout, "text"), [essay, pages]);
}

#[test]
fn each_unreadable_document_is_named_and_the_others_are_written() {
    let scratch = with_fixtures();
    scratch.ok("mkdir in; cp scanned.pdf locked.pdf in; ln -s nowhere in/link.txt");
    scratch.write("in/cut.pdf", &scratch.read("essay.pdf")[..20_000]).write("in/empty.pdf", "");
    scratch.write("in/cut.docx", &scratch.read("essay.docx")[..3_000]).write("in/cut.gz", &gzip("Some words")[..15]);
    scratch.write("in/old.doc", b"\xd0\xcf\x11\xe0").write("in/zeros.txt", [0; 99]).write("in/fine.txt", "Fine");
    let causes = [
        "in/scanned.pdf: a scanned PDF with no text layer",
        "in/locked.pdf: the PDF needs a password",
        "in/link.txt: No such file",
        "in/cut.pdf: damaged PDF",
        "in/empty.pdf: damaged PDF",
        "in/cut.docx: damaged document",
        "in/cut.gz: the gzip data is cut off",
        "in/old.doc: this word processor's format cannot be read",
        "in/zeros.txt: this is binary data",
        "9 documents",
    ];
    let run = scratch.fails("ingest in", 1, &causes);
    assert_eq!(column(&run.stdout, "text"), ["Fine"]);
    assert!(run.stdout.lines().last().unwrap().starts_with(r#"{"_retold_error""#));
    assert_eq!(scratch.ok("ingest --skip-bad in").says(&causes).stdout.lines().count(), 1);
    scratch.write("out.jsonl", "before").fails("ingest in -o out.jsonl", 1, &["--skip-bad"]);
    assert_eq!(scratch.read("out.jsonl"), b"before");
    scratch.ok("ingest --skip-bad in/cut.pdf").says(&["in/cut.pdf: damaged PDF", "skipped 1 document"]);
}

#[test]
fn main_text_is_the_article_without_what_surrounds_it() {
    let story = [
        "The invented town of Harwick opened its new bridge on Monday, two years late.",
        "What it cost",
        "The council says that the delay added a fifth to the price, as its own report shows.",
    ];
    let chatter = "<p>I have waited for this bridge all my life, and I shall not be using it at all.</p>".repeat(5);
    let page = format!(
        "<title>Bridge opens | Post</title><ul><li><a href=/>Home</a><li><a href=/sport>Sport</a></ul>\
        <div class='page has-sidebar'><div><h1>Bridge opens</h1><p class=storyByline>By a reporter</p><p>{}</p>\
        <figure><figcaption>The bridge, seen from the north bank early on Monday morning.</figcaption></figure>\
        <p><a href=/tunnel>Read next: the tunnel that was never dug, and why</a></p><h2>{}</h2><p>{}</p>\
        <div class=share-bar>Tell your friends</div></div><section id=comments>{chatter}</section></div>\
        <footer>All of this page is invented, and none of it may be taken seriously.</footer>",
        story[0],
        story[1],
        story[2].replace("own report", "<a href=/report>own report</a>"),
    );
    let scratch = Scratch::new();
    scratch.write("story.html", page).write("short.html", "<p>No prose");
    assert_eq!(
        scratch.records("ingest --main-text story.html short.html"),
        [
            json!({"id": "story.html", "title": "Bridge opens | Post", "text": story.join("\n\n")}),
            json!({"id": "short.html", "text": "No prose"})
        ]
    );
    let all = &column(&scratch.ok("ingest story.html").stdout, "text")[0];
    assert!(all.starts_with("Home\n\nSport\n\nBridge opens") && all.ends_with("taken seriously."), "{all}");
}

#[test]
fn an_article_in_several_containers_is_read_whole_but_the_next_article_is_not() {
    let sentence =
        |number| format!("Paragraph {number} of an invented report says that the quay will take more weeks.");
    let part = |numbers: Range<usize>| {
        let paragraphs: String = numbers.map(|number| format!("<p>{}</p>", sentence(number))).collect();
        format!("<div class=row><div class=story>{paragraphs}</div></div>")
    };
    let links = "<li><a href=/other>Another story that you may like to read</a>".repeat(30);
    let (first, second, between) = (part(0..6), part(6..8), format!("<div class=row><ul>{links}</ul></div>"));
    let scratch = Scratch::new();
    scratch.write("split.html", format!("{first}{between}{second}"));
    scratch.write("two.html", format!("<article>{first}</article>{between}<article>{second}</article>"));
    let story = |length| (0..length).map(sentence).collect::<Vec<_>>().join("\n\n");
    assert_eq!(column(&scratch.ok("ingest --main-text split.html two.html").stdout, "text"), [story(8), story(6)]);
}

// Other systems do not allow such names.
#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf_8_get_ids_of_their_own() {
    let run = Scratch::new().ok(r"mkdir in; echo One > in/$'caf\xe8'; echo Two > in/$'caf\xe9'; ingest in");
    assert_eq!(column(&run.stdout, "id"), [r"in/caf\xe8", r"in/caf\xe9"]);
}

#[test]
fn zeros_after_gzip_data_are_padding_and_anything_else_is_damage() {
    let (member, scratch) = (gzip("{\"text\":\"Words\"}\n"), Scratch::new());
    scratch.write("padded.gz", [&member[..], &[0; 200_000], &member, &[0]].concat());
    assert_eq!(column(&scratch.ok("ingest padded.gz").stdout, "text"), ["Words"; 2]);
    assert_eq!(scratch.records("normalise padded.gz").len(), 2);
    scratch.write("tail.gz", [&member[..], &[0; 9], b"Words that would be lost"].concat());
    scratch.fails("ingest tail.gz", 1, &["the gzip data is damaged"]);
}

#[test]
fn a_tei_edition_is_one_reading_without_its_header_and_notes() {
    let edition = "<?xml version='1.0'?>\n<TEI><teiHeader><titleStmt><title>An <hi>invented</hi> ballad</title></titleStmt>\
        <p>Licence</p></teiHeader><text><pb n='1'/><lg><l>She <choice><orig>loued</orig> <reg>loved</reg></choice> the\n   \
        sea<note>A <p>note</p></note>&mdash;</l><l>and <app><rdg>sent</rdg><lem>gave</lem></app> <del>all</del> \
        <app><rdg>her</rdg><rdg>his</rdg></app> boat</l></lg><pb n='2'/><fw>Head</fw><p>Har\n<lb break='no'/>bour<lb/>end</p></text></TEI>";
    let text = "She loved the sea—\nand gave her boat\x0c\n\nHarbour\nend";
    let expected = json!({"id": "a.xml", "title": "An invented ballad", "text": text});
    assert_eq!(Scratch::new().write("a.xml", edition).records("ingest a.xml"), [expected]);
}

#[test]
fn a_notebook_is_its_cells_without_their_outputs() {
    let cells = json!([{"source": ["# Tides\n", "An invented study"]}, {"source": []}, {"source": "x = 1", "outputs": [{"text": "1"}]}]);
    let scratch = Scratch::new();
    scratch.write("class/a.ipynb", format!("{:#}", json!({"cells": cells, "nbformat": 4})));
    for line in ["ingest class", "dedup class", "dedup class/a.ipynb"] {
        assert_eq!(column(&scratch.ok(line).stdout, "text"), ["# Tides\nAn invented study\n\nx = 1"]);
    }
}

#[test]
fn a_pages_declared_character_set_counts_unless_the_page_is_utf8() {
    let page = |charset: &str, text: &[u8]| [format!("<meta charset=\"{charset}\"><p>").as_bytes(), text].concat();
    for (bytes, text) in [
        (page("iso-8859-15", b"c\xbdur \xa4"), "cœur €"),
        (page("iso-2022-jp", b"\x1b$BF|K\\\x1b(B"), "日本"),
        (page("gb2312", "日本".as_bytes()), "日本"),
        (page("utf-8", b"Gr\xc3\xb6\xc3\x9fe \xe4"), "Größe \u{fffd}"),
    ] {
        assert_eq!(super::office::text_of("a.html", bytes), text);
    }
}
