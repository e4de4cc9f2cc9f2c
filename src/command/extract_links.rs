use url::Url;

use crate::cli::{Command, CommonFlags, OutputContent, SourceFlags};
use crate::error::Result;
use crate::job::Context;
use crate::job::links::{LinkSettings, extract_links};

/// List the links of web pages
///
/// Writes {"page","url","text"} for each distinct http(s) target of a page's "a" and "area"
/// elements, in page order, resolved as a browser would and without the fragment. No link is
/// followed. A page that cannot be read is named and the others are still listed; then the run
/// fails, unless --skip-bad is given.
#[derive(Debug, clap::Parser)]
#[command(name = "extract-links")]
pub(crate) struct Args {
    #[command(flatten)]
    sources: SourceFlags,

    /// The address of a saved page, against which its relative links are resolved
    #[arg(long, value_name = "URL", value_parser = parse_base)]
    base: Option<Url>,

    /// List the distinct hosts that a page links to, as {"page","host"}
    #[arg(long)]
    sites: bool,

    /// Print bare lines; with --sites, each host once for all pages
    #[arg(long)]
    plain: bool,

    /// Go on past pages that cannot be read, and count them
    #[arg(long)]
    skip_bad: bool,
}

impl Command for Args {
    const EXAMPLES: &str = "
# The sites that a page links to
extract-links --sites --plain https://example.org/
# The links of a saved page
extract-links --base https://example.org/news/ saved.html
# Fetch the stories on a front page
extract-links https://example.org/ | ingest --main-text --urls - > stories.jsonl
";
    const WRITES_JSON_LINES: bool = true;

    fn is_reformatted(&self) -> bool {
        self.plain
    }

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let pages = self.sources.list()?;
        let output = common
            .output_for(if self.plain { OutputContent::Lines } else { OutputContent::Records }, &pages.files())?;
        let settings = LinkSettings { base: self.base, sites: self.sites, plain: self.plain, skip_bad: self.skip_bad };
        extract_links(&settings, pages, output, &cx)
    }
}

fn parse_base(address: &str) -> Result<Url, &'static str> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("expected an address such as https://example.org/news/")
}
