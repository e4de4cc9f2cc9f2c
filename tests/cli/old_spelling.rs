//! `--old-spelling` and `-l la`, in every command that takes them. The sentences are invented.

use serde_json::{Value, json};

use crate::align::pair;
use crate::support::Scratch;

const OLD: &str = "Then hee came vnto the olde towne, & the sonne of Iohn spake ioyfully of his voyage frō the ſea.";
const MODERN: &str = "Then he came unto the old town, and the son of John spake joyfully of his voyage from the sea.";
const LATIN: [&str; 2] = [
    "Iam uiri iuuenes naues nouas in uasto litore uidebant, et laeti ad siluam uicinam properauerunt.",
    "Jam virī juvenēs naves novas in vasto litore videbant, et læti ad silvam vicinam properaverunt.",
];

fn tokens(flags: &str, text: &str) -> Vec<String> {
    let records = Scratch::new().write_texts("a", &[text]).records(&format!("normalise {flags} a"));
    serde_json::from_value(records[0]["tokens"].clone()).unwrap()
}

/// Each group of words, between commas, must give one token, and no two groups the same.
#[track_caller]
fn assert_groups(flags: &str, groups: &str) {
    let (mut tokens, mut seen) = (tokens(flags, groups).into_iter(), Vec::new());
    for group in groups.split(',') {
        let own = Vec::from_iter(tokens.by_ref().take(group.split_whitespace().count()));
        assert!(own.iter().all(|token| *token == own[0]) && !seen.contains(&own[0]), "{group}: {own:?}");
        seen.push(own[0].clone());
    }
}

/// The kind of each passage of the only pair, and the query's coverage.
fn passages(scratch: &Scratch, line: &str) -> Value {
    let [pair] = &scratch.records(line)[..] else { panic!("{line} gives no single pair") };
    json!([Vec::from_iter(pair["passages"].as_array().unwrap().iter().map(|one| &one["kind"])), pair["query_coverage"]])
}

#[test]
fn variants_of_a_word_are_one_token_and_other_words_stay_apart() {
    assert_groups(
        "-l none --old-spelling",
        "vnto unto, loue love, Iames James, citie cittie city, dayes daies days, Cæsar Caesar, œconomy oeconomy, \
         bleſſed blessed, cōmeth commeth cometh, cõfesse confess, mā man, frō from, vvhich which, þat that, & and, \
         sinnes sins sin's, lov'd loued, onely only, darkenesse darkness, publick public, shal shall, bee be, \
         good, god, house, houses, 100, 10, 1000e, 1000, ii ij, iii iij, xx, x, ссора, сора",
    );
    assert_eq!(tokens("-l none --old-spelling", "R&D, &c. a && b &#333;"), ["r", "d", "c", "a", "b", "333"]);
}

#[test]
fn stems_and_stop_words_work_on_folded_words() {
    assert_groups(
        "--old-spelling",
        "loue loues loued louing loueth love, citie cities city, relate related relates, actiue actively, \
         organize organized, possible possibly, walke walked walketh, please pleased",
    );
    assert_eq!(tokens("--old-spelling", "Wee haue beene vnder & ouer theyr tent"), ["tent"]);
}

#[test]
fn a_folded_word_folds_to_itself() {
    let (letters, mut random) = (Vec::from_iter("eeessnlidcku'vjyoaæāõ1".chars()), fastrand::Rng::with_seed(1));
    let mut letter = || if random.u8(..6) == 0 { ' ' } else { letters[random.usize(..letters.len())] };
    let text: String = (0..30_000).map(|_| letter()).collect();
    for flags in [
        "-l none --old-spelling",
        "-l la --no-stem --keep-stopwords",
        "-l la --no-stem --keep-stopwords --old-spelling",
    ] {
        let once = tokens(flags, &text);
        let twice = tokens(flags, &once.join(" "));
        assert_eq!(once.iter().zip(&twice).find(|(once, twice)| once != twice), None, "{flags}");
    }
}

#[test]
fn latin_has_its_spellings_stems_and_stop_words() {
    assert_groups(
        "-l la",
        "rosa rosae rosæ rosam rosārum rosis rosasque, dominus domini dominorum, rex, regis regem regibus, \
         jussit iussit, vivus uiuus, poëta poeta, laudat laudant laudare laudabat, quisque, villa, vilis",
    );
    assert_eq!(tokens("-l latin", "Vel in urbe et cum ejus ad nos"), ["urb"]);
    assert_groups(
        "-l la --keep-stopwords --no-stem --old-spelling",
        "caelum coelum cælū cęlum, & et, nō non, littera litera, domine, domin",
    );

    let scratch = Scratch::new();
    scratch.write_texts("a", &LATIN[..1]).write_texts("b", &LATIN[1..]).ok("index-build -l la -o a.idx a");
    for line in ["passages -l la a b", "passages a.idx b", "query a.idx --with-docs b | align"] {
        assert_eq!(passages(&scratch, line), json!([["verbatim"], 1.0]), "{line}");
    }
    assert_eq!(scratch.records("phrases a.idx 'naves novas'")[0]["text"], "naues nouas");
    assert_eq!(scratch.ok("passages a b").stdout, "");
}

#[test]
fn every_search_takes_the_option_or_follows_its_index() {
    let scratch = Scratch::new();
    scratch.write_texts("old", &[OLD]).write_texts("new", &[MODERN]).write_texts("both", &[OLD, MODERN]);
    scratch.write("pair", pair(OLD, MODERN).to_string());
    scratch.ok("index-build --old-spelling -o folded.idx old && index-build -o plain.idx old");
    scratch.ok("index-build --old-spelling -o grown.idx <(echo '{\"id\":0,\"text\":\"x\"}') && index-build -o grown.idx grown.idx old");
    for line in [
        "passages --old-spelling old new",
        "passages --old-spelling --self both",
        "passages --old-spelling plain.idx new",
        "passages folded.idx new",
        "passages grown.idx new",
        "passages -l none folded.idx new",
        "query folded.idx --with-docs new | align",
        "align --old-spelling pair",
    ] {
        assert_eq!(passages(&scratch, line), json!([["verbatim"], 1.0]), "{line}");
    }
    assert!(!scratch.ok("passages plain.idx new").stdout.contains("verbatim"));

    for collection in ["--old-spelling old", "--old-spelling plain.idx", "folded.idx"] {
        let place = &scratch.records(&format!("phrases {collection} 'old town and the son'"))[0];
        assert_eq!(
            [&place["text"], &place["start"], &place["end"]],
            [&json!("olde towne, & the sonne"), &json!(23), &json!(46)]
        );
    }
    assert_eq!(scratch.records("phrases plain.idx --also folded.idx --count 'olde towne'")[0]["count"], 2);
    assert_eq!(scratch.records("phrases plain.idx --also folded.idx --count 'old town'")[0]["count"], 0);

    let texts = |line| Vec::from_iter(scratch.records(line).iter().map(|record| record["text"].clone()));
    assert_eq!(texts("reprints --old-spelling both"), [OLD, MODERN]);
    assert_eq!(texts("dedup --old-spelling both"), [OLD]);
    assert_eq!(texts("dedup both"), [OLD, MODERN]);
    assert_eq!(scratch.records("normalise --old-spelling new | ngrams | query folded.idx")[0]["score"], 1.0);
    scratch.fails("query --old-spelling plain.idx new", 1, &["recipes differ", "v2 en old-spelling n=3"]);
}
