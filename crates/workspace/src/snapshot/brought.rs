//! Telling what a switch, rebase, merge or stash brought into the tree from what the agent wrote.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use bstr::ByteSlice;
use signoff_protocol::Change;

use super::edit::{Author, Chains, Class, Edit, change, leaf};
use super::fault::Result;
use super::name::{self, Name};
use super::replay::{Delta, Recorded, Replay, Replayed, Text, deltas, plain};
use super::setting::Setting;
use super::store::Store;
use super::version::Version;
use crate::git::{Activity, Deed, Move, Repository};
use crate::text::is_binary;

/// How much of the files one question to git is about. Its answer may be several times as long.
const BATCH_BYTES: u64 = 4_000_000;
/// Their texts are held in memory until the turn ends.
const MAX_RECORDED_FILES: usize = 1_000;
const CONFLICT_MARK: &str = "<<<<<<< ";

/// `files` in runs that one question to git can cover.
pub(super) fn in_batches<P>(files: &[(P, Edit)]) -> impl Iterator<Item = &[(P, Edit)]> {
    let mut bytes = 0;
    files.chunk_by(move |_, (_, edit)| {
        bytes += [edit.before, edit.after].iter().flatten().map(|side| side.size).max().unwrap_or(0);
        bytes <= BATCH_BYTES || std::mem::take(&mut bytes) == 0
    })
}

/// The latest edit of each file, where that is still taken for the agent's.
pub(super) fn own_edits(step: &Chains) -> Vec<(&[u8], Edit)> {
    let latest = step.iter().filter_map(|(path, chain)| Some((&**path, *chain.0.last()?)));
    let is_own = |edit: &Edit| edit.class != Class::Output && edit.author.is_signoffs();
    latest.filter(|(_, edit)| is_own(edit) && leaf(edit.before).or(leaf(edit.after)).is_some()).collect()
}

impl Store {
    /// Hands what `moves` explain of each edit over to git. The paths are relative to the repository's folder.
    pub fn credit_git(
        &self,
        git: &Repository,
        moves: Vec<Move>,
        edits: &[(&[u8], Edit)],
        recorded: &[Recorded],
    ) -> Result<()> {
        let replay = Replay::of(git, moves);
        let files: Vec<_> = edits.iter().filter(|(path, _)| replay.concerns(path)).copied().collect();
        let dirty = LazyCell::new(|| git.dirty_files().unwrap_or_default().into_iter().collect::<HashSet<_>>());
        for batch in in_batches(&files) {
            let converted = git.converted(&batch.iter().map(|(path, _)| *path).collect::<Vec<_>>()).unwrap_or_default();
            let (mut replayed, mut compared) = (Vec::new(), Vec::new());
            for (path, edit) in batch {
                match self.text(edit.before)?.zip(self.text(edit.after)?).filter(|_| !converted.contains(*path)) {
                    Some((before, after)) => {
                        replayed.push(Replayed::new(path, before, after));
                        compared.push(edit);
                    }
                    // Git's filters are off here, so it cannot say whether a converted file is clean.
                    None if converted.contains(*path) && replay.surely_changes(path) => {
                        self.set_author(edit, Author::Git)?
                    }
                    None if replay.surely_changes(path) && !dirty.contains(&name::text(path)) => {
                        self.set_author(edit, Author::Git)?
                    }
                    None => {}
                }
            }
            replay.run(&mut replayed, recorded);
            for (file, edit) in replayed.into_iter().zip(compared).filter(|(file, _)| file.was_moved) {
                self.hand_over(edit, file)?;
            }
        }
        Ok(())
    }

    fn hand_over(&self, edit: &Edit, Replayed { text, after, .. }: Replayed<'_>) -> Result<()> {
        if text == after {
            return self.set_author(edit, Author::Git);
        }
        let before = self.text(edit.before)?.flatten();
        let has_crlf = before.as_ref().is_some_and(|before| before.contains_str("\r\n"));
        if text == plain(before) {
            return Ok(());
        }
        let bytes = text.map(|text| if has_crlf && !is_binary(&text) { text.replace("\n", "\r\n") } else { text });
        let like = leaf(edit.before).or(leaf(edit.after));
        let middle = bytes.zip(like).map(|(bytes, like)| self.with_content(like, &bytes)).transpose()?;
        self.split_off_gits_part(edit, middle)
    }

    /// The same for submodules, and other repositories inside the workspace.
    pub fn credit_inner_repositories(&self, setting: &Setting, step: &Chains, since_seconds: i64) -> Result<()> {
        let (mut by_top, mut tops) = (BTreeMap::<&[u8], Vec<_>>::new(), BTreeMap::new());
        for (path, edit) in own_edits(step) {
            let mut is_top =
                |folder| *tops.entry(folder).or_insert_with(|| setting.place(folder).join(".git").exists());
            if let Some(top) = name::steps(name::split(path).0).filter(|it| !it.is_empty() && is_top(*it)).last() {
                by_top.entry(top).or_default().push((&path[top.len() + 1..], edit));
            }
        }
        for (top, edits) in by_top {
            let place = setting.place(top);
            let Some(git) = Repository::discover(&place).filter(|git| git.top == place) else { continue };
            let moves = git.moves_from_time(since_seconds);
            // A submodule's checkout comes with the file that points to its repository.
            let is_new_pointer =
                |(path, edit): &&(&[u8], Edit)| *path == b".git" && edit.before.is_none() && !moves.is_empty();
            edits.iter().filter(is_new_pointer).try_for_each(|(_, edit)| self.set_author(edit, Author::Git))?;
            self.credit_git(&git, moves, &edits, &[])?;
        }
        Ok(())
    }

