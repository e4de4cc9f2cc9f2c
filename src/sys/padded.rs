//! Short strings, handled a fixed number of bytes at a time: a loop over a word's own length
//! costs a mispredicted branch for every word.

use std::ops::{Deref, Range};

use super::simd::{byte_mask, set_bits};

/// Most words and n-grams are no longer.
const WINDOW: usize = 32;

/// A slice of a text. The bytes after it serve as padding, so that it can be read in whole blocks.
#[derive(Clone, Copy)]
pub(crate) struct PaddedStr<'a> {
    own: &'a str,
    onwards: &'a [u8],
}

impl<'a> PaddedStr<'a> {
    #[inline(always)]
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        Self { onwards: &text.as_bytes()[range.start..], own: &text[range] }
    }

    #[inline(always)]
    pub fn append_to(self, out: &mut Vec<u8>) {
        let Some(window) = self.window() else { return out.extend_from_slice(self.as_bytes()) };
        let end = out.len() + self.len();
        out.extend_from_slice(window);
        out.truncate(end);
    }

    #[inline(always)]
    pub fn push_onto(self, out: &mut String) {
        // SAFETY: what stays appended is the piece's own string.
        self.append_to(unsafe { out.as_mut_vec() });
    }

    /// Calls `each` with the parts between spaces, as `str::split` gives them.
    #[inline(always)]
    pub fn split_at_spaces(self, mut each: impl FnMut(Self)) {
        let mut start = 0;
        let part_to = |end: usize| {
            each(Self { own: &self.own[start..end], onwards: &self.onwards[start..] });
            start = end + 1;
        };
        match self.window() {
            Some(window) => {
                let ends = (byte_mask(window, b' ') & ((1 << self.len()) - 1)) | 1 << self.len();
                set_bits(ends).for_each(part_to);
            }
            None => memchr::memchr_iter(b' ', self.as_bytes()).chain([self.len()]).for_each(part_to),
        }
    }

    #[inline(always)]
    fn window(self) -> Option<&'a [u8; WINDOW]> {
        self.onwards.first_chunk().filter(|_| self.len() <= WINDOW)
    }
}

impl<'a> From<&'a str> for PaddedStr<'a> {
    fn from(own: &'a str) -> Self {
        Self { own, onwards: own.as_bytes() }
    }
}

impl Deref for PaddedStr<'_> {
    type Target = str;

    #[inline(always)]
    fn deref(&self) -> &str {
        self.own
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_piece_of_a_text_acts_like_its_plain_string() {
        let text = " a bé  cdef ghijklmnopqrstuvwxyz0123456789abcdefghijkl m ñ ";
        let places = || (0..=text.len()).filter(|&at| text.is_char_boundary(at));
        for range in places().flat_map(|start| places().filter(move |&end| end >= start).map(move |end| start..end)) {
            let (piece, plain) = (PaddedStr::new(text, range.clone()), &text[range]);
            let (mut out, mut parts) = (String::from("é"), Vec::new());
            piece.push_onto(&mut out);
            piece.split_at_spaces(|part| parts.push(part.to_string()));
            assert_eq!(out, format!("é{plain}"));
            assert_eq!(parts, plain.split(' ').collect::<Vec<_>>());
        }
    }
}
