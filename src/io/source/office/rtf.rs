//! Rich Text Format: nested groups of control words, with text in the code page of its font.

use std::collections::HashMap;

use encoding_rs::WINDOWS_1252;
use oem_cp::code_table::DECODING_TABLE_CP_MAP;
use rtf_grimoire::tokenizer::{Token, read_token};

use super::{Scope, TextBuilder};
use crate::error::{Error, Result};
use crate::io::source::formula::FormulaWriter;
use crate::io::source::ink::Colour;

/// The deepest nesting of groups that an RTF file may have. It is the same limit as for HTML and XML.
const MAX_DEPTH: usize = 2_000;

/// Groups that hold no text of the document, besides those that `\*` marks as optional.
const OMITTED_GROUPS: &str = "annotation colortbl fldinst fonttbl footer footerf footerl footerr header headerf \
    headerl headerr info listtext nonesttables nonshppict objdata pict pntext revtbl rxe shprslt sp stylesheet tc txe xe mmathPict";
/// The optional groups that do hold text.
const OPTIONAL_GROUPS_READ: [&str; 7] =
    ["footnote", "shpinst", "shptxt", "nesttableprops", "ud", "moMath", "moMathPara"];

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
            Token::StartGroup => outer.push(reader.enter(RtfGroup { is_formula_element: false, ..reader.group })),
            Token::EndGroup => {
                if reader.enter(outer.pop().unwrap_or_default()).is_formula_element {
                    reader.text.push_formula(reader.group.scope, &reader.formula.end());
                }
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
struct RtfGroup {
    scope: Scope,
    deleted: bool,
    font: Option<i32>,
    /// How many characters follow a `\u`, for readers without Unicode.
    fallback_length: Option<usize>,
    is_drop_cap: bool,
    /// Whether the paragraph is shaded.
    is_shaded: bool,
    is_formula_element: bool,
    /// Within `\upr`, whose first group is for readers without Unicode, and whose `\ud` group has the same text.
    is_fallback: bool,
}

#[derive(Default)]
struct RtfReader {
    text: TextBuilder,
    group: RtfGroup,
    code_page: Option<u16>,
    default_font: Option<i32>,
    font_code_pages: HashMap<Option<i32>, u16>,
    symbol_font: Option<i32>,
    /// The name of the latest group that was left out.
    table: String,
    /// The entries of the colour table that have ended, and the one that is being read. An empty entry is the automatic colour.
    colours: Vec<Option<[u8; 3]>>,
    next_colour: Option<[u8; 3]>,
    /// Whether a cell of the present row is shaded. A row describes all of its cells before their texts.
    has_shaded_cell: bool,
    formula: FormulaWriter,
    /// Not yet decoded, since a character may be spread over several tokens.
    bytes: Vec<u8>,
    high_surrogate: Option<u16>,
    fallback_left: usize,
    /// The last token was `\*`.
    is_optional: bool,
}

impl RtfReader {
    /// Returns the group that is left.
    fn enter(&mut self, group: RtfGroup) -> RtfGroup {
        self.decode_bytes();
        self.fallback_left = 0;
        std::mem::replace(&mut self.group, group)
    }

    fn scope(&self) -> Scope {
        let mut scope = self.group.scope;
        scope.omitted |= self.group.deleted || self.group.is_fallback;
        scope.formatting.is_symbol = Some(self.symbol_font.is_some() && self.symbol_font == self.group.font);
        scope.formatting.background =
            scope.formatting.background.or((self.has_shaded_cell || self.group.is_shaded).then_some(Colour::Unknown));
        scope
    }

    fn push(&mut self, text: &str) {
        if self.formula.is_open() { self.formula.text(text) } else { self.text.push(self.scope(), text) }
    }

    fn push_bytes(&mut self, bytes: &[u8]) {
        let skipped = self.fallback_left.min(bytes.len());
        self.fallback_left -= skipped;
        if !self.scope().omitted {
            self.bytes.extend_from_slice(&bytes[skipped..]);
        } else if self.table == "colortbl" {
            bytes.iter().filter(|&&byte| byte == b';').for_each(|_| self.colours.push(self.next_colour.take()));
        } else if self.table == "fonttbl" && bytes.trim_ascii() == b"Symbol;" {
            self.symbol_font = self.group.font;
        }
    }

    fn decode_bytes(&mut self) {
        let page =
            self.font_code_pages.get(&self.group.font.or(self.default_font)).copied().or(self.code_page).unwrap_or(0);
        let is_symbol = self.scope().formatting.is_symbol == Some(true);
        let text = match (codepage::to_encoding_no_replacement(page), DECODING_TABLE_CP_MAP.get(&page)) {
            _ if is_symbol => self.bytes.iter().copied().map(char::from).collect(),
            (None, Some(dos)) => dos.decode_string_lossy(&self.bytes),
            (known, _) => known.unwrap_or(WINDOWS_1252).decode_without_bom_handling(&self.bytes).0.into_owned(),
        };
        self.push(&text);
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
        let number = argument.and_then(|number| u16::try_from(number).ok());
        let colour = number.and_then(|number| *self.colours.get(usize::from(number))?).map(Colour::Rgb);
        let formatting = &mut self.group.scope.formatting;
        match name {
            "*" => self.is_optional = true,
            "u" => self.push_unit(argument.unwrap_or_default() as u16),
            "uc" => self.group.fallback_length = argument.and_then(|length| length.try_into().ok()),
            "mac" => self.code_page = Some(10_000),
            "pc" => self.code_page = Some(437),
            "pca" => self.code_page = Some(850),
            "ansicpg" => self.code_page = number,
            "upr" | "ud" => self.group.is_fallback = name == "upr",
            "deff" => self.default_font = argument,
            "f" => self.group.font = argument,
            "fcharset" | "cpg" => {
                let page = if name == "cpg" { number } else { number.and_then(code_page_of_charset) };
                self.font_code_pages.extend(page.map(|page| (self.group.font, page)));
            }
            "red" => self.next_colour.get_or_insert_default()[0] = number.unwrap_or(0) as u8,
            "green" => self.next_colour.get_or_insert_default()[1] = number.unwrap_or(0) as u8,
            "blue" => self.next_colour.get_or_insert_default()[2] = number.unwrap_or(0) as u8,
            "cf" => formatting.ink = colour,
            "highlight" | "cb" | "chcbpat" => formatting.background = colour.filter(|_| is_on),
            "cbpat" => self.group.is_shaded = colour.is_some_and(|colour| !colour.is_lost_in(Colour::WHITE)),
            "clcbpat" => self.has_shaded_cell |= colour.is_some_and(|colour| !colour.is_lost_in(Colour::WHITE)),
            "background" => self.text.paper = Some(Colour::Unknown),
            "fs" => formatting.points = number.filter(|_| is_on).map(|half_points| f32::from(half_points) / 2.0),
            "super" | "sub" | "nosupersub" => formatting.is_superscript = Some(name == "super"),
            "plain" => (self.group.font, self.group.scope.hidden, self.group.deleted, *formatting) = Default::default(),
            // The elements of Office Math have an `m` before their names.
            _ if !self.group.is_formula_element
                && (name == "moMath" || self.formula.is_open() && name.starts_with('m')) =>
            {
                self.group.is_formula_element = true;
                self.formula.start(if name == "mr" { "t" } else { &name[1..] }, |_| None);
            }
            "v" => self.group.scope.hidden = is_on,
            "deleted" => self.group.deleted = is_on,
            "pard" => (self.group.is_drop_cap, self.group.is_shaded) = (false, false),
            "dropcapli" => self.group.is_drop_cap = is_on,
            "footnote" | "shptxt" => {
                self.group.scope.in_note = true;
                self.text.has_backdrop |= name == "shptxt";
                self.text.end_paragraph(self.scope());
            }
            "par" | "\n" | "\r" if self.group.is_drop_cap || scope.hidden => {}
            "par" | "\n" | "\r" | "cell" | "nestcell" | "row" | "sect" | "page" => {
                self.has_shaded_cell &= name != "row";
                self.text.has_backdrop &= name != "page" && name != "sect";
                self.text.end_paragraph(scope);
            }
            "line" | "column" => self.text.push_space(scope, "\n"),
            "tab" => self.text.push_space(scope, "\t"),
            _ if OMITTED_GROUPS.split(' ').any(|group| group == name) => {
                (self.group.scope.omitted, self.table) = (true, name.to_owned())
            }
            _ => self.push(character(name).unwrap_or_default()),
        }
    }

    /// Adds one unit of UTF-16.
    fn push_unit(&mut self, unit: u16) {
        self.fallback_left = self.group.fallback_length.unwrap_or(1);
        if (0xD800..0xDC00).contains(&unit) {
            self.high_surrogate = Some(unit);
        } else {
            let units: Vec<_> = self.high_surrogate.take().into_iter().chain([unit]).collect();
            self.push(&String::from_utf16_lossy(&units));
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

/// Windows' numbers for a font's character set.
fn code_page_of_charset(charset: u16) -> Option<u16> {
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
        254 => 437,
        255 => 850,
        _ => return None,
    })
}
