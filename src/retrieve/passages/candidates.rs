//! Gathers a query's runs and hits by document, and keeps those that are worth aligning.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::runs::SharedRun;
use super::seeds::Hit;
use crate::align::{Anchor, GapCosts, chains};
use crate::analysis::{Token, TokenText};
use crate::corpus::Corpus;
use crate::error::Result;
use crate::index::{Doc, PositionBuffers};
use crate::record::{merged, total_length};
use crate::retrieve::phrases::PhraseFinder;

/// When hits are evidence enough. A hit weighs 1 if its seed has one place, and less if the seed has more.
#[derive(Clone, Copy)]
pub(super) struct ChainRule {
    costs: GapCosts,
    /// The least score of a chain of hits.
    least: f32,
    /// A chain that weighs less is kept only if [`MIN_NEARBY_TERMS`] terms agree within [`NEARBY_WORDS`] of a hit.
    sure: f32,
    /// The least sum of the rarities of the very words that agree there, in nats. It is tested before the terms are,
    /// since it needs no tokens.
    nearby_rarity: f32,
}

impl ChainRule {
    /// For summaries, which share only scattered words: one seed with up to 14 places is enough.
    pub const FAINT: Self = Self {
        costs: GapCosts { forward: 100, back: 100, open: 0.0, skip: 0.002, shift: 0.002 },
        least: 0.6,
        sure: 3.0,
        nearby_rarity: 0.0,
    };
    /// For any copy, however loosely it follows its source. Against [`FAINT`](Self::FAINT), it halves the time on press
    /// releases, and costs a quarter of a point of recall on the PAN corpus.
    pub const LOOSE: Self = Self { least: 0.85, nearby_rarity: 24.0, ..Self::FAINT };
    /// For a reprint.
    pub const CLOSE: Self = Self {
        costs: GapCosts { forward: 24, back: 0, open: 0.0, skip: 0.05, shift: 0.1 },
        least: 6.0,
        sure: 0.0,
        nearby_rarity: 0.0,
    };
    /// For the samples of common seeds of words.
    pub const SAMPLED: Self = Self { least: 3.5, ..Self::CLOSE };
    /// For seeds of letters.
    pub const LETTERS: Self = Self {
        costs: GapCosts { forward: 50, back: 0, open: 0.0, skip: 0.01, shift: 0.08 },
        least: 2.2,
        ..Self::CLOSE
    };
    /// For the samples of common seeds of letters, of which each word has several.
    pub const SAMPLED_LETTERS: Self = Self { least: 6.0, ..Self::LETTERS };

    /// Whether `hits` weigh enough to hold a chain.
    pub fn may_hold(&self, hits: &[Anchor]) -> bool {
        hits.iter().map(|hit| hit.weight).sum::<f32>() >= self.least
    }
}

/// The distinct terms that must agree around a hit of a weak chain.
const MIN_NEARBY_TERMS: u32 = 6;
/// The inverse frequency of a word that says nothing, in nats: one word in 150. A word's *rarity* is
/// `max(ln(words of the corpus / its occurrences) - COMMON_RARITY, MIN_WORD_RARITY)`.
const COMMON_RARITY: f32 = 5.0;
/// The least rarity of a word, in nats.
const MIN_WORD_RARITY: f32 = 1.5;
/// Frequencies are reckoned as if the corpus had this many more words, since a small corpus cannot show a word to be rare.
const UNSEEN_WORDS: u64 = 1_000_000;
/// The words on each side of a weak chain's hit in which agreeing terms are counted.
const NEARBY_WORDS: usize = 25;

/// A document that may share passages with the query, and the words of both that are worth a closer look.
pub(crate) struct Candidate {
    pub doc: Doc,
    pub(super) runs: Vec<SharedRun>,
    /// Chained hits outside the runs.
    pub(super) anchors: Vec<Anchor>,
}

