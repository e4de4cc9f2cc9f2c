//! JSON lines and JSON arrays, through the record reader that every command uses.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::columns::{find, find_text, no_text_column};
use super::output::{MAX_HELD_BACK, Table};
use crate::error::{Error, ErrorKind, Result};
use crate::jsonl::{self, Splitter};
use crate::record::Cell;
use crate::source::event::{Event, EventBuffer};
use crate::source::open::OpenSource;
use crate::source::{SourceOptions, bounded};

/// More than the record reader's buffer holds.
const BYTES_UNDER_WAY: usize = 8 << 20;

struct JsonRecord {
    position: u64,
    names: Vec<String>,
    cells: Vec<Cell>,
}

pub(in crate::source) fn read(opened: OpenSource, options: &SourceOptions, events: &mut EventBuffer<'_>) -> Result<()> {
    let name = opened.name.clone();
    let mut table =
        JsonTable { name: &name, options, table: None, held_back: Vec::new(), position: 0, names: Vec::new() };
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
                    let members = record.object.members().iter();
                    let (names, cells) = members.map(|member| (member.name.to_string(), member.value.into())).unzip();
                    table.add(JsonRecord { position: read, names, cells }, events)?;
                }
                Err(error) if error.kind() == ErrorKind::BadRecord => {
                    (bad, first_bad) = (bad + 1, first_bad.or(Some(error)))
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
    table.finish(read, events)?;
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

struct JsonTable<'a> {
    name: &'a str,
    options: &'a SourceOptions,
    /// Made at the first record that has a text field.
    table: Option<Table<'a>>,
    held_back: Vec<JsonRecord>,
    position: u64,
    /// The last record's fields, which the next nearly always has too.
    names: Vec<String>,
}

impl JsonTable<'_> {
    fn add(&mut self, row: JsonRecord, events: &mut EventBuffer<'_>) -> Result<()> {
        let Some(table) = &mut self.table else { return self.look_for_text(row, events) };
        (self.position + 1..row.position).try_for_each(|_| table.push_gap(events))?;
        self.position = row.position;
        if row.names != self.names {
            table.set_columns(&row.names);
            self.names = row.names;
        }
        table.push(Ok(row.cells), format_args!("{}: record {}", self.name, row.position), events)
    }

    fn look_for_text(&mut self, row: JsonRecord, events: &mut EventBuffer<'_>) -> Result<()> {
        let wanted = &self.options.text_fields;
        let has_some = self.options.is_benchmark() || wanted.iter().any(|field| find(&row.names, field).is_some());
        let Some(fields) = has_some.then(|| wanted.clone()).or_else(|| find_text(&row.names, self.options)) else {
            self.held_back.push(row);
            return if self.held_back.len() < MAX_HELD_BACK { Ok(()) } else { Err(self.no_text_field()) };
        };
        self.table = Some(Table::with_text_fields(self.name, &row.names, fields, self.options, events)?);
        self.names = row.names.clone();
        std::mem::take(&mut self.held_back).into_iter().chain([row]).try_for_each(|row| self.add(row, events))
    }

    /// `records` counts the bad ones too.
    fn finish(self, records: u64, events: &mut EventBuffer<'_>) -> Result<()> {
        if !self.held_back.is_empty() {
            return Err(self.no_text_field());
        }
        self.table.map_or(Ok(()), |table| table.finish(events))?;
        (self.position..records).try_for_each(|_| events.push(Event::Gap))
    }

    fn no_text_field(&self) -> Error {
        let mut seen = std::collections::HashSet::new();
        let names: Vec<_> =
            self.held_back.iter().flat_map(|row| &row.names).filter(|name| seen.insert(*name)).collect();
        no_text_column(&names, self.options).at(self.name)
    }
}
