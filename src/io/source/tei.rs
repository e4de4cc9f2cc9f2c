//! TEI editions, as one reading of their text: without the header, notes, deletions and other readings.

use super::content::FileContent;
use super::formula::FormulaWriter;
use super::xml::{self, Element, Node};
use crate::analysis::{PAGE_BREAK, one_line};
use crate::error::Result;

const OMITTED: &str = "certainty del desc facsimile figDesc fw index interpGrp listApp listWit metamark note sourceDoc \
    standOff surplus teiHeader wit witDetail";
/// What can stand between two words, weakest first, each with the elements that it sets off.
const SEPARATORS: [(&str, &str); 4] = [
    ("", ""),
    (" ", "cb cell gap label pb space"),
    ("\n", "item l lb row speaker stage"),
    (
        "\n\n",
        "ab argument byline closer dateline div docAuthor epigraph head lg list opener p salute signed sp titlePart trailer",
    ),
];

pub(super) fn read(markup: &str) -> Result<FileContent> {
    let (mut reader, mut formula) = (TeiReader::default(), FormulaWriter::default());
    xml::walk(markup.as_bytes(), |node| {
        let frame = reader.open.last().copied().unwrap_or_default();
        match (formula.visit(&node), node) {
            (None, Node::Start(element)) => reader.start(&element, frame),
            (None, Node::End) => {
                (_, reader.gap.separator) = (reader.open.pop(), reader.gap.separator.max(frame.separator))
            }
            (None, Node::Text(text)) if frame.is_title => reader.title.get_or_insert_default().push_str(text),
            _ if frame.is_omitted || frame.alternatives.is_some() => {}
            (Some(formula), _) => reader.write(&formula),
            (None, Node::Text(text)) => reader.write(text),
        }
        Ok(())
    })?;
    Ok(FileContent { title: reader.title.as_deref().map(one_line), text: reader.text, ..FileContent::default() })
}

#[derive(Default)]
struct TeiReader {
    title: Option<String>,
    text: String,
    gap: Gap,
    open: Vec<TeiFrame>,
}

/// What has come since the last word. It is written only if another word follows.
#[derive(Clone, Copy, Default)]
struct Gap {
    /// An index into [`SEPARATORS`].
    separator: usize,
    page_breaks: usize,
    /// The edition says that a line or a page ends here within a word.
    is_within_word: bool,
}

/// An open element.
#[derive(Clone, Copy, Default)]
struct TeiFrame {
    is_omitted: bool,
    is_title: bool,
    separator: usize,
    /// For an element whose children are alternatives: the best rank among them so far, and the length of the text and
    /// the gap before them.
    alternatives: Option<(u8, usize, Gap)>,
}

impl TeiReader {
    fn start(&mut self, element: &Element<'_>, parent: TeiFrame) {
        let name = element.name().trim_end_matches(|last: char| last.is_ascii_digit());
        let is_among = |names: &str| names.split(' ').any(|listed| listed == name);
        let is_title =
            parent.is_title || name == "title" && parent.is_omitted && self.title.is_none() && self.text.is_empty();
        let mut frame =
            TeiFrame { is_omitted: parent.is_omitted || is_among(OMITTED), is_title, ..TeiFrame::default() };
        if let Some((best, length, gap)) = self.open.last_mut().and_then(|parent| parent.alternatives.as_mut()) {
            // The editor's own form replaces the first alternative.
            let rank = if is_among("corr ex expan lem reg") { 2 } else { 1 };
            frame.is_omitted |= rank <= *best;
            if !frame.is_omitted {
                (*best, self.gap) = (rank, *gap);
                self.text.truncate(*length);
            }
        }
        if !frame.is_omitted {
            frame.alternatives = is_among("app choice rdgGrp").then_some((0, self.text.len(), self.gap));
            frame.separator = SEPARATORS.iter().position(|(_, names)| is_among(names)).unwrap_or(0);
            self.gap.separator = self.gap.separator.max(frame.separator);
            self.gap.page_breaks += usize::from(name == "pb" && !self.text.is_empty());
            self.gap.is_within_word |= element.is("break", "no");
        }
        self.open.push(frame);
    }

    fn write(&mut self, text: &str) {
        for char in text.chars() {
            if char.is_ascii_whitespace() {
                self.gap.separator = self.gap.separator.max(1);
                continue;
            }
            if self.gap.separator > 0 && !self.gap.is_within_word && !self.text.is_empty() {
                self.text.extend(std::iter::repeat_n(PAGE_BREAK, std::mem::take(&mut self.gap.page_breaks)));
                self.text.push_str(SEPARATORS[self.gap.separator].0);
            }
            (self.gap.separator, self.gap.is_within_word) = (0, false);
            self.text.push(char);
        }
    }
}
