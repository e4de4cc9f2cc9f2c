use crate::cli::{Command, CommonFlags, ComparisonFlags};
use crate::compare::Compressor;
use crate::error::Result;
use crate::job::{self, CompareSettings, Comparison, Context};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum CompressorFlag {
    /// zlib where the two texts together fit its window, and otherwise zstd
    Auto,
    /// Level 6, with a window of 32,506 bytes
    Zlib,
    /// With long-distance matching, and a window of 1 GiB
    Zstd,
    /// Preset 6, with a window of 64 MiB; the slowest and the most thorough
    Xz,
}

/// Compare documents by how well they compress together
///
/// "ncd", the normalised compression distance, is (C(xy) − min(C(x), C(y))) / max(C(x), C(y)), where
/// C is the compressed size: near 0 for copies and near 1 for unrelated texts. A pair's "score" is
/// 1 − ncd, and at least 0.
///
/// Two or more operands are each one document. One operand, or standard input, is read as records:
/// pairs get "ncd" and "compressor" added, and documents are compared all against all, with one
/// compressor. That compresses every pair, and holds every text in memory.
#[derive(Debug, clap::Parser)]
#[command(name = "ncd")]
pub(crate) struct Args {
    /// The compressor; distances from different ones do not compare
    #[arg(short, long, value_enum, value_name = "NAME", default_value_t = CompressorFlag::Auto)]
    compressor: CompressorFlag,

    /// Compare the operands' text, as ingest reads it, and not their bytes
    #[arg(long)]
    text: bool,

    #[command(flatten)]
    flags: ComparisonFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# How far apart are two files?
ncd --value essays/essay-1.txt essays/essay-2.txt
# The same for the text of two web pages
ncd --text https://example.org/ https://example.net/
# Find each document's nearest neighbour
ncd -k 1 docs.jsonl
# Get a second opinion on the pairs that query finds
query docs.jsonl new.jsonl --with-docs | ncd --format csv
";
    const WRITES_JSON_LINES: bool = true;

    fn is_reformatted(&self) -> bool {
        self.flags.is_reformatted()
    }

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let compressor = match self.compressor {
            CompressorFlag::Auto => None,
            CompressorFlag::Zlib => Some(Compressor::Zlib),
            CompressorFlag::Zstd => Some(Compressor::Zstd),
            CompressorFlag::Xz => Some(Compressor::Xz),
        };
        let (flags, limit) = (&self.flags, self.flags.read.options(0).max_record);
        let settings = CompareSettings { comparison: Comparison::Ncd, compressor, ..flags.settings() };
        match if self.text { None } else { flags.whole_files(&cx)? } {
            Some(files) => job::compare::compare_bytes(&settings, &files, limit, flags.sink(common)?, &cx),
            None => job::compare(settings, flags.input(&cx)?, flags.sink(common)?, &cx),
        }
    }
}
