//! `--memory` is a bound. The kernel counts the bytes, through `ulimit`.

use crate::support::Scratch;

/// Three million words in 6,000 documents, each of which has a twin.
fn corpus() -> Scratch {
    let scratch = Scratch::new();
    let text = |at: usize| (0..500).map(|word| format!("{:x} ", at / 2 * 500 + word)).collect::<String>();
    scratch.write_texts("docs", &(0..6000).map(text).collect::<Vec<_>>());
    scratch
}

#[test]
fn a_small_budget_fits_where_a_large_one_does_not() {
    let scratch = corpus();
    for command in ["index-build", "dedup -m 0.5", "query --self"] {
        let line = |memory| format!("ulimit -d 40000; {command} -j 1 -l none --memory {memory} docs | cksum");
        scratch.fails(&line("1G"), 1, &["memory"]);
        assert_eq!(scratch.ok(&line("8M")).stdout, scratch.ok(&format!("{command} -l none docs | cksum")).stdout);
    }
}

#[test]
fn dedup_needs_less_address_space_than_its_input_has_bytes() {
    let scratch = Scratch::new();
    let padding = "-".repeat(250_000);
    scratch.write(
        "docs",
        (0..1000).map(|at| format!("{{\"text\":\"{}\",\"x\":\"{padding}\"}}\n", at / 2)).collect::<String>(),
    );
    for source in ["docs", "< <(cat docs)"] {
        assert_eq!(scratch.ok(&format!("ulimit -v 200000; dedup -j 1 --memory 32M {source} | wc -l")).stdout, "500\n");
    }
}

#[test]
fn the_pairs_of_one_large_query_are_not_all_held() {
    let scratch = Scratch::new();
    scratch.write_texts("docs", &["red fox ran"; 400]);
    scratch.write("book", format!("{{\"text\":\"red fox ran\",\"x\":\"{}\"}}", "-".repeat(1_000_000)));
    assert_eq!(scratch.ok("ulimit -d 100000; query -j 2 --with-docs docs book | wc -l").stdout, "400\n");
}
