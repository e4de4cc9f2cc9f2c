use std::path::PathBuf;

use crate::cli::{self, AnalysisFlags, Command, CommonFlags, ReadFlags};
use crate::error::{Error, Result};
use crate::recipe::{Analysis, Recipe};
use crate::record::Content;
use crate::text::Analyser;

/// Add each document's words, folded and stemmed, as "tokens"
///
/// Applies NFKC and case folding, splits the text into words, removes stop words and stems the
/// rest. Every other field passes through untouched. Memory does not grow with the input.
#[derive(Debug, clap::Parser)]
#[command(name = "normalise")]
pub(crate) struct Args {
    /// Documents as JSON lines [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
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
# See what becomes of a Russian text
echo '{\"text\":\"Ёжики и ежи\"}' | normalise -l ru
";
    const WRITES_JSON_LINES: bool = true;

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        let files = cli::inputs_or_stdin(&self.files)?;
        let mut output = self.common.output(&self.analysis.with_inputs(&files))?;
        let (wishes, stop_list) = self.analysis.wishes(Default::default())?;
        let analysis = wishes.analysis(Analysis::default());
        let logs = Default::default();
        let tally = self.read.documents(&files, self.analysis.min_words)?.process(
            self.common.threads(),
            || (Analyser::new(analysis, stop_list.as_ref(), &logs), String::new()),
            |(analyser, buffer), document, out: &mut Vec<u8>| {
                let analyser = analyser.as_mut().map_err(|error| error.clone())?;
                if let Content::Prepared(Recipe::Features, _) = document.content {
                    return Err(Error::bad_record(
                        "the record has \"ngrams\" and no text: give it straight to index-build",
                    ));
                }
                document.write_stage(Recipe::Tokens(analysis), out, |out| {
                    // Letters, digits, marks and apostrophes need no escapes.
                    analyser.tokens(document.spaced_text(buffer), |token| {
                        out.push(b'"');
                        token.append_to(out);
                        out.extend_from_slice(b"\",");
                    });
                    Ok(())
                })
            },
            |lines| output.write(&lines),
        )?;
        cli::report_documents(&tally);
        output.finish()
    }
}
