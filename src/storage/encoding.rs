//! Bytes to text and back, so that a save changes only what the user changed.
//!
//! What is not valid in a file's encoding is read as a private character that stands for it, and is
//! written back as it was. So it survives any edit around it, and travels with cut and paste.

use similar::Algorithm;
use similar::DiffOp;
use std::time::Duration;
use std::time::Instant;

/// A stray byte's stand-in is this plus the byte.
const STRAY_BYTES: u32 = 0x10_FE00;
/// An unpaired UTF-16 surrogate's stand-in is this plus its distance from the first surrogate.
const STRAY_SURROGATES: u32 = 0x10_F000;
const FIRST_SURROGATE: u32 = 0xD800;
/// After this long, lines that have moved far count as edited.
const DIFF_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16 { big_endian: bool },
}

/// What a stand-in stands for.
enum Stray {
    Byte(u8),
    Surrogate(u16),
}

impl Stray {
    fn of(c: char) -> Option<Self> {
        let above = |first: u32, count: u32| u32::from(c).checked_sub(first).filter(|&index| index < count);
        let byte = above(STRAY_BYTES, 0x100).map(|byte| Self::Byte(byte as u8));
        byte.or_else(|| above(STRAY_SURROGATES, 0x800).map(|index| Self::Surrogate((FIRST_SURROGATE + index) as u16)))
    }

    fn stand_in(self) -> char {
        let code = match self {
            Self::Byte(byte) => STRAY_BYTES + u32::from(byte),
            Self::Surrogate(unit) => STRAY_SURROGATES + u32::from(unit) - FIRST_SURROGATE,
        };
        char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
    }
}

impl Encoding {
    /// The encoding of a file, and the length of its byte-order mark.
    fn of(bytes: &[u8]) -> (Self, usize) {
        match bytes {
            [0xEF, 0xBB, 0xBF, ..] => (Self::Utf8, 3),
            [0xFF, 0xFE, ..] => (Self::Utf16 { big_endian: false }, 2),
            [0xFE, 0xFF, ..] => (Self::Utf16 { big_endian: true }, 2),
            _ => (Self::Utf8, 0),
        }
    }

    fn decode(self, bytes: &[u8]) -> String {
        let mut text = String::with_capacity(bytes.len());
        let stray_bytes = |bytes: &[u8]| bytes.iter().map(|&byte| Stray::Byte(byte).stand_in()).collect::<String>();
        let Self::Utf16 { big_endian } = self else {
            for chunk in bytes.utf8_chunks() {
                text += chunk.valid();
                text += &stray_bytes(chunk.invalid());
            }
            return text;
        };
        let (pairs, odd) = bytes.as_chunks();
        let units = pairs.iter().copied().map(if big_endian { u16::from_be_bytes } else { u16::from_le_bytes });
        let stand_in = |error: std::char::DecodeUtf16Error| Stray::Surrogate(error.unpaired_surrogate()).stand_in();
        text.extend(char::decode_utf16(units).map(|decoded| decoded.unwrap_or_else(stand_in)));
        text + &stray_bytes(odd)
    }

    fn encode(self, text: &str, bytes: &mut Vec<u8>) {
        for (at, c) in text.char_indices() {
            let Self::Utf16 { big_endian } = self else {
                match Stray::of(c) {
                    Some(Stray::Byte(byte)) => bytes.push(byte),
                    _ => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                }
                continue;
            };
            let spell = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
            match Stray::of(c) {
                // Anywhere but at the end, half a unit would garble all that follows.
                Some(Stray::Byte(byte)) if at + c.len_utf8() == text.len() => bytes.push(byte),
                Some(Stray::Surrogate(unit)) => bytes.extend(spell(unit)),
                _ => bytes.extend(c.encode_utf16(&mut [0; 2]).iter().copied().flat_map(spell)),
            }
        }
    }
}

/// The text of a file: UTF-8, or UTF-16 with its mark, with every line ending as `\n`.
pub fn decode(bytes: &[u8]) -> String {
    let (encoding, mark) = Encoding::of(bytes);
    unify_line_endings(&encoding.decode(&bytes[mark..]))
}

/// `text` with replacement characters for its stand-ins, as compilers and people get it.
pub fn readable(text: &str) -> String {
    match text.is_ascii() {
        true => text.into(),
        false => text.replace(|c| Stray::of(c).is_some(), "\u{fffd}"),
    }
}

pub fn unify_line_endings(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Encodes `text` as `original` was encoded. Each line keeps its ending, and a new one gets the file's usual one.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::of(original);
    let old = encoding.decode(&original[mark..]);
    let (old_lines, old_endings): (Vec<_>, Vec<_>) = lines_with_endings(&old).unzip();
    let count = |wanted: &&str| old_endings.iter().filter(|ending| *ending == wanted).count();
    let usual = ["\r", "\r\n", "\n"].into_iter().max_by_key(count).unwrap_or("\n");

    let new_lines: Vec<_> = text.split('\n').collect();
    let (mut joined, mut previous) = (String::with_capacity(text.len()), "");
    for (index, (line, origin)) in new_lines.iter().zip(origins(&old_lines, &new_lines)).enumerate() {
        let kept = origin.map(|origin| old_endings[origin]).filter(|ending| !ending.is_empty());
        let ending = match kept.unwrap_or(usual) {
            _ if index + 1 == new_lines.len() => "",
            // A lone carriage return would fuse with a line feed that follows it.
            "\n" if previous == "\r" && line.is_empty() => "\r",
            ending => ending,
        };
        joined.extend([line, ending]);
        previous = ending;
    }
    let mut bytes = original[..mark].to_vec();
    encoding.encode(&joined, &mut bytes);
    bytes
}

