//! Stems for folded words. They are Snowball's, except in Latin.

use std::borrow::Cow;

use rust_stemmers::Algorithm;

use super::{latin, old_spelling};
use crate::analysis::recipe::Analysis;

/// Anything longer is no word of a language, and some stemmers are quadratic.
const LONGEST_WORD: usize = 128;

pub(super) enum Stemmer {
    None,
    English(rust_stemmers::Stemmer),
    Other(rust_stemmers::Stemmer),
    /// With a function that restores the spelling that the stemmer expects.
    Respelled(rust_stemmers::Stemmer, fn(&str) -> String),
    /// The Greek stemmer of rust-stemmers panics on ordinary words.
    Greek(frostem::Stemmer),
    /// For English words that `--old-spelling` has folded.
    EarlyModernEnglish(rust_stemmers::Stemmer),
    Latin,
}

impl Stemmer {
    pub fn new(analysis: Analysis) -> Self {
        let algorithm = match analysis.language.code() {
            _ if analysis.no_stem => return Self::None,
            "en" if analysis.old_spelling => {
                return Self::EarlyModernEnglish(rust_stemmers::Stemmer::create(Algorithm::English));
            }
            "la" => return Self::Latin,
            "en" => return Self::English(rust_stemmers::Stemmer::create(Algorithm::English)),
            "el" => return Self::Greek(frostem::Stemmer::new(frostem::Algorithm::Greek)),
            "ar" => Algorithm::Arabic,
            "da" => Algorithm::Danish,
            "de" => Algorithm::German,
            "es" => Algorithm::Spanish,
            "fi" => Algorithm::Finnish,
            "fr" => Algorithm::French,
            "hu" => Algorithm::Hungarian,
            "it" => Algorithm::Italian,
            "nl" => Algorithm::Dutch,
            "no" => Algorithm::Norwegian,
            "pt" => Algorithm::Portuguese,
            "ro" => Algorithm::Romanian,
            "ru" => Algorithm::Russian,
            "sv" => Algorithm::Swedish,
            "ta" => Algorithm::Tamil,
            "tr" => Algorithm::Turkish,
            _ => return Self::None,
        };
        let stemmer = rust_stemmers::Stemmer::create(algorithm);
        match analysis.spelling() {
            Some("de") => Self::Respelled(stemmer, with_umlauts),
            Some("ar") => Self::Respelled(stemmer, with_teh_marbuta),
            _ => Self::Other(stemmer),
        }
    }

    #[inline]
    pub fn stem<'a>(&self, word: &'a str) -> Cow<'a, str> {
        let stem = match self {
            _ if word.len() > LONGEST_WORD => Cow::Borrowed(word),
            Self::English(stemmer) if english_may_change(word) => stemmer.stem(word),
            Self::None | Self::English(_) => Cow::Borrowed(word),
            Self::Other(stemmer) => stemmer.stem(word),
            Self::Respelled(stemmer, restore) => Cow::Owned(stemmer.stem(&restore(word)).into_owned()),
            Self::Greek(stemmer) => stemmer.stem(word),
            Self::EarlyModernEnglish(stemmer) => Cow::Owned(old_spelling::english_stem(word, stemmer)),
            Self::Latin => Cow::Borrowed(latin::stem(word)),
        };
        if stem.is_empty() { Cow::Borrowed(word) } else { stem }
    }
}

/// "Zuege" becomes "Züge", but "Quelle" and "Bauer" stay.
fn with_umlauts(word: &str) -> String {
    let mut spelled = String::new();
    for char in word.chars() {
        let umlaut = match (char, spelled.as_bytes()) {
            ('e', [.., b'q' | b'a' | b'e', b'u']) => None,
            ('e', [.., b'a']) => Some('ä'),
            ('e', [.., b'o']) => Some('ö'),
            ('e', [.., b'u']) => Some('ü'),
            _ => None,
        };
        spelled.truncate(spelled.len() - usize::from(umlaut.is_some()));
        spelled.push(umlaut.unwrap_or(char));
    }
    spelled
}

fn with_teh_marbuta(word: &str) -> String {
    word.strip_suffix('ه').map_or(word.into(), |start| format!("{start}ة"))
}

/// Every suffix that the English stemmer knows ends in one of these ways. Most rare words are
/// names and numbers that do not, and this spares them the stemmer.
fn english_may_change(word: &str) -> bool {
    match word.as_bytes() {
        [.., b's' | b'y' | b'e' | b'i'] => true,
        [.., a, b] => {
            matches!(&[*a, *b], b"ed" | b"ng" | b"al" | b"ul" | b"ll" | b"er" | b"or" | b"on" | b"sm" | b"ic" | b"nt")
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::recipe::Language;

    #[test]
    fn the_english_shortcut_changes_no_stem() {
        let (ours, theirs) = (Stemmer::new(Analysis::default()), rust_stemmers::Stemmer::create(Algorithm::English));
        let letters = || ('a'..='z').chain(['7', 'é']);
        for start in ["generaliz", "relatio", "sky", "conditionem", "yay'"] {
            for (a, b, c) in letters().flat_map(|a| letters().flat_map(move |b| letters().map(move |c| (a, b, c)))) {
                let word = format!("{start}{a}{b}{c}");
                assert_eq!(ours.stem(&word), theirs.stem(&word));
            }
        }
    }

    #[test]
    fn every_language_has_a_stemmer_and_no_stem_is_empty() {
        for language in Language::all() {
            let stemmer = Stemmer::new(Analysis { language, ..Analysis::default() });
            assert_eq!(matches!(stemmer, Stemmer::None), language == Language::NONE);
            assert!(["αντιθετε", "ισαισα", "ίσα", "ـ"].iter().all(|word| !stemmer.stem(word).is_empty()));
        }
    }
}
