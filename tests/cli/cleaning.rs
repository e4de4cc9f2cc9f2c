//! What `dedup` does besides dropping near-duplicates from one stream, against brute force.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::align::lines;
use crate::brute;
use crate::prose::number;
use crate::support::Scratch;

fn ids(documents: &[Value]) -> Vec<usize> {
    documents.iter().map(|document| number(&document["id"])).collect()
}

/// Documents with ids from 1, among them identical ones without any n-gram.
fn corpus(random: &mut Rng) -> Vec<Value> {
    let mut texts = brute::random_texts(random, 50);
    texts.extend(["of the", "😀", "of the", "", "😀", ""].map(String::from));
    random.shuffle(&mut texts);
    let votes = |random: &mut Rng| if random.u8(..5) == 0 { Value::Null } else { json!(random.i8(-3..3)) };
    texts.iter().zip(1..).map(|(text, id)| json!({"id": id, "text": text, "votes": votes(random)})).collect()
}

/// The ids that stay, in rising order, when the documents get their turns in `order`.
fn kept_by_brute_force(scratch: &Scratch, documents: &[Value], order: &[usize], threshold: f64) -> Vec<usize> {
    let (sets, mut kept) = (brute::sets(scratch, "-l none -n 5 docs"), Vec::<usize>::new());
    for &at in order {
        let is_same = |&other: &usize| documents[at]["text"] != "" && documents[other]["text"] == documents[at]["text"];
        if !kept.iter().any(is_same)
            && brute::pairs(&sets[at], kept.iter().map(|&at| &sets[at]), "jaccard", threshold).is_empty()
        {
            kept.push(at);
        }
    }
    kept.sort_unstable();
    kept.into_iter().map(|at| at + 1).collect()
}

#[test]
fn keep_state_and_sweep_equal_brute_force() {
    let mut random = Rng::with_seed(1);
    for threshold in [0.3, 0.55, 0.9] {
        let (documents, scratch) = (corpus(&mut random), Scratch::new());
        let in_order: Vec<_> = (0..documents.len()).collect();
        scratch.write("docs", lines(&documents));
        for (rule, sign) in [("max", -1), ("min", 1)] {
            let mut order = in_order.clone();
            order.sort_by_key(|&at| documents[at]["votes"].as_i64().map_or(i64::MAX, |votes| sign * votes));
            let found = scratch.records(&format!("dedup -m {threshold} --keep {rule}:votes docs"));
            assert_eq!(ids(&found), kept_by_brute_force(&scratch, &documents, &order, threshold), "{rule}");
        }
        let day = |part: &[Value]| {
            scratch.write("day", lines(part)).records(&format!("dedup -m {threshold} --state seen --dropped why day"))
        };
        let by_days: Vec<_> = documents.chunks(15).flat_map(day).collect();
        assert_eq!(ids(&by_days), kept_by_brute_force(&scratch, &documents, &in_order, threshold));
        assert_eq!(scratch.records("index-info --docs seen"), by_days);

        let steps = scratch.records(&format!("dedup -m {threshold} --sweep docs"));
        assert_eq!(steps.last().unwrap()["threshold"], 1.0);
        for step in steps {
            let kept = kept_by_brute_force(&scratch, &documents, &in_order, step["threshold"].as_f64().unwrap()).len();
            assert_eq!([number(&step["kept"]), number(&step["dropped"])], [kept, documents.len() - kept]);
        }
    }
}

#[test]
fn exact_and_key_look_at_nothing_else() {
    let record = |(id, (text, url, date))| json!({"id": id, "text": text, "url": url, "date": date});
    let rows = [
        ("Red fox", json!("a"), "3 March 2024"),
        ("red fox", json!("a"), "2025"),
        ("Red fox", Value::Null, "2024-01-01"),
        ("hen", Value::Null, ""),
    ];
    let scratch = Scratch::new();
    scratch.write("docs", lines(&(1..).zip(rows).map(record).collect::<Vec<_>>()));
    for (flags, kept) in [
        ("--exact", [1, 2, 4]),
        ("--key url", [1, 3, 4]),
        ("--exact --keep min:date", [2, 3, 4]),
        ("--key url --keep max:date", [2, 3, 4]),
    ] {
        assert_eq!(ids(&scratch.records(&format!("dedup {flags} docs"))), kept, "{flags}");
    }
    assert_eq!(
        ids(&scratch.records("head -n 1 docs | dedup --exact --state seen; dedup --exact --state seen docs")),
        [1, 2, 4]
    );
    scratch.ok("dedup --key typo docs").says(&["no record has that field"]);
    assert_eq!(scratch.write_texts("flood", &["one two three four"; 9]).records("dedup --max-df 3 flood").len(), 1);
}

