//! Cuts a stream into records of one line each, whatever layout they came in.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use super::scan::is_space;
use crate::error::{Error, Result};

/// The usual size of the buffer into which input is read. The buffer grows for a longer record.
const READ_BYTES: usize = 1 << 17;
const BOM: &[u8] = "\u{feff}".as_bytes();

/// Consecutive records of one file.
pub(crate) struct LineChunk {
    pub file: Arc<str>,
    pub bytes: Vec<u8>,
    pub spans: Vec<LineSpan>,
}

impl LineChunk {
    /// The bytes of memory that it holds.
    pub fn size(&self) -> usize {
        self.bytes.capacity() + size_of_val(&self.spans[..])
    }
}

pub(crate) struct LineSpan {
    pub line: u64,
    /// Where the record starts in the stream, if it stands there just as it does in the chunk.
    pub offset: Option<u64>,
    /// Where the record is in the chunk, or why it is not there.
    pub place: Result<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum SplitState {
    /// Before the first record, or after an array: where an array may start.
    Fresh,
    Lines,
    Array,
    /// In the rest of a line that was too long.
    Discarding,
}

enum Stop {
    /// Reading on could block, and there are records to hand over first.
    Pause,
    Failed(Error),
}

type Step<T> = Result<T, Stop>;

pub(crate) struct Splitter {
    name: Arc<str>,
    input: Box<dyn Read + Send>,
    max_record: usize,
    buffer: Vec<u8>,
    /// The part of the buffer that is read and not yet used. Offsets count from its start.
    unread: Range<usize>,
    /// Bytes of the stream before the buffer.
    passed: u64,
    ended: bool,
    line: u64,
    state: SplitState,
    chunk: LineChunk,
}

impl Splitter {
    pub fn new(name: &str, input: Box<dyn Read + Send>, max_record: usize) -> Self {
        let name = Arc::<str>::from(name);
        let chunk = LineChunk { file: name.clone(), bytes: Vec::new(), spans: Vec::new() };
        let (buffer, state) = (vec![0; READ_BYTES], SplitState::Fresh);
        Self { name, input, max_record, buffer, unread: 0..0, passed: 0, ended: false, line: 1, state, chunk }
    }

    /// Starts the line numbers after `lines`, for a stream that begins in the middle of its file.
    pub fn skip_numbers(&mut self, lines: u64) {
        self.line += lines;
    }

    /// The records that are at hand. It waits for input only while there are none.
    pub fn next_chunk(&mut self) -> Result<Option<LineChunk>> {
        loop {
            match self.step() {
                Ok(true) => {}
                Ok(false) | Err(Stop::Pause) => break,
                // The fault is met again by the next call, after the good records before it.
                Err(Stop::Failed(_)) if !self.chunk.spans.is_empty() => break,
                Err(Stop::Failed(error)) => return Err(error),
            }
        }
        if self.buffer.len() > 16 * READ_BYTES && self.unread.len() <= READ_BYTES {
            self.move_to_front();
            self.buffer.truncate(2 * READ_BYTES);
            self.buffer.shrink_to_fit();
        }
        let empty = LineChunk { file: self.name.clone(), bytes: Vec::new(), spans: Vec::new() };
        Ok(Some(std::mem::replace(&mut self.chunk, empty)).filter(|chunk| !chunk.spans.is_empty()))
    }

    /// Uses up one record or one piece of what stands between records. False at the end.
    fn step(&mut self) -> Step<bool> {
        if self.state == SplitState::Discarding {
            if self.byte(0)?.is_none() {
                return Ok(false);
            }
            let newline = memchr::memchr(b'\n', self.rest());
            self.consume(newline.map_or(self.unread.len(), |at| at + 1));
            self.state = if newline.is_some() { SplitState::Lines } else { SplitState::Discarding };
            return Ok(true);
        }
        let start = self.skip(0, |byte| is_space(byte) && byte != b'\n')?;
        match (self.byte(start)?, self.state) {
            (None, SplitState::Array) => return Err(self.failure("the JSON array is cut short: expected ]")),
            (None, _) => return Ok(false),
            (Some(b'\n'), _) | (Some(b','), SplitState::Array) => self.consume(start + 1),
            (Some(0xef), _) if self.byte(start + 2)?.is_some() && self.rest()[start..].starts_with(BOM) => {
                self.consume(start + BOM.len());
            }
            (Some(b']'), SplitState::Array) => {
                self.consume(start + 1);
                self.state = SplitState::Fresh;
            }
            (Some(_), SplitState::Array) => match self.value_end(start)? {
                Ok(end) => self.take_compacted(end),
                Err(_) => return Err(self.failure("bad JSON: this item of the array is not closed")),
            },
            (Some(b'['), SplitState::Fresh) if self.opens_records(start)? => {
                self.consume(start + 1);
                self.state = SplitState::Array;
            }
            (Some(first), _) => self.line_record(start, first)?,
        }
        Ok(true)
    }

