//! Cuts a report down to the evidence on one document, which can be handed to its writer.
//!
//! What is left is the document's text, and of each match that is credited with some of it, the passages that are
//! credited. No other text of a match is left, not even the title of a fellow query.

use std::collections::BTreeSet;
use std::ops::Range;

use super::inventory::{Contents, ListedPair, SpooledTexts};
use super::totals::{DocumentTotal, TotalMatch};
use crate::analysis::Offsets;
use crate::error::{Error, Result};
use crate::record::{Alignment, Claims, CreditClaim, Passage, merged};

/// Stands between two excerpts of a match.
const GAP: &str = "\n\n[…]\n\n";
/// How many ids an error suggests.
const SUGGESTED_IDS: usize = 5;

pub(super) fn on(id: &str, whole: Contents, texts: &SpooledTexts) -> Result<Contents> {
    let total = total_of(id, &whole)?;
    let (mut query, mut claims) = (whole.documents[total.document].clone(), total.claims.credited());
    query.text = Some(texts.of(&query)?);
    let (mut documents, mut pairs, mut matches) = (vec![query], Vec::new(), Vec::new());
    for (claimant, matched) in total
        .matches
        .iter()
        .enumerate()
        .filter(|(at, matched)| matched.credited > 0 || *at == 0 && whole.pairs[matched.pair].reason.is_some())
    {
        let (pair, mut other) = (&whole.pairs[matched.pair], whole.documents[matched.document(&whole)].clone());
        let mut own_claims: Vec<&mut CreditClaim> =
            claims.iter_mut().filter(|claim| claim.claimant == claimant).collect();
        let credited = Vec::from_iter(BTreeSet::from_iter(own_claims.iter().map(|claim| claim.passage)));
        own_claims
            .iter_mut()
            .for_each(|claim| claim.passage = credited.partition_point(|&passage| passage < claim.passage));

        let mut alignment = Alignment {
            passages: credited.iter().map(|&at| pair.alignment.passages[at].clone()).collect(),
            ..pair.alignment.clone()
        };
        let other_side = 1 - matched.side;
        other.text = Some(excerpts(&texts.of(&other)?, &mut alignment.passages, other_side));
        alignment.ignored[other_side].clear();
        other.facts.block_quotes.clear();
        (other.has_look_alikes, other.facts.had_hidden_text, other.has_total) = (false, false, false);
        if !pair.is_given {
            other.facts.title.clear();
        }
        let mut sides = [0, documents.len()];
        sides.rotate_left(matched.side);
        matches.push(TotalMatch { pair: pairs.len(), ..*matched });
        pairs.push(ListedPair { documents: sides, alignment, is_held: true, ..pair.clone() });
        documents.push(other);
    }
    let totals = vec![DocumentTotal {
        document: 0,
        counted: total.counted,
        matches,
        claims: Claims { ranked: claims, blanks: total.claims.blanks.clone() },
    }];
    Ok(Contents { settings: whole.settings, documents, pairs, totals, clusters: Vec::new(), is_evidence: true })
}

fn total_of<'a>(id: &str, whole: &'a Contents) -> Result<&'a DocumentTotal> {
    let facts = |total: &DocumentTotal| &whole.documents[total.document].facts;
    let named: Vec<_> =
        whole.totals.iter().filter(|total| [&*facts(total).id, facts(total).public_id()].contains(&id)).collect();
    let alike = whole
        .totals
        .iter()
        .map(|total| facts(total).public_id())
        .filter(|own| own.to_lowercase().contains(&id.to_lowercase()));
    let cause = match (&named[..], Vec::from_iter(alike.take(SUGGESTED_IDS))) {
        ([total], _) => return Ok(total),
        ([_, _, ..], _) => format!("{} different documents have that id; give them ids of their own", named.len()),
        (_, alike) if !alike.is_empty() => format!("no query has that id; it is a part of {alike:?}"),
        _ if whole.lists_all_queries() => "no query has that id".into(),
        _ => "no pair has a query of that id; passages --totals --with-docs also lists those that share nothing".into(),
    };
    Err(Error::usage(format!("--only {id}: {cause}")))
}

/// The parts of `text` that lie in `passages` on this `side`, with a gap between each two. The passages are moved there.
fn excerpts(text: &str, passages: &mut [Passage], side: usize) -> String {
    let (parts, offsets) =
        (merged(passages.iter().map(|passage| passage.ranges()[side].clone())), Offsets::code_points(text));
    let next_start = |start: &mut usize, part: &Range<usize>| {
        Some(std::mem::replace(start, *start + part.len() + GAP.chars().count()))
    };
    let new_starts: Vec<_> = parts.iter().scan(0, next_start).collect();
    for Passage { query_start, query_end, match_start, match_end, .. } in passages {
        let [start, end] = if side == 0 { [query_start, query_end] } else { [match_start, match_end] };
        let part = parts.partition_point(|part| part.start <= *start) - 1;
        [*start, *end] = [*start, *end].map(|at| at - parts[part].start + new_starts[part]);
    }
    parts.iter().map(|part| &text[offsets.to_bytes(part)]).collect::<Vec<_>>().join(GAP)
}
