//! Mends `window.ron` before eframe reads it, which trusts its numbers and panics on a bad one.

use crate::storage;
use regex::Captures;
use regex::Regex;
use std::ops::RangeInclusive;
use std::path::Path;

/// What stands before a number, the values that it may have, and its default.
const NUMBERS: [(&str, RangeInclusive<f64>, f64); 4] = [
    (r"\bzoom_factor:\s*", 0.19..=5.01, 1.0),
    (r"\bscale_factor:\s*", 0.25..=16.0, 1.0),
    (r"\binner_size_points:\s*\(x:\s*", 1.0..=1e5, 1440.0),
    (r"\binner_size_points:\s*\(x:[^,]*,\s*y:\s*", 1.0..=1e5, 860.0),
];

/// All else in the file stays as it is.
pub fn mend(path: &Path) -> anyhow::Result<()> {
    let Ok(stored) = std::fs::read_to_string(path) else { return Ok(()) };
    let mut mended = stored.clone();
    for (before, range, default) in NUMBERS {
        let usable = |found: &Captures| match found[2].parse().is_ok_and(|number| range.contains(&number)) {
            true => found[0].to_owned(),
            false => format!("{}{default:?}", &found[1]),
        };
        mended = Regex::new(&format!("({before})([-+.0-9A-Za-z_]+)"))?.replace_all(&mended, usable).into_owned();
    }
    if mended == stored { Ok(()) } else { storage::write(path, mended.as_bytes()) }
}
