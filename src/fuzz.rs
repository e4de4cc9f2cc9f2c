//! What the targets in `fuzz/` do with arbitrary bytes. Each panics if something is wrong.

use std::io::Cursor;

use crate::analysis::TokenText;
use crate::analysis::recipe::{Analysis, Language, Recipe, Shape};
use crate::analysis::{Analyser, hash_text};
use crate::context::Context;
use crate::corpus::Corpus;
use crate::error::Result;
use crate::index::{Doc, OpenIndex, RecordCursor, SeedKind};
use crate::io::input::{Outbox, RecordReader};
use crate::jsonl::Object;
use crate::record::Ranges;
use crate::record::{NgramMaker, ReadOptions, ResolvedRecipe};
use crate::retrieve::passages::{Partners, Query, Rank, SearchPlan, Searcher};
use crate::retrieve::phrases::{PhraseFinder, Place};
use crate::retrieve::sets::Measure;
use crate::sys::{Bytes, Slab};

/// Whatever is read as a document is written back as JSON.
pub fn records(bytes: &[u8]) {
    let recipe = Recipe::Ngrams(Analysis { language: Language::NONE, ..Analysis::default() }, Shape::default());
    let resolved = ResolvedRecipe::new(recipe, "", None);
    let options = ReadOptions { skip_bad: true, max_record: 1 << 12, ..ReadOptions::default() };
    // A limit, since a few compressed bytes can stand for gigabytes.
    let Ok(input) = crate::jsonl::decoded(Cursor::new(bytes.to_vec())) else { return };
    let (input, cx) = (Box::new(std::io::Read::take(input, 1 << 16)), Context::default().with_threads(1));
    let _ = RecordReader::of_stream(input, options, &cx).expect("no files").for_each_document(
        || NgramMaker::new(&resolved),
        |maker, document, Outbox { batch: out, .. }: &mut Outbox<Vec<u8>>| {
            maker.hashes(document, &mut Vec::new())?;
            let (mut plain, mut spaced) = (String::new(), String::new());
            assert!(
                document
                    .text_value()
                    .text(&mut plain)
                    .split_whitespace()
                    .eq(document.spaced_text(&mut spaced).split_whitespace())
            );
            document.write_original(out);
            out.push(b'\n');
            document.write_stage(recipe, out, |_| Ok(()))
        },
        |out| {
            for line in str::from_utf8(&out).expect("UTF-8").split_terminator('\n') {
                Object::parse(line).expect("JSON");
            }
            Ok(())
        },
    );
}

/// The analyser's three outputs agree, and places slice the text. The first byte picks the options.
pub fn analyser(bytes: &[u8]) {
    let Some((&choice, text)) = bytes.split_first() else { return };
    let language = Language::all().nth(usize::from(choice % 32)).unwrap_or_default();
    let analysis = Analysis { language, dehyphenate: choice >= 128, ..Analysis::default() };
    let (mut analyser, text) =
        (Analyser::new(analysis, None, &Default::default()).expect("no custom list"), String::from_utf8_lossy(text));
    let (mut hashes, mut of_tokens, mut of_words) = (Vec::new(), Vec::new(), Vec::new());
    analyser.token_hashes(&text, &mut hashes);
    analyser.tokens(&text, |token| {
        assert!(!token.is_empty() && !token.contains(|char: char| char <= ' ' || char == '"' || char == '\\'));
        of_tokens.push(hash_text(&token));
    });
    analyser.words(&text, |word| {
        assert!(!text[word.start..word.end].is_empty());
        of_words.extend((!word.stop).then_some(word.hash));
    });
    assert!(hashes == of_tokens && hashes == of_words);
}

/// An index that verifies can be read and searched; any other gives errors at worst.
pub fn index(bytes: &[u8]) {
    let verified = open(bytes).and_then(|index| index.verify(&Context::default().with_threads(1)));
    let read = read_all(bytes);
    assert!(verified.is_err() || read.is_ok());
    let _ = (search(bytes), search_positions(bytes));
}

fn open(bytes: &[u8]) -> Result<OpenIndex> {
    let mut slab = Slab::zeroed(bytes.len())?;
    slab.copy_from_slice(bytes);
    OpenIndex::from_bytes("index", Bytes::Memory(slab))
}

