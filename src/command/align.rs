use crate::cli::{AlignFlags, Command, CommonFlags, FormatFlags, ReadFlags};
use crate::error::Result;
use crate::job::{self, AlignSettings, Context};

/// Add to each pair the passages that its two texts share
///
/// Finds passages that were copied, edited, reordered or summarised, and adds them as "passages",
/// with "query_coverage" and "match_coverage": each text's share of characters inside those that
/// are verbatim or edited. Offsets count code points in the untouched text, end exclusive. Every pair
/// comes out, in order.
///
/// Time grows in step with the length of the texts. Memory is about 20 times the largest pair, for
/// each thread.
#[derive(Debug, clap::Parser)]
#[command(name = "align")]
pub(crate) struct Args {
    #[command(flatten)]
    alignment: AlignFlags,
    /// With two texts, add them to the pair as "query_doc" and "match_doc"
    #[arg(long)]
    with_docs: bool,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    format: FormatFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Find the passages that two files share
align essays/essay-2.txt essays/essay-1.txt
# Find which parts of which press releases the news took
query docs.jsonl --with-docs new.jsonl | align > passages.jsonl
# List only the scores and coverages, for a spreadsheet
query docs.jsonl --with-docs new.jsonl | align --format csv
";
    const WRITES_JSON_LINES: bool = true;

    fn is_reformatted(&self) -> bool {
        self.format.is_table(None)
    }

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let (input, paths) = self.alignment.input(&self.read, &cx)?;
        job::align(self.settings(), input, self.format.sink(common.output.as_deref(), &paths)?, &cx)
    }
}

impl Args {
    pub fn settings(&self) -> AlignSettings {
        AlignSettings { with_docs: self.with_docs, ..self.alignment.settings(&self.read) }
    }
}
