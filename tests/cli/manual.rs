//! The manual is true: its examples run, and its man pages say what its Markdown does.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::prose::prose;
use crate::support::{Scratch, project};

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(project(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// Runs an `example` unless it needs the network.
fn run_example(scratch: &Scratch, example: &str) {
    if !example.contains("https://") {
        scratch.ok(&format!("set -e\n{example}"));
    }
}

/// Runs the code blocks of a `page` in order, in a copy of the sample, and returns that copy. A block marked `sh` must
/// succeed, and each command of a block marked `console` must print what the page shows. Blocks marked `bash` install,
/// or need data or a cluster.
fn run_page(page: &Path) -> Scratch {
    let (text, scratch) = (fs::read_to_string(page).unwrap(), Scratch::with_sample());
    for block in text.split("\n```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", example) => run_example(&scratch, example),
            ("console", _) => {
                for step in block.split("\n$ ").skip(1) {
                    let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
                    let printed = scratch.ok(&format!("exec 2>&1; {line}")).stdout;
                    assert_eq!(printed.trim_end(), shown, "{}: {line}", page.display());
                }
            }
            _ => {}
        }
    }
    scratch
}

#[test]
fn the_examples_in_the_docs_run_and_print_what_they_show() {
    for page in files_in("docs", "md").into_iter().chain([project("README.md")]) {
        run_page(&page);
    }
}

#[test]
fn every_command_has_a_man_page_whose_examples_run() {
    for command in files_in("bin", "rs") {
        let name = command.file_stem().unwrap().to_str().unwrap();
        let page = fs::read_to_string(project(&format!("man/{name}.1"))).unwrap();
        let plain = |roff: &str| roff.replace(r"\-", "-").replace(r"\(aq", "'").replace(r"\e", "\\");
        let examples: Vec<_> = page.split(".EX\n\\&").skip(1).map(|rest| plain(rest.lines().next().unwrap())).collect();
        let scratch = Scratch::with_sample();
        examples.iter().for_each(|example| run_example(&scratch, example));
        assert!(!examples.is_empty() && page.contains("EXIT STATUS"), "{name}");
        for shell in ["bash", "zsh", "fish"] {
            assert!(Scratch::new().ok(&format!("{name} --completions {shell}")).stdout.contains("verbose"));
        }
    }
}

#[test]
fn the_guides_find_what_the_sample_hides() {
    for (page, file, wanted, unwanted) in [
        ("news", "report.html", "<mark>", "release-library"),
        ("news", "shared.csv", "courier-ferry,gazette-ferry", "bees"),
        ("essays", "essays.html", "3 documents checked, 2 with shared text", "Main source</th>"),
        ("scholars", "quotations.csv", "courier-ferry,release-ferry", "gazette-market"),
        ("scholars", "reprints.html", "release-library-2", "gazette-market"),
        ("leaks", "leaks.html", "gazette-market", "courier-bees"),
        ("indexes", "new.html", "6 documents checked, 5 with shared text", "release-library"),
    ] {
        let text = String::from_utf8(run_page(&project(&format!("docs/{page}.md"))).read(file)).unwrap();
        assert!(text.contains(wanted) && !text.contains(unwanted), "{file}");
    }
}

#[test]
fn a_repeated_night_adds_nothing_twice() {
    let line = "make -s DAY=new; rm new.done; make -s DAY=new; index-info archive.idx";
    assert_eq!(Scratch::with_sample().records(line)[0]["documents"], 12);
}

#[test]
fn the_nightly_batch_finds_partial_lifts_from_the_archive_and_within_a_day() {
    let (mut random, scratch) = (fastrand::Rng::with_seed(1), Scratch::with_sample());
    let [old, new] = [30; 2].map(|words| prose(&mut random, words));
    let mut story = |id: &str, lifted: &str| {
        let text = format!("{}. {lifted}. {}.", prose(&mut random, 200), prose(&mut random, 200));
        format!("{}\n", serde_json::json!({"id": id, "text": text}))
    };
    scratch.write("monday.jsonl", story("m", &old));
    scratch.write(
        "tuesday.jsonl",
        [("a", &*old), ("b", &new), ("c", &new), ("d", "None")].map(|(id, lifted)| story(id, lifted)).concat(),
    );
    let page = scratch.ok("make -s DAY=monday && make -s DAY=tuesday && cat tuesday.html").stdout;
    assert!(page.contains("4 documents checked, 3 with shared text"));
}

#[test]
fn each_man_page_made_from_the_docs_is_fresh() {
    for (source, name, section, summary) in [
        ("overview", "retold", 7, "find copied text and show where it came from"),
        ("records", "retold-records", 5, "the JSON lines that retold's commands exchange"),
        ("index-format", "retold-index", 5, "the format of retold's index files"),
    ] {
        let markdown = fs::read_to_string(project(&format!("docs/{source}.md"))).unwrap();
        let (title, version) = (name.to_uppercase(), env!("CARGO_PKG_VERSION"));
        let page = format!(
            ".\\\" Made from docs/{source}.md\n.TH {title} {section} \"\" \"retold {version}\" \"retold manual\"\n\
             .SH NAME\n{name} \\- {summary}\n.SH DESCRIPTION\n{}",
            roff(markdown.split_once('\n').unwrap().1)
        );
        let path = project(&format!("man/{name}.{section}"));
        if std::env::var_os("UPDATE_MAN").is_some() {
            fs::write(&path, &page).unwrap();
        }
        assert!(fs::read_to_string(path).unwrap() == page, "{name} is stale: run `UPDATE_MAN=1 cargo test man_page`");
    }
}

/// Converts as much of Markdown as those pages use.
fn roff(markdown: &str) -> String {
    let escaped = |text: &str| {
        let text = text.replace('\\', r"\e").replace('-', r"\-").replace('\'', r"\(aq");
        text.split_inclusive('\n')
            .map(|line| if line.starts_with('.') { format!("\\&{line}") } else { line.into() })
            .collect::<String>()
    };
    let (mut page, mut number, mut column) = (String::new(), None, 0);
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        page += &match event {
            Event::Start(Tag::Heading { level: HeadingLevel::H2, .. }) => ".SH ".into(),
            Event::Start(Tag::Paragraph) => ".PP\n".into(),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => ".IP\n.EX\n".into(),
            Event::End(TagEnd::CodeBlock) => ".EE\n".into(),
            Event::Start(Tag::List(first)) => {
                number = first;
                continue;
            }
            Event::Start(Tag::Item) => match &mut number {
                Some(number) => format!(".IP {}. 4\n", std::mem::replace(number, *number + 1)),
                None => ".IP \\(bu 4\n".into(),
            },
            // A table becomes a list, which fits any terminal: each row under its first cell.
            Event::Start(Tag::TableHead | Tag::TableRow) => {
                column = 0;
                if matches!(event, Event::Start(Tag::TableHead)) { ".TP 4\n\\fI".into() } else { ".TP 4\n".into() }
            }
            Event::Start(Tag::TableCell) => {
                column += 1;
                ["", "", "\n"].get(column).unwrap_or(&" \\(em ").to_string()
            }
            Event::End(TagEnd::TableHead) => "\\fR\n".into(),
            Event::End(TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item | TagEnd::TableRow) | Event::SoftBreak => {
                "\n".into()
            }
            Event::Text(text) => escaped(&text),
            Event::Code(code) => format!("\\fB{}\\fP", escaped(&code)),
            Event::Start(Tag::Table(_)) | Event::End(_) => continue,
            other => panic!("no roff for {other:?}"),
        };
    }
    page
}
