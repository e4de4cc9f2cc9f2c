//! Finds every run of a fixed number of words that has come before.
//!
//! The words of all documents are numbered in one sequence of 64 bits, which is cut into segments of up to 2³² words.
//! A run is a posting: its 64-bit hash, and its first word's number within the segment. One sort of a segment brings
//! equal hashes together, and every posting but the first of its hash is a later run. So is the first, if an earlier
//! segment has that hash: each finished segment leaves its new hashes in [`FirstPlaces`]. A bit for each word, or a second
//! sort if sources are wanted, puts the later runs back into the order of the text. They are kept as [`Extent`]s.

mod first_places;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable, cast_slice};

use self::first_places::FirstPlaces;
use crate::analysis::run_hashes;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::index::{Doc, Posting, Postings, next_doc};
use crate::parallel::Batch;
use crate::sys::simd::{prefetch, set_bits};
use crate::sys::{Spool, Unmapped};

/// The most words in a segment: as many as a posting's 32 bits can number.
pub(crate) const SEGMENT_WORDS: u64 = 1 << 32;
/// How many postings ahead a word's bit is prefetched: about as many cache misses as a core can have under way.
const PREFETCH_POSTINGS: usize = 24;
/// The number of [`Extent`]s that are gathered in a buffer before they are written out: 80 KiB, which stays in the
/// processor's cache.
const EXTENTS_AT_ONCE: usize = 1 << 12;

/// Every run of `--spans` words in a batch of documents that one thread has read.
#[derive(Default)]
pub(crate) struct RunBatch {
    /// Each run as a posting: its hash, and in place of a document, the number of its first word, counted from the
    /// start of the batch.
    runs: Vec<Posting>,
    /// The number of words of each document of the batch.
    words: Vec<u32>,
    all_words: u32,
}

impl Batch for RunBatch {}

impl RunBatch {
    pub fn hashes(&self) -> impl Iterator<Item = u64> {
        self.runs.iter().map(|run| run.hash)
    }

    /// Starts a document, whose parts are added next.
    pub fn start_document(&mut self) {
        self.words.push(0);
    }

    /// Adds the runs of `length` words in one field or message (a part) of the last document, given the hashes of its
    /// `words`. No run crosses into another part.
    pub fn push_part(&mut self, words: &[u64], length: usize) -> Result<()> {
        let too_long = |_| Error::new(format!("a document has more than {} words; split it", u32::MAX));
        let end = u32::try_from(self.all_words as usize + words.len()).map_err(too_long)?;
        self.runs.extend(run_hashes(words, length).zip(self.all_words..end).map(|(hash, doc)| Posting { hash, doc }));
        *self.words.last_mut().expect("a document has been started") += end - self.all_words;
        self.all_words = end;
        Ok(())
    }
}

/// A repeated span in compact form: `runs` repeated runs that start at consecutive words of the document `doc`, and
/// came first at consecutive words of one source.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Extent {
    doc: Doc,
    /// The index of the word of `doc` at which the first run starts.
    start: u32,
    runs: u32,
    /// The document in which the runs came first, at its word `source_start`. Both are 0 unless sources are wanted.
    source: Doc,
    source_start: u32,
}

/// For each document, the number of its first word when all words of the input are numbered in one sequence; and at the
/// end, the number of all words.
struct DocumentStarts(Vec<u64>);

impl DocumentStarts {
    fn words(&self) -> u64 {
        self.0[self.0.len() - 1]
    }

    fn range(&self, doc: Doc) -> Range<u64> {
        self.0[doc as usize]..self.0[doc as usize + 1]
    }

    /// The document that has `word`, and the word's number within it. The document `guess` is tried first.
    fn locate(&self, word: u64, guess: Doc) -> (Doc, u32) {
        let search = || (self.0.partition_point(|&start| start <= word) - 1) as Doc;
        let doc = if self.range(guess).contains(&word) { guess } else { search() };
        (doc, (word - self.0[doc as usize]) as u32)
    }

