//! Writes CSV or TSV: pairs with their flat fields, and any other records with all their fields.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};

use csv::ByteRecord;
use parking_lot::Mutex;

use super::{Output, PairSink, Sink};
use crate::context::Context;
use crate::error::Result;
use crate::jsonl::{Member, Object, Value};
use crate::parallel::Batch;
use crate::record::{FieldVisitor, Pair, Visit};
use crate::sys::Publication;
use crate::text::push_printable;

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

/// Writes the records of a file of JSON `lines` as a table, with a column for every field that any record has.
pub(super) fn convert(lines: &File, out: &mut dyn Write, delimiter: u8) -> io::Result<()> {
    let for_each_record = |each: &mut dyn FnMut(Object) -> io::Result<()>| {
        let mut input = BufReader::new(lines);
        input.rewind()?;
        input.lines().try_for_each(|line| each(Object::parse(&line?).map_err(io::Error::other)?))
    };
    let (mut columns, mut seen) = (Vec::new(), BTreeSet::<String>::new());
    for_each_record(&mut |record| {
        let names = record.members().iter().map(|member| member.name.to_string());
        columns.extend(names.filter(|name| seen.insert(name.clone())));
        Ok(())
    })?;
    let (mut writer, mut row) = (csv::WriterBuilder::new().delimiter(delimiter).from_writer(out), ByteRecord::new());
    if !columns.is_empty() {
        writer.write_record(columns.iter().map(|name| inert(name).into_owned()))?;
    }
    for_each_record(&mut |record| {
        row.clear();
        columns.iter().for_each(|name| push_cell(record.get(name).unwrap_or(Value::NULL), &mut row));
        Ok(writer.write_byte_record(&row)?)
    })?;
    writer.flush()
}

fn push_cell(value: Value, row: &mut ByteRecord) {
    match value {
        _ if value.is_null() => row.push_field(b""),
        _ if value.is_string() => row.push_field(inert(&value.to_text()).as_bytes()),
        _ => row.push_field(value.json().as_bytes()),
    }
}

/// Text that a spreadsheet does not run as a formula, and that a terminal does not act on.
fn inert(text: &str) -> Cow<'_, str> {
    let is_number = || text.ends_with(|last: char| last.is_ascii_digit()) && text.parse::<f64>().is_ok();
    let is_formula = text.starts_with('\t') || text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number();
    if !is_formula && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let mut cell = String::from(if is_formula { "'" } else { "" });
    push_printable(&mut cell, &text.replace("\r\n", "\n"));
    cell.into()
}
