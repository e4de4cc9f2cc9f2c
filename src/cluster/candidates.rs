//! Names every pair that could meet the threshold, without looking at every pair.
//!
//! Put each document's n-grams in one global order, rarest first. If a pair must share T of a
//! document's n, the first that it shares is among that document's first n − T + 1: its prefix. So
//! documents meet only in the buckets of their prefixes.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::frequencies::{self, CUT};
use super::mail::{Inbox, Item, Outbox, gaps};
use super::piece::Place;
use super::sets::{Card, NgramSet};
use super::{ClusterJob, Join, Role};
use crate::error::Result;
use crate::search::Scoring;

/// A document with only the n-grams that another could share.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SharedSet {
    pub card: Card,
    /// All its n-grams, less the boilerplate.
    pub size: u32,
    /// Their codes.
    #[serde(with = "gaps")]
    pub shared: Vec<u64>,
}

impl Item for SharedSet {
    const KIND: &str = "shared";
}

/// The lower is kept first.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
struct Rank((bool, f64), Place);

impl Rank {
    fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).expect("no rank is NaN")
    }
}

/// What a bucket knows of a document.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Profile {
    rank: Rank,
    size: u32,
    shared: u32,
    /// A bit for each shared n-gram, by a hash of its code.
    signature: [u64; 4],
    /// Of its size and all its shared n-grams.
    digest: u128,
}

impl Profile {
    /// A bit that only this signature has is an n-gram that the two do not share.
    fn most_shared_with(&self, other: &Self) -> u32 {
        self.shared
            - self.signature.iter().zip(other.signature).map(|(own, theirs)| (own & !theirs).count_ones()).sum::<u32>()
    }
}

/// The part of a document's prefixes that falls into one bucket.
#[derive(Serialize, Deserialize)]
enum Prefix {
    Ngrams(Profile, Vec<PrefixNgram>),
    /// For one that only an identical document can match.
    Key(u128, Rank),
}

impl Item for Prefix {
    const KIND: &str = "prefixes";
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct PrefixNgram {
    code: u64,
    /// The document's shared n-grams from this one on.
    left: u32,
    as_query: bool,
    as_match: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Candidate {
    pub matched: Place,
    pub query: Place,
    pub is_identical: bool,
}

impl Item for Candidate {
    const KIND: &str = "candidates";
}

impl ClusterJob {
    pub(super) fn rank(&self, join: &Join, inbox: &Inbox, out: &mut Outbox) -> Result<()> {
        let known = frequencies::by_position(inbox)?;
        let (scoring, role) = (join.scoring()?, self.roles[inbox.address as usize]);
        let turned = Scoring { measure: scoring.measure.turned(), ..scoring };
        let (is_query, is_match) = (role == Role::Queries || self.is_self_join(), role == Role::Collection);
        let keep_by = if let Join::Dedup(settings) = join { settings.keep_by.as_ref() } else { None };
        for NgramSet { card, ngrams, merit, key } in inbox.all()? {
            let mut rarest: Vec<_> = ngrams.iter().filter_map(|&position| *known.get(position as usize)?).collect();
            let size = (ngrams.len() - rarest.extract_if(.., |(frequency, _)| *frequency == CUT).count()) as u32;
            let mut shared: Vec<_> = rarest.iter().map(|&(_, code)| code).collect();
            shared.sort_unstable();
            let rank = Rank(merit.unwrap_or_default().rank(self.census.are_dates, keep_by), card.place);
            let key = key.filter(|_| size < scoring.min_shared);
            key.inspect(|&key| out.send(self.bucket(key as u64), &Prefix::Key(key, rank)));

            rarest.sort_unstable();
            let [query_needs, match_needs] = [scoring, turned].map(|scoring| scoring.least_shared(size, 0));
            let mut by_bucket = BTreeMap::<u32, Vec<_>>::new();
            for (&(_, code), left) in rarest.iter().zip((1..=shared.len() as u32).rev()) {
                let (as_query, as_match) = (is_query && left >= query_needs, is_match && left >= match_needs);
                if as_query || as_match {
                    by_bucket.entry(self.bucket_of_code(code)).or_default().push(PrefixNgram {
                        code,
                        left,
                        as_query,
                        as_match,
                    });
                }
            }
            if key.is_none() && by_bucket.is_empty() {
                continue;
            }
            let digest = xxh3_128_with_seed(bytemuck::cast_slice(&shared), size.into());
            let mut profile = Profile { rank, size, shared: shared.len() as u32, signature: [0; 4], digest };
            for bit in shared.iter().map(|code| xxh3_64(&code.to_le_bytes()) % 256) {
                profile.signature[bit as usize / 64] |= 1 << (bit % 64);
            }
            by_bucket.into_iter().for_each(|(bucket, ngrams)| out.send(bucket, &Prefix::Ngrams(profile, ngrams)));
            out.send(inbox.address, &SharedSet { card, size, shared });
        }
        Ok(())
    }

    pub(super) fn meet(&self, join: &Join, inbox: &Inbox, out: &mut Outbox) -> Result<()> {
        let (scoring, mut profiles, mut keys) = (join.scoring()?, Vec::new(), Vec::new());
        for prefix in inbox.all()? {
            match prefix {
                Prefix::Ngrams(profile, ngrams) => profiles.push((profile, ngrams)),
                Prefix::Key(key, rank) => keys.push((key, rank)),
            }
        }
        keys.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.order(&b.1)));
        for same in keys.chunk_by(|a, b| a.0 == b.0) {
            let Rank(_, matched) = same[0].1;
            same[1..].iter().for_each(|&(_, Rank(_, query))| {
                out.send(matched.piece, &Candidate { matched, query, is_identical: true })
            });
        }

        profiles.sort_by(|a, b| a.0.rank.order(&b.0.rank));
        // Of twins that match each other, only the first can be kept. So a flood of copies stays linear.
        let mut digests = FxHashSet::default();
        let mut entries = Vec::new();
        for (doc, (own, ngrams)) in profiles.iter().enumerate() {
            let is_doomed = matches!(join, Join::Dedup(_))
                && scoring.judge(0, own.shared, own.size, own.size).is_some()
                && !digests.insert(own.digest);
            entries.extend(
                ngrams.iter().map(|&ngram| (PrefixNgram { as_match: ngram.as_match && !is_doomed, ..ngram }, doc)),
            );
        }
        entries.sort_unstable_by_key(|(ngram, doc)| (ngram.code, *doc));

        // How the match's rank must compare with the query's.
        let wanted = match join {
            Join::Dedup(_) => Some(Ordering::Less),
            Join::Pairs(settings) => {
                (self.is_self_join() && settings.filter().gives_once(scoring.measure)).then_some(Ordering::Greater)
            }
        };
        let mut met = FxHashSet::default();
        for same in entries.chunk_by(|a, b| a.0.code == b.0.code) {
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
                            &Candidate { matched: m.rank.1, query: q.rank.1, is_identical: false },
                        );
                    }
                }
            }
        }
        Ok(())
    }
}
