//! Finds the words of a text that count for nothing: boilerplate, and what a query openly quotes.

use std::ops::Range;

use super::holders::{Partners, Rank};
use super::plan::{Query, SearchPlan};
use super::runs::RunFinder;
use crate::align::{IgnoredNgrams, Quoted, block_quotes_of};
use crate::analysis::TokenText;
use crate::error::Result;
use crate::index::Doc;
use crate::record::Document;

/// If more than this share of a text's words are quotations, `--skip-quoted` ignores none of those quotations.
/// Otherwise a pair of quotation marks around a copied essay would hide it.
const MOST_QUOTATION: f64 = 0.9;

/// Marks the ignored words of one text after another. Each thread has its own.
pub(super) struct Marker<'a> {
    plan: &'a SearchPlan<'a>,
    ignored: Option<IgnoredNgrams>,
    /// Finds the runs of words that more than `--max-df` documents have. None without that flag.
    widespread: Option<RunFinder<'a>>,
}

/// Accepts no document as a partner. It serves a search that only counts the documents that have each run of words.
struct NoPartners;

impl Partners for NoPartners {
    fn rank(&self, _: Doc) -> Result<Rank> {
        Ok(0)
    }

    fn ranks(&self) -> [Range<Rank>; 2] {
        [0..0, 0..0]
    }

    fn accepts(&self, _: Doc) -> Result<bool> {
        Ok(false)
    }
}

impl<'a> Marker<'a> {
    pub fn new(plan: &'a SearchPlan<'a>) -> Result<Self> {
        let recipe = &plan.corpus.recipe;
        let (analysis, n) = (recipe.recipe.analysis().unwrap_or_default(), recipe.recipe.shape().unwrap_or_default().n);
        let ignored =
            (!plan.ignored.is_empty()).then(|| IgnoredNgrams::new(&plan.ignored, analysis, n, &recipe.stem_logs));
        let widespread = plan.max_df.map(|most| RunFinder::new(plan.corpus, plan.min_run, most, plan.cache_bytes / 4));
        Ok(Self { plan, ignored: ignored.transpose()?, widespread })
    }

    /// Marks as ignored the words of `text` that `--ignore` or `--max-df` covers. Returns the ranges of words that
    /// `--skip-quoted` leaves out besides, without marking those. `document` must be present if the plan [needs
    /// records](SearchPlan::needs_records).
    pub fn mark(&mut self, text: &mut TokenText, document: Option<&Document>) -> Result<Vec<Range<usize>>> {
        let mut quoted = Vec::new();
        if let Some(document) = document.filter(|_| self.plan.needs_records()) {
            let whole = document.text();
            let ignored = self.ignored.as_mut().map_or_else(Vec::new, |ignored| ignored.find(&whole));
            text.words_in(&whole, &ignored).into_iter().for_each(|words| text.ignore(words));
            if self.plan.skip_quoted {
                quoted = quoted_words(text, &whole, &Quoted::find(&whole, &block_quotes_of(document)));
            }
        }
        if let Some(finder) = &mut self.widespread {
            finder.find(&Query { text, doc: None }, &NoPartners)?;
            finder
                .spread
                .iter()
                .enumerate()
                .filter(|word| *word.1 > 0)
                .for_each(|(word, _)| text.ignore(word..word + 1));
        }
        quoted.retain(|words| !words.is_empty());
        Ok(quoted)
    }
}

/// The ranges of words that `--skip-quoted` leaves out of a document: its lists of references, and its quotations
/// unless those are nearly all of it. `whole` is the document's text, and `text` its tokens.
fn quoted_words(text: &TokenText, whole: &str, Quoted { quotations, references }: &Quoted) -> Vec<Range<usize>> {
    let (mut left_out, quotations) = (text.words_in(whole, references), text.words_in(whole, quotations));
    let mut is_own: Vec<_> = text.tokens.iter().map(|token| !token.is_ignored()).collect();
    left_out.iter().for_each(|words| is_own[words.clone()].fill(false));
    let count_own = |words: &[bool]| words.iter().filter(|&&is_own| is_own).count();
    let quoted: usize = quotations.iter().map(|words| count_own(&is_own[words.clone()])).sum();
    if quoted as f64 <= MOST_QUOTATION * count_own(&is_own) as f64 {
        left_out.extend(quotations);
    }
    left_out
}
