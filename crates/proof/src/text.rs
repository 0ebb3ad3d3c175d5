//! Reading words, patterns and names in plain text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Code or a command inside a sentence.
pub(crate) fn quoted(text: &str) -> String {
    const MAX_QUOTED_CHARS: usize = 80;
    format!("`{}`", signoff_protocol::first_line(text, MAX_QUOTED_CHARS))
}

/// A pattern in which layout means nothing, and `^` and `$` match at each line.
pub(crate) fn pattern(text: &str) -> Regex {
    // Runners and keywords are ASCII, and the Unicode classes take far longer to compile.
    let ascii = [(r"\w", "[[:word:]]"), (r"\d", "[0-9]"), (r"\b", r"(?-u:\b)")];
    let text = ascii.iter().fold(text.to_owned(), |text, (class, narrower)| text.replace(class, narrower));
    Regex::new(&format!("(?xm){text}")).expect("the pattern is valid")
}

/// A runner's output without its colours, which some print even into a pipe.
pub(crate) fn uncoloured(output: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
    COLOUR.replace_all(output, "")
}

/// The names and numbers in `text`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Whether `text` holds `piece`, and not only inside a longer word.
pub(crate) fn mentions(text: &str, piece: &str) -> bool {
    let joins =
        |before: &str, after: &str| before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
    text.match_indices(piece).any(|(at, _)| !joins(&text[..at], piece) && !joins(piece, &text[at + piece.len()..]))
}

/// Whether `word` is one of the space-separated `list`.
pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}