    fn opens_records(&mut self, bracket: usize) -> Step<bool> {
        let next = self.skip(bracket + 1, is_space)?;
        Ok(matches!(self.byte(next)?, Some(b'{' | b']')))
    }

    fn line_record(&mut self, start: usize, first: u8) -> Step<()> {
        let Some(end) = self.line_end()? else {
            let place = Err(Error::bad_record(self.too_long()));
            self.chunk.spans.push(LineSpan { line: self.line, offset: None, place });
            self.state = SplitState::Discarding;
            return Ok(());
        };
        let whole = first != b'{' || self.rest()[..end].trim_ascii_end().ends_with(b"}");
        match if whole { Err(end) } else { self.value_end(start)? } {
            Ok(spread_end) if spread_end > end => self.take_compacted(spread_end),
            Err(broken_end) if broken_end > end => self.take_compacted(broken_end),
            _ => {
                let from = self.chunk.bytes.len();
                self.chunk.bytes.reserve(if from == 0 { self.unread.len() } else { 0 });
                self.chunk.bytes.extend_from_slice(&self.buffer[self.unread.start..][..end]);
                let offset = Some(self.passed + self.unread.start as u64);
                self.chunk.spans.push(LineSpan { line: self.line, offset, place: Ok(from..from + end) });
                self.unread.start = self.unread.end.min(self.unread.start + end + 1);
                self.line += 1;
            }
        }
        self.state = SplitState::Lines;
        Ok(())
    }

    /// Where the line ends, unless it is too long.
    fn line_end(&mut self) -> Step<Option<usize>> {
        let mut searched = 0;
        loop {
            let newline = memchr::memchr(b'\n', &self.rest()[searched..]);
            searched = newline.map_or(self.unread.len(), |at| searched + at);
            if searched > self.max_record {
                return Ok(None);
            }
            if newline.is_some() || !self.fill()? {
                return Ok(Some(searched));
            }
        }
    }

    /// The end of a value that may span lines. If it is never closed, the error is where the
    /// next record seems to start, so that a broken line takes no good one with it.
    fn value_end(&mut self, start: usize) -> Step<Result<usize, usize>> {
        let mut openers = Vec::new();
        let (mut in_string, mut escaped) = (false, false);
        let mut last_mark = b'[';
        let mut next_record = None;
        for at in start.. {
            let Some(byte) = self.byte(at)? else { return Ok(Err(next_record.unwrap_or(at))) };
            if in_string {
                if byte == b'\n' {
                    return Ok(Err(next_record.unwrap_or(at)));
                }
                in_string = escaped || byte != b'"';
                escaped = !escaped && byte == b'\\';
                continue;
            }
            match byte {
                b'"' => in_string = true,
                b'{' if at > start && self.rest()[at - 1] == b'\n' => {
                    let resume = *next_record.get_or_insert(at - 1);
                    if !matches!((last_mark, openers.last()), (b':' | b'[', _) | (b',', Some(b'['))) {
                        return Ok(Err(resume));
                    }
                    openers.push(byte);
                }
                b'{' | b'[' => openers.push(byte),
                b',' | b']' if openers.is_empty() => return Ok(Ok(at)),
                b'}' | b']' if openers.len() <= 1 => return Ok(Ok(at + 1)),
                b'}' | b']' => drop(openers.pop()),
                _ => {}
            }
            last_mark = if is_space(byte) { last_mark } else { byte };
        }
        unreachable!("a record is limited in length")
    }

    /// Takes a record without the space between its tokens.
    fn take_compacted(&mut self, end: usize) {
        let from = self.chunk.bytes.len();
        let (mut in_string, mut escaped, mut spaced) = (false, false, false);
        let out = &mut self.chunk.bytes;
        for &byte in &self.buffer[self.unread.start..][..end] {
            if in_string || !is_space(byte) {
                // `1 2` must not become `12`.
                let joins = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
                if spaced && joins(&byte) && out[from..].last().is_some_and(joins) {
                    out.push(b' ');
                }
                out.push(byte);
                in_string ^= byte == b'"' && !escaped;
                escaped = in_string && !escaped && byte == b'\\';
            }
            spaced = !in_string && is_space(byte);
        }
        self.chunk.spans.push(LineSpan { line: self.line, offset: None, place: Ok(from..self.chunk.bytes.len()) });
        self.consume(end);
    }

