//! A piece of the input, which lies in a local file while a step runs, and the shard that it becomes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ClusterJob;
use super::messages::{Message, SentMessages};
use crate::context::Context;
use crate::error::Result;
use crate::io::input::{Input, files_in};
use crate::io::sink::{Destination, DocumentWriter, PairWriter, ShardSettings, ShardWriter};
use crate::job::Output;
use crate::job::dedup::Outcome;
use crate::record::{PieceStart, ReadOptions};

/// A part of the input that one task reads: a file, or some lines of a file.
pub(crate) struct InputPiece {
    pub number: u32,
    pub path: PathBuf,
    /// The number of lines of the same file that are in earlier pieces, for the line numbers in messages.
    pub lines_before: u64,
    /// A new folder, into which this piece's cleaned output file is written.
    pub out_dir: PathBuf,
}

/// The input of the job that a piece belongs to: the documents that are searched, the queries, or `--ignore`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum InputRole {
    Collection,
    Queries,
    Ignored,
}

/// Identifies a document by its piece and its position in that piece. Places sort in input order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct DocumentPlace {
    pub piece: u32,
    /// The document's position in its piece, from 1.
    pub record: u32,
}

impl Message for Outcome {
    const KIND: &str = "outcome";
}

impl ClusterJob {
    pub(super) fn input(&self, piece: &InputPiece) -> Input {
        let start = PieceStart {
            records_before: self.input_summary.records_before(piece.number),
            lines_before: piece.lines_before,
        };
        let min_words =
            if self.roles[piece.number as usize] == InputRole::Ignored { 0 } else { self.options.min_words };
        Input::paths([&piece.path]).with_options(ReadOptions { piece: Some(start), min_words, ..self.options.clone() })
    }

    /// Writes the cleaned output file of one `piece` of the input. `clean` is given the piece's documents and the
    /// writer. Afterwards the pairs that explain the removals, and the counts of kept and dropped documents, are sent
    /// to `out`.
    pub(super) fn write_shard(
        &self,
        piece: &InputPiece,
        out: &mut SentMessages,
        clean: impl FnOnce(Input, DocumentWriter) -> Result<Outcome>,
    ) -> Result<()> {
        let (mut input, mut lines) = (self.input(piece), Vec::new());
        let (shards, settings) = (
            files_in(&piece.path).collect::<Result<_>>()?,
            ShardSettings { annotate: self.annotate, may_repeat: false },
        );
        let writer = ShardWriter::new(&piece.out_dir, shards, &mut input.options, settings, &Context::default())?;
        let reasons = self.reasons.then(|| PairWriter::JsonLines(Output::writer(&mut lines)));
        let output = Destination::Folder(Box::new(writer.into()));
        out.send(0, &clean(input, DocumentWriter { output, annotate: self.annotate, reasons })?);
        out.send_lines(piece.number, lines);
        Ok(())
    }
}
