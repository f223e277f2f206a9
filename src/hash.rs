//! The hash behind every key of a cache, and every test for "the same as before".

use std::hash::{Hash, Hasher};
use xxhash_rust::xxh3::Xxh3Default;

/// A hash that is the same in every process and run.
pub fn key(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}