fn read_all(bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
    let (index, mut reader) = (open(bytes)?, RecordCursor::default());
    let segments = index.segments.iter().filter(|segment| segment.has_records());
    let docs = segments.flat_map(|segment| (0..segment.documents()).map(move |doc| (segment, doc)));
    docs.map(|(segment, doc)| Ok(reader.get(segment, doc)?.to_vec())).collect()
}

fn search(bytes: &[u8]) -> Result<Vec<crate::Match>> {
    crate::Index::new(open(bytes)?)?.query(
        "ferries cross the harbour, and wild bees visit rooftop gardens",
        Measure::Jaccard,
        0.0,
    )
}

/// The places of a phrase, and the passages of the first document with the others.
fn search_positions(bytes: &[u8]) -> Result<(Vec<Place>, Vec<Ranges>)> {
    let index = open(bytes)?;
    let (recipe, has_text) =
        (ResolvedRecipe::new(index.recipe(), "", None), index.positions.is_some() && index.documents() > 0);
    let corpus = &Corpus::new(recipe, vec![(index, None)])?;
    let (mut finder, mut found, mut shared) = (PhraseFinder::new(corpus), Vec::new(), Vec::new());
    finder.set_text(["wild", "bees"].map(hash_text).into_iter()).and_then(|()| finder.find(0..2, &mut found))?;
    if has_text {
        let (plan, mut text) = (SearchPlan::new(corpus, SeedKind::Words, 2), TokenText::default());
        let mut searcher = Searcher::new(&plan)?;
        searcher.read_query(0, &mut text)?;
        searcher.copies(&Query { text: &text, doc: Some(0) }, &AnyPartner, &mut shared)?;
    }
    Ok((finder.places(&found)?, shared.into_iter().map(|shared| shared.ranges).collect()))
}

struct AnyPartner;

impl Partners for AnyPartner {
    fn rank(&self, doc: Doc) -> Result<Rank> {
        Ok(doc.into())
    }

    fn accepts(&self, _: Doc) -> Result<bool> {
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_index_gives_the_right_answer_or_an_error_and_never_verifies() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut builder = crate::IndexBuilder::new("none", 1).unwrap();
        for doc in 0..40 {
            let words: String = (0..5).map(|_| format!("w{} ", random.u16(..3000))).collect();
            builder.add(&doc.to_string(), &(words + ["wild bees", "bees", "", "", ""][doc % 5])).unwrap();
        }
        // Enough bulk for some pages to hold nothing that a query needs.
        builder
            .add("bulk", &std::iter::repeat_with(|| random.alphanumeric()).take(11_000).collect::<String>())
            .unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        builder.write(&file).unwrap();
        let good = std::fs::read(&file).unwrap();
        let (matches, originals) = (search(&good).unwrap(), read_all(&good).unwrap());
        assert_eq!(matches.len(), 16);
        let positions = search_positions(&good).unwrap();
        assert_eq!((positions.0.len(), positions.1.is_empty()), (8, false));
        index(&good);

        let mut answered = 0;
        for round in 0..10_000 {
            let mut bad = good.clone();
            // The ends hold the most structure, so they get half of the damage.
            let at = if random.bool() {
                random.usize(..good.len())
            } else {
                (good.len() - 300 + random.usize(..330)) % good.len()
            };
            if round % 5 == 0 {
                bad.truncate(at)
            } else {
                bad[at] ^= 1 << random.u8(..8)
            }
            assert!(
                open(&bad).and_then(|index| index.verify(&Context::default().with_threads(1))).is_err(),
                "round {round}"
            );
            assert!(read_all(&bad).ok().is_none_or(|read| read == originals), "round {round}");
            assert!(search_positions(&bad).ok().is_none_or(|found| found == positions), "round {round}");
            if let Ok(found) = search(&bad) {
                assert_eq!(found, matches, "round {round}");
                answered += 1;
            }
        }
        assert!(answered > 0, "damage to parts that a query does not read should not stop it");
    }

    #[test]
    fn the_fuzz_seeds_pass() {
        for (name, target) in [("records", records as fn(&[u8])), ("analyser", analyser)] {
            let seeds = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fuzz").join(name);
            for seed in std::fs::read_dir(seeds).unwrap() {
                target(&std::fs::read(seed.unwrap().path()).unwrap());
            }
        }
    }
}
