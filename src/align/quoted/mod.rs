//! Finds what a text openly takes from others: quotations and lists of references.
//!
//! Whatever is found here is excused from a total, so every rule errs towards finding less: a stray mark, a tab or a
//! heading must not hide a copy.

mod marks;
mod references;

use std::ops::Range;

use crate::analysis::Offsets;
use crate::record::{BLOCK_QUOTES_FIELD, Document, merged};

/// The most characters in a line of hard-wrapped text. A longer line is taken for a whole paragraph, whose indent is
/// a first-line indent and does not mark a block quotation.
const WRAPPED_CHARS: usize = 120;
/// The fewest words in a line that introduces a block quotation with a colon, as "As Voss writes:" does. A shorter
/// line, such as "Introduction:", is taken for a heading. Each earlier line of the same paragraph counts as a word.
const ANNOUNCING_WORDS: usize = 3;

/// What a text openly takes from others. Each list has byte ranges in rising order, which do not touch.
pub(crate) struct Quoted {
    pub quotations: Vec<Range<usize>>,
    pub references: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
struct TextLine<'a> {
    /// The text of the line, with its line break.
    text: &'a str,
    start: usize,
}

impl TextLine<'_> {
    fn end(self) -> usize {
        self.start + self.text.len()
    }

    fn is_blank(self) -> bool {
        self.text.trim().is_empty()
    }

    fn is_indented(self) -> bool {
        self.text.starts_with("    ") || self.text.starts_with('\t')
    }

    fn is_list_item(self) -> bool {
        let (text, rest) = (self.text.trim_start(), references::without_number(self.text));
        let marker = text[..text.len() - rest.len()].trim_end();
        marker.ends_with(|last: char| !last.is_ascii_digit() && last != '[')
    }

    fn may_be_wrapped(self) -> bool {
        self.text.trim().chars().nth(WRAPPED_CHARS).is_none()
    }
}

/// The code points of the paragraphs that the file of `document` marked as quotations.
pub(crate) fn block_quotes_of(document: &Document) -> Vec<[usize; 2]> {
    let field = document.record.object.get(BLOCK_QUOTES_FIELD);
    field.and_then(|field| serde_json::from_str(&field.json()).ok()).unwrap_or_default()
}

impl Quoted {
    /// Finds the quotations and the lists of references in `text`. `block_quotes` are the ranges of code points that
    /// the text's file marked as quotations, from [`block_quotes_of`].
    pub fn find(text: &str, block_quotes: &[[usize; 2]]) -> Self {
        let mut start = 0;
        let line = |text| TextLine { text, start: (start, start += str::len(text)).0 };
        let lines: Vec<_> = text.split_inclusive('\n').map(line).collect();
        let paragraphs: Vec<_> = lines.split(|line| line.is_blank()).filter(|lines| !lines.is_empty()).collect();

        let mut found = indented_blocks(&paragraphs);
        for lines in paragraphs {
            let marked = lines.iter().filter(|line| line.text.trim_start().starts_with('>'));
            found.extend(marked.map(|line| line.start..line.end()));
            let Range { start, end } = bytes_of(lines);
            found
                .extend(marks::quotations(&text[start..end]).into_iter().map(|own| start + own.start..start + own.end));
        }
        if !block_quotes.is_empty() {
            let offsets = Offsets::code_points(text);
            found.extend(block_quotes.iter().map(|&[start, end]| offsets.to_bytes(&(start..end.max(start)))));
        }
        Self { quotations: merged(found.into_iter()), references: references::lists(&lines) }
    }
}

fn bytes_of(lines: &[TextLine]) -> Range<usize> {
    lines[0].start..lines[lines.len() - 1].end()
}

