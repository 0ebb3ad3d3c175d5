//! Telling what a rebase, merge or switch brought into the tree from what the agent wrote.

use bstr::ByteSlice;

use super::edit::{Author, Chains, Class, Edit};
use super::merge::merge;
use super::name::Name;
use super::store::{Result, Store};
use super::version::{Kind, Version, same};
use crate::git::{Move, Repository};

/// How much of the files one question to git is about. Its answer may be several times as long.
const BATCH_BYTES: u64 = 4_000_000;

type Text = Option<Vec<u8>>;

/// `files` in runs that one question to git can cover.
pub(super) fn in_batches<'a, 'b>(files: &'a [(&'b Name, Edit)]) -> impl Iterator<Item = &'a [(&'b Name, Edit)]> {
    let mut bytes = 0;
    files.chunk_by(move |_, (_, edit)| {
        bytes += [edit.before, edit.after].iter().flatten().map(|side| side.size).max().unwrap_or(0);
        bytes <= BATCH_BYTES || std::mem::take(&mut bytes) == 0
    })
}

impl Store {
    /// Hands what `moved` explains of each file's latest edit over to git.
    pub fn credit_git(&self, git: &Repository, moved: &Move, step: &Chains) -> Result<()> {
        let changed = git.files_changed_by(moved).unwrap_or_default();
        let latest = step.iter().filter_map(|(path, chain)| Some((path, *chain.0.last()?)));
        let is_candidate = |(path, edit): &(&Name, Edit)| {
            edit.class == Class::Source && edit.author.is_signoffs() && changed.contains(*path)
        };
        let files: Vec<_> = latest.filter(is_candidate).collect();
        for batch in in_batches(&files) {
            let paths: Vec<&[u8]> = batch.iter().map(|(path, _)| &***path).collect();
            let [old, new] = [&moved.from, &moved.to].map(|commit| git.files_in(commit, &paths).ok());
            for (index, (_, edit)) in batch.iter().enumerate() {
                let committed = old.as_ref().zip(new.as_ref()).map(|(old, new)| (&old[index], &new[index]));
                match self.gits_result(edit, committed, moved.is_reset)? {
                    middle if same(middle, edit.after) => self.set_author(edit, Author::Git)?,
                    middle if same(middle, edit.before) => {}
                    middle => self.split_off_gits_part(edit, middle)?,
                }
            }
        }
        Ok(())
    }

    /// The file as git alone would have left it. Where that cannot be told, a clean file's whole change is git's.
    fn gits_result(&self, edit: &Edit, committed: Option<(&Text, &Text)>, is_reset: bool) -> Result<Option<Version>> {
        let whole = |is_gits: bool| if is_gits { edit.after } else { edit.before };
        let is_readable = |side: &Version| side.kind == Kind::File && side.content.is_some();
        let Some((old, new)) = committed.filter(|_| [edit.before, edit.after].iter().flatten().all(is_readable)) else {
            return Ok(whole(!is_reset));
        };
        let text = |side: Option<Version>| side.map_or(Ok(None), |side| self.content(&side));
        let (before, after) = (text(edit.before)?, text(edit.after)?);
        // Git may convert line ends as it checks files out.
        let is_like = |a: &Text, b: &Text| {
            a.as_ref().map(|a| a.replace("\r\n", "\n")) == b.as_ref().map(|b| b.replace("\r\n", "\n"))
        };
        let was_clean = is_like(&before, old);
        if was_clean && is_like(&after, new) {
            return Ok(edit.after);
        }
        let with_gits_change = |ours: &Text| merge(old.as_deref().unwrap_or_default(), ours.as_ref()?, new.as_ref()?);
        let has_arrived = after.is_some() && with_gits_change(&after) == after;
        let middle = if was_clean { new.clone() } else { with_gits_change(&before) };
        match middle.zip(edit.after).filter(|_| has_arrived) {
            Some((bytes, version)) => self.with_content(version, &bytes).map(Some),
            None => Ok(whole(was_clean && !is_reset)),
        }
    }
}
