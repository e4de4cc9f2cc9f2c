use std::io::IsTerminal;

use clap::{ColorChoice, ValueEnum};

use crate::cli::{AlignFlags, Command, CommonFlags, ReadFlags};
use crate::error::Result;
use crate::job::{self, Context, ReportSettings};
use crate::report::{self, TextStyle};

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
    #[arg(long, value_enum, default_value_t = ReportFormat::Html)]
    format: ReportFormat,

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
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum ReportFormat {
    Html,
    Text,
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

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let (input, paths) = self.alignment.input(&self.read, &cx)?;
        let text_style = (self.format == ReportFormat::Text)
            .then(|| TextStyle { colour: self.colours(common), context: self.context });
        let alignment = self.alignment.settings(&self.read);
        let settings = ReportSettings { title: self.title, limit: self.limit, alignment, text_style };
        job::report(settings, input, common.output(&paths)?, &cx)
    }
}

impl Args {
    fn colours(&self, common: &CommonFlags) -> bool {
        let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        match self.color {
            ColorChoice::Auto => !refused && common.output.is_none() && std::io::stdout().is_terminal(),
            choice => choice == ColorChoice::Always,
        }
    }
}
