//! Turns the glyphs that a PDF page draws into words and lines.
//!
//! Glyphs are taken in the order they are drawn, which is reading order in what word processors,
//! browsers and TeX write, columns included. Their positions say where the spaces are.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::object::{Dict, String as PdfString};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use icu_normalizer::ComposingNormalizerBorrowed;

use super::direction::{is_right_to_left, to_reading_order};
use super::overprint::DrawnGlyphs;

/// Glyph widths are in thousandths of the font size.
const EM: f64 = 1000.0;
/// Distances between glyphs, in font sizes. Kerning stays below the first, superscripts below the
/// second and double spacing below the third.
const WORD_GAP: f64 = 0.14;
const LINE_GAP: f64 = 0.7;
const PARAGRAPH_GAP: f64 = 2.6;

#[derive(Default)]
pub(super) struct PageText {
    pub(super) text: String,
    pub(super) has_picture: bool,
    pub(super) known_glyphs: usize,
    /// Glyphs whose font does not name their character.
    pub(super) unknown_glyphs: usize,
    /// Right-to-left letters that were drawn moving right, less those drawn moving left.
    drawn_backwards: isize,
    previous: Option<Placement>,
    drawn: DrawnGlyphs,
    /// For each open span of marked content, what its glyphs really say, where the file tells.
    spans: Vec<Option<String>>,
}

#[derive(Clone, Copy)]
struct Placement {
    start: Point,
    end: Point,
    direction: Vec2,
    size: f64,
}

pub(super) fn read<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> PageText {
    let (width, height) = page.render_dimensions();
    let area = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(false).to_kurbo();
    let mut context = Context::new(transform, area, cache, page.xref(), InterpreterSettings::default());
    let mut found = PageText::default();
    interpret_page(page, &mut context, &mut found);
    let arrange = if found.drawn_backwards > 0 { to_reading_order } else { str::to_owned };
    let lines: Vec<_> = found.text.trim().lines().map(|line| arrange(line.trim())).collect();
    found.text = ComposingNormalizerBorrowed::new_nfc().normalize(&lines.join("\n")).into_owned();
    found
}

impl PageText {
    fn place(&mut self, glyph: &Glyph<'_>, here: Placement) {
        let characters = match glyph.as_unicode() {
            Some(BfString::Char(character)) => Some(character.to_string()),
            Some(BfString::String(characters)) => Some(characters),
            None => None,
        };
        let stated = self.spans.iter_mut().flatten().next().map(std::mem::take);
        let Some(mut characters) = stated.or(characters) else {
            self.unknown_glyphs += 1;
            self.separate(here);
            return self.text.push(char::REPLACEMENT_CHARACTER);
        };
        // Mock bold may strike each glyph twice within one run.
        let is_in_place = |previous: Placement| previous.start.distance(here.start) < 0.05 * here.size;
        if self.previous.is_some_and(is_in_place) && self.text.ends_with(&characters) {
            return;
        }
        self.known_glyphs += 1;
        if characters.starts_with(is_right_to_left) {
            let moves_left =
                self.previous.is_some_and(|previous| (here.start - previous.start).dot(here.direction) < 0.0);
            self.drawn_backwards += if moves_left { -1 } else { 1 };
            if self.drawn_backwards > 0 {
                // The letters of a ligature are already in order, and the line will be reversed.
                characters = characters.chars().rev().collect();
            }
        }
        let is_stacked =
            self.previous.is_some_and(|previous| (here.start - previous.end).dot(here.direction) < -0.2 * here.size);
        self.separate(here);
        let accent = self.text.chars().next_back().and_then(combining_form).filter(|_| is_stacked);
        if accent.is_some() {
            self.text.pop();
        }
        for character in characters.chars() {
            match character {
                'ı' if accent.is_some() => self.text.push('i'),
                '\u{FB00}'..='\u{FB06}' => {
                    self.text.push_str(&ComposingNormalizerBorrowed::new_nfkc().normalize(&character.to_string()));
                }
                _ if character.is_whitespace() || character.is_control() => self.space(),
                _ => self.text.push(character),
            }
        }
        self.text.extend(accent);
    }

    /// Writes the white space that lies between the last glyph and this one.
    fn separate(&mut self, here: Placement) {
        let Some(previous) = self.previous.replace(here) else { return };
        let size = previous.size.max(here.size);
        let step = (here.start - previous.end) / size;
        let (along, across) = (step.dot(previous.direction), step.cross(previous.direction).abs());
        if across > LINE_GAP {
            self.text.truncate(self.text.trim_end().len());
            self.text.push_str(if across > PARAGRAPH_GAP { "\n\n" } else { "\n" });
        } else if along > WORD_GAP || (previous.start - here.end).dot(previous.direction) / size > WORD_GAP {
            self.space();
        }
    }

    fn space(&mut self) {
        if !self.text.ends_with(char::is_whitespace) {
            self.text.push(' ');
        }
    }
}

/// TeX draws an accented letter as the accent and then the letter in the same place.
fn combining_form(accent: char) -> Option<char> {
    const SPACING: &str = "`´ˆ˜¯˘˙¨˚˝ˇ¸";
    const COMBINING: &str = "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30A}\u{30B}\u{30C}\u{327}";
    SPACING.chars().zip(COMBINING.chars()).find_map(|(spacing, combining)| (spacing == accent).then_some(combining))
}

/// A PDF text string is UTF-16 after a byte-order mark; without one it is close to Latin-1.
fn text_string(bytes: &[u8]) -> String {
    encoding_rs::WINDOWS_1252.decode(bytes).0.into_owned()
}

impl<'a> Device<'a> for PageText {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let mut placed = Vec::new();
        for glyph in run.glyphs() {
            let transform: Affine = props.transform * glyph.transform();
            let width = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width(),
                Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let start = transform * Point::ZERO;
            let (forward, advance) = match run.writing_mode() {
                WritingMode::Horizontal => (Vec2::new(1.0, 0.0), width.map_or(EM / 2.0, f64::from)),
                WritingMode::Vertical => (Vec2::new(0.0, -1.0), EM),
            };
            let reach = |units: f64| transform * (forward * units).to_point();
            let em = reach(EM) - start;
            if em.length() > 0.0 {
                let here = Placement { start, end: reach(advance), direction: em.normalize(), size: em.length() };
                placed.push((glyph, here));
            }
        }
        // Only whole runs are dropped: where one text covers another, single letters coincide by chance.
        if placed.iter().all(|(glyph, here)| self.drawn.contains(glyph.char_code(), here.start, here.size)) {
            return;
        }
        for (glyph, here) in placed {
            self.drawn.insert(glyph.char_code(), here.start, here.size);
            self.place(glyph, here);
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let stated = properties.and_then(|properties| properties.get::<PdfString<'_>>(&b"ActualText"[..]));
        self.spans.push(stated.map(|stated| text_string(stated.as_bytes())));
    }

    fn end_marked_content(&mut self) {
        self.spans.pop();
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.has_picture = true;
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
