use std::path::PathBuf;

use crate::cli::{self, CleaningFlags, Command, CommonFlags, FormatFlags, ReadFlags};
use crate::error::Result;
use crate::job::Context;
use crate::job::decontaminate::{DecontaminateSettings, decontaminate_with_summary};

/// Drop the documents that hold an item of a benchmark
///
/// A document goes if it has an item's question in one place, or a long and distinctive answer. Case, spacing,
/// punctuation and markup do not matter. A long question may have scattered changes and one other number. A short
/// question must be there word for word, and a very short one needs a choice, its answer or its label beside it.
/// Each benchmark's fields are found for itself, and instructions that its items share are no part of a question.
///
/// It makes one pass, and memory holds only the benchmarks.
#[derive(Debug, clap::Parser)]
#[command(name = "decontaminate")]
#[command(mut_arg("with_docs", |flag| flag.help("Put the document in each of its pairs in --dropped, and not only in the first")))]
pub(crate) struct Args {
    /// JSON lines, or files and folders that ingest reads [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// A benchmark as JSON, Parquet, another table or lines of text, or a folder of them; may be repeated
    #[arg(long, value_name = "PATH", required = true)]
    evals: Vec<PathBuf>,

    /// The field with an item's question; may be repeated, and a benchmark takes the first that it has
    #[arg(long, value_name = "FIELD")]
    question: Vec<String>,

    /// The field with its answer; may be repeated likewise
    #[arg(long, value_name = "FIELD")]
    answer: Vec<String>,

    /// Also drop a document that shares any N words in a row with an item, templates aside
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    min_run: Option<u32>,

    /// Also drop a document that has a question in other words, with its names, numbers and rare words
    #[arg(long)]
    reworded: bool,

    /// Write to FILE how many items of each benchmark were found, and in how many documents; as a table if it is .csv
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,

    #[command(flatten)]
    pub cleaning: CleaningFlags,
    #[command(flatten)]
    pub read: ReadFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Keep the stories that hold no test question, and count the leaks
decontaminate --evals quiz.jsonl --summary leaks.csv new.jsonl > clean.jsonl
# Give each shard back under its own name, and show each leak
decontaminate --evals quiz.jsonl --out-dir clean --dropped leaks.jsonl docs.jsonl new.jsonl && render-diff leaks.jsonl > leaks.html
";
    const WRITES_JSON_LINES: bool = true;

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let files = cli::inputs_or_stdin(&self.files)?;
        let (inputs, input) = ([&files[..], &self.evals].concat(), self.read.input(&files, 0));
        cli::check_inputs(&inputs)?;
        let summary = self.summary.as_deref();
        self.cleaning.run(common, (input, &files), &inputs, ("--summary", summary), &cx, |input, sink| {
            let summary = summary.map(|path| FormatFlags::default().sink(Some(path), &inputs)).transpose()?;
            decontaminate_with_summary(&self.settings(), Vec::new(), input, sink, summary, &cx)
        })
    }
}

impl Args {
    pub fn settings(&self) -> DecontaminateSettings {
        DecontaminateSettings {
            evals: self.evals.clone(),
            questions: self.question.clone(),
            answers: self.answer.clone(),
            min_run: self.min_run.map(|words| words as usize),
            reworded: self.reworded,
            with_docs: self.cleaning.with_docs,
            annotate: self.cleaning.annotate,
        }
    }
}
