//! Weighs each word of a passage: how much likelier is it if it came from the other side?
//!
//! A word that the other side has counts for more the rarer it is in the two texts, and one that
//! it lacks counts against. A passage's edges are those that make the sum greatest.

use std::ops::Range;
use std::sync::LazyLock;

use super::seeds::{Seed, SeedOrigin};
use super::tuning::{CLOSE, SEED_BONUS, SENTENCE_BONUS, TAKEN_ODDS, UNSEEN_WORDS, VERBATIM_BONUS};
use super::words::Words;
use super::{Ranges, SIDES};

/// A word that comes again in a passage is half as surprising.
const REPEAT_WEIGHT: f32 = 0.5;

/// What the other side of a passage has for a word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Support {
    Nothing,
    Found,
    Seeded,
    Verbatim,
}

impl Support {
    fn closeness(self, stop: bool) -> f32 {
        match self {
            Self::Verbatim | Self::Seeded => 1.0,
            _ if stop => -0.5,
            Self::Found => -1.0,
            Self::Nothing => -2.0,
        }
    }
}

/// One side of a passage, summed up.
#[derive(Debug, Clone, Copy)]
pub(super) struct Evidence {
    pub evidence: f32,
    /// The share of content words that the other side has.
    pub found: f32,
    /// The share of words in verbatim runs.
    pub verbatim: f32,
}

impl Evidence {
    pub fn is_close(&self) -> bool {
        self.verbatim >= CLOSE
    }
}

pub(super) struct Scales<'a> {
    words: &'a [Words<'a>; 2],
    /// How often each text has each term.
    pub counts: Vec<[u32; 2]>,
    content_words: f32,
    /// The logarithm of the number of words that frequencies are reckoned by.
    log_of_words: f32,
    /// Counts by term. All zero between calls.
    bag: Vec<u32>,
}

impl<'a> Scales<'a> {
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

    /// How surprising a term is in these texts.
    pub fn rarity(&self, term: u32) -> f32 {
        let [ours, theirs] = self.counts[term as usize];
        self.log_of_words - logarithm(ours + theirs)
    }

    /// Gives one side its best edges, up to `margin` words beyond those it has.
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

    /// Cuts from both ends of one side of a close copy whatever merely resembles the other:
    /// all up to a stretch as good as a verbatim run of `run` words.
    pub fn trim(&mut self, ranges: &mut Ranges, seeds: &[Seed], side: usize, run: usize) {
        let (words, Range { start, end }) = (&self.words[side], ranges[side].clone());
        let weighed = self.weigh(ranges, seeds, side, 0.0);
        let scores: Vec<f32> = weighed.iter().zip(start..).map(|(word, at)| word.1.closeness(words.stop[at])).collect();
        // A copy without edits keeps its exact edges; an edited one tends to whole sentences.
        let edited = weighed.iter().any(|word| word.1 == Support::Seeded);
        let bonus = |edge: usize| if edited { SENTENCE_BONUS * words.sentence_break(edge) } else { 0.0 };
        let first = start + weak_lead(scores.iter().zip((start..end).map(bonus)), run as f32);
        let last = end - weak_lead(scores.iter().rev().zip((start + 1..=end).rev().map(bonus)), run as f32);
        if first < last {
            ranges[side] = first..last;
        }
    }

    pub fn measure(&mut self, ranges: &Ranges, seeds: &[Seed], side: usize, word_cost: f32) -> Evidence {
        let words = &self.words[side];
        let (mut evidence, mut content, mut found, mut verbatim) = (0.0, 0_u32, 0_u32, 0_u32);
        for (at, (weight, support)) in ranges[side].clone().zip(self.weigh(ranges, seeds, side, word_cost)) {
            let repeated = std::mem::replace(&mut self.bag[words.terms[at] as usize], 1) == 1;
            evidence +=
                if repeated && weight > 0.0 && support != Support::Verbatim { weight * REPEAT_WEIGHT } else { weight };
            content += u32::from(!words.stop[at]);
            found += u32::from(!words.stop[at] && support != Support::Nothing);
            verbatim += u32::from(support == Support::Verbatim);
        }
        self.empty_bag(ranges, side);
        let share = |part: u32, whole: usize| part as f32 / whole.max(1) as f32;
        Evidence { evidence, found: share(found, content as usize), verbatim: share(verbatim, ranges[side].len()) }
    }

    /// The evidence and the support of each word on one side.
    fn weigh(&mut self, ranges: &Ranges, seeds: &[Seed], side: usize, word_cost: f32) -> Vec<(f32, Support)> {
        let (ours, theirs) = (&self.words[side], &self.words[1 - side]);
        let mut their_content = 0_u32;
        for at in ranges[1 - side].clone() {
            self.bag[theirs.terms[at] as usize] += u32::from(!theirs.stop[at]);
            their_content += u32::from(!theirs.stop[at]);
        }
        let mut weighed = vec![(0.0, Support::Nothing); ranges[side].len()];
        for seed in seeds.iter().filter(|seed| lies_in(seed, ranges)) {
            let (_, support) = &mut weighed[seed.at(side) - ranges[side].start];
            *support =
                (*support).max(if seed.kind == SeedOrigin::Verbatim { Support::Verbatim } else { Support::Seeded });
        }
        let odds = TAKEN_ODDS * (self.content_words + UNSEEN_WORDS) / their_content.max(1) as f32;
        // Most shared terms are as often in the other side of the passage as outside it.
        let even = (1.0 + odds).ln();
        for (at, (weight, support)) in ranges[side].clone().zip(&mut weighed) {
            *weight = if *support == Support::Verbatim { VERBATIM_BONUS } else { 0.0 };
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
                *weight += if *support >= Support::Seeded { SEED_BONUS } else { 0.0 };
                *support = (*support).max(Support::Found);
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

/// How many words come before the first stretch that scores `firm`, or else before the best one.
/// Each word comes with its score and the bonus for starting at it.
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
