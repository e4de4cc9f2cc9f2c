//! Finds every match.