    /// Records that a repeated run starts at `word`, and came first at the word `source` if that is known. Both count
    /// words through the whole input. The run lengthens the last of the `extents` if it continues that, and otherwise
    /// starts a new extent.
    #[inline]
    fn add_run(&self, word: u64, source: Option<u64>, extents: &mut Vec<Extent>) {
        let last = extents.last().copied().unwrap_or(Extent::zeroed());
        let (doc, start) = self.locate(word, last.doc);
        let origin = source.map(|word| self.locate(word, last.source));
        let follows = (doc, start) == (last.doc, last.start + last.runs)
            && origin.is_none_or(|origin| origin == (last.source, last.source_start + last.runs));
        match extents.last_mut().filter(|_| follows) {
            Some(last) => last.runs += 1,
            None => {
                let (source, source_start) = origin.unwrap_or_default();
                extents.push(Extent { doc, start, runs: 1, source, source_start });
            }
        }
    }
}

/// Stores the repeated spans ([`Extent`]s) of all documents, as they are found in the order of the text.
struct ExtentWriter {
    spool: Spool,
    /// The number of extents of each document.
    counts: Vec<usize>,
    /// For each document, whether any repeated span came first in it. Empty unless sources are wanted.
    is_source: Vec<bool>,
}

impl ExtentWriter {
    fn append(&mut self, extents: &[Extent]) -> Result<()> {
        for extent in extents {
            self.counts[extent.doc as usize] += 1;
            if let Some(is_source) = self.is_source.get_mut(extent.source as usize) {
                *is_source = true;
            }
        }
        self.spool.append(cast_slice(extents))
    }
}

/// The settings of a search for repeated runs: runs of words that also start at an earlier place in the input.
#[derive(Clone, Copy)]
pub(crate) struct RunOptions<'a> {
    /// The number of words in a run, from `--spans`.
    pub length: usize,
    /// Whether to find where each repeated run came first, as `--dropped` needs.
    pub wants_sources: bool,
    /// The hashes of the runs in the documents of `--state`, in rising order. They count as having come before, but
    /// their sources cannot be found.
    pub earlier: &'a [u64],
    /// The most words that are sorted at a time: [`SEGMENT_WORDS`], or fewer in a test.
    pub segment_words: u64,
}

pub(crate) struct RunWriter<'a> {
    options: RunOptions<'a>,
    cx: &'a Context,
    starts: DocumentStarts,
    /// The number, in the whole input, of the first word of the segment (the range of up to 2³² words) that is being
    /// filled.
    segment_start: u64,
    /// The runs of the segment that is being filled, each as its hash and its first word's number within the segment.
    postings: Postings,
    first_places: FirstPlaces<'a>,
    extents: ExtentWriter,
}

/// What one thread finds in some shards of a segment's runs, once those are sorted by hash.
#[derive(Default)]
struct SortedRuns {
    /// The runs that came first in this segment. It is filled only if a later segment will need to look them up.
    firsts: Vec<Posting>,
    /// For each repeated run, its place and the place where it came first, packed into a posting, if sources are
    /// wanted. See [`RunWriter::link_later_runs`].
    links: Vec<Posting>,
}

impl<'a> RunWriter<'a> {
    pub fn new(options: RunOptions<'a>, cx: &'a Context) -> Result<Self> {
        Ok(Self {
            options,
            cx,
            starts: DocumentStarts(vec![0]),
            segment_start: 0,
            postings: new_postings(cx),
            first_places: FirstPlaces::new(options.earlier),
            extents: ExtentWriter { spool: Spool::new(cx.budget.share(8))?, counts: Vec::new(), is_source: Vec::new() },
        })
    }

