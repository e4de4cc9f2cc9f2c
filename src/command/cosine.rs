use crate::cli::{Command, CommonFlags, ComparisonFlags};
use crate::compare::MAX_BITS;
use crate::error::Result;
use crate::job::{self, CompareSettings, Context};

/// Compare documents by the cosine of their hashed bit vectors
///
/// Each feature of a document sets one bit, and "bit_cosine" is popcount(a & b) / sqrt(popcount(a)
/// × popcount(b)). The features are the record's "ngrams", else its "tokens", else its case-folded
/// words.
///
/// Two or more operands are each one document. One operand, or standard input, is read as records:
/// pairs get the field added, and documents are compared all against all. That takes time for every
/// pair, but memory only for each document: about 8 bytes a set bit, and with --with-docs the record.
#[derive(Debug, clap::Parser)]
#[command(name = "cosine")]
pub(crate) struct Args {
    /// Bits in a vector; ten for each distinct feature is ample [default: 8192, more for long texts, or as the fingerprints have]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_BITS)))]
    bits: Option<u32>,

    /// Write each document's "id" and "fingerprint", to compare later, and no pairs
    #[arg(long, conflicts_with_all = ["threshold", "best", "with_docs", "value", "format"])]
    emit: bool,

    #[command(flatten)]
    flags: ComparisonFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# How alike are the words of two files?
cosine --value essays/essay-1.txt essays/essay-2.txt
# Find each document's two nearest neighbours, by stems
normalise docs.jsonl | cosine -k 2
# Get a second opinion on the pairs that query finds
query docs.jsonl new.jsonl --with-docs | cosine --format csv
# Keep fingerprints, and compare them without the texts
cosine --emit docs.jsonl > prints.jsonl
cosine -m 0.5 prints.jsonl
";
    const WRITES_JSON_LINES: bool = true;

    fn is_reformatted(&self) -> bool {
        self.flags.is_reformatted()
    }

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let input = self.flags.input(&cx)?;
        match self.emit {
            true => job::compare::fingerprints(self.bits, input, self.flags.output(common)?, &cx),
            false => job::compare(
                CompareSettings { bits: self.bits, ..self.flags.settings() },
                input,
                self.flags.sink(common)?,
                &cx,
            ),
        }
    }
}
