use std::path::PathBuf;

use crate::cli::{self, AnalysisFlags, Command, CommonFlags, ReadFlags, ShapeFlags};
use crate::error::Result;
use crate::job::{Context, stages};

/// Replace each document's "tokens" by its "ngrams"
///
/// An n-gram is n tokens joined by one space, or with --chars n characters of the joined tokens.
/// They come in text order, repeats included; a document with fewer than n has one n-gram of them
/// all. Raw documents are normalised first. Memory does not grow with the input.
#[derive(Debug, clap::Parser)]
#[command(name = "ngrams")]
pub(crate) struct Args {
    /// Documents as JSON lines, raw or from normalise [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    analysis: AnalysisFlags,
    #[command(flatten)]
    read: ReadFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Index documents, stage by stage
normalise -l en docs.jsonl | ngrams -n 3 | index-build > docs.idx
# Use runs of five characters, which survive OCR errors better than words
ngrams -n 5 --chars docs.jsonl | index-build > chars.idx
";
    const WRITES_JSON_LINES: bool = true;

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let files = cli::inputs_or_stdin(&self.files)?;
        let output = common.output(&self.analysis.with_inputs(&files))?;
        let input = self.read.input(&files, self.analysis.min_words);
        stages::ngrams(&self.analysis.settings(&self.shape), input, output, &cx)
    }
}
