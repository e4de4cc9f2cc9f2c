//! Text that is safe to send to a terminal.

/// Appends `text`, with the characters that a terminal would act on spelled out. Tabs and line
/// feeds stay.
pub(crate) fn push_printable(out: &mut String, text: &str) {
    for char in text.chars() {
        let reorders = matches!(char, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if char.is_control() && !matches!(char, '\t' | '\n') || reorders {
            out.extend(char.escape_default());
        } else {
            out.push(char);
        }
    }
}

/// A message as one printable line, so that what it quotes cannot pass for another message.
pub(crate) fn printable_line(message: &str) -> String {
    let mut line = String::new();
    push_printable(&mut line, &message.replace('\n', "\\n"));
    line
}

/// `text` with one space for each run of white space, and none at its ends.
pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
