//! Writes what `passages` has found for a query: its pairs, or its total.

use std::ops::Range;

use super::originals::Cursor;
use super::texts::Texts;
use crate::align::Offsets;
use crate::error::Result;
use crate::index::Doc;
use crate::jsonl::ObjectWriter;
use crate::parallel::{Emit, emit_if_full};
use crate::record::{
    Alignment, CarriedQuery, Claimant, Claims, CopiedFields, Credit, Document, Pair, Passage, Provenance, Side, Total,
    TotalSource, Visit, total_length,
};
use crate::search::PairJudge;
use crate::sink::{PairSink, PairWriter, Sink};

#[derive(Clone, Copy)]
pub(crate) struct PassageOutput {
    /// The least coverage of the query.
    pub threshold: f64,
    /// The least score of a passage.
    pub min_score: f64,
    /// Whether a pair that has only a summary counts.
    pub summaries: bool,
    pub with_docs: bool,
    pub excerpts: bool,
    /// A record for each query, in place of its pairs.
    pub totals: bool,
}

pub(super) type Batch<'a> = <PairWriter<'a> as Sink>::Batch;

/// A query and a match, and what they share.
pub(super) struct Found {
    pub docs: [Doc; 2],
    pub alignment: Alignment,
    /// See [`Provenance::both_ways`] and [`Provenance::given`].
    pub both_ways: bool,
    pub is_given: bool,
}

pub(super) struct Results<'a, 's, 'o> {
    texts: &'a Texts,
    judge: &'a PairJudge,
    output: PassageOutput,
    /// That of a pair of fellow queries, of such a pair that stands for both ways round, and of a given source.
    provenances: [Provenance; 3],
    sink: &'s PairWriter<'o>,
}

impl<'a, 's, 'o> Results<'a, 's, 'o> {
    pub fn new(texts: &'a Texts, judge: &'a PairJudge, output: PassageOutput, sink: &'s PairWriter<'o>) -> Self {
        let provenance = |(both_ways, given)| Provenance {
            both_ways,
            given,
            earlier: judge.filter.earlier.clone(),
            date_format: judge.filter.date_format.clone(),
            ..Provenance::new(Some(texts.recipe), "coverage", output.threshold)
        };
        Self { texts, judge, output, provenances: [(false, false), (true, false), (false, true)].map(provenance), sink }
    }

