//! A position counts words only within its segment, which is why 32 bits are enough for a corpus of any size. These tests
//! shrink segments to a few words, so that a position taken to count across segments would give a wrong result.

use super::{PassageSettings, PhraseSettings, ReprintSettings, ReuseSettings, passages, phrases, reprints};
use crate::index::{PositionRecipe, SeedKind};
use crate::job::collection::{Collection, Loader, Searched};
use crate::job::{Context, Input, Output, sink};

/// Invented texts that share pieces, some of them edited, with words whose tokens need every kind of code.
fn texts() -> Vec<(String, String)> {
    let odd =
        ["IŞIK", "işik", "ışık", "今天下雨", "“Stop!”", "\n\n   Mr.", "1½", "the", &"x".repeat(200)].map(String::from);
    let (mut random, mut texts) = (fastrand::Rng::with_seed(1), Vec::<Vec<String>>::new());
    for _ in 0..90 {
        let mut words = Vec::new();
        for _ in 0..random.usize(..4) {
            let source = texts.get(random.usize(..6)).map_or(&[][..], Vec::as_slice);
            let edited = random.usize(8..40);
            words.extend(
                source
                    .iter()
                    .skip(random.usize(..9))
                    .take(50)
                    .enumerate()
                    .filter(|word| word.0 % edited != 7)
                    .map(|word| word.1.clone()),
            );
            let own = random.usize(..40);
            words.extend((0..own).map(|_| {
                odd.get(random.usize(..60)).cloned().unwrap_or_else(|| format!("{:x}", random.u32(..) % 5000 * 99_991))
            }));
        }
        texts.push(words);
    }
    texts.iter().enumerate().map(|(id, words)| (id.to_string(), words.join(" "))).collect()
}

fn with_segments_of(words: Option<usize>) -> Context {
    let mut cx = Context::default().with_threads(2);
    cx.segment_words = words;
    cx
}

#[test]
fn tiny_segments_give_the_same_results() {
    let results = |cx: &Context| {
        let (mut out, input): ([Vec<u8>; 6], _) = (Default::default(), || Input::texts(texts()));
        let reuse = |ocr| ReuseSettings { ocr, language: "tr".parse().ok(), ..ReuseSettings::default() };
        for (out, (ocr, queries)) in out.iter_mut().zip([(false, None), (false, Some(input())), (true, None)]) {
            let settings =
                PassageSettings { reuse: reuse(ocr), max_sources: 5, excerpts: true, ..PassageSettings::default() };
            passages(settings, input(), queries, sink::json_lines(Output::writer(out)), cx).unwrap();
        }
        reprints(ReprintSettings::default(), input(), Output::writer(&mut out[3]), cx).unwrap();
        for (out, count) in out[4..].iter_mut().zip([false, true]) {
            let settings = PhraseSettings { count, ..PhraseSettings::default() };
            phrases(settings, input(), &["the", "下雨", "ışık the"], Output::writer(out), cx).unwrap();
        }
        out
    };
    let whole = results(&with_segments_of(None));
    assert!(whole.iter().all(|out| !out.is_empty()));
    for words in [1, 700] {
        assert!(results(&with_segments_of(Some(words))) == whole, "{words}");
    }
}

#[test]
fn any_words_of_a_document_are_read_back_as_its_tokens() {
    let mut random = fastrand::Rng::with_seed(2);
    for seeds in [SeedKind::Words, SeedKind::Letters] {
        let recipe = PositionRecipe { language: "tr".parse().unwrap(), old_spelling: false, seeds };
        let loader = Loader {
            searched: Searched::Positions { language: Some(recipe.language), old_spelling: false, seeds },
            keep_documents: false,
            allow_empty: false,
        };
        let cx = &with_segments_of(Some(700));
        let (corpus, _) = loader.load(Collection::open(Input::texts(texts()), cx).unwrap(), cx).unwrap();
        assert!(corpus.positions.len() > 5);
        let (mut tokeniser, (mut expected, mut read, mut buffers)) =
            (recipe.tokeniser(&Default::default()).unwrap(), Default::default());
        for (doc, (_, text)) in (0..).zip(texts()) {
            let (_, segment, doc) = corpus.positions_of(doc);
            tokeniser
                .read(&text, &mut expected)
                .and_then(|()| segment.read_whole(doc, &mut read, &mut buffers))
                .unwrap();
            assert_eq!(read, expected);
            let start = random.usize(..=expected.tokens.len());
            read.clear(0);
            segment.read(doc, start..start + 70, &mut read, &mut buffers).unwrap();
            assert_eq!(read.tokens, expected.tokens[start..expected.tokens.len().min(start + 70)]);
        }
    }
}
