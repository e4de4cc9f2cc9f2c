//! Tells the block quotations of a word processor's file by their style or their indent.

use std::ops::Range;

use super::Formatting;
use crate::io::source::ink::POSSIBLE_GAP;

/// A quotation is indented by at least this many twips (twentieths of a point) more than the body: 0.6 cm, which is
/// just under the least that style guides ask for, a quarter of an inch.
const LEAST_INDENT: f32 = 340.0;
/// The body's indent is the least that this share of the text does not exceed. So a title that is not indented does
/// not make quotations of a body that is.
const BODY_SHARE: f32 = 0.1;

/// Those of the `paragraphs` of `text` that are quotations. They come in order and in bytes, and go out in code points.
pub(super) fn block_quotes(text: &str, paragraphs: &[(Range<usize>, Formatting)]) -> Vec<[usize; 2]> {
    let indent = |layout: &Formatting| layout.indent.unwrap_or(0.0);
    let mut plain: Vec<_> = paragraphs.iter().filter(|(_, layout)| layout.is_quotation.is_none()).collect();
    plain.sort_by(|a, b| indent(&a.1).total_cmp(&indent(&b.1)));
    let mut left = BODY_SHARE * plain.iter().map(|(bytes, _)| bytes.len() as f32).sum::<f32>();
    let body = plain.iter().find(|(bytes, _)| {
        left -= bytes.len() as f32;
        left <= 0.0
    });
    let least = body.map_or(0.0, |(_, layout)| indent(layout).max(0.0)) + LEAST_INDENT;

    let (mut bytes_passed, mut chars) = (0, 0);
    let mut in_chars = |byte: usize| {
        let byte = text.floor_char_boundary(byte).max(bytes_passed);
        chars +=
            text[std::mem::replace(&mut bytes_passed, byte)..byte].chars().filter(|&char| char != POSSIBLE_GAP).count();
        chars
    };
    let quotations = paragraphs.iter().filter(|(_, layout)| layout.is_quotation.unwrap_or(indent(layout) >= least));
    quotations.map(|(bytes, _)| [in_chars(bytes.start), in_chars(bytes.end)]).collect()
}
