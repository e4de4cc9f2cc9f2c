//! JSON lines and JSON arrays. Their records are split and parsed as every command does it, and [`Document`] finds
//! the id and the text of each.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::columns::{OtherColumns, list};
use super::output::MAX_HELD_BACK;
use crate::error::{Error, ErrorKind, Result};
use crate::io::source::event::{Event, EventBuffer};
use crate::io::source::open::OpenSource;
use crate::io::source::{SourceOptions, bounded, html};
use crate::jsonl::{self, Object, Record, Splitter};
use crate::record::{Cell, Document, FieldChoice, JoinedText, Layout, Row, TableUse};

/// The characters of a field that a message quotes.
const QUOTED_CHARS: usize = 80;
/// More than the record reader's buffer holds.
const BYTES_UNDER_WAY: usize = 8 << 20;

pub(in crate::io::source) fn read(
    opened: OpenSource,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let name = opened.name.clone();
    let mut rows = JsonRows::new(&name, options);
    let (since_a_record, max_record) = (Arc::new(AtomicUsize::new(0)), options.max_size);
    let input = RecordLimit {
        input: opened.charset.clone().reader(opened),
        since_a_record: since_a_record.clone(),
        max_record,
    };
    let mut splitter = Splitter::new(&name, Box::new(input), max_record);
    let (mut read, mut bad, mut first_bad) = (0, 0, None);
    while let Some(chunk) = splitter.next_chunk()? {
        for span in &chunk.spans {
            read += 1;
            match jsonl::parse_line(&chunk, span, read).map_err(|error| error.at(jsonl::place(&name, span.line))) {
                Ok(record) => {
                    since_a_record.store(0, Relaxed);
                    rows.add(record, events)?;
                }
                Err(error) if error.kind() == ErrorKind::BadRecord => {
                    (bad, first_bad) = (bad + 1, first_bad.or(Some(error)));
                    rows.emit(Event::Gap, events)?;
                }
                Err(error) => {
                    if error.kind() == ErrorKind::Upstream {
                        events.stop_the_run();
                    }
                    return Err(error);
                }
            }
        }
        // The input may pause here.
        events.flush()?;
    }
    rows.finish(events)?;
    match first_bad {
        Some(error) if bad == read => Err(error.at("every record is bad; the first")),
        Some(error) if bad > 1 => Err(error.at(format_args!("{bad} bad records; the first"))),
        first => first.map_or(Ok(()), Err),
    }
}

/// Fails a stream that yields no records, since the splitter would skip an endless line for ever.
struct RecordLimit<R> {
    input: R,
    since_a_record: Arc<AtomicUsize>,
    max_record: usize,
}

impl<R: Read> Read for RecordLimit<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        if self.since_a_record.fetch_add(count, Relaxed) > self.max_record.saturating_add(BYTES_UNDER_WAY) {
            return Err(io::Error::other(bounded::too_large(self.max_record).at("a record").to_string()));
        }
        Ok(count)
    }
}

/// Hands on the records of one file as rows, once it is sure that the flags fit the file.
struct JsonRows<'a> {
    name: &'a str,
    options: &'a SourceOptions,
    choice: FieldChoice,
    /// The fields of the last record, and which were its id and its text. The next record nearly always has the same.
    shape: (Vec<String>, [Option<usize>; 2]),
    others: OtherColumns,
    /// The union of [`Document::text_fields_found`].
    text_fields_found: u64,
    has_any_id: bool,
    /// The fields that have stood in for a missing `text`.
    layout: Layout,
    /// Whether a record has had a text, or has needed none.
    fits: bool,
    /// Until then: the events, the names of the fields seen, and a remark on where a path ended.
    held_back: Vec<Event>,
    names_seen: Vec<String>,
    remark: Option<String>,
}

impl<'a> JsonRows<'a> {
    fn new(name: &'a str, options: &'a SourceOptions) -> Self {
        let text = (!options.text_fields.is_empty()).then(|| options.text_fields.join("\n"));
        Self {
            name,
            options,
            choice: FieldChoice { id: options.id_field.clone(), text },
            shape: Default::default(),
            others: OtherColumns::default(),
            text_fields_found: 0,
            has_any_id: false,
            layout: Layout::default(),
            fits: options.is_benchmark(),
            held_back: Vec::new(),
            names_seen: Vec::new(),
            remark: None,
        }
    }

    fn add(&mut self, record: Record, events: &mut EventBuffer<'_>) -> Result<()> {
        let (position, layout_before) = (record.position, self.layout);
        let row =
            if self.options.is_benchmark() { Ok(self.item_row(&record.object)) } else { self.document_row(record) };
        if let Some(note) = (self.layout != layout_before).then(|| self.layout.note()).flatten() {
            events.push(Event::Note(format!("{}: {note}", self.name)))?;
        }
        match row {
            Ok(row) => self.emit(Event::Row(row), events),
            Err(error) => {
                self.emit(Event::Gap, events)?;
                self.emit(Event::Failure(error.at(format_args!("{}: record {position}", self.name))), events)
            }
        }
    }

