//! Web pages: the tree a browser would build, and the title, text and links in it.

mod blocks;
mod furniture;
mod links;
mod main_text;

use std::time::{Duration, Instant};

use ego_tree::NodeRef;
use ego_tree::iter::Edge;
use html5ever::tendril::TendrilSink;
use html5ever::{ParseOpts, ns};
use scraper::node::Element;
use scraper::{Html, HtmlTreeSink, Node};

use self::blocks::PageLayout;
pub(crate) use self::links::{Links, links};
use crate::error::{Error, Result};

/// The parser's time for a tag grows with the depth it is at.
const MAX_DEPTH: usize = 2_000;
const MAX_NODES: usize = 2_000_000;
/// Catches what is slow without being deep or large, such as a tag with a million attributes.
const MAX_PARSE_TIME: Duration = Duration::from_secs(30);
/// The limits are checked after each piece of this many bytes.
const PIECE: usize = 1024;

/// What a reader sees of a page.
#[derive(Default)]
pub(crate) struct PageContent {
    pub has_hidden_text: bool,
    /// The start and the end, in code points, of each paragraph that a word processor's file marks as a quotation.
    pub block_quotes: Vec<[usize; 2]>,
    pub(crate) title: Option<String>,
    pub(crate) text: String,
}

/// Extracts the title and all visible text or, with `main_only`, the article alone.
pub(crate) fn content(markup: &str, main_only: bool) -> Result<PageContent> {
    let page = parse(markup, Scripts::On)?;
    let title = title(&page);
    let extract = |layout: PageLayout<'_>| {
        let main = main_only.then(|| main_text::extract(&layout, title.as_deref()));
        main.flatten().unwrap_or_else(|| blocks::join(&layout.blocks))
    };
    let mut text = extract(PageLayout::of(&page, Scripts::On));
    if text.is_empty() {
        // The page leaves it to a script to show its text.
        drop(page);
        text = extract(PageLayout::of(&parse(markup, Scripts::Off)?, Scripts::Off));
    }
    Ok(PageContent { title, text, ..PageContent::default() })
}

/// No script is ever run. This says whether to read the page as a browser that runs them would.
#[derive(Clone, Copy, PartialEq)]
enum Scripts {
    On,
    Off,
}

fn parse(markup: &str, scripts: Scripts) -> Result<Html> {
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = scripts == Scripts::On;
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), options);
    let too_deep = || Error::new(format!("HTML nested more than {MAX_DEPTH} elements deep"));
    let started = Instant::now();
    let mut rest = markup;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.floor_char_boundary(PIECE));
        rest = after;
        parser.process(piece.into());
        let page = parser.tokenizer.sink.sink.0.borrow();
        let mut nodes = page.tree.nodes();
        if nodes.len() > MAX_NODES {
            return Err(Error::new(format!("HTML with more than {MAX_NODES} nodes")));
        }
        if nodes.next_back().is_some_and(|newest| newest.ancestors().count() > MAX_DEPTH + 1) {
            return Err(too_deep());
        }
        if started.elapsed() > MAX_PARSE_TIME {
            let seconds = MAX_PARSE_TIME.as_secs();
            return Err(Error::new(format!("HTML that takes more than {seconds} s to parse")));
        }
    }
    let page = parser.finish();
    if depth(&page) > MAX_DEPTH {
        return Err(too_deep());
    }
    Ok(page)
}

fn depth(page: &Html) -> usize {
    let (mut depth, mut deepest) = (0, 0);
    for edge in page.tree.root().traverse() {
        match edge {
            Edge::Open(node) if node.value().is_element() => depth += 1,
            Edge::Close(node) if node.value().is_element() => depth -= 1,
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// Visits `root` and all below it in document order, without recursion. When `visit` answers
/// false to an opening edge, the node's children and its closing edge are passed over.
fn walk<'a>(root: NodeRef<'a, Node>, mut visit: impl FnMut(Edge<'a, Node>) -> bool) {
    let mut passing_over = None;
    for edge in root.traverse() {
        match (edge, passing_over) {
            (Edge::Close(node), Some(id)) if node.id() == id => passing_over = None,
            (_, Some(_)) => {}
            (Edge::Open(node), None) => passing_over = (!visit(edge)).then(|| node.id()),
            (Edge::Close(_), None) => drop(visit(edge)),
        }
    }
}

/// The page's elements of the given names, except those in a `template`, which are not part of it.
fn elements<'a>(page: &'a Html, names: &[&str]) -> Vec<(NodeRef<'a, Node>, &'a Element)> {
    let mut found = Vec::new();
    walk(page.tree.root(), |edge| {
        let Edge::Open(node) = edge else { return true };
        let Some(element) = node.value().as_element() else { return true };
        if names.contains(&element.name()) {
            found.push((node, element));
        }
        element.name() != "template"
    });
    found
}

fn title(page: &Html) -> Option<String> {
    let titles = elements(page, &["title"]);
    let (node, _) = titles.into_iter().find(|(_, element)| element.name.ns == ns!(html))?;
    let text: String = node.children().filter_map(|child| Some(&**child.value().as_text()?)).collect();
    Some(one_line(&text)).filter(|title| !title.is_empty())
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(markup: &str) -> String {
        content(markup, false).unwrap().text
    }

    #[test]
    fn blocks_part_words_and_inline_elements_do_not() {
        assert_eq!(text("<h1>One</h1><p>t<b>w</b>o<br>three</p>four"), "One\n\ntwo\nthree\n\nfour");
        assert_eq!(text("<table><tr><td>a<td>b<tr><th>c<td>d</table>"), "a b\n\nc d");
        assert_eq!(text("<button>Yes</button><button>No</button>"), "Yes No");
        assert_eq!(text("<pre>a\n  b</pre> c \n d"), "a\n  b\n\nc d");
    }

    #[test]
    fn what_a_browser_does_not_show_is_left_out() {
        let markup = "<title>T</title><style>p{}</style>seen<script>x</script><template>y</template>\
            <noscript><p>z</noscript><p hidden>h</p><p style='DISPLAY : none'>n</p><!-- c -->\
            <svg><title>icon</title><style>s</style></svg><iframe>frame</iframe>";
        assert_eq!(text(markup), "seen");
    }

    #[test]
    fn a_page_that_needs_scripts_gives_its_fallback() {
        assert_eq!(text("<body><div id=app></div><noscript><p>The post</p></noscript>"), "The post");
    }

    #[test]
    fn the_depth_limit_is_exact() {
        // `html` and `body` are two levels.
        let nested = |depth| "<i>".repeat(depth - 2) + "x" + &"</i>".repeat(depth - 2);
        assert_eq!(text(&nested(MAX_DEPTH)), "x");
        assert!(content(&nested(MAX_DEPTH + 1), false).is_err());
    }
}
