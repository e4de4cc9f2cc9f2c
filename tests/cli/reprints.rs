use fastrand::Rng;
use serde_json::{Value, json};

use crate::align::lines;
use crate::prose::{misread, number, prose};
use crate::support::Scratch;

/// The ids in each cluster.
fn clusters(appearances: &[Value]) -> Vec<Vec<usize>> {
    let clusters = appearances.chunk_by(|a, b| a["cluster"] == b["cluster"]).zip(1..);
    let ids = |(cluster, number_of_it): (&[Value], usize)| {
        assert!(cluster.iter().all(|one| one["size"] == cluster.len() && one["cluster"] == number_of_it));
        cluster.iter().map(|appearance| number(&appearance["id"])).collect()
    };
    clusters.map(ids).collect()
}

#[test]
fn a_page_with_two_texts_is_in_two_clusters_and_does_not_join_them() {
    let (mut random, scratch) = (Rng::with_seed(1), Scratch::new());
    let [a, b] = [90, 70].map(|words| prose(&mut random, words));
    let (both, part) = (format!("{a} {b}"), a[..a.len() / 2].to_owned());
    let printed = [&a, &b, &both, &a, &both, &b, &a, &String::new(), &a, &a, &part];
    let pages = printed.map(|text| format!("{} {text} {}", prose(&mut random, 40), prose(&mut random, 40)));
    scratch
        .write_texts("clean", &pages)
        .write_texts("scanned", &pages.each_ref().map(|page| misread(&mut random, page)));
    for line in ["reprints clean", "reprints --ocr scanned", "index-build clean | reprints"] {
        assert_eq!(clusters(&scratch.records(line)), [vec![1, 3, 4, 5, 7, 9, 10, 11], vec![2, 3, 5, 6]], "{line}");
    }
    let found = scratch.records("reprints clean");
    assert_eq!([&found[1]["text"], &found[9]["text"]], [&json!(a), &json!(b)]);
    assert_eq!(clusters(&scratch.records("reprints --min-size 5 clean")).len(), 1);
    scratch.ok("reprints --min-size 50 clean").says(&["found no text", "--min-run"]);
}

#[test]
fn a_flood_of_copies_is_one_cluster_under_any_budget() {
    let (mut random, scratch) = (Rng::with_seed(2), Scratch::new());
    let text = prose(&mut random, 40);
    scratch.write_texts("docs", &(0..700).map(|_| format!("{} {text}", prose(&mut random, 20))).collect::<Vec<_>>());
    let found = scratch.records("reprints -j 1 docs");
    assert_eq!(clusters(&found), [(1..=700).collect::<Vec<_>>()]);
    assert_eq!(scratch.records("reprints -j 3 --memory 1M docs"), found);
}

#[test]
fn an_appearance_keeps_its_documents_other_fields() {
    let (text, scratch) = (prose(&mut Rng::with_seed(3), 20), Scratch::new());
    let documents =
        [json!({"id": "a", "body": format!("É😀 {text}"), "size": "A4"}), json!({"body": text, "year": 1850})];
    let found = scratch.write("docs", lines(&documents)).records("reprints --text-field body docs");
    let (start, end) = (3, 3 + text.len());
    assert_eq!(
        found[0],
        json!({"id": "a", "cluster": 1, "size": 2, "start": start, "end": end, "size_orig": "A4", "text": text})
    );
    assert_eq!(
        found[1],
        json!({"id": 2, "cluster": 1, "size": 2, "start": 0, "end": text.len(), "year": 1850, "text": text})
    );
}
