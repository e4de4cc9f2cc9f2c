//! Fetching.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::server::{Request, Server};
use super::{column, gzip, gzip_bomb, with_fixtures};
use crate::support::Scratch;

#[test]
fn a_page_has_its_url_as_id_and_is_asked_for_by_name() {
    let server = Server::start(|request| {
        request.send(200, &["Content-Encoding: gzip"], gzip("<html><title> A\n title </title><p>Text<img src=/pixel>"));
    });
    let documents = Scratch::new().records(&server.line("ingest 'SERVER/a b#part'"));
    assert_eq!(documents, [json!({"id": server.fill("SERVER/a b#part"), "title": "A title", "text": "Text"})]);
    let [head] = &server.heads()[..] else { panic!("only the page is to be fetched") };
    for line in ["get /a%20b http/1.1", "user-agent: retold/", "accept-encoding: gzip"] {
        assert!(head.contains(line), "{head}");
    }
}

#[test]
fn the_headers_charset_outranks_the_pages() {
    let server = Server::start(|request| {
        let page = encoding_rs::KOI8_R.encode("<meta charset=windows-1251><p>Да").0;
        request.send(200, &["Content-Type: text/html; Charset=\"KOI8-R\""], page);
    });
    assert_eq!(Scratch::new().records(&server.line("ingest SERVER"))[0]["text"], "Да");
}

#[test]
fn a_url_may_be_any_kind_of_source() {
    let scratch = with_fixtures();
    let folder = scratch.write("rows.csv", "id,text\n1,A row\n").path("");
    let server = Server::start(move |request| {
        request.send(200, &["Content-Type: text/plain"], std::fs::read(folder.join(&request.path[1..])).unwrap());
    });
    for file in ["rows.csv", "essay.docx", "pages.pdf", "zstd.parquet", "notes.sqlite"] {
        let texts = |source: &str| column(&scratch.ok(&server.line(&format!("ingest {source}{file}"))).stdout, "text");
        assert_eq!(texts("SERVER/"), texts(""));
    }
}

#[test]
fn ten_redirects_are_followed_and_only_to_the_web() {
    let server = Server::start(|request| match request.path[1..].parse::<u32>() {
        Ok(0) => request.page("There"),
        Ok(left) => request.redirect(&(left - 1).to_string()),
        Err(_) if request.path == "/loop" => request.redirect("/loop"),
        Err(_) => request.redirect("file:secret.txt"),
    });
    let scratch = Scratch::new();
    assert_eq!(scratch.records(&server.line("ingest SERVER/10"))[0]["text"], "There");
    scratch.fails(&server.line("ingest SERVER/11"), 1, &["/11: more than 10 redirects"]);
    scratch.fails(&server.line("ingest SERVER/loop"), 1, &["/loop: more than 10 redirects"]);
    scratch.write("secret.txt", "secret").fails(&server.line("ingest SERVER/file"), 1, &["no http(s) address"]);
}

#[test]
fn a_missing_page_is_named_and_not_asked_for_again() {
    let server = Server::start(|request| request.send(if request.path == "/gone" { 404 } else { 200 }, &[], "Body"));
    let scratch = Scratch::new();
    let run = scratch.fails(&server.line("ingest SERVER/gone SERVER/here"), 1, &["/gone: HTTP 404"]);
    assert_eq!((column(&run.stdout, "id"), server.heads().len()), (vec![server.fill("SERVER/here")], 2));
    scratch.ok(&server.line("ingest --skip-bad SERVER/gone SERVER/here")).says(&["skipped 1 document"]);
}

#[test]
fn retries_wait_as_long_as_the_server_asks() {
    let refused = Mutex::new(Instant::now());
    let server = Server::start(move |request| match (&*request.path, request.earlier) {
        ("/busy", 0) => {
            *refused.lock().unwrap() = Instant::now();
            request.send(429, &["Retry-After: 1"], "");
        }
        ("/busy", _) if refused.lock().unwrap().elapsed() < Duration::from_secs(1) => request.page("Too soon"),
        ("/busy", _) => request.page("Worth the wait"),
        ("/closed", _) => request.send(429, &["Retry-After: 86400"], ""),
        _ => request.send(503, &["Retry-After: 0"], ""),
    });
    let scratch = Scratch::new();
    assert_eq!(scratch.records(&server.line("ingest SERVER/busy"))[0]["text"], "Worth the wait");
    scratch.fails(&server.line("ingest SERVER/closed"), 1, &["HTTP 429", "86400 s"]);
    scratch.fails(&server.line("ingest SERVER/down"), 1, &["HTTP 503", "after 3 retries"]);
    assert_eq!(server.heads().len(), 2 + 1 + 4);
}

