//! Turns items into *patterns*: the texts whose presence gives an item away.
//!
//! An item's patterns are its question without instructions, a question with the choices that it lists, a coding
//! question up to its examples, and each long answer. A pattern is looked for in one of two ways.
//!
//! - A long pattern may be edited. It is cut into disjoint seeds, and may have fewer edits than seeds, so by the
//!   pigeonhole principle one seed is whole wherever the edits fall.
//! - A short pattern, or one that is nearly all template, must be there word for word. Its first words are its *anchor*,
//!   from which a hash of the whole is extended. So many items in one wording cost no more than one.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Item;
use super::item::ItemText;
use super::question::{QuestionParts, start_of_examples, take_apart, without_calculations};
use super::reworded::RewordedQuestions;
use super::runs::RunTable;
use super::support::Support;
use super::table::{PatternEntry, PatternTable};
use super::templates::{SEED_WORDS, Templates};
use crate::analysis::recipe::Analysis;
use crate::analysis::{Analyser, StemLogs, StopList, WithoutMarkup, hash_text, run_hash};
use crate::error::Result;

/// The length, in words, from which a pattern is *long*, and so may be found with edits. In a shorter question, one
/// other word often makes another question.
const LONG_WORDS: usize = 20;
/// The fewest words of a long pattern that must lie outside templates (wording that several items share), for the
/// pattern to be found with edits. With fewer, a document must have it word for word.
const MIN_OWN_WORDS: usize = 8;
/// The most words of a question or an answer that are looked for. A longer text is looked for by its first words, to
/// keep the table of the edit distance small.
const MAX_WORDS: usize = 4000;
/// A seed, a run of four words by which a long question or answer is found, is not indexed if more different texts than
/// this have it. Otherwise every use of their shared wording would be aligned with all those texts.
const MAX_TEXTS_PER_SEED: u8 = 16;
/// The fewest words of a question that is a leak by itself, without a choice or an answer beside it.
/// [`MIN_CONTENT_WORDS`] is a further condition.
const TELLING_WORDS: usize = 8;
/// The fewest words other than stop words in a question that is a leak by itself.
const MIN_CONTENT_WORDS: usize = 3;
/// An answer is distinctive with this many different words of two characters or more. Textbook code has fewer: a loop
/// that tests for primes has up to 10, where 94% of GSM8K's training answers have enough.
const MIN_ANSWER_VOCABULARY: usize = 11;
/// A pattern number that marks an entry of [`Items::seeds`] as an *anchor*: the first words of one or more patterns
/// that must be found word for word. The entry's second number is then the length, in words, of the longest such
/// pattern.
pub(super) const ANCHOR: u32 = u32::MAX;

/// A text whose presence in a document gives an item away, and the rule by which it is looked for.
pub(super) struct Pattern {
    pub item: usize,
    /// The byte range of the pattern in its item's [text](Item::text).
    pub bytes: Range<usize>,
    /// Whether `words` leaves out the calculator's notes that the text at `bytes` has: see [`without_calculations`].
    pub skips_calculations: bool,
    pub words: Vec<u64>,
    pub rule: Rule,
}

/// How a pattern is looked for.
pub(super) enum Rule {
    /// A document may have the pattern with some words edited. The vector has a flag for each word of the pattern,
    /// which is true unless the word lies in wording that several items share.
    Edited(Vec<bool>),
    /// A document must have the pattern word for word. If a [`Support`] is given, a choice, an answer or the
    /// instructions of the item must also stand beside it.
    Exact(Option<Box<Support>>),
    /// A document must share any `--min-run` words in a row with the pattern.
    Runs,
}