impl Candidate {
    /// The words of one side within `reach` of a run or a hit, as ordered ranges that do not touch. That side's text
    /// has `len` words.
    pub(super) fn windows(&self, side: usize, reach: usize, len: usize) -> Vec<Range<usize>> {
        let hits = self.anchors.iter().map(|anchor| anchor.at[side] as usize).map(|word| word..word + 1);
        let words = self.runs.iter().map(|run| run.words(side)).chain(hits);
        merged(words.map(|words| words.start.saturating_sub(reach)..len.min(words.end + reach)))
    }

    /// About how many words the document shares with the query.
    pub(super) fn shared_words(&self) -> usize {
        total_length(&merged(self.runs.iter().map(|run| run.words(0)))) + self.anchors.len()
    }
}

/// A query's tokens, and the finder that knows its words.
pub(super) type QueryWords<'a> = (&'a TokenText, &'a PhraseFinder<'a>);

/// One thread's buffers.
pub(super) struct CandidateMaker<'a> {
    corpus: &'a Corpus,
    buffers: PositionBuffers,
    nearby: TokenText,
    /// A bit for each word number of a segment. All are clear between calls.
    word_bits: Vec<u64>,
    /// The logarithm of the number of words that frequencies are reckoned by.
    log_of_words: f32,
}

