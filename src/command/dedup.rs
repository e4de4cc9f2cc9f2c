use std::path::{Path, PathBuf};

use self::verdicts::{Verdicts, Writing};
use crate::cli::{
    self, AnalysisFlags, BoilerplateFlags, Command, CommonFlags, FormatFlags, Loader, MeasureFlag, MemoryFlags, Output,
    ReadFlags, ShapeFlags,
};
use crate::error::{Error, Kind, Result};
use crate::index::{BuildOptions, OnDuplicate, RecordReader};
use crate::recipe::Recipe;
use crate::record::{NgramMaker, Tally};
use crate::search::{Corpus, Finder, Hit, Measure, Overlaps, PAIR_COLUMNS, PairSide, Scoring, drop_duplicates};
use crate::sys;

mod collection;
mod verdicts;

/// Drop the documents that repeat one already kept
///
/// Goes through the documents in --keep order, and drops one exactly when, as the query, it meets
/// the threshold against one that is kept: similarity never chains. The kept lines come out in
/// input order, byte for byte. Memory stays near --memory.
///
/// With --against, it drops what matches an index instead, in one pass and in flat memory.
#[derive(Debug, clap::Parser)]
#[command(name = "dedup")]
pub(crate) struct Args {
    /// Documents as JSON lines, at any stage [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The lowest score that makes a duplicate, from 0 to 1
    #[arg(short = 'm', long, value_name = "SCORE", default_value_t = 0.8, value_parser = cli::parse_threshold)]
    threshold: f64,

    /// How to score a pair, over distinct n-grams; reverse needs --against
    #[arg(long, value_enum, default_value = "jaccard")]
    measure: MeasureFlag,

    /// Count only pairs that share at least N n-grams
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_shared: u32,

    /// Which of several copies to keep
    #[arg(long, value_name = "RULE", value_enum, default_value = "first", conflicts_with = "against")]
    keep: Keep,

    /// Write a pair to FILE for each dropped document (query) and its best kept match
    #[arg(long, value_name = "FILE")]
    dropped: Option<PathBuf>,

    /// Put both original records in each pair of --dropped, as align and render-diff need
    #[arg(long, requires = "dropped")]
    with_docs: bool,

    /// Drop nothing; add "cluster", the kept document's position, and "duplicate_of", its id or null
    #[arg(long)]
    annotate: bool,

    /// Drop what matches this index, or file of documents, instead; may be repeated
    #[arg(long, value_name = "INDEX")]
    against: Vec<PathBuf>,

    #[command(flatten)]
    boilerplate: BoilerplateFlags,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    analysis: AnalysisFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    memory: MemoryFlags,
    #[command(flatten)]
    format: FormatFlags,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
enum Keep {
    /// The first in the input
    First,
    /// The one with the most characters of text, and of those the first
    Longest,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Remove near-duplicates, with a reason for each
dedup -m 0.8 --dropped why.jsonl docs.jsonl > clean.jsonl
# Remove the pages that contain half or more of any test item
dedup --against docs.jsonl --measure reverse -m 0.5 new.jsonl > safe.jsonl
";
    const WRITES_JSON_LINES: bool = true;
    const FORMATS_SIDE_FILE: bool = true;

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        if self.measure.0 == Measure::Reverse && self.against.is_empty() {
            return Err(Error::usage(
                "--measure reverse needs --against; to drop what is inside a kept document, use containment",
            ));
        }
        let files = cli::inputs_or_stdin(&self.files)?;
        let inputs = self.analysis.with_inputs(&[&files[..], &self.against, &self.boilerplate.ignore].concat());
        cli::check_inputs(&inputs)?;
        let mut output = self.common.output(&inputs)?;
        let mut reasons = self.dropped.as_ref().map(|path| self.open_reasons(path, &inputs)).transpose()?;

