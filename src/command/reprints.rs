use std::path::PathBuf;

use clap::value_parser;

use crate::cli::{self, Command, CommonFlags, FormatFlags, MemoryFlags, ReadFlags, ReuseFlags};
use crate::error::Result;
use crate::job::{self, Context, ReprintSettings};

/// Group the passages of one collection into texts that were printed more than once
///
/// Writes a document for each appearance of such a text: the original's other fields, and "id",
/// "start", "end", "text" (that slice), "cluster" and "size". Clusters are numbered from 1, the
/// largest first. A page that holds two reprinted texts is in two clusters.
///
/// Time grows in step with the number of copies. Memory stays near --memory, and the rest goes to
/// temporary files.
#[derive(Debug, clap::Parser)]
#[command(name = "reprints")]
pub(crate) struct Args {
    /// JSON lines, files and folders that ingest reads, or indexes with their records [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Write only the texts with this many appearances
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(2..))]
    min_size: u32,

    #[command(flatten)]
    reuse: ReuseFlags,
    #[command(flatten)]
    pub read: ReadFlags,
    #[command(flatten)]
    pub memory: MemoryFlags,
    #[command(flatten)]
    format: FormatFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# List every appearance of a text that was printed twice or more
reprints docs.jsonl new.jsonl > reprints.jsonl
# List them for a spreadsheet, a row each
reprints docs.jsonl new.jsonl --format csv
# Show the reprinted texts of scanned pages
reprints --ocr docs.jsonl new.jsonl | render-diff > reprints.html
";
    const WRITES_JSON_LINES: bool = true;

    fn is_reformatted(&self) -> bool {
        self.format.is_table(None)
    }

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let files = cli::inputs_or_stdin(&self.files)?;
        let inputs = [&files[..], &self.reuse.ignore].concat();
        cli::check_inputs(&inputs)?;
        let output = self.format.records(common.output.as_deref(), &inputs)?;
        job::reprints(self.settings(), self.read.input(&files, 0), output, &self.memory.apply(cx)?)
    }
}

impl Args {
    pub fn settings(&self) -> ReprintSettings {
        ReprintSettings { reuse: self.reuse.settings(&self.read), min_size: self.min_size as usize }
    }
}
