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
    assert_eq!(scratch.ok("dedup /dev/null -o none.parquet && ingest none.parquet").stdout, "");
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

#[test]
fn any_record_can_be_written_as_parquet_and_no_integer_is_rounded() {
    let scratch = Scratch::new();
    let lines = r#"{"id":1,"text":"a","empty":{},"nan":NaN,"list":[null,1],"varies":{"y":1},"big":9007199254740993,"mixed":9007199254740993,"deep":[{"a":[]}]}
                   {"id":2,"text":"b","empty":null,"nan":0.5,"list":null,"varies":1,"big":-1,"mixed":0.5,"deep":[null,{"b":true}]}"#;
    scratch.write("docs.jsonl", lines).ok("mkdir t; TMPDIR=nowhere dedup docs.jsonl --temp-dir t -o out.parquet");
    let expected = [
        serde_json::json!({"id": 1, "text": "a", "empty": "{}", "nan": null, "list": [null, 1], "varies": "{\"y\":1}",
            "big": 9_007_199_254_740_993_u64, "mixed": "9007199254740993", "deep": [{"a": [], "b": null}]}),
        serde_json::json!({"id": 2, "text": "b", "empty": null, "nan": 0.5, "list": null, "varies": "1", "big": -1,
            "mixed": "0.5", "deep": [null, {"a": null, "b": true}]}),
    ];
    assert_eq!(scratch.records("ingest out.parquet"), expected);
}

#[test]
fn a_table_of_pairs_has_the_columns_of_every_pair() {
    let pair =
        |more: &str| format!(r#"{{"query":1,"match":2,{more}"query_doc":{{"text":"a"}},"match_doc":{{"text":"a"}}}}"#);
    let run =
        Scratch::new().write("pairs", [pair(""), pair(r#""note":"x,y","#)].join("\n")).ok("cosine pairs --format csv");
    assert_eq!(run.stdout, "query,match,bit_cosine,note\n1,2,1.0,\n1,2,1.0,\"x,y\"\n");
}

#[test]
fn ignored_documents_need_not_have_the_named_text_field() {
    let (scratch, prompt) = (Scratch::new(), "Describe how tide mills stored water behind gates");
    scratch.write("docs.csv", format!("key,answer\na,{prompt}\nb,{prompt}\n")).write("bad.jsonl", r#"{"title":"x"}"#);
    let line = |ignored: &str| format!("query --self docs.csv --text-field answer --id-field key {ignored}");
    assert_eq!(scratch.records(&line("")).len(), 2);
    for field in ["text", "answer"] {
        scratch.write("a.jsonl", format!("{{\"{field}\":\"{prompt}\"}}")).write("a.csv", format!("{field}\n{prompt}"));
        assert_eq!(["--ignore a.jsonl", "--ignore a.csv"].map(|flag| scratch.records(&line(flag)).len()), [0, 0]);
    }
    scratch.fails(&line("--ignore bad.jsonl"), 1, &["bad.jsonl: no record has the field"]);
}
