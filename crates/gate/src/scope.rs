//! What an approved plan lets the agent change. Paths are relative to the workspace.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};
use signoff_protocol::{Access, Action, Change, Plan};

use crate::rule::CommandPattern;
use crate::shell::{Part, Script, Word, git};

/// Each manifest with the files that its package manager writes beside it, or at the root of its workspace.
const LOCKFILES: &[(&str, &[&str])] = &[
    ("Cargo.toml", &["Cargo.lock"]),
    (
        "package.json",
        &["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"],
    ),
    ("pyproject.toml", &["uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "pixi.lock"]),
    ("Pipfile", &["Pipfile.lock"]),
    ("requirements.in", &["requirements.txt"]),
    ("pixi.toml", &["pixi.lock"]),
    ("go.mod", &["go.sum", "go.work.sum"]),
    ("Gemfile", &["Gemfile.lock"]),
    ("composer.json", &["composer.lock"]),
    ("mix.exs", &["mix.lock"]),
    ("pubspec.yaml", &["pubspec.lock"]),
    ("Package.swift", &["Package.resolved"]),
    ("Podfile", &["Podfile.lock"]),
    ("deno.json", &["deno.lock"]),
    ("build.gradle", &["gradle.lockfile"]),
    ("build.gradle.kts", &["gradle.lockfile"]),
    ("flake.nix", &["flake.lock"]),
];

/// A path, which covers what is beneath it, or a pattern, in which `*` stays in a folder and `**` crosses folders.
#[derive(Clone, Debug)]
pub struct PathPattern {
    text: String,
    /// Compiled for the first path that could match. A plan may have hundreds, and a path is near only a few.
    glob: OnceLock<Option<GlobMatcher>>,
}

impl PathPattern {
    pub fn new(text: &str) -> Self {
        let literal = Self::literal(text);
        if text.contains('*') { Self { glob: OnceLock::new(), ..literal } } else { literal }
    }

    fn literal(text: &str) -> Self {
        let segments: Vec<_> = text.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
        Self { text: segments.join("/"), glob: OnceLock::from(None) }
    }

    fn glob(&self) -> Option<&GlobMatcher> {
        self.glob.get_or_init(|| compile(&self.text)).as_ref()
    }

    /// Whether `path` has every piece that the pattern spells out before its first list of alternatives.
    fn could_match(&self, path: &str) -> bool {
        let certain = self.text.split('{').next().unwrap_or_default();
        certain.split(['*', '?', '/']).all(|piece| path.contains(piece))
    }

    pub fn matches(&self, path: &str) -> bool {
        if self.glob.get().is_none() && !self.could_match(path) {
            return false;
        }
        match self.glob() {
            Some(glob) => glob.is_match(path),
            None => path
                .strip_prefix(&self.text)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || self.text.is_empty()),
        }
    }
}

/// Brackets are literal, as in `app/[id]/*.tsx`, and so are braces unless they list alternatives.
fn compile(text: &str) -> Option<GlobMatcher> {
    let build = |literal: &str| {
        let escaped: String =
            text.chars().flat_map(|c| literal.contains(c).then_some('\\').into_iter().chain([c])).collect();
        GlobBuilder::new(&escaped).literal_separator(true).backslash_escape(true).build().ok()
    };
    let glob = text.contains(',').then(|| build(r"\[]")).flatten().or_else(|| build(r"\[]{}"))?;
    Some(glob.compile_matcher())
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// A rename is here twice: its source as `Rename` and its destination as `Create`.
    targets: Vec<(PathPattern, Action)>,
    amendments: Vec<PathPattern>,
    created: BTreeSet<String>,
    commands: Vec<(CommandPattern, Access)>,
    /// No person has read the plan, so its commands get no more than any other that the model runs.
    pub is_unread: bool,
}

impl Scope {
    /// `exists` tells a file with `*` in its name from a pattern.
    pub fn new(plan: &Plan, exists: &dyn Fn(&str) -> bool) -> Self {
        let pattern = |path: &str| match path.contains('*') && exists(path) {
            true => PathPattern::literal(path),
            false => PathPattern::new(path),
        };
        let mut targets = Vec::new();
        for target in &plan.target_files {
            targets.push((pattern(&target.path), target.action));
            if let (Action::Rename, Some(to)) = (target.action, &target.to) {
                targets.push((pattern(to), Action::Create));
            }
        }
        let parse = |(text, access): (&String, _)| Some((CommandPattern::parse(text).ok()?, access));
        let commands = plan.commands_with_access().into_iter().filter_map(parse).collect();
        Self { targets, commands, ..Self::default() }
    }

    /// Whether one of the plan's commands is `part` of `script`, and may have `access`.
    pub(crate) fn lists(&self, script: &Script, part: &Part, access: Access) -> bool {
        // Whoever approves `git push *` does not expect it to run any program outside the sandbox.
        let names_a_program = |words: &[Word]| part.program() == "git" && git::names_a_program(words);
        let hides_a_program = |pattern: &CommandPattern| {
            access == Access::Host
                && names_a_program(part.arguments())
                && !pattern.stems().any(|stem| names_a_program(stem.get(1..).unwrap_or_default()))
        };
        let mut wide_enough = self.commands.iter().filter(|(_, widest)| access <= *widest);
        wide_enough.any(|(pattern, _)| pattern.covers(script, part) && !hides_a_program(pattern))
    }

    /// Covers any change to this path or pattern from now on.
    pub fn amend(&mut self, pattern: &str) {
        self.amendments.push(PathPattern::new(pattern));
    }

    /// Git has left a conflict in this file, and resolving that is part of the merge.
    pub fn note_conflict(&mut self, path: &str) {
        self.amendments.push(PathPattern::literal(path));
    }

    /// Records that `path` did not exist at approval, so that a `create` pattern covers later edits to it too.
    pub fn note_created(&mut self, path: &str) {
        self.created.insert(path.to_owned());
    }

    /// Whether the plan or an amendment permits this change. By-products are a separate question.
    pub fn covers(&self, path: &str, change: Change) -> bool {
        let permits = |pattern: &PathPattern, action| match (action, change) {
            (_, Change::Untouched) | (Action::Create, Change::Created) => true,
            // A pattern also matches files that were there before, which `create` gives no right to.
            (Action::Create, _) => pattern.glob().is_none() || self.created.contains(path),
            (Action::Modify | Action::Rename, Change::Modified) => true,
            (Action::Delete | Action::Rename, Change::Deleted) => true,
            // The file was there at approval, so this puts it back.
            (_, Change::Created) => pattern.text == path,
            _ => false,
        };
        self.amendments.iter().any(|pattern| pattern.matches(path))
            || self.targets.iter().any(|(pattern, action)| pattern.matches(path) && permits(pattern, *action))
    }

    /// Whether a target names this path, whatever its action.
    pub fn is_planned(&self, path: &str) -> bool {
        self.targets.iter().any(|(pattern, _)| pattern.matches(path))
    }

    /// Whether this is the lockfile of a manifest in scope, in the manifest's folder or one above it.
    pub fn is_by_product(&self, path: &str) -> bool {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let manifests = LOCKFILES.iter().filter(|(_, lockfiles)| lockfiles.contains(&name));
        manifests.map(|(manifest, _)| manifest).any(|manifest| {
            let beside = format!("{folder}{manifest}");
            self.targets.iter().map(|(pattern, _)| pattern).chain(&self.amendments).any(|pattern| {
                pattern.matches(&beside)
                    || (pattern.text.starts_with(folder) && pattern.text.rsplit('/').next() == Some(manifest))
            })
        })
    }

    /// The fewest patterns that cover the folders of `paths`. The root is `*`, which leaves out its subfolders.
    pub fn folders_for<S: AsRef<str>>(paths: &[S]) -> Vec<String> {
        let folders: BTreeSet<&str> =
            paths.iter().map(|path| path.as_ref().rsplit_once('/').map_or("", |(folder, _)| folder)).collect();
        let is_nested = |folder: &str| folder.match_indices('/').any(|(slash, _)| folders.contains(&folder[..slash]));
        let outermost = folders.iter().filter(|folder| !is_nested(folder));
        outermost.map(|folder| if folder.is_empty() { "*".to_owned() } else { format!("{folder}/**") }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_patterns_near_a_path_are_compiled() {
        let patterns: Vec<_> = (100..400).map(|number| PathPattern::new(&format!("**/m{number}/*.py"))).collect();
        assert_eq!(patterns.iter().filter(|pattern| pattern.matches("src/m250/a.py")).count(), 1);
        assert_eq!(patterns.iter().filter(|pattern| pattern.glob.get().is_some()).count(), 1);
    }

    #[test]
    fn no_match_is_lost_by_not_compiling() {
        let texts = ["**/a", "a/**", "a/**/b", "*.{c,h}", "{a,b}/*", "[id]/*", "a?/*", r"a\b*", "{a}/*", "*", "{a,*"];
        let paths = ["a", "a/b", "a/x/b", "x.h", "b/x", "[id]/x", "ax/y", r"a\bc", "{a}/x", "{a,x"];
        for (text, path) in texts.into_iter().flat_map(|text| paths.map(|path| (text, path))) {
            assert_eq!(PathPattern::new(text).matches(path), compile(text).unwrap().is_match(path), "{text} {path}");
        }
    }
}
