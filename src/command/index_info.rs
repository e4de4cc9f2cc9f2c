use std::path::PathBuf;

use crate::cli::{self, Command, CommonFlags};
use crate::error::Result;
use crate::job::inspect::{InspectSettings, inspect};
use crate::job::{AnalysisSettings, Context};

/// Describe an index, verify it, or write its documents back out
///
/// Prints one JSON object: the numbers of documents, distinct n-grams, postings (n-grams counted
/// once for each document), words, bytes and segments, the format version and the recipe. That takes
/// the same time for an index of any size; --verify, --top and --docs read all of it. Appends add
/// segments, and without --verify an n-gram counts once for each segment that has it.
#[derive(Debug, clap::Parser)]
#[command(name = "index-info")]
pub(crate) struct Args {
    /// The index [default: standard input]
    #[arg(value_name = "INDEX")]
    index: Option<PathBuf>,

    /// Check every byte, and that the parts agree
    #[arg(long)]
    verify: bool,

    /// List the N n-grams that the most documents have, to spot boilerplate
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Write the stored records as JSON lines, in place of the figures
    #[arg(long, conflicts_with = "top")]
    docs: bool,

    /// The stop list that the index was built with, which --top needs
    #[arg(long, value_name = "FILE")]
    stopwords: Option<PathBuf>,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Check an index and see its most widespread n-grams
index-build -o docs.idx docs.jsonl && index-info --verify --top 5 docs.idx
# Index the same documents with another n
index-info --docs docs.idx | index-build -n 5 -o five.idx
";
    const WRITES_JSON_LINES: bool = true;

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let mut inputs = cli::inputs_or_stdin(self.index.as_slice())?;
        inputs.extend(self.stopwords.clone());
        let analysis = AnalysisSettings { stopwords: self.stopwords, ..AnalysisSettings::default() };
        let settings = InspectSettings { verify: self.verify, top: self.top, docs: self.docs, analysis };
        inspect(&settings, &inputs[0], common.output(&inputs)?, &cx)
    }
}
