//! Likeness without an index: bit-vector cosine and compression distance.

mod compressor;
mod distance;
mod features;
mod fingerprint;
mod matrix;
mod popcount;
mod ranking;

pub(crate) use compressor::Compressor;
pub(crate) use distance::{DistanceMeter, all_distances, longest_pair};
pub(crate) use features::{Fingerprinter, has_own_features, stored_bits};
pub(crate) use fingerprint::{Crowding, DEFAULT_BITS, FINGERPRINT_FIELD, Fingerprint, MAX_BITS};
pub(crate) use matrix::Matrix;
pub(crate) use popcount::Kernel;
pub(crate) use ranking::{Neighbour, NeighbourFilter};
