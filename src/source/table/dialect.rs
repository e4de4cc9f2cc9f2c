//! How a CSV or TSV file was written: its delimiter, its quoting and the row of its header.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::io::{self, Read};

use super::columns::{find_id, find_text, no_text_column};
use crate::error::{Error, Result};
use crate::source::{Options, bounded};

const DELIMITERS: [u8; 4] = [b',', b'\t', b';', b'|'];
/// The header is among this many rows at the top.
const ROWS_SAMPLED: usize = 50;

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    delimiter: u8,
    quoting: bool,
    /// How many rows, such as a title, stand above the header.
    pub(super) preamble: usize,
}

type Row = Vec<String>;

/// Whether a file that does not call itself a table starts unmistakably like one.
pub(crate) fn starts_a_table(start: &str, options: &Options) -> bool {
    DELIMITERS.into_iter().any(|delimiter| {
        let rows = Dialect::with(delimiter, start.as_bytes()).sample(start.as_bytes());
        header_row(&rows, options).is_some_and(|at| {
            let header = &rows[at];
            let is_a_grid = rows.get(at + 1).is_some_and(|row| row.len() == header.len());
            let is_no_prose =
                find_id(header, options).is_some() || options.text_field.is_some() || (delimiter == b'\t' && at == 0);
            filled(header) > 1 && is_a_grid && is_no_prose
        })
    })
}

impl Dialect {
    /// Picks the delimiter under which the start of the file has a header with a text column.
    pub(super) fn of(start: &[u8], options: &Options) -> Result<Self> {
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

    /// Spreadsheets quote tab-separated cells, but most other programs write them as they are.
    fn with(delimiter: u8, start: &[u8]) -> Self {
        let mut quotes = Quotes::new(delimiter);
        let quoting = delimiter != b'\t' || start.iter().all(|&byte| quotes.advance(byte) != Step::Misquoted);
        Self { delimiter, quoting, preamble: 0 }
    }

    fn sample(self, start: &[u8]) -> Vec<Row> {
        let rows = self.parser(start).into_byte_records().take(ROWS_SAMPLED).map_while(Result::ok);
        rows.map(|row| row.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()).collect()
    }

    fn parser<R: Read>(self, input: R) -> csv::Reader<R> {
        csv::ReaderBuilder::new()
            .delimiter(self.delimiter)
            .quoting(self.quoting)
            .has_headers(false)
            .flexible(true)
            .from_reader(input)
    }

    /// A parser that fails at a row longer than `max_size`, or at quotes that would swallow rows.
    pub(super) fn reader<R: Read>(self, input: R, max_size: usize) -> csv::Reader<Guarded<R>> {
        let quotes = Quotes { enabled: self.quoting, ..Quotes::new(self.delimiter) };
        self.parser(Guarded {
            input,
            quotes,
            max_size,
            row_size: 0,
            fault: None,
            line: 1,
            previous: 0,
            row_lines: VecDeque::new(),
        })
    }
}

fn filled(row: &Row) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// The row that names the text column. A row of data may have "text" in a cell too, but then the
/// header above it is no narrower, and a title is.
fn header_row(rows: &[Row], options: &Options) -> Option<usize> {
    let headers = rows.iter().enumerate().filter(|&(at, row)| {
        let is_under_titles = || rows[..at].iter().all(|above| filled(above) < filled(row).max(2));
        find_text(row, options).is_some() && (find_id(row, options).is_some() || is_under_titles())
    });
    headers.min_by_key(|(_, row)| filled(row) < 2).map(|(at, _)| at)
}

/// For the error message: the first row of the commonest width, and how well the rows agree on it.
fn likely_header(rows: &[Row]) -> Option<((bool, usize), &Row)> {
    let alike = |row: &Row| rows.iter().filter(|other| other.len() == row.len()).count();
    let candidates = rows
        .iter()
        .filter(|row| filled(row) > 0)
        .map(|row| ((filled(row) > 1 && alike(row) * 2 >= rows.len(), alike(row)), row));
    candidates.min_by_key(|(fit, _)| Reverse(*fit))
}

/// Follows the quoting, which the `csv` crate accepts however wrong it is.
struct Quotes {
    delimiter: u8,
    enabled: bool,
    state: State,
    /// The open quote has taken in a line break.
    spans_lines: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    CellStart,
    Bare,
    Quoted,
    AfterQuote,
}

#[derive(PartialEq)]
enum Step {
    Within,
    RowEnd,
    /// The cell goes on after its closing quote.
    Misquoted,
}

impl Quotes {
    fn new(delimiter: u8) -> Self {
        Self { delimiter, enabled: true, state: State::CellStart, spans_lines: false }
    }

    fn advance(&mut self, byte: u8) -> Step {
        let is_break = byte == b'\n' || byte == b'\r';
        let (state, step) = match (self.state, byte) {
            (State::Quoted, b'"') => (State::AfterQuote, Step::Within),
            (State::Quoted, _) | (State::AfterQuote, b'"') => {
                self.spans_lines |= is_break;
                (State::Quoted, Step::Within)
            }
            (State::CellStart, b'"') if self.enabled => {
                self.spans_lines = false;
                (State::Quoted, Step::Within)
            }
            _ if is_break => (State::CellStart, Step::RowEnd),
            _ if byte == self.delimiter => (State::CellStart, Step::Within),
            (State::AfterQuote, _) if byte != b' ' => (State::Bare, Step::Misquoted),
            _ => (State::Bare, Step::Within),
        };
        self.state = state;
        step
    }
}

/// Passes a table on up to its first fault, so that every row before it is read.
pub(super) struct Guarded<R> {
    input: R,
    quotes: Quotes,
    max_size: usize,
    row_size: usize,
    fault: Option<String>,
    /// Counted here because the parser's count is off after a blank line or a CRLF.
    line: u64,
    previous: u8,
    row_lines: VecDeque<u64>,
}

impl<R> Guarded<R> {
    /// The line on which the parser's latest row starts. To be called once for each row.
    pub(super) fn take_row_line(&mut self) -> u64 {
        self.row_lines.pop_front().unwrap_or(self.line)
    }
}

const UNCLOSED: &str =
    "a cell in this row starts with a quote that is never closed; a quote inside a cell is written \"\"";

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(fault) = &self.fault {
            return Err(io::Error::other(fault.clone()));
        }
        let length = self.input.read(buffer)?;
        if length == 0 && self.quotes.state == State::Quoted {
            return Err(io::Error::other(UNCLOSED));
        }
        for (at, &byte) in buffer[..length].iter().enumerate() {
            let step = self.quotes.advance(byte);
            if self.row_size == 0 && step != Step::RowEnd {
                self.row_lines.push_back(self.line);
            }
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && self.previous != b'\r'));
            self.previous = byte;
            self.row_size += 1;
            match step {
                Step::RowEnd => self.row_size = 0,
                Step::Misquoted if self.quotes.spans_lines => self.fault = Some(UNCLOSED.to_owned()),
                _ if self.row_size > self.max_size => self.fault = Some(bounded::too_large(self.max_size).to_string()),
                _ => {}
            }
            if self.fault.is_some() {
                return Ok(at + 1);
            }
        }
        Ok(length)
    }
}
