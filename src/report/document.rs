//! What a report shows of a document.

use crate::jsonl::Value;
use crate::record::Document;

/// The fields that are looked for, in this order.
const TITLE: [&str; 4] = ["title", "headline", "subject", "name"];
const URL: [&str; 3] = ["url", "canonical_url", "link"];
const DATE: [&str; 5] = ["date", "published", "published_at", "created_at", "timestamp"];
const SOURCE: [&str; 4] = ["publisher", "pub", "source", "author"];

/// What is not known is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct ShownDocument {
    pub id: String,
    pub text: String,
    pub title: String,
    pub url: String,
    pub date: String,
    /// Who published or wrote it.
    pub source: String,
}

impl ShownDocument {
    pub fn new(id: Value, document: &Document) -> Self {
        Self {
            id: as_text(id),
            text: document.text().into_owned(),
            title: first_of(document, &TITLE),
            url: url_of(document),
            date: first_of(document, &DATE),
            source: first_of(document, &SOURCE),
        }
    }
}

pub(crate) fn url_of(document: &Document) -> String {
    first_of(document, &URL)
}

fn first_of(document: &Document, names: &[&str]) -> String {
    let mut values = names.iter().filter_map(|name| document.record.object.get(name)).map(as_text);
    values.find(|value| !value.trim().is_empty()).unwrap_or_default()
}

/// Numbers stay as they were written.
fn as_text(value: Value) -> String {
    if value.is_string() || value.is_number() { value.to_text().into_owned() } else { String::new() }
}

/// The host of `url`, if it is an http(s) address that is safe to link to.
pub(super) fn site(url: &str) -> Option<&str> {
    let (scheme, rest) = url.split_once("://")?;
    let is_web = ["http", "https"].iter().any(|web| scheme.eq_ignore_ascii_case(web));
    let host = rest.split(['/', '\\', '?', '#']).next()?.rsplit('@').next()?;
    (is_web && !host.is_empty() && !url.contains(char::is_control)).then_some(host)
}

#[cfg(test)]
mod tests {
    use super::site;

    #[test]
    fn only_web_addresses_have_a_site() {
        assert_eq!(site("HTTPS://a.example:8/x?y"), Some("a.example:8"));
        assert_eq!(site("http://bank.example@b.example/"), Some("b.example"));
        for url in ["javascript://a/%0aalert(1)", " http://a", "data:text/html,http://a", "file:///a", "http://", "//a"]
        {
            assert_eq!(site(url), None, "{url}");
        }
    }
}
