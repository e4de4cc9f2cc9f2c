//! Writes what `passages` has found for a query: its pairs, or its total.

use std::ops::Range;

use super::excerpts::add_excerpts;
use crate::analysis::TokenText;
use crate::corpus::{Corpus, CorpusCursor};
use crate::error::Result;
use crate::index::Doc;
use crate::io::sink::PairSink;
use crate::jsonl::{ObjectWriter, Value};
use crate::record::{
    Alignment, CarriedQuery, Claimant, Claims, Credit, Document, Pair, Provenance, Side, Total, TotalSource, Visit,
    total_length,
};
use crate::retrieve::filter::{FieldValues, PairJudge};

#[derive(Clone, Copy)]
pub(super) struct PassageOutput {
    /// The least coverage of the query.
    pub threshold: f64,
    pub with_docs: bool,
    pub excerpts: bool,
    /// A record for each query, in place of its pairs.
    pub totals: bool,
}

impl PassageOutput {
    /// The header of a table that has no rows.
    pub fn columns(self, judge: &PairJudge) -> Vec<&str> {
        match self.totals {
            true => [&Total::COLUMNS[..], &judge.columns()].concat(),
            false => [
                &Pair::COLUMNS[..],
                &Pair::PASSAGE_COLUMNS,
                &Pair::CITATION_COLUMNS,
                &judge.columns(),
                &Pair::COVERAGE_COLUMNS,
            ]
            .concat(),
        }
    }
}

/// What the results tell of a query.
pub(super) struct QueryRecord<'q> {
    pub id: Value<'q>,
    /// Present if the results [need it](Results::needs_query).
    pub document: Option<&'q Document<'q>>,
    pub text: &'q TokenText,
    /// The code points of its ignored words.
    pub ignored: Vec<Range<usize>>,
    /// Present if the filter looks at fields.
    pub values: Option<&'q FieldValues>,
}

/// A match of a query, and what the two share.
pub(super) struct FoundMatch<'a> {
    pub doc: Doc,
    pub id: Value<'a>,
    pub values: Option<&'a FieldValues>,
    pub alignment: Alignment,
    /// Whether the match is the query of the pair, and of `alignment`.
    pub is_reversed: bool,
    /// See [`Provenance::both_ways`] and [`Provenance::given`].
    pub both_ways: bool,
    pub is_given: bool,
}

pub(super) struct Results<'a, S> {
    corpus: &'a Corpus,
    judge: &'a PairJudge,
    output: PassageOutput,
    /// That of a pair of fellow queries, of such a pair that stands for both ways round, and of a given source.
    provenances: [Provenance; 3],
    sink: &'a S,
}

impl<'a, S: PairSink> Results<'a, S> {
    pub fn new(corpus: &'a Corpus, judge: &'a PairJudge, output: PassageOutput, sink: &'a S) -> Self {
        let provenance = |(both_ways, given)| Provenance {
            both_ways,
            given,
            earlier: judge.filter.earlier.clone(),
            date_format: judge.filter.date_format.clone(),
            ..Provenance::new(Some(corpus.recipe.recipe), "coverage", output.threshold)
        };
        Self {
            corpus,
            judge,
            output,
            provenances: [(false, false), (true, false), (false, true)].map(provenance),
            sink,
        }
    }

    fn needs_documents(&self) -> bool {
        self.output.with_docs || self.output.excerpts
    }

    /// Whether the results of a query with these matches need the query's record.
    pub fn needs_query(&self, found: &[FoundMatch]) -> bool {
        (self.output.totals || !found.is_empty()) && self.needs_documents()
    }

