//! Hunks that keep behaviour as it was, so that no test could notice them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::restated::{is_declared_later, is_restated};
use super::{Definition, File, Hunk};
use crate::syntax::{Language, Text};
use crate::text::{is_among, pattern, words};

/// The project's own version, and not a protocol's.
static RELEASE_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i) \b_*version(_info)?_*\b | version_?(major|minor|patch) | (\b|_)version\w*\b.*\d+\.\d+\.\d+")
});

/// `this.done = false`, or the same as a property's descriptor.
static UNSET_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\A(this\ \.\ )?(?<name>\w+)\ (= | :\ \{.*\bvalue\ :)\ (false|null|undefined)[\ ;,}]*\z")
});

/// `gone` and `added` are the definitions that only the old file has, and only the new.
pub(super) fn is_idle(file: &File, piece: &[Hunk], gone: &[Definition], added: &[Definition]) -> bool {
    let File { old, new, .. } = file;
    let keeps_behaviour = |hunk: &Hunk| {
        follows_rename(file, hunk, gone, added)
            || is_extracted(file, hunk, added)
            || is_restated(file, hunk, gone, added)
            || is_declared_later(file, hunk)
            || would_be_unreachable(file, hunk)
            || starts_a_field_unset(file, hunk)
    };
    if piece.iter().all(keeps_behaviour) {
        return true;
    }
    let Some(function) = file.function_of(&piece[0]) else {
        let drops_constants = |hunk: &Hunk| hunk.new.is_empty() && hunk.old.iter().all(|line| is_constant(old, *line));
        return piece.iter().all(|hunk| {
            is_version(new, hunk) || is_directive(file, hunk) || is_entry_in_use(file, hunk) || drops_constants(hunk)
        });
    };
    let is_inside = piece.iter().flat_map(|hunk| &hunk.new).all(|line| function.lines.contains(line));
    let before = old.function_named(&function.full_name).map(|before| old.code(before.lines.clone()));
    is_inside && before.is_some_and(|before| only_renames(&before, &new.code(function.lines.clone())))
}

pub(super) fn is_release_number(text: &Text, line: usize) -> bool {
    RELEASE_NUMBER.is_match(&text.written(line))
}

/// A constant that the compiler fills in. If the code builds without it, no test can tell that it is gone.
pub(super) fn is_constant(text: &Text, line: usize) -> bool {
    let code = |line: usize| text.lines[line].code.trim();
    let head = code(line).split_once(" = ").map(|(head, _)| head).unwrap_or_default();
    let says = |wanted: &str| words(head).any(|word| word == wanted);
    match text.language {
        Some(Language::Rust) => says("const") && text.indent(line) == 0 && code(line).ends_with(';'),
        Some(Language::Java) => {
            says("static") && says("final") && !code(line).contains('(') && !code(line).contains("serialVersionUID")
        }
        Some(Language::Go) => {
            let start = (0..line).rfind(|above| text.indent(*above) == 0 && !code(*above).is_empty());
            // In a group that counts, each constant's value depends on those above it.
            let is_plain_group = |start: usize| {
                let mut members = (start + 1..text.lines.len()).map(code).take_while(|it| *it != ")");
                code(start) == "const ("
                    && members.all(|it| it.is_empty() || (it.contains(" = ") && !it.contains("iota")))
            };
            says("const") || (text.indent(line) > 0 && start.is_some_and(is_plain_group))
        }
        _ => false,
    }
}

fn is_version(new: &Text, hunk: &Hunk) -> bool {
    hunk.old.len() == hunk.new.len() && hunk.new.iter().all(|line| is_release_number(new, *line))
}

/// It adds or removes directives of the preprocessor that put no other code under a new condition.
fn is_directive(File { old, new, .. }: &File, hunk: &Hunk) -> bool {
    let all_are = |text: &Text, lines: &[usize], other: &Text| {
        let code = |line: usize| text.lines[line].code.trim();
        let is_one = |line: &usize| {
            let below = (line + 1..text.lines.len()).map(code).filter(|it| !it.is_empty());
            match code(*line).split_once(' ').unwrap_or((code(*line), "")) {
                ("#endif" | "#pragma", _) => true,
                ("#ifndef", name) if below.clone().next().is_some_and(|it| words(it).take(2).eq(["define", name])) => {
                    true
                }
                // What it encloses came or went with it, and is judged by itself.
                ("#if" | "#ifdef" | "#ifndef" | "#elif" | "#else", _) => {
                    let is_kept =
                        |it: &str| words(it).count() > 1 && other.lines.iter().any(|line| line.code.trim() == it);
                    let is_closed = lines.iter().any(|later| later > line && code(*later) == "#endif");
                    is_closed && !below.take_while(|it| *it != "#endif").any(is_kept)
                }
                _ => false,
            }
        };
        // What is added inside `#if 0` is never compiled.
        let is_off = lines.first().zip(lines.last()).is_some_and(|(first, last)| {
            let whole = text.code(*first..last + 1);
            let has_no_gap = text.lines[*first..=*last].iter().filter(|it| !it.code.is_empty()).count() == lines.len();
            has_no_gap && whole.starts_with("#if 0 ") && whole.ends_with("#endif ") && whole.matches('#').count() == 2
        });
        is_off || lines.iter().all(is_one)
    };
    let is_c = matches!(new.language, Some(Language::C | Language::Cpp));
    is_c && all_are(old, &hunk.old, new) && all_are(new, &hunk.new, old)
}

