//! The HTML report.
//!
//! The page holds each text once, as plain markup that needs no script. The script builds its
//! views from those texts and from JSON that holds numbers and keys only, so no document text is ever code.

use std::sync::Arc;

use askama::Template;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::comparison::{collect, counted};
use super::overview::{self, Group, Histogram};
use super::tables::{Cell, Table, share_text};
use super::totals::{PublisherView, TotalView, publishers, totals};
use super::views::{DocumentView, Marks, PairView, visible};
use super::{Shortlist, ShownCluster, ShownDocument};
use crate::align::AlignOptions;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::record::Moment;

const STYLES: [&str; 6] = [
    include_str!("style/base.css"),
    include_str!("style/lists.css"),
    include_str!("style/text.css"),
    include_str!("style/pair.css"),
    include_str!("style/document.css"),
    include_str!("style/print.css"),
];
/// They become one module, in which each uses those before it.
const SCRIPTS: [&str; 10] = [
    include_str!("script/data.js"),
    include_str!("script/address.js"),
    include_str!("script/search.js"),
    include_str!("script/timeline.js"),
    include_str!("script/text.js"),
    include_str!("script/lists.js"),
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
    /// What is beyond the limit, or empty.
    left_out: String,
    settings: Vec<(&'static str, String)>,
    histogram: Histogram,
    groups: Vec<Group>,
    tables: Vec<Table>,
    pairs: &'a [PairView],
    documents: &'a [DocumentView],
    data: String,
}

#[derive(Serialize)]
struct ScriptData<'a> {
    documents: &'a [DocumentView],
    pairs: &'a [PairView],
    totals: &'a [TotalView],
    publishers: &'a [PublisherView],
    clusters: &'a [ClusterView<'a>],
}

#[derive(Serialize)]
struct ClusterView<'a> {
    number: u64,
    size: usize,
    earliest: usize,
    /// The first of its pairs, and the one after the last.
    pairs: [usize; 2],
    moments: &'a [Moment],
}

pub(super) fn render(
    report: &Shortlist,
    clusters: &[ShownCluster],
    title: &str,
    options: &AlignOptions,
    cx: &Context,
) -> Result<String> {
    let (mut numbers, mut shown, mut recipes) = (FxHashMap::default(), Vec::<&ShownDocument>::new(), Vec::new());
    let in_pairs = report.pairs.iter().flat_map(|pair| pair.documents.iter().map(|document| (document, pair.recipe)));
    for (document, recipe) in in_pairs.chain(clusters.iter().map(|cluster| (&cluster.shown[0], None))) {
        numbers.entry(Arc::as_ptr(document)).or_insert_with(|| {
            shown.push(document);
            recipes.push(recipe);
            shown.len() - 1
        });
    }
    let number = |document: &Arc<ShownDocument>| numbers[&Arc::as_ptr(document)];
    let links: Vec<_> = report.pairs.iter().map(|pair| pair.documents.each_ref().map(number)).collect();
    let (groups, group_of) = overview::groups(shown.len(), &links);

    let pairs = collect(links.len(), options, cx, |aligner, index| {
        PairView::new(&report.pairs[index], links[index], group_of[index], aligner)
    })?;
    let marks = marks(&pairs, shown.len());
    let documents = collect(shown.len(), options, cx, |aligner, index| {
        Ok(DocumentView::new(
            index + 1,
            shown[index],
            &marks[index],
            aligner.ignored(&shown[index].text, recipes[index])?,
        ))
    })?;
    let totals = totals(report, &pairs, &shown);
    let publishers = publishers(&documents, &pairs, &totals);
    let mut next_pair = 0;
    let view = |cluster: &'_ ShownCluster| {
        next_pair += cluster.shown.len() - 1;
        (number(&cluster.shown[0]), [next_pair + 1 - cluster.shown.len(), next_pair])
    };
    let cluster_views: Vec<_> = (clusters.iter().map(view).zip(clusters))
        .map(|((earliest, pairs), cluster)| ClusterView {
            number: cluster.number,
            size: cluster.size,
            earliest,
            pairs,
            moments: &cluster.moments,
        })
        .collect();

    let (first, summary, more) = if clusters.is_empty() {
        let summary = format!("{} among {}", counted(pairs.len(), "pair"), counted(documents.len(), "document"));
        (Table::of_documents(&totals, &documents), summary, "more pair")
    } else {
        let summary = format!("{} of {}", counted(documents.len(), "printing"), counted(clusters.len(), "text"));
        (Table::of_clusters(clusters, cluster_views.iter().map(|cluster| cluster.earliest)), summary, "more printing")
    };
    let tables = [first, Table::of_pairs(&pairs, &documents), Table::of_publishers(&publishers)];
    let totals = if clusters.is_empty() { &totals[..] } else { &[] };
    let data =
        ScriptData { documents: &documents, pairs: &pairs, totals, publishers: &publishers, clusters: &cluster_views };
    let page = ReportPage {
        title: visible(title, ""),
        version: env!("CARGO_PKG_VERSION"),
        summary,
        left_out: if report.left_out > 0 { counted(report.left_out, more) } else { String::new() },
        settings: report.settings.iter().map(|(name, values)| (*name, visible(&values.join(", "), ""))).collect(),
        histogram: Histogram::new(&pairs.iter().map(|pair| pair.score).collect::<Vec<_>>()),
        groups,
        tables: tables.into_iter().filter(|table| !table.rows.is_empty()).collect(),
        data: serde_json::to_string(&data).map_err(cannot_render)?,
        pairs: &pairs,
        documents: &documents,
    };
    Ok(page.render().map_err(cannot_render)? + "\n")
}

fn marks(pairs: &[PairView], documents: usize) -> Vec<Marks> {
    let mut marks = vec![Marks::default(); documents];
    for PairView { documents, alignment, .. } in pairs {
        for (side, &document) in documents.iter().enumerate() {
            let passages = alignment.passages.iter().map(|passage| (passage.ranges()[side].clone(), passage.is_copy()));
            marks[document].passages.extend(passages);
            marks[document].ignored.extend_from_slice(&alignment.ignored[side]);
        }
    }
    marks
}

fn cannot_render(error: impl ToString) -> Error {
    Error::new(error.to_string()).at("cannot make the report")
}
