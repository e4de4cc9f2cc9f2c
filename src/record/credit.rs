//! Decides which match each copied character of a query is credited to. Totals and reports all go by this.
//!
//! Every copied passage makes *claims* on the query's characters. The claims are ranked, and a character goes to the
//! first claim that holds it. A claim ranks higher if, in this order:
//!
//! 1. its match was given as a source, and is not a fellow query;
//! 2. with `--earlier`, its passage is about as close as the closest passage there, and its match is earlier;
//! 3. its passage is verbatim, or else has the higher score;
//! 4. its match shares more with the query;
//! 5. its match has the lower id.
//!
//! One case is apart: the mere space between two passages goes with one of them, so that no match is named for a space.
//!
//! To set a match aside is to skip its claims, so the report's script needs the ranked claims and none of their rules.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{Alignment, Moment, PassageKind, merged, total_length, without};

/// Passages whose scores differ by at most this many thousandths are about as close. One changed word in twenty costs
/// about as much, so an editor's touches do not move the credit from a wire story to an outlet that ran it.
const ABOUT_AS_CLOSE: u32 = 100;

/// A document that shares text with the query.
pub(crate) struct Claimant<'a> {
    pub id: Cow<'a, str>,
    pub alignment: &'a Alignment,
    /// The query's side of the alignment.
    pub side: usize,
    /// Whether the document was given as a source.
    pub is_given: bool,
    /// Present if the search had `--earlier`.
    pub date: Option<Moment>,
}

/// Some characters of the query, in code points, that lie in one passage of one claimant.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CreditClaim {
    pub claimant: usize,
    pub passage: usize,
    pub kind: PassageKind,
    pub range: Range<usize>,
}

impl CreditClaim {
    /// The place of the claim's kind in [`Credit::KINDS`].
    pub fn place_of_kind(&self) -> usize {
        Credit::KINDS.iter().position(|&kind| kind == self.kind).expect("only a copied passage makes claims")
    }
}

/// All the claims on one query.
pub(crate) struct Claims {
    /// From the highest to the lowest.
    pub ranked: Vec<CreditClaim>,
    /// The stretches between the edges of claims that hold no word, in order.
    pub blanks: Vec<Range<usize>>,
}

impl Claims {
    /// `has_word` tells whether some code points of the query hold a word.
    pub fn new(claimants: &[Claimant], has_word: impl Fn(&Range<usize>) -> bool) -> Self {
        let ranked = ranked_claims(claimants);
        let edges = BTreeSet::from_iter(ranked.iter().flat_map(|claim| [claim.range.start, claim.range.end]));
        let stretches = edges.iter().zip(edges.iter().skip(1)).map(|(&start, &end)| start..end);
        Self { blanks: merged(stretches.filter(|stretch| !has_word(stretch))), ranked }
    }

    /// The parts of the query that were copied, each with the passage that it is credited to.
    pub fn credited(&self) -> Vec<CreditClaim> {
        let is_blank = |part: &CreditClaim| without(std::slice::from_ref(&part.range), &self.blanks).is_empty();
        let parts = granted(&self.ranked);
        let with_words = || parts.iter().filter(|part| !is_blank(part));
        let by_end: BTreeMap<_, _> = with_words().map(|part| (part.range.end, part)).collect();
        let by_start: BTreeMap<_, _> = with_words().map(|part| (part.range.start, part)).collect();
        let credited = |part: &CreditClaim| {
            let neighbour = by_end.get(&part.range.start).or(by_start.get(&part.range.end)).filter(|_| is_blank(part));
            CreditClaim { range: part.range.clone(), ..**neighbour.unwrap_or(&part) }
        };
        parts.iter().map(credited).collect()
    }
}

/// How many characters of a query were copied.
#[derive(Default)]
pub(crate) struct Credit {
    /// Each claimant that is credited with any characters, and their number. The claimant with most comes first.
    pub by_claimant: Vec<(usize, usize)>,
    /// In the order of [`Self::KINDS`].
    pub by_kind: [usize; 3],
}

