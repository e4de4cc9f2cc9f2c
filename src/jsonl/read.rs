//! Reads the records of a run's inputs, and works on them in parallel and in order.

use std::collections::VecDeque;
use std::path::PathBuf;

use super::split::{Chunk, Span, Splitter};
use super::{Object, decoded};
use crate::error::{Error, Kind, Result};
use crate::parallel::{self, Emit};
use crate::progress;
use crate::sys::{self, Stream};

/// The field of the line with which a failed command ends its output.
pub(crate) const FAILURE_FIELD: &str = "_retold_error";

#[derive(Debug, Clone, Copy)]
pub(crate) struct ReadOptions {
    pub skip_bad: bool,
    pub max_record: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { skip_bad: false, max_record: 256 << 20 }
    }
}

pub(crate) struct Record<'a> {
    pub object: Object<'a>,
    /// The record as it was read, without the line feed.
    pub line: &'a str,
    /// From 1, over all inputs, skipped records counted.
    pub position: u64,
    pub file: &'a str,
    pub line_number: u64,
    /// Where `line` starts in its file, once decoded, unless it was compacted.
    pub offset: Option<u64>,
}

/// What a worker makes of some records.
pub(crate) trait Batch: Default + Send {
    /// Whether to hand the batch on before the next record.
    fn is_full(&self) -> bool {
        false
    }
}

impl<T: Send> Batch for Vec<T> {
    fn is_full(&self) -> bool {
        size_of_val(&self[..]) >= 4 << 20
    }
}

/// How many records a run read, and those that `--skip-bad` passed over.
#[derive(Debug, Default)]
pub(crate) struct Skipped {
    pub read: u64,
    pub bad: u64,
    pub first_bad: Option<Error>,
}

impl Skipped {
    pub fn add(&mut self, later: Self) {
        self.read += later.read;
        self.bad += later.bad;
        self.first_bad = self.first_bad.take().or(later.first_bad);
    }
}

/// An input. Files are opened one at a time, unless something had to look into them first.
pub(crate) enum Operand {
    Path(PathBuf),
    Open(Stream),
}

impl Operand {
    fn len(&self) -> Result<Option<u64>> {
        Ok(match self {
            Self::Open(stream) => stream.regular_file().map(|(_, len)| len),
            Self::Path(path) => {
                let found = sys::metadata(path).map_err(|error| Error::io(sys::display_name(path), error))?;
                found.is_file().then_some(found.len())
            }
        })
    }
}

/// A run's inputs, as one sequence of records.
pub(crate) struct Records {
    options: ReadOptions,
    operands: VecDeque<Operand>,
    splitter: Option<Splitter>,
    /// Read by [`first`](Self::first), and still to be processed.
    peeked: VecDeque<Chunk>,
    next_position: u64,
    /// Whether an input is a pipe or the like.
    may_block: bool,
}

impl Records {
    pub fn open(paths: &[PathBuf], options: ReadOptions) -> Result<Self> {
        Self::new(paths.iter().cloned().map(Operand::Path).collect(), options, 0)
    }

    /// The records of `operands`, which follow `before` others.
    pub fn new(operands: Vec<Operand>, options: ReadOptions, before: u64) -> Result<Self> {
        let lengths: Vec<_> = operands.iter().map(Operand::len).collect::<Result<_>>()?;
        let total: Option<u64> = lengths.into_iter().sum();
        progress::begin("reading", total);
        Ok(Self {
            options,
            operands: operands.into(),
            splitter: None,
            peeked: VecDeque::new(),
            next_position: before + 1,
            may_block: total.is_none(),
        })
    }

    /// The records of a stream that is plain UTF-8 already.
    #[cfg(any(test, fuzzing, feature = "sources"))]
    pub fn from_reader(name: &str, input: Box<dyn std::io::Read + Send>, options: ReadOptions) -> Self {
        let splitter = Some(Splitter::new(name, input, options.max_record));
        Self {
            options,
            operands: VecDeque::new(),
            splitter,
            peeked: VecDeque::new(),
            next_position: 1,
            may_block: true,
        }
    }

    /// Looks at the first record that is JSON, without using it up.
    pub fn first<T>(&mut self, look: impl Fn(&Object) -> Result<T>) -> Result<Option<T>> {
        for index in 0.. {
            if index == self.peeked.len() {
                let Some(chunk) = self.read_chunk()? else { break };
                self.peeked.push_back(chunk);
            }
            let chunk = &self.peeked[index];
            for span in &chunk.spans {
                match parse(chunk, span, 0).and_then(|record| look(&record.object)) {
                    Ok(seen) => return Ok(Some(seen)),
                    Err(error) => drop(judge(error, chunk, span, self.options)?),
                }
            }
        }
        Ok(None)
    }

