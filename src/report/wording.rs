//! What a report calls things, which depends on the command that wrote its input.

use serde::Serialize;

use crate::record::Reason;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReportKind {
    Shared,
    Reprints,
    Duplicates,
    Spans,
    Leaks,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Wording {
    /// The two sides of a pair.
    pub roles: [&'static str; 2],
    /// The earlier and the later side, where the dates tell and matter.
    dated_roles: Option<[&'static str; 2]>,
    /// The title of the list of totals, and what one of its rows is.
    #[serde(skip)]
    pub queries: [&'static str; 2],
    /// What a query shares text with, unless that is known to be a source.
    matched: &'static str,
    /// What the limit counts.
    #[serde(skip)]
    pub compared: &'static str,
}

impl ReportKind {
    pub fn of(reason: Option<Reason>) -> Self {
        match reason {
            None => Self::Shared,
            Some(Reason::Similar | Reason::SameText | Reason::SameKey) => Self::Duplicates,
            Some(Reason::RepeatedSpan) => Self::Spans,
            Some(Reason::Question | Reason::Answer | Reason::Run) => Self::Leaks,
        }
    }

    pub fn wording(self) -> Wording {
        let shared = Wording {
            roles: ["Query", "Match"],
            dated_roles: Some(["Earlier text", "Later text"]),
            queries: ["Documents", "document"],
            matched: "document",
            compared: "pair",
        };
        let dropped =
            Wording { dated_roles: None, queries: ["Dropped", "dropped document"], matched: "kept document", ..shared };
        match self {
            Self::Shared => shared,
            Self::Reprints => Wording {
                roles: ["Printing", "Other printing"],
                dated_roles: Some(["Earlier printing", "Later printing"]),
                compared: "printing",
                ..shared
            },
            Self::Duplicates => Wording { roles: ["Dropped document", "Kept document"], ..dropped },
            Self::Spans => {
                Wording { roles: ["Cut document", "Kept document"], queries: ["Cut", "cut document"], ..dropped }
            }
            Self::Leaks => Wording { roles: ["Dropped document", "Item"], matched: "item", ..dropped },
        }
    }
}

pub(super) fn reason_text(reason: Reason) -> &'static str {
    match reason {
        Reason::Similar => "similar text",
        Reason::SameText => "same text",
        Reason::SameKey => "same key",
        Reason::RepeatedSpan => "repeated span",
        Reason::Question => "has the question",
        Reason::Answer => "has the answer",
        Reason::Run => "has a run of words",
    }
}
