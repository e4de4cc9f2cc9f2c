//! Writes the types of the Python functions' keyword arguments from the commands' flags, and checks the committed file.

use std::any::TypeId;
use std::fmt::Write;
use std::path::PathBuf;

use clap::{Arg, ArgAction};

use super::{align, decontaminate, dedup, index_build, passages, phrases, query, render_diff, reprints};
use crate::cli::{check_generated, definition};
use crate::retrieve::sets::MaxDf;

/// The flags that no function takes: they choose files to write, or how to talk to a terminal, or stand for an argument.
const COMMAND_ONLY: &str = "output out-dir dropped summary state annotate format quiet verbose completions self text";
/// The flags whose values are documents, which Python may hold in memory.
const WITH_DOCUMENTS: [&str; 3] = ["against", "also", "ignore"];

const HEAD: &str = r#""""The keyword arguments of each function: a command's flags, which the command's --help explains.

`UPDATE_MAN=1 cargo test python_keywords` writes this file from the commands' definitions.
"""

import os
from collections.abc import Sequence
from typing import Literal, TypedDict

from retold._input import Documents

Path = str | os.PathLike[str]
"#;

/// The Python type of the values that `flag` takes.
fn python_type(flag: &Arg) -> String {
    let parsed = flag.get_value_parser().type_id();
    let is_among = |types: &[TypeId]| types.iter().any(|known| parsed == *known);
    let choices: Vec<_> = flag.get_possible_values().iter().map(|value| format!("{:?}", value.get_name())).collect();
    let one_value = match flag.get_value_names() {
        _ if !flag.get_action().takes_values() => return "bool".into(),
        _ if flag.get_long().is_some_and(|name| WITH_DOCUMENTS.contains(&name)) => return "Path | Documents".into(),
        _ if !choices.is_empty() => &format!("Literal[{}]", choices.join(", ")),
        Some([name]) if name == "SIZE" => "int | str",
        _ if is_among(&[TypeId::of::<u8>(), TypeId::of::<u16>(), TypeId::of::<u32>(), TypeId::of::<usize>()]) => "int",
        _ if is_among(&[TypeId::of::<f64>(), TypeId::of::<MaxDf>()]) => "float",
        _ if is_among(&[TypeId::of::<PathBuf>()]) => "Path",
        _ => "str",
    };
    match flag.get_action() {
        ArgAction::Append => format!("{one_value} | Sequence[{one_value}]"),
        _ => one_value.into(),
    }
}

#[test]
fn python_keywords() {
    let not_for_spans = "sweep with-docs spans threshold measure min-shared keep date-format exact key against ignore \
        max-df ngram-size chars no-stem keep-stopwords stopwords dehyphenate old-spelling symbols operators \
        no-operators language";
    // Each class with its command, and the flags that its functions leave out besides the command-only flags.
    let classes = [
        ("Query", definition::<query::Args>(), ""),
        ("Passages", definition::<passages::Args>(), ""),
        ("Reprints", definition::<reprints::Args>(), ""),
        ("Phrases", definition::<phrases::Args>(), ""),
        ("Align", definition::<align::Args>(), "id-field text-field name-fields skip-bad max-record"),
        ("Dedup", definition::<dedup::Args>(), "sweep with-docs spans whole-lines whole-sentences"),
        ("Duplicates", definition::<dedup::Args>(), "sweep"),
        ("Spans", definition::<dedup::Args>(), not_for_spans),
        ("Decontaminate", definition::<decontaminate::Args>(), "evals with-docs"),
        ("Leaks", definition::<decontaminate::Args>(), "evals"),
        ("Build", definition::<index_build::Args>(), ""),
        ("Report", definition::<render_diff::Args>(), "color context"),
    ];
    let mut file = HEAD.to_owned();
    for (class, command, left_out) in classes {
        write!(file, "\n\nclass {class}(TypedDict, total=False):\n").unwrap();
        for (name, flag) in command.get_arguments().filter_map(|flag| Some((flag.get_long()?, flag))) {
            if !COMMAND_ONLY.split(' ').chain(left_out.split(' ')).any(|other| other == name) {
                writeln!(file, "    {}: {}", name.replace('-', "_"), python_type(flag)).unwrap();
            }
        }
    }
    check_generated("python/retold/_keywords.py", &file);
}
