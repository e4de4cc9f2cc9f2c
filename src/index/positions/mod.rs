//! Position segments: where every word of some documents stands.
//!
//! A position segment numbers the words of its documents in one sequence, with a separator before each document and
//! after the last document. A number in that sequence is a *position*. The segment holds:
//!
//! - the token stream, from which any part of a document is read back without its text (`places.rs`);
//! - a suffix array over the words, in which the occurrences of any phrase are one range (`suffixes.rs`);
//! - a table of seeds, which lead to edited or misread copies (`seeds.rs`).
//!
//! Positions are 32 bits within one segment, and a collection has as many segments as it needs.

mod places;
mod seeds;
mod segment;
mod suffixes;
mod vocabulary;
mod writer;

use serde::{Deserialize, Serialize};

pub(crate) use seeds::{SEED_WORDS, SeedKind, for_each_seed};
pub(crate) use segment::{PositionBuffers, PositionSegment, WordEntry};
pub(crate) use writer::PositionWriter;

use super::packed::PackedArray;
use super::table::HashTable;
use crate::analysis::recipe::{Analysis, Language, Recipe};
use crate::analysis::{StemLogs, Tokeniser};
use crate::error::Result;

/// The number in a segment's sequence of words that stands between two documents, and for no real word.
pub(crate) const SEPARATOR: u32 = 0;
/// The number of positions in a block of the token stream. Decoding can start only at a block's checkpoint, so up to
/// `BLOCK` tokens may be decoded in vain, and the checkpoints cost about a bit a word.
const BLOCK: u32 = 64;
/// Follows the language's code in the metadata of a segment that was made with `--old-spelling`.
const OLD_SPELLING: &str = " old-spelling";

/// What a position segment's tokens and seeds depend on. Its words are those of [`Analysis::of_plain_words`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct PositionRecipe {
    /// The language of stems and stop words.
    pub language: Language,
    pub old_spelling: bool,
    pub seeds: SeedKind,
}

impl PositionRecipe {
    /// The positions that are stored with n-grams of this `recipe`.
    pub fn stored_with(recipe: Recipe) -> Self {
        let Analysis { language, old_spelling, .. } = recipe.analysis().unwrap_or_default();
        Self { language, old_spelling, seeds: SeedKind::Words }
    }

    /// How a segment's metadata names the analysis, such as `en` or `en old-spelling`.
    fn name(self) -> String {
        [self.language.code(), if self.old_spelling { OLD_SPELLING } else { "" }].concat()
    }

    fn from_name(name: &str, seeds: SeedKind) -> Option<Self> {
        let code = name.strip_suffix(OLD_SPELLING);
        Some(Self { language: code.unwrap_or(name).parse().ok()?, old_spelling: code.is_some(), seeds })
    }

    pub fn analysis(self) -> Analysis {
        Analysis { language: self.language, old_spelling: self.old_spelling, ..Analysis::default() }
    }

    pub fn tokeniser(self, logs: &StemLogs) -> Result<Tokeniser> {
        Tokeniser::new(self.analysis(), self.seeds == SeedKind::Letters, logs)
    }
}

/// The metadata of a position segment: where its sections lie. A *position* is an index into the segment's one sequence
/// of words, in which separators stand between documents. The order of these fields is part of the format.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct PositionMetadata {
    /// The language and spelling rules by which the tokens were made, such as `en` or `en old-spelling`.
    analysis: String,
    /// For each document, the position of its first word; and at the end, the number of all positions.
    starts: PackedArray,
    /// For each document, the length of its text in code points.
    chars: PackedArray,
    /// For each block of [`BLOCK`] positions, the document in which the block starts. The next two arrays have, for
    /// each block, the offset of its first byte within `places`, and the code point at which the token before it ends.
    /// `block_offsets` has one more number, the length of `places`.
    block_docs: PackedArray,
    block_offsets: PackedArray,
    block_ends: PackedArray,
    places: u64,
    /// For each position, the number in the vocabulary of the word that stands there.
    words: PackedArray,
    /// For each word number, the word's hash and stem. Words are numbered in the order of their hashes.
    vocabulary: PackedArray,
    /// A directory into the vocabulary: for each value of a hash's leading bits, the number of the first word whose
    /// hash starts so; and at the end, the number of all words.
    word_cells: PackedArray,
    /// The byte offset in the segment of an array that has the letters of each word of the vocabulary, at a fixed
    /// width. Only a segment that was made for `--ocr` has that array.
    letters: Option<u64>,
    /// For each word of the vocabulary, the index in `suffixes` of the first suffix that starts with that word; and at
    /// the end, the number of all suffixes.
    first_suffixes: PackedArray,
    suffixes: PackedArray,
    /// The numbers of documents of very common phrases. Each entry has the start and the end of a phrase's range in
    /// `suffixes`, and its number of documents. The entries are sorted by range.
    document_counts: PackedArray,
    seeds: HashTable,
}
