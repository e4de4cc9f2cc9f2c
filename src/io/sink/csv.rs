//! Writes pairs as CSV or TSV, with their flat fields.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::io;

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

/// Writes a header, and a row for each pair, as `--format csv` does.
pub fn csv(output: Output<'_>) -> impl PairSink {
    Csv::new(output, b',')
}

pub(crate) struct Csv<'a> {
    output: Output<'a>,
    delimiter: u8,
    header: Mutex<Header>,
}

#[derive(Default)]
struct Header {
    /// The first pair's flat fields.
    columns: Option<Vec<Cow<'static, str>>>,
    left_out: BTreeSet<String>,
}

/// The flat fields of some pairs, end to end. Only the writer knows the columns.
#[derive(Default)]
pub struct CsvBatch {
    names: Vec<Cow<'static, str>>,
    cells: ByteRecord,
    row_ends: Vec<usize>,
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
        Self { output, delimiter, header: Mutex::default() }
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

    fn write(&self, CsvBatch { names, cells, row_ends }: CsvBatch) -> Result<()> {
        let Header { columns, left_out } = &mut *self.header.lock();
        self.write_rows(|writer| {
            let mut start = 0;
            for end in row_ends {
                let row = std::mem::replace(&mut start, end)..end;
                if columns.is_none() {
                    writer.write_record(names[row.clone()].iter().map(|name| inert(name).into_owned()))?;
                }
                let columns = columns.get_or_insert_with(|| names[row.clone()].to_vec());
                if names[row.clone()] == columns[..] {
                    writer.write_record(row.map(|at| &cells[at]))?;
                    continue;
                }
                let mut by_name: HashMap<&str, &[u8]> = row.map(|at| (&*names[at], &cells[at])).collect();
                writer.write_record(columns.iter().map(|column| by_name.remove(&**column).unwrap_or_default()))?;
                left_out.extend(by_name.into_keys().map(String::from));
            }
            Ok(())
        })
    }

    fn prepare(mut self, columns: &[&str], cx: &Context) -> Result<Publication> {
        let header = std::mem::take(self.header.get_mut());
        if !header.left_out.is_empty() {
            cx.warn(format_args!("the table has no column for {:?}, which the first pair lacks", header.left_out));
        }
        if header.columns.is_none() {
            self.write_rows(|writer| writer.write_record(columns))?;
        }
        self.output.prepare()
    }
}

impl PairSink for Csv<'_> {
    fn push(&self, pair: &Pair, batch: &mut CsvBatch) -> Result<()> {
        batch.push(pair)
    }
}
