//! Takes out the line numbers of a manuscript, a bill or a poem, which would break every run of words.
//!
//! A line number stands apart at one end of its line, and rises with the lines. A list or a table may be numbered in
//! the same way, so numbers on consecutive lines go only if the lines are running prose.

use std::collections::HashSet;

use super::canvas::PlacedGlyph;

/// The least gap between a line number and its line, in font sizes. A space is a third, or less.
const MIN_GAP: f64 = 0.45;
/// The fewest numbers in a series that is taken for line numbers, if it numbers every line.
const MIN_DENSE_NUMBERS: usize = 5;
/// The fewest numbers in a series that is taken for line numbers, if it numbers every fifth or tenth line.
const MIN_SPARSE_NUMBERS: usize = 3;
/// Numbered lines are running prose if `lines that continue a sentence * CONTINUES_ONE_IN >= all lines`.
const CONTINUES_ONE_IN: usize = 3;
/// The fewest glyphs in a line that continues a sentence. Such a line also starts with a letter that is no capital.
const MIN_PROSE_GLYPHS: usize = 30;

pub(super) fn remove(glyphs: Vec<PlacedGlyph>) -> Vec<PlacedGlyph> {
    // The numbers may be drawn before their lines or after all of them, so lines are found by height.
    let mut by_height: Vec<_> = glyphs.iter().enumerate().filter(|(_, glyph)| !glyph.is(char::is_whitespace)).collect();
    by_height.sort_by(|(_, a), (_, b)| b.at.start.y.total_cmp(&a.at.start.y));
    let lines =
        by_height.chunk_by_mut(|(_, above), (_, below)| above.at.start.y - below.at.start.y < above.at.size / 2.0);
    let mut lines: Vec<_> = lines.collect();
    lines.iter_mut().for_each(|line| line.sort_by(|(_, a), (_, b)| a.at.start.x.total_cmp(&b.at.start.x)));
    let mut numbering = HashSet::new();
    for is_left in [true, false] {
        let numbers = lines.iter().enumerate().filter_map(|(row, line)| {
            let mut pieces =
                line.chunk_by(|(_, left), (_, right)| right.at.start.x - left.at.end.x < MIN_GAP * left.at.size);
            let piece = if is_left { pieces.next() } else { pieces.next_back() }?;
            let digits: Option<String> = piece.iter().map(|(_, glyph)| glyph.characters.as_deref()).collect();
            Some((row, digits?.parse::<u32>().ok()? as usize, piece))
        });
        // Empty lines may be counted too, though they cannot be seen.
        let follows =
            |rows: usize, step: usize| (rows, step) == (1, 1) || matches!(step, 5 | 10) && (2..=step).contains(&rows);
        for series in Vec::from_iter(numbers).chunk_by(|a, b| follows(b.0 - a.0, b.1.saturating_sub(a.1))) {
            let continues = |(row, _, number): &&(usize, usize, &[_])| {
                let first = lines[*row].get(if is_left { number.len() } else { 0 }).map(|(_, glyph)| glyph);
                lines[*row].len() >= MIN_PROSE_GLYPHS
                    && first.is_some_and(|glyph| glyph.is(|char| char.is_alphabetic() && !char.is_uppercase()))
            };
            let is_sparse = series.len() >= MIN_SPARSE_NUMBERS && series.iter().all(|(_, number, _)| number % 5 == 0);
            let is_prose = series.iter().filter(continues).count() * CONTINUES_ONE_IN >= series.len();
            if is_sparse || is_prose && series.len() >= MIN_DENSE_NUMBERS {
                numbering.extend(series.iter().flat_map(|(.., number)| number.iter().map(|(index, _)| *index)));
            }
        }
    }
    glyphs.into_iter().enumerate().filter(|(index, _)| !numbering.contains(index)).map(|(_, glyph)| glyph).collect()
}
