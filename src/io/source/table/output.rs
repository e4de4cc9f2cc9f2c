//! Hands on the rows of one table or JSON file as documents, once it is sure that the flags fit the file.

use std::collections::HashSet;
use std::fmt::Display;

use super::columns::{Columns, find_id, find_text, list, no_text_column};
use crate::error::{Error, Result};
use crate::io::source::SourceOptions;
use crate::io::source::event::{Event, EventBuffer};
use crate::jsonl::Value;
use crate::record::{Cell, Row};

/// The number of rows at the top of a file, all without a text, at which the file is refused for lacking a text field.
const MAX_HELD_BACK: usize = 1_000;
/// The characters of a field that a message quotes.
const QUOTED_CHARS: usize = 80;

/// Holds rows without a text back, as long as a mistyped field may be the reason.
pub(super) struct RowOutput<'a> {
    pub name: &'a str,
    pub options: &'a SourceOptions,
    /// A bit for each `--text-field` that has led to a value.
    pub text_fields_found: u64,
    pub has_any_id: bool,
    /// Whether a row has had a text, or has needed none.
    pub fits: bool,
    held_back: Vec<Event>,
    /// The fields of the rows without a text, and what the first such row had where its path ended.
    names_seen: Vec<String>,
    remark: Option<String>,
}

impl<'a> RowOutput<'a> {
    pub fn new(name: &'a str, options: &'a SourceOptions, fits: bool) -> Self {
        Self {
            name,
            options,
            text_fields_found: 0,
            has_any_id: false,
            fits,
            held_back: vec![],
            names_seen: vec![],
            remark: None,
        }
    }

    /// Notes a row without a text. `outermost` is its value under the first name of the path.
    pub fn miss(&mut self, names: impl Iterator<Item = String>, outermost: Option<Value>) {
        self.names_seen.extend(names);
        let quoted = outermost.map(|value| String::from_iter(value.json().chars().take(QUOTED_CHARS)));
        self.remark = self.remark.take().or(quoted.map(|content| format!(" (its field holds such as {content})")));
    }

    pub fn push(&mut self, row: Result<Row>, events: &mut EventBuffer<'_>) -> Result<()> {
        self.held_back.extend(row.is_err().then_some(Event::Gap));
        self.emit(row.map_or_else(Event::Failure, Event::Row), events)
    }

    pub fn emit(&mut self, event: Event, events: &mut EventBuffer<'_>) -> Result<()> {
        self.held_back.push(event);
        match self.fits || self.names_seen.is_empty() {
            true => self.held_back.drain(..).try_for_each(|event| events.push(event)),
            false if self.held_back.len() >= MAX_HELD_BACK => Err(self.no_text_field()),
            false => Ok(()),
        }
    }

    pub fn finish(self, events: &mut EventBuffer<'_>) -> Result<()> {
        if !self.held_back.is_empty() {
            return Err(self.no_text_field());
        }
        let text_fields = self.options.text_fields.iter().zip(0..u64::BITS);
        let missing = text_fields.filter(|(_, at)| self.text_fields_found >> at & 1 == 0).map(|(path, _)| path);
        let mut missing = missing
            .chain(self.options.id_field.iter().filter(|_| !self.has_any_id))
            .filter(|_| self.text_fields_found != 0);
        missing.try_for_each(|path| events.push(Event::Warning(format!("{}: no row has {path:?}", self.name))))
    }

    fn no_text_field(&self) -> Error {
        let mut seen = HashSet::new();
        let names: Vec<_> = self.names_seen.iter().filter(|name| seen.insert(*name)).collect();
        let problem = match self.options.text_fields.first() {
            Some(path) => format!("no row has {path:?}{}", self.remark.as_deref().unwrap_or_default()),
            None => "it is not evident which field holds the text".to_owned(),
        };
        Error::usage(format!("{problem}; choose with --text-field among {}", list(&names))).at(self.name)
    }
}

/// A table whose rows all have the same columns.
pub(super) struct Table<'a> {
    names: Vec<String>,
    text_fields: Vec<String>,
    columns: Columns,
    output: RowOutput<'a>,
}

impl<'a> Table<'a> {
    /// `name` is what messages call the table.
    pub(super) fn new(
        name: &'a str,
        names: &[String],
        options: &'a SourceOptions,
        events: &mut EventBuffer<'_>,
    ) -> Result<Self> {
        let text_fields = find_text(names, options).or_else(|| options.is_benchmark().then(Vec::new));
        let text_fields = text_fields.ok_or_else(|| no_text_column(names, options).at(name))?;
        if let (Some(wanted), None) = (&options.id_field, find_id(names, options)) {
            let problem = format!("there is no column {wanted:?}; choose with --id-field among {}", list(names));
            return Err(Error::usage(problem).at(name));
        }
        if options.text_fields.is_empty() && text_fields.iter().any(|field| !field.trim().eq_ignore_ascii_case("text"))
        {
            let note =
                format!("{name}: the text is taken from {}; --text-field names another column", list(&text_fields));
            events.push(Event::Note(note))?;
        }
        let (columns, output) =
            (Columns::new(names, &text_fields, options), RowOutput::new(name, options, text_fields.is_empty()));
        Ok(Self { names: names.to_vec(), text_fields, columns, output })
    }

    /// The columns of the rows from here on.
    pub(super) fn set_columns(&mut self, names: &[String]) {
        self.columns = Columns::new(names, &self.text_fields, self.output.options);
    }

    pub(super) fn holds_text(&self, column: usize) -> bool {
        self.columns.text.iter().flatten().any(|place| place.column == column)
    }

    /// Adds a row with a cell for each column, or the reason why there is none.
    pub(super) fn push(
        &mut self,
        cells: Result<Vec<Cell>>,
        place: impl Display,
        events: &mut EventBuffer<'_>,
    ) -> Result<()> {
        let (output, paths) = (&mut self.output, || self.columns.text.iter().flatten());
        if let Ok(cells) = &cells {
            for (path, at) in paths().zip(0..u64::BITS) {
                output.text_fields_found |=
                    u64::from(output.text_fields_found >> at & 1 == 0 && path.reaches(cells)) << at;
            }
            output.has_any_id = output.has_any_id || self.columns.id.as_ref().is_some_and(|path| path.reaches(cells));
            output.fits |= output.text_fields_found != 0;
            // An empty cell says nothing about the path into it.
            let mut filled =
                paths().map(|path| &cells[path.column]).filter(|cell| !matches!(cell.as_str(), "" | "null" | "[]"));
            if let Some(cell) = filled.find(|_| !output.fits) {
                output.miss(self.names.iter().cloned(), Some(cell.value()));
            }
        }
        output.push(cells.and_then(|cells| self.columns.row(cells)).map_err(|error| error.at(place)), events)
    }

    pub(super) fn finish(self, events: &mut EventBuffer<'_>) -> Result<()> {
        self.output.finish(events)
    }
}
