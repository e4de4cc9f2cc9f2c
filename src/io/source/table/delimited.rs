//! CSV and TSV, as spreadsheets save them. Every cell is text: `007` stays `007`.

use std::io::{Cursor, Read};

use super::csv_rows::CsvRows;
use super::dialect::Dialect;
use super::grid::{self, ExtraCells};
use crate::error::{Error, Result};
use crate::io::source::SourceOptions;
use crate::io::source::event::EventBuffer;
use crate::io::source::open::OpenSource;

/// How much of a file its dialect is judged by.
const START_BYTES: u64 = 1 << 20;

pub(in crate::io::source) fn read(
    opened: OpenSource,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let name = opened.name.clone();
    let mut input = opened.charset.clone().reader(opened);
    let mut start = Vec::new();
    input.by_ref().take(START_BYTES).read_to_end(&mut start).map_err(|error| Error::io(&name, error))?;
    let Dialect { syntax, preamble, width } = Dialect::of(&start, options).map_err(|error| error.at(&name))?;
    let mut rows = CsvRows::new(&name, Cursor::new(start).chain(input), syntax, width, options.max_size);
    grid::read(&name, &mut rows, preamble, ExtraCells::Fault, options, events)?;
    rows.remark.map_or(Ok(()), |remark| events.push(remark))
}
