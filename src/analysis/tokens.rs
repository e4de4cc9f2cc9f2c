//! The token stream: a text's words with their stems, places and sentence breaks.
//!
//! An index stores this stream, and passages are retrieved and aligned from it without the text.

use std::ops::Range;

use super::{Analyser, Offsets, SENTENCE_MARKS, SentenceBreak, StemLogs, Word, hash_text};
use crate::analysis::recipe::{Analysis, StopWords};
use crate::error::{Error, Result};
use crate::sys::Slab;

/// How much a doubtful sentence break counts, such as a bare line break or a stop after an initial. A sure break is 1.
const DOUBTFUL: f32 = 0.7;
/// The slots of one thread's cache of stems. They take 2 MB, one huge page, and hold the words of most collections.
const STEM_SLOTS: usize = 1 << 17;

/// One word of a text.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Token {
    /// The hash of the word, as [`Analysis::of_plain_words`] gives it.
    pub word: u64,
    /// The hash of the word's stem.
    pub stem: u32,
    /// The word's place in code points, with the quotes and stops that cling to it.
    pub start: u32,
    pub end: u32,
    pub flags: u8,
}

impl Token {
    /// The word is a stop word.
    pub const STOP: u8 = 1;
    /// The word counts for nothing, and no passage holds it.
    pub const IGNORED: u8 = 2;
    /// A sentence surely ends before the word.
    pub const SURE_BREAK: u8 = 4;
    /// A sentence may end before the word.
    pub const DOUBTFUL_BREAK: u8 = 8;
    /// The word is the first of its text.
    pub const FIRST: u8 = 16;
    /// The word is the last of its text.
    pub const LAST: u8 = 32;
    /// Nothing stands between the word and the word before it, as in Chinese.
    pub const UNSPACED: u8 = 64;
    /// The word is a name or a number: it starts with a digit, or with a capital where no sentence can start. The number
    /// of a list item is neither, and nor is a later word of a heading in capitals, or a capitalised word in German.
    pub const NAME: u8 = 128;

    /// Stands for a part of a text that is left out. No passage crosses it.
    pub const OMISSION: Self = Self { word: 0, stem: 0, start: 0, end: 0, flags: Self::IGNORED };

    pub fn is_stop(self) -> bool {
        self.flags & Self::STOP != 0
    }

    pub fn is_ignored(self) -> bool {
        self.flags & Self::IGNORED != 0
    }

    pub fn is_name(self) -> bool {
        self.flags & Self::NAME != 0
    }

    pub fn is_first(self) -> bool {
        self.flags & Self::FIRST != 0
    }

    pub fn is_last(self) -> bool {
        self.flags & Self::LAST != 0
    }

    /// How sure it is that a sentence ends before this word, from 0 to 1.
    pub fn sentence_break(self) -> f32 {
        [0.0, 1.0, DOUBTFUL, 1.0][usize::from(self.flags / Self::SURE_BREAK) % 4]
    }

    pub fn is_same_word(self, other: Self) -> bool {
        self.word == other.word && (self.flags | other.flags) & Self::IGNORED == 0
    }

    /// The *term* of `tokens[at]`, by which edited texts are compared. It is the stem, but in a script without spaces
    /// a word is one character, which says too little, so there the term also takes in the following character.
    #[inline]
    pub fn term(tokens: &[Self], at: usize) -> u32 {
        if Self::is_pair(tokens, at) { tokens[at].stem.rotate_left(1) ^ tokens[at + 1].stem } else { tokens[at].stem }
    }

    /// Whether the [term](Self::term) of `tokens[at]` takes in the following character.
    #[inline]
    pub fn is_pair(tokens: &[Self], at: usize) -> bool {
        tokens.get(at + 1).is_some_and(|next| next.flags & Self::UNSPACED != 0)
    }
}

/// A word's first letters, a byte each, and zeros after them.
pub(crate) type Letters = [u8; 16];

/// The tokens of a text, or of some parts of a text with a [`Token::OMISSION`] between each two parts.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct TokenText {
    pub tokens: Vec<Token>,
    /// The letters of each token, if the text is to be aligned by its letters.
    pub letters: Vec<Letters>,
    /// The length of the whole text in code points.
    pub chars: usize,
}

impl TokenText {
    pub fn clear(&mut self, chars: usize) {
        self.tokens.clear();
        self.letters.clear();
        self.chars = chars;
    }

    /// Ends a part of the text, unless no part has been added yet.
    pub fn push_omission(&mut self) {
        self.tokens.extend((!self.tokens.is_empty()).then_some(Token::OMISSION));
        self.letters.extend((!self.letters.is_empty()).then_some([u8::MAX; _]));
    }

    pub fn ignore(&mut self, words: Range<usize>) {
        self.tokens[words].iter_mut().for_each(|token| token.flags = token.flags & !Token::STOP | Token::IGNORED);
    }