/// What is left of each text, by the words of the contract.
fn cut_by_brute_force(texts: &[String], length: usize, whole_lines: bool) -> Vec<String> {
    let (mut seen, mut left) = (HashSet::new(), Vec::new());
    for text in texts {
        let words: Vec<_> = text.split([' ', '\n', ',']).filter(|word| !word.is_empty()).collect();
        let start = |word: usize| words[word].as_ptr().addr() - text.as_ptr().addr();
        let mut goes = vec![false; words.len()];
        for (at, run) in words.windows(length).enumerate() {
            if !seen.insert(run.join(" ").to_lowercase()) {
                goes[at..at + length].fill(true);
            }
        }
        let stays = |&(at, _): &(usize, char)| match (0..words.len()).rfind(|&word| start(word) <= at) {
            Some(word) if goes[word] => at >= start(word) + words[word].len() && goes.get(word + 1) != Some(&true),
            _ => true,
        };
        let line_stays = |line: &&str| {
            let from = line.as_ptr().addr() - text.as_ptr().addr();
            let own: Vec<_> =
                (0..words.len()).filter(|&word| (from..from + line.len()).contains(&start(word))).collect();
            own.is_empty() || own.iter().any(|&word| !goes[word])
        };
        if words.is_empty() || goes.contains(&false) {
            left.push(match whole_lines {
                true => text.split_inclusive('\n').filter(line_stays).collect(),
                false => text.char_indices().filter(stays).map(|char| char.1).collect(),
            });
        }
    }
    left
}

#[test]
fn spans_equal_brute_force() {
    let mut random = Rng::with_seed(2);
    for (length, flags) in [(1, ""), (3, "--whole-lines"), (4, "--dropped why --with-docs"), (7, "--memory 1M -j 3")] {
        let word = |random: &mut Rng| {
            ["a", "A", "bé", "ж"][random.usize(..4)].to_owned() + [" ", " ", ", ", "\n", "\n\n"][random.usize(..5)]
        };
        let texts: Vec<String> =
            (0..80).map(|_| (0..random.usize(..25)).map(|_| word(&mut random)).collect()).collect();
        let scratch = Scratch::new();
        let found = scratch.write_texts("docs", &texts).records(&format!("dedup --spans {length} {flags} docs"));
        let found: Vec<_> = found.iter().map(|document| document["text"].as_str().unwrap()).collect();
        assert_eq!(found, cut_by_brute_force(&texts, length, flags == "--whole-lines"), "{length}");
        if flags.contains("why") {
            let pairs = scratch.records("cat why");
            for (pair, passage) in
                pairs.iter().flat_map(|pair| pair["passages"].as_array().unwrap().iter().map(move |one| (pair, one)))
            {
                let [(ours, here), (theirs, there)] = ["query", "match"].map(|side| {
                    let [start, end] = ["start", "end"].map(|edge| number(&passage[format!("{side}_{edge}")]));
                    let text = texts[number(&pair[side]) - 1]
                        .chars()
                        .take(end)
                        .skip(start)
                        .filter(|char| char.is_alphabetic());
                    (text.collect::<String>().to_lowercase(), (number(&pair[side]), start))
                });
                assert!(ours == theirs && there < here, "{pair}");
            }
            assert!(pairs.len() > 50);
        }
    }
}

