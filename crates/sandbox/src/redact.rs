//! Keeping the values of env files out of output, even when one is split between two reads.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Shorter values, such as `true` or `5432`, occur in output for other reasons.
const MIN_CHARS: usize = 8;
/// The same, for a variable whose name says that it is secret.
const MIN_SECRET_CHARS: usize = 4;
const SECRET_WORDS: [&str; 5] = ["KEY", "SECRET", "TOKEN", "PASS", "PWD"];
/// Real env files are a few kilobytes.
const MAX_FILE_BYTES: u64 = 256 << 10;

/// Names and values as they are written. A line without a name continues the value above it.
pub(crate) fn assignments(file: &Path) -> Vec<(String, String)> {
    let mut bytes = Vec::new();
    if file.is_file() {
        let _ = File::open(file).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    }
    parse(&encoding_rs::UTF_8.decode(&bytes).0)
}

/// Unlike a loader, this takes every dialect and every line, and expands nothing: `cat` prints values as they stand.
fn parse(text: &str) -> Vec<(String, String)> {
    let mut name = "";
    let mut assignments = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        let value = match line.split_once('=').filter(|(_, value)| !value.trim_matches(['=', '"']).is_empty()) {
            Some((left, value)) => {
                name = left.trim_start_matches("export ").trim();
                value.trim()
            }
            None if line.trim_end_matches(['=', '"']).bytes().all(|b| b.is_ascii_uppercase() || b == b'_') => continue,
            None => line,
        };
        let value = match value.chars().next() {
            Some(quote @ ('"' | '\'' | '`')) => value[1..].rsplit_once(quote).map_or(&value[1..], |(inner, _)| inner),
            _ => value.split(" #").next().unwrap_or(value).trim_end().trim_end_matches(['"', '\'']),
        };
        assignments.extend(value.split("\\n").map(|part| (name.to_owned(), part.to_owned())));
    }
    assignments
}

#[derive(Default)]
pub(crate) struct Redactor {
    /// Each value with what stands for it, longest first.
    secrets: Vec<(String, String)>,
    /// The end of the output so far, if it could be the start of a secret.
    held: String,
}

impl Redactor {
    pub fn new(assignments: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut secrets = Vec::new();
        for (name, value) in assignments {
            let is_secret = SECRET_WORDS.iter().any(|word| name.to_uppercase().contains(word));
            let whole = (&*value, if is_secret { MIN_SECRET_CHARS } else { MIN_CHARS });
            let password = password_in_url(&value).map(|password| (password, MIN_SECRET_CHARS));
            let long_enough = [whole].into_iter().chain(password).filter(|(text, least)| text.len() >= *least);
            secrets.extend(long_enough.map(|(text, _)| (text.to_owned(), format!("[redacted {name}]"))));
        }
        secrets.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
        Self { secrets, held: String::new() }
    }

    /// The part of the output that is now safe to pass on.
    pub fn push(&mut self, text: &str, is_last: bool) -> String {
        let text = std::mem::take(&mut self.held) + text;
        if self.secrets.is_empty() {
            return text;
        }
        let (mut safe, mut rest) = (String::new(), &*text);
        while let Some(next) = rest.chars().next() {
            if !is_last && self.secrets.iter().any(|(value, _)| value.len() > rest.len() && value.starts_with(rest)) {
                self.held = rest.into();
                break;
            }
            let secret = self.secrets.iter().find(|(value, _)| rest.starts_with(value));
            let length = secret.map_or(next.len_utf8(), |(value, _)| value.len());
            safe += secret.map_or(&rest[..length], |(_, stand_in)| stand_in);
            rest = &rest[length..];
        }
        safe
    }
}

fn password_in_url(value: &str) -> Option<&str> {
    Some(value.split_once("://")?.1.rsplit_once('@')?.0.split_once(':')?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "# note\r\nexport API_KEY = \"abc$def\" # ours\r\nDEBUG=true\nUNSET_NAME=\n\
        URL=postgres://me:sw0rd@db/app # local\nCERT=\"first line\nc2Vjb25kIGxpbmU=\"\nNAME='é un nom'\n";

    fn redacted<'a>(chunks: impl IntoIterator<Item = &'a str>) -> String {
        let mut redactor = Redactor::new(parse(FILE));
        chunks.into_iter().map(|chunk| redactor.push(chunk, false)).collect::<String>() + &redactor.push("", true)
    }

    #[test]
    fn the_file_itself_shows_names_and_no_secrets() {
        let expected = "# note\r\nexport API_KEY = \"[redacted API_KEY]\" # ours\r\nDEBUG=true\nUNSET_NAME=\n\
            URL=[redacted URL] # local\nCERT=\"[redacted CERT]\n[redacted CERT]\"\nNAME='[redacted NAME]'\n";
        assert_eq!(redacted([FILE]), expected);
    }

    #[test]
    fn the_result_does_not_depend_on_where_reads_end() {
        let output = "é un nom, sw0rd and abc$def; abc$";
        let expected = "[redacted NAME], [redacted URL] and [redacted API_KEY]; abc$";
        assert_eq!(redacted(output.split_inclusive(|_| true)), expected);
        assert_eq!(redacted([output]), expected);
    }
}
