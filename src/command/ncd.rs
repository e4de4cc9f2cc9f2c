use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::shared::comparison::{ComparisonFlags, Input, Measured};
use crate::cli::{self, Command, CommonFlags, Output};
use crate::compare::{self, Compressor, Entry, Meter};
use crate::error::{Error, Result};
use crate::jsonl::Records;
use crate::recipe::Recipe;
use crate::record::Content;
use crate::source;

const MEASURE: &str = "ncd";

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Choice {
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
    #[arg(short, long, value_enum, value_name = "NAME", default_value_t = Choice::Auto)]
    compressor: Choice,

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

    fn common(&self) -> &CommonFlags {
        &self.flags.common
    }

    fn run(self) -> Result<()> {
        let (input, mut output) = self.flags.open(&[MEASURE, "compressor"])?;
        match input {
            Input::Pairs(pairs) => self.annotate(pairs, &mut output)?,
            Input::Documents(records) => self.compare_all(self.read_records(records)?, &mut output)?,
            Input::Operands(operands) => self.compare_all(self.read_operands(&operands)?, &mut output)?,
        }
        output.finish()
    }
}

impl Args {
    /// The compressor for two texts of `together` bytes.
    fn choose(&self, together: usize) -> Result<Compressor> {
        let wanted = match self.compressor {
            Choice::Auto => None,
            Choice::Zlib => Some(Compressor::Zlib),
            Choice::Zstd => Some(Compressor::Zstd),
            Choice::Xz => Some(Compressor::Xz),
        };
        Compressor::choose(wanted, together)
    }

    fn read_operands(&self, operands: &[String]) -> Result<Vec<(Entry, Vec<u8>)>> {
        let with_docs = self.flags.with_docs;
        if !self.text {
            // Files that are too large are refused unread.
            self.choose(compare::longest_pair(operands.iter().filter_map(|operand| file_size(operand))))?;
        }
        let read = |operand: &String| {
            if self.text {
                let source::Document { id, text, title, .. } = self.flags.operand_document(operand)?;
                return Ok((Entry::of_operand(&id, with_docs.then_some(&text), title.as_deref()), text.into_bytes()));
            }
            let bytes = self.flags.operand_bytes(operand)?;
            let not_text = |_| Error::new("--with-docs needs text, but this is not UTF-8; add --text").context(operand);
            let text = with_docs.then(|| str::from_utf8(&bytes)).transpose().map_err(not_text)?;
            Ok((Entry::of_operand(operand, text, None), bytes))
        };
        operands.iter().map(read).collect()
    }

    fn read_records(&self, records: Records) -> Result<Vec<(Entry, Vec<u8>)>> {
        let mut documents = Vec::new();
        let tally = self.flags.read.as_documents(records, 0).process(
            self.flags.common.threads(),
            String::new,
            |buffer, document, batch: &mut Vec<_>| {
                let has_text = document.record.object.find(&document.fields().text).is_some();
                if !has_text && matches!(document.content, Content::Prepared(Recipe::Features, _)) {
                    return Err(Error::bad_record("the record has \"ngrams\" and no text: compare it with cosine"));
                }
                let entry = Entry::of_document(document, self.flags.with_docs);
                batch.push((entry, document.text(buffer).as_bytes().to_vec()));
                Ok(())
            },
            |batch| {
                documents.extend(batch);
                Ok(())
            },
        )?;
        cli::report_documents(&tally);
        Ok(documents)
    }

    fn compare_all(&self, documents: Vec<(Entry, Vec<u8>)>, output: &mut Output) -> Result<()> {
        let (entries, texts): (Vec<_>, Vec<_>) = documents.into_iter().unzip();
        let (flags, together) = (&self.flags, compare::longest_pair(texts.iter().map(Vec::len)));
        let compressor = self.choose(together)?;
        if together > compressor.window() {
            warn_of_window();
        }
        cli::figure(format_args!("comparing {} texts with {}", texts.len(), compressor.name()));
        let listing = flags.listing(entries, flags.report(MEASURE, Some(compressor.name())), None);
        compare::all_distances(&texts, compressor, flags.selection(), flags.common.threads(), |query, matches| {
            let mut lines = Vec::new();
            listing.write(query, matches, &mut lines, &mut |full: Vec<u8>| output.write(&full))?;
            output.write(&lines)
        })
    }

    fn annotate(&self, pairs: Records, output: &mut Output) -> Result<()> {
        let warned = AtomicBool::new(false);
        self.flags.annotate(pairs, output, Meter::default, |meter, pair| {
            let (x, y) = (pair.query.text(), pair.matched.text());
            let compressor = self.choose(x.len() + y.len())?;
            if x.len() + y.len() > compressor.window() && !warned.swap(true, Relaxed) {
                warn_of_window();
            }
            Ok(Measured {
                value: meter.distance(compressor, x.as_bytes(), y.as_bytes())?,
                report: self.flags.report(MEASURE, Some(compressor.name())),
                substitutes: [false; 2],
            })
        })
    }
}

fn warn_of_window() {
    cli::warn(
        "two texts together are past zlib's window of 32,506 bytes, so even copies can seem unrelated; \
         leave -c out to get a compressor that sees both",
    );
}

/// The size of an operand that is a regular file.
fn file_size(operand: &str) -> Option<usize> {
    let file = crate::sys::metadata(operand.as_ref()).ok().filter(|file| file.is_file() && operand != "-")?;
    Some(file.len().try_into().unwrap_or(usize::MAX))
}
