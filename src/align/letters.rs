//! Aligns texts by their letters, for OCR: misread letters, split and joined words and hyphens cost little.
//!
//! This is seed, chain and extend on the letters without the spaces. Short runs of the same letters are chained, and
//! from each chain a gapped alignment (see `extend`) grows in both directions. `scripts/eval/ocr.py` shows what a
//! change of the numbers does.

use super::chain::{Anchor, GapCosts, chains};
use super::extend::extend;
use super::ranges::{Owners, distance, hull};
use super::seeds::{Seed, SeedOrigin};
use super::{FoundPassage, Ranges, SIDES, TokenText};

/// The length, in letters, of the exact matches (seeds) from which alignments start, if the second text has fewer than
/// [`SHORT_TEXT`] letters. Each fourfold growth of that text adds a letter, which keeps chance matches rare.
const SEED_LETTERS: usize = 5;
/// The length of a text, in letters, from which seeds are longer than [`SEED_LETTERS`].
const SHORT_TEXT: usize = 4000;
/// The most places that a seed may have in the second text. A commoner seed says nothing about where a passage lies.
const MAX_PLACES: usize = 8;
/// The most letters of one anchor. A longer run of the same letters is cut into several anchors.
const LONG_RUN: usize = 24;
/// What a gap between two anchors of a chain costs, with distances in letters.
const COSTS: GapCosts = GapCosts { forward: 150, back: 0, open: 0.0, skip: 0.02, shift: 0.15 };
/// The least score of a chain from which an alignment is grown. An anchor of the shortest length weighs 2, and each
/// further letter adds 1.
const MIN_CHAIN: f32 = 10.0;
/// The greatest distance, in letters, at which two alignments make one passage. That is a line or two that the scan has
/// lost.
const MAX_GAP: usize = 120;
/// The least score of a gapped alignment of letters that is kept, to be joined with its neighbours into a passage. A
/// letter that both texts have scores 4, so this is 20 letters without an error.
const MIN_PIECE: i32 = 80;
/// The least alignment score of a passage that is reported. It equals the score of 55 letters without an error.
const MIN_PASSAGE: i32 = 220;
/// The least alignment score of a passage whose words in one text lie in a stronger passage already, as when a text is
/// printed twice on a page. It equals the score of 120 letters without an error.
const MIN_SECOND_COPY: i32 = 480;

/// A text's letters without the spaces, and the word that each lies in.
struct LetterText {
    letters: Vec<u8>,
    words: Vec<u32>,
}

impl LetterText {
    fn new(text: &TokenText, side: usize) -> Self {
        let (mut letters, mut words) = (Vec::new(), Vec::new());
        for (word, (token, own)) in text.tokens.iter().zip(&text.letters).enumerate() {
            // An ignored word's letters become 0 in one text and 1 in the other. No real letter has those codes, so
            // they never match.
            let own = own.iter().take_while(|&&letter| letter != 0);
            letters.extend(own.map(|&letter| if token.is_ignored() { side as u8 } else { letter }));
            words.resize(letters.len(), word as u32);
        }
        Self { letters, words }
    }
}

/// A gapped alignment of a range of letters in each text.
#[derive(Clone)]
struct LetterAlignment {
    ranges: Ranges,
    score: i32,
    /// The number of letters that agree, counted in both texts.
    agreeing: usize,
}

/// Aligns two texts letter by letter. Returns their shared passages, and also the pairs of words in which the exact
/// matches of letters lie, by which a passage can later be split at ignored text.
pub(super) fn passages(texts: [&TokenText; 2]) -> (Vec<FoundPassage>, Vec<Seed>) {
    let texts = SIDES.map(|side| LetterText::new(texts[side], side));
    let letters = texts.each_ref().map(|text| &text.letters[..]);
    let chains = chains(&anchors(letters), &COSTS, MIN_CHAIN);
    if chains.is_empty() {
        return Default::default();
    }
    let mut pieces = joined(grown(letters, &chains));
    pieces.retain(|piece| piece.score >= MIN_PASSAGE);
    pieces.sort_by_key(|piece| -piece.score);

    let (mut owners, mut found) = (Owners::new(letters.map(<[u8]>::len)), Vec::new());
    for LetterAlignment { ranges, score, agreeing } in pieces {
        if owners.has_room(&ranges, score >= MIN_SECOND_COPY) {
            owners.claim(&ranges, found.len());
            // Two letters that reach into a word by chance do not make it part of the copy.
            let word = |side: usize, letter: usize| texts[side].words[letter] as usize;
            let words = SIDES.map(|side| word(side, ranges[side].start + 2)..word(side, ranges[side].end - 3) + 1);
            let score = (agreeing * 1000 / (ranges[0].len() + ranges[1].len())).min(1000) as f64 / 1000.0;
            found.push(FoundPassage { score: Some(score), ..FoundPassage::copy(words) });
        }
    }
    // A run may be many words long, and those that follow its start are seeds as well.
    let in_run = |anchor: &Anchor| {
        let (start, same) = (anchor.at, run_length(letters, anchor.at.map(|at| at as usize), 4 * LONG_RUN));
        (0..same).step_by(SEED_LETTERS).map(move |step| start.map(|at| at as usize + step))
    };
    let places = chains.iter().flatten().flat_map(in_run);
    let mut seeds: Vec<_> =
        places.map(|at| Seed { at: SIDES.map(|side| texts[side].words[at[side]]), kind: SeedOrigin::Loose }).collect();
    seeds.sort_unstable();
    (found, seeds)
}

