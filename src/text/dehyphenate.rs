//! Joins words that a line end broke, and remembers where.

/// A text without its line-end hyphens.
#[derive(Default)]
pub(super) struct Dehyphenated {
    pub text: String,
    /// For each join: its place in `text`, and the bytes removed up to and including it.
    joins: Vec<(usize, usize)>,
}

impl Dehyphenated {
    pub fn fill(&mut self, original: &str) {
        self.text.clear();
        self.joins.clear();
        let (mut copied, mut line_start) = (0, 0);
        for newline in memchr::memchr_iter(b'\n', original.as_bytes()) {
            let line = original[line_start..newline].trim_end();
            let next = original[newline + 1..].trim_start_matches([' ', '\t']);
            // `¬` is how many OCR programs write the hyphen.
            if let Some(head) = line.strip_suffix(['-', '\u{ad}', '‐', '‑', '¬'])
                && head.ends_with(|last: char| last.is_alphabetic() || ('\u{300}'..'\u{370}').contains(&last))
                && next.starts_with(char::is_alphabetic)
            {
                self.text.push_str(&original[copied..line_start + head.len()]);
                copied = original.len() - next.len();
                self.joins.push((self.text.len(), copied - self.text.len()));
            }
            line_start = newline + 1;
        }
        self.text.push_str(&original[copied..]);
    }

    /// Where the byte at `at` stood in the original.
    pub fn original(&self, at: usize) -> usize {
        let before = &self.joins[..self.joins.partition_point(|&(place, _)| place <= at)];
        at + before.last().map_or(0, |&(_, removed)| removed)
    }
}