    fn rest(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    fn consume(&mut self, count: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.rest()[..count]).count() as u64;
        self.unread.start += count;
    }

    fn skip(&mut self, mut at: usize, skipped: impl Fn(u8) -> bool) -> Step<usize> {
        while self.byte(at)?.is_some_and(&skipped) {
            at += 1;
        }
        Ok(at)
    }

    #[inline]
    fn byte(&mut self, at: usize) -> Step<Option<u8>> {
        if at > self.max_record {
            return Err(self.failure(&self.too_long()));
        }
        while at >= self.unread.len() {
            if !self.fill()? {
                return Ok(None);
            }
        }
        Ok(Some(self.buffer[self.unread.start + at]))
    }

    /// Reads once more. False at the end of the input.
    #[cold]
    fn fill(&mut self) -> Step<bool> {
        if self.ended {
            return Ok(false);
        }
        if !self.chunk.spans.is_empty() {
            return Err(Stop::Pause);
        }
        self.move_to_front();
        let room = self.unread.end..self.unread.end + READ_BYTES;
        self.buffer.resize(self.buffer.len().max(room.end), 0);
        match self.input.read(&mut self.buffer[room]) {
            Ok(0) => self.ended = true,
            Ok(count) => self.unread.end += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(Stop::Failed(Error::io(self.place(), error))),
        }
        Ok(!self.ended)
    }

    fn move_to_front(&mut self) {
        if self.unread.start > 0 {
            self.passed += self.unread.start as u64;
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
    }

    fn place(&self) -> String {
        format!("{}:{}", self.name, self.line)
    }

    fn failure(&self, cause: &str) -> Stop {
        Stop::Failed(Error::new(cause).at(self.place()))
    }

    fn too_long(&self) -> String {
        format!("the record is longer than {} bytes; --max-record raises the limit", self.max_record)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Trickle(std::vec::IntoIter<u8>, usize);

    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            Ok(buffer.iter_mut().take(self.1).zip(&mut self.0).map(|(to, from)| *to = from).count())
        }
    }

    /// The records with their lines, which must not depend on how the input arrives.
    fn split(input: &str) -> String {
        let [first, others @ ..] = [1000, 1, 3].map(|step| {
            let trickle = Trickle(input.as_bytes().to_vec().into_iter(), step);
            let mut splitter = Splitter::new("in", Box::new(trickle), 40);
            let mut found = Vec::new();
            loop {
                match splitter.next_chunk() {
                    Ok(Some(chunk)) => found.extend(chunk.spans.iter().map(|span| match &span.place {
                        Ok(place) => format!("{}:{}", span.line, String::from_utf8_lossy(&chunk.bytes[place.clone()])),
                        Err(_) => format!("{}:long", span.line),
                    })),
                    Ok(None) => return found.join("|"),
                    Err(error) => return format!("{}|{error}", found.join("|")),
                }
            }
        });
        assert_eq!(others, [first.clone(), first.clone()]);
        first
    }

    #[test]
    fn lines_keep_their_bytes() {
        assert_eq!(split("\u{feff}{\"a\": 1}\r\n\r\n\u{feff} {}\n{ }"), "1:{\"a\": 1}\r|3: {}|4:{ }");
    }

    #[test]
    fn arrays_and_spread_objects_are_compacted() {
        assert_eq!(split("[\n {\"a\": \"] \\\"\"},\n {}\n]\n[{}]"), r#"2:{"a":"] \""}|3:{}|5:{}"#);
        assert_eq!(split("{\n\"a\": [\n{\n}\n]\n}\n{\n\"b\": 1 2\n}"), r#"1:{"a":[{}]}|7:{"b":1 2}"#);
    }

    #[test]
    fn a_broken_line_takes_no_other_with_it() {
        for broken in [r#"{"a":"#, r#"{"a":[1,"#, r#"{"a":"b"#, "{", "[1]", r#"{"a":1} x"#] {
            assert_eq!(split(&format!("{broken}\n{{}}\n{{}}\n")), format!("1:{broken}|2:{{}}|3:{{}}"));
        }
        assert_eq!(split(&format!("{}\n{{}}", "x".repeat(99))), "1:long|2:{}");
    }

    #[test]
    fn an_unclosed_array_fails_after_its_good_items() {
        assert_eq!(split("[{},\n{}"), "1:{}|2:{}|in:2: the JSON array is cut short: expected ]");
    }
}
