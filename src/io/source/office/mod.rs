//! What word processors save: docx, odt and RTF.

mod block_quotes;
mod formatting;
pub(super) mod open_document;
pub(super) mod rtf;
mod styles;
pub(super) mod word;

use std::ops::Range;

use self::formatting::{Formatting, in_symbol_font};
use super::content::FileContent;
use super::ink::{Colour, MAX_HIDDEN_POINTS, POSSIBLE_GAP, settle_gaps};

/// What the markup around a piece of text makes of it.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// No part of the finished text: a tracked deletion, a comment, a setting.
    omitted: bool,
    /// In a hidden section or text box, where no formatting can show the text again.
    hidden: bool,
    /// Read after the body, so that it does not split the sentence it hangs on.
    in_note: bool,
    formatting: Formatting,
}

impl Scope {
    fn is_hidden(self) -> bool {
        self.hidden || self.formatting.is_hidden == Some(true)
    }
}

/// Collects the visible text of a document, with a blank line between paragraphs.
#[derive(Default)]
pub(super) struct TextBuilder {
    body: String,
    notes: String,
    /// The bytes of each paragraph of the body, for the formats that tell its layout.
    paragraphs: Vec<(Range<usize>, Formatting)>,
    has_hidden_text: bool,
    /// The colour of the pages, if the file gives one.
    paper: Option<Colour>,
    /// Whether the present page has a drawing that may lie behind its text.
    has_backdrop: bool,
    is_in_superscript: bool,
}

fn trimmed_length(text: &str) -> usize {
    text.trim_end_matches(|last: char| last.is_whitespace() || last == POSSIBLE_GAP).len()
}

impl TextBuilder {
    fn target(&mut self, scope: Scope) -> &mut String {
        if scope.in_note { &mut self.notes } else { &mut self.body }
    }

    fn push(&mut self, scope: Scope, text: &str) {
        let (Scope { formatting, .. }, is_blank) = (scope, text.trim().is_empty());
        if scope.omitted || scope.is_hidden() || text.is_empty() {
            return self.has_hidden_text |= !scope.omitted && !is_blank;
        }
        let paper = if self.has_backdrop { Colour::Unknown } else { self.paper.unwrap_or(Colour::WHITE) };
        let is_tiny = formatting.points.is_some_and(|points| points <= MAX_HIDDEN_POINTS);
        let is_illegible = !is_blank
            && (is_tiny || formatting.ink.is_some_and(|ink| ink.is_lost_in(formatting.background.unwrap_or(paper))));
        let was_superscript = std::mem::replace(&mut self.is_in_superscript, formatting.is_superscript == Some(true));
        let is_note_number = self.is_in_superscript && !was_superscript && text.starts_with(char::is_numeric);
        self.has_hidden_text |= is_illegible;
        let target = self.target(scope);
        if is_illegible {
            // Text that has its full size still leaves a gap.
            let gap = if is_tiny && !text.contains(' ') { POSSIBLE_GAP } else { ' ' };
            return target.extend(target.ends_with(|last: char| !last.is_whitespace() && last != gap).then_some(gap));
        }
        target.extend((is_note_number && target.ends_with(char::is_alphanumeric)).then_some(' '));
        match formatting.is_symbol {
            Some(true) => target.extend(text.chars().map(in_symbol_font)),
            _ => target.push_str(text),
        }
    }

    /// Adds a formula, which is no part of the word or the number before it.
    fn push_formula(&mut self, scope: Scope, formula: &str) {
        let is_after_word = !formula.is_empty() && self.target(scope).ends_with(char::is_alphanumeric);
        self.push(scope, if is_after_word { " " } else { "" });
        self.push(scope, formula);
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
        text.truncate(trimmed_length(text));
        if !text.is_empty() {
            text.push_str("\n\n");
        }
    }

    /// Notes the layout of the paragraph that began at byte `start` of the body, and is about to end.
    fn set_layout(&mut self, scope: Scope, start: usize) {
        let end = trimmed_length(&self.body);
        self.paragraphs.extend((!scope.in_note && start < end).then_some((start..end, scope.formatting)));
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

    pub(super) fn finish(mut self) -> FileContent {
        self.end_paragraph(Scope::default());
        let text = settle_gaps((self.body + &self.notes).trim_end());
        let block_quotes = block_quotes::block_quotes(&text, &self.paragraphs);
        FileContent {
            title: None,
            text: text.replace(POSSIBLE_GAP, ""),
            has_hidden_text: self.has_hidden_text,
            block_quotes,
        }
    }
}
