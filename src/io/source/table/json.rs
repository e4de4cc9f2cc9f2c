//! JSON lines and JSON arrays. Their records are split and parsed as every command does it, and [`Document`] finds
//! the id and the text of each.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::columns::OtherColumns;
use super::output::RowOutput;
use crate::error::{Error, ErrorKind, Result};
use crate::io::source::event::{Event, EventBuffer};
use crate::io::source::open::OpenSource;
use crate::io::source::{SourceOptions, bounded, html};
use crate::jsonl::{self, Object, Record, Splitter};
use crate::record::{Cell, Document, FieldChoice, JoinedText, Layout, Row, TableUse};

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
    let input = RecordLimit { input: opened.into_utf8(true)?, since_a_record: since_a_record.clone(), max_record };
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
                    rows.output.emit(Event::Gap, events)?;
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
    rows.output.finish(events)?;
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

/// Turns the records of one file into rows.
struct JsonRows<'a> {
    choice: FieldChoice,
    /// The fields of the last record, and which were its id and its text. The next record nearly always has the same.
    shape: (Vec<String>, [Option<usize>; 2]),
    others: OtherColumns,
    /// The fields that have stood in for a missing `text`.
    layout: Layout,
    output: RowOutput<'a>,
}

impl<'a> JsonRows<'a> {
    fn new(name: &'a str, options: &'a SourceOptions) -> Self {
        let text = (!options.text_fields.is_empty()).then(|| options.text_fields.join("\n"));
        let (choice, (shape, others, layout)) =
            (FieldChoice { id: options.id_field.clone(), text }, Default::default());
        Self { choice, shape, others, layout, output: RowOutput::new(name, options, options.is_benchmark()) }
    }

    fn add(&mut self, record: Record, events: &mut EventBuffer<'_>) -> Result<()> {
        let (name, options, position, layout_before) =
            (self.output.name, self.output.options, record.position, self.layout);
        let row = if options.is_benchmark() { Ok(self.item_row(&record.object)) } else { self.document_row(record) };
        if let Some(note) = (self.layout != layout_before).then(|| self.layout.note()).flatten() {
            events.push(Event::Note(format!("{name}: {note}")))?;
        }
        self.output.push(row.map_err(|error| error.at(format_args!("{name}: record {position}"))), events)
    }

    fn document_row(&mut self, record: Record) -> Result<Row> {
        let document = Document::read(record, &self.choice)?;
        let (object, options, output) = (&document.record.object, self.output.options, &mut self.output);
        output.text_fields_found |= document.text_fields_found;
        output.has_any_id |= document.given_id.is_some();
        self.layout = self.layout.union(document.layout.unwrap_or_default());
        let has_key = |key: &String| object.find(key).is_some();
        output.fits = output.fits
            || document.text_fields_found != 0
            || matches!(&options.table_use, TableUse::Keys(keys) if keys.iter().any(has_key));
        if !output.fits {
            let outermost = options.text_fields.first().and_then(|path| object.get(path.split(['.', '[']).next()?));
            output.miss(object.members().iter().map(|member| member.name.to_string()), outermost);
        }
        let (text, mut joined) = (document.text(), JoinedText::default());
        let readable = |part: &str| Ok::<_, Error>(html::content(part, options.main_text)?.text);
        match (document.parts(), options.html_column) {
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
}
