//! Turns JSON records and their values into the rows and cells of CSV or TSV.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};

use csv::ByteRecord;

use crate::analysis::{PAGE_BREAK, push_printable};
use crate::jsonl::{Object, Value};

/// The lines of a file that has just been written, from its start.
pub(super) fn lines_of(mut file: &File) -> io::Result<impl Iterator<Item = io::Result<String>>> {
    file.rewind().map(|()| BufReader::new(file).lines())
}

/// Writes the records of a file of JSON `lines` as a table, with a column for every field that any record has.
pub(super) fn convert(lines: &File, out: &mut dyn Write, delimiter: u8) -> io::Result<()> {
    let for_each_record = |each: &mut dyn FnMut(Object) -> io::Result<()>| {
        lines_of(lines)?.try_for_each(|line| each(Object::parse(&line?).map_err(io::Error::other)?))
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

pub(super) fn push_cell(value: Value, row: &mut ByteRecord) {
    match value {
        _ if value.is_null() => row.push_field(b""),
        _ if value.is_string() => row.push_field(inert(&value.to_text()).as_bytes()),
        _ => row.push_field(value.json().as_bytes()),
    }
}

/// Text that a spreadsheet does not run as a formula, and that a terminal does not act on.
pub(super) fn inert(text: &str) -> Cow<'_, str> {
    let is_number = || text.ends_with(|last: char| last.is_ascii_digit()) && text.parse::<f64>().is_ok();
    let is_formula = text.starts_with('\t') || text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number();
    if !is_formula && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let mut cell = String::from(if is_formula { "'" } else { "" });
    // A form feed stays, since it is a page break of the text, and to a terminal only a line break.
    for (number, page) in text.replace("\r\n", "\n").split(PAGE_BREAK).enumerate() {
        cell.extend((number > 0).then_some(PAGE_BREAK));
        push_printable(&mut cell, page);
    }
    cell.into()
}