impl Credit {
    pub const KINDS: [PassageKind; 3] = [PassageKind::Verbatim, PassageKind::Edited, PassageKind::Reworded];

    /// Of claimants with equal shares, the one with the higher claim comes first.
    pub fn of(claims: &Claims) -> Self {
        let (mut credit, mut places) = (Self::default(), BTreeMap::new());
        for claim in claims.credited() {
            let place = *places.entry(claim.claimant).or_insert_with(|| {
                credit.by_claimant.push((claim.claimant, 0));
                credit.by_claimant.len() - 1
            });
            credit.by_claimant[place].1 += claim.range.len();
            credit.by_kind[claim.place_of_kind()] += claim.range.len();
        }
        credit.by_claimant.sort_by_key(|&(_, chars)| Reverse(chars));
        credit
    }

    pub fn chars(&self) -> usize {
        self.by_kind.iter().sum()
    }
}

/// The claims of all copied passages, from the highest to the lowest.
fn ranked_claims(claimants: &[Claimant]) -> Vec<CreditClaim> {
    let mut claims = Vec::new();
    for (claimant, Claimant { alignment, side, .. }) in claimants.iter().enumerate() {
        for (passage, found) in alignment.passages.iter().enumerate().filter(|(_, found)| found.is_copy()) {
            let ranges = without(&found.ranges()[*side..=*side], &alignment.ignored[*side]);
            let kind = found.kind.unwrap_or(PassageKind::Edited);
            claims.extend(ranges.into_iter().map(|range| CreditClaim { claimant, passage, kind, range }));
        }
    }
    let score = |claim: &CreditClaim| {
        let score = claimants[claim.claimant].alignment.passages[claim.passage].score;
        if claim.kind == PassageKind::Verbatim { 1000 } else { (score.unwrap_or(0.0) * 1000.0).round() as u32 }
    };
    let shared: Vec<_> = claimants.iter().map(|one| total_length(&one.alignment.copied(one.side))).collect();
    claims.sort_by_cached_key(|claim| {
        let Claimant { id, is_given, .. } = &claimants[claim.claimant];
        (!is_given, claim.kind != PassageKind::Verbatim, Reverse(score(claim)), Reverse(shared[claim.claimant]), id)
    });
    if claimants.iter().all(|claimant| claimant.date.is_none()) {
        return claims;
    }
    let classes = claims.chunk_by(|a, b| claimants[a.claimant].is_given == claimants[b.claimant].is_given);
    classes.flat_map(|class| earliest_first(class, score, |claim| claimants[claim.claimant].date)).collect()
}

/// Ranks `claims`, which come with the closest first, by the dates of those that are about equally close.
///
/// A claim is cut wherever its distance from the closest claim passes a multiple of [`ABOUT_AS_CLOSE`].
fn earliest_first(
    claims: &[CreditClaim],
    score: impl Fn(&CreditClaim) -> u32,
    date: impl Fn(&CreditClaim) -> Option<Moment>,
) -> Vec<CreditClaim> {
    let mut closest = granted(claims);
    closest.sort_by_key(|claim| claim.range.start);
    let mut pieces = Vec::<(u32, CreditClaim)>::new();
    for claim in claims {
        let (own, first_piece) = (&claim.range, pieces.len());
        let overlapping = closest[closest.partition_point(|best| best.range.end <= own.start)..].iter();
        for best in overlapping.take_while(|best| best.range.start < own.end) {
            let tier = score(best).saturating_sub(score(claim) + 1) / ABOUT_AS_CLOSE;
            let range = best.range.start.max(own.start)..best.range.end.min(own.end);
            match pieces[first_piece..].last_mut() {
                Some((last_tier, last)) if *last_tier == tier => last.range.end = range.end,
                _ => pieces.push((tier, CreditClaim { range, ..*claim })),
            }
        }
    }
    pieces.sort_by_key(|(tier, claim)| (*tier, date(claim).unwrap_or(Moment::MAX)));
    pieces.into_iter().map(|(_, claim)| claim).collect()
}

