//! How much of each query was copied, and from where.

use std::cmp::Reverse;

use super::inventory::{Contents, SpooledTexts};
use crate::analysis::Offsets;
use crate::error::Result;
use crate::record::{Claimant, Claims, Credit, total_length};

pub(super) struct DocumentTotal {
    pub document: usize,
    /// The code points that are not ignored, and at least 1.
    pub counted: usize,
    /// Those that are credited with most come first.
    pub matches: Vec<TotalMatch>,
    /// A claimant is a place in `matches`.
    pub claims: Claims,
}

#[derive(Clone, Copy)]
pub(super) struct TotalMatch {
    pub pair: usize,
    /// The side of the pair that has the query.
    pub side: usize,
    /// The characters of the query that are credited to this match, and all that it shares.
    pub credited: usize,
    pub shared: usize,
}

impl DocumentTotal {
    pub fn share(&self, chars: usize) -> f64 {
        chars as f64 / self.counted as f64
    }

    /// The share of the text that is credited to reworded passages.
    pub fn reworded(&self) -> f64 {
        let [_verbatim, _edited, reworded] = Credit::of(&self.claims).by_kind;
        self.share(reworded)
    }

    pub fn coverage(&self) -> f64 {
        self.share(self.matches.iter().map(|matched| matched.credited).sum())
    }
}

impl TotalMatch {
    pub fn document(self, contents: &Contents) -> usize {
        contents.pairs[self.pair].documents[1 - self.side]
    }

    /// Whether something says that the match came before the query.
    pub fn is_source(self, contents: &Contents) -> bool {
        contents.source_side(&contents.pairs[self.pair]) == Some(1 - self.side)
    }
}

/// A total for each query, the most copied first.
pub(super) fn of_queries(contents: &Contents, texts: &SpooledTexts) -> Result<Vec<DocumentTotal>> {
    let mut matches = vec![Vec::new(); contents.documents.len()];
    for (pair, listed) in contents.pairs.iter().enumerate() {
        for side in [0, 1].into_iter().filter(|&side| listed.is_query[side]) {
            let shared = total_length(&listed.alignment.copied(side));
            matches[listed.documents[side]].push(TotalMatch { pair, side, credited: 0, shared });
        }
    }
    let queries =
        matches.into_iter().enumerate().filter(|(at, own)| !own.is_empty() || contents.documents[*at].has_total);
    let total_of = |(document, own)| Ok(total(document, &texts.of(&contents.documents[document])?, own, contents));
    let mut totals: Vec<_> = queries.map(total_of).collect::<Result<_>>()?;
    totals.sort_by(|a, b| b.coverage().total_cmp(&a.coverage()));
    Ok(totals)
}

fn total(document: usize, text: &str, mut matches: Vec<TotalMatch>, contents: &Contents) -> DocumentTotal {
    let claimant = |matched: &TotalMatch| {
        let (pair, facts) = (&contents.pairs[matched.pair], &contents.documents[matched.document(contents)].facts);
        let (id, date) = (facts.id.as_str().into(), facts.search_date);
        Claimant { id, alignment: &pair.alignment, side: matched.side, is_given: pair.is_given, date }
    };
    let (claimants, offsets) = (Vec::from_iter(matches.iter().map(claimant)), Offsets::code_points(text));
    let mut claims = Claims::new(&claimants, |chars| text[offsets.to_bytes(chars)].contains(char::is_alphanumeric));
    let mut credit_rank = vec![usize::MAX; matches.len()];
    for (rank, (claimant, chars)) in Credit::of(&claims).by_claimant.into_iter().enumerate() {
        (credit_rank[claimant], matches[claimant].credited) = (rank, chars);
    }
    let (mut order, mut places) = (Vec::from_iter(0..matches.len()), vec![0; matches.len()]);
    order.sort_by_key(|&at| (credit_rank[at], Reverse(matches[at].shared)));
    order.iter().enumerate().for_each(|(place, &at)| places[at] = place);
    claims.ranked.iter_mut().for_each(|claim| claim.claimant = places[claim.claimant]);
    let counted = matches.first().map_or(0, |first| contents.pairs[first.pair].alignment.counted[first.side]);
    DocumentTotal {
        document,
        counted: counted.max(1),
        matches: order.into_iter().map(|at| matches[at]).collect(),
        claims,
    }
}
