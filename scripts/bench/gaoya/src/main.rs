//! Drives the gaoya crate, with 128 hashes, and checks its candidates on the sketch.
//!
//! `gaoya-driver FILE` prints the pairs at Jaccard 0.5 over word 3-grams, as line numbers from 0, with 32 bands.
//! `gaoya-driver FILE dedup` prints the lines to keep at Jaccard 0.8 over word 5-grams, with 16 bands.

use std::io::{BufRead, BufReader, BufWriter, Write};

use gaoya::minhash::{MinHashIndex, MinHasher, MinHasher32};
use gaoya::text::whitespace_split;

#[derive(serde::Deserialize)]
struct Document {
    text: String,
}

fn main() -> std::io::Result<()> {
    let path = std::env::args().nth(1).expect("usage: gaoya-driver FILE [dedup]");
    let is_dedup = std::env::args().nth(2).is_some();
    let (n, bands, threshold) = if is_dedup { (5, 16, 0.8) } else { (3, 32, 0.5) };
    let mut out = BufWriter::new(std::io::stdout().lock());
    let hasher = MinHasher32::new(128);
    let mut index: MinHashIndex<u32, u32> = MinHashIndex::new(bands, 128 / bands, threshold);
    for (line, number) in BufReader::new(std::fs::File::open(path)?).lines().zip(0..) {
        let line = line?;
        let text = serde_json::from_str::<Document>(&line)?.text.to_lowercase();
        let words: Vec<&str> = whitespace_split(&text).collect();
        if words.len() < n {
            continue;
        }
        let signature = hasher.create_signature(words.windows(n));
        let matches = index.query(&signature);
        match is_dedup {
            true if matches.is_empty() => writeln!(out, "{line}")?,
            true => continue,
            false => matches.iter().try_for_each(|earlier| writeln!(out, "{earlier} {number}"))?,
        }
        index.insert(number, signature);
    }
    out.flush()
}
