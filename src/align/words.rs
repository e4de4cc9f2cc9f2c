//! A text as the aligner sees it: numbered terms, and the likely ends of sentences.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{MATCH, QUERY, SIDES};
use crate::text::{Analyser, Word};

const SENTENCE_MARKS: [char; 12] = ['.', '!', '?', '…', '。', '！', '？', '؟', '।', '۔', '։', '።'];
/// How much a doubtful sentence break counts, such as a bare line break or a stop after an initial.
const DOUBTFUL: f32 = 0.7;
const SMALL_TABLE: usize = 4096;

/// Turns pairs of texts into [`Words`]. Pairs come grouped by query, so it remembers the last one.
pub(super) struct TermReader {
    analyser: Analyser,
    query: String,
    /// The term for each stem's hash: those of the query, and those that only the match has.
    numbers: [FxHashMap<u64, u32>; 2],
    sides: [TextTerms; 2],
    found: Vec<Word>,
    pub look_alikes: [bool; 2],
}

#[derive(Default)]
struct TextTerms {
    spans: Vec<Range<usize>>,
    terms: Vec<u32>,
    stop: Vec<bool>,
}

impl TermReader {
    pub fn new(analyser: Analyser) -> Self {
        Self {
            analyser,
            query: String::new(),
            numbers: Default::default(),
            sides: Default::default(),
            found: Vec::new(),
            look_alikes: [false; 2],
        }
    }

    /// `ignored` gives a text's byte ranges whose words are to match nothing.
    pub fn read<'a>(
        &'a mut self,
        texts: [&'a str; 2],
        mut ignored: impl FnMut(&str) -> Vec<Range<usize>>,
    ) -> [Words<'a>; 2] {
        if self.query != texts[QUERY] {
            texts[QUERY].clone_into(&mut self.query);
            self.read_side(QUERY, texts[QUERY], &ignored(texts[QUERY]));
        }
        self.read_side(MATCH, texts[MATCH], &ignored(texts[MATCH]));
        let vocabulary = self.vocabulary();
        SIDES.map(|side| {
            let TextTerms { spans, terms, stop } = &self.sides[side];
            Words { text: texts[side], spans, terms, stop, vocabulary }
        })
    }

    fn vocabulary(&self) -> usize {
        // Each side has a term of its own for ignored words.
        SIDES.len() + self.numbers[QUERY].len() + self.numbers[MATCH].len()
    }

    fn read_side(&mut self, side: usize, text: &str, ignored: &[Range<usize>]) {
        self.found.clear();
        self.analyser.words(text, |word| self.found.push(word));
        self.look_alikes[side] = self.analyser.saw_look_alikes();
        for numbers in &mut self.numbers[side..] {
            numbers.clear();
            // Clearing costs as much as the table is large.
            numbers.shrink_to(self.found.len().max(SMALL_TABLE));
        }
        let mut fresh = self.vocabulary() as u32;
        let TextTerms { spans, terms, stop } = &mut self.sides[side];
        spans.clear();
        spans.extend(self.found.iter().map(|word| word.start..word.end));
        stop.clear();
        stop.extend(self.found.iter().map(|word| word.stop));
        terms.clear();
        for (index, word) in self.found.iter().enumerate() {
            // Without spaces a word is one character, which says too little: add the next.
            let joined = self.found.get(index + 1).filter(|next| next.start == word.end);
            let hash = joined.map_or(word.hash, |next| word.hash.rotate_left(1) ^ next.hash);
            let known = (side == MATCH).then(|| self.numbers[QUERY].get(&hash).copied()).flatten();
            let term = known.unwrap_or_else(|| *self.numbers[side].entry(hash).or_insert(fresh));
            fresh += u32::from(term == fresh);
            terms.push(term);
        }
        for range in ignored {
            let [first, end] = [range.start, range.end].map(|at| spans.partition_point(|span| span.start < at));
            terms[first..end].fill(side as u32);
            stop[first..end].fill(false);
        }
    }
}

pub(super) struct Words<'a> {
    pub text: &'a str,
    /// Byte ranges.
    pub spans: &'a [Range<usize>],
    /// Equal for equal stems, in both texts. They are below `vocabulary`.
    pub terms: &'a [u32],
    pub stop: &'a [bool],
    pub vocabulary: usize,
}

impl<'a> Words<'a> {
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
    #[inline]
    pub fn sentence_break(&self, index: usize) -> f32 {
        if index == 0 || index == self.len() {
            return 1.0;
        }
        let gap = self.spans[index - 1].end..self.spans[index].start;
        if gap.len() == 1 && self.text.as_bytes()[gap.start] == b' ' { 0.0 } else { self.break_at_marks(index) }
    }

    fn break_at_marks(&self, index: usize) -> f32 {
        let between = self.before(index);
        let continues = self.text[self.spans[index].start..].starts_with(char::is_lowercase);
        let marked = between.contains(SENTENCE_MARKS);
        let spaced = between.contains(char::is_whitespace) || !between.is_ascii();
        let after_initial = self.spans[index - 1].len() == 1;
        match between.bytes().filter(|&byte| byte == b'\n').count() {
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
