//! The jobs that find passages across a corpus.

mod originals;
mod passages;
mod reprints;
mod results;
mod texts;

use super::{Input, Language};
use crate::search::MaxDf;
pub(crate) use passages::{PassageSettings, passages};
pub(crate) use reprints::reprints;
pub(crate) use results::PassageOutput;

pub(crate) struct ReuseSettings {
    pub min_run: usize,
    pub ocr: bool,
    pub language: Option<Language>,
    pub ignore: Option<Input>,
    pub max_df: Option<MaxDf>,
}
