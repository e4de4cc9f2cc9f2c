//! Parses a page into the tree that a browser would build, within limits, and walks that tree.

use std::time::{Duration, Instant};

use ego_tree::NodeRef;
use ego_tree::iter::Edge;
use html5ever::ParseOpts;
use html5ever::tendril::TendrilSink;
use scraper::node::Element;
use scraper::{Html, HtmlTreeSink, Node};

use crate::error::{Error, Result};

/// The deepest nesting of elements that a page may have. The parser's time for a tag grows with the tag's depth.
pub(super) const MAX_DEPTH: usize = 2_000;
/// The most elements and texts that a page may have, which bounds the memory of its tree.
const MAX_NODES: usize = 2_000_000;
/// Catches what is slow without being deep or large, such as a tag with a million attributes.
const MAX_PARSE_TIME: Duration = Duration::from_secs(30);
/// The limits are checked after each piece of this many bytes.
const PIECE: usize = 1024;

/// No script is ever run. This says whether to read the page as a browser that runs them would.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scripts {
    On,
    Off,
}

pub(super) fn parse(markup: &str, scripts: Scripts) -> Result<Html> {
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
pub(super) fn walk<'a>(root: NodeRef<'a, Node>, mut visit: impl FnMut(Edge<'a, Node>) -> bool) {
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
pub(super) fn elements<'a>(page: &'a Html, names: &[&str]) -> Vec<(NodeRef<'a, Node>, &'a Element)> {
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
