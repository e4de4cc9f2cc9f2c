//! CSV and TSV, as spreadsheets save them. Every cell is text: `007` stays `007`.

use std::cmp::Reverse;
use std::io::{Cursor, Read};

use super::columns::{find, find_id, may_have_header, no_text_column};
use super::csv_rows::CsvRows;
use super::grid::{self, ExtraCells, GridRow, ROWS_SAMPLED, header_row, likely_header};
use crate::error::{Error, Result};
use crate::io::source::SourceOptions;
use crate::io::source::event::EventBuffer;
use crate::io::source::open::{OpenSource, START_BYTES};

const DELIMITERS: [u8; 4] = [b',', b'\t', b';', b'|'];

/// Takes the delimiter that gives a header with a text column, and then the one that gives most rows the header's width.
pub(in crate::io::source) fn read(
    opened: OpenSource,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let name = opened.name.clone();
    let mut input = opened.into_utf8(false)?;
    let mut start = Vec::new();
    input.by_ref().take(START_BYTES as u64).read_to_end(&mut start).map_err(|error| Error::io(&name, error))?;
    let readings = DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut rows = sample(delimiter, &start);
        let named = header_row(&rows, options);
        let preamble = named.or_else(|| likely_header(&rows))?;
        let (below, header) = (rows.split_off(preamble + 1), rows.pop()?);
        let ragged = below.iter().filter(|row| row.cells.len() != header.cells.len()).count();
        let is_grid = header.filled() > 1 && (named.is_some() || 2 * ragged <= below.len());
        let misfit =
            (named.is_none(), !is_grid, find_id(&header.cells, options).is_none(), ragged, Reverse(header.filled()));
        Some((misfit, delimiter, preamble, header))
    });
    let best = readings.min_by_key(|(misfit, ..)| *misfit);
    let ((lacks_text, ..), delimiter, preamble, header) =
        best.ok_or_else(|| Error::new("the table is empty").at(&name))?;
    if lacks_text && !options.is_benchmark() {
        return Err(no_text_column(&header.cells, options).at(&name));
    }
    let mut rows =
        CsvRows::new(&name, Cursor::new(start).chain(input), delimiter, header.cells.len(), options.max_size);
    grid::read(&name, &mut rows, preamble, ExtraCells::Fault, options, events)?;
    rows.remark.map_or(Ok(()), |remark| events.push(remark))
}

/// Whether a file that does not call itself a table starts unmistakably like one.
pub(crate) fn starts_a_table(start: &str, options: &SourceOptions) -> bool {
    may_have_header(start, options)
        && DELIMITERS.into_iter().any(|delimiter| {
            let rows = sample(delimiter, start.as_bytes());
            header_row(&rows, options).is_some_and(|at| {
                let header = &rows[at].cells;
                let is_a_grid = rows.get(at + 1).is_some_and(|row| row.cells.len() == header.len());
                let is_an_export = delimiter == b'\t' && at == 0 && find(header, "text").is_some();
                let is_no_prose = find_id(header, options).is_some() || !options.text_fields.is_empty() || is_an_export;
                rows[at].filled() > 1 && is_a_grid && is_no_prose
            })
        })
}

fn sample(delimiter: u8, start: &[u8]) -> Vec<GridRow> {
    CsvRows::new("", start, delimiter, 0, start.len()).take(ROWS_SAMPLED).map_while(Result::ok).collect()
}
