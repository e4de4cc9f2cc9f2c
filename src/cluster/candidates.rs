//! Prefix filtering across a cluster: names every pair that could meet the threshold, without looking at every pair.
//!
//! Each document's n-grams are put in one global order, the rarest first. If a match must share T of a document's n
//! n-grams, the first shared n-gram is among the document's first n − T + 1, which are its *prefix*. So documents need
//! to meet only in the buckets of their prefixes. There, a positional filter and a bitmap filter rule most pairs out.
//!
//! A text in parts has a prefix for each part. It seeks its matches with only the part whose prefix is rarest.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::frequencies::{self, CUT};
use super::messages::{Inbox, Message, SentMessages, gaps};
use super::piece::DocumentPlace;
use super::sets::{DocumentStub, NgramSet, PartNgrams};
use super::{ClusterJob, InputRole, JoinJob};
use crate::error::Result;
use crate::retrieve::sets::Scoring;

/// A document, reduced to the n-grams that some other document has too. Candidates are verified on these.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SharedSet {
    pub stub: DocumentStub,
    pub parts: Vec<SharedPart>,
}

/// The n-grams of a single field or message of a document, or of the document's whole text if the text has no fields or
/// messages.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SharedPart {
    /// The hash of the part's text.
    pub key: u64,
    /// The number of all the part's distinct n-grams, less the boilerplate.
    pub size: u32,
    /// The part's n-grams that another document has too, each as the small number (code) that stands for its hash, in
    /// rising order.
    #[serde(with = "gaps")]
    pub shared: Vec<u64>,
}

impl Message for SharedSet {
    const KIND: &str = "shared";
}

/// A document's place in the order of keeping: its merit by `--keep`, and then its place in the input. The document
/// with the lower rank is kept.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
struct KeepRank((bool, f64), DocumentPlace);

impl KeepRank {
    fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).expect("no rank is NaN")
    }
}

/// What a bucket (the task that handles one range of n-grams) is told about one field or message of a document, besides
/// its rarest n-grams. It is enough to rule most pairs out.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct PartSummary {
    rank: KeepRank,
    /// The part's index among its document's parts, and the number of those parts.
    slot: [u32; 2],
    size: u32,
    shared: u32,
    /// A 256-bit Bloom filter of the part's shared n-grams, with one bit for each n-gram.
    signature: [u64; 4],
    /// A hash of the sizes and the shared n-grams of the whole document. It is present only if two documents with that
    /// same hash match each other, which makes them *twins*.
    twins: Option<u128>,
}

impl PartSummary {
    /// An upper bound on the n-grams that this part shares with `other`. Each bit that only this part's signature has
    /// stands for an n-gram that `other` lacks.
    fn most_shared_with(&self, other: &Self) -> u32 {
        self.shared
            - self.signature.iter().zip(other.signature).map(|(own, theirs)| (own & !theirs).count_ones()).sum::<u32>()
    }
}

/// The message by which a document enters one bucket, the task that pairs the documents that have some range of
/// n-grams.
#[derive(Serialize, Deserialize)]
enum PrefixMessage {
    /// The summary of a field or message of the document, and those of its rarest n-grams (its prefix) that belong to
    /// this bucket.
    Ngrams(PartSummary, Vec<PrefixNgram>),
    /// The hash of the text of a document that has too few n-grams, and so matches only a document with the same hash.
    Key(u128, KeepRank),
}

impl Message for PrefixMessage {
    const KIND: &str = "prefixes";
}

/// An n-gram from the *prefix*, the rarest n-grams, of a document's field or message. The prefix may have one length
/// when the document is a query and another when it is a match, and `as_query` and `as_match` tell which of the two
/// prefixes hold this n-gram.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct PrefixNgram {
    code: u64,
    /// The number of the part's shared n-grams from this n-gram on, in the global order. No pair whose first shared
    /// n-gram is this one can share more.
    left: u32,
    as_query: bool,
    as_match: bool,
}

/// Two documents that may match, and whose n-gram sets must now be compared. `is_identical` tells that their texts have
/// the same hash, so that they need no comparing.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct CandidatePair {
    pub matched: DocumentPlace,
    pub query: DocumentPlace,
    pub is_identical: bool,
}

