//! Takes the reworded passages of a pair out of its word diff, for the terminal to show them whole.

use std::ops::Range;

use super::inventory::{Contents, ListedPair};
use super::shared_words::SharedWords;
use crate::align::AlignOptions;
use crate::analysis::Offsets;
use crate::error::Result;
use crate::record::Ranges;

/// A reworded passage, with the `---` side first.
pub(super) struct Rewording {
    pub bytes: Ranges,
    /// The bytes of the shared words, counted from the start of each side.
    pub shared: [Vec<Range<usize>>; 2],
}

/// The reworded passages in the order of the `+++` text, without white space at their ends. Of those that overlap in
/// that text, only the first is given. `sides` are those of `---` and `+++`.
pub(super) fn rewordings(
    contents: &Contents,
    pair: &ListedPair,
    sides: [usize; 2],
    options: &AlignOptions,
) -> Result<Vec<Rewording>> {
    let (texts, mut shared_words) = (contents.texts(pair), SharedWords::new(contents, pair, options));
    let offsets = texts.map(Offsets::code_points);
    let trimmed = |side: usize, chars: &Range<usize>| {
        let bytes = offsets[side].to_bytes(chars);
        let start = bytes.end - texts[side][bytes.clone()].trim_start().len();
        start..start + texts[side][bytes].trim().len()
    };
    let passages = pair.alignment.passages.iter().filter(|passage| passage.is_reworded());
    let mut places: Vec<Ranges> =
        passages.map(|passage| sides.map(|side| trimmed(side, &passage.ranges()[side]))).collect();
    places.sort_by_key(|[_, new]| new.start);
    places.dedup_by(|next, last| next[1].start < last[1].end);
    let with_words = |bytes: Ranges| {
        let shared = shared_words.find([0, 1].map(|at| &texts[sides[at]][bytes[at].clone()]))?;
        Ok(Rewording { bytes, shared })
    };
    places.into_iter().map(with_words).collect()
}

/// `text` with a space for each byte of `holes`, so that the rest keeps its offsets.
pub(super) fn blanked(text: &str, holes: &[Range<usize>]) -> String {
    let mut text = text.to_owned();
    holes.iter().for_each(|hole| text.replace_range(hole.clone(), &" ".repeat(hole.len())));
    text
}
