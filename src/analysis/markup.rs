//! Takes HTML tags and entities out of a text that may just as well be code or mathematics.

use std::ops::Range;

use super::rewrite::Rewrite;

/// Only these are tags, so that `a<b` and `List<int>` stay what they are.
const TAGS: &str = "a article b blockquote br code dd div dl dt em font h1 h2 h3 h4 h5 h6 hr i input kbd label li mark ol p pre \
                    section small span strong sub sup table tbody td th tr tt u ul var wbr";
const ENTITIES: [(&str, char); 16] = [
    ("amp", '&'),
    ("lt", '<'),
    ("gt", '>'),
    ("quot", '"'),
    ("apos", '\''),
    ("nbsp", ' '),
    ("lsquo", '‘'),
    ("rsquo", '’'),
    ("ldquo", '“'),
    ("rdquo", '”'),
    ("ndash", '–'),
    ("mdash", '—'),
    ("hellip", '…'),
    ("minus", '−'),
    ("times", '×'),
    ("divide", '÷'),
];
const MAX_TAG_BYTES: usize = 300;
const MAX_ENTITY_BYTES: usize = 10;

#[derive(Default)]
pub(crate) struct WithoutMarkup(Rewrite);

impl WithoutMarkup {
    pub fn read<'a>(&'a mut self, text: &'a str) -> &'a str {
        self.0.fill(text, |replace| {
            let mut resume = 0;
            for at in memchr::memchr2_iter(b'<', b'&', text.as_bytes()) {
                let found = if text.as_bytes()[at] == b'<' { tag(&text[at + 1..]) } else { entity(&text[at + 1..]) };
                if let Some((length, char)) = found.filter(|_| at >= resume) {
                    resume = at + length + 2;
                    replace(at..resume, char.encode_utf8(&mut [0; 4]));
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

/// The length of what stands before the closing character, and what it all reads as.
fn tag(rest: &str) -> Option<(usize, char)> {
    let length = memchr::memchr2(b'>', b'<', &rest.as_bytes()[..rest.len().min(MAX_TAG_BYTES)])?;
    let inside = rest[..length].trim_matches('/');
    let (name, attributes) = inside.split_once(char::is_whitespace).unwrap_or((inside, ""));
    if !rest.starts_with(|first: char| first == '/' || first.is_ascii_alphabetic()) || name.len() > "blockquote".len() {
        return None;
    }
    let is_tag = (attributes.trim().is_empty() || attributes.contains('='))
        && TAGS.split(' ').any(|tag| tag.eq_ignore_ascii_case(name));
    (is_tag && rest.as_bytes()[length] == b'>').then_some((length, '\n'))
}

fn entity(rest: &str) -> Option<(usize, char)> {
    let name = &rest[..rest.bytes().take(MAX_ENTITY_BYTES).position(|byte| byte == b';')?];
    let char = match name.strip_prefix('#').map(|number| (number, number.strip_prefix(['x', 'X']))) {
        Some((_, Some(hex))) => char::from_u32(u32::from_str_radix(hex, 16).ok()?)?,
        Some((number, None)) => char::from_u32(number.parse().ok()?)?,
        None => ENTITIES.iter().find(|entity| entity.0 == name)?.1,
    };
    Some((name.len(), char))
}
