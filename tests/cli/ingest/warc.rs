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
    let cut = response("cut", 200, &format!("{PAGE}\r\nTransfer-Encoding: chunked"), "9\r\nThe f");
    scratch.write("a.warc", [cut, response("large", 200, PAGE, "a".repeat(2_000)), good.clone()].concat());
    let causes = ["record 1 (http://invented.example/cut): the response is cut off", "/large): larger than"];
    assert_eq!(column(&scratch.fails("ingest --max-record 1K a.warc", 1, &causes).stdout, "text"), ["Words"]);
    for length in [3, 40, good.len() - 6] {
        scratch.write("cut.warc", [&good[..], &good[..length]].concat());
        let run = scratch.fails("ingest cut.warc", 1, &["cut.warc: record 2: damaged WARC file", "cut off"]);
        assert_eq!(column(&run.stdout, "text"), ["Words"]);
    }
}
