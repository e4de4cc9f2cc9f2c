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

/// The most occurrences in the corpus that a seed (a short phrase of the query) may have to count as *rare*, and so
/// have each occurrence followed. A seed with more is *common*, and is only sampled.
const MAX_PLACES: u64 = 32;
/// With `--ocr`, a seed (a run of the query's letters) with more occurrences in the corpus than this is lengthened by a
/// letter, again and again up to its greatest length.
const MAX_LETTER_PLACES: u64 = 16;
/// With `--ocr`, a seed (a run of the query's letters) with more occurrences than this is tried at its greatest length
/// first, since it may be common at every length. This saves time, and changes no result.
const MANY_LETTER_PLACES: u64 = 256;
/// How fast a hit's weight falls with the number of its seed's occurrences in the corpus: `weight = 1 - WEIGHT_SLOPE *
/// ln(occurrences)`. That is about a half for 32 occurrences.
const WEIGHT_SLOPE: f32 = 0.15;
/// A seed also counts as common, and is only sampled, if random text with the corpus's size and word frequencies would
/// be expected to have it more often than this. Otherwise the chance hits of a text with few different words, such as a
/// table of numbers, would grow with the corpus.
const MAX_CHANCE_PLACES: f32 = 0.04;
/// The number of words that is added to the size of the corpus for the estimate of [`MAX_CHANCE_PLACES`], so that in a
/// corpus of a few short texts no seed seems likely by chance.
const UNSEEN_WORDS: u64 = 20_000;
/// The number of orders in which the three words of a seed can stand. All of those orders have the same hash.
const SEED_ORDERS: f32 = 6.0;
/// A seed's occurrences in one document are left out if there are more than this many, since they then say nothing
/// about where a passage lies in that document.
const MAX_PLACES_IN_A_DOCUMENT: usize = 4;
/// The number of documents whose occurrences of a common seed are read as a sample, in place of all its occurrences.
const SAMPLE: usize = 2;
/// What an occurrence of a common seed adds to the score of a chain, once a sample has shown that the seed belongs to a
/// much copied text. It is half the weight of a seed with 32 occurrences.
const EXPANDED_WEIGHT: f32 = 0.24;
/// The number of seeds that are looked up together. It bounds the memory that a very long query takes.
const SEEDS_A_BATCH: usize = 4096;

/// A place at which a document has a seed of the query: the document, and an anchor with the seed's word in the query
/// and in the document.
pub(super) type SeedHit = (Doc, Anchor);

/// A seed (a short phrase) of the query that some other document has too: its word in the query, its hash, and the
/// number of its occurrences in the corpus.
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
    /// If the product of the corpus frequencies of a seed's words exceeds this, the seed is [likely by
    /// chance](Self::is_likely_by_chance).
    likely_product: f32,
    cache: HolderCache,
    buffers: PositionBuffers,
    /// The last query's seeds that other documents have too, in the order of the query.
    found: Vec<FoundSeed>,
    pub hits: Vec<SeedHit>,
    pub samples: Vec<SeedHit>,
    /// For each seed of the current batch, and within that for each segment, the range of the segment's seed table that
    /// holds the seed's occurrences.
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

    /// Looks up every seed of `query`. Fills `hits` with all occurrences of the rare seeds, and `samples` with the
    /// first few occurrences of the common ones. `served` marks the words that are paired with enough documents
    /// already, and need no sample.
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

    /// Whether the seed made of the last three content words of `tokens` consists of words so frequent that the corpus
    /// might well have it by chance. See [`MAX_CHANCE_PLACES`].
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

    /// With `--ocr`, makes a common seed of letters rarer by comparing more of its letters. `seed` is its index in the
    /// last look-up, and `longer` the possible lengths, in rising numbers of leading bits of its `hash`. The first
    /// length with at most [`MAX_LETTER_PLACES`] occurrences is taken, or else the longest.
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

    /// Replaces `self.places` by the first `most` occurrences, in the order of the corpus, of the seed with the index
    /// `seed` in the last look-up.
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

    /// Whether over half of the seeds that were found in the range `words` of the query are common: too frequent to
    /// have had all their occurrences followed.
    pub fn is_mostly_common(&self, words: &Range<usize>) -> bool {
        let seeds = &self.found[self.seeds_in(words)];
        2 * seeds.iter().filter(|seed| seed.is_common).count() > seeds.len()
    }

    /// Follows the common seeds in the range `words` of the query in full: for each, adds to `hits` its occurrences in
    /// up to `limit` documents, chosen by the order of `partners`. Returns an estimate of the number of documents that
    /// have this text: the median, over its seeds, of the documents with the seed.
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

/// Adds to `hits` the `places` at which the corpus has the seed that stands at `word` of the query, each with `weight`.
/// It takes the first `most` documents, and leaves out the query's `own` document and any document that has the seed
/// very often.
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
