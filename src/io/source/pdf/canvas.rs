//! Follows what a PDF page paints, to find the glyphs that a reader sees.
//!
//! A glyph outside the page or its clip is dropped. A glyph is hidden if it is tiny, if it has the colour of the shape
//! or the paper beneath it, or if it is not painted at all. Nothing on a picture is hidden, since OCR programs lay their
//! text over or under a scan in all of these ways.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::object::{Dict, String as PdfString};
use hayro_interpret::kurbo::{BezPath, Point, Rect, Shape, Vec2};
use hayro_interpret::{BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask};

use super::overprint::DrawnGlyphs;
use crate::io::source::ink::{Colour, MAX_HIDDEN_CONTRAST, MAX_HIDDEN_POINTS};

/// Glyph widths are in thousandths of the font size.
const EM: f64 = 1000.0;
/// The height of the middle of a small letter above its baseline, in the same unit.
const MIDDLE_HEIGHT: f64 = 250.0;

pub(super) struct PlacedGlyph {
    /// None if the font does not name the glyph's character.
    pub characters: Option<String>,
    pub at: Placement,
    /// Whether hidden glyphs were drawn just before this glyph.
    pub follows_hidden: bool,
    code: u32,
    middle: Point,
    is_painted: bool,
    is_legible: bool,
}

/// A glyph's stretch of its baseline, and its font size, in points from the lower left corner of the page.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub start: Point,
    pub end: Point,
    pub direction: Vec2,
    pub size: f64,
}

impl PlacedGlyph {
    /// Whether the glyph's characters are known, and all pass `test`.
    pub fn is(&self, test: fn(char) -> bool) -> bool {
        self.characters.as_ref().is_some_and(|characters| characters.chars().all(test))
    }
}

#[derive(Default)]
pub(super) struct Canvas {
    runs: Vec<Vec<PlacedGlyph>>,
    pub pictures: Vec<Rect>,
    /// The bounds and the colour of each filled shape, from the lowest up.
    fills: Vec<(Rect, Colour)>,
    /// For the page and each open clip or group: its bounds, and whether a fill within them covers all that it touches.
    layers: Vec<(Rect, bool)>,
    /// For each open span of marked content, what its glyphs really say, where the file tells.
    spans: Vec<Option<String>>,
}

impl Canvas {
    pub fn new(page: Rect) -> Self {
        Self { layers: vec![(page, true)], ..Self::default() }
    }

    /// The glyphs that a reader sees, each once and in the order of drawing, and whether any others are hidden.
    pub fn visible_glyphs(self) -> (Vec<PlacedGlyph>, bool) {
        // A page that is mostly unpainted text is the OCR of a scan that was traced into shapes.
        let (painted, unpainted): (Vec<_>, Vec<_>) = self.runs.iter().flatten().partition(|glyph| glyph.is_painted);
        let is_ocr = unpainted.len() > painted.len();
        let is_visible = |glyph: &PlacedGlyph| {
            let is_on_picture = || self.pictures.iter().any(|picture| picture.contains(glyph.middle));
            (if glyph.is_painted { glyph.is_legible } else { is_ocr })
                || glyph.is(char::is_whitespace)
                || is_on_picture()
        };
        let (mut visible, mut hidden, mut drawn, mut follows_hidden) = (vec![], vec![], DrawnGlyphs::default(), false);
        // Only whole runs are dropped: where one text covers another, single letters coincide by chance.
        for run in self.runs {
            let is_overprint = run.iter().all(|glyph| drawn.contains(glyph.code, glyph.at.start, glyph.at.size));
            for glyph in run.into_iter().filter(|_| !is_overprint) {
                if is_visible(&glyph) {
                    drawn.insert(glyph.code, glyph.at.start, glyph.at.size);
                    visible.push(PlacedGlyph { follows_hidden: std::mem::take(&mut follows_hidden), ..glyph });
                } else {
                    hidden.push(glyph);
                    follows_hidden = true;
                }
            }
        }
        // The white filling or halo of a visible letter hides nothing.
        (visible, hidden.iter().any(|glyph| !drawn.contains(glyph.code, glyph.at.start, glyph.at.size)))
    }

    fn layer(&self) -> (Rect, bool) {
        self.layers.last().copied().unwrap_or_default()
    }
}

/// The colour of a paint, and its opacity out of 255.
fn colour(props: &DrawProps<'_>) -> (Colour, u8) {
    let Paint::Color(colour) = &props.paint else { return (Colour::Unknown, u8::MAX) };
    let [rgb @ .., opacity] = colour.to_rgba().to_rgba8();
    let is_mixed = props.soft_mask.is_some() || props.blend_mode != BlendMode::Normal;
    (if is_mixed { Colour::Unknown } else { Colour::Rgb(rgb) }, opacity)
}