    /// The header of a table that has no rows.
    pub fn columns(&self) -> Vec<&'a str> {
        match self.output.totals {
            true => [&Total::COLUMNS[..], &self.judge.columns()].concat(),
            false => {
                [&Pair::COLUMNS[..], &Pair::PASSAGE_COLUMNS, &self.judge.columns(), &Pair::COVERAGE_COLUMNS].concat()
            }
        }
    }

    pub fn push(
        &self,
        query: Doc,
        mut found: Vec<Found>,
        [own_cursor, cursor]: &mut [Cursor; 2],
        batch: &mut Batch,
        emit: Emit<Batch>,
    ) -> Result<()> {
        let PassageOutput { with_docs, excerpts, totals, .. } = self.output;
        let needs_record = (totals || !found.is_empty()) && (with_docs || excerpts);
        let own = needs_record.then(|| self.texts.originals.get(query, own_cursor)).transpose()?;
        if !totals {
            return self.each_pair(query, own.as_ref(), &mut found, cursor, |pair| {
                match self.sink.is_table() {
                    true => pair
                        .passages()
                        .iter()
                        .try_for_each(|row| self.sink.push(&Pair { row: Some(row), ..*pair }, batch)),
                    false => self.sink.push(pair, batch),
                }?;
                emit_if_full(batch, emit)
            });
        }
        let mut pairs = vec![b'['];
        if own.is_some() {
            self.each_pair(query, own.as_ref(), &mut found, cursor, |pair| {
                let mut object = ObjectWriter::new(&mut pairs);
                Pair { omits_query_doc: true, ..*pair }.visit(&mut object).map(|()| object.end())?;
                pairs.push(b',');
                Ok(())
            })?;
        }
        pairs.pop_if(|last| *last == b',');
        pairs.push(b']');
        let carried =
            own.as_ref().map(|document| CarriedQuery { document, provenance: &self.provenances[0], pairs: &pairs });
        self.push_total(query, &found, carried, batch)?;
        emit_if_full(batch, emit)
    }

    fn push_total(&self, query: Doc, found: &[Found], carried: Option<CarriedQuery>, batch: &mut Batch) -> Result<()> {
        let Texts { store, originals, values, .. } = self.texts;
        let claimants = found.iter().map(|Found { docs: [_, matched], alignment, is_given, .. }| Claimant {
            id: originals.id(*matched).to_text(),
            alignment,
            side: 0,
            is_given: *is_given,
            date: values.get(*matched as usize).and_then(|values| Some(values.date?.start)),
        });
        let mut buffer = Vec::new();
        let words =
            store.tokens(query, 0..if found.is_empty() { 0 } else { store.layout.range(query).len() }, &mut buffer)?;
        let has_word = |chars: &Range<usize>| {
            let next = words.get(words.partition_point(|word| word.end as usize <= chars.start));
            next.is_some_and(|word| (word.start as usize) < chars.end)
        };
        let credit = Credit::of(&Claims::new(&claimants.collect::<Vec<_>>(), has_word));
        let source = |&(claimant, chars): &(usize, usize)| {
            let doc = found[claimant].docs[1];
            TotalSource {
                id: originals.id(doc),
                chars,
                values: values.get(doc as usize).map_or(&[], |values| &values.copied),
            }
        };
        let (sources, outline): (Vec<_>, _) = (credit.by_claimant.iter().map(source).collect(), store.outline(query));
        let total = Total {
            query: originals.id(query),
            chars: outline.chars,
            ignored: total_length(outline.ignored_when(true)),
            credit: &credit,
            sources: &sources,
            copied: self.copied([query; 2]),
            carried,
            is_row: self.sink.is_table(),
        };
        let rows = if total.is_row { sources.len().max(1) } else { 1 };
        (0..rows).try_for_each(|row| self.sink.push_fields(&Total { sources: &sources[row..], ..total }, batch))
    }

    fn copied(&self, docs: [Doc; 2]) -> Option<CopiedFields<'a>> {
        let values = &self.texts.values;
        self.judge.copied([values.get(docs[0] as usize)?, &values[docs[1] as usize]])
    }

    /// `own` is the record of `query`, if the pairs need records. A pair that was reversed has `query` as its match.
    fn each_pair(
        &self,
        query: Doc,
        own: Option<&Document>,
        found: &mut [Found],
        cursor: &mut Cursor,
        mut each: impl FnMut(&Pair) -> Result<()>,
    ) -> Result<()> {
        let (originals, PassageOutput { with_docs, excerpts, .. }) = (&self.texts.originals, self.output);
        for Found { docs, alignment, both_ways, is_given } in found {
            let is_reversed = docs[0] != query;
            let other = own.is_some().then(|| originals.get(docs[usize::from(!is_reversed)], cursor)).transpose()?;
            let mut documents = [own, other.as_ref()];
            documents.rotate_left(is_reversed.into());
            if let (true, [Some(query), Some(matched)]) = (excerpts, documents) {
                add_excerpts(&mut alignment.passages, [query, matched]);
            }
            let sides = [0, 1].map(|side| Side {
                id: originals.id(docs[side]),
                document: documents[side].and_then(|document| Side::of(document, with_docs).document),
            });
            each(&Pair {
                alignment: Some(alignment),
                copied: self.copied(*docs),
                provenance: Some(&self.provenances[if *is_given { 2 } else { usize::from(*both_ways) }]),
                ..Pair::new(sides, Some(alignment.coverage[0]))
            })?;
        }
        Ok(())
    }
}

fn add_excerpts(passages: &mut [Passage], documents: [&Document; 2]) {
    let texts = documents.map(Document::text);
    let offsets = texts.each_ref().map(|text| Offsets::code_points(text));
    for passage in passages {
        let excerpt = |side: usize| Some(texts[side][offsets[side].to_bytes(&passage.ranges()[side])].to_owned());
        (passage.query_text, passage.match_text) = (excerpt(0), excerpt(1));
    }
}
