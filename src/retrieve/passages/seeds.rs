//! Looks a query's seeds up, to find the copies that are too much edited or misread to share a whole run.
//!
//! Every place of a rare seed is a *hit*. A common seed is mostly a stock phrase, but it may belong to a text that very
//! many documents have. So only its first places are read, as a *sample*. If the query turns out to be a copy of a
//! sampled document, the seeds of that passage are *expanded*: their holders are chosen as those of a run are.

use std::ops::Range;
use std::rc::Rc;

use super::holders::{HolderCache, Holders, Partners, ShiftedHolders};
use super::plan::Query;
use crate::align::Anchor;
use crate::analysis::Token;
use crate::corpus::Corpus;
use crate::error::Result;
use crate::index::{Doc, PositionBuffers, SEED_WORDS, SeedKind, for_each_seed};
use crate::retrieve::phrases::{PhraseFinder, Place};

/// The most places in the corpus that a seed may have to count as *rare*. A seed with more places is *common*.
const MAX_PLACES: u64 = 32;
/// A seed of letters with more places than this is lengthened by a letter, for as long as it can be.
const MAX_LETTER_PLACES: u64 = 16;
/// From this many places on, a seed of letters is tried at its full length first. It saves time, and changes no result.
const MANY_LETTER_PLACES: u64 = 256;
/// A hit weighs `1 - WEIGHT_SLOPE * ln(places)`, which is about a half for the commonest of the rare seeds.
const WEIGHT_SLOPE: f32 = 0.15;
/// A seed is common too if random text with the corpus's word frequencies would have it more often than this. Otherwise
/// the chance hits of a text with few different words, such as a table of numbers, would grow with the corpus.
const MAX_CHANCE_PLACES: f32 = 0.04;
/// The number of words that is added to the size of the corpus for the estimate of [`MAX_CHANCE_PLACES`], so that in a
/// corpus of a few short texts no seed seems likely by chance.
const UNSEEN_WORDS: u64 = 20_000;
/// The number of orders in which the three words of a seed can stand. All of those orders have the same hash.
const SEED_ORDERS: f32 = 6.0;
/// A seed with more places than this in one document says nothing about where a passage lies in that document.
const MAX_PLACES_IN_A_DOCUMENT: usize = 4;
/// The number of documents whose places are read as the sample of a common seed.
const SAMPLE: usize = 2;
/// The weight of a hit of an expanded seed: half of that of a seed with 32 places.
const EXPANDED_WEIGHT: f32 = 0.24;
/// The number of seeds that are looked up together. It bounds the memory that a very long query takes.
const SEEDS_A_BATCH: usize = 4096;

/// A place at which a document has a seed of the query: the document, and an anchor with the seed's word in the query
/// and in the document.
pub(super) type SeedHit = (Doc, Anchor);

/// A seed of the query that some other document has too.
struct FoundSeed {
    word: u32,
    hash: u64,
    places: u64,
    is_common: bool,
}

/// Looks up the seeds of one query after another, and holds the results for the last query. Each thread has its own.
pub(super) struct SeedFinder<'a> {
    corpus: &'a Corpus,
    kind: SeedKind,
    /// The product of its words' frequencies from which a seed is [likely by chance](Self::is_likely_by_chance).
    likely_product: f32,
    cache: HolderCache,
    buffers: PositionBuffers,
    /// In the order of the query.
    found: Vec<FoundSeed>,
    pub hits: Vec<SeedHit>,
    pub samples: Vec<SeedHit>,
    /// For each seed of a batch and each segment, the seed's entries.
    entries: Vec<Range<u64>>,
    positions: Vec<u32>,
    places: Vec<Place>,
}

impl<'a> SeedFinder<'a> {
    pub fn new(corpus: &'a Corpus, kind: SeedKind, cache_bytes: usize) -> Self {
        let (buffers, found, hits, samples, entries, positions, places) = Default::default();
        Self {
            corpus,
            kind,
            likely_product: MAX_CHANCE_PLACES * ((corpus.words() + UNSEEN_WORDS) as f32).powi(2) / SEED_ORDERS,
            cache: HolderCache::new(cache_bytes),
            buffers,
            found,
            hits,
            samples,
            entries,
            positions,
            places,
        }
    }

