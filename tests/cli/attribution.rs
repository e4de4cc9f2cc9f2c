//! Who copied from whom: `passages --totals`, and the report's figures and evidence. The texts are random.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::align::lines;
use crate::prose::{number, prose};
use crate::render_diff::data;
use crate::support::Scratch;

/// `text` with one word in `step` replaced, from word `first` on.
fn edited(text: &str, first: usize, step: usize) -> String {
    let word = |(at, word)| if at % step == first % step { "changed" } else { word };
    text.split(' ').enumerate().map(word).collect::<Vec<_>>().join(" ")
}

/// The id of each total's query, and that of its main source.
fn main_sources(totals: &[Value]) -> Vec<String> {
    totals.iter().map(|total| format!("{} {}", total["query"], total["sources"][0]["match"]).replace('"', "")).collect()
}

/// The cells of a report's table, by the name of their column.
pub fn column<'a>(data: &'a Value, table: &str, name: &str) -> Vec<&'a Value> {
    let table = data["tables"].as_array().unwrap().iter().find(|found| found["id"] == table).unwrap();
    let at = table["columns"].as_array().unwrap().iter().position(|column| column["name"] == name).expect(name);
    table["rows"].as_array().unwrap().iter().map(|row| &row[at]).collect()
}

/// Documents on three days that take pieces of each other, some verbatim and some edited.
fn tangle(random: &mut Rng, count: usize, prefix: &str) -> Vec<Value> {
    let pieces: Vec<_> = (0..6).map(|piece| prose(&mut Rng::with_seed(piece), 90)).collect();
    let document = |id| {
        let part = |_| {
            let words: Vec<_> = pieces[random.usize(..pieces.len())]
                .split(' ')
                .skip(random.usize(..30))
                .take(random.usize(25..60))
                .collect();
            let copy = if random.bool() {
                words.join(" ")
            } else {
                edited(&words.join(" "), random.usize(..9), random.usize(6..25))
            };
            let copy = if random.u8(..6) == 0 { format!("“{copy}”") } else { copy };
            format!("{copy}. 😀 {}. ", prose(random, 30))
        };
        let text = (0..id % 4).map(part).collect::<String>() + &prose(random, 20);
        json!({"id": format!("{prefix}{id}"), "date": format!("2025-01-0{}", random.u8(1..4)), "publisher": (["A", "a ", "B"][id % 3]), "text": text})
    };
    (0..count).map(document).collect()
}

#[test]
fn a_given_source_goes_before_a_closer_classmate() {
    let (original, scratch) = (prose(&mut Rng::with_seed(1), 80), Scratch::new());
    let copy = edited(&original, 3, 9);
    scratch.write_texts("class", &[&copy, &copy]).write_texts("known", &[&original, &original]);
    assert_eq!(main_sources(&scratch.records("passages --self class --also known --totals")), ["1 3", "2 3"]);
    let pairs = scratch.records("passages --self class --also known");
    assert!(pairs.len() == 5 && pairs.iter().all(|pair| number(&pair["query"]) <= 2));
    assert_eq!(
        scratch.records("query known --also class known").iter().map(|pair| number(&pair["match"])).max(),
        Some(4)
    );
    scratch.fails("passages --self class known", 2, &["--also known", "ingest class known"]);
}

#[test]
fn no_classmate_is_named_for_the_space_between_two_passages() {
    let (mut random, scratch) = (Rng::with_seed(10), Scratch::new());
    let [a, b] = [40; 2].map(|words| prose(&mut random, words));
    scratch.write_texts("class", &[format!("{a}.\r\n\r\n{b}."), format!("{a}. {b}.")]).write_texts("known", &[a, b]);
    for total in scratch.records("passages --self class --also known --totals") {
        assert_eq!((&total["verbatim"], total["sources"].as_array().unwrap().len()), (&json!(1.0), 2));
    }
    let page = data(&scratch.ok("passages --self class --also known --with-docs | render-diff --only 1").stdout);
    assert_eq!(page["documents"].as_array().unwrap().len(), 3);
}

