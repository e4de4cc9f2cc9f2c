use std::path::PathBuf;

use crate::cli::{self, AnalysisFlags, Command, CommonFlags, MemoryFlags, OutputContent, ReadFlags, ShapeFlags};
use crate::error::Result;
use crate::io::source::SourceList;
use crate::job::steno::{StenoSettings, steno_similar};
use crate::job::{Context, Input};
use crate::record::check_date_format;
use crate::report;

/// Report which articles of one collection draw on those of another
///
/// Indexes the first collection, queries it with the second, and writes an HTML report. The score
/// is the share of an article's n-grams that are found in its match. A collection is a steno
/// database, which is only read, or anything else that ingest reads; -s applies to both. An article
/// is not matched with itself: with one that has the same id, and the same file or URL.
#[derive(Debug, clap::Parser)]
#[command(name = "steno-similar", mut_arg("min_words", |flag| flag.default_value("100")))]
pub(crate) struct Args {
    /// The collection to index: the possible sources
    #[arg(value_name = "DBFILE1")]
    indexed: PathBuf,

    /// The collection to look up: the possible copies
    #[arg(value_name = "DBFILE2")]
    queries: PathBuf,

    /// The lowest score to report, from 0 to 1
    #[arg(short = 'm', long, value_name = "SCORE", default_value_t = 0.4, value_parser = cli::parse_threshold)]
    threshold: f64,

    /// Hold the texts of only N pairs, those with most shared words; 0 holds all
    #[arg(long, value_name = "N", default_value_t = report::DEFAULT_LIMIT)]
    limit: usize,

    /// How dates are written, in strftime's terms, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT", value_parser = check_date_format)]
    date_format: Option<String>,

    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    analysis: AnalysisFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    memory: MemoryFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Report the stories that took half their text from a release
steno-similar -m 0.5 -s 20 -v docs.jsonl new.jsonl > report.html
# Compare a collection with itself
steno-similar -s 20 essays/ essays/ > essays.html
";
    const WRITES_JSON_LINES: bool = false;

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let operands = [self.indexed, self.queries];
        let lists = operands.each_ref().map(|operand| SourceList::new(std::slice::from_ref(operand)));
        let output = common.output_for(
            OutputContent::Report,
            &self.analysis.with_inputs(&[lists[0].files(), lists[1].files()].concat()),
        )?;
        let inputs = lists.map(|list| Input::sources(list).with_options(self.read.options(self.analysis.min_words)));
        let analysis = self.analysis.settings(&self.shape);
        let settings = StenoSettings {
            analysis,
            threshold: self.threshold,
            limit: self.limit,
            date_format: self.date_format,
            operands,
        };
        steno_similar(&settings, inputs, output, &self.memory.apply(cx)?)
    }
}
