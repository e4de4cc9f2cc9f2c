//! The report's lists. All are one kind of table, which the script sorts, searches and saves.

use super::ShownCluster;
use super::comparison::{grouped, percent, score_text};
use super::totals::{PublisherView, TotalView};
use super::views::{DocumentView, PairView, visible};
use crate::record::Moment;

const OPENING_CHARS: usize = 160;

pub(super) struct Table {
    /// Its address.
    pub id: &'static str,
    pub title: &'static str,
    /// What a row is.
    pub noun: &'static str,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

pub(super) struct Column {
    pub title: &'static str,
    pub class: &'static str,
}

pub(super) enum Cell {
    /// A row's number, and the address of what it opens.
    Rank(usize, String),
    Document(usize),
    Text(String),
    /// What to sort by, and what to show.
    Value(Option<f64>, String),
    Share(f64),
    /// The script draws it.
    Timeline,
}

impl Cell {
    fn count(count: usize) -> Self {
        Self::Value(Some(count as f64), grouped(count))
    }

    fn date(moment: Option<Moment>, date: &str) -> Self {
        Self::Value(moment.map(|moment| moment as f64), visible(date, ""))
    }

    fn none() -> Self {
        Self::Value(None, String::new())
    }
}

pub(super) fn share_text(share: &f64) -> String {
    percent(*share)
}

impl Table {
    /// Leaves out the columns of dates if there are none.
    fn new<const N: usize>(
        names: [&'static str; 3],
        columns: [(&'static str, &'static str); N],
        rows: impl Iterator<Item = [Cell; N]>,
    ) -> Self {
        let rows: Vec<_> = rows.collect();
        let has_dates = rows.iter().any(|row| {
            row.iter()
                .zip(columns)
                .any(|(cell, column)| column.1 == "date" && matches!(cell, Cell::Value(_, date) if !date.is_empty()))
        });
        let is_kept = |at: usize| {
            has_dates
                || columns[at].1 != "date"
                    && (columns[at].1 != "timeline" || columns.iter().all(|column| column.1 != "date"))
        };
        let [id, title, noun] = names;
        Self {
            id,
            title,
            noun,
            columns: (0..N)
                .filter(|&at| is_kept(at))
                .map(|at| Column { title: columns[at].0, class: columns[at].1 })
                .collect(),
            rows: rows
                .into_iter()
                .map(|row| row.into_iter().enumerate().filter(|cell| is_kept(cell.0)).map(|cell| cell.1).collect())
                .collect(),
        }
    }

    pub fn of_documents(totals: &[TotalView], documents: &[DocumentView]) -> Self {
        let columns = [
            ("No.", "rank"),
            ("Total", "number total"),
            ("Document", "name"),
            ("Date", "date"),
            ("Main source", "name"),
            ("From it", "number"),
            ("Sources", "number"),
        ];
        let row = |(total, rank): (&TotalView, usize)| {
            let document = &documents[total.document];
            [
                Cell::Rank(rank, format!("doc-{}", document.shown.number)),
                Cell::Share(total.coverage),
                Cell::Document(total.document),
                Cell::date(document.moment, &document.shown.date),
                total.main.map_or_else(Cell::none, |main| Cell::Document(main.0)),
                total.main.map_or_else(Cell::none, |main| Cell::Share(main.1)),
                Cell::count(total.sources.len() + total.unshown),
            ]
        };
        Self::new(["documents", "Documents", "document"], columns, totals.iter().zip(1..).map(row))
    }

    pub fn of_pairs(pairs: &[PairView], documents: &[DocumentView]) -> Self {
        let columns = [
            ("Pair", "rank"),
            ("Score", "number score"),
            ("Query", "name"),
            ("Match", "name"),
            ("Query date", "date"),
            ("Match date", "date"),
            ("Query coverage", "number"),
            ("Match coverage", "number"),
            ("Longest passage", "number"),
        ];
        let date = |document: usize| Cell::date(documents[document].moment, &documents[document].shown.date);
        let row = |(pair, rank): (&PairView, usize)| {
            [
                Cell::Rank(rank, format!("pair-{rank}")),
                Cell::Value(Some(pair.score), score_text(pair.score)),
                Cell::Document(pair.documents[0]),
                Cell::Document(pair.documents[1]),
                date(pair.documents[0]),
                date(pair.documents[1]),
                Cell::Share(pair.alignment.coverage[0]),
                Cell::Share(pair.alignment.coverage[1]),
                Cell::count(pair.longest()),
            ]
        };
        Self::new(["pairs", "Pairs", "pair"], columns, pairs.iter().zip(1..).map(row))
    }

    pub fn of_publishers(publishers: &[PublisherView]) -> Self {
        let columns = [
            ("No.", "rank"),
            ("Source", "name"),
            ("Documents", "number"),
            ("Mean coverage", "number"),
            ("Was first", "number"),
            ("Was later", "number"),
            ("Timeline", "timeline"),
        ];
        let row = |(publisher, rank): (&PublisherView, usize)| {
            let PublisherView { name, documents, coverages, order, .. } = publisher;
            let mean = (!coverages.is_empty()).then(|| coverages.iter().sum::<f64>() / coverages.len() as f64);
            [
                Cell::Rank(rank, format!("doc-{}", documents[0] + 1)),
                Cell::Text(name.clone()),
                Cell::count(documents.len()),
                mean.map_or_else(Cell::none, Cell::Share),
                Cell::count(order[0]),
                Cell::count(order[1]),
                Cell::Timeline,
            ]
        };
        Self::new(["sources", "Sources", "source"], columns, publishers.iter().zip(1..).map(row))
    }

    /// `earliest` has the document that stands for each cluster.
    pub fn of_clusters(clusters: &[ShownCluster], earliest: impl Iterator<Item = usize>) -> Self {
        let columns = [
            ("Cluster", "rank"),
            ("Printings", "number"),
            ("Text", "name"),
            ("First", "date"),
            ("Last", "date"),
            ("Timeline", "timeline"),
        ];
        let row = |(cluster, document): (&ShownCluster, usize)| {
            let first = &cluster.shown[0];
            let opening: String =
                first.text.split_whitespace().flat_map(|word| word.chars().chain([' '])).take(OPENING_CHARS).collect();
            [
                Cell::Rank(cluster.number as usize, format!("doc-{}", document + 1)),
                Cell::count(cluster.size),
                Cell::Text(visible(opening.trim_end(), "")),
                Cell::date(first.moment, &first.date),
                cluster.latest.as_ref().map_or_else(Cell::none, |last| Cell::date(last.moment, &last.date)),
                Cell::Timeline,
            ]
        };
        Self::new(["clusters", "Reprinted texts", "text"], columns, clusters.iter().zip(earliest).map(row))
    }
}
