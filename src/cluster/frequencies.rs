//! Counts the documents of every n-gram. Each piece adds up its own first, so a footer overloads no bucket.

use serde::{Deserialize, Serialize};

use super::mail::{Inbox, Item, Outbox};
use super::{ClusterJob, Join, Role};
use crate::error::Result;

/// The frequency that marks boilerplate.
pub(super) const CUT: u32 = 0;

/// A piece's n-grams in one bucket, each with its number of documents there.
#[derive(Serialize, Deserialize)]
struct Counts {
    piece: u32,
    ngrams: Vec<(u64, u32)>,
}

impl Item for Counts {
    const KIND: &str = "counts";
}

/// The same with their numbers in all pieces, and without those that can be in no match, which are most.
#[derive(Serialize, Deserialize)]
pub(super) struct Frequencies(pub Vec<(u64, u32)>);

impl Item for Frequencies {
    const KIND: &str = "frequencies";
}

impl ClusterJob {
    /// `ngrams` are those of all the piece's documents.
    pub(super) fn send_counts(&self, piece: u32, mut ngrams: Vec<u64>, out: &mut Outbox) {
        ngrams.sort_unstable();
        for some in ngrams.chunk_by(|&a, &b| self.bucket(a) == self.bucket(b)) {
            let ngrams = some.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u32)).collect();
            out.send(self.bucket(some[0]), &Counts { piece, ngrams });
        }
    }

    pub(super) fn is_self_join(&self) -> bool {
        !self.roles.contains(&Role::Queries)
    }

    pub(super) fn count(&self, join: &Join, inbox: &Inbox, out: &mut Outbox) -> Result<()> {
        let most = join.max_df().map_or(u64::MAX, |max_df| max_df.of(self.census.documents as usize) as u64);
        let (mut all, is_self_join) = (Vec::new(), self.is_self_join());
        for Counts { piece, ngrams } in inbox.all()? {
            all.extend(ngrams.into_iter().map(|(ngram, documents)| (ngram, piece, documents)));
        }
        all.sort_unstable_by_key(|&(ngram, ..)| ngram);
        let mut answers = vec![Vec::new(); self.roles.len()];
        for same in all.chunk_by(|a, b| a.0 == b.0) {
            let mut by_role = [0; 3];
            same.iter().for_each(|&(_, piece, documents)| {
                by_role[self.roles[piece as usize] as usize] += u64::from(documents)
            });
            let [collection, queries, ignored] = by_role;
            let frequency = if ignored > 0 || collection > most {
                CUT
            } else if collection > 0 && (queries > 0 || is_self_join && collection > 1) {
                (collection + queries).try_into().unwrap_or(u32::MAX)
            } else {
                continue;
            };
            same.iter().for_each(|&(ngram, piece, _)| answers[piece as usize].push((ngram, frequency)));
        }
        for ((answer, piece), role) in answers.into_iter().zip(0..).zip(&self.roles) {
            if !answer.is_empty() && *role != Role::Ignored {
                out.send(piece, &Frequencies(answer));
            }
        }
        Ok(())
    }
}
