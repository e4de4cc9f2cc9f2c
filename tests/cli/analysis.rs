//! The analysis, and how its versions get on with each other. The texts are invented.

use serde_json::{Value, json};

use crate::support::{Scratch, project};

fn tokens(flags: &str, text: &str) -> Value {
    Scratch::new().write_texts("docs", &[text]).records(&format!("normalise {flags} docs"))[0]["tokens"].take()
}

#[test]
fn spellings_of_one_word_are_one_token() {
    for (language, one, other) in [
        ("ar", "ذَهَبَ الطَّالِبُ إِلَى المَدْرَسَةِ صَبَاحًا", "ذهب الطـــالب الي المدرسه صباحا"),
        ("none", "یک کودک ۱۹ ساله", "يك كودك 19 ساله"),
        ("none", "२०२४ ๔๒ ٠٧ ９", "2024 42 07 9"),
        ("none", "שָׁלוֹם עוֹלָם ג׳ירפה", "שלום עולם ג'ירפה"),
        ("ro", "Poștașul și-a ținut cuvântul", "Poştaşul şi-a ţinut cuvântul"),
        ("el", "Ο ΔΡΟΜΟΣ ΕΚΛΕΙΣΕ ΤΟΝ ΜΑΪΟ", "Ο δρόμος έκλεισε τον Μάιο"),
        ("de", "Müller öffnet häufig die Türen für Gäste", "Mueller oeffnet haeufig die Tueren fuer Gaeste"),
        ("de --no-stem", "ÜBUNG schön", "Uebung schoen"),
        ("fr", "L’hôtel qu'il aime d'abord au cœur", "hôtel aime abord coeur"),
        ("it", "Quest'anno l'acqua dell'isola è d'oro", "anno acqua isola oro"),
        ("tr", "İstanbul'dan Bursa’ya geldi", "İstanbul Bursa geldi"),
        ("hu", "Õk elõször tûzoltók", "Ők először tűzoltók"),
        ("ru", "за́мок стои́т", "замок стоит"),
        ("none", "İZMİR KAPI don´t", "izmir kapı don't"),
        ("en", "Тhе mаyоr mаdе а сору οf thе ΡLΑΝ", "The mayor made a copy of the PLAN"),
        ("none", "Нarbоur rе\u{200b}оpеns", "Harbour reopens"),
        ("ru", "Bчepa в гopoдe шёл дoждь", "Вчера в городе шёл дождь"),
    ] {
        let flags = format!("-l {language}");
        assert_eq!(tokens(&flags, one), tokens(&flags, other), "{one}");
        assert_ne!(tokens(&format!("{flags} --analysis 1"), one), tokens(&format!("{flags} --analysis 1"), other));
    }
}

#[test]
fn different_words_stay_different() {
    for text in ["сор а оса", "he wrote сор and ο κορα", "δt iphoneом", "café côte cote", "мой мои", "پدر بدر"]
    {
        assert_eq!(tokens("-l none", text), json!(text.split(' ').collect::<Vec<_>>()));
    }
    assert_eq!(tokens("-l de", "Quelle Bauer Zuege Zug"), json!(["quell", "bau", "zug", "zug"]));
}

#[test]
fn stop_lists_have_the_standard_spelling_of_their_words() {
    for (language, words) in
        [("ro", "și în după când așa decât"), ("el", "είναι από αυτός όμως"), ("hu", "ők előtt első")]
    {
        assert_eq!(tokens(&format!("-l {language}"), words), json!([]), "{language}");
    }
}

#[test]
fn plain_english_has_the_tokens_of_version_1() {
    let (mut random, letters) = (fastrand::Rng::with_seed(1), b"aeioustdngIL019'`-_.,+\"  \n");
    let text: String = (0..20_000).map(|_| char::from(letters[random.usize(..letters.len())])).collect();
    for language in ["en", "none"] {
        assert_eq!(tokens(&format!("-l {language}"), &text), tokens(&format!("-l {language} --analysis 1"), &text));
    }
}

