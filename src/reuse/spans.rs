//! Finds every run of so many words that has come before.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::layout::{Layout, Position};
use super::repeats::{Lists, Repeats};
use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, Posting, Postings};
use crate::parallel::Batch;
use crate::sys::simd::prefetch;
use crate::text::run_hashes;

/// How many runs ahead their bits are asked for.
const AHEAD: usize = 24;

/// The runs of some documents that a worker has read.
#[derive(Default)]
pub(crate) struct RunBatch {
    /// Their positions count from the batch's first word.
    runs: Vec<Posting>,
    /// Of each document, and of all.
    words: Vec<usize>,
    all_words: usize,
}

impl Batch for RunBatch {}

impl RunBatch {
    #[cfg(feature = "python")]
    pub fn hashes(&self) -> impl Iterator<Item = u64> {
        self.runs.iter().map(|run| run.hash)
    }

    /// Starts a document, whose parts are added next.
    pub fn start_document(&mut self) {
        self.words.push(0);
    }

    /// Adds a part of the last document, given the hashes of its words. No run crosses into another part.
    pub fn push_part(&mut self, words: &[u64], length: usize) {
        let runs = run_hashes(words, length).zip(self.all_words..);
        self.runs.extend(runs.map(|(hash, at)| Posting { hash, doc: at as Position }));
        *self.words.last_mut().expect("a document has been started") += words.len();
        self.all_words += words.len();
    }
}

pub(crate) struct RunWriter {
    length: usize,
    layout: Layout,
    postings: Postings,
}

impl RunWriter {
    pub fn new(length: usize, cx: &Context) -> Self {
        Self { length, layout: Layout::default(), postings: Postings::new(cx.budget.share(3), cx) }
    }

    pub fn add(&mut self, batch: RunBatch) -> Result<()> {
        let start = self.layout.words() as Position;
        batch.words.into_iter().try_for_each(|words| self.layout.push(words))?;
        self.postings.add(batch.runs, start)
    }

    /// Without `sources`, it is not known where each run came first, and the sorted hashes in `earlier` count too.
    pub fn finish(self, sources: bool, earlier: &[u64], cx: &Context) -> Result<LaterRuns> {
        let Self { length, layout, postings } = self;
        let postings = if earlier.is_empty() { postings.without_singles() } else { postings };
        let mut starts = cx.budget.share(4).slab::<u64>(if sources { 0 } else { layout.words().div_ceil(64) })?;
        if sources {
            let link = |shard: &[Posting], lists: &mut Lists| {
                for group in shard.chunk_by(|a, b| a.hash == b.hash).filter(|group| group.len() > 1) {
                    let first = lists.add(std::iter::once(group[0].doc));
                    group[1..].iter().for_each(|later| lists.link(later.doc, first.clone(), 0));
                }
            };
            let repeats = Some(Repeats::find(postings, &layout, link, cx)?);
            return Ok(LaterRuns { length, layout, starts, repeats });
        }
        let bits = starts.as_atomic();
        let mark = |run: &Posting| _ = bits[run.doc as usize / 64].fetch_or(1 << (run.doc % 64), Relaxed);
        let mark_later = |shard: &[Posting], (): &mut ()| {
            if !earlier.is_empty() {
                shard.iter().filter(|run| earlier.binary_search(&{ run.hash }).is_ok()).for_each(mark);
            }
            for (at, two) in shard.windows(2).enumerate() {
                shard.get(at + AHEAD).inspect(|ahead| prefetch(&bits[ahead.doc as usize / 64]));
                if two[0].hash == two[1].hash {
                    mark(&two[1]);
                }
            }
        };
        postings.into_shards(cx, mark_later, Ok)?;
        Ok(LaterRuns { length, layout, starts, repeats: None })
    }
}

/// Words of a document that have come before, in one piece.
pub(crate) struct LaterRun {
    pub words: Range<usize>,
    /// The document and the word at which they came first.
    pub source: Option<(Doc, usize)>,
}

pub(crate) struct LaterRuns {
    length: usize,
    layout: Layout,
    /// A bit for each position at which one starts, unless `repeats` tells that and more.
    starts: crate::sys::Slab<u64>,
    repeats: Option<Repeats>,
}

impl LaterRuns {
    pub fn words(&self, doc: Doc) -> usize {
        self.layout.range(doc).len()
    }

    /// In the order of the text. They may overlap.
    pub fn of(&self, doc: Doc, buffer: &mut Vec<u8>) -> Result<Vec<LaterRun>> {
        let (own, mut runs) = (self.layout.range(doc), Vec::<LaterRun>::new());
        let mut add = |start: usize, source: Option<(Doc, usize)>| match runs.last_mut() {
            Some(last)
                if last.words.end + 1 == start + self.length
                    && last.source.map(|(doc, at)| (doc, at + start - last.words.start)) == source =>
            {
                last.words.end += 1
            }
            _ => runs.push(LaterRun { words: start..start + self.length, source }),
        };
        match &self.repeats {
            Some(repeats) => {
                for &link in repeats.links(doc, buffer)? {
                    let (first, source) = (repeats.places(link)[0], self.layout.doc(repeats.places(link)[0]));
                    add(link.at as usize - own.start, Some((source, (first - self.layout.start(source)) as usize)));
                }
            }
            None => own
                .clone()
                .filter(|at| self.starts[at / 64] >> (at % 64) & 1 == 1)
                .for_each(|at| add(at - own.start, None)),
        }
        Ok(runs)
    }
}
