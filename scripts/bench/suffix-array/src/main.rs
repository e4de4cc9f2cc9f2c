//! suffix-array-driver N FILE: write the documents without the later copies of any N repeated bytes.
use libsais_sys::libsais::{libsais, libsais_plcp};
use std::io::{BufRead, BufReader, BufWriter, Write};

/// Flags each window of `n` bytes that also starts earlier, with a suffix array.
fn sais(text: &[u8], n: usize) -> Vec<bool> {
    let len = i32::try_from(text.len()).unwrap();
    let (mut sa, mut plcp) = (vec![0i32; text.len()], vec![0i32; text.len()]);
    unsafe {
        assert_eq!(libsais(text.as_ptr(), sa.as_mut_ptr(), len, 0, std::ptr::null_mut()), 0);
        assert_eq!(libsais_plcp(text.as_ptr(), sa.as_ptr(), plcp.as_mut_ptr(), len), 0);
    }
    let joins: Vec<u64> =
        plcp.chunks(64).map(|c| c.iter().rev().fold(0, |w, &l| w << 1 | (l as usize >= n) as u64)).collect();
    drop(plcp);
    let (mut flags, mut first) = (vec![false; text.len()], 0);
    for p in sa.into_iter().map(|p| p as usize) {
        if joins[p / 64] >> (p % 64) & 1 == 1 {
            flags[first.max(p)] = true;
            first = first.min(p);
        } else {
            first = p;
        }
    }
    flags
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let n: usize = args[1].parse().unwrap();
    let lines =
        || BufReader::with_capacity(1 << 16, std::fs::File::open(&args[2]).unwrap()).lines().map(Result::unwrap);
    let parse = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap();
    let (mut text, mut bounds) = (Vec::new(), Vec::new());
    for line in lines() {
        let begin = text.len();
        text.extend(parse(&line)["text"].as_str().unwrap().bytes());
        bounds.push((begin, text.len()));
        text.push(0xFF);
    }
    let flags = sais(&text, n);
    let (mut out, mut removed) = (BufWriter::with_capacity(1 << 16, std::io::stdout().lock()), 0);
    for (mut line, (begin, end)) in lines().zip(bounds) {
        let mut cuts: Vec<(usize, usize)> = Vec::new();
        for p in (begin..(end + 1).saturating_sub(n)).filter(|&p| flags[p]) {
            match cuts.last_mut() {
                Some(last) if last.1 >= p => last.1 = p + n,
                _ => cuts.push((p, p + n)),
            }
        }
        if !cuts.is_empty() {
            let (mut kept, mut at) = (Vec::new(), begin);
            for (mut a, mut b) in cuts {
                while text[a] & 0xC0 == 0x80 {
                    a += 1
                }
                while text[b] & 0xC0 == 0x80 {
                    b -= 1
                }
                if a < b {
                    kept.extend(&text[at..a]);
                    removed += b - a;
                    at = b
                }
            }
            kept.extend(&text[at..end]);
            let mut doc = parse(&line);
            doc["text"] = String::from_utf8(kept).unwrap().into();
            line = doc.to_string();
        }
        writeln!(out, "{line}").unwrap();
    }
    eprintln!("removed_bytes {removed}");
}
