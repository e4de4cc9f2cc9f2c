//! Rich Text Format: nested groups of control words, with text in the code page of its font.

use std::collections::HashMap;

use encoding_rs::{Encoding, MACINTOSH, WINDOWS_1252};
use rtf_grimoire::tokenizer::{Token, read_token};

use super::{Scope, TextBuilder};
use crate::error::{Error, Result};

const MAX_DEPTH: usize = 2_000;

/// Groups that hold no text of the document, besides those that `\*` marks as optional.
const OMITTED_GROUPS: &str = "annotation colortbl fldinst fonttbl footer footerf footerl footerr header headerf \
    headerl headerr info listtext nonesttables nonshppict objdata pict pntext revtbl rxe shprslt sp stylesheet tc txe xe";
/// The optional groups that do hold text.
const OPTIONAL_GROUPS_READ: [&str; 4] = ["footnote", "shpinst", "shptxt", "nesttableprops"];

pub(in crate::io::source) fn read(mut rest: &[u8]) -> Result<TextBuilder> {
    let (mut reader, mut outer) = (RtfReader::default(), Vec::new());
    loop {
        let token;
        (rest, token) = read_token(rest).map_err(|_| match rest {
            [] => Error::new("damaged RTF: its end is missing"),
            _ => Error::new("damaged RTF: a control word is malformed"),
        })?;
        match token {
            Token::Newline(_) | Token::ControlBin(_) => {}
            Token::Text(bytes) => reader.push_bytes(&bytes),
            Token::ControlWord { name, arg: Some(byte) } if name == "'" => reader.push_bytes(&[byte as u8]),
            Token::ControlSymbol(symbol @ ('\\' | '{' | '}')) => reader.push_bytes(&[symbol as u8]),
            Token::ControlSymbol(symbol) => reader.control(symbol.encode_utf8(&mut [0; 4]), None),
            Token::ControlWord { name, arg } => reader.control(&name, arg),
            Token::StartGroup if outer.len() == MAX_DEPTH => {
                return Err(Error::new(format!("RTF nested more than {MAX_DEPTH} groups deep")));
            }
            Token::StartGroup => outer.push(reader.enter(reader.group)),
            Token::EndGroup => {
                reader.enter(outer.pop().unwrap_or_default());
                if outer.is_empty() {
                    break;
                }
            }
        }
    }
    match rest.contains(&b'}') {
        true => Err(Error::new("damaged RTF: it has a closing brace too many")),
        false => Ok(reader.text),
    }
}

/// The state that ends with a group.
#[derive(Clone, Copy, Default)]
struct Group {
    scope: Scope,
    deleted: bool,
    font: Option<i32>,
    /// How many characters follow a `\u`, for readers without Unicode.
    fallback_length: Option<usize>,
    is_drop_cap: bool,
}

#[derive(Default)]
struct RtfReader {
    text: TextBuilder,
    group: Group,
    encoding: Option<&'static Encoding>,
    default_font: Option<i32>,
    font_encodings: HashMap<Option<i32>, &'static Encoding>,
    /// Not yet decoded, since a character may be spread over several tokens.
    bytes: Vec<u8>,
    high_surrogate: Option<u16>,
    fallback_left: usize,
    /// The last token was `\*`.
    is_optional: bool,
}

impl RtfReader {
    /// Returns the group that is left.
    fn enter(&mut self, group: Group) -> Group {
        self.decode_bytes();
        self.fallback_left = 0;
        std::mem::replace(&mut self.group, group)
    }

    fn scope(&self) -> Scope {
        Scope { omitted: self.group.scope.omitted || self.group.deleted, ..self.group.scope }
    }

    fn push_bytes(&mut self, bytes: &[u8]) {
        let skipped = self.fallback_left.min(bytes.len());
        self.fallback_left -= skipped;
        if !self.scope().omitted {
            self.bytes.extend_from_slice(&bytes[skipped..]);
        }
    }

