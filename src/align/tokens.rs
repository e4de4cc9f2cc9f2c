//! A text as the aligner needs it. Once a text is read into tokens, passages are found without it.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

use super::{Offsets, Quoted};
use crate::error::{Error, Result};
use crate::recipe::{Analysis, Language, StopWords};
use crate::text::{Analyser, SENTENCE_MARKS, SentenceBreak, StemLogs, Word, hash_text};

/// How much a doubtful sentence break counts, such as a bare line break or a stop after an initial.
const DOUBTFUL: f32 = 0.7;
const MAX_CACHED_TERMS: usize = 200_000;
/// A text in which more than this share of the words is quotation has made nothing of its own, and is not excused.
const MOST_QUOTATION: f64 = 0.9;

/// One word of a text.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Token {
    /// The hash of the word, as `normalise -l none` gives it.
    pub word: u32,
    /// The hash of its stem.
    pub term: u32,
    /// Its place in code points, with the quotes and stops that cling to it.
    pub start: u32,
    pub end: u32,
    flags: u8,
}

impl Token {
    const STOP: u8 = 1;
    const IGNORED: u8 = 2;
    const SURE_BREAK: u8 = 4;
    const DOUBTFUL_BREAK: u8 = 8;
    const FIRST: u8 = 16;
    const LAST: u8 = 32;
    /// Ignored where the text is the query, and not where it is a source.
    const QUOTED: u8 = 64;

    /// Stands for a part of a text that is left out. No passage crosses it.
    pub const OMISSION: Self = Self { word: 0, term: 0, start: 0, end: 0, flags: Self::IGNORED };

    pub fn is_stop(self) -> bool {
        self.flags & Self::STOP != 0
    }

    pub fn is_ignored(self) -> bool {
        self.flags & Self::IGNORED != 0
    }

    fn ignore(&mut self) {
        self.flags = self.flags & !Self::STOP | Self::IGNORED;
    }

    pub(super) fn is_first(self) -> bool {
        self.flags & Self::FIRST != 0
    }

    pub(super) fn is_last(self) -> bool {
        self.flags & Self::LAST != 0
    }

    /// How sure it is that a sentence ends before it, from 0 to 1.
    pub(super) fn sentence_break(self) -> f32 {
        [0.0, 1.0, DOUBTFUL, 1.0][usize::from(self.flags / Self::SURE_BREAK) % 4]
    }

    /// All that alignment depends on, to put texts in an order of their own.
    pub(super) fn key(self) -> (u32, u8) {
        (self.word, self.flags)
    }

    pub(super) fn is_same_word(self, other: Self) -> bool {
        self.word == other.word && (self.flags | other.flags) & Self::IGNORED == 0
    }
}

/// A word's first letters, a byte each, and zeros after them.
pub(crate) type Letters = [u8; 16];

/// A text, or some parts of it.
#[derive(Debug, Clone, Default)]
pub(crate) struct TokenText {
    pub tokens: Vec<Token>,
    /// Those of each token, if the text is to be aligned by its letters.
    pub letters: Vec<Letters>,
    /// The length of the whole text.
    pub chars: usize,
}

impl TokenText {
    pub fn ignore(&mut self, words: Range<usize>) {
        self.tokens[words].iter_mut().for_each(Token::ignore);
    }

    /// Ignores the words that have their middle in one of these byte ranges of `text`.
    pub fn ignore_bytes(&mut self, text: &str, ranges: &[Range<usize>]) {
        self.words_in(text, ranges).into_iter().for_each(|words| self.ignore(words));
    }

    /// Marks the words that do not count against this text, for [`take_role`](Self::take_role).
    pub fn mark_quoted(&mut self, text: &str, Quoted { quotations, references }: &Quoted) {
        let own_words = |tokens: &[Token]| {
            tokens.iter().filter(|token| token.flags & (Token::IGNORED | Token::QUOTED) == 0).count()
        };
        let mark = |tokens: &mut [Token]| tokens.iter_mut().for_each(|token| token.flags |= Token::QUOTED);
        self.words_in(text, references).into_iter().for_each(|words| mark(&mut self.tokens[words]));
        let quotations = self.words_in(text, quotations);
        let quoted: usize = quotations.iter().map(|words| own_words(&self.tokens[words.clone()])).sum();
        if quoted as f64 <= MOST_QUOTATION * own_words(&self.tokens) as f64 {
            quotations.into_iter().for_each(|words| mark(&mut self.tokens[words]));
        }
    }

    /// Makes the words that are marked as quoted ignored words in a query, and ordinary words in a source.
    pub fn take_role(&mut self, is_query: bool) {
        for token in self.tokens.iter_mut().filter(|token| token.flags & Token::QUOTED != 0) {
            token.flags &= !Token::QUOTED;
            if is_query {
                token.ignore();
            }
        }
    }

