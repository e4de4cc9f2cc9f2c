//! The seeds of a corpus: short pieces of text that two documents have.
//!
//! Every run of so many words is one, which keeps the promise that none is missed. Loose seeds,
//! three content words or a few letters, find edited text, and count only where they are rare.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::layout::{Layout, Position};
use super::repeats::{Lists, Repeats};
use super::store::{TokenBatch, TokenStore, TokenWriter};
use crate::align::{TokenText, for_each_run};
use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, Posting, Postings};
use crate::parallel::{self, emit_if_full};

/// Set in the hashes of loose seeds, and clear in those of runs.
const LOOSE: u64 = 1 << 31;
/// The tag of a run's link. That of a loose seed is its number of places, or as many as a tag can hold.
pub(super) const RUN_TAG: u8 = 0;
const MIX: u64 = 0x9e37_79b9_7f4a_7c15;

/// A seed of letters has this many, and up to as many again until it is rare.
const LETTERS: u32 = 6;
const LETTER_BITS: u32 = 5;

/// The most places of a loose seed: of words, of letters, and of twice as many letters.
const MAX_WORD_PLACES: usize = 32;
const MAX_LETTER_PLACES: usize = 16;
const MAX_LONG_PLACES: usize = 255;

/// How many documents stand for all that have a seed, with [`Partners::Few`].
const REPRESENTATIVES: usize = 8;

/// Which documents each is to be compared with.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Partners {
    /// The documents from this one on are queries, and those before it the collection.
    Collection(Doc),
    Later,
    Others,
    /// A few of those that come before it in a shuffled order: enough to connect all copies of a text.
    Few,
}

pub(crate) struct Seeds {
    pub(super) repeats: Repeats,
    pub min_run: usize,
    pub(super) partners: Partners,
    /// The most documents that have one run, and a place of that run.
    pub commonest: (usize, Doc, usize),
}

impl Seeds {
    pub fn find(store: &TokenStore, min_run: usize, partners: Partners, cx: &Context) -> Result<Self> {
        let postings = hashes(store, cx, |text, mut add| {
            let length = if partners == Partners::Few { min_run } else { run_length(text, min_run) };
            for_each_run(&text.tokens, length, |at, hash| add.push(at, hash & !LOOSE));
            if store.has_letters() { letter_seeds(text, add) } else { word_seeds(text, add) }
        })?;
        let (layout, commonest) = (&store.layout, AtomicU64::new(0));
        let linker = Linker { layout, partners };
        let link = |shard: &[Posting], lists: &mut Lists| {
            let prefix = |posting: &Posting| {
                posting.hash >> if store.has_letters() && posting.hash & LOOSE != 0 { 31 } else { 0 }
            };
            for group in shard.chunk_by(|a, b| prefix(a) == prefix(b)).filter(|group| group.len() > 1) {
                if group[0].hash & LOOSE == 0 {
                    if group.len() as u64 >= commonest.load(Relaxed) >> 32 {
                        let documents = linker.by_document(group).count() as u64;
                        commonest.fetch_max(documents << 32 | u64::from(!group[0].doc), Relaxed);
                    }
                    linker.link(group, RUN_TAG, lists);
                } else if store.has_letters() {
                    linker.link_letters(group, 0, lists);
                } else {
                    linker.link_if_rare(group, MAX_WORD_PLACES, lists);
                }
            }
        };
        let repeats = Repeats::find(postings.without_singles(), layout, link, cx)?;
        let commonest = match commonest.into_inner() {
            0 => (0, 0, 0),
            most => {
                let (at, doc) = (!(most as Position), layout.doc(!(most as Position)));
                ((most >> 32) as usize, doc, (at - layout.start(doc)) as usize)
            }
        };
        Ok(Self { repeats, min_run, partners, commonest })
    }
}

/// A text that is shorter than a run is one run, since two whole texts with the same words are a passage.
fn run_length(text: &TokenText, min_run: usize) -> usize {
    min_run.min(text.tokens.len())
}

