//! What a git command is about to write besides git's own data.
//!
//! Git goes on when it cannot write a file, and ends with `HEAD` on one branch and some files on another. So a command
//! that the sandbox would stop halfway has to be known before it starts.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::run::Git;
use super::{Repository, fields, path_of};
use crate::links::real_path;

/// In a plan's command, it stands for any arguments.
const ANYTHING: &str = "*";
/// Those that take the next word as their value, which is then no revision.
const VALUED_OPTIONS: [&str; 10] =
    ["-m", "--message", "-s", "--strategy", "-X", "-x", "--exec", "-F", "--reason", "--orphan"];
const NEW_BRANCH_OPTIONS: [&str; 6] = ["-c", "-C", "-b", "-B", "--create", "--force-create"];

#[derive(Debug, Default)]
pub struct Writes {
    /// Absolute. The top of the working tree stands for files that cannot be known yet.
    pub files: BTreeSet<PathBuf>,
    /// It changes the repository's settings, as by giving a branch an upstream.
    pub settings: bool,
}

/// The words after `git` and its own options.
struct Call<'a> {
    name: &'a str,
    options: Vec<&'a str>,
    operands: Vec<&'a str>,
    /// What follows `--`.
    paths: Vec<&'a str>,
    new_branch: Option<&'a str>,
}

impl<'a> Call<'a> {
    fn read(words: &'a [String]) -> Option<Self> {
        let mut words = words.iter().map(String::as_str);
        let name = words.next()?;
        let mut call = Self { name, options: Vec::new(), operands: Vec::new(), paths: Vec::new(), new_branch: None };
        let makes_branches = matches!(name, "switch" | "checkout" | "worktree");
        while let Some(word) = words.next() {
            // In `-qc NAME`, the last letter takes the value.
            let last_option =
                word.strip_prefix('-').filter(|rest| !rest.starts_with('-')).and_then(|it| it.chars().last());
            let last_option = last_option.map_or_else(|| word.to_owned(), |letter| format!("-{letter}"));
            match word {
                "--" => call.paths.extend(words.by_ref()),
                "-" => call.operands.push("@{-1}"),
                _ if makes_branches && NEW_BRANCH_OPTIONS.contains(&&*last_option) => call.new_branch = words.next(),
                _ if !makes_branches && name != "branch" && VALUED_OPTIONS.contains(&&*last_option) => _ = words.next(),
                _ if word.starts_with('-') => call.options.push(word),
                _ => call.operands.push(word),
            }
        }
        Some(call)
    }

    fn has(&self, letters: &str, names: &[&str]) -> bool {
        self.options.iter().any(|option| match option.strip_prefix("--") {
            Some(long) => names.contains(&long.split('=').next().unwrap_or_default()),
            None => option.contains(|letter| letters.contains(letter)),
        })
    }

    fn is_open_ended(&self) -> bool {
        self.operands.contains(&ANYTHING)
    }
}

impl Repository {
    /// As far as the repository's present state tells. `follows_a_fetch` leaves open what a remote branch will hold.
    pub fn writes_of(&self, words: &[String], follows_a_fetch: bool) -> Writes {
        let Some(call) = Call::read(words) else { return Writes::default() };
        let whole = Self { folder: self.top.clone(), ..self.clone() };
        let mut files: BTreeSet<_> = whole.tracked_writes(&call).iter().map(|path| self.top.join(path)).collect();
        files.extend(self.named_writes(&call, &whole));
        let takes_revisions = ["switch", "checkout", "merge", "rebase", "cherry-pick", "revert"].contains(&call.name);
        let is_unknown = match call.name {
            "pull" | "am" => true,
            "bisect" => !matches!(call.operands[..], ["log" | "view" | "visualize", ..]),
            "stash" => call.is_open_ended(),
            _ => takes_revisions && (follows_a_fetch || call.is_open_ended()),
        };
        files.extend(is_unknown.then(|| self.top.clone()));
        Writes { files, settings: self.changes_settings(&call) }
    }

    /// Relative to the top, which is this repository's folder.
    fn tracked_writes(&self, call: &Call<'_>) -> Vec<PathBuf> {
        let between = |from: &str, to: &str| {
            self.files_between(Some(from), Some(to))
                .unwrap_or_default()
                .iter()
                .map(|path| path_of(path))
                .collect::<Vec<_>>()
        };
        let revisions = |default: Option<&str>| {
            let named = if call.operands.is_empty() { Vec::from_iter(default) } else { call.operands.clone() };
            named
                .into_iter()
                .filter_map(|name| self.commit(name).or_else(|| self.only_remote_branch(name)))
                .collect::<Vec<_>>()
        };
        let up_to = |default| revisions(default).iter().flat_map(|commit| between("HEAD", commit)).collect::<Vec<_>>();
        let uncommitted_if = |is_so: bool| if is_so { self.uncommitted(false) } else { Vec::new() };
        let goes_on = call.has("", &["abort", "skip", "continue"]);
        let is_undoing = call.has("", &["abort", "skip", "autostash"]);
        let mut paths = match (call.name, &call.operands[..]) {
            ("checkout", [] | [_]) | ("switch", _) if call.paths.is_empty() => {
                [up_to(None), uncommitted_if(call.has("fm", &["force", "discard-changes", "merge"]))].concat()
            }
            ("reset", _) if call.has("", &["hard", "merge"]) => [up_to(None), self.uncommitted(false)].concat(),
            ("reset", _) if call.has("", &["keep"]) => up_to(None),
            ("rebase", _) if goes_on => between("HEAD", "ORIG_HEAD"),
            ("rebase", _) => up_to(Some("@{upstream}")),
            ("merge" | "pull", _) if !goes_on => {
                let since_fork = |theirs: &String| Some(between(&self.merge_base_of("HEAD", theirs)?, theirs));
                revisions(Some("@{upstream}")).iter().filter_map(since_fork).flatten().collect()
            }
            ("cherry-pick" | "revert", commits @ [_, ..]) => {
                let log = ["log", "--no-walk", "--no-show-signature", "--format=", "--name-only", "--no-renames", "-z"];
                let listed = Git::new(self).output(&[&log[..], &["--end-of-options"], commits, &["--"]].concat());
                fields(&listed.unwrap_or_default()).map(path_of).collect()
            }
            ("stash", [] | ["push"] | ["save", ..]) if call.paths.is_empty() => {
                self.uncommitted(call.has("ua", &["include-untracked", "all"]))
            }
            ("stash", ["pop" | "apply", rest @ ..] | ["branch", _, rest @ ..]) => {
                let named = rest.first().map_or("0", |name| *name);
                let stash =
                    named.parse::<u32>().map_or_else(|_| named.to_owned(), |index| format!("stash@{{{index}}}"));
                let Some(stash) = self.commit(&stash) else { return Vec::new() };
                let untracked = self.files_between(None, Some(&format!("{stash}^3"))).unwrap_or_default();
                between(&format!("{stash}^"), &stash)
                    .into_iter()
                    .chain(untracked.iter().map(|it| path_of(it)))
                    .collect()
            }
            _ => Vec::new(),
        };
        paths.extend(uncommitted_if(is_undoing));
        paths
    }