    /// Writes a query's results. `with_batch` is called for each, and must call its argument with the current batch.
    pub fn push(
        &self,
        query: &QueryRecord,
        mut found: Vec<FoundMatch>,
        cursor: &mut CorpusCursor,
        mut with_batch: impl FnMut(&dyn Fn(&mut S::Batch) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        if !self.output.totals {
            return self.each_pair(query, &mut found, cursor, |pair| {
                with_batch(&|batch| match self.sink.is_table() {
                    true => pair
                        .passages()
                        .iter()
                        .try_for_each(|row| self.sink.push(&Pair { row: Some(row), ..*pair }, batch)),
                    false => self.sink.push(pair, batch),
                })
            });
        }
        let (mut pairs, document) = (vec![b'['], query.document.filter(|_| self.needs_documents()));
        if document.is_some() {
            self.each_pair(query, &mut found, cursor, |pair| {
                let mut object = ObjectWriter::new(&mut pairs);
                Pair { omits_query_doc: true, ..*pair }.visit(&mut object).map(|()| object.end())?;
                pairs.push(b',');
                Ok(())
            })?;
        }
        pairs.pop_if(|last| *last == b',');
        pairs.push(b']');
        let carried =
            document.map(|document| CarriedQuery { document, provenance: &self.provenances[0], pairs: &pairs });
        with_batch(&|batch| self.push_total(query, &found, carried, batch))
    }

    fn push_total(
        &self,
        query: &QueryRecord,
        found: &[FoundMatch],
        carried: Option<CarriedQuery>,
        batch: &mut S::Batch,
    ) -> Result<()> {
        let claimants = found.iter().map(|FoundMatch { id, values, alignment, is_given, .. }| Claimant {
            id: id.to_text(),
            alignment,
            side: 0,
            is_given: *is_given,
            date: values.and_then(|values| Some(values.date?.start)),
        });
        let has_word = |chars: &Range<usize>| !query.text.words_at(chars).is_empty();
        let credit = Credit::of(&Claims::new(&claimants.collect::<Vec<_>>(), has_word));
        let source = |&(claimant, chars): &(usize, usize)| {
            let FoundMatch { id, values, .. } = found[claimant];
            TotalSource { id, chars, values: values.map_or(&[], |values| &values.copied) }
        };
        let sources: Vec<_> = credit.by_claimant.iter().map(source).collect();
        let total = Total {
            query: query.id,
            chars: query.text.chars,
            ignored: total_length(&query.ignored),
            credit: &credit,
            sources: &sources,
            copied: query.values.and_then(|values| self.judge.copied([values; 2])),
            carried,
            is_row: self.sink.is_table(),
        };
        let rows = if total.is_row { sources.len().max(1) } else { 1 };
        (0..rows).try_for_each(|row| self.sink.push_total(&Total { sources: &sources[row..], ..total }, batch))
    }

    fn each_pair(
        &self,
        query: &QueryRecord,
        found: &mut [FoundMatch],
        cursor: &mut CorpusCursor,
        mut each: impl FnMut(&Pair) -> Result<()>,
    ) -> Result<()> {
        let PassageOutput { with_docs, excerpts, .. } = self.output;
        for FoundMatch { doc, id, values, alignment, is_reversed, both_ways, is_given } in found {
            let other = self.needs_documents().then(|| self.corpus.document(*doc, cursor)).transpose()?;
            let mut sides = [(query.id, query.document, query.values), (*id, other.as_ref(), *values)];
            sides.rotate_left((*is_reversed).into());
            if let (true, [Some(query), Some(matched)]) = (excerpts, sides.map(|side| side.1)) {
                add_excerpts(&mut alignment.passages, [query, matched]);
            }
            let copied = sides[0].2.zip(sides[1].2).and_then(|values| self.judge.copied(values.into()));
            let sides = sides.map(|(id, document, _)| Side {
                id,
                document: document.and_then(|document| Side::of(document, with_docs).document),
            });
            each(&Pair {
                alignment: Some(alignment),
                copied,
                provenance: Some(&self.provenances[if *is_given { 2 } else { usize::from(*both_ways) }]),
                ..Pair::new(sides, Some(alignment.coverage[0]))
            })?;
        }
        Ok(())
    }
}
