//! Passages are planted in random texts, and must be found where they were put.

use fastrand::Rng;

use super::*;
use crate::analysis::Offsets;
use crate::record::Alignment;
use crate::record::PassageKind;
use std::ops::Range;

/// Characters whose length changes under folding, or differs between bytes, code points and UTF-16.
const AWKWARD: [&str; 8] = ["İ", "ﬁ", "ß", "é", "e\u{301}", "𝐀", "ж", "ǆ"];
const SEPARATORS: [&str; 8] = [" ", " ", " ", " ", "\r\n", " 😀 ", ", ", " 👩‍👩‍👧 "];

/// Words that share their first letter with no other call's, so that nothing matches by chance.
fn words(random: &mut Rng, first: char, count: usize) -> Vec<String> {
    let word = |_| {
        let letters: String = (0..random.usize(3..7)).map(|_| random.lowercase()).collect();
        format!("{first}{}{letters}", AWKWARD.get(random.usize(..16)).unwrap_or(&""))
    };
    (0..count).map(word).collect()
}

/// A text without sentence marks.
fn prose(random: &mut Rng, first: char, count: usize) -> String {
    let mut words = words(random, first, count).into_iter();
    let start = words.next().unwrap_or_default();
    words.fold(start, |text, word| text + SEPARATORS[random.usize(..SEPARATORS.len())] + &word)
}

fn align_with(options: &AlignOptions, query: &str, matched: &str) -> Vec<Passage> {
    Aligner::new(options).align([query, matched], None).unwrap().passages
}

fn coverage(passages: &[Passage], texts: [&str; 2]) -> [f64; 2] {
    Alignment::new(passages.to_vec(), texts.map(|text| text.chars().count()), Default::default()).coverage
}

fn slice(text: &str, range: Range<usize>) -> String {
    text.chars().skip(range.start).take(range.len()).collect()
}

fn shared_with(options: &AlignOptions, query: &str, matched: &str) -> Vec<[String; 2]> {
    let texts = |passage: &Passage| SIDES.map(|side| slice([query, matched][side], passage.ranges()[side].clone()));
    align_with(options, query, matched).iter().map(texts).collect()
}

fn shared(query: &str, matched: &str) -> Vec<[String; 2]> {
    shared_with(&AlignOptions::default(), query, matched)
}

fn kinds(query: &str, matched: &str) -> Vec<PassageKind> {
    align_with(&AlignOptions::default(), query, matched).iter().filter_map(|passage| passage.kind).collect()
}

fn twice(text: &str) -> [String; 2] {
    [text.into(), text.into()]
}

#[test]
fn offsets_slice_out_exactly_what_was_copied() {
    let (mut random, options) = (Rng::with_seed(1), AlignOptions::default());
    let mut aligner = Aligner::new(&options);
    for _ in 0..150 {
        let [copied, a, b, c, d] = [('c', 20), ('k', 1), ('l', 1), ('m', 1), ('n', 1)].map(|(first, least)| {
            let count = random.usize(least..60);
            prose(&mut random, first, count)
        });
        let (query, matched) = (format!("{a} {copied} {b}"), format!("{c}\r\n{copied}\r\n{d}"));
        let [passage] = &aligner.align([&query, &matched], None).unwrap().passages[..] else {
            panic!("{query:?} {matched:?}")
        };
        let [ours, theirs] = passage.ranges();
        assert_eq!([slice(&query, ours), slice(&matched, theirs)], twice(&copied));
        assert_eq!(passage.score, Some(1.0));
    }
}

