//! What runs of word bytes have been found to analyse to.

use bytemuck::{Pod, Zeroable};

use super::hash_text;
use super::key::Key;
use super::rules::{Rules, Token};
use crate::sys::Piece;
use crate::sys::simd::prefetch;

/// Half a cache line, with all that hashing a one-word run needs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    pub key: Key,
    pub meaning: Meaning,
}

/// One run's words, which lie in some [`Words`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Meaning {
    /// The hash of the last word that is kept.
    pub hash: u64,
    start: u32,
    words: u16,
    /// How many of the words are not stop words.
    pub kept: u16,
}

/// The bytes before each stem: its length in two, its start and end in the run, and whether it is
/// a stop word. All are ASCII, so that head and stem can lie in one string and one cache line.
const HEAD: usize = 5;

#[derive(Default)]
pub(super) struct Words(String);

impl Words {
    /// `run` is shorter than 128 bytes.
    pub fn learn(&mut self, rules: &mut Rules, run: &str) -> Meaning {
        let mut meaning = Meaning { start: self.0.len() as u32, ..Meaning::zeroed() };
        rules.apply(run, |token| {
            self.push(&token);
            meaning.words += 1;
            if !token.stop {
                (meaning.hash, meaning.kept) = (token.hash, meaning.kept + 1);
            }
        });
        meaning
    }

    /// The stored words of `entries`, which are the last that were added and in that order.
    pub fn tail(&self, entries: &[Entry]) -> Self {
        Self(entries.first().map_or("", |first| &self.0[first.meaning.start as usize..]).to_owned())
    }

    /// Adds the [`tail`](Self::tail) of other words, and gives its entries as they now are.
    pub fn adopt<'a>(&mut self, entries: &'a [Entry], tail: Self) -> impl Iterator<Item = Entry> + use<'a> {
        let start = self.0.len() as u32;
        self.0.push_str(&tail.0);
        entries.iter().map(move |&Entry { key, meaning }| {
            let start = start + (meaning.start - entries[0].meaning.start);
            Entry { key, meaning: Meaning { start, ..meaning } }
        })
    }

    /// Calls `each` with the stems that are not stop words.
    #[inline(always)]
    pub fn kept_stems(&self, meanings: &[Meaning], each: &mut impl FnMut(Piece)) {
        meanings.iter().for_each(|meaning| prefetch(self.0.as_ptr().wrapping_add(meaning.start as usize)));
        for &meaning in meanings {
            let mut next = meaning.start as usize;
            for _ in 0..meaning.words {
                if let Token { stem, stop: false, .. } = self.read(&mut next) {
                    each(stem);
                }
            }
        }
    }

    #[inline(always)]
    pub fn tokens(&self, meaning: Meaning) -> impl Iterator<Item = Token<'_>> {
        let mut next = meaning.start as usize;
        (0..meaning.words).map(move |_| {
            let token = self.read(&mut next);
            Token {
                hash: if meaning.kept == 1 && !token.stop { meaning.hash } else { hash_text(&token.stem) },
                ..token
            }
        })
    }

    fn push(&mut self, Token { stem, stop, place, .. }: &Token) {
        let head: [usize; HEAD] = [stem.len() / 128, stem.len() % 128, place.start, place.end, usize::from(*stop)];
        head.into_iter().for_each(|number| self.0.push(char::from(number as u8 & 0x7f)));
        self.0.push_str(stem);
    }

    /// The word at `next`, without its hash.
    #[inline(always)]
    fn read(&self, next: &mut usize) -> Token<'_> {
        let head: &[u8; HEAD] = self.0.as_bytes()[*next..].first_chunk().expect("a word starts with its head");
        let [high, low, start, end, stop] = head.map(usize::from);
        let stem = *next + HEAD..*next + HEAD + high * 128 + low;
        *next = stem.end;
        Token { stem: Piece::new(&self.0, stem), hash: 0, stop: stop == 1, place: start..end }
    }
}
