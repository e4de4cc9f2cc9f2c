//! Word's docx: paragraphs of runs, in XML parts that name each other.

use std::collections::{HashMap, HashSet};

use super::styles::Styles;
use super::{Formatting, Scope, TextBuilder};
use crate::error::Result;
use crate::io::source::formula::FormulaWriter;
use crate::io::source::ink::Colour;
use crate::io::source::package::Package;
use crate::io::source::xml::{Element, Node, damaged};

/// Reads a part that is a file in its own right: HTML, RTF, text or another docx.
pub(in crate::io::source) type ReadEmbedded<'a> = &'a mut dyn FnMut(&mut Package, &str) -> Result<String>;

/// The names under which the document's defaults are kept among the styles.
const DEFAULTS: &str = "";
const DEFAULT_PARAGRAPH: &str = " ";

pub(in crate::io::source) fn read(
    package: &mut Package,
    main: &str,
    embedded: ReadEmbedded<'_>,
) -> Result<TextBuilder> {
    let links = package.relationships(main)?;
    let linked = |kind| links.iter().find(|link| link.kind == kind).map(|link| link.target.as_str());
    let [styles, footnotes, endnotes] =
        ["styles", "footnotes", "endnotes"].map(|kind| linked(kind).filter(|part| package.has(part)));
    let styles = styles.map(|part| read_styles(package, part)).transpose()?.unwrap_or_default();
    let mut reader =
        WordReader { styles, text: TextBuilder::default(), open: Vec::new(), joins: false, links: Vec::new() };
    reader.read_part(package, main, false)?;

    let by_id: HashMap<_, _> = links.iter().map(|link| (&link.id, link)).collect();
    let (mut seen, mut diagrams, mut insertions) = (HashSet::new(), Vec::new(), Vec::new());
    for Link { id, scope, at } in std::mem::take(&mut reader.links) {
        let link = by_id.get(&id).ok_or_else(|| damaged(format_args!("its embedded part {id:?} is missing")))?;
        match &*link.kind {
            _ if !seen.insert(&link.target) => {}
            "diagramData" => diagrams.push(&*link.target),
            _ => insertions.push((scope, at, embedded(package, &link.target)?)),
        }
    }
    reader.text.insert_paragraphs(&insertions);
    for part in diagrams.into_iter().chain(footnotes).chain(endnotes) {
        reader.read_part(package, part, true)?;
    }
    Ok(reader.text)
}

fn read_styles(package: &mut Package, part: &str) -> Result<Styles> {
    let mut styles = Styles::default();
    package.walk_xml(part, |node| {
        let Node::Start(element) = node else { return Ok(()) };
        match element.name() {
            "docDefaults" => styles.define(DEFAULTS.into()),
            "style" => {
                let name = element.attribute("styleId").unwrap_or_default().into_owned();
                let is_default = element.attribute("default").is_some_and(|value| is_on(&value));
                if is_default && element.is("type", "paragraph") {
                    styles.define(DEFAULT_PARAGRAPH.into());
                    styles.set_parent(Some(name.clone()));
                }
                styles.define(name);
            }
            "basedOn" => styles.set_parent(element.attribute("val").map(String::from)),
            _ => styles.add(formatting_of(&element)),
        }
        Ok(())
    })?;
    Ok(styles)
}

/// What a property of a style, a run, a paragraph or a cell says.
fn formatting_of(property: &Element<'_>) -> Formatting {
    let (mut formatting, value) = (Formatting::default(), property.attribute("val").unwrap_or_default());
    let size = |name| property.attribute(name)?.parse::<f32>().ok();
    match (property.name(), &*value) {
        ("name", _) => return Formatting::of_style_name(&value),
        ("vanish", _) => formatting.is_hidden = Some(is_on(&value)),
        ("color", _) => formatting.ink = property.colour("val").or(Some(Colour::Unknown)),
        ("highlight", "none" | "white") | ("shd", "nil") => {}
        ("shd", "clear" | "") => formatting.background = property.colour("fill"),
        // A highlight covers any shading, and a pattern mixes two colours.
        ("highlight" | "shd", _) => [formatting.ink, formatting.background] = [Some(Colour::Unknown); 2],
        ("sz", _) => formatting.points = size("val").filter(|&halves| halves > 0.0).map(|halves| halves / 2.0),
        ("vertAlign", _) => formatting.is_superscript = Some(value == "superscript"),
        ("rFonts", _) => formatting.is_symbol = property.attribute("ascii").map(|font| font == "Symbol"),
        ("numPr", _) => formatting.is_quotation = Some(false),
        ("ind", _) => {
            formatting.indent = size("left").or(size("start"));
            formatting.is_quotation = size("hanging").filter(|&twips| twips > 0.0).map(|_| false);
        }
        _ => {}
    }
    formatting
}

