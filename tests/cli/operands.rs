//! Whatever `ingest` reads from disk is an operand of the commands that index, search or clean.

use crate::support::{Scratch, project};

#[test]
fn a_command_reads_a_source_as_if_it_came_through_ingest() {
    let scratch = Scratch::with_sample();
    scratch.ok(&format!("cp '{}'/{{essay.docx,zstd.parquet}} .", project("tests/fixtures/sources").display()));
    scratch.write("table.csv", "key,text\n7,red fox ran far\n8,red fox ran far away\n");
    scratch.ok("mkdir mixed && cp -r essays table.csv mixed && gzip < docs.jsonl > mixed/f.jsonl.gz && echo '{ a' > mixed/g.txt");
    for source in ["essays", "essay.docx", "zstd.parquet", "table.csv", "mixed"] {
        for command in [
            "query -m 0 --with-docs SOURCE SOURCE",
            "dedup --annotate SOURCE",
            "index-build SOURCE | index-info --docs",
        ] {
            let piped = scratch.records(&command.replace("SOURCE", &format!("<(ingest {source})")));
            assert!(!piped.is_empty());
            assert_eq!(scratch.records(&command.replace("SOURCE", source)), piped, "{command} {source}");
        }
    }
    assert_eq!(scratch.records("query --self essays --ignore essays/essay-1.txt -m 0.2").len(), 0);
    scratch.fails("normalise table.csv", 1, &["ingest table.csv"]);
}

#[test]
fn json_lines_under_any_name_keep_their_bytes() {
    let (scratch, line) = (Scratch::new(), "{ \"text\" : \"red fox\" }\n");
    for (name, operand) in
        [("docs.txt", "docs.txt"), ("docs.csv", "docs.csv"), ("shards/a.jsonl", "shards"), ("raw/part-0", "raw")]
    {
        assert_eq!(scratch.write(name, line).ok(&format!("dedup {operand}")).stdout, line);
    }
}

#[test]
fn an_output_inside_an_input_folder_is_not_read_back() {
    Scratch::with_sample().fails("dedup essays > essays/out.jsonl", 2, &["both an input and the output"]);
}

#[test]
fn a_new_crawl_is_not_skipped_for_its_made_up_ids() {
    let scratch = Scratch::new();
    scratch.write("old.csv", "text\nred fox\nblue hen\n").write("new.csv", "text\ngrey owl\nblue hen\n");
    for append in ["ingest new.csv |", "ingest new.csv | index-build |"] {
        scratch.ok("rm -f all.idx; ingest old.csv | index-build -o all.idx");
        let line = format!("{append} index-build -q --on-duplicate skip -o all.idx all.idx -");
        scratch.ok(&line).says(&["kept 1 document", "only a position"]);
        scratch.ok(&line);
        let texts: Vec<_> =
            scratch.records("index-info --docs all.idx").iter().map(|doc| doc["text"].clone()).collect();
        assert_eq!(texts, ["red fox", "blue hen", "grey owl"]);
    }
    scratch.write("edited", r#"{"id":2,"text":"green hen"}"#);
    scratch.ok("index-build -q --on-duplicate skip all.idx edited").says(&["skipped 1 document", "a new text"]);
    scratch.ok("query -n 1 -l none --skip-same-id old.csv <(echo '{\"text\":\"red cat\"}')").says(&["skipped 1 pair"]);
}

#[test]
fn documents_written_as_parquet_come_back_with_their_fields() {
    let scratch = Scratch::new();
    let lines = r#"{"id":1,"text":"red fox","hash":18446744073709551615,"meta":{"tags":["a","b"],"n":2}}
                   {"id":2,"text":"grüne Henne","hash":7,"meta":{"tags":[],"n":3},"late":0.5}"#;
    scratch.write("docs.jsonl", lines).ok("dedup docs.jsonl -o out.parquet");
    let rows = scratch.records("ingest out.parquet");
    assert_eq!((&rows[0]["id"], &rows[0]["hash"]), (&1.into(), &"18446744073709551615".into()));
    assert_eq!(rows[0]["meta"], serde_json::json!({"tags": ["a", "b"], "n": 2}));
    assert_eq!((&rows[1]["text"], &rows[1]["late"]), (&"grüne Henne".into(), &0.5.into()));
    assert_eq!(scratch.ok("dedup /dev/null -o none.parquet && head -c 4 none.parquet").stdout, "PAR1");
    scratch.write("mixed.jsonl", "{\"text\":\"a\",\"x\":{\"y\":1}}\n{\"text\":\"b\",\"x\":1}");
    scratch.fails("dedup mixed.jsonl -o out.parquet", 1, &["cannot write out.parquet"]);
    assert_eq!(scratch.records("ingest out.parquet"), rows);
}

#[test]
fn a_table_has_its_text_in_several_columns() {
    let scratch = Scratch::new();
    scratch.write("table.csv", "q,a\nWhy?,Rain.\n");
    assert_eq!(scratch.records("dedup --text-field q --text-field a table.csv")[0]["text"], "Why?\n\nRain.");
}

#[test]
fn the_mark_of_a_finished_spark_job_is_no_document() {
    let scratch = Scratch::new();
    scratch.write("shards/_SUCCESS", "").write_texts("shards/a.jsonl", &["one text"]);
    assert_eq!(scratch.records("dedup shards"), scratch.records("cat shards/a.jsonl"));
}
