//! Which styles hide their text, and how they lay out a paragraph.

use std::collections::HashMap;

use super::ParagraphLayout;

/// Styles may be based on each other in a ring.
const MAX_ANCESTORS: usize = 32;

#[derive(Default)]
struct Style {
    parent: Option<String>,
    hidden: Option<bool>,
    layout: ParagraphLayout,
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

    /// Adds to the layout of the latest style. What was said of that style earlier stands.
    pub(super) fn add_layout(&mut self, layout: ParagraphLayout) {
        let style = self.by_name.entry(self.latest.clone()).or_default();
        style.layout = style.layout.over(layout);
    }

    /// `None` if neither the style nor any that it is based on says.
    pub(super) fn hides(&self, name: &str) -> Option<bool> {
        self.lineage(name).find_map(|style| style.hidden)
    }

    pub(super) fn layout(&self, name: &str) -> ParagraphLayout {
        self.lineage(name).fold(ParagraphLayout::default(), |layout, style| layout.over(style.layout))
    }

    /// The style, and then those that it is based on.
    fn lineage(&self, name: &str) -> impl Iterator<Item = &Style> {
        std::iter::successors(self.by_name.get(name), |style| self.by_name.get(style.parent.as_ref()?))
            .take(MAX_ANCESTORS)
    }
}