    /// For each of these byte ranges of `text`, the words that have their middle in the range.
    pub fn words_in(&self, text: &str, ranges: &[Range<usize>]) -> Vec<Range<usize>> {
        let Some(offsets) = (!ranges.is_empty()).then(|| Offsets::code_points(text)) else { return Vec::new() };
        let first_from = |at| self.tokens.partition_point(|token| (token.start.midpoint(token.end) as usize) < at);
        ranges
            .iter()
            .map(|range| offsets.of_bytes(range))
            .map(|chars| first_from(chars.start)..first_from(chars.end))
            .collect()
    }

    /// The longest ranges of words that are all ignored, or with `is_ignored` false the ranges between those.
    pub fn stretches(&self, is_ignored: bool) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        self.tokens.chunk_by(|a, b| a.is_ignored() == b.is_ignored()).filter_map(move |stretch| {
            end += stretch.len();
            (stretch[0].is_ignored() == is_ignored).then(|| end - stretch.len()..end)
        })
    }

    /// The code points of the ignored words, and of the space around them.
    pub fn ignored(&self) -> Vec<Range<usize>> {
        let with_space = |words: Range<usize>| {
            let start = self.tokens[..words.start].last().map_or(0, |token| token.end as usize);
            start..self.tokens.get(words.end).map_or(self.chars, |token| token.start as usize).max(start)
        };
        self.stretches(true).map(with_space).collect()
    }

    /// The words that overlap these code points.
    pub fn words_at(&self, chars: &Range<usize>) -> Range<usize> {
        let first = self.tokens.partition_point(|token| token.end as usize <= chars.start);
        first..self.tokens.partition_point(|token| (token.start as usize) < chars.end).max(first)
    }

    /// Whether both are whole texts with the same words, of which none is ignored.
    pub fn has_same_words(&self, other: &Self) -> bool {
        let is_whole = |text: &Self| {
            text.tokens.first().is_some_and(|first| first.is_first()) && text.tokens[text.tokens.len() - 1].is_last()
        };
        self.tokens.len() == other.tokens.len()
            && is_whole(self)
            && is_whole(other)
            && self.tokens.iter().zip(&other.tokens).all(|(ours, theirs)| ours.is_same_word(*theirs))
    }
}

/// One thread's reader of texts.
pub(crate) struct Tokeniser {
    /// Splits a text into words, whatever its language.
    pub splitter: Analyser,
    stemmer: Analyser,
    /// Turkish has two kinds of I, which only the untouched word tells apart.
    keeps_case: bool,
    /// False for German, which capitalises every noun.
    capitals_mark_names: bool,
    with_letters: bool,
    /// A direct-mapped cache. A slot has a word's hash, and twice the hash of its stem plus 1 for a stop word.
    stems: Slab<[u64; 2]>,
}

impl Tokeniser {
    pub fn new(analysis: Analysis, with_letters: bool, logs: &StemLogs) -> Result<Self> {
        // Stems and stop words help alignment, whatever was best for a search.
        let analysis = Analysis { no_stem: false, stop_words: StopWords::Standard, symbols: false, ..analysis };
        Ok(Self {
            splitter: Analyser::new(analysis.of_plain_words(), None, logs)?,
            stemmer: Analyser::new(analysis, None, logs)?,
            keeps_case: analysis.language.code() == "tr",
            capitals_mark_names: analysis.language.code() != "de",
            with_letters,
            stems: Slab::zeroed(STEM_SLOTS)?,
        })
    }

    pub fn read(&mut self, text: &str, into: &mut TokenText) -> Result<()> {
        if u32::try_from(text.len()).is_err() {
            return Err(Error::bad_record("a text of 4 GiB or more cannot be aligned; split it"));
        }
        let (splitter, stemmer, stems) = (&mut self.splitter, &mut self.stemmer, &mut self.stems[..STEM_SLOTS]);
        let TokenText { tokens, letters, chars } = into;
        tokens.clear();
        letters.clear();
        // Most words take five bytes or more with their space.
        tokens.reserve(text.len() / 5);
        let mut last = 0..0;
        splitter.spelt_words(text, |Word { start, end, hash, .. }, folded| {
            let cased = (self.keeps_case && text[start..end].contains(['I', 'İ'])).then(|| &text[start..end]);
            let key = cased.map_or(hash, hash_text);
            let slot = &mut stems[key as usize % STEM_SLOTS];
            if slot[0] != key {
                let (stem, stop) = stem(stemmer, cased.unwrap_or(folded));
                *slot = [key, u64::from(stem) << 1 | u64::from(stop)];
            }
            let (stem, flags) = ((slot[1] >> 1) as u32, slot[1] as u8 & Token::STOP);
            let mut token = Token { word: hash, stem, start: start as u32, end: end as u32, flags };
            match tokens.last_mut() {
                Some(_) if last.end + 1 == start && text.as_bytes()[last.end] == b' ' => {}
                Some(_) if last.end == start => token.flags |= Token::UNSPACED,
                Some(before) => {
                    let between = text.get(last.end..start).unwrap_or_default();
                    token.flags |= sentence_break(between, last.len() == 1, &text[start..]);
                    let is_stop = !between.is_ascii() && between.contains(SENTENCE_MARKS);
                    before.end += closing(between).unwrap_or(if is_stop { between.len() } else { 0 }) as u32;
                    token.start -= opening(between).unwrap_or(0) as u32;
                }
                None => {
                    token.flags |= Token::FIRST | Token::SURE_BREAK;
                    token.start -= opening(&text[..start]).unwrap_or(start) as u32;
                }
            }
            if text[start..].starts_with(|first: char| first.is_numeric() | first.is_uppercase()) {
                let is_name = is_name(text, start..end, &last, token.sentence_break() > 0.0, self.capitals_mark_names);
                token.flags |= u8::from(is_name) * Token::NAME;
            }
            last = start..end;
            tokens.push(token);
            if self.with_letters {
                letters.push(letters_of(folded));
            }
        });
        if let Some(token) = tokens.last_mut() {
            token.flags |= Token::LAST;
            token.end += closing(&text[last.end..]).unwrap_or(text.len() - last.end) as u32;
        }
        *chars = text.chars().count();
        if *chars != text.len() {
            in_code_points(text, tokens);
        }
        Ok(())
    }
}

