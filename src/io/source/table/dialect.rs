//! How a CSV or TSV file was written: its delimiter, its quoting and the row of its header.

use std::cmp::Reverse;

use super::columns::{find, find_id, may_have_header, no_text_column};
use super::csv_rows::{self, CsvRows, Syntax};
use super::grid::{GridRow, ROWS_SAMPLED, header_row};
use crate::error::{Error, Result};
use crate::io::source::SourceOptions;

const DELIMITERS: [u8; 4] = [b',', b'\t', b';', b'|'];

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) syntax: Syntax,
    /// How many rows, such as a title, stand above the header.
    pub(super) preamble: usize,
    /// The number of cells in the header.
    pub(super) width: usize,
}

/// Whether a file that does not call itself a table starts unmistakably like one.
pub(crate) fn starts_a_table(start: &str, options: &SourceOptions) -> bool {
    may_have_header(start, options)
        && DELIMITERS.into_iter().any(|delimiter| {
            let rows = sample(syntax_with(delimiter, start.as_bytes()), start.as_bytes());
            header_row(&rows, options).is_some_and(|at| {
                let header = &rows[at].cells;
                let is_a_grid = rows.get(at + 1).is_some_and(|row| row.cells.len() == header.len());
                let is_an_export = delimiter == b'\t' && at == 0 && find(header, "text").is_some();
                let is_no_prose = find_id(header, options).is_some() || !options.text_fields.is_empty() || is_an_export;
                rows[at].filled() > 1 && is_a_grid && is_no_prose
            })
        })
}

impl Dialect {
    /// Picks the delimiter under which the start of the file has a header with a text column. A benchmark needs no
    /// header, and then gets the delimiter that gives its rows one width.
    pub(super) fn of(start: &[u8], options: &SourceOptions) -> Result<Self> {
        let readings = DELIMITERS.map(|delimiter| {
            let syntax = syntax_with(delimiter, start);
            (syntax, sample(syntax, start))
        });
        let fitting = readings.iter().filter_map(|&(syntax, ref rows)| {
            let preamble = header_row(rows, options)?;
            let (header, width) = (&rows[preamble], rows[preamble].cells.len());
            let overlong = rows[preamble..].iter().filter(|row| row.cells.len() > width).count();
            let (named, lacks_id) = (header.filled(), find_id(&header.cells, options).is_none());
            Some(((lacks_id, named < 2, preamble, Reverse(named), overlong), Self { syntax, preamble, width }))
        });
        if let Some((_, dialect)) = fitting.min_by_key(|(misfit, _)| *misfit) {
            return Ok(dialect);
        }
        let likely = readings.iter().filter_map(|(syntax, rows)| Some((likely_header(rows)?, *syntax)));
        match likely.min_by_key(|((fit, _), _)| Reverse(*fit)) {
            Some(((_, row), syntax)) if options.is_benchmark() => {
                Ok(Self { syntax, preamble: 0, width: row.cells.len() })
            }
            Some(((_, header), _)) => Err(no_text_column(&header.cells, options)),
            None => Err(Error::new("the table is empty")),
        }
    }
}

fn syntax_with(delimiter: u8, start: &[u8]) -> Syntax {
    let quoting = delimiter != b'\t' || csv_rows::is_well_quoted(start, delimiter);
    let plain = Syntax { delimiter, quoting, spaced: false };
    // People who type a table put a space after each comma.
    let is_spaced = |GridRow { cells, .. }: &GridRow| {
        cells.len() > 1 && cells[1..].iter().all(|cell| cell.is_empty() || cell.starts_with(' '))
    };
    let rows = sample(plain, start);
    let spaced = rows.first().is_some_and(|header| header.cells.iter().all(|name| !name.ends_with(' ')));
    Syntax { spaced: spaced && rows.iter().all(is_spaced), ..plain }
}

fn sample(syntax: Syntax, start: &[u8]) -> Vec<GridRow> {
    CsvRows::new("", start, syntax, 0, start.len()).take(ROWS_SAMPLED).map_while(Result::ok).collect()
}

/// Where no row names a text column: the first row of the commonest width, and how well the rows agree on it.
fn likely_header(rows: &[GridRow]) -> Option<((bool, usize), &GridRow)> {
    let alike = |row: &GridRow| rows.iter().filter(|other| other.cells.len() == row.cells.len()).count();
    let candidates = rows
        .iter()
        .filter(|row| row.filled() > 0)
        .map(|row| ((row.filled() > 1 && alike(row) * 2 >= rows.len(), alike(row)), row));
    candidates.min_by_key(|(fit, _)| Reverse(*fit))
}
