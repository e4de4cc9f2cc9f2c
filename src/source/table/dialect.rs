//! How a CSV or TSV file was written: its delimiter, its quoting and the row of its header.

use std::cmp::Reverse;
use std::io::Read;

use super::columns::{find, find_id, find_text, no_text_column};
use super::guard::{self, Guarded, Syntax};
use crate::error::{Error, Result};
use crate::source::SourceOptions;

const DELIMITERS: [u8; 4] = [b',', b'\t', b';', b'|'];
/// The header is among this many rows at the top.
const ROWS_SAMPLED: usize = 50;

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    syntax: Syntax,
    /// How many rows, such as a title, stand above the header.
    pub(super) preamble: usize,
}

type SampleRow = Vec<String>;

/// Whether a file that does not call itself a table starts unmistakably like one.
pub(crate) fn starts_a_table(start: &str, options: &SourceOptions) -> bool {
    DELIMITERS.into_iter().any(|delimiter| {
        let rows = Dialect::with(delimiter, start.as_bytes()).sample(start.as_bytes());
        header_row(&rows, options).is_some_and(|at| {
            let header = &rows[at];
            let is_a_grid = rows.get(at + 1).is_some_and(|row| row.len() == header.len());
            let is_an_export = delimiter == b'\t' && at == 0 && find(header, "text").is_some();
            let is_no_prose = find_id(header, options).is_some() || options.text_field.is_some() || is_an_export;
            filled(header) > 1 && is_a_grid && is_no_prose
        })
    })
}

impl Dialect {
    /// Picks the delimiter under which the start of the file has a header with a text column.
    pub(super) fn of(start: &[u8], options: &SourceOptions) -> Result<Self> {
        let readings = DELIMITERS.map(|delimiter| {
            let dialect = Self::with(delimiter, start);
            (dialect, dialect.sample(start))
        });
        let fitting = readings.iter().filter_map(|(dialect, rows)| {
            let preamble = header_row(rows, options)?;
            let overlong = rows[preamble..].iter().filter(|row| row.len() > rows[preamble].len()).count();
            let (width, lacks_id) = (filled(&rows[preamble]), find_id(&rows[preamble], options).is_none());
            Some(((lacks_id, width < 2, preamble, Reverse(width), overlong), Self { preamble, ..*dialect }))
        });
        fitting.min_by_key(|(misfit, _)| *misfit).map(|(_, dialect)| dialect).ok_or_else(|| {
            let likeliest =
                readings.iter().filter_map(|(_, rows)| likely_header(rows)).min_by_key(|(fit, _)| Reverse(*fit));
            likeliest.map_or_else(|| Error::new("the table is empty"), |(_, header)| no_text_column(header, options))
        })
    }

    fn with(delimiter: u8, start: &[u8]) -> Self {
        // Spreadsheets quote tab-separated cells, but most other programs write them as they are.
        let quoting = delimiter != b'\t' || guard::is_well_quoted(start, delimiter);
        let plain = Self { syntax: Syntax { delimiter, quoting, spaced: false }, preamble: 0 };
        // People who type a table put a space after each comma.
        let is_spaced =
            |row: &SampleRow| row.len() > 1 && row[1..].iter().all(|cell| cell.is_empty() || cell.starts_with(' '));
        let rows = plain.sample(start);
        let spaced = rows.first().is_some_and(|header| header.iter().all(|name| !name.ends_with(' ')));
        Self { syntax: Syntax { spaced: spaced && rows.iter().all(is_spaced), ..plain.syntax }, ..plain }
    }

    fn sample(self, start: &[u8]) -> Vec<SampleRow> {
        let rows = self.reader(start, usize::MAX).into_byte_records().take(ROWS_SAMPLED).map_while(Result::ok);
        rows.map(|row| row.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()).collect()
    }

    /// A parser that fails at a row longer than `max_size`, or at quotes that would swallow rows.
    pub(super) fn reader<R: Read>(self, input: R, max_size: usize) -> csv::Reader<Guarded<R>> {
        csv::ReaderBuilder::new()
            .delimiter(self.syntax.delimiter)
            .quoting(self.syntax.quoting)
            .has_headers(false)
            .flexible(true)
            .from_reader(Guarded::new(input, self.syntax, max_size))
    }
}

fn filled(row: &SampleRow) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// The row that names the text column. A row of data may have "text" in a cell too, but then the
/// header above it is no narrower, and a title is.
fn header_row(rows: &[SampleRow], options: &SourceOptions) -> Option<usize> {
    let headers = rows.iter().enumerate().filter(|&(at, row)| {
        let is_under_titles = || rows[..at].iter().all(|above| filled(above) < filled(row).max(2));
        find_text(row, options).is_some() && (find_id(row, options).is_some() || is_under_titles())
    });
    headers.min_by_key(|(_, row)| filled(row) < 2).map(|(at, _)| at)
}

/// For the error message: the first row of the commonest width, and how well the rows agree on it.
fn likely_header(rows: &[SampleRow]) -> Option<((bool, usize), &SampleRow)> {
    let alike = |row: &SampleRow| rows.iter().filter(|other| other.len() == row.len()).count();
    let candidates = rows
        .iter()
        .filter(|row| filled(row) > 0)
        .map(|row| ((filled(row) > 1 && alike(row) * 2 >= rows.len(), alike(row)), row));
    candidates.min_by_key(|(fit, _)| Reverse(*fit))
}
