//! The analysis proper: fold, split, drop stop words and stem.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::fold::WordSplitter;
use super::stem::Stemmer;
use super::{StopList, hash_text};
use crate::recipe::Analysis;
use crate::sys::PaddedStr;

/// One word, as the analysis leaves it.
#[derive(Clone)]
pub(super) struct Token<'a> {
    pub stem: PaddedStr<'a>,
    pub hash: u64,
    pub stop: bool,
    /// Its bytes in the run.
    pub place: Range<usize>,
}

/// Analyses one run of word bytes at a time, without a cache.
pub(super) struct WordRules {
    splitter: WordSplitter,
    stemmer: Stemmer,
    stop_words: FxHashSet<Box<str>>,
    pub hash: fn(&str) -> u64,
}

impl WordRules {
    pub fn new(analysis: Analysis, stop_list: &StopList) -> Self {
        let stop_words = stop_list.words().map(Box::from).collect();
        Self {
            splitter: WordSplitter::new(analysis.language),
            stemmer: Stemmer::new(analysis),
            stop_words,
            hash: hash_text,
        }
    }

    /// Whether an ASCII capital always means the same as its small letter: in Turkish, I does not.
    pub fn ignores_ascii_case(&self) -> bool {
        !self.splitter.is_turkic()
    }

    pub fn apply(&mut self, run: &str, mut each: impl FnMut(Token)) {
        self.splitter.split(run, |word, place| {
            let stop = self.stop_words.contains(word);
            let stem = if stop { word.into() } else { self.stemmer.stem(word) };
            each(Token { stem: (*stem).into(), hash: (self.hash)(&stem), stop, place });
        });
    }
}
