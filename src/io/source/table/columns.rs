//! Which column is the text and which the id, and how a row becomes a document.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::io::source::{SourceOptions, html};
use crate::jsonl::{Object, Value};
use crate::record::{
    Cell, JoinedText, Layout, PARTS_FIELD, Row, TEXT_SYNONYMS, TableUse, evident_text_name, for_each_message_text,
};

/// The most names of columns that an error message lists.
const MAX_COLUMNS_LISTED: usize = 40;
const NOT_A_STRING: &str =
    "the text is an array or an object; --text-field reaches into those, as in messages[].content";

/// A column, or what a path leads to in the JSON that it holds.
#[derive(Clone)]
pub(super) struct ColumnPath {
    pub(super) column: usize,
    /// What follows the column's name, such as `.body` or `[].content`.
    steps: String,
}

/// Finds a name as it is written or, failing that, whatever its case and the space around it.
pub(super) fn find(names: &[impl AsRef<str>], wanted: &str) -> Option<ColumnPath> {
    let position = |wanted: &str| {
        let loosely = wanted.trim().to_lowercase();
        let exact = names.iter().position(|name| name.as_ref() == wanted);
        exact.or_else(|| names.iter().position(|name| name.as_ref().trim().to_lowercase() == loosely))
    };
    let mut ends = std::iter::once(wanted.len()).chain(wanted.match_indices(['.', '[']).map(|(at, _)| at));
    ends.find_map(|end| {
        let (name, steps) = wanted.split_at(end);
        let is_path = steps.is_empty() || steps.starts_with('.') || steps.starts_with('[') && steps.contains(']');
        Some(ColumnPath { column: position(name).filter(|_| is_path)?, steps: steps.to_owned() })
    })
}

pub(super) fn find_id(names: &[impl AsRef<str>], options: &SourceOptions) -> Option<ColumnPath> {
    find(names, options.id_field.as_deref().unwrap_or("id"))
}

/// The fields that make the text: those that the user named, if all are there, the evident column, or those of a
/// usual layout. There are none if the table serves without a text.
pub(super) fn find_text(names: &[impl AsRef<str>], options: &SourceOptions) -> Option<Vec<String>> {
    let has_all = missing_field(names, options).is_none();
    if !options.text_fields.is_empty() && (has_all || !options.may_lack_fields) {
        return has_all.then(|| options.text_fields.clone());
    }
    let without_text = |wanted: &[String]| wanted.iter().any(|name| find(names, name).is_some()).then(Vec::new);
    let evident = || evident_column(names).map(|column| vec![names[column].as_ref().to_owned()]);
    let text = || evident().or_else(|| Some(layout(names, options)?.fields().map(String::from).collect()));
    match &options.table_use {
        TableUse::Documents => text(),
        TableUse::Keys(keys) => text().or_else(|| without_text(keys)),
        TableUse::Items(questions) => without_text(questions),
    }
}

fn evident_column(names: &[impl AsRef<str>]) -> Option<usize> {
    Some(find(names, evident_text_name(|name| find(names, name).is_some())?)?.column)
}

/// The layout of chat or instruction data that gives the text, if no flag and no evident column does.
fn layout(names: &[impl AsRef<str>], options: &SourceOptions) -> Option<Layout> {
    let is_open = options.text_fields.is_empty() && !options.is_benchmark() && evident_column(names).is_none();
    // A column `content` that is not evident has a rival, such as `body`.
    Layout::of(|name| is_open && !TEXT_SYNONYMS.contains(&name) && find(names, name).is_some())
}

/// False only if no row of `start` is a header, under any delimiter. It spares prose the parsing.
pub(super) fn may_have_header(start: &str, options: &SourceOptions) -> bool {
    let names_text = |cell: &str| ["text"].iter().chain(&TEXT_SYNONYMS).any(|name| cell.eq_ignore_ascii_case(name));
    let ends_cell = |byte: &u8| matches!(byte, b',' | b'\t' | b';' | b'|' | b'"' | b'\r' | b'\n');
    // Every folder of texts pays for this, and splitting bytes is several times quicker than splitting characters.
    let mut next = 0;
    let mut cells = start.as_bytes().split(ends_cell).map(|cell| {
        next += cell.len() + 1;
        start[next - 1 - cell.len()..next - 1].trim()
    });
    !options.text_fields.is_empty() || options.is_benchmark() || cells.any(names_text)
}

