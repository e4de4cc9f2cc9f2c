//! Formulas, symbols and superscripts, in pages and in word processors' files. The texts are invented.

use super::office::{docx, run, text_of};
use super::zip;
use crate::support::Scratch;

const MATHML: &str = "<mn>2</mn><mfrac><mn>3</mn><mrow><mi>x</mi><mo>+</mo><mn>4</mn></mrow></mfrac><mo>≤</mo>\
    <msup><mn>10</mn><mn>3</mn></msup><msqrt><mi>y</mi></msqrt>";
const ON_ONE_LINE: &str = "So 2 3/(x+4) ≤10^3 √y.";

#[test]
fn a_formula_keeps_its_operators_in_every_format() {
    assert_eq!(text_of("a.html", format!("<p>So <math>{MATHML}</math>.")), ON_ONE_LINE);
    assert_eq!(
        text_of("a.xml", format!("<TEI><text><p>So <formula><math>{MATHML}</math></formula>.</p></text></TEI>")),
        ON_ONE_LINE
    );
    let object = format!(
        "<math><semantics><mrow>{MATHML}</mrow><annotation encoding='StarMath 5.0'>3 over x</annotation></semantics></math>"
    );
    let content = "<text><p>So <frame anchor-type='as-char'><object href='./Object 1'/></frame>.</p></text>";
    let odt = [
        ("mimetype", "application/vnd.oasis.opendocument.text"),
        ("content.xml", content),
        ("Object 1/content.xml", &object),
    ];
    assert_eq!(text_of("a.odt", zip(&odt)), ON_ONE_LINE);

    let office = "<r><t>2</t></r><f><fPr/><num><r><t>3</t></r></num><den><r><t>x+4</t></r></den></f><r><t>≤</t></r>\
        <del><r><t>9</t></r></del><sSup><e><r><t>10</t></r></e><sup><r><t>3</t></r></sup></sSup><rad><deg/><e><r><t>y</t></r></e></rad>";
    let in_docx = |math: &str| {
        text_of("a.docx", docx(&format!("<p>{}<oMath>{math}</oMath>{}</p>", run("", "So "), run("", ".")), &[]))
    };
    assert_eq!(in_docx(office), ON_ONE_LINE);
    let sum = "<nary><naryPr><chr val='∑'/></naryPr><sub><r><t>i</t></r></sub><sup/>\
        <e><d><dPr><begChr val='['/><endChr val=']'/></dPr><e><r><t>i</t></r></e></d></e></nary>";
    assert_eq!(in_docx(sum), "So ∑_i [i].");
    let rtf = r"{\rtf1 So {\mmath{\*\moMath {\mf{\mnum{\mr 3}}{\mden{\mr x+4}}}}{\mmathPict{\pict 00}}}.}";
    assert_eq!(text_of("a.rtf", rtf), "So 3/(x+4).");
}

#[test]
fn a_page_gives_each_formula_once_and_so_leaks_a_benchmark() {
    let math = |tex: &str| {
        format!(
            "<math><semantics><mi>drawn</mi><annotation encoding='application/x-tex'>{tex}</annotation></semantics></math>"
        )
    };
    let writers: [&dyn Fn(&str) -> String; 6] = [
        &|tex| format!("<span class=katex><span>{}</span><span class=katex-html>drawn</span></span>", math(tex)),
        &|tex| format!("<script type='math/tex; mode=display'>{tex}</script>"),
        &|tex| {
            format!(
                "<span class=MathJax_Preview>drawn</span><span class=MathJax>{}</span><script type=math/tex>{tex}</script>",
                math(tex)
            )
        },
        &|tex| {
            format!(
                "<mjx-container><mjx-math>drawn</mjx-math><mjx-assistive-mml>{}</mjx-assistive-mml></mjx-container>",
                math(tex)
            )
        },
        &|tex| {
            format!(
                "<span class=mwe-math-element><span style='display:none'>{}</span><img alt=drawn></span>",
                math(&format!("{{\\displaystyle {tex}}}"))
            )
        },
        &|tex| format!("<img class=latex alt='${tex}$'>"),
    ];
    let question = |first: &str, second: &str| format!("A tank leaks. If {first} and {second}, how large can x be?");
    let (first, second, scratch) = (r"x + 3y \le 40", r"\frac{x}{2} \cdot y = 18", Scratch::new());
    let in_tex = question(&format!("${first}$"), &format!("${second}$"));
    for (number, writer) in writers.iter().enumerate() {
        let page = format!("<p>{}", question(&writer(first), &writer(second)));
        assert_eq!(text_of("a.html", &page), in_tex);
        scratch.write(&format!("in/{number}.html"), page);
    }
    let fraction = "<math><mfrac><mi>x</mi><mn>2</mn></mfrac><mo>⋅</mo><mi>y</mi><mo>=</mo><mn>18</mn></math>";
    scratch
        .write("in/signs.html", question("x + 3y &le; 40", fraction))
        .write("in/other.html", question("x + 3y &ge; 40", fraction));
    scratch.write("evals.jsonl", serde_json::json!({"problem": in_tex}).to_string());
    assert_eq!(super::column(&scratch.ok("decontaminate --evals evals.jsonl in").stdout, "id"), ["in/other.html"]);
}

#[test]
fn the_symbol_font_gives_its_greek_letters() {
    let symbols = "<r><sym font='Symbol' char='F061'/></r><r><sym font='Wingdings' char='F0E0'/></r>";
    let body = format!("<p>{symbols}{}{}</p>", run("<rFonts ascii='Symbol'/>", "b\u{f067}"), run("", " rays"));
    assert_eq!(text_of("a.docx", docx(&body, &[])), "α βγ rays");
    assert_eq!(text_of("a.rtf", r"{\rtf1{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}}{\f1 a\'b3} rays}"), "α≥ rays");
}

#[test]
fn a_raised_number_joins_no_word_but_raised_letters_do() {
    let (raised, expected) = ("<vertAlign val='superscript'/>", "The flood 12 of the 3rd");
    let runs = [run("", "The flood"), run(raised, "1"), run(raised, "2"), run("", " of the 3"), run(raised, "rd")];
    assert_eq!(text_of("a.docx", docx(&format!("<p>{}</p>", runs.concat()), &[])), expected);
    assert_eq!(text_of("a.rtf", r"{\rtf1 The flood{\super 12} of the 3{\super rd}}"), expected);
    assert_eq!(text_of("a.html", "The flood<sup><a href=#n>12</a></sup> of the 3<sup>rd</sup>"), expected);
    let page = "BT /F 12 Tf 72 700 Td (The flood) Tj 4 Ts (12) Tj 0 Ts ( of the 3) Tj 4 Ts (rd) Tj ET";
    assert_eq!(text_of("a.pdf", super::pdf::pdf(&[page])), expected);
}
