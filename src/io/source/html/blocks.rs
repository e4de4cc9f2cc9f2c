//! A page as a reader meets it: a sequence of paragraphs, each within nested regions.

use std::ops::Range;

use ego_tree::NodeRef;
use ego_tree::iter::Edge;
use scraper::Node;
use scraper::node::Element;

use super::formulas;
use super::furniture::is_inline_furniture;
use super::tree::{Scripts, walk};

/// How an element sets its content off from what is around it.
#[derive(Clone, Copy, PartialEq)]
enum Display {
    None,
    Inline,
    /// On the same line, but never part of the neighbouring word.
    Apart,
    LineBreak,
    TextBlock,
}

fn display(element: &Element, scripts: Scripts) -> Display {
    match element.name() {
        // Pages hide these only until a script has run.
        "html" | "body" => Display::TextBlock,
        "head" | "title" | "script" | "style" | "template" | "iframe" | "noframes" | "noembed" | "audio" | "video"
        | "canvas" | "datalist" | "desc" | "metadata" | "defs" | "rp" | "rt" | "annotation" => Display::None,
        "noscript" if scripts == Scripts::On => Display::None,
        _ if scripts == Scripts::On && is_hidden(element) => Display::None,
        "br" => Display::LineBreak,
        "td" | "th" | "button" | "img" | "input" | "label" | "svg" | "text" | "object" => Display::Apart,
        "address" | "article" | "aside" | "blockquote" | "caption" | "center" | "dd" | "details" | "dialog" | "dir"
        | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "footer" | "form" | "h1" | "h2" | "h3"
        | "h4" | "h5" | "h6" | "header" | "hgroup" | "hr" | "legend" | "li" | "listing" | "main" | "marquee"
        | "menu" | "nav" | "noscript" | "ol" | "optgroup" | "option" | "p" | "plaintext" | "pre" | "search"
        | "section" | "select" | "summary" | "table" | "tbody" | "textarea" | "tfoot" | "thead" | "tr" | "ul"
        | "xmp" => Display::TextBlock,
        _ if style(element, "display").is_some_and(|value| ["block", "flex", "grid"].contains(&value.as_str())) => {
            Display::TextBlock
        }
        // A custom element's style sheet is unknown, and a joined word is the worse mistake.
        name if name.contains('-') => Display::Apart,
        _ => Display::Inline,
    }
}

fn is_hidden(element: &Element) -> bool {
    element.attr("hidden").is_some_and(|state| state != "until-found")
        || (element.name() == "dialog" && element.attr("open").is_none())
        || style(element, "display").is_some_and(|value| value == "none")
        || style(element, "visibility").is_some_and(|value| value == "hidden")
}

/// The value of a property in the element's own `style` attribute.
fn style(element: &Element, property: &str) -> Option<String> {
    let mut declarations = element.attr("style")?.rsplit(';').filter_map(|rule| rule.split_once(':'));
    let (_, value) = declarations.find(|(name, _)| name.trim().eq_ignore_ascii_case(property))?;
    Some(value.split('!').next()?.trim().to_ascii_lowercase())
}

/// A paragraph, heading, list item or table row.
#[derive(Default)]
pub(super) struct TextBlock {
    pub(super) text: String,
    /// Bytes of `text` other than white space.
    pub(super) size: usize,
    /// How many of those are in links.
    pub(super) linked: usize,
    /// The parts of `text` that are captions, buttons and the like.
    pub(super) asides: Vec<Range<usize>>,
    /// The innermost region around the block.
    pub(super) region: usize,
}

/// An element that holds whole blocks.
pub(super) struct PageRegion<'a> {
    pub(super) element: &'a Element,
    pub(super) parent: Option<usize>,
    pub(super) blocks: Range<usize>,
}

#[derive(Default)]
pub(super) struct PageLayout<'a> {
    pub(super) blocks: Vec<TextBlock>,
    /// Parents come before their children.
    pub(super) regions: Vec<PageRegion<'a>>,
}

pub(super) fn join(blocks: &[TextBlock]) -> String {
    blocks.iter().map(|block| block.text.as_str()).collect::<Vec<_>>().join("\n\n")
}

