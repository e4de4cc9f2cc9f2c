//! Finds the files of the benchmarks, names them, and reads their items.

use std::path::{Path, PathBuf};

use super::layout::BenchmarkLayout;
use super::leaves::{Leaf, QUESTIONS, flatten};
use crate::context::{Context, count};
use crate::error::{Error, Result};
use crate::io::input::{Input, Operand, Outbox, files_in};
use crate::jsonl::{Compression, Object, Value};
use crate::record::{InputFile, ReadOptions, TableUse};
use crate::retrieve::leaks::{Item, Items};

/// In a folder, files other than JSON and these are no benchmarks, but notes, scripts and the like.
const BENCHMARK_FILES: [&str; 10] = ["arrow", "avro", "csv", "feather", "ods", "orc", "parquet", "tsv", "txt", "xlsx"];

/// The name and the items of a benchmark that is in no file.
pub(crate) type NamedBenchmark = (String, Operand);

/// The settings of [`decontaminate`](super::decontaminate). `evals` must be set.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DecontaminateSettings {
    /// The benchmarks: files of JSON, Parquet, another table or lines of text, or folders of such files.
    pub evals: Vec<PathBuf>,
    /// Names for the field with an item's question. A benchmark takes the first that it has, or else finds its own.
    pub questions: Vec<String>,
    /// The same for the field with an item's answer.
    pub answers: Vec<String>,
    /// Also drops a document that shares this many words in a row with an item, templates aside.
    pub min_run: Option<usize>,
    /// Also drops a document that has a question in other words.
    pub reworded: bool,
    /// Whether every pair carries its document, and not only a document's first pair.
    pub(crate) with_docs: bool,
    /// Whether the closing note calls leaks marked, and not dropped.
    pub(crate) annotate: bool,
}

impl DecontaminateSettings {
    /// The names of the benchmarks, and their items. Each file is a benchmark, and so is each operand of `in_memory`.
    pub(crate) fn read_benchmarks(&self, in_memory: Vec<NamedBenchmark>, cx: &Context) -> Result<(Vec<String>, Items)> {
        if self.evals.is_empty() && in_memory.is_empty() || self.min_run == Some(0) {
            return Err(Error::usage("decontaminate needs at least one benchmark in evals, and no min_run of 0"));
        }
        let (mut files, mut items, mut is_named) = (self.files(cx)?, Vec::new(), [false; 2]);
        let (mut names, mut operands) = (names(&files), Vec::from_iter(files.iter().cloned().map(Operand::Path)));
        for (name, operand) in in_memory {
            // Messages call such a benchmark by its name, where they would give a file's path.
            files.push(name.clone().into());
            names.push(name);
            operands.push(operand);
        }
        if files.is_empty() {
            return Err(Error::new("--evals has no items; did an earlier step fail?"));
        }
        for (benchmark, (file, operand)) in files.iter().zip(operands).enumerate() {
            let records = self.read_records(operand, cx)?;
            let layout = BenchmarkLayout::of(&records);
            is_named = [0, 1].map(|flag| is_named[flag] || layout.named_ranks[flag].is_some());
            items.extend(read_items(file, &records, &layout, benchmark, cx)?);
        }
        let lacking = |flag: &str, names: &[String]| {
            let (first, names) = (files[0].display(), names.join(" or "));
            format!("neither {first} nor any other benchmark has the field {names} of {flag}")
        };
        let [has_named_question, has_named_answer] = is_named;
        if !self.questions.is_empty() && !has_named_question {
            return Err(Error::usage(lacking("--question", &self.questions)));
        }
        if !self.answers.is_empty() && !has_named_answer {
            cx.warn(lacking("--answer", &self.answers));
        }
        let items = Items::new(items, self.min_run, self.reworded)?;
        let are_usable = items.are_usable();
        let mut usable_in = vec![0; files.len()];
        items
            .all
            .iter()
            .zip(&are_usable)
            .for_each(|(item, &is_usable)| usable_in[item.benchmark] += usize::from(is_usable));
        if let Some(benchmark) = usable_in.iter().position(|&usable| usable == 0) {
            return Err(no_usable_item(&files[benchmark]));
        }
        if let unusable @ 1.. = are_usable.iter().filter(|&&is_usable| !is_usable).count() {
            cx.warn(format_args!("{} had too few words to be looked for", count(unusable as u64, "item")));
        }
        Ok((names, items))
    }

