//! Finds the runs of word bytes in a text, and gives their words in the form that the caller needs.
//!
//! A run ends only at ASCII that is no part of a word, where normalising cannot join anything, so
//! each run can be analysed, and cached, by itself.

use std::ops::Range;

use super::StopList;
use super::cache::{Cache, LONGEST_RUN, Rules, Token};
use super::dehyphenate::Joined;
use crate::error::{Error, Result};
use crate::recipe::{Analysis, Recipe, StopWords};
use crate::sys::simd::{is_word_byte, word_mask};

/// A word and its place.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Word {
    /// Byte offsets in the untouched text. Words that come from one character, as `1` and `2` do
    /// from `½`, have the same.
    pub start: usize,
    pub end: usize,
    /// The hash of the stem.
    pub hash: u64,
    pub stop: bool,
}

/// One thread's analyser. It gets faster as it meets words again.
pub(crate) struct Analyser {
    cache: Cache,
    /// Present if the analysis dehyphenates.
    joined: Option<Joined>,
}

impl Analyser {
    /// Fails only if the analysis names a user's stop list, and `custom` is not that list.
    pub fn new(analysis: Analysis, custom: Option<&StopList>) -> Result<Self> {
        let rules = match (analysis.stop_words, custom) {
            (StopWords::Standard, _) => Rules::new(analysis, &StopList::standard(analysis.language)),
            (StopWords::Kept, _) => Rules::new(analysis, &StopList::default()),
            (StopWords::Custom(digest), Some(list)) if list.digest() == digest => Rules::new(analysis, list),
            (StopWords::Custom(_), _) => {
                return Err(Error::new(format!(
                    "the recipe \"{}\" has its own stop list: to analyse raw text, give the same --stopwords FILE",
                    Recipe::Tokens(analysis)
                )));
            }
        };
        Ok(Self { cache: Cache::new(rules), joined: analysis.dehyphenate.then(Joined::default) })
    }

    /// Appends the hash of every token. This is the hot path of most runs.
    pub fn token_hashes(&mut self, text: &str, hashes: &mut Vec<u64>) {
        let (text, cache) = (prepare(&mut self.joined, text), &mut self.cache);
        for run in Runs::new(text) {
            if run.len() > LONGEST_RUN {
                cache.rules.apply(&text[run], |token| hashes.extend((!token.stop).then_some(token.hash)));
                continue;
            }
            let slot = cache.get(text, run);
            if slot.kept > 1 {
                hashes.extend(cache.kept_stems(slot).map(super::hash_text));
                continue;
            }
            // No branch on stop words: they are too common and too irregular to predict.
            let len = hashes.len();
            hashes.push(slot.hash);
            hashes.truncate(len + usize::from(slot.kept));
        }
    }

    /// Calls `each` with every token.
    pub fn tokens(&mut self, text: &str, mut each: impl FnMut(&str)) {
        let (text, cache) = (prepare(&mut self.joined, text), &mut self.cache);
        for run in Runs::new(text) {
            if run.len() > LONGEST_RUN {
                cache
                    .rules
                    .apply(&text[run], |token| (!token.stop).then_some(token.stem).into_iter().for_each(&mut each));
            } else {
                let slot = cache.get(text, run);
                cache.kept_stems(slot).for_each(&mut each);
            }
        }
    }

    /// Calls `each` with every word, stop words too, in text order.
    pub fn words(&mut self, text: &str, mut each: impl FnMut(Word)) {
        prepare(&mut self.joined, text);
        let (joined, cache) = (self.joined.as_ref(), &mut self.cache);
        let text = joined.map_or(text, |joined| &joined.text);
        let original = |at| joined.map_or(at, |joined| joined.original(at));
        for run in Runs::new(text) {
            let base = run.start;
            let place = |Token { hash, stop, place, .. }: Token| {
                each(Word { start: original(base + place.start), end: original(base + place.end - 1) + 1, hash, stop });
            };
            if run.len() > LONGEST_RUN {
                cache.rules.apply(&text[run], place);
            } else {
                let slot = cache.get(text, run);
                cache.tokens(slot).for_each(place);
            }
        }
    }
}

