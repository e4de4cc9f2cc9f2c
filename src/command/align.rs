use super::shared::alignment::{AlignFlags, Input, recipe_of, score_of};
use super::shared::pairs::read_pairs;
use crate::align::{self, Aligner, Passage};
use crate::cli::{Command, CommonFlags, FormatFlags, ReadFlags};
use crate::error::Result;
use crate::jsonl::{Object, ObjectWriter};
use crate::record::{Pair, write_document};
use crate::source;

const ADDED: [&str; 3] = ["query_coverage", "match_coverage", "passages"];

/// Add to each pair the passages that its two texts share
///
/// Finds passages that were copied, edited, reordered or summarised, and adds them as "passages",
/// with "query_coverage" and "match_coverage": each text's share of characters inside them. Offsets
/// count code points in the untouched text, end exclusive. Every pair comes out, in order.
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
    #[command(flatten)]
    common: CommonFlags,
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

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        let input = self.alignment.input()?;
        let output = self.common.output(&self.alignment.paths(&input))?;
        let mut output = self.format.apply(output, &["query", "match", "score", ADDED[0], ADDED[1]]);
        let options = self.alignment.options(&self.read)?;
        match input {
            Input::Texts(operands) => output.write(&self.pair_of(&operands, &options)?)?,
            Input::Pairs(files) => {
                let work = |aligner: &mut Aligner, object: &Object, pair: &Pair, out: &mut Vec<u8>| {
                    let texts = [pair.query.text(), pair.matched.text()];
                    let texts = [&*texts[0], &*texts[1]];
                    let passages = aligner.align(texts, recipe_of(pair)?)?;
                    end_pair(ObjectWriter::new(out).copy(object, &ADDED), &passages, align::coverage(&passages, texts));
                    Ok([false; 2])
                };
                let (pairs, init) = (self.read.records(&files)?, || Aligner::new(&options));
                read_pairs(pairs, (&self.read, &self.common), init, work, |lines| output.write(&lines))?;
            }
        }
        output.finish()
    }
}

impl Args {
    fn pair_of(&self, operands: &[String; 2], options: &align::Options) -> Result<Vec<u8>> {
        let read = |operand| source::operand_document(operand, self.read.options().max_record);
        let documents = [read(&operands[0])?, read(&operands[1])?];
        let texts = documents.each_ref().map(|document| &*document.text);
        let passages = Aligner::new(options).align(texts, None)?;
        let coverage = align::coverage(&passages, texts);
        let mut line = Vec::new();
        let mut pair = ObjectWriter::new(&mut line);
        pair.value("query", &documents[0].id).value("match", &documents[1].id).value("score", &score_of(coverage));
        for (field, document) in ["query_doc", "match_doc"].into_iter().zip(&documents).filter(|_| self.with_docs) {
            write_document(pair.field(field), &document.id, document.title.as_deref(), &document.text);
        }
        end_pair(&mut pair, &passages, coverage);
        Ok(line)
    }
}

fn end_pair(pair: &mut ObjectWriter, passages: &[Passage], coverage: [f64; 2]) {
    pair.value(ADDED[0], &coverage[0]).value(ADDED[1], &coverage[1]).value(ADDED[2], passages).end_line();
}
