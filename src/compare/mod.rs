//! Likeness without an index: bit-vector cosine and compression distance.
