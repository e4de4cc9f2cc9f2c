//! Hands on the rows of one table as documents, once it is sure that the flags fit the table.

use std::fmt::Display;

use super::columns::{Columns, find_id, find_text, list, no_text_column};
use crate::error::{Error, Result};
use crate::io::source::SourceOptions;
use crate::io::source::event::{Event, EventBuffer};
use crate::record::Cell;

/// Rows may lack a text, but a table where this many at the top do is refused.
pub(super) const MAX_HELD_BACK: usize = 1_000;

pub(super) struct Table<'a> {
    name: &'a str,
    options: &'a SourceOptions,
    text_fields: Vec<String>,
    columns: Columns,
    /// What each of the text fields has led to so far, and then `--id-field`.
    searches: Vec<Search>,
    /// Rows without a text, kept while a mistyped path may be the reason.
    held_back: Vec<Event>,
}

#[derive(Clone, PartialEq)]
enum Search {
    /// Its column has been empty in every row.
    Untried,
    /// With a remark on the first row that lacked it.
    Missed(String),
    Found,
}

impl<'a> Table<'a> {
    /// For a table whose rows all have these columns. `name` is what messages call it.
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
        let columns = Columns::new(names, &text_fields, options);
        let searches = vec![Search::Untried; text_fields.len() + usize::from(options.id_field.is_some())];
        Ok(Self { name, options, text_fields, columns, searches, held_back: Vec::new() })
    }

    /// The columns of the rows from here on.
    pub(super) fn set_columns(&mut self, names: &[String]) {
        self.columns = Columns::new(names, &self.text_fields, self.options);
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
        match cells.inspect(|cells| self.search(cells)).and_then(|cells| self.columns.row(cells)) {
            Ok(row) => self.emit(Event::Row(row), events),
            Err(error) => self.push_gap(events).and_then(|()| self.emit(Event::Failure(error.at(place)), events)),
        }
    }

    pub(super) fn push_gap(&mut self, events: &mut EventBuffer<'_>) -> Result<()> {
        self.emit(Event::Gap, events)
    }

    pub(super) fn finish(self, events: &mut EventBuffer<'_>) -> Result<()> {
        self.refusal().map_or(Ok(()), Err)?;
        self.misses().try_for_each(|miss| events.push(Event::Warning(miss)))
    }

    fn search(&mut self, cells: &[Cell]) {
        let places = self.columns.text.iter().chain([&self.columns.id]);
        for (search, place) in self.searches.iter_mut().zip(places).filter(|(search, _)| **search != Search::Found) {
            match place.as_ref().map(|place| (place, &cells[place.column])) {
                Some((place, cell)) if place.reaches(cell) => *search = Search::Found,
                _ if *search != Search::Untried => {}
                Some((_, cell)) if matches!(cell.as_str(), "" | "null" | "[]") => {}
                Some((_, cell)) => {
                    let content: String = cell.value().json().chars().take(80).collect();
                    *search = Search::Missed(format!("; its column holds such as {content}"));
                }
                None => *search = Search::Missed(String::new()),
            }
        }
    }

    fn emit(&mut self, event: Event, events: &mut EventBuffer<'_>) -> Result<()> {
        self.held_back.push(event);
        match self.refusal() {
            Some(refusal) if self.held_back.len() >= MAX_HELD_BACK => Err(refusal),
            Some(_) => Ok(()),
            None => self.held_back.drain(..).try_for_each(|event| events.push(event)),
        }
    }

    /// The error, if the text has been looked for and never found.
    fn refusal(&self) -> Option<Error> {
        let text = &self.searches[..self.text_fields.len()];
        let is_lost = !text.contains(&Search::Found) && text.iter().any(|search| *search != Search::Untried);
        is_lost.then(|| self.misses().next())?.map(Error::usage)
    }

    fn misses(&self) -> impl Iterator<Item = String> {
        let fields = self.text_fields.iter().chain(&self.options.id_field);
        fields.zip(&self.searches).filter_map(|(field, search)| match search {
            Search::Missed(remark) => Some(format!("{}: no row has {field:?}{remark}", self.name)),
            _ => None,
        })
    }
}
