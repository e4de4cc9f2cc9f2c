//! Finds the documents that repeat another of the same input.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::against::Known;
use super::hold::{HeldInput, Holder, Needs, open_with_store};
use super::identity::{Identity, identical};
use super::order::order;
use super::state::State;
use super::{DedupSettings, Outcome};
use crate::context::Context;
use crate::error::Result;
use crate::index::Doc;
use crate::input::Input;
use crate::job::collection::{read_boilerplate, warn_of_low_max_df};
use crate::jsonl::{ObjectWriter, Value};
use crate::parallel::{self, emit_if_full};
use crate::record::{Document, DocumentStore, LazyDocument, ResolvedRecipe, Side, Verdict};
use crate::search::{Corpus, CorpusCursor, Hit, Overlaps, Scoring, drop_duplicates};
use crate::sink::{Output, VerdictSink};

const SWEEP_STEP: f64 = 0.05;

/// An input whose duplicates can be found at any threshold.
struct Compared {
    recipe: ResolvedRecipe,
    store: DocumentStore,
    overlaps: Overlaps,
    order: Vec<Doc>,
    /// The documents that match one of the state, and those that are identical to a preferred one.
    known: Vec<(Doc, Hit)>,
    identical: Vec<(Doc, Hit)>,
    read: u64,
}

impl Compared {
    fn new(
        settings: &mut DedupSettings,
        scoring: Scoring,
        state: Option<&Corpus>,
        input: Input,
        mut needs: Needs,
        cx: &Context,
    ) -> Result<Self> {
        needs.documents |= settings.ignore.is_some() || settings.max_df.is_some();
        let mut opened = open_with_store(input, cx)?;
        let recipe =
            state.map_or_else(|| settings.analysis.resolve_for(&mut opened.0), |state| Ok(state.recipe.clone()))?;
        let mut boilerplate = read_boilerplate(settings.ignore.take(), None, &recipe, 0, cx)?;
        let known = state
            .map(|state| Known::new(state, scoring, boilerplate.clone(), settings.identity.as_ref(), cx))
            .transpose()?;
        let holder = Holder { settings, recipe: &recipe, known: known.as_ref(), needs };
        let HeldInput { store, postings, sizes, merits, keys, known, read } = holder.hold(opened, cx)?;
        if let Some(Identity::Field(name)) =
            settings.identity.as_ref().filter(|_| !keys.is_empty() && keys.iter().all(Option::is_none))
        {
            cx.warn(format_args!("--key {name} dropped nothing: no record has that field"));
        }
        boilerplate.max_df = settings.max_df;
        warn_of_low_max_df(settings.max_df, sizes.len(), cx);
        let mut order = order(sizes.len(), &merits, settings.keep_by.as_ref(), cx);
        order.retain(|doc| known.binary_search_by_key(doc, |known| known.0).is_err());
        let overlaps = Overlaps::new(postings, sizes, &boilerplate, cx)?;

        // Identical texts that have enough n-grams are found by those.
        let (mut first, mut same, mut buffer) = (FxHashMap::default(), Vec::new(), Vec::new());
        for &doc in order.iter().filter(|&&doc| overlaps.sizes[doc as usize] < scoring.min_shared) {
            let key = match keys.get(doc as usize) {
                Some(&key) => key,
                None => Identity::Text.key(&store.get(doc as usize, &mut buffer)?.parse()?),
            };
            match key.map(|key| first.entry(key)) {
                Some(Entry::Occupied(kept)) => same.push((doc, identical(*kept.get()))),
                Some(Entry::Vacant(free)) => _ = free.insert(doc),
                None => {}
            }
        }
        Ok(Self { recipe, store, overlaps, order, known, identical: same, read })
    }

    /// In rising order, each with the kept document of this input that it repeats.
    fn duplicates(&self, scoring: &Scoring, cx: &Context) -> Result<Vec<(Doc, Hit)>> {
        let mut dropped = drop_duplicates(&self.overlaps, &self.order, scoring, cx)?;
        dropped.extend_from_slice(&self.identical);
        dropped.sort_by_key(|duplicate| duplicate.0);
        Ok(dropped)
    }
}

