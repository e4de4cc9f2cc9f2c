//! A text with some parts replaced, which remembers where the rest stood.

use std::ops::Range;

#[derive(Default)]
pub(super) struct Rewrite {
    text: String,
    shifts: Vec<Shift>,
}

/// The end of one replacement, in both texts.
struct Shift {
    new: usize,
    original: usize,
    is_deletion: bool,
}

impl Rewrite {
    /// Starts again, with whatever replacements `find` reports, in text order.
    pub fn fill(&mut self, original: &str, find: impl FnOnce(&mut dyn FnMut(Range<usize>, &str))) {
        self.text.clear();
        self.shifts.clear();
        let mut copied = 0;
        find(&mut |range, replacement| {
            self.text.extend([&original[copied..range.start], replacement]);
            copied = range.end;
            self.shifts.push(Shift { new: self.text.len(), original: copied, is_deletion: replacement.is_empty() });
        });
        if self.is_changed() {
            self.text.push_str(&original[copied..]);
        }
    }

    pub fn is_changed(&self) -> bool {
        !self.shifts.is_empty()
    }

    pub fn text<'a>(&'a self, original: &'a str) -> &'a str {
        if self.is_changed() { &self.text } else { original }
    }

    /// Where a range stood in the original. What was deleted at its ends stays outside.
    pub fn original(&self, Range { start, end }: Range<usize>) -> Range<usize> {
        let shifted = |at: usize, is_end: bool| {
            let is_before = |shift: &Shift| shift.new < at || shift.new == at && !(is_end && shift.is_deletion);
            let last = self.shifts[..self.shifts.partition_point(is_before)].last();
            last.map_or(at, |shift| shift.original + (at - shift.new))
        };
        shifted(start, false)..shifted(end, true)
    }
}
