//! Web archives.

use serde_json::json;

use super::{column, gzip};
use crate::support::Scratch;

/// A record for `http://invented.example/PATH`, with more `headers` for it.
fn record(kind: &str, path: &str, headers: &str, block: impl AsRef<[u8]>) -> Vec<u8> {
    let head = format!(
        "WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:{path}>\r\nWARC-Date: 2024-05-01T10:00:00Z\r\n\
        WARC-Target-URI: <http://invented.example/{path}>\r\n{headers}Content-Length: {}\r\n\r\n",
        block.as_ref().len()
    );
    [head.as_bytes(), block.as_ref(), b"\r\n\r\n"].concat()
}

fn response(path: &str, status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let head = format!("HTTP/1.1 {status} Status\r\n{headers}\r\n\r\n");
    record("response", path, "", [head.as_bytes(), body.as_ref()].concat())
}

const PAGE: &str = "Content-Type: text/html";

#[test]
fn each_page_of_a_crawl_is_a_document() {
    let packed = gzip(b"<title>T</title><p>\xe4\xe0");
    let rest = format!("\r\n{:x}\r\n", packed.len() - 10);
    let chunked = [b"a;note\r\n", &packed[..10], rest.as_bytes(), &packed[10..], b"\r\n0\r\n\r\n"].concat();
    let encoded = format!("{PAGE}; charset=windows-1251\r\ntransfer-encoding: chunked\r\nContent-Encoding: gzip");
    let records = [
        record("request", "a", "", "GET /a HTTP/1.1\r\n\r\n"),
        response("a", 200, &encoded, chunked),
        response("decoded", 200, &encoded, "<p>Already decoded"),
        response("gone", 404, PAGE, "Not found"),
        response("style", 200, "Content-Type: text/css", "p {}"),
        record("revisit", "a", "", ""),
        record("conversion", "b", "Content-Type: text/plain\r\nWARC-Truncated: length\r\n", "<p> is a tag"),
    ];
    let scratch = Scratch::new();
    scratch.write("crawl", records.map(gzip).concat()).ok("ingest crawl").says(&["skipped 3 files"]);
    let (documents, date) = (scratch.records("ingest crawl"), "2024-05-01T10:00:00Z");
    assert_eq!(
        documents[0],
        json!({"id": "urn:a", "title": "T", "text": "да", "url": "http://invented.example/a", "date": date})
    );
    assert_eq!(
        documents.iter().map(|page| &page["text"]).collect::<Vec<_>>(),
        ["да", "Already decoded", "<p> is a tag"]
    );
    assert_eq!(documents[2]["truncated"], "length");
}

#[test]
fn a_bad_page_costs_only_itself_and_a_cut_archive_is_no_whole_one() {
    let (good, scratch) = (response("good", 200, PAGE, "Words"), Scratch::new());
    scratch.write("a.warc", [response("large", 200, PAGE, "a".repeat(2_000)), good.clone()].concat());
    let causes = ["record 1 (http://invented.example/large): larger than"];
    assert_eq!(column(&scratch.fails("ingest --max-record 1K a.warc", 1, &causes).stdout, "text"), ["Words"]);
    for length in [3, 40, good.len() - 6] {
        scratch.write("cut.warc", [&good[..], &good[..length]].concat());
        let run = scratch.fails("ingest cut.warc", 1, &["cut.warc: record 2: damaged WARC file", "cut off"]);
        assert_eq!(column(&run.stdout, "text"), ["Words"]);
    }
}

#[test]
fn a_page_that_was_cut_off_gives_its_text_so_far_and_is_marked() {
    let long: String = (0..3_000).map(|number| format!("{} ", number * 7_919)).collect();
    let packed =
        [format!("HTTP/1.1 200 OK\r\n{PAGE}\r\nContent-Encoding: gzip\r\n\r\n").as_bytes(), &gzip(&long)[..900]]
            .concat();
    let records = [
        response("chunks", 200, &format!("{PAGE}\r\nTransfer-Encoding: chunked"), "9\r\nThe f"),
        response("short", 200, &format!("{PAGE}\r\nContent-Length: 9"), "The f"),
        record("response", "packed", "WARC-Truncated: length\r\n", packed),
        record("resource", "a.pdf", "WARC-Truncated: time\r\nContent-Type: application/pdf\r\n", "%PDF-1.4\n1 0 obj"),
    ];
    let run = Scratch::new().write("a.warc", records.concat()).ok("ingest a.warc").says(&["skipped 1 file"]);
    let texts = column(&run.stdout, "text");
    assert!(texts[..2] == ["The f"; 2] && texts[2].len() > 900 && long.starts_with(&texts[2]), "{texts:?}");
    assert_eq!(column(&run.stdout, "truncated"), ["unspecified", "unspecified", "length"]);
}

#[test]
fn responses_are_read_as_a_browser_would_and_no_capture_vanishes_uncounted() {
    let at = |address: &str, record: Vec<u8>| {
        String::from_utf8(record).unwrap().replace("http://invented.example/", address).into_bytes()
    };
    let mut twice = Vec::new();
    std::io::copy(&mut brotli::CompressorReader::new(&gzip("Words")[..], 4096, 1, 20), &mut twice).unwrap();
    let records = [
        response("folded", 200, "Content-Type:\r\n text/html;\r\n\tcharset=utf-16le\r\nno header", "W\0o\0r\0d\0s\0"),
        record(
            "response",
            "hints",
            "",
            format!("HTTP/1.1 103 Early Hints\r\nLink: <a>\r\n\r\nHTTP/2 200\r\n{PAGE}\r\n\r\nWords"),
        ),
        response("twice", 200, &format!("{PAGE}\r\nContent-Encoding: gzip, br"), twice),
        at("file:///", record("resource", "a", "Content-Type: text/html\r\n", "Words")),
        at("metadata://crawler/", record("resource", "log", "Content-Type: text/plain\r\n", "A log")),
        at("dns:", record("response", "host", "Content-Type: text/dns\r\n", "An address")),
    ];
    let (scratch, dictionary) = (Scratch::new(), records[0].clone());
    let mut compressor = zstd::bulk::Compressor::with_dictionary(3, &dictionary).unwrap();
    let frames = records.each_ref().map(|record| compressor.compress(record).unwrap()).concat();
    scratch.write("a.warc", records.concat());
    for (name, stored) in [("a.zst", dictionary.clone()), ("b.zst", zstd::encode_all(&dictionary[..], 3).unwrap())] {
        scratch
            .write(name, [&b"\x5d\x2a\x4d\x18"[..], &(stored.len() as u32).to_le_bytes(), &stored, &frames].concat());
    }
    let run = scratch.ok("ingest a.warc a.zst b.zst").says(&["skipped 6 files"]);
    assert_eq!(column(&run.stdout, "text"), ["Words"; 12]);
}