#[test]
fn the_closest_passage_is_credited_unless_an_earlier_one_is_about_as_close() {
    let (wire, scratch) = (prose(&mut Rng::with_seed(2), 120), Scratch::new());
    let stories = [
        ("rewrite", edited(&wire, 0, 5)),
        ("wire", wire.clone()),
        ("a", edited(&wire, 7, 30)),
        ("b", edited(&wire, 7, 30)),
    ];
    let story = |((id, text), hour)| json!({"id": id, "date": format!("2025-01-01T0{hour}:00Z"), "text": text});
    scratch.write("news", lines(&Vec::from_iter(stories.into_iter().zip(1..).map(story))));
    assert_eq!(main_sources(&scratch.records("passages --self news --totals"))[2..], ["a b", "b a"]);
    let totals = scratch.records("passages --self news --totals --earlier date --fields date");
    assert_eq!(main_sources(&totals), ["rewrite null", "wire rewrite", "a wire", "b wire"]);
    assert_eq!(
        (&totals[3]["edited"], &totals[3]["sources"][0]["match_date"]),
        (&json!(1.0), &json!("2025-01-01T02:00Z"))
    );
}

#[test]
fn a_reports_figures_are_those_of_the_totals_at_any_limit_and_verbatim_marks_are_true() {
    let (mut random, scratch, mut verbatim) = (Rng::with_seed(3), Scratch::new(), 0);
    for flags in ["", "--also known", "--earlier date", "--skip-quoted --also known --earlier date", "-m 0.3", "-k 2"] {
        let (class, known) = (tangle(&mut random, 16, "q"), tangle(&mut random, 4, "s"));
        scratch.write("class", lines(&class)).write("known", lines(&known));
        let totals = scratch.records(&format!("passages --self class {flags} --totals"));
        for input in ["", "--totals"] {
            scratch.ok(&format!("passages --self class {flags} {input} --with-docs -o pairs"));
            let [few, all] =
                [2, 0].map(|limit| data(&scratch.ok(&format!("render-diff pairs --limit {limit}")).stdout));
            assert_eq!((&few["tables"], &few["totals"]), (&all["tables"], &all["totals"]), "{flags} {input}");
            let id =
                |document: &Value| document.as_u64().map_or(&Value::Null, |at| &all["documents"][at as usize]["id"]);
            let [queries, coverages, mains, shares, counts] =
                ["document", "total", "main", "mainShare", "matches"].map(|name| column(&all, "documents", name));
            assert_eq!(
                queries.len(),
                totals.iter().filter(|total| !input.is_empty() || total["coverage"] != 0.0).count()
            );
            for (row, query) in queries.into_iter().enumerate() {
                let total = totals.iter().find(|total| total["query"] == *id(query)).unwrap();
                let (sources, main) = (total["sources"].as_array().unwrap().len(), &total["sources"][0]);
                assert_eq!(
                    [coverages[row], id(mains[row]), shares[row], counts[row]],
                    [&total["coverage"], &main["match"], &main["coverage"], &json!(sources)],
                    "{flags} {input}"
                );
                let kinds: f64 =
                    ["verbatim", "edited", "reworded"].map(|kind| total[kind].as_f64().unwrap()).iter().sum();
                assert!((kinds - total["coverage"].as_f64().unwrap()).abs() < 1e-12);
            }
            let text = |document: &Value| {
                class.iter().chain(&known).find(|record| record["id"] == *id(document)).unwrap()["text"]
                    .as_str()
                    .unwrap()
            };
            let words = |text: &str| {
                text.split(|char: char| !char.is_alphabetic())
                    .filter(|word| !word.is_empty())
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            for total in all["totals"].as_array().unwrap() {
                for claim in total["claims"].as_array().unwrap().iter().filter(|claim| claim[2] == 0) {
                    let matched = &total["matches"][number(&claim[0])];
                    let source = &all["pairs"][number(&matched[0])]["documents"][1 - number(&matched[1])];
                    let marked: String =
                        text(&total["document"]).chars().take(number(&claim[4])).skip(number(&claim[3])).collect();
                    assert!(words(text(source)).contains(&words(&marked)), "{flags}: {marked}");
                    verbatim += 1;
                }
            }
        }
    }
    assert!(verbatim > 100, "{verbatim}");
}

#[test]
fn the_evidence_on_one_document_has_no_other_text_of_its_fellows() {
    let (mut random, scratch) = (Rng::with_seed(4), Scratch::new());
    let [a, b, own, before, between, title, third, clean] = [30; 8].map(|words| prose(&mut random, words));
    let class = [
        json!({"id": "copier", "text": format!("{a}. {own}. {b}.")}),
        json!({"id": "writer", "title": title, "text": format!("{before}. {b}. {between}. {a}.")}),
        json!({"id": "third", "text": format!("{third}. {}. {between}.", edited(&a, 2, 9))}),
        json!({"id": "clean", "text": clean}),
    ];
    scratch.write("class", lines(&class)).ok("passages --self class --totals --with-docs -o totals");
    for format in ["html", "text"] {
        let page = scratch.ok(&format!("render-diff totals --only copier --format {format}")).stdout;
        assert!([&a, &b, &own].iter().all(|text| page.contains(&text[..40])) && page.contains("writer"));
        assert!(
            [&before, &between, &title, &third, &clean]
                .iter()
                .all(|text| !page.contains(&text[..12]) && !page.contains(&text[text.len() - 12..]))
        );
        assert!(!page.contains("third"));
    }
    assert!(scratch.ok("render-diff totals --only clean").stdout.contains(&clean));
    scratch.fails("render-diff totals --only Copi", 2, &["no query has that id", "copier"]);
    scratch.fails("passages --self class --totals | render-diff", 1, &["--with-docs"]);
}

#[test]
fn a_quotation_excuses_its_own_document_and_no_other() {
    let (mut random, scratch) = (Rng::with_seed(5), Scratch::new());
    let [copy, own, other] = [30; 3].map(|words| prose(&mut random, words));
    scratch.write_texts("class", &[format!("{own} \"{copy}\""), format!("{other} {copy}"), format!("“{copy}”")]);
    let totals = scratch.records("passages --self class --skip-quoted --totals");
    let shares =
        |name: &str| totals.iter().map(|total| (total[name].as_f64().unwrap() * 2.0).round()).collect::<Vec<_>>();
    assert_eq!((shares("coverage"), shares("ignored")), (vec![0.0, 1.0, 2.0], vec![1.0, 0.0, 0.0]));
}

#[test]
fn whole_texts_with_the_same_words_are_a_passage_however_short() {
    let scratch = Scratch::new();
    scratch
        .write_texts("docs", &["Tide mills closed.", "tide mills closed", "Tide mills closed early.", "", "", "Tide"]);
    for flags in ["", "--ocr"] {
        let [pair] = &scratch.records(&format!("passages --self docs {flags}"))[..] else { panic!() };
        assert_eq!(
            [&pair["match"], &pair["query_coverage"], &pair["match_coverage"]],
            [&json!(2), &json!(1.0), &json!(1.0)]
        );
    }
}

#[test]
fn a_pair_with_only_a_summary_must_be_asked_for() {
    let (mut random, scratch) = (Rng::with_seed(6), Scratch::new());
    let source = prose(&mut random, 803);
    let words: Vec<_> = source.split(' ').collect();
    let summary = words.chunks(40).map(|words| words[..3].join(" ")).collect::<Vec<_>>().join(" and ");
    scratch.write_texts("docs", &[source]).write_texts("new", &[summary]);
    assert_eq!(scratch.records("passages docs new").len(), 0);
    assert_eq!(scratch.records("passages docs new --summaries")[0]["passages"][0]["kind"], "summary");
}

#[test]
fn dates_without_a_time_keep_their_pairs_and_an_emptied_search_names_its_filter() {
    let (text, scratch) = (prose(&mut Rng::with_seed(7), 30), Scratch::new());
    let write = |old: Value, new: Value| {
        scratch.write(
            "docs",
            lines(
                &[("old", old), ("new", new)]
                    .map(|(id, date)| json!({"id": id, "date": date, "by": "x", "text": text})),
            ),
        )
    };
    let cases = [
        (json!("2025-03-01"), json!("2025-03-01")),
        (json!("2025-03-01T09:00Z"), json!("2025-03-01")),
        (json!(1850.0), json!("1900-01-01")),
        (json!(1_709_251_200_000_u64), json!("20240303120000")),
    ];
    for (old, new) in cases {
        let [pair] = &write(old, new).records("passages --self docs --earlier date")[..] else { panic!() };
        assert_eq!([&pair["query"], &pair["match"]], ["new", "old"]);
    }
    write(json!("202401"), json!(202_412));
    for search in ["passages", "query"] {
        for (flags, named) in [
            ("--earlier date --within 200d", "but --within left"),
            ("--different by", "but --different left"),
            ("--earlier by", "but --earlier left"),
        ] {
            assert_eq!(scratch.ok(&format!("{search} --self docs {flags}")).says(&[named]).stdout, "");
        }
    }
    write(json!("03/05/2024"), json!("05/04/2024")).fails("dedup docs --keep max:date", 2, &["--date-format"]);
    assert_eq!(scratch.records("dedup docs --keep max:date --date-format %d/%m/%Y")[0]["id"], "old");
    assert_eq!(scratch.records("dedup docs --keep max:date --date-format %m/%d/%Y")[0]["id"], "new");
}

#[test]
fn the_limit_is_spread_over_documents_and_keeps_the_most_shared_words() {
    let (mut random, scratch) = (Rng::with_seed(8), Scratch::new());
    let [long, medium, short] = [90, 60, 20].map(|words| prose(&mut random, words));
    scratch.write_texts("docs", &[&short, &long, &long, &long, &medium]).write_texts("new", &[&short, &long, &medium]);
    let page = scratch.ok("passages docs new --with-docs | render-diff --limit 2").says(&["texts of 3 pairs"]).stdout;
    assert_eq!([&long, &medium, &short].map(|text| page.contains(text)), [true, true, false]);
}

#[test]
fn the_limit_is_spread_over_benchmarks() {
    let (mut random, scratch) = (Rng::with_seed(11), Scratch::new());
    let questions = [60, 50, 40, 25].map(|words| prose(&mut random, words));
    let items = questions.each_ref().map(|question| json!({"question": question}));
    scratch.write("long", lines(&items[..3])).write("short", lines(&items[3..])).write_texts("docs", &questions);
    let line = "decontaminate docs --evals long --evals short --dropped why -o kept && render-diff why --limit 2";
    let page = scratch.ok(line).stdout;
    assert_eq!(questions.map(|question| page.contains(&question)), [true, false, false, true]);
}

#[test]
fn the_reports_of_cleaning_give_the_true_reason() {
    let (mut random, scratch) = (Rng::with_seed(9), Scratch::new());
    let [question, answer, other] = [30; 3].map(|words| prose(&mut random, words));
    scratch.write(
        "docs",
        lines(&[
            json!({"url": "a", "text": format!("{question}? Answer: {answer}. So tidal flat")}),
            json!({"url": "a", "text": other}),
        ]),
    );
    let by_key = data(&scratch.ok("dedup docs --key url --with-docs --dropped why -o kept && render-diff why").stdout);
    assert_eq!(column(&by_key, "pairs", "reason"), ["same key"]);
    assert!(
        !by_key["tables"].to_string().contains("core")
            && !String::from_utf8(scratch.read("why")).unwrap().contains("jaccard")
    );

    scratch.write("quiz", lines(&[json!({"question": question, "answer": answer})]));
    let page = scratch.ok("decontaminate docs --evals quiz --dropped why -o kept && render-diff why").stdout;
    assert_eq!(column(&data(&page), "documents", "reason"), ["has the question"]);
    assert_eq!(page.matches(&format!("<mark>{answer}</mark>")).count(), 2);
}
