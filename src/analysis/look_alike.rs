//! Reads a word that borrows look-alike letters from another alphabet as the word that it looks like.
//!
//! It works before case folding, since Cyrillic Н looks like H but н does not look like h.

use std::ops::Range;
use std::sync::LazyLock;

use icu_properties::props::Script;
use rustc_hash::FxHashMap;
use unicode_security::skeleton;

use super::fold::is_ignorable;
use super::spelling::{is_mark, script};
use crate::sys::wide::vectorised;

const ALPHABETS: [Script; 3] = [Script::Latin, Script::Cyrillic, Script::Greek];
/// A word like "сор" could be in two alphabets. So many words on either side may tell which.
const NEIGHBOURS: usize = 4;

/// Each alphabet's everyday letters, by their skeleton in Unicode's list of confusables and their case.
static LETTERS: LazyLock<FxHashMap<(Script, String, bool), char>> = LazyLock::new(|| {
    let letters = ('A'..='ž').chain('Ά'..='ώ').chain('Ѐ'..='џ').filter(|&letter| is_cased(letter) && letter != 'ĸ');
    // In reverse, so that the plainest of several stays.
    letters.rev().map(|letter| (shape(letter, script(letter)), letter)).collect()
});

fn shape(letter: char, alphabet: Script) -> (Script, String, bool) {
    (alphabet, skeleton(&letter.to_string()).collect(), letter.is_uppercase())
}

fn is_cased(char: char) -> bool {
    (char.is_lowercase() || char.is_uppercase()) && !matches!(script(char), Script::Common | Script::Inherited)
}

/// The letter itself, or its look-alike, in `alphabet`.
fn written_in(letter: char, alphabet: Script) -> Option<char> {
    if script(letter) == alphabet { Some(letter) } else { LETTERS.get(&shape(letter, alphabet)).copied() }
}

/// The letters of a word that belong to an alphabet, with their places.
type WordLetters = [(usize, char)];

fn is_mixed(word: &WordLetters) -> bool {
    word.iter().any(|&(_, letter)| script(letter) != script(word[0].1))
}

/// The alphabets in which a word can be read.
fn readings(word: &WordLetters) -> Vec<Script> {
    let fits = |&alphabet: &Script| word.iter().all(|&(_, letter)| written_in(letter, alphabet).is_some());
    ALPHABETS.into_iter().filter(fits).collect()
}

pub(super) fn replace_look_alikes(text: &str, replace: &mut dyn FnMut(Range<usize>, &str)) {
    if !may_mix_alphabets(text.as_bytes()) {
        return;
    }
    let letters: Vec<_> = text.char_indices().filter(|&(_, char)| is_cased(char)).collect();
    let in_one_word = |&(at, letter): &(usize, char), &(next, _): &(usize, char)| {
        text[at + letter.len_utf8()..next]
            .chars()
            .all(|char| is_mark(char) || is_ignorable(char) || "'’".contains(char))
    };
    let words: Vec<&WordLetters> = letters.chunk_by(in_one_word).collect();
    let mixed: Vec<bool> = words.iter().map(|word| is_mixed(word)).collect();
    for (at, word) in words.iter().enumerate() {
        let around = at.saturating_sub(NEIGHBOURS)..words.len().min(at + 1 + NEIGHBOURS);
        if mixed[around.clone()].contains(&true)
            && let Some(alphabet) = choose(word, &words[around.start..at], &words[at + 1..around.end])
        {
            for &(place, letter) in word.iter().filter(|&&(_, letter)| script(letter) != alphabet) {
                let twin = written_in(letter, alphabet).unwrap_or(letter);
                replace(place..place + letter.len_utf8(), twin.encode_utf8(&mut [0; 4]));
            }
        }
    }
}

/// The alphabet in which to read a word that is mixed, or near one that is.
fn choose(word: &WordLetters, before: &[&WordLetters], after: &[&WordLetters]) -> Option<Script> {
    let possible = readings(word);
    let letters_in = |alphabet: &Script| word.iter().filter(|&&(_, letter)| script(letter) == *alphabet).count();
    if possible.len() < 2 {
        return possible.first().copied().filter(|alphabet| letters_in(alphabet) > 0);
    }
    let evident = |word: &&WordLetters| <[Script; 1]>::try_from(readings(word)).ok().map(|[only]| only);
    let (before, after) = (before.iter().rev().find_map(evident), after.iter().find_map(evident));
    let agreed = before.or(after).filter(|&one| after.is_none_or(|other| one == other) && possible.contains(&one));
    agreed.or_else(|| possible.into_iter().rev().max_by_key(letters_in).filter(|_| is_mixed(word)))
}

/// Whether Greek, Cyrillic or Armenian letters touch those of another alphabet, by their first bytes.
fn may_mix_alphabets(text: &[u8]) -> bool {
    // No early exit, so that the compiler uses vectors.
    if !vectorised(|| text.iter().fold(false, |found, byte| found | (0xce..=0xd6).contains(byte))) {
        return false;
    }
    // For each byte: the bit of the alphabet that it starts a letter of, and a mask that a word's end clears.
    static BYTES: LazyLock<[[u8; 2]; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | 0xc3..=0xc9 => [1, !0],
            0xce..=0xcf => [2, !0],
            0xd0..=0xd3 => [4, !0],
            0xd4..=0xd6 => [8, !0],
            b'\'' | 0x80.. => [0, !0],
            _ => [0, 0],
        })
    });
    let (bytes, mut in_word, mut several) = (&*BYTES, 0_u8, 0);
    for &byte in text {
        let [alphabet, mask] = bytes[usize::from(byte)];
        in_word = (in_word | alphabet) & mask;
        several |= in_word & in_word.wrapping_sub(1);
    }
    several != 0
}

/// Whether a text has words with look-alike letters of another alphabet.
pub(crate) fn has_look_alikes(text: &str) -> bool {
    let mut found = false;
    replace_look_alikes(text, &mut |_, _| found = true);
    found
}