/// The bounds of a shape, and whether the shape fills them, give or take rounding.
fn bounds(path: &BezPath) -> (Rect, bool) {
    let bounds = path.bounding_box();
    let mut closed = path.clone();
    closed.extend((!path.is_empty()).then_some(hayro_interpret::kurbo::PathEl::ClosePath));
    (bounds, (closed.area().abs() - bounds.area()).abs() <= 0.01 * bounds.area())
}

impl<'a> Device<'a> for Canvas {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let ((ink, opacity), mut placed) = (colour(&props), Vec::new());
        for glyph in run.glyphs() {
            let transform = props.transform * glyph.transform();
            // A font of drawings may have any unit, so its size says nothing of its legibility.
            let (width, least_size) = match &**glyph {
                Glyph::Outline(outline) => (outline.advance_width(), MAX_HIDDEN_POINTS.into()),
                Glyph::Type3(drawn) => (drawn.advance_width(), 0.0),
            };
            let (forward, advance) = match run.writing_mode() {
                WritingMode::Horizontal => (Vec2::new(1.0, 0.0), width.map_or(EM / 2.0, f64::from)),
                WritingMode::Vertical => (Vec2::new(0.0, -1.0), EM),
            };
            let [start, end, em_end] = [0.0, advance, EM].map(|units| transform * (forward * units).to_point());
            let (em, middle) = (em_end - start, transform * Point::new(advance / 2.0, MIDDLE_HEIGHT));
            if em.length() == 0.0 || !self.layer().0.contains(middle) {
                continue;
            }
            let beneath =
                self.fills.iter().rfind(|(area, _)| area.contains(middle)).map_or(Colour::WHITE, |fill| fill.1);
            let named = glyph.as_unicode().map(|name| match name {
                BfString::Char(character) => character.to_string(),
                BfString::String(characters) => characters,
            });
            placed.push(PlacedGlyph {
                characters: self.spans.iter_mut().flatten().next().map(std::mem::take).or(named),
                at: Placement { start, end, direction: em.normalize(), size: em.length() },
                follows_hidden: false,
                code: glyph.char_code(),
                middle,
                is_painted: !matches!(mode, DrawMode::Invisible) && opacity > MAX_HIDDEN_CONTRAST,
                is_legible: em.length() > least_size && !ink.is_lost_in(beneath),
            });
        }
        self.runs.push(placed);
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let ((area, is_rectangle), (clip, is_solid)) = (bounds(&(props.transform * path)), self.layer());
        let fill = match (mode, colour(&props)) {
            // A thick line can be a bar behind a heading.
            (DrawMode::Stroke(stroke), _) => {
                let reach = f64::from(stroke.line_width) * props.transform.determinant().abs().sqrt() / 2.0;
                (reach > MAX_HIDDEN_POINTS.into()).then(|| (area.inflate(reach, reach), Colour::Unknown))
            }
            (_, (colour, u8::MAX)) if is_rectangle && is_solid => Some((area, colour)),
            _ => Some((area, Colour::Unknown)),
        };
        self.fills.extend(fill.map(|(area, colour)| (area.intersect(clip), colour)));
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        self.pictures.push(props.transform.transform_rect_bbox(pixels));
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let ((area, is_rectangle), (outer, is_solid)) = (bounds(&clip.path), self.layer());
        self.layers.push((area.intersect(outer), is_solid && is_rectangle));
    }

    fn push_transparency_group(&mut self, opacity: f32, mask: Option<SoftMask<'a>>, blend: BlendMode) {
        let (outer, is_solid) = self.layer();
        self.layers.push((outer, is_solid && opacity == 1.0 && mask.is_none() && blend == BlendMode::Normal));
    }

    fn pop_clip(&mut self) {
        self.layers.truncate((self.layers.len() - 1).max(1));
    }

    fn pop_transparency_group(&mut self) {
        self.pop_clip();
    }

    /// A PDF text string is UTF-16 after a byte-order mark; without one it is close to Latin-1.
    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let stated = properties.and_then(|properties| properties.get::<PdfString<'_>>(&b"ActualText"[..]));
        self.spans.push(stated.map(|stated| encoding_rs::WINDOWS_1252.decode(stated.as_bytes()).0.into_owned()));
    }

    fn end_marked_content(&mut self) {
        self.spans.pop();
    }
}
