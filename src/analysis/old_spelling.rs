//! Gives one form to the spellings that a word had before spelling was fixed, for `--old-spelling` and `-l la`.
//!
//! The form is a key and no modern spelling: "loue" and "love" both become "lou". Old and modern text go through the same
//! rules, so no dictionary is needed, and the price is that some distinct words fall together, such as "note" and "not".
//! Unlike the rules of `spelling.rs`, these look at a whole word.
//!
//! Respelling a respelled word changes nothing. The token stream relies on that, since it stems the words that it has
//! already respelled. The rules are part of the recipe, and so of the index format.

use std::ops::Range;

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

use super::spelling::is_mark;
use crate::analysis::recipe::{Analysis, Language};

/// The macron and the tilde, which printers set over a letter in place of the n or m after it.
const NASAL_MARKS: [char; 2] = ['\u{304}', '\u{303}'];
/// The fewest letters that must stand before an ending that is changed, so that "he" and "be" keep their e.
const MIN_LETTERS_BEFORE_ENDING: usize = 2;
/// The endings before which an e may be silent, as in "sinnes", "onely" and "darkenesse". They are in their folded
/// form, after the rule for "s" has made "ns" of "ness".
const ENDINGS_AFTER_SILENT_E: [&str; 5] = ["s", "li", "ns", "ful", "ment"];
/// Endings as folding leaves them, and as the English stemmer knows them. The first that fits applies.
const MODERN_ENDINGS: [(&str, &str); 15] = [
    ("iu", "ive"),
    ("ius", "ives"),
    ("iuli", "ively"),
    ("at", "ate"),
    ("ats", "ates"),
    ("iz", "ize"),
    ("izs", "izes"),
    ("nc", "nce"),
    ("ncs", "nces"),
    ("bl", "ble"),
    ("bls", "bles"),
    ("ali", "ally"),
    ("fuli", "fully"),
    ("is", "ies"),
    ("eth", "ed"),
];

/// The one form of a `word` that is already in lower case. Words of other scripts stay as they are.
pub(super) fn respell_word(word: &str, analysis: Analysis) -> String {
    let is_latin = analysis.language == Language::LATIN;
    let letters = if word.is_ascii() { word.to_owned() } else { spell_out_letters(word, analysis) };
    match (analysis.old_spelling, is_latin) {
        (false, _) => letters.replace('v', "u").replace('j', "i"),
        (true, true) => without_doubles(&without_diphthongs(&with_merged_letters(&letters))),
        (true, false) => english_form(&letters),
    }
}

/// Writes ligatures and abbreviation marks out. In Latin the other marks, which show length or stress, are dropped.
fn spell_out_letters(word: &str, analysis: Analysis) -> String {
    let is_latin = analysis.language == Language::LATIN;
    let mut chars = DecomposingNormalizerBorrowed::new_nfd().normalize_iter(word.chars()).peekable();
    let mut letters = String::new();
    while let Some(char) = chars.next() {
        let is_nasal = analysis.old_spelling
            && NASAL_MARKS.contains(&char)
            && letters.ends_with(['a', 'e', 'i', 'o', 'u', 'y', 'm', 'n']);
        match char {
            'æ' => letters.push_str("ae"),
            'þ' if analysis.old_spelling => letters.push_str("th"),
            _ if is_nasal => letters.push(omitted_nasal(&letters, chars.peek().copied(), is_latin)),
            _ if is_latin && is_mark(char) && letters.ends_with(|base: char| base.is_ascii()) => {}
            _ => letters.push(char),
        }
    }
    ComposingNormalizerBorrowed::new_nfc().normalize(&letters).into_owned()
}

/// The letter that a macron stands for, between the letters `before` it and the `next` letter.
fn omitted_nasal(before: &str, next: Option<char>, is_latin: bool) -> char {
    let is_m = match next {
        _ if before.ends_with(['m', 'n']) => before.ends_with('m'),
        Some(next) => matches!(next, 'b' | 'm' | 'p') || is_latin && next == 'q',
        // At the end of a word the mark is nearly always m in Latin, and mostly n in English.
        None if is_latin => !matches!(before, "no" | "i" | "tame"),
        None => matches!(before, "fro" | "who" | "hi") || before.ends_with('u'),
    };
    if is_m { 'm' } else { 'n' }
}

