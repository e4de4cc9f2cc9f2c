//! Random text to plant passages in.

use fastrand::Rng;
use serde_json::Value;

/// Words that match no others but by rare chance.
pub fn prose(random: &mut Rng, words: usize) -> String {
    let word = |_| (0..random.usize(4..9)).map(|_| random.lowercase()).collect::<String>();
    (0..words).map(word).collect::<Vec<_>>().join(" ")
}

/// With one character in ten replaced, dropped or followed by another.
pub fn misread(random: &mut Rng, text: &str) -> String {
    let read = |char: char| match random.u8(..50) {
        0..3 => random.lowercase().to_string(),
        3 => String::new(),
        4 => format!("{char}{}", random.lowercase()),
        _ => char.to_string(),
    };
    text.chars().map(read).collect()
}

pub fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}
