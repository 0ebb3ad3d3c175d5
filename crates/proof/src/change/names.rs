//! Changes to what a name means: a swapped import, a removed definition, and a new constant.
//!
//! Where changed code uses the name, that code speaks for it. The rest can alter behaviour with no other line changed.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::idle::{is_constant, is_release_number};
use super::imports::{Import, imports};
use super::{Change, Definition, File, Hunk, Kind, only_in};
use crate::syntax::{Language, Text};
use crate::text::words;

/// What the whole change does with each name.
pub(super) struct Names<'a> {
    /// How many more times it is written than before, outside imports.
    growth: HashMap<&'a str, isize>,
    /// Of the definitions that a file gained.
    arrived: HashSet<String>,
    /// The code of the constants that a file lost.
    left: HashMap<&'a str, String>,
    change: &'a Change,
}

/// A change to one name, and the hunk that undoes it.
pub(super) struct Rebinding {
    pub kind: Kind,
    pub hunk: Hunk,
}

impl<'a> Names<'a> {
    pub fn of(change: &'a Change) -> Self {
        let mut growth = HashMap::new();
        for (text, step) in change.files.iter().flat_map(|file| [(&file.old, -1), (&file.new, 1)]) {
            let is_use = |line: &usize| {
                !text.imports.iter().any(|it| it.contains(line)) && !text.lines[*line].code.starts_with("__all__")
            };
            for word in (0..text.lines.len()).filter(is_use).flat_map(|line| words(&text.lines[line].code)) {
                *growth.entry(word).or_default() += step;
            }
        }
        let arrived = change.sources().flat_map(|file| only_in(&file.new, &file.old));
        let arrived = arrived.map(|(name, _)| last_name(&name).to_owned()).collect();
        let left = change.sources().flat_map(|File { old, new, .. }| {
            let lost = old.declarations.iter().filter(|it| new.declarations.iter().all(|kept| kept.name != it.name));
            lost.map(|it| (&*it.name, old.code(it.lines.clone())))
        });
        Self { growth, arrived, left: left.collect(), change }
    }

    /// Imports that give an old name another meaning. What moved to another file is judged there.
    pub fn swapped_imports(&self, File { old, new, .. }: &File) -> Vec<Rebinding> {
        let (before, old_code) = (imports(old), old.code(0..old.lines.len()));
        let swapped = |is: Import| {
            let earlier: Vec<&Import> = before.iter().filter(|was| was.name == is.name).collect();
            let is_used =
                || old_code.split(' ').any(|it| it == is.name) && !old_code.contains(&format!(". {} ", is.name));
            let hides = || new.language.is_some_and(Language::is_script) && is_used() && self.growth_of(&is.name) <= 0;
            let is_swapped = !earlier.iter().any(|was| was.has_origin_of(&is)) && (!earlier.is_empty() || hides());
            let old = earlier.first().map(|was| was.lines.clone().collect()).unwrap_or_default();
            let hunk = Hunk { old, new: is.lines.clone().collect(), at: is.lines.start };
            (is_swapped && !self.arrived.contains(&is.name)).then_some(Rebinding { kind: Kind::Import(is.name), hunk })
        };
        let mut all: Vec<Rebinding> = imports(new).into_iter().filter_map(swapped).collect();
        all.dedup_by_key(|it| it.hunk.at);
        all
    }

    /// Definitions that went although no caller changed, and that other code may have relied on.
    pub fn removed(&self, file: &File, gone: &[Definition]) -> Vec<Rebinding> {
        let old = &file.old;
        let is_inner = |lines: &Range<usize>| {
            let holds = |outer: &Range<usize>| outer != lines && outer.contains(&lines.start);
            gone.iter().map(|it| &it.1).chain(old.functions.iter().map(|it| &it.lines)).any(holds)
        };
        let has_effect = |lines: &Range<usize>| {
            old.functions.iter().any(|it| lines.contains(&it.lines.start))
                || old.declarations.iter().any(|it| it.lines == *lines && it.is_value && !is_constant(old, lines.start))
        };
        let is_unexplained = |(name, lines): &&Definition| {
            let is_source = !old.is_test(lines.start) && !is_inner(lines) && has_effect(lines);
            is_source && !is_private(old, name, lines) && !self.has_successor(old, last_name(name), lines)
        };
        let rebinding = |(name, lines): &Definition| Rebinding {
            kind: Kind::Removed(name.clone()),
            hunk: Hunk { old: lines.clone().collect(), new: Vec::new(), at: former_place(file, name, lines) },
        };
        let mut all: Vec<Rebinding> = gone.iter().filter(is_unexplained).map(rebinding).collect();
        all.sort_by_key(|it| it.hunk.old.first().copied());
        all.dedup_by(|one, other| one.hunk.old == other.hunk.old);
        all
    }