fn is_on(value: &str) -> bool {
    !matches!(value, "0" | "false" | "off" | "none")
}

/// Where the text of another part belongs.
struct Link {
    id: String,
    scope: Scope,
    at: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum DocxRole {
    Paragraph,
    ParagraphProperties,
    Run,
    RunProperties,
    Text,
    Cell,
    /// The same content in a newer and an older form, with the length of the text before it.
    Alternatives(usize),
    #[default]
    Other,
}

/// An open element. It inherits all but its role.
#[derive(Clone, Copy, Default)]
struct DocxFrame {
    role: DocxRole,
    scope: Scope,
    /// No paragraph break shows after this paragraph: it is a drop cap, or its mark is hidden or deleted.
    joins_next: bool,
    in_cell: bool,
    /// The byte of the body at which the paragraph starts.
    paragraph_start: usize,
}

struct WordReader {
    styles: Styles,
    text: TextBuilder,
    open: Vec<DocxFrame>,
    /// The last paragraph goes on in the next.
    joins: bool,
    links: Vec<Link>,
}

impl WordReader {
    fn read_part(&mut self, package: &mut Package, part: &str, in_note: bool) -> Result<()> {
        self.open = vec![DocxFrame { scope: Scope { in_note, ..Scope::default() }, ..DocxFrame::default() }];
        self.joins = false;
        let mut formulas = FormulaWriter::default();
        package.walk_xml(part, |node| {
            let frame = self.open[self.open.len() - 1];
            if let Some(formula) = formulas.visit(&node) {
                self.text.push_formula(frame.scope, &formula);
                return Ok(());
            }
            match node {
                Node::Start(_) if frame.scope.omitted => self.open.push(DocxFrame { role: DocxRole::Other, ..frame }),
                Node::Start(element) => {
                    self.apply_property(&element);
                    let inner = self.start(&element, frame);
                    self.open.push(inner);
                }
                Node::Text(text) if frame.role == DocxRole::Text => self.text.push(frame.scope, text),
                Node::Text(_) => {}
                Node::End => {
                    self.open.pop();
                    if frame.role == DocxRole::Paragraph && !frame.in_cell {
                        self.text.set_layout(frame.scope, frame.paragraph_start);
                    }
                    if matches!(frame.role, DocxRole::Paragraph | DocxRole::Cell) {
                        self.joins = frame.role == DocxRole::Paragraph && frame.joins_next;
                        self.break_paragraph(frame.scope);
                    }
                }
            }
            Ok(())
        })
    }

    fn break_paragraph(&mut self, scope: Scope) {
        if !self.joins {
            self.text.end_paragraph(scope);
        }
    }

