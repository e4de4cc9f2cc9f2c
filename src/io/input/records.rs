//! Reads a run's operands as one sequence of records, and works on them in parallel and in order.

use std::collections::VecDeque;

use super::chunks::{Chunk, ChunkReader};
use super::earlier_query::QueryTracker;
use super::tally::Tally;
use super::{Input, Operand};
use crate::context::Context;
use crate::error::Result;
use crate::jsonl::Record;
use crate::parallel::{self, Batch, Emit};
use crate::record::{Document, ReadOptions};

pub(crate) struct RecordReader {
    pub(super) options: ReadOptions,
    pub(super) cx: Context,
    /// Whether a document without text has something else that the job can use.
    pub has_features: fn(&Document) -> bool,
    /// Present if the records are pairs.
    pub(super) queries: Option<QueryTracker>,
    /// What a message about the input as a whole calls it.
    pub(super) names: String,
    chunks: ChunkReader,
    /// Read by [`first`](Self::first), and still to be processed.
    peeked: VecDeque<Chunk>,
    next_position: u64,
    /// Whether an operand is a pipe or the like.
    may_block: bool,
}

/// Where a worker puts what it makes of records.
pub(crate) struct Outbox<'e, B> {
    pub batch: B,
    pub(super) tally: Tally,
    emit: Emit<'e, (B, Tally)>,
    sink_failed: bool,
}

impl<B: Batch> Outbox<'_, B> {
    /// For a record with many results, so that they need not all be held.
    pub fn send_if_full(&mut self) -> Result<()> {
        if self.batch.is_full() { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result<()> {
        let sent = (self.emit)((std::mem::take(&mut self.batch), std::mem::take(&mut self.tally)));
        sent.inspect_err(|_| self.sink_failed = true)
    }
}

impl RecordReader {
    /// The records of `input`, which follow `before` others.
    pub fn new(Input { operands, options }: Input, before: u64, cx: &Context) -> Result<Self> {
        let sizes: Vec<_> = operands.iter().map(Operand::size).collect::<Result<_>>()?;
        let total: Option<u64> = sizes.into_iter().sum();
        cx.begin("reading", total);
        let more = if operands.len() > 1 { format!(" and {} more", operands.len() - 1) } else { String::new() };
        Ok(Self {
            names: operands.first().map(Operand::name).unwrap_or_default() + &more,
            chunks: ChunkReader::new(operands, &options, cx),
            options,
            cx: cx.clone(),
            has_features: |_| false,
            queries: None,
            peeked: VecDeque::new(),
            next_position: before + 1,
            may_block: total.is_none(),
        })
    }

    /// The records of a stream that is plain UTF-8 already.
    #[cfg(any(test, fuzzing))]
    pub fn of_stream(input: Box<dyn std::io::Read + Send>, options: ReadOptions, cx: &Context) -> Result<Self> {
        Self::new(Input { operands: vec![Operand::Lines("input".into(), input)], options }, 0, cx)
    }

    /// Whether the records are files or strings, and not JSON lines. Ask before reading.
    pub fn is_rows(&self) -> bool {
        self.chunks.starts_with_rows()
    }

    /// Looks at the first good record, without using it up.
    pub fn first<T>(&mut self, look: impl Fn(Record, &ReadOptions) -> Result<T>) -> Result<Option<T>> {
        for index in 0.. {
            if index == self.peeked.len() {
                let Some(chunk) = self.chunks.read()? else { break };
                self.peeked.push_back(chunk);
            }
            let chunk = &self.peeked[index];
            for (at, record) in (0..chunk.len()).filter_map(|at| Some((at, chunk.record(at, 0)?))) {
                match record.and_then(|record| look(record, &self.options)) {
                    Ok(seen) => return Ok(Some(seen)),
                    Err(error) => drop(chunk.skippable(at, error, self.options.skip_bad)?),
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
    pub fn for_each_record<S, B: Batch>(
        mut self,
        init: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, Record, &mut Outbox<B>) -> Result<()> + Sync,
        mut sink: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<Tally> {
        let (cx, skip_bad, may_block, mut failed) = (self.cx.clone(), self.options.skip_bad, self.may_block, false);
        let is_piece = self.options.piece.is_some();
        let chunks = std::iter::from_fn(move || {
            let chunk =
                self.peeked.pop_front().map(Ok).or_else(|| (!failed).then(|| self.chunks.read().transpose())?)?;
            failed = chunk.is_err();
            let chunk = chunk.map(|chunk| match (chunk, &mut self.queries) {
                (Chunk::Lines(lines), Some(queries)) => {
                    let earlier = queries.follow(&lines);
                    Chunk::Pairs(lines, earlier)
                }
                (chunk, _) => chunk,
            });
            let position = self.next_position;
            if let (Ok(chunk), Some(log)) = (&chunk, &self.options.file_log) {
                (0..chunk.len()).for_each(|at| log.note(chunk.file(at), position + at as u64));
            }
            self.next_position += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
            Some((chunk, position))
        });
        let work_on_chunk = |state: &mut S, (chunk, first): (Result<Chunk>, u64), emit: Emit<(B, Tally)>| {
            let chunk = chunk?;
            let mut out = Outbox { batch: B::default(), tally: Tally::default(), emit, sink_failed: false };
            let end = (0..chunk.len()).try_for_each(|at| {
                out.send_if_full()?;
                out.tally.read += 1;
                match chunk.record(at, first + at as u64).map(|record| work(state, record?, &mut out)) {
                    Some(Err(error)) if out.sink_failed => return Err(error),
                    Some(Err(error)) => {
                        out.tally.first_bad.get_or_insert(chunk.skippable(at, error, skip_bad)?.to_string());
                        out.tally.bad += 1;
                    }
                    _ => {}
                }
                Ok(())
            });
            drop(chunk);
            if out.sink_failed { end } else { out.send().and(end) }
        };
        let mut total = Tally::default();
        let count_and_sink = |(batch, tally)| {
            total.add(tally);
            sink(batch)
        };
        match may_block {
            true => parallel::ordered_from_stream(&cx, chunks, init, work_on_chunk, count_and_sink)?,
            false => parallel::ordered(&cx, chunks, init, work_on_chunk, count_and_sink)?,
        }
        if is_piece { Ok(total) } else { total.check_any_good() }
    }
}
