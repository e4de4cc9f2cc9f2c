//! `gaoya-driver FILE`: the gaoya crate's pairs at Jaccard 0.5, as line numbers from 0.
//! It uses 32 bands of 4 hashes, and checks candidates on the sketch.

use std::io::{BufRead, BufReader, BufWriter, Write};

use gaoya::minhash::{MinHashIndex, MinHasher, MinHasher32};
use gaoya::text::whitespace_split;

#[derive(serde::Deserialize)]
struct Document {
    text: String,
}

fn main() -> std::io::Result<()> {
    let path = std::env::args().nth(1).expect("usage: gaoya-driver FILE");
    let mut out = BufWriter::new(std::io::stdout().lock());
    let hasher = MinHasher32::new(128);
    let mut index: MinHashIndex<u32, u32> = MinHashIndex::new(32, 4, 0.5);
    for (line, number) in BufReader::new(std::fs::File::open(path)?).lines().zip(0..) {
        let text = serde_json::from_str::<Document>(&line?)?.text.to_lowercase();
        let words: Vec<&str> = whitespace_split(&text).collect();
        if words.len() < 3 {
            continue;
        }
        let signature = hasher.create_signature(words.windows(3));
        for earlier in index.query(&signature) {
            writeln!(out, "{earlier} {number}")?;
        }
        index.insert(number, signature);
    }
    out.flush()
}