/// The same texts, in which the runs of more than `most` of the first `collection` documents are ignored.
pub(crate) fn without_widespread(
    store: TokenStore,
    min_run: usize,
    most: usize,
    collection: Doc,
    cx: &Context,
) -> Result<TokenStore> {
    let postings = hashes(&store, cx, |text, mut add| {
        for_each_run(&text.tokens, run_length(text, min_run), |at, hash| add.push(at, hash))
    })?;
    let linker = Linker { layout: &store.layout, partners: Partners::Collection(collection) };
    let link = |shard: &[Posting], lists: &mut Lists| {
        for group in shard.chunk_by(|a, b| a.hash == b.hash) {
            if group.len() > most && linker.by_document(linker.searched(group)).count() > most {
                let first = lists.add(std::iter::once(group[0].doc));
                group.iter().for_each(|posting| lists.link(posting.doc, first.clone(), RUN_TAG));
            }
        }
    };
    let repeats = Repeats::find(postings, &store.layout, link, cx)?;
    let mut writer = TokenWriter::new(&cx.budget)?;
    let mark = |(text, buffer): &mut (TokenText, Vec<u8>), doc, batch: &mut TokenBatch| {
        store.read_whole(doc, text, buffer)?;
        for link in repeats.links(doc, buffer)? {
            let start = (link.at - store.layout.start(doc)) as usize;
            text.ignore(start..start + run_length(text, min_run));
        }
        batch.push(text);
        Ok(())
    };
    for_each_document(&store, cx, mark, |batch| writer.add(batch))?;
    writer.finish()
}

fn for_each_document<B: parallel::Batch>(
    store: &TokenStore,
    cx: &Context,
    work: impl Fn(&mut (TokenText, Vec<u8>), Doc, &mut B) -> Result<()> + Sync,
    sink: impl FnMut(B) -> Result<()> + Send,
) -> Result<()> {
    cx.begin("seeding", Some(store.layout.documents() as u64));
    let tasks = store.layout.tasks(0..store.layout.documents() as Doc);
    let work = |buffers: &mut _, docs: std::ops::Range<Doc>, emit: parallel::Emit<B>| {
        let mut batch = B::default();
        for doc in docs {
            work(buffers, doc, &mut batch).and_then(|()| cx.advance(1))?;
            emit_if_full(&mut batch, emit)?;
        }
        emit(batch)
    };
    parallel::ordered(cx, tasks, Default::default, work, sink)
}

/// Takes the hashes of one document.
struct Hashes<'a> {
    start: Position,
    postings: &'a mut Vec<Posting>,
}

impl Hashes<'_> {
    #[inline]
    fn push(&mut self, word: usize, hash: u64) {
        self.postings.push(Posting { hash, doc: self.start + word as Position });
    }
}

fn hashes(store: &TokenStore, cx: &Context, of_text: impl Fn(&TokenText, Hashes) + Sync) -> Result<Postings> {
    let mut all = Postings::new(cx.budget.share(4), cx);
    let work = |(text, buffer): &mut (TokenText, Vec<u8>), doc, postings: &mut Vec<Posting>| {
        store.read_whole(doc, text, buffer)?;
        of_text(text, Hashes { start: store.layout.start(doc), postings });
        Ok(())
    };
    for_each_document(store, cx, work, |postings| all.add(postings, 0))?;
    Ok(all)
}

/// Three content words in a row, in any order.
fn word_seeds(text: &TokenText, mut hashes: Hashes) {
    let (mut recent, mut streak) = ([0_u64; 3], 0);
    for (at, token) in text.tokens.iter().enumerate().filter(|(_, token)| !token.is_stop()) {
        recent = [recent[1], recent[2], u64::from(token.term).wrapping_mul(MIX).rotate_left(29)];
        streak = if token.is_ignored() { 0 } else { streak + 1 };
        if streak >= recent.len() {
            hashes.push(at, recent.into_iter().fold(0, u64::wrapping_add).wrapping_mul(MIX) | LOOSE);
        }
    }
}