/// The items of all benchmarks, ready to be looked for.
pub(crate) struct Items {
    pub all: Vec<Item>,
    pub(super) patterns: Vec<Pattern>,
    /// Maps the hash of four words in a row to the questions and answers (patterns) that have those words. For a
    /// pattern that may be edited, an entry is the pattern's number and the offset of the four words in it. For the
    /// first four words of patterns that must match exactly, an entry is marked with [`ANCHOR`].
    pub(super) seeds: PatternTable,
    /// The first word of each exact pattern of under four words, which is too short to be found through `seeds`.
    pub(super) first_words: PatternTable,
    /// Maps the hash of all words of a pattern that must match exactly to that pattern's number and length.
    pub(super) exact: PatternTable,
    pub(super) runs: Option<RunTable>,
    pub(super) reworded: Option<RewordedQuestions>,
}

struct WordHasher(Analyser, WithoutMarkup);

impl WordHasher {
    fn read(&mut self, text: &str) -> Vec<u64> {
        let mut words = Vec::new();
        self.0.token_hashes(self.1.read(text), &mut words);
        words
    }
}

/// Turns one benchmark item after another into *patterns*: the texts of the item that are looked for in documents.
struct PatternMaker {
    reader: WordHasher,
    stop_words: FxHashSet<u64>,
    /// The words that are one ASCII letter or digit.
    single_characters: FxHashSet<u64>,
    patterns: Vec<Pattern>,
    seeds: Vec<(u64, PatternEntry)>,
}

/// A benchmark item whose patterns are being made, with its number, its text and the parts of its question.
struct Question<'a> {
    number: usize,
    item: &'a Item,
    shown: &'a ItemText,
    parts: &'a QuestionParts,
    /// Whether another item of its benchmark has the same question.
    is_repeated: bool,
}

impl Items {
    pub fn new(all: Vec<Item>, min_run: Option<usize>, reworded: bool) -> Result<Self> {
        let (mut reader, parts) =
            (WordHasher(Analyser::plain(&StemLogs::default())?, WithoutMarkup::default()), take_apart(&all));
        let cores: Vec<_> =
            all.iter().zip(&parts).map(|(item, parts)| reader.read(&item.question[parts.core.clone()])).collect();
        let mut answer_words = |item: &Item| Vec::from_iter(item.answers.iter().map(|answer| reader.read(answer)));
        let answers: Vec<_> = all.iter().map(&mut answer_words).collect();
        let question_templates = Templates::of(cores.iter().map(Vec::as_slice))?;
        let answer_templates =
            Templates::of(answers.iter().flatten().map(Vec::as_slice).filter(|words| words.len() >= LONG_WORDS))?;
        let (mut copies, hashes) =
            (FxHashMap::<_, usize>::default(), Vec::from_iter(cores.iter().map(|words| run_hash(words))));
        all.iter().zip(&hashes).for_each(|(item, &hash)| *copies.entry((item.benchmark, hash)).or_default() += 1);

        let english = Analysis::default();
        let stop_words = StopList::standard(english).words(english).iter().map(|word| hash_text(word)).collect();
        let single_characters = ('a'..='z').chain('0'..='9').map(|char| hash_text(&char.to_string())).collect();
        let mut maker = PatternMaker { reader, stop_words, single_characters, patterns: Vec::new(), seeds: Vec::new() };
        for (number, ((item, core), answers)) in all.iter().zip(cores).zip(answers).enumerate() {
            let (shown, is_repeated) = (&item.text(), copies[&(item.benchmark, hashes[number])] > 1);
            let question = Question { number, item, shown, parts: &parts[number], is_repeated };
            maker.add_questions(&question, core, &question_templates);
            shown
                .answers
                .iter()
                .zip(answers)
                .for_each(|(bytes, words)| maker.add_answer(&question, bytes, words, &answer_templates));
            if min_run.is_some() {
                maker.add_run_texts(&question);
            }
        }
        let PatternMaker { patterns, mut seeds, .. } = maker;
        let (mut anchors, mut first_words, mut exact) = (FxHashMap::<u64, u32>::default(), Vec::new(), Vec::new());
        for (pattern, number) in patterns.iter().zip(0..).filter(|(pattern, _)| matches!(pattern.rule, Rule::Exact(_)))
        {
            let length = pattern.words.len() as u32;
            exact.push((run_hash(&pattern.words), (number, length)));
            match pattern.words.get(..SEED_WORDS) {
                Some(anchor) => {
                    _ = anchors.entry(run_hash(anchor)).and_modify(|most| *most = length.max(*most)).or_insert(length)
                }
                None => first_words.push((pattern.words[0], (ANCHOR, 0))),
            }
        }
        seeds.extend(anchors.into_iter().map(|(anchor, longest)| (anchor, (ANCHOR, longest))));
        let run_texts = patterns.iter().zip(0..).filter(|(pattern, _)| matches!(pattern.rule, Rule::Runs));
        let run_texts = run_texts.map(|(pattern, number)| (number, hashes[pattern.item], &pattern.words[..]));
        let runs = min_run.map(|length| RunTable::new(length, run_texts));
        let [seeds, first_words, exact] = [seeds, first_words, exact].map(PatternTable::new);
        let questions =
            all.iter().zip(&parts).map(|(item, parts)| (&item.question[parts.core.clone()], parts.core.clone()));
        let reworded = reworded.then(|| RewordedQuestions::new(questions)).transpose()?;
        Ok(Self { all, patterns, seeds, first_words, exact, runs, reworded })
    }

