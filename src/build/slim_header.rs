//! A shortcut for drafts on PoCL, which spends most of `clBuildProgram` parsing `opencl-c.h`.
//!
//! Defining that header's guard skips it, and the few declarations that a source names are copied
//! from the installed file. PoCL does not document this, so a final build never uses it.

use crate::{plan::reflection::Device, source::Source};
use std::{collections::HashSet, sync::LazyLock};

const HEADERS: [&str; 2] = ["/usr/share/pocl/include/opencl-c.h", "/usr/local/share/pocl/include/opencl-c.h"];
const GUARD: &str = "_OPENCL_H_";

/// The header's directives and one-line declarations, the latter with their function's name.
static LINES: LazyLock<Vec<(Option<String>, String)>> = LazyLock::new(|| {
    let text =
        HEADERS.iter().find_map(|path| std::fs::read_to_string(path).ok()).unwrap_or_default().replace("\\\n", " ");
    let entry = |line: &str| {
        if line.starts_with('#') {
            return (!line.contains(GUARD) && !line.starts_with("#include")).then(|| (None, line.into()));
        }
        let (before, _) = line
            .split_once('(')
            .filter(|_| line.starts_with(|c: char| c.is_ascii_alphabetic()) && line.ends_with(';'))?;
        Some((Some(before.trim_end().rsplit([' ', '*']).next()?.into()), line.into()))
    };
    text.lines().filter_map(entry).collect()
});

/// What to put before the text of `source`, and what to add to its options, if the shortcut applies.
pub fn slim_header(device: &Device, source: &Source) -> Option<(String, String)> {
    if !device.is_pocl() || LINES.is_empty() {
        return None;
    }
    let words: HashSet<_> = source.tokens.iter().map(|token| source.word(token)).collect();
    let mut kept: Vec<&str> = Vec::new();
    for (_, line) in LINES.iter().filter(|(name, _)| {
        name.as_deref().is_none_or(|name| words.contains(name) || words.contains(name.trim_start_matches("native_")))
    }) {
        if line.starts_with("#endif") && kept.last().is_some_and(|last| last.starts_with("#if")) {
            kept.pop();
        } else {
            kept.push(line);
        }
    }
    Some((kept.join("\n") + "\n", format!(" -D{GUARD}")))
}