    fn files(&self, cx: &Context) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for file in self.evals.iter().flat_map(|path| files_in(path)) {
            let InputFile { path, is_in_folder, is_json, .. } = file?;
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let is_note = ["readme", "licen", "requirements"].iter().any(|start| name.starts_with(start))
                && name.ends_with(".txt");
            if is_in_folder && !is_json && (is_note || !BENCHMARK_FILES.contains(&&*Compression::split_name(&path).0)) {
                cx.note(format_args!("{} is no table, and is not read as a benchmark", path.display()));
            } else if !files.contains(&path) {
                files.push(path);
            }
        }
        Ok(files)
    }

    fn read_records(&self, benchmark: Operand, cx: &Context) -> Result<Vec<Vec<Leaf>>> {
        let header_names = self.questions.iter().cloned().chain(QUESTIONS.map(String::from)).collect();
        let options = ReadOptions { table_use: TableUse::Items(header_names), ..ReadOptions::default() };
        let (mut records, named) = (Vec::new(), [&self.questions[..], &self.answers]);
        Input { operands: vec![benchmark], options }.open(cx)?.for_each_record(
            || (),
            |(), record, out: &mut Outbox<Vec<Vec<Leaf>>>| {
                // A table's row has no text here, so a row with a text is a whole text file.
                match record
                    .object
                    .get("text")
                    .filter(|_| record.line.is_none())
                    .map(Value::to_text)
                    .filter(|text| !text.is_empty())
                {
                    Some(text) => out.batch.extend(
                        (text.lines().filter(|line| !line.trim().is_empty()))
                            .map(|line| flatten(&Object::from_iter([("text", Value::Text(line))]), [&[], &[]])),
                    ),
                    None => out.batch.push(flatten(&record.object, named)),
                }
                Ok(())
            },
            |batch| {
                records.extend(batch);
                Ok(())
            },
        )?;
        Ok(records)
    }
}

/// Makes the items of one benchmark, and tells the user which fields they come from.
fn read_items<'a>(
    file: &Path,
    records: &'a [Vec<Leaf>],
    layout: &BenchmarkLayout<'a>,
    benchmark: usize,
    cx: &Context,
) -> Result<Vec<Item>> {
    let (mut items, mut paths, mut without_question) = (Vec::new(), <[Vec<&str>; 3]>::default(), 0);
    for record in records {
        let before = items.len();
        layout.add_items(record, benchmark, &mut items, &mut paths);
        without_question += u64::from(items.len() == before);
    }
    if items.is_empty() {
        return Err(no_usable_item(file));
    }
    let fields =
        Vec::from_iter(paths.iter().flatten().map(|path| format!("{:?}", path.trim_end_matches("[]")))).join(", ");
    cx.note(format_args!("{}: {}, from {fields}", file.display(), count(items.len() as u64, "item")));
    if without_question > 0 {
        cx.warn(format_args!("{}: {} had no question", file.display(), count(without_question, "record")));
    }
    Ok(items)
}

fn no_usable_item(file: &Path) -> Error {
    Error::new(
        "this benchmark has no items that can be looked for; did an earlier step fail? --question names their field",
    )
    .at(file.display())
}

/// Each file's name less its suffixes, after as many of its folders as tell it from the others.
fn names(files: &[PathBuf]) -> Vec<String> {
    let candidates = |file: &PathBuf| {
        let folders = Vec::from_iter(file.parent().into_iter().flatten().map(|folder| folder.to_string_lossy()));
        let full = file.file_name().unwrap_or_default().to_string_lossy();
        let mut stem = &*full;
        // A version such as 1.1 is no suffix.
        while let Some((rest, _)) =
            stem.rsplit_once('.').filter(|(rest, suffix)| !rest.is_empty() && suffix.starts_with(char::is_alphabetic))
        {
            stem = rest;
        }
        let below = |first: usize| PathBuf::from_iter(folders[first..].iter().map(|folder| &**folder));
        let with_folders = |name: &str| {
            Vec::from_iter((0..=folders.len()).rev().map(|first| below(first).join(name).display().to_string()))
        };
        [with_folders(stem), with_folders(&full)].concat()
    };
    let all: Vec<Vec<String>> = files.iter().map(candidates).collect();
    let mut users = rustc_hash::FxHashMap::<&str, rustc_hash::FxHashSet<usize>>::default();
    for (file, names) in all.iter().enumerate() {
        names.iter().for_each(|name| _ = users.entry(name).or_default().insert(file));
    }
    let shortest =
        |names: &Vec<String>| names.iter().find(|name| users[name.as_str()].len() == 1).or(names.last()).cloned();
    all.iter().filter_map(shortest).collect()
}
