//! Where sentences end, judged by the text between two words.

/// The marks that end a sentence in the scripts that have one.
pub(crate) const SENTENCE_MARKS: [char; 12] = ['.', '!', '?', '…', '。', '！', '？', '؟', '।', '۔', '։', '።'];

/// English titles and the like, whose full stop is followed by a capital in the middle of a sentence.
const ABBREVIATIONS: [&str; 32] = [
    "Adm", "Capt", "Co", "Col", "Corp", "Dr", "Fig", "Ft", "Gen", "Gov", "Hon", "Inc", "Jr", "Lt", "Ltd", "Maj", "Mr",
    "Mrs", "Ms", "Mt", "No", "Prof", "Rep", "Reps", "Rev", "Sec", "Sen", "Sens", "Sgt", "Sr", "St", "vs",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SentenceBreak {
    None,
    /// Such as a bare line break, or a full stop after an initial.
    Doubtful,
    Sure,
}

impl SentenceBreak {
    /// `between` is the text between two words, and `rest` the text from the second word on. `after_initial` says that
    /// the first word often has a full stop of its own.
    #[inline]
    pub fn of(between: &str, after_initial: bool, rest: &str) -> Self {
        let continues = rest.starts_with(char::is_lowercase);
        let marked = between.contains(SENTENCE_MARKS);
        let spaced = between.contains(char::is_whitespace) || !between.is_ascii();
        match between.bytes().filter(|&byte| byte == b'\n').count() {
            2.. => Self::Sure,
            _ if marked && spaced && !continues && !after_initial => Self::Sure,
            lines if marked && spaced || (marked || lines == 1) && !continues => Self::Doubtful,
            _ => Self::None,
        }
    }
}

/// Whether a full stop after `word` is likely to be part of it: `word` is an initial or a usual abbreviation.
pub(crate) fn is_abbreviation(word: &str) -> bool {
    word.len() == 1 && word.starts_with(char::is_alphabetic) || ABBREVIATIONS.contains(&word)
}
