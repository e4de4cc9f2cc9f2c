//! What word processors save: docx, odt and RTF.

mod block_quotes;
pub(super) mod open_document;
pub(super) mod rtf;
mod styles;
pub(super) mod word;

use std::ops::Range;

use block_quotes::ParagraphLayout;

/// What the markup around a piece of text makes of it.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// No part of the finished text: a tracked deletion, a comment, a setting.
    omitted: bool,
    /// Part of the text, but formatted so that no reader sees it.
    hidden: bool,
    /// Read after the body, so that it does not split the sentence it hangs on.
    in_note: bool,
}

/// Collects the visible text of a document, with a blank line between paragraphs.
#[derive(Default)]
pub(super) struct TextBuilder {
    body: String,
    notes: String,
    /// The bytes of each paragraph of the body, for the formats that tell its layout.
    paragraphs: Vec<(Range<usize>, ParagraphLayout)>,
    pub(super) has_hidden_text: bool,
}

impl TextBuilder {
    fn target(&mut self, scope: Scope) -> &mut String {
        if scope.in_note { &mut self.notes } else { &mut self.body }
    }

    fn push(&mut self, scope: Scope, text: &str) {
        match scope {
            Scope { omitted: true, .. } => {}
            Scope { hidden: true, .. } => self.has_hidden_text |= !text.trim().is_empty(),
            _ => self.target(scope).push_str(text),
        }
    }

    /// A space, a tab or a line break, which counts for nothing at the start of a paragraph.
    fn push_space(&mut self, scope: Scope, space: &str) {
        let text = self.target(scope);
        if !text.is_empty() && !text.ends_with("\n\n") {
            self.push(scope, space);
        }
    }

    fn end_paragraph(&mut self, scope: Scope) {
        if scope.omitted {
            return;
        }
        let text = self.target(scope);
        text.truncate(text.trim_end().len());
        if !text.is_empty() {
            text.push_str("\n\n");
        }
    }

    /// Notes the layout of the paragraph that began at byte `start` of the body, and is about to end.
    fn set_layout(&mut self, scope: Scope, start: usize, layout: ParagraphLayout) {
        let end = self.body.trim_end().len();
        self.paragraphs.extend((!scope.in_note && start < end).then_some((start..end, layout)));
    }

    pub(super) fn block_quotes(&self) -> Vec<[usize; 2]> {
        block_quotes::block_quotes(&self.body, &self.paragraphs)
    }

    /// Puts each text between two paragraphs, at its offset. The offsets are in order.
    fn insert_paragraphs(&mut self, insertions: &[(Scope, usize, String)]) {
        let as_paragraph =
            |text: &str| if text.trim().is_empty() { String::new() } else { format!("{}\n\n", text.trim()) };
        let (mut in_body, mut shift) = (insertions.iter().filter(|(scope, ..)| !scope.in_note).peekable(), 0);
        for (bytes, _) in &mut self.paragraphs {
            while let Some((_, _, inserted)) = in_body.next_if(|(_, at, _)| *at <= bytes.start) {
                shift += as_paragraph(inserted).len();
            }
            *bytes = bytes.start + shift..bytes.end + shift;
        }
        for (text, in_note) in [(&mut self.body, false), (&mut self.notes, true)] {
            let mut rest = Vec::new();
            for (_, at, inserted) in insertions.iter().rev().filter(|(scope, ..)| scope.in_note == in_note) {
                rest.push(text.split_off(text.floor_char_boundary(*at)));
                rest.push(as_paragraph(inserted));
            }
            text.extend(rest.into_iter().rev());
        }
    }

    fn len(&self) -> usize {
        self.body.len() + self.notes.len()
    }

    pub(super) fn finish(mut self) -> String {
        self.end_paragraph(Scope::default());
        self.body.push_str(&self.notes);
        self.body.truncate(self.body.trim_end().len());
        self.body
    }
}