    /// For each of these byte ranges of `text`, the words that have their middle in it.
    fn words_in(&self, text: &str, ranges: &[Range<usize>]) -> Vec<Range<usize>> {
        let Some(offsets) = (!ranges.is_empty()).then(|| Offsets::code_points(text)) else { return Vec::new() };
        let first_from = |at| self.tokens.partition_point(|token| (token.start.midpoint(token.end) as usize) < at);
        ranges
            .iter()
            .map(|range| offsets.of_bytes(range))
            .map(|chars| first_from(chars.start)..first_from(chars.end))
            .collect()
    }

    /// The code points of the ignored words, and of the space around them.
    pub fn ignored(&self) -> Vec<Range<usize>> {
        self.places_of(Token::IGNORED)
    }

    /// The same with the quoted words, if the text has any.
    pub fn ignored_as_query(&self) -> Option<Vec<Range<usize>>> {
        let has_quoted = self.tokens.iter().any(|token| token.flags & Token::QUOTED != 0);
        has_quoted.then(|| self.places_of(Token::IGNORED | Token::QUOTED))
    }

    fn places_of(&self, flags: u8) -> Vec<Range<usize>> {
        let (mut ranges, mut next, is_flagged) = (Vec::new(), 0, |token: &Token| token.flags & flags != 0);
        for run in self.tokens.chunk_by(|a, b| is_flagged(a) == is_flagged(b)) {
            let before = self.tokens[..next].last();
            next += run.len();
            if is_flagged(&run[0]) {
                let start = before.map_or(0, |token| token.end as usize);
                ranges.push(start..self.tokens.get(next).map_or(self.chars, |token| token.start as usize).max(start));
            }
        }
        ranges
    }

    /// Whether both are whole texts with the same words, of which none is ignored.
    pub(super) fn has_same_words(&self, other: &Self) -> bool {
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
    with_letters: bool,
    /// For a word's hash, that of its stem and whether it is a stop word.
    terms: FxHashMap<u64, (u32, bool)>,
}

impl Tokeniser {
    pub fn new(analysis: Analysis, with_letters: bool, logs: &StemLogs) -> Result<Self> {
        // Stems and stop words help alignment, whatever was best for a search.
        let analysis = Analysis { no_stem: false, stop_words: StopWords::Standard, symbols: false, ..analysis };
        Ok(Self {
            splitter: Analyser::new(Analysis { language: Language::NONE, ..analysis }, None, logs)?,
            stemmer: Analyser::new(analysis, None, logs)?,
            keeps_case: analysis.language.code() == "tr",
            with_letters,
            terms: FxHashMap::default(),
        })
    }

    pub fn read(&mut self, text: &str, into: &mut TokenText) -> Result<()> {
        if u32::try_from(text.len()).is_err() {
            return Err(Error::bad_record("a text of 4 GiB or more cannot be aligned; split it"));
        }
        let Self { splitter, stemmer, terms, .. } = self;
        let TokenText { tokens, letters, chars } = into;
        tokens.clear();
        letters.clear();
        let mut last = 0..0;
        splitter.spelt_words(text, |Word { start, end, hash, .. }, folded| {
            let cased = (self.keeps_case && text[start..end].contains(['I', 'İ'])).then(|| &text[start..end]);
            if terms.len() == MAX_CACHED_TERMS {
                terms.clear();
            }
            let (term, stop) =
                *terms.entry(cased.map_or(hash, hash_text)).or_insert_with(|| term(stemmer, cased.unwrap_or(folded)));
            let mut token = Token { word: hash as u32, term, start: start as u32, end: end as u32, flags: stop.into() };
            match tokens.last_mut() {
                Some(_) if last.end + 1 == start && text.as_bytes()[last.end] == b' ' => {}
                // Without spaces a word is one character, which says too little: add the next.
                Some(before) if last.end == start => before.term = before.term.rotate_left(1) ^ term,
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

/// A language may see several words in one, as French does in `l'homme`: the last that means something counts.
#[cold]
fn term(stemmer: &mut Analyser, word: &str) -> (u32, bool) {
    let mut term = (hash_text(word) as u32, true);
    stemmer.words(word, |word| {
        if term.1 || !word.stop {
            term = (word.hash as u32, word.stop);
        }
    });
    term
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

/// Letters outside ASCII share 128 codes, which is enough to tell a copy from chance.
fn letters_of(word: &str) -> Letters {
    let codes = word.chars().filter(|&char| char != '\'').map(|char| char as u8 | u8::from(!char.is_ascii()) << 7);
    let mut letters = Letters::default();
    letters.iter_mut().zip(codes).for_each(|(letter, code)| *letter = code);
    letters
}

/// Whether a sentence or a line may end in this text between two words.
pub(super) fn may_end_sentence(between: &str) -> bool {
    between.contains(SENTENCE_MARKS) || between.contains('\n')
}
