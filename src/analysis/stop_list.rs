//! The words that an analysis leaves out.

use std::collections::BTreeSet;

use super::fold::WordSplitter;
use super::{hash_text, latin};
use crate::analysis::recipe::{Analysis, Language, Version};

/// The elided forms of listed Italian words that the list lacks.
const ITALIAN_ELISIONS: &str = " d m n s t v ch anch com quest quell quant qual tutt";

/// Stop words, as they were written.
#[derive(Debug, Clone, Default)]
pub(crate) struct StopList(String);

impl StopList {
    /// NLTK's list of function words. NLTK has none for Latin.
    pub fn standard(analysis: Analysis) -> Self {
        if analysis.language == Language::LATIN {
            return Self(latin::STOP_WORDS.into());
        }
        let words = stop_words::lookup(analysis.language.code()).unwrap_or_default().join(" ");
        Self(words + if analysis.spelling() == Some("it") { ITALIAN_ELISIONS } else { "" })
    }

    /// The words of a user's file. Lines that start with `#` are comments.
    pub fn parse(text: &str) -> Self {
        let lines = text.trim_start_matches('\u{feff}').lines();
        Self(lines.filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join("\n"))
    }

    /// The first letter of the list, which tells its script.
    pub(super) fn first_letter(&self) -> Option<char> {
        self.0.chars().next()
    }

    /// The same for any file with the same words, under any version.
    pub fn digest(&self, language: Language) -> u64 {
        let words = self.words(Analysis { version: Version::One, language, ..Analysis::default() });
        hash_text(&Vec::from_iter(words).join("\n"))
    }

    /// The words, folded as the text will be.
    pub fn words(&self, analysis: Analysis) -> BTreeSet<String> {
        let (mut words, mut splitter) = (BTreeSet::new(), WordSplitter::new(Analysis { symbols: false, ..analysis }));
        for run in self.0.split_ascii_whitespace() {
            splitter.split(run, |word, _| words.extend([word.to_owned()]));
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_has_a_list() {
        for language in Language::all() {
            assert_eq!(
                StopList::standard(Analysis { language, ..Analysis::default() }).0.is_empty(),
                language == Language::NONE
            );
        }
    }
}
