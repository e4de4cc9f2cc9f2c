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
    let mut pages = PageReader { documents, remark: None, remarked_pages: 0 };
    let mut input = BufReader::new(opened);
    for number in 1_u64.. {
        let place = format!("{file}: record {number}");
        let damaged = |cause| Error::new(format!("damaged WARC file: {cause}; the rest is not read")).at(&place);
        let Some(head) = Head::read(&mut input).map_err(|error| damaged(error.to_string()))? else { break };
        let length = head.get("content-length").and_then(|length| length.parse().ok());
        let length = length.filter(|_| head.first_line.starts_with("WARC/"));
        let mut block = input.by_ref().take(length.ok_or_else(|| damaged("no record starts here".into()))?);

        let is_capture = matches!(head.get("warc-type"), Some("response" | "resource" | "conversion" | "revisit"));
        let page = is_capture.then(|| head.uri("warc-target-uri").unwrap_or_default()).map(|url| {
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
    events.extend(pages.remark)?;
    if let more @ 1.. = pages.remarked_pages.saturating_sub(1) {
        events.push(Event::Note(format!("{file}: the character set is in doubt on {more} more of its pages")))?;
    }
    Ok(())
}

struct PageReader<'a> {
    documents: DocumentReader<'a>,
    /// The first remark on a page's character set. A crawl has thousands of such pages.
    remark: Option<Event>,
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
        let payload = payload(url, head, block, options.max_size).map_err(|error| error.at(name))?;
        let Some(Payload { media_type, body, truncated }) = payload else { return Ok(None) };
        // The address of a text that was taken from a page ends as that of the page does.
        let opened = OpenSource::in_memory(name, Path::new(""), body, Default::default(), options)?;
        let mut opened = opened.served_as(media_type.as_deref());
        let format = match (head.get("warc-type"), recognise(&opened, options)) {
            (Some("conversion"), _) if opened.media_type.as_deref() == Some("text/plain") => FileFormat::Text,
            (_, FileFormat::NoDocument) => return Ok(None),
            // A PDF cannot be read without its end.
            (_, FileFormat::Pdf) if truncated.is_some() => return Ok(None),
            (_, format) => format,
        };
        let content = self.documents.read(&mut opened, format, events)?;
        let remark = opened.charset.remark(name);
        self.remarked_pages += u64::from(remark.is_some());
        self.remark = self.remark.take().or(remark);
        let fields = [("url", Some(url)), ("date", head.get("warc-date")), ("truncated", truncated)];
        let mut row = content.into_row(head.uri("warc-record-id"));
        row.other_fields
            .extend(fields.into_iter().filter_map(|(name, value)| Some((name.into(), Cell::Text(value?.into())))));
        Ok(Some(row))
    }
}

/// The page in a record's block.
struct Payload<'a> {
    media_type: Option<String>,
    body: Vec<u8>,
    /// Why the body is cut off, in the terms of `WARC-Truncated`.
    truncated: Option<&'a str>,
}

fn payload<'a>(url: &str, record: &'a Head, mut block: impl BufRead, limit: usize) -> Result<Option<Payload<'a>>> {
    let mut next_response = || Head::read(&mut block)?.ok_or_else(|| Error::new("the response is empty"));
    let mut response = match record.get("warc-type") {
        Some("response") if super::is_url(url) => Some(next_response()?),
        Some("conversion") => None,
        // Crawlers keep their own logs, and copies of a page's text, under these two schemes.
        Some("response" | "resource") if !url.starts_with("metadata:") && !url.starts_with("urn:") => None,
        _ => return Ok(None),
    };
    // Interim responses, such as 103 Early Hints, stand before the real one.
    while matches!(response.as_ref().and_then(Head::status), Some(100 | 102..=199)) {
        response = Some(next_response()?);
    }
    let head = response.as_ref().unwrap_or(record);
    let media_type = head.get("content-type").map(str::to_ascii_lowercase);
    let is_page = media_type.as_ref().is_none_or(|full| PAGE_TYPES.iter().any(|kind| full.starts_with(kind)));
    if !is_page || response.as_ref().is_some_and(|response| !response.status().is_some_and(is_whole_page)) {
        return Ok(None);
    }
    if record.get("warc-segment-number").is_some() {
        return Err(Error::new("a page that is split over several records cannot be read"));
    }
    let mut body = bounded::read_all(block, limit)?.ok_or_else(|| bounded::too_large(limit))?;
    let mut is_cut =
        head.get("content-length").and_then(|length| length.parse().ok()).is_some_and(|length| body.len() < length);
    if head.get("transfer-encoding").is_some_and(|coding| coding.eq_ignore_ascii_case("chunked")) {
        let mut joined = Vec::new();
        let is_whole = chunked_transfer::Decoder::new(&body[..]).read_to_end(&mut joined).is_ok();
        // Some crawlers have joined the chunks already, and left the header.
        if is_whole || !joined.is_empty() {
            (body, is_cut) = (joined, !is_whole);
        }
    }
    let truncated = record.get("warc-truncated").or(is_cut.then_some("unspecified"));
    let body = coding::decode(head.get("content-encoding").unwrap_or_default(), body, truncated.is_some(), limit)?;
    Ok(Some(Payload { media_type, body: body.ok_or_else(|| bounded::too_large(limit))?, truncated }))
}