    /// For each item, whether it has any question or answer that can be looked for. An item without words has none.
    pub fn are_usable(&self) -> Vec<bool> {
        let mut are_usable = vec![false; self.all.len()];
        self.patterns
            .iter()
            .filter(|pattern| !matches!(pattern.rule, Rule::Runs))
            .for_each(|pattern| are_usable[pattern.item] = true);
        are_usable
    }
}

impl PatternMaker {
    /// Adds the texts by which an item's question is looked for: the question without instructions, whose word hashes
    /// are `words`; the question with its listed choices; and a coding question up to its examples.
    fn add_questions(&mut self, question: &Question, words: Vec<u64>, templates: &Templates) {
        let (text, core) = (&question.item.question, question.parts.core.clone());
        self.add_question(question, core.clone(), words, templates);
        if let Some(last) = question.parts.choices.last() {
            let words = self.reader.read(&text[core.start..last.end]);
            self.add_if_long(question, core.start..last.end, words, templates);
        }
        if let Some(end) = start_of_examples(text).filter(|end| core.contains(end)) {
            let words = self.reader.read(&text[core.start..end]);
            self.add_question(question, core.start..end, words, templates);
        }
    }

    fn add_question(&mut self, question: &Question, bytes: Range<usize>, words: Vec<u64>, templates: &Templates) {
        let has_choices = !question.item.choices.is_empty() || !question.parts.choices.is_empty();
        // Items with one stem differ in their choices, which must then be there too.
        let is_shared_stem = has_choices && question.is_repeated;
        let words =
            if is_shared_stem { Some(words) } else { self.add_if_long(question, bytes.clone(), words, templates) };
        let Some(mut words) = words.filter(|words| !words.is_empty()) else { return };
        words.truncate(MAX_WORDS);
        let text = &question.shown.text[bytes.clone()];
        let is_content = words.iter().map(|word| !self.stop_words.contains(word));
        let own_content =
            is_content.clone().zip(templates.own_words(&words)).filter(|&(content, own)| content && own).count();
        let (length, content) = (length_of(text, &words), is_content.filter(|&content| content).count());
        let is_telling =
            length >= TELLING_WORDS && if has_choices { own_content } else { content } >= MIN_CONTENT_WORDS;
        let support = (is_shared_stem || !is_telling && length < LONG_WORDS).then(|| {
            let mut support = Box::new(self.support_of(question));
            support.is_generic =
                has_choices && (is_shared_stem || own_content < 2 || !text.trim_end().ends_with(['?', '？']));
            support
        });
        // Any list of words has lines that are one word.
        if words.len() > 1 || support.as_ref().is_some_and(|support| !support.is_bare()) {
            let (item, rule) = (question.number, Rule::Exact(support));
            self.patterns.push(Pattern { item, bytes, skips_calculations: false, words, rule });
        }
    }