    /// What the command names by its path. Absolute.
    fn named_writes(&self, call: &Call<'_>, whole: &Self) -> Vec<PathBuf> {
        let place = |path: &&str| match path.strip_prefix(":/") {
            Some(from_top) => self.top.join(from_top),
            None => real_path(&self.folder.join(path)),
        };
        let named = match (call.name, &call.operands[..]) {
            ("worktree", ["add" | "remove" | "move", paths @ ..]) => return paths.iter().take(1).map(place).collect(),
            ("restore", _) if call.has("S", &["staged"]) && !call.has("W", &["worktree"]) => return Vec::new(),
            ("checkout" | "restore", operands) | ("stash", ["push", operands @ ..] | operands @ []) => {
                [operands, &call.paths].concat()
            }
            _ => return Vec::new(),
        };
        let named: Vec<PathBuf> = named.iter().map(place).filter(|place| place.exists()).collect();
        let uncommitted = if named.is_empty() { Vec::new() } else { whole.uncommitted(false) };
        let files = uncommitted.into_iter().map(|path| self.top.join(path));
        files.filter(|file| named.iter().any(|place| file.starts_with(place))).collect()
    }

    fn changes_settings(&self, call: &Call<'_>) -> bool {
        let is_remote = |name: &&str| {
            let full =
                Git::new(self).text(&["rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", name]);
            full.is_ok_and(|full| full.starts_with("refs/remotes/"))
        };
        let tracks = |start: Option<&&str>| {
            !call.has("", &["no-track"]) && (call.has("t", &["track"]) || start.is_some_and(is_remote))
        };
        let is_only_remote = |name: &str| match name {
            ANYTHING => self.remotes().is_ok_and(|remotes| !remotes.is_empty()),
            _ => self.commit(name).is_none() && self.only_remote_branch(name).is_some(),
        };
        let has_settings = |branch: &&str| {
            let keys = Git::new(self).text(&["config", "--local", "--name-only", "--get-regexp", r"^branch\."]);
            let start = if *branch == ANYTHING { "branch.".to_owned() } else { format!("branch.{branch}.") };
            keys.is_ok_and(|keys| keys.lines().any(|key| key.starts_with(&start)))
        };
        match (call.name, &call.operands[..]) {
            ("switch" | "checkout", _) if call.has("d", &["detach"]) || !call.paths.is_empty() => false,
            ("switch" | "checkout", start) if call.new_branch.is_some() || call.has("t", &["track"]) => {
                tracks(start.first())
            }
            ("switch" | "checkout", [name]) => is_only_remote(name),
            ("worktree", ["add", _, start]) => {
                if call.new_branch.is_some() {
                    tracks(Some(start))
                } else {
                    is_only_remote(start)
                }
            }
            // Git writes the settings anew for these, even where the branch has none.
            ("branch", _)
                if call.has("umMcC", &["set-upstream-to", "unset-upstream", "move", "copy", "edit-description"]) =>
            {
                true
            }
            ("branch", names) if call.has("dD", &["delete"]) => {
                !call.has("r", &["remotes"]) && names.iter().any(has_settings)
            }
            ("branch", [_, start]) if !call.has("", &["list", "contains", "merged", "no-merged"]) => {
                tracks(Some(start))
            }
            ("remote", [action, ..]) => ["add", "remove", "rm", "rename", "set-url", "set-branches"].contains(action),
            ("push", _) => call.has("u", &["set-upstream"]),
            ("submodule", ["update", ..]) => call.has("", &["init"]),
            ("submodule", [action, ..]) => ["add", "init", "deinit", "sync", "set-url"].contains(action),
            ("sparse-checkout", [action, ..]) => ["init", "set", "disable"].contains(action),
            _ => false,
        }
    }

    /// What `git switch NAME` starts from where there is no such branch yet.
    fn only_remote_branch(&self, name: &str) -> Option<String> {
        let remotes = self.remotes().ok()?;
        remotes.iter().find_map(|remote| self.commit(&format!("refs/remotes/{}/{name}", remote.name)))
    }

    fn uncommitted(&self, with_untracked: bool) -> Vec<PathBuf> {
        let untracked = if with_untracked { "--untracked-files=all" } else { "--untracked-files=no" };
        self.status(Git::new(self), &[untracked]).unwrap_or_default().into_iter().map(|(_, path)| path.into()).collect()
    }
}