    fn document_row(&mut self, record: Record) -> Result<Row> {
        let document = Document::read(record, &self.choice)?;
        let object = &document.record.object;
        self.text_fields_found |= document.text_fields_found;
        self.has_any_id |= document.given_id.is_some();
        self.layout = self.layout.union(document.layout.unwrap_or_default());
        let has_key = |key: &String| object.find(key).is_some();
        self.fits = self.fits
            || document.text_fields_found != 0
            || matches!(&self.options.table_use, TableUse::Keys(keys) if keys.iter().any(has_key));
        if !self.fits {
            self.remember_fields(object);
        }
        let (text, mut joined) = (document.text(), JoinedText::default());
        let readable = |part: &str| Ok::<_, Error>(html::content(part, self.options.main_text)?.text);
        match (document.parts(), self.options.html_column) {
            (parts, false) => joined = JoinedText { text: text.into_owned(), parts: parts.to_vec() },
            ([], true) => joined.text = readable(&text)?,
            (parts, true) => {
                parts.iter().try_for_each(|part| readable(&text[part.clone()]).map(|part| joined.push(&part)))?
            }
        }
        // The stamp of a staged record names its fields for later stages, so a field of another name must stay.
        let is_used_up = |name: &&str| document.recipe().is_none() || ["id", "text"].contains(name);
        let used_up = document.whole_fields().map(|name| name.filter(is_used_up));
        Ok(self.row(object, used_up, document.given_id.map(Cell::from), joined))
    }

    /// A benchmark's record is no document: each of its fields may be a question, and none is the text.
    fn item_row(&mut self, object: &Object) -> Row {
        let id = object.get("id").filter(|id| id.is_string() || id.is_number());
        self.row(object, [id.map(|_| "id"), None], id.map(Cell::from), JoinedText::default())
    }

    fn row(&mut self, object: &Object, used_up: [Option<&str>; 2], id: Option<Cell>, text: JoinedText) -> Row {
        let names = || object.members().iter().map(|member| &*member.name);
        let used_up = used_up.map(|name| names().rposition(|other| Some(other) == name));
        if used_up != self.shape.1 || !names().eq(&self.shape.0) {
            self.shape = (names().map(String::from).collect(), used_up);
            self.others = OtherColumns::new(&self.shape.0, used_up);
        }
        self.others.row(id, text, object.members().iter().map(|member| member.value.into()))
    }

    /// Keeps what the error will say if no record turns out to have a text.
    fn remember_fields(&mut self, object: &Object) {
        self.names_seen.extend(object.members().iter().map(|member| member.name.to_string()));
        if self.remark.is_none() {
            let outermost =
                self.options.text_fields.first().and_then(|path| object.get(path.split(['.', '[']).next()?));
            let quoted = outermost.map(|value| String::from_iter(value.json().chars().take(QUOTED_CHARS)));
            self.remark = quoted.map(|content| format!(" (its field holds such as {content})"));
        }
    }

    fn emit(&mut self, event: Event, events: &mut EventBuffer<'_>) -> Result<()> {
        self.held_back.push(event);
        match self.is_lost() {
            true if self.held_back.len() >= MAX_HELD_BACK => Err(self.no_text_field()),
            true => Ok(()),
            false => self.held_back.drain(..).try_for_each(|event| events.push(event)),
        }
    }

    /// Whether there have been rows, and none had a text.
    fn is_lost(&self) -> bool {
        !self.fits && matches!(self.held_back.first(), Some(Event::Row(_)))
    }

    fn no_text_field(&self) -> Error {
        let mut seen = std::collections::HashSet::new();
        let names: Vec<_> = self.names_seen.iter().filter(|name| seen.insert(*name)).collect();
        let problem = match self.options.text_fields.first() {
            Some(path) => format!("no row has {path:?}{}", self.remark.as_deref().unwrap_or_default()),
            None => "it is not evident which field holds the text".to_owned(),
        };
        Error::usage(format!("{problem}; choose with --text-field among {}", list(&names))).at(self.name)
    }

    fn finish(self, events: &mut EventBuffer<'_>) -> Result<()> {
        if self.is_lost() {
            return Err(self.no_text_field());
        }
        let text_fields = self.options.text_fields.iter().zip(0..u64::BITS);
        let missing = text_fields.filter(|(_, at)| self.text_fields_found >> at & 1 == 0).map(|(path, _)| path);
        let mut missing =
            missing.chain(self.options.id_field.iter().filter(|_| !self.has_any_id)).filter(|_| self.fits);
        missing.try_for_each(|path| events.push(Event::Warning(format!("{}: no row has {path:?}", self.name))))
    }
}
