//! OpenDocument text (odt).

use std::collections::BTreeSet;

use super::styles::Styles;
use super::{ParagraphLayout, Scope, TextBuilder};
use crate::error::Result;
use crate::io::source::package::{self, Package};
use crate::io::source::xml::{Element, Node};

pub(in crate::io::source) fn read(package: &mut Package) -> Result<TextBuilder> {
    let mut reader = OpenDocumentReader::default();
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
struct Frame {
    scope: Scope,
    /// In a hidden section or the like, where no style can show the text again.
    stays_hidden: bool,
    /// Where the paragraph around it starts, if it is in one.
    paragraph: Option<usize>,
    is_paragraph: bool,
    /// In a list or a table's cell, where an indent marks no quotation.
    in_list_or_cell: bool,
    layout: ParagraphLayout,
}

#[derive(Default)]
struct OpenDocumentReader {
    styles: Styles,
    text: TextBuilder,
    open: Vec<Frame>,
    /// The folders of embedded documents.
    objects: BTreeSet<String>,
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
        self.open = vec![Frame { scope, ..Frame::default() }];
        package.walk_xml(part, |node| {
            let frame = self.open[self.open.len() - 1];
            match node {
                Node::Start(element) => {
                    self.define_style(&element);
                    let inner = Frame { is_paragraph: false, ..frame };
                    let inner = if frame.scope.omitted { inner } else { self.start(&element, inner) };
                    self.open.push(inner);
                }
                Node::Text(text) if frame.paragraph.is_some() => self.text.push(frame.scope, text),
                Node::Text(_) => {}
                Node::End => {
                    self.open.pop();
                    if let Some(start) = frame.paragraph.filter(|_| frame.is_paragraph && !frame.in_list_or_cell) {
                        self.text.set_layout(frame.scope, start, frame.layout);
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
                self.styles.add_layout(ParagraphLayout::of_style_name(&name));
                self.styles.set_parent(element.attribute("parent-style-name").map(|name| format!("{family} {name}")));
            }
            "paragraph-properties" => {
                let twips = |name| in_twips(&element.attribute(name)?);
                let is_quotation = twips("text-indent").filter(|&twips| twips < 0.0).map(|_| false);
                self.styles.add_layout(ParagraphLayout { indent: twips("margin-left"), is_quotation });
            }
            "text-properties" => {
                if let Some(display) = element.attribute("display") {
                    self.styles.set_hidden(display == "none");
                }
            }
            _ => {}
        }
    }

    fn start(&mut self, element: &Element<'_>, mut frame: Frame) -> Frame {
        let style = |family| self.styles.hides(&format!("{family} {}", element.attribute("style-name")?));
        match element.name() {
            "p" | "h" => {
                frame.scope.hidden = style("paragraph").unwrap_or(false);
                self.text.end_paragraph(frame.scope);
                (frame.paragraph, frame.is_paragraph) = (Some(self.text.target(frame.scope).len()), true);
                let name = element.attribute("style-name").unwrap_or_default();
                frame.layout =
                    self.styles.layout(&format!("paragraph {name}")).over(ParagraphLayout::of_style_name(&name));
            }
            "list" | "table-cell" => frame.in_list_or_cell = true,
            "span" => frame.scope.hidden = style("text").unwrap_or(frame.scope.hidden),
            "section" | "hidden-text" => {
                frame.stays_hidden |= element.is("display", "none") || element.is("is-hidden", "true")
            }
            "hidden-paragraph" if element.is("is-hidden", "true") => self.hide_paragraph(frame),
            "s" => self.text.push_space(frame.scope, " "),
            "tab" => self.text.push_space(frame.scope, "\t"),
            "line-break" => self.text.push_space(frame.scope, "\n"),
            "tracked-changes" | "annotation" | "note-citation" | "title" | "desc" | "ruby-text" | "binary-data"
            | "chart" => frame.scope.omitted = true,
            "note-body" | "text-box" => {
                (frame.scope.in_note, frame.stays_hidden, frame.paragraph) = (true, frame.scope.hidden, None);
            }
            "object" if !frame.scope.hidden => {
                self.objects.extend(element.attribute("href").map(|target| package::resolve("", &target)));
            }
            _ => {}
        }
        frame.scope.hidden |= frame.stays_hidden;
        frame
    }

    /// The field that hides a paragraph may stand anywhere in it.
    fn hide_paragraph(&mut self, field: Frame) {
        let text = self.text.target(field.scope);
        let so_far = text.split_off(text.floor_char_boundary(field.paragraph.unwrap_or(text.len())));
        self.text.push(Scope { hidden: true, ..field.scope }, &so_far);
        let paragraph = self.open.iter().rposition(|frame| frame.is_paragraph).unwrap_or(self.open.len());
        for frame in &mut self.open[paragraph..] {
            (frame.scope.hidden, frame.stays_hidden) = (true, true);
        }
    }
}

/// A length such as `1.25cm`, in twentieths of a point.
fn in_twips(length: &str) -> Option<f32> {
    let units = [("cm", 567.0), ("mm", 56.7), ("in", 1440.0), ("pt", 20.0), ("pc", 240.0)];
    units.iter().find_map(|(unit, twips)| Some(length.strip_suffix(unit)?.parse::<f32>().ok()? * twips))
}
