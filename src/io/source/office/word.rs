//! Word's docx: paragraphs of runs, in XML parts that name each other.

use std::collections::{HashMap, HashSet};

use super::styles::Styles;
use super::{ParagraphLayout, Scope, TextBuilder};
use crate::error::Result;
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
            "vanish" => styles.set_hidden(is_set(&element)),
            "name" => styles.add_layout(ParagraphLayout::of_style_name(&element.attribute("val").unwrap_or_default())),
            _ => styles.add_layout(layout_of(&element)),
        }
        Ok(())
    })?;
    Ok(styles)
}

/// What a property of a paragraph says about its layout.
fn layout_of(property: &Element<'_>) -> ParagraphLayout {
    let twips = |name| property.attribute(name)?.parse::<f32>().ok();
    match property.name() {
        "ind" => ParagraphLayout {
            indent: twips("left").or(twips("start")),
            is_quotation: twips("hanging").filter(|&twips| twips > 0.0).map(|_| false),
        },
        "numPr" => ParagraphLayout { indent: None, is_quotation: Some(false) },
        _ => ParagraphLayout::default(),
    }
}

fn is_on(value: &str) -> bool {
    !matches!(value, "0" | "false" | "off" | "none")
}

fn is_set(property: &Element<'_>) -> bool {
    property.attribute("val").is_none_or(|value| is_on(&value))
}

/// Where the text of another part belongs.
struct Link {
    id: String,
    scope: Scope,
    at: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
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
struct Frame {
    role: Role,
    scope: Scope,
    /// In a text box of a hidden run, where no formatting can show the text again.
    in_hidden_box: bool,
    hidden_paragraph: bool,
    /// No paragraph break shows after this paragraph: it is a drop cap, or its mark is hidden or deleted.
    joins_next: bool,
    in_cell: bool,
    /// The byte of the body at which the paragraph starts.
    paragraph_start: usize,
    layout: ParagraphLayout,
}

struct WordReader {
    styles: Styles,
    text: TextBuilder,
    open: Vec<Frame>,
    /// The last paragraph goes on in the next.
    joins: bool,
    links: Vec<Link>,
}

impl WordReader {
    fn read_part(&mut self, package: &mut Package, part: &str, in_note: bool) -> Result<()> {
        self.open = vec![Frame { scope: Scope { in_note, ..Scope::default() }, ..Frame::default() }];
        self.joins = false;
        package.walk_xml(part, |node| {
            let frame = self.open[self.open.len() - 1];
            match node {
                Node::Start(_) if frame.scope.omitted => self.open.push(Frame { role: Role::Other, ..frame }),
                Node::Start(element) => {
                    self.apply_property(&element);
                    let inner = self.start(&element, frame);
                    self.open.push(inner);
                }
                Node::Text(text) if frame.role == Role::Text => self.text.push(frame.scope, text),
                Node::Text(_) => {}
                Node::End => {
                    self.open.pop();
                    if frame.role == Role::Paragraph && !frame.in_cell {
                        self.text.set_layout(frame.scope, frame.paragraph_start, frame.layout);
                    }
                    if matches!(frame.role, Role::Paragraph | Role::Cell) {
                        self.joins = frame.role == Role::Paragraph && frame.joins_next;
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

    fn start(&mut self, element: &Element<'_>, parent: Frame) -> Frame {
        let mut frame = Frame { role: Role::Other, ..parent };
        match element.name() {
            "p" => {
                self.break_paragraph(frame.scope);
                let hidden_paragraph = self.hides_paragraph(DEFAULT_PARAGRAPH);
                let (paragraph_start, layout) = (self.text.body.len(), self.styles.layout(DEFAULT_PARAGRAPH));
                frame = Frame {
                    role: Role::Paragraph,
                    hidden_paragraph,
                    joins_next: false,
                    paragraph_start,
                    layout,
                    ..frame
                };
            }
            "r" => (frame.role, frame.scope.hidden) = (Role::Run, frame.in_hidden_box || frame.hidden_paragraph),
            "pPr" => frame.role = Role::ParagraphProperties,
            "rPr" => frame.role = Role::RunProperties,
            "t" => frame.role = Role::Text,
            "tc" => (frame.role, frame.in_cell) = (Role::Cell, true),
            "tab" | "ptab" => self.text.push_space(frame.scope, "\t"),
            "br" | "cr" => self.text.push_space(frame.scope, "\n"),
            "noBreakHyphen" => self.text.push(frame.scope, "-"),
            "del" | "moveFrom" | "rt" | "tabs" | "tabLst" | "pPrChange" | "rPrChange" => frame.scope.omitted = true,
            "txbxContent" => (frame.scope.in_note, frame.in_hidden_box, self.joins) = (true, frame.scope.hidden, false),
            "AlternateContent" => frame.role = Role::Alternatives(self.text.len()),
            // The older form repeats a text box, but is all that there is of an emoji.
            "Fallback" => frame.scope.omitted = parent.role != Role::Alternatives(self.text.len()),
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
        use Role::{Paragraph, ParagraphProperties, Run, RunProperties};
        let [.., above, owner, parent] = self.open[..] else { return };
        let (at, style) = (self.open.len() - 2, || property.attribute("val").unwrap_or_default());
        match (above.role, owner.role, parent.role, property.name()) {
            (_, Paragraph, ParagraphProperties, "pStyle") => {
                self.open[at].hidden_paragraph = self.hides_paragraph(&style());
                self.open[at].layout = self.styles.layout(&style()).over(ParagraphLayout::of_style_name(&style()));
            }
            (_, Paragraph, ParagraphProperties, "ind" | "numPr") => {
                self.open[at].layout = layout_of(property).over(owner.layout)
            }
            (_, Paragraph, ParagraphProperties, "framePr") => {
                self.open[at].joins_next = property.attribute("dropCap").is_some_and(|kind| is_on(&kind));
            }
            (Paragraph, ParagraphProperties, RunProperties, "vanish" | "del" | "moveFrom") => {
                self.open[at - 1].joins_next |= is_set(property);
            }
            // In Word, a character style toggles what the paragraph's style set.
            (_, Run, RunProperties, "rStyle") => {
                let toggles = self.styles.hides(&style()) == Some(true);
                self.open[at].scope.hidden = owner.in_hidden_box || owner.scope.hidden != toggles;
            }
            (_, Run, RunProperties, "vanish") => self.open[at].scope.hidden = owner.in_hidden_box || is_set(property),
            _ => {}
        }
    }

    fn hides_paragraph(&self, style: &str) -> bool {
        self.styles.hides(style).or_else(|| self.styles.hides(DEFAULTS)).unwrap_or(false)
    }

    fn link(&mut self, element: &Element<'_>, attribute: &str, scope: Scope) {
        if scope.hidden {
            self.text.has_hidden_text = true;
        } else {
            self.text.end_paragraph(scope);
            let id = element.attribute(attribute).unwrap_or_default().into_owned();
            self.links.push(Link { id, scope, at: self.text.target(scope).len() });
        }
    }
}