/// The paragraphs of plain text that are set off by an indent.
///
/// An indent at the start of a paragraph marks nothing. So a block must have several wrapped lines that are all
/// indented, or be announced by a colon. A list is no quotation, and where most paragraphs are indented, none is.
fn indented_blocks(paragraphs: &[&[TextLine]]) -> Vec<Range<usize>> {
    let is_indented = |lines: &[TextLine]| lines.iter().all(|line| line.is_indented());
    if 2 * paragraphs.iter().filter(|lines| is_indented(lines)).count() > paragraphs.len() {
        return Vec::new();
    }
    let is_set_off = |before: &[TextLine], lines: &[TextLine]| {
        let announcement = before[before.len() - 1].text.trim_end();
        announcement.ends_with(':') && announcement.split_whitespace().count() + before.len() > ANNOUNCING_WORDS
            || lines.len() > 1 && lines.iter().all(|line| line.may_be_wrapped())
    };
    let blocks = paragraphs
        .array_windows()
        .filter(|[before, lines]| is_indented(lines) && !lines[0].is_list_item() && is_set_off(before, lines));
    blocks.map(|[_, lines]| bytes_of(lines)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `⟦` and `⟧` enclose what must be found. The texts are invented.
    #[track_caller]
    fn check(marked: &str) {
        let text = marked.replace(['⟦', '⟧'], "");
        let Quoted { quotations, references } = Quoted::find(&text, &[]);
        let found = merged(quotations.into_iter().chain(references));
        let found: Vec<_> = found.into_iter().map(|range| text[range].trim()).collect();
        let expected = marked.split('⟦').skip(1).map(|rest| rest.split('⟧').next().unwrap().trim());
        assert_eq!(found, expected.collect::<Vec<_>>(), "{marked}");
    }

    #[test]
    fn quotation_marks_must_open_and_close_as_marks_do() {
        check("He wrote ⟦“one”⟧, ⟦\"two\"⟧, ⟦« trois »⟧, ⟦„vier“⟧ and ⟦「五」⟧.");
        check("As she says, ⟦‘the workers’ wages were the town’s shame.’⟧ So are ⟦‘free markets’⟧ and so on.");
        check("A 5\" pipe and a 7\" pipe. A stray \"mark hides nothing up to ⟦\"the next quotation\"⟧.");
        check("It's the boys' turn: ⟦‘don’t go’⟧, said the 5\" disk's 3\" twin.");
        check("In the '90s the owners' mills closed. A stray “mark hides nothing up to ⟦“this”⟧.");
        check("An open \"mark\n\nends with its paragraph\" here.");
        check(&format!("'Tis true that {} the owners' mills closed.", "the tide was high and ".repeat(9)));
    }

    #[test]
    fn an_indent_marks_a_block_and_not_the_start_of_a_paragraph() {
        check("As one writer has it:\n\n⟦\tThe mills closed.⟧\n\nI doubt that.");
        check("So it is said.\n\n⟦    The mills closed\n    one by one.⟧\n\n⟦> Or so.⟧");
        check("Title\n\nMy own words.\n\n\tThe mills closed.");
        check("It has these faults:\n\n    * The mills closed.\n    * The ponds silted up.");
        check("Title\n\nIntroduction:\n\n\tThe mills closed.");
        check(&format!("Title\n\nMy own words.\n\n\t{0}\n\t{0}", "The mills closed. ".repeat(9)));
        check("I will argue as follows:\n\n\tThe mills closed.\n\n\tThe ponds silted up.");
    }

    #[test]
    fn references_are_told_by_their_entries_and_end_with_them() {
        let styles = [
            "Voss, A. (1999) Tides and towns of the northern coast. Norby Press.\nNorby Trust (n.d.) Mills.",
            "Voss, Anna. Tides and Towns. Norby Press, 1999.\n\n“Mills.” Norby Trust, www.norby.example/mills.",
            "[1] A. Voss and B. de Wit, “Tides,” J. Mills, vol. 3, pp. 1–9, May 1999.\n[2] https://norby.example/a",
            "1. Voss A, Wit B. Tides and towns. J Mills. 1999;3:1-9.\n2. Wit B. Ponds. Norby: Norby Press; 2001.",
            "Voss, A. (1999) Tides and towns of the\nnorthern coast. Norby Press.\nWit, Ben. Ponds and\nraces. Norby, 2001.",
            "Иванов А. Б. Приливы и мельницы. М.: Норби, 1999.\nПетров В. Пруды. СПб., 2001.",
            "[1] 张三. 潮汐与磨坊[J]. 磨坊学报, 1999.\n[2] 李四. 池塘[M]. 北京: 诺比出版社, 2001.",
        ];
        for entries in styles {
            check(&format!("My own words.\n\n⟦What I read\n{entries}⟧\n\nAppendix\n\nThe mills closed in 1890."));
        }
        check("My own words.\n\n⟦Works consulted\n\nVoss, A. (1999) Tides. Norby Press.⟧\n\nThe mills closed.");
        check("Contents\nSources\nConclusion\n\nSources\n\nI used the record office.\n\nThe mills closed.");
        check("On May 3, 1999, Dr. Voss and Mr. Wit left Norby.\n\nOn June 9, 2001, Dr. Voss and Ms. Oro came back.");
        check("However, Voss (1999) argues that the mills closed.\nIn Norby, Wit (2001) finds that they did not.");
        check(
            "Dr. Voss says that all of the mills had closed by the time of the flood (Voss, 1999).\n\nMr. Wit says that some of them were still at work when the war broke out (Wit, 2001).",
        );
    }
}
