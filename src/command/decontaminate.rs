use std::path::PathBuf;

use crate::cli::{self, CleaningFlags, Command, CommonFlags, ReadFlags};
use crate::error::Result;
use crate::job::Context;
use crate::job::decontaminate::{Evals, decontaminate, summary_writer};

/// Drop the documents that hold an item of a benchmark
///
/// A document goes if it has an item's question nearly whole, in one place, with or without the
/// answer. Case, spacing, punctuation, markup and a few changed words do not matter; other numbers
/// and operators do. A question too short or too common to identify itself needs its choices or its
/// answer beside it. The pairs of --dropped always carry their documents, for render-diff.
///
/// It makes one pass, and memory holds only the benchmarks.
#[derive(Debug, clap::Parser)]
#[command(name = "decontaminate")]
pub(crate) struct Args {
    /// JSON lines, or files and folders that ingest reads [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// A benchmark as JSON lines, Parquet or another table, or a folder of them; may be repeated
    #[arg(long, value_name = "PATH", required = true)]
    evals: Vec<PathBuf>,

    /// The field with an item's question [default: question, prompt, problem, input or text]
    #[arg(long, value_name = "FIELD")]
    question: Option<String>,

    /// The field with its answer [default: answer, canonical_solution or solution]
    #[arg(long, value_name = "FIELD")]
    answer: Option<String>,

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
        let (inputs, mut input) = ([&files[..], &self.evals].concat(), self.read.input(&files, 0));
        cli::check_inputs(&inputs)?;
        let sink = self.cleaning.writer(common, &files, &mut input, &inputs)?;
        let open_summary = |path: &PathBuf| {
            self.cleaning.second_output("--summary", path, common, &inputs).map(|output| summary_writer(path, output))
        };
        let summary = self.summary.as_ref().map(open_summary).transpose()?;
        decontaminate(&self.evals(), input, sink, summary, &cx)
    }
}

impl Args {
    pub fn evals(&self) -> Evals {
        Evals { paths: self.evals.clone(), question: self.question.clone(), answer: self.answer.clone() }
    }
}
