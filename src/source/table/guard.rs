//! Stands before the `csv` parser, which accepts any quoting and rows of any size.

use std::collections::VecDeque;
use std::io::{self, Read};

use crate::source::bounded;

/// Four times what a spreadsheet can hold. The parser needs eight bytes for each, even if empty.
const MAX_COLUMNS: usize = 65_536;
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
            (QuoteState::AfterQuote, _) if byte != b' ' => QuoteState::Misquoted,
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

/// Passes a table on up to its first fault, so that every row before that is read.
pub(super) struct Guarded<R> {
    input: R,
    syntax: Syntax,
    max_size: usize,
    state: QuoteState,
    previous: u8,
    /// Counted here because the parser's count is off after a blank line or a CRLF.
    line: u64,
    quote_line: u64,
    row_lines: VecDeque<u64>,
    row_size: usize,
    row_cells: usize,
    fault: Option<String>,
}

impl<R> Guarded<R> {
    pub(super) fn new(input: R, syntax: Syntax, max_size: usize) -> Self {
        let (state, row_lines) = (QuoteState::RowStart, VecDeque::new());
        Self {
            input,
            syntax,
            max_size,
            state,
            previous: 0,
            line: 1,
            quote_line: 0,
            row_lines,
            row_size: 0,
            row_cells: 0,
            fault: None,
        }
    }

    /// The line on which the parser's latest row starts. To be called once for each row.
    pub(super) fn take_row_line(&mut self) -> u64 {
        self.row_lines.pop_front().unwrap_or(self.line)
    }

    fn advance(&mut self, byte: u8) -> Result<(), String> {
        let (before, after) = (self.state, self.syntax.next(self.state, byte));
        if before == QuoteState::RowStart && after != QuoteState::RowStart {
            self.row_lines.push_back(self.line);
            (self.row_size, self.row_cells) = (0, 1);
        }
        if after == QuoteState::Quoted && matches!(before, QuoteState::RowStart | QuoteState::CellStart) {
            self.quote_line = self.line;
        }
        self.line += u64::from(byte == b'\r' || (byte == b'\n' && self.previous != b'\r'));
        // Blank lines count too, so that a stream of nothing else comes to an end.
        self.row_size += 1;
        self.row_cells += usize::from(after == QuoteState::CellStart);
        (self.state, self.previous) = (after, byte);
        // Within one line a misplaced quote costs only the quote.
        if after == QuoteState::Misquoted && self.quote_line < self.line {
            Err(UNCLOSED.to_owned())
        } else if self.row_size > self.max_size {
            Err(bounded::too_large(self.max_size).to_string())
        } else if self.row_cells > MAX_COLUMNS {
            Err(format!("more than {MAX_COLUMNS} cells in a row"))
        } else {
            Ok(())
        }
    }
}

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut kept = 0;
        while kept == 0 {
            if let Some(fault) = &self.fault {
                return Err(io::Error::other(fault.clone()));
            }
            let length = self.input.read(buffer)?;
            if length == 0 {
                return if self.state == QuoteState::Quoted { Err(io::Error::other(UNCLOSED)) } else { Ok(0) };
            }
            for at in 0..length {
                let byte = buffer[at];
                if byte == b' ' && self.syntax.spaced && self.state == QuoteState::CellStart {
                    continue;
                }
                if let Err(fault) = self.advance(byte) {
                    self.fault = Some(fault);
                    break;
                }
                buffer[kept] = byte;
                kept += 1;
            }
        }
        Ok(kept)
    }
}
