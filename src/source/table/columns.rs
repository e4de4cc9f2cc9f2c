//! Which column is the text and which the id, and how a row becomes a document.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::jsonl::Object;
use crate::record::{Cell, Row};
use crate::source::event::{Event, EventBuffer};
use crate::source::{SourceOptions, html};

/// Where there is no `text`, a table's only column with one of these names is taken for it.
const TEXT_SYNONYMS: &[&str] = &["body", "content", "full_text", "fulltext"];
const MAX_COLUMNS_LISTED: usize = 40;

/// A column, or a field of the JSON object in it.
#[derive(Clone)]
pub(super) struct ColumnPath {
    pub(super) column: usize,
    path: Option<String>,
}

/// Finds a name as it is written or, failing that, whatever its case and the space around it.
pub(super) fn find(names: &[impl AsRef<str>], wanted: &str) -> Option<ColumnPath> {
    let position = |wanted: &str| {
        let loosely = wanted.trim().to_lowercase();
        let exact = names.iter().position(|name| name.as_ref() == wanted);
        exact.or_else(|| names.iter().position(|name| name.as_ref().trim().to_lowercase() == loosely))
    };
    position(wanted).map(|column| ColumnPath { column, path: None }).or_else(|| {
        let (name, path) = wanted.split_once('.')?;
        Some(ColumnPath { column: position(name)?, path: Some(path.to_owned()) })
    })
}

pub(super) fn find_id(names: &[impl AsRef<str>], options: &SourceOptions) -> Option<ColumnPath> {
    find(names, options.id_field.as_deref().unwrap_or("id"))
}

/// The text column, if the user named it or it is evident.
pub(super) fn find_text(names: &[impl AsRef<str>], options: &SourceOptions) -> Option<ColumnPath> {
    if let Some(wanted) = &options.text_field {
        return find(names, wanted);
    }
    find(names, "text").or_else(|| {
        let mut synonyms = TEXT_SYNONYMS.iter().filter_map(|synonym| find(names, synonym));
        synonyms.next().filter(|_| synonyms.next().is_none())
    })
}

pub(super) fn no_text_column(names: &[impl AsRef<str>], options: &SourceOptions) -> Error {
    let problem = match &options.text_field {
        Some(wanted) => format!("there is no column {wanted:?}"),
        None => "it is not evident which column holds the text".to_owned(),
    };
    Error::usage(format!("{problem}; choose with --text-field among {}", list(names)))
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
    /// What each column is called in a document. The id and the text have no entry.
    fields: Vec<Option<OtherColumn>>,
    id: Option<ColumnPath>,
    text: Option<ColumnPath>,
    html: bool,
    main_text: bool,
}

struct OtherColumn {
    name: String,
    /// Spreadsheets save unused columns too. They are left out wherever they are empty.
    was_unnamed: bool,
}

impl Columns {
    /// For a table whose rows all have these columns. `table` is its name in messages.
    pub(super) fn of_table(
        table: &str,
        names: &[String],
        options: &SourceOptions,
        events: &mut EventBuffer<'_>,
    ) -> Result<Self> {
        let text = find_text(names, options).ok_or_else(|| no_text_column(names, options).at(table))?;
        if let (Some(wanted), None) = (&options.id_field, find_id(names, options)) {
            let problem = format!("there is no column {wanted:?}; choose with --id-field among {}", list(names));
            return Err(Error::usage(problem).at(table));
        }
        let name = names[text.column].trim();
        if options.text_field.is_none() && !name.eq_ignore_ascii_case("text") {
            events.push(Event::Note(format!(
                "{table}: the text is taken from {name:?}; --text-field names another column"
            )))?;
        }
        Ok(Self::new(names, Some(text), options))
    }

    pub(super) fn new(names: &[impl AsRef<str>], text: Option<ColumnPath>, options: &SourceOptions) -> Self {
        let id = find_id(names, options);
        let is_used_up =
            |column| [&id, &text].into_iter().flatten().any(|place| place.column == column && place.path.is_none());
        let written: HashSet<&str> = names.iter().map(AsRef::as_ref).collect();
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
        let fields =
            names.iter().enumerate().map(|(column, name)| (!is_used_up(column)).then(|| field(column, name.as_ref())));
        Self { fields: fields.collect(), id, text, html: options.html_column, main_text: options.main_text }
    }

    pub(super) fn text_column(&self) -> Option<usize> {
        self.text.as_ref().map(|place| place.column)
    }

    /// `cells` has an entry for each column.
    pub(super) fn row(&self, mut cells: Vec<Cell>) -> Result<Row> {
        let id = self.id.as_ref().map_or_else(Cell::null, |place| place.select(&cells[place.column]));
        let id = match id.value().is_number() {
            true => id,
            false => Cell::Text(id.into_text().ok_or_else(|| Error::new("the id is an array or an object"))?),
        };
        let text = match &self.text {
            Some(ColumnPath { column, path: None }) => std::mem::replace(&mut cells[*column], Cell::null()),
            Some(place) => place.select(&cells[place.column]),
            None => Cell::null(),
        };
        let mut text = text.into_text().ok_or_else(|| Error::new("the text is an array or an object"))?;
        if self.html {
            text = html::content(&text, self.main_text)?.text;
        }
        let fields = self.fields.iter().zip(cells).filter_map(|(field, cell)| {
            let field = field.as_ref()?;
            let is_unused = field.was_unnamed && matches!(&cell, Cell::Text(text) if text.trim().is_empty());
            (!is_unused).then(|| (field.name.clone(), cell))
        });
        Ok(Row { id: Some(id).filter(|id| !id.as_str().is_empty()), title: None, text, other_fields: fields.collect() })
    }
}

impl ColumnPath {
    pub(super) fn is_nested(&self) -> bool {
        self.path.is_some()
    }

    /// The value that the place stands for, given the cell in its column.
    pub(super) fn select(&self, cell: &Cell) -> Cell {
        let Some(path) = &self.path else { return cell.clone() };
        let value = Object::parse(cell.as_str()).ok().and_then(|object| object.find(path));
        value.map_or_else(Cell::null, Cell::from)
    }
}
