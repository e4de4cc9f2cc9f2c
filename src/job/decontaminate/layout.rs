//! Finds which fields of one benchmark hold its questions and answers, and makes its items.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::leaves::{Leaf, Role};
use crate::record::Cell;
use crate::retrieve::leaks::Item;

/// The least mean length, in bytes, of a field's distinct values for the field to be taken for a benchmark's question
/// when its name is not in [`QUESTIONS`](super::leaves::QUESTIONS). Shorter values are labels or categories.
const MIN_MEAN_BYTES: usize = 12;
/// The most words in a value, other than a choice or an answer, that can support a short question.
const MAX_OTHER_WORDS: usize = 12;
/// More questions in one scope are a column of a table, whose other columns belong to no single question.
const MAX_QUESTIONS_IN_SCOPE: usize = 32;
/// The most times that question fields are chosen for one file. Each choice takes a pass over the remaining records.
const MAX_LAYOUTS: usize = 64;
const IDS: [&str; 2] = ["id", "task_id"];

/// What a benchmark's records have at one path.
#[derive(Default)]
struct Field<'a> {
    distinct: FxHashSet<&'a str>,
    /// The bytes of the distinct strings.
    bytes: usize,
}

/// The paths among `leaves` that may hold a question, the likeliest first. Each path has at least `min_distinct`
/// different values.
fn question_paths<'a>(leaves: impl Iterator<Item = &'a Leaf>, min_distinct: usize) -> Vec<&'a str> {
    let mut fields = FxHashMap::<&str, (&Leaf, Field)>::default();
    for leaf in leaves.filter(|leaf| leaf.is_string && leaf.role != Role::Place) {
        let (_, field) = fields.entry(&leaf.path).or_insert_with(|| (leaf, Field::default()));
        field.bytes += if field.distinct.insert(&leaf.text) { leaf.text.len() } else { 0 };
    }
    fields.retain(|_, (_, field)| field.distinct.len() >= min_distinct);
    let mut usual: Vec<_> = fields.values().filter(|(leaf, _)| leaf.usual_rank.is_some()).collect();
    // An `instruction` that is the same for many values of `input` is not the question.
    let most = usual.iter().map(|(_, field)| field.distinct.len()).max().unwrap_or(0);
    usual.sort_by_key(|(leaf, field)| {
        (2 * field.distinct.len() < most, leaf.usual_rank, Reverse(field.bytes), &leaf.path)
    });
    let wordy = fields.values().filter(|(_, field)| field.bytes >= MIN_MEAN_BYTES * field.distinct.len());
    let most_varied = wordy.max_by_key(|(leaf, field)| (leaf.role == Role::Other, field.bytes, &leaf.path));
    let is_constant =
        most == 1 && most_varied.is_some_and(|(leaf, field)| leaf.role == Role::Other && field.distinct.len() > 2);
    let chosen = if usual.is_empty() || is_constant { most_varied.into_iter().collect() } else { usual };
    chosen.into_iter().map(|(leaf, _)| &*leaf.path).collect()
}

/// How one benchmark's items are read.
pub(super) struct BenchmarkLayout<'a> {
    /// The paths of a question. A record gives the first that it has.
    questions: Vec<&'a str>,
    /// The places of the `--question` and of the `--answer` that the benchmark takes, if it has any of them.
    pub named_ranks: [Option<usize>; 2],
}

impl<'a> BenchmarkLayout<'a> {
    pub fn of(records: &'a [Vec<Leaf>]) -> Self {
        let named_ranks = [0, 1].map(|flag| records.iter().flatten().filter_map(|leaf| leaf.named_ranks[flag]).min());
        let mut layout = Self { questions: question_paths(records.iter().flatten(), 1), named_ranks };
        if named_ranks[0].is_none() {
            layout.add_other_layouts(records);
        }
        layout
    }

    /// Finds the questions of the `records` that have none so far, as in a file that joins several tasks.
    ///
    /// The field of such a question must not be named as a passage, a choice or an answer, nor occur in the records that
    /// have a question. The field must also vary between records, so that a file's header is not taken for an item.
    fn add_other_layouts(&mut self, records: &'a [Vec<Leaf>]) {
        let (mut left, mut used_paths) = (Vec::from_iter(records), FxHashSet::default());
        for _ in 1..MAX_LAYOUTS {
            let with_question;
            (left, with_question) = left.into_iter().partition(|record| self.questions_in(record).is_empty());
            if left.is_empty() {
                break;
            }
            used_paths.extend(with_question.into_iter().flatten().map(|leaf| &*leaf.path));
            let unused = left.iter().copied().flatten().filter(|leaf| !used_paths.contains(&*leaf.path));
            let paths = question_paths(unused.filter(|leaf| leaf.role == Role::Other), 2);
            if paths.is_empty() {
                break;
            }
            self.questions.extend(paths);
        }
    }

