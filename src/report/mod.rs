//! Shows pairs to people.
