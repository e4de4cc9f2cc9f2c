//! Web archives: WARC, and the WET files of extracted text that Common Crawl makes from them.

mod record;

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use self::record::Head;
use super::bounded;
use super::document::DocumentReader;
use super::event::{Event, EventBuffer};
use super::format::FileFormat;
use super::http::{coding, is_whole_page};
use super::open::OpenSource;
use super::recognise::recognise;
use crate::error::{Error, Result};
use crate::record::{Cell, Row};

/// An archive also holds the pictures, scripts and style sheets of its pages.
const PAGE_TYPES: [&str; 4] = ["text/html", "application/xhtml+xml", "text/plain", "application/pdf"];

pub(super) fn read(opened: OpenSource, documents: DocumentReader<'_>, events: &mut EventBuffer<'_>) -> Result<()> {
    let file = opened.name.clone();
    let mut pages = PageReader { documents, remarks: Vec::new(), remarked_pages: 0 };
    let mut input = BufReader::new(opened);
    for number in 1_u64.. {
        let place = format!("{file}: record {number}");
        let damaged = |cause| Error::new(format!("damaged WARC file: {cause}; the rest is not read")).at(&place);
        let Some(head) = Head::read(&mut input).map_err(|error| damaged(error.to_string()))? else { break };
        let length = head.get("content-length").and_then(|length| length.parse().ok());
        let length = length.filter(|_| head.first_line.starts_with("WARC/"));
        let mut block = input.by_ref().take(length.ok_or_else(|| damaged("no record starts here".into()))?);

        let url = head.uri("warc-target-uri").filter(|url| super::is_url(url));
        let is_capture = matches!(head.get("warc-type"), Some("response" | "resource" | "conversion" | "revisit"));
        let page = url.filter(|_| is_capture).map(|url| {
            let name = format!("{place} ({url})");
            (pages.read(&name, url, &head, &mut block, events).transpose(), name)
        });
        io::copy(&mut block, &mut io::sink()).map_err(|error| damaged(error.to_string()))?;
        if block.limit() > 0 {
            return Err(damaged("the record is cut off".into()));
        }
        match page {
            Some((Some(row), _)) => events.push_row(row)?,
            Some((None, name)) => events.push(Event::Skipped(name))?,
            None => {}
        }
    }
    events.extend(pages.remarks)?;
    if let more @ 1.. = pages.remarked_pages.saturating_sub(1) {
        events.push(Event::Note(format!("{file}: the character set is in doubt on {more} more of its pages")))?;
    }
    Ok(())
}

struct PageReader<'a> {
    documents: DocumentReader<'a>,
    /// Those on the character set of the first page that had any. A crawl has thousands of such pages.
    remarks: Vec<Event>,
    remarked_pages: u64,
}

impl PageReader<'_> {
    /// `None` for what is no page: a picture, a redirect, an error, a mark that a page was unchanged.
    fn read(
        &mut self,
        name: &str,
        url: &str,
        head: &Head,
        block: impl BufRead,
        events: &mut EventBuffer<'_>,
    ) -> Result<Option<Row>> {
        let options = self.documents.options;
        let payload = payload(head, block, options.max_size).map_err(|error| error.at(name))?;
        let Some((media_type, body)) = payload else { return Ok(None) };
        // The address of a text that was taken from a page ends as that of the page does.
        let opened = OpenSource::in_memory(name, Path::new(""), body, Default::default(), options)?;
        let mut opened = opened.served_as(media_type.as_deref());
        let format = match (head.get("warc-type"), recognise(&opened, options)) {
            (Some("conversion"), _) if opened.media_type.as_deref() == Some("text/plain") => FileFormat::Text,
            (_, FileFormat::NoDocument) => return Ok(None),
            (_, format) => format,
        };
        let content = self.documents.read(&mut opened, format, events)?;
        let remarks = opened.charset.remarks(name);
        self.remarked_pages += u64::from(!remarks.is_empty());
        if self.remarks.is_empty() {
            self.remarks = remarks;
        }
        let fields = [("url", Some(url)), ("date", head.get("warc-date")), ("truncated", head.get("warc-truncated"))];
        let fields = fields.into_iter().filter_map(|(name, value)| Some((name.into(), Cell::Text(value?.into()))));
        let id = head.uri("warc-record-id").map(|id| Cell::Text(id.into()));
        Ok(Some(Row { id, title: content.title, text: content.text, other_fields: fields.collect() }))
    }
}

/// The media type and the bytes of the page in a record's block.
fn payload(record: &Head, mut block: impl BufRead, limit: usize) -> Result<Option<(Option<String>, Vec<u8>)>> {
    let response = match record.get("warc-type") {
        Some("revisit") => return Ok(None),
        Some("response") => Some(Head::read(&mut block)?.ok_or_else(|| Error::new("the response is empty"))?),
        _ => None,
    };
    let status = |response: &Head| response.first_line.split_whitespace().nth(1)?.parse().ok();
    let head = response.as_ref().unwrap_or(record);
    let media_type = head.get("content-type").map(str::to_ascii_lowercase);
    let is_page = media_type.as_ref().is_none_or(|full| PAGE_TYPES.iter().any(|kind| full.starts_with(kind)));
    if !is_page || response.as_ref().is_some_and(|response| !status(response).is_some_and(is_whole_page)) {
        return Ok(None);
    }
    if record.get("warc-segment-number").is_some() {
        return Err(Error::new("a page that is split over several records cannot be read"));
    }
    let mut body = bounded::read_all(block, limit)?.ok_or_else(|| bounded::too_large(limit))?;
    if head.get("transfer-encoding").is_some_and(|coding| coding.eq_ignore_ascii_case("chunked")) {
        let is_whole;
        (body, is_whole) = record::join_chunks(body);
        if !is_whole && record.get("warc-truncated").is_none() {
            return Err(Error::new("the response is cut off"));
        }
    }
    let body = coding::decode(head.get("content-encoding").unwrap_or_default(), body, limit)?;
    Ok(Some((media_type, body.ok_or_else(|| bounded::too_large(limit))?)))
}
