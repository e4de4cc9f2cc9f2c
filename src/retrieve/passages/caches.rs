//! What the threads of a search remember for each other.

use std::ops::Range;
use std::sync::OnceLock;

use bytemuck::cast_slice;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use crate::align::WordPassage;
use crate::analysis::{Token, TokenText};
use crate::error::Result;
use crate::index::Doc;

/// A value for each document of a corpus, which is computed when it is first needed and then shared by all threads.
pub(crate) struct DocumentCache<T>(Vec<OnceLock<Box<[OnceLock<T>]>>>);

impl<T> DocumentCache<T> {
    /// The number of documents whose slots are allocated together, so that one look-up in a large corpus allocates
    /// little.
    const PAGE: usize = 128;

    pub fn new(documents: usize) -> Self {
        Self((0..documents.div_ceil(Self::PAGE)).map(|_| OnceLock::new()).collect())
    }

    #[inline]
    pub fn get_or_make(&self, doc: Doc, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let page = self.0[doc as usize / Self::PAGE].get_or_init(|| (0..Self::PAGE).map(|_| OnceLock::new()).collect());
        let slot = &page[doc as usize % Self::PAGE];
        slot.get().map_or_else(|| make().map(|made| slot.get_or_init(|| made)), Ok)
    }
}

/// The copies that were found in pairs of token sequences.
///
/// A corpus asks for many an alignment several times: a pair of documents is aligned both ways round, and each version of
/// a document meets the same boilerplate. The key is a hash of all that the aligner sees, so results do not depend on
/// what the cache holds.
pub(crate) struct AlignmentCache {
    /// The key of a pair chooses its shard. A shard is emptied whenever it exceeds `shard_bytes`.
    shards: Vec<Mutex<Alignments>>,
    shard_bytes: usize,
}

/// One shard of the [`AlignmentCache`]: `places` maps a pair's key to its range of `passages`. The passages lie in one
/// list, since millions of small and long-lived allocations would slow all other allocations.
#[derive(Default)]
struct Alignments {
    places: FxHashMap<u128, Range<usize>>,
    passages: Vec<WordPassage>,
}

impl Alignments {
    /// The memory that the shard may hold: twice that of its content, since growing collections double their capacity.
    fn bytes(&self) -> usize {
        2 * (self.places.len() * size_of::<(u128, Range<usize>)>() + size_of_val(&self.passages[..]))
    }
}

impl AlignmentCache {
    /// The number of separately locked parts of the cache, so that threads seldom wait for each other.
    const SHARDS: usize = 64;

    pub fn new(bytes: usize) -> Self {
        let shards = (0..Self::SHARDS).map(|_| Mutex::default()).collect();
        Self { shards, shard_bytes: bytes / Self::SHARDS }
    }

    /// The cached passages of `texts`, or else the result of `align`, which is then cached. `align` must give the same
    /// passages whichever text comes first. `variant` is part of the key, and must differ between functions that align
    /// in different ways. `buffer` is scratch space.
    pub(super) fn get_or_align(
        &self,
        texts: [&TokenText; 2],
        variant: u8,
        buffer: &mut Vec<u64>,
        align: impl FnOnce() -> Result<Vec<WordPassage>>,
    ) -> Result<Vec<WordPassage>> {
        let hashes = texts.map(|text| content_hash(text, buffer));
        let in_order =
            |passage: &WordPassage| if hashes[0] > hashes[1] { passage.clone().reversed() } else { passage.clone() };
        let key = xxh3_128_with_seed(cast_slice(&[hashes[0].min(hashes[1]), hashes[0].max(hashes[1])]), variant.into());
        let shard = &self.shards[key as usize % Self::SHARDS];
        if let Alignments { places, passages } = &*shard.lock()
            && let Some(known) = places.get(&key)
        {
            return Ok(passages[known.clone()].iter().map(in_order).collect());
        }
        let (passages, shard) = (align()?, &mut *shard.lock());
        if shard.bytes() >= self.shard_bytes {
            shard.places.clear();
            shard.passages.clear();
        }
        shard.places.insert(key, shard.passages.len()..shard.passages.len() + passages.len());
        shard.passages.extend(passages.iter().map(in_order));
        Ok(passages)
    }
}

/// A hash of the tokens of `text` that does not depend on where they stand in their document.
fn content_hash(text: &TokenText, buffer: &mut Vec<u64>) -> u128 {
    buffer.clear();
    for part in text.tokens.split_inclusive(|token| *token == Token::OMISSION) {
        let tokens = part.strip_suffix(&[Token::OMISSION]).unwrap_or(part);
        let place = |at: u32| u64::from(at.wrapping_sub(part[0].start));
        buffer.extend(tokens.iter().flat_map(|token| {
            [
                token.word,
                u64::from(token.stem) << 8 | u64::from(token.flags),
                place(token.start) << 32 | place(token.end),
            ]
        }));
        buffer.push(0);
    }
    xxh3_128(cast_slice(buffer))
}
