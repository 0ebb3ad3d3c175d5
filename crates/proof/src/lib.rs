//! Internal to Signoff: experiments that show whether the checks cover a change.
//!
//! `syntax` reads code, `change` divides the work into tests and changed parts, `known` finds what needs no
//! experiment, and `trial` runs the checks on variants in a draft. Nothing here knows of a model or a session.

mod change;
mod discover;
mod known;
mod prove;
mod summary;
mod syntax;
mod trial;
mod work;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use signoff_protocol::{ProofCode, ProofFinding};

pub use discover::{Discovered, usual_check};
pub use known::ran_no_tests;
pub use prove::{Place, prove};
pub use summary::{untried, with_untried};
pub use trial::{Memory, fails_no_worse};
pub use work::{ChangedFile, Check, IgnoredChange, Progress, Work};

/// Whether more work on the code or its tests can make this finding go away.
pub fn is_curable(finding: &ProofFinding) -> bool {
    // The checks are the plan's, and the builder cannot change them.
    !matches!(finding.code, ProofCode::CannotFail | ProofCode::NotTried)
}

fn finding(code: ProofCode, text: impl Into<String>) -> ProofFinding {
    ProofFinding { code, text: text.into(), path: None, line: None }
}

/// `line` counts from 0.
fn finding_at(code: ProofCode, text: impl Into<String>, path: &str, line: Option<usize>) -> ProofFinding {
    let line = line.and_then(|line| u32::try_from(line + 1).ok());
    ProofFinding { code, text: text.into(), path: Some(path.into()), line }
}

/// Code or a command inside a sentence.
fn quoted(text: &str) -> String {
    const MAX_QUOTED_CHARS: usize = 80;
    format!("`{}`", signoff_protocol::first_line(text, MAX_QUOTED_CHARS))
}

/// A pattern in which layout means nothing, and `^` and `$` match at each line.
fn pattern(text: &str) -> Regex {
    // Runners and keywords are ASCII, and the Unicode classes take far longer to compile.
    let ascii = [(r"\w", "[[:word:]]"), (r"\d", "[0-9]"), (r"\b", r"(?-u:\b)")];
    let text = ascii.iter().fold(text.to_owned(), |text, (class, narrower)| text.replace(class, narrower));
    Regex::new(&format!("(?xm){text}")).expect("the pattern is valid")
}

/// A runner's output without its colours, which some print even into a pipe.
fn uncoloured(output: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
    COLOUR.replace_all(output, "")
}

/// The names and numbers in `text`.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Whether `word` is one of the space-separated `list`.
fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}
