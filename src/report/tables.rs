//! The report's lists. All are one kind of table, which the script draws, sorts, searches and saves.

use serde::Serialize;

use super::clusters::Cluster;
use super::comparison::{grouped, percent, score_text};
use super::inventory::{Contents, ListedPair};
use super::publishers::Publisher;
use super::totals::DocumentTotal;
use super::views::{DocumentView, visible};
use super::wording::{ReportKind, reason_text};
use crate::record::PassageKind;

/// What the main match of a document is called, if it is known to have come first, and if not.
pub(super) const RELATIONS: [&str; 2] = ["Main source", "Shares most with"];

#[derive(Serialize)]
pub(super) struct ShownTable {
    /// Its address.
    pub id: &'static str,
    pub title: &'static str,
    /// What a row is.
    pub noun: &'static str,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<ShownCell>>,
}

#[derive(Serialize)]
pub(super) struct Column {
    /// What the script and the styles know the column by.
    pub name: &'static str,
    pub title: &'static str,
    pub kind: CellKind,
    /// Empty if the title says enough.
    #[serde(skip)]
    pub explanation: &'static str,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum CellKind {
    Rank,
    /// The cells of these two have a document's number.
    Document,
    Date,
    /// A text that takes up the free width, and a few words.
    Text,
    Label,
    Count,
    Share,
    Score,
    /// The script draws it.
    Timeline,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum ShownCell {
    Empty,
    Whole(usize),
    Fraction(f64),
    Text(String),
}

impl ShownCell {
    fn text(text: Option<&str>) -> Self {
        text.filter(|text| !text.is_empty()).map_or(Self::Empty, |text| Self::Text(visible(text, "")))
    }

    fn whole(number: Option<usize>) -> Self {
        number.map_or(Self::Empty, Self::Whole)
    }

    fn fraction(fraction: Option<f64>) -> Self {
        fraction.map_or(Self::Empty, Self::Fraction)
    }

    fn date(document: Option<usize>, contents: &Contents) -> Self {
        Self::whole(document.filter(|&document| !contents.documents[document].facts.date.is_empty()))
    }

    /// The cell as a page without a script has it.
    pub fn plain(&self, column: &Column, documents: &[DocumentView]) -> String {
        match (self, column.kind) {
            (Self::Empty, _) => String::new(),
            (Self::Whole(document), CellKind::Document) => documents[*document].name().into(),
            (Self::Whole(document), CellKind::Date) => documents[*document].date.clone(),
            (Self::Whole(number), _) => grouped(*number),
            (Self::Fraction(score), CellKind::Score) => score_text(*score),
            (Self::Fraction(share), _) => percent(*share),
            (Self::Text(text), _) => text.clone(),
        }
    }
}

impl Column {
    pub fn class(&self) -> &'static str {
        match self.kind {
            CellKind::Rank => "rank",
            CellKind::Document | CellKind::Text => "name",
            CellKind::Date => "date",
            CellKind::Label => "label",
            CellKind::Score => "number score",
            CellKind::Share if self.name == "total" => "number total",
            CellKind::Count | CellKind::Share => "number",
            CellKind::Timeline => "timeline",
        }
    }
}

/// Makes a table column by column, with a row for each of `items`.
struct TableBuilder<'a, T> {
    items: &'a [T],
    table: ShownTable,
}

