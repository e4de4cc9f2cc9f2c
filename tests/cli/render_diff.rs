//! `render-diff`.
