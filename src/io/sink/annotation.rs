//! The fields that `--annotate` adds, in JSON lines and in shards.

/// The fields of `--annotate`, each with the name to which a user's own field of that name moves.
pub(super) const MOVES: [(&str, &str); 2] = [("cluster", "cluster_orig"), ("duplicate_of", "duplicate_of_orig")];