    /// New constants that no changed code uses, or that came from another file with another value.
    pub fn loose_constants(&self, File { new, .. }: &File, added: &[Definition]) -> Vec<Rebinding> {
        let is_loose = |(name, lines): &&Definition| {
            let is_value = new.declarations.iter().any(|it| it.lines == *lines && it.is_value)
                && !new.functions.iter().any(|it| lines.contains(&it.lines.start));
            let value = |code: &str| code.split_once(name.as_str()).map(|(_, value)| value.to_owned());
            let is_unused = match self.left.get(name.as_str()) {
                Some(before) => value(before) != value(&new.code(lines.clone())),
                None => self.growth_of(name) <= mentions(new, name, lines),
            };
            is_value && is_unused && name != "_" && !new.is_test(lines.start) && !is_release_number(new, lines.start)
        };
        let loose: Vec<&Definition> = added.iter().filter(is_loose).collect();
        let together = |run: &[&Definition]| {
            let new = run.iter().flat_map(|(_, lines)| lines.clone()).collect();
            Rebinding { kind: Kind::Edit, hunk: Hunk { old: Vec::new(), new, at: run[0].1.start } }
        };
        loose
            .chunk_by(|one, next| new.code(one.1.end.min(next.1.start)..next.1.start).is_empty())
            .map(together)
            .collect()
    }

    fn growth_of(&self, name: &str) -> isize {
        self.growth.get(name).copied().unwrap_or_default()
    }

    /// It moved, was renamed, or lost its callers. One of several with its name may be an override, which has none.
    fn has_successor(&self, old: &Text, name: &str, lines: &Range<usize>) -> bool {
        let has_namesake = self.change.sources().flat_map(|file| &file.new.functions).any(|it| it.name == name);
        let lost_callers = -self.growth_of(name) > mentions(old, name, lines);
        let without = |text: &Text, name: &str, lines: &Range<usize>| text.code(lines.clone()).replace(name, "");
        let is_renamed = || {
            self.change.sources().any(|File { old: before, new, .. }| {
                let is_same = |it: &Definition| without(new, last_name(&it.0), &it.1) == without(old, name, lines);
                only_in(new, before).iter().any(is_same)
            })
        };
        self.arrived.contains(name) || (lost_callers && !has_namesake) || is_renamed()
    }
}

fn last_name(full_name: &str) -> &str {
    full_name.rsplit('.').next().unwrap_or(full_name)
}

fn mentions(text: &Text, name: &str, lines: &Range<usize>) -> isize {
    words(&text.code(lines.clone())).filter(|word| *word == name).map(|_| 1).sum()
}

/// Only its own file or package could use it, so with no caller it was dead.
fn is_private(text: &Text, full_name: &str, lines: &Range<usize>) -> bool {
    let (name, code) = (last_name(full_name), text.code(lines.clone()));
    let (head, rest) = code.split_once(&format!("{name} ")).unwrap_or((&code, ""));
    let says = |wanted: &str| words(head).any(|word| word == wanted);
    let is_outermost = text.indent(lines.start) == 0;
    match text.language {
        Some(Language::Python) => name.starts_with('_') && is_outermost && !head.contains('@'),
        Some(Language::Rust) => !says("pub") && !says("impl") && !full_name.contains(" as "),
        Some(Language::Go) => name.starts_with(char::is_lowercase) && name != "init",
        Some(Language::Java) => says("private"),
        Some(Language::C | Language::Cpp) => says("static"),
        _ => {
            let is_function = text.function_named(full_name).is_some();
            let is_declared = ["function", "class", "const", "let", "var"].into_iter().any(says);
            let is_local = is_outermost && is_declared && !says("export") && !says("exports");
            says("private") || name.starts_with('#') || (is_local && (is_function || !rest.contains('(')))
        }
    }
}

/// The line of the new version before which a removed definition can stand again: next to its nearest sibling.
fn former_place(File { old, new, .. }: &File, full_name: &str, lines: &Range<usize>) -> usize {
    let holder = full_name.rsplit_once('.').map(|(holder, _)| holder);
    let siblings = old.functions.iter().filter(|it| {
        it.full_name.rsplit_once('.').map(|(holder, _)| holder) == holder
            && old.indent(it.lines.start) == old.indent(lines.start)
    });
    let places = siblings.filter_map(|was| {
        let is = new.function_named(&was.full_name)?;
        Some(match was.lines.start < lines.start {
            true => (lines.start.saturating_sub(was.lines.end), is.lines.end),
            false => (was.lines.start.saturating_sub(lines.end), is.lines.start),
        })
    });
    let class = new.declarations.iter().find(|it| Some(&*it.name) == holder && old.indent(lines.start) > 0);
    let closing_lines = usize::from(new.language != Some(Language::Python));
    let at_the_end = class.map_or(new.lines.len(), |class| class.lines.end.saturating_sub(closing_lines));
    places.min().map_or(at_the_end, |(_, place)| place)
}
