//! Where a page's links lead.

use std::collections::HashMap;

use ego_tree::NodeRef;
use scraper::Node;
use url::{ParseError, Url};

use super::blocks::{PageLayout, join};
use super::tree::{Scripts, elements, parse};
use crate::analysis::one_line;
use crate::error::{Error, Result};

/// A long base times many links is far more than the page itself.
const MAX_LINK_BYTES: usize = 64 << 20;

pub(crate) struct Hyperlink {
    pub(crate) url: Url,
    pub(crate) text: String,
}

#[derive(Default)]
pub(crate) struct Links {
    /// Each http(s) target once, in page order.
    pub(crate) targets: Vec<Hyperlink>,
    /// Relative links that could not be resolved because the page has no address.
    pub(crate) unresolved: usize,
}

/// Resolves the links of a page that was found at `address`.
pub(crate) fn links(markup: &str, address: Option<&Url>) -> Result<Links> {
    let page = parse(markup, Scripts::Off)?;
    let resolve = |base: Option<&Url>, href: &str| Url::options().base_url(base).parse(href);
    let base_element = elements(&page, &["base"])
        .into_iter()
        .find_map(|(_, base)| base.attr("href"))
        .and_then(|href| resolve(address, href).ok())
        .filter(|base| !matches!(base.scheme(), "data" | "javascript"));
    let base = base_element.as_ref().or(address);

    let mut links = Links::default();
    let mut positions = HashMap::new();
    let mut total = 0;
    for (node, element) in elements(&page, &["a", "area"]) {
        // By local name, so that SVG's `xlink:href` counts.
        let Some((_, href)) = element.attrs().find(|(name, _)| *name == "href") else { continue };
        match resolve(base, href) {
            Ok(mut url) if matches!(url.scheme(), "http" | "https") => {
                url.set_fragment(None);
                total += url.as_str().len();
                if total > MAX_LINK_BYTES {
                    return Err(Error::new(format!("its links add up to more than {} MiB", MAX_LINK_BYTES >> 20)));
                }
                let position = *positions.entry(url.clone()).or_insert_with(|| {
                    links.targets.push(Hyperlink { url, text: String::new() });
                    links.targets.len() - 1
                });
                // A picture and a headline often share a target, and the picture comes first.
                let text = &mut links.targets[position].text;
                if text.is_empty() {
                    *text = label(node);
                }
            }
            Err(ParseError::RelativeUrlWithoutBase) => links.unresolved += 1,
            _ => {}
        }
    }
    Ok(links)
}

/// A link's words or, where it has none, the `alt` text of its picture or area.
fn label(link: NodeRef<'_, Node>) -> String {
    let words = one_line(&join(&PageLayout::of(link, Scripts::Off).blocks));
    let alternative = || link.descendants().find_map(|node| node.value().as_element()?.attr("alt"));
    if words.is_empty() { one_line(alternative().unwrap_or_default()) } else { words }
}