impl<'a> CandidateMaker<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        let log_of_words = ((corpus.words() + UNSEEN_WORDS) as f32).ln();
        Self {
            corpus,
            buffers: PositionBuffers::default(),
            nearby: TokenText::default(),
            word_bits: Vec::new(),
            log_of_words,
        }
    }

    /// In the order of the documents.
    pub fn candidates(
        &mut self,
        query: QueryWords,
        runs: &mut [SharedRun],
        hits: &[Hit],
        rule: ChainRule,
    ) -> Result<Vec<Candidate>> {
        let mut candidates: Vec<_> = joined_runs(runs)
            .chunk_by(|a, b| a.doc == b.doc)
            .map(|runs| Candidate { doc: runs[0].doc, runs: runs.into(), anchors: Vec::new() })
            .collect();
        let mut weights = FxHashMap::<Doc, f32>::with_capacity_and_hasher(
            hits.len().min(self.corpus.documents()),
            Default::default(),
        );
        hits.iter().for_each(|(doc, anchor)| *weights.entry(*doc).or_default() += anchor.weight);
        let mut hits: Vec<_> = hits.iter().filter(|hit| weights[&hit.0] >= rule.least).copied().collect();
        hits.sort_unstable_by(|a, b| (a.0, a.1.at).cmp(&(b.0, b.1.at)).then(b.1.weight.total_cmp(&a.1.weight)));
        hits.dedup_by_key(|hit| (hit.0, hit.1.at));

        let with_runs = candidates.len();
        for hits in hits.chunk_by(|a, b| a.0 == b.0) {
            let doc = hits[0].0;
            let known = candidates[..with_runs].binary_search_by_key(&doc, |candidate| candidate.doc).ok();
            let in_runs = known.map_or(Vec::new(), |at| merged(candidates[at].runs.iter().map(|run| run.words(0))));
            let is_outside = |anchor: &Anchor| {
                let next = in_runs.get(in_runs.partition_point(|words| words.end <= anchor.at[0] as usize));
                next.is_none_or(|words| words.start > anchor.at[0] as usize)
            };
            let mut anchors = Vec::new();
            for chain in
                chains(&Vec::from_iter(hits.iter().map(|hit| hit.1).filter(is_outside)), &rule.costs, rule.least)
            {
                if chain.iter().map(|anchor| anchor.weight).sum::<f32>() >= rule.sure
                    || self.has_nearby_terms(query, doc, &chain, rule.nearby_rarity)?
                {
                    anchors.extend(chain);
                }
            }
            match known {
                Some(at) => candidates[at].anchors = anchors,
                None => {
                    candidates.extend((!anchors.is_empty()).then_some(Candidate { doc, runs: Vec::new(), anchors }))
                }
            }
        }
        candidates.sort_by_key(|candidate| candidate.doc);
        Ok(candidates)
    }

    /// Whether enough terms agree around one of the hits of `chain`. This look costs far less than aligning.
    fn has_nearby_terms(
        &mut self,
        (query, phrases): QueryWords,
        doc: Doc,
        chain: &[Anchor],
        least_rarity: f32,
    ) -> Result<bool> {
        let (number, segment, doc) = self.corpus.positions_of(doc);
        if self.word_bits.len() * 64 < segment.vocabulary_len() {
            self.word_bits = vec![0; segment.vocabulary_len().div_ceil(64)];
        }
        // Hits that are close together would compare nearly the same words.
        let is_close =
            |a: &Anchor, b: &Anchor| (0..2).all(|side| a.at[side].abs_diff(b.at[side]) < NEARBY_WORDS as u32 / 4);
        for anchor in chain.chunk_by(is_close).flat_map(|close| close.iter().step_by(NEARBY_WORDS / 4)) {
            let [ours, theirs] =
                anchor.at.map(|at| (at as usize).saturating_sub(NEARBY_WORDS)..at as usize + NEARBY_WORDS);
            let ours = ours.start..ours.end.min(query.tokens.len());
            let (bits, words) =
                (&mut self.word_bits, query.tokens[ours.clone()].iter().zip(&phrases.entries[number][ours.clone()]));
            for (token, word) in words.clone() {
                bits[word.number as usize / 64] |=
                    u64::from(!token.is_stop() & !token.is_ignored()) << (word.number % 64);
            }
            let read = segment.for_each_word(doc, theirs.clone(), &mut self.buffers, |word| {
                bits.get_mut(word as usize / 64).into_iter().for_each(|bits| *bits &= !(1 << (word % 64)));
            });
            // The words whose bits are clear again are shared. Setting a bit once more makes a word count only once.
            let mut rarity = 0.0;
            for (at, (token, word)) in ours.clone().zip(words.clone()) {
                let (bits, bit) = (&mut bits[word.number as usize / 64], 1 << (word.number % 64));
                if *bits & bit == 0 && !token.is_stop() && !token.is_ignored() {
                    *bits |= bit;
                    rarity +=
                        (self.log_of_words - (phrases.frequency(at) as f32).ln() - COMMON_RARITY).max(MIN_WORD_RARITY);
                }
            }
            words.for_each(|(_, word)| bits[word.number as usize / 64] = 0);
            if read.map(|()| rarity < least_rarity)? {
                continue;
            }
            self.nearby.clear(0);
            segment.read(doc, theirs, &mut self.nearby, &mut self.buffers)?;
            if shared_terms([&query.tokens[ours], &self.nearby.tokens]) >= MIN_NEARBY_TERMS {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// About how many distinct terms of content words two short texts share. Terms are told apart by 11 bits.
pub(super) fn shared_terms([ours, theirs]: [&[Token]; 2]) -> u32 {
    let bit_of = |tokens: &[Token], at: usize| {
        let term = Token::term(tokens, at);
        (term as usize / 64 % 32, u64::from(!tokens[at].is_stop() & !tokens[at].is_ignored()) << (term % 64))
    };
    let mut bits = [0_u64; 32];
    (0..ours.len()).map(|at| bit_of(ours, at)).for_each(|(word, bit)| bits[word] |= bit);
    let take = |(word, bit): (usize, u64)| {
        let is_shared = bits[word] & bit != 0;
        bits[word] &= !bit;
        u32::from(is_shared)
    };
    (0..theirs.len()).map(|at| bit_of(theirs, at)).map(take).sum()
}

/// The same runs by document, with those that continue each other made one.
fn joined_runs(runs: &mut [SharedRun]) -> Vec<SharedRun> {
    let diagonal = |run: &SharedRun| (run.doc, run.at[1].wrapping_sub(run.at[0]));
    runs.sort_unstable_by_key(|run| (diagonal(run), run.at[0]));
    let mut joined = runs.to_vec();
    joined.dedup_by(|next, last| {
        let continues = diagonal(next) == diagonal(last) && next.at[0] <= last.at[0] + last.len;
        if continues {
            last.len = last.len.max(next.at[0] + next.len - last.at[0]);
            last.is_last_holder |= next.is_last_holder;
        }
        continues
    });
    joined
}
