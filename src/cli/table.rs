//! Turns pairs into CSV or TSV rows.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::jsonl::{Object, Value};

pub(super) struct Table {
    delimiter: u8,
    /// The first pair's flat fields; until there is one, those of an empty table.
    columns: Vec<String>,
    started: bool,
    left_out: BTreeSet<String>,
}

impl Table {
    pub fn new(delimiter: u8, columns: &[&str]) -> Self {
        let columns = columns.iter().map(ToString::to_string).collect();
        Self { delimiter, columns, started: false, left_out: BTreeSet::new() }
    }

    pub fn rows(&mut self, lines: &[u8]) -> Result<Vec<u8>> {
        let mut writer = self.writer();
        for line in String::from_utf8_lossy(lines).split_terminator('\n') {
            let pair = Object::parse(line)?;
            let flat = pair.members().iter().filter(|member| member.value.is_flat()).map(|member| &member.name);
            if !std::mem::replace(&mut self.started, true) {
                self.columns = flat.clone().map(ToString::to_string).collect();
                self.write_header(&mut writer)?;
            }
            self.left_out.extend(
                flat.filter(|name| !self.columns.iter().any(|column| column == *name)).map(ToString::to_string),
            );
            write_row(&mut writer, self.columns.iter().map(|column| pair.get(column).map_or("".into(), cell)))?;
        }
        writer.into_inner().map_err(|error| Error::new(error.to_string()))
    }

    /// What is still to be written: the header, if there were no pairs.
    pub fn finish(self) -> Result<Vec<u8>> {
        if !self.left_out.is_empty() {
            super::warn(format_args!("the table has no column for {:?}, which the first pair lacks", self.left_out));
        }
        let mut writer = self.writer();
        if !self.started {
            self.write_header(&mut writer)?;
        }
        writer.into_inner().map_err(|error| Error::new(error.to_string()))
    }

    fn writer(&self) -> csv::Writer<Vec<u8>> {
        csv::WriterBuilder::new().delimiter(self.delimiter).from_writer(Vec::new())
    }

    fn write_header(&self, writer: &mut csv::Writer<Vec<u8>>) -> Result<()> {
        write_row(writer, self.columns.iter().map(|name| inert(name.into())))
    }
}

fn write_row<'a>(writer: &mut csv::Writer<Vec<u8>>, cells: impl Iterator<Item = Cow<'a, str>>) -> Result<()> {
    let cells: Vec<_> = cells.collect();
    writer.write_record(cells.iter().map(|cell| cell.as_bytes())).map_err(|error| Error::new(error.to_string()))
}

fn cell(value: Value<'_>) -> Cow<'_, str> {
    match value.is_string() {
        true => inert(value.to_text()),
        false if value.is_null() || !value.is_flat() => "".into(),
        false => value.json().into(),
    }
}

/// Keeps a spreadsheet from running text as a formula.
fn inert(text: Cow<'_, str>) -> Cow<'_, str> {
    let formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if formula { format!("'{text}").into() } else { text }
}
