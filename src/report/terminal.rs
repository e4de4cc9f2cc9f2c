//! A pair as a word diff for the terminal.
//!
//! The diff of a reworded passage would be all changes. So such a passage is blanked out of both texts before they are
//! compared, and its two sides are written whole where it stands in the `+++` text.

use std::ops::Range;

use super::comparison::{counted, grouped, percent, score_text};
use super::inventory::{Contents, ListedPair};
use super::rewordings::{Rewording, blanked, rewordings};
use super::wording::reason_text;
use super::{DocumentFacts, diff};
use crate::align::{AlignOptions, Aligner};
use crate::analysis::{PAGE_BREAK, one_line, push_printable};
use crate::error::Result;
use crate::record::{merged, without};

/// The brackets around the `---` side and the `+++` side of a reworded passage.
const REWORDED_BRACKETS: [[&str; 2]; 2] = [["[~", "~]"], ["{~", "~}"]];

#[derive(Debug, Clone, Copy)]
pub(crate) struct TextStyle {
    pub colour: bool,
    /// How many unchanged words to show on each side of a change; all if none.
    pub context: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Emphasis {
    Plain,
    Removed,
    Added,
    Faint,
    Reworded,
    SharedWord,
}

/// Writes a part of the `+++` text. It is told whether a reworded passage comes before the part, and one after it.
type WritePart<'a> = &'a dyn Fn(&mut Screen, Range<usize>, [bool; 2]);

struct Screen {
    out: String,
    style: TextStyle,
}

pub(super) fn render(
    contents: &Contents,
    pair: &ListedPair,
    style: TextStyle,
    options: &AlignOptions,
    aligner: &mut Aligner,
) -> Result<String> {
    let (mut screen, from) = (Screen { out: String::new(), style }, contents.diff_start(pair));
    let sides = [from, 1 - from];
    let ([old, new], documents) =
        (sides.map(|side| contents.texts(pair)[side]), sides.map(|side| &contents.documents[pair.documents[side]]));
    let rewordings = rewordings(contents, pair, sides, options)?;
    let holes = [0, 1].map(|side| merged(rewordings.iter().map(|rewording| rewording.bytes[side].clone())));
    let changes = diff::changes([&blanked(old, &holes[0]), &blanked(new, &holes[1])]);
    screen.heading("---", &documents[0].facts, Emphasis::Removed);
    screen.heading("+++", &documents[1].facts, Emphasis::Added);
    screen.write(&format!("{}, {}", figures(pair, sides), counted(changes.len(), "change")), Emphasis::Faint);
    if !rewordings.is_empty() {
        screen.reworded_legend();
    }
    screen.out.push_str("\n\n");

    let ignored = if style.colour { aligner.ignored(new, documents[1].recipe)? } else { Vec::new() };
    let mut rewordings = rewordings.iter().peekable();
    // Writes a range of the `+++` text. `rest` gets the parts outside reworded passages.
    let mut write_new = |screen: &mut Screen, range: Range<usize>, rest: WritePart| {
        let mut start = range.start;
        while let Some(rewording) = rewordings.next_if(|rewording| rewording.bytes[1].end <= range.end) {
            rest(screen, start..rewording.bytes[1].start.max(start), [start > range.start, true]);
            screen.reworded([old, new], rewording);
            start = rewording.bytes[1].end.max(start);
        }
        rest(screen, start..range.end, [start > range.start, false]);
    };
    let mut at = 0;
    for (index, [removed, added]) in changes.iter().enumerate() {
        write_new(&mut screen, at..added.start, &|screen, part, [after_rewording, _]| {
            screen.unchanged(new, part, &ignored, [index > 0 || after_rewording, true]);
        });
        for part in without(std::slice::from_ref(removed), &holes[0]) {
            screen.changed(&old[part], Emphasis::Removed, ["[-", "-]"]);
        }
        if style.colour && !removed.is_empty() && !added.is_empty() {
            screen.out.push(' ');
        }
        write_new(&mut screen, added.clone(), &|screen, part, _| {
            screen.changed(&new[part], Emphasis::Added, ["{+", "+}"])
        });
        at = added.end;
    }
    write_new(&mut screen, at..new.trim_end().len().max(at), &|screen, part, [after_rewording, before_rewording]| {
        screen.unchanged(new, part, &ignored, [!changes.is_empty() || after_rewording, before_rewording]);
    });
    Ok(screen.out + "\n")
}

/// `sides` are those of `---` and `+++`.
fn figures(pair: &ListedPair, sides: [usize; 2]) -> String {
    let [old, new] = sides.map(|side| percent(pair.alignment.coverage[side]));
    let reworded = match pair.alignment.passages.iter().filter(|passage| passage.is_reworded()).count() {
        0 => String::new(),
        count => format!(" ({} reworded)", grouped(count)),
    };
    let passages = match pair.alignment.passages.len() {
        0 => "no shared passage".into(),
        count => format!("{}{reworded} covering {old} of --- and {new} of +++", counted(count, "passage")),
    };
    let removed = ["---", "+++"][sides[0]];
    let reason = pair.reason.map(|reason| format!("removed {removed}: {}", reason_text(reason)));
    let score = pair.score.map(|score| format!("score {}", score_text(score)));
    [reason, score, Some(passages)].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

impl Screen {
    fn heading(&mut self, sign: &str, document: &DocumentFacts, look: Emphasis) {
        let mut parts = vec![&document.id, &document.title, &document.source, &document.date, &document.url];
        parts.retain(|part| !part.is_empty());
        parts.dedup();
        let parts: Vec<_> = parts.iter().map(|part| one_line(part)).collect();
        self.write(sign, look);
        self.write(&format!(" {}\n", parts.join(" | ")), Emphasis::Plain);
    }

    fn changed(&mut self, text: &str, look: Emphasis, brackets: [&str; 2]) {
        let (lead, words) = text.split_at(text.len() - text.trim_start().len());
        let (words, trail) = words.split_at(words.trim_end().len());
        let [open, close] = if self.style.colour || words.is_empty() { [""; 2] } else { brackets };
        for (part, look) in
            [(lead, Emphasis::Plain), (open, look), (words, look), (close, look), (trail, Emphasis::Plain)]
        {
            self.write(part, look);
        }
    }

    fn reworded_legend(&mut self) {
        self.write("\nreworded: [~in ---~] {~in +++~}, with ", Emphasis::Faint);
        self.shared_word("shared words");
    }

    /// `texts` are those of `---` and `+++`. The brackets are written in colour too, since they tell the two sides apart.
    fn reworded(&mut self, texts: [&str; 2], Rewording { bytes, shared }: &Rewording) {
        for (side, [open, close]) in REWORDED_BRACKETS.into_iter().enumerate() {
            let (text, mut at) = (&texts[side][bytes[side].clone()], 0);
            self.out.extend((side > 0).then_some(' '));
            self.write(open, Emphasis::Reworded);
            for word in &shared[side] {
                self.write(&text[at..word.start], Emphasis::Reworded);
                self.shared_word(&text[word.clone()]);
                at = word.end;
            }
            self.write(&[&text[at..], close].concat(), Emphasis::Reworded);
        }
    }

    fn shared_word(&mut self, word: &str) {
        let stars = if self.style.colour { "" } else { "*" };
        self.write(&[stars, word, stars].concat(), Emphasis::SharedWord);
    }

    /// `changes` tells whether there is one before `range`, and one after it.
    fn unchanged(&mut self, text: &str, range: Range<usize>, ignored: &[Range<usize>], changes: [bool; 2]) {
        let folded =
            self.style.context.and_then(|words| fold(&text[range.clone()], changes.map(|is| words * usize::from(is))));
        let Some((hidden, words)) = folded else { return self.with_ignored(text, range, ignored) };
        self.with_ignored(text, range.start..range.start + hidden.start, ignored);
        self.write(&format!("[… {} …]", counted(words, "word")), Emphasis::Faint);
        self.with_ignored(text, range.start + hidden.end..range.end, ignored);
    }

    fn with_ignored(&mut self, text: &str, Range { mut start, end }: Range<usize>, ignored: &[Range<usize>]) {
        let first = ignored.partition_point(|range| range.end <= start);
        for range in ignored[first..].iter().take_while(|range| range.start < end) {
            let (from, to) = (range.start.max(start), range.end.min(end));
            self.write(&text[start..from], Emphasis::Plain);
            self.write(&text[from..to], Emphasis::Faint);
            start = to;
        }
        self.write(&text[start..end], Emphasis::Plain);
    }

    /// The only way in for a document's text. Colours end with each line, as pagers need.
    fn write(&mut self, text: &str, look: Emphasis) {
        let code = match look {
            Emphasis::Removed if self.style.colour => "\x1b[31;9m",
            Emphasis::Added if self.style.colour => "\x1b[32;4m",
            Emphasis::Faint if self.style.colour => "\x1b[2m",
            Emphasis::Reworded if self.style.colour => "\x1b[36m",
            Emphasis::SharedWord if self.style.colour => "\x1b[36;1m",
            _ => "",
        };
        for (index, line) in text.split(['\n', PAGE_BREAK]).enumerate() {
            self.out.extend((index > 0).then_some('\n'));
            let line = line.strip_suffix('\r').unwrap_or(line);
            if !line.is_empty() {
                self.out.push_str(code);
                push_printable(&mut self.out, line);
                self.out.push_str(if code.is_empty() { "" } else { "\x1b[0m" });
            }
        }
    }
}

/// The bytes of `text` between its first and last `kept` words, with their number, if it is worth hiding them.
fn fold(text: &str, kept: [usize; 2]) -> Option<(Range<usize>, usize)> {
    /// The fewest unchanged words that are folded away. The note that replaces them is about as long.
    const MIN_HIDDEN: usize = 4;
    let words: Vec<&str> = text.split_whitespace().collect();
    let hidden = words.get(kept[0]..words.len().checked_sub(kept[1])?).filter(|hidden| hidden.len() >= MIN_HIDDEN)?;
    let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    let last = hidden.last()?;
    Some((offset(hidden[0])..offset(last) + last.len(), hidden.len()))
}