    /// Finds the hits and the samples of `query`. Words that are `served` have enough partners, and need no sample.
    pub fn find(&mut self, query: &Query, phrases: &PhraseFinder, served: &[bool]) -> Result<()> {
        self.found.clear();
        self.hits.clear();
        self.samples.clear();
        let mut seeds = Vec::new();
        for_each_seed(query.text, self.kind, |word, hash| seeds.push((word as u32, hash)));
        let mut prefixes = self.kind.prefix_bits();
        let (shortest, longer) = (prefixes.next().unwrap_or(u8::MAX), Vec::from_iter(prefixes));
        for batch in seeds.chunks(SEEDS_A_BATCH) {
            self.look_up(&Vec::from_iter(batch.iter().map(|seed| seed.1)), shortest)?;
            for (at, &(word, hash)) in batch.iter().enumerate() {
                self.lengthen(at, hash, &longer)?;
                let places = self.count(at);
                if places <= query.doc.is_some().into() {
                    continue;
                }
                let is_common =
                    places > MAX_PLACES || self.is_likely_by_chance(&query.text.tokens[..=word as usize], phrases);
                if !is_common {
                    self.read_places(at, usize::MAX)?;
                    let weight = 1.0 - WEIGHT_SLOPE * (places as f32).ln();
                    add_hits(&self.places, query.doc, word, weight, usize::MAX, &mut self.hits);
                } else if !served[word as usize] {
                    self.read_places(at, SAMPLE + 1)?;
                    add_hits(&self.places, query.doc, word, 1.0, SAMPLE, &mut self.samples);
                }
                self.found.push(FoundSeed { word, hash, places, is_common });
            }
        }
        self.found.sort_by_key(|seed| seed.word);
        Ok(())
    }

    /// Whether the seed of words that ends `tokens` would be in the corpus even if words were drawn at random.
    fn is_likely_by_chance(&self, tokens: &[Token], phrases: &PhraseFinder) -> bool {
        let words = tokens.iter().enumerate().rev().filter(|(_, token)| !token.is_stop()).take(SEED_WORDS);
        // Without spaces a term is two characters, whose frequency is not known.
        let frequency = |(word, token): (usize, &Token)| {
            if token.flags & Token::UNSPACED == 0 { phrases.frequency(word) as f32 } else { 0.0 }
        };
        self.kind == SeedKind::Words && words.map(frequency).product::<f32>() > self.likely_product
    }

    fn look_up(&mut self, hashes: &[u64], prefix_bits: u8) -> Result<()> {
        let segments = self.corpus.positions.len();
        self.entries.resize(hashes.len() * segments, 0..0);
        self.corpus.positions.iter().enumerate().try_for_each(|(number, (_, segment))| {
            segment.find_seeds(hashes, prefix_bits, &mut self.buffers, |at, found| {
                self.entries[at * segments + number] = found
            })
        })
    }

    fn entries_of(&self, seed: usize) -> &[Range<u64>] {
        &self.entries[seed * self.corpus.positions.len()..][..self.corpus.positions.len()]
    }

    /// The number of places in the corpus of the seed with the index `seed` in the last look-up.
    fn count(&self, seed: usize) -> u64 {
        self.entries_of(seed).iter().map(|entries| entries.end - entries.start).sum()
    }

    /// Narrows a seed of the last look-up to the first of the `longer` prefixes of its `hash` that has few enough places,
    /// or else to the longest.
    fn lengthen(&mut self, seed: usize, hash: u64, longer: &[u8]) -> Result<()> {
        let Some(&longest) = longer.last().filter(|_| self.count(seed) > MAX_LETTER_PLACES) else { return Ok(()) };
        // In a much copied text no length is rare, which a look at the longest settles.
        if self.count(seed) > MANY_LETTER_PLACES {
            let shortest = self.entries_of(seed).to_vec();
            self.narrow(seed, hash, longest)?;
            if self.count(seed) > MAX_LETTER_PLACES {
                return Ok(());
            }
            self.entries[seed * shortest.len()..][..shortest.len()].clone_from_slice(&shortest);
        }
        for &bits in longer {
            if self.count(seed) > MAX_LETTER_PLACES {
                self.narrow(seed, hash, bits)?;
            }
        }
        Ok(())
    }

