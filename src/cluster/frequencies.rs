//! Counts the document frequency of every n-gram. Each piece first adds up its own documents, as a combiner does, so
//! that a footer on every document overloads no bucket.
//!
//! Only this step sends 64-bit hashes. A piece knows its n-grams by their *positions* among its own sorted hashes, and
//! the buckets give a small number, a *code*, to each n-gram that documents share.

use serde::{Deserialize, Serialize};

use super::messages::{Inbox, Message, SentMessages, gaps};
use super::{ClusterJob, InputRole, JoinJob};
use crate::error::Result;
use crate::index::{Doc, Posting};
use crate::retrieve::sets::Parts;

/// The document frequency that is sent for an n-gram that `--ignore` or `--max-df` leaves out. No real n-gram has the
/// frequency 0.
pub(super) const CUT: u32 = 0;

/// The message from a piece of the input to the bucket that counts one range of hashes: the piece's n-grams in that
/// range, each as its hash and its number of documents in the piece.
#[derive(Serialize, Deserialize)]
struct PieceCounts {
    piece: u32,
    first_position: u64,
    ngrams: Vec<(u64, u32)>,
}

impl Message for PieceCounts {
    const KIND: &str = "counts";
}

/// A bucket's answer to [`PieceCounts`]. For each n-gram it has the index among the piece's sorted hashes, a small
/// number (code) that stands for the n-gram from now on, and the document frequency in the whole input. It leaves out
/// the n-grams that can be in no match, which are most of them.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Frequencies {
    #[serde(with = "gaps")]
    positions: Vec<u64>,
    #[serde(with = "gaps")]
    codes: Vec<u64>,
    frequencies: Vec<u32>,
}

impl Message for Frequencies {
    const KIND: &str = "frequencies";
}

/// Gathers the buckets' answers to one piece of the input. For each n-gram, by its index among the piece's sorted
/// hashes, the result has its document frequency and its code, or None if the n-gram can be in no match.
pub(super) fn by_position(inbox: &Inbox) -> Result<Vec<Option<(u32, u64)>>> {
    let answers = inbox.all::<Frequencies>()?;
    let last = answers.iter().filter_map(|answer| answer.positions.last()).max();
    let mut known = vec![None; last.map_or(0, |&last| last as usize + 1)];
    for Frequencies { positions, codes, frequencies } in answers {
        for (position, both) in positions.into_iter().zip(frequencies.into_iter().zip(codes)) {
            known[position as usize] = Some(both);
        }
    }
    Ok(known)
}

impl ClusterJob {
    /// Sorts `postings`, which are all those of the input's piece number `piece`, and sends each n-gram's number of
    /// documents to the bucket for its hash. `place` is called for each posting with its part's number and the index of
    /// its n-gram among the sorted hashes, in rising order of those indexes.
    pub(super) fn send_counts(
        &self,
        piece: u32,
        mut postings: Vec<Posting>,
        parts: &Parts,
        out: &mut SentMessages,
        mut place: impl FnMut(Doc, u64),
    ) {
        postings.sort_unstable_by_key(|posting| (posting.hash, posting.doc));
        let mut first_position = 0;
        for some in postings.chunk_by(|a, b| self.bucket(a.hash) == self.bucket(b.hash)) {
            let mut ngrams = Vec::new();
            for (same, position) in some.chunk_by(|a, b| a.hash == b.hash).zip(first_position..) {
                same.iter().for_each(|posting| place(posting.doc, position));
                let documents = same.chunk_by(|a, b| parts.record_of(a.doc) == parts.record_of(b.doc)).count();
                ngrams.push((same[0].hash, documents as u32));
            }
            let counts = PieceCounts { piece, first_position, ngrams };
            first_position += counts.ngrams.len() as u64;
            out.send(self.bucket(some[0].hash), &counts);
        }
    }

    pub(super) fn bucket_of_code(&self, code: u64) -> u32 {
        (code % u64::from(self.buckets)) as u32
    }

    pub(super) fn is_self_join(&self) -> bool {
        !self.roles.contains(&InputRole::Queries)
    }

    /// A step that runs once for each bucket of hashes. It adds up the counts from all pieces of the input, gives each
    /// shared n-gram a small number (code), and sends each piece the frequencies and codes of its n-grams.
    pub(super) fn count(&self, join: &JoinJob, inbox: &Inbox, out: &mut SentMessages) -> Result<()> {
        let most = join.max_df().map_or(u64::MAX, |max_df| max_df.of(self.input_summary.documents as usize) as u64);
        let (mut all, is_self_join) = (Vec::new(), self.is_self_join());
        for PieceCounts { piece, first_position, ngrams } in inbox.all()? {
            let placed = ngrams.into_iter().zip(first_position..);
            all.extend(placed.map(|((hash, documents), position)| (hash, piece, documents, position)));
        }
        // Each piece's hashes are sorted already, and the stable sort merges such runs quickly.
        all.sort_by_key(|&(hash, ..)| hash);
        let (mut answers, mut code) = (vec![Frequencies::default(); self.roles.len()], u64::from(inbox.address));
        for same in all.chunk_by(|a, b| a.0 == b.0) {
            let mut by_role = [0; 3];
            same.iter().for_each(|&(_, piece, documents, _)| {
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
            for &(_, piece, _, position) in same {
                let answer = &mut answers[piece as usize];
                answer.positions.push(position);
                answer.codes.push(code);
                answer.frequencies.push(frequency);
            }
            code += u64::from(self.buckets);
        }
        for ((answer, piece), role) in answers.into_iter().zip(0..).zip(&self.roles) {
            if !answer.positions.is_empty() && *role != InputRole::Ignored {
                out.send(piece, &answer);
            }
        }
        Ok(())
    }
}
