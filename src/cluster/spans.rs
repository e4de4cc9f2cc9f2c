//! `dedup --spans`: a piece learns which of its runs an earlier piece has, and cuts as one machine does.

use serde::{Deserialize, Serialize};

use super::messages::{Inbox, Message, SentMessages};
use super::reading::Reading;
use super::{ClusterJob, InputPiece};
use crate::analysis::StemLogs;
use crate::context::Context;
use crate::error::Result;
use crate::io::input;
use crate::job::dedup::{self, RunReader, SpanSettings, cut_spans_after};
use crate::retrieve::spans::RunBatch;

/// The message from a piece of the input to one bucket: the distinct hashes of the piece's runs of `--spans` words that
/// belong to that bucket.
#[derive(Serialize, Deserialize)]
struct PieceRuns {
    piece: u32,
    hashes: Vec<u64>,
}

impl Message for PieceRuns {
    const KIND: &str = "counts";
}

/// A bucket's answer to a piece of the input: the hashes of the piece's runs of words that an earlier piece has too.
#[derive(Serialize, Deserialize)]
struct EarlierRuns(Vec<u64>);

impl Message for EarlierRuns {
    const KIND: &str = "earlier";
}

impl ClusterJob {
    pub(super) fn read_runs(
        &self,
        settings: SpanSettings,
        piece: &InputPiece,
        out: &mut SentMessages,
        cx: &Context,
    ) -> Result<Reading> {
        let (logs, mut hashes) = (StemLogs::default(), Vec::new());
        let tally = self.input(piece).open(cx)?.for_each_document(
            || RunReader::new(&logs),
            |reader, document, out: &mut input::Outbox<Vec<u64>>| {
                let mut runs = RunBatch::default();
                reader.read(document, settings.words, &mut runs).map(|()| out.batch.extend(runs.hashes()))
            },
            |batch| {
                hashes.extend(batch);
                Ok(())
            },
        )?;
        hashes.sort_unstable();
        hashes.dedup();
        for some in hashes.chunk_by(|&a, &b| self.bucket(a) == self.bucket(b)) {
            out.send(self.bucket(some[0]), &PieceRuns { piece: piece.number, hashes: some.to_vec() });
        }
        Ok(Reading { tally, ..Reading::default() })
    }

    pub(super) fn cut(
        &self,
        settings: SpanSettings,
        piece: &InputPiece,
        inbox: &Inbox,
        out: &mut SentMessages,
        cx: &Context,
    ) -> Result<()> {
        let mut earlier: Vec<u64> = inbox.all()?.into_iter().flat_map(|EarlierRuns(hashes)| hashes).collect();
        earlier.sort();
        self.write_shard(piece, out, |input, sink| {
            cut_spans_after(settings, dedup::Earlier::Runs(&earlier), input, sink, cx)
        })
    }
}

/// A step of `dedup --spans` that runs once for each bucket of hashes. It tells each piece of the input which of its
/// runs of words an earlier piece has.
pub(super) fn find_earlier(inbox: &Inbox, out: &mut SentMessages) -> Result<()> {
    let (mut pieces, mut seen) = (inbox.all::<PieceRuns>()?, rustc_hash::FxHashSet::default());
    pieces.sort_by_key(|runs| runs.piece);
    seen.reserve(pieces.iter().map(|runs| runs.hashes.len()).sum());
    for PieceRuns { piece, mut hashes } in pieces {
        hashes.retain(|&hash| !seen.insert(hash));
        if !hashes.is_empty() {
            out.send(piece, &EarlierRuns(hashes));
        }
    }
    Ok(())
}
