//! xlsx and ods.

use serde_json::json;

use super::{column, with_fixtures};

#[test]
fn every_visible_sheet_with_a_text_column_is_a_table() {
    let expected = [
        json!({"id": "007", "text": "Café by the river.", "mark": "1.5", "day": "2020-02-29"}),
        json!({"id": "008", "text": "Two\nlines", "mark": "12", "day": "2020-02-29T12:30:00", "column_6": "late"}),
        json!({"id": "9", "text": "Fish & chips"}),
    ];
    let scratch = with_fixtures();
    for source in ["answers.xlsx", "answers.ods", "< answers.xlsx"] {
        assert_eq!(scratch.records(&format!("ingest {source}")), expected, "{source}");
        let notes = ["[Term 1]:3: this is taken for the header", r#""Term 1", "Term 2", and not "About", "Old""#];
        scratch.ok(&format!("ingest {source}")).says(&notes);
    }
}

#[test]
fn a_sheet_and_a_column_can_be_named() {
    let scratch = with_fixtures();
    let texts = |flags: &str| column(&scratch.ok(&format!("ingest {flags} answers.xlsx answers.ods")).stdout, "text");
    assert_eq!(texts("--table old"), ["Withdrawn"; 2]);
    assert_eq!(texts("--text-field mark"), ["1.5", "12", "1.5", "12"]);
    scratch.fails("ingest --table new answers.ods", 1, &[r#"no sheet "new""#, r#""Term 2""#]);
    scratch.fails(
        "ingest --text-field essay answers.xlsx",
        1,
        &[r#"[Term 1]: there is no column "essay""#, "\"mark\""],
    );
}
