//! Cuts CSV and TSV into rows. `csv_core` finds the cells but accepts any quoting, so each row's quotes are checked here.

use std::io::Read;
use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::grid::GridRow;
use crate::error::{Error, Result};
use crate::io::source::bounded;
use crate::io::source::event::Event;

/// The most cells in one row: four times what a spreadsheet can hold.
const MAX_COLUMNS: usize = 65_536;
/// The fewest bytes that are asked of the file at a time.
const READ_BYTES: usize = 64 << 10;
const UNCLOSED: &str =
    "a cell in this row starts with a quote that is never closed; a quote inside a cell is written \"\"";

pub(super) struct CsvRows<'a, R> {
    name: &'a str,
    input: R,
    delimiter: u8,
    /// The number of cells in the header, or 0 if that is not known.
    width: usize,
    max_size: usize,
    parser: Reader,
    buffer: Vec<u8>,
    /// Where the last row ended, in the buffer and in the file.
    start: usize,
    line: u64,
    /// None until a cell has needed its quotes, or a row has shown that the file's quotes are only text.
    is_quoted: Option<bool>,
    /// The first doubt about a quote.
    pub(super) remark: Option<Event>,
}

impl<'a, R: Read> CsvRows<'a, R> {
    pub(super) fn new(name: &'a str, input: R, delimiter: u8, width: usize, max_size: usize) -> Self {
        let (parser, buffer) = (ReaderBuilder::new().delimiter(delimiter).build(), Vec::new());
        Self {
            name,
            input,
            delimiter,
            width,
            max_size,
            parser,
            buffer,
            start: 0,
            line: 1,
            is_quoted: None,
            remark: None,
        }
    }

    fn read_row(&mut self) -> Result<Option<GridRow>> {
        let spans = self.next_spans()?;
        let Some(length) = spans.last().map(|last| last.end) else { return Ok(None) };
        let written = str::from_utf8(&self.buffer[self.start..][..length]);
        let written = written.map_err(|_| {
            Error::new("this row is not UTF-8, as the start of the file is; --encoding names its character set")
        })?;
        let (row, line) = (written.trim_start_matches(['\r', '\n', '\u{feff}']), self.next_line());
        let skipped = written.len() - row.len();
        let cells = spans.into_iter().map(|span| self.cell(&written[span.start.max(skipped)..span.end.max(skipped)]));
        let lines = self.lines_like_rows(row);
        // An id, a number or a date has a digit, and is no piece of a sentence.
        let is_key = |cell: &str| cell.contains(|char: char| char.is_ascii_digit()) && !cell.contains([' ', '"']);
        let has_keys = (0..self.width).any(|at| lines.iter().all(|line| is_key(line[at])));
        let may_be_unquoted = self.delimiter == b'\t' && self.is_quoted.is_none();
        let has_stray_quotes = if lines.len() > 2 {
            has_keys || may_be_unquoted
        } else {
            has_keys && lines.len() == 2 && self.is_quoted.is_none()
        };
        let place = format_args!("{}:{line}", self.name);
        let Some(cells) = cells.collect::<Option<Vec<_>>>().filter(|_| !has_stray_quotes) else {
            // Spreadsheets quote tab-separated cells, but most other programs write them as they are.
            if !may_be_unquoted {
                return Err(Error::new(UNCLOSED));
            }
            let note = "this row's quote encloses no cell, so from here on quotes are read as text";
            (self.remark, self.is_quoted) = (Some(Event::Note(format!("{place}: {note}"))), Some(false));
            self.parser = ReaderBuilder::new().delimiter(b'\t').quoting(false).build();
            return self.read_row();
        };
        if lines.len() > 2 {
            let doubt = "a quoted cell takes in lines that look like rows; check that its quotes are meant";
            self.remark.get_or_insert(Event::Warning(format!("{place}: {doubt}")));
        }
        let needs_quotes = |cell: &String| cell.contains(['\r', '\n', self.delimiter.into()]);
        self.is_quoted = self.is_quoted.or_else(|| cells.iter().any(needs_quotes).then_some(true));
        (self.line, self.start) = (self.line + line_ends(written.as_bytes()), self.start + length);
        Ok(Some(GridRow { line, cells }))
    }

