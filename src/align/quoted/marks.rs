//! Finds the text between quotation marks.

use std::ops::Range;

/// Each opening mark, and the marks that close it.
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
/// The most bytes in a quotation whose closing mark could also be the apostrophe of a possessive, as in "the workers’
/// wages". A quotation this short is only a phrase, so a misread apostrophe cannot excuse a whole passage.
const LONGEST_PHRASE: usize = 80;

/// The byte ranges of the quotations in a paragraph. A quotation must close in its paragraph, and before the same mark
/// opens another, so that a stray mark hides nothing.
pub(super) fn quotations(paragraph: &str) -> Vec<Range<usize>> {
    let (mut found, mut resume) = (Vec::new(), 0);
    // For each mark, the byte up to which an earlier search has found nothing that closes it.
    let mut unclosed_until = [0; MARKS.len()];
    for (start, mark) in paragraph.char_indices() {
        let Some(kind) = MARKS.iter().position(|(opener, _)| start >= resume && *opener == mark) else { continue };
        if start >= unclosed_until[kind] && may_open(paragraph, start, mark) {
            match end_of(paragraph, start, MARKS[kind]) {
                Ok(end) => {
                    found.push(start..end);
                    resume = end;
                }
                Err(searched) => unclosed_until[kind] = searched,
            }
        }
    }
    found
}

fn is_apostrophe(mark: char) -> bool {
    matches!(mark, '\'' | '‘' | '’')
}

/// Whether the `mark` at byte `at` stands as an opening mark does. An inch sign or an apostrophe follows a word, and
/// the apostrophe of "'90s" comes before a digit.
fn may_open(paragraph: &str, at: usize, mark: char) -> bool {
    let follows_word = paragraph[..at]
        .ends_with(|last: char| last.is_alphanumeric() || last.is_ascii_punctuation() && !"([:-".contains(last));
    let after = &paragraph[at + mark.len_utf8()..];
    match mark {
        _ if is_apostrophe(mark) => {
            !follows_word && !after.starts_with(|next: char| next.is_numeric() || next.is_whitespace())
        }
        '"' | '”' | '»' => !follows_word && !after.starts_with(char::is_whitespace),
        _ => true,
    }
}

/// The byte after the mark that closes the quotation at `start`, or else the byte at which the search gave up.
fn end_of(paragraph: &str, start: usize, (opener, closers): (char, &str)) -> Result<usize, usize> {
    let (inside, mut possessive, mut searched) = (start + opener.len_utf8(), None, paragraph.len());
    for (at, mark) in paragraph[inside..].match_indices(|mark| mark == opener || closers.contains(mark)) {
        let (before, after) = (&paragraph[..inside + at], &paragraph[inside + at + mark.len()..]);
        let (end, starts_word) = (before.len() + mark.len(), after.starts_with(char::is_alphanumeric));
        let goes_on =
            after.strip_prefix(char::is_whitespace).is_some_and(|next| next.starts_with(char::is_alphanumeric));
        if starts_word && before.ends_with(char::is_whitespace) && mark.starts_with(opener) {
            searched = before.len();
            break;
        } else if !closers.contains(mark) || is_apostrophe(opener) && starts_word {
            continue;
        } else if is_apostrophe(opener) && before.ends_with('s') && goes_on {
            possessive = possessive.or((at <= LONGEST_PHRASE).then_some(end));
        } else {
            return Ok(end);
        }
    }
    possessive.ok_or(searched)
}