#[test]
fn a_body_that_stalls_or_breaks_off_is_no_document() {
    let server = Server::start(|request| {
        request.send(200, &["Content-Length: 1000"], "The first words");
        if request.path == "/stalls" {
            let _ = (&request.stream).read(&mut [0]);
        }
    });
    Scratch::new().fails(&server.line("ingest --timeout 0.5 SERVER/stalls"), 1, &["timed out after 0.5 s"]);
    Scratch::new().fails(&server.line("ingest SERVER/breaks"), 1, &["cut off"]);
}

#[test]
fn a_body_over_64_mib_is_refused_however_it_comes() {
    let server = Server::start(|request| match &*request.path {
        "/declared" => request.send(200, &["Content-Length: 67108865"], ""),
        "/inflating" => request.send(200, &["Content-Encoding: gzip"], gzip_bomb(65)),
        _ => request.page(vec![b'a'; (64 << 20) + 1]),
    });
    for path in ["declared", "inflating", "undeclared"] {
        Scratch::new().fails(&server.line(&format!("ingest SERVER/{path}")), 1, &["larger than 64 MiB"]);
    }
}

#[test]
fn a_list_is_fetched_two_at_a_time_from_each_host_and_keeps_its_order() {
    #[derive(Default)]
    struct Load {
        now: HashMap<bool, usize>,
        most_on_a_host: usize,
        most_in_all: usize,
    }
    let load = Arc::new((Mutex::new(Load::default()), Condvar::new()));
    let seen = load.clone();
    let server = Server::start(move |request| {
        let (load, changed) = &*load;
        let host = request.head.contains("host: localhost");
        let mut state = load.lock().unwrap();
        *state.now.entry(host).or_default() += 1;
        state.most_on_a_host = state.most_on_a_host.max(state.now[&host]);
        state.most_in_all = state.most_in_all.max(state.now.values().sum());
        changed.notify_all();
        drop(changed.wait_timeout_while(state, Duration::from_secs(20), |state| state.most_in_all < 4));
        // The first page is the last to be answered, and a third request has time to arrive.
        std::thread::sleep(Duration::from_millis(if request.path == "/0" { 300 } else { 20 }));
        *load.lock().unwrap().now.entry(host).or_default() -= 1;
        request.page("Text");
    });
    let url = |page: usize| format!("http://{}:{}/{page}", ["127.0.0.1", "localhost"][page % 2], server.port);
    let urls: Vec<_> = (0..16).map(url).collect();
    let scratch = Scratch::new();
    scratch.write("urls.txt", format!("\u{feff}# Pages\r\n\r\n{}", urls.join(" \r\n")));
    assert_eq!(column(&scratch.ok(&server.line("ingest --urls urls.txt")).stdout, "id"), urls);
    let load = seen.0.lock().unwrap();
    assert_eq!((load.most_on_a_host, load.most_in_all), (2, 4));
}

#[test]
fn a_list_holds_only_urls_and_passes_a_failure_on() {
    let server = Server::start(|request| request.page("<a href=/story>Story</a>"));
    let scratch = Scratch::new();
    let run = scratch.ok(&server.line("extract-links SERVER | ingest --urls -"));
    assert_eq!(column(&run.stdout, "id"), [server.fill("SERVER/story")]);
    scratch.write("own.txt", "Private").write("urls.txt", "\nown.txt\n");
    scratch.fails("ingest --urls urls.txt", 1, &["urls.txt:2: own.txt: an address must start with http"]);
    let line = "set +o pipefail; extract-links gone.html | ingest --skip-bad own.txt --urls -";
    scratch.fails(line, 1, &["an earlier stage failed"]);
}

/// A proxy that answers in place of any server.
fn tunnel() -> Server {
    Server::start(|mut request| {
        request.stream.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").unwrap();
        Request::read(request.stream, &Mutex::default()).page("Proxied");
    })
}

#[test]
fn the_proxy_for_the_scheme_is_used_unless_no_proxy_says_not() {
    let (origin, proxy) = (Server::start(|request| request.page("Direct")), tunnel());
    for (settings, text) in [
        ("http_proxy=SERVER", "Proxied"),
        ("ALL_PROXY=SERVER", "Proxied"),
        ("https_proxy=SERVER", "Direct"),
        ("http_proxy=SERVER no_proxy=127.0.0.1", "Direct"),
        ("http_proxy=SERVER NO_PROXY='localhost, 127.0.0.0/8'", "Direct"),
        ("http_proxy=SERVER no_proxy=localhost NO_PROXY=127.0.0.1", "Proxied"),
    ] {
        let line = origin.line(&format!("{} ingest SERVER", proxy.fill(settings)));
        assert_eq!(Scratch::new().records(&line)[0]["text"], text, "{settings}");
    }
}

