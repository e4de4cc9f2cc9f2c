//! Looks for all items in one document.

use std::ops::Range;

use super::items::{Items, SEED_WORDS, seed};
use super::verify::{self, Fit, PlacedText};
use crate::error::Result;
use crate::text::{Analyser, StemLogs, WithoutMarkup};

/// An item in a document.
pub(crate) struct Leak {
    pub item: usize,
    /// Where its question stands: in the document's bytes, and in those of the question.
    pub bytes: [Range<usize>; 2],
    /// The share of the question's words that are unchanged.
    pub score: f64,
}

/// One thread's scanner.
pub(crate) struct Scanner<'a> {
    items: &'a Items,
    analyser: Analyser,
    markup: [WithoutMarkup; 2],
    words: Vec<u64>,
    /// An item, and the word at which one of its seeds stands.
    hits: Vec<(u32, usize)>,
}

impl<'a> Scanner<'a> {
    pub fn new(items: &'a Items) -> Result<Self> {
        Ok(Self {
            items,
            analyser: Analyser::plain(&StemLogs::default())?,
            markup: Default::default(),
            words: Vec::new(),
            hits: Vec::new(),
        })
    }

    /// The items that may be in a text, by their words alone. White space need not be as it was.
    pub fn suspects(&mut self, text: &str) -> Vec<(usize, Fit)> {
        let Self { items, analyser, markup, words, hits } = self;
        words.clear();
        hits.clear();
        analyser.token_hashes(markup[0].read(text), words);
        let mut look_up = |at: usize, seed: u64| {
            if items.may_have(seed) {
                hits.extend(items.with_seed(seed).map(|item| (item, at)));
            }
        };
        words.array_windows::<SEED_WORDS>().enumerate().for_each(|(at, run)| look_up(at, seed(run)));
        for length in (1..SEED_WORDS).filter(|length| items.seed_lengths[length - 1]) {
            words.windows(length).enumerate().for_each(|(at, run)| look_up(at, seed(run)));
        }
        hits.sort_unstable();

        let mut suspects = Vec::new();
        for hits in hits.chunk_by(|a, b| a.0 == b.0) {
            let (index, mut next) = (hits[0].0 as usize, 0);
            let item = &items.words[index];
            let reach = item.question.len() * 5 / 4
                + item.support.as_ref().map_or(0, |support| 2 * support[0].len())
                + SEED_WORDS;
            while let Some(&(_, at)) = hits.get(next) {
                let near = hits[next..].partition_point(|hit| hit.1 < at + reach);
                if near >= item.min_seeds {
                    let around = at.saturating_sub(reach)..words.len().min(hits[next + near - 1].1 + reach);
                    suspects.extend(verify::fits(item, words, around).into_iter().map(|fit| (index, fit)));
                }
                next += if near >= item.min_seeds { near } else { 1 };
            }
        }
        suspects
    }

    /// Those of a text's `suspects` whose numbers and operators agree too, the best first.
    pub fn confirm(&mut self, text: &str, suspects: &[(usize, Fit)]) -> Vec<Leak> {
        let ([in_text, in_question], mut leaks) = (&mut self.markup, Vec::<Leak>::new());
        let document = PlacedText::new(in_text.read(text), &mut self.analyser);
        for &(index, ref fit) in suspects {
            if leaks.last().is_some_and(|leak| leak.item == index) {
                continue;
            }
            let question = PlacedText::new(in_question.read(&self.items.all[index].question), &mut self.analyser);
            if verify::agrees(&self.items.words[index], fit, &question, &document) {
                let (found, whole) = (document.bytes(&fit.words), question.bytes(&(0..question.words.len())));
                leaks.push(Leak { item: index, bytes: [found, in_question.original(whole)], score: fit.score });
            }
        }
        leaks.iter_mut().for_each(|leak| leak.bytes[0] = in_text.original(leak.bytes[0].clone()));
        leaks.sort_by(|a, b| b.score.total_cmp(&a.score));
        leaks
    }
}
