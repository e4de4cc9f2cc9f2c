//! The jobs that find passages across a corpus.

mod originals;
mod passages;
mod reprints;
mod texts;

use super::{Input, Language};
use crate::search::MaxDf;
pub(crate) use passages::{PassageOutput, PassageSettings, passages};
pub(crate) use reprints::reprints;

pub(crate) struct ReuseSettings {
    pub min_run: usize,
    pub ocr: bool,
    pub language: Option<Language>,
    pub ignore: Option<Input>,
    pub max_df: Option<MaxDf>,
}
