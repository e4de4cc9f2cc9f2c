//! Takes a published question apart: shared instructions, the question itself, its choices and its examples.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Item;
use super::templates::TEMPLATE_TEXTS;
use crate::analysis::SENTENCE_MARKS;

/// A list such as "(A) … (B) …" counts as the choices of a question only if at most this many words follow it, such as
/// "Answer with a letter".
const MAX_WORDS_AFTER_CHOICES: usize = 20;
/// The marks that open a docstring or a comment, and so show a question to be a coding item.
const COMMENT_MARKS: [&str; 5] = ["\"\"\"", "'''", "/*", "// ", ">>>"];
/// The marks by which a line of a coding item is recognised as an example of a call.
const EXAMPLE_MARKS: [&str; 5] = [">>>", "==", "=>", "➞", "assert "];

/// The parts of a benchmark item's question, as byte ranges of the question's text.
pub(super) struct QuestionParts {
    /// The question itself. What stands before and after it in `stem` is instructions.
    pub core: Range<usize>,
    /// All that comes before the `choices`, if the question lists any.
    pub stem: Range<usize>,
    pub choices: Vec<Range<usize>>,
}

/// The parts of every item's question. Instructions are the clauses with which several different questions of one
/// benchmark begin or end.
pub(super) fn take_apart(items: &[Item]) -> Vec<QuestionParts> {
    let split = |item: &Item| {
        let (stem_end, choices) = Some(&item.question)
            .filter(|question| item.choices.is_empty() && comment_start(question).is_none())
            .and_then(|question| listed_choices(question))
            .unwrap_or((item.question.len(), Vec::new()));
        QuestionParts { core: 0..stem_end, stem: 0..stem_end, choices }
    };
    let mut all: Vec<_> = items.iter().map(split).collect();
    let (mut seen, mut counts) = (FxHashSet::default(), FxHashMap::<u64, u8>::default());
    let edges: Vec<_> =
        items.iter().zip(&all).map(|(item, parts)| edges(&item.question[parts.stem.clone()], item.benchmark)).collect();
    for ((item, parts), edges) in items.iter().zip(&all).zip(&edges) {
        if seen.insert((item.benchmark, &item.question[parts.stem.clone()])) {
            for hash in edges.iter().flat_map(|edge| [edge.hash_before, edge.hash_after]) {
                let count = counts.entry(hash).or_default();
                *count = count.saturating_add(1);
            }
        }
    }
    let is_shared = |hash| counts[&hash] >= TEMPLATE_TEXTS;
    for (parts, edges) in all.iter_mut().zip(edges) {
        let start = edges.iter().rfind(|edge| is_shared(edge.hash_before)).map_or(0, |edge| edge.at);
        let end = edges.iter().find(|edge| edge.at > start && is_shared(edge.hash_after)).map(|edge| edge.at);
        parts.core = start..end.unwrap_or(parts.stem.end);
    }
    all
}

/// A place in a question where one clause ends and another starts: its byte offset, and hashes of the text before it
/// and after it.
struct Edge {
    at: usize,
    hash_before: u64,
    hash_after: u64,
}

/// The boundaries between the clauses of `text`, in order. A clause has at least one word, and ends with a line, a
/// sentence or a colon. The hashes are seeded with `benchmark`, so that they are equal only within one benchmark.
fn edges(text: &str, benchmark: usize) -> Vec<Edge> {
    let (mut edges, mut start, mut hash) = (Vec::new(), 0, 2 * benchmark as u64);
    let last_word = text.rfind(char::is_alphanumeric).unwrap_or(0);
    for (at, mark) in
        text[..last_word].match_indices(|char| matches!(char, '\n' | ':' | '：') || SENTENCE_MARKS.contains(&char))
    {
        let rest = &text[at + mark.len()..];
        let is_inside_word = mark.is_ascii() && mark != "\n" && !rest.starts_with(char::is_whitespace);
        if at > start && !is_inside_word && text[start..at].contains(char::is_alphanumeric) {
            let end = text.len() - rest.trim_start().len();
            hash = xxh3_64_with_seed(&text.as_bytes()[start..end], hash);
            edges.push(Edge { at: end, hash_before: hash, hash_after: 0 });
            start = end;
        }
    }
    let (mut end, mut hash) = (text.len(), 2 * benchmark as u64 + 1);
    for edge in edges.iter_mut().rev() {
        hash = xxh3_64_with_seed(&text.as_bytes()[edge.at..end], hash);
        (edge.hash_after, end) = (hash, edge.at);
    }
    edges
}

/// Where a list of choices starts at the end of `question`, and the choices. Their labels count from A or from 1, as
/// in `(A)`, `a.`, `1)` or `Answer1:`.
fn listed_choices(question: &str) -> Option<(usize, Vec<Range<usize>>)> {
    let mut labels = Vec::<Range<usize>>::new();
    for word in question.split_whitespace().filter(|word| word.ends_with(['.', ')', ':'])) {
        let start = word.as_ptr().addr() - question.as_ptr().addr();
        let &[ref before @ .., symbol, mark] = word.as_bytes() else { continue };
        let follows = |last: &Range<usize>| {
            question.as_bytes()[last.clone()] == [before, &[symbol.wrapping_sub(1), mark]].concat()
        };
        let is_first = match symbol {
            b'A' | b'a' => matches!(before, b"" | b"("),
            b'1' => before == b"(" || before.iter().all(u8::is_ascii_alphabetic),
            _ => false,
        };
        if is_first {
            labels = vec![start..start + word.len(); 1];
        } else if labels.last().is_some_and(follows) {
            labels.push(start..start + word.len());
        }
    }
    let (first, last) = (labels.first()?, labels.last()?);
    let end = question[last.end..].find('\n').map_or(question.len(), |length| last.end + length);
    let is_clear = labels.len() > 2 || labels.len() == 2 && (first.len() > 3 || question[..last.start].ends_with('\n'));
    let is_at_end = question[end..].split_whitespace().count() <= MAX_WORDS_AFTER_CHOICES;
    let ends = labels[1..].iter().map(|next| next.start).chain([end]);
    (is_clear && is_at_end && question[..first.start].contains(char::is_alphanumeric))
        .then(|| (first.start, labels.iter().zip(ends).map(|(label, end)| label.end..end).collect()))
}

fn comment_start(question: &str) -> Option<usize> {
    question.contains('\n').then(|| COMMENT_MARKS.iter().filter_map(|mark| question.find(mark)).min())?
}

/// Where the examples start in a coding item: at a line with a call and its result, or at the word "example".
pub(super) fn start_of_examples(question: &str) -> Option<usize> {
    let start = comment_start(question)?;
    let description = question[start..].to_ascii_lowercase();
    let line_start = |at: usize| description[..at].rfind('\n').map(|end| end + 1);
    let calls = EXAMPLE_MARKS.iter().filter_map(|mark| description.find(mark).map(|at| line_start(at).unwrap_or(at)));
    let words = ["for example", "example"].into_iter().filter_map(|words| description.find(words));
    calls.chain(words).min().map(|at| start + at)
}

/// An answer without the notes for a calculator, such as `<<48/2=24>>`, which copies of it often lack.
pub(super) fn without_calculations(answer: &str) -> String {
    let mut pieces = answer.split("<<");
    let first = pieces.next().into_iter().map(String::from);
    let after_note =
        |piece: &str| match piece.split_once(">>").filter(|(note, _)| note.contains('=') && !note.contains('\n')) {
            Some((_, rest)) => rest.to_owned(),
            None => format!("<<{piece}"),
        };
    first.chain(pieces.map(after_note)).collect()
}