impl<'a, T> TableBuilder<'a, T> {
    /// The first column numbers the rows.
    fn new([id, title, noun, rank]: [&'static str; 4], items: &'a [T]) -> Self {
        let columns = vec![Column { name: "rank", title: rank, kind: CellKind::Rank, explanation: "" }];
        let rows = (1..=items.len()).map(|rank| vec![ShownCell::Whole(rank)]).collect();
        Self { items, table: ShownTable { id, title, noun, columns, rows } }
    }

    /// Adds a column, unless all its cells are empty.
    fn add(&mut self, name: &'static str, title: &'static str, kind: CellKind, cell: impl Fn(&T) -> ShownCell) {
        self.add_explained([name, title, ""], kind, cell);
    }

    fn add_explained(
        &mut self,
        [name, title, explanation]: [&'static str; 3],
        kind: CellKind,
        cell: impl Fn(&T) -> ShownCell,
    ) {
        let cells: Vec<_> = self.items.iter().map(cell).collect();
        if kind == CellKind::Timeline || cells.iter().any(|cell| !matches!(cell, ShownCell::Empty)) {
            self.table.columns.push(Column { name, title, kind, explanation });
            self.table.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
        }
    }

    fn add_timeline(&mut self, contents: &Contents) {
        if contents.documents.iter().any(|document| document.facts.period.is_some()) {
            self.add("timeline", "Timeline", CellKind::Timeline, |_| ShownCell::Empty);
        }
    }
}

impl ShownTable {
    pub fn of_totals(contents: &Contents) -> Self {
        let kind = contents.kind();
        let wording = kind.wording();
        let mut table =
            TableBuilder::new(["documents", wording.queries[0], wording.queries[1], "No."], &contents.totals);
        let own_title = if kind == ReportKind::Shared { "Document" } else { wording.roles[0] };
        table.add("total", "Total", CellKind::Share, |total| ShownCell::Fraction(total.coverage()));
        // Any reworded passage may be credited once other matches are set aside.
        let mut claims = contents.totals.iter().flat_map(|total| &total.claims.ranked);
        if claims.any(|claim| claim.kind == PassageKind::Reworded) {
            let column = ["reworded", "Reworded", "the part of the total that has the same content in other words"];
            table.add_explained(column, CellKind::Share, |total| ShownCell::Fraction(total.reworded()));
        }
        table.add("document", own_title, CellKind::Document, |total| ShownCell::Whole(total.document));
        table.add("date", "Date", CellKind::Date, |total| ShownCell::date(Some(total.document), contents));
        if kind != ReportKind::Shared {
            let pair = |total: &DocumentTotal| total.matches.first().map(|main| &contents.pairs[main.pair]);
            table.add("main", wording.roles[1], CellKind::Document, |total| {
                ShownCell::whole(pair(total).map(|pair| pair.documents[1]))
            });
            table.add("benchmark", "Benchmark", CellKind::Label, |total| {
                ShownCell::text(pair(total).and_then(|pair| pair.benchmark.as_deref()))
            });
            table.add("reason", "Reason", CellKind::Label, |total| {
                ShownCell::text(pair(total).and_then(|pair| pair.reason).map(reason_text))
            });
            table.add("score", "Score", CellKind::Score, |total| {
                ShownCell::fraction(pair(total).and_then(|pair| pair.score))
            });
            return table.table;
        }

        // Any match that shares text becomes the main one if the others are set aside.
        let sharing = || contents.totals.iter().flat_map(|total| &total.matches).filter(|matched| matched.shared > 0);
        let main = |total: &DocumentTotal| total.matches.first().copied().filter(|main| main.credited > 0);
        let [main_title, count_title] = match [true, false]
            .map(|is| sharing().any(|matched| matched.is_source(contents) == is))
        {
            [true, false] => [RELATIONS[0], "Sources"],
            [false, _] => [RELATIONS[1], "Matches"],
            [true, true] => {
                let relation =
                    |total: &DocumentTotal| main(total).map(|main| RELATIONS[usize::from(!main.is_source(contents))]);
                table.add("relation", "Relation", CellKind::Label, |total| ShownCell::text(relation(total)));
                ["Other document", "Matches"]
            }
        };
        table.add("main", main_title, CellKind::Document, |total| {
            ShownCell::whole(main(total).map(|main| main.document(contents)))
        });
        table.add("mainDate", "Its date", CellKind::Date, |total| {
            ShownCell::date(main(total).map(|main| main.document(contents)), contents)
        });
        table.add("mainShare", "Its share", CellKind::Share, |total| {
            ShownCell::fraction(main(total).map(|main| total.share(main.credited)))
        });
        table.add("matches", count_title, CellKind::Count, |total| {
            ShownCell::Whole(total.matches.iter().filter(|matched| matched.credited > 0).count())
        });
        table.table
    }

    pub fn of_pairs(contents: &Contents) -> Self {
        let kind = contents.kind();
        let roles = kind.wording().roles;
        let [dates, coverages] = match kind {
            ReportKind::Shared => [["Query date", "Match date"], ["Query coverage", "Match coverage"]],
            ReportKind::Reprints => [["Date", "Other date"], ["Coverage", "Other coverage"]],
            ReportKind::Duplicates => [["Dropped date", "Kept date"], ["Dropped coverage", "Kept coverage"]],
            ReportKind::Spans => [["Cut date", "Kept date"], ["Cut coverage", "Kept coverage"]],
            ReportKind::Leaks => [["Date", "Item date"], ["Dropped coverage", "Item coverage"]],
        };
        let mut table = TableBuilder::new(["pairs", "Pairs", "pair", "Pair"], &contents.pairs);
        table.add("score", "Score", CellKind::Score, |pair| ShownCell::fraction(pair.score));
        for side in [0, 1] {
            table.add("document", roles[side], CellKind::Document, |pair| ShownCell::Whole(pair.documents[side]));
        }
        table.add("benchmark", "Benchmark", CellKind::Label, |pair| ShownCell::text(pair.benchmark.as_deref()));
        table.add("reason", "Reason", CellKind::Label, |pair| ShownCell::text(pair.reason.map(reason_text)));
        for side in [0, 1] {
            table
                .add("date", dates[side], CellKind::Date, |pair| ShownCell::date(Some(pair.documents[side]), contents));
        }
        for (side, name) in ["queryCoverage", "matchCoverage"].into_iter().enumerate() {
            table
                .add(name, coverages[side], CellKind::Share, |pair| ShownCell::Fraction(pair.alignment.coverage[side]));
        }
        table.add("longest", "Longest passage", CellKind::Count, |pair: &ListedPair| ShownCell::Whole(pair.longest()));
        table.table
    }

    pub fn of_publishers(publishers: &[Publisher], contents: &Contents) -> Self {
        let has_order = publishers.iter().any(|publisher| publisher.arrivals[0] + publisher.arrivals[2] > 0);
        let [title, noun, name] =
            if has_order { ["Sources", "source", "Source"] } else { ["Publishers", "publisher", "Publisher"] };
        let mut table = TableBuilder::new(["sources", title, noun, "No."], publishers);
        table.add("name", name, CellKind::Text, |publisher| ShownCell::Text(publisher.name.clone()));
        if contents.clusters.is_empty() {
            let lists_all_queries = contents.lists_all_queries();
            let explanation = match lists_all_queries {
                true => "its documents that were checked, whether or not they share text; a row opens to these",
                false => "its documents that were checked and share text; a row opens to these",
            };
            table.add_explained(["documents", "Documents", explanation], CellKind::Count, |publisher| {
                ShownCell::Whole(publisher.coverages.len())
            });
            table.add_explained(
                ["mean", "Mean total", "the mean of their totals"],
                CellKind::Share,
                |Publisher { coverages, .. }| {
                    let is_known = lists_all_queries && !coverages.is_empty();
                    ShownCell::fraction(is_known.then(|| coverages.iter().sum::<f64>() / coverages.len() as f64))
                },
            );
            let explanation = "the pairs that have a document of its own; a row without documents opens to these";
            table.add_explained(["pairs", "Pairs", explanation], CellKind::Count, |publisher| {
                ShownCell::Whole(publisher.pairs)
            });
        } else {
            let mut cluster_of = vec![0; contents.documents.len()];
            for (number, cluster) in contents.clusters.iter().enumerate() {
                cluster.printings.iter().for_each(|printing| cluster_of[printing.document] = number);
            }
            table.add_explained(
                ["texts", "Texts", "the texts that it printed; a row opens to these"],
                CellKind::Count,
                |publisher| {
                    ShownCell::Whole(publisher.documents.chunk_by(|&a, &b| cluster_of[a] == cluster_of[b]).count())
                },
            );
        }
        let arrivals = [
            [
                "first",
                "Was first",
                "its documents that came before every other source’s document with which they share text",
            ],
            [
                "same",
                "Same date",
                "those that share text with another source’s document of the same date, and with none before",
            ],
            ["later", "Was later", "those that share text with another source’s earlier document"],
        ];
        for (at, names) in arrivals.into_iter().enumerate().filter(|_| has_order) {
            table.add_explained(names, CellKind::Count, |publisher| ShownCell::Whole(publisher.arrivals[at]));
        }
        table.add_timeline(contents);
        table.table
    }

    pub fn of_clusters(contents: &Contents) -> Self {
        let mut table = TableBuilder::new(["clusters", "Reprinted texts", "text", "Cluster"], &contents.clusters);
        table
            .table
            .rows
            .iter_mut()
            .zip(&contents.clusters)
            .for_each(|(row, cluster)| row[0] = ShownCell::Whole(cluster.number));
        let facts = |document: usize| &contents.documents[document].facts;
        let dated = |cluster: &Cluster| {
            let documents = cluster.printings.iter().map(|printing| printing.document);
            documents.filter(|&document| facts(document).period.is_some()).collect::<Vec<_>>()
        };
        let first_publishers = |cluster: &Cluster| {
            let (dated, mut names) = (dated(cluster), Vec::new());
            let is_first = |document: &&usize| {
                facts(dated[0]).period.zip(facts(**document).period).is_some_and(|(first, own)| !first.is_before(own))
            };
            for name in dated.iter().take_while(is_first).map(|&document| &*facts(document).source) {
                names.extend((!name.is_empty() && !names.contains(&name)).then_some(name));
            }
            ShownCell::text(Some(&names.join("; ")))
        };
        table.add("printings", "Printings", CellKind::Count, |cluster| ShownCell::Whole(cluster.printings.len()));
        table.add("text", "Text", CellKind::Text, |cluster| ShownCell::Text(visible(&cluster.opening, "")));
        table.add("firstPublishers", "First printed by", CellKind::Label, first_publishers);
        table.add("first", "First", CellKind::Date, |cluster| ShownCell::whole(dated(cluster).first().copied()));
        table.add("last", "Last", CellKind::Date, |cluster| ShownCell::whole(dated(cluster).last().copied()));
        table.add("related", "Related texts", CellKind::Count, |cluster| {
            ShownCell::whole(Some(cluster.related.len()).filter(|&count| count > 0))
        });
        table.add_timeline(contents);
        table.table
    }
}