    fn start(&mut self, element: &Element<'_>, parent: DocxFrame) -> DocxFrame {
        let mut frame = DocxFrame { role: DocxRole::Other, ..parent };
        match element.name() {
            "p" => {
                self.break_paragraph(frame.scope);
                (frame.role, frame.joins_next, frame.paragraph_start) =
                    (DocxRole::Paragraph, false, self.text.body.len());
                frame.scope.formatting = self.paragraph_formatting(DEFAULT_PARAGRAPH, parent);
            }
            "r" => frame.role = DocxRole::Run,
            "pPr" => frame.role = DocxRole::ParagraphProperties,
            "rPr" => frame.role = DocxRole::RunProperties,
            "t" => frame.role = DocxRole::Text,
            "tc" => (frame.role, frame.in_cell) = (DocxRole::Cell, true),
            "tab" | "ptab" => self.text.push_space(frame.scope, "\t"),
            "lastRenderedPageBreak" | "sectPr" => self.text.has_backdrop = false,
            "br" | "cr" => {
                self.text.has_backdrop &= !element.is("type", "page");
                self.text.push_space(frame.scope, "\n");
            }
            "anchor" => self.text.has_backdrop |= element.attribute("behindDoc").is_some_and(|value| is_on(&value)),
            "background" => self.text.paper = element.colour("color").or(self.text.paper),
            // The characters of other fonts, such as Wingdings, are pictures.
            "sym" => {
                let code =
                    element.attribute("char").and_then(|hex| char::from_u32(u32::from_str_radix(&hex, 16).ok()?));
                frame.scope.formatting.is_symbol = Some(element.is("font", "Symbol"));
                let is_known = |code: &char| element.is("font", "Symbol") || !('\u{f000}'..'\u{f100}').contains(code);
                self.text.push(frame.scope, code.filter(is_known).unwrap_or(' ').encode_utf8(&mut [0; 4]));
            }
            "noBreakHyphen" => self.text.push(frame.scope, "-"),
            "del" | "moveFrom" | "rt" | "tabs" | "tabLst" | "pPrChange" | "rPrChange" => frame.scope.omitted = true,
            "txbxContent" => {
                (frame.scope.in_note, frame.scope.hidden, self.joins) = (true, frame.scope.is_hidden(), false);
                frame.scope.formatting.background = Some(Colour::Unknown);
            }
            "AlternateContent" => frame.role = DocxRole::Alternatives(self.text.len()),
            // The older form repeats a text box, but is all that there is of an emoji.
            "Fallback" => frame.scope.omitted = parent.role != DocxRole::Alternatives(self.text.len()),
            "altChunk" => self.link(element, "id", frame.scope),
            "relIds" => self.link(element, "dm", Scope { in_note: true, ..frame.scope }),
            "OLEObject" if element.is("ProgID", "Word.Document.12") && element.is("Type", "Embed") => {
                self.link(element, "id", Scope { in_note: true, ..frame.scope });
            }
            _ => {}
        }
        frame
    }

    /// Properties are elements, a level or two below the run or paragraph that they describe.
    fn apply_property(&mut self, property: &Element<'_>) {
        use DocxRole::{Paragraph, ParagraphProperties, Run, RunProperties};
        let [.., above, owner, parent] = self.open[..] else { return };
        let (at, value) = (self.open.len() - 2, property.attribute("val").unwrap_or_default());
        let mut formatting = owner.scope.formatting;
        match (above.role, owner.role, parent.role, property.name()) {
            (_, Paragraph, ParagraphProperties, "pStyle") => formatting = self.paragraph_formatting(&value, above),
            (_, Paragraph, ParagraphProperties, "framePr") => {
                self.open[at].joins_next = property.attribute("dropCap").is_some_and(|kind| is_on(&kind));
            }
            (Paragraph, ParagraphProperties, RunProperties, "vanish" | "del" | "moveFrom") => {
                self.open[at - 1].joins_next |= is_on(&value);
            }
            // In Word, a character style toggles whether the paragraph's style hides the text.
            (_, Run, RunProperties, "rStyle") => {
                let style = self.styles.get(&value);
                let is_hidden = (style.is_hidden == Some(true)) != (formatting.is_hidden == Some(true));
                formatting = Formatting { is_hidden: Some(is_hidden), ..style.over(formatting) };
            }
            // A table's style may shade only some of its cells.
            (.., "tblStyle") if self.styles.get(&value).background.is_some() => {
                formatting.background = Some(Colour::Unknown)
            }
            (_, Run, RunProperties, _) | (.., "shd" | "ind" | "numPr") => {
                formatting = formatting_of(property).over(formatting)
            }
            _ => return,
        }
        self.open[at].scope.formatting = formatting;
    }

    /// A paragraph takes only its background from the cell or the box that it is in, which is `parent`.
    fn paragraph_formatting(&self, style: &str, parent: DocxFrame) -> Formatting {
        let around = Formatting { background: parent.scope.formatting.background, ..Formatting::default() };
        self.styles.get(style).over(around).over(self.styles.get(DEFAULTS))
    }

    fn link(&mut self, element: &Element<'_>, attribute: &str, scope: Scope) {
        if scope.is_hidden() {
            self.text.has_hidden_text = true;
        } else {
            self.text.end_paragraph(scope);
            let id = element.attribute(attribute).unwrap_or_default().into_owned();
            self.links.push(Link { id, scope, at: self.text.target(scope).len() });
        }
    }
}