    /// The number of the file's line on which the first unread row starts, after any empty lines.
    fn next_line(&self) -> u64 {
        let unread = &self.buffer[self.start..];
        self.line + line_ends(&unread[..unread.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count()])
    }

    /// The byte range of each cell of the first unread row, with its quotes, counted from `self.start` in the buffer.
    /// The first cell's range includes the line ends before the row. There are no ranges at the end of the file.
    fn next_spans(&mut self) -> Result<Vec<Range<usize>>> {
        loop {
            let (bytes, mut spans, mut start, mut end) = (&self.buffer[self.start..], Vec::new(), 0, 0);
            self.parser.reset();
            loop {
                // People who type a table put a space after each comma.
                let spaces = bytes[end..].iter().take_while(|&&byte| byte == b' ' && start == end).count();
                end += if bytes.get(end + spaces) == Some(&b'"') { spaces } else { 0 };
                let (result, read, _) = self.parser.read_field(&bytes[end..], &mut [0; 256]);
                end += read;
                if let ReadFieldResult::Field { .. } = result {
                    spans.push(std::mem::replace(&mut start, end)..end - read.min(1));
                }
                match result {
                    _ if end > self.max_size => return Err(bounded::too_large(self.max_size)),
                    _ if spans.len() > MAX_COLUMNS => {
                        return Err(Error::new(format!("more than {MAX_COLUMNS} cells in a row")));
                    }
                    ReadFieldResult::Field { record_end: true } if read > 0 => return Ok(spans),
                    ReadFieldResult::Field { record_end: true } | ReadFieldResult::End => break,
                    _ => {}
                }
            }
            // The buffer ended before the row did. Doubling it keeps the time for a long row linear.
            self.buffer.drain(..std::mem::take(&mut self.start));
            let more = self.buffer.len().min(self.max_size - self.buffer.len()).max(READ_BYTES);
            if self.input.by_ref().take(more as u64).read_to_end(&mut self.buffer)? == 0 {
                return Ok(spans);
            }
        }
    }

    /// The text of a cell as it is `written`, or None if it opens a quote that does not enclose it.
    fn cell(&self, written: &str) -> Option<String> {
        let quoted = written.trim_matches(' ').strip_prefix('"').filter(|_| self.is_quoted != Some(false));
        let Some(quoted) = quoted else { return Some(written.to_owned()) };
        match quoted.replace("\"\"", "").split_once('"') {
            Some((_, "")) if quoted.ends_with('"') => Some(quoted[..quoted.len() - 1].replace("\"\"", "\"")),
            // Within one line, a misplaced quote is just text.
            Some(_) if self.delimiter != b'\t' && !quoted.contains(['\r', '\n']) => Some(written.to_owned()),
            _ => None,
        }
    }

    /// The cells on each line of `row`, if each line would be a row by itself. A stray quote at the start of one cell and
    /// another at the end of a later row make well-formed CSV, and only the look of its lines gives that away.
    fn lines_like_rows<'r>(&self, row: &'r str) -> Vec<Vec<&'r str>> {
        let lines = row.split(['\r', '\n']).filter(|line| !line.is_empty());
        // A line that starts with a tab is an indented paragraph, and only a program that quotes would double a quote.
        let is_row = |line: &str, cells: usize| {
            cells == self.width && cells > 1 && !line.starts_with('\t') && !line.contains("\"\"")
        };
        let cells = |line: &'r str| {
            Some(Vec::from_iter(line.split(char::from(self.delimiter)))).filter(|cells| is_row(line, cells.len()))
        };
        lines.map(cells).collect::<Option<_>>().unwrap_or_default()
    }
}

fn line_ends(bytes: &[u8]) -> u64 {
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n")).count() as u64
}

impl<R: Read> Iterator for CsvRows<'_, R> {
    type Item = Result<GridRow>;

    fn next(&mut self) -> Option<Self::Item> {
        let row = self.read_row();
        let place = format_args!("{}:{}", self.name, self.next_line());
        row.map_err(|error| Error::new(format!("{error}; the rest of the table is not read")).at(place)).transpose()
    }
}