/// Turns the places of `tokens` from bytes into code points.
fn in_code_points(text: &str, tokens: &mut [Token]) {
    let later_bytes: Vec<u32> =
        (0..).zip(text.bytes()).filter(|&(_, byte)| byte & 0xc0 == 0x80).map(|(at, _)| at).collect();
    // Starts never go back, and nor do ends.
    let mut passed = [0; 2];
    for token in tokens {
        for (at, passed) in [token.start, token.end].into_iter().zip(&mut passed) {
            *passed += later_bytes[*passed..].iter().take_while(|&&byte| byte < at).count();
        }
        (token.start, token.end) = (token.start - passed[0] as u32, token.end - passed[1] as u32);
    }
}

/// The hash of a word's stem, and whether it is a stop word.
/// A language may see several words in one, as French does in `l'homme`: the last that means something counts.
#[cold]
fn stem(stemmer: &mut Analyser, word: &str) -> (u32, bool) {
    let mut stem = (hash_text(word) as u32, true);
    stemmer.words(word, |word| {
        if stem.1 || !word.stop {
            stem = (word.hash as u32, word.stop);
        }
    });
    stem
}

/// The bytes before the first white space, if there is any.
fn closing(between: &str) -> Option<usize> {
    between.find(char::is_whitespace)
}

/// The bytes after the last white space, if there is any.
fn opening(between: &str) -> Option<usize> {
    between.rsplit_once(char::is_whitespace).map(|(_, clinging)| clinging.len())
}

fn sentence_break(between: &str, after_initial: bool, rest: &str) -> u8 {
    match SentenceBreak::of(between, after_initial, rest) {
        SentenceBreak::Sure => Token::SURE_BREAK,
        SentenceBreak::Doubtful => Token::DOUBTFUL_BREAK,
        SentenceBreak::None => 0,
    }
}

/// Whether a `word` of `text` that starts with a digit or a capital is a [name or a number](Token::NAME).
fn is_name(
    text: &str,
    word: Range<usize>,
    previous: &Range<usize>,
    may_open_sentence: bool,
    capitals_mark_names: bool,
) -> bool {
    let (word, rest) = (&text[word.clone()], &text[word.end..]);
    if word.starts_with(char::is_numeric) {
        let is_list_number = may_open_sentence
            && word.len() <= 2
            && rest.strip_prefix(['.', ')']).is_some_and(|rest| rest.starts_with([' ', '\t']));
        return !is_list_number;
    }
    let is_in_capitals = |word: &str| word.len() > 1 && word.chars().all(char::is_uppercase);
    capitals_mark_names && !may_open_sentence && !(is_in_capitals(word) && is_in_capitals(&text[previous.clone()]))
}

/// Letters outside ASCII share 128 codes, which is enough to tell a copy from chance.
fn letters_of(word: &str) -> Letters {
    let codes = word.chars().filter(|&char| char != '\'').map(|char| char as u8 | u8::from(!char.is_ascii()) << 7);
    let mut letters = Letters::default();
    letters.iter_mut().zip(codes).for_each(|(letter, code)| *letter = code);
    letters
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(language: &str, text: &str) -> Vec<String> {
        let analysis = Analysis { language: language.parse().unwrap(), ..Analysis::default() };
        let (mut tokeniser, mut read) =
            (Tokeniser::new(analysis, false, &StemLogs::default()).unwrap(), TokenText::default());
        tokeniser.read(text, &mut read).unwrap();
        let names = read.tokens.iter().filter(|token| token.is_name());
        names.map(|token| text[token.start as usize..token.end as usize].to_owned()).collect()
    }

    #[test]
    fn a_capital_or_digit_marks_a_name_only_where_nothing_else_explains_it() {
        assert_eq!(names("en", "Then Anna paid 40 crowns. Nobody told NATO why"), ["Anna", "40", "NATO"]);
        assert_eq!(names("en", "1. Boil it.\n2) wait for 3 days"), ["3"]);
        assert_eq!(names("en", "FERRY SAILS AT DAWN from Kolvik today"), ["Kolvik"]);
        assert_eq!(names("de", "Der Hafen hat 12 Boote"), ["12"]);
    }
}
