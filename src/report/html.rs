//! The HTML report.
//!
//! The page holds each text once, as plain markup that needs no script. The script builds its lists and views from
//! those texts and from JSON, and puts what it takes from either into the page as text nodes only.

use std::collections::BTreeMap;

use askama::Template;
use serde::Serialize;

use super::comparison::{collect, counted, grouped};
use super::inventory::{Contents, unused_key};
use super::overview::{self, Group, Histogram};
use super::publishers::{Publisher, publishers};
use super::tables::{CellKind, RELATIONS, ShownTable};
use super::views::{DocumentView, PairView, TextMarks, TotalView, visible};
use super::wording::{ReportKind, Wording};
use crate::align::AlignOptions;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::record::{merged, total_length};

const STYLES: [&str; 6] = [
    include_str!("style/base.css"),
    include_str!("style/lists.css"),
    include_str!("style/text.css"),
    include_str!("style/pair.css"),
    include_str!("style/document.css"),
    include_str!("style/print.css"),
];
/// They become one module, in which each uses those before it.
const SCRIPTS: [&str; 14] = [
    include_str!("script/elements.js"),
    include_str!("script/data.js"),
    include_str!("script/address.js"),
    include_str!("script/credit.js"),
    include_str!("script/search.js"),
    include_str!("script/timeline.js"),
    include_str!("script/text.js"),
    include_str!("script/csv.js"),
    include_str!("script/lists.js"),
    include_str!("script/filters.js"),
    include_str!("script/pair.js"),
    include_str!("script/document.js"),
    include_str!("script/cluster.js"),
    include_str!("script/main.js"),
];

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage<'a> {
    title: String,
    version: &'static str,
    summary: String,
    /// The pairs whose texts are beyond the limit, or empty.
    left_out: String,
    settings: Vec<(&'static str, String)>,
    histogram: Option<Histogram>,
    /// Each benchmark's name, with its number of pairs.
    benchmarks: BTreeMap<String, usize>,
    contents: &'a Contents,
    view: &'a ScriptData<'a>,
    /// For each table, the rows that a page without a script has, each with the address that it leads to.
    plain_rows: Vec<Vec<(usize, String)>>,
    json: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ScriptData<'a> {
    wording: Wording,
    relations: [&'static str; 2],
    is_evidence: bool,
    may_set_aside: bool,
    tables: Vec<ShownTable>,
    documents: Vec<DocumentView>,
    pairs: Vec<PairView>,
    totals: Vec<TotalView>,
    groups: Vec<Group>,
    publishers: Vec<Publisher>,
    clusters: Vec<ClusterView<'a>>,
}

#[derive(Serialize)]
struct ClusterView<'a> {
    /// Each printing's document and its pair.
    printings: Vec<(usize, Option<usize>)>,
    reference: usize,
    related: &'a [[usize; 2]],
}

pub(super) fn render(contents: &Contents, title: &str, options: &AlignOptions, cx: &Context) -> Result<String> {
    let view = script_data(contents, options, cx)?;
    let mut benchmarks = BTreeMap::new();
    for name in contents.pairs.iter().filter_map(|pair| pair.benchmark.as_deref()) {
        *benchmarks.entry(visible(name, "")).or_default() += 1;
    }
    let (scores, left_out) =
        (Vec::from_iter(contents.pairs.iter().filter_map(|pair| pair.score)), contents.pairs_without_texts());
    let page = ReportPage {
        title: visible(title, ""),
        version: env!("CARGO_PKG_VERSION"),
        summary: summary(contents, &view),
        left_out: if left_out > 0 { counted(left_out, view.wording.compared) } else { String::new() },
        settings: contents.settings.iter().map(|(name, values)| (*name, visible(&values.join(", "), ""))).collect(),
        histogram: (!scores.is_empty()).then(|| Histogram::new(&scores)),
        benchmarks,
        contents,
        plain_rows: view.tables.iter().map(|table| plain_rows(table, contents, &view)).collect(),
        // In JSON a `<` stands only in strings, where its escape means the same and cannot end the element.
        json: serde_json::to_string(&view).map_err(cannot_render)?.replace('<', "\\u003c"),
        view: &view,
    };
    Ok(page.render().map_err(cannot_render)? + "\n")
}