pub(super) fn themselves(
    mut settings: DedupSettings,
    scoring: Scoring,
    state: Option<&State>,
    input: Input,
    sink: &impl VerdictSink,
    cx: &Context,
) -> Result<Outcome> {
    let (corpus, check) = (state.and_then(|state| state.corpus.as_ref()), |document: &Document| sink.check(document));
    let needs =
        Needs { check: &check, ids: sink.needs_reasons(), documents: sink.needs_documents() || state.is_some() };
    let compared = Compared::new(&mut settings, scoring, corpus, input, needs, cx)?;
    let (dropped, documents) = (compared.duplicates(&scoring, cx)?, compared.overlaps.sizes.len());
    let Compared { recipe, store, known, read, overlaps, .. } = compared;
    drop(overlaps);
    if let Some(state) = state {
        let mut is_kept = vec![true; documents];
        dropped.iter().chain(&known).for_each(|&(doc, _)| is_kept[doc as usize] = false);
        state.prepare(&recipe, &store, &is_kept, cx)?;
    }

    cx.begin("writing", Some(documents as u64));
    let provenance = scoring.provenance(recipe.recipe);
    let hit_in = |hits: &[(Doc, Hit)], doc| Some(hits[hits.binary_search_by_key(&doc, |hit| hit.0).ok()?].1);
    parallel::ordered(
        cx,
        store.stretches(),
        <(Vec<u8>, Vec<u8>, CorpusCursor)>::default,
        |(lines, buffer, cursor), docs, emit| {
            cx.advance(docs.len())?;
            let mut batch = Default::default();
            for (document, doc) in store.read_stretch(docs.clone(), lines)?.zip(docs) {
                let (position, doc) = (store.position(doc), doc as Doc);
                let verdict = Verdict::kept(document, position);
                match hit_in(&dropped, doc).map(|hit| (hit, None)).or_else(|| Some((hit_in(&known, doc)?, corpus))) {
                    None => sink.push(&verdict, &mut batch)?,
                    Some((hit, corpus)) if sink.needs_reasons() => {
                        let (query, with_docs) = (document.parse()?, settings.with_docs);
                        let kept;
                        let (matched, cluster) = match corpus {
                            Some(corpus) => (corpus.side(hit.doc, with_docs.then_some(cursor))?, None),
                            None => {
                                kept = store.get(hit.doc as usize, buffer)?.parse()?;
                                (Side::of(&kept, with_docs), Some(kept.record.position))
                            }
                        };
                        let reason = hit.pair([Side::of(&query, with_docs), matched], Some(&provenance));
                        let document = LazyDocument::Parsed(&query);
                        sink.push(
                            &Verdict { document, position, is_duplicate: true, reason: Some(&reason), cluster },
                            &mut batch,
                        )?;
                    }
                    Some(_) => sink.push(&Verdict { is_duplicate: true, cluster: None, ..verdict }, &mut batch)?,
                }
                emit_if_full(&mut batch, emit)?;
            }
            emit(batch)
        },
        |batch| sink.write(batch),
    )?;
    recipe.report(cx);
    let duplicates = (dropped.len() + known.len()) as u64;
    Ok(Outcome { read, kept: documents as u64 - duplicates, duplicates })
}

/// Writes how many documents a run would keep and drop, at each threshold from that of the settings up.
pub(crate) fn sweep(mut settings: DedupSettings, input: Input, output: Output, cx: &Context) -> Result<()> {
    let (scoring, cx) = (settings.scoring()?, &cx.within_budget());
    let needs = Needs { check: &|_| Ok(()), ids: false, documents: false };
    let compared = Compared::new(&mut settings, scoring, None, input, needs, cx)?;
    // Rounded, to be the very number that a user would type.
    let steps = (0..).map(|step| ((scoring.threshold + f64::from(step) * SWEEP_STEP) * 1e12).round() / 1e12);
    for threshold in steps.take_while(|&threshold| threshold <= 1.0) {
        let (dropped, mut line) = (compared.duplicates(&Scoring { threshold, ..scoring }, cx)?.len(), Vec::new());
        ObjectWriter::new(&mut line)
            .value("threshold", Value::Float(threshold))
            .serialize("kept", &(compared.order.len() - dropped))
            .serialize("dropped", &dropped)
            .end_line();
        output.write(&line)?;
    }
    compared.recipe.report(cx);
    output.finish()
}
