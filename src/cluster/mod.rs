//! The jobs, cut into the steps of a MapReduce that a cluster can run.
//!
//! The input is cut into *pieces*, such as files, and hashes are divided among *buckets*. Each step runs once for every
//! piece or every bucket, which is its *address*. It reads the messages that were sent to that address, and sends other
//! messages. A step has no other state, and gives the same result whatever the order of its messages, so it may run
//! anywhere and be run again. The caller moves the messages and orders the steps.
//!
//! The join for `query` and `dedup` is a distributed prefix-filter join, after Vernica, Carey and Li:
//!
//! 1. `read` analyses each piece, and `count` adds up the document frequency of every n-gram (`frequencies`).
//! 2. `rank` sends each document's rarest n-grams to their buckets, and `meet` pairs the documents there
//!    (`candidates`).
//! 3. `offer` sends each candidate's set to its query's piece, where `pairs` or `link` verifies it (`verify`).
//! 4. For `dedup`, rounds of `settle` decide what is kept, and `write` writes the shards (`greedy`).

mod candidates;
mod frequencies;
mod greedy;
mod leaks;
mod messages;
mod piece;
mod reading;
mod sets;
mod spans;
mod verify;

pub(crate) use self::messages::{Inbox, SentMessages};
pub(crate) use self::piece::{InputPiece, InputRole};
pub(crate) use self::reading::InputSummary;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::job::decontaminate::DecontaminateSettings;
use crate::job::dedup::SpanSettings;
use crate::job::{DedupSettings, SearchSettings};
use crate::record::ReadOptions;

/// The job that the cluster runs, with its settings.
#[expect(clippy::large_enum_variant, reason = "a job has only one")]
pub(crate) enum Work {
    Join(JoinJob),
    Spans(SpanSettings),
    Leaks(DecontaminateSettings),
}

/// The two jobs that are set similarity joins.
pub(crate) enum JoinJob {
    Pairs(SearchSettings),
    Dedup(DedupSettings),
}

/// All that a step of a distributed job needs to know besides its messages. Every task gets the same.
pub(crate) struct ClusterJob {
    pub work: Work,
    pub options: ReadOptions,
    /// `--annotate`: whether the output keeps every document, with its verdict in two more fields.
    pub annotate: bool,
    /// `--dropped`: whether a pair is written for each removed document, to give the reason.
    pub reasons: bool,
    /// `--with-docs`: whether the pairs of `--dropped` carry their two documents' whole records.
    pub with_docs: bool,
    pub buckets: u32,
    /// For every piece of the input, in input order, whether it holds the collection, the queries or the documents of
    /// `--ignore`.
    pub roles: Vec<InputRole>,
    /// What is known of the whole input. It is empty until every piece has been read once.
    pub input_summary: InputSummary,
}

impl ClusterJob {
    /// Runs the step called `name` as one task, on the messages in `inbox`, and returns the messages that it sends. The
    /// steps that read or write documents need their `piece` of the input.
    pub fn step(&self, name: &str, inbox: &Inbox, piece: Option<&InputPiece>, cx: &Context) -> Result<SentMessages> {
        let (mut out, cx) = (SentMessages::default(), &cx.clone().with_threads(1));
        match (name, &self.work, piece) {
            ("read", _, Some(piece)) => self.read(piece, &mut out, cx)?,
            ("count", Work::Join(join), _) => self.count(join, inbox, &mut out)?,
            ("rank", Work::Join(join), _) => self.rank(join, inbox, &mut out)?,
            ("meet", Work::Join(join), _) => self.meet(join, inbox, &mut out)?,
            ("offer", Work::Join(_), _) => verify::offer(inbox, &mut out)?,
            ("pairs", Work::Join(JoinJob::Pairs(settings)), _) => self.pairs(settings, inbox, &mut out)?,
            ("link", Work::Join(join @ JoinJob::Dedup(_)), _) => self.link(join, inbox, &mut out)?,
            ("settle", Work::Join(JoinJob::Dedup(_)), _) => greedy::settle(inbox, &mut out)?,
            ("write", Work::Join(JoinJob::Dedup(settings)), Some(piece)) => {
                self.keep(settings, piece, inbox, &mut out, cx)?
            }
            ("count", Work::Spans(_), _) => spans::find_earlier(inbox, &mut out)?,
            ("write", Work::Spans(settings), Some(piece)) => self.cut(*settings, piece, inbox, &mut out, cx)?,
            ("write", Work::Leaks(evals), Some(piece)) => self.decontaminate(evals, piece, &mut out, cx)?,
            _ => return Err(Error::usage(format!("this job has no step {name:?}"))),
        }
        Ok(out)
    }

    /// The bucket of a hash. It is chosen by the hash's leading bits, so that sorted hashes come one bucket at a time.
    fn bucket(&self, hash: u64) -> u32 {
        (((hash >> 32) * u64::from(self.buckets)) >> 32) as u32
    }
}
