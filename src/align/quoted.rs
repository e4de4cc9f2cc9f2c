//! Finds what a text openly takes from others: quotations, block quotes and a closing list of references.

use std::ops::Range;

use crate::record::merged;

/// Each opening mark, and those that close it.
const MARKS: [(char, &str); 12] = [
    ('"', "\"”"),
    ('“', "”\""),
    ('„', "“”\""),
    ('”', "”"),
    ('«', "»"),
    ('»', "«»"),
    ('‹', "›"),
    ('‘', "’'"),
    ('\'', "'’"),
    ('‚', "‘’"),
    ('「', "」"),
    ('『', "』"),
];
const HEADINGS: [&str; 18] = [
    "references",
    "reference list",
    "bibliography",
    "works cited",
    "literature cited",
    "sources",
    "literatur",
    "literaturverzeichnis",
    "quellen",
    "références",
    "bibliographie",
    "referencias",
    "referências",
    "bibliografía",
    "bibliografia",
    "литература",
    "список литературы",
    "参考文献",
];

/// Ordered byte ranges that do not touch.
pub(crate) fn quoted(text: &str) -> Vec<Range<usize>> {
    let mut start = 0;
    let lines: Vec<_> = text.split_inclusive('\n').map(|line| (line, (start, start += line.len()).0)).collect();
    let is_blank = |line: &str| line.trim().is_empty();
    let is_indented = |line: &str| line.starts_with("    ") || line.starts_with('\t');
    // Where most of a text is indented, indenting marks nothing.
    let indents_quotes =
        2 * lines.iter().filter(|line| is_indented(line.0)).map(|line| line.0.len()).sum::<usize>() < text.len();

    let mut found = Vec::new();
    for lines in lines.split(|line| is_blank(line.0)) {
        let (Some(&(_, start)), Some(&(last, last_start))) = (lines.first(), lines.last()) else { continue };
        let paragraph = start..last_start + last.len();
        // One indented line may be just a paragraph's start, unless a colon announces it.
        let is_set_off = lines.len() > 1 || text[..start].trim_end().ends_with(':');
        if indents_quotes && is_set_off && lines.iter().all(|line| is_indented(line.0)) {
            found.push(paragraph.clone());
        }
        let marked = lines.iter().filter(|line| line.0.trim_start().starts_with('>'));
        found.extend(marked.map(|&(line, start)| start..start + line.len()));
        found.extend(in_marks(&text[paragraph]).into_iter().map(|range| start + range.start..start + range.end));
    }
    let is_heading =
        |line: &str| HEADINGS.contains(&&*line.trim_matches(|char: char| !char.is_alphabetic()).to_lowercase());
    found.extend(
        lines.iter().skip(1).rfind(|line| line.0.len() < 80 && is_heading(line.0)).map(|line| line.1..text.len()),
    );
    merged(found.into_iter())
}

/// A quotation must close in its paragraph, so that one stray mark hides nothing.
fn in_marks(paragraph: &str) -> Vec<Range<usize>> {
    let (mut found, mut resume, mut unclosed) = (Vec::new(), 0, Vec::new());
    for (start, mark) in paragraph.char_indices() {
        let Some((_, closers)) = MARKS.iter().find(|(opener, _)| start >= resume && *opener == mark) else { continue };
        let is_apostrophe = |mark: char| matches!(mark, '\'' | '‘' | '’');
        // An inch sign or an apostrophe follows a word.
        let follows_word = paragraph[..start]
            .ends_with(|last: char| last.is_alphanumeric() || last.is_ascii_punctuation() && !"([:-".contains(last));
        if unclosed.contains(&mark) || follows_word && (is_apostrophe(mark) || "\"”»".contains(mark)) {
            continue;
        }
        let inside = start + mark.len_utf8();
        let mut ends = paragraph[inside..]
            .match_indices(|char| closers.contains(char))
            .map(|(at, closer)| inside + at + closer.len());
        match ends.find(|&end| !is_apostrophe(mark) || !paragraph[end..].starts_with(char::is_alphanumeric)) {
            Some(end) => {
                found.push(start..end);
                resume = end;
            }
            None => unclosed.push(mark),
        }
    }
    found
}
