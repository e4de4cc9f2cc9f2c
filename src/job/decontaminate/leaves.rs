//! Flattens a benchmark's record into its strings, numbers and truth values, and tells by their names what each is.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::jsonl::{Object, Value};

/// The usual names of a question, the likeliest first.
pub(super) const QUESTIONS: [&str; 13] = [
    "question",
    "stem",
    "prompt",
    "problem",
    "instruction",
    "input",
    "query",
    "ctx",
    "sentence",
    "turns",
    "goal",
    "text",
    "content",
];
/// A name with one of these words is that of the item's choices, of its answer, or of its reading passage.
const CHOICES: [&str; 8] = ["choice", "choices", "option", "options", "endings", "distractor", "incorrect", "scores"];
const ANSWERS: [&str; 10] =
    ["answer", "answers", "solution", "solutions", "output", "target", "response", "completion", "code", "reference"];
const PASSAGES: [&str; 7] = ["context", "contexts", "passage", "article", "story", "document", "paragraph"];
/// A name that ends in one of these words says where an item or a value is, and not what it is.
const PLACES: [&str; 8] = ["id", "idx", "ind", "index", "uid", "qid", "start", "end"];
/// Deeper values are passed over.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Choice,
    Answer,
    Passage,
    Place,
    /// What a question may be, too.
    Other,
}

pub(super) struct Leaf {
    /// With `[]` for every array on the way, as in `examples[].input`.
    pub path: String,
    pub text: String,
    pub is_string: bool,
    pub role: Role,
    /// The place of its name in [`QUESTIONS`].
    pub usual_rank: Option<usize>,
    /// The first `--question` and the first `--answer` that name it, by their places among those flags.
    pub named_ranks: [Option<usize>; 2],
    /// The leaves of the nearest array element that holds it, or else of the whole record.
    pub scope: Range<usize>,
}

impl Leaf {
    /// The name of the field that holds it.
    pub fn name(&self) -> &str {
        self.path.trim_end_matches("[]").rsplit('.').next().unwrap_or_default()
    }
}

struct Flattener<'a> {
    leaves: Vec<Leaf>,
    named: [&'a [String]; 2],
    /// The ranks of the values that those flags lead to as paths, by the values' addresses.
    reached: [FxHashMap<usize, usize>; 2],
}

fn address(value: Value) -> usize {
    if let Value::Json(text) | Value::Text(text) = value { text.as_ptr().addr() } else { 0 }
}

/// `named` are the values of `--question` and of `--answer`.
pub(super) fn flatten(record: &Object, named: [&[String]; 2]) -> Vec<Leaf> {
    let reached = named.map(|paths| {
        let mut ranks = FxHashMap::default();
        for (rank, path) in paths.iter().enumerate() {
            record.for_each_at(path, &mut |value| _ = ranks.entry(address(value)).or_insert(rank));
        }
        ranks
    });
    let mut flattener = Flattener { leaves: Vec::new(), named, reached };
    flattener.scoped(|flattener| flattener.object(record, "", Role::Other, 0));
    flattener.leaves
}

