//! Finds every run of so many words that has come before.

use std::ops::Range;

use super::layout::{Layout, Position};
use super::repeats::{Lists, Repeats};
use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, Posting, Postings};

const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// The runs of some documents that a worker has read.
#[derive(Default)]
pub(crate) struct RunBatch {
    /// A hash for each word: that of the run which starts there, if one does.
    pub hashes: Vec<u64>,
    words: Vec<usize>,
}

impl RunBatch {
    /// Takes the hashes from `start` on for the words of one more document.
    pub fn end_document(&mut self, start: usize, length: usize) {
        let (words, oldest) = (&mut self.hashes[start..], BASE.wrapping_pow(length as u32));
        self.words.push(words.len());
        let Some(first) = words.get(..length) else { return };
        let mut hash = first.iter().fold(0_u64, |hash, &word| hash.wrapping_mul(BASE).wrapping_add(word));
        for at in 0..words.len() - length + 1 {
            let change = words.get(at + length).map_or(0, |next| next.wrapping_sub(words[at].wrapping_mul(oldest)));
            words[at] = hash;
            hash = hash.wrapping_mul(BASE).wrapping_add(change);
        }
    }
}

pub(crate) struct RunWriter {
    length: usize,
    layout: Layout,
    postings: Postings,
}

impl RunWriter {
    pub fn new(length: usize, cx: &Context) -> Result<Self> {
        Ok(Self { length, layout: Layout::default(), postings: Postings::new(cx.budget.share(3))? })
    }

    pub fn add(&mut self, batch: &RunBatch) -> Result<()> {
        let mut rest = &batch.hashes[..];
        for &words in &batch.words {
            let (start, own) = (self.layout.words() as Position, rest.split_off(..words).unwrap_or_default());
            self.layout.push(words)?;
            let runs = own[..(words + 1).saturating_sub(self.length)].iter().zip(start..);
            self.postings.extend(runs.map(|(&hash, doc)| Posting { hash, doc }))?;
        }
        Ok(())
    }

    /// Without `sources`, it is not known where each run came first.
    pub fn finish(self, sources: bool, cx: &Context) -> Result<LaterRuns> {
        let Self { length, layout, postings } = self;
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
        let later = |shard: &[Posting], later: &mut Vec<Position>| {
            later.extend(shard.windows(2).filter(|two| two[0].hash == two[1].hash).map(|two| two[1].doc));
        };
        postings.into_shards(cx, later, |later| {
            later.into_iter().for_each(|at| starts[at as usize / 64] |= 1 << (at % 64));
            Ok(())
        })?;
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
    pub fn tasks(&self) -> impl Iterator<Item = Range<Doc>> + Send {
        self.layout.tasks(0..self.layout.documents() as Doc)
    }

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
