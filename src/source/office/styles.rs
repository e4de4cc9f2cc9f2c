//! Which styles hide their text.

use std::collections::HashMap;

/// Styles may be based on each other in a ring.
const MAX_ANCESTORS: usize = 32;

#[derive(Default)]
struct Style {
    parent: Option<String>,
    hidden: Option<bool>,
}

/// Filled as the definitions are read: a style's name first, then what is said of it.
#[derive(Default)]
pub(super) struct Styles {
    by_name: HashMap<String, Style>,
    latest: String,
}

impl Styles {
    pub(super) fn define(&mut self, name: String) {
        self.by_name.insert(name.clone(), Style::default());
        self.latest = name;
    }

    pub(super) fn set_parent(&mut self, parent: Option<String>) {
        self.by_name.entry(self.latest.clone()).or_default().parent = parent;
    }

    pub(super) fn set_hidden(&mut self, hidden: bool) {
        self.by_name.entry(self.latest.clone()).or_default().hidden = Some(hidden);
    }

    /// `None` if neither the style nor any that it is based on says.
    pub(super) fn hides(&self, name: &str) -> Option<bool> {
        let lineage = std::iter::successors(self.by_name.get(name), |style| self.by_name.get(style.parent.as_ref()?));
        lineage.take(MAX_ANCESTORS).find_map(|style| style.hidden)
    }
}
