//! Tells text that no reader can see by its colour and size, for word processors' files and PDF alike.

/// The largest font size, in points, at which text counts as hidden. Word's least size is 1 point, and small print
/// has 5 or more.
pub(super) const MAX_HIDDEN_POINTS: f32 = 2.0;
/// The greatest difference in any colour channel, out of 255, at which text is lost in its background. A faint
/// watermark differs by 30.
pub(super) const MAX_HIDDEN_CONTRAST: u8 = 16;
/// Marks where hidden letters stood within a word, until [`settle_gaps`] has judged that word.
pub(super) const POSSIBLE_GAP: char = '\0';
/// The most characters that are taken for a single word. Few real words are longer, even in German.
const MAX_WORD_CHARS: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Colour {
    Rgb([u8; 3]),
    /// A picture, a pattern or an automatic colour. Text is taken to be legible in it and on it.
    Unknown,
}

impl Colour {
    pub const WHITE: Self = Self::Rgb([255; 3]);

    pub fn is_lost_in(self, background: Self) -> bool {
        let (Self::Rgb(ink), Self::Rgb(background)) = (self, background) else { return false };
        ink.into_iter().zip(background).all(|(ink, background)| ink.abs_diff(background) <= MAX_HIDDEN_CONTRAST)
    }
}

/// Tiny letters are put inside words to break them, and in place of spaces to join them. This turns each
/// [`POSSIBLE_GAP`] into a space if the word around it is too long to be one word, or is a whole line. The caller drops
/// the other marks.
pub(super) fn settle_gaps(text: &str) -> String {
    let is_short = |word: &str| word.trim().chars().filter(|&char| char != POSSIBLE_GAP).count() <= MAX_WORD_CHARS;
    let words =
        text.split_inclusive('\n').flat_map(|line| line.split_inclusive(' ').map(move |word| (word, word == line)));
    words
        .map(|(word, is_line)| if is_short(word) && !is_line { word.into() } else { word.replace(POSSIBLE_GAP, " ") })
        .collect()
}
