//! Outlined, shadowed and mock bold text is drawn more than once, in nearly the same place.

use hayro_interpret::kurbo::Point;
use rustc_hash::FxHashMap;

/// The greatest distance, in font sizes, at which a letter that is drawn again counts as the same letter. The two
/// letters of "ll" are about twice as far apart.
const MAX_OFFSET: f64 = 0.1;

/// A glyph's code, its size in points, and its square in a grid as fine as the largest offset.
type GridKey = (u32, i64, i64, i64);

/// Where the glyphs of a page have been drawn so far.
#[derive(Default)]
pub(super) struct DrawnGlyphs(FxHashMap<GridKey, Point>);

impl DrawnGlyphs {
    pub(super) fn insert(&mut self, code: u32, at: Point, size: f64) {
        self.0.insert(key(code, at, size), at);
    }

    pub(super) fn contains(&self, code: u32, at: Point, size: f64) -> bool {
        let (code, points, x, y) = key(code, at, size);
        let around = |middle: i64| middle.saturating_sub(1)..=middle.saturating_add(1);
        let mut near = around(x).flat_map(|x| around(y).filter_map(move |y| self.0.get(&(code, points, x, y))));
        near.any(|drawn| drawn.distance(at) < MAX_OFFSET * size)
    }
}

fn key(code: u32, at: Point, size: f64) -> GridKey {
    let points = size.round() + 1.0;
    let square = |coordinate: f64| (coordinate / (MAX_OFFSET * points)).floor() as i64;
    (code, points as i64, square(at.x), square(at.y))
}