#[test]
fn symbols_are_tokens_on_request() {
    let found = tokens("-l none --symbols", r#"x[i] != {i} − 2, "a\b" 😀."#);
    assert_eq!(found, json!(["x", "[", "i", "]", "!", "=", "{", "i", "}", "-", "2", "a", "\\", "b", "😀"]));
    let scratch = Scratch::new();
    scratch.write_texts("docs", &[r"12 + 7 \ 3", r"12 - 7 \ 3"]);
    assert_eq!(scratch.records("dedup --no-operators docs").len(), 1);
    assert_eq!(scratch.records("normalise -l none --symbols docs | ngrams | dedup").len(), 2);
    scratch.fails("dedup --symbols --analysis 1 docs", 2, &["--symbols"]);
}

#[test]
fn a_disguised_copy_is_found_and_counted() {
    let scratch = Scratch::with_sample();
    let essay = String::from_utf8(scratch.read("essays/essay-1.txt")).unwrap();
    scratch.write_texts("docs", &[essay.clone(), essay.replace('a', "а").replace('o', "о").replace('e', "е")]);
    let pair = &scratch.records("query --self --with-docs docs | align")[0];
    assert_eq!([&pair["score"], &pair["query_coverage"], &pair["match_coverage"]], [1.0; 3]);
    for line in ["normalise docs", "dedup docs", "query -q --self --with-docs docs | align"] {
        scratch.ok(line).says(&["1 document had words that mix alphabets", "one is 2"]);
    }
}

#[test]
fn a_note_names_the_language_that_most_documents_are_in() {
    let scratch = Scratch::with_sample();
    for (text, advice) in [
        ("Le port rouvrira au printemps et les bateaux de la ville seront de retour dans la baie", "-l fr"),
        ("港口将在春天重新开放，城里的船只都会回到海湾里来", "-l none"),
    ] {
        scratch.write_texts("docs", &[text; 40]).ok("index-build docs").says(&["do not seem", advice]);
        assert_eq!(scratch.ok(&format!("index-build {advice} docs")).stderr, "");
    }
    scratch.write_texts("figures", &["Shr 12 cts vs 9 cts Net 4,100 vs 3,900 Revs 88 mln vs 71 mln"; 40]);
    assert_eq!(scratch.ok("index-build figures; index-build docs.jsonl").stderr, "");
}

#[test]
fn every_pipeline_that_fed_an_index_of_version_1_keeps_its_answers() {
    let scratch = Scratch::new();
    scratch.ok(&format!("cp '{}'/* .", project("tests/fixtures/analysis-1").display()));
    for language in ["fr", "ar", "en"] {
        let expected = String::from_utf8(scratch.read(&format!("{language}.answers"))).unwrap();
        assert_eq!(scratch.ok(&format!("./pipelines.sh {language}")).stdout, expected, "{language}");
        scratch.ok(&format!("index-build -l {language} --analysis 1 docs.jsonl | cmp - {language}.idx"));
        // Stages that were stored then still suit an index of today.
        let answers = |stage: &str| {
            scratch
                .ok(&format!(
                    "ngrams -l {language} {stage} docs.jsonl | query -m 0 <(index-build -l {language} docs.jsonl)"
                ))
                .stdout
        };
        assert_eq!(answers("--analysis 1"), answers(""));
    }
    scratch.ok("index-build --no-docs docs.jsonl | index-build --no-docs en.idx -").says(&["warning", "--analysis 1"]);
    scratch.fails("index-build -l ar --no-docs docs.jsonl | index-build --no-docs ar.idx -", 1, &["same --analysis"]);
    let without_text = r#"normalise -l fr docs.jsonl | sed 's/"text"/"old"/' | query fr.idx"#;
    scratch.ok(without_text).says(&["warning: 6 records", "--analysis 1"]);
}