#[test]
fn any_text_gives_passages_inside_it_and_a_remembered_query_changes_nothing() {
    let pieces = ["a", "b", "the", "½", "今", "İ", " ", " ", " ", ". ", "\r\n", "\u{ad}", "\u{301}", "😀", "'", "-\n"];
    let mut random = Rng::with_seed(2);
    for round in 0..300 {
        let mut text =
            |most| (0..random.usize(..most)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
        let (query, ignored) = (text(200), if round % 3 == 0 { vec![text(20)] } else { Vec::new() });
        let options =
            AlignOptions { min_chars: [None, Some(0), Some(30)][round / 3 % 3], ignored, ..AlignOptions::default() };
        let mut aligner = Aligner::new(&options);
        for matched in [text(200), text(9) + &query + &text(9), text(5)] {
            let passages = aligner.align([&query, &matched], None).unwrap().passages;
            assert_eq!(passages, align_with(&options, &query, &matched));
            for (range, text) in
                passages.iter().flat_map(|passage| passage.ranges().into_iter().zip([&query, &matched]))
            {
                assert!(range.start < range.end && range.end <= text.chars().count(), "{query:?} {matched:?}");
            }
        }
    }
}

#[test]
fn offsets_convert_as_counting_does() {
    let mut random = Rng::with_seed(3);
    for count in 0..60 {
        let text = prose(&mut random, 'a', count);
        let (code_points, utf16) = (Offsets::code_points(&text), Offsets::utf16(&text));
        for (index, at) in text.char_indices().map(|(at, _)| at).chain([text.len()]).enumerate() {
            assert_eq!(code_points.of_bytes(&(0..at)), 0..index);
            assert_eq!(code_points.to_bytes(&(index..usize::MAX)), at..text.len());
            assert_eq!(utf16.of_bytes(&(0..at)), 0..text[..at].encode_utf16().count());
        }
    }
}

#[test]
fn clusters_equal_those_of_comparing_every_two_seeds() {
    let mut random = Rng::with_seed(4);
    for _ in 0..200 {
        let gaps = [random.u32(1..12), random.u32(1..30)];
        let seed = |_| seeds::Seed { at: [random.u32(..150), random.u32(..300)], kind: seeds::SeedOrigin::Loose };
        let mut seeds: Vec<_> = (0..90).map(seed).collect();
        seeds.sort();
        let mut sets = DisjointSets::new(seeds.len());
        for (a, b) in (0..seeds.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            if SIDES.into_iter().all(|side| seeds[a].at[side].abs_diff(seeds[b].at[side]) <= gaps[side]) {
                sets.join(a, b);
            }
        }
        let expected: Vec<Vec<_>> =
            sets.groups(2).iter().map(|set| set.iter().map(|&at| seeds[at]).collect()).collect();
        assert_eq!(cluster::clusters(&seeds, gaps, 2), expected);
    }
}

#[test]
fn a_passage_used_twice_counts_twice_on_its_own_side() {
    let mut random = Rng::with_seed(5);
    let copied = prose(&mut random, 'c', 40);
    for between in [0, 5, 26, 40, 400] {
        let once = format!("{copied} {}", prose(&mut random, 'k', 50));
        let double = format!("{copied} {} {copied} {}", prose(&mut random, 'l', between), prose(&mut random, 'm', 50));
        let share = |times: usize, text: &str| (times * copied.chars().count()) as f64 / text.chars().count() as f64;
        let forward = coverage(&align_with(&AlignOptions::default(), &double, &once), [&double, &once]);
        let backward = coverage(&align_with(&AlignOptions::default(), &once, &double), [&once, &double]);
        assert_eq!(forward, [backward[1], backward[0]]);
        assert_eq!(forward[1], share(1, &once));
        // A few words between the copies count as an insertion in one passage.
        let slack = if between > 6 { 0.0 } else { 0.06 };
        assert!((0.0..=slack).contains(&(forward[0] - share(2, &double))), "{between}: {forward:?}");
    }
}

#[test]
fn distant_copies_stay_apart_however_close_they_come_in_the_query() {
    let mut random = Rng::with_seed(6);
    let [a, b, c, x, y] = [('a', 30), ('b', 30), ('c', 30), ('x', 200), ('y', 200)]
        .map(|(first, count)| words(&mut random, first, count).join(" "));
    let found = shared(&format!("{c} and then {a} and so {b}"), &format!("{a} {x} {b} {y} {c}"));
    assert_eq!(found, [twice(&c), twice(&a), twice(&b)]);
}

#[test]
fn edited_and_shuffled_text_is_one_passage() {
    let mut random = Rng::with_seed(7);
    let original = words(&mut random, 'c', 90);
    let mut edited = original.clone();
    (2..88).step_by(4).for_each(|at| edited[at] = format!("new{at}"));
    edited.chunks_mut(3).for_each(|words| random.shuffle(words));
    edited.rotate_left(30);
    let [before, after] = ['k', 'l'].map(|first| words(&mut random, first, 80).join(" "));
    let (edited, original) = (edited.join(" "), original.join(" "));
    assert_eq!(shared(&format!("{before}\n\n{edited}"), &format!("{original}\n\n{after}")), [[edited, original]]);
}

#[test]
fn a_short_verbatim_tail_survives_the_edits_before_it() {
    let notice = |dates| {
        format!(
            "Monthly dividend of seven cents against seven cents before {dates} for the insured tax free income fund of Ohio"
        )
    };
    let (query, matched) = (notice("due April 30"), notice("paid March 16"));
    assert_eq!(shared(&query, &matched), [[query, matched]]);
}

#[test]
fn a_copy_that_starts_and_ends_within_sentences_keeps_its_edges() {
    let mut random = Rng::with_seed(10);
    let copied = format!("of it. Then {}. It was", words(&mut random, 'c', 30).join(" "));
    let [a, b, c, d] = ['k', 'l', 'm', 'n'].map(|first| words(&mut random, first, 20).join(" "));
    assert_eq!(shared(&format!("{a} {copied} {b}."), &format!("{c} {copied} {d}.")), [twice(&copied)]);
}

#[test]
fn a_summary_is_matched_with_all_of_its_source() {
    let mut random = Rng::with_seed(8);
    let source = words(&mut random, 'c', 803);
    let summary = source.chunks(40).map(|part| part[..3].join(" ")).collect::<Vec<_>>().join(" and ");
    let (source, other) = (source.join(" "), words(&mut random, 'k', 300).join(" "));
    let query = format!("{other}\n\n{summary}");
    assert_eq!(kinds(&query, &source), [PassageKind::Summary]);
    assert_eq!(coverage(&align_with(&AlignOptions::default(), &query, &source), [&query, &source]), [0.0; 2]);
    assert_eq!(shared(&query, &source), [[summary, source]]);
}

#[test]
fn equal_texts_are_covered_in_full_and_unrelated_ones_not_at_all() {
    let repeated = "The same sentence comes again and again. ".repeat(500);
    for text in ["Hello", " “To be, or not to be.”\r\n", "今天北京下大雨。", &repeated] {
        assert_eq!(shared(text, text), [twice(text)]);
    }
    for (query, matched) in [("", ""), ("!!!", "!!!"), ("red fox", "blue hen"), ("red fox", "")] {
        assert!(shared(query, matched).is_empty(), "{query}");
    }
}

#[test]
fn scripts_without_spaces_align_by_character() {
    assert_eq!(shared("今天北京下大雨", "他说今天北京下大雨了"), [twice("今天北京下大雨")]);
}

#[test]
fn min_chars_sets_the_shortest_passage() {
    let mut random = Rng::with_seed(9);
    let copied = "seven copper kettles whistled at dawn";
    let [query, matched] = ['k', 'l'].map(|first| {
        let other = words(&mut random, first, 60).join(" ");
        format!("{other} {copied} {other}")
    });
    let with = |min_chars| shared_with(&AlignOptions { min_chars, ..AlignOptions::default() }, &query, &matched);
    assert_eq!(with(Some(copied.len())), [twice(copied)]);
    assert!(with(Some(copied.len() + 1)).is_empty() && with(None).is_empty());
}

#[test]
fn ignored_text_is_found_to_its_sentence_edges_and_is_no_passage() {
    let footer = "This message and its attachments are confidential, and meant only for the person named above.";
    let options = AlignOptions { ignored: vec![footer.to_uppercase()], ..AlignOptions::default() };
    let (query, matched) = (format!("Lunch at noon? {footer}"), format!("{footer}\nIt is late."));
    assert_eq!(shared(&query, &matched), [twice(footer)]);
    assert!(shared_with(&options, &query, &matched).is_empty());
    for text in [query, matched] {
        let ignored = Aligner::new(&options).ignored(&text, None).unwrap();
        assert_eq!(ignored.into_iter().map(|range| &text[range]).collect::<Vec<_>>(), [footer]);
    }
}

#[test]
fn a_summary_does_not_hide_a_copy_inside_it() {
    let source = words(&mut Rng::with_seed(11), 'c', 1603);
    let mut parts: Vec<_> = source.chunks(40).map(|part| part[..3].join(" ")).collect();
    parts[20] = source[810..830].join(" ");
    let (query, source) = (parts.join(" and "), source.join(" "));
    assert_eq!(kinds(&query, &source), [PassageKind::Summary, PassageKind::Verbatim]);
    assert_eq!(shared(&query, &source)[1], twice(&parts[20]));
}

#[test]
fn a_copy_ends_where_the_copying_does_though_the_subject_goes_on() {
    let mut random = Rng::with_seed(12);
    for vocabulary in [150, 300].into_iter().flat_map(|size| [size; 30]) {
        let (subject, copied) = (words(&mut random, 's', vocabulary), words(&mut random, 'c', 60).join(" "));
        let mut on_subject = || (0..80).map(|_| &*subject[random.usize(..subject.len())]).collect::<Vec<_>>().join(" ");
        let [query, matched] = ["q", "m"].map(|own| format!("{} {own} {copied} {own} {}", on_subject(), on_subject()));
        let found = coverage(&align_with(&AlignOptions::default(), &query, &matched), [&query, &matched]);
        let truth = copied.chars().count() as f64 / query.chars().count() as f64;
        assert!((truth..truth + 0.05).contains(&found[0]), "{found:?} for {truth}");
    }
}

#[test]
fn coverage_is_the_same_in_either_order() {
    let mut random = Rng::with_seed(13);
    for round in 0..100 {
        let vocabulary = words(&mut random, 'v', 20 + 5 * round);
        let text: Vec<_> = (0..300).map(|_| &*vocabulary[random.usize(..vocabulary.len())]).collect();
        let mut edited = text[random.usize(..100)..random.usize(150..300)].to_vec();
        for _ in 0..round {
            let at = random.usize(..edited.len());
            edited[at] = text[random.usize(..text.len())];
        }
        edited.rotate_left(random.usize(..50));
        let (options, a, b) =
            (AlignOptions { ocr: round % 4 == 0, ..AlignOptions::default() }, text.join(" "), edited.join(" "));
        let [forward, backward] =
            [[&*a, &*b], [&*b, &*a]].map(|texts| Aligner::new(&options).align(texts, None).unwrap().coverage);
        assert_eq!(forward, [backward[1], backward[0]]);
    }
}

#[test]
fn two_logs_with_no_line_in_common_share_nothing() {
    let mut random = Rng::with_seed(14);
    let mut line = |_| {
        let [second, worker, job, time] = [60, 8, 900, 500].map(|most| random.u32(..most));
        let what = ["finished job", "started job", "put back job"][random.usize(..3)];
        format!("2024-05-01 12:00:{second:02} INFO worker {worker} {what} {job} in {time} ms\n")
    };
    let [a, b]: [String; 2] = [(); 2].map(|()| (0..200).map(&mut line).collect());
    let found = coverage(&align_with(&AlignOptions::default(), &a, &b), [&a, &b]);
    assert!(found.iter().all(|&share| share < 0.05), "{found:?}");
}

#[test]
fn ignored_text_splits_a_passage_and_counts_in_no_coverage() {
    let mut random = Rng::with_seed(15);
    let [a, question, b] = ['a', 'q', 'b'].map(|first| words(&mut random, first, 30).join(" "));
    let (query, matched) = (format!("{a} {question} {b}"), format!("{a} {question} {b} {}", "more ".repeat(50)));
    for ocr in [false, true] {
        let options = AlignOptions { ignored: vec![question.clone()], ocr, ..AlignOptions::default() };
        assert_eq!(shared_with(&options, &query, &matched), [twice(&a), twice(&b)]);
        assert_eq!(Aligner::new(&options).align([&query, &matched], None).unwrap().coverage[0], 1.0);
    }
}

#[test]
fn an_extension_scores_what_the_full_table_of_edits_does() {
    let mut random = Rng::with_seed(16);
    for _ in 0..300 {
        // Too short for any path to be given up.
        let [a, b] = [(); 2].map(|()| (0..random.usize(..10)).map(|_| random.u8(..3)).collect::<Vec<_>>());
        let (mut edits, mut best) = (vec![vec![0; b.len() + 1]; a.len() + 1], 0);
        for (i, j) in (0..=a.len()).flat_map(|i| (0..=b.len()).map(move |j| (i, j))) {
            edits[i][j] = match i.min(j) {
                0 => i.max(j),
                _ => (edits[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1]))
                    .min(edits[i - 1][j].min(edits[i][j - 1]) + 1),
            };
            best = best.max(2 * (i + j) as i32 - 7 * edits[i][j] as i32);
        }
        assert_eq!(extend::extend([&a, &b]).score, best, "{a:?} {b:?}");
    }
}
