//! A quote at the start of one cell and another at the end of a later row make well-formed CSV: one
//! cell, which swallows the rows between. Only the look of its lines gives that away.

#[derive(PartialEq)]
pub(super) enum Verdict {
    Sound,
    Doubtful,
    Stray,
}

/// Lines enough to judge by.
const MAX_LINES: usize = 1_000;

/// Judges one row, as it stands in a table of `width` columns. `quotes_properly` says that an
/// earlier row had a cell that needed its quotes.
pub(super) fn judge(row: &[u8], delimiter: u8, width: usize, quotes_properly: bool) -> Verdict {
    if width < 2 || memchr::memchr2(b'\n', b'\r', row).is_none() {
        return Verdict::Sound;
    }
    let lines = row.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.is_empty()).take(MAX_LINES);
    // A line that starts with a tab is an indented paragraph.
    let is_row = |line: &&[u8]| line[0] != b'\t' && memchr::memchr_iter(delimiter, line).count() + 1 == width;
    let rows: Vec<Vec<&[u8]>> =
        lines.clone().filter(is_row).map(|line| line.split(|&byte| byte == delimiter).collect()).collect();
    if rows.len() < 2 || rows.len() * 5 < lines.count() * 4 {
        return Verdict::Sound;
    }
    let some_column = |test: fn(&[u8], &[u8]) -> bool| {
        (0..width).any(|column| rows.windows(2).all(|pair| test(pair[0][column], pair[1][column])))
    };
    let has_keys = some_column(|above, below| is_key(above) && is_key(below));
    let is_long = rows.len() > 2;
    let is_numbered = is_long && some_column(counts_on);
    let has_tabs = delimiter == b'\t';
    let quotes_properly = quotes_properly || memchr::memmem::find(row, b"\"\"").is_some();
    if is_numbered || !quotes_properly && (has_keys || is_long && has_tabs) {
        Verdict::Stray
    } else if has_keys || !quotes_properly && (is_long || has_tabs) {
        Verdict::Doubtful
    } else {
        Verdict::Sound
    }
}

/// An id, a number or a date, and no piece of a sentence.
fn is_key(cell: &[u8]) -> bool {
    cell.iter().any(u8::is_ascii_digit) && !cell.iter().any(|byte| matches!(byte, b' ' | b'"'))
}

fn counts_on(above: &[u8], below: &[u8]) -> bool {
    let number = |cell| str::from_utf8(cell).ok()?.parse::<u64>().ok();
    number(above).zip(number(below)).is_some_and(|(above, below)| above.checked_add(1) == Some(below))
}
