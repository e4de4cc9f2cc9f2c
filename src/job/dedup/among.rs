//! Finds the documents that repeat another of the same input.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::candidates::CandidateVerifier;
use super::hold::{HeldInput, Holder, Needs, open_with_store};
use super::identity::{Identity, Reasons, identical};
use super::known::Known;
use super::order::order;
use super::state::State;
use super::{DedupSettings, Outcome};
use crate::context::Context;
use crate::corpus::{Corpus, CorpusCursor};
use crate::error::Result;
use crate::index::{Doc, Posting, Postings};
use crate::io::input::Input;
use crate::io::sink::{Output, VerdictSink};
use crate::job::collection::{read_boilerplate, warn_of_low_max_df};
use crate::jsonl::{ObjectWriter, Value};
use crate::record::{Document, DocumentStore, LazyDocument, NgramMaker, PartSets, ResolvedRecipe, Side, Verdict};
use crate::retrieve::sets::{Boilerplate, Hit, MaxDf, Overlaps, Scoring, candidate_groups, drop_duplicates};

/// The difference between two neighbouring thresholds that `--sweep` tries.
const SWEEP_STEP: f64 = 0.05;

/// An input, and what its documents share.
struct Compared {
    recipe: ResolvedRecipe,
    store: DocumentStore,
    /// The n-grams that documents share: only those in their prefixes if `on_prefixes` is present, and otherwise all.
    overlaps: Overlaps,
    /// The scoring of the prefix filter, if the filter is used.
    on_prefixes: Option<Scoring>,
    /// With the prefix filter: a hash of each part's n-grams, which tells identical parts without reading them again.
    digests: Vec<u64>,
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
        mut state: Option<&mut State>,
        input: Input,
        mut needs: Needs,
        cx: &Context,
    ) -> Result<Self> {
        needs.documents |= settings.ignore.is_some() || settings.max_df.is_some() || state.is_some();
        let mut opened = open_with_store(input, cx)?;
        let recipe = match state.as_ref().and_then(|state| state.corpus.as_ref()) {
            Some(corpus) => corpus.recipe.clone(),
            None => settings.analysis.resolve_for(&mut opened.0)?,
        };
        let mut boilerplate = read_boilerplate(settings.ignore.take(), None, &recipe, 0, cx)?;
        // Candidates are verified by their texts, and boilerplate would change the sizes that prefixes depend on.
        let counts_all = boilerplate.ignored.is_empty() && settings.max_df.is_none() && settings.identity.is_none();
        let on_prefixes = scoring.on_prefixes().filter(|_| needs.documents && counts_all);
        let HeldInput { store, parts, postings, sizes, digests, merits, keys, tally } =
            Holder { settings, recipe: &recipe, needs, on_prefixes }.hold(opened, cx)?;
        if let Some(Identity::Fields(names)) =
            settings.identity.as_ref().filter(|_| !keys.is_empty() && keys.iter().all(Option::is_none))
        {
            let fields = if names.len() > 1 { "all of those fields" } else { "that field" };
            cx.warn(format_args!("--key {} dropped nothing: no record has {fields}", names.join(" --key ")));
        }
        state.iter_mut().try_for_each(|state| {
            state.identify(tally.digest, settings.identity.as_ref().unwrap_or(&Identity::Text), cx)
        })?;
        let corpus = state.as_ref().and_then(|state| state.corpus.as_ref());
        let documents = store.len() + corpus.map_or(0, Corpus::documents);
        warn_of_low_max_df(settings.max_df, documents, cx);
        boilerplate.max_df = settings.max_df.map(|max_df| MaxDf(max_df.of(documents) as f64));
        let known = corpus.map(|corpus| known_duplicates(corpus, &store, settings, scoring, &mut boilerplate, cx));
        let known = known.transpose()?.unwrap_or_default();

        let mut order = order(store.len(), &merits, settings.keep_by.as_ref(), cx);
        order.retain(|doc| known.binary_search_by_key(doc, |known| known.0).is_err());
        let overlaps = Overlaps::of_parts(parts, postings, sizes, &boilerplate, cx)?;

        // Identical texts that have enough n-grams are found by those.
        let is_small =
            |&&doc: &&Doc| overlaps.parts.of(doc).all(|part| overlaps.sizes[part as usize] < scoring.min_shared);
        let (mut first, mut same, mut buffer) = (FxHashMap::default(), Vec::new(), Vec::new());
        for &doc in order.iter().filter(is_small) {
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
        Ok(Self { recipe, store, overlaps, on_prefixes, digests, order, known, identical: same, read: tally.read })
    }
}

/// The documents of `store` that match a document of the state, in rising order. `boilerplate` gains the n-grams that
/// exceed its `max_df` in the state and the store together.
fn known_duplicates(
    corpus: &Corpus,
    store: &DocumentStore,
    settings: &DedupSettings,
    scoring: Scoring,
    boilerplate: &mut Boilerplate,
    cx: &Context,
) -> Result<Vec<(Doc, Hit)>> {
    if let Some(max_df) = boilerplate.max_df {
        boilerplate.ignored.extend(widespread(corpus, store, max_df.0 as usize, cx)?);
    }
    let (known, mut duplicates) =
        (Known::new(corpus, scoring, boilerplate.clone(), settings.identity.as_ref(), cx)?, Vec::new());
    cx.begin("looking up", Some(store.len() as u64));
    store.for_each(
        cx,
        || known.searcher(),
        |searcher, document, doc, found: &mut Vec<(Doc, Hit)>| {
            searcher.best_match(&document.parse()?).map(|hit| found.extend(hit.map(|hit| (doc as Doc, hit))))
        },
        |found| corpus.check_unchanged().map(|()| duplicates.extend(found)),
    )?;
    Ok(duplicates)
}

