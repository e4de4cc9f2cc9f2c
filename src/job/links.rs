//! Lists the links of web pages.

use std::collections::HashSet;

use url::Url;

use super::{Context, Output};
use crate::context::count;
use crate::error::Result;
use crate::io::source::{PageLinks, SourceList};
use crate::jsonl::ObjectWriter;

pub(crate) struct LinkSettings {
    /// The address of a saved page.
    pub base: Option<Url>,
    /// Lists distinct hosts in place of links.
    pub sites: bool,
    /// Writes bare lines in place of JSON.
    pub plain: bool,
    pub skip_bad: bool,
}

pub(crate) fn extract_links(settings: &LinkSettings, pages: SourceList, output: Output, cx: &Context) -> Result<()> {
    let (mut hosts, mut unresolved) = (HashSet::new(), 0);
    let outcome = pages.read_links(settings.base.as_ref(), settings.skip_bad, cx, &mut |page| {
        unresolved += page.links.unresolved as u64;
        output.write(&lines(settings, &page, &mut hosts))
    });
    if unresolved > 0 {
        cx.warn(format_args!("left out {}; give the page's address with --base", count(unresolved, "relative link")));
    }
    outcome.and_then(|()| output.finish())
}

/// `hosts` holds those that have been listed.
fn lines(&LinkSettings { sites, plain, .. }: &LinkSettings, page: &PageLinks, hosts: &mut HashSet<String>) -> Vec<u8> {
    if !plain {
        hosts.clear();
    }
    let mut lines = Vec::new();
    for link in &page.links.targets {
        let target = if sites { link.url.host_str().unwrap_or_default() } else { link.url.as_str() };
        if sites && !hosts.insert(target.to_owned()) {
            continue;
        }
        if plain {
            lines.extend(target.bytes().chain([b'\n']));
            continue;
        }
        let mut line = ObjectWriter::new(&mut lines);
        match line.serialize("page", &page.page) {
            line if sites => line.serialize("host", target).end_line(),
            line => line.serialize("url", target).serialize("text", &link.text).end_line(),
        }
    }
    lines
}
