//! Lists of words, written as one string.

/// Whether `word` is one of the space-separated `list`.
pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}
