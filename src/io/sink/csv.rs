//! Writes pairs as CSV or TSV, with their flat fields.
//!
//! The pairs that a search finds all have the same fields, so they are written as they come. Other pairs may each bring
//! new fields, so their rows wait in a temporary file until the header is known.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek};

use csv::ByteRecord;
use parking_lot::Mutex;

use super::csv_records::{inert, push_cell};
use super::{Output, PairSink, Sink};
use crate::context::Context;
use crate::error::Result;
use crate::jsonl::{Member, Value};
use crate::parallel::Batch;
use crate::record::{FieldVisitor, Pair, Visit};
use crate::sys::Publication;

/// How many of the rows that have waited are written in one call.
const ROWS_AT_A_TIME: usize = 1024;

/// Writes a header, and a row for each pair, as `--format csv` does.
pub fn csv(output: Output<'_>) -> impl PairSink {
    Csv::new(output, b',')
}

pub(crate) struct Csv<'a> {
    output: Output<'a>,
    delimiter: u8,
    table: Mutex<TableSoFar>,
}

#[derive(Default)]
struct TableSoFar {
    columns: Vec<Cow<'static, str>>,
    /// The rows that wait for the header, as CSV. Each has the columns that were known when it came.
    waiting: Option<Box<csv::Writer<File>>>,
}

/// The flat fields of some pairs, end to end. Only the writer knows the columns.
#[derive(Default)]
pub struct CsvBatch {
    names: Vec<Cow<'static, str>>,
    cells: ByteRecord,
    row_ends: Vec<usize>,
    /// Whether later pairs may have other fields.
    may_vary: bool,
}

impl Batch for CsvBatch {
    fn is_full(&self) -> bool {
        self.names.len() >= 1 << 14 || self.cells.as_slice().len() >= 1 << 20
    }
}

impl CsvBatch {
    pub(super) fn push(&mut self, row: &impl Visit) -> Result<()> {
        row.visit(self).map(|()| self.row_ends.push(self.names.len()))
    }

    fn add(&mut self, name: Cow<'static, str>, value: Value) {
        self.names.push(name);
        push_cell(value, &mut self.cells);
    }
}

impl FieldVisitor for CsvBatch {
    fn flat(&mut self, name: &'static str, value: Value) {
        self.add(name.into(), value);
    }

    fn named(&mut self, name: &str, value: Value) {
        self.add(name.to_owned().into(), value);
    }

    fn passed(&mut self, member: &Member) {
        self.may_vary = true;
        if member.value.is_flat() {
            self.add(member.name.to_string().into(), member.value);
        }
    }

    fn nested(&mut self, _: &'static str, _: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        Ok(())
    }
}

impl<'a> Csv<'a> {
    pub fn new(output: Output<'a>, delimiter: u8) -> Self {
        Self { output, delimiter, table: Mutex::default() }
    }

    fn write_rows(&self, rows: impl FnOnce(&mut csv::Writer<Vec<u8>>) -> csv::Result<()>) -> Result<()> {
        let mut writer = csv::WriterBuilder::new().delimiter(self.delimiter).from_writer(Vec::new());
        rows(&mut writer).map_err(io::Error::from)?;
        writer.flush()?;
        self.output.write(writer.get_ref())
    }
}

impl Sink for Csv<'_> {
    type Batch = CsvBatch;

    fn write(&self, CsvBatch { names, cells, row_ends, may_vary }: CsvBatch) -> Result<()> {
        let TableSoFar { columns, waiting } = &mut *self.table.lock();
        if may_vary && columns.is_empty() && waiting.is_none() {
            *waiting = Some(csv::WriterBuilder::new().flexible(true).from_writer(tempfile::tempfile()?).into());
        }
        self.write_rows(|writer| {
            let mut start = 0;
            for end in row_ends {
                let row = std::mem::replace(&mut start, end)..end;
                if columns.is_empty() && waiting.is_none() {
                    *columns = names[row.clone()].to_vec();
                    writer.write_record(columns.iter().map(|name| inert(name).into_owned()))?;
                }
                let Some(waiting) = waiting else {
                    assert!(names[row.clone()] == columns[..], "the pairs of one search have the same fields");
                    writer.write_record(row.map(|at| &cells[at]))?;
                    continue;
                };
                for name in &names[row.clone()] {
                    columns.extend((!columns.contains(name)).then(|| name.clone()));
                }
                let by_name: HashMap<&str, &[u8]> = row.map(|at| (&*names[at], &cells[at])).collect();
                waiting
                    .write_record(columns.iter().map(|column| by_name.get(&**column).copied().unwrap_or_default()))?;
            }
            Ok(())
        })
    }

    fn prepare(mut self, usual_columns: &[&str], _: &Context) -> Result<Publication> {
        let TableSoFar { columns, waiting } = std::mem::take(self.table.get_mut());
        if columns.is_empty() {
            self.write_rows(|writer| writer.write_record(usual_columns))?;
        } else if let Some(waiting) = waiting {
            self.write_rows(|writer| writer.write_record(columns.iter().map(|name| inert(name).into_owned())))?;
            let mut file = waiting.into_inner().map_err(|error| error.into_error())?;
            file.rewind()?;
            let mut rows = csv::ReaderBuilder::new()
                .has_headers(false)
                .flexible(true)
                .from_reader(file)
                .into_byte_records()
                .peekable();
            while rows.peek().is_some() {
                self.write_rows(|writer| {
                    rows.by_ref().take(ROWS_AT_A_TIME).try_for_each(|row| {
                        writer.write_record(row?.iter().chain(std::iter::repeat(&b""[..])).take(columns.len()))
                    })
                })?;
            }
        }
        self.output.prepare()
    }
}

impl PairSink for Csv<'_> {
    fn push(&self, pair: &Pair, batch: &mut CsvBatch) -> Result<()> {
        batch.push(pair)
    }
}
