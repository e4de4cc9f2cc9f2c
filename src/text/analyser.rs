//! Gives a text's words in the form that the caller needs.

use super::StopList;
use super::arena::RunTokens;
use super::cache::{KeptTokens, TokenCache};
use super::dehyphenate::Dehyphenated;
use super::rules::{Token, WordRules};
use super::stem_log::{StemLog, StemLogs};
use crate::error::{Error, Result};
use crate::recipe::{Analysis, Recipe, StopWords};
use crate::sys::PaddedStr;

/// A word and its place.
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
    /// Present if the analysis dehyphenates.
    joined: Option<Dehyphenated>,
}

impl Analyser {
    /// Fails if the analysis names a user's stop list, and `custom` is not that list.
    pub fn new(analysis: Analysis, custom: Option<&StopList>, logs: &StemLogs) -> Result<Self> {
        Self::with(analysis, rules(analysis, custom)?, logs.open(analysis))
    }

    /// An analyser whose tokens are hashed by `hash`.
    pub fn with_hash(analysis: Analysis, hash: fn(&str) -> u64) -> Result<Self> {
        let mut rules = rules(analysis, None)?;
        rules.hash = hash;
        Self::with(analysis, rules, StemLog::default())
    }

    fn with(analysis: Analysis, rules: WordRules, log: StemLog) -> Result<Self> {
        Ok(Self { cache: TokenCache::new(rules, log)?, joined: analysis.dehyphenate.then(Dehyphenated::default) })
    }

    /// Appends the hash of every token.
    pub fn token_hashes(&mut self, text: &str, hashes: &mut Vec<u64>) {
        let (text, pick) = (prepare(&mut self.joined, text), |tokens: RunTokens| tokens.hash);
        self.cache.for_each_kept(text, pick, |kept| match kept {
            KeptTokens::Usual(found, _) => hashes.extend_from_slice(found),
            KeptTokens::Other(token) => hashes.push(token.hash),
        });
    }

    /// Calls `each` with every token.
    pub fn tokens(&mut self, text: &str, mut each: impl FnMut(PaddedStr)) {
        self.cache.for_each_kept(prepare(&mut self.joined, text), std::convert::identity, |kept| match kept {
            KeptTokens::Usual(runs, arena) => arena.kept_stems(runs, &mut each),
            KeptTokens::Other(token) => each(token.stem),
        });
    }

    /// Calls `each` with every word, stop words too, in text order.
    pub fn words(&mut self, text: &str, mut each: impl FnMut(Word)) {
        prepare(&mut self.joined, text);
        let joined = self.joined.as_ref();
        let text = joined.map_or(text, |joined| &joined.text);
        let original = |at| joined.map_or(at, |joined| joined.original(at));
        self.cache.for_each_word(text, |run, Token { hash, stop, place, .. }| {
            each(Word { start: original(run + place.start), end: original(run + place.end - 1) + 1, hash, stop });
        });
    }
}

fn rules(analysis: Analysis, custom: Option<&StopList>) -> Result<WordRules> {
    match (analysis.stop_words, custom) {
        (StopWords::Standard, _) => Ok(WordRules::new(analysis, &StopList::standard(analysis.language))),
        (StopWords::Kept, _) => Ok(WordRules::new(analysis, &StopList::default())),
        (StopWords::Custom(digest), Some(list)) if list.digest() == digest => Ok(WordRules::new(analysis, list)),
        (StopWords::Custom(_), _) => Err(Error::new(format!(
            "the recipe \"{}\" has its own stop list: to analyse raw text, give the same --stopwords FILE",
            Recipe::Tokens(analysis)
        ))),
    }
}

fn prepare<'a>(joined: &'a mut Option<Dehyphenated>, text: &'a str) -> &'a str {
    joined.as_mut().map_or(text, |joined| {
        joined.fill(text);
        &joined.text
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipe::Language;
    use crate::text::{fold::words_of_whole, hash_text};

    fn plain(dehyphenate: bool) -> Analyser {
        let analysis = Analysis { language: Language::NONE, dehyphenate, ..Analysis::default() };
        Analyser::new(analysis, None, &StemLogs::default()).unwrap()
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
            analyser.tokens(&text, |token| tokens.push(token.to_string()));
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
    fn a_joined_word_spans_its_line_break() {
        let text = "a hy- \r\n  phen-\nated 4-\n5 x-\n\ny";
        let mut found = Vec::new();
        plain(true).words(text, |word| found.push((&text[word.start..word.end], word.hash)));
        assert_eq!(found[1], ("hy- \r\n  phen-\nated", hash_text("hyphenated")));
        assert_eq!(found[2..].iter().map(|word| word.0).collect::<Vec<_>>(), ["4", "5", "x", "y"]);
    }
}
