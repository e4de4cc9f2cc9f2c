//! Picks out the words that the two sides of a reworded passage share: content words with the same stem, in any order.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::inventory::{Contents, ListedPair};
use crate::align::AlignOptions;
use crate::analysis::recipe::{Analysis, StopWords};
use crate::analysis::{Analyser, StemLogs};
use crate::error::Result;
use crate::record::merged;

/// Serves the passages of one pair.
pub(super) struct SharedWords<'a> {
    analysis: Analysis,
    logs: &'a StemLogs,
    /// It is made for the first passage, since most pairs have no reworded passage.
    analyser: Option<Analyser>,
}

/// The stem of a content word, and its bytes. In a script without spaces it is the stems of two characters in a row,
/// since one character says too little.
type Term = ([u64; 2], Range<usize>);

impl<'a> SharedWords<'a> {
    /// Words are read in the language in which `pair` was found or aligned.
    pub fn new(contents: &Contents, pair: &ListedPair, options: &'a AlignOptions) -> Self {
        let analysis = options.analysis(contents.documents[pair.documents[0]].recipe);
        let analysis =
            Analysis { no_stem: false, stop_words: StopWords::Standard, symbols: false, operators: false, ..analysis };
        Self { analysis, logs: &options.stem_logs, analyser: None }
    }

    /// For each side of a passage, the ordered byte ranges of the words that the other side has too.
    pub fn find(&mut self, sides: [&str; 2]) -> Result<[Vec<Range<usize>>; 2]> {
        let analyser = match &mut self.analyser {
            Some(analyser) => analyser,
            none => none.insert(Analyser::new(self.analysis, None, self.logs)?),
        };
        let terms = sides.map(|text| terms(text, analyser));
        Ok([0, 1].map(|side| {
            let theirs: FxHashSet<_> = terms[1 - side].iter().map(|(stems, _)| stems).collect();
            merged(terms[side].iter().filter(|(stems, _)| theirs.contains(stems)).map(|(_, bytes)| bytes.clone()))
        }))
    }
}

fn terms(text: &str, analyser: &mut Analyser) -> Vec<Term> {
    let (mut words, mut terms) = (Vec::new(), Vec::new());
    analyser.words(text, |word| words.push(word));
    for unspaced in words.chunk_by(|word, next| word.end == next.start) {
        match unspaced {
            [word] => terms.extend((!word.stop).then_some(([word.hash, 0], word.start..word.end))),
            _ => terms.extend(unspaced.array_windows().map(|[a, b]| ([a.hash, b.hash], a.start..b.end))),
        }
    }
    terms
}
