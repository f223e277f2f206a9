//! What OpenCL's built-ins and kernelpad's annotations mean, for completion, hover and hints.

use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::LazyLock;

#[derive(Debug, Deserialize)]
pub struct Entry {
    #[serde(default)]
    pub signature: String,
    pub help: String,
}

/// Every entry, by its word. Annotations keep their `@`.
pub fn entries() -> &'static BTreeMap<String, Entry> {
    static ENTRIES: LazyLock<BTreeMap<String, Entry>> =
        LazyLock::new(|| toml::from_str(include_str!("../assets/help.toml")).expect("the embedded help is valid"));
    &ENTRIES
}

pub fn entry(word: &str) -> Option<&'static Entry> {
    entries().get(word)
}