impl Message for CandidatePair {
    const KIND: &str = "candidates";
}

/// Reduces one field or message of a document to its n-grams that another document has too. Also returns the document
/// frequency and the code of each of those n-grams, the rarest first. `known` has the frequency and the code of each
/// n-gram of this piece of the input, by its index among the piece's sorted hashes.
fn shared_part(PartNgrams { ngrams, key }: PartNgrams, known: &[Option<(u32, u64)>]) -> (SharedPart, Vec<(u32, u64)>) {
    let mut rarest: Vec<_> = ngrams.iter().filter_map(|&position| *known.get(position as usize)?).collect();
    let size = (ngrams.len() - rarest.extract_if(.., |(frequency, _)| *frequency == CUT).count()) as u32;
    let mut shared: Vec<_> = rarest.iter().map(|&(_, code)| code).collect();
    shared.sort_unstable();
    rarest.sort_unstable();
    (SharedPart { key, size, shared }, rarest)
}

/// A hash of the sizes and the shared n-grams of a document's `parts`, if any two documents with that hash would match
/// each other under `scoring`, and otherwise None. See [`PartSummary::twins`].
fn twins(parts: &[SharedPart], scoring: Scoring) -> Option<u128> {
    let mut digest = Xxh3::new();
    for SharedPart { key, size, shared } in parts {
        if *size < scoring.min_shared {
            digest.update(&key.to_le_bytes());
        } else {
            scoring.judge(0, shared.len() as u32, *size, *size)?;
            digest.update(bytemuck::cast_slice(&[*size, shared.len() as u32]));
            digest.update(bytemuck::cast_slice(shared));
        }
    }
    Some(digest.digest128())
}

impl ClusterJob {
    /// A step that runs once for each piece of the input. It sorts each document's n-grams by document frequency, and
    /// sends the rarest (the prefix) to the buckets that handle those n-grams.
    pub(super) fn rank(&self, join: &JoinJob, inbox: &Inbox, out: &mut SentMessages) -> Result<()> {
        let known = frequencies::by_position(inbox)?;
        let (scoring, role) = (join.scoring()?, self.roles[inbox.address as usize]);
        let turned = Scoring { measure: scoring.measure.turned(), ..scoring };
        let (is_query, is_match) = (role == InputRole::Queries || self.is_self_join(), role == InputRole::Collection);
        let keep_by = if let JoinJob::Dedup(settings) = join { settings.keep_by.as_ref() } else { None };
        for NgramSet { stub, parts, merit, key } in inbox.all()? {
            let (parts, rarest): (Vec<_>, Vec<_>) = parts.into_iter().map(|part| shared_part(part, &known)).unzip();
            let rank = KeepRank(merit.unwrap_or_default().rank(self.input_summary.are_dates, keep_by), stub.place);
            let is_small = |part: &SharedPart| part.size < scoring.min_shared;
            let key = key.filter(|_| parts.iter().all(is_small));
            key.inspect(|&key| out.send(self.bucket(key as u64), &PrefixMessage::Key(key, rank)));

            // The length of each part's prefix, for a role in which every part can match.
            let prefixes = |scoring: Scoring, has_role: bool| -> Vec<usize> {
                let length = |part: &SharedPart| {
                    (part.shared.len() + 1).saturating_sub(scoring.least_shared(part.size, 0) as usize)
                };
                let can_match = has_role && parts.iter().all(|part| is_small(part) || length(part) > 0);
                parts.iter().map(|part| if can_match { length(part) } else { 0 }).collect()
            };
            let (as_query, as_match) = (prefixes(scoring, is_query), prefixes(turned, is_match));
            let meetings = |&at: &usize| {
                rarest[at][..as_query[at]].iter().map(|&(frequency, _)| u64::from(frequency)).sum::<u64>()
            };
            let (anchor, twins) =
                ((0..parts.len()).filter(|&at| as_query[at] > 0).min_by_key(meetings), twins(&parts, scoring));
            let mut is_sent = key.is_some();
            for (at, part) in parts.iter().enumerate() {
                let (query_length, mut by_bucket) =
                    (if anchor == Some(at) { as_query[at] } else { 0 }, BTreeMap::<u32, Vec<_>>::new());
                for (place, &(_, code)) in rarest[at].iter().enumerate().take(query_length.max(as_match[at])) {
                    let left = (part.shared.len() - place) as u32;
                    let ngram =
                        PrefixNgram { code, left, as_query: place < query_length, as_match: place < as_match[at] };
                    by_bucket.entry(self.bucket_of_code(code)).or_default().push(ngram);
                }
                if by_bucket.is_empty() {
                    continue;
                }
                let (slot, size, shared) = ([at as u32, parts.len() as u32], part.size, part.shared.len() as u32);
                let mut profile = PartSummary { rank, slot, size, shared, signature: [0; 4], twins };
                for bit in part.shared.iter().map(|code| xxh3_64(&code.to_le_bytes()) % 256) {
                    profile.signature[bit as usize / 64] |= 1 << (bit % 64);
                }
                by_bucket
                    .into_iter()
                    .for_each(|(bucket, ngrams)| out.send(bucket, &PrefixMessage::Ngrams(profile, ngrams)));
                is_sent = true;
            }
            if is_sent {
                out.send(inbox.address, &SharedSet { stub, parts });
            }
        }
        Ok(())
    }

