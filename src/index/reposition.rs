//! Makes positions for the documents of an index: when indexes are merged, and when a search needs positions that its
//! index lacks.

use std::sync::Arc;

use super::batch::{AnalysisPlan, DocumentAnalyser};
use super::positions::PositionWriter;
use super::{Doc, OpenIndex, PositionRecipe, PositionSegment};
use crate::analysis::TokenText;
use crate::context::Context;
use crate::error::Result;
use crate::parallel::Batch;
use crate::record::ResolvedRecipe;

/// Tokens that a worker has read from records.
#[derive(Default)]
struct TokenBatch(Vec<TokenText>);

impl Batch for TokenBatch {}

/// Adds to `writer` the word positions of each document of `index` that is true in `wanted`. The tokens are copied from
/// the index's own position segments if those were made by the writer's recipe, and are otherwise made again from the
/// records.
pub(super) fn add_positions(
    writer: &mut PositionWriter,
    index: &OpenIndex,
    wanted: &[bool],
    recipe: &ResolvedRecipe,
    cx: &Context,
) -> Result<()> {
    if let Some(segments) = index.positions_by(writer.recipe) {
        return writer.add_segments(segments, |doc| wanted.get(doc) == Some(&true));
    }
    let plan = AnalysisPlan {
        recipe: recipe.clone(),
        ngrams: false,
        positions: Some(writer.recipe),
        record: false,
        stored: false,
    };
    index.for_each_document(
        wanted.len() as Doc,
        cx,
        || DocumentAnalyser::new(&plan),
        |analyser, document, doc, batch: &mut TokenBatch| {
            batch.0.extend(if wanted[doc as usize] { analyser.tokens(document)? } else { None });
            Ok(())
        },
        |batch| batch.0.iter().try_for_each(|text| writer.add(text)),
    )
}

impl OpenIndex {
    /// The index's position segments, if it has any and they were made with the language, spelling rules and kind of
    /// seeds of `recipe`.
    fn positions_by(&self, recipe: PositionRecipe) -> Option<&[Arc<PositionSegment>]> {
        self.positions.as_deref().filter(|segments| segments.iter().all(|segment| segment.recipe == recipe))
    }

    /// Makes sure that the index has position segments made by `recipe`. If it lacks them, they are built from its
    /// records and kept for this run only; the file does not change.
    pub fn ensure_positions(&mut self, recipe: PositionRecipe, resolved: &ResolvedRecipe, cx: &Context) -> Result<()> {
        if self.positions_by(recipe).is_none() {
            let (mut writer, wanted) = (PositionWriter::new(recipe, cx)?, vec![true; self.documents() as usize]);
            add_positions(&mut writer, self, &wanted, resolved, &cx.within_budget())
                .and_then(|()| writer.close_last())?;
            self.positions = Some(writer.into_segments(self.name())?);
        }
        Ok(())
    }
}
