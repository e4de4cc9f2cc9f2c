//! Finds the passages that two texts share.
