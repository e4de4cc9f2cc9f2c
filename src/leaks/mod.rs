//! Finds benchmark items in documents.
//!
//! `items` picks a few short runs of each item's words as its seeds. `scan` looks every run of a
//! document up among those, and `verify` aligns an item with the places where enough of them are.

mod items;
mod scan;
mod verify;

pub(crate) use items::{Item, Items};
pub(crate) use scan::{Leak, Scanner};
