//! SQLite databases, which are left exactly as they were found.

mod snapshot;

use rusqlite::Connection;
use rusqlite::types::ValueRef;

use self::snapshot::Snapshot;
use super::columns::{find_text, list};
use super::output::Table;
use crate::error::{Error, Result};
use crate::io::source::charset::Charset;
use crate::io::source::event::EventBuffer;
use crate::io::source::open::OpenSource;
use crate::io::source::{RowQuery, SourceOptions, bounded};
use crate::record::Cell;

/// An `article` table with these is steno's, and its `content` is HTML.
const STENO_COLUMNS: [&str; 4] = ["id", "canonical_url", "headline", "content"];

pub(in crate::io::source) fn read(
    mut opened: OpenSource,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let file = opened.on_disk()?;
    let snapshot = Snapshot::of(&file.path, opened.head()).map_err(|error| error.at(&opened.name))?;
    let outcome = read_rows(&snapshot, &opened, options, events);
    snapshot.check().map_err(|error| error.at(&opened.name)).and(outcome)
}

fn read_rows(
    snapshot: &Snapshot,
    opened: &OpenSource,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let name = &opened.name;
    let failed = |error: rusqlite::Error| match error {
        _ if error.sqlite_error_code() == Some(rusqlite::ErrorCode::TooBig) => {
            bounded::too_large(options.max_size).at(name)
        }
        rusqlite::Error::SqlInputError { .. } | rusqlite::Error::MultipleStatement => {
            Error::usage(error.to_string()).at(name)
        }
        _ => Error::new(error.to_string()).at(name),
    };
    let database = snapshot.open(options.max_size).map_err(failed)?;
    let table = match &options.rows {
        RowQuery::Query(_) => None,
        _ => Some(choose_table(&tables(&database).map_err(failed)?, options).map_err(|error| error.at(name))?),
    };
    let mut statement = match &options.rows {
        RowQuery::Query(query) => database.prepare(query),
        _ => database.prepare(&select_all(table.as_deref().unwrap_or_default())),
    }
    .map_err(failed)?;
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(Error::usage("--sql takes one statement that only reads, such as SELECT").at(name));
    }

    let names: Vec<_> = statement.column_names().map(str::to_owned).collect();
    let is_steno = table.is_some_and(|table| is_steno(&table, &names))
        && (options.text_fields.is_empty() || options.text_fields == ["content"]);
    let steno =
        SourceOptions { text_fields: vec!["content".into()], html_column: true, main_text: false, ..options.clone() };
    let mut table = Table::new(name, &names, if is_steno { &steno } else { options }, events)?;

    let mut rows = statement.query([]).map_err(failed)?;
    let mut number = 0;
    while let Some(row) = rows.next().map_err(failed)? {
        number += 1;
        let cell = |column| cell(row.get_ref(column).map_err(failed)?, table.holds_text(column), &opened.charset);
        let cells = (0..names.len()).map(cell).collect();
        table.push(cells, format_args!("{name}: row {number}"), events)?;
    }
    table.finish(events)
}

struct TableInfo {
    name: String,
    /// Whether its rows are those of other tables: it is a view, or a full-text index without content of its own.
    is_view: bool,
    columns: Vec<String>,
}

/// The user's tables and views, without those in which SQLite keeps a full-text index.
fn tables(database: &Connection) -> rusqlite::Result<Vec<TableInfo>> {
    let mut listing = database.prepare(
        "SELECT name, type = 'view' OR type = 'virtual' AND name || '_content' NOT IN (SELECT name FROM sqlite_schema)
         FROM pragma_table_list WHERE type != 'shadow' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY name",
    )?;
    let tables = listing.query_map([], |row| {
        let name: String = row.get(0)?;
        // One that needs an extension has no columns to offer, and does not spoil the others.
        let statement = database.prepare(&select_all(&name));
        let columns = statement.iter().flat_map(|statement| statement.column_names()).map(str::to_owned).collect();
        Ok(TableInfo { name, is_view: row.get(1)?, columns })
    })?;
    tables.collect()
}

fn choose_table(tables: &[TableInfo], options: &SourceOptions) -> Result<String> {
    let among = || list(&tables.iter().map(|table| &table.name).collect::<Vec<_>>());
    if tables.is_empty() {
        return Err(Error::new("the database has no tables"));
    }
    if let RowQuery::Table(wanted) = &options.rows {
        let found = tables.iter().find(|table| table.name.eq_ignore_ascii_case(wanted));
        let missing = || Error::usage(format!("there is no table {wanted:?}; choose with --table among {}", among()));
        return found.map(|table| table.name.clone()).ok_or_else(missing);
    }
    let only = |fits: &dyn Fn(&TableInfo) -> bool| {
        let mut fitting = tables.iter().filter(|table| !table.is_view && fits(table));
        fitting.next().filter(|_| fitting.next().is_none()).map(|table| table.name.clone())
    };
    only(&|table| is_steno(&table.name, &table.columns))
        .or_else(|| only(&|table| find_text(&table.columns, options).is_some()))
        .or_else(|| only(&|_| true))
        .ok_or_else(|| {
            Error::usage(format!(
                "it is not evident which table holds the texts; use --sql, or choose with --table among {}",
                among()
            ))
        })
}

fn is_steno(table: &str, columns: &[String]) -> bool {
    table == "article" && STENO_COLUMNS.iter().all(|wanted| columns.iter().any(|column| column == wanted))
}

fn select_all(table: &str) -> String {
    format!("SELECT * FROM \"{}\"", table.replace('"', "\"\""))
}

/// SQLite stores whatever bytes it is given as text, and programs store text as blobs.
fn cell(value: ValueRef<'_>, is_the_text: bool, charset: &Charset) -> Result<Cell> {
    Ok(match value {
        ValueRef::Null => Cell::null(),
        ValueRef::Integer(number) => Cell::of(&number),
        ValueRef::Real(number) => Cell::of(&number),
        ValueRef::Blob(bytes) if !is_the_text => Cell::of_bytes(bytes),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            Cell::Text(str::from_utf8(bytes).map(str::to_owned).or_else(|_| charset.decode(bytes))?)
        }
    })
}
