//! `query`.

use serde_json::{Value, json};

use crate::brute::{self, MEASURES, Set};
use crate::support::Scratch;

fn ids(pairs: &[Value]) -> Value {
    pairs.iter().map(|pair| json!([pair["query"], pair["match"]])).collect()
}

fn numbered(texts: &[String], first: usize) -> String {
    texts.iter().zip(first..).map(|(text, id)| format!("{}\n", json!({"id": id, "text": text}))).collect()
}

#[test]
fn every_route_equals_brute_force() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let mut pairs_seen = 0;
    for round in 0..48 {
        let texts = brute::random_texts(&mut random, 100);
        let split = random.usize(1..79);
        scratch.write("a", numbered(&texts[..split], 0)).write("b", numbered(&texts[split..80], split));
        scratch.write("new", numbered(&texts[80..98], 80)).write("footer", numbered(&texts[98..], 0));
        let recipe = format!("-l none {}", random.choice(["-n 1", "-n 2", "-n 3", "-n 7 --chars"]).unwrap());
        let (measure, threshold) = (MEASURES[round % 4], brute::random_threshold(&mut random));
        let (best, min_shared) = (random.bool().then(|| random.usize(1..4)), random.u64(..4));
        let mut flags =
            format!("-j {} --measure {measure} -m {threshold} --min-shared {min_shared}", [1, 4][round / 4 % 2]);
        flags += &best.map_or(String::new(), |best| format!(" -k {best}"));

        let indexed = brute::sets(&scratch, &format!("{recipe} a b"));
        let mut removed = std::collections::HashSet::new();
        if random.u8(..3) == 0 {
            flags += " --ignore footer";
            removed.extend(brute::sets(&scratch, &format!("{recipe} footer")).into_iter().flat_map(|set| set.ngrams));
        }
        if random.u8(..3) == 0 {
            let most = random.choice([0.1, 0.35, 1.0, 6.0]).unwrap();
            flags += &format!(" --max-df {most}");
            removed.extend(brute::widespread(&indexed, most));
        }
        let indexed = brute::without(&indexed, &removed);
        let queries = brute::without(&brute::sets(&scratch, &format!("{recipe} new")), &removed);
        let expect = |query: &Set, others: &mut dyn Iterator<Item = &Set>| {
            let pairs = brute::pairs(query, others, measure, threshold).into_iter();
            pairs.filter(|pair| pair["shared"].as_u64() >= Some(min_shared)).take(best.unwrap_or(usize::MAX))
        };
        let once = best.is_none() && ["jaccard", "cosine"].contains(&measure);
        let streamed: Vec<_> = queries.iter().flat_map(|query| expect(query, &mut indexed.iter())).collect();
        let others = |at: usize| indexed[..if once { 0 } else { at }].iter().chain(&indexed[at + 1..]);
        let joined: Vec<_> = (0..indexed.len()).flat_map(|at| expect(&indexed[at], &mut others(at))).collect();
        pairs_seen += streamed.len().min(joined.len());

        scratch.ok(&format!(
            "normalise -l none a b | ngrams {recipe} | index-build > all.idx &&
             index-build {recipe} a > a.idx && index-build {recipe} --no-docs b > b.idx"
        ));
        for (line, expected) in [
            (format!("query {flags} all.idx new"), &streamed),
            (format!("ngrams {recipe} new | query {flags} a.idx --also b.idx"), &streamed),
            (format!("cat a b | query {flags} {recipe} - new"), &streamed),
            (format!("cat a b | query {flags} {recipe} --self -"), &joined),
            (format!("cat all.idx | query {flags} --self -"), &joined),
            (format!("query {flags} --self a --also b.idx"), &joined),
        ] {
            assert!(scratch.records(&line) == *expected, "round {round}: {line}");
        }
    }
    assert!(pairs_seen > 1000);
}

#[test]
fn little_memory_gives_the_same_pairs() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(2);
    let mut text = |_| (0..60).map(|_| format!("w{} ", random.u32(..20_000))).collect::<String>();
    let texts: Vec<_> = (0..700).map(&mut text).collect();
    scratch.write_texts("docs", &[&texts[..], &texts[..], &texts[..]].concat());
    for command in ["query --self", "query --self -k 1 --with-docs", "dedup --annotate"] {
        let ample = scratch.ok(&format!("{command} -l none docs")).stdout;
        assert!(ample.lines().count() >= 2100);
        assert!(scratch.ok(&format!("{command} -l none --memory 1M --temp-dir . -j 3 docs")).stdout == ample);
    }
    assert_eq!(scratch.ok("ls -A").stdout, "docs\n");
}

