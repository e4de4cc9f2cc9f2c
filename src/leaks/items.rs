//! Benchmark items, and the table of their seeds.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Result;
use crate::recipe::Analysis;
use crate::record::Cell;
use crate::sys::Slab;
use crate::text::{Analyser, StemLogs, StopList, WithoutMarkup, hash_text};

/// The words of a seed, unless the text has fewer.
pub(super) const SEED_WORDS: usize = 4;
const MAX_SEEDS: usize = 12;
/// Words that this many different questions have in a row are a template.
const TEMPLATE_QUESTIONS: u8 = 3;
/// A question identifies itself with this many words, of which the next are its own and no stop words...
const MIN_WORDS: usize = 8;
const MIN_OWN_WORDS: usize = 4;
/// ...or with this many of any kind, if no other item has the same.
const LONG_QUESTION: usize = 20;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Item {
    pub benchmark: usize,
    pub id: Cell,
    pub question: String,
    pub choices: Vec<String>,
    pub answer: String,
}

/// An item as the hashes of its words.
pub(super) struct ItemWords {
    pub question: Vec<u64>,
    /// For each of those, whether it lies in a template.
    pub in_template: Vec<bool>,
    /// Present if the question does not identify itself: the words of all choices, and of the answer.
    pub support: Option<Box<[Vec<u64>; 2]>>,
    /// How many of its seeds a place must have to be worth aligning.
    pub min_seeds: usize,
}

pub(crate) struct Items {
    pub all: Vec<Item>,
    pub(super) words: Vec<ItemWords>,
    /// Each seed and its item, in order, and where those of each word of the filter start.
    seeds: Vec<(u64, u32)>,
    starts: Vec<u32>,
    /// A bit for each seed, which rules out nearly every run of a document at once.
    filter: Vec<u64>,
    /// Whether any seed has 1, 2, 3 and 4 words.
    pub(super) seed_lengths: [bool; SEED_WORDS],
}

