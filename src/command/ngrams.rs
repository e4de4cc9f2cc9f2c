use std::path::PathBuf;

use crate::cli::{self, AnalysisFlags, Command, CommonFlags, ReadFlags, ShapeFlags};
use crate::error::Result;
use crate::jsonl::write_string;
use crate::recipe::Recipe;
use crate::record::{Content, NgramMaker};

/// Replace each document's "tokens" by its "ngrams"
///
/// An n-gram is n tokens joined by one space, or with --chars n characters of the joined tokens.
/// They come in text order, repeats included; a document with fewer than n has one n-gram of them
/// all. Raw documents are normalised first. Memory does not grow with the input.
#[derive(Debug, clap::Parser)]
#[command(name = "ngrams")]
pub(crate) struct Args {
    /// Documents as JSON lines, raw or from normalise [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    analysis: AnalysisFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    common: CommonFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Index documents, stage by stage
normalise -l en docs.jsonl | ngrams -n 3 | index-build > docs.idx
# Use runs of five characters, which survive OCR errors better than words
ngrams -n 5 --chars docs.jsonl | index-build > chars.idx
";
    const WRITES_JSON_LINES: bool = true;

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        let files = cli::inputs_or_stdin(&self.files)?;
        let mut output = self.common.output(&self.analysis.with_inputs(&files))?;
        let mut documents = self.read.documents(&files, self.analysis.min_words)?;
        let method = self.analysis.method(&self.shape, documents.first_recipe()?, "the first record")?;
        let tally = documents.process(
            self.common.threads(),
            || NgramMaker::new(&method),
            |maker, document, out: &mut Vec<u8>| {
                // A user's own features are n-grams already.
                if method.recipe == Recipe::Features {
                    maker.for_each(document, |_| ())?;
                    document.write_original(out);
                    out.push(b'\n');
                    return Ok(());
                }
                let escapes = matches!(document.content, Content::Prepared(_, array) if array.json().contains('\\'));
                document.write_stage(method.recipe, out, |out| {
                    maker.for_each(document, |ngram| {
                        if escapes {
                            write_string(out, &ngram);
                            out.push(b',');
                        } else {
                            out.push(b'"');
                            ngram.append_to(out);
                            out.extend_from_slice(b"\",");
                        }
                    })
                })
            },
            |lines| output.write(&lines),
        )?;
        cli::report_documents(&tally);
        output.finish()
    }
}