/// The column that is all of the text, if one is.
#[cfg(feature = "python")]
pub(super) fn text_column(names: &[impl AsRef<str>], options: &SourceOptions) -> Option<usize> {
    let fields = find_text(names, options).filter(|_| layout(names, options).is_none())?;
    sole_column(&fields.iter().map(|field| find(names, field)).collect::<Vec<_>>())
}

/// The columns that hold the text or some of it. `text_fields` are on a line each.
pub(crate) fn text_columns(names: &[impl AsRef<str>], text_fields: Option<&str>) -> Vec<usize> {
    let text_fields = text_fields.iter().flat_map(|fields| fields.split('\n')).map(Into::into).collect();
    let fields = find_text(names, &SourceOptions { text_fields, ..SourceOptions::default() }).unwrap_or_default();
    fields.iter().filter_map(|field| Some(find(names, field)?.column)).collect()
}

fn missing_field<'a>(names: &[impl AsRef<str>], options: &'a SourceOptions) -> Option<&'a String> {
    options.text_fields.iter().find(|wanted| find(names, wanted).is_none())
}

pub(super) fn no_text_column(names: &[impl AsRef<str>], options: &SourceOptions) -> Error {
    let problem = match missing_field(names, options) {
        Some(wanted) => format!("there is no column {wanted:?}"),
        None => "it is not evident which column holds the text".to_owned(),
    };
    Error::usage(format!("{problem}; choose with {} among {}", options.text_flag(), list(names)))
}

pub(super) fn list(names: &[impl AsRef<str>]) -> String {
    let shorten = |name: &str| format!("{:?}", &name[..name.floor_char_boundary(60)]);
    let mut listed: Vec<_> = names.iter().take(MAX_COLUMNS_LISTED).map(|name| shorten(name.as_ref().trim())).collect();
    if names.len() > listed.len() {
        listed.push(format!("{} more", names.len() - listed.len()));
    }
    listed.join(", ")
}

/// How to read the rows of one table.
pub(super) struct Columns {
    others: OtherColumns,
    pub(super) id: Option<ColumnPath>,
    /// An entry for each text field, whether or not these rows have it.
    pub(super) text: Vec<Option<ColumnPath>>,
    /// The columns of a usual layout, which then give the text.
    layout: Option<Vec<usize>>,
    html: bool,
    main_text: bool,
}

/// What each column is called in a document. A column that is the id or the whole text has no entry.
#[derive(Default)]
pub(super) struct OtherColumns(Vec<Option<OtherColumn>>);

struct OtherColumn {
    name: String,
    /// Spreadsheets save unused columns too. They are left out wherever they are empty.
    was_unnamed: bool,
}

impl OtherColumns {
    /// `used_up` are the columns of the id and of the whole text.
    pub(super) fn new(names: &[String], used_up: [Option<usize>; 2]) -> Self {
        let is_used_up = |column| used_up.contains(&Some(column));
        let written: HashSet<&str> = names.iter().map(String::as_str).collect();
        let mut taken = HashSet::from(["id".to_owned(), "text".to_owned()]);
        let mut field = |column: usize, original: &str| {
            let was_unnamed = original.is_empty();
            let stem = match original {
                "" => format!("column_{}", column + 1),
                "id" | "text" => format!("{original}_orig"),
                _ => original.to_owned(),
            };
            let mut name = stem.clone();
            for copy in 2.. {
                if (name == original || !written.contains(name.as_str())) && taken.insert(name.clone()) {
                    break;
                }
                name = format!("{stem}_{}", copy.max(column + 1));
            }
            OtherColumn { name, was_unnamed }
        };
        let fields = names.iter().enumerate().map(|(column, name)| (!is_used_up(column)).then(|| field(column, name)));
        Self(fields.collect())
    }

    /// The row with this id and text, and with the other fields of `cells`, which has an entry for each column.
    pub(super) fn row(&self, id: Option<Cell>, joined: JoinedText, cells: impl Iterator<Item = Cell>) -> Row {
        let parts = (joined.parts.len() > 1).then(|| (PARTS_FIELD.to_owned(), Cell::Json(joined.lengths_json())));
        let fields = self.0.iter().zip(cells).filter_map(|(field, cell)| {
            let field = field.as_ref()?;
            let is_unused = field.was_unnamed && matches!(&cell, Cell::Text(text) if text.trim().is_empty());
            let is_replaced = parts.is_some() && field.name == PARTS_FIELD;
            (!is_unused && !is_replaced).then(|| (field.name.clone(), cell))
        });
        let mut other_fields: Vec<_> = fields.collect();
        other_fields.extend(parts);
        Row { id, title: None, text: joined.text, other_fields }
    }
}

