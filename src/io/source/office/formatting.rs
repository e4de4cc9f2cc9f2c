//! How text is formatted, as far as that changes what a reader takes from it.

use crate::io::source::ink::Colour;

/// What a style, or direct formatting, says about a paragraph and its text. What it leaves open is None.
#[derive(Clone, Copy, Default)]
pub(super) struct Formatting {
    pub is_hidden: Option<bool>,
    pub ink: Option<Colour>,
    pub background: Option<Colour>,
    pub points: Option<f32>,
    pub is_superscript: Option<bool>,
    /// Whether the font is Symbol, whose Latin letters stand for Greek letters and signs.
    pub is_symbol: Option<bool>,
    /// In twips (twentieths of a point), on the side where lines start.
    pub indent: Option<f32>,
    /// Some(false) where an indent has another reason: a list, a hanging indent, a table's cell.
    pub is_quotation: Option<bool>,
}

impl Formatting {
    /// What the name of a style says. Word and LibreOffice store the English names of their own styles.
    pub fn of_style_name(name: &str) -> Self {
        let name = name.to_lowercase().replace("_20_", "").replace(' ', "");
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let is_quotation = has(&["quot", "blocktext"]);
        Self {
            is_quotation: (is_quotation || has(&["list", "heading", "title"])).then_some(is_quotation),
            ..Self::default()
        }
    }

    /// This formatting, with what it leaves open taken from `base`.
    pub fn over(self, base: Self) -> Self {
        Self {
            is_hidden: self.is_hidden.or(base.is_hidden),
            ink: self.ink.or(base.ink),
            background: self.background.or(base.background),
            points: self.points.or(base.points),
            is_superscript: self.is_superscript.or(base.is_superscript),
            is_symbol: self.is_symbol.or(base.is_symbol),
            indent: self.indent.or(base.indent),
            is_quotation: self.is_quotation.or(base.is_quotation),
        }
    }
}

/// What the Symbol font draws for a character. Word processors store its codes as they are, or from U+F000 on.
pub(super) fn in_symbol_font(character: char) -> char {
    let code =
        u8::try_from(u32::from(character) & !0xF000).ok().filter(|_| !('\u{100}'..'\u{f000}').contains(&character));
    code.and_then(|code| pdf_encoding::SYMBOL.get(code)).filter(|_| character != ' ').unwrap_or(character)
}
