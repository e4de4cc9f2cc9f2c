//! Turns the glyphs that a PDF page draws into words and lines.
//!
//! Glyphs are taken in the order they are drawn, which is reading order in what word processors,
//! browsers and TeX write, columns included. Their positions say where the spaces are.

use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::Rect;
use hayro_interpret::{Context, InterpreterCache, InterpreterSettings, TransformExt, interpret_page};
use icu_normalizer::ComposingNormalizerBorrowed;
use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};

use super::canvas::{Canvas, PlacedGlyph, Placement};
use super::line_numbers;
use crate::io::source::ink::{POSSIBLE_GAP, settle_gaps};

/// A wider gap between glyphs is a space. Like the distances below it is in font sizes, and kerning stays under it.
const WORD_GAP: f64 = 0.14;
/// Spaced letters are closer together than this. The space of a typewriter font is wider.
const MAX_LETTER_SPACING: f64 = 0.5;
/// A superscript is raised by more than this.
const SUPERSCRIPT_RISE: f64 = 0.2;
/// A larger step across the baseline starts a line. Superscripts stay under it.
const LINE_GAP: f64 = 0.7;
/// A larger step starts a paragraph. Double spacing stays under it.
const PARAGRAPH_GAP: f64 = 2.6;
/// The fewest gaps between letters from which their spacing is judged, so that "a b c" stays three words.
const MIN_LETTER_GAPS: usize = 4;

#[derive(Default)]
pub(super) struct PageText {
    pub(super) text: String,
    pub(super) has_picture: bool,
    pub(super) has_hidden_text: bool,
    pub(super) known_glyphs: usize,
    /// Glyphs whose font does not name their character.
    pub(super) unknown_glyphs: usize,
    /// Right-to-left letters that were drawn moving right, less those drawn moving left.
    drawn_backwards: isize,
    previous: Option<Placement>,
}

pub(super) fn read<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> PageText {
    let (width, height) = page.render_dimensions();
    let area = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(false).to_kurbo();
    let mut context = Context::new(transform, area, cache, page.xref(), InterpreterSettings::default());
    let mut canvas = Canvas::new(area);
    interpret_page(page, &mut context, &mut canvas);
    let (has_picture, (glyphs, has_hidden_text)) = (!canvas.pictures.is_empty(), canvas.visible_glyphs());
    let mut found = PageText { has_picture, has_hidden_text, ..PageText::default() };
    for line in line_numbers::remove(glyphs).chunk_by(|a, b| step(a.at, b.at).1.abs() <= LINE_GAP) {
        let line_spacing = letter_spacing(line).unwrap_or(0.0);
        // Where a file draws its spaces, each word may have a spacing of its own.
        for word in line.split_inclusive(|glyph| glyph.is(char::is_whitespace)) {
            let word_gap = letter_spacing(word).unwrap_or(line_spacing) + WORD_GAP;
            word.iter().for_each(|glyph| found.place(glyph, word_gap));
        }
    }
    let arrange = if found.drawn_backwards > 0 { to_reading_order } else { str::to_owned };
    let text = settle_gaps(&found.text).replace(POSSIBLE_GAP, "");
    let lines: Vec<_> = text.trim().lines().map(|line| arrange(line.trim())).collect();
    found.text = ComposingNormalizerBorrowed::new_nfc().normalize(&lines.join("\n")).into_owned();
    found
}

/// How far a glyph starts from the end of the `previous` glyph, in font sizes: along the baseline, and above it.
fn step(previous: Placement, here: Placement) -> (f64, f64) {
    let step = (here.start - previous.end) / previous.size.max(here.size);
    (step.dot(previous.direction), previous.direction.cross(step))
}

/// The median gap between two letters of `glyphs`, if it is wide enough to be taken for a space, and otherwise 0.
fn letter_spacing(glyphs: &[PlacedGlyph]) -> Option<f64> {
    let pairs = glyphs.windows(2).filter(|pair| pair.iter().all(|glyph| glyph.is(char::is_alphabetic)));
    let mut gaps: Vec<_> = pairs.map(|pair| step(pair[0].at, pair[1].at).0).collect();
    gaps.sort_by(f64::total_cmp);
    let median = gaps.get(gaps.len().saturating_sub(1) / 2).filter(|_| gaps.len() >= MIN_LETTER_GAPS)?;
    Some(if (WORD_GAP / 2.0..MAX_LETTER_SPACING).contains(median) { *median } else { 0.0 })
}

fn is_right_to_left(character: char) -> bool {
    matches!(bidi_class(character), BidiClass::R | BidiClass::AL)
}

/// Most PDF writers draw Hebrew and Arabic from left to right, last letter first. Reordering such a line for display
/// a second time gives the order in which it is read.
fn to_reading_order(line: &str) -> String {
    let count = |test: fn(char) -> bool| line.chars().filter(|&character| test(character)).count();
    let is_mostly_right_to_left = 2 * count(is_right_to_left) > count(char::is_alphanumeric);
    let level = if is_mostly_right_to_left { Level::rtl() } else { Level::ltr() };
    if line.is_empty() {
        String::new()
    } else {
        ParagraphBidiInfo::new(line, Some(level)).reorder_line(0..line.len()).into()
    }
}

impl PageText {
    fn place(&mut self, glyph: &PlacedGlyph, word_gap: f64) {
        let here = glyph.at;
        let Some(mut characters) = glyph.characters.clone() else {
            self.unknown_glyphs += 1;
            self.separate(glyph, word_gap);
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
        self.separate(glyph, word_gap);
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

    /// Writes the white space that lies between the last glyph and `glyph`.
    fn separate(&mut self, glyph: &PlacedGlyph, word_gap: f64) {
        let here = glyph.at;
        let Some(previous) = self.previous.replace(here) else { return };
        let (along, above) = step(previous, here);
        let is_note_number =
            above > SUPERSCRIPT_RISE && glyph.is(char::is_numeric) && self.text.ends_with(char::is_alphanumeric);
        let is_turned = previous.direction.dot(here.direction) < 0.5;
        if above.abs() > LINE_GAP {
            self.text.truncate(self.text.trim_end().len());
            self.text.push_str(if above.abs() > PARAGRAPH_GAP { "\n\n" } else { "\n" });
        } else if along > word_gap || step(here, previous).0 > WORD_GAP || is_turned || is_note_number {
            self.space();
        } else if glyph.follows_hidden && !self.text.ends_with(char::is_whitespace) {
            self.text.push(POSSIBLE_GAP);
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
