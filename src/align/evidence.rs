//! Weighs the words of a region by a log-likelihood ratio: how much likelier is each word if it was taken from the
//! other side than if it was written independently?
//!
//! A word that the other side has gives positive *evidence*, in nats, and the more the rarer it is in the two texts. A
//! word that the other side lacks gives negative evidence. The edges of a region are those with the greatest sum, which
//! Kadane's maximum subarray algorithm finds.

use std::ops::Range;
use std::sync::LazyLock;

use super::seeds::{Seed, SeedOrigin};
use super::tuning::{CLOSE, SEED_BONUS, SENTENCE_BONUS, TAKEN_ODDS, UNSEEN_WORDS, VERBATIM_BONUS};
use super::words::Words;
use super::{Ranges, SIDES};

/// The factor on the positive evidence of a term at its second and later uses within a region. A repeated word is less
/// of a sign of copying than a new word.
const REPEAT_WEIGHT: f32 = 0.5;

/// How strongly a word of one text is matched in the other text's part of the same region, from the weakest: not at
/// all, by the same term anywhere, by the same term with the same neighbour (a loose seed), or inside a run of
/// identical words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WordSupport {
    Nothing,
    Found,
    Seeded,
    Verbatim,
}

impl WordSupport {
    /// The score of a word with this support when the ends of a nearly verbatim copy are trimmed: positive if the word
    /// corresponds to a word of the other text, and negative otherwise. An unmatched `stop` word costs least.
    fn closeness(self, stop: bool) -> f32 {
        match self {
            Self::Verbatim | Self::Seeded => 1.0,
            _ if stop => -0.5,
            Self::Found => -1.0,
            Self::Nothing => -2.0,
        }
    }
}

/// How much one text's part of a region looks as if it was taken from the other text's part.
#[derive(Debug, Clone, Copy)]
pub(super) struct Evidence {
    /// The sum of the words' log-likelihood ratios for "taken from the other text" against "written independently", in
    /// nats.
    pub evidence: f32,
    /// The share of this text's content words in the region whose term the other text has there too, from 0 to 1.
    pub found: f32,
    /// The share of this text's words in the region that lie in runs of identical words, from 0 to 1.
    pub verbatim: f32,
}

impl Evidence {
    pub fn is_close(&self) -> bool {
        self.verbatim >= CLOSE
    }
}

/// The term frequencies of a pair of texts, and the methods that weigh a region's words by those frequencies.
pub(super) struct TermWeights<'a> {
    words: &'a [Words<'a>; 2],
    /// How often each text has each term.
    pub counts: Vec<[u32; 2]>,
    content_words: f32,
    /// The natural logarithm of the smoothed number of content words in both texts.
    log_of_words: f32,
    /// A buffer with a count for each term. All counts are zero between calls.
    bag: Vec<u32>,
}

