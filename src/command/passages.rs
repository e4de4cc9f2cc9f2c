use std::path::PathBuf;

use clap::value_parser;

use crate::cli::{self, Command, CommonFlags, FilterFlags, FormatFlags, MemoryFlags, ReadFlags, ReuseFlags};
use crate::error::{Error, Result};
use crate::job::{self, Context, PassageSettings};

/// Find the passages that documents share, however small a part of either they are
///
/// Writes a pair for each two documents with a copied passage, as align does; "score" is the query's
/// coverage. Every run of --min-run words that they share lies in a passage, and edited passages
/// are found from much shorter seeds. Queries come in input order, and their matches by falling
/// score. With --format csv or tsv, each passage is a row, with its excerpts.
///
/// With an index, a query costs about the same for a collection of any size, and queries on a pipe
/// are answered as they arrive. Documents are indexed on the fly: memory stays near --memory, and
/// the rest goes to temporary files.
#[derive(Debug, clap::Parser)]
#[command(name = "passages")]
pub(crate) struct Args {
    /// An index, or documents to index on the fly; - is standard input
    #[arg(value_name = "COLLECTION")]
    collection: PathBuf,

    /// The queries: JSON lines, or files and folders that ingest reads [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Take TEXT for the one query, in place of files
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["files", "each_other"])]
    text: Option<String>,

    /// Compare the collection's documents with each other
    ///
    /// Without -k and --totals, each two come once, unless --skip-quoted makes the two ways round
    /// differ. The query is the later by --earlier, or else the first in the input, unless only the
    /// other reaches -m.
    #[arg(long = "self")]
    each_other: bool,

    /// The lowest coverage of the query to report, from 0 to 1
    #[arg(short = 'm', long, value_name = "SCORE", default_value_t = 0.0, value_parser = cli::parse_threshold)]
    threshold: f64,

    /// Give each query only its best N matches
    #[arg(short = 'k', long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    best: Option<u32>,

    /// Drop passages whose own score is lower; a verbatim one scores 1
    #[arg(long, value_name = "SCORE", default_value_t = 0.0, value_parser = cli::parse_threshold)]
    min_score: f64,

    /// Drop passages whose rarity is lower, such as stock phrases
    ///
    /// A passage's "rarity" says how unlikely its shared words are by chance, in bits. A word that is one in a
    /// thousand of the collection adds 10 bits.
    #[arg(long, value_name = "BITS", default_value_t = 0)]
    min_rarity: u32,

    /// Pair text that more than N documents have with only N of them; 0 lifts the limit
    ///
    /// The N documents are the earliest by --earlier, and otherwise the first in the collection. A passage
    /// of such widespread text has "sources", the number of documents that have the text.
    #[arg(long, value_name = "N", default_value_t = PassageSettings::default().max_sources)]
    max_sources: usize,

    /// Also give the pairs that have only a summary, and no copied passage
    #[arg(long)]
    summaries: bool,

    /// Leave out the query's quotations, block quotations and lists of references
    #[arg(long)]
    skip_quoted: bool,

    /// Add each passage's two texts, as "query_text" and "match_text", and their lines and pages
    ///
    /// "query_line" and "match_line" count from 1 at the start of the text. A text with form feeds,
    /// such as that of a PDF, also gives "query_page" or "match_page".
    #[arg(long)]
    excerpts: bool,

    /// Put both original records in each pair, as render-diff needs
    #[arg(long)]
    with_docs: bool,

    /// Write one record for every query: how much of it was copied, and how much from each source
    ///
    /// With --with-docs, each record carries its query and its pairs, so that a report lists the
    /// documents that share nothing too.
    #[arg(long, conflicts_with = "excerpts")]
    totals: bool,

    /// Search these documents, or this index, too; with --self they are only sources
    #[arg(long, value_name = "COLLECTION")]
    also: Vec<PathBuf>,

    #[command(flatten)]
    reuse: ReuseFlags,
    #[command(flatten)]
    filter: FilterFlags,
    #[command(flatten)]
    pub read: ReadFlags,
    #[command(flatten)]
    pub memory: MemoryFlags,
    #[command(flatten)]
    format: FormatFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Show what the news took from which press releases
passages docs.jsonl new.jsonl --with-docs | render-diff > report.html
# Ask an index where one sentence came from
index-build -o docs.idx docs.jsonl && passages docs.idx --excerpts --text \"$(head -n 3 essays/essay-1.txt)\"
# List the passages for a spreadsheet, a row each
passages docs.jsonl new.jsonl --min-run 8 --fields title --format csv
# Tell how much of each essay is in the others or in known sources, the question aside
passages --self essays --also docs.jsonl --ignore prompt.jsonl --totals
";
    const WRITES_JSON_LINES: bool = true;

    fn is_reformatted(&self) -> bool {
        self.format.is_table(None)
    }

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let collection: Vec<_> = [&self.collection].into_iter().chain(&self.also).cloned().collect();
        if let Some(file) = self.files.first().filter(|_| self.each_other) {
            return Err(Error::usage(format!(
                "--self takes one collection. If {0} holds sources, write --also {0}; to check it too, put both in one \
                 folder, or write: ingest {1} {0} | passages --self -",
                file.display(),
                self.collection.display()
            )));
        }
        let files = cli::query_files(&self.collection, &self.files, self.each_other || self.text.is_some())?;
        let inputs = [&collection[..], &files, &self.reuse.ignore].concat();
        cli::check_inputs(&inputs)?;
        let (settings, sink) = (self.settings(common)?, self.format.sink(common.output.as_deref(), &inputs)?);
        let (collection, queries) = (self.read.input(&collection, 0), self.read.queries(&files, self.text.clone(), 0));
        job::passages(settings, collection, queries, sink, &self.memory.apply(cx)?)
    }
}

impl Args {
    pub fn settings(&self, common: &CommonFlags) -> Result<PassageSettings> {
        let Self { threshold, min_score, summaries, with_docs, excerpts, totals, skip_quoted, max_sources, .. } = *self;
        let mut taken = vec!["coverage", "ignored"];
        if self.format.is_table(common.output.as_deref()) {
            taken.extend(["text", "start", "end"]);
            taken.extend(if totals { &[][..] } else { &["line", "page"] });
        }
        let conditions = self.filter.filter(&taken)?;
        let (reuse, best) = (self.reuse.settings(&self.read), self.best.map(|best| best as usize));
        Ok(PassageSettings {
            reuse,
            max_sources,
            threshold,
            min_score,
            min_rarity: self.min_rarity.into(),
            best,
            summaries,
            skip_quoted,
            with_docs,
            excerpts,
            totals,
            conditions,
        })
    }
}