    /// A step that runs once for each bucket of n-grams. It pairs the documents whose prefixes (rarest n-grams) share
    /// an n-gram and pass the cheap filters, and sends each such pair to the piece of the input that has its match.
    pub(super) fn meet(&self, join: &JoinJob, inbox: &Inbox, out: &mut SentMessages) -> Result<()> {
        let (scoring, mut profiles, mut keys) = (join.scoring()?, Vec::new(), Vec::new());
        for prefix in inbox.all()? {
            match prefix {
                PrefixMessage::Ngrams(profile, ngrams) => profiles.push((profile, ngrams)),
                PrefixMessage::Key(key, rank) => keys.push((key, rank)),
            }
        }
        keys.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.order(&b.1)));
        for same in keys.chunk_by(|a, b| a.0 == b.0) {
            let KeepRank(_, matched) = same[0].1;
            same[1..].iter().for_each(|&(_, KeepRank(_, query))| {
                out.send(matched.piece, &CandidatePair { matched, query, is_identical: true })
            });
        }

        profiles.sort_by(|a, b| a.0.rank.order(&b.0.rank));
        // Of twins that match each other, only the first can be kept. So a flood of copies stays linear.
        let mut digests = FxHashSet::default();
        let mut entries = Vec::new();
        for (doc, (own, ngrams)) in profiles.iter().enumerate() {
            let is_doomed =
                matches!(join, JoinJob::Dedup(_)) && own.twins.is_some_and(|twins| !digests.insert((twins, own.slot)));
            entries.extend(
                ngrams.iter().map(|&ngram| (PrefixNgram { as_match: ngram.as_match && !is_doomed, ..ngram }, doc)),
            );
        }
        entries.sort_unstable_by_key(|(ngram, doc)| (ngram.code, profiles[*doc].0.slot, *doc));

        // How the match's rank must compare with the query's.
        let wanted = match join {
            JoinJob::Dedup(_) => Some(Ordering::Less),
            JoinJob::Pairs(settings) => {
                (self.is_self_join() && scoring.measure.gives_once(&settings.filter())).then_some(Ordering::Greater)
            }
        };
        let mut met = FxHashSet::default();
        for same in entries.chunk_by(|a, b| a.0.code == b.0.code && profiles[a.1].0.slot == profiles[b.1].0.slot) {
            let matches: Vec<_> = same.iter().filter(|(ngram, _)| ngram.as_match).collect();
            for (own, query) in same.iter().filter(|(ngram, _)| ngram.as_query) {
                for &(theirs, matched) in &matches {
                    let (q, m) = (&profiles[*query].0, &profiles[*matched].0);
                    let needed = scoring.needed(q.size, m.size);
                    if wanted.map_or(matched != query, |wanted| matched.cmp(query) == wanted)
                        && own.left.min(theirs.left) >= needed
                        && q.most_shared_with(m).min(m.most_shared_with(q)) >= needed
                        && met.insert((query, matched))
                    {
                        out.send(
                            m.rank.1.piece,
                            &CandidatePair { matched: m.rank.1, query: q.rank.1, is_identical: false },
                        );
                    }
                }
            }
        }
        Ok(())
    }
}
