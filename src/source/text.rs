//! Bytes to text and back, so that a save changes only what the user changed.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use std::collections::HashMap;

/// The text of a file: UTF-8, or UTF-16 with its mark, with every line ending as `\n`.
pub fn decode(bytes: &[u8]) -> String {
    unify_line_endings(&UTF_8.decode(bytes).0)
}

pub fn unify_line_endings(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Encodes `text` as `original` was encoded. A line that is still there keeps its exact bytes,
/// stray ones included.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    let old = UTF_8.decode(original).0;
    let ending = match old.matches("\r\n").count() * 2 > old.matches('\n').count() {
        true => "\r\n",
        false if old.contains('\r') && !old.contains('\n') => "\r",
        false => "\n",
    };
    let mut bytes = original[..mark].to_vec();
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let unit = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        bytes.extend(text.replace('\n', ending).encode_utf16().flat_map(unit));
        return bytes;
    }
    let old_lines: HashMap<_, _> = original[mark..]
        .split_inclusive(|&byte| byte == b'\n')
        // A lone carriage return would fuse with a line feed that follows it.
        .filter(|line| !line.ends_with(b"\r"))
        .map(|line| (unify_line_endings(&String::from_utf8_lossy(line)), line))
        .collect();
    for line in text.split_inclusive('\n') {
        match old_lines.get(line) {
            Some(kept) => bytes.extend_from_slice(kept),
            None => bytes.extend(line.replace('\n', ending).bytes()),
        }
    }
    bytes
}

/// The offset at which each line begins.
pub fn line_starts(text: &str) -> Vec<usize> {
    std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect()
}

/// The candidate that `word` is most likely a slip for.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = if word.len() >= 6 { 2 } else { 1 };
    let scored = candidates.into_iter().map(|c| (strsim::damerau_levenshtein(&word, &c.to_lowercase()), c));
    scored.filter(|&(distance, _)| distance <= allowed).min().map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_save_keeps_mark_endings_and_stray_bytes() {
        let original = b"\xef\xbb\xbf// gr\xf6\xdfe\r\nint a;\r\nint b;";
        let edited = decode(original).replace("int a;", "int c;\nint d;");
        assert_eq!(encode_like(original, &edited), b"\xef\xbb\xbf// gr\xf6\xdfe\r\nint c;\r\nint d;\r\nint b;");
    }

    #[test]
    fn a_lone_carriage_return_swallows_no_line() {
        assert_eq!(encode_like(b"\na\r", "a\n\n"), b"a\n\n");
    }

    #[test]
    fn a_save_keeps_utf_16() {
        let original = b"\xff\xfea\0\r\0\n\0";
        assert_eq!(decode(original), "a\n");
        assert_eq!(encode_like(original, "\u{e9}\n"), b"\xff\xfe\xe9\0\r\0\n\0");
    }
}
