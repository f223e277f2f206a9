//! Changes to a text that keep a driver's compiler from crashing. None changes a result, a line or a column.

use crate::plan::reflection::Device;

pub fn apply(device: &Device, text: String) -> String {
    if device.is_rusticl() && text.contains("read_image") { inline_all(&text) } else { text }
}

/// Rusticl 25 and 26 crash on a helper that reads an image with no sampler, unless Clang has inlined it.
/// Rusticl itself inlines every function later.
fn inline_all(text: &str) -> String {
    let begin = "#pragma clang attribute push (__attribute__((always_inline)), apply_to = function)";
    // An error at the end of the text stays on its last line.
    let last_line = text.trim_end().lines().count();
    format!("{begin}\n#line 1\n{text}\n\n#line {last_line}\n#pragma clang attribute pop\n")
}
