//! Compares the words around a hit, which costs far less than aligning them.
//!
//! The document's words are read as their numbers in its segment, without stems or places. So only the very same word
//! counts as shared here, and the thresholds are lower than those of the aligner.

use std::ops::Range;

use crate::align::{Anchor, WordScores, rarity_bits, share_of_default_run};
use crate::analysis::{Token, TokenText};
use crate::corpus::Corpus;
use crate::error::Result;
use crate::index::{Doc, PositionBuffers};
use crate::retrieve::phrases::PhraseFinder;

/// The number of words before and after a hit that are compared to see whether the hit may lie in an edited copy.
const COPY_WORDS: usize = 25;
/// The fewest distinct content terms that the query and a document must share within [`COPY_WORDS`] words of a hit (a
/// short phrase that both have), for the hit to be worth aligning.
const MIN_COPY_TERMS: f32 = 6.0;
/// The inverse frequency of a word that says nothing about a copy, in nats: one word in 150. A shared word weighs
/// `max(ln(words of the corpus / its occurrences) - COMMON_NATS, MIN_WORD_NATS)`.
const COMMON_NATS: f32 = 5.0;
/// The least weight of a shared word, in nats.
const MIN_WORD_NATS: f32 = 1.5;
/// The number of words that are added to the corpus's size when a shared word is weighed for a copy, so that a small
/// corpus passes more hits on.
const UNSEEN_WORDS: u64 = 1_000_000;
/// The number of words before and after a hit that are compared to see whether the hit may lie in a rewording.
const REWORDED_WORDS: usize = 90;
/// The least sum of [`WordScores`] that some consecutive words of the query, within [`REWORDED_WORDS`] of a hit, must
/// reach against the document's words there. A hit with less is not aligned as a rewording.
const MIN_REWORDED_SCORE: f32 = 22.0;
/// The factor on the negative score of a name that the document lacks. It is below 1 because this test counts every
/// word of a name, and knows no stems.
const MISSING_NAME_SHARE: f32 = 0.6;

/// The fixed-point scale of [`WordScores`] here: the number of integer steps in a score of 1.
const SCORE_STEPS: f32 = 128.0;

/// Which test the words around a hit, a short phrase that both texts have, must pass for the hit to be aligned.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nearby {
    /// The test for an edited copy: the texts share [`MIN_COPY_TERMS`] terms there, and the rarities of the shared
    /// words add up to the variant's value, in nats.
    Copy(f32),
    /// The test for a rewording: some consecutive words there reach [`MIN_REWORDED_SCORE`].
    Rewording,
}

/// A query's tokens, and a finder in which those tokens have been looked up in the corpus's vocabulary.
pub(super) type QueryWords<'a> = (&'a TokenText, &'a PhraseFinder<'a>);

/// A content word of the query: its index, and its weights in the tests for a copy (`in_copy`, in nats) and for a
/// rewording.
#[derive(Clone, Copy)]
struct ContentWord {
    at: u32,
    in_copy: f32,
    /// The word's score for a rewording if the document has it, times [`SCORE_STEPS`]; `missing` is the same if the
    /// document lacks it. Whole numbers add up several times faster than floats.
    shared: i16,
    missing: i16,
}

/// Tests whether two texts agree enough around a hit to be worth aligning. It holds buffers, so each thread has its
/// own.
pub(super) struct NearbyTest<'a> {
    corpus: &'a Corpus,
    /// The factor, up to 1, on the thresholds of the test for a copy. It is below 1 if `--min-run` asks for shorter
    /// passages than usual.
    copy_scale: f32,
    buffers: PositionBuffers,
    text: TokenText,
    content: Vec<ContentWord>,
    /// For each word of the query, and for its end, the number of content words before that place.
    content_before: Vec<u32>,
    /// For each word of a segment's vocabulary: `stamp` if the document has the word near the current hit, and `stamp +
    /// 1` once the word has been met in the query too. Raising `stamp` clears the table.
    stamps: Vec<u16>,
    stamp: u16,
}

impl<'a> NearbyTest<'a> {
    pub fn new(corpus: &'a Corpus, min_run: usize) -> Self {
        let vocabulary = corpus.positions.iter().map(|(_, segment)| segment.vocabulary_len()).max().unwrap_or(0);
        let (buffers, text, content, content_before, stamp) = Default::default();
        Self {
            corpus,
            copy_scale: share_of_default_run(min_run),
            buffers,
            text,
            content,
            content_before,
            stamps: vec![0; vocabulary],
            stamp,
        }
    }

