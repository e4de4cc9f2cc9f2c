//! Folders that are datasets: which of their files are data, and what their folders' names give.

use serde_json::json;

use crate::support::Scratch;

const ROW: &str = "{ \"text\": \"red fox\" }\n";

#[test]
fn only_data_files_are_read_and_written() {
    let scratch = Scratch::new();
    for name in
        ["README.md", "LICENSE", "_metadata", "_temporary/0/a.jsonl", "blobs/9f", "snapshots/1/dataset_info.json"]
    {
        scratch.write(&format!("in/{name}"), ROW);
    }
    let run =
        scratch.write("in/snapshots/1/a.jsonl", ROW).ok("dedup --out-dir out in; find out -type f; cat out/*/*/*");
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    assert_eq!(run.says(&["read 1 = kept 1"]).stdout, format!("out/snapshots/1/a.jsonl\n{ROW}"));
}

#[test]
fn data_that_cannot_be_read_fails_the_run() {
    for (name, cause) in [
        ("b.jsonl.lz4", "packing"),
        ("train-00001.tar", "packing"),
        ("b.orc", "cannot be read"),
        ("b.arrow", "damaged Arrow"),
        ("b.jsonl.xz", "xz data"),
    ] {
        let scratch = Scratch::new();
        scratch
            .write("in/a.jsonl", ROW)
            .write(&format!("in/{name}"), if name.ends_with("xz") { &b"\xfd7zXZ\0"[..] } else { b"\x04\0" });
        scratch.fails("dedup --out-dir out in", 1, &[name, cause]);
        scratch.fails("decontaminate --evals in in/a.jsonl", 1, &[name, cause]);
        assert!(name.ends_with("xz") || scratch.records("dedup --skip-bad in").len() == 1);
    }
    let scratch = Scratch::new();
    scratch.write("table/a.jsonl", ROW).write("table/_delta_log/0.json", "{}").fails(
        "dedup table",
        1,
        &["Delta table"],
    );
}

#[test]
fn hive_s_folders_give_fields_and_shards_keep_their_bytes() {
    let scratch = Scratch::new();
    scratch.write("in/day=1/lang=en/a.jsonl", ROW).write("in/day=2/lang=a%2Fb/a.jsonl", ROW);
    scratch.write("own", "{\"text\":\"hen\",\"lang\":\"de\"}").ok("mkdir in/day=3; dedup own -o in/day=3/a.parquet");
    let kept = scratch.records("dedup --keep max:day in");
    assert_eq!(kept[0], json!({"day": "2", "lang": "a/b", "text": "red fox"}));
    assert_eq!([&kept[1]["day"], &kept[1]["lang"]], ["3", "de"]);
    scratch.ok("dedup --keep max:day --out-dir out in");
    assert_eq!(
        [scratch.read("out/day=1/lang=en/a.jsonl"), scratch.read("out/day=2/lang=a%2Fb/a.jsonl")],
        [b"", ROW.as_bytes()]
    );
}

#[test]
fn a_shard_of_several_compressed_blocks_is_whole_and_the_same_on_any_number_of_threads() {
    let scratch = Scratch::new();
    let padding = " ".repeat(50_000);
    scratch.write(
        "docs",
        (0..100).map(|id| format!("{{\"text\":\"{id}\",\"padding\":\"{padding}\"}}\n")).collect::<String>(),
    );
    scratch.ok("mkdir in; gzip -1 < docs > in/a.jsonl.gz; head -1 docs | gzip > in/b.jsonl.gz");
    scratch.ok("dedup -j 1 --out-dir one in; dedup -j 4 --out-dir four in; diff -r one four");
    scratch.ok("gzip -cd four/a.jsonl.gz four/b.jsonl.gz | cmp - docs");
}
