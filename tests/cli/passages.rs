use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::align::lines;
use crate::prose::{misread, number, prose};
use crate::support::Scratch;

fn ids(pairs: &[Value]) -> Vec<String> {
    pairs.iter().map(|pair| format!("{} {}", pair["query"], pair["match"]).replace('"', "")).collect()
}

fn excerpts(pair: &Value) -> Vec<&str> {
    pair["passages"].as_array().unwrap().iter().map(|passage| passage["query_text"].as_str().unwrap()).collect()
}

/// Texts of few different words, with pieces of each other in them. Each word is two characters and a space.
pub fn tangled(random: &mut Rng, count: usize) -> Vec<Vec<&'static str>> {
    const WORDS: [&str; 12] = ["of", "ox", "to", "in", "é1", "42", "ax", "is", "go", "жи", "up", "yo"];
    let mut texts: Vec<Vec<&str>> = Vec::new();
    for _ in 0..count {
        let (mut text, different) = (Vec::new(), random.usize(1..=WORDS.len()));
        for _ in 0..random.usize(..8) {
            let source = texts.get(random.usize(..2 * count)).map_or(&[][..], Vec::as_slice);
            text.extend(source.iter().skip(random.usize(..=source.len())).take(random.usize(..40)));
            let own = if random.u8(..12) == 0 { 900 } else { 30 };
            text.extend((0..random.usize(..own)).map(|_| WORDS[random.usize(..different)]));
        }
        texts.push(text);
    }
    texts
}

