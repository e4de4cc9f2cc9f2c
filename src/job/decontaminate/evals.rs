//! Reads benchmarks, whose fields have no one set of names.

use std::path::{Path, PathBuf};

use crate::context::{Context, count};
use crate::error::{Error, Result};
use crate::input::{Input, Outbox, files_in};
use crate::jsonl::{Object, Value};
use crate::leaks::Item;
use crate::record::{Cell, ReadOptions};

const QUESTIONS: [&str; 5] = ["question", "prompt", "problem", "input", "text"];
const CHOICES: [&str; 4] = ["choices[]", "choices.text[]", "choices[].text", "options[]"];
const ANSWERS: [&str; 3] = ["answer", "canonical_solution", "solution"];
const IDS: [&str; 2] = ["id", "task_id"];
/// In a folder, other files than JSON and these are its notes and its licence.
const TABLES: [&str; 5] = ["parquet", "csv", "tsv", "xlsx", "ods"];

pub(crate) struct Evals {
    pub paths: Vec<PathBuf>,
    pub question: Option<String>,
    pub answer: Option<String>,
}

impl Evals {
    /// The names of the benchmarks, and their items. Files of one name are one benchmark.
    pub fn read(&self, cx: &Context) -> Result<(Vec<String>, Vec<Item>)> {
        let (mut names, mut items) = (Vec::<String>::new(), Vec::new());
        for path in &self.paths {
            for (file, is_json) in files_in(path) {
                let file_name = file.file_name().unwrap_or_default().to_string_lossy();
                if file != *path && !is_json && !file_name.split('.').skip(1).any(|suffix| TABLES.contains(&suffix)) {
                    cx.note(format_args!("{} is no table, and is not read as a benchmark", file.display()));
                    continue;
                }
                // A version such as 1.1 is no suffix.
                let mut name = &*file_name;
                while let Some((stem, _)) = name
                    .rsplit_once('.')
                    .filter(|(stem, suffix)| !stem.is_empty() && suffix.starts_with(char::is_alphabetic))
                {
                    name = stem;
                }
                let benchmark = names.iter().position(|known| known == name).unwrap_or(names.len());
                names.extend((benchmark == names.len()).then(|| name.to_owned()));
                items.extend(self.read_file(&file, is_json, benchmark, cx)?);
            }
        }
        if items.is_empty() {
            return Err(Error::new("--evals has no items; did an earlier step fail?"));
        }
        Ok((names, items))
    }

    fn read_file(&self, file: &Path, is_json: bool, benchmark: usize, cx: &Context) -> Result<Vec<Item>> {
        let questions = self.question.as_deref().map_or(QUESTIONS.to_vec(), |name| vec![name]);
        let answers = self.answer.as_deref().map_or(ANSWERS.to_vec(), |name| vec![name]);
        let missing = || {
            Error::usage(format!(
                "this item has no field {}; name the right one with --question",
                questions.join(" or ")
            ))
        };
        // A table's reader chooses the column, says which, and gives it as "text".
        let options = ReadOptions {
            question_columns: questions.iter().map(|&name| name.into()).collect(),
            ..ReadOptions::default()
        };
        let (mut items, mut used) = (Vec::new(), None);
        Input::paths([file]).with_options(options).open(cx)?.for_each_record(
            || (),
            |(), record, out: &mut Outbox<Vec<_>>| {
                let object = &record.object;
                let (question_field, question) =
                    first(object, if is_json { &questions } else { &["text"] }).ok_or_else(missing)?;
                let [choices, answer] = [&CHOICES[..], &answers].map(|names| first(object, names));
                let names = [
                    is_json.then_some(question_field),
                    choices.as_ref().map(|found| found.0),
                    answer.as_ref().map(|found| found.0),
                ];
                let (choices, answer) = (choices.unwrap_or_default().1, answer.unwrap_or_default().1.join("\n"));
                let is_index = names[2].and_then(|name| object.find(name)).is_some_and(Value::is_number);
                let id = IDS.iter().filter_map(|name| object.get(name)).find(|id| id.is_string() || id.is_number());
                let id = Cell::from(id.unwrap_or(Value::Integer(record.position)));
                let answer = chosen(&answer, is_index, &choices).cloned().unwrap_or(answer);
                out.batch.push((Item { benchmark, id, question: question.join("\n\n"), choices, answer }, names));
                Ok(())
            },
            |batch| {
                used = used.or(batch.first().map(|item| item.1));
                items.extend(batch.into_iter().map(|item| item.0));
                Ok(())
            },
        )?;
        let fields = used.into_iter().flatten().flatten().map(|name| format!("{:?}", name.trim_end_matches("[]")));
        let fields: Vec<_> = (!is_json).then(|| "its questions".to_owned()).into_iter().chain(fields).collect();
        cx.note(format_args!("{}: {}, from {}", file.display(), count(items.len() as u64, "item"), fields.join(", ")));
        if let Some(name) = self.answer.as_ref().filter(|_| items.iter().all(|item| item.answer.is_empty())) {
            cx.warn(format_args!("{}: no item has the field {name:?} of --answer", file.display()));
        }
        Ok(items)
    }
}

/// The first of these paths that leads to strings or numbers, and those.
fn first<'n>(object: &Object, paths: &[&'n str]) -> Option<(&'n str, Vec<String>)> {
    paths.iter().find_map(|&path| {
        let mut found = Vec::new();
        object.for_each_at(path, &mut |value| {
            found.extend((value.is_string() || value.is_number()).then(|| value.to_text().into_owned()))
        });
        (!found.is_empty()).then_some((path, found))
    })
}

/// The choice that an answer names by its index or its letter.
fn chosen<'a>(answer: &str, is_index: bool, choices: &'a [String]) -> Option<&'a String> {
    match answer.as_bytes() {
        _ if is_index => choices.get(answer.parse::<usize>().ok()?),
        [letter @ b'A'..=b'Z'] => choices.get(usize::from(letter - b'A')),
        _ => None,
    }
}
