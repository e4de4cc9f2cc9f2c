//! Tells the block quotations of a word processor's file by their style or their indent.

use std::ops::Range;

/// A quotation is indented by at least this many twips (twentieths of a point) more than the body: 0.6 cm, which is
/// just under the least that style guides ask for, a quarter of an inch.
const LEAST_INDENT: f32 = 340.0;
/// The body's indent is the least that this share of the text does not exceed. So a title that is not indented does
/// not make quotations of a body that is.
const BODY_SHARE: f32 = 0.1;

/// What a style, or a paragraph's own formatting, says about its layout. What it leaves open is None.
#[derive(Clone, Copy, Default)]
pub(super) struct ParagraphLayout {
    /// In twips, on the side where lines start.
    pub indent: Option<f32>,
    /// Some(false) where an indent has another reason: a list, a hanging indent, a table's cell.
    pub is_quotation: Option<bool>,
}

impl ParagraphLayout {
    /// What the name of a style says. Word and LibreOffice store the English names of their own styles.
    pub fn of_style_name(name: &str) -> Self {
        let name = name.to_lowercase().replace("_20_", "").replace(' ', "");
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let is_quotation = has(&["quot", "blocktext"]);
        Self {
            indent: None,
            is_quotation: (is_quotation || has(&["list", "heading", "title"])).then_some(is_quotation),
        }
    }

    /// This layout, with what it leaves open taken from `base`.
    pub fn over(self, base: Self) -> Self {
        Self { indent: self.indent.or(base.indent), is_quotation: self.is_quotation.or(base.is_quotation) }
    }
}

/// Those of the `paragraphs` of `text` that are quotations. They come in order and in bytes, and go out in code points.
pub(super) fn block_quotes(text: &str, paragraphs: &[(Range<usize>, ParagraphLayout)]) -> Vec<[usize; 2]> {
    let indent = |layout: &ParagraphLayout| layout.indent.unwrap_or(0.0);
    let mut plain: Vec<_> = paragraphs.iter().filter(|(_, layout)| layout.is_quotation.is_none()).collect();
    plain.sort_by(|a, b| indent(&a.1).total_cmp(&indent(&b.1)));
    let mut left = BODY_SHARE * plain.iter().map(|(bytes, _)| bytes.len() as f32).sum::<f32>();
    let body = plain.iter().find(|(bytes, _)| {
        left -= bytes.len() as f32;
        left <= 0.0
    });
    let least = body.map_or(0.0, |(_, layout)| indent(layout).max(0.0)) + LEAST_INDENT;

    let (mut bytes_passed, mut chars) = (0, 0);
    let mut in_chars = |byte: usize| {
        let byte = text.floor_char_boundary(byte).max(bytes_passed);
        chars += text[std::mem::replace(&mut bytes_passed, byte)..byte].chars().count();
        chars
    };
    let quotations = paragraphs.iter().filter(|(_, layout)| layout.is_quotation.unwrap_or(indent(layout) >= least));
    quotations.map(|(bytes, _)| [in_chars(bytes.start), in_chars(bytes.end)]).collect()
}