#[test]
fn other_commands_read_their_operands_as_ingest_does() {
    let page = "<script>unseen</script><p>Placed apart, naïvely.<p>Second line. Invisible, as OCR leaves it.";
    let server = Server::start(move |request| {
        request.send(200, &["Content-Encoding: gzip", "Content-Type: text/html"], gzip(page))
    });
    let scratch = with_fixtures();
    scratch
        .write("page.html", page)
        .write("rows.csv", "id;text\n1;Placed apart, naïvely.\n2;Second line.\n3;Invisible, as OCR leaves it.");
    let value = |line: &str| scratch.ok(&server.line(line)).stdout.trim().parse::<f64>().unwrap();
    assert_eq!(value("cosine --value SERVER pages.pdf"), 1.0);
    assert_eq!(value("cosine --value SERVER rows.csv"), 1.0);
    assert_eq!(value("ncd --value SERVER page.html"), value("ncd --value page.html page.html"));
    scratch.fails("cosine pages.pdf scanned.pdf", 1, &["scanned.pdf: a scanned PDF"]);
}

#[test]
fn a_request_is_sent_again_if_the_server_closes_a_kept_alive_connection() {
    let server = Server::start(|mut request| {
        request.stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nWords").unwrap();
        // The next request on this connection is read, and gets no answer.
        Request::read(request.stream, &Mutex::default());
    });
    let run = Scratch::new().ok(&server.line("ingest --connections 1 SERVER/1 SERVER/2 SERVER/3"));
    assert_eq!(column(&run.stdout, "text"), ["Words"; 3]);
    let silent = Server::start(drop);
    Scratch::new().fails(&silent.line("ingest SERVER"), 1, &["cut off"]);
    assert_eq!(silent.heads().len(), 4);
}

#[test]
fn cookies_last_for_the_redirects_of_one_address_and_stay_with_their_host() {
    let server = Server::start(|request| {
        let cookie = request.head.lines().find_map(|line| line.strip_prefix("cookie: "));
        let elsewhere = format!("Location: http://localhost:{}/echo", request.stream.local_addr().unwrap().port());
        match &*request.path {
            "/set" => request.send(302, &["Set-Cookie: seen=yes; Path=/", "Location: /echo"], ""),
            "/leave" => request.send(302, &["Set-Cookie: seen=yes; Path=/", &elsewhere], ""),
            _ => request.page(cookie.unwrap_or("none")),
        }
    });
    let run = Scratch::new().ok(&server.line("ingest --connections 1 SERVER/set SERVER/echo SERVER/leave"));
    assert_eq!(column(&run.stdout, "text"), ["seen=yes", "none", "none"]);
}

#[test]
fn a_body_may_come_in_any_encoding_that_browsers_take() {
    let server = Server::start(|request| {
        let (page, level) = (&b"<p>Unpacked"[..], flate2::Compression::default());
        let (coding, mut encoder): (_, Box<dyn Read>) = match &*request.path {
            "/zlib" => ("deflate", Box::new(flate2::read::ZlibEncoder::new(page, level))),
            "/raw" => ("deflate", Box::new(flate2::read::DeflateEncoder::new(page, level))),
            "/br" => ("br", Box::new(brotli::CompressorReader::new(page, 4096, 5, 22))),
            _ => ("zstd", Box::new(zstd::stream::read::Encoder::new(page, 1).unwrap())),
        };
        let mut body = Vec::new();
        encoder.read_to_end(&mut body).unwrap();
        request.send(200, &[&format!("Content-Encoding: {coding}")], body);
    });
    let run = Scratch::new().ok(&server.line("ingest SERVER/{zlib,raw,br,zstd}"));
    assert_eq!(column(&run.stdout, "text"), ["Unpacked"; 4]);
}

#[test]
fn a_placeholder_or_a_piece_is_not_taken_for_the_page() {
    let server = Server::start(|request| request.send(request.path[1..].parse().unwrap(), &[], "Some words"));
    for status in ["202", "206"] {
        Scratch::new().fails(&server.line(&format!("ingest SERVER/{status}")), 1, &[status, "not the whole page"]);
    }
}

#[test]
fn a_proxys_password_is_percent_decoded() {
    let (origin, proxy) = (Server::start(|request| request.page("Direct")), tunnel());
    let line = format!("http_proxy=http://ada:p%40ss%2Fword@127.0.0.1:{} ingest SERVER", proxy.port);
    assert_eq!(Scratch::new().records(&origin.line(&line))[0]["text"], "Proxied");
    let expected = format!("proxy-authorization: basic {}", BASE64_STANDARD.encode("ada:p@ss/word"));
    assert!(proxy.heads()[0].contains(&expected.to_lowercase()), "{:?}", proxy.heads());
}
