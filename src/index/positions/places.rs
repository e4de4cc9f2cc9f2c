//! The part of the token stream that the vocabulary does not tell: each token's place, and what stands before it.
//!
//! A token's code is mostly one byte. Its bits, from the lowest: four for the length in code points, one for a name or
//! a number, two for what stands before the token (nothing special, a sure break, a doubtful break, no space), and one
//! that announces a gap.
//! A length of 0 is followed by the true length. Without an announced gap, a token starts one code point after the
//! token before it, or at once if it is unspaced. Numbers that follow are LEB128.

use crate::analysis::Token;

/// The bits of a token's code that hold its length in code points.
const LENGTH_MASK: u8 = 15;
/// The bit of a token's code that marks a name or a number.
const IS_NAME: u8 = 16;
/// The position of the two bits of a token's code that tell what stands before the token.
const KIND_SHIFT: u32 = 5;
/// For each value of the two bits at [`KIND_SHIFT`], the flags that the token has.
const KINDS: [u8; 4] = [0, Token::SURE_BREAK, Token::DOUBTFUL_BREAK, Token::UNSPACED];
/// The bit of a token's code that announces an explicit distance from the token before.
const HAS_GAP: u8 = 128;

/// A word's stem and whether it is a stop word, as one number: the stem's hash shifted left by one bit, plus 1 for a
/// stop word.
pub(super) type StemCode = u64;

pub(super) fn stem_code(token: &Token) -> StemCode {
    u64::from(token.stem) << 1 | u64::from(token.is_stop())
}

/// Appends the code of `token`, which follows a token that ended at `last_end`. `usual` is the stem that the vocabulary
/// has for the word. The token's own stem is written if it differs, as it may in Turkish, where case matters.
#[inline]
pub(super) fn encode(token: &Token, last_end: u32, usual: StemCode, out: &mut Vec<u8>) {
    let kind = KINDS.iter().rposition(|&flag| token.flags & flag != 0).unwrap_or(0);
    let (len, gap) = (token.end.wrapping_sub(token.start), i64::from(token.start) - i64::from(last_end));
    let has_own_stem = stem_code(token) != usual;
    let has_gap = has_own_stem || gap != usual_gap(KINDS[kind]);
    let short_len = if len <= LENGTH_MASK.into() { len as u8 } else { 0 };
    out.push(
        short_len
            | (u8::from(token.is_name()) * IS_NAME)
            | (kind as u8) << KIND_SHIFT
            | if has_gap { HAS_GAP } else { 0 },
    );
    if short_len == 0 {
        push_number(len.into(), out);
    }
    if has_gap {
        let zigzag = (gap << 1 ^ gap >> 63) as u64;
        push_number(zigzag << 1 | u64::from(has_own_stem), out);
    }
    if has_own_stem {
        push_number(stem_code(token), out);
    }
}

/// Decodes the token whose code starts `bytes`, and advances `bytes` past that code. The token's `word` and `stem` are
/// left 0, for the caller to fill from the vocabulary. A stem code is returned if the token overrides the vocabulary's stem.
#[inline(always)]
pub(super) fn decode(bytes: &mut &[u8], last_end: u32) -> Option<(Token, Option<StemCode>)> {
    let code = *bytes.split_off_first()?;
    let flags = KINDS[usize::from(code >> KIND_SHIFT) % KINDS.len()];
    let len = if code & LENGTH_MASK == 0 { take_number(bytes)? as u32 } else { (code & LENGTH_MASK).into() };
    let (mut gap, mut stem) = (usual_gap(flags), None);
    if code & HAS_GAP != 0 {
        let number = take_number(bytes)?;
        gap = (number >> 2) as i64 ^ -((number >> 1 & 1) as i64);
        stem = if number & 1 == 1 { Some(take_number(bytes)?) } else { None };
    }
    let start = last_end.wrapping_add(gap as u32);
    let flags = flags | (u8::from(code & IS_NAME != 0) * Token::NAME);
    Some((Token { start, end: start.wrapping_add(len), flags, ..Token::default() }, stem))
}

#[inline(always)]
fn usual_gap(flags: u8) -> i64 {
    (flags != Token::UNSPACED).into()
}

fn push_number(mut number: u64, out: &mut Vec<u8>) {
    while number >= 128 {
        out.push(number as u8 | 128);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline]
fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 127) << shift;
        if byte < 128 {
            return Some(number);
        }
    }
    None
}
