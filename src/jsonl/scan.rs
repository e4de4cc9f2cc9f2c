//! Finds the end of a JSON value and checks it on the way, without building anything.
//!
//! This is not serde_json because records hold what it refuses (`NaN`, lone surrogates, any
//! depth), and because other fields must pass through as the bytes that they were.

use std::ops::Range;

use crate::sys::simd::{byte_mask, find_rare_string_stop, string_stop_mask};

/// Where JSON goes wrong, and what should have stood there.
#[derive(Debug)]
pub(super) struct Fault {
    pub at: usize,
    pub expected: &'static str,
}

type Scan<T = usize> = Result<T, Fault>;

fn fault<T>(at: usize, expected: &'static str) -> Scan<T> {
    Err(Fault { at, expected })
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

#[inline]
pub(super) fn skip_space(json: &[u8], mut at: usize) -> usize {
    while json.get(at).is_some_and(|&byte| is_space(byte)) {
        at += 1;
    }
    at
}

/// The end of the string whose opening quote is at `start`.
#[inline]
pub(super) fn string(json: &[u8], start: usize) -> Scan {
    let mut at = start + 1;
    loop {
        at = find_rare_string_stop(json, at);
        match json[at..] {
            [b'"', ..] => return Ok(at + 1),
            [b'\\', b'n' | b't' | b'"' | b'\\' | b'/' | b'r' | b'b' | b'f', ..] => at += 2,
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => at += 6,
            [b'\\', ..] => return fault(at + 1, "an escape such as \\n, \\\\ or \\u00e9"),
            [] | [b'\r'] => return fault(json.len(), "a closing quote"),
            _ => return fault(at, "control characters in a string to be escaped"),
        }
    }
}

/// From the item of an array at `start`, passes strings that have no escape and end in `","`, as
/// nearly all tokens and n-grams do. Calls `each` with their contents, and returns the next item.
#[inline]
pub(super) fn plain_strings(json: &[u8], start: usize, mut each: impl FnMut(Range<usize>)) -> usize {
    /// Blocks overlap, so that every separator lies whole in the block where it starts.
    const STEP: usize = 62;
    if json.get(start) != Some(&b'"') {
        return start;
    }
    let (mut item, mut at, mut carried) = (start, start + 1, 0);
    while let Some(block) = json[at..].first_chunk() {
        let (quotes, own) = (byte_mask(block, b'"'), (1 << STEP) - 1);
        let closing = quotes & byte_mask(block, b',') >> 1 & quotes >> 2 & own;
        let opening = closing << 2 | carried;
        // A quote that seems to be both starts a string that begins with a comma.
        let unusual = string_stop_mask(block) & !(closing ^ opening) & own;
        let mut ends = closing & !unusual & unusual.wrapping_sub(1);
        while ends != 0 {
            let end = at + ends.trailing_zeros() as usize;
            each(item + 1..end);
            (item, ends) = (end + 2, ends & (ends - 1));
        }
        if unusual != 0 {
            break;
        }
        (at, carried) = (at + STEP, opening >> STEP);
    }
    item
}

/// The ends of the key at `start` and of the colon and space after it.
pub(super) fn key(json: &[u8], start: usize) -> Scan<(usize, usize)> {
    if json.get(start) != Some(&b'"') {
        return fault(start, "a field name in double quotes");
    }
    let end = string(json, start)?;
    let colon = skip_space(json, end);
    if json.get(colon) != Some(&b':') {
        return fault(colon, "a colon");
    }
    Ok((end, skip_space(json, colon + 1)))
}

/// The end of the value that starts at `at`.
pub(super) fn value(json: &[u8], mut at: usize) -> Scan {
    let mut closers = Vec::new();
    loop {
        at = match json.get(at) {
            Some(b'"') => string(json, at)?,
            Some(&opener @ (b'{' | b'[')) => {
                let closer = if opener == b'{' { b'}' } else { b']' };
                at = skip_space(json, at + 1);
                if json.get(at) != Some(&closer) {
                    closers.push(closer);
                    if opener == b'{' {
                        at = key(json, at)?.1;
                    }
                    continue;
                }
                at + 1
            }
            _ => scalar(json, at)?,
        };
        loop {
            let Some(&closer) = closers.last() else { return Ok(at) };
            let more;
            (at, more) = separator(json, at, closer)?;
            if more {
                if closer == b'}' {
                    at = key(json, at)?.1;
                } else if json[at - 2..].starts_with(br#"",""#) {
                    at = plain_strings(json, at, drop);
                }
                break;
            }
            closers.pop();
        }
    }
}

/// Passes the comma or `closer` after a value, and says whether more follows.
#[inline]
pub(super) fn separator(json: &[u8], at: usize, closer: u8) -> Scan<(usize, bool)> {
    let at = skip_space(json, at);
    match json.get(at) {
        Some(b',') => Ok((skip_space(json, at + 1), true)),
        Some(&byte) if byte == closer => Ok((at + 1, false)),
        _ if closer == b'}' => fault(at, "a comma or }"),
        _ => fault(at, "a comma or ]"),
    }
}

fn scalar(json: &[u8], start: usize) -> Scan {
    // The last three are what Python's json module writes.
    for word in ["null", "true", "false", "NaN", "Infinity", "-Infinity"] {
        if json[start..].starts_with(word.as_bytes()) {
            return Ok(start + word.len());
        }
    }
    let digits = |at: usize, expected| match json[at..].iter().take_while(|b| b.is_ascii_digit()).count() {
        0 => fault(at, expected),
        count => Ok(at + count),
    };
    let mut at = start + usize::from(json.get(start) == Some(&b'-'));
    at = if json.get(at) == Some(&b'0') { at + 1 } else { digits(at, "a value")? };
    if json.get(at) == Some(&b'.') {
        at = digits(at + 1, "a digit")?;
    }
    if matches!(json.get(at), Some(b'e' | b'E')) {
        let signed = matches!(json.get(at + 1), Some(b'+' | b'-'));
        at = digits(at + 1 + usize::from(signed), "a digit")?;
    }
    Ok(at)
}
