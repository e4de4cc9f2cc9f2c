//! What a report shows of a document.

use chrono::{DateTime, NaiveTime};

use crate::jsonl::Value;
use crate::record::{Document, HIDDEN_TEXT_FIELD, Moment, read_date};

/// The fields that are looked for, in this order.
const TITLE: [&str; 4] = ["title", "headline", "subject", "name"];
const URL: [&str; 3] = ["url", "canonical_url", "link"];
const DATE: [&str; 5] = ["date", "published", "published_at", "created_at", "timestamp"];
const SOURCE: [&str; 4] = ["publisher", "pub", "source", "author"];

/// The fields that a user has named in place of the guesses, and how dates are written.
#[derive(Debug, Clone, Default)]
pub(crate) struct ShownFields {
    pub title: Option<String>,
    pub url: Option<String>,
    pub date: Option<String>,
    pub source: Option<String>,
    pub date_format: Option<String>,
}

/// What is not known is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct ShownDocument {
    /// Stands for the document in addresses, and is the same in any report.
    pub key: u64,
    pub id: String,
    pub text: String,
    pub title: String,
    pub url: String,
    pub date: String,
    /// Absent if the date cannot be read.
    pub moment: Option<Moment>,
    /// Who published or wrote it.
    pub source: String,
    pub had_hidden_text: bool,
}

impl ShownDocument {
    pub fn new(id: Value, document: &Document, fields: &ShownFields) -> Self {
        let field = |named: &Option<String>, guesses| {
            named.as_ref().map_or_else(|| first_of(document, guesses), |name| first_of(document, &[name]))
        };
        let (id, text, date) = (as_text(id), document.text().into_owned(), field(&fields.date, &DATE[..]));
        let moment = read_date(Value::Text(&date), fields.date_format.as_deref()).ok().flatten();
        let is_seconds = date.len() > "20240303".len() && date.parse::<f64>().is_ok();
        Self {
            key: xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), xxhash_rust::xxh3::xxh3_64(id.as_bytes())),
            id,
            text,
            title: field(&fields.title, &TITLE),
            url: field(&fields.url, &URL),
            date: moment.filter(|_| is_seconds).and_then(written).unwrap_or(date),
            moment,
            source: field(&fields.source, &SOURCE),
            had_hidden_text: document.field(HIDDEN_TEXT_FIELD).is_some_and(|value| value == "true"),
        }
    }
}

fn written(moment: Moment) -> Option<String> {
    let time = DateTime::from_timestamp_millis(moment)?;
    Some(time.format(if time.time() == NaiveTime::MIN { "%F" } else { "%F %R UTC" }).to_string())
}

#[cfg(feature = "sources")]
pub(crate) fn url_of(document: &Document) -> String {
    first_of(document, &URL)
}

fn first_of(document: &Document, names: &[&str]) -> String {
    let mut values = names.iter().filter_map(|name| document.record.object.find(name)).map(as_text);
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