    pub fn add(&mut self, RunBatch { mut runs, words, .. }: RunBatch) -> Result<()> {
        // The positions of `runs` count from this word.
        let mut origin = self.starts.words();
        for words in words {
            next_doc(self.starts.0.len() - 1)?;
            self.starts.0.push(self.starts.words() + u64::from(words));
        }
        while let end = self.segment_start + self.options.segment_words
            && self.starts.words() > end
        {
            let fitting = (end - origin) as u32;
            let mut rest = runs.split_off(runs.partition_point(|run| run.doc < fitting));
            self.postings.add(runs, (origin - self.segment_start) as u32)?;
            // The sort reports a progress of its own, after which the caller's goes on.
            let progress = self.cx.progress();
            self.sort_segment(false)?;
            if let Some(progress) = progress {
                self.cx.begin(progress.stage, progress.total);
                self.cx.advance(progress.done as usize)?;
            }
            rest.iter_mut().for_each(|run| run.doc -= fitting);
            (runs, origin, self.segment_start) = (rest, end, end);
        }
        self.postings.add(runs, (origin - self.segment_start) as u32)
    }

    pub fn finish(mut self) -> Result<LaterRuns> {
        self.sort_segment(true)?;
        let ExtentWriter { spool, counts: mut extent_ends, is_source } = self.extents;
        (1..extent_ends.len()).for_each(|doc| extent_ends[doc] += extent_ends[doc - 1]);
        let sources = (0..).zip(is_source).filter_map(|(doc, is_source)| is_source.then_some(doc)).collect();
        let RunOptions { length, wants_sources, .. } = self.options;
        let (starts, extents) = (self.starts, spool.finish_unmapped()?);
        Ok(LaterRuns { length, starts, extents, extent_ends, sources: wants_sources.then_some(sources) })
    }

    /// Sorts the runs of the segment that is being filled, adds those that have come before to `extents`, and leaves
    /// the segment empty. Unless it `is_last`, its new runs are remembered for later segments.
    fn sort_segment(&mut self, is_last: bool) -> Result<()> {
        let postings = std::mem::replace(&mut self.postings, new_postings(self.cx));
        let postings = if is_last && self.first_places.is_empty() { postings.without_singles() } else { postings };
        let mut firsts = (!is_last).then(|| Spool::new(self.cx.budget.share(16))).transpose()?;
        let documents = self.starts.0.len() - 1;
        self.extents.counts.resize(documents, 0);
        if self.options.wants_sources {
            self.extents.is_source.resize(documents, false);
            self.link_later_runs(postings, firsts.as_mut())?;
        } else {
            self.mark_later_runs(postings, firsts.as_mut())?;
        }
        if let Some(firsts) = firsts {
            self.first_places.add_segment(self.segment_start, firsts.finish()?);
        }
        Ok(())
    }

    fn words_in_segment(&self) -> u64 {
        (self.starts.words() - self.segment_start).min(self.options.segment_words)
    }

    /// Finds the repeated runs among a segment's `postings`, without their sources. It sets a bit for each word at
    /// which a repeated run starts, and reads the spans off those bits into `extents`. The other runs go to `firsts`.
    fn mark_later_runs(&mut self, postings: Postings, firsts: Option<&mut Spool>) -> Result<()> {
        let mut marks = self.cx.budget.share(4).slab::<u64>(self.words_in_segment().div_ceil(64) as usize)?;
        let bits = marks.as_atomic();
        let look_ahead = |run: &Posting| prefetch(&bits[run.doc as usize / 64]);
        let mark = |at: u32, _, _: &mut Vec<Posting>| _ = bits[at as usize / 64].fetch_or(1 << (at % 64), Relaxed);
        self.for_each_later_run(postings, firsts, look_ahead, mark, |_| Ok(()))?;

        let mut extents = Vec::new();
        for (first_word, bits) in (self.segment_start..).step_by(64).zip(marks.iter().copied()) {
            set_bits(bits).for_each(|bit| self.starts.add_run(first_word + bit as u64, None, &mut extents));
            if extents.len() >= EXTENTS_AT_ONCE {
                self.extents.append(&std::mem::take(&mut extents))?;
            }
        }
        self.extents.append(&extents)
    }