    /// Calls `work` on every record, with a state for each thread from `init`, and gives the
    /// batches to `sink` in input order, whenever one is full or the input pauses.
    ///
    /// An error from `work` gets the file and line. Before it returns [`Error::bad_record`],
    /// which may be skipped, `work` must leave the batch as it found it.
    pub fn process<S, B: Batch>(
        mut self,
        threads: usize,
        init: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &Record, &mut B) -> Result<()> + Sync,
        mut sink: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<Skipped> {
        let Self { options, may_block, .. } = self;
        let mut failed = false;
        let jobs = std::iter::from_fn(move || {
            let chunk =
                self.peeked.pop_front().map(Ok).or_else(|| (!failed).then(|| self.read_chunk().transpose())?)?;
            failed = chunk.is_err();
            let position = self.next_position;
            self.next_position += chunk.as_ref().map_or(0, |chunk| chunk.spans.len() as u64);
            Some((chunk, position))
        });
        let work_on_chunk = |state: &mut S, (chunk, first): (Result<Chunk>, u64), emit: Emit<(B, Skipped)>| {
            let chunk = chunk?;
            let (mut batch, mut skipped) = (B::default(), Skipped::default());
            let end = chunk.spans.iter().zip(first..).try_for_each(|(span, position)| {
                if batch.is_full() {
                    emit((std::mem::take(&mut batch), Skipped::default()))?;
                }
                skipped.read += 1;
                if let Err(error) = parse(&chunk, span, position).and_then(|record| work(state, &record, &mut batch)) {
                    skipped.first_bad.get_or_insert(judge(error, &chunk, span, options)?);
                    skipped.bad += 1;
                }
                Ok(())
            });
            drop(chunk);
            emit((batch, skipped)).and(end)
        };
        let mut total = Skipped::default();
        let count_and_sink = |(batch, skipped)| {
            total.add(skipped);
            sink(batch)
        };
        match may_block {
            true => parallel::ordered_from_stream(threads, jobs, init, work_on_chunk, count_and_sink)?,
            false => parallel::ordered(threads, jobs, init, work_on_chunk, count_and_sink)?,
        }
        match total.first_bad {
            Some(error) if total.bad == total.read => Err(error.context("every record is bad; the first")),
            _ => Ok(total),
        }
    }

    fn read_chunk(&mut self) -> Result<Option<Chunk>> {
        loop {
            if let Some(chunk) = self.splitter.as_mut().map(Splitter::next_chunk).transpose()?.flatten() {
                return Ok(Some(chunk));
            }
            let stream = match self.operands.pop_front() {
                Some(Operand::Path(path)) => Stream::open(&path)?,
                Some(Operand::Open(stream)) => stream,
                None => return Ok(None),
            };
            refuse_other_formats(&stream)?;
            let name = stream.name.clone();
            let input = decoded(stream).map_err(|error| Error::io(&name, error))?;
            self.splitter = Some(Splitter::new(&name, input, self.options.max_record));
        }
    }
}

fn parse<'a>(chunk: &'a Chunk, span: &Span, position: u64) -> Result<Record<'a>> {
    let bytes = &chunk.bytes[span.place.clone()?];
    let parsed = match simdutf8::compat::from_utf8(bytes) {
        Ok(line) => Object::parse(line).map(|object| Record {
            object,
            line,
            position,
            file: &chunk.file,
            line_number: span.line,
            offset: span.offset,
        }),
        Err(error) => Err(Error::bad_record(format!(
            "byte {} of the record (0x{:02X}) is not UTF-8; save the file as UTF-8, or read it with `{} --encoding NAME`",
            error.valid_up_to() + 1,
            bytes[error.valid_up_to()],
            ingest_command(&chunk.file),
        ))),
    };
    let record = parsed.map_err(|error| match bytes.trim_ascii_start() {
        [b'{', 0, ..] | [0, b'{', ..] => Error::new("this is UTF-16 without a byte order mark; save it as UTF-8"),
        [first, ..] if span.line == 1 && !b"{[".contains(first) => Error::bad_record(format!(
            "this is not a JSON object; turn a table or a text into documents with `{}`",
            ingest_command(&chunk.file)
        )),
        _ => error,
    })?;
    match record.object.get(FAILURE_FIELD) {
        Some(cause) => Err(Error::upstream(&cause.to_text())),
        None => Ok(record),
    }
}

/// Adds file and line to a record's error, and returns it as `Ok` if the run may go on.
fn judge(error: Error, chunk: &Chunk, span: &Span, options: ReadOptions) -> Result<Error> {
    let error = error.context(format_args!("{}:{}", chunk.file, span.line));
    if options.skip_bad && error.kind() == Kind::BadRecord { Ok(error) } else { Err(error) }
}

fn refuse_other_formats(stream: &Stream) -> Result<()> {
    let ingest = || format!("turn it into documents with `{}`", ingest_command(&stream.name));
    let (format, advice) = match stream.head() {
        [b'%', b'P', b'D', b'F', ..] => ("a PDF file", ingest()),
        [b'P', b'K', 3, 4, ..] => ("a docx or zip file", ingest()),
        [b'P', b'A', b'R', b'1', ..] => ("a Parquet file", ingest()),
        b"SQLite f" => ("an SQLite database", ingest()),
        [0xfd, b'7', b'z', b'X', ..] => ("xz data", "unpack it with `xzcat`".into()),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => ("bzip2 data", "unpack it with `bzcat`".into()),
        [0x89, b'R', b'E', b'T', ..] => {
            ("an index", "an index to search comes first, and `index-info --docs` gives its documents".into())
        }
        _ => return Ok(()),
    };
    Err(Error::new(format!("{} is {format}, not JSON lines: {advice}", stream.name)))
}

fn ingest_command(file: &str) -> String {
    let plain = file.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c));
    match file {
        "standard input" => "ingest FILE".into(),
        file if plain => format!("ingest {file}"),
        file => format!("ingest '{}'", file.replace('\'', r"'\''")),
    }
}