impl<'a> TermWeights<'a> {
    pub fn new(words: &'a [Words<'a>; 2]) -> Self {
        let mut counts = vec![[0; 2]; words[0].vocabulary];
        for side in SIDES {
            words[side].terms.iter().for_each(|&term| counts[term as usize][side] += 1);
        }
        let content_words = words.iter().flat_map(|words| words.stop).filter(|stop| !**stop).count() as f32;
        Self {
            words,
            bag: vec![0; counts.len()],
            counts,
            content_words,
            log_of_words: (content_words + UNSEEN_WORDS).ln(),
        }
    }

    /// The inverse frequency of a term in the two texts together, in nats.
    pub fn rarity(&self, term: u32) -> f32 {
        let [ours, theirs] = self.counts[term as usize];
        self.log_of_words - logarithm(ours + theirs)
    }

    /// Moves the edges of `ranges[side]` to enclose the words with the greatest sum of [evidence](Self::weigh) of
    /// copying. An edge moves at most `margin` words outwards. Each content word costs `word_cost` nats, so unmatched
    /// words are shed.
    pub fn fit(&mut self, ranges: &mut Ranges, seeds: &[Seed], side: usize, margin: usize, word_cost: f32) {
        let words = &self.words[side];
        let around = ranges[side].start.saturating_sub(margin)..words.len().min(ranges[side].end + margin);
        ranges[side] = around.clone();
        let (mut best, mut sum, mut start) = (f32::MIN, f32::MIN, around.start);
        let mut bonus = SENTENCE_BONUS * words.sentence_break(start);
        for (at, (weight, _)) in around.zip(self.weigh(ranges, seeds, side, word_cost)) {
            if bonus >= sum {
                (sum, start) = (bonus, at);
            }
            sum += weight;
            bonus = SENTENCE_BONUS * words.sentence_break(at + 1);
            if sum + bonus > best {
                (best, ranges[side]) = (sum + bonus, start..at + 1);
            }
        }
    }

    /// Shortens `ranges[side]`, a nearly verbatim copy, at both ends, to drop words that only resemble the other text.
    /// Cutting stops at the first words that match as well as `run` identical words in a row would.
    pub fn trim(&mut self, ranges: &mut Ranges, seeds: &[Seed], side: usize, run: usize) {
        let (words, Range { start, end }) = (&self.words[side], ranges[side].clone());
        let weighed = self.weigh(ranges, seeds, side, 0.0);
        let scores: Vec<f32> = weighed.iter().zip(start..).map(|(word, at)| word.1.closeness(words.stop[at])).collect();
        // A copy without edits keeps its exact edges; an edited one tends to whole sentences.
        let edited = weighed.iter().any(|word| word.1 == WordSupport::Seeded);
        let bonus = |edge: usize| if edited { SENTENCE_BONUS * words.sentence_break(edge) } else { 0.0 };
        let first = start + weak_lead(scores.iter().zip((start..end).map(bonus)), run as f32);
        let last = end - weak_lead(scores.iter().rev().zip((start + 1..=end).rev().map(bonus)), run as f32);
        if first < last {
            ranges[side] = first..last;
        }
    }

    /// Measures how much the words in `ranges[side]` look copied from the words in the other text's range. The
    /// arguments are those of [`weigh`](Self::weigh).
    pub fn measure(&mut self, ranges: &Ranges, seeds: &[Seed], side: usize, word_cost: f32) -> Evidence {
        let words = &self.words[side];
        let (mut evidence, mut content, mut found, mut verbatim) = (0.0, 0_u32, 0_u32, 0_u32);
        for (at, (weight, support)) in ranges[side].clone().zip(self.weigh(ranges, seeds, side, word_cost)) {
            let repeated = std::mem::replace(&mut self.bag[words.terms[at] as usize], 1) == 1;
            evidence += if repeated && weight > 0.0 && support != WordSupport::Verbatim {
                weight * REPEAT_WEIGHT
            } else {
                weight
            };
            content += u32::from(!words.stop[at]);
            found += u32::from(!words.stop[at] && support != WordSupport::Nothing);
            verbatim += u32::from(support == WordSupport::Verbatim);
        }
        self.empty_bag(ranges, side);
        let share = |part: u32, whole: usize| part as f32 / whole.max(1) as f32;
        Evidence { evidence, found: share(found, content as usize), verbatim: share(verbatim, ranges[side].len()) }
    }

    /// Scores each word in `ranges[side]` for having been copied from the other text's range, `ranges[1 - side]`.
    /// Returns, for each word, a log-likelihood ratio in nats and the kind of match that the word has there.
    ///
    /// Every content word loses `word_cost` nats, so an unmatched word scores below zero. A word gains if the other
    /// range has its term, the more the rarer the term is, and gains again if it is one of the `seeds`.
    fn weigh(&mut self, ranges: &Ranges, seeds: &[Seed], side: usize, word_cost: f32) -> Vec<(f32, WordSupport)> {
        let (ours, theirs) = (&self.words[side], &self.words[1 - side]);
        let mut their_content = 0_u32;
        for at in ranges[1 - side].clone() {
            self.bag[theirs.terms[at] as usize] += u32::from(!theirs.stop[at]);
            their_content += u32::from(!theirs.stop[at]);
        }
        let mut weighed = vec![(0.0, WordSupport::Nothing); ranges[side].len()];
        for seed in seeds.iter().filter(|seed| lies_in(seed, ranges)) {
            let (_, support) = &mut weighed[seed.at(side) - ranges[side].start];
            *support = (*support).max(if seed.kind == SeedOrigin::Verbatim {
                WordSupport::Verbatim
            } else {
                WordSupport::Seeded
            });
        }
        let odds = TAKEN_ODDS * (self.content_words + UNSEEN_WORDS) / their_content.max(1) as f32;
        // Most shared terms are as often in the other side of the passage as outside it.
        let even = (1.0 + odds).ln();
        for (at, (weight, support)) in ranges[side].clone().zip(&mut weighed) {
            *weight = if *support == WordSupport::Verbatim { VERBATIM_BONUS } else { 0.0 };
            if ours.stop[at] {
                continue;
            }
            *weight -= word_cost;
            let term = ours.terms[at] as usize;
            if self.bag[term] > 0 {
                let elsewhere = self.counts[term][0] + self.counts[term][1] - self.bag[term];
                *weight += if self.bag[term] == elsewhere {
                    even
                } else {
                    (1.0 + odds * self.bag[term] as f32 / elsewhere as f32).ln()
                };
                *weight += if *support >= WordSupport::Seeded { SEED_BONUS } else { 0.0 };
                *support = (*support).max(WordSupport::Found);
            }
        }
        self.empty_bag(ranges, 1 - side);
        weighed
    }

    fn empty_bag(&mut self, ranges: &Ranges, side: usize) {
        self.words[side].terms[ranges[side].clone()].iter().for_each(|&term| self.bag[term as usize] = 0);
    }
}

/// The natural logarithm of a count. Small counts are by far the commonest, and come from a table.
#[inline]
fn logarithm(count: u32) -> f32 {
    static SMALL: LazyLock<[f32; 64]> = LazyLock::new(|| std::array::from_fn(|count| (count as f32).ln()));
    SMALL.get(count as usize).copied().unwrap_or_else(|| (count as f32).ln())
}

pub(super) fn lies_in(seed: &Seed, ranges: &Ranges) -> bool {
    SIDES.into_iter().all(|side| ranges[side].contains(&seed.at(side)))
}

/// The number of badly matching words to cut from the start of a passage. These are the words before the first run of
/// `words` whose scores sum to `firm`, or, if no run reaches `firm`, before the run with the greatest sum. Each word
/// comes as its score and a bonus for starting the passage at that word.
fn weak_lead<'a>(words: impl Iterator<Item = (&'a f32, f32)>, firm: f32) -> usize {
    let (mut best, mut lead, mut sum, mut start, mut head_start) = (f32::MIN, 0, f32::MIN, 0, 0.0);
    for (at, (score, bonus)) in words.enumerate() {
        if bonus >= sum {
            (sum, start, head_start) = (bonus, at, bonus);
        }
        sum += score;
        if sum - head_start >= firm {
            return start;
        }
        if sum > best {
            (best, lead) = (sum, start);
        }
    }
    lead
}
