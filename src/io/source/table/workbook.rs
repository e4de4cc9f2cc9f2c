//! Workbooks (xlsx and ods). Each sheet is a table, and every cell is text, as in CSV.

use std::fmt::Display;

use calamine::{Data, ExcelDateTime, Ods, Reader, Sheet, SheetType, SheetVisible, Sheets, Xlsx};

use super::columns::{list, no_text_column};
use super::grid::{self, ExtraCells, GridRow, ROWS_SAMPLED};
use crate::error::{Error, Result};
use crate::io::source::event::{Event, EventBuffer};
use crate::io::source::open::Seekable;
use crate::io::source::package::{Package, PackageKind};
use crate::io::source::xml::Node;
use crate::io::source::{RowQuery, SourceOptions, bounded};

/// What the library holds for each cell of an ods sheet, even an empty one.
const ODS_CELL_BYTES: u64 = 64;

type Workbook = Sheets<Box<dyn Seekable>>;
/// A row, a column and what stands there.
type Cells<'a> = Box<dyn Iterator<Item = Result<(u32, usize, Data)>> + 'a>;

pub(in crate::io::source) fn read(
    name: &str,
    package: Package,
    kind: &PackageKind,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let mut book = open(package, kind, options.max_size).map_err(|error| error.at(name))?;
    let mut sheets = book.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    if let RowQuery::Table(wanted) = &options.rows {
        let among = list(&sheets.iter().map(|sheet| &sheet.name).collect::<Vec<_>>());
        let missing = Error::usage(format!("there is no sheet {wanted:?}; choose with --table among {among}"));
        let found = sheets.into_iter().find(|sheet| sheet.name.to_lowercase() == wanted.to_lowercase());
        sheets = vec![Sheet { visible: SheetVisible::Visible, ..found.ok_or_else(|| missing.at(name))? }];
    }
    let (mut read, mut passed_over, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
    for sheet in &sheets {
        if sheet.visible != SheetVisible::Visible {
            passed_over.push(&sheet.name);
            continue;
        }
        let place = format!("{name}[{}]", sheet.name);
        let cells = cells(&mut book, &sheet.name).map_err(|error| error.at(&place))?;
        let mut rows = rows(cells, options.max_size).map(|row| row.map_err(|error| error.at(&place)));
        let sample = rows.by_ref().take(ROWS_SAMPLED).collect::<Result<Vec<_>>>()?;
        if let Some(preamble) = grid::header_row(&sample, options) {
            let rows = sample.into_iter().map(Ok).chain(rows);
            grid::read(&place, rows, preamble, ExtraCells::UnnamedColumns, options, events)?;
            read.push(&sheet.name);
        } else if let Some(header) = grid::likely_header(&sample).map(|at| &sample[at]) {
            refusals.push((header.filled(), no_text_column(&header.cells, options).at(&place)));
            passed_over.push(&sheet.name);
        }
    }
    if read.is_empty() {
        let widest = refusals.into_iter().rev().max_by_key(|(width, _)| *width);
        return Err(widest.map_or_else(|| Error::new("no visible sheet has any rows").at(name), |(_, error)| error));
    }
    if read.len() + passed_over.len() > 1 {
        let others = if passed_over.is_empty() { String::new() } else { format!(", and not {}", list(&passed_over)) };
        events.push(Event::Note(format!("{name}: read the sheets {}{others}; --table names one", list(&read))))?;
    }
    Ok(())
}

fn damaged(cause: impl Display) -> Error {
    Error::new(format!("damaged workbook: {cause}"))
}

fn open(mut package: Package, kind: &PackageKind, max_size: usize) -> Result<Workbook> {
    if *kind == PackageKind::Xlsx {
        return Xlsx::new(package.into_input()?).map(Sheets::Xlsx).map_err(damaged);
    }
    if expanded_size(&mut package)? > max_size as u64 {
        return Err(bounded::too_large(max_size));
    }
    Ods::new(package.into_input()?).map(Sheets::Ods).map_err(damaged)
}

/// The memory that an ods file needs. A few bytes can repeat a cell over a whole sheet, and the
/// library makes every copy.
fn expanded_size(package: &mut Package) -> Result<u64> {
    let (mut size, mut area, mut widest) = (0_u64, 0, 0);
    let (mut rows, mut columns, mut row_copies, mut copies) = (0, 0, 1, 1);
    package.walk_xml("content.xml", |node| {
        let mut bytes = 0;
        match node {
            Node::Start(element) => {
                let count = |name| element.attribute(name).and_then(|count| count.parse::<u32>().ok()).map(u64::from);
                let length = |name| element.attribute(name).map(|value| value.len() as u64);
                match element.name() {
                    "table" => (area, widest, rows) = (0, 0, 0),
                    "table-row" => {
                        row_copies = count("number-rows-repeated").unwrap_or(1);
                        (rows, columns) = (rows + row_copies, 0);
                    }
                    "table-cell" | "covered-table-cell" => {
                        let repeats = count("number-columns-repeated").unwrap_or(1);
                        (columns, copies) = (columns + repeats, repeats * row_copies);
                        let values = ["value", "string-value", "date-value", "time-value", "boolean-value", "formula"];
                        if let Some(held) = values.into_iter().chain(["value-type"]).filter_map(length).max() {
                            widest = columns.max(widest);
                            let grown = rows.saturating_mul(widest).saturating_mul(ODS_CELL_BYTES);
                            size = size.saturating_add(grown - std::mem::replace(&mut area, grown));
                            bytes = held;
                        }
                    }
                    "s" => bytes = count("c").unwrap_or(1),
                    _ => {}
                }
            }
            Node::Text(text) => bytes = text.trim().len() as u64,
            Node::End => {}
        }
        size = size.saturating_add(bytes.saturating_mul(copies));
        Ok(())
    })?;
    Ok(size)
}

/// The cells of a sheet, row by row. Those of xlsx are streamed.
fn cells<'a>(book: &'a mut Workbook, sheet: &str) -> Result<Cells<'a>> {
    if let Sheets::Xlsx(book) = book {
        let mut reader = book.worksheet_cells_reader(sheet).map_err(damaged)?;
        let cells = std::iter::from_fn(move || reader.next_cell().map_err(damaged).transpose());
        return Ok(Box::new(cells.map(|cell| {
            cell.map(|cell| (cell.get_position().0, cell.get_position().1 as usize, cell.get_value().clone().into()))
        })));
    }
    let range = book.worksheet_range(sheet).map_err(damaged)?;
    let ((top, left), (height, width)) = (range.start().unwrap_or_default(), range.get_size());
    let places = (0..height).flat_map(move |row| (0..width).map(move |column| (row, column)));
    Ok(Box::new(
        places.map(move |(row, column)| Ok((top + row as u32, left as usize + column, range[(row, column)].clone()))),
    ))
}

