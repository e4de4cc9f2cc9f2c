//! `steno-similar`.