    /// Narrows the entries of a seed of the last look-up to those that share the first `prefix_bits` of its `hash`.
    fn narrow(&mut self, seed: usize, hash: u64, prefix_bits: u8) -> Result<()> {
        let entries = &mut self.entries[seed * self.corpus.positions.len()..];
        for ((_, segment), entries) in self.corpus.positions.iter().zip(entries) {
            *entries = segment.narrow_seeds(entries.clone(), hash, prefix_bits, &mut self.buffers)?;
        }
        Ok(())
    }

    /// Reads the first `most` places of a seed of the last look-up, in the order of the corpus.
    fn read_places(&mut self, seed: usize, most: usize) -> Result<()> {
        self.places.clear();
        for (number, (first, segment)) in self.corpus.positions.iter().enumerate() {
            let Range { start, end } = self.entries_of(seed)[number];
            let wanted = start..end.min(start.saturating_add((most - self.places.len()) as u64));
            if wanted.is_empty() {
                continue;
            }
            self.positions.clear();
            segment.seed_positions(wanted, &mut self.positions, &mut self.buffers)?;
            self.positions.sort_unstable();
            for &position in &self.positions {
                let (doc, word) = segment.locate(position, &mut self.buffers)?;
                self.places.push((first + doc, word));
            }
        }
        Ok(())
    }

    fn seeds_in(&self, words: &Range<usize>) -> Range<usize> {
        let [first, end] =
            [words.start, words.end].map(|word| self.found.partition_point(|seed| (seed.word as usize) < word));
        first..end
    }

    /// Whether most of the seeds that were found in these `words` of the query are common.
    pub fn is_mostly_common(&self, words: &Range<usize>) -> bool {
        let seeds = &self.found[self.seeds_in(words)];
        2 * seeds.iter().filter(|seed| seed.is_common).count() > seeds.len()
    }

    /// Adds hits for up to `limit` holders of each common seed in these `words` of the query. Returns how many documents
    /// have the text, which is taken to be the median of its seeds' holders.
    pub fn expand(
        &mut self,
        words: &Range<usize>,
        query: &Query,
        partners: &impl Partners,
        limit: usize,
    ) -> Result<usize> {
        let mut counts = Vec::new();
        for at in self.seeds_in(words) {
            let FoundSeed { word, hash, places, is_common } = self.found[at];
            if !is_common {
                counts.push(places as usize);
                continue;
            }
            let holders = match self.cache.get(hash) {
                Some(known) => known.holders,
                None => {
                    self.look_up(&[hash], u8::MAX).and_then(|()| self.read_places(0, usize::MAX))?;
                    let holders = Rc::new(Holders::new(&self.places, partners)?);
                    self.cache.insert(hash, ShiftedHolders { holders, shift: 0 }).holders
                }
            };
            counts.push(holders.len());
            holders.choose(partners, query.doc, limit, |doc, places| {
                let places = places.iter().filter(|_| places.len() <= MAX_PLACES_IN_A_DOCUMENT);
                self.hits.extend(places.map(|&theirs| (doc, Anchor { at: [word, theirs], weight: EXPANDED_WEIGHT })));
            })?;
        }
        counts.sort_unstable();
        Ok(counts.get(counts.len().saturating_sub(1) / 2).copied().unwrap_or(0))
    }
}

/// Adds the `places` of the seed at `word` of the query, in up to `most` documents besides the query's `own`.
#[inline]
pub(super) fn add_hits(
    places: &[Place],
    own: Option<Doc>,
    word: u32,
    weight: f32,
    most: usize,
    hits: &mut Vec<SeedHit>,
) {
    let by_document = places.chunk_by(|a, b| a.0 == b.0);
    let wanted = by_document.filter(|places| Some(places[0].0) != own && places.len() <= MAX_PLACES_IN_A_DOCUMENT);
    hits.extend(wanted.take(most).flatten().map(|&(doc, theirs)| (doc, Anchor { at: [word, theirs], weight })));
}