fn script_data<'a>(contents: &'a Contents, options: &AlignOptions, cx: &Context) -> Result<ScriptData<'a>> {
    let (kind, links) = (contents.kind(), Vec::from_iter(contents.pairs.iter().map(|pair| pair.documents)));
    let (groups, group_of) = overview::groups(contents.documents.len(), &links);
    let mut taken = Default::default();
    // A sum is the same whichever document is the query.
    let key = |pair: &[usize; 2]| {
        unused_key(contents.documents[pair[0]].key.wrapping_add(contents.documents[pair[1]].key), &mut taken)
    };
    let (keys, marks): (Vec<_>, _) = (links.iter().map(key).collect(), marks(contents));
    let pairs = collect(links.len(), options, cx, |_, at| {
        PairView::new(contents, &contents.pairs[at], keys[at], group_of[at], options)
    })?;
    let documents = collect(contents.documents.len(), options, cx, |aligner, at| {
        let document = &contents.documents[at];
        let Some(text) = &document.text else { return Ok(DocumentView::without_text(document)) };
        Ok(DocumentView::with_text(document, text, &marks[at], aligner.ignored(text, document.recipe)?))
    })?;
    let has_publishers = matches!(kind, ReportKind::Shared | ReportKind::Reprints) && !contents.is_evidence;
    let publishers = if has_publishers { publishers(contents) } else { Vec::new() };
    let tables = [
        ShownTable::of_clusters(contents),
        ShownTable::of_totals(contents),
        ShownTable::of_pairs(contents),
        ShownTable::of_publishers(&publishers, contents),
    ];
    let clusters = contents.clusters.iter().map(|cluster| ClusterView {
        printings: cluster.printings.iter().map(|printing| (printing.document, printing.pair)).collect(),
        reference: cluster.reference,
        related: &cluster.related,
    });
    Ok(ScriptData {
        wording: kind.wording(),
        relations: RELATIONS,
        is_evidence: contents.is_evidence,
        may_set_aside: kind == ReportKind::Shared && !contents.is_evidence,
        tables: tables.into_iter().filter(|table| !table.rows.is_empty()).collect(),
        documents,
        pairs,
        totals: contents.totals.iter().map(|total| TotalView::new(contents, total)).collect(),
        groups,
        publishers,
        clusters: clusters.collect(),
    })
}

fn summary(contents: &Contents, view: &ScriptData) -> String {
    let Contents { documents, pairs, totals, clusters, .. } = contents;
    let (all_pairs, queries) = (counted(pairs.len(), "pair"), counted(totals.len(), view.wording.queries[1]));
    match contents.kind() {
        _ if contents.is_evidence => "One document, with only the matching excerpts of others".into(),
        ReportKind::Reprints => {
            format!("{} of {}", counted(documents.len(), "printing"), counted(clusters.len(), "text"))
        }
        ReportKind::Shared if contents.lists_all_queries() => {
            format!(
                "{queries} checked, {} with shared text",
                grouped(totals.iter().filter(|total| total.coverage() > 0.0).count())
            )
        }
        ReportKind::Shared => format!("{all_pairs} among {}", counted(documents.len(), "document")),
        _ => format!("{queries} in {all_pairs}"),
    }
}

/// The rows of `table` that lead to a text which the page holds.
fn plain_rows(table: &ShownTable, contents: &Contents, view: &ScriptData) -> Vec<(usize, String)> {
    let of_document =
        |at: usize| contents.documents[at].text.as_ref().map(|_| format!("doc-{}", view.documents[at].key));
    let address = |row: usize| match table.id {
        "documents" => of_document(contents.totals[row].document),
        "clusters" => of_document(contents.clusters[row].reference),
        "pairs" => contents.pairs[row].is_held.then(|| format!("pair-{}", view.pairs[row].key)),
        _ => view.publishers[row].documents.iter().find_map(|&document| of_document(document)),
    };
    (0..table.rows.len()).filter_map(|row| Some((row, address(row)?))).collect()
}

/// For each document whose text is held.
fn marks(contents: &Contents) -> Vec<TextMarks> {
    let mut marks = vec![TextMarks::default(); contents.documents.len()];
    for pair in &contents.pairs {
        for (side, document) in
            pair.documents.into_iter().enumerate().filter(|&(_, at)| contents.documents[at].text.is_some())
        {
            let (own, ignored) = (&mut marks[document], &pair.alignment.ignored[side]);
            own.copied = merged(own.copied.drain(..).chain(pair.alignment.copied(side)));
            own.anchors.extend(
                pair.alignment.passages.iter().filter(|_| pair.is_held).map(|passage| passage.ranges()[side].start),
            );
            if own.ignored.as_ref().is_none_or(|least| total_length(ignored) < total_length(least)) {
                own.ignored = Some(ignored.clone());
            }
            if pair.is_query[side] && own.ignored_as_query.is_empty() {
                own.ignored_as_query.clone_from(ignored);
            }
        }
    }
    marks
}

fn cannot_render(error: impl ToString) -> Error {
    Error::new(error.to_string()).at("cannot make the report")
}
