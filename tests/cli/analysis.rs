//! The analysis, and indexes of its first version. The texts are invented.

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
fn symbols_are_tokens_on_request() {
    let found = tokens("-l none --symbols", r#"x[i] != {i} − 2, "a\b" 😀."#);
    assert_eq!(found, json!(["x", "[", "i", "]", "!", "=", "{", "i", "}", "-", "2", "a", "\\", "b", "😀"]));
    let scratch = Scratch::new();
    scratch.write_texts("docs", &[r"12 + 7 \ 3", r"12 - 7 \ 3"]);
    assert_eq!(scratch.records("dedup --no-operators docs").len(), 1);
    assert_eq!(scratch.records("normalise -l none --symbols docs | ngrams | dedup").len(), 2);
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

fn with_indexes_of_version_1() -> Scratch {
    let scratch = Scratch::new();
    scratch.ok(&format!("cp '{}'/* .", project("tests/fixtures/analysis-1").display()));
    scratch.ok(r#"sed 's/"id":"/&new-/' docs.jsonl > new.jsonl"#);
    scratch
}

#[test]
fn raw_queries_and_appends_follow_an_index_of_version_1() {
    let scratch = with_indexes_of_version_1();
    for language in ["fr", "ar", "en"] {
        let answers = scratch.ok(&format!("query -m 0 {language}.idx new.jsonl")).stdout;
        assert_eq!(answers, scratch.ok(&format!("head -n 12 {language}.answers")).stdout, "{language}");
        scratch.ok(&format!("index-build {language}.idx new.jsonl > both.idx"));
        assert_eq!(scratch.records("index-info both.idx")[0]["recipe"], format!("v1 {language} n=3"));
        // Each document has the n-grams of its stored twin only if both were analysed by version 1.
        let twins = scratch.records("query -m 1 --measure jaccard both.idx docs.jsonl");
        assert_eq!(twins.len(), 2 * scratch.records("cat docs.jsonl").len(), "{language}");
    }
}

#[test]
fn a_mixture_of_versions_names_the_upgrade() {
    let scratch = with_indexes_of_version_1();
    for line in [
        "normalise -l fr new.jsonl | query fr.idx",
        "ngrams -l en new.jsonl | query en.idx",
        "ngrams -l fr new.jsonl | index-build fr.idx -",
        "index-build -l ar --no-docs new.jsonl | index-build --no-docs ar.idx -",
    ] {
        scratch.fails(line, 1, &["recipes differ", "v1 ", "v2 ", "index-build --upgrade OLD -o NEW"]);
    }
}
