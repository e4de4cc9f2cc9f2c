use std::io::IsTerminal;
use std::sync::Arc;

use clap::{ColorChoice, ValueEnum};

use super::shared::alignment::{AlignFlags, Input, recipe_of, score_of};
use super::shared::pairs::read_pairs;
use crate::align::{self, Aligner, Passage};
use crate::cli::{self, Command, CommonFlags, ReadFlags};
use crate::error::{Error, Result};
use crate::jsonl::Object;
use crate::recipe::Recipe;
use crate::record::{Pair, PairSettings};
use crate::report::{self, Document, Report, Style};
use crate::source;

/// Show pairs as an HTML report, or as word diffs for the terminal
///
/// The report is one file that works offline and prints. It lists the pairs, and shows each one's
/// original texts side by side with their shared passages, and as a word diff. Pairs that come
/// without "passages" are aligned as align would.
///
/// Memory holds the documents of at most twice --limit pairs, and the report.
#[derive(Debug, clap::Parser)]
#[command(name = "render-diff")]
pub(crate) struct Args {
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Html)]
    format: Format,

    /// Show the N pairs with the highest scores; 0 shows all
    #[arg(long, value_name = "N", default_value_t = report::DEFAULT_LIMIT)]
    limit: usize,

    /// The heading of the HTML report
    #[arg(long, value_name = "TEXT", default_value = report::DEFAULT_TITLE)]
    title: String,

    /// In text, show only this many unchanged words around each change [default: all]
    #[arg(long, value_name = "WORDS")]
    context: Option<usize>,

    /// When to colour text; auto does so at a terminal, unless NO_COLOR is set
    #[arg(long, alias = "colour", value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    color: ColorChoice,

    #[command(flatten)]
    alignment: AlignFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Html,
    Text,
}

/// A pair as it was read, with what it says about its score.
struct Entry {
    pair: report::Pair,
    settings: PairSettings,
    had_score: bool,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Report which press releases the news drew on
query docs.jsonl --with-docs new.jsonl | render-diff > report.html
# Compare two files in the terminal
render-diff --format text essays/essay-1.txt essays/essay-2.txt
# Grey out the question that both essays repeat
render-diff --ignore prompt.jsonl essays/essay-1.txt essays/essay-2.txt -o essays.html
";
    const WRITES_JSON_LINES: bool = false;

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        let input = self.alignment.input()?;
        let mut output = self.common.output(&self.alignment.paths(&input))?;
        let options = self.alignment.options(&self.read)?;
        let report = self.gather(input, &options)?;
        let (left_out, threads) = (report.left_out(), self.common.threads());
        match self.format {
            Format::Html => output.write(report.html(&options, threads)?.as_bytes())?,
            Format::Text => {
                let style = Style { colour: self.colours(), context: self.context };
                report.text(style, &options, threads, |text| output.write(text.as_bytes()))?;
            }
        }
        if left_out > 0 {
            let pairs = cli::count(left_out as u64, "pair");
            cli::note(format_args!("left out {pairs} beyond the best {}; --limit 0 shows all", self.limit));
        }
        output.finish()
    }
}

impl Args {
    fn gather(&self, input: Input, options: &align::Options) -> Result<Report> {
        let mut report = Report::new(self.limit);
        report.title.clone_from(&self.title);
        match input {
            Input::Texts(operands) => {
                let documents = [operand(&operands[0], &self.read)?, operand(&operands[1], &self.read)?];
                Entry::new(documents, None, None, None, &mut Aligner::new(options))?.add_to(&mut report);
            }
            Input::Pairs(files) => {
                let work = |aligner: &mut Aligner, object: &Object, pair: &Pair, entries: &mut Vec<Entry>| {
                    entries.push(Entry::read(object, pair, aligner)?);
                    Ok([false; 2])
                };
                read_pairs(
                    self.read.records(&files)?,
                    (&self.read, &self.common),
                    || Aligner::new(options),
                    work,
                    |entries| {
                        entries.into_iter().for_each(|entry| entry.add_to(&mut report));
                        Ok(())
                    },
                )?;
            }
        }
        let AlignFlags { language, min_chars, ignore, .. } = &self.alignment;
        language.iter().for_each(|language| report.setting("Language", language.code()));
        min_chars.iter().for_each(|chars| report.setting("Shortest passage", cli::count(*chars as u64, "character")));
        // The name alone, since a report may be published and a path is private.
        ignore.iter().filter_map(|path| path.file_name()).for_each(|name| report.setting("Ignored", name.display()));
        Ok(report)
    }