/// The words of a name, in lower case and without digits: `Best Answer`, `best_answer` and `answer2` have "answer".
fn words_of(name: &str) -> Vec<String> {
    name.split(|char: char| !char.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The role of a field with these `words` in its name, inside a value of the role `outer`.
fn role_of(words: &[String], outer: Role) -> Role {
    let has = |names: &[&str]| words.iter().any(|word| names.contains(&&**word));
    match words {
        [.., last] if PLACES.contains(&&**last) => Role::Place,
        [only] if only == "label" => Role::Other,
        _ if matches!(outer, Role::Choice | Role::Answer) => outer,
        // A table may call its choices A to D, and one without a header has them after the question.
        [only] if only.len() == 1 && ("a".."f").contains(&&**only) || only == "column" => Role::Choice,
        _ if has(&CHOICES) => Role::Choice,
        _ if has(&ANSWERS) => Role::Answer,
        _ if has(&PASSAGES) => Role::Passage,
        _ => Role::Other,
    }
}

impl Flattener<'_> {
    /// Makes the leaves that `add` adds one scope, apart from those that have a narrower scope.
    fn scoped(&mut self, add: impl FnOnce(&mut Self)) {
        let start = self.leaves.len();
        add(self);
        let scope = start..self.leaves.len();
        self.leaves[start..]
            .iter_mut()
            .filter(|leaf| leaf.scope.is_empty())
            .for_each(|leaf| leaf.scope = scope.clone());
    }

    fn object(&mut self, object: &Object, path: &str, role: Role, depth: usize) {
        let members = object.members();
        let first_name = |value: Value| Some(value.as_object()?.members().first()?.name.to_string());
        let is_map_of_items = members.len() > 2
            && first_name(members[0].value)
                .is_some_and(|first| members.iter().all(|member| first_name(member.value).as_ref() == Some(&first)));
        if is_map_of_items || members.iter().all(|member| member.name.parse::<u64>().is_ok()) {
            return members.iter().for_each(|member| self.element(member.value, path, role, depth));
        }
        // As in BIG-bench's `target_scores`, the names are the choices.
        if role == Role::Choice && members.iter().all(|member| member.value.is_number()) {
            return members.iter().for_each(|member| self.element(Value::Text(&member.name), path, role, depth));
        }
        let speaker = object.get("role").or(object.get("from")).map(Value::to_text);
        for member in
            members.iter().filter(|member| speaker.is_none() || member.name != "role" && member.name != "from")
        {
            // A table's reader moves a column of this name aside.
            let name = if member.name == "text_orig" { "text" } else { &member.name };
            let (path, role) = match speaker.as_deref() {
                Some("system") => return,
                Some("assistant" | "gpt") => {
                    (format!("{}[role=assistant].{name}", path.trim_end_matches("[]")), Role::Answer)
                }
                _ if path.is_empty() => (name.to_owned(), role_of(&words_of(name), role)),
                _ => (format!("{path}.{name}"), role_of(&words_of(name), role)),
            };
            self.value(member.value, path, role, depth + 1);
        }
    }

    /// An element of an array is a scope of its own, unless it is a plain value or one message of a conversation.
    fn element(&mut self, value: Value, path: &str, role: Role, depth: usize) {
        let is_message = value.as_object().is_some_and(|object| object.get("role").or(object.get("from")).is_some());
        let add = |flattener: &mut Self| flattener.value(value, format!("{path}[]"), role, depth + 1);
        if value.is_flat() || is_message { add(self) } else { self.scoped(add) }
    }

    fn value(&mut self, value: Value, path: String, role: Role, depth: usize) {
        // CSV keeps a list as JSON in a string.
        let list = if let Value::Text(text) = value { Value::parse(text).filter(|json| json.is_array()) } else { None };
        match list.filter(|_| role != Role::Other).unwrap_or(value) {
            _ if depth > MAX_DEPTH || value.is_null() => {}
            array if array.is_array() => array.items().for_each(|item| self.element(item, &path, role, depth)),
            object if !object.is_flat() => {
                object.as_object().iter().for_each(|object| self.object(object, &path, role, depth))
            }
            _ => self.leaf(value, path, role),
        }
    }

    fn leaf(&mut self, value: Value, path: String, role: Role) {
        let (text, is_string) = (value.to_text().into_owned(), value.is_string());
        let mut leaf = Leaf { path, text, is_string, role, usual_rank: None, named_ranks: [None; 2], scope: 0..0 };
        let words = words_of(leaf.name());
        let exact_rank = QUESTIONS.iter().position(|name| words == [*name]);
        // A name such as `question_text` ranks just before `text`.
        let loose_rank = words.iter().any(|word| word == QUESTIONS[0]).then_some(QUESTIONS.len() - 3);
        leaf.usual_rank = exact_rank.or(loose_rank).filter(|_| role == Role::Other);
        leaf.named_ranks = [0, 1].map(|flag| {
            let names_leaf = |name: &String| {
                [leaf.name(), leaf.path.trim_end_matches("[]")].iter().any(|own| own.eq_ignore_ascii_case(name))
            };
            self.reached[flag].get(&address(value)).copied().or_else(|| self.named[flag].iter().position(names_leaf))
        });
        if !leaf.text.trim().is_empty() {
            self.leaves.push(leaf);
        }
    }
}