#[test]
fn short_texts_match_and_empty_ones_do_not() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &["red fox", "blue hen", "red fox", "", "!!!"]);
    assert_eq!(ids(&scratch.records("query --self -m 0 docs")), json!([[1, 3], [3, 1]]));
}

#[test]
fn scripts_and_numbers_compare_as_readers_see_them() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &["他说今天北京下大雨了", "दिन", "caf\u{e9}", "4|17|900"]);
    scratch.write_texts("new", &["今天北京下大雨", "दान", "cafe\u{301}", "5|23|100"]);
    for n in [1, 3] {
        let pairs = scratch.records(&format!("query -m 0 -n {n} docs new"));
        assert_eq!(ids(&pairs), json!([[1, 1], [3, 3]]));
        assert!(pairs.iter().all(|pair| pair["score"] == 1.0));
    }
}

#[test]
fn a_score_that_equals_the_threshold_meets_it() {
    let scratch = Scratch::new();
    let set = |range: std::ops::Range<u32>| json!({"ngrams": range.collect::<Vec<_>>()}).to_string();
    scratch.write("seven", set(0..7)).write("hundred", set(0..100)).write("five", set(5..10));
    assert_eq!(
        scratch.ok("query -m 0.07 seven hundred; query seven five; query -m 0.41 seven five").stdout,
        "{\"query\":1,\"match\":1,\"score\":0.07,\"shared\":7,\"query_ngrams\":100,\"match_ngrams\":7}\n\
         {\"query\":1,\"match\":1,\"score\":0.4,\"shared\":2,\"query_ngrams\":5,\"match_ngrams\":7}\n"
    );
}

