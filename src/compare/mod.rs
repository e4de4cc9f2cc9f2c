//! Likeness without an index: bit-vector cosine and compression distance.

mod compressor;
mod distance;
mod features;
mod fingerprint;
mod gathered;
mod hash;
mod listing;
mod matrix;
mod popcount;
mod ranking;

pub(crate) use compressor::Compressor;
pub(crate) use distance::{Meter, all_distances, longest_pair};
pub(crate) use features::{Fingerprinter, has_own_features, stored_bits};
pub(crate) use fingerprint::{Crowding, Fingerprint, MAX_BITS};
pub(crate) use gathered::Gathered;
pub(crate) use listing::{Entry, Listing, Report, first_repeated_id};
pub(crate) use matrix::Matrix;
pub(crate) use popcount::Kernel;
pub(crate) use ranking::Selection;
