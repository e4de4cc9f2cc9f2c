//! Finds the hyphens and line ends that break words.

use std::ops::Range;

pub(super) fn join_broken_words(text: &str, replace: &mut dyn FnMut(Range<usize>, &str)) {
    let mut line_start = 0;
    for newline in memchr::memchr_iter(b'\n', text.as_bytes()) {
        let line = text[line_start..newline].trim_end();
        let next = text[newline + 1..].trim_start_matches([' ', '\t']);
        // `¬` is how many OCR programs write the hyphen, and `⸗` is that of Fraktur.
        if let Some(head) = line.strip_suffix(['-', '\u{ad}', '‐', '‑', '¬', '⸗', '⹀'])
            && head.ends_with(|last: char| last.is_alphabetic() || ('\u{300}'..'\u{370}').contains(&last))
            && next.starts_with(char::is_alphabetic)
        {
            replace(line_start + head.len()..text.len() - next.len(), "");
        }
        line_start = newline + 1;
    }
}