fn prepare<'a>(joined: &'a mut Option<Joined>, text: &'a str) -> &'a str {
    joined.as_mut().map_or(text, |joined| {
        joined.fill(text);
        &joined.text
    })
}

/// The maximal runs of word bytes, read off bit masks of 64 bytes at a time.
struct Runs<'a> {
    text: &'a [u8],
    block: usize,
    next_block: usize,
    starts: u64,
    ends: u64,
}

impl<'a> Runs<'a> {
    fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), block: 0, next_block: 0, starts: 0, ends: 0 }
    }
}

impl Iterator for Runs<'_> {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        while self.ends == 0 {
            self.block = self.next_block;
            let rest = self.text.get(self.block..)?;
            let mask = word_mask(rest);
            if mask == u64::MAX {
                self.next_block += rest.iter().take_while(|&&byte| is_word_byte(byte)).count();
                return Some(self.block..self.next_block);
            }
            (self.starts, self.ends) = (mask & !(mask << 1), !mask & (mask << 1));
            // The next block starts with the run that this one cuts off.
            self.next_block += 64 - mask.leading_ones() as usize;
        }
        let run = self.block + self.starts.trailing_zeros() as usize..self.block + self.ends.trailing_zeros() as usize;
        self.starts &= self.starts - 1;
        self.ends &= self.ends - 1;
        Some(run)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipe::Language;
    use crate::text::{fold::words_of_whole, hash_text};

    fn plain(dehyphenate: bool) -> Analyser {
        Analyser::new(Analysis { language: Language::NONE, dehyphenate, ..Analysis::default() }, None).unwrap()
    }

    #[test]
    fn every_path_equals_folding_the_whole_text() {
        let alphabet: Vec<char> =
            "aeEIz09'’    \n-<=İßﬁ½™é\u{301}\u{308}\u{338}\u{ad}\u{200b}\u{a0}еЁς—今ｶﾞーกำ้दिㄱㅏ\u{11a8}😀\u{fe0f}"
                .chars()
                .collect();
        let (mut analyser, mut random) = (plain(false), fastrand::Rng::with_seed(2));
        for _ in 0..2000 {
            let letters = &alphabet[..random.usize(1..=alphabet.len())];
            let text: String = (0..random.usize(..150)).map(|_| letters[random.usize(..letters.len())]).collect();
            let expected = words_of_whole(&text);
            let (mut tokens, mut hashes, mut words) = (Vec::new(), Vec::new(), Vec::new());
            analyser.tokens(&text, |token| tokens.push(token.to_owned()));
            analyser.token_hashes(&text, &mut hashes);
            analyser.words(&text, |word| words.push(word));
            assert_eq!(tokens, expected, "{text:?}");
            assert!(hashes.iter().copied().eq(expected.iter().map(|word| hash_text(word))), "{text:?}");
            assert!(words.iter().map(|word| word.hash).eq(hashes), "{text:?}");
            for (word, expected) in words.iter().zip(&expected) {
                assert!(words_of_whole(&text[word.start..word.end]).contains(expected), "{text:?}");
            }
        }
    }

    #[test]
    fn answers_outlast_a_full_cache() {
        let numbers: Vec<String> = (0..170_000).chain(0..99).map(|number| number.to_string()).collect();
        let mut tokens = Vec::new();
        plain(false).tokens(&numbers.join(" "), |token| tokens.push(token.to_owned()));
        assert!(tokens == numbers);
    }

    #[test]
    fn a_joined_word_spans_its_line_break() {
        let text = "a hy- \r\n  phen-\nated 4-\n5 x-\n\ny";
        let mut found = Vec::new();
        plain(true).words(text, |word| found.push((&text[word.start..word.end], word.hash)));
        assert_eq!(found[1], ("hy- \r\n  phen-\nated", hash_text("hyphenated")));
        assert_eq!(found[2..].iter().map(|word| word.0).collect::<Vec<_>>(), ["4", "5", "x", "y"]);
    }
}
