//! Gives a text's words in the form that the caller needs.

use super::StopList;
use super::cache::{KeptTokens, TokenCache};
use super::dehyphenate::join_broken_words;
use super::look_alike::replace_look_alikes;
use super::old_spelling::spell_out_ampersands;
use super::rewrite::Rewrite;
use super::rules::{AnalysedWord, WordRules};
use super::stem_log::StemLogs;
use crate::analysis::recipe::{Analysis, Language, Recipe, StopWords};
use crate::error::{Error, Result};
use crate::sys::PaddedStr;

/// A word of a text: the hash of its stem, its byte range, and whether it is a stop word.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Word {
    /// Byte offsets in the untouched text. Tokens that come from one character, as `1` and `2` do
    /// from `½`, have the same.
    pub start: usize,
    pub end: usize,
    /// The hash of the stem.
    pub hash: u64,
    pub stop: bool,
}

/// One thread's analyser. It gets faster as it meets words again.
pub(crate) struct Analyser {
    cache: TokenCache,
    prepared: PreparedText,
}

/// The changes to a text that look beyond one word.
#[derive(Default)]
struct PreparedText {
    analysis: Analysis,
    joined: Rewrite,
    spelled_out: Rewrite,
    unmasked: Rewrite,
}

impl PreparedText {
    fn fill(&mut self, text: &str) {
        if self.analysis.dehyphenate {
            self.joined.fill(text, |replace| join_broken_words(text, replace));
        }
        let text = self.joined.text(text);
        if self.analysis.old_spelling {
            self.spelled_out.fill(text, |replace| spell_out_ampersands(text, self.analysis.language, replace));
        }
        if self.analysis.spelling().is_some() {
            let text = self.spelled_out.text(text);
            self.unmasked.fill(text, |replace| replace_look_alikes(text, replace));
        }
    }

    fn text<'a>(&'a self, original: &'a str) -> &'a str {
        self.unmasked.text(self.spelled_out.text(self.joined.text(original)))
    }
}

impl Analyser {
    /// Fails if the analysis names a user's stop list, and `custom` is not that list.
    pub fn new(analysis: Analysis, custom: Option<&StopList>, logs: &StemLogs) -> Result<Self> {
        let cache = TokenCache::new(rules(analysis, custom)?, logs.open(analysis))?;
        Ok(Self { cache, prepared: PreparedText { analysis, ..PreparedText::default() } })
    }

    /// One that gives the words of `normalise -l none`.
    pub fn plain(logs: &StemLogs) -> Result<Self> {
        Self::new(Analysis { language: Language::NONE, ..Analysis::default() }, None, logs)
    }

    /// Whether the last text had words with look-alike letters of another alphabet.
    pub fn saw_look_alikes(&self) -> bool {
        self.prepared.unmasked.is_changed()
    }

    /// Appends the hash of every token.
    pub fn token_hashes(&mut self, text: &str, hashes: &mut Vec<u64>) {
        self.prepared.fill(text);
        self.cache.push_hashes(self.prepared.text(text), hashes);
    }

    /// Calls `each` with every token.
    pub fn tokens(&mut self, text: &str, mut each: impl FnMut(PaddedStr)) {
        self.prepared.fill(text);
        self.cache.for_each_kept(self.prepared.text(text), std::convert::identity, |kept| match kept {
            KeptTokens::Usual(runs, arena) => arena.kept_stems(runs, &mut each),
            KeptTokens::Other(token) => each(token.stem),
        });
    }

    /// Calls `each` with every word, stop words too, in text order.
    pub fn words(&mut self, text: &str, mut each: impl FnMut(Word)) {
        self.spelt_words(text, |word, _| each(word));
    }

    /// Like [`words`](Self::words), with the stem of each.
    pub fn spelt_words(&mut self, text: &str, mut each: impl FnMut(Word, &str)) {
        self.prepared.fill(text);
        let PreparedText { joined, spelled_out, unmasked, .. } = &self.prepared;
        let is_changed = joined.is_changed() || spelled_out.is_changed() || unmasked.is_changed();
        self.cache.for_each_word(self.prepared.text(text), |run, AnalysedWord { hash, stop, place, stem }| {
            let place = run + place.start..run + place.end;
            let place =
                if is_changed { joined.original(spelled_out.original(unmasked.original(place))) } else { place };
            each(Word { start: place.start, end: place.end, hash, stop }, &stem);
        });
    }
}