    /// Prepares the weights of a new query's words. `served` marks the words of widespread text that is paired with
    /// enough documents already. Those words score nothing for a rewording, since otherwise a footer would vouch for
    /// any rare word near it.
    pub fn set_query(&mut self, (query, phrases): QueryWords, served: &[bool]) {
        let words = self.corpus.words();
        let unseen = rarity_bits(2, words + UNSEEN_WORDS) - rarity_bits(2, words);
        self.content.clear();
        self.content_before = vec![0];
        for (at, token) in query.tokens.iter().enumerate() {
            if !token.is_stop() && !token.is_ignored() {
                let bits = rarity_bits(phrases.frequency(at) as u64, words);
                let in_copy = ((bits + unseen) * std::f32::consts::LN_2 - COMMON_NATS).max(MIN_WORD_NATS);
                let WordScores { shared, missing } = WordScores::of(bits, token.is_name());
                let missing = missing * if token.is_name() { MISSING_NAME_SHARE } else { 1.0 };
                let steps = if served[at] { 0.0 } else { SCORE_STEPS };
                let [shared, missing] = [shared, missing].map(|score| (score * steps).round() as i16);
                self.content.push(ContentWord { at: at as u32, in_copy, shared, missing });
            }
            self.content_before.push(self.content.len() as u32);
        }
    }

    /// Whether the query and `doc` pass the test `nearby` around at least one hit of `chain`, and so are worth aligning
    /// there.
    pub fn passes(&mut self, query: QueryWords, doc: Doc, chain: &[Anchor], nearby: Nearby) -> Result<bool> {
        let reach = if nearby == Nearby::Rewording { REWORDED_WORDS } else { COPY_WORDS };
        let mut tested: Option<&Anchor> = None;
        for hit in chain {
            // Hits that are close together would compare nearly the same words.
            if tested.is_some_and(|tested| (0..2).all(|side| tested.at[side].abs_diff(hit.at[side]) < reach as u32 / 3))
            {
                continue;
            }
            tested = Some(hit);
            let mut windows = hit.at.map(|at| (at as usize).saturating_sub(reach)..at as usize + reach);
            windows[0].end = windows[0].end.min(query.0.tokens.len());
            let passes = match nearby {
                Nearby::Copy(least_nats) => self.may_be_copy(query, doc, windows, least_nats)?,
                Nearby::Rewording => self.may_be_rewording(query, doc, windows)?,
            };
            if passes {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn may_be_copy(
        &mut self,
        query: QueryWords,
        doc: Doc,
        windows: [Range<usize>; 2],
        least_nats: f32,
    ) -> Result<bool> {
        let mut nats = 0.0;
        self.compare(query, doc, &windows, |word, is_first_shared, _| {
            nats += f32::from(is_first_shared) * word.in_copy
        })?;
        if nats < least_nats * self.copy_scale {
            return Ok(false);
        }
        let ([ours, theirs], (_, segment, doc)) = (windows, self.corpus.positions_of(doc));
        self.text.clear(0);
        segment.read(doc, theirs, &mut self.text, &mut self.buffers)?;
        Ok(shared_terms([&query.0.tokens[ours], &self.text.tokens]) as f32 >= MIN_COPY_TERMS * self.copy_scale)
    }

    /// Whether some consecutive words of the query's window, `windows[0]`, score at least [`MIN_REWORDED_SCORE`]
    /// against the window `windows[1]` of `doc`.
    fn may_be_rewording(&mut self, query: QueryWords, doc: Doc, windows: [Range<usize>; 2]) -> Result<bool> {
        let (mut sum, mut best) = (0, 0);
        self.compare(query, doc, &windows, |word, is_first_shared, is_missing| {
            let score = i16::from(is_first_shared) * word.shared + i16::from(is_missing) * word.missing;
            sum = (sum + i32::from(score)).max(0);
            best = best.max(sum);
        })?;
        Ok(best as f32 >= MIN_REWORDED_SCORE * SCORE_STEPS)
    }

    /// Compares the query's words `ours` with the words `theirs` of `doc`. Calls `each(word, is_first_shared,
    /// is_missing)` for every content word of `ours`. `is_missing` is true if `theirs` lacks the word.
    /// `is_first_shared` is true if `theirs` has it, but only at its first use in `ours`, so that a repeated word
    /// counts once.
    #[inline(always)]
    fn compare(
        &mut self,
        (_, phrases): QueryWords,
        doc: Doc,
        [ours, theirs]: &[Range<usize>; 2],
        mut each: impl FnMut(ContentWord, bool, bool),
    ) -> Result<()> {
        if self.stamp >= u16::MAX - 2 {
            self.stamps.fill(0);
            self.stamp = 0;
        }
        self.stamp += 2;
        let ((number, segment, doc), stamp, stamps) = (self.corpus.positions_of(doc), self.stamp, &mut self.stamps[..]);
        segment.for_each_word(doc, theirs.clone(), &mut self.buffers, |word| {
            stamps.get_mut(word as usize).into_iter().for_each(|known| *known = stamp);
        })?;
        let [first, end] = [ours.start, ours.end].map(|at| self.content_before[at] as usize);
        let entries = &phrases.entries[number][..];
        for &word in &self.content[first..end] {
            let known = &mut stamps[entries[word.at as usize].number as usize];
            each(word, *known == stamp, *known < stamp);
            *known += u16::from(*known == stamp);
        }
        Ok(())
    }
}

/// An estimate of the number of distinct content terms that two short texts share. It compares only 11 bits of each
/// term's hash, so different terms may be taken for the same.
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
