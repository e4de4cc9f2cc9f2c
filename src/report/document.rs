//! What a report shows of a document.

use chrono::{DateTime, TimeDelta};

use crate::align::block_quotes_of;
use crate::analysis::one_line;
use crate::jsonl::Value;
use crate::record::{Document, FILE_FIELD, HIDDEN_TEXT_FIELD, Moment, Period, Provenance, read_date};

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
pub(super) struct DocumentFacts {
    pub id: String,
    /// The bytes at the start of the id that name folders above its operand, which the page does not hold.
    private_bytes: usize,
    pub title: String,
    pub url: String,
    pub date: String,
    /// Absent if the date cannot be read.
    pub period: Option<Period>,
    /// The date by which `--earlier` chose the document's pairs, which need not be the date that is shown.
    pub search_date: Option<Moment>,
    /// Who published or wrote it.
    pub source: String,
    pub had_hidden_text: bool,
    pub block_quotes: Vec<[usize; 2]>,
}

impl DocumentFacts {
    /// The id as the page has it.
    pub fn public_id(&self) -> &str {
        &self.id[self.private_bytes..]
    }
}

pub(super) struct ReadDocument {
    pub facts: DocumentFacts,
    /// A hash of the id and the text.
    pub key: u64,
    pub text: String,
}

impl ReadDocument {
    pub fn new(id: Value, document: &Document, fields: &ShownFields, provenance: &Provenance) -> Self {
        let field = |named: Option<&String>, guesses| {
            named.map_or_else(|| first_of(document, guesses), |name| first_of(document, &[name]))
        };
        let read = |date: &str, format: Option<&String>| {
            read_date(Value::Text(date), format.map(String::as_str)).ok().flatten()
        };
        let Provenance { earlier, date_format, .. } = provenance;
        let date = field(fields.date.as_ref().or(earlier.as_ref()), &DATE[..]);
        let period = read(&date, fields.date_format.as_ref().or(date_format.as_ref()));
        let (id, text, file) = (as_text(id), document.text().into_owned(), first_of(document, &[FILE_FIELD]));
        let key = xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), xxhash_rust::xxh3::xxh3_64(id.as_bytes()));
        let facts = DocumentFacts {
            private_bytes: id
                .strip_suffix(&file)
                .filter(|above| !file.is_empty() && above.ends_with('/'))
                .map_or(0, str::len),
            id,
            title: field(fields.title.as_ref(), &TITLE),
            url: field(fields.url.as_ref(), &URL),
            date: period.filter(|_| date.parse::<f64>().is_ok()).and_then(written).unwrap_or(date),
            period,
            search_date: read(&field(earlier.as_ref(), &[]), date_format.as_ref()).map(|period| period.start),
            source: one_line(&field(fields.source.as_ref(), &SOURCE)),
            had_hidden_text: document.field(HIDDEN_TEXT_FIELD).is_some_and(|value| value == "true"),
            block_quotes: block_quotes_of(document),
        };
        Self { facts, key, text }
    }
}

/// A date that was a number, as people write it.
fn written(Period { start, end }: Period) -> Option<String> {
    let format = match TimeDelta::milliseconds(end - start).num_days() {
        0 => "%F %R UTC",
        1 => "%F",
        ..=31 => "%Y-%m",
        _ => "%Y",
    };
    Some(DateTime::from_timestamp_millis(start)?.format(format).to_string())
}

/// Where two files would have the same public id, as `2025/essays/a.txt` and `2026/essays/a.txt` would, gives both as
/// many more of their folders as tell them apart.
pub(super) fn tell_files_apart(mut documents: Vec<&mut DocumentFacts>) {
    let mut has_changed = documents.iter().any(|facts| facts.private_bytes > 0);
    while std::mem::take(&mut has_changed) {
        documents.sort_by(|a, b| a.public_id().cmp(b.public_id()));
        let namesakes = documents.chunk_by_mut(|a, b| a.public_id() == b.public_id());
        for facts in namesakes.filter(|same| same.iter().any(|facts| facts.id != same[0].id)).flatten() {
            if let Some(above) = facts.id[..facts.private_bytes].strip_suffix('/') {
                (facts.private_bytes, has_changed) = (above.rfind('/').map_or(0, |slash| slash + 1), true);
            }
        }
    }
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