    fn support_of(&mut self, Question { item, parts, .. }: &Question) -> Support {
        let (mut support, listed) =
            (Support::default(), parts.choices.iter().map(|bytes| &item.question[bytes.clone()]));
        item.choices
            .iter()
            .map(String::as_str)
            .chain(listed)
            .for_each(|choice| support.add_value(self.reader.read(choice), true));
        item.answers.iter().chain(&item.others).for_each(|value| support.add_value(self.reader.read(value), false));
        let [before, after] =
            [0..parts.core.start, parts.core.end..parts.stem.end].map(|bytes| self.reader.read(&item.question[bytes]));
        support.set_instructions(&before, &after);
        support
    }

    fn add_answer(&mut self, question: &Question, bytes: &Range<usize>, words: Vec<u64>, templates: &Templates) {
        let vocabulary =
            || FxHashSet::from_iter(words.iter().filter(|word| !self.single_characters.contains(word))).len();
        let is_distinctive = words.len() >= LONG_WORDS && vocabulary() >= MIN_ANSWER_VOCABULARY;
        if !is_distinctive || self.add_if_long(question, bytes.clone(), words, templates).is_some() {
            return;
        }
        let answer = &question.shown.text[bytes.clone()];
        let plain =
            Some(without_calculations(answer)).filter(|plain| plain != answer).map(|plain| self.reader.read(&plain));
        if plain.is_some_and(|words| self.add_if_long(question, bytes.clone(), words, templates).is_none()) {
            self.patterns.last_mut().expect("a pattern was just added").skips_calculations = true;
        }
    }

    /// Adds the text at `bytes` of the item, whose word hashes are `words`, as a pattern that may be found with edits,
    /// and returns None. Returns the `words` instead if the text is too short for that, or has too few words outside
    /// `templates`.
    fn add_if_long(
        &mut self,
        question: &Question,
        bytes: Range<usize>,
        mut words: Vec<u64>,
        templates: &Templates,
    ) -> Option<Vec<u64>> {
        if words.len() < LONG_WORDS || length_of(&question.shown.text[bytes.clone()], &words) < LONG_WORDS {
            return Some(words);
        }
        words.truncate(MAX_WORDS);
        let is_own = templates.own_words(&words);
        if is_own.iter().filter(|&&own| own).count() < MIN_OWN_WORDS {
            return Some(words);
        }
        let number = self.patterns.len() as u32;
        let runs = words.chunks_exact(SEED_WORDS).zip((0..).step_by(SEED_WORDS));
        let rare = runs.filter(|(run, _)| templates.texts_with(run) <= MAX_TEXTS_PER_SEED);
        self.seeds.extend(rare.map(|(run, at)| (run_hash(run), (number, at))));
        self.patterns.push(Pattern {
            item: question.number,
            bytes,
            skips_calculations: false,
            words,
            rule: Rule::Edited(is_own),
        });
        None
    }

    fn add_run_texts(&mut self, Question { number, shown, parts, .. }: &Question) {
        for bytes in [&parts.core].into_iter().chain(&parts.choices).chain(&shown.choices).chain(&shown.answers) {
            let words = self.reader.read(&shown.text[bytes.clone()]);
            self.patterns.push(Pattern {
                item: *number,
                bytes: bytes.clone(),
                skips_calculations: false,
                words,
                rule: Rule::Runs,
            });
        }
    }
}

/// The length of a text in words. Chinese and Japanese are split into characters, of which two count as one word.
fn length_of(text: &str, words: &[u64]) -> usize {
    let is_one_character_word = |char: &char| matches!(char, '\u{3040}'..='\u{9fff}');
    words.len().saturating_sub(if text.is_ascii() { 0 } else { text.chars().filter(is_one_character_word).count() / 2 })
}