    /// A record's questions, by their places among its leaves.
    fn questions_in(&self, record: &[Leaf]) -> Vec<usize> {
        let places = |is_question: &dyn Fn(&Leaf) -> bool| {
            Vec::from_iter((0..record.len()).filter(|&at| is_question(&record[at])))
        };
        if self.named_ranks[0].is_some() {
            return places(&|leaf| leaf.named_ranks[0] == self.named_ranks[0]);
        }
        let by_path = self.questions.iter().map(|path| places(&|leaf| leaf.is_string && leaf.path == *path));
        by_path.into_iter().find(|places| !places.is_empty()).unwrap_or_default()
    }

    fn role_of(&self, leaf: &Leaf) -> Role {
        match self.named_ranks[1] {
            Some(rank) if leaf.named_ranks[1] == Some(rank) => Role::Answer,
            Some(_) if leaf.role == Role::Answer => Role::Other,
            // The last column of a table without a header names the right choice.
            _ if leaf.path.starts_with("column") && matches!(leaf.text.as_bytes(), [b'A'..=b'Z']) => Role::Other,
            _ => leaf.role,
        }
    }

    /// Adds the items of a `record`, and to `paths` the fields that they take their questions, choices and answers from.
    /// An item without an id is known by its place among the benchmark's `items`.
    pub fn add_items(
        &self,
        record: &'a [Leaf],
        benchmark: usize,
        items: &mut Vec<Item>,
        paths: &mut [Vec<&'a str>; 3],
    ) {
        let questions = self.questions_in(record);
        let passages: Vec<_> = (0..record.len()).filter(|&at| record[at].role == Role::Passage).collect();
        let mut note = |kind: usize, leaf: &'a Leaf| {
            let is_new = !paths[kind].contains(&&*leaf.path);
            paths[kind].extend(is_new.then_some(&*leaf.path))
        };
        for in_scope in questions.chunk_by(|&a, &b| record[a].scope == record[b].scope) {
            let scope = if in_scope.len() > MAX_QUESTIONS_IN_SCOPE { 0..0 } else { record[in_scope[0]].scope.clone() };
            let own = || scope.clone().filter(|at| !in_scope.contains(at)).map(|at| &record[at]);
            let with_role = |role| own().filter(move |leaf| self.role_of(leaf) == role);
            let choices: Vec<_> =
                with_role(Role::Choice).inspect(|leaf| note(1, leaf)).map(|leaf| leaf.text.clone()).collect();
            // The passage may stand above the scope, as it does in SQuAD.
            let passage = passages[..passages.partition_point(|&at| at < scope.end)].last().map(|&at| &record[at]);
            let is_own_text = |leaf: &&Leaf| {
                !choices.contains(&leaf.text) && passage.is_none_or(|passage| !passage.text.contains(&leaf.text))
            };
            let (answers, quoted): (Vec<_>, Vec<_>) =
                with_role(Role::Answer).inspect(|leaf| note(2, leaf)).partition(is_own_text);
            let is_short = |leaf: &&Leaf| leaf.text.split_whitespace().nth(MAX_OTHER_WORDS).is_none();
            let others = with_role(Role::Other).filter(is_short).chain(quoted).map(|leaf| leaf.text.clone());
            let others: Vec<_> = others.collect();
            // An index or a letter stands for a choice, and is only a label.
            let (labels, answers): (Vec<_>, Vec<_>) = answers
                .into_iter()
                .map(|leaf| leaf.text.clone())
                .partition(|answer| !choices.is_empty() && answer.len() <= 2);
            let id = IDS.iter().find_map(|name| own().find(|leaf| leaf.name() == *name && leaf.scope == scope));
            for &question in in_scope {
                note(0, &record[question]);
                let id = match id {
                    Some(id) if id.is_string => Cell::Text(id.text.clone()),
                    Some(id) => Cell::Json(id.text.clone()),
                    None => Cell::Json((items.len() + 1).to_string()),
                };
                let (question, others) = (record[question].text.clone(), [&others[..], &labels].concat());
                items.push(Item {
                    benchmark,
                    id,
                    question,
                    choices: choices.clone(),
                    answers: answers.clone(),
                    others,
                });
            }
        }
    }
}