impl<'a> PageLayout<'a> {
    pub(super) fn of(root: NodeRef<'a, Node>, scripts: Scripts) -> Self {
        let mut builder = LayoutBuilder::default();
        let mut open = Vec::new();
        walk(root, |edge| {
            match edge {
                Edge::Open(node) => match node.value() {
                    Node::Text(text) => builder.write(text),
                    Node::Element(element) => {
                        if let Some(formula) =
                            formulas::text(node).filter(|_| scripts == Scripts::Off || !is_hidden(element))
                        {
                            builder.part_from_word();
                            builder.write(&formula);
                            return false;
                        }
                        // A note's number, or an exponent, is no part of the word or the number before it.
                        let first_text = || node.descendants().take(4).find_map(|node| node.value().as_text());
                        if element.name() == "sup"
                            && first_text().is_some_and(|text| text.starts_with(char::is_numeric))
                        {
                            builder.part_from_word();
                        }
                        let mut display = display(element, scripts);
                        if display == Display::None {
                            return false;
                        }
                        // A cell or a `span` around paragraphs is there for layout, like a `div`.
                        let mut children = node.children().filter_map(|child| child.value().as_element());
                        if children.any(|child| matches!(child.name(), "p" | "div" | "table")) {
                            display = Display::TextBlock;
                        }
                        open.push((display, builder.context));
                        builder.open(element, display);
                    }
                    _ => {}
                },
                Edge::Close(node) if node.value().is_element() => {
                    if let Some((display, outer)) = open.pop() {
                        builder.close(display, outer);
                    }
                }
                Edge::Close(_) => {}
            }
            true
        });
        builder.end_block();
        builder.layout
    }
}

/// What the enclosing elements mean for the text in them.
#[derive(Clone, Copy, Default)]
struct BlockState {
    region: Option<usize>,
    linked: bool,
    preformatted: bool,
    aside: bool,
}

#[derive(Default)]
struct LayoutBuilder<'a> {
    layout: PageLayout<'a>,
    context: BlockState,
    block: TextBlock,
    /// White space that is written only if more text follows in the block.
    gap: Option<char>,
}

impl<'a> LayoutBuilder<'a> {
    fn open(&mut self, element: &'a Element, display: Display) {
        match display {
            Display::TextBlock => {
                self.end_block();
                let start = self.layout.blocks.len();
                let parent = self.context.region.replace(self.layout.regions.len());
                self.layout.regions.push(PageRegion { element, parent, blocks: start..start });
                self.context.aside = false;
            }
            Display::LineBreak if self.gap == Some('\n') => self.end_block(),
            Display::LineBreak => self.gap = Some('\n'),
            Display::Apart => self.gap = self.gap.or(Some(' ')),
            Display::Inline | Display::None => {}
        }
        self.context.aside |= display != Display::TextBlock && is_inline_furniture(element);
        self.context.linked |= element.name() == "a" && element.attr("href").is_some();
        self.context.preformatted |= matches!(element.name(), "pre" | "listing" | "plaintext" | "textarea" | "xmp");
    }

    fn close(&mut self, display: Display, outer: BlockState) {
        if let (Display::TextBlock, Some(region)) = (display, self.context.region) {
            self.end_block();
            self.layout.regions[region].blocks.end = self.layout.blocks.len();
        } else if display == Display::Apart {
            self.gap = self.gap.or(Some(' '));
        }
        self.context = outer;
    }

    fn part_from_word(&mut self) {
        self.gap = self.gap.or(self.block.text.ends_with(char::is_alphanumeric).then_some(' '));
    }

    fn write(&mut self, text: &str) {
        let block = &mut self.block;
        let (start, size) = (block.text.len(), block.size);
        for character in text.chars() {
            if character.is_whitespace() && !self.context.preformatted {
                self.gap = self.gap.or(Some(' '));
                continue;
            }
            if let Some(gap) = self.gap.take().filter(|_| !block.text.is_empty()) {
                block.text.push(gap);
            }
            block.text.push(character);
            if !character.is_whitespace() {
                block.size += character.len_utf8();
            }
        }
        if self.context.aside {
            block.asides.push(start..block.text.len());
        } else if self.context.linked {
            block.linked += block.size - size;
        }
    }

    fn end_block(&mut self) {
        self.gap = None;
        let mut block = std::mem::take(&mut self.block);
        if block.size > 0 {
            block.text.truncate(block.text.trim_end().len());
            block.region = self.context.region.unwrap_or(0);
            self.layout.blocks.push(block);
        }
    }
}
