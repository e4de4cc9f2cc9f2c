//! JSON lines and JSON arrays, through the record reader that every command uses.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::columns::{Columns, Place, find, find_text, no_text_column};
use crate::error::{Error, Kind, Result};
use crate::jsonl::{ReadOptions, Record, Records, Skipped};
use crate::source::charset::Utf8Reader;
use crate::source::document::Cell;
use crate::source::found::{Findings, Found};
use crate::source::open::Opened;
use crate::source::{Options, bounded};

/// Records may lack a text, but a file where this many at the top do is refused.
const MAX_HELD_BACK: usize = 1_000;
/// More than the record reader's buffer holds.
const BYTES_UNDER_WAY: usize = 8 << 20;

struct Row {
    position: u64,
    names: Vec<String>,
    cells: Vec<Cell>,
}

pub(in crate::source) fn read(opened: Opened, options: &Options, findings: &mut Findings<'_>) -> Result<()> {
    let name = opened.name.clone();
    let mut table = Table {
        name: &name,
        options,
        text_field: None,
        held_back: Vec::new(),
        position: 0,
        names: Vec::new(),
        columns: None,
    };
    let outcome = for_each_row(opened, options, |row| table.add(row, findings));
    let skipped = outcome.inspect_err(|error| {
        if error.kind() == Kind::Upstream {
            findings.stop_the_run();
        }
    })?;
    if !table.held_back.is_empty() {
        return Err(table.no_text_field());
    }
    findings.push(Found::Gap(skipped.read - table.position))?;
    match skipped.first_bad {
        Some(error) if skipped.bad > 1 => Err(error.context(format_args!("{} bad records; the first", skipped.bad))),
        first => first.map_or(Ok(()), Err),
    }
}

fn for_each_row(opened: Opened, options: &Options, mut each: impl FnMut(Row) -> Result<()> + Send) -> Result<Skipped> {
    let (name, hints, max_record) = (opened.name.clone(), opened.hints, options.max_size);
    let since_a_record = Arc::new(AtomicUsize::new(0));
    let content =
        Fruitful { input: Utf8Reader::new(opened, hints), since_a_record: since_a_record.clone(), max_record };
    let records = Records::from_reader(&name, Box::new(content), ReadOptions { skip_bad: true, max_record });
    let to_row = |(): &mut (), record: &Record, rows: &mut Vec<Row>| {
        since_a_record.store(0, Relaxed);
        let members = record.object.members().iter();
        let (names, cells) =
            members.map(|member| (member.name.to_string(), Cell::Json(member.value.json().to_owned()))).unzip();
        rows.push(Row { position: record.position, names, cells });
        Ok(())
    };
    records.process(1, || (), to_row, |rows| rows.into_iter().try_for_each(&mut each))
}

/// Ends a stream that yields no records: the record reader would skip a line without end for ever.
struct Fruitful<R> {
    input: R,
    since_a_record: Arc<AtomicUsize>,
    max_record: usize,
}

impl<R: Read> Read for Fruitful<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        if self.since_a_record.fetch_add(count, Relaxed) > self.max_record.saturating_add(BYTES_UNDER_WAY) {
            return Err(io::Error::other(bounded::too_large(self.max_record).context("a record").to_string()));
        }
        Ok(count)
    }
}

struct Table<'a> {
    name: &'a str,
    options: &'a Options,
    /// Settled by the first record that has a text.
    text_field: Option<String>,
    held_back: Vec<Row>,
    position: u64,
    /// The last record's fields and how it was read, which will nearly always do for the next.
    names: Vec<String>,
    columns: Option<Columns>,
}

impl Table<'_> {
    fn add(&mut self, row: Row, findings: &mut Findings<'_>) -> Result<()> {
        if self.text_field.is_none() {
            let has_text = |place: &Place| place.select(&row.cells[place.column]).as_str() != "null";
            let Some(place) = find_text(&row.names, self.options).filter(|place| !place.is_nested() || has_text(place))
            else {
                self.held_back.push(row);
                return if self.held_back.len() < MAX_HELD_BACK { Ok(()) } else { Err(self.no_text_field()) };
            };
            Columns::of_table(self.name, &row.names, self.options, findings)?;
            self.text_field = self.options.text_field.clone().or_else(|| Some(row.names[place.column].clone()));
            for row in std::mem::take(&mut self.held_back) {
                self.add(row, findings)?;
            }
        }
        if row.position > self.position + 1 {
            findings.push(Found::Gap(row.position - self.position - 1))?;
        }
        self.position = row.position;
        if row.names != self.names {
            (self.names, self.columns) = (row.names, None);
        }
        let columns = self.columns.get_or_insert_with(|| {
            let text = self.text_field.as_ref().and_then(|field| find(&self.names, field));
            Columns::new(&self.names, text, self.options)
        });
        let place = format_args!("{}: record {}", self.name, row.position);
        findings.push_row(columns.row(row.cells).map_err(|error| error.context(place)))
    }

    fn no_text_field(&self) -> Error {
        let mut seen = std::collections::HashSet::new();
        let names: Vec<_> =
            self.held_back.iter().flat_map(|row| &row.names).filter(|name| seen.insert(*name)).collect();
        no_text_column(&names, self.options).context(self.name)
    }
}
