//! `extract-links`.

use serde_json::json;

use crate::ingest::column;
use crate::ingest::server::Server;
use crate::support::Scratch;

const PAGE: &str = r#"<title>Invented</title><noscript><a href="plain">No script</a></noscript>
    <a href="story#top"><img src=x></a> <A HREF=" story "><h2>Big</h2><p>ne<b>w</b>s<script>x</script></p></a>
    <a href="../up?q=é&amp;r">Up</a> <a href="//Bücher.example:443\x"><img alt="Books"></a>
    <map><area href="http://maps.example/" alt="Map"></map>
    <a href="mailto:a@example.org">Mail</a> <a href="javascript:go()">Go</a> <a name="here">Anchor</a>
    <a href="http://[">Broken</a> <template><a href="later">Later</a></template> <!-- <a href="gone"> -->"#;

#[test]
fn links_are_distinct_resolved_and_in_page_order() {
    let scratch = Scratch::new();
    let page = "https://example.org/news/today";
    let expected = [
        ("https://example.org/news/plain", "No script"),
        ("https://example.org/news/story", "Big news"),
        ("https://example.org/up?q=%C3%A9&r", "Up"),
        ("https://xn--bcher-kva.example/x", "Books"),
        ("http://maps.example/", "Map"),
    ];
    assert_eq!(
        scratch.write("page.html", PAGE).records(&format!("extract-links --base {page} page.html")),
        expected.map(|(url, text)| json!({"page": page, "url": url, "text": text}))
    );
    let plain = scratch.ok(&format!("extract-links --plain --base {page} < page.html")).stdout;
    assert_eq!(plain.lines().collect::<Vec<_>>(), expected.map(|(url, _)| url));
}

#[test]
fn sites_are_listed_once() {
    let scratch = Scratch::new();
    let line = "extract-links --sites --base https://example.org/ page.html page.html";
    let hosts = ["example.org", "xn--bcher-kva.example", "maps.example"];
    assert_eq!(column(&scratch.write("page.html", PAGE).ok(line).stdout, "host"), hosts.repeat(2));
    assert_eq!(scratch.ok(&format!("{line} --plain")).stdout, hosts.join("\n") + "\n");
}

#[test]
fn a_saved_page_without_an_address_says_what_it_left_out() {
    let scratch = Scratch::new();
    scratch.write("in/a.html", PAGE).write("in/b.html", "<a href=c></a><base href=http://b.example/d/>");
    let run = scratch.write("in/notes.txt", "Words").ok("extract-links in");
    assert_eq!(column(&run.stdout, "url"), ["http://maps.example/", "http://b.example/d/c"]);
    assert_eq!(column(&run.stdout, "page"), ["in/a.html", "in/b.html"]);
    run.says(&["5 relative links", "--base", "skipped 1 file"]);
    scratch.fails("extract-links --base example.org in", 2, &["https://"]);
}

#[test]
fn redirects_and_the_base_element_move_the_base() {
    let server = Server::start(|request| match &*request.path {
        "/news" => request.send(301, &["Location: /news/"], ""),
        "/news/" => request.page("<a href=\"a\">A</a>"),
        "/based/page" => request.page("<base target=_top><base href=sub/><base href=/second/><a href=b>B</a>"),
        _ => request.send(404, &[], "<a href=home>Home</a>"),
    });
    let line = server.line("extract-links --plain SERVER/news SERVER/gone SERVER/based/page");
    let run = Scratch::new().fails(&line, 1, &["/gone: HTTP 404"]);
    assert_eq!(run.stdout, server.fill("SERVER/news/a\nSERVER/based/sub/b\n"));
    assert_eq!(server.heads().len(), 4);
}

#[test]
fn a_long_base_cannot_multiply_without_end() {
    let page = format!("<base href=http://example.org/{}/>{}", "a".repeat(1 << 20), "<a href=b></a>".repeat(10_000));
    Scratch::new().write("page.html", page).fails("extract-links page.html", 1, &["page.html: its links add up"]);
}
