//! Tells a list of references by the look of its entries.
//!
//! An entry is short, opens with names, and has a year that is set off by punctuation, or else an address or page
//! numbers. A list is two entries in a row, or one entry under a heading such as "References". It ends where its
//! entries end.

use std::ops::Range;

use super::TextLine;

/// The most words of one entry in a bibliography: enough for a dozen authors, a long title and a journal.
const MOST_WORDS: usize = 70;
/// The most bytes of one entry in a bibliography. This bounds an entry in a script without spaces, whose words cannot
/// be counted.
const MOST_BYTES: usize = 12 * MOST_WORDS;
/// The most lines over which one entry in a bibliography may be wrapped.
const MOST_LINES: usize = 4;
/// The most words of a line that is taken for the heading of a bibliography, such as "Works cited".
const HEADING_WORDS: usize = 6;
/// The largest share of a bibliography entry's words that start in lower case, even with a long title. Text with a
/// larger share is taken for prose.
const MOST_LOWER_CASE: f32 = 0.75;
/// Words in lower case that may stand among the names of authors.
const PARTICLES: &str = "and et al und y e и de del der den di da du la le van von of for the on in ed eds";
const LOCATORS: [&str; 7] = ["http://", "https://", "www.", "doi:", "doi.org/", " pp.", "n.d."];
const HEADINGS: &str =
    "referenc référenc referênc bibliogra cited consulted sources literatur quellen литератур 参考文献";

/// The byte ranges of the bibliographies among a text's `lines`, each with its heading.
pub(super) fn lists(lines: &[TextLine]) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < lines.len() {
        let (entries, end) = entries_from(lines, at);
        let before = || lines[..at].iter().rfind(|line| !line.is_blank());
        let heading = (entries > 0).then(before).flatten().filter(|line| is_heading(line.text));
        let is_announced =
            heading.is_some_and(|line| HEADINGS.split(' ').any(|word| line.text.to_lowercase().contains(word)));
        if entries > 1 || is_announced {
            let start = heading.unwrap_or(&lines[at]).start.max(found.last().map_or(0, |last: &Range<usize>| last.end));
            found.push(start..lines[end - 1].end());
            at = end;
        } else {
            at += 1;
        }
    }
    found
}

fn is_heading(line: &str) -> bool {
    line.split_whitespace().nth(HEADING_WORDS).is_none()
        && line.chars().count() < 80
        && !line.trim_end().ends_with(['.', '。'])
}

/// The number of bibliography entries that follow each other from line `first` on, and the index of the line after the
/// last entry.
fn entries_from(lines: &[TextLine], first: usize) -> (usize, usize) {
    // In wrapped prose, a line that happens to start with a name follows a line that ends in mid-sentence.
    let goes_on =
        |before: &TextLine| before.text.trim_end().ends_with(|last: char| last.is_alphabetic() || last == ',');
    if lines[first].is_blank()
        || lines[..first].last().is_some_and(|before| goes_on(before) && !is_heading(before.text))
    {
        return (0, first);
    }
    let (mut entries, mut end) = (0, first);
    loop {
        let start = end + lines[end..].iter().take_while(|line| line.is_blank()).count();
        let Some(length) = shortest_entry(&lines[start..]) else { return (entries, end) };
        (entries, end) = (entries + 1, start + length);
        let is_tail = |end: usize| {
            let (own, next) = (&lines[start..=end], lines[end]);
            !next.is_blank()
                && fits_an_entry(own)
                && lines[end - 1].may_be_wrapped()
                && next.may_be_wrapped()
                && shortest_entry(&lines[end..]).is_none()
        };
        while end < lines.len() && is_tail(end) {
            end += 1;
        }
    }
}

fn fits_an_entry(lines: &[TextLine]) -> bool {
    lines.len() <= MOST_LINES && lines.iter().flat_map(|line| line.text.split_whitespace()).nth(MOST_WORDS).is_none()
}

/// The least number of lines, from the start of `lines`, that together look like one entry of a bibliography. None if
/// no entry starts there.
fn shortest_entry(lines: &[TextLine]) -> Option<usize> {
    let opening = without_number(lines.first()?.text.trim());
    if !opens_with_names(opening) {
        return None;
    }
    let mut entry = String::new();
    for (line, count) in lines.iter().take_while(|line| !line.is_blank()).zip(1..) {
        if !fits_an_entry(&lines[..count]) || entry.len() + line.text.len() > MOST_BYTES {
            break;
        }
        entry.extend([if count == 1 { opening } else { line.text.trim() }, " "]);
        let has_locator = LOCATORS.iter().any(|locator| entry.contains(locator));
        if (has_locator || !entry.starts_with(['“', '"', '‘', '\'']) && has_year(&entry)) && !reads_as_prose(&entry)
        {
            return Some(count);
        }
    }
    None
}

/// `line` without a bullet, or a number such as `[1]` or `12.`.
pub(super) fn without_number(line: &str) -> &str {
    line.trim_start_matches(|char: char| char.is_ascii_digit() || char.is_whitespace() || "[].)-–•*".contains(char))
}

/// Whether a possible bibliography `entry` opens with authors: all words before its first full stop, bracket or
/// quotation mark are names. An entry that opens with a web address needs no names.
fn opens_with_names(entry: &str) -> bool {
    let names = entry.split(['.', '(', '“', '"', '．', '（']).next().unwrap_or_default();
    let is_name = |word: &str| {
        !word.starts_with(char::is_lowercase)
            || PARTICLES.split(' ').any(|particle| particle == word.trim_end_matches(','))
    };
    let is_address = entry.starts_with("http") || entry.starts_with("www.");
    // Prose may open with a date and a name: "On 3 May 1999, Dr. Voss". In an entry only the last word may be a year.
    let has_number = names.split_whitespace().rev().skip(1).any(|word| word.starts_with(char::is_numeric));
    let has_end = names.len() < entry.len() && !entry.starts_with('(') && !names.contains(['。', '、']);
    is_address || has_end && !has_number && names.split_whitespace().all(is_name)
}

/// Whether a year stands between punctuation marks, as in "(1999)", ", 1999." and "May 1999.".
///
/// A year in brackets before a word in lower case is a citation in prose: "Voss (1999) argues".
fn has_year(entry: &str) -> bool {
    let numbers = entry.split(|char: char| !char.is_ascii_digit());
    let years = numbers.filter(|number| number.len() == 4 && ("1450"..="2099").contains(number));
    years.map(|year| year.as_ptr().addr() - entry.as_ptr().addr()).any(|at| {
        let (before, after) = (entry[..at].trim_end(), entry[at + 4..].trim_start_matches(['a', 'b', 'c']));
        let after_month = before.rsplit(' ').next().is_some_and(|word| word.starts_with(char::is_uppercase));
        let in_prose = after.strip_prefix(") ").is_some_and(|next| next.starts_with(char::is_lowercase));
        (before.ends_with(['(', ',', '.', ';', '，', '（']) || after_month && before.contains(','))
            && (after.starts_with([')', ',', '.', ';', ':', '，', '）', '．']) || after.trim().is_empty())
            && !in_prose
    })
}

fn reads_as_prose(entry: &str) -> bool {
    let words = entry.split_whitespace().filter(|word| !word.contains('/'));
    let lower_case = words.clone().filter(|word| word.starts_with(char::is_lowercase)).count();
    lower_case as f32 > MOST_LOWER_CASE * words.count() as f32
}