fn run_length(letters: [&[u8]; 2], start: [usize; 2], most: usize) -> usize {
    letters[0][start[0]..].iter().zip(&letters[1][start[1]..]).take(most).take_while(|(a, b)| a == b).count()
}

/// An anchor for the start of each run of letters that both texts have.
fn anchors(letters @ [ours, theirs]: [&[u8]; 2]) -> Vec<Anchor> {
    let length = SEED_LETTERS + (theirs.len() / SHORT_TEXT * 4).max(1).ilog(4) as usize;
    let bits = theirs.len().next_power_of_two().ilog2() + 3;
    let slots = |letters: &'_ [u8]| -> Vec<usize> {
        let mut seed = 0_u64;
        let slot = |&letter: &u8| {
            seed = (seed << 5 ^ u64::from(letter)) & u64::MAX >> (64 - 5 * length.min(12));
            (seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize
        };
        letters.iter().map(slot).skip(length - 1).collect()
    };
    // Places count from 1, so that 0 ends a list.
    let (mut latest, mut earlier) = (vec![0_u32; 1 << bits], vec![0]);
    for slot in slots(theirs) {
        let place = earlier.len() as u32;
        earlier.push(std::mem::replace(&mut latest[slot], place));
    }
    let mut anchors = Vec::new();
    for (start, slot) in slots(ours).into_iter().enumerate() {
        let places = std::iter::successors(Some(latest[slot]), |&place| Some(earlier[place as usize]));
        let places = places.take_while(|&place| place != 0).map(|place| place as usize - 1);
        if places.clone().nth(MAX_PLACES).is_some() {
            continue;
        }
        for place in places {
            let goes_on = start % LONG_RUN != 0 && place > 0 && ours[start - 1] == theirs[place - 1];
            let same = if goes_on { 0 } else { run_length(letters, [start, place], LONG_RUN) };
            if same >= length {
                anchors.push(Anchor { at: [start as u32, place as u32], weight: (same + 2 - length) as f32 });
            }
        }
    }
    anchors
}

/// Extends the anchors of `chains` in both directions into gapped alignments of the two texts' `letters`. Anchors
/// inside an earlier alignment are skipped, and weak alignments are dropped.
fn grown(letters: [&[u8]; 2], chains: &[Vec<Anchor>]) -> Vec<LetterAlignment> {
    let backwards = letters.map(|letters| letters.iter().rev().copied().collect::<Vec<_>>());
    let (mut owners, mut pieces) = (Owners::new(letters.map(<[u8]>::len)), Vec::new());
    for chain in chains {
        let mut resume = 0;
        for at in chain.iter().map(|anchor| anchor.at.map(|at| at as usize)) {
            if at[0] < resume || SIDES.into_iter().all(|side| owners.0[side][at[side]].is_some()) {
                continue;
            }
            let after = extend(SIDES.map(|side| &letters[side][at[side]..]));
            let before = extend(SIDES.map(|side| &backwards[side][letters[side].len() - at[side]..]));
            let ranges = SIDES.map(|side| at[side] - before.lengths[side]..at[side] + after.lengths[side]);
            resume = ranges[0].end;
            if before.score + after.score >= MIN_PIECE {
                owners.claim(&ranges, pieces.len());
                let agreeing = ranges[0].len() + ranges[1].len() - 2 * (before.edits + after.edits);
                pieces.push(LetterAlignment { ranges, score: before.score + after.score, agreeing });
            }
        }
    }
    pieces
}

/// Joins each alignment to an earlier alignment that it follows closely in both texts.
fn joined(mut pieces: Vec<LetterAlignment>) -> Vec<LetterAlignment> {
    /// The number of earlier alignments that are tried as the predecessor of each alignment. The limit keeps joining
    /// linear.
    const LOOK_BACK: usize = 16;
    pieces.sort_by_key(|piece| piece.ranges.clone().map(|range| range.start));
    let mut joined: Vec<LetterAlignment> = Vec::new();
    for piece in pieces {
        let leads_to_it = |before: &&mut LetterAlignment| {
            let follows =
                |side: usize| before.ranges[side].end < piece.ranges[side].start.midpoint(piece.ranges[side].end);
            distance(&before.ranges, &piece.ranges) <= MAX_GAP && follows(0) && follows(1)
        };
        match joined.iter_mut().rev().take(LOOK_BACK).find(leads_to_it) {
            Some(before) => {
                before.ranges = hull(&before.ranges, &piece.ranges);
                (before.score, before.agreeing) = (before.score + piece.score, before.agreeing + piece.agreeing);
            }
            None => joined.push(piece),
        }
    }
    joined
}