/// It adds entries, such as an option's default, whose new names a function reads. That function speaks for them.
fn is_entry_in_use(File { old, new, .. }: &File, hunk: &Hunk) -> bool {
    let has = |text: &Text, lines: Range<usize>, name: &str| words(&text.code(lines)).any(|word| word == name);
    let is_in_use = |line: &usize| {
        let Some((name, _)) = new.lines[*line].code.trim().split_once(" : ") else { return false };
        let name = name.trim_matches(['"', '\'']);
        let mut functions = new.functions.iter().filter(|it| !new.is_test(it.lines.start));
        !has(old, 0..old.lines.len(), name) && functions.any(|it| has(new, it.lines.clone(), name))
    };
    hunk.old.is_empty() && hunk.new.iter().all(is_in_use)
}

/// It only removes lines at a place that the statement before it now never lets the function reach.
fn would_be_unreachable(file: &File, hunk: &Hunk) -> bool {
    let File { old, new, .. } = file;
    let Some(function) = file.function_of(hunk).filter(|_| hunk.new.is_empty()) else { return false };
    let Some(indent) = hunk.old.first().map(|line| old.indent(*line)) else { return false };
    let starts_one = |line: &usize| new.starts_statement(*line) && new.indent(*line) <= indent;
    let before = (function.body_lines.start..hunk.at).rfind(starts_one).filter(|line| new.indent(*line) == indent);
    let leaves = |line: usize| words(&new.lines[line].code).next().is_some_and(|it| is_among(it, "return raise throw"));
    let is_plain = |line: &usize| {
        let is_label = words(&old.lines[*line].code).next().is_some_and(|it| is_among(it, "case default function"));
        old.indent(*line) >= indent && !is_label
    };
    before.is_some_and(leaves) && hunk.old.iter().all(is_plain)
}

/// In JavaScript, a new field that starts as `false` or `null` is read like one that was never set.
fn starts_a_field_unset(File { old, new, .. }: &File, hunk: &Hunk) -> bool {
    let is_one = |line: &usize| {
        let name = UNSET_FIELD.captures(new.lines[*line].code.trim()).and_then(|found| found.name("name"));
        name.is_some_and(|name| {
            let is_set_again = (0..new.lines.len()).any(|other| {
                other != *line
                    && !new.is_test(other)
                    && new.lines[other].code.contains(&format!(". {} = ", name.as_str()))
            });
            is_set_again && !words(&old.code(0..old.lines.len())).any(|word| word == name.as_str())
        })
    };
    let is_in_constructor = new.function_at(hunk.at).is_some_and(|it| it.name == "constructor");
    new.language.is_some_and(Language::is_javascript)
        && is_in_constructor
        && hunk.old.is_empty()
        && hunk.new.iter().all(is_one)
}

/// It only uses the new name of a definition that is otherwise the same.
fn follows_rename(File { old, new, .. }: &File, hunk: &Hunk, gone: &[Definition], added: &[Definition]) -> bool {
    let definition = |text: &Text, all: &[Definition], name: &str| {
        let (_, lines) = all.iter().find(|(known, _)| known.rsplit('.').next() == Some(name))?;
        Some(text.code(lines.clone()).split_whitespace().filter(|token| *token != name).collect::<Vec<_>>().join(" "))
    };
    let is_renamed_member = |was: &str, is: &str| {
        let is_swap = member(new, was).is_some() || member(old, is).is_some();
        !is_swap && member(old, was).is_some_and(|before| Some(before) == member(new, is))
    };
    let is_same = |(was, is): (&str, &str)| {
        was == is
            || definition(old, gone, was).is_some_and(|before| Some(before) == definition(new, added, is))
            || is_renamed_member(was, is)
    };
    let is_same_line = |(was, is): (&usize, &usize)| {
        let (was, is) = (old.lines[*was].code.split(' '), new.lines[*is].code.split(' '));
        was.clone().count() == is.clone().count() && was.zip(is).all(is_same)
    };
    hunk.old.len() == hunk.new.len() && hunk.old.iter().zip(&hunk.new).all(is_same_line)
}

/// A constant in a group or an enum, without its name: the line that opens the group, its place there, and its value.
fn member<'t>(text: &'t Text, name: &str) -> Option<(&'t str, usize, &'t str)> {
    let code = |line: usize| text.lines[line].code.trim();
    let is_it = |line: &usize| {
        text.indent(*line) > 0 && code(*line).split(' ').next() == Some(name) && text.function_at(*line).is_none()
    };
    let line = (0..text.lines.len()).find(is_it)?;
    let start = (0..line).rfind(|above| text.indent(*above) < text.indent(line) && !code(*above).is_empty())?;
    let place = (start..line).filter(|above| !code(*above).is_empty()).count();
    let is_group = code(start) == "const (" || words(code(start)).any(|word| word == "enum");
    is_group.then(|| (code(start), place, &code(line)[name.len()..]))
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