fn rows(cells: Cells<'_>, max_size: usize) -> impl Iterator<Item = Result<GridRow>> {
    let mut cells = cells.filter(|cell| !matches!(cell, Ok((_, _, Data::Empty)))).peekable();
    std::iter::from_fn(move || {
        let number = cells.peek()?.as_ref().map_or(0, |(row, ..)| *row);
        let (mut row, mut size) = (GridRow { line: u64::from(number) + 1, cells: Vec::new() }, 0);
        while let Some(cell) = cells.next_if(|cell| cell.as_ref().ok().is_none_or(|(row, ..)| *row == number)) {
            let (column, text) = match cell {
                Ok((_, column, value)) => (column, text(value)),
                Err(error) => return Some(Err(error)),
            };
            size += text.len();
            if size > max_size {
                return Some(Err(bounded::too_large(max_size).at(format_args!("row {}", row.line))));
            }
            row.cells.resize(row.cells.len().max(column + 1), String::new());
            row.cells[column] = text;
        }
        Some(Ok(row))
    })
}

fn text(value: Data) -> String {
    match value {
        Data::String(text) => text,
        Data::DateTime(moment) => iso_8601(moment),
        other => other.to_string(),
    }
}

/// Excel keeps dates, times of day and durations alike, as a number of days.
fn iso_8601(moment: ExcelDateTime) -> String {
    if moment.is_duration() || moment.as_f64() < 1.0 {
        let seconds = (moment.as_f64().abs() * 86_400.0).round() as u64;
        let sign = if moment.as_f64() < 0.0 { "-" } else { "" };
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, millis) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second, millis) {
        (0, 0, 0, 0) => date,
        (.., 0) => format!("{date}T{hour:02}:{minute:02}:{second:02}"),
        _ => format!("{date}T{hour:02}:{minute:02}:{second:02}.{millis:03}"),
    }
}
