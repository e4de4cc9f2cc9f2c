use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::shared::sources::{Tally, files_of, with_read_flags};
use crate::cli::{self, AnalysisFlags, Command, CommonFlags, MemoryFlags, ReadFlags, ShapeFlags};
use crate::error::{Error, Result};
use crate::index::{BuildOptions, Builder, OnDuplicate};
use crate::jsonl::{Object, ReadOptions, Records};
use crate::record::{DocumentOptions, Documents, FieldChoice, Method, Pair};
use crate::report::{self, Report};
use crate::search::{Boilerplate, Corpus, Finder, Measure, PairOptions, Pairs, Scoring, Selection};
use crate::source::{self, Options, Reader, Source};
use crate::sys::{self, Budget};
use crate::{align, progress};

/// Report which articles of one collection draw on those of another
///
/// Indexes the first collection, queries it with the second, and writes an HTML report. The score
/// is the share of an article's n-grams that are found in its match. A collection is a steno
/// database, which is only read, or anything else that ingest reads; -s applies to both. An article
/// is not matched with itself: with one that has the same id, and the same file or URL.
#[derive(Debug, clap::Parser)]
#[command(name = "steno-similar", mut_arg("min_words", |flag| flag.default_value("100")))]
pub(crate) struct Args {
    /// The collection to index: the possible sources
    #[arg(value_name = "DBFILE1")]
    indexed: PathBuf,

    /// The collection to look up: the possible copies
    #[arg(value_name = "DBFILE2")]
    queries: PathBuf,

    /// The lowest score to report, from 0 to 1
    #[arg(short = 'm', long, value_name = "SCORE", default_value_t = 0.4, value_parser = cli::parse_threshold)]
    threshold: f64,

    /// Show the N pairs with the highest scores; 0 shows all
    #[arg(long, value_name = "N", default_value_t = report::DEFAULT_LIMIT)]
    limit: usize,

    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    analysis: AnalysisFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    memory: MemoryFlags,
    #[command(flatten)]
    common: CommonFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Report the stories that took half their text from a release
steno-similar -m 0.5 -s 20 -v docs.jsonl new.jsonl > report.html
# Compare a collection with itself
steno-similar -s 20 essays/ essays/ > essays.html
";
    const WRITES_JSON_LINES: bool = false;

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        let [indexed, queries] =
            [&self.indexed, &self.queries].map(|operand| source::expand(std::slice::from_ref(operand)));
        let mut output =
            self.common.output(&self.analysis.with_inputs(&[files_of(&indexed), files_of(&queries)].concat()))?;
        let (budget, method) = (self.memory.budget()?, self.analysis.method(&self.shape, None, "this run")?);
        let is_one_collection =
            self.indexed == self.queries || same_file::is_same_file(&self.indexed, &self.queries).unwrap_or(false);
        let indexed = self.copy(&self.indexed, indexed, &budget)?;
        let queries = if is_one_collection { None } else { Some(self.copy(&self.queries, queries, &budget)?) };

        let corpus = self.index(self.documents(&indexed, &self.indexed)?, &method, budget)?;
        let mut report = self.empty_report(&method);
        let mut found = 0;
        self.search(&corpus, self.documents(queries.as_ref().unwrap_or(&indexed), &self.queries)?, &method, |pair| {
            if !self.is_one_article(&pair, is_one_collection) {
                found += 1;
                report.add(pair);
            }
        })?;
        cli::figure(format_args!("found {}", cli::count(found, "pair")));
        if report.left_out() > 0 {
            cli::note(format_args!("the report has the best {} of {found} pairs; --limit 0 shows all", self.limit));
        }
        output.write(report.html(&align::Options::default(), self.common.threads())?.as_bytes())?;
        output.finish()
    }
}

impl Args {
    /// Writes a collection's documents to a temporary file, as `ingest` would.
    fn copy(&self, operand: &Path, sources: Vec<Source>, budget: &Budget) -> Result<File> {
        cli::figure(format_args!("reading {}", sys::display_name(operand)));
        progress::begin("reading", None);
        let (mut file, mut tally) = (budget.temp_file()?, Tally::default());
        let reader = Reader::new(with_read_flags(Options::default(), &self.read));
        reader.collect(sources.into_iter().map(Ok), self.common.threads(), |events| {
            file.write_all(&tally.lines(events)).map_err(|error| Error::io("cannot write a temporary file", error))
        })?;
        tally.finish(self.read.options().skip_bad)?;
        Ok(file)
    }

