//! Finds questions that a document has in other words, for `--reworded`.
//!
//! A question's content words are scored as in a reworded passage ([`WordScores`]), with all questions as the collection
//! that tells how rare a word is. A stretch of a document leaks the question if it reaches a share of the score that the
//! question itself would have. So names, numbers and rare words must agree, and the same sum about other people and
//! amounts is no leak.
//!
//! Three steps of rising cost keep the scan fast. A few of a question's rarest words, its *keys*, must stand close
//! together. Then the very words around them must reach a lower share. Only then is the document stemmed.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::table::PatternTable;
use crate::align::{TermCounts, TermRarity, WordScores};
use crate::analysis::recipe::Analysis;
use crate::analysis::{Offsets, StemLogs, Token, TokenText, Tokeniser, WithoutMarkup};
use crate::error::Result;

/// A range of a document's words is a rewording of a question if it scores at least this share of what the question's
/// own text would score.
const MIN_SHARE: f32 = 0.35;
/// What a range of a document's words loses from its score for each name or number that the question lacks. A table or
/// a timetable has many of a question's numbers by chance, and many others between them.
const FOREIGN_NAME: f32 = 1.5;
/// The threshold of the cheap first test, on unstemmed words: a range of a document must score this share of what the
/// question's own text would. Only then is the document stemmed and scored in full.
const MIN_SHARE_OF_WORDS: f32 = 0.2;
/// The least sum of word scores of a reworded leak. A question whose own text scores less says too little to be
/// recognised in other words.
const MIN_SCORE: f32 = 12.0;
/// The number of a question's rarest words that are indexed, as its *keys*, to find the places of a document that may
/// reword it.
const KEYS: usize = 12;
/// The fewest of a question's indexed rare words (keys) that must stand close together in a document, for the place to
/// be scored.
const MIN_KEYS: u32 = 3;
/// The distance, in words of a document, below which two of a question's indexed rare words (keys) count as close
/// together.
const KEY_GAP: u64 = 40;
/// A word is not indexed if it is among the rarest words of more questions than this. So a word of a document costs
/// little, however many questions there are.
const MAX_QUESTIONS_A_KEY: usize = 64;
/// The greatest length of a rewording, as a multiple of its question's length in words.
const MAX_GROWTH: f32 = 1.5;
/// The most words of a question that are used. A longer question is looked for by its first words.
const MAX_WORDS: usize = 400;

/// A distinct content term of a question.
struct QuestionTerm {
    term: u32,
    /// The hash of the unstemmed word with which the question first has the term.
    word: u64,
    /// How much higher a range of a document's words scores if it has the term than if it lacks the term.
    gain: f32,
}

struct RewordableQuestion {
    item: usize,
    /// The byte range of the question in its item's text.
    bytes: Range<usize>,
    /// The most words that a rewording of the question may have.
    reach: usize,
    terms: Vec<QuestionTerm>,
    /// From the score of a text with none of the question's terms to the score of a text with all of them.
    scores: Range<f32>,
}

/// The questions of all benchmarks, with an index of their rarest words, for `--reworded`.
pub(super) struct RewordedQuestions {
    questions: Vec<RewordableQuestion>,
    /// Maps each of a question's rarest words (keys) to the question's number and the key's number within that
    /// question.
    keys: PatternTable,
}

impl RewordedQuestions {
    /// `texts` has, for each item, its question and the question's bytes in the item's text.
    pub fn new<'a>(texts: impl Iterator<Item = (&'a str, Range<usize>)> + Clone) -> Result<Self> {
        let (mut tokeniser, mut markup) = (tokeniser()?, WithoutMarkup::default());
        let (mut text, mut counts, mut seen) = (TokenText::default(), TermCounts::default(), FxHashSet::default());
        // A question that several benchmarks have is no commoner for that.
        for (question, _) in texts.clone().filter(|(question, _)| seen.insert(*question)) {
            tokeniser.read(markup.read(question), &mut text).map(|()| counts.add(&text))?;
        }
        let (mut questions, mut keys) = (Vec::new(), Vec::new());
        for (item, (question, bytes)) in texts.enumerate() {
            tokeniser.read(markup.read(question), &mut text)?;
            let question =
                RewordableQuestion::new(item, bytes, &text.tokens[..text.tokens.len().min(MAX_WORDS)], &counts)?;
            if question.scores.end >= MIN_SCORE {
                let rarest = question.terms.iter().take(KEYS).zip(0..);
                keys.extend(rarest.map(|(term, key)| (term.word, (questions.len() as u32, key))));
                questions.push(question);
            }
        }
        keys.sort_unstable();
        let rare = keys.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() <= MAX_QUESTIONS_A_KEY);
        Ok(Self { questions, keys: PatternTable::new(rare.flatten().copied().collect()) })
    }
}

