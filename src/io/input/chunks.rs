//! Opens a run's operands in turn, and cuts them into chunks of records.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, bounded};

use super::earlier_query::EarlierQuery;
use super::{Operand, RowSource};
use crate::backlog::Deferred;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::io::source::format::{self, FileFormat};
use crate::jsonl::{self, LineChunk, Record, Splitter};
use crate::parallel;
use crate::record::{Partition, ReadOptions, RowBatch};
use crate::sys::Stream;

/// One thread decompresses fast enough for this many.
const FED_BY_ONE: usize = 2;
/// Text seldom shrinks more than this.
const COMPRESSION_RATIO: usize = 8;

/// Consecutive records, which one thread works on.
pub(super) enum Chunk {
    Lines(LineChunk),
    /// Lines of pairs, each with the query that it takes from an earlier pair, if it does.
    Pairs(LineChunk, Vec<Option<Arc<EarlierQuery>>>),
    Rows(RowBatch),
}

pub(super) struct ChunkReader {
    options: ReadOptions,
    cx: Context,
    current: Option<OpenOperand>,
    /// The compressed files that come next, which other threads open. Each has the bytes that it may hold.
    ahead: VecDeque<(Deferred<Result<OpenLines>>, usize)>,
    later: VecDeque<Operand>,
}

enum OpenOperand {
    Lines(OpenLines),
    InPartition(OpenLines, Partition),
    Rows(Receiver<RowBatch>, JoinHandle<Result<()>>),
}

struct OpenLines {
    ready: VecDeque<Result<LineChunk>>,
    rest: Splitter,
}

impl OpenLines {
    /// Reads about `room` bytes at once.
    fn new(stream: Stream, mut room: usize, options: &ReadOptions, cx: &Context) -> Result<Self> {
        refuse_other_formats(&stream)?;
        let name = stream.name.clone();
        let input = jsonl::decoded(cx.counting(stream)).map_err(|error| Error::io(&name, error))?;
        let (mut ready, mut rest) = (VecDeque::new(), Splitter::new(&name, input, options.max_record));
        rest.skip_numbers(options.piece.map_or(0, |piece| piece.lines_before));
        while room > 0
            && let Some(chunk) = rest.next_chunk().transpose()
        {
            room = chunk.as_ref().map_or(0, |chunk| room.saturating_sub(chunk.size()));
            ready.push_back(chunk);
            cx.check_cancelled()?;
        }
        Ok(Self { ready, rest })
    }

    fn read(&mut self) -> Result<Option<LineChunk>> {
        self.ready.pop_front().map_or_else(|| self.rest.next_chunk(), |chunk| chunk.map(Some))
    }
}

impl ChunkReader {
    pub fn new(operands: Vec<Operand>, options: &ReadOptions, cx: &Context) -> Self {
        Self { options: options.clone(), cx: cx.clone(), current: None, ahead: VecDeque::new(), later: operands.into() }
    }

    pub fn starts_with_rows(&self) -> bool {
        matches!(self.later.front(), Some(Operand::Rows(_)))
    }

    pub fn read(&mut self) -> Result<Option<Chunk>> {
        loop {
            let chunk = match &mut self.current {
                Some(OpenOperand::Lines(lines)) => lines.read()?.map(Chunk::Lines),
                Some(OpenOperand::InPartition(lines, partition)) => lines.read()?.map(|mut chunk| {
                    partition.add_to(&mut chunk, self.options.file_log.is_some());
                    Chunk::Lines(chunk)
                }),
                Some(OpenOperand::Rows(batches, _)) => batches.recv().ok().map(Chunk::Rows),
                None => None,
            };
            if let Some(mut chunk) = chunk {
                if let (Chunk::Lines(lines), Some(name_fields)) = (&mut chunk, &self.options.name_fields) {
                    name_fields.of(&lines.file).add_to(lines, false);
                }
                return Ok(Some(chunk));
            }
            if let Some(OpenOperand::Rows(_, producer)) = self.current.take() {
                producer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            }
            self.current = self.open_next()?;
            if self.current.is_none() {
                return Ok(None);
            }
        }
    }

    fn open_next(&mut self) -> Result<Option<OpenOperand>> {
        if let Some((lines, _)) = self.ahead.pop_front() {
            self.read_ahead();
            return Ok(Some(OpenOperand::Lines(lines.finish().ok_or_else(parallel::interrupted)??)));
        }
        let stream = match self.later.pop_front() {
            Some(Operand::Path(path)) => Stream::open(&path)?,
            Some(Operand::Open(stream)) => stream,
            Some(Operand::InPartition(path, partition)) => {
                let lines = OpenLines::new(Stream::open(&path)?, 0, &self.options, &self.cx)?;
                return Ok(Some(OpenOperand::InPartition(lines, partition)));
            }
            Some(Operand::Lines(name, input)) => {
                let rest = Splitter::new(&name, input, self.options.max_record);
                return Ok(Some(OpenOperand::Lines(OpenLines { ready: VecDeque::new(), rest })));
            }
            Some(Operand::Rows(source)) => return self.open_rows(source).map(Some),
            None => return Ok(None),
        };
        self.read_ahead();
        Ok(Some(OpenOperand::Lines(OpenLines::new(stream, 0, &self.options, &self.cx)?)))
    }