    /// A folder that came or went with nothing but git's files is git's too.
    pub fn credit_folders(&self, step: &Chains) -> Result<()> {
        for (path, chain) in step.iter().filter(|(_, chain)| leaf(chain.before()).or(leaf(chain.after())).is_none()) {
            let edits = name::below(step, path).flat_map(|(_, chain)| &chain.0);
            let mut files = edits.filter(|edit| leaf(edit.before).or(leaf(edit.after)).is_some()).peekable();
            if files.peek().is_some() && files.all(|edit| edit.author == Author::Git) {
                chain.0.iter().try_for_each(|edit| self.set_author(edit, Author::Git))?;
            }
        }
        Ok(())
    }

    /// Conflict markers are git's. So is a resolution once its merge is over, or undo would bring the markers back.
    pub fn credit_conflicts(
        &self,
        git: &Repository,
        session: &str,
        activity: &Activity<'_>,
        step: &Chains,
    ) -> Result<Option<Deed>> {
        let (before, after) = (activity.before, activity.after);
        let is_over = |path: &&Name| activity.has_ended_merge() || !after.conflicts.contains(*path);
        let mut resolved = Vec::new();
        for path in before.conflicts.iter().filter(is_over) {
            let edits = self.chain_of_path(Some(session), path)?.map(|chain| chain.0).unwrap_or_default();
            let own = edits.rsplit(|edit| !edit.author.is_signoffs()).next().unwrap_or_default();
            let as_merged = before.merged_tree.as_ref().and_then(|tree| git.files_in(tree, &[path]).ok()?.pop());
            let as_merged = as_merged.map(plain);
            let mut start = None;
            for (index, edit) in own.iter().enumerate() {
                let text = self.text(edit.before)?.map(plain);
                let has_marks = text.iter().flatten().any(|text| text.contains_str(CONFLICT_MARK));
                // Calling a merge off must not take away, unasked, what the user had resolved by hand.
                let is_gits =
                    text == as_merged || (has_marks && (activity.has_recorded_files() || as_merged.is_none()));
                let is_only_moved_on =
                    activity.has_recorded_files() && step.get(path).is_some_and(|it| it.0[0].id == edit.id);
                if is_gits || is_only_moved_on {
                    start = Some(index);
                    break;
                }
            }
            let settled = start.map_or(&[][..], |start| &own[start..]);
            settled.iter().try_for_each(|edit| self.set_author(edit, Author::Git))?;
            resolved.extend((!settled.is_empty() && activity.has_recorded_files()).then(|| name::text(path)));
        }
        let is_new = |path: &[u8]| {
            after.conflicts.contains(path) && (activity.has_ended_merge() || !before.conflicts.contains(path))
        };
        for (_, edit) in own_edits(step).into_iter().filter(|(path, _)| is_new(path)) {
            self.set_author(&edit, Author::Git)?;
        }
        Ok((!resolved.is_empty()).then_some(Deed::Resolved(resolved)))
    }

    /// What `recording`, a commit or a stash, holds that the step's first look had not seen, and whether it is still in the tree.
    pub fn recorded_by(
        &self,
        git: &Repository,
        recording: &Move,
        is_first: bool,
        step: &Chains,
    ) -> Result<Vec<(Recorded, bool)>> {
        let changed = git.files_changed_by(recording).unwrap_or_default();
        let mut files = Vec::new();
        for path in changed.iter().take(MAX_RECORDED_FILES) {
            let now = self.entry(path)?;
            files.push((&**path, Edit::new(step.get(path).map_or(now, |chain| chain.before()), now, Class::Source)));
        }
        let mut found = Vec::new();
        for batch in in_batches(&files) {
            let paths: Vec<&[u8]> = batch.iter().map(|(path, _)| *path).collect();
            let converted = git.converted(&paths).unwrap_or_default();
            for ((path, edit), delta) in batch.iter().zip(deltas(git, recording, &paths)) {
                let Some((start, now)) = self.text(edit.before)?.zip(self.text(edit.after)?) else { continue };
                let (start, now) = (plain(start), plain(now));
                if !delta.is_in(&start) && !converted.contains(*path) {
                    // The user's uncommitted lines went in too, and are not the agent's.
                    let delta = if is_first { Delta { old: start, new: delta.new } } else { delta };
                    let is_in_tree = delta.is_in(&now);
                    found.push((Recorded { path: (*path).into(), delta, is_new: true }, is_in_tree));
                }
            }
        }
        Ok(found)
    }

    /// Whether git has since taken the agent's work on some file of `chains` out of the tree.
    pub fn has_git_taken_work(&self, chains: &Chains) -> Result<bool> {
        for chain in chains.values().filter(|chain| chain.0.last().is_some_and(|last| last.author == Author::Git)) {
            let is_work =
                |edit: &&Edit| edit.author.is_signoffs() && change(edit.before, edit.after) != Change::Untouched;
            let Some(work) = chain.0.iter().rfind(is_work) else { continue };
            let [old, new, now] = [work.before, work.after, chain.after()].map(|side| self.text(side));
            if let (Some(old), Some(new), Some(now)) = (old?, new?, now?)
                && !(Delta { old, new }).is_in(&now)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `None` for a file of which there is no copy.
    pub fn text(&self, version: Option<Version>) -> Result<Option<Text>> {
        leaf(version).map_or(Ok(Some(None)), |file| Ok(self.content(&file)?.map(Some)))
    }
}