        let (mut kept, mut dropped) = (0, 0);
        let sink = |lines: &[u8], verdicts: &Verdicts| {
            (kept, dropped) = (kept + verdicts.kept, dropped + verdicts.dropped);
            let Some(reasons) = &mut reasons else { return output.write(lines) };
            // With a second output to finish, a closed pipe is no longer a harmless early end.
            output.write(lines).and_then(|()| reasons.write(&verdicts.reasons)).map_err(|error| match error.kind() {
                Kind::ClosedPipe => error.with_kind(Kind::Failure).context("--dropped is unfinished"),
                _ => error,
            })
        };
        let tally = if self.against.is_empty() {
            self.among_themselves(&files, sink)
        } else {
            self.against_indexes(&files, sink)
        }?;
        reasons.map_or(Ok(()), Output::finish)?;
        output.finish()?;
        cli::report_documents(&tally);
        let (read, fate) = (tally.records.read, if self.annotate { "marked" } else { "dropped" });
        cli::note(format_args!("read {read} = kept {kept} + {fate} {dropped} + skipped {}", read - kept - dropped));
        Ok(())
    }
}

impl Args {
    fn open_reasons(&self, path: &Path, inputs: &[PathBuf]) -> Result<Output> {
        if sys::same_output(path, self.common.output.as_deref().unwrap_or("-".as_ref())) {
            return Err(Error::usage("--dropped and the output are the same file; name two"));
        }
        Ok(self.format.apply(Output::open(Some(path), inputs)?, &PAIR_COLUMNS))
    }

    fn writing(&self, recipe: Recipe) -> Writing {
        let scoring = Scoring { measure: self.measure.0, threshold: self.threshold, min_shared: self.min_shared };
        Writing { recipe, scoring, annotate: self.annotate, reasons: self.dropped.is_some(), with_docs: self.with_docs }
    }

    fn among_themselves(
        &self,
        files: &[PathBuf],
        mut sink: impl FnMut(&[u8], &Verdicts) -> Result<()>,
    ) -> Result<Tally> {
        let budget = self.memory.budget()?;
        let threads = budget.threads(self.common.threads());
        let (records, file) = collection::open(files, self.read.options())?;
        let mut documents = self.read.as_documents(records, self.analysis.min_words);
        let method = self.analysis.method(&self.shape, documents.first_recipe()?, "the first record")?;
        let writing = self.writing(method.recipe);
        let gathered = collection::gather((documents, file), &method, (self.keep, &writing), (&budget, threads))?;
        let boilerplate = self.boilerplate.read(&self.read, &method, gathered.sizes.len())?;
        let overlaps = Overlaps::new(gathered.postings, gathered.sizes, &boilerplate, &budget, threads)?;
        let dropped = drop_duplicates(&overlaps, gathered.order.into_iter(), &writing.scoring, (&budget, threads))?;
        drop(overlaps);
        gathered.collection.write(&dropped, (&writing, &self.read.fields()), &mut sink)?;
        Ok(gathered.tally)
    }

    fn against_indexes(
        &self,
        files: &[PathBuf],
        mut sink: impl FnMut(&[u8], &Verdicts) -> Result<()> + Send,
    ) -> Result<Tally> {
        let (budget, threads) = (self.memory.budget()?, self.common.threads());
        let options = BuildOptions { keep_records: self.with_docs, on_duplicate: OnDuplicate::Keep, budget, threads };
        let loader = Loader { read: &self.read, analysis: &self.analysis, shape: &self.shape, options };
        let (indexes, method) = loader.indexes(&self.against)?;
        indexes.iter().filter(|_| self.with_docs).try_for_each(|index| index.need_records("--with-docs"))?;
        let (corpus, writing) = (Corpus::new(indexes)?, self.writing(method.recipe));
        cli::warn_of_short_items(&corpus, self.measure.0);
        let finder =
            Finder::new(&corpus, writing.scoring, self.boilerplate.read(&self.read, &method, corpus.documents())?)?;
        self.read.documents(files, self.analysis.min_words)?.process(
            threads,
            || (NgramMaker::new(&method), finder.searcher(), RecordReader::default()),
            |(maker, searcher, reader), document, verdicts: &mut Verdicts| {
                writing.check(document)?;
                let Some(hit) = searcher.search(document, maker)?.hits.iter().copied().min_by(Hit::best_first) else {
                    verdicts.keep(document, &writing);
                    return Ok(());
                };
                let (index, doc) = corpus.locate(hit.doc);
                let record = if self.with_docs { reader.get(index, doc)? } else { &[] };
                let matched = PairSide { id: index.id(doc)?, record, fields: index.fields(doc)? };
                verdicts.drop(document, (matched, None), &hit, &writing);
                Ok(())
            },
            |verdicts| sink(&verdicts.lines, &verdicts),
        )
    }
}
