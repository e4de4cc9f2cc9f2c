use std::path::PathBuf;

use clap::value_parser;

use crate::cli::{
    self, AnalysisFlags, BoilerplateFlags, Command, CommonFlags, FormatFlags, Loader, MeasureFlag, MemoryFlags,
    ReadFlags, ShapeFlags,
};
use crate::error::{Error, Result};
use crate::index::{BuildOptions, OnDuplicate, Postings};
use crate::record::Method;
use crate::search::{Corpus, Finder, Overlaps, PAIR_COLUMNS, PairOptions, Pairs, Scoring, Selection, self_join};
use crate::sys::{self, Budget};

/// Find every indexed document that a text shares enough n-grams with
///
/// Writes a pair for each match that scores at least the threshold: none missed, none extra.
/// Queries come in input order, and their matches by falling score, then in index order. Raw
/// documents are analysed by the index's recipe.
///
/// Queries are streamed against the mapped index, in flat memory. Indexing on the fly and --self
/// stay near --memory.
#[derive(Debug, clap::Parser)]
#[command(name = "query")]
pub(crate) struct Args {
    /// An index, or documents to index on the fly; - is standard input
    #[arg(value_name = "INDEX")]
    index: PathBuf,

    /// The queries: documents as JSON lines, at any stage [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Compare the indexed documents with each other
    ///
    /// Without -k, jaccard and cosine give each pair once, with the earlier document as the query.
    #[arg(long = "self")]
    each_other: bool,

    /// The lowest score to report, from 0 to 1
    #[arg(short = 'm', long, value_name = "SCORE", default_value_t = 0.4, value_parser = cli::parse_threshold)]
    threshold: f64,

    /// How to score a pair, over distinct n-grams
    #[arg(long, value_enum, default_value = "containment")]
    measure: MeasureFlag,

    /// Give each query only its best N matches
    #[arg(short = 'k', long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    best: Option<u32>,

    /// Report only pairs that share at least N n-grams
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_shared: u32,

    /// Put both original records in each pair, as align and render-diff need
    #[arg(long)]
    with_docs: bool,

    /// Search this index too, as if they were merged
    #[arg(long, value_name = "INDEX")]
    also: Vec<PathBuf>,

    /// Skip pairs whose two ids are the same
    #[arg(long)]
    skip_same_id: bool,

    /// Skip pairs that agree on this field, such as the publisher
    #[arg(long, value_name = "FIELD")]
    different: Vec<String>,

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

impl Command for Args {
    const EXAMPLES: &str = "
# Show which releases the news took its text from
index-build docs.jsonl > docs.idx && query docs.idx --with-docs < new.jsonl | render-diff > report.html
# List the near-duplicates within one collection, as a table
query --self --measure jaccard -m 0.5 --format csv docs.jsonl
# Give each story its best match from another publisher, with no index file
query --self docs.jsonl --also new.jsonl -k 1 --different publisher
";
    const WRITES_JSON_LINES: bool = true;

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        let indexes: Vec<_> = [&self.index].into_iter().chain(&self.also).cloned().collect();
        let files = self.query_files()?;
        let inputs = self.analysis.with_inputs(&[&indexes[..], &files, &self.boilerplate.ignore].concat());
        cli::check_inputs(&inputs)?;
        let mut output = self.format.apply(self.common.output(&inputs)?, &PAIR_COLUMNS);
        let budget = self.memory.budget()?;
        let (corpus, method, postings) = self.load(&indexes, &budget)?;
        let options = self.pair_options(&corpus, &method)?;
        let boilerplate = self.boilerplate.read(&self.read, &method, corpus.documents())?;
        cli::warn_of_short_items(&corpus, self.measure.0);

        let (mut note, mut written) = (self.boilerplate.note(), 0);
        let mut had_field = vec![false; self.different.len()];
        let sink = |pairs: Pairs| {
            if pairs.boilerplate {
                note.give();
            }
            written += pairs.count;
            had_field.iter_mut().zip(&pairs.had_field).for_each(|(ever, had)| *ever |= had);
            output.write(&pairs.lines)
        };
        if self.each_other {
            let threads = budget.threads(self.common.threads());
            let from_indexes = || corpus.postings(budget.share(2), |hash| boilerplate.ignored.contains(&hash));
            let postings = postings.map_or_else(from_indexes, Ok)?;
            let overlaps = Overlaps::new(postings, corpus.sizes()?, &boilerplate, &budget, threads)?;
            self_join(&overlaps, &options, (&budget, threads), sink)?;
        } else {
            let finder = Finder::new(&corpus, options.scoring, boilerplate)?;
            let queries = self.read.documents(&files, self.analysis.min_words)?;
            cli::report_documents(&finder.pairs(queries, (&method, &options), self.common.threads(), sink)?);
        }
        for (field, _) in self.different.iter().zip(had_field).filter(|(_, had)| written > 0 && !had) {
            cli::warn(format_args!("--different {field} skipped nothing: no query with a match has that field"));
        }
        cli::figure(format_args!("wrote {}", cli::count(written, "pair")));
        output.finish()
    }
}

impl Args {
    fn query_files(&self) -> Result<Vec<PathBuf>> {
        match (self.each_other, self.files.first()) {
            (true, None) => Ok(Vec::new()),
            (true, Some(file)) => Err(Error::usage(format!(
                "--self takes no queries; to compare {0} too, write --also {0}",
                file.display()
            ))),
            (false, None) if sys::is_standard(&self.index) => {
                Err(Error::usage("no queries: name a file of them after -, or add --self to compare the input with itself"))
            }
            (false, _) => cli::inputs_or_stdin(&self.files).map_err(|_| {
                Error::usage("no queries: name a file, pipe one in, or add --self to compare the indexed documents with each other")
            }),
        }
    }

    /// What is searched. Documents that are only compared with each other skip the dictionary,
    /// and their postings come back apart.
    fn load(&self, paths: &[PathBuf], budget: &Budget) -> Result<(Corpus, Method, Option<Postings>)> {
        let options = BuildOptions {
            keep_records: self.with_docs || !self.different.is_empty(),
            on_duplicate: OnDuplicate::Keep,
            budget: budget.clone(),
            threads: self.common.threads(),
        };
        let loader = Loader { read: &self.read, analysis: &self.analysis, shape: &self.shape, options };
        if self.each_other && paths.len() == 1 {
            let (index, method, postings) = loader.index_or_postings(&paths[0])?;
            return Ok((Corpus::new([index])?, method, postings));
        }
        let (indexes, method) = loader.indexes(paths)?;
        Ok((Corpus::new(indexes)?, method, None))
    }

    fn pair_options<'a>(&self, corpus: &'a Corpus, method: &Method) -> Result<PairOptions<'a>> {
        for (needed, flag) in [(self.with_docs, "--with-docs"), (!self.different.is_empty(), "--different")] {
            corpus.parts().filter(|_| needed).try_for_each(|(_, index)| index.need_records(flag))?;
        }
        Ok(PairOptions {
            corpus,
            recipe: method.recipe,
            scoring: Scoring { measure: self.measure.0, threshold: self.threshold, min_shared: self.min_shared },
            selection: Selection {
                top: self.best.map(|best| best as usize),
                skip_same_id: self.skip_same_id,
                different: self.different.clone(),
            },
            with_docs: self.with_docs,
        })
    }
}
