//! Evidence by rarity: rewordings are found, and forms, stock phrases and common subjects are not. All texts are invented.

use fastrand::Rng;
use serde_json::Value;

use crate::align::{lines, pair};
use crate::prose::{number, prose};
use crate::support::Scratch;

const SOURCE: &str = "The harbour board of Eldersund voted on Tuesday to replace the diesel ferry Marigold with a \
    battery vessel by 2031. The new boat will carry 340 passengers and 28 cars across the Varne Strait, and will be charged \
    in nine minutes at the pier in Kolvik. Engineers expect the switch to save 610,000 litres of fuel a year and to halve \
    the noise that disturbs the seal colony on Tern Rock. The shipyard at Brennes won the contract, which is worth 47 \
    million crowns, after promising to train apprentices from the islands. Fares will be frozen until the loan is repaid.";
const REWORDED: &str = "By 2031 a vessel running on batteries is to take over from the Marigold, which burns diesel, under a \
    decision that Eldersund's harbour authority reached on Tuesday. Crossing the Varne Strait, it should have room for 28 \
    cars along with 340 people, and Kolvik's pier can recharge it within nine minutes. According to engineers, yearly fuel \
    use ought to drop by 610,000 litres, while seals on Tern Rock will hear only half as much noise. A pledge to take on \
    island apprentices secured the 47 million crown order for the Brennes shipyard. Until the loan has been paid off, \
    nobody will see higher fares.";
const SAME_SUBJECT: &str = "Battery ferries are spreading along the coast, and the harbour board of Eldersund is only the \
    latest to think about one. A vessel in Solhavn has carried passengers and cars since 2019, and its engineers say that \
    charging at the pier is the hard part, since the grid on Mork Island is weak. Diesel still costs less in January, when \
    ice slows every boat. The shipyard in Lindvik wants 12 more orders before it hires, and unions in Astrup fear that \
    fares will rise by 15 per cent. Fishermen on the Grey Banks mostly welcome the lower noise.";

/// A folder whose `docs` are the source, with id 1, and random documents.
fn collection() -> Scratch {
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(1));
    let docs: Vec<_> = [SOURCE.to_owned()].into_iter().chain((0..60).map(|_| prose(&mut random, 300))).collect();
    scratch.write_texts("docs", &docs);
    scratch
}

