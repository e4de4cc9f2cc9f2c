//! The jobs, cut into steps that a cluster can run.
//!
//! The input is in pieces, and hashes fall into buckets. Each step runs once for every piece or every
//! bucket: it reads the messages addressed there, and sends others. A step has no other state, and gives
//! the same whatever the order of its messages, so it may run anywhere and be run again. Moving the
//! messages, and the order of the steps, is left to the caller.

mod candidates;
mod census;
mod frequencies;
mod greedy;
mod leaks;
mod mail;
mod piece;
mod sets;
mod spans;
mod verify;

pub(crate) use self::census::Census;
pub(crate) use self::mail::{Inbox, Outbox};
pub(crate) use self::piece::{Piece, Role};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::job::decontaminate::DecontaminateSettings;
use crate::job::dedup::SpanSettings;
use crate::job::{DedupSettings, SearchSettings};
use crate::record::ReadOptions;

#[expect(clippy::large_enum_variant, reason = "a job has only one")]
pub(crate) enum Work {
    Join(Join),
    Spans(SpanSettings),
    Leaks(DecontaminateSettings),
}

pub(crate) enum Join {
    Pairs(SearchSettings),
    Dedup(DedupSettings),
}

pub(crate) struct ClusterJob {
    pub work: Work,
    pub options: ReadOptions,
    /// What shards get besides the documents that are kept.
    pub annotate: bool,
    pub reasons: bool,
    pub with_docs: bool,
    pub buckets: u32,
    /// Of every piece, in input order.
    pub roles: Vec<Role>,
    /// Empty until every piece has been read once.
    pub census: Census,
}

impl ClusterJob {
    /// Runs one step at one address. The steps that read or write documents need the `piece` itself.
    pub fn step(&self, name: &str, inbox: &Inbox, piece: Option<&Piece>, cx: &Context) -> Result<Outbox> {
        let (mut out, cx) = (Outbox::default(), &cx.clone().with_threads(1));
        match (name, &self.work, piece) {
            ("read", _, Some(piece)) => self.read(piece, &mut out, cx)?,
            ("count", Work::Join(join), _) => self.count(join, inbox, &mut out)?,
            ("rank", Work::Join(join), _) => self.rank(join, inbox, &mut out)?,
            ("meet", Work::Join(join), _) => self.meet(join, inbox, &mut out)?,
            ("offer", Work::Join(_), _) => verify::offer(inbox, &mut out)?,
            ("pairs", Work::Join(Join::Pairs(settings)), _) => self.pairs(settings, inbox, &mut out)?,
            ("link", Work::Join(join @ Join::Dedup(_)), _) => self.link(join, inbox, &mut out)?,
            ("settle", Work::Join(Join::Dedup(_)), _) => greedy::settle(inbox, &mut out)?,
            ("write", Work::Join(Join::Dedup(settings)), Some(piece)) => {
                self.keep(settings, piece, inbox, &mut out, cx)?
            }
            ("count", Work::Spans(_), _) => spans::find_earlier(inbox, &mut out)?,
            ("write", Work::Spans(settings), Some(piece)) => self.cut(*settings, piece, inbox, &mut out, cx)?,
            ("write", Work::Leaks(evals), Some(piece)) => self.decontaminate(evals, piece, &mut out, cx)?,
            _ => return Err(Error::usage(format!("this job has no step {name:?}"))),
        }
        Ok(out)
    }

    /// By the leading bits, so that sorted hashes come a bucket at a time.
    fn bucket(&self, hash: u64) -> u32 {
        (((hash >> 32) * u64::from(self.buckets)) >> 32) as u32
    }
}
