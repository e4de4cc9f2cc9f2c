//! Writes a formula on one line, with its operators: `3/4`, `x^2`, `√(a+b)`.
//!
//! MathML (in pages, odt and TEI) and Office Math (in docx and RTF) are both trees, in which an element's name says
//! how its children are arranged. A formula that carries its TeX source is given as that source, between dollar signs,
//! since benchmarks and plain texts have it so.

use super::xml::Node;
use crate::analysis::one_line;

/// Is given the elements of one formula after another.
#[derive(Default)]
pub(super) struct FormulaWriter {
    open: Vec<Construct>,
    tex_source: Option<String>,
}

#[derive(Default)]
struct Construct {
    name: String,
    /// The text of each child so far.
    parts: Vec<String>,
    /// The brackets, or the sign of a sum, where they are not the default ones.
    opening: Option<String>,
    closing: Option<String>,
}

/// TeX source as it stands in a text, less the wrapper that MediaWiki puts around it.
pub(super) fn of_tex(source: &str) -> String {
    let source = source.trim().trim_matches('$');
    let unwrapped = ["{\\displaystyle ", "{\\textstyle "].iter().find_map(|start| source.strip_prefix(start));
    format!("${}$", unwrapped.and_then(|rest| rest.strip_suffix('}')).unwrap_or(source).trim())
}

impl FormulaWriter {
    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// None if `node` is no part of a formula. Otherwise the text that is finished, which is empty until the formula ends.
    pub fn visit(&mut self, node: &Node<'_>) -> Option<String> {
        match node {
            Node::Start(element) if self.is_open() || matches!(element.name(), "math" | "oMath") => {
                self.start(element.name(), |name| element.attribute(name).map(String::from));
            }
            _ if !self.is_open() => return None,
            Node::Text(text) => self.text(text),
            _ => return Some(self.end()),
        }
        Some(String::new())
    }

    pub fn start(&mut self, name: &str, attribute: impl Fn(&str) -> Option<String>) {
        let is_tex = name == "annotation" && attribute("encoding").is_some_and(|kind| kind.ends_with("tex"));
        let name = if is_tex { "tex" } else { name }.to_owned();
        let (parts, opening, closing) = (Vec::from_iter(attribute("val")), attribute("open"), attribute("close"));
        self.open.push(Construct { name, parts, opening, closing });
    }

    pub fn text(&mut self, text: &str) {
        let holds_text = |name: &str| matches!(name, "mi" | "mn" | "mo" | "ms" | "mtext" | "t" | "tex");
        if let Some(construct) = self.open.last_mut().filter(|construct| holds_text(&construct.name)) {
            // MathML has invisible operators for applying a function and for multiplying.
            construct.parts.push(text.replace(['\u{2061}', '\u{2063}', '\u{2064}'], " ").replace('\u{2062}', ""));
        } else if let Some(construct) = self.open.last_mut().filter(|_| !text.trim().is_empty()) {
            construct.parts.push(text.to_owned());
        }
    }

    /// Gives the whole formula at the end of its outermost element, and otherwise nothing.
    pub fn end(&mut self) -> String {
        let construct = self.open.pop().unwrap_or_default();
        match (&*construct.name, &mut self.open[..]) {
            (_, []) => return one_line(&self.tex_source.take().unwrap_or_else(|| construct.text())),
            ("tex", _) => self.tex_source = Some(of_tex(&construct.text())),
            // These stand among the properties of the construct that they describe.
            ("chr" | "begChr", [.., owner, _]) => owner.opening = Some(construct.text()),
            ("endChr", [.., owner, _]) => owner.closing = Some(construct.text()),
            ("annotation" | "annotation-xml" | "mphantom" | "del", _) => {}
            (name, [.., parent]) => parent.parts.extend((!name.ends_with("Pr")).then(|| construct.text())),
        }
        String::new()
    }
}

impl Construct {
    /// A construct of several parts has a space on each side, so that 2 and 3/4 do not become 23/4.
    fn text(&self) -> String {
        let operand = |part: &String| match part.trim() {
            simple if simple.chars().all(|char| char.is_alphanumeric() || char == '.') => simple.to_owned(),
            compound => format!("({compound})"),
        };
        let script =
            |sign, part: &String| if part.is_empty() { String::new() } else { format!("{sign}{}", operand(part)) };
        let opening = |default| self.opening.as_deref().unwrap_or(default);
        match (&*self.name, &self.parts[..]) {
            ("mfrac" | "f", [above, below]) => format!(" {}/{} ", operand(above), operand(below)),
            ("msup" | "sSup", [base, above]) => format!("{}{} ", base.trim_end(), script('^', above)),
            ("msub" | "sSub" | "munder" | "limLow", [base, below]) => format!("{base}{} ", script('_', below)),
            ("msubsup" | "sSubSup" | "munderover", [base, below, above]) => {
                format!("{base}{}{} ", script('_', below), script('^', above))
            }
            ("nary", [below, above, term]) => {
                format!("{}{}{} {term}", opening("∫"), script('_', below), script('^', above))
            }
            ("rad", [degree, term]) | ("mroot", [term, degree]) => format!(" {degree}√{} ", operand(term)),
            ("msqrt" | "rad", parts) => format!("√{} ", operand(&parts.concat())),
            ("mfenced" | "d", parts) => {
                format!("{}{}{}", opening("("), parts.join(","), self.closing.as_deref().unwrap_or(")"))
            }
            ("mi" | "mtext", [word]) if word.chars().count() > 1 => format!(" {word} "),
            ("func" | "eqArr" | "m" | "mr" | "mtable" | "mtr" | "mmultiscripts" | "sPre" | "limUpp", parts) => {
                format!(" {} ", parts.join(" "))
            }
            (_, parts) => parts.concat(),
        }
    }
}
