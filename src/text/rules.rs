//! The analysis proper: fold, split, drop stop words and stem.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::fold::Folder;
use super::stem::Stemmer;
use super::{StopList, hash_text};
use crate::recipe::Analysis;
use crate::sys::Piece;

/// One word, as the analysis leaves it.
#[derive(Clone)]
pub(super) struct Token<'a> {
    pub stem: Piece<'a>,
    pub hash: u64,
    pub stop: bool,
    /// Its bytes in the run.
    pub place: Range<usize>,
}

/// It has no memory of earlier words.
pub(super) struct Rules {
    folder: Folder,
    stemmer: Stemmer,
    stop_words: FxHashSet<Box<str>>,
}

impl Rules {
    pub fn new(analysis: Analysis, stop_list: &StopList) -> Self {
        let stop_words = stop_list.words().map(Box::from).collect();
        Self { folder: Folder::new(analysis.language), stemmer: Stemmer::new(analysis), stop_words }
    }

    /// Whether an ASCII capital always means the same as its small letter: in Turkish, I does not.
    pub fn ignores_ascii_case(&self) -> bool {
        !self.folder.is_turkic()
    }

    pub fn apply(&mut self, run: &str, mut each: impl FnMut(Token)) {
        self.folder.split(run, |word, place| {
            let stop = self.stop_words.contains(word);
            let stem = if stop { word.into() } else { self.stemmer.stem(word) };
            each(Token { stem: (*stem).into(), hash: hash_text(&stem), stop, place });
        });
    }
}
