//! OpenDocument text (odt).

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use super::styles::Styles;
use super::{Formatting, Scope, TextBuilder};
use crate::error::Result;
use crate::io::source::formula::FormulaWriter;
use crate::io::source::ink::Colour;
use crate::io::source::package::{self, Package};
use crate::io::source::xml::{Element, Node};

pub(in crate::io::source) fn read(package: &mut Package) -> Result<TextBuilder> {
    let mut reader = OpenDocumentReader::default();
    // A formula is an object with a folder of its own, and is read where its frame stands.
    for part in package.files() {
        let Some(folder) = part.strip_suffix("/content.xml") else { continue };
        let (mut formulas, mut text) = (FormulaWriter::default(), String::new());
        package.walk_xml(&part, |node| {
            text.extend(formulas.visit(&node));
            Ok(())
        })?;
        reader.formulas.insert(folder.to_owned(), text);
    }
    reader.read_folder(package, "", false)?;
    for object in std::mem::take(&mut reader.objects) {
        // An object of another program is a file, and has no such part.
        if package.has(&format!("{object}/content.xml")) {
            reader.read_folder(package, &format!("{object}/"), true)?;
        }
    }
    Ok(reader.text)
}

/// An open element.
#[derive(Clone, Copy, Default)]
struct OdtFrame {
    scope: Scope,
    /// Where the paragraph around it starts, if it is in one.
    paragraph: Option<usize>,
    is_paragraph: bool,
    /// In a list or a table's cell, where an indent marks no quotation.
    in_list_or_cell: bool,
}

#[derive(Default)]
struct OpenDocumentReader {
    styles: Styles,
    text: TextBuilder,
    open: Vec<OdtFrame>,
    /// The folders of embedded documents.
    objects: BTreeSet<String>,
    /// The text of each formula that is still to be placed, by its folder.
    formulas: HashMap<String, String>,
}

impl OpenDocumentReader {
    fn read_folder(&mut self, package: &mut Package, folder: &str, in_note: bool) -> Result<()> {
        self.styles = Styles::default();
        let styles = format!("{folder}styles.xml");
        if package.has(&styles) {
            // Its text is that of the headers and footers.
            self.read_part(package, &styles, Scope { omitted: true, ..Scope::default() })?;
        }
        self.read_part(package, &format!("{folder}content.xml"), Scope { in_note, ..Scope::default() })
    }

    fn read_part(&mut self, package: &mut Package, part: &str, scope: Scope) -> Result<()> {
        self.open = vec![OdtFrame { scope, ..OdtFrame::default() }];
        package.walk_xml(part, |node| {
            let frame = self.open[self.open.len() - 1];
            match node {
                Node::Start(element) => {
                    self.define_style(&element);
                    let inner = OdtFrame { is_paragraph: false, ..frame };
                    let inner = if frame.scope.omitted { inner } else { self.start(&element, inner) };
                    self.open.push(inner);
                }
                Node::Text(text) if frame.paragraph.is_some() => self.text.push(frame.scope, text),
                Node::Text(_) => {}
                Node::End => {
                    self.open.pop();
                    if let Some(start) = frame.paragraph.filter(|_| frame.is_paragraph && !frame.in_list_or_cell) {
                        self.text.set_layout(frame.scope, start);
                    }
                    if frame.is_paragraph {
                        self.text.end_paragraph(frame.scope);
                    }
                }
            }
            Ok(())
        })
    }

    /// A name may be used in several families, so styles are kept as `family name`.
    fn define_style(&mut self, element: &Element<'_>) {
        match element.name() {
            "style" | "default-style" | "list-style" => {
                let family = element.attribute("family").unwrap_or_default();
                let name = element.attribute("name").unwrap_or_default();
                self.styles.define(format!("{family} {name}"));
                self.styles.add(Formatting::of_style_name(&name));
                self.styles.set_parent(element.attribute("parent-style-name").map(|name| format!("{family} {name}")));
            }
            "page-layout-properties" | "drawing-page-properties" => {
                self.text.paper = formatting_of(element).background.or(self.text.paper)
            }
            "text-properties" | "paragraph-properties" => self.styles.add(formatting_of(element)),
            "section-properties" | "table-properties" | "table-row-properties" | "table-cell-properties" => {
                self.styles.add(Formatting { background: formatting_of(element).background, ..Formatting::default() });
            }
            _ => {}
        }
    }

