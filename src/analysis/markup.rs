//! Takes HTML tags and entities out of a text that may just as well be code or mathematics, and turns the operators of
//! TeX into the signs that a page shows for them.

use std::borrow::Cow;
use std::ops::Range;

use super::rewrite::Rewrite;

/// Only these are tags, so that `a<b` and `List<int>` stay what they are.
const TAGS: &str = "a article b blockquote br code dd div dl dt em font h1 h2 h3 h4 h5 h6 hr i input kbd label li mark ol p pre \
                    section small span strong sub sup table tbody td th tr tt u ul var wbr";
/// Each sign, with the commands of TeX that give it. The commands of the space only arrange other signs.
const TEX_SIGNS: [(&str, &str); 10] = [
    ("≤", "le leq leqslant"),
    ("≥", "ge geq geqslant"),
    ("≠", "ne neq"),
    ("<", "lt"),
    (">", "gt"),
    ("×", "times cdot"),
    ("÷", "div"),
    ("±", "pm"),
    ("√", "sqrt"),
    (" ", "frac dfrac tfrac left right displaystyle text mathrm quad qquad"),
];
/// The most bytes of an HTML tag, attributes included. A `<` that is not closed within them is text.
const MAX_TAG_BYTES: usize = 300;
/// The longest name of an entity has 31 letters.
const MAX_ENTITY_BYTES: usize = 33;

#[derive(Default)]
pub(crate) struct WithoutMarkup(Rewrite);

impl WithoutMarkup {
    pub fn read<'a>(&'a mut self, text: &'a str) -> &'a str {
        self.0.fill(text, |replace| {
            let mut resume = 0;
            for at in memchr::memchr3_iter(b'<', b'&', b'\\', text.as_bytes()) {
                let found = match text.as_bytes()[at] {
                    _ if at < resume => None,
                    b'<' => tag(&text[at + 1..]).map(|length| (length + 2, "\n".into())),
                    b'&' => entity(&text[at..]),
                    _ => tex_sign(&text[at + 1..]).map(|(length, sign)| (length + 1, sign.into())),
                };
                if let Some((length, reading)) = found {
                    resume = at + length;
                    replace(at..resume, &reading);
                }
            }
        });
        self.0.text(text)
    }

    /// Where a range of the last result stood in its text.
    pub fn original(&self, range: Range<usize>) -> Range<usize> {
        self.0.original(range)
    }
}

/// The length of the tag that `rest` starts with, without its angle brackets.
fn tag(rest: &str) -> Option<usize> {
    let length = memchr::memchr2(b'>', b'<', &rest.as_bytes()[..rest.len().min(MAX_TAG_BYTES)])?;
    let inside = rest[..length].trim_matches('/');
    let (name, attributes) = inside.split_once(char::is_whitespace).unwrap_or((inside, ""));
    if !rest.starts_with(|first: char| first == '/' || first.is_ascii_alphabetic()) || name.len() > "blockquote".len() {
        return None;
    }
    let is_tag = (attributes.trim().is_empty() || attributes.contains('='))
        && TAGS.split(' ').any(|tag| tag.eq_ignore_ascii_case(name));
    (is_tag && rest.as_bytes()[length] == b'>').then_some(length)
}

/// The length of the entity that `rest` starts with, and its characters.
fn entity(rest: &str) -> Option<(usize, Cow<'_, str>)> {
    let length = rest.bytes().take(MAX_ENTITY_BYTES).position(|byte| byte == b';')? + 1;
    let is_name = rest[1..length - 1].bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'#');
    // The stricter rules for attributes leave `&notes;` alone, which in a page's text would be `¬es;`.
    is_name.then(|| (length, htmlize::unescape_attribute(&rest[..length])))
}

/// The length of the name of the command that `rest` starts with, and its sign.
fn tex_sign(rest: &str) -> Option<(usize, &'static str)> {
    let name = &rest[..rest.bytes().take_while(u8::is_ascii_alphabetic).count()];
    TEX_SIGNS.iter().find(|(_, names)| names.split(' ').any(|known| known == name)).map(|(sign, _)| (name.len(), *sign))
}
