//! A class's files: the fields that their paths give, and the page for teachers. The names are invented.

use super::zip;
use crate::prose::prose;
use crate::render_diff::data;
use crate::support::{Scratch, project};

#[test]
fn a_file_has_the_first_folder_below_its_operand_or_zip() {
    let scratch = Scratch::new();
    scratch.write("in/a.txt", "A").write("in/b/deep/b.txt", "B").write("in/c/c.zip", zip(&[("src/c.txt", "C")]));
    scratch.write("wrapped.zip", zip(&[("class/d/d.txt", "D"), ("class/e/e.txt", "E"), ("__MACOSX/class/._d", "")]));
    scratch.write("one.zip", zip(&[("f/f.txt", "F"), ("f/notes/g.txt", "G")]));
    let records = scratch.records("ingest in wrapped.zip one.zip in/b/deep/b.txt");
    let folders: Vec<_> = records.iter().map(|record| record["folder"].as_str().unwrap_or("-")).collect();
    assert_eq!(folders, ["-", "b", "c", "d", "e", "f", "f", "-"]);
}

#[test]
fn named_groups_become_fields_of_any_record_that_lacks_them() {
    let scratch = Scratch::new();
    scratch
        .write("in/ana_1.txt", "A")
        .write("in/ben_2.jsonl", "{\"text\":\"B\"}\n{\"text\":\"C\",\"by\":\"own\"}")
        .write("in/other.txt", "D");
    for command in ["ingest", "dedup"] {
        let records = scratch.records(&format!("{command} in --name-fields '/(?<by>\\w+)_\\d'"));
        assert_eq!(
            Vec::from_iter(records.iter().map(|record| record["by"].as_str())),
            [Some("ana"), Some("ben"), Some("own"), None]
        );
    }
    for (pattern, cause) in [("a(b)", "no named group"), ("(?<id>.)", "its own \"id\""), ("(", "unclosed")] {
        scratch.fails(&format!("ingest in --name-fields '{pattern}'"), 2, &[cause]);
    }
}

#[test]
fn the_recipes_for_moodle_and_canvas_list_a_class_and_match_no_student_with_themselves() {
    let (mut random, scratch) = (fastrand::Rng::with_seed(1), Scratch::with_sample());
    let [copied, own, clean] = [40; 3].map(|words| prose(&mut random, words));
    let essays = [format!("{copied}. {own}"), format!("{copied}. {own}"), copied, clean];
    let moodle = [
        "Ana Lind_11_assignsubmission_file/essay.txt",
        "Ana Lind_11_assignsubmission_onlinetext/onlinetext.html",
        "Ben Oro_12_assignsubmission_file/essay.txt",
        "Cy Pell_13_assignsubmission_file/essay.txt",
    ];
    let canvas = [
        "lindana_11_901_essay.txt",
        "lindana_11_902_essay-1.txt",
        "oroben_LATE_12_903_my_essay_2_1.txt",
        "pellcy_13_904_essay.txt",
    ];
    let folders = ["ana/essay.txt", "ana/copy.txt", "ben/essay.txt", "cy/essay.txt"];
    for (name, files) in [("moodle.zip", moodle), ("canvas.zip", canvas), ("class.zip", folders)] {
        scratch.write(name, zip(&Vec::from_iter(files.into_iter().zip(&essays))));
    }
    let guide = std::fs::read_to_string(project("docs/essays.md")).unwrap();
    guide
        .split("```bash\n")
        .skip(1)
        .for_each(|block| _ = scratch.ok(&format!("set -e\n{}", block.split("```").next().unwrap())));
    for name in ["moodle.html", "canvas.html", "class.html"] {
        let page = data(&String::from_utf8(scratch.read(name)).unwrap());
        let totals =
            page["tables"][0]["rows"].as_array().unwrap().iter().map(|row| (row[1].as_f64().unwrap() * 2.0).round());
        assert_eq!(Vec::from_iter(totals), [2.0, 1.0, 1.0, 0.0], "{name}");
    }
    assert!(!String::from_utf8(scratch.read("ben.html")).unwrap().contains(&own[..20]));
}