fn rules(analysis: Analysis, custom: Option<&StopList>) -> Result<WordRules> {
    match (analysis.stop_words, custom) {
        (StopWords::Standard, _) => Ok(WordRules::new(analysis, &StopList::standard(analysis))),
        (StopWords::Kept, _) => Ok(WordRules::new(analysis, &StopList::default())),
        (StopWords::Custom(digest), Some(list)) if list.digest(analysis.language) == digest => {
            Ok(WordRules::new(analysis, list))
        }
        (StopWords::Custom(_), _) => Err(Error::new(format!(
            "the recipe \"{}\" has its own stop list: to analyse raw text, give the same --stopwords FILE",
            Recipe::Tokens(analysis)
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::recipe::Version;
    use crate::analysis::{fold::words_of_whole, hash_text};

    fn plain(dehyphenate: bool) -> Analyser {
        let analysis = Analysis { language: Language::NONE, dehyphenate, ..Analysis::default() };
        Analyser::new(analysis, None, &StemLogs::default()).unwrap()
    }

    #[test]
    fn every_path_equals_folding_the_whole_text() {
        let alphabet: Vec<char> =
            "aeEIz09'’    \n-<=[{İßﬁ½™é\u{301}\u{308}\u{338}\u{ad}\u{200b}\u{a0}ЖΩ—今ｶﾞーกำ้दिㄱㅏ\u{11a8}😀\u{fe0f}أ\u{64e}ـ۲ș´"
                .chars()
                .collect();
        let mut analysers =
            [(Version::One, false), (Version::Two, false), (Version::Two, true)].map(|(version, symbols)| {
                let analysis = Analysis { version, language: Language::NONE, symbols, ..Analysis::default() };
                (Analyser::new(analysis, None, &StemLogs::default()).unwrap(), analysis)
            });
        let mut random = fastrand::Rng::with_seed(2);
        for round in 0..3000 {
            let (analyser, analysis) = &mut analysers[round % 3];
            let words_of_whole = |text: &str| words_of_whole(text, *analysis);
            let letters = &alphabet[..random.usize(1..=alphabet.len())];
            let text: String = (0..random.usize(..150)).map(|_| letters[random.usize(..letters.len())]).collect();
            let (mut tokens, mut hashes, mut words) = (Vec::new(), Vec::new(), Vec::new());
            analyser.tokens(&text, |token| tokens.push(token.to_string()));
            analyser.token_hashes(&text, &mut hashes);
            analyser.words(&text, |word| words.push(word));
            let expected = words_of_whole(analyser.prepared.text(&text));
            assert_eq!(tokens, expected, "{text:?}");
            assert!(hashes.iter().copied().eq(expected.iter().map(|word| hash_text(word))), "{text:?}");
            assert!(words.iter().map(|word| word.hash).eq(hashes), "{text:?}");
            for (word, expected) in words.iter().zip(&expected).filter(|_| !analyser.saw_look_alikes()) {
                assert!(words_of_whole(&text[word.start..word.end]).contains(expected), "{text:?}");
            }
        }
    }

    #[test]
    fn plain_english_has_the_same_tokens_in_both_versions() {
        let (mut random, letters) = (fastrand::Rng::with_seed(1), b"aeioustdngIL019'`-_.,+\"  \n");
        let text: String = (0..20_000).map(|_| char::from(letters[random.usize(..letters.len())])).collect();
        for language in [Language::default(), Language::NONE] {
            let [first, second] = [Version::One, Version::Two].map(|version| {
                let (analysis, mut hashes) = (Analysis { version, language, ..Analysis::default() }, Vec::new());
                Analyser::new(analysis, None, &StemLogs::default()).unwrap().token_hashes(&text, &mut hashes);
                hashes
            });
            assert!(!first.is_empty() && first == second);
        }
    }

    #[test]
    fn answers_outlast_a_full_cache() {
        let numbers: Vec<String> = (0..180_000).chain(0..99).map(|number| number.to_string()).collect();
        let mut tokens = Vec::new();
        plain(false).tokens(&numbers.join(" "), |token| tokens.push(token.to_string()));
        assert!(tokens == numbers);
    }

    #[test]
    fn words_learnt_from_another_analyser_mean_the_same() {
        let (analysis, logs) =
            (Analysis { language: "de".parse().unwrap(), ..Analysis::default() }, StemLogs::default());
        let new = || Analyser::new(analysis, None, &logs).unwrap();
        let texts = ["Die Häuser—der Gärten", "Straßen und 今日 Häuser—der", "die Gärten", "und STRASSEN 今日 Straßen"];
        let analyse = |analyser: &mut Analyser, text| {
            let (mut tokens, mut words) = (Vec::new(), Vec::new());
            analyser.tokens(text, |token| tokens.push(token.to_string()));
            analyser.words(text, |word| words.push(word));
            (tokens, words)
        };
        let alone = texts.map(|text| analyse(&mut new(), text));
        let mut both = [new(), new()];
        for (turn, (text, expected)) in texts.iter().zip(&alone).enumerate() {
            assert_eq!(&analyse(&mut both[turn % 2], text), expected);
        }
    }

    #[test]
    fn a_word_with_look_alike_letters_keeps_its_place() {
        let (text, mut found) = ("Tоwnѕ nеw-\nеr cлoвo дoм", Vec::new());
        plain(true).words(text, |word| found.push((&text[word.start..word.end], word.hash)));
        let expected = [("Tоwnѕ", "towns"), ("nеw-\nеr", "newer"), ("cлoвo", "слово"), ("дoм", "дом")];
        assert_eq!(found, expected.map(|(place, word)| (place, hash_text(word))));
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
