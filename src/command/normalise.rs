use std::path::PathBuf;

use crate::cli::{self, AnalysisFlags, Command, CommonFlags, ReadFlags, ShapeFlags};
use crate::error::Result;
use crate::job::{Context, stages};

/// Add each document's words, folded and stemmed, as "tokens"
///
/// Applies NFKC and case folding, splits the text into words, removes stop words and stems the
/// rest. Every other field passes through untouched. Memory does not grow with the input.
#[derive(Debug, clap::Parser)]
#[command(name = "normalise")]
pub(crate) struct Args {
    /// Documents as JSON lines [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    analysis: AnalysisFlags,
    #[command(flatten)]
    read: ReadFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Index documents, stage by stage
normalise -l en docs.jsonl | ngrams -n 3 | index-build > docs.idx
# See what becomes of a Russian text
echo '{\"text\":\"Ёжики и ежи\"}' | normalise -l ru
";
    const WRITES_JSON_LINES: bool = true;

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let files = cli::inputs_or_stdin(&self.files)?;
        let output = common.output(&self.analysis.with_inputs(&files))?;
        let input = self.read.input(&files, self.analysis.min_words);
        stages::normalise(&self.analysis.settings(&ShapeFlags::default()), input, output, &cx)
    }
}