    fn start(&mut self, element: &Element<'_>, mut frame: OdtFrame) -> OdtFrame {
        let family = match element.name() {
            "p" | "h" => "paragraph",
            "span" => "text",
            other => other,
        };
        if let Some(name) = element.attribute("style-name") {
            frame.scope.formatting = self.styles.get(&format!("{family} {name}")).over(frame.scope.formatting);
        }
        match element.name() {
            "p" | "h" => {
                self.text.end_paragraph(frame.scope);
                (frame.paragraph, frame.is_paragraph) = (Some(self.text.target(frame.scope).len()), true);
            }
            "list" | "table-cell" => frame.in_list_or_cell = true,
            "section" | "hidden-text" => {
                frame.scope.hidden |= element.is("display", "none") || element.is("is-hidden", "true")
            }
            "hidden-paragraph" if element.is("is-hidden", "true") => self.hide_paragraph(frame),
            "s" => self.text.push_space(frame.scope, " "),
            "tab" => self.text.push_space(frame.scope, "\t"),
            "line-break" => self.text.push_space(frame.scope, "\n"),
            "soft-page-break" => self.text.has_backdrop = false,
            "tracked-changes" | "annotation" | "note-citation" | "title" | "desc" | "ruby-text" | "binary-data"
            | "chart" => frame.scope.omitted = true,
            "frame" | "custom-shape" | "rect" | "ellipse" => {
                self.text.has_backdrop |= !element.is("anchor-type", "as-char");
                frame.scope.formatting.background = Some(Colour::Unknown);
            }
            "note-body" | "text-box" => {
                let formatting = Formatting { background: frame.scope.formatting.background, ..Formatting::default() };
                (frame.scope, frame.paragraph) =
                    (Scope { in_note: true, hidden: frame.scope.is_hidden(), formatting, ..frame.scope }, None);
            }
            "object" if !frame.scope.is_hidden() => {
                let folder = package::resolve("", &element.attribute("href").unwrap_or_default());
                self.text.push_formula(frame.scope, &self.formulas.remove(&folder).unwrap_or_default());
                self.objects.insert(folder);
            }
            _ => {}
        }
        frame
    }

    /// The field that hides a paragraph may stand anywhere in it.
    fn hide_paragraph(&mut self, field: OdtFrame) {
        let text = self.text.target(field.scope);
        let so_far = text.split_off(text.floor_char_boundary(field.paragraph.unwrap_or(text.len())));
        self.text.push(Scope { hidden: true, ..field.scope }, &so_far);
        let paragraph = self.open.iter().rposition(|frame| frame.is_paragraph).unwrap_or(self.open.len());
        self.open[paragraph..].iter_mut().for_each(|frame| frame.scope.hidden = true);
    }
}

/// What an element of a style's properties says.
fn formatting_of(properties: &Element<'_>) -> Formatting {
    let twips = |name| in_twips(&properties.attribute(name)?);
    let is_raised = |rise: Cow<'_, str>| !rise.starts_with(['-', '0']) && !rise.starts_with("sub");
    let fill = properties.attribute("fill").filter(|fill| fill != "none");
    Formatting {
        is_hidden: properties.attribute("display").map(|display| display == "none"),
        ink: properties.is("use-window-font-color", "true").then_some(Colour::Unknown).or(properties.colour("color")),
        background: properties.colour("background-color").or(fill.map(|_| Colour::Unknown)),
        points: twips("font-size").map(|twips| twips / 20.0),
        is_superscript: properties.attribute("text-position").map(is_raised),
        is_symbol: properties.attribute("font-name").map(|font| font == "Symbol"),
        indent: twips("margin-left"),
        is_quotation: twips("text-indent").filter(|&twips| twips < 0.0).map(|_| false),
    }
}

/// A length such as `1.25cm`, in twentieths of a point.
fn in_twips(length: &str) -> Option<f32> {
    let units = [("cm", 567.0), ("mm", 56.7), ("in", 1440.0), ("pt", 20.0), ("pc", 240.0)];
    units.iter().find_map(|(unit, twips)| Some(length.strip_suffix(unit)?.parse::<f32>().ok()? * twips))
}
