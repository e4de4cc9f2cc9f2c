//! Finds the arithmetic and comparison signs that `--operators` keeps as words.
//!
//! The same characters also serve as hyphens, bullets and rules, so a sign counts only where it stands as an operator
//! does: between digits (`12+7`, `(1 + 2)*3`), between spaces (`a <= b`), or as the minus of a number (`-5`).
//! The rules are part of the recipe, and so of the index format.

use std::ops::Range;

use crate::sys::simd::byte_mask;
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

/// Whether the UTF-8 of a sign can start with `byte`. It has no branches, so that a loop over it is vectorised.
#[inline(always)]
fn may_start_sign(byte: u8) -> bool {
    let is_between = |first: u8, last: u8| byte.wrapping_sub(first) <= last - first;
    is_between(b'*', b'+')
        | is_between(b'<', b'>')
        | (byte | 2 == b'/')
        | (byte == b'!')
        | (byte == b'^')
        | (byte == 0xc3)
        | (byte == 0xe2)
}

/// The bytes that one bit mask covers.
const BLOCK: usize = 64;

/// Appends two masks for each block: of the bytes that may start a sign, and of the ASCII letters.
fn push_masks(blocks: &[[u8; BLOCK]], masks: &mut Vec<[u64; 2]>) {
    let start = masks.len();
    masks.resize(start + blocks.len(), [0; 2]);
    vectorised(
        #[inline(always)]
        || {
            for (block, masks) in blocks.iter().zip(&mut masks[start..]) {
                let (mut signs, mut letters) = ([0; BLOCK], [0; BLOCK]);
                for at in 0..BLOCK {
                    signs[at] = if may_start_sign(block[at]) { 0xff } else { 0 };
                    letters[at] = if (block[at] | 0x20).wrapping_sub(b'a') < 26 { 0xff } else { 0 };
                }
                *masks = [byte_mask(&signs, 0xff), byte_mask(&letters, 0xff)];
            }
        },
    );
}

/// Calls `each` with the bytes and the word of every operator in `text`, in text order.
#[inline]
pub(super) fn for_each_operator<'t>(text: &'t str, mut each: impl FnMut(Range<usize>, &'t str)) {
    let (blocks, tail) = text.as_bytes().as_chunks::<BLOCK>();
    let (mut last_block, mut last_end) = ([0; BLOCK], 0);
    last_block[..tail.len()].copy_from_slice(tail);
    let mut masks = Vec::new();
    push_masks(blocks, &mut masks);
    push_masks(&[last_block], &mut masks);
    for (number, [mut starts, letters]) in masks.into_iter().enumerate() {
        // No operator follows two signs, which passes over a line of dashes at once.
        starts &= !(starts << 1 & starts << 2);
        // Most signs are hyphens and slashes beside a letter.
        starts &= !(letters << 1 | letters >> 1);
        while starts != 0 {
            let at = number * BLOCK + starts.trailing_zeros() as usize;
            starts &= starts - 1;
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
        let (alphabet, mut random) = (Vec::from_iter("11  a\n()+-*/=<!−×≤é—".chars()), fastrand::Rng::with_seed(4));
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
