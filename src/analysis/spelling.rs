//! Gives one form to the spellings that a reader takes for the same word. Version 1 has none of this.

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, Script};
use unicode_security::skeleton;

/// Stretches an Arabic word to fill its line.
pub(super) const TATWEEL: char = '\u{640}';
/// What keyboards and typesetters put for an apostrophe, besides ' and ’.
pub(super) const APOSTROPHES: [char; 5] = ['‘', '´', 'ʼ', 'ʻ', '׳'];
/// Persian and Urdu have code points of their own for these Arabic letters.
const SHARED_ARABIC_LETTERS: [char; 4] = ['ا', 'ك', 'ه', 'ي'];

/// `folded` in its one spelling. `language` is a code.
pub(super) fn respell(folded: &str, language: &str) -> String {
    let (mut letters, mut base) = (String::new(), ' ');
    for char in DecomposingNormalizerBorrowed::new_nfd().normalize_iter(folded.chars()) {
        if is_mark(char) {
            letters.extend(respell_mark(base, char, language));
            continue;
        }
        base = char;
        match char {
            'œ' => letters.push_str("oe"),
            'ı' if language != "tr" => letters.push('i'),
            'ة' | 'ۃ' => letters.push('ه'),
            '−' => letters.push('-'),
            'ٱ' => letters.push('ا'),
            _ => letters.push(ascii_digit(char).or_else(|| shared_arabic_letter(char)).unwrap_or(char)),
        }
    }
    ComposingNormalizerBorrowed::new_nfc().normalize(&letters).into_owned()
}

fn respell_mark(base: char, mark: char, language: &str) -> Option<char> {
    match (script(base), base, mark) {
        // Vowel marks, points and accents, which these scripts write or leave out at will.
        (Script::Arabic | Script::Hebrew | Script::Syriac | Script::Greek, ..) => None,
        // Stress marks. Macedonian ѓ and ќ are letters.
        (Script::Cyrillic, _, '\u{300}' | '\u{301}') if !matches!(base, 'г' | 'к') => None,
        // The dot that İ leaves.
        (_, 'i', '\u{307}') => None,
        // A comma below becomes the cedilla that the Romanian stemmer expects.
        (_, 's' | 't', '\u{326}') => Some('\u{327}'),
        (_, 'a' | 'o' | 'u', '\u{308}') if language == "de" => Some('e'),
        // Latin-1 lacks ő and ű, so older Hungarian text has õ and û.
        (_, 'o', '\u{303}') | (_, 'u', '\u{302}') if language == "hu" => Some('\u{30b}'),
        _ => Some(mark),
    }
}

/// Unicode gives each script's digits ten code points in a row, from zero.
fn ascii_digit(char: char) -> Option<char> {
    let categories = CodePointMapData::<GeneralCategory>::new();
    let is_digit = |&point: &u32| categories.get32(point) == GeneralCategory::DecimalNumber;
    let digits_so_far = (0..=u32::from(char)).rev().take_while(is_digit).count() as u32;
    char::from_digit(digits_so_far.checked_sub(1)? % 10, 10)
}

fn shared_arabic_letter(char: char) -> Option<char> {
    let looks_alike = |letter: &char| skeleton(&letter.to_string()).eq(skeleton(&char.to_string()));
    (script(char) == Script::Arabic && char.is_alphabetic())
        .then(|| SHARED_ARABIC_LETTERS.into_iter().find(looks_alike))?
}

pub(super) fn without_marks(word: &str) -> String {
    DecomposingNormalizerBorrowed::new_nfd().normalize_iter(word.chars()).filter(|&char| !is_mark(char)).collect()
}

pub(super) fn is_mark(char: char) -> bool {
    GeneralCategoryGroup::Mark.contains(CodePointMapData::<GeneralCategory>::new().get(char))
}

pub(super) fn script(char: char) -> Script {
    CodePointMapData::<Script>::new().get(char)
}