/// The parts of each of the `ranked` claims that no higher claim holds, in the same order.
fn granted(ranked: &[CreditClaim]) -> Vec<CreditClaim> {
    // The start of each range that is still free, by its end.
    let (mut free, mut parts) = (BTreeMap::from([(usize::MAX, 0)]), Vec::new());
    for claim in ranked {
        let own = &claim.range;
        while let Some((&end, &start)) = free.range(own.start + 1..).next().filter(|(_, start)| **start < own.end) {
            free.remove(&end);
            free.extend((start < own.start).then_some((own.start, start)));
            free.extend((own.end < end).then_some((end, own.end)));
            parts.push(CreditClaim { range: start.max(own.start)..end.min(own.end), ..*claim });
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Passage;

    const CHARS: usize = 60;

    /// The claimant and the passage of the character `at`, by the rules as the manual words them.
    fn plain_credit(claimants: &[Claimant], at: usize) -> Option<(usize, usize)> {
        let mut holders = Vec::new();
        for (number, claimant) in claimants.iter().enumerate() {
            let passages = claimant.alignment.passages.iter().enumerate();
            let here = passages.filter(|(_, passage)| passage.is_copy() && passage.ranges()[0].contains(&at));
            holders
                .extend(here.map(|(index, passage)| (number, index, (passage.score.unwrap() * 1000.0).round() as i64)));
        }
        let any_given = holders.iter().any(|holder| claimants[holder.0].is_given);
        holders.retain(|holder| claimants[holder.0].is_given == any_given);
        let closest = holders.iter().map(|holder| holder.2).max()?;
        holders.retain(|holder| holder.2 >= closest - 100);
        let rank = |&(number, _, score): &(usize, usize, i64)| {
            let Claimant { id, alignment, date, .. } = &claimants[number];
            (*date, -score, Reverse(total_length(&alignment.copied(0))), id)
        };
        holders.into_iter().min_by_key(rank).map(|holder| (holder.0, holder.1))
    }

    #[test]
    fn each_character_goes_where_the_rules_say() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..400 {
            let mut alignment = |_| {
                let passage = |_| {
                    let start = random.usize(..CHARS);
                    let (kind, score) = match random.u8(..8) {
                        0 => (PassageKind::Summary, 0.3),
                        1 | 2 => (PassageKind::Verbatim, 1.0),
                        _ => (PassageKind::Edited, f64::from(random.u8(12..20)) / 20.0),
                    };
                    Passage::new([start..random.usize(start + 1..=CHARS), 0..1], kind, score)
                };
                Alignment::new((0..3).map(passage).collect(), [CHARS, 1], Default::default())
            };
            let alignments: Vec<_> = (0..round % 6).map(&mut alignment).collect();
            let claimant = |(number, alignment): (usize, _)| Claimant {
                id: (9 - number).to_string().into(),
                alignment,
                side: 0,
                is_given: random.u8(..4) == 0,
                date: (round % 4 > 0).then(|| random.i64(..3).rem_euclid(3)),
            };
            let claimants: Vec<_> = alignments.iter().enumerate().map(claimant).collect();
            let (claims, mut owners) = (Claims::new(&claimants, |_| true), vec![None; CHARS]);
            for part in claims.credited() {
                part.range.for_each(|at| assert_eq!(owners[at].replace((part.claimant, part.passage)), None));
            }
            assert_eq!(owners, Vec::from_iter((0..CHARS).map(|at| plain_credit(&claimants, at))), "round {round}");
            assert_eq!(Credit::of(&claims).chars(), owners.iter().flatten().count());
        }
    }
}