    /// The documents in a [`copy`](Self::copy), where the flags for reading have done their work.
    fn documents(&self, mut copy: &File, operand: &Path) -> Result<Documents> {
        let input = copy.rewind().and_then(|()| copy.try_clone());
        let input = input.map_err(|error| Error::io("cannot read a temporary file", error))?;
        let options = ReadOptions { skip_bad: false, max_record: usize::MAX };
        let records = Records::from_reader(&sys::display_name(operand), Box::new(input), options);
        Ok(Documents::new(
            records,
            DocumentOptions { min_words: self.analysis.min_words, ..DocumentOptions::default() },
        ))
    }

    fn index(&self, documents: Documents, method: &Method, budget: Budget) -> Result<Corpus> {
        let options = BuildOptions {
            keep_records: true,
            on_duplicate: OnDuplicate::Keep,
            budget,
            threads: self.common.threads(),
        };
        let mut builder = Builder::new(method.clone(), options)?;
        let too_short = builder.add_documents(documents)?.too_short;
        self.report_short(too_short, &self.indexed);
        cli::figure(format_args!("indexed {}", cli::count(builder.documents() as u64, "document")));
        Corpus::new([builder.into_index(&sys::display_name(&self.indexed))?])
    }

    fn search(
        &self,
        corpus: &Corpus,
        queries: Documents,
        method: &Method,
        mut each: impl FnMut(report::Pair) + Send,
    ) -> Result<()> {
        let scoring = Scoring { measure: Measure::Containment, threshold: self.threshold, min_shared: 1 };
        let options =
            PairOptions { corpus, recipe: method.recipe, scoring, selection: Selection::default(), with_docs: true };
        let finder = Finder::new(corpus, scoring, Boilerplate::default())?;
        let tally = finder.pairs(queries, (method, &options), self.common.threads(), |pairs: Pairs| {
            String::from_utf8_lossy(&pairs.lines).lines().try_for_each(|line| read_pair(line, method).map(&mut each))
        })?;
        self.report_short(tally.too_short, &self.queries);
        Ok(())
    }

    fn report_short(&self, documents: u64, operand: &Path) {
        if documents > 0 {
            let (documents, name, words) =
                (cli::count(documents, "document"), sys::display_name(operand), self.analysis.min_words);
            cli::note(format_args!("{name}: dropped {documents} of fewer than {words} words (-s)"));
        }
    }

    fn is_one_article(&self, pair: &report::Pair, is_one_collection: bool) -> bool {
        let [query, matched] = &pair.documents;
        // A file in a folder that the other operand names too has its path for an id on both sides.
        let is_one_file =
            || [&self.indexed, &self.queries].iter().all(|operand| Path::new(&query.id).starts_with(operand));
        let is_one_url = !query.url.is_empty() && query.url == matched.url;
        query.id == matched.id && (is_one_collection || is_one_url || is_one_file())
    }

    fn empty_report(&self, method: &Method) -> Report {
        // The names alone, since a report may be published and a path is private.
        let name = |operand: &Path| operand.file_name().unwrap_or(operand.as_os_str()).display().to_string();
        let mut report = Report::new(self.limit);
        report.setting("Indexed", name(&self.indexed));
        report.setting("Queries", name(&self.queries));
        report.setting("Score", Measure::Containment.name());
        report.setting("Threshold", self.threshold);
        report.setting("Recipe", method.recipe);
        report.setting("Fewest words", self.analysis.min_words);
        report
    }
}

fn read_pair(line: &str, method: &Method) -> Result<report::Pair> {
    let object = Object::parse(line)?;
    let pair = Pair::read(&object, &FieldChoice::default())?;
    let score = object.get("score").and_then(|score| score.json().parse().ok());
    Ok(report::Pair {
        documents: [&pair.query, &pair.matched].map(|side| Arc::new(report::Document::from_side(side))),
        score: score.ok_or_else(|| Error::new("a pair has no score"))?,
        passages: None,
        recipe: Some(method.recipe),
    })
}