fn kinds(pair: &Value) -> Vec<&str> {
    pair["passages"].as_array().unwrap().iter().map(|passage| passage["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_rewording_is_found_and_a_text_on_the_same_subject_is_not() {
    let scratch = collection();
    let totals = scratch.write_texts("queries", &[REWORDED, SAME_SUBJECT]).records("passages docs queries --totals");
    assert!(totals[0]["reworded"].as_f64().unwrap() > 0.9, "{totals:?}");
    assert_eq!((&totals[0]["coverage"], &totals[0]["sources"][0]["match"]), (&totals[0]["reworded"], &1.into()));
    assert_eq!(totals[1]["coverage"], 0.0);
}

#[test]
fn a_rewording_in_a_longer_text_keeps_its_edges() {
    let (scratch, mut random) = (collection(), Rng::with_seed(2));
    let [before, after] = [0; 2].map(|_| prose(&mut random, 400));
    scratch.write_texts("queries", &[format!("{before}.\n\n{REWORDED}\n\nAnd {after}.")]);
    let pairs = scratch.records("passages docs queries --excerpts");
    assert_eq!((pairs.len(), kinds(&pairs[0])), (1, vec!["reworded"]));
    assert_eq!(pairs[0]["passages"][0]["query_text"], REWORDED);
}

#[test]
fn align_finds_a_rewording_whichever_text_comes_first() {
    let scratch = Scratch::new();
    let aligned =
        |first, second| scratch.write("pairs", lines(&[pair(first, second)])).records("align pairs").remove(0);
    let (forward, back) = (aligned(REWORDED, SOURCE), aligned(SOURCE, REWORDED));
    assert_eq!((kinds(&forward), &forward["query_coverage"]), (vec!["reworded"], &back["match_coverage"]));
    assert_eq!(aligned(SAME_SUBJECT, SOURCE)["query_coverage"], 0.0);
}

#[test]
fn rarities_do_not_depend_on_how_the_collection_is_stored() {
    let scratch = collection();
    scratch.write_texts("queries", &[REWORDED, &SOURCE[..200]]);
    scratch.ok("index-build docs > whole.idx && head -n 9 docs | index-build > grown.idx");
    scratch.ok("tail -n +10 docs > more && index-build -o grown.idx grown.idx more");
    let found = |collection: &str| {
        let pairs = scratch.records(&format!("passages {collection} queries"));
        pairs.iter().map(|pair| pair["passages"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(found("docs").len(), 2);
    assert_eq!([found("whole.idx"), found("grown.idx")], [found("docs"), found("docs")]);
}

/// A table of earnings with random figures.
fn earnings(random: &mut Rng) -> String {
    let mut figure = || format!("{},{:03}", random.u32(1..900), random.u32(..1000));
    let rows = ["Shr", "Net", "Revs", "Avg shrs", "Year shr", "Net", "Revs", "Avg shrs"];
    let rows = rows.map(|row| format!("    {row} {} dlrs vs {} dlrs\n", figure(), figure()));
    format!("{}    NOTE: Results include a gain from the sale of a unit.\n Reuter", rows.concat())
}

#[test]
fn two_uses_of_a_form_are_no_pair_but_a_correction_is() {
    let mut random = Rng::with_seed(3);
    let mut tables: Vec<_> = (0..40).map(|_| earnings(&mut random)).collect();
    tables.push(tables[6].replacen(" vs ", " vs loss ", 1).replacen(',', ",9", 1));
    let scratch = Scratch::new();
    let pairs = scratch.write_texts("tables", &tables).records("passages --self tables");
    let is_strong = |pair: &&Value| pair["query_coverage"].as_f64().unwrap() >= 0.5;
    let strong: Vec<_> =
        pairs.iter().filter(is_strong).map(|pair| [&pair["query"], &pair["match"]].map(number)).collect();
    assert_eq!(strong, [[7, 41]]);

    // Without a collection, the differing numbers tell the form.
    let pairs = [1, 40].map(|other| pair(&tables[6], &tables[other]));
    let aligned = scratch.write("pairs", lines(&pairs)).records("align pairs");
    let coverages: Vec<_> = aligned.iter().map(|pair| pair["query_coverage"].as_f64().unwrap()).collect();
    assert!(coverages[0] < 0.25 && coverages[1] > 0.9, "{coverages:?}");
}

#[test]
fn random_tables_of_numbers_are_no_pair() {
    let mut random = Rng::with_seed(4);
    let mut row = |_| (0..8).map(|_| random.u32(..100).to_string()).collect::<Vec<_>>().join(" ");
    let tables: Vec<_> = (0..60).map(|_| (0..40).map(&mut row).collect::<Vec<_>>().join("\n")).collect();
    assert_eq!(Scratch::new().write_texts("tables", &tables).ok("passages --self tables").stdout, "");
}

#[test]
fn japanese_sentences_that_share_only_their_endings_are_no_pair() {
    let endings = ["ということで", "であるが", "をしたので", "についても", "かもしれない。", "とされている。"];
    let mut random = Rng::with_seed(7);
    let mut clause = |_| {
        let noun: String = (0..4).map(|_| char::from_u32(random.u32(0x4e00..0x6000)).unwrap()).collect();
        noun + endings[random.usize(..endings.len())]
    };
    let mut stories: Vec<String> = (0..40).map(|_| (0..20).map(&mut clause).collect()).collect();
    stories.push(stories[4].replace("かもしれない", "らしい").replace("であるが", "だが"));
    let pairs = Scratch::new().write_texts("stories", &stories).records("passages -l none --self stories");
    let pairs: Vec<_> = pairs.iter().map(|pair| [&pair["query"], &pair["match"]].map(number)).collect();
    assert_eq!(pairs, [[5, 41]]);
}

#[test]
fn rarity_sums_the_inverse_frequencies_of_the_shared_words() {
    let (stock, quotation) = ("on the other side of it", "pale herons stalk drowned meadows slowly");
    let mut random = Rng::with_seed(5);
    let mut docs: Vec<_> = (0..30).map(|_| format!("it of side other the on {}", prose(&mut random, 94))).collect();
    docs.extend([stock, quotation].map(|phrase| format!("{phrase} {}", prose(&mut random, 94))));
    let scratch = Scratch::new();
    scratch
        .write_texts("docs", &docs)
        .write_texts("queries", &[format!("{stock} {} {quotation}", prose(&mut random, 200))]);
    let rarities = |flags: &str| {
        let pairs = scratch.records(&format!("passages docs queries --min-run 6 {flags}"));
        let mut rarities: Vec<_> = pairs.iter().map(|pair| pair["passages"][0]["rarity"].as_f64().unwrap()).collect();
        rarities.sort_by(f64::total_cmp);
        rarities
    };
    // The collection has 3,200 words and counts as having 4,000 more. A shared word counts as occurring at least twice.
    let expected = [31.0_f64, 2.0].map(|occurrences| 6.0 * (7200.0 / occurrences).log2());
    let found = rarities("");
    assert!(
        found.len() == 2 && found.iter().zip(expected).all(|(found, bits)| (found - bits).abs() < 0.2),
        "{found:?}"
    );
    assert_eq!(rarities("--min-rarity 60"), [found[1]]);
    scratch.ok("passages docs queries --min-run 6 --min-rarity 90").says(&["--min-rarity"]);
}

#[test]
fn a_low_min_run_finds_a_short_quotation_with_changed_words_but_no_such_stock_phrase() {
    let mut random = Rng::with_seed(8);
    let mut inside = |phrase: &str| format!("{}. {phrase}. {}", prose(&mut random, 90), prose(&mut random, 90));
    let docs =
        ["Praise be to herons, which guard us all winter", "It was on the one side of it as well"].map(&mut inside);
    let queries =
        ["Praise be unto herons, who guard us all winter", "It was on the far side of it as if"].map(&mut inside);
    let scratch = Scratch::new();
    scratch.write_texts("docs", &docs).write_texts("queries", &queries);
    let pairs = scratch.records("passages docs queries --min-run 5 --excerpts");
    assert_eq!((pairs.len(), kinds(&pairs[0])), (1, vec!["edited"]));
    assert_eq!(pairs[0]["passages"][0]["query_text"], "Praise be unto herons, who guard us all winter.");
    assert_eq!(scratch.ok("passages docs queries").stdout, "");
}

#[test]
fn decontaminate_drops_a_reworded_question_only_when_asked() {
    let question = "A beekeeper in Kolvik has 17 hives, and each hive yields 23 jars of heather honey in August. She \
        sells 140 jars at the Eldersund market and shares the rest among 9 cousins. How many jars does each cousin get?";
    let reworded = "Every August, 23 jars of heather honey come from each of the 17 hives kept by a Kolvik beekeeper. After \
        140 jars are sold at the market in Eldersund, 9 cousins split what remains. Work out each cousin's share.";
    let other_sum = "A beekeeper in Astrup has 12 hives, and each hive yields 31 jars of clover honey in June. He gives \
        away 60 jars in Lindvik and sells the rest for 4 crowns each. How much does he earn?";
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(6));
    let items = [question.to_owned()].into_iter().chain((0..20).map(|_| prose(&mut random, 40)));
    scratch.write(
        "quiz.jsonl",
        items.map(|item| format!("{}\n", serde_json::json!({"question": item}))).collect::<String>(),
    );
    scratch.write_texts("docs", &[reworded, other_sum].map(|text| format!("{0}. {text} {0}", prose(&mut random, 90))));
    assert_eq!(scratch.records("decontaminate --evals quiz.jsonl docs").len(), 2);

    let kept = scratch.records("decontaminate --evals quiz.jsonl --reworded --dropped why.jsonl docs");
    assert!(kept.len() == 1 && kept[0]["text"].as_str().unwrap().contains("Astrup"), "{kept:?}");
    let why = scratch.records("cat why.jsonl");
    assert_eq!((why.len(), kinds(&why[0]), &why[0]["query"]), (1, vec!["reworded"], &1.into()));
}

#[test]
fn a_timetable_with_the_days_and_numbers_of_a_question_is_no_rewording() {
    let question =
        "Each week Ida rows 3 hours on Monday, Wednesday and Friday, and 5 hours on Tuesday. How long is that?";
    let timetable =
        "The hours are Monday 3 in Astrup, Tuesday 5 in Lindvik, Wednesday 8, 11 Kolvik, 12 Eldersund, 4 Friday.";
    let reworded =
        "On Monday, Wednesday and Friday, Ida spends 3 hours rowing, and 5 on Tuesday. Find her weekly total.";
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(8));
    let items = [question.to_owned()].into_iter().chain((0..20).map(|_| prose(&mut random, 40)));
    let items: String = items.map(|item| format!("{}\n", serde_json::json!({"question": item}))).collect();
    scratch.write("quiz.jsonl", items).write_texts("docs", &[timetable, reworded].map(str::to_owned));
    let kept = scratch.records("decontaminate --evals quiz.jsonl --reworded docs");
    assert!(kept.len() == 1 && kept[0]["text"] == timetable, "{kept:?}");
}

#[test]
fn a_rare_word_beside_widespread_text_adds_no_source() {
    let mut random = Rng::with_seed(9);
    let notice = prose(&mut random, 100);
    let mut page = |word: &str| format!("{notice} {} {word} {}", prose(&mut random, 2), prose(&mut random, 1));
    let docs: Vec<_> = (0..400).map(|number| page(if (40..48).contains(&number) { "heron" } else { "" })).collect();
    let scratch = Scratch::new();
    scratch.write_texts("docs", &docs).write_texts("queries", &[page("heron")]);
    let pairs = scratch.records("passages -q --max-sources 5 docs queries");
    assert_eq!(pairs.iter().map(|pair| number(&pair["match"])).collect::<Vec<_>>(), [1, 2, 3, 4, 5]);
}