    /// Finds the repeated runs among a segment's `postings`, with their sources, and adds their spans to `extents`. The
    /// other runs go to `firsts`.
    ///
    /// A *link* from each repeated run to its source is sorted back into the order of the text. A link is a posting
    /// whose hash starts with the run's place in the segment, and ends with the upper 32 bits of the source's word
    /// number. Its `doc` is the lower 32 bits.
    fn link_later_runs(&mut self, postings: Postings, firsts: Option<&mut Spool>) -> Result<()> {
        // The sort wants its keys spread over all 64 bits.
        let shift = (self.words_in_segment().saturating_sub(1) | 1).leading_zeros();
        let link = |at: u32, source: u64, links: &mut Vec<Posting>| {
            links.push(Posting { hash: u64::from(at) << shift | source >> 32, doc: source as u32 });
        };
        let mut links = Postings::new(self.cx.budget.share(4), self.cx);
        self.for_each_later_run(postings, firsts, |_| (), link, |some| links.add(some, 0))?;

        let to_extents = |sorted: &[Posting], extents: &mut Vec<Extent>| {
            for &Posting { hash, doc } in sorted {
                self.starts.add_run(self.segment_start + (hash >> shift), Some(hash << 32 | u64::from(doc)), extents);
            }
        };
        links.into_shards(self.cx, to_extents, |extents| self.extents.append(&extents))
    }

    /// Sorts the segment's `postings` by hash, and calls `later` for each run that has come before. Its arguments are
    /// the run's place in the segment, the number of the word at which the run came first, and a buffer whose postings
    /// then go to `sink`. All other runs go to `firsts`. `look_ahead` sees each posting a little earlier, to prefetch
    /// for it.
    fn for_each_later_run(
        &self,
        postings: Postings,
        mut firsts: Option<&mut Spool>,
        look_ahead: impl Fn(&Posting) + Sync,
        later: impl Fn(u32, u64, &mut Vec<Posting>) + Sync,
        mut sink: impl FnMut(Vec<Posting>) -> Result<()> + Send,
    ) -> Result<()> {
        let (keeps_firsts, first_places, segment_start) = (firsts.is_some(), &self.first_places, self.segment_start);
        let scan = |shard: &[Posting], out: &mut SortedRuns| {
            let Some(least) = shard.first().map(|run| run.hash) else { return };
            let (mut earlier, mut hash, mut source) = (first_places.cursor(least), !least, 0);
            for (at, run) in shard.iter().enumerate() {
                shard.get(at + PREFETCH_POSTINGS).inspect(|ahead| look_ahead(ahead));
                if std::mem::replace(&mut hash, run.hash) != { run.hash } {
                    let found = earlier.find(hash);
                    source = found.unwrap_or(segment_start + u64::from(run.doc));
                    if found.is_none() {
                        out.firsts.extend(keeps_firsts.then_some(*run));
                        continue;
                    }
                }
                later(run.doc, source, &mut out.links);
            }
        };
        postings.into_shards(self.cx, scan, |sorted: SortedRuns| {
            firsts.as_mut().map_or(Ok(()), |firsts| firsts.append(cast_slice(&sorted.firsts)))?;
            sink(sorted.links)
        })
    }
}

fn new_postings(cx: &Context) -> Postings {
    Postings::new(cx.budget.share(3), cx)
}

/// A repeated span: a range of a document's words that has come before in one piece.
#[derive(Debug, PartialEq)]
pub(crate) struct LaterRun {
    pub words: Range<usize>,
    /// The document, and the index of its word, at which the span came first. None unless sources were wanted.
    pub source: Option<(Doc, usize)>,
}

pub(crate) struct LaterRuns {
    length: usize,
    starts: DocumentStarts,
    extents: Unmapped,
    /// For each document, the number of repeated spans in `extents` up to and including its own.
    extent_ends: Vec<usize>,
    /// The documents in which any repeated span came first, in rising order. None unless sources were wanted.
    sources: Option<Vec<Doc>>,
}

impl LaterRuns {
    pub fn words(&self, doc: Doc) -> usize {
        let Range { start, end } = self.starts.range(doc);
        (end - start) as usize
    }

    /// The documents in which any repeated span came first, in rising order. Empty unless sources were wanted.
    pub fn sources(&self) -> &[Doc] {
        self.sources.as_deref().unwrap_or_default()
    }