#[test]
fn every_shared_run_lies_in_a_passage() {
    let (mut random, mut checked) = (Rng::with_seed(1), 0);
    for (run, flags) in
        [(15, "--self"), (5, "--self --memory 1M"), (9, "docs"), (20, "--self --ocr"), (40, "docs -l none")]
    {
        let (texts, scratch) = (tangled(&mut random, 14), Scratch::new());
        scratch.write_texts("docs", &texts.iter().map(|text| text.join(" ")).collect::<Vec<_>>());
        let pairs = scratch.records(&format!("passages --min-run {run} docs {flags}"));
        assert_eq!(pairs, scratch.records(&format!("passages -j 3 --min-run {run} docs {flags}")));
        for (ours, theirs) in (0..texts.len()).flat_map(|a| (0..texts.len()).map(move |b| (a, b))) {
            let is_self = flags.contains("--self");
            let (side, docs) =
                if is_self && ours > theirs { ("match", [theirs, ours]) } else { ("query", [ours, theirs]) };
            let mut found =
                pairs.iter().filter(|pair| [&pair["query"], &pair["match"]].map(|id| number(id) - 1) == docs);
            let mut covered = vec![is_self && ours == theirs; 3 * texts[ours].len()];
            for passage in found.next().iter().flat_map(|pair| pair["passages"].as_array().unwrap()) {
                let [start, end] = ["start", "end"].map(|edge| number(&passage[format!("{side}_{edge}")]));
                covered[start..end].iter_mut().for_each(|char| *char |= passage["kind"] != "summary");
            }
            assert!(found.next().is_none());
            let runs: HashSet<_> = texts[theirs].windows(run).collect();
            for (at, _) in texts[ours].windows(run).enumerate().filter(|(_, words)| runs.contains(words)) {
                assert!(
                    (at..at + run).all(|word| covered[3 * word] && covered[3 * word + 1]),
                    "{flags}: {ours} {theirs} {at}"
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 1000);
}

#[test]
fn a_small_edited_part_of_two_long_texts_is_found_from_documents_or_an_index() {
    let (mut random, scratch) = (Rng::with_seed(2), Scratch::new());
    let original = prose(&mut random, 61);
    let edited: Vec<_> =
        original.split(' ').enumerate().map(|(at, word)| if at % 7 == 3 { "changed" } else { word }).collect();
    let edited = edited.join(" ");
    let mut around = |text: &str| format!("{}. {text}. {}", prose(&mut random, 3000), prose(&mut random, 3000));
    scratch.write_texts("docs", &[around("other"), around(&original)]).write_texts("new", &[around(&edited)]);
    let pairs = scratch.records("passages --excerpts docs new");
    assert_eq!((ids(&pairs), excerpts(&pairs[0])), (vec!["1 2".into()], vec![&*format!("{edited}.")]));
    assert_eq!((&pairs[0]["passages"][0]["kind"], &pairs[0]["score"]), (&json!("edited"), &pairs[0]["query_coverage"]));
    assert_eq!(scratch.records("index-build docs -o idx && passages --excerpts idx < new"), pairs);
    assert_eq!(scratch.records("passages --with-docs docs new | align")[0]["query_coverage"], pairs[0]["score"]);
    for (flag, cause) in
        [("--min-score 0.95", "but --min-score left"), ("-m 0.5", "but -m left"), ("--min-run 70", "--ocr")]
    {
        assert_eq!(scratch.ok(&format!("passages {flag} docs new")).says(&[cause]).stdout, "");
    }
    scratch.fails("index-build --no-docs docs -o bare && passages bare new", 1, &["bare"]);
}

#[test]
fn totals_count_each_character_once() {
    let (mut random, scratch) = (Rng::with_seed(3), Scratch::new());
    let [a, b, c, own] = [15; 4].map(|words| prose(&mut random, words));
    let essay = format!("{a} {own} {b} x {c}");
    let mut around = |text: &str| format!("{} {text} {}", prose(&mut random, 40), prose(&mut random, 40));
    scratch.write_texts("sources", &[around(&a), around(&a) + " " + &around(&b), around(&c)]);
    scratch.write_texts("essays", &[&*essay, "Nothing like it."]);
    let share = |parts: &[&String]| parts.iter().map(|part| part.len()).sum::<usize>() as f64 / essay.len() as f64;
    let totals = scratch.records("passages --totals sources essays");
    let sources = json!([{"match": 2, "coverage": share(&[&a, &b])}, {"match": 3, "coverage": share(&[&c])}]);
    let total = |query: usize, all: f64, sources: Value| json!({"query": query, "coverage": all, "verbatim": all, "edited": 0.0, "reworded": 0.0, "ignored": 0.0, "sources": sources});
    let expected = [total(1, share(&[&a, &b, &c]), sources), total(2, 0.0, json!([]))];
    assert_eq!(totals, scratch.write("expected", lines(&expected)).records("cat expected"));
    assert_eq!(scratch.records("passages --totals --self sources").len(), 3);
    let table = scratch.ok("passages --totals --format csv sources essays").stdout;
    assert!(
        table.starts_with("query,coverage,match,source_coverage,verbatim,edited,reworded,ignored\n1,")
            && table.ends_with("\n2,0.0,,,0.0,0.0,0.0,0.0\n"),
        "{table}"
    );
}

#[test]
fn ignored_widespread_and_quoted_text_counts_nowhere() {
    let (mut random, scratch) = (Rng::with_seed(4), Scratch::new());
    let [footer, copied] = [30; 2].map(|words| prose(&mut random, words));
    let mut texts: Vec<_> = (0..200).map(|_| format!("{}\n{footer}", prose(&mut random, 5))).collect();
    texts.extend([format!("{copied}\n{footer}"), format!("This is what he wrote: “{copied}”\n{footer}")]);
    scratch.write_texts("docs", &texts).write_texts("footer", &[footer]);
    scratch.ok("passages docs footer").says(&["202 documents share the run at word 1 of document 1", "--max-df"]);
    for flag in ["--max-df 5", "--max-df 0.5", "--ignore footer"] {
        let pairs = scratch.records(&format!("passages --self --excerpts {flag} docs"));
        assert_eq!(
            (ids(&pairs), excerpts(&pairs[0]), &pairs[0]["score"]),
            (vec!["201 202".into()], vec![&*copied], &json!(1.0))
        );
        assert_eq!(ids(&scratch.records(&format!("passages --self --skip-quoted {flag} docs"))), ["201 202"]);
    }
    let report = scratch.ok("passages --self --max-df 5 --with-docs docs | render-diff --format text").stdout;
    assert!(report.contains("100%"), "{report}");
}

#[test]
fn a_table_has_a_row_for_each_passage() {
    let (mut random, scratch) = (Rng::with_seed(5), Scratch::new());
    let [a, b, other] = [20, 20, 50].map(|words| prose(&mut random, words));
    let documents = [
        json!({"id": "x", "by": "=1+1", "text": format!("{a} {other} {b}")}),
        json!({"id": "y", "text": format!("{b} {a}")}),
    ];
    let table = scratch.write("docs", lines(&documents)).ok("passages --self --fields by --format csv docs").stdout;
    let header = "query,match,score,kind,query_text,match_text,query_start,query_end,match_start,match_end,\
                  rarity,query_line,match_line,query_page,match_page,query_by,match_by,query_coverage,match_coverage";
    let first = format!("x,y,1.0,verbatim,{a},{a},0,{},{},{},", a.len(), b.len() + 1, a.len() + b.len() + 1);
    let rows: Vec<_> = table.lines().collect();
    assert!(rows.len() == 3 && rows[0] == header, "{table}");
    let (rarity, rest) = rows[1].strip_prefix(&first).and_then(|rest| rest.split_once(',')).expect(&table);
    assert!(rarity.parse::<f64>().unwrap() > 0.0 && rest.starts_with("1,1,,,'=1+1,,"), "{table}");
    assert_eq!(scratch.ok("passages --self --fields by --format csv --min-run 99 docs").stdout.trim(), header);
    assert_eq!(ids(&scratch.records("passages --self -m 0.9 docs")), ["y x"]);
    assert_eq!(ids(&scratch.records("passages --self -k 1 docs")), ["x y", "y x"]);
    assert_eq!(ids(&scratch.records("passages --skip-same-id docs docs")), ["x y", "y x"]);
    scratch.fails("passages --self --fields coverage docs", 2, &["query_coverage"]);
}

#[test]
fn both_searches_filter_by_dates_and_copy_fields() {
    let (text, scratch) = (prose(&mut Rng::with_seed(6), 30), Scratch::new());
    let dates =
        [("c", json!("March 9, 2024")), ("a", json!("2024-03-01")), ("b", json!(1_709_380_800)), ("d", json!("soon"))];
    scratch.write("docs", lines(&dates.map(|(id, date)| json!({"id": id, "at": {"date": date}, "text": text}))));
    scratch.write("doubtful", lines(&[json!({"at": {"date": "03/04/2024"}, "text": text})]));
    for search in ["passages", "query --measure jaccard"] {
        let line = |rest: &str| format!("{search} --earlier at.date {rest}");
        assert_eq!(ids(&scratch.records(&line("--self docs"))), ["c a", "c b", "b a"]);
        scratch.ok(&line("--self docs")).says(&["1 document had no readable date"]);
        let [pair] = &scratch.records(&line("--within 36h --fields at.date,id --self docs"))[..] else { panic!() };
        assert_eq!(
            [&pair["query_at.date"], &pair["match_at.date"], &pair["match_id"]],
            [&json!(1_709_380_800), &json!("2024-03-01"), &json!("a")]
        );
        assert_eq!(scratch.records(&line("--within 35h --self docs")).len(), 0);
        scratch.fails(&line("docs doubtful"), 2, &["03/04/2024", "--date-format"]);
        assert_eq!(ids(&scratch.records(&line("--date-format %m/%d/%Y docs doubtful"))), ["1 a", "1 b"]);
        scratch.ok(&format!("{search} --self --fields typo docs")).says(&["--fields typo copied nothing"]);
    }
}

#[test]
fn misread_text_is_found_by_its_letters() {
    let (mut random, scratch) = (Rng::with_seed(7), Scratch::new());
    let passages: Vec<_> = (0..10).map(|_| prose(&mut random, 70)).collect();
    let page = |at: usize| {
        let text = [prose(&mut random, 70), passages[at / 2].clone(), prose(&mut random, 70)].join(" ");
        misread(&mut random, &text)
    };
    let pairs =
        scratch.write_texts("docs", &(0..20).map(page).collect::<Vec<_>>()).records("passages --self --ocr docs");
    assert_eq!(ids(&pairs), (1..=10).map(|at| format!("{} {}", 2 * at - 1, 2 * at)).collect::<Vec<_>>());
    let again = scratch.records("passages --self --ocr --with-docs docs | align --ocr");
    assert!(pairs.iter().chain(&again).all(|pair| (0.28..0.38).contains(&pair["query_coverage"].as_f64().unwrap())));
}

#[test]
fn scripts_without_spaces_need_no_flags() {
    let (copied, scratch) = ("港口将于五月重新开放并且新的渡轮每天往返六次。", Scratch::new());
    scratch.write_texts("docs", &[format!("市长昨天表示。{copied}居民很高兴"), format!("据报道。{copied}天气转晴")]);
    assert_eq!(excerpts(&scratch.records("passages --self --excerpts docs")[0]), [copied]);
}
