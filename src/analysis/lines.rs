//! The lines and pages of a text, by which a place in it is cited.

/// The form feed, which ends a page in the text of a PDF and in what pdftotext writes.
pub(crate) const PAGE_BREAK: char = '\x0c';

/// Tells the line and the page of any byte of a text, after one pass over that text.
pub(crate) struct LinesAndPages {
    /// The byte offsets of the line feeds, in order.
    line_ends: Vec<usize>,
    /// The byte offsets of the form feeds, in order.
    page_ends: Vec<usize>,
}

impl LinesAndPages {
    pub fn new(text: &str) -> Self {
        let offsets_of = |end: char| memchr::memchr_iter(end as u8, text.as_bytes()).collect();
        Self { line_ends: offsets_of('\n'), page_ends: offsets_of(PAGE_BREAK) }
    }

    /// Lines count from 1 at the start of the text, and go on counting across pages.
    pub fn line(&self, byte: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < byte)
    }

    /// Pages count from 1. A text without a page break has no pages.
    pub fn page(&self, byte: usize) -> Option<usize> {
        (!self.page_ends.is_empty()).then(|| 1 + self.page_ends.partition_point(|&end| end < byte))
    }
}
