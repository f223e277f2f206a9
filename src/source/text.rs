//! Lines and near misses in any text.

/// The offset at which each line begins.
pub fn line_starts(text: &str) -> Vec<usize> {
    std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect()
}

/// The candidate that `word` is most likely a slip for.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let (length, allowed) = (word.chars().count(), if word.len() >= 6 { 2 } else { 1 });
    let near_in_length = candidates.into_iter().filter(|c| c.chars().count().abs_diff(length) <= allowed);
    let scored = near_in_length.map(|c| (strsim::damerau_levenshtein(&word, &c.to_lowercase()), c));
    scored.filter(|&(distance, _)| distance <= allowed).min().map(|(_, candidate)| candidate)
}