#[test]
fn a_cut_leaves_every_other_byte_and_no_run_crosses_parts() {
    let first = r#"{"m":[{"c":"one two three"}]}"#;
    let second = r#"{ "n":1.50, "m":[{"c":"\u0041 one"},{"c":" "},{"c":"two three, one two three, end"}] }"#;
    let output = Scratch::new()
        .write("docs", format!("{first}\n{second}\n"))
        .ok("dedup --spans 3 --text-field 'm[].c' docs")
        .stdout;
    assert_eq!(
        output,
        format!("{first}\n{}\n", r#"{ "n":1.50, "m":[{"c":"\u0041 one"},{"c":" "},{"c":"two three, , end"}] }"#)
    );
}

#[test]
fn whole_sentences_go_or_stay_and_min_words_counts_what_is_left() {
    let first = "Sen. Hale spoke at the pier on Monday. The ferry sails at dawn from the north pier. Tickets are free.";
    let texts = [
        first,
        "Mr. Ito said that Hale spoke at the pier on Monday. The ferry sails at dawn from the north pier.\n\nNew text.",
        "\"The ferry sails at dawn\nfrom the north pier.\" Tickets are dear.",
        "A short note. The ferry sails at dawn from the north pier.",
    ];
    let scratch = Scratch::new();
    let left = |flags: &str| -> Vec<Value> {
        let line = format!("dedup --spans 6 --whole-sentences {flags} docs");
        scratch.write_texts("docs", &texts).records(&line).iter().map(|record| record["text"].clone()).collect()
    };
    let expected = [
        first,
        "Mr. Ito said that Hale spoke at the pier on Monday.\n\nNew text.",
        "Tickets are dear.",
        "A short note.",
    ];
    assert_eq!(left(""), expected);
    assert_eq!(left("--min-words 4"), expected[..2]);
}

#[test]
fn the_default_keeps_a_negation_and_another_operator() {
    let texts = [
        "It is safe.",
        "It is not safe.",
        "What is 12 + 7?",
        "What is 12 - 7?",
        "what is 12+7",
        "A well-known fact",
        "A well known fact",
    ];
    let scratch = Scratch::new();
    let kept = |flags| scratch.write_texts("docs", &texts).records(&format!("dedup {flags} --annotate docs"));
    let clusters = |flags| kept(flags).iter().map(|record| number(&record["cluster"])).collect::<Vec<_>>();
    assert_eq!(clusters(""), [1, 2, 3, 4, 3, 6, 6]);
    assert_eq!(clusters("--no-operators"), [1, 2, 3, 3, 3, 6, 6]);
    scratch.fails("dedup -m 0.5 -m 0.9 docs", 2, &["cannot be used multiple times"]);
}

#[test]
fn a_key_may_be_compound_and_needs_no_text() {
    let rows = [("a", json!(1)), ("a", json!(2)), ("a", json!(1)), ("b", Value::Null), ("b", Value::Null)];
    let records: Vec<_> =
        (1..).zip(rows).map(|(id, (url, day))| json!({"id": id, "url": url, "at": [{"day": day}]})).collect();
    let scratch = Scratch::new();
    let run = scratch.write("docs", lines(&records)).ok("dedup -q --key url --key 'at[0].day' docs -o kept");
    assert_eq!((ids(&scratch.records("cat kept")), &*run.stderr), (vec![1, 2, 4, 5], ""));
    #[cfg(feature = "sources")]
    assert_eq!(scratch.write("t.csv", "url,day\na,1\na,1\nb,1\n").records("dedup --key url --key day t.csv").len(), 2);
}

#[cfg(feature = "sources")]
fn with_shards() -> Scratch {
    let (scratch, documents) = (Scratch::new(), corpus(&mut Rng::with_seed(3)));
    scratch
        .write("docs", lines(&documents))
        .write("in/empty.jsonl", "")
        .write("in/sub/last.csv", "id,text\n99,The only row of its kind.\n");
    for (part, name) in documents.chunks(14).zip(["a.jsonl.gz", "b.parquet", "c.jsonl.zst", "sub/d.jsonl"]) {
        scratch.write("part", lines(part)).ok(&format!("ingest part -o in/{name}"));
    }
    scratch
}

#[test]
#[cfg(feature = "sources")]
fn shards_come_back_under_their_names_with_what_one_run_keeps() {
    let scratch = with_shards();
    for (flags, out) in [("-m 0.4", "one"), ("--spans 4", "two"), ("--annotate", "three")] {
        scratch.ok(&format!("dedup {flags} --out-dir {out} in")).says(&["sub/last.csv.jsonl"]);
        let names = scratch.ok(&format!("cd {out}; find . -type f | sort | xargs")).stdout;
        assert_eq!(names, "./a.jsonl.gz ./b.parquet ./c.jsonl.zst ./empty.jsonl ./sub/d.jsonl ./sub/last.csv.jsonl\n");
        let texts = |line: &str| {
            scratch
                .records(line)
                .iter()
                .map(|one| [one["id"].clone(), one["text"].clone(), one["cluster"].clone()])
                .collect::<Vec<_>>()
        };
        let found = texts(&format!("ingest {out}"));
        assert_eq!(found[..found.len() - 1], texts(&format!("dedup {flags} docs")), "{flags}");
        let heads = ["a.jsonl.gz", "b.parquet", "c.jsonl.zst"].map(|name| scratch.read(&format!("{out}/{name}"))[0]);
        assert_eq!(heads, [0x1f, b'P', 0x28]);
    }
    scratch.fails("dedup --out-dir one in", 2, &["holds files"]);
    scratch.fails("dedup --out-dir four in in/sub/../a.jsonl.gz", 2, &["a.jsonl.gz"]);
}

#[test]
#[cfg(feature = "sources")]
fn a_bad_shard_or_a_full_disk_leaves_no_folder_and_the_old_state() {
    let scratch = with_shards();
    scratch.write_texts("old", &["An earlier day's text."]).ok("dedup --state seen old");
    let state = scratch.read("seen");
    scratch.fails("dedup --state seen --out-dir out --dropped /dev/full in", 1, &["/dev/full"]);
    scratch.write("in/z.jsonl", "{\"text\":").fails("dedup --state seen --out-dir out in", 1, &["z.jsonl:1"]);
    assert_eq!((scratch.read("seen"), scratch.ok("ls -A | xargs").stdout), (state, "docs in old part seen\n".into()));
}
