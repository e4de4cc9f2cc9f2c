//! Finds the text that `--ignore` takes out of a score: the words under the ignored n-grams.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::analysis::recipe::Analysis;
use crate::analysis::{Analyser, SENTENCE_MARKS, StemLogs, chain_in_place};
use crate::error::Result;

/// The n-grams of the documents of `--ignore`, with an analyser that finds those n-grams in other texts.
pub(crate) struct IgnoredNgrams {
    analyser: Analyser,
    n: usize,
    ngrams: FxHashSet<u64>,
}

impl IgnoredNgrams {
    pub fn new(texts: &[String], analysis: Analysis, n: u8, logs: &StemLogs) -> Result<Self> {
        let (mut analyser, n) = (Analyser::new(analysis, None, logs)?, usize::from(n));
        let mut hashes = Vec::new();
        for text in texts {
            let start = hashes.len();
            analyser.token_hashes(text, &mut hashes);
            chain_in_place(&mut hashes, start, n);
        }
        Ok(Self { analyser, n, ngrams: hashes.into_iter().collect() })
    }

    /// The byte ranges of `text` that lie under an ignored n-gram. They are in rising order, and do not touch.
    pub fn find(&mut self, text: &str) -> Vec<Range<usize>> {
        let mut words = Vec::new();
        self.analyser.words(text, |word| words.push(word));
        let content: Vec<usize> = (0..words.len()).filter(|&index| !words[index].stop).collect();
        let mut ngrams: Vec<u64> = content.iter().map(|&index| words[index].hash).collect();
        chain_in_place(&mut ngrams, 0, self.n);

        let between = |index: usize| text.get(words[index - 1].end..words[index].start).unwrap_or_default();
        let is_break = |index: usize| index == 0 || index == words.len() || may_end_sentence(between(index));
        let mut ignored = vec![false; words.len()];
        let places = content.windows(self.n.min(content.len()).max(1));
        for (place, _) in places.zip(ngrams).filter(|(_, ngram)| self.ngrams.contains(ngram)) {
            // N-grams leave out the stop words that open or close their sentence.
            let (first, last) = (place[0], place[place.len() - 1]);
            let opening = (0..=first).rev().take_while(|&at| at == first || words[at].stop).find(|&at| is_break(at));
            let closing =
                (last..words.len()).take_while(|&at| at == last || words[at].stop).find(|&at| is_break(at + 1));
            ignored[opening.unwrap_or(first)..=closing.unwrap_or(last)].fill(true);
        }

        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (index, word) in words.iter().enumerate().filter(|(index, _)| ignored[*index]) {
            let next = words.get(index + 1).map_or(text.len(), |next| next.start.max(word.end));
            let end = word.end + text[word.end..next].find(char::is_whitespace).unwrap_or(next - word.end);
            match ranges.last_mut() {
                Some(last) if ignored[index - 1] || last.end >= word.start => last.end = end,
                _ => ranges.push(word.start..end),
            }
        }
        ranges
    }
}

/// Whether a sentence or a line may end in this text between two words.
fn may_end_sentence(between: &str) -> bool {
    between.contains(SENTENCE_MARKS) || between.contains('\n')
}
