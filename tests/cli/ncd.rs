use serde_json::json;

use crate::cosine::{collection, equals_the_naive_loop, prose};
use crate::support::Scratch;

fn value(scratch: &Scratch, line: &str) -> f64 {
    scratch.ok(line).stdout.trim().parse().unwrap()
}

#[test]
fn all_pairs_equal_the_pairs_given_one_by_one() {
    let (scratch, texts) = (Scratch::new(), collection(16));
    let pair = |x, y| format!("{}\n", json!({"query_doc":{"text":x},"match_doc":{"text":y}}));
    let given: String = texts.iter().flat_map(|y| texts.iter().map(move |x| pair(x, y))).collect();
    scratch.write_texts("docs", &texts).write("given", given);
    let distances: Vec<f64> =
        scratch.ok("ncd --value given").stdout.lines().map(|line| line.parse().unwrap()).collect();
    equals_the_naive_loop(&scratch, "ncd docs", texts.len(), |x, y| (1.0 - distances[y * texts.len() + x]).max(0.0));
    let created = scratch.ok("ncd --with-docs -k 2 docs | tee pairs | ncd --format csv").stdout;
    assert_eq!(created, scratch.ok("ncd -k 2 docs --format csv").stdout);
}

#[test]
fn the_distance_is_near_that_of_the_gzip_program() {
    let scratch = Scratch::new();
    scratch.write("x", prose(1, 9000)).write("y", prose(1, 9000)[..4000].to_owned() + &prose(2, 9000)[..3000]);
    // A gzip frame is 12 bytes longer than a zlib one.
    let [x, y, both] = ["x", "y", "x y"].map(|files| value(&scratch, &format!("cat {files} | gzip -6 | wc -c")) - 12.0);
    assert!((value(&scratch, "ncd --value x y") - (both - x.min(y)) / x.max(y)).abs() < 0.02);
}

#[test]
fn copies_are_close_and_other_texts_far_at_every_size() {
    let scratch = Scratch::new();
    for (bytes, compressor) in [(16_253, "zlib"), (16_254, "zstd"), (32_600, "zstd"), (1 << 20, "zstd")] {
        scratch.write("a", prose(1, bytes)).write("b", prose(2, bytes));
        let pairs = scratch.records("ncd a a b");
        assert_eq!(pairs[0]["compressor"], compressor);
        let distances = [0, 1].map(|at| pairs[at]["ncd"].as_f64().unwrap());
        assert!(distances[0] < 0.05 && distances[1] > 0.7, "{bytes} bytes: {distances:?}");
    }
}

#[test]
fn a_copy_twenty_megabytes_back_is_found() {
    let scratch = Scratch::new();
    let mut noise = vec![0; 20 << 20];
    fastrand::Rng::with_seed(3).fill(&mut noise);
    scratch.write("a", noise);
    assert!(value(&scratch, "ncd --value a a") < 0.05);
}

#[test]
fn only_zlib_may_be_used_past_its_window() {
    let scratch = Scratch::new();
    scratch.write("a", prose(1, 32_600)).write("empty", "");
    let blind = scratch.ok("ncd --value -c zlib a a").says(&["warning", "32,506"]);
    assert!(blind.stdout.trim().parse::<f64>().unwrap() > 0.7);
    scratch.ok("ncd --with-docs a a | ncd -c zlib").says(&["32,506"]);
    for compressor in ["auto", "zlib", "zstd", "xz"] {
        assert_eq!(scratch.ok(&format!("ncd --value -c {compressor} empty empty")).stdout, "0\n");
    }
    assert!(value(&scratch, "ncd --value -c xz a a") < 0.05);
    // A file with no blocks, which would take long to read.
    std::fs::File::create(scratch.path("huge")).unwrap().set_len(1 << 30).unwrap();
    scratch.fails("ncd a huge", 1, &["largest window", "1 GiB"]);
    scratch.fails("ncd -c xz empty huge", 1, &["64 MiB", "-c zstd"]);
    scratch.fails("ncd empty huge", 1, &["huge", "--max-record"]);
}