fn tokeniser() -> Result<Tokeniser> {
    Tokeniser::new(Analysis::default(), false, &StemLogs::default())
}

impl RewordableQuestion {
    fn new(item: usize, bytes: Range<usize>, tokens: &[Token], mut counts: &TermCounts) -> Result<Self> {
        let (mut terms, mut scores, mut seen) = (Vec::new(), 0.0..0.0, FxHashSet::default());
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| !token.is_stop()) {
            let term = Token::term(tokens, at);
            if seen.insert(term) {
                let bits = counts.bits(tokens, at)?;
                let WordScores { shared, missing } = WordScores::of(bits, token.is_name());
                scores = scores.start + missing..scores.end + shared;
                terms.push((bits, QuestionTerm { term, word: token.word, gain: shared - missing }));
            }
        }
        terms.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (terms, reach) =
            (terms.into_iter().map(|term| term.1).collect(), (tokens.len() as f32 * MAX_GROWTH) as usize);
        Ok(Self { item, bytes, reach, terms, scores })
    }

    /// The number of distinct names and numbers among the `words` of `tokens` that the question lacks.
    fn foreign_names(&self, tokens: &[Token], words: Range<usize>) -> usize {
        let names = words.filter(|&at| tokens[at].is_name() && !tokens[at].is_stop()).map(|at| Token::term(tokens, at));
        names.filter(|&name| self.terms.iter().all(|own| own.term != name)).collect::<FxHashSet<_>>().len()
    }

    /// The range of a document's words, near the word at index `word`, that scores highest as a rewording of this
    /// question, and that score. The document has `len` words, and `is_use(index, term)` tells whether the word at an
    /// index has a term of the question.
    fn best_stretch(
        &self,
        word: usize,
        len: usize,
        is_use: impl Fn(usize, &QuestionTerm) -> bool,
    ) -> (Range<usize>, f32) {
        let near = word.saturating_sub(self.reach)..len.min(word + self.reach);
        let term_at = |at: usize| Some((at, self.terms.iter().position(|term| is_use(at, term))?));
        let uses: Vec<_> = near.filter_map(term_at).collect();
        let (mut counts, mut first, mut score) = (vec![0_u32; self.terms.len()], 0, self.scores.start);
        let mut best = (0..0, score);
        for &(at, term) in &uses {
            counts[term] += 1;
            score += if counts[term] == 1 { self.terms[term].gain } else { 0.0 };
            // The stretch starts with a term that it has only there.
            while uses[first].0 + self.reach <= at || counts[uses[first].1] > 1 {
                let term = uses[first].1;
                counts[term] -= 1;
                score -= if counts[term] == 0 { self.terms[term].gain } else { 0.0 };
                first += 1;
            }
            if score > best.1 {
                best = (uses[first].0..at + 1, score);
            }
        }
        best
    }
}

/// A question that a document has in other words.
pub(super) struct RewordedLeak {
    pub item: usize,
    /// The byte range of the rewording in the document, and that of the question in the item's text.
    pub bytes: [Range<usize>; 2],
    /// The rewording's score as a share of what the question's own text would score, up to 1.
    pub share: f32,
}

