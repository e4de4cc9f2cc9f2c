//! The size of zlib's output at level 6, to the byte, without making that output.
//!
//! A library must start again for every pair. This keeps its place at the end of x, and so does
//! only y's share of xy. It also agrees with the C library, where the faster ports differ enough
//! to move a short text's distance by 0.09.
//!
//! Each choice here is zlib's own: RFC 1951 would allow others, but they would give other sizes.

mod block;
mod huffman;

use block::Block;

/// How far back a match may start.
pub(super) const WINDOW: usize = HALF - LOOKAHEAD;
const HALF: usize = 1 << 15;
const BUFFER: usize = 2 * HALF;
const LOOKAHEAD: usize = LONGEST + SHORTEST + 1;
const SHORTEST: usize = 3;
const LONGEST: usize = 258;
/// The shortest match does not pay from further back than this.
const TOO_FAR: usize = 4096;
/// Candidates tried at a place; a quarter as many once a match of `GOOD` bytes is in hand.
const TRIES: usize = 128;
const GOOD: usize = 8;
/// A match this long is taken without a look at the next place.
const TAKEN_AT_ONCE: usize = 16;
/// A match this long ends the search.
const ENOUGH: usize = 128;
/// The header and the checksum.
const FRAME_BYTES: usize = 6;

#[derive(Clone, Copy, Default)]
struct Match {
    len: usize,
    distance: usize,
}

/// How far a text has been turned into symbols.
#[derive(Clone, Default)]
struct Progress {
    at: usize,
    /// The best match one place back, which a longer one here would displace. It may be too short to use.
    pending: Option<Match>,
    block: Block,
}

pub(super) struct ZlibSizer {
    /// With room to read a word past any match.
    text: Box<[u8; BUFFER + LONGEST + 8]>,
    len: usize,
    /// By hash, the last place whose three bytes have it; by place, the one before with the same
    /// hash. Zero ends a chain, so the first byte is never matched.
    latest: Box<[u16; HALF]>,
    earlier: Box<[u16; BUFFER]>,
    /// The length of the x at the start of `text`, and the work on it that no y can change.
    prefix: Option<(usize, Progress)>,
}

impl Default for ZlibSizer {
    fn default() -> Self {
        let text = Box::new([0; BUFFER + LONGEST + 8]);
        Self { text, len: 0, latest: Box::new([0; HALF]), earlier: Box::new([0; BUFFER]), prefix: None }
    }
}

impl ZlibSizer {
    /// The size of `x` followed by `y`. It is quickest if `x` is the same as last time.
    pub fn size(&mut self, mut x: &[u8], mut y: &[u8]) -> usize {
        let mut progress = Progress::default();
        if x.len() < BUFFER - LOOKAHEAD {
            progress = self.start_with(std::mem::take(&mut x));
        } else {
            self.truncate(0);
            self.prefix = None;
        }
        loop {
            self.append(&mut x);
            self.append(&mut y);
            // zlib slides its buffer once it is near both the buffer's end and the text's.
            self.advance::<false>(&mut progress, self.len.min((self.len + 1).max(BUFFER) - LOOKAHEAD));
            if progress.at < BUFFER - LOOKAHEAD {
                break;
            }
            self.slide(&mut progress);
        }
        if progress.pending.is_some() {
            progress.block.literal(self.text[self.len - 1]);
        }
        progress.block.finish() + FRAME_BYTES
    }

    fn start_with(&mut self, mut x: &[u8]) -> Progress {
        if let Some((len, progress)) = self.prefix.as_ref().filter(|(len, _)| self.text[..*len] == *x) {
            let (len, progress) = (*len, progress.clone());
            self.truncate(len);
            return progress;
        }
        self.truncate(0);
        self.append(&mut x);
        let mut progress = Progress::default();
        self.advance::<true>(&mut progress, self.len);
        self.prefix = Some((self.len, progress.clone()));
        progress
    }

    /// Moves as much of `more` as fits into the buffer.
    fn append(&mut self, more: &mut &[u8]) {
        let (taken, rest) = more.split_at(more.len().min(BUFFER - self.len));
        self.text[self.len..][..taken.len()].copy_from_slice(taken);
        self.link_up_to(self.len + taken.len());
        *more = rest;
    }

    fn link_up_to(&mut self, len: usize) {
        for place in hashed(self.len)..hashed(len) {
            self.earlier[usize::from(place)] = std::mem::replace(&mut self.latest[hash(&self.text, place)], place);
        }
        self.len = len;
    }

    /// Undoes the links, which for a short text is quicker than clearing the table.
    fn truncate(&mut self, len: usize) {
        for place in (hashed(len)..hashed(self.len)).rev() {
            self.latest[hash(&self.text, place)] = self.earlier[usize::from(place)];
        }
        self.len = len;
    }

    fn slide(&mut self, progress: &mut Progress) {
        let len = std::mem::take(&mut self.len);
        self.text.copy_within(HALF..len, 0);
        self.latest.fill(0);
        self.link_up_to(len - HALF);
        self.prefix = None;
        progress.at -= HALF;
        progress.block.forget(HALF);
    }