#[inline(always)]
pub(super) fn seed(words: &[u64]) -> u64 {
    words.iter().fold(0_u64, |hash, word| hash.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Items {
    pub fn new(all: Vec<Item>) -> Result<Self> {
        let (mut analyser, mut markup) = (Analyser::plain(&StemLogs::default())?, WithoutMarkup::default());
        let mut words_of = |text: &str| {
            let mut words = Vec::new();
            analyser.token_hashes(markup.read(text), &mut words);
            words
        };
        let questions: Vec<_> = all.iter().map(|item| words_of(&item.question)).collect();
        let mut copies = FxHashMap::<&[u64], usize>::with_capacity_and_hasher(all.len(), Default::default());
        questions.iter().for_each(|question| *copies.entry(question).or_default() += 1);
        let templates = templates(copies.keys().copied())?;
        let is_repeated: Vec<bool> = questions.iter().map(|question| copies[&question[..]] > 1).collect();
        let english = Analysis::default();
        let stop_words: FxHashSet<u64> =
            StopList::standard(english).words(english).iter().map(|word| hash_text(word)).collect();

        let (mut words, mut seeds, mut seed_lengths) = (Vec::new(), Vec::new(), [false; SEED_WORDS]);
        for (index, (item, question)) in all.iter().zip(questions).enumerate() {
            let mut in_template = vec![false; question.len()];
            for (at, run) in question.windows(SEED_WORDS).enumerate() {
                if templates.contains(&seed(run)) {
                    in_template[at..at + SEED_WORDS].fill(true);
                }
            }
            let own =
                question.iter().zip(&in_template).filter(|&(word, &shared)| !shared && !stop_words.contains(word));
            let is_telling = question.len() >= MIN_WORDS && own.take(MIN_OWN_WORDS).count() == MIN_OWN_WORDS;
            let is_long = question.len() >= LONG_QUESTION && !is_repeated[index];
            let support = (!is_telling && !is_long)
                .then(|| Box::new([words_of(&item.choices.join("\n")), words_of(&item.answer)]));

            let mut runs = spread(&question, &in_template);
            let min_seeds = if support.is_some() { 1 } else { (runs.len() / 5).max(1) };
            // One changed word may spoil every seed of a short question.
            let choices: Vec<_> = item
                .choices
                .iter()
                .filter(|_| question.len() < 3 * SEED_WORDS)
                .map(|choice| words_of(choice))
                .collect();
            runs.extend(
                choices.iter().filter(|choice| choice.len() >= SEED_WORDS).flat_map(|choice| spread(choice, &[])),
            );
            for run in runs {
                seed_lengths[run.len() - 1] = true;
                seeds.push((seed(run), index as u32));
            }
            words.push(ItemWords { question, in_template, support, min_seeds });
        }
        seeds.sort_unstable();
        seeds.dedup();
        let mut filter = vec![0; (seeds.len() / 5).next_power_of_two().max(1 << 12)];
        let mut starts = vec![0; filter.len()];
        for (at, &(seed, _)) in seeds.iter().enumerate().rev() {
            let (word, bits) = filter_place(seed, filter.len());
            filter[word] |= bits;
            starts[word] = at as u32;
        }
        Ok(Self { all, words, seeds, starts, filter, seed_lengths })
    }

    /// How many items have no word, and so cannot be looked for.
    pub fn wordless(&self) -> usize {
        self.words.iter().filter(|words| words.question.is_empty()).count()
    }

    #[inline(always)]
    pub(super) fn may_have(&self, seed: u64) -> bool {
        let (word, bits) = filter_place(seed, self.filter.len());
        self.filter[word] & bits == bits
    }

    /// For a seed that it [may have](Self::may_have).
    pub(super) fn with_seed(&self, seed: u64) -> impl Iterator<Item = u32> {
        let from = &self.seeds[self.starts[filter_place(seed, self.filter.len()).0] as usize..];
        from.iter()
            .skip_while(move |entry| entry.0 < seed)
            .take_while(move |entry| entry.0 == seed)
            .map(|entry| entry.1)
    }
}

#[inline(always)]
fn filter_place(seed: u64, words: usize) -> (usize, u64) {
    (
        (seed >> (64 - words.trailing_zeros())) as usize,
        1 << (seed >> 32 & 63) | 1 << (seed >> 26 & 63) | 1 << (seed >> 20 & 63),
    )
}

/// The runs that several of these different questions have.
fn templates<'a>(questions: impl Iterator<Item = &'a [u64]> + Clone) -> Result<FxHashSet<u64>> {
    // Most runs come once, and small counters, which err only upwards, spare them the exact count.
    let bits = (2 * questions.clone().map(<[u64]>::len).sum::<usize>()).next_power_of_two().ilog2().max(1);
    let (mut counters, slot) = (Slab::<u8>::for_table(1 << bits)?, |run: u64| (run >> (64 - bits)) as usize);
    let runs = |question: &'a [u64]| question.array_windows::<SEED_WORDS>().map(|run| seed(run));
    questions.clone().flat_map(runs).for_each(|run| counters[slot(run)] = counters[slot(run)].saturating_add(1));
    let mut counts = FxHashMap::<u64, (u8, usize)>::default();
    for (number, question) in (1..).zip(questions) {
        for run in runs(question).filter(|&run| counters[slot(run)] >= TEMPLATE_QUESTIONS) {
            let (count, last) = counts.entry(run).or_default();
            *count = count.saturating_add((std::mem::replace(last, number) != number).into());
        }
    }
    Ok(counts.into_iter().filter(|(_, (count, _))| *count >= TEMPLATE_QUESTIONS).map(|(run, _)| run).collect())
}

/// A few runs from all over a text, and if it can be helped none of a template.
fn spread<'a>(words: &'a [u64], in_template: &[bool]) -> Vec<&'a [u64]> {
    let all = words.windows(SEED_WORDS.min(words.len()).max(1));
    let is_own = |at: usize| in_template.get(at..at + SEED_WORDS).is_none_or(|run| run.contains(&false));
    let own = (0..all.len()).filter(|&at| is_own(at)).count();
    let (takes_all, count) = if own < SEED_WORDS { (true, all.len()) } else { (false, own) };
    let runs = all.enumerate().filter(|&(at, _)| takes_all || is_own(at)).map(|(_, run)| run);
    runs.step_by(count.div_ceil(MAX_SEEDS).max(1)).collect()
}
