//! The words that an analysis leaves out.

use std::collections::BTreeSet;

use super::fold::WordSplitter;
use super::hash_text;
use crate::recipe::Language;

/// Stop words, folded as the text will be.
#[derive(Debug, Clone, Default)]
pub(crate) struct StopList(BTreeSet<String>);

impl StopList {
    /// NLTK's list of function words.
    pub fn standard(language: Language) -> Self {
        Self::of_lines(stop_words::lookup(language.code()).unwrap_or_default().iter().copied(), language)
    }

    /// The words of a user's file. Lines that start with `#` are comments.
    pub fn parse(text: &str, language: Language) -> Self {
        let lines = text.trim_start_matches('\u{feff}').lines();
        Self::of_lines(lines.filter(|line| !line.trim_start().starts_with('#')), language)
    }

    fn of_lines<'a>(lines: impl Iterator<Item = &'a str>, language: Language) -> Self {
        let (mut words, mut splitter) = (BTreeSet::new(), WordSplitter::new(language));
        lines.for_each(|line| splitter.split(line, |word, _| words.extend([word.to_owned()])));
        Self(words)
    }

    /// The same for any file with the same words.
    pub fn digest(&self) -> u64 {
        hash_text(&self.words().collect::<Vec<_>>().join("\n"))
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_has_a_list() {
        for language in Language::all() {
            assert_eq!(StopList::standard(language).0.is_empty(), language == Language::NONE);
        }
    }
}