    fn colours(&self) -> bool {
        let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        match self.color {
            ColorChoice::Auto => !refused && self.common.output.is_none() && std::io::stdout().is_terminal(),
            choice => choice == ColorChoice::Always,
        }
    }
}

fn operand(operand: &str, read: &ReadFlags) -> Result<Document> {
    let source::Document { id, text, title, .. } = source::operand_document(operand, read.options().max_record)?;
    Ok(Document { id, text, title: title.unwrap_or_default(), ..Document::default() })
}

impl Entry {
    fn read(object: &Object, pair: &Pair, aligner: &mut Aligner) -> Result<Self> {
        let documents = [&pair.query, &pair.matched].map(Document::from_side);
        let given = |name| object.get(name).filter(|value| !value.is_null());
        let score = given("score").map(|score| {
            let number = score.json().parse().ok().filter(|number: &f64| number.is_finite());
            number.ok_or_else(|| Error::bad_record(format!("\"score\" is {}, not a finite number", score.describe())))
        });
        let passages = given("passages").map(|passages| read_passages(passages.json(), &documents));
        let entry = Self::new(documents, score.transpose()?, passages.transpose()?, recipe_of(pair)?, aligner)?;
        Ok(Self { settings: pair.settings.clone(), ..entry })
    }

    fn new(
        documents: [Document; 2],
        score: Option<f64>,
        passages: Option<Vec<Passage>>,
        recipe: Option<Recipe>,
        aligner: &mut Aligner,
    ) -> Result<Self> {
        let mut pair = report::Pair { documents: documents.map(Arc::new), score: 0.0, passages, recipe };
        pair.score = match score {
            Some(score) => score,
            None => {
                let texts = pair.documents.each_ref().map(|document| &*document.text);
                let passages = pair.passages.take().map_or_else(|| aligner.align(texts, recipe), Ok)?;
                score_of(align::coverage(pair.passages.insert(passages), texts))
            }
        };
        Ok(Self { pair, settings: PairSettings::default(), had_score: score.is_some() })
    }

    fn add_to(self, report: &mut Report) {
        let PairSettings { recipe, measure, threshold, .. } = self.settings;
        let measure = if self.had_score { measure } else { Some("the greater of the two coverages".into()) };
        let settings =
            [("Score", measure), ("Threshold", threshold.map(|least| least.to_string())), ("Recipe", recipe)];
        for (name, value) in settings {
            value.into_iter().for_each(|value| report.setting(name, value));
        }
        report.add(self.pair);
    }
}

fn read_passages(json: &str, documents: &[Document; 2]) -> Result<Vec<Passage>> {
    let passages: Vec<Passage> = serde_json::from_str(json)
        .map_err(|_| Error::bad_record("\"passages\" is not as align writes it; run align again, or remove it"))?;
    for (side, name) in ["query", "match"].into_iter().enumerate() {
        let length = documents[side].text.chars().count();
        let mut ranges = passages.iter().map(|passage| passage.ranges()[side].clone());
        if let Some(range) = ranges.find(|range| range.start > range.end || range.end > length) {
            return Err(Error::bad_record(format!(
                "the passage from {} to {} does not lie in the {name}'s text of {}; run align again",
                range.start,
                range.end,
                cli::count(length as u64, "character")
            )));
        }
    }
    Ok(passages)
}
