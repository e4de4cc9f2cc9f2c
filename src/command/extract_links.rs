use std::collections::HashSet;

use url::Url;

use super::shared::sources::{SourceFlags, Tally};
use crate::cli::{self, Command, CommonFlags};
use crate::error::Result;
use crate::jsonl::ObjectWriter;
use crate::parallel;
use crate::source::{Event, PageLinks, Reader, Source};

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

    #[command(flatten)]
    common: CommonFlags,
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

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        let run = self.sources.start(&self.common)?;
        let reader = Reader::new(self.sources.options());
        let (mut output, mut tally) = (run.output, Tally::default());
        let (mut hosts, mut unresolved) = (HashSet::new(), 0);
        let read = |source: Source| {
            let page = reader.links(&source, self.base.as_ref()).map_err(Event::Failure)?;
            page.ok_or_else(|| Event::Skipped(source.name()))
        };
        let write = |page: Result<PageLinks, Event>| {
            let Ok(page) = page.map_err(|event| tally.record(event)) else { return Ok(()) };
            tally.count_read();
            unresolved += page.links.unresolved as u64;
            output.write(&self.lines(&page, &mut hosts))
        };
        parallel::ordered_from_stream(run.threads, run.sources, || (), |(), source, emit| emit(read(source?)), write)?;
        if unresolved > 0 {
            cli::warn(format_args!(
                "left out {}; give the page's address with --base",
                cli::count(unresolved, "relative link")
            ));
        }
        tally.finish(self.skip_bad)?;
        output.finish()
    }
}

impl Args {
    /// `hosts` holds those that have been listed.
    fn lines(&self, page: &PageLinks, hosts: &mut HashSet<String>) -> Vec<u8> {
        if !self.plain {
            hosts.clear();
        }
        let mut lines = Vec::new();
        for link in &page.links.targets {
            let target = if self.sites { link.url.host_str().unwrap_or_default() } else { link.url.as_str() };
            if self.sites && !hosts.insert(target.to_owned()) {
                continue;
            }
            if self.plain {
                lines.extend(target.bytes().chain([b'\n']));
            } else if self.sites {
                ObjectWriter::new(&mut lines).value("page", &page.page).value("host", target).end_line();
            } else {
                ObjectWriter::new(&mut lines)
                    .value("page", &page.page)
                    .value("url", target)
                    .value("text", &link.text)
                    .end_line();
            }
        }
        lines
    }
}

fn parse_base(address: &str) -> Result<Url, &'static str> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("expected an address such as https://example.org/news/")
}
