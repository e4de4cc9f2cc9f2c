//! The analysis proper: fold, split, drop stop words and stem.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::fold::{WordSplitter, is_turkic};
use super::spelling::without_marks;
use super::stem::Stemmer;
use super::{StopList, hash_text};
use crate::analysis::recipe::Analysis;
use crate::sys::PaddedStr;

/// One word, as the analysis leaves it.
#[derive(Clone)]
pub(super) struct AnalysedWord<'a> {
    pub stem: PaddedStr<'a>,
    pub hash: u64,
    pub stop: bool,
    /// The word's byte range within its run of word characters.
    pub place: Range<usize>,
}

/// Analyses one run of word bytes at a time, without a cache.
pub(super) struct WordRules {
    pub analysis: Analysis,
    splitter: WordSplitter,
    stemmer: Stemmer,
    stop_words: FxHashSet<Box<str>>,
    /// The bytes that they start with, which spares the words of other scripts a look.
    stop_initials: [bool; 256],
}

impl WordRules {
    pub fn new(analysis: Analysis, stop_list: &StopList) -> Self {
        let stop_words: FxHashSet<Box<str>> = stop_list.words(analysis).into_iter().map(Box::from).collect();
        let mut stop_initials = [false; 256];
        stop_words.iter().for_each(|word| stop_initials[initial(word)] = true);
        Self {
            analysis,
            splitter: WordSplitter::new(analysis),
            stemmer: Stemmer::new(analysis),
            stop_words,
            stop_initials,
        }
    }

    /// Whether the case bit of ASCII never matters. It does for Turkish I, and tells `[` from `{`.
    pub fn ignores_ascii_case(&self) -> bool {
        !is_turkic(self.analysis) && !self.analysis.symbols
    }

    /// Whether a run of ASCII letters and digits, or a lone symbol, always gives one token: the run in lower case.
    pub fn only_lowers_ascii(&self) -> bool {
        !is_turkic(self.analysis)
            && self.stop_words.is_empty()
            && matches!(self.stemmer, Stemmer::None)
            && !self.analysis.respells_words()
    }

    pub fn apply(&mut self, run: &str, mut each: impl FnMut(AnalysedWord)) {
        let [turkish, romanian] = ["tr", "ro"].map(|code| self.analysis.spelling() == Some(code));
        self.splitter.split(run, |word, place| {
            // Turkish puts an apostrophe between a name and its endings.
            let word = if turkish { word.split('\'').next().unwrap_or(word) } else { word };
            let is_listed = |word: &str| self.stop_initials[initial(word)] && self.stop_words.contains(word);
            // The Romanian list has many words only without diacritics, or with the older î for â.
            let stop = is_listed(word)
                || romanian && [word, &word.replace('â', "î")].iter().any(|word| is_listed(&without_marks(word)));
            let stem = if stop { word.into() } else { self.stemmer.stem(word) };
            each(AnalysedWord { stem: (*stem).into(), hash: hash_text(&stem), stop, place });
        });
    }
}

fn initial(word: &str) -> usize {
    word.bytes().next().unwrap_or(0).into()
}
