//! Quoting a server's words without the keys that it may have echoed.

use signoff_config::ApiKey;
use signoff_protocol::{first_line, printable};

/// Of a server's own words in a message. The rest is in `response_text`.
const MAX_PROBLEM: usize = 400;
/// Shorter keys are placeholders for local servers, and hiding them would hide common words.
const MIN_SECRET: usize = 8;

pub(crate) fn without_keys<'a>(text: &str, keys: impl IntoIterator<Item = &'a ApiKey>) -> String {
    let secrets = keys.into_iter().map(ApiKey::expose).filter(|key| key.len() >= MIN_SECRET);
    secrets.fold(text.to_owned(), |text, key| text.replace(key, "[key]"))
}

/// A server's words, made fit for a message.
pub(crate) fn one_line<'a>(problem: &str, keys: impl IntoIterator<Item = &'a ApiKey>) -> String {
    let joined = without_keys(problem, keys).split_whitespace().collect::<Vec<_>>().join(" ");
    first_line(&printable(&joined), MAX_PROBLEM)
}
