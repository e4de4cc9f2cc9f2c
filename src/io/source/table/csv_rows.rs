//! Cuts CSV and TSV into rows. The `csv` crate accepts any quoting and rows of any size, and cannot
//! go back over a row whose quote proves to be a stray one.

use std::io::Read;
use std::ops::Range;

use super::grid::GridRow;
use super::stray_quote::{self, Verdict};
use crate::error::{Error, Result};
use crate::io::source::bounded;
use crate::io::source::event::Event;

/// Four times what a spreadsheet can hold.
const MAX_COLUMNS: usize = 65_536;
const READ_BYTES: usize = 64 << 10;
const UNCLOSED: &str =
    "a cell in this row starts with a quote that is never closed; a quote inside a cell is written \"\"";

#[derive(Clone, Copy)]
pub(super) struct Syntax {
    pub(super) delimiter: u8,
    pub(super) quoting: bool,
    /// Spaces after a delimiter are not part of the cell.
    pub(super) spaced: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum QuoteState {
    RowStart,
    CellStart,
    Bare,
    Quoted,
    AfterQuote,
    /// In spaces after a closing quote.
    Closed,
    /// Just past a closing quote that did not end its cell.
    Misquoted,
}

impl Syntax {
    fn next(self, state: QuoteState, byte: u8) -> QuoteState {
        match (state, byte) {
            (QuoteState::Quoted, b'"') => QuoteState::AfterQuote,
            (QuoteState::Quoted, _) | (QuoteState::AfterQuote, b'"') => QuoteState::Quoted,
            (QuoteState::RowStart | QuoteState::CellStart, b'"') if self.quoting => QuoteState::Quoted,
            (_, b'\n' | b'\r') => QuoteState::RowStart,
            _ if byte == self.delimiter => QuoteState::CellStart,
            (QuoteState::CellStart, b' ') if self.spaced => QuoteState::CellStart,
            (QuoteState::AfterQuote | QuoteState::Closed, b' ') => QuoteState::Closed,
            (QuoteState::AfterQuote | QuoteState::Closed, _) => QuoteState::Misquoted,
            _ => QuoteState::Bare,
        }
    }
}

/// Whether every quote that opens a cell also ends it.
pub(super) fn is_well_quoted(start: &[u8], delimiter: u8) -> bool {
    let syntax = Syntax { delimiter, quoting: true, spaced: false };
    let next = |state, &byte| Some(syntax.next(state, byte)).filter(|&state| state != QuoteState::Misquoted);
    start.iter().try_fold(QuoteState::RowStart, next).is_some()
}

/// Where a cell stands in its row, with any quotes.
struct CellSpan {
    bytes: Range<usize>,
    is_quoted: bool,
}

pub(super) struct CsvRows<'a, R> {
    name: &'a str,
    input: R,
    syntax: Syntax,
    /// The number of cells in the header, if that is known.
    width: usize,
    max_size: usize,
    buffer: Vec<u8>,
    /// Where the row at hand starts, in the buffer and in the file.
    start: usize,
    line: u64,
    /// Some cell so far needed its quotes, so the file's writer knows how to quote.
    quotes_properly: bool,
    /// The first doubt about a quote.
    pub(super) remark: Option<Event>,
}

impl<'a, R: Read> CsvRows<'a, R> {
    pub(super) fn new(name: &'a str, input: R, syntax: Syntax, width: usize, max_size: usize) -> Self {
        let buffer = Vec::new();
        Self { name, input, syntax, width, max_size, buffer, start: 0, line: 1, quotes_properly: false, remark: None }
    }

    fn read_row(&mut self) -> Result<Option<GridRow>> {
        if !self.skip_line_ends()? {
            return Ok(None);
        }
        let spans = loop {
            match self.scan()?.filter(|spans| !self.swallows_rows(spans)) {
                Some(spans) => break spans,
                None if self.may_be_unquoted() => {
                    self.syntax.quoting = false;
                    let note = "this row's quote encloses no cell, so from here on quotes are read as text";
                    self.remark = Some(Event::Note(format!("{}:{}: {note}", self.name, self.line)));
                }
                None => return Err(Error::new(UNCLOSED)),
            }
        };
        let row = GridRow { line: self.line, cells: spans.iter().map(|span| self.cell(span)).collect() };
        let needs_quotes = |(span, cell): (&CellSpan, &String)| {
            span.is_quoted && cell.contains(['"', '\n', '\r', self.syntax.delimiter.into()])
        };
        self.quotes_properly = self.quotes_properly || spans.iter().zip(&row.cells).any(needs_quotes);
        let bytes = self.row_bytes(&spans);
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        (self.line, self.start) = (self.line + ends.count() as u64, self.start + bytes.len());
        Ok(Some(row))
    }