impl Columns {
    pub(super) fn new(names: &[String], text_fields: &[String], options: &SourceOptions) -> Self {
        let id = find_id(names, options);
        let text: Vec<_> = text_fields.iter().map(|field| find(names, field)).collect();
        let columns_of = |layout: Layout| layout.fields().filter_map(|name| Some(find(names, name)?.column)).collect();
        let layout: Option<Vec<_>> = layout(names, options).map(columns_of);
        let used_up = [id.as_ref().and_then(ColumnPath::whole_column), sole_column(&text).filter(|_| layout.is_none())];
        Self {
            others: OtherColumns::new(names, used_up),
            id,
            text,
            layout,
            html: options.html_column,
            main_text: options.main_text,
        }
    }

    /// `cells` has an entry for each column.
    pub(super) fn row(&self, mut cells: Vec<Cell>) -> Result<Row> {
        let mut id = Cell::null();
        if let Some(place) = &self.id {
            place.for_each(&cells[place.column], &mut |value| id = value.into());
        }
        let id = match id.value().is_number() {
            true => id,
            false => Cell::Text(id.into_text().ok_or_else(|| Error::new("the id is an array or an object"))?),
        };
        let joined = self.take_text(&mut cells)?;
        Ok(self.others.row(Some(id).filter(|id| !id.as_str().is_empty()), joined, cells.into_iter()))
    }

    /// The strings in the text fields, joined.
    fn take_text(&self, cells: &mut [Cell]) -> Result<JoinedText> {
        let mut found = Vec::new();
        match (&self.layout, sole_column(&self.text)) {
            (Some(columns), _) => columns.iter().for_each(|&column| push_message_texts(&cells[column], &mut found)),
            (None, Some(column)) => found.push(std::mem::replace(&mut cells[column], Cell::null())),
            (None, None) => (self.text.iter().flatten())
                .for_each(|place| place.for_each(&cells[place.column], &mut |value| found.push(value.into()))),
        }
        let (mut joined, is_alone) = (JoinedText::default(), found.len() == 1);
        for cell in found {
            let mut part = cell.into_text().ok_or_else(|| Error::new(NOT_A_STRING))?;
            if self.html {
                part = html::content(&part, self.main_text)?.text;
            }
            if is_alone { joined.text = part } else { joined.push(&part) }
        }
        Ok(joined)
    }
}

/// Adds the texts in a cell of a usual layout. CSV and databases keep a list of messages as JSON in a string.
fn push_message_texts(cell: &Cell, texts: &mut Vec<Cell>) {
    let (before, mut push) = (texts.len(), |text: Value| texts.push(Cell::Text(text.to_text().into_owned())));
    let messages =
        Value::parse(cell.as_str().trim()).filter(|json| json.items().any(|item| item.as_object().is_some()));
    for_each_message_text(messages.unwrap_or(cell.value()), &mut push);
    if texts.len() == before && cell.value().is_flat() {
        texts.push(cell.clone());
    }
}

/// The column that is all of the text, and nothing else.
fn sole_column(text: &[Option<ColumnPath>]) -> Option<usize> {
    let [Some(place)] = text else { return None };
    place.whole_column()
}

impl ColumnPath {
    fn whole_column(&self) -> Option<usize> {
        self.steps.is_empty().then_some(self.column)
    }

    /// Whether the path leads anywhere in the row of these `cells`.
    pub(super) fn reaches(&self, cells: &[Cell]) -> bool {
        let mut reached = false;
        self.for_each(&cells[self.column], &mut |_| reached = true);
        reached
    }

    fn for_each<'a>(&self, cell: &'a Cell, visit: &mut dyn FnMut(Value<'a>)) {
        if self.steps.is_empty() {
            visit(cell.value());
        // CSV and databases keep JSON as text.
        } else if let Some(value) = Value::parse(cell.as_str().trim()) {
            Object::from_iter([("", value)]).for_each_at(&self.steps, visit);
        }
    }
}
