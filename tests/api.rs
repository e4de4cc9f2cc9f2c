//! The jobs, as a Rust program runs them.

use std::sync::mpsc::channel;
use std::thread;

use retold::ErrorKind;
use retold::job::{self, Context, Input, Output, sink};

/// Documents 0 and 1 are the same, as are 2 and 3, and so on.
fn twins(count: usize) -> Input {
    Input::texts((0..count).map(|at| (at.to_string(), format!("red fox {0} ran {0} far {0}", at / 2))))
}

#[test]
fn two_jobs_run_at_once_and_each_can_be_cancelled_alone() {
    let contexts = [Context::default().with_threads(2), Context::default().with_threads(2)];
    let (started, starts) = channel();
    thread::scope(|scope| {
        // The queries have no end, so only cancelling ends a job.
        let [first, second] = [0, 1].map(|number| {
            let (cx, started) = (&contexts[number], started.clone());
            let pairs = sink::for_each_pair(|_| (), move |()| Ok(started.send(number).map_err(std::io::Error::other)?));
            scope.spawn(move || job::search(Default::default(), twins(2), Some(endless()), pairs, cx))
        });
        for number in [0, 1] {
            starts.iter().find(|&found| found == number).unwrap();
        }
        contexts[0].cancel();
        assert_eq!(first.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
        starts.try_iter().count();
        assert_eq!(starts.recv(), Ok(1));
        contexts[1].cancel();
        assert_eq!(second.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    });
}

fn endless() -> Input {
    Input::texts(std::iter::repeat(("again", "red fox 0 ran 0 far 0")))
}

#[test]
fn every_job_stops_when_it_is_cancelled() {
    let cx = Context::default();
    cx.cancel();
    let pairs = || sink::json_lines(Output::writer(std::io::sink()));
    let nowhere = || Output::writer(std::io::sink());
    for outcome in [
        job::build(Default::default(), endless(), nowhere(), &cx),
        job::search(Default::default(), endless(), None, pairs(), &cx),
        job::dedup(Default::default(), endless(), sink::kept_documents(nowhere()), &cx),
        job::cut_spans(Default::default(), endless(), sink::kept_documents(nowhere()), &cx),
        job::align(Default::default(), twins(2), pairs(), &cx),
        job::compare(Default::default(), endless(), pairs(), &cx),
        job::report(Default::default(), twins(2), nowhere(), &cx),
    ] {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
    }
}

#[test]
fn an_index_that_one_job_builds_is_searched_by_the_next() {
    let (folder, cx) = (tempfile::tempdir().unwrap(), Context::default());
    let path = folder.path().join("docs.idx");
    job::build(Default::default(), twins(4), Output::index_file(&path).unwrap(), &cx).unwrap();
    let mut table = Vec::new();
    job::search(Default::default(), Input::paths([&path]), None, sink::csv(Output::writer(&mut table)), &cx).unwrap();
    let pairs: Vec<_> = str::from_utf8(&table).unwrap().lines().skip(1).map(|line| &line[..7]).collect();
    assert_eq!(pairs, ["0,1,1.0", "1,0,1.0", "2,3,1.0", "3,2,1.0"]);
}

#[test]
fn cut_spans_gives_what_is_left_of_each_document() {
    let input = || {
        Input::texts([
            ("notice", "Tickets are sold on board."),
            ("ferry", "The ferry sails at noon from the north pier."),
            ("story", "Bees swarm. The ferry sails at noon."),
            ("digest", "Tickets are sold on; the ferry sails at noon from the north pier."),
        ])
    };
    let (mut settings, mut verdicts) = (job::SpanSettings::default(), Vec::new());
    (settings.words, settings.unit) = (4, job::CutUnit::Sentence);
    let describe = |verdict: &job::Verdict| match verdict.duplicate_of() {
        Some(pair) => pair.ids().join(" repeats "),
        None => verdict.document().unwrap().text().into_owned(),
    };
    let sink = sink::for_each_verdict(describe, |verdict| {
        verdicts.push(verdict);
        Ok(())
    });
    job::cut_spans(settings, input(), sink, &Context::default()).unwrap();
    assert_eq!(verdicts[0], "Tickets are sold on board.");
    assert_eq!(verdicts[2..], ["Bees swarm.", "digest repeats ferry"]);
    settings.words = 0;
    let outcome = job::cut_spans(settings, input(), sink::for_each_verdict(|_| (), Ok), &Context::default());
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn decontaminate_names_the_benchmark_and_the_item_of_a_leak() {
    let question = "Which pier does the electric ferry leave from when the northern crossing is closed by ice?";
    let folder = tempfile::tempdir().unwrap();
    let mut settings = job::DecontaminateSettings::default();
    let input =
        || Input::texts([("clean", "Wild bees visit gardens.".into()), ("leak", format!("A quiz. {question}"))]);
    let outcome =
        job::decontaminate(settings.clone(), input(), sink::for_each_verdict(|_| (), Ok), &Context::default());
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Usage);

    settings.evals = vec![folder.path().join("quiz.jsonl")];
    std::fs::write(&settings.evals[0], format!(r#"{{"id":"q1","question":"{question}"}}"#)).unwrap();
    let describe = |verdict: &job::Verdict| {
        verdict.duplicate_of().map(|pair| format!("{} of {}", pair.ids().join(" has "), pair.benchmark().unwrap()))
    };
    let mut leaks = Vec::new();
    let sink = sink::for_each_verdict(describe, |leak| {
        leaks.push(leak);
        Ok(())
    });
    job::decontaminate(settings, input(), sink, &Context::default()).unwrap();
    assert_eq!(leaks, [None, Some("leak has q1 of quiz".into())]);
}

#[test]
fn errors_have_a_kind() {
    let folder = tempfile::tempdir().unwrap();
    let kind = |content: Option<&[u8]>| {
        let path = folder.path().join(if content.is_some() { "file" } else { "absent" });
        content.inspect(|content| std::fs::write(&path, content).unwrap());
        let pairs = sink::for_each_pair(|_| (), Ok);
        job::search(Default::default(), Input::paths([path]), None, pairs, &Context::default()).unwrap_err().kind()
    };
    assert_eq!(kind(None), ErrorKind::Io);
    assert_eq!(kind(Some(b"{\"text\":\"a\"}\n{\"text\":}\n")), ErrorKind::BadRecord);
    assert_eq!(kind(Some(b"{\"_retold_error\":\"ngrams: no\"}\n")), ErrorKind::Upstream);
    assert_eq!(kind(Some(&include_bytes!("fixtures/format-1/en.idx")[..200])), ErrorKind::BadIndex);
}
