//! Finds the formulas of a page, which its libraries may write twice: as source or MathML, and as a drawing.

use ego_tree::NodeRef;
use ego_tree::iter::Edge;
use scraper::Node;

use crate::io::source::formula::{FormulaWriter, of_tex};

/// The text of the formula that `node` is, if it is one. It is empty for the drawing of a formula that is read elsewhere.
pub(super) fn text(node: NodeRef<'_, Node>) -> Option<String> {
    let element = node.value().as_element()?;
    let classes = element.attr("class").unwrap_or_default();
    let has_class = |names: &[&str]| classes.split_ascii_whitespace().any(|class| names.contains(&class));
    match element.name() {
        "math" => {
            Some(element.attr("alttext").filter(|tex| tex.contains('\\')).map_or_else(|| of_mathml(node), of_tex))
        }
        "script" if is_source(node) => Some(of_tex(node.first_child()?.value().as_text()?)),
        "img" if has_class(&["latex", "latexcenter", "tex", "math"]) => element.attr("alt").map(of_tex),
        // MathJax 2 puts a preview and a drawing before the script that holds the source.
        _ if classes.starts_with("MathJax") && node.next_siblings().take(4).any(is_source) => Some(String::new()),
        // KaTeX, MediaWiki and MathJax 3 put a drawing beside an element, often a hidden one, that holds the MathML.
        name if name == "mjx-container" || has_class(&["katex", "mwe-math-element"]) => {
            let mut grandchildren = node.children().flat_map(|child| child.children());
            text(grandchildren.find(|node| node.value().as_element().is_some_and(|element| element.name() == "math"))?)
        }
        _ => None,
    }
}

fn is_source(node: NodeRef<'_, Node>) -> bool {
    node.value().as_element().and_then(|script| script.attr("type")).is_some_and(|kind| kind.starts_with("math/tex"))
}

fn of_mathml(math: NodeRef<'_, Node>) -> String {
    let (mut writer, mut formula) = (FormulaWriter::default(), String::new());
    for edge in math.traverse() {
        match edge {
            Edge::Open(node) => match node.value() {
                Node::Element(element) => writer.start(element.name(), |name| element.attr(name).map(String::from)),
                other => other.as_text().into_iter().for_each(|text| writer.text(text)),
            },
            Edge::Close(node) => formula.extend(node.value().is_element().then(|| writer.end())),
        }
    }
    formula
}
