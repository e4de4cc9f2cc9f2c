//! SQLite databases, which are left exactly as they were found.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use url::Url;

use super::columns::{Columns, find_text, list};
use crate::error::{Error, Result};
use crate::record::Cell;
use crate::source::charset::Charset;
use crate::source::event::EventBuffer;
use crate::source::open::OpenSource;
use crate::source::{RowQuery, SourceOptions, bounded};

/// An `article` table with these is steno's, and its `content` is HTML.
const STENO_COLUMNS: [&str; 4] = ["id", "canonical_url", "headline", "content"];

pub(in crate::source) fn read(
    mut opened: OpenSource,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let file = opened.on_disk()?;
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
    let address = address(file.path()).map_err(|error| Error::io(name, error))?;
    let database = open(&address, options.max_size).map_err(failed)?;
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
        && options.text_field.as_ref().is_none_or(|field| field == "content");
    let steno =
        SourceOptions { text_field: Some("content".into()), html_column: true, main_text: false, ..options.clone() };
    let columns = Columns::of_table(name, &names, if is_steno { &steno } else { options }, events)?;

    let mut rows = statement.query([]).map_err(failed)?;
    let mut number = 0;
    while let Some(row) = rows.next().map_err(failed)? {
        number += 1;
        let cell =
            |column| cell(row.get_ref(column).map_err(failed)?, columns.text_column() == Some(column), &opened.charset);
        let found = (0..names.len()).map(cell).collect::<Result<_>>().and_then(|cells| columns.row(cells));
        events.push_row(found.map_err(|error| error.at(format_args!("{name}: row {number}"))))?;
    }
    Ok(())
}

/// Even a reader leaves `-wal` and `-shm` files beside a database in WAL mode, and fails where it
/// cannot write them. If there is no log, nobody has the database open, and it needs neither.
fn address(path: &Path) -> io::Result<Url> {
    const WAL_MODE: (usize, u8) = (18, 2);
    let path = path.canonicalize()?;
    let mut header = [0; 20];
    File::open(&path)?.read_exact(&mut header)?;
    let mut log = path.clone().into_os_string();
    log.push("-wal");
    let mut address = Url::from_file_path(&path).map_err(|()| io::ErrorKind::InvalidFilename)?;
    if header[WAL_MODE.0] == WAL_MODE.1 && !Path::new(&log).exists() {
        address.set_query(Some("immutable=1"));
    }
    Ok(address)
}

fn open(address: &Url, max_size: usize) -> rusqlite::Result<Connection> {
    let database =
        Connection::open_with_flags(address.as_str(), OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    // The limit also applies to the schema, which must be read whatever --max-record says.
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, max_size.max(1 << 16).try_into().unwrap_or(i32::MAX))?;
    Ok(database)
}

struct TableInfo {
    name: String,
    is_view: bool,
    columns: Vec<String>,
}

/// The user's tables and views, without those in which SQLite keeps a full-text index.
fn tables(database: &Connection) -> rusqlite::Result<Vec<TableInfo>> {
    let mut listing = database.prepare(
        "SELECT name, type = 'view' FROM pragma_table_list
         WHERE type != 'shadow' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY name",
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
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Cell::Text(match str::from_utf8(bytes) {
            Ok(text) => text.to_owned(),
            Err(_) => charset.decode(bytes.to_vec())?,
        }),
    })
}
