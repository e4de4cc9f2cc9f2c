//! Hebrew and Arabic, which most PDF writers draw from left to right, last letter first.

use icu_properties::CodePointMapData;
use icu_properties::props::BidiClass;

fn class(character: char) -> BidiClass {
    CodePointMapData::<BidiClass>::new().get(character)
}

pub(super) fn is_right_to_left(character: char) -> bool {
    !character.is_ascii() && matches!(class(character), BidiClass::RightToLeft | BidiClass::ArabicLetter)
}

fn is_left_to_right(character: char) -> bool {
    matches!(class(character), BidiClass::LeftToRight | BidiClass::EuropeanNumber | BidiClass::ArabicNumber)
}

/// Puts a line that was drawn from left to right into the order in which it is read.
pub(super) fn to_reading_order(line: &str) -> String {
    let mut characters: Vec<char> = line.chars().collect();
    let count = |test: fn(char) -> bool| line.chars().filter(|&character| test(character)).count();
    if count(is_right_to_left) > count(is_left_to_right) {
        characters.reverse();
        reverse_runs(&mut characters, is_left_to_right, is_right_to_left);
    } else {
        reverse_runs(&mut characters, is_right_to_left, is_left_to_right);
    }
    characters.into_iter().collect()
}

/// Reverses each stretch that starts and ends with a `member` and holds no `opposite`.
fn reverse_runs(characters: &mut [char], member: fn(char) -> bool, opposite: fn(char) -> bool) {
    for run in characters.split_mut(|&character| opposite(character)) {
        let is_member = |&character: &char| member(character);
        if let (Some(first), Some(last)) = (run.iter().position(is_member), run.iter().rposition(is_member)) {
            run[first..=last].reverse();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_latin_words_keep_their_order() {
        let reversed = |text: &str| text.chars().rev().collect::<String>();
        let (hello, world) = ("שלום לכם", "עולם גדול");
        let drawn = format!("{} PDF 17 {}", reversed(world), reversed(hello));
        assert_eq!(to_reading_order(&drawn), format!("{hello} PDF 17 {world}"));
        let drawn = format!("he said {} and left", reversed(hello));
        assert_eq!(to_reading_order(&drawn), format!("he said {hello} and left"));
    }
}