/// The hash of a seed's first letters leads, and the letters after them follow as they are. So
/// among sorted hashes, those that agree in more letters stand together.
fn letter_seeds(text: &TokenText, mut hashes: Hashes) {
    const BITS: u32 = LETTERS * LETTER_BITS;
    let (mut recent, mut streak) = (0_u64, 0);
    for (at, (token, letters)) in text.tokens.iter().zip(&text.letters).enumerate().rev() {
        for &letter in letters.iter().rev().filter(|&&letter| letter != 0) {
            recent = recent >> LETTER_BITS | u64::from(letter % 32) << (2 * BITS - LETTER_BITS);
            streak = if token.is_ignored() { 0 } else { streak + 1 };
            if streak >= LETTERS {
                let first = ((recent >> BITS) as u32).wrapping_mul((MIX >> 32) as u32);
                hashes.push(at, u64::from(first) << 32 | LOOSE | recent & ((1 << BITS) - 1));
            }
        }
    }
}

/// Links the places of one seed to each other.
struct Linker<'a> {
    layout: &'a Layout,
    partners: Partners,
}

impl Linker<'_> {
    fn by_document<'g>(&self, group: &'g [Posting]) -> impl Iterator<Item = &'g [Posting]> {
        group.chunk_by(|a, b| self.layout.doc(a.doc) == self.layout.doc(b.doc))
    }

    fn is_searched(&self, posting: &Posting) -> bool {
        !matches!(self.partners, Partners::Collection(end) if posting.doc >= self.layout.start(end))
    }

    /// The places that queries are to find.
    fn searched<'g>(&self, group: &'g [Posting]) -> &'g [Posting] {
        &group[..group.partition_point(|posting| self.is_searched(posting))]
    }

    fn link_letters(&self, group: &[Posting], added: u32, lists: &mut Lists) {
        let most = match self.partners {
            _ if added < LETTERS => MAX_LETTER_PLACES,
            Partners::Few => usize::MAX,
            _ => MAX_LONG_PLACES,
        };
        if group.iter().filter(|posting| self.is_searched(posting)).nth(most).is_none() {
            let mut group = group.to_vec();
            group.sort_unstable_by_key(|posting| posting.doc);
            self.link_if_rare(&group, most, lists);
        } else if added < LETTERS {
            let prefix = |posting: &Posting| posting.hash >> ((LETTERS - added - 1) * LETTER_BITS);
            let longer = group.chunk_by(|a, b| prefix(a) == prefix(b)).filter(|group| group.len() > 1);
            longer.for_each(|group| self.link_letters(group, added + 1, lists));
        }
    }

    fn link_if_rare(&self, group: &[Posting], most: usize, lists: &mut Lists) {
        let places = self.searched(group).len();
        if places <= most {
            self.link(group, places.clamp(1, u8::MAX.into()) as u8, lists);
        }
    }

    /// `group` is in the order of positions.
    fn link(&self, group: &[Posting], tag: u8, lists: &mut Lists) {
        let first = self.by_document(group).next().unwrap_or_default().len();
        if first == group.len() {
            return;
        }
        match self.partners {
            Partners::Collection(_) => {
                let (searched, queries) = group.split_at(self.searched(group).len());
                if !queries.is_empty() {
                    let list = lists.add(positions(searched));
                    queries.iter().for_each(|query| lists.link(query.doc, list.clone(), tag));
                }
            }
            Partners::Others => {
                let list = lists.add(positions(group));
                group.iter().for_each(|posting| lists.link(posting.doc, list.clone(), tag));
            }
            Partners::Later => {
                let (end, mut later) = (lists.add(positions(&group[first..])).end, group.len());
                for own in self.by_document(group) {
                    later -= own.len();
                    own.iter().for_each(|posting| lists.link(posting.doc, end - later..end, tag));
                }
            }
            Partners::Few => {
                let mut documents: Vec<_> = self.by_document(group).collect();
                documents.sort_unstable_by_key(|own| shuffled_rank(self.layout.doc(own[0].doc)));
                let mut list = lists.add(std::iter::empty());
                for (rank, own) in documents.iter().enumerate() {
                    own.iter().for_each(|posting| lists.link(posting.doc, list.clone(), tag));
                    if rank < REPRESENTATIVES.min(documents.len() - 1) {
                        list.end = lists.add(positions(own)).end;
                    }
                }
            }
        }
    }
}

fn positions(group: &[Posting]) -> impl Iterator<Item = Position> {
    group.iter().map(|posting| posting.doc)
}

pub(super) fn shuffled_rank(doc: Doc) -> u64 {
    u64::from(doc).wrapping_mul(MIX)
}
