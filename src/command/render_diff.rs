use std::io::IsTerminal;

use clap::{ColorChoice, ValueEnum};

use crate::cli::{AlignFlags, Command, CommonFlags, OutputContent, ReadFlags};
use crate::error::Result;
use crate::job::{self, Context, ReportSettings};
use crate::record::check_date_format;
use crate::report::{self, ShownFields, TextStyle};

/// Show pairs, or reprinted texts, as an HTML report or as word diffs for the terminal
///
/// The report is one file that works offline and prints. It tells how much of each document was
/// copied and from where, and shows each pair side by side and as a word diff. Pairs that come
/// without "passages" are aligned as align would. Given the output of reprints, it shows each
/// text's printings over time.
///
/// Memory holds the figures of all pairs and the texts of --limit pairs, or all the output of reprints.
#[derive(Debug, clap::Parser)]
#[command(name = "render-diff")]
pub(crate) struct Args {
    /// What to write
    #[arg(long, value_enum, default_value_t = ReportFormat::Html)]
    format: ReportFormat,

    /// Hold the texts of only N pairs, those with most shared words; 0 holds all. No figure depends on it
    #[arg(long, value_name = "N", default_value_t = report::DEFAULT_LIMIT)]
    limit: usize,

    /// Write the evidence on one document: its text, and of each match only the excerpts
    #[arg(long, value_name = "ID")]
    only: Option<String>,

    /// The heading of the HTML report
    #[arg(long, value_name = "TEXT", default_value = report::DEFAULT_TITLE)]
    title: String,

    /// In text, show only this many unchanged words around each change [default: all]
    #[arg(long, value_name = "WORDS")]
    context: Option<usize>,

    /// When to colour text; auto does so at a terminal, unless NO_COLOR is set
    #[arg(long, alias = "colour", value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    color: ColorChoice,

    /// The field with a document's title [default: title, headline, subject or name]
    #[arg(long, value_name = "FIELD")]
    title_field: Option<String>,

    /// The field with its date [default: that of --earlier, date, published, published_at, created_at or timestamp]
    #[arg(long, value_name = "FIELD")]
    date_field: Option<String>,

    /// How dates are written, in strftime's terms, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT", value_parser = check_date_format)]
    date_format: Option<String>,

    /// The field with its address [default: url, canonical_url or link]
    #[arg(long, value_name = "FIELD")]
    url_field: Option<String>,

    /// The field with who published or wrote it [default: publisher, pub, source or author]
    #[arg(long, value_name = "FIELD")]
    source_field: Option<String>,

    #[command(flatten)]
    alignment: AlignFlags,
    #[command(flatten)]
    pub read: ReadFlags,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum ReportFormat {
    Html,
    Text,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Report which press releases the news drew on
passages docs.jsonl new.jsonl --with-docs | render-diff > report.html
# List a whole class, and then write the evidence on one essay
passages --self essays --totals --with-docs -o class.jsonl && render-diff class.jsonl -o class.html
render-diff class.jsonl --only essays/essay-2.txt -o essay-2.html
# Compare two files in the terminal
render-diff --format text essays/essay-1.txt essays/essay-2.txt
# Grey out the question that both essays repeat
render-diff --ignore prompt.jsonl essays/essay-1.txt essays/essay-2.txt -o essays.html
";
    const WRITES_JSON_LINES: bool = false;

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let (input, paths) = self.alignment.input(&self.read, &cx)?;
        job::report(self.settings(common), input, common.output_for(OutputContent::Report, &paths)?, &cx)
    }
}

impl Args {
    pub fn settings(&self, common: &CommonFlags) -> ReportSettings {
        let text_style = (self.format == ReportFormat::Text)
            .then(|| TextStyle { colour: self.colours(common), context: self.context });
        let fields = ShownFields {
            title: self.title_field.clone(),
            url: self.url_field.clone(),
            date: self.date_field.clone(),
            source: self.source_field.clone(),
            date_format: self.date_format.clone(),
        };
        let (title, only, alignment) = (self.title.clone(), self.only.clone(), self.alignment.settings(&self.read));
        ReportSettings { title, limit: self.limit, only, alignment, text_style, fields }
    }

    fn colours(&self, common: &CommonFlags) -> bool {
        let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        match self.color {
            ColorChoice::Auto => !refused && common.output.is_none() && std::io::stdout().is_terminal(),
            choice => choice == ColorChoice::Always,
        }
    }
}
