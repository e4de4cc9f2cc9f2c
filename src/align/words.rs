//! A text as the aligner sees it: numbered terms, and the likely ends of sentences.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::SIDES;
use crate::text::{Analyser, Word};

const SENTENCE_MARKS: [char; 12] = ['.', '!', '?', '…', '。', '！', '？', '؟', '।', '۔', '։', '።'];
/// How much a doubtful sentence break counts, such as a bare line break or a stop after an initial.
const DOUBTFUL: f32 = 0.7;

pub(super) struct Words<'a> {
    pub text: &'a str,
    /// Byte ranges.
    pub spans: Vec<Range<usize>>,
    /// Equal for equal stems, in both texts. They are below `vocabulary`.
    pub terms: Vec<u32>,
    pub stop: Vec<bool>,
    pub vocabulary: usize,
}

impl<'a> Words<'a> {
    /// Words in the `ignored` byte ranges get terms that the other text lacks.
    pub fn read(texts: [&'a str; 2], ignored: &[Vec<Range<usize>>; 2], analyser: &mut Analyser) -> [Self; 2] {
        let mut numbers = FxHashMap::default();
        numbers.reserve(((texts[0].len() + texts[1].len()) / 16).min(1 << 14));
        let mut found: Vec<Word> = Vec::new();
        let mut both = SIDES.map(|side| {
            found.clear();
            analyser.words(texts[side], |word| found.push(word));
            let mut ignored = ignored[side].iter().peekable();
            let classify = |(index, word): (usize, &Word)| {
                while ignored.next_if(|range| range.end <= word.start).is_some() {}
                if ignored.peek().is_some_and(|range| range.start <= word.start) {
                    return (side as u32, false);
                }
                // Without spaces a word is one character, which says too little: add the next.
                let joined = found.get(index + 1).filter(|next| next.start == word.end);
                let hash = joined.map_or(word.hash, |next| word.hash.rotate_left(1) ^ next.hash);
                let fresh = (SIDES.len() + numbers.len()) as u32;
                (*numbers.entry(hash).or_insert(fresh), word.stop)
            };
            let (terms, stop) = found.iter().enumerate().map(classify).unzip();
            let spans = found.iter().map(|word| word.start..word.end).collect();
            Self { text: texts[side], spans, terms, stop, vocabulary: 0 }
        });
        both.iter_mut().for_each(|words| words.vocabulary = SIDES.len() + numbers.len());
        both
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }

    /// The characters from the first word to the last, counted up to `most`.
    pub fn char_count(&self, most: usize) -> usize {
        self.text[self.bytes(&(0..self.len()))].chars().take(most).count()
    }

    pub fn bytes(&self, words: &Range<usize>) -> Range<usize> {
        self.spans[words.start].start..self.spans[words.end - 1].end
    }

    /// What stands between word `index` and the one before it. `index` may be one past the last.
    pub fn before(&self, index: usize) -> &'a str {
        let start = index.checked_sub(1).map_or(0, |previous| self.spans[previous].end);
        let end = self.spans.get(index).map_or(self.text.len(), |span| span.start);
        self.text.get(start..end).unwrap_or_default()
    }

    /// How sure it is that a sentence ends before word `index`, from 0 to 1.
    pub fn sentence_break(&self, index: usize) -> f32 {
        if index == 0 || index == self.len() {
            return 1.0;
        }
        let between = self.before(index);
        if between == " " {
            return 0.0;
        }
        let continues = self.text[self.spans[index].start..].starts_with(char::is_lowercase);
        let marked = between.contains(SENTENCE_MARKS);
        let spaced = between.contains(char::is_whitespace) || !between.is_ascii();
        let after_initial = self.spans[index - 1].len() == 1;
        match between.matches('\n').count() {
            2.. => 1.0,
            _ if marked && spaced && !continues && !after_initial => 1.0,
            lines if marked && spaced || (marked || lines == 1) && !continues => DOUBTFUL,
            _ => 0.0,
        }
    }
}

/// Whether a sentence or a line may end in this text between two words.
pub(super) fn may_end_sentence(between: &str) -> bool {
    between.contains(SENTENCE_MARKS) || between.contains('\n')
}
