//! Named styles, each of which may be based on another.

use std::collections::HashMap;

use super::Formatting;

/// Styles may be based on each other in a ring.
const MAX_ANCESTORS: usize = 32;

#[derive(Default)]
struct Style {
    parent: Option<String>,
    formatting: Formatting,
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

    /// Adds to the latest style. What was said of that style earlier stands.
    pub(super) fn add(&mut self, formatting: Formatting) {
        let style = self.by_name.entry(self.latest.clone()).or_default();
        style.formatting = style.formatting.over(formatting);
    }

    /// What the style called `name` says, and those that it is based on, and its name.
    pub(super) fn get(&self, name: &str) -> Formatting {
        let lineage = std::iter::successors(self.by_name.get(name), |style| self.by_name.get(style.parent.as_ref()?));
        lineage
            .take(MAX_ANCESTORS)
            .fold(Formatting::default(), |own, style| own.over(style.formatting))
            .over(Formatting::of_style_name(name))
    }
}