/// The n-grams of `store` that more than `most` documents have, in `store` and `corpus` together.
fn widespread(corpus: &Corpus, store: &DocumentStore, most: usize, cx: &Context) -> Result<Vec<u64>> {
    let (mut postings, mut hashes) = (Postings::new(cx.budget.share(4), cx), Vec::new());
    cx.begin("counting", Some(store.len() as u64));
    store.for_each(
        cx,
        || (NgramMaker::new(&corpus.recipe), PartSets::default()),
        |(maker, sets), document, doc, batch: &mut Vec<Posting>| {
            maker.part_sets(&document.parse()?, sets)?;
            sets.iter().for_each(|(hashes, _)| batch.extend(Posting::all_of(doc, hashes)));
            Ok(())
        },
        |batch| postings.add(batch, 0),
    )?;
    let count = |sorted: &[Posting], found: &mut Vec<Result<u64>>| {
        for same in sorted.chunk_by(|a, b| a.hash == b.hash) {
            let (hash, mut documents) = (same[0].hash, same.chunk_by(|a, b| a.doc == b.doc).count());
            let looked_up =
                corpus.segments().try_for_each(|(_, index)| index.look_up(&[hash], |list| documents += list.len()));
            found.extend(looked_up.map(|()| (documents > most).then_some(hash)).transpose());
        }
    };
    postings
        .into_shards(cx, count, |found| found.into_iter().try_for_each(|hash| hash.map(|hash| hashes.push(hash))))?;
    Ok(hashes)
}

pub(super) fn themselves<S: VerdictSink>(
    mut settings: DedupSettings,
    scoring: Scoring,
    mut state: Option<&mut State>,
    input: Input,
    sink: &S,
    cx: &Context,
) -> Result<Outcome> {
    let check = |document: &Document| sink.check(document);
    let needs = Needs { check: &check, ids: sink.needs_reasons(), documents: sink.needs_documents() };
    let compared = Compared::new(&mut settings, scoring, state.as_deref_mut(), input, needs, cx)?;
    let Compared { recipe, store, overlaps, on_prefixes, digests, order, known, identical, read } = compared;
    let mut dropped = match on_prefixes {
        Some(on_prefixes) => {
            let found = candidate_groups(&overlaps, &order, &on_prefixes, cx)?;
            let (parts, sizes) = overlaps.into_parts_and_sizes();
            CandidateVerifier { store: &store, recipe: &recipe, parts, sizes, digests }
                .duplicates(found, &scoring, cx)?
        }
        None => drop_duplicates(&{ overlaps }, &order, &scoring, cx)?,
    };
    dropped.extend(identical);
    dropped.sort_by_key(|duplicate| duplicate.0);
    if let Some(state) = &mut state {
        let mut is_kept = vec![true; store.len()];
        dropped.iter().chain(&known).for_each(|&(doc, _)| is_kept[doc as usize] = false);
        let positions: Vec<u8> =
            (0..store.len()).filter(|&doc| is_kept[doc]).flat_map(|doc| store.position(doc).to_le_bytes()).collect();
        let keys = settings.identity.as_ref().unwrap_or(&Identity::Text);
        state.write(&recipe, (&store, |doc| is_kept[doc]), keys, xxh3_128(&positions), cx)?;
    }

    cx.begin("writing", Some(store.len() as u64));
    let reasons = Reasons::new(scoring, Some(recipe.recipe), settings.identity.as_ref());
    let corpus = state.as_ref().and_then(|state| state.corpus.as_ref());
    let hit_in = |hits: &[(Doc, Hit)], doc| Some(hits[hits.binary_search_by_key(&doc, |hit| hit.0).ok()?].1);
    store.for_each(
        cx,
        <(Vec<u8>, CorpusCursor)>::default,
        |(buffer, cursor), document, doc, batch: &mut S::Batch| {
            let (position, doc) = (store.position(doc), doc as Doc);
            let verdict = Verdict::kept(document, position);
            match hit_in(&dropped, doc).map(|hit| (hit, None)).or_else(|| Some((hit_in(&known, doc)?, corpus))) {
                None => sink.push(&verdict, batch),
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
                    let reason = reasons.pair(hit, [Side::of(&query, with_docs), matched]);
                    let document = LazyDocument::Parsed(&query);
                    sink.push(
                        &Verdict { document, position, is_duplicate: true, reason: Some(&reason), cluster },
                        batch,
                    )
                }
                Some(_) => sink.push(&Verdict { is_duplicate: true, cluster: None, ..verdict }, batch),
            }
        },
        |batch| sink.write(batch),
    )?;
    recipe.report(cx);
    let duplicates = (dropped.len() + known.len()) as u64;
    Ok(Outcome { read, kept: store.len() as u64 - duplicates, duplicates })
}

/// Writes how many documents a run would keep and drop, at each threshold from that of the settings up.
pub(crate) fn sweep(mut settings: DedupSettings, input: Input, output: Output, cx: &Context) -> Result<()> {
    let (scoring, cx) = (settings.scoring()?, &cx.within_budget());
    let needs = Needs { check: &|_| Ok(()), ids: false, documents: false };
    let compared = Compared::new(&mut settings, scoring, None, input, needs, cx)?;
    // Rounded, to be the very number that a user would type.
    let steps = (0..).map(|step| ((scoring.threshold + f64::from(step) * SWEEP_STEP) * 1e12).round() / 1e12);
    for threshold in steps.take_while(|&threshold| threshold <= 1.0) {
        let similar = drop_duplicates(&compared.overlaps, &compared.order, &Scoring { threshold, ..scoring }, cx)?;
        let (dropped, mut line) = (similar.len() + compared.identical.len(), Vec::new());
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