    /// Goes on to `stop`; or if the text is `UNFINISHED`, until its end could matter.
    fn advance<const UNFINISHED: bool>(&self, progress: &mut Progress, stop: usize) {
        let (mut at, mut pending, block) = (progress.at, progress.pending, &mut progress.block);
        while at < stop {
            let held = pending.unwrap_or_default();
            let to_beat = held.len.max(SHORTEST - 1);
            let found = self.longer_match(at, to_beat);
            if UNFINISHED && at + found.len.max(to_beat) >= self.len {
                break;
            }
            if held.len > 0 && found.len == 0 {
                block.copy(held.len, held.distance);
                (at, pending) = (at + held.len - 1, None);
            } else {
                if pending.is_some() {
                    block.literal(self.text[at - 1]);
                }
                let pays = found.len > SHORTEST || found.distance <= TOO_FAR;
                (at, pending) = (at + 1, Some(if pays { found } else { Match::default() }));
            }
            block.close_if_full();
        }
        (progress.at, progress.pending) = (at, pending);
    }

    /// The nearest of the longest matches at `at`, or an empty one if none beats `to_beat` bytes.
    #[inline(always)]
    fn longer_match(&self, at: usize, to_beat: usize) -> Match {
        let (mut candidate, left) = (self.earlier[at % BUFFER], self.len - at);
        if to_beat >= TAKEN_AT_ONCE.min(left) || candidate == 0 || at - usize::from(candidate) > WINDOW {
            return Match::default();
        }
        let (here, oldest, enough) = (at as u16, at.saturating_sub(WINDOW) as u16, left.min(ENOUGH));
        let (mut best, mut start) = (to_beat, here);
        for _ in 0..if to_beat >= GOOD { TRIES / 4 } else { TRIES } {
            let len = self.common_length(here, candidate);
            (best, start) = std::hint::select_unpredictable(len > best, (len, candidate), (best, start));
            candidate = self.earlier[usize::from(candidate)];
            if candidate <= oldest || best >= enough {
                break;
            }
        }
        Match { len: if start == here { 0 } else { best.min(left) }, distance: usize::from(here - start) }
    }

    /// It may run on past the text's end, into what an earlier one left there.
    #[inline(always)]
    fn common_length(&self, a: u16, b: u16) -> usize {
        let word = |at: usize| u64::from_le_bytes(std::array::from_fn(|byte| self.text[at + byte]));
        let mut len = 0;
        while len < LONGEST {
            match word(usize::from(a) + len) ^ word(usize::from(b) + len) {
                0 => len += 8,
                differing => return (len + differing.trailing_zeros() as usize / 8).min(LONGEST),
            }
        }
        LONGEST
    }
}

/// How many places of a text have the three bytes that a hash needs.
fn hashed(len: usize) -> u16 {
    len.saturating_sub(SHORTEST - 1) as u16
}

#[inline(always)]
fn hash(text: &[u8; BUFFER + LONGEST + 8], place: u16) -> usize {
    let byte = |offset: usize| usize::from(text[usize::from(place) + offset]);
    (byte(0) << 10 ^ byte(1) << 5 ^ byte(2)) % HALF
}

#[cfg(test)]
mod tests {
    use super::*;

    const LENGTHS: [usize; 9] = [0, 1, 20, 300, 5000, 32_506, 65_274, 65_536, 140_000];
    /// What zlib 1.2.13 makes of each kind of text at each length; the slow kinds stop early.
    const SIZES: [&[usize]; 4] = [
        &[8, 9, 29, 311, 5011, 32522, 65300, 65562, 140051],
        &[8, 9, 26, 133, 1626],
        &[8, 9, 21, 108, 1413],
        &[8, 9, 17, 48, 263, 1704, 3837, 3770, 9613],
    ];

    /// Noise, four letters, or skewed letters with short or with long repeats.
    fn text(kind: usize, len: usize) -> Vec<u8> {
        let (mut state, mut text) = (len as u64, Vec::new());
        while text.len() < len {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let random = (state >> 32) as usize;
            match kind {
                0 => text.push((random >> 24) as u8),
                1 => text.push(b'a' + (random >> 30) as u8),
                _ if random.is_multiple_of(8) && !text.is_empty() => {
                    let (start, len) =
                        ((random >> 3) % text.len(), 3 + (random >> 20) % if kind == 3 { 300 } else { 12 });
                    text.extend_from_within(start..text.len().min(start + len));
                }
                _ => text.push(b'a' + (random as u32).leading_zeros() as u8),
            }
        }
        text.truncate(len);
        text
    }

    #[test]
    fn sizes_equal_the_c_librarys() {
        let (mut sizer, mut random) = (ZlibSizer::default(), fastrand::Rng::with_seed(9));
        for (kind, sizes) in SIZES.into_iter().enumerate() {
            for (len, &size) in LENGTHS.into_iter().zip(sizes) {
                let text = text(kind, len);
                let (x, y) = text.split_at(random.usize(..=len));
                assert_eq!(sizer.size(x, y), size, "kind {kind}, {len} bytes");
            }
        }
    }

    #[test]
    fn work_kept_from_x_suits_any_y() {
        let (mut kept, mut fresh) = (ZlibSizer::default(), ZlibSizer::default());
        for (kind, cut) in (1..4).flat_map(|kind| (0..700).step_by(31).map(move |cut| (kind, cut))) {
            let text = text(kind, 900);
            let x = &text[..cut];
            for y in [&text[cut..], x, &[], &text[cut / 2..]] {
                assert_eq!(kept.size(x, y), fresh.size(&[], &[x, y].concat()), "kind {kind}, cut at {cut}");
            }
        }
    }
}
