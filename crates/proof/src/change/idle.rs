//! Hunks that keep behaviour as it was, so that no test could notice them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{File, Hunk};
use crate::syntax::{Language, Text};
use crate::{is_among, pattern, words};

/// They choose what is compiled, and the checks see one choice only.
const DIRECTIVES: &str = "#if #ifdef #ifndef #elif #else #endif #pragma";

/// The project's own version, and not a protocol's.
static RELEASE_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i) \b_*version(_info)?_*\b | version_?(major|minor|patch) | (\b|_)version\w*\b.*\d+\.\d+\.\d+")
});

/// The name and lines of a function, type or constant.
type Definition = (String, Range<usize>);

/// `gone` and `added` are the definitions that only the old file has, and only the new.
pub(super) fn is_idle(file: &File, piece: &[Hunk], gone: &[Definition], added: &[Definition]) -> bool {
    let File { old, new, .. } = file;
    if piece.iter().all(|hunk| follows_rename(file, hunk, gone, added) || is_extracted(file, hunk, added)) {
        return true;
    }
    let Some(function) = file.function_of(&piece[0]) else {
        return piece.iter().all(|hunk| is_version(new, hunk) || is_directive(file, hunk));
    };
    let is_inside = piece.iter().flat_map(|hunk| &hunk.new).all(|line| function.lines.contains(line));
    let before = old.function_named(&function.full_name).map(|before| old.code(before.lines.clone()));
    is_inside && before.is_some_and(|before| only_renames(&before, &new.code(function.lines.clone())))
}

fn is_version(new: &Text, hunk: &Hunk) -> bool {
    let names_it = |line: &usize| RELEASE_NUMBER.is_match(&new.written(*line));
    hunk.old.len() == hunk.new.len() && hunk.new.iter().all(names_it)
}

fn is_directive(File { old, new, .. }: &File, hunk: &Hunk) -> bool {
    let all_are = |text: &Text, lines: &[usize]| {
        let is_one = |line: &usize| is_among(text.lines[*line].code.split(' ').next().unwrap_or_default(), DIRECTIVES);
        // What is added inside `#if 0` is never compiled.
        let is_off = lines.first().zip(lines.last()).is_some_and(|(first, last)| {
            let (code, is_whole) = (
                text.code(*first..last + 1),
                text.lines[*first..=*last].iter().filter(|it| !it.code.is_empty()).count() == lines.len(),
            );
            is_whole && code.starts_with("#if 0 ") && code.ends_with("#endif ") && code.matches('#').count() == 2
        });
        is_off || lines.iter().all(is_one)
    };
    matches!(new.language, Some(Language::C | Language::Cpp)) && all_are(old, &hunk.old) && all_are(new, &hunk.new)
}

/// It only uses the new name of a definition that is otherwise the same.
fn follows_rename(File { old, new, .. }: &File, hunk: &Hunk, gone: &[Definition], added: &[Definition]) -> bool {
    let definition = |text: &Text, all: &[Definition], name: &str| {
        let (_, lines) = all.iter().find(|(known, _)| known.rsplit('.').next() == Some(name))?;
        Some(text.code(lines.clone()).split_whitespace().filter(|token| *token != name).collect::<Vec<_>>().join(" "))
    };
    let is_same = |(was, is): (&str, &str)| {
        was == is || definition(old, gone, was).is_some_and(|before| Some(before) == definition(new, added, is))
    };
    let is_same_line = |(was, is): (&usize, &usize)| {
        let (was, is) = (old.lines[*was].code.split(' '), new.lines[*is].code.split(' '));
        was.clone().count() == is.clone().count() && was.zip(is).all(is_same)
    };
    hunk.old.len() == hunk.new.len() && hunk.old.iter().zip(&hunk.new).all(is_same_line)
}

/// Most of its old lines went into a new function, which is a part itself, and one line calls that in their place.
fn is_extracted(file: &File, hunk: &Hunk, added: &[Definition]) -> bool {
    let File { old, new, .. } = file;
    let Some(caller) = file.function_of(hunk).filter(|_| !hunk.old.is_empty() && hunk.new.len() <= 1) else {
        return false;
    };
    let calling = hunk.new.first().map_or(caller.lines.clone(), |line| *line..line + 1);
    let calling = new.code(calling);
    let called = added.iter().filter_map(|(name, _)| new.function_named(name));
    called.filter(|it| words(&calling).any(|word| word == it.name)).any(|called| {
        let moved: HashSet<&str> = new.lines[called.lines.clone()].iter().map(|line| line.code.trim()).collect();
        let lines = hunk.old.iter().map(|line| old.lines[*line].code.trim());
        // Names change on the way, and so does how the result is handed back.
        let telling = lines.filter(|line| words(line).count() > 1 && !line.starts_with("return "));
        let (kept, changed): (Vec<&str>, Vec<&str>) = telling.partition(|line| moved.contains(line));
        !kept.is_empty() && kept.len() >= changed.len()
    })
}

/// Whether two versions of a function differ only in the names of variables that it declares itself.
fn only_renames(before: &str, after: &str) -> bool {
    let (before, after): (Vec<&str>, Vec<&str>) = (before.split(' ').collect(), after.split(' ').collect());
    let mut renamed = HashMap::new();
    let is_declared = |at: usize| {
        let previous = at.checked_sub(1).map_or("", |previous| after[previous]);
        let is_assigned =
            after.get(at + 1).is_some_and(|next| is_among(next, "= :=")) && !is_among(previous, ". ( , ->");
        is_assigned || is_among(previous, "let var const mut for")
    };
    let mut differences = before.iter().zip(&after).enumerate().filter(|(_, (old, new))| old != new);
    before.len() == after.len()
        && before != after
        && differences.all(|(at, (old, new))| match renamed.insert(old, new) {
            Some(known) => known == new,
            None => is_declared(at) && !before.contains(new) && !after.contains(old),
        })
}