/// Which of one question's indexed rare words (keys) the scan of a document has met lately, each within [`KEY_GAP`]
/// words of the last.
#[derive(Clone, Copy, Default)]
struct RecentKeys {
    /// The position, counted as [`RewordingFinder::words_read`] is, from which `keys` is out of date.
    end: u64,
    /// A bit for each of the benchmark question's [`KEYS`] rarest words, which is set if the scan of a document has
    /// lately met that word.
    keys: u32,
}

/// Looks for reworded benchmark questions in one document after another. It holds buffers and the possible finds in the
/// last document, so each thread has its own.
pub(super) struct RewordingFinder<'a> {
    all: &'a RewordedQuestions,
    recent: Vec<RecentKeys>,
    /// The number of words in all earlier documents, plus a gap after each document. Positions that count on from here
    /// need no resetting between documents.
    words_read: u64,
    /// The possible finds in the last document: each is a question's number, and the index of a word near which a
    /// rewording of that question may stand.
    suspects: Vec<(usize, usize)>,
    tokeniser: Tokeniser,
    text: TokenText,
}

impl<'a> RewordingFinder<'a> {
    pub fn new(all: &'a RewordedQuestions) -> Result<Self> {
        let (recent, (words_read, suspects, text)) =
            (vec![RecentKeys::default(); all.questions.len()], Default::default());
        Ok(Self { all, recent, words_read, suspects, tokeniser: tokeniser()?, text })
    }

    /// The cheap first test of a document, given the hashes of its `words`. Notes the places that may reword a
    /// benchmark question, for [`confirm`](Self::confirm), and returns whether there is any.
    pub fn finds_suspects(&mut self, words: &[u64]) -> bool {
        self.suspects.clear();
        for (at, &word) in words.iter().enumerate().filter(|&(_, &word)| self.all.keys.may_have(word)) {
            for (number, key) in self.all.keys.get(word) {
                let (recent, now) = (&mut self.recent[number as usize], self.words_read + at as u64);
                let keys = if now < recent.end { recent.keys } else { 0 } | 1 << key;
                *recent = RecentKeys { end: now + KEY_GAP, keys };
                if keys.count_ones() >= MIN_KEYS {
                    recent.keys = 0;
                    let question = &self.all.questions[number as usize];
                    let (_, score) = question.best_stretch(at, words.len(), |at, term| words[at] == term.word);
                    let is_suspect = score >= MIN_SHARE_OF_WORDS * question.scores.end;
                    self.suspects.extend(is_suspect.then_some((number as usize, at)));
                }
            }
        }
        self.words_read += words.len() as u64 + KEY_GAP;
        !self.suspects.is_empty()
    }

    /// Scores in full the places that [`finds_suspects`](Self::finds_suspects) noted in the document's `text`. Returns
    /// the best rewording of each question that leaks, leaving out the items for which `is_known` is true.
    pub fn confirm(&mut self, text: &str, is_known: impl Fn(usize) -> bool) -> Result<Vec<RewordedLeak>> {
        self.suspects.retain(|suspect| !is_known(self.all.questions[suspect.0].item));
        if self.suspects.is_empty() {
            return Ok(Vec::new());
        }
        self.tokeniser.read(text, &mut self.text)?;
        let (tokens, offsets, mut found) = (&self.text.tokens, Offsets::code_points(text), Vec::new());
        for (number, word) in self.suspects.drain(..) {
            let question = &self.all.questions[number];
            let (words, score) =
                question.best_stretch(word, tokens.len(), |at, term| Token::term(tokens, at) == term.term);
            let score = score - FOREIGN_NAME * question.foreign_names(tokens, words.clone()) as f32;
            if score >= MIN_SCORE.max(MIN_SHARE * question.scores.end) {
                let chars = tokens[words.start].start as usize..tokens[words.end - 1].end as usize;
                let bytes = [offsets.to_bytes(&chars), question.bytes.clone()];
                found.push(RewordedLeak { item: question.item, bytes, share: (score / question.scores.end).min(1.0) });
            }
        }
        found.sort_by(|a, b| a.item.cmp(&b.item).then(b.share.total_cmp(&a.share)));
        found.dedup_by_key(|rewording| rewording.item);
        Ok(found)
    }
}