#[test]
fn pairs_carry_the_originals_and_each_side_s_field_names() {
    let scratch = Scratch::new();
    let original = r#"{"key":9007199254740993,"doc":{"body":"red fox"},"tokens":3,"ngrams":[1.0],"n":1e400}"#;
    scratch.write("docs", original).write("new", r#"{"id":"q","text":"Red fox!"}"#);
    scratch.ok("normalise --id-field key --text-field doc.body docs | ngrams | index-build -o piped.idx");
    scratch.ok("index-build --id-field key --text-field doc.body docs | cmp - piped.idx");
    let expected = format!(
        r#"{{"query":"q","match":9007199254740993,"score":1.0,"shared":1,"query_ngrams":1,"match_ngrams":1,"query_doc":{{"id":"q","text":"Red fox!"}},"match_doc":{original},"_retold":{{"recipe":"v2 en n=3","measure":"containment","threshold":0.4,"query_fields":{{"id":"id","text":"text"}},"match_fields":{{"id":"key","text":"doc.body"}}}}}}"#
    );
    for line in ["query --with-docs piped.idx new", "ngrams new | query --with-docs piped.idx"] {
        assert_eq!(scratch.ok(line).stdout.trim_end(), expected);
    }
}

#[test]
fn recipes_must_agree() {
    let scratch = Scratch::with_sample();
    scratch.write("stop", "the\nferry\n").write("tags", r#"{"ngrams":["a"]}"#);
    scratch.ok("index-build -n 3 -o docs.idx docs.jsonl && index-build -n 4 -o four.idx new.jsonl");
    for line in [
        "ngrams -n 4 new.jsonl | query docs.idx",
        "ngrams -n 4 new.jsonl | query --skip-bad docs.idx",
        "query -n 4 docs.idx new.jsonl",
        "query --self docs.idx --also four.idx",
        "dedup --against docs.idx -n 4 new.jsonl",
        "index-build docs.idx four.idx",
    ] {
        scratch.fails(line, 1, &["v2 en n=3", "v2 en n=4"]);
    }
    scratch.fails("normalise -l ru new.jsonl | query docs.idx", 1, &["v2 en n=3", "v2 ru"]);
    scratch.fails("query docs.idx tags", 1, &["v1 features"]);
    scratch.fails("query tags new.jsonl", 1, &["v1 features"]);

    scratch.ok("index-build --stopwords stop -o own.idx docs.jsonl");
    scratch.fails("query own.idx new.jsonl", 1, &["--stopwords"]);
    let piped = scratch.records("ngrams --stopwords stop new.jsonl | query own.idx");
    assert!(!piped.is_empty() && piped == scratch.records("query --stopwords stop own.idx new.jsonl"));
}

#[test]
fn skipped_pairs_make_room_among_the_best() {
    let scratch = Scratch::new();
    let doc =
        |id: Value, publisher: Value| format!("{}\n", json!({"id": id, "meta": {"by": publisher}, "text": "red fox"}));
    scratch.write("docs", doc(json!(1), json!("a")) + &doc(json!(2), json!("a")) + &doc(json!(3), Value::Null));
    scratch.write("new", doc(json!("1"), json!("a")));
    assert_eq!(ids(&scratch.records("query -k 1 docs new")), json!([["1", 1]]));
    assert_eq!(ids(&scratch.records("query -k 1 --skip-same-id docs new")), json!([["1", 2]]));
    assert_eq!(ids(&scratch.records("query -k 1 --different meta.by docs new")), json!([["1", 3]]));
    assert_eq!(ids(&scratch.records("query -k 1 --different meta.by --self docs")), json!([[1, 3], [2, 3], [3, 1]]));
    scratch.ok("query --different absent --self docs").says(&["absent"]);
    for flag in ["--with-docs", "--different meta.by"] {
        scratch.fails(&format!("index-build --no-docs docs | query --self - {flag}"), 1, &["--no-docs"]);
    }
}

#[test]
fn tables_have_a_header_and_no_formulas() {
    let scratch = Scratch::new();
    scratch.write(
        "docs",
        "{\"id\":\"=1+1\",\"text\":\"a fox\"}\n{\"id\":-2,\"text\":\"fox\"}\n{\"id\":\"x,\\\"y\",\"text\":\"fox\"}",
    );
    let header = "query,match,score,shared,query_ngrams,match_ngrams\n";
    assert_eq!(
        scratch.ok("query --self --measure jaccard --with-docs --format csv docs").stdout,
        format!("{header}'=1+1,-2,1.0,1,1,1\n'=1+1,\"x,\"\"y\",1.0,1,1,1\n-2,\"x,\"\"y\",1.0,1,1,1\n")
    );
    assert_eq!(scratch.ok("query --format tsv docs /dev/null").stdout, header.replace(',', "\t"));
}

#[test]
fn boilerplate_is_pointed_out_first_and_counts_on_neither_side() {
    let scratch = Scratch::new();
    let prompt = "explain tides oceans moon sun height month words";
    let essays: Vec<_> = (0..30).map(|at| format!("{prompt} own{} view{} here{}", at / 29, at % 29, at % 29)).collect();
    let essays = [&essays[..], &essays[3..4]].concat();
    scratch.write_texts("essays", &essays).write_texts("prompt", &[format!("{prompt} own0")]);
    for line in ["query --self essays 2>&1", "query essays essays 2>&1"] {
        let output = scratch.ok(line).stdout;
        assert!(output.lines().next().unwrap().contains("--ignore"));
        assert_eq!(output.matches("--max-df").count(), 1);
    }
    let run = scratch.ok("query --self --ignore prompt --measure jaccard essays");
    assert_eq!(run.stderr, "");
    assert_eq!(
        run.stdout,
        "{\"query\":4,\"match\":31,\"score\":1.0,\"shared\":2,\"query_ngrams\":2,\"match_ngrams\":2}\n"
    );
}

#[test]
fn usual_mistakes_say_what_to_do() {
    let scratch = Scratch::with_sample();
    scratch.ok("index-build -o docs.idx docs.jsonl; : > failed.idx");
    scratch.fails("query new.jsonl docs.idx", 1, &["docs.idx is an index", "comes first"]);
    scratch.fails("query -m 40 docs.idx new.jsonl", 2, &["write 0.4"]);
    scratch.fails("query --self docs.idx new.jsonl", 2, &["--also new.jsonl"]);
    scratch.fails("query - < docs.jsonl", 2, &["--self"]);
    scratch.fails("query - - < docs.jsonl", 2, &["standard input"]);
    scratch.fails("query failed.idx new.jsonl", 1, &["failed.idx has no documents"]);
    scratch.fails("query docs.idx new.jsonl -o docs.idx", 2, &["both an input and the output"]);
    scratch.fails("query docs.idx new.jsonl | query docs.idx", 1, &["this is a pair"]);
}

#[test]
fn a_table_spells_out_controls_and_guards_formulas_but_not_numbers() {
    let scratch = Scratch::new();
    let ids = ["-7", r#""-7.5""#, r#""-7+A1""#, r#""=1""#, r#""a\u001b[2Jb""#];
    scratch.write("docs", ids.map(|id| format!("{{\"id\":{id},\"text\":\"fox\"}}\n")).concat());
    scratch.write_texts("one", &["fox"]);
    let column = scratch.ok("query --format csv docs one | cut -d, -f2").stdout;
    assert_eq!(column, "match\n-7\n-7.5\n'-7+A1\n'=1\na\\u{1b}[2Jb\n");
}