/// The last line has no ending, and may be empty.
fn lines_with_endings(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some(end) = text.find(['\r', '\n']) else { return Some((text, "")) };
        let next = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
        rest = Some(&text[next..]);
        Some((&text[..end], &text[end..next]))
    })
}

/// For each new item, the old one that it is, or that it has taken the place of.
fn origins<T: Eq + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<Option<usize>> {
    let mut origins = vec![None; new.len()];
    let deadline = Some(Instant::now() + DIFF_TIME);
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline) {
        if matches!(step, DiffOp::Equal { .. } | DiffOp::Replace { .. }) {
            step.new_range().zip(step.old_range()).for_each(|(new, old)| origins[new] = Some(old));
        }
    }
    origins
}

/// Puts the stray bytes of `exact` back into `edited`, which was typed over `lossy`: a reading of the same file
/// with replacement characters. `None` if `lossy` is no such reading.
pub fn with_strays_of(exact: &str, lossy: &str, edited: &str) -> Option<String> {
    /// Characters, with each run of unreadable ones as one piece.
    fn pieces(text: &str) -> Vec<String> {
        let unreadable = |c: &char| *c == char::REPLACEMENT_CHARACTER || Stray::of(*c).is_some();
        let characters: Vec<_> = text.chars().collect();
        characters.chunk_by(|a, b| unreadable(a) && unreadable(b)).map(String::from_iter).collect()
    }
    let (exact, lossy, edited) = (pieces(exact), pieces(lossy), pieces(edited));
    let first = |piece: &String| readable(piece).chars().next();
    if !exact.iter().map(first).eq(lossy.iter().map(first)) {
        return None;
    }
    let restored = edited.iter().zip(origins(&lossy, &edited)).map(|(piece, origin)| match origin {
        Some(origin) if lossy[origin] == *piece => &*exact[origin],
        _ => piece,
    });
    Some(restored.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// "красный" and "зеленый" in CP1251.
    const RED: &[u8] = b"\xea\xf0\xe0\xf1\xed\xfb\xe9";
    const GREEN: &[u8] = b"\xe7\xe5\xeb\xe5\xed\xfb\xe9";

    #[test]
    fn a_save_keeps_mark_endings_and_stray_bytes() {
        let original = b"\xef\xbb\xbf// gr\xf6\xdfe\r\nint a;\r\nint b;";
        let edited = decode(original).replace("int a;", "int c;\nint d;");
        assert_eq!(encode_like(original, &edited), b"\xef\xbb\xbf// gr\xf6\xdfe\r\nint c;\r\nint d;\r\nint b;");
    }

    #[test]
    fn comments_that_read_alike_keep_their_own_bytes() {
        let original = [b"// ", RED, b"\n// ", GREEN, b"\nint a; // ", RED].concat();
        let text = decode(&original);
        let edited = [b"// ", RED, b"\n// ", GREEN, b"\nint  b; // ", RED].concat();
        assert_eq!(encode_like(&original, &text.replace("a;", " b;")), edited);
        let without_first_line = text.split_once('\n').expect("two lines").1;
        assert_eq!(encode_like(&original, without_first_line), original[RED.len() + 4..]);
    }

    #[test]
    fn equal_lines_keep_their_own_endings() {
        assert_eq!(encode_like(b"}\r\n}\n}\ra\r\nb\n", "}\n}\n}\nA\nb\n"), b"}\r\n}\n}\rA\r\nb\n");
    }

    #[test]
    fn a_lone_carriage_return_swallows_no_line() {
        assert_eq!(encode_like(b"\na\r", "a\n\n"), b"a\n\n");
        assert_eq!(decode(&encode_like(b"\n\na\r", "a\n\n")), "a\n\n");
    }

    #[test]
    fn a_save_keeps_utf_16() {
        let original = b"\xff\xfea\0\r\0\n\0";
        assert_eq!(decode(original), "a\n");
        assert_eq!(encode_like(original, "\u{e9}\n"), b"\xff\xfe\xe9\0\r\0\n\0");
    }

    #[test]
    fn a_save_keeps_a_lone_surrogate() {
        let original = b"\xff\xfea\0\r\0\n\0\0\xd8\n\0";
        assert_eq!(readable(&decode(original)), "a\n\u{fffd}\n");
        let edited = decode(original).replace('a', "\u{e9}");
        assert_eq!(encode_like(original, &edited), b"\xff\xfe\xe9\0\r\0\n\0\0\xd8\n\0");
    }

    #[test]
    fn text_that_was_read_with_replacement_characters_gets_its_bytes_back() {
        let original = [b"int a; // ", RED, b"\n// ", GREEN].concat();
        let lossy = String::from_utf8_lossy(&original);
        let restored = with_strays_of(&decode(&original), &lossy, &lossy.replace("a;", "bc;")).expect("the same file");
        assert_eq!(encode_like(&original, &restored), [b"int bc; // ", RED, b"\n// ", GREEN].concat());
        assert_eq!(with_strays_of(&decode(&original), "another file", ""), None);
    }
}
