//! Gives passages what a reader needs to quote and cite them: their texts, lines and pages.

use crate::analysis::{LinesAndPages, Offsets};
use crate::record::{Document, Passage};

/// `documents` are the query and the match. Each is passed over once, however many passages there are.
pub(super) fn add_excerpts(passages: &mut [Passage], documents: [&Document; 2]) {
    let texts = documents.map(Document::text);
    let offsets = texts.each_ref().map(|text| Offsets::code_points(text));
    let layouts = texts.each_ref().map(|text| LinesAndPages::new(text));
    for passage in passages {
        let ranges = passage.ranges();
        let excerpt = |side: usize| {
            let bytes = offsets[side].to_bytes(&ranges[side]);
            let (line, page) = (layouts[side].line(bytes.start), layouts[side].page(bytes.start));
            (Some(texts[side][bytes].to_owned()), Some(line), page)
        };
        (passage.query_text, passage.query_line, passage.query_page) = excerpt(0);
        (passage.match_text, passage.match_line, passage.match_page) = excerpt(1);
    }
}
