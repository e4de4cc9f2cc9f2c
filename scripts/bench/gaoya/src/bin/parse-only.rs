//! `parse-only FILE`: reads each record's text with serde_json and does nothing with it.

use std::io::{BufRead, BufReader};

#[derive(serde::Deserialize)]
struct Document {
    text: String,
}

fn main() -> std::io::Result<()> {
    let path = std::env::args().nth(1).expect("usage: parse-only FILE");
    let mut bytes = 0;
    for line in BufReader::with_capacity(1 << 18, std::fs::File::open(path)?).lines() {
        bytes += serde_json::from_str::<Document>(&line?)?.text.len();
    }
    println!("{bytes}");
    Ok(())
}
