//! The files that a request names. Whoever asks for a change to a file need not be asked whether it may change.

use std::collections::BTreeMap;
use std::path::Path;

use signoff_workspace::Workspace;

/// A longer message holds a log or a trace, whose files nobody has chosen.
const MAX_REQUEST_BYTES: usize = 2_000;
/// Each is looked up for every call that is judged.
const MAX_NAMES: usize = 50;
/// A clause with one of these may name a file to keep the agent out of it. In doubt, the user is asked.
const FORBIDDING: [&str; 13] = [
    "not",
    "don't",
    "don’t",
    "dont",
    "never",
    "no",
    "without",
    "except",
    "leave",
    "keep",
    "avoid",
    "untouched",
    "unchanged",
];

/// Adds the words of `request` that may be names of files, and takes out those that it forbids.
pub(crate) fn note(names: &mut Vec<String>, request: &str) {
    if request.len() > MAX_REQUEST_BYTES {
        return;
    }
    let prose = request.trim_start().split("```").step_by(2).flat_map(str::lines);
    let typed = prose.filter(|line| !line.starts_with([' ', '\t', '>']));
    let mut forbidden = Vec::new();
    for sentence in typed.flat_map(|line| line.split(". ")) {
        let mut forbids = false;
        for clause in sentence.split([',', ';']) {
            let words: Vec<&str> = clause.split_whitespace().map(bare).collect();
            // The next clause may go on with the list of what to leave alone.
            forbids |= words.iter().any(|word| FORBIDDING.contains(&&*word.to_lowercase()));
            let found = words.into_iter().filter(|word| may_be_a_file(word)).map(str::to_owned);
            if forbids { forbidden.extend(found) } else { names.extend(found) }
        }
    }
    names.retain(|name| !forbidden.contains(name));
    names.truncate(MAX_NAMES);
}

/// Without quotes, punctuation and a line number.
fn bare(word: &str) -> &str {
    let word = word.trim_start_matches(['@', '`', '"', '\'', '(']);
    word.split(':').next().unwrap_or(word).trim_end_matches(['`', '"', '\'', ')', '.', '?', '!'])
}

/// `run` is a verb, even where a script has that name.
fn may_be_a_file(word: &str) -> bool {
    !word.contains('*') && (word.contains(['.', '/']) || word.starts_with(char::is_uppercase))
}

/// The paths that `names` stand for. `seen` are the files that the model has read, which a short name can mean.
pub(crate) fn resolve(names: &[String], workspace: &Workspace, seen: &BTreeMap<String, String>) -> Vec<String> {
    let mut paths = Vec::new();
    for name in names {
        let real = workspace.resolve(name).real;
        let is_meant = |path: &&Path| {
            let is_known_by_stem = !name.contains(char::is_lowercase) && path.file_stem() == Some(name.as_ref());
            path.ends_with(name) || is_known_by_stem
        };
        let mut meant: Vec<&Path> = seen.keys().map(Path::new).filter(is_meant).collect();
        let is_to_be_made = meant.is_empty() && real.extension().is_some() && !real.exists();
        if real.is_file() || is_to_be_made {
            meant = vec![&real];
        }
        if let [only] = meant[..] {
            paths.extend(workspace.relative(only));
        }
    }
    paths.sort();
    paths.dedup();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_unless_it_is_pasted_or_forbidden() {
        for (request, expected) in [
            ("fix the typo in `docs/a.md`.", "docs/a.md"),
            ("see @calc.py:1-2, and the README", "calc.py README"),
            ("run the tests in *.py", ""),
            ("fix a.py, but don't touch b.py, c.py or d.py", "a.py"),
            ("look at a.py. leave a.py as it is", ""),
            ("fix a.py\n  File \"lib/b.py\", line 3\n```\nc.py\n```", "a.py"),
            (&format!("a.py {}", "x".repeat(MAX_REQUEST_BYTES)), ""),
        ] {
            let mut names = Vec::new();
            note(&mut names, request);
            assert_eq!(names.join(" "), expected, "{request}");
        }
    }
}
