//! Gapped extension: how far two strings of letters go on alike from their starts.
//!
//! It follows, for each number of edits, the furthest point on each diagonal (Ukkonen; Zhang and
//! others), so that the time depends on the edits and not on the length.

/// The score that an alignment gains for each letter that it covers in either string.
const LETTER: i32 = 2;
/// The score that an alignment loses for each inserted, deleted or replaced letter. Given [`LETTER`], the score of an
/// alignment keeps rising as long as under 4 in 7 letters are wrong.
const EDIT_COST: i32 = 7;
/// The X-drop limit: a path whose score has fallen this far below the best score is given up.
const DROP: i32 = 100;
/// Stands in place of a diagonal's furthest point once the X-drop rule has given that diagonal of the edit matrix up.
const DEAD: i32 = i32::MIN / 2;

/// An alignment of the starts of two strings: the letters that it covers in each string, its edits and its score.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Extension {
    pub lengths: [usize; 2],
    pub edits: usize,
    pub score: i32,
}

/// The best-scoring alignment of a prefix of one string with a prefix of the other.
pub(super) fn extend(strings: [&[u8]; 2]) -> Extension {
    let [ours, theirs] = strings.map(|string| &string[..string.len().min(1 << 27)]);
    // A *wave* holds, for one number of edits, how far each diagonal of the edit matrix has come in `ours`, with two
    // dead diagonals at each end. `next` is the wave with one more edit than `wave`, and `low` the number of the first
    // diagonal that is computed for `next`.
    let (mut wave, mut next, mut low) = (vec![DEAD, -1, DEAD], Vec::new(), 0);
    let mut best = Extension::default();
    for edits in 0.. {
        next.clear();
        next.extend([DEAD; 2]);
        for (diagonal, from) in (low..).zip(wave.windows(3)) {
            let mut at = from[0].max(from[1] + 1).max(from[2] + 1);
            let rest = ours.get(at as usize..).zip(theirs.get((at + diagonal) as usize..));
            let Some((ours, theirs)) =
                rest.filter(|_| LETTER * (2 * at + diagonal) - EDIT_COST * edits >= best.score - DROP)
            else {
                next.push(DEAD);
                continue;
            };
            at += ours.iter().zip(theirs).take_while(|(a, b)| a == b).count() as i32;
            let score = LETTER * (2 * at + diagonal) - EDIT_COST * edits;
            if score > best.score {
                best = Extension { lengths: [at as usize, (at + diagonal) as usize], edits: edits as usize, score };
            }
            next.push(at);
        }
        next.extend([DEAD; 2]);
        let is_alive = |&at: &i32| at != DEAD;
        let Some((first, last)) = next.iter().position(is_alive).zip(next.iter().rposition(is_alive)) else { break };
        low += first as i32 - 3;
        wave.clear();
        wave.extend_from_slice(&next[first - 2..last + 3]);
    }
    best
}