    /// Spreadsheets quote tab-separated cells, but most other programs write them as they are.
    fn may_be_unquoted(&self) -> bool {
        self.syntax.delimiter == b'\t' && self.syntax.quoting && !self.quotes_properly
    }

    /// Whether another row follows.
    fn skip_line_ends(&mut self) -> Result<bool> {
        let mut previous = 0;
        // Bounded, so that a stream of nothing else comes to an end.
        for _ in 0..=self.max_size {
            match self.byte(0)? {
                Some(byte @ (b'\n' | b'\r')) => {
                    self.line += u64::from(byte == b'\r' || previous != b'\r');
                    (self.start, previous) = (self.start + 1, byte);
                }
                other => return Ok(other.is_some()),
            }
        }
        Err(bounded::too_large(self.max_size))
    }

    /// The cells of the row at hand, or `None` if a quote in it is not closed.
    fn scan(&mut self) -> Result<Option<Vec<CellSpan>>> {
        let (mut spans, mut cell_start, mut state) = (Vec::new(), 0, QuoteState::RowStart);
        for at in 0..=self.max_size {
            let next = match self.byte(at)? {
                Some(byte) => self.syntax.next(state, byte),
                None if state == QuoteState::Quoted => return Ok(None),
                None => QuoteState::RowStart,
            };
            match next {
                // Within one line, a misplaced quote is just text.
                QuoteState::Misquoted => {
                    let cell = &self.buffer[self.start..][cell_start..at];
                    if self.may_be_unquoted() || memchr::memchr2(b'\n', b'\r', cell).is_some() {
                        return Ok(None);
                    }
                }
                QuoteState::CellStart if self.buffer[self.start + at] == b' ' => cell_start += 1,
                QuoteState::CellStart | QuoteState::RowStart => {
                    let is_quoted = matches!(state, QuoteState::AfterQuote | QuoteState::Closed);
                    spans.push(CellSpan { bytes: cell_start..at, is_quoted });
                    cell_start = at + 1;
                    if next == QuoteState::RowStart {
                        return Ok(Some(spans));
                    }
                    if spans.len() == MAX_COLUMNS {
                        return Err(Error::new(format!("more than {MAX_COLUMNS} cells in a row")));
                    }
                }
                _ => {}
            }
            state = next;
        }
        Err(bounded::too_large(self.max_size))
    }

    fn swallows_rows(&mut self, spans: &[CellSpan]) -> bool {
        let verdict =
            stray_quote::judge(self.row_bytes(spans), self.syntax.delimiter, self.width, self.quotes_properly);
        if verdict == Verdict::Doubtful {
            let doubt = "a quoted cell takes in lines that look like rows; check that its quotes are meant";
            self.remark.get_or_insert_with(|| Event::Warning(format!("{}:{}: {doubt}", self.name, self.line)));
        }
        verdict == Verdict::Stray
    }

    fn row_bytes(&self, spans: &[CellSpan]) -> &[u8] {
        &self.buffer[self.start..][..spans.last().map_or(0, |last| last.bytes.end)]
    }

    fn cell(&self, span: &CellSpan) -> String {
        let bytes = &self.buffer[self.start..][span.bytes.clone()];
        match bytes.trim_ascii_end() {
            [b'"', content @ .., b'"'] if span.is_quoted => String::from_utf8_lossy(content).replace("\"\"", "\""),
            _ => String::from_utf8_lossy(bytes).into_owned(),
        }
    }

    /// The byte at this distance from the start of the row at hand.
    #[inline]
    fn byte(&mut self, at: usize) -> Result<Option<u8>> {
        if self.start + at == self.buffer.len() {
            self.fill()?;
        }
        Ok(self.buffer.get(self.start + at).copied())
    }

    fn fill(&mut self) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let mut more = [0; READ_BYTES];
        let count = self.input.read(&mut more)?;
        self.buffer.extend_from_slice(&more[..count]);
        Ok(())
    }
}

impl<R: Read> Iterator for CsvRows<'_, R> {
    type Item = Result<GridRow>;

    fn next(&mut self) -> Option<Self::Item> {
        let row = self.read_row();
        let place = format_args!("{}:{}", self.name, self.line);
        row.map_err(|error| Error::new(format!("{error}; the rest of the table is not read")).at(place)).transpose()
    }
}
