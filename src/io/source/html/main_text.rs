//! Finds the article in a page.
//!
//! Prose counts for a region of the page; links, furniture and scraps count against it. The
//! article is the region with the best balance, less the furniture and link lists inside it.
//! Where a page breaks its article into several containers, they are told by their equal markup.

use std::ops::Range;

use super::blocks::{PageLayout, PageRegion, TextBlock};
use super::furniture::{Suspicion, is_article_body, suspicion};

/// A block shorter than this is more often a label than a sentence.
const SHORTEST_PROSE: usize = 40;
/// What a byte of links or furniture costs a region, where a byte of prose earns 1.
const CLUTTER_COST: f64 = 0.5;
/// The most that one piece of furniture can cost: articles have large galleries in them.
const MAX_FURNITURE_COST: f64 = 100.0;
/// A region within the best one is preferred if it has this share of the balance.
const NEARLY_ALL: f64 = 0.85;
/// The same, where the page marks that region as the body of the article.
const MOST: f64 = 0.6;

/// The article's text, or `None` for a page without prose.
pub(super) fn extract(layout: &PageLayout<'_>, title: Option<&str>) -> Option<String> {
    let furniture = find_furniture(layout);
    let balances = balances(layout, &furniture);
    let parts = find_parts(layout, &balances, find_article(layout, &balances)?);
    let name = |block: &TextBlock| layout.regions[block.region].element.name();
    let is_headline = |block: &TextBlock| {
        let is_title = title.is_some_and(|title| title.contains(&block.text) && block.text.len() * 2 > title.len());
        is_title || name(block) == "h1"
    };

    let blocks = parts.into_iter().flat_map(|part| &layout.blocks[part.blocks.clone()]);
    let mut kept: Vec<&TextBlock> = blocks.filter(|block| !furniture[block.region] && !is_link(block)).collect();
    let opening = kept.iter().position(|block| prose(block) > 0 && !is_headline(block)).unwrap_or(0);
    if let Some(headline) = kept[..opening].iter().rposition(|block| is_headline(block)) {
        kept.drain(..=headline);
    }
    // A heading at the very end introduced something that has been left out.
    while kept.last().is_some_and(|block| matches!(name(block), "h2" | "h3" | "h4" | "h5" | "h6")) {
        kept.pop();
    }
    let texts: Vec<_> = kept.into_iter().map(without_asides).filter(|text| !text.is_empty()).collect();
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}

fn is_link(block: &TextBlock) -> bool {
    block.linked * 2 > block.size && block.size - block.linked < SHORTEST_PROSE
}

fn prose(block: &TextBlock) -> usize {
    let asides: usize = block.asides.iter().map(Range::len).sum();
    let own = (block.size - block.linked).saturating_sub(asides);
    if own < SHORTEST_PROSE { 0 } else { own }
}

fn without_asides(block: &TextBlock) -> String {
    let mut text = String::new();
    let mut from = 0;
    for aside in &block.asides {
        text.push_str(block.text.get(from..aside.start).unwrap_or_default());
        from = aside.end;
    }
    text.push_str(block.text.get(from..).unwrap_or_default());
    text.trim().to_owned()
}

/// Adds up a figure over the blocks of each region.
fn totals(layout: &PageLayout<'_>, figure: impl Fn(&TextBlock) -> f64) -> Vec<f64> {
    let mut totals = vec![0.0; layout.regions.len()];
    for block in &layout.blocks {
        totals[block.region] += figure(block);
    }
    for (index, region) in layout.regions.iter().enumerate().rev() {
        if let Some(parent) = region.parent {
            totals[parent] += totals[index];
        }
    }
    totals
}

/// Marks the regions that `is_furniture` picks, and everything within them.
fn mark(layout: &PageLayout<'_>, is_furniture: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut marks = Vec::with_capacity(layout.regions.len());
    for (index, region) in layout.regions.iter().enumerate() {
        marks.push(region.parent.is_some_and(|parent| marks[parent]) || is_furniture(index));
    }
    marks
}

/// Says of each region whether it is furniture. Names can mislead, so one that would take most of
/// the page's prose with it is not believed.
fn find_furniture(layout: &PageLayout<'_>) -> Vec<bool> {
    let suspicions: Vec<_> = layout.regions.iter().map(|region| suspicion(region.element)).collect();
    let all = totals(layout, |block| prose(block) as f64);
    let certain = mark(layout, |region| suspicions[region] == Suspicion::Certain && all[region] <= 0.9 * all[0]);
    let rest = totals(layout, |block| if certain[block.region] { 0.0 } else { prose(block) as f64 });
    mark(layout, |region| certain[region] || (suspicions[region] != Suspicion::None && rest[region] <= 0.5 * rest[0]))
}

fn balances(layout: &PageLayout<'_>, furniture: &[bool]) -> Vec<f64> {
    let mut balances = vec![0.0; layout.regions.len()];
    for block in &layout.blocks {
        balances[block.region] += if furniture[block.region] || is_link(block) {
            -CLUTTER_COST * block.size as f64
        } else {
            prose(block) as f64
        };
    }
    for (index, region) in layout.regions.iter().enumerate().rev() {
        if let Some(parent) = region.parent {
            let floor = if furniture[index] { -MAX_FURNITURE_COST } else { f64::MIN };
            balances[parent] += balances[index].max(floor);
        }
    }
    balances
}

fn find_article(layout: &PageLayout<'_>, balances: &[f64]) -> Option<usize> {
    let best = (0..balances.len()).max_by(|&a, &b| balances[a].total_cmp(&balances[b]))?;
    if balances[best] <= 0.0 {
        return None;
    }
    let within = layout.regions[best].blocks.clone();
    let inner = (best..balances.len()).take_while(|&index| layout.regions[index].blocks.start < within.end);
    let holds_enough = |&index: &usize| {
        let region = &layout.regions[index];
        let share = if is_article_body(region.element) { MOST } else { NEARLY_ALL };
        region.blocks.len() > 1 && balances[index] >= share * balances[best]
    };
    Some(inner.filter(holds_enough).last().unwrap_or(best))
}

/// The article's region and the others of prose that have its tag and class, as have their parents
/// up to a common one. Two `article` elements are two stories, though.
fn find_parts<'a>(layout: &'a PageLayout<'a>, balances: &[f64], article: usize) -> Vec<&'a PageRegion<'a>> {
    let markup = |index: usize| (layout.regions[index].element.name(), layout.regions[index].element.attr("class"));
    let lineage = |index: usize| std::iter::successors(Some(index), |&index| layout.regions[index].parent);
    let has_class = markup(article).1.is_some_and(|class| !class.trim().is_empty());
    let continues = |other: usize| {
        let mut apart = lineage(article).zip(lineage(other)).take_while(|(ours, theirs)| ours != theirs);
        apart.all(|(ours, theirs)| markup(ours) == markup(theirs) && markup(ours).0 != "article")
    };
    let is_part = |&index: &usize| index == article || has_class && balances[index] > 0.0 && continues(index);
    (0..balances.len()).filter(is_part).map(|index| &layout.regions[index]).collect()
}
