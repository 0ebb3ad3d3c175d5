//! One line that says where a setting is wrong, and how to put it right.

use std::fmt::Display;
use std::path::Path;

use signoff_protocol::printable;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Error {
    /// `FILE:LINE`, a file, a variable or a flag.
    place: String,
    problem: String,
}

impl Error {
    pub(crate) fn new(place: impl Display, problem: impl Display) -> Self {
        Self { place: one_line(&place.to_string()), problem: one_line(&problem.to_string()) }
    }

    pub(crate) fn file(path: &Path, problem: impl Display) -> Self {
        Self::new(path.display(), problem)
    }
}

/// Text from a file, made safe to show as one line.
pub(crate) fn one_line(text: &str) -> String {
    printable(text.trim()).replace('\n', "␊")
}

/// Puts what serde says about the setting `key` in a user's terms.
pub(crate) fn explain(key: &str, message: &str) -> String {
    // Serde puts the wrong name, and then each right one, between backticks.
    let mut names = message.split('`').skip(1).step_by(2);
    let is_key = message.starts_with("unknown field");
    if is_key || message.starts_with("unknown variant") {
        let wrong = names.next().unwrap_or_default();
        let right: Vec<_> = names.collect();
        let fix = match &nearest(wrong, &right)[..] {
            [] => format!("use one of {}", right.join(", ")),
            near => format!("did you mean `{}`?", near.join("` or `")),
        };
        return match is_key {
            true => format!("unknown setting `{key}`; {fix}"),
            false => format!("`{key}` cannot be `{wrong}`; {fix}"),
        };
    }
    let Some((found, expected)) = message.strip_prefix("invalid ").and_then(|rest| rest.rsplit_once(", expected "))
    else {
        return if key == "." { message.to_owned() } else { format!("`{key}`: {message}") };
    };
    let expected = match expected {
        "u32" | "u64" => "a whole number",
        "a nonzero u64" => "a whole number above 0",
        "a nonzero u16" => "a port from 1 to 65535",
        "f64" => "a number",
        "a sequence" => "a list in [brackets]",
        "a string" | "path string" | "string or table" => "text in quotes",
        "a boolean" => "true or false",
        other if other == "a map" || other.starts_with("struct ") => "a table",
        other => other,
    };
    let found = found.split_once(": ").map_or(found, |(_, found)| found);
    let subject = if key == "." { "it".to_owned() } else { format!("`{key}`") };
    format!("{subject} must be {expected}, not {}", found.replace("sequence", "a list"))
}

/// The name that is most like `wrong`, and any that is almost as much so.
fn nearest<'a>(wrong: &str, right: &[&'a str]) -> Vec<&'a str> {
    /// Below this likeness a suggestion misleads more often than it helps.
    const ALIKE: f64 = 0.8;
    const TIE: f64 = 0.02;
    let wrong = wrong.to_lowercase();
    let scored = right.iter().map(|name| (strsim::jaro_winkler(&wrong, &name.to_lowercase()), *name));
    let least = scored.clone().map(|(score, _)| score - TIE).fold(ALIKE, f64::max);
    scored.filter(|(score, _)| *score >= least).map(|(_, name)| name).collect()
}
