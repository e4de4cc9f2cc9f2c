//! Reads a piece's documents into sets of n-grams, which stand for the documents throughout a join.

use serde::{Deserialize, Serialize};

use super::messages::{Message, SentMessages, gaps};
use super::piece::DocumentPlace;
use super::reading::{InputSummary, Reading};
use super::{ClusterJob, InputPiece, InputRole, JoinJob};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::index::{Doc, Posting};
use crate::io::input;
use crate::job::dedup::{Identity, Keep, Merit};
use crate::record::{Document, FieldChoice, LazyDocument, NgramMaker, PartSets, Provenance, Row};
use crate::retrieve::sets::{MaxDf, Parts, Scoring};

/// A document as a distributed join sees it: its sets of n-grams, its value for `--keep`, and what the output needs of
/// it.
#[derive(Serialize, Deserialize)]
pub(super) struct NgramSet {
    pub stub: DocumentStub,
    /// The n-grams of each field or message of the text. Only `dedup` compares those one by one, and for any other job
    /// the whole text is one part.
    pub parts: Vec<PartNgrams>,
    pub merit: Option<Merit>,
    /// For `dedup`: the hash by which the document is compared if it has too few n-grams.
    pub key: Option<u128>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct PartNgrams {
    /// The part's n-grams, each as its index among the sorted hashes of this piece of the input. While the piece is
    /// being read, these are the hashes themselves.
    #[serde(with = "gaps")]
    pub ngrams: Vec<u64>,
    /// The hash of the part's text, by which it is compared if it has too few n-grams.
    pub key: u64,
}

impl Message for NgramSet {
    const KIND: &str = "sets";
}

/// As much of a document as the job's output needs: its place in the input, and in `packed` nothing, its id, or its
/// whole record.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct DocumentStub {
    pub place: DocumentPlace,
    packed: Vec<u8>,
}

impl DocumentStub {
    /// Parses the id or the record that is packed here. It must not be called if the job kept only the document's
    /// place, so that `packed` is empty.
    pub fn document<'a>(&'a self, input_summary: &InputSummary, choice: &'a FieldChoice) -> Result<Document<'a>> {
        let position = input_summary.records_before(self.place.piece) + u64::from(self.place.record);
        LazyDocument::Packed { bytes: &self.packed, position, choice }.parse()
    }
}

impl JoinJob {
    pub(super) fn scoring(&self) -> Result<Scoring> {
        match self {
            Self::Pairs(settings) => settings.scoring(),
            Self::Dedup(settings) => settings.scoring(),
        }
    }

    pub(super) fn max_df(&self) -> Option<MaxDf> {
        match self {
            Self::Pairs(settings) => settings.max_df,
            Self::Dedup(settings) => settings.max_df,
        }
    }
}

impl ClusterJob {
    pub(super) fn read_sets(
        &self,
        join: &JoinJob,
        piece: &InputPiece,
        out: &mut SentMessages,
        cx: &Context,
    ) -> Result<Reading> {
        let (analysis, dedup, needs_documents) = match join {
            JoinJob::Pairs(settings) => (&settings.analysis, None, settings.flag_with_documents().is_some()),
            JoinJob::Dedup(settings) => (&settings.analysis, Some(settings), settings.with_docs),
        };
        let (keep, keep_by, identity) = dedup
            .map_or((Keep::First, None, None), |dedup| (dedup.keep, dedup.keep_by.as_ref(), dedup.identity.as_ref()));
        let (is_dedup, role) = (dedup.is_some(), self.roles[piece.number as usize]);
        let needs_ids = !is_dedup || self.reasons || self.annotate;
        let (mut documents, mut reading) = (self.input(piece).open(cx)?, Reading::default());
        let (mut sets, mut postings, mut parts) = (Vec::<NgramSet>::new(), Vec::new(), Parts::default());
        let recipe = analysis.resolve_for(&mut documents)?;
        reading.tally = documents.for_each_document(
            || (NgramMaker::new(&recipe), String::new(), PartSets::default()),
            |(maker, buffer, sets), document, out: &mut input::Outbox<Vec<NgramSet>>| {
                let (mut parts, mut packed) = (vec![PartNgrams::default()], Vec::new());
                if identity.is_none() && is_dedup && role != InputRole::Ignored {
                    maker.part_sets(document, sets)?;
                    parts = sets.iter().map(|(hashes, key)| PartNgrams { ngrams: hashes.to_vec(), key }).collect();
                } else if identity.is_none() {
                    maker.hashes(document, &mut parts[0].ngrams)?;
                }
                let merit =
                    Merit::of(document, parts.iter().map(|part| part.ngrams.len()).sum(), keep, keep_by, buffer)?;
                let key = is_dedup.then(|| identity.unwrap_or(&Identity::Text).key(document)).flatten();
                if needs_documents {
                    document.pack(&mut packed);
                } else if needs_ids {
                    Row { id: document.given_id.map(Into::into), ..Row::default() }.document()?.pack(&mut packed);
                }
                let record =
                    document.record.position.try_into().map_err(|_| Error::new("too many records in one file"))?;
                out.batch.push(NgramSet {
                    stub: DocumentStub { place: DocumentPlace { piece: piece.number, record }, packed },
                    parts,
                    merit,
                    key,
                });
                Ok(())
            },
            |batch| {
                for mut set in batch {
                    parts.push(&Vec::from_iter(set.parts.iter().map(|part| part.key)));
                    for (part, number) in set.parts.iter_mut().zip(parts.of(sets.len() as Doc)) {
                        postings.extend(Posting::all_of(number as usize, &part.ngrams));
                        part.ngrams.clear();
                    }
                    reading.has_dates |= set.merit.is_some_and(|merit| merit.is_only_a_date());
                    sets.push(set);
                }
                Ok(())
            },
        )?;
        recipe.report(cx);
        reading.documents = sets.len() as u64;
        self.send_counts(piece.number, postings, &parts, out, |part, position| {
            let record = parts.record_of(part);
            sets[record as usize].parts[(part - parts.of(record).start) as usize].ngrams.push(position);
        });
        if role != InputRole::Ignored {
            sets.iter().for_each(|set| out.send(piece.number, set));
        }
        Ok(Reading { recipe: (reading.documents > 0).then(|| recipe.recipe.to_string()), ..reading })
    }

    pub(super) fn provenance(&self, scoring: Scoring) -> Result<Option<Provenance>> {
        self.input_summary.recipe.as_ref().map(|recipe| Ok(scoring.provenance(recipe.parse()?))).transpose()
    }
}
