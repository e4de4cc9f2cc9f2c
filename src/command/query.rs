use std::path::PathBuf;

use clap::value_parser;

use crate::cli::{
    self, AnalysisFlags, BoilerplateFlags, Command, CommonFlags, FilterFlags, FormatFlags, MeasureFlag, MemoryFlags,
    ReadFlags, ShapeFlags,
};
use crate::error::Result;
use crate::job::{self, Context, SearchSettings};

/// Find every indexed document that a text shares enough n-grams with
///
/// Writes a pair for each match that scores at least the threshold: none missed, none extra.
/// Queries come in input order, and their matches by falling score, then in index order. Raw
/// documents are analysed by the index's recipe.
///
/// Queries are streamed against the mapped index, in flat memory. Indexing on the fly and --self
/// stay near --memory.
#[derive(Debug, clap::Parser)]
#[command(name = "query")]
pub(crate) struct Args {
    /// An index, or documents to index on the fly; - is standard input
    #[arg(value_name = "INDEX")]
    index: PathBuf,

    /// The queries: JSON lines at any stage, or files and folders that ingest reads [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Take TEXT for the one query, in place of files
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["files", "each_other"])]
    text: Option<String>,

    /// Compare the indexed documents with each other
    ///
    /// Without -k, jaccard and cosine give each pair once, with the earlier document as the query.
    #[arg(long = "self")]
    each_other: bool,

    /// The lowest score to report, from 0 to 1
    #[arg(short = 'm', long, value_name = "SCORE", default_value_t = 0.4, value_parser = cli::parse_threshold)]
    threshold: f64,

    /// How to score a pair, over distinct n-grams
    #[arg(long, value_enum, default_value = "containment")]
    measure: MeasureFlag,

    /// Give each query only its best N matches
    #[arg(short = 'k', long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    best: Option<u32>,

    /// Report only pairs that share at least N n-grams
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_shared: u32,

    /// Put both original records in each pair, as align and render-diff need
    #[arg(long)]
    with_docs: bool,

    /// Search this index too, as if they were merged
    #[arg(long, value_name = "INDEX")]
    also: Vec<PathBuf>,

    #[command(flatten)]
    filter: FilterFlags,
    #[command(flatten)]
    boilerplate: BoilerplateFlags,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    pub analysis: AnalysisFlags,
    #[command(flatten)]
    pub read: ReadFlags,
    #[command(flatten)]
    pub memory: MemoryFlags,
    #[command(flatten)]
    format: FormatFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Show which releases the news took its text from
index-build docs.jsonl > docs.idx && query docs.idx --with-docs < new.jsonl | render-diff > report.html
# List the near-duplicates within one collection, as a table
query --self --measure jaccard -m 0.5 --format csv docs.jsonl
# Give each story its best match from another publisher, with no index file
query --self docs.jsonl --also new.jsonl -k 1 --different publisher
";
    const WRITES_JSON_LINES: bool = true;

    fn is_reformatted(&self) -> bool {
        self.format.is_table(None)
    }

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let indexes: Vec<_> = [&self.index].into_iter().chain(&self.also).cloned().collect();
        let files = cli::query_files(&self.index, &self.files, self.each_other || self.text.is_some())?;
        let inputs = self.analysis.with_inputs(&[&indexes[..], &files, &self.boilerplate.ignore].concat());
        cli::check_inputs(&inputs)?;
        let (sink, min_words) = (self.format.sink(common.output.as_deref(), &inputs)?, self.analysis.min_words);
        let (collection, queries) =
            (self.read.input(&indexes, min_words), self.read.queries(&files, self.text.clone(), min_words));
        job::search(self.settings()?, collection, queries, sink, &self.memory.apply(cx)?)
    }
}

impl Args {
    pub fn settings(&self) -> Result<SearchSettings> {
        Ok(SearchSettings {
            analysis: self.analysis.settings(&self.shape),
            measure: self.measure.0,
            threshold: self.threshold,
            best: self.best.map(|best| best as usize),
            with_docs: self.with_docs,
            ignore: self.read.ignored(&self.boilerplate.ignore),
            max_df: self.boilerplate.max_df,
            min_shared: self.min_shared,
            conditions: self.filter.filter(&["ngrams"])?,
        })
    }
}