    fn decode_bytes(&mut self) {
        let of_font = self.font_encodings.get(&self.group.font.or(self.default_font)).copied();
        let (text, _) = of_font.or(self.encoding).unwrap_or(WINDOWS_1252).decode_without_bom_handling(&self.bytes);
        self.text.push(self.scope(), &text);
        self.bytes.clear();
    }

    fn control(&mut self, name: &str, argument: Option<i32>) {
        self.decode_bytes();
        if self.fallback_left > 0 && name != "u" {
            self.fallback_left -= 1;
            if character(name).is_some() {
                return;
            }
        }
        if std::mem::take(&mut self.is_optional) && !OPTIONAL_GROUPS_READ.contains(&name) {
            self.group.scope.omitted = true;
        }
        let (scope, is_on) = (self.scope(), argument != Some(0));
        match name {
            "*" => self.is_optional = true,
            "u" => self.push_unit(argument.unwrap_or_default() as u16),
            "uc" => self.group.fallback_length = argument.and_then(|length| length.try_into().ok()),
            "mac" => self.encoding = Some(MACINTOSH),
            "ansicpg" => self.encoding = argument.and_then(of_code_page),
            "deff" => self.default_font = argument,
            "f" => self.group.font = argument,
            "fcharset" | "cpg" => {
                let page = if name == "cpg" { argument } else { argument.and_then(code_page_of_charset) };
                self.font_encodings.extend(page.and_then(of_code_page).map(|found| (self.group.font, found)));
            }
            "plain" => (self.group.font, self.group.scope.hidden, self.group.deleted) = (None, false, false),
            "v" => self.group.scope.hidden = is_on,
            "deleted" => self.group.deleted = is_on,
            "pard" => self.group.is_drop_cap = false,
            "dropcapli" => self.group.is_drop_cap = is_on,
            "footnote" | "shptxt" => {
                self.group.scope.in_note = true;
                self.text.end_paragraph(self.scope());
            }
            "par" | "\n" | "\r" if self.group.is_drop_cap || scope.hidden => {}
            "par" | "\n" | "\r" | "cell" | "nestcell" | "row" | "sect" | "page" => self.text.end_paragraph(scope),
            "line" | "column" => self.text.push_space(scope, "\n"),
            "tab" => self.text.push_space(scope, "\t"),
            _ if OMITTED_GROUPS.split(' ').any(|group| group == name) => self.group.scope.omitted = true,
            _ => self.text.push(scope, character(name).unwrap_or_default()),
        }
    }

    /// Adds one unit of UTF-16.
    fn push_unit(&mut self, unit: u16) {
        self.fallback_left = self.group.fallback_length.unwrap_or(1);
        if (0xD800..0xDC00).contains(&unit) {
            self.high_surrogate = Some(unit);
        } else {
            let units: Vec<_> = self.high_surrogate.take().into_iter().chain([unit]).collect();
            self.text.push(self.scope(), &String::from_utf16_lossy(&units));
        }
    }
}

fn character(control: &str) -> Option<&'static str> {
    Some(match control {
        "~" => "\u{a0}",
        "_" => "-",
        "emspace" | "enspace" | "qmspace" => " ",
        "emdash" => "—",
        "endash" => "–",
        "bullet" => "•",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        "zwnj" => "\u{200c}",
        "zwj" => "\u{200d}",
        _ => return None,
    })
}

fn of_code_page(page: i32) -> Option<&'static Encoding> {
    codepage::to_encoding_no_replacement(page.try_into().ok()?)
}

/// Windows' numbers for a font's character set.
fn code_page_of_charset(charset: i32) -> Option<i32> {
    Some(match charset {
        0 => 1252,
        77 => 10_000,
        128 => 932,
        129 => 949,
        134 => 936,
        136 => 950,
        161 => 1253,
        162 => 1254,
        163 => 1258,
        177 => 1255,
        178 => 1256,
        186 => 1257,
        204 => 1251,
        222 => 874,
        238 => 1250,
        _ => return None,
    })
}
