//! Tables as people lay them out, in CSV or a workbook: a title, a header, then rows of text.

use super::columns::{find_id, find_text};
use super::output::Table;
use crate::error::{Error, Result};
use crate::io::source::SourceOptions;
use crate::io::source::event::{Event, EventBuffer};
use crate::record::Cell;

/// The header is among this many rows at the top.
pub(super) const ROWS_SAMPLED: usize = 50;

/// The most words in the name of a column, where a header must be told from a row of data.
const MAX_NAME_WORDS: usize = 3;

#[derive(Clone)]
pub(super) struct GridRow {
    pub(super) line: u64,
    pub(super) cells: Vec<String>,
}

/// What cells to the right of the header mean.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ExtraCells {
    /// A delimiter in a cell without quotes.
    Fault,
    UnnamedColumns,
}

/// The row that names the text column. A row of data may have "text" in a cell too, but then the
/// header above it is no narrower, and a title is.
pub(super) fn header_row(rows: &[GridRow], options: &SourceOptions) -> Option<usize> {
    let headers = rows.iter().enumerate().filter(|&(at, row)| {
        let is_under_titles = || rows[..at].iter().all(|above| above.filled() < row.filled().max(2));
        find_text(&row.cells, options).is_some() && (find_id(&row.cells, options).is_some() || is_under_titles())
    });
    headers.min_by_key(|(_, row)| row.filled() < 2).map(|(at, _)| at)
}

/// Where no row names a text column: the first row that is about as full as most rows, which a title is not.
pub(super) fn likely_header(rows: &[GridRow]) -> Option<usize> {
    let mut filled: Vec<_> = rows.iter().map(GridRow::filled).filter(|&cells| cells > 0).collect();
    filled.sort_unstable();
    let usual = *filled.get(filled.len() / 2)?;
    rows.iter().position(|row| row.filled() >= usual.min(2).max(usual.div_ceil(2)))
}

impl GridRow {
    pub(super) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    /// Whether every cell could name a column, being a few words and neither a number nor a sentence.
    fn could_be_names(&self) -> bool {
        self.cells.iter().map(|cell| cell.trim()).all(|cell| {
            let is_sentence =
                cell.split_whitespace().count() > MAX_NAME_WORDS || cell.ends_with(['?', '.', '？', '。']);
            !is_sentence && cell.parse::<f64>().is_err()
        })
    }
}

/// Reads the table whose header comes after `preamble` rows.
pub(super) fn read(
    name: &str,
    mut rows: impl Iterator<Item = Result<GridRow>>,
    preamble: usize,
    extra_cells: ExtraCells,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let mut top = rows.by_ref().take(preamble + 1).collect::<Result<Vec<_>>>()?;
    let Some(header) = top.get(preamble).cloned() else { return Ok(()) };
    let mut names: Vec<_> = header.cells.iter().map(|name| name.trim().to_owned()).collect();
    let is_data = options.is_benchmark() && find_text(&names, options).is_none() && !header.could_be_names();
    if is_data {
        names = (0..names.len()).map(|column| if column == 0 { "question" } else { "" }.to_owned()).collect();
    } else if top.drain(..).take(preamble).any(|title| title.filled() > 0) {
        let note = "this is taken for the header, and what is above it is passed over";
        events.push(Event::Note(format!("{name}:{}: {note}", header.line)))?;
    }
    let mut table = Table::new(name, &names, options, events)?;
    let is_spaced = header.cells.len() > 1 && header.cells[1..].iter().all(|name| name.starts_with(' '));
    let id_column = find_id(&names, options).map(|place| place.column);

    for row in top.into_iter().map(Ok).chain(rows) {
        let GridRow { line, mut cells } = row?;
        // Tables that were joined with `cat` repeat their header.
        let repeats_header = !is_data && header.cells.len() > 1 && cells == header.cells;
        let Some(last) = cells.iter().rposition(|cell| !cell.trim().is_empty()).filter(|_| !repeats_header) else {
            continue;
        };
        if last >= names.len() && extra_cells == ExtraCells::UnnamedColumns {
            names.resize(last + 1, String::new());
            table.set_columns(&names);
        }
        let cells = if last < names.len() {
            cells.resize(names.len(), String::new());
            Ok(cells
                .into_iter()
                .enumerate()
                .map(|(column, text)| cell(text, is_spaced || Some(column) == id_column))
                .collect())
        } else {
            let (found, expected) = (cells.len(), names.len());
            Err(Error::new(format!(
                "{found} cells under a header of {expected}; a cell that holds the delimiter needs quotes"
            )))
        };
        table.push(cells, format_args!("{name}:{line}"), events)?;
    }
    table.finish(events)
}

fn cell(text: String, is_trimmed: bool) -> Cell {
    let text = if is_trimmed { text.trim().to_owned() } else { text };
    Cell::Text(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}
