//! The files that a request names. Whoever asks for a change to a file need not be asked whether it may change.

use std::collections::BTreeMap;
use std::path::Path;

use signoff_protocol::{Action, Target};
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
    let mut forbidden = Vec::new();
    for (words, forbids) in clauses(request) {
        let found = words.into_iter().filter(|word| may_be_a_file(word)).map(str::to_owned);
        if forbids { forbidden.extend(found) } else { names.extend(found) }
    }
    names.retain(|name| !forbidden.contains(name));
    names.truncate(MAX_NAMES);
}

/// The moves that `request` spells out, as in "rename a.py to b.py".
pub(crate) fn moves(request: &str, workspace: &Workspace, seen: &BTreeMap<String, String>) -> Vec<Target> {
    let relative = |path: &Path| workspace.relative(&workspace.resolve(path).real).filter(|path| !path.is_empty());
    let mut targets = Vec::new();
    for (from, to) in pairs_to_move(request) {
        let known = resolve(&[from.to_owned()], workspace, seen).pop();
        let Some(path) = known.or_else(|| relative(from.as_ref())) else { continue };
        // The new name may be meant from the root, or from the file's own folder.
        let beside = (!to.contains('/')).then(|| Path::new(&path).with_file_name(to));
        for mut to in beside.into_iter().chain([to.into()]) {
            let is_folder = |path: &Path| workspace.root().join(path).is_dir();
            if is_folder(&to) && Path::new(&path).extension().is_some() {
                to.extend(Path::new(&path).file_name());
            }
            let target = |to| Target { path: path.clone(), action: Action::Rename, to: Some(to), hash: None };
            targets.extend(relative(&to).map(target));
        }
    }
    targets
}

fn pairs_to_move(request: &str) -> Vec<(&str, &str)> {
    let mut pairs = Vec::new();
    for (words, _) in clauses(request).into_iter().filter(|(_, forbids)| !forbids) {
        let words = words.into_iter().filter(|word| !matches!(*word, "the" | "file" | "folder")).collect::<Vec<_>>();
        let mut is_moving = false;
        for (at, word) in words.iter().enumerate() {
            let is_verb = matches!(&*word.to_lowercase(), "rename" | "move");
            is_moving |= is_verb;
            if let [from, "to" | "into" | "as" | "->", to, ..] = words[at + 1..]
                && (is_verb || (is_moving && *word == "and"))
                && may_be_a_file(from)
                && to.contains(['.', '/'])
                && may_be_a_file(to)
            {
                pairs.push((from, to));
            }
        }
    }
    pairs.truncate(MAX_NAMES);
    pairs
}

/// The words of each clause that the user typed, and whether it forbids something.
fn clauses(request: &str) -> Vec<(Vec<&str>, bool)> {
    if request.len() > MAX_REQUEST_BYTES {
        return Vec::new();
    }
    let prose = request.trim_start().split("```").step_by(2).flat_map(str::lines);
    let typed = prose.filter(|line| !line.starts_with([' ', '\t', '>']));
    let mut clauses = Vec::new();
    for sentence in typed.flat_map(|line| line.split(". ")) {
        let mut forbids = false;
        for clause in sentence.split([',', ';']) {
            let words: Vec<&str> = clause.split_whitespace().map(bare).collect();
            // The next clause may go on with the list of what to leave alone.
            forbids |= words.iter().any(|word| FORBIDDING.contains(&&*word.to_lowercase()));
            clauses.push((words, forbids));
        }
    }
    clauses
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