    /// The repeated spans of the document `doc`, in the order of its text. They may overlap. `buffer` is scratch space.
    pub fn of(&self, doc: Doc, buffer: &mut Vec<u8>) -> Result<Vec<LaterRun>> {
        let first = (doc as usize).checked_sub(1).map_or(0, |before| self.extent_ends[before]);
        let [start, end] = [first, self.extent_ends[doc as usize]].map(|extents| extents * size_of::<Extent>());
        let mut runs = Vec::<LaterRun>::new();
        for bytes in self.extents.read(start..end, buffer)?.chunks_exact(size_of::<Extent>()) {
            let extent: Extent = bytemuck::pod_read_unaligned(bytes);
            let (start, count) = (extent.start as usize, extent.runs as usize);
            let source = self.sources.is_some().then_some((extent.source, extent.source_start as usize));
            match runs.last_mut() {
                // The end of a shard or of a segment has divided this extent from the last.
                Some(last)
                    if last.words.end + 1 == start + self.length
                        && last.source.map(|(doc, at)| (doc, at + start - last.words.start)) == source =>
                {
                    last.words.end += count
                }
                _ => runs.push(LaterRun { words: start..start + count + self.length - 1, source }),
            }
        }
        Ok(runs)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    /// The later runs of each document, if `first_word` words without a run come before them all.
    fn later_runs(texts: &[Vec<u64>], options: RunOptions, first_word: u64, cx: &Context) -> Vec<Vec<LaterRun>> {
        let mut writer = RunWriter::new(options, cx).unwrap();
        (writer.starts.0[0], writer.segment_start) = (first_word, first_word);
        for some in texts.chunks(7) {
            let mut batch = RunBatch::default();
            for words in some {
                batch.start_document();
                batch.push_part(words, options.length).unwrap();
            }
            writer.add(batch).unwrap();
        }
        let runs = writer.finish().unwrap();
        (0..texts.len() as Doc).map(|doc| runs.of(doc, &mut Vec::new()).unwrap()).collect()
    }

    #[test]
    fn segments_of_any_size_at_any_word_number_equal_a_plain_loop() {
        let mut random = fastrand::Rng::with_seed(27);
        let vocabulary: Vec<u64> = (0..5).map(|_| random.u64(..)).collect();
        let texts: Vec<Vec<u64>> =
            (0..40).map(|_| (0..random.usize(..30)).map(|_| vocabulary[random.usize(..5)]).collect()).collect();
        let contexts = [Context::default(), Context::default().with_memory(1 << 12, std::env::temp_dir())];
        for (length, wants_sources) in [(1, true), (3, true), (3, false), (4, true)] {
            let (mut first_places, mut expected) = (HashMap::new(), Vec::new());
            for (doc, words) in (0..).zip(&texts) {
                for (start, run) in words.windows(length).enumerate() {
                    let first = *first_places.entry(run).or_insert((doc, start));
                    expected.extend((first != (doc, start)).then_some((doc, start, wants_sources.then_some(first))));
                }
            }
            let options = RunOptions { length, wants_sources, earlier: &[], segment_words: SEGMENT_WORDS };
            let whole = later_runs(&texts, options, 0, &contexts[0]);
            let each_run = (0..).zip(&whole).flat_map(|(doc, runs)| runs.iter().map(move |run| (doc, run))).flat_map(
                |(doc, LaterRun { words, source })| {
                    (0..=words.len() - length)
                        .map(move |step| (doc, words.start + step, source.map(|(doc, at)| (doc, at + step))))
                },
            );
            assert!(!expected.is_empty() && each_run.eq(expected));
            for (segment_words, first_word, cx) in [(1, 0, 0), (17, (1 << 32) - 99, 0), (64, 5 << 40, 1), (300, 0, 1)] {
                let found = later_runs(&texts, RunOptions { segment_words, ..options }, first_word, &contexts[cx]);
                assert_eq!(found, whole, "{length} {segment_words}");
            }
        }
    }
}
