//! Finds the arithmetic and comparison signs that `--operators` keeps as words.
//!
//! The same characters also serve as hyphens, bullets and rules, so a sign counts only where it stands as an operator
//! does: between digits (`12+7`, `(1 + 2)*3`), between spaces (`a <= b`), or as the minus of a number (`-5`).
//! The rules are part of the recipe, and so of the index format.

use std::ops::Range;

use crate::sys::simd::{is_between, mask_where, padded_block, set_bits};
use crate::sys::wide::vectorised;

/// The sign that `rest` starts with: its length in bytes, and the word that it gives.
#[inline]
fn sign_at(rest: &str) -> Option<(usize, &str)> {
    let length = match rest.as_bytes() {
        [b'<' | b'>' | b'=' | b'!', b'=', ..] | [b'*', b'*', ..] | [b'/', b'/', ..] => 2,
        [b'+' | b'-' | b'*' | b'/' | b'^' | b'=' | b'<' | b'>', ..] => 1,
        _ => match rest.chars().next()? {
            // An en dash is what word processors make of a minus.
            sign @ ('−' | '–') => return Some((sign.len_utf8(), "-")),
            '≤' => return Some(('≤'.len_utf8(), "<=")),
            '≥' => return Some(('≥'.len_utf8(), ">=")),
            '≠' => return Some(('≠'.len_utf8(), "!=")),
            sign @ ('×' | '÷') => sign.len_utf8(),
            _ => return None,
        },
    };
    Some((length, &rest[..length]))
}

/// Whether an operator can start with these three bytes. It has no branches, so that a loop over it is vectorised.
#[inline(always)]
fn may_start_operator([first, second, third]: [u8; 3]) -> bool {
    let is_ascii_sign = is_between(first, b'*', b'+')
        | is_between(first, b'<', b'>')
        | (first | 2 == b'/')
        | (first == b'!')
        | (first == b'^');
    // Most ASCII signs are hyphens and slashes before a letter.
    is_ascii_sign & !is_between(second | 0x20, b'a', b'z')
        // These are × and ÷.
        | (first == 0xc3) & (second | 0x20 == 0xb7)
        // These are the mathematical signs and the en dash, but not the quotation marks.
        | (first == 0xe2) & ((second | 1 == 0x89) | (third == 0x93))
}

/// The bytes that one bit mask covers.
const BLOCK: usize = 64;

/// A bit for each of the first 64 `bytes` at which an operator may start.
#[inline(always)]
fn possible_starts(bytes: &[u8]) -> u64 {
    let padded;
    let window = match bytes.first_chunk::<{ BLOCK + 2 }>() {
        Some(window) => window,
        None => {
            padded = padded_block(bytes);
            &padded
        }
    };
    let starts = mask_where(|at| may_start_operator([window[at], window[at + 1], window[at + 2]]));
    // No operator follows two signs, which passes over a line of dashes at once.
    starts & !(starts << 1 & starts << 2)
}

/// Calls `each` with the bytes and the word of every operator in `text`, in text order.
#[inline]
pub(super) fn for_each_operator<'t>(text: &'t str, mut each: impl FnMut(Range<usize>, &'t str)) {
    let (bytes, mut next_block, mut last_end) = (text.as_bytes(), 0, 0);
    while let Some((block, starts)) = vectorised(
        #[inline(always)]
        || {
            for block in (next_block..bytes.len()).step_by(BLOCK) {
                if let starts @ 1.. = possible_starts(&bytes[block..]) {
                    return Some((block, starts));
                }
            }
            None
        },
    ) {
        next_block = block + BLOCK;
        for at in set_bits(starts).map(|bit| block + bit) {
            if at >= last_end
                && let Some((length, word)) = operator_at(text, at)
            {
                last_end = at + length;
                each(at..last_end, word);
            }
        }
    }
}

/// The length and the word of the sign that starts at byte `at`, if the sign is an operator there.
fn operator_at(text: &str, at: usize) -> Option<(usize, &str)> {
    let (before, rest) = text.split_at(at);
    let previous = before.chars().next_back();
    if previous.is_some_and(char::is_alphabetic) {
        return None;
    }
    let (length, word) = sign_at(rest)?;
    let after = &rest[length..];
    if !after.starts_with(|next: char| next == '(' || next.is_whitespace() || next.is_numeric()) {
        return None;
    }
    let is_minus_of_number = word == "-"
        && after.starts_with(char::is_numeric)
        && previous.is_none_or(|previous| previous.is_whitespace() || previous == '(');
    if is_minus_of_number {
        return Some((length, word));
    }
    // A sign that opens its line is a bullet or marks a quotation.
    let left = before.chars().rfind(|&char| char == '\n' || !char.is_whitespace()).filter(|&char| char != '\n')?;
    let is_spaced = previous.is_some_and(char::is_whitespace) && after.starts_with(char::is_whitespace);
    let is_between_digits =
        (left.is_numeric() || left == ')') && after.trim_start().trim_start_matches('(').starts_with(char::is_numeric);
    (is_spaced || is_between_digits).then_some((length, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn operators(text: &str) -> Vec<(Range<usize>, &str)> {
        let mut found = Vec::new();
        for_each_operator(text, |place, word| found.push((place, word)));
        found
    }

    #[test]
    fn a_sign_counts_only_where_it_is_an_operator() {
        let words = |text| operators(text).iter().map(|found| found.1).collect::<Vec<_>>().join(" ");
        assert_eq!(words("12+7 − 3×4 (1 +2)*(3) a <= b, x ≤ y is -5 or 2**8"), "+ - × + * <= <= - **");
        assert_eq!(words("well-known COVID-19 and/or <b>x</b> a -- b\n- item\n  * item\n> quote\n===== C++ 5% 3!"), "");
    }

    #[test]
    fn the_masks_find_what_trying_every_character_does() {
        let (alphabet, mut random) = (Vec::from_iter("11  a\n()+-*/=<!−–×÷≤≠é—".chars()), fastrand::Rng::with_seed(4));
        for _ in 0..2000 {
            let text: String = (0..random.usize(..200)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let mut expected = Vec::<(Range<usize>, _)>::new();
            for (at, _) in text.char_indices() {
                let found = operator_at(&text, at).filter(|_| expected.last().is_none_or(|last| last.0.end <= at));
                expected.extend(found.map(|(length, word)| (at..at + length, word)));
            }
            assert_eq!(operators(&text), expected, "{text:?}");
        }
    }
}
