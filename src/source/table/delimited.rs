//! CSV and TSV, as spreadsheets save them. Every cell is text: `007` stays `007`.

use std::io::{Cursor, Read};

use csv::StringRecord;

use super::columns::{Columns, find_id};
use super::dialect::Dialect;
use super::guard::Guarded;
use crate::error::{Error, Result};
use crate::record::Cell;
use crate::source::SourceOptions;
use crate::source::event::{Event, EventBuffer};
use crate::source::open::OpenSource;

/// How much of a file its dialect is judged by.
const START_BYTES: u64 = 1 << 20;

pub(in crate::source) fn read(opened: OpenSource, options: &SourceOptions, events: &mut EventBuffer<'_>) -> Result<()> {
    let name = opened.name.clone();
    let mut input = opened.charset.clone().reader(opened);
    let mut start = Vec::new();
    input.by_ref().take(START_BYTES).read_to_end(&mut start).map_err(|error| Error::io(&name, error))?;
    let dialect = Dialect::of(&start, options).map_err(|error| error.at(&name))?;
    let mut rows = CsvRows {
        name: &name,
        reader: dialect.reader(Cursor::new(start).chain(input), options.max_size),
        row: StringRecord::new(),
        line: 0,
    };

    let mut has_title = false;
    for _ in 0..dialect.preamble {
        has_title |= rows.advance()? && !is_blank(rows.row.iter());
    }
    rows.advance()?;
    if has_title {
        events.push(Event::Note(format!(
            "{}: this is taken for the header, and what is above it is passed over",
            rows.place()
        )))?;
    }
    let header = rows.row.clone();
    let names: Vec<_> = header.iter().map(|name| name.trim().to_owned()).collect();
    let columns = Columns::of_table(&name, &names, options, events)?;
    let id_column = find_id(&names, options).map(|place| place.column);

    while rows.advance()? {
        let row = &rows.row;
        // Tables that were joined with `cat` repeat their header.
        let repeats_header =
            names.len() > 1 && row.iter().map(|cell| cell.trim_start_matches('\u{feff}')).eq(header.iter());
        if is_blank(row.iter()) || repeats_header {
            continue;
        }
        let cell = |column| match row.get(column).unwrap_or_default() {
            id if Some(column) == id_column => Cell::Text(id.trim().to_owned()),
            text if text.contains('\r') => Cell::Text(text.replace("\r\n", "\n").replace('\r', "\n")),
            text => Cell::Text(text.to_owned()),
        };
        let found = if is_blank(row.iter().skip(names.len())) {
            columns.row((0..names.len()).map(cell).collect())
        } else {
            Err(Error::new(format!(
                "{} cells under a header of {}; a cell that holds the delimiter needs quotes",
                row.len(),
                names.len()
            )))
        };
        events.push_row(found.map_err(|error| error.at(rows.place())))?;
    }
    Ok(())
}

fn is_blank<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    cells.all(|cell| cell.trim().is_empty())
}

struct CsvRows<'a, R> {
    name: &'a str,
    reader: csv::Reader<Guarded<R>>,
    row: StringRecord,
    line: u64,
}

impl<R: Read> CsvRows<'_, R> {
    fn advance(&mut self) -> Result<bool> {
        let read = self.reader.read_record(&mut self.row);
        self.line = self.reader.get_mut().take_row_line();
        read.map_err(|error| Error::new(format!("{error}; the rest of the table is not read")).at(self.place()))
    }

    fn place(&self) -> String {
        format!("{}:{}", self.name, self.line)
    }
}
