//! Joins the pages of a PDF into one text, with a form feed for each page break.

use crate::analysis::PAGE_BREAK;

/// A page without text has its form feed too, so that later pages keep their numbers.
///
/// The form feed stands before the line feed that ends a page's last line. Whatever reads lines then takes it for
/// trailing space, and `--dehyphenate` joins a word across it. A page starts a new paragraph, unless its first letter is
/// in lower case and so continues a sentence.
pub(super) fn join(pages: &[String]) -> String {
    let (mut text, mut has_words) = (String::new(), false);
    for (number, page) in pages.iter().enumerate() {
        text.extend((number > 0).then_some(PAGE_BREAK));
        if has_words && !page.is_empty() {
            text.push_str(if page.starts_with(char::is_lowercase) { "\n" } else { "\n\n" });
        }
        text.push_str(page);
        has_words |= !page.is_empty();
    }
    text
}
