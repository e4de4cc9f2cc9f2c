//! Shows pairs to a person: as one HTML file, or as word diffs for a terminal.
//!
//! Make a [`Report`], [`add`](Report::add) pairs to it, and ask for its [`html`](Report::html).

mod comparison;
mod diff;
mod document;
mod html;
mod overview;
mod terminal;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::align::{self, Passage};
use crate::error::Result;
use crate::recipe::Recipe;
use comparison::Comparison;
pub(crate) use document::Document;
pub(crate) use terminal::Style;

pub(crate) const DEFAULT_LIMIT: usize = 1000;
pub(crate) const DEFAULT_TITLE: &str = "Shared text";
/// A setting lists this many different values at most.
const MAX_VALUES: usize = 8;

#[derive(Debug, Clone)]
pub(crate) struct Pair {
    /// The query, then the match.
    pub documents: [Arc<Document>; 2],
    /// Finite.
    pub score: f64,
    /// Within the texts. Without them, the report aligns the pair.
    pub passages: Option<Vec<Passage>>,
    /// By which the pair was found.
    pub recipe: Option<Recipe>,
}

impl Pair {
    fn texts(&self) -> [&str; 2] {
        self.documents.each_ref().map(|document| &*document.text)
    }
}

/// Holds the best of the pairs that it is given, and each of their documents once.
pub(crate) struct Report {
    pub title: String,
    settings: Vec<(&'static str, Vec<String>)>,
    limit: usize,
    pairs: Vec<Pair>,
    documents: FxHashSet<Arc<Document>>,
    added: usize,
}

impl Report {
    /// Keeps `limit` pairs, or all if it is 0. Of pairs with the same score, the earlier stay.
    pub fn new(limit: usize) -> Self {
        Self {
            title: DEFAULT_TITLE.into(),
            settings: Vec::new(),
            limit: if limit == 0 { usize::MAX } else { limit },
            pairs: Vec::new(),
            documents: FxHashSet::default(),
            added: 0,
        }
    }

    /// Lists a setting at the foot of the report. One name may have several values.
    pub fn setting(&mut self, name: &'static str, value: impl ToString) {
        let value = value.to_string();
        match self.settings.iter_mut().find(|(known, _)| *known == name) {
            Some((_, values)) if values.contains(&value) || values.len() > MAX_VALUES => {}
            Some((_, values)) => values.push(if values.len() == MAX_VALUES { "…".into() } else { value }),
            None => self.settings.push((name, vec![value])),
        }
    }

    pub fn add(&mut self, mut pair: Pair) {
        for document in &mut pair.documents {
            match self.documents.get(document) {
                Some(known) => *document = Arc::clone(known),
                None => drop(self.documents.insert(Arc::clone(document))),
            }
        }
        self.pairs.push(pair);
        self.added += 1;
        if self.pairs.len() >= self.limit.saturating_mul(2) {
            self.keep_best();
        }
    }

    /// How many pairs are beyond the limit.
    pub fn left_out(&self) -> usize {
        self.added.saturating_sub(self.limit)
    }

    pub fn html(mut self, options: &align::Options, threads: usize) -> Result<String> {
        self.keep_best();
        if self.limit != usize::MAX {
            self.setting("Most pairs", self.limit);
        }
        html::render(&self, options, threads)
    }

    /// Gives `write` the word diff of each pair, best first.
    pub fn text(
        mut self,
        style: Style,
        options: &align::Options,
        threads: usize,
        mut write: impl FnMut(&str) -> Result<()> + Send,
    ) -> Result<()> {
        self.keep_best();
        let render = |aligner: &mut align::Aligner, index: usize| {
            let pair = &self.pairs[index];
            let text = terminal::render(pair, &Comparison::new(pair, aligner)?, style, aligner)?;
            Ok(if index == 0 { text } else { format!("\n{text}") })
        };
        comparison::for_each(self.pairs.len(), options, threads, render, |text| write(&text))
    }

    fn keep_best(&mut self) {
        self.pairs.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.pairs.truncate(self.limit);
        self.documents = self.pairs.iter().flat_map(|pair| pair.documents.clone()).collect();
    }
}
