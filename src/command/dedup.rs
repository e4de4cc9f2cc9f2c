use std::path::{Path, PathBuf};

use crate::cli::{
    self, AnalysisFlags, BoilerplateFlags, Command, CommonFlags, FormatFlags, MeasureFlag, MemoryFlags, ReadFlags,
    ShapeFlags,
};
use crate::error::{Error, Result};
use crate::job::{self, Context, DedupSettings, Keep};
use crate::sink::{DocumentWriter, PairWriter};
use crate::sys;

/// Drop the documents that repeat one already kept
///
/// Goes through the documents in --keep order, and drops one exactly when, as the query, it meets
/// the threshold against one that is kept: similarity never chains. The kept lines come out in
/// input order, byte for byte. Memory stays near --memory.
///
/// With --against, it drops what matches an index instead, in one pass and in flat memory.
#[derive(Debug, clap::Parser)]
#[command(name = "dedup")]
pub(crate) struct Args {
    /// JSON lines at any stage, or files and folders that ingest reads [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The lowest score that makes a duplicate, from 0 to 1
    #[arg(short = 'm', long, value_name = "SCORE", default_value_t = 0.8, value_parser = cli::parse_threshold)]
    threshold: f64,

    /// How to score a pair, over distinct n-grams; reverse needs --against
    #[arg(long, value_enum, default_value = "jaccard")]
    measure: MeasureFlag,

    /// Count only pairs that share at least N n-grams
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_shared: u32,

    /// Which of several copies to keep
    #[arg(long, value_name = "RULE", value_enum, default_value = "first", conflicts_with = "against")]
    keep: KeepFlag,

    /// Write a pair to FILE for each dropped document (query) and its best kept match
    #[arg(long, value_name = "FILE")]
    dropped: Option<PathBuf>,

    /// Put both original records in each pair of --dropped, as align and render-diff need
    #[arg(long, requires = "dropped")]
    with_docs: bool,

    /// Drop nothing; add "cluster", the kept document's position, and "duplicate_of", its id or null
    #[arg(long)]
    annotate: bool,

    /// Drop what matches this index, or file of documents, instead; may be repeated
    #[arg(long, value_name = "INDEX")]
    against: Vec<PathBuf>,

    #[command(flatten)]
    boilerplate: BoilerplateFlags,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    analysis: AnalysisFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    memory: MemoryFlags,
    #[command(flatten)]
    format: FormatFlags,
}

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
enum KeepFlag {
    /// The first in the input
    First,
    /// The one with the most characters of text, and of those the first
    Longest,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Remove near-duplicates, with a reason for each
dedup -m 0.8 --dropped why.jsonl docs.jsonl > clean.jsonl
# Remove the pages that contain half or more of any test item
dedup --against docs.jsonl --measure reverse -m 0.5 new.jsonl > safe.jsonl
";
    const WRITES_JSON_LINES: bool = true;

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let (files, min_words) = (cli::inputs_or_stdin(&self.files)?, self.analysis.min_words);
        let inputs = self.analysis.with_inputs(&[&files[..], &self.against, &self.boilerplate.ignore].concat());
        cli::check_inputs(&inputs)?;
        let sink = DocumentWriter {
            output: common.output(&inputs)?,
            annotate: self.annotate,
            reasons: self.dropped.as_ref().map(|path| self.open_reasons(path, common, &inputs)).transpose()?,
        };
        let settings = DedupSettings {
            analysis: self.analysis.settings(&self.shape),
            measure: self.measure.0,
            threshold: self.threshold,
            keep: if self.keep == KeepFlag::First { Keep::First } else { Keep::Longest },
            against: self.read.optional_input(&self.against, min_words),
            ignore: self.read.optional_input(&self.boilerplate.ignore, 0),
            max_df: self.boilerplate.max_df,
            min_shared: self.min_shared,
            with_docs: self.with_docs,
            annotate: self.annotate,
        };
        job::dedup(settings, self.read.input(&files, min_words), sink, &self.memory.apply(cx)?)
    }
}

impl Args {
    fn open_reasons(&self, path: &Path, common: &CommonFlags, inputs: &[PathBuf]) -> Result<PairWriter<'static>> {
        if sys::same_output(path, common.output.as_deref().unwrap_or("-".as_ref())) {
            return Err(Error::usage("--dropped and the output are the same file; name two"));
        }
        Ok(self.format.sink(cli::open_output(Some(path), inputs)?))
    }
}