    /// Leaves the next compressed files to threads that have time, as far as memory allows.
    fn read_ahead(&mut self) {
        let mut spare = self.cx.budget.share(8).bytes - self.ahead.iter().map(|(_, room)| room).sum::<usize>();
        while self.cx.threads > FED_BY_ONE
            && self.ahead.len() < self.cx.threads
            && let Some(Operand::Path(path)) = self.later.front()
            && let Some(size) = compressed_size(path).map(|size| size.saturating_mul(COMPRESSION_RATIO))
            && (size <= spare || self.ahead.is_empty())
        {
            let (path, room, options, cx) = (path.clone(), size.min(spare), self.options.clone(), self.cx.clone());
            let open = move || OpenLines::new(Stream::open(&path)?, room, &options, &cx);
            self.ahead.push_back((self.cx.backlog().add(open), room));
            self.later.pop_front();
            spare -= room;
        }
    }

    fn open_rows(&self, source: RowSource) -> Result<OpenOperand> {
        let ((sender, batches), options, cx) = (bounded(1), self.options.clone(), self.cx.clone());
        let mut send = move |batch| sender.send(batch).map_err(|_| Error::new("the job has ended"));
        let producer = thread::Builder::new().spawn(move || (source.produce)(&options, &cx, &mut send));
        Ok(OpenOperand::Rows(batches, producer.map_err(parallel::cannot_start)?))
    }
}

/// The size of a regular file whose name says that it is compressed.
fn compressed_size(path: &Path) -> Option<usize> {
    jsonl::Compression::split_name(path).1?;
    path.metadata().ok().filter(|found| found.is_file())?.len().try_into().ok()
}

impl Chunk {
    pub fn file(&self, at: usize) -> &str {
        match self {
            Self::Lines(chunk) | Self::Pairs(chunk, _) => &chunk.file,
            Self::Rows(batch) => &batch.rows[at].0,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Lines(chunk) | Self::Pairs(chunk, _) => chunk.spans.len(),
            Self::Rows(batch) => batch.rows.len(),
        }
    }

    /// None for a row that its source has already reported as unreadable.
    pub fn record(&self, at: usize, position: u64) -> Option<Result<Record<'_>>> {
        Some(match self {
            Self::Lines(chunk) => jsonl::parse_line(chunk, &chunk.spans[at], position),
            Self::Pairs(chunk, earlier) => jsonl::parse_line(chunk, &chunk.spans[at], position).map(|mut record| {
                earlier[at].iter().for_each(|earlier| earlier.lend_to(&mut record.object));
                record
            }),
            Self::Rows(batch) => Ok(Record { file: self.file(at), ..Record::new(batch.object(at)?, position) }),
        })
    }

    /// Adds the place to a record's error, and returns it as `Ok` if the run may go on.
    pub fn skippable(&self, at: usize, error: Error, skip_bad: bool) -> Result<Error> {
        let error = error.at(match self {
            Self::Lines(chunk) | Self::Pairs(chunk, _) => jsonl::place(&chunk.file, chunk.spans[at].line),
            Self::Rows(batch) => batch.rows[at].0.to_string(),
        });
        if skip_bad && error.kind() == ErrorKind::BadRecord { Ok(error) } else { Err(error) }
    }
}

fn refuse_other_formats(stream: &Stream) -> Result<()> {
    let mut advice = format!("turn it into documents with `{}`", jsonl::ingest_command(&stream.name));
    let format = match format::of_signature(stream.head(), Some(FileFormat::Arrow)) {
        Some(FileFormat::Pdf) => "a PDF file",
        Some(FileFormat::Zip) => "a docx or zip file",
        Some(FileFormat::Parquet) => "a Parquet file",
        Some(FileFormat::Arrow) => "an Arrow file",
        Some(FileFormat::Sqlite) => "an SQLite database",
        Some(FileFormat::Index) => {
            advice = "an index to search comes first, and `index-info --docs` gives its documents".into();
            "an index"
        }
        Some(_) => "in another format",
        None => return Ok(()),
    };
    Err(Error::new(format!("{} is {format}, not JSON lines: {advice}", stream.name)))
}