#[test]
fn one_run_has_one_compressor_but_a_given_pair_has_its_own() {
    let scratch = Scratch::new();
    scratch
        .write_texts("docs", &[prose(1, 500), prose(2, 500), "long ".repeat(120_000), prose(4, 40_000), prose(5, 90)]);
    let pairs = scratch.records("ncd --with-docs -j 3 docs | tee pairs");
    assert!(pairs.len() == 10 && pairs.iter().all(|pair| pair["compressor"] == "zstd"));
    assert!(scratch.ok("ncd --with-docs -j 1 docs").stdout.as_bytes() == scratch.read("pairs"));
    for (before, after) in pairs.iter().zip(scratch.records("ncd pairs")) {
        let small = [&after["query"], &after["match"]].iter().all(|id| **id != 3 && **id != 4);
        assert_eq!(after["compressor"], if small { "zlib" } else { "zstd" });
        assert_eq!((&after["score"], after["ncd"] == before["ncd"]), (&before["score"], !small));
    }
}

#[test]
fn operands_are_bytes_unless_text_is_asked_for() {
    let (scratch, text) = (Scratch::new(), prose(1, 3000));
    let utf16: Vec<u8> = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    scratch.write("a.txt", &text).write("b.txt", utf16);
    assert!(value(&scratch, "ncd --value a.txt b.txt") > 0.9);
    assert!(value(&scratch, "ncd --value --text a.txt b.txt") < 0.05);
    scratch.fails("ncd --with-docs a.txt b.txt", 1, &["b.txt", "--text"]);
    assert_eq!(scratch.records("ncd --with-docs a.txt a.txt")[0]["match_doc"], json!({"id":"a.txt","text":text}));
}

#[test]
fn records_need_a_text() {
    let scratch = Scratch::new();
    scratch.fails(r#"echo '{"ngrams":["a"]}' | ncd"#, 1, &["standard input:1", "cosine"]);
    scratch.fails(r#"echo '{"query":1,"match":2}' | ncd"#, 1, &["--with-docs"]);
    scratch.ok(r#"echo '{"query_doc":{"text":"a"},"match_doc":{}}' | ncd"#).says(&["1 document had no text"]);
    assert_eq!(scratch.ok("ncd --format csv < /dev/null").stdout, "query,match,score,ncd,compressor\n");
}

#[cfg(feature = "sources")]
#[test]
fn pages_are_compared_after_content_decoding() {
    use std::io::Write;

    let server = crate::ingest::server::Server::start(|request| {
        let page = format!("<p>{}", prose(1, 32_600));
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(page.as_bytes()).unwrap();
        match request.path.as_str() {
            "/plain" => request.page(page),
            "/packed" => request.send(200, &["Content-Encoding: gzip"], packed.finish().unwrap()),
            _ => request.page(format!("{page}<script>{}</script>", prose(2, 200_000))),
        }
    });
    let scratch = Scratch::new();
    assert!(value(&scratch, &server.line("ncd --value SERVER/plain SERVER/packed")) < 0.05);
    assert!(value(&scratch, &server.line("ncd --value SERVER/plain SERVER/scripted")) > 0.7);
    assert!(value(&scratch, &server.line("ncd --value --text SERVER/plain SERVER/scripted")) < 0.05);
}

#[test]
fn compressed_files_are_compared_as_bytes_with_a_note() {
    let scratch = Scratch::new();
    scratch.write("a", "The ferry leaves at nine.").write("b", "The ferry leaves at ten.").ok("gzip -k a b");
    scratch.ok("ncd a.gz b.gz").says(&["a.gz is compressed", "--text"]);
    let (plain, unpacked) = (scratch.ok("ncd --value a b"), scratch.ok("ncd --value --text a.gz b.gz"));
    assert_eq!((plain.stdout, plain.stderr + &unpacked.stderr), (unpacked.stdout, String::new()));
}