fn with_merged_letters(word: &str) -> String {
    word.replace("vv", "w").replace('v', "u").replace(['j', 'y'], "i")
}

/// Medieval and early modern Latin writes "caelum", "coelum" and "celum" alike.
fn without_diphthongs(word: &str) -> String {
    let mut letters = String::new();
    for char in word.chars() {
        if char == 'e' {
            letters.truncate(letters.trim_end_matches(['a', 'o']).len());
        }
        letters.push(char);
    }
    letters
}

/// Makes each doubled letter single. A word with a digit and a Roman numeral are left alone, and so is "oo", which
/// tells "good" from "god".
fn without_doubles(word: &str) -> String {
    let is_numeral = word.chars().all(|char| "iuxlc".contains(char)) && !word.contains("ll");
    let mut letters: Vec<char> = word.chars().collect();
    if !is_numeral && !word.contains(char::is_numeric) {
        letters.dedup_by(|next, last| next == last && last.is_ascii_lowercase() && *last != 'o');
    }
    letters.into_iter().collect()
}

/// The form of a word in any language but Latin. Each rule shortens the word, and they apply until none fits.
fn english_form(word: &str) -> String {
    let mut word = with_merged_letters(word);
    if word.contains(char::is_numeric) {
        return word;
    }
    loop {
        word = without_doubles(&word);
        match with_shorter_ending(&word) {
            Some(shorter) => word = shorter,
            None => return word,
        }
    }
}

fn with_shorter_ending(word: &str) -> Option<String> {
    let before = |ending: &str| {
        let start = word.strip_suffix(ending)?;
        (start.len() >= MIN_LETTERS_BEFORE_ENDING && start.ends_with(|last: char| last.is_ascii_lowercase()))
            .then_some(start)
    };
    let replaced = |ending: &str, by: &str| Some([before(ending)?, by].concat());
    // The e of "houses" is heard, and tells that word from "house".
    let silent_e = |ending: &&str| replaced(&format!("e{ending}"), ending).filter(|_| !word.ends_with("ses"));
    replaced("e", "")
        .or_else(|| replaced("'s", "s"))
        .or_else(|| replaced("'d", "ed"))
        .or_else(|| replaced("ick", "ic"))
        .or_else(|| ENDINGS_AFTER_SILENT_E.iter().find_map(silent_e))
}

/// The stem of an English word in its one form. The word gets back the ending that `stemmer` expects, and the stem is
/// folded in its turn, so "lou", "lous", "loued" and "loueth" have one stem.
pub(super) fn english_stem(word: &str, stemmer: &rust_stemmers::Stemmer) -> String {
    let restored = |&(folded, modern): &(&str, &str)| {
        word.strip_suffix(folded)
            .filter(|start| start.len() >= MIN_LETTERS_BEFORE_ENDING)
            .map(|start| [start, modern].concat())
    };
    let mut stem =
        english_form(&stemmer.stem(&MODERN_ENDINGS.iter().find_map(restored).unwrap_or_else(|| word.into())));
    // The stemmer cannot tell the s of "lous" (loves) from that of "pleas" (please), so no stem keeps a final s.
    if stem.len() > MIN_LETTERS_BEFORE_ENDING && stem.ends_with('s') {
        stem.pop();
    }
    stem
}

/// Replaces each ampersand that stands for a word. One that touches a letter or a digit, as in "&c" or "R&D", stays.
pub(super) fn spell_out_ampersands(text: &str, language: Language, replace: &mut dyn FnMut(Range<usize>, &str)) {
    let is_joined = |char: char| char.is_alphanumeric() || matches!(char, '&' | '#');
    for at in memchr::memchr_iter(b'&', text.as_bytes()) {
        if !text[..at].ends_with(is_joined) && !text[at + 1..].starts_with(is_joined) {
            replace(at..at + 1, if language == Language::LATIN { "et" } else { "and" });
        }
    }
}
