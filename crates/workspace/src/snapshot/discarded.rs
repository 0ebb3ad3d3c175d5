//! Noticing that a command threw away lines that the user had written and not committed.
//!
//! `git reset --hard`, `git checkout`, `git stash` and a copy over the file all look the same afterwards. A line that
//! was only reformatted or reworded is still there. A command that takes out a few of the lines is editing the file.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::brought::in_batches;
use super::edit::{Author, Chain, Chains, Class, Edit};
use super::fault::Result;
use super::name::Name;
use super::store::Store;
use super::version::Version;
use crate::git::Repository;
use crate::text::is_binary;

/// From this likeness on, a new line is the old one, changed.
const MIN_LIKENESS: f64 = 0.6;
/// Bounds the search for a like line in a file that was rewritten.
const MAX_COMPARED_LINES: usize = 2_000;

impl Store {
    /// `left_head` is where `HEAD` was before the step, if it has moved.
    pub fn mark_discards(&self, git: Option<&Repository>, left_head: Option<&str>, step: &Chains) -> Result<()> {
        let edits = step.iter().flat_map(|(path, chain)| chain.0.iter().map(move |edit| (path, *edit)));
        let is_candidate = |(_, edit): &(&Name, Edit)| {
            let is_copied = |side: Option<Version>| side.is_some_and(|side| side.stored_bytes() > 0);
            edit.class == Class::Source && edit.author.is_signoffs() && is_copied(edit.before) && edit.after.is_some()
        };
        let mut files = Vec::new();
        for (path, edit) in edits.filter(is_candidate) {
            if !self.only_adds_to_own_work(path, &step[path], &edit)? {
                files.push((path, edit));
            }
        }
        for batch in in_batches(&files) {
            let paths: Vec<&[u8]> = batch.iter().map(|(path, _)| &***path).collect();
            let committed = git.and_then(|git| git.files_in("HEAD", &paths).ok()).unwrap_or_default();
            let at_start =
                git.zip(left_head).and_then(|(git, head)| git.files_in(head, &paths).ok()).unwrap_or_default();
            for (index, (path, edit)) in batch.iter().enumerate() {
                let is_discard = match committed.get(index) {
                    // The file had no uncommitted lines, whatever the new `HEAD` holds.
                    _ if at_start.get(index) == Some(&Some(self.text_of(edit.before)?)) => false,
                    Some(Some(committed)) => self.discards(path, edit, committed)?,
                    _ => false,
                };
                let committed = committed.get(index).and_then(Option::as_deref).unwrap_or_default();
                if is_discard || self.overwrites_a_save(&step[*path], edit, committed)? {
                    self.update(&[*edit], "discards = 1")?;
                }
            }
        }
        Ok(())
    }

    /// Such an edit discards nothing whatever git holds, and asking git takes longer than the rest of a step.
    fn only_adds_to_own_work(&self, path: &[u8], step: &Chain, edit: &Edit) -> Result<bool> {
        if step.0.iter().any(|it| it.author == Author::Another) || self.own_edits_before(path, edit)?.is_empty() {
            return Ok(false);
        }
        Ok(lines_of(&self.text_of(edit.before)?).is_subset(&lines_of(&self.text_of(edit.after)?)))
    }

    fn own_edits_before(&self, path: &[u8], edit: &Edit) -> Result<Vec<Edit>> {
        let all = self.chain_of_path(None, path)?.map(|chain| chain.0).unwrap_or_default();
        Ok(all.into_iter().filter(|it| it.id < edit.id && it.author.is_signoffs()).collect())
    }

    /// A command may read a file, and write it back after the user has saved it.
    fn overwrites_a_save(&self, step: &Chain, edit: &Edit, committed: &[u8]) -> Result<bool> {
        let saves = step.0.iter().filter(|save| save.id < edit.id && save.author == Author::Another);
        for save in saves {
            // A large workspace has no copy from before the save, so all uncommitted lines count as saved then.
            let old = save.before.map(|before| self.content(&before)).transpose()?.flatten();
            let old = old.unwrap_or_else(|| committed.into());
            let (saved, after) = (self.text_of(save.after)?, self.text_of(edit.after)?);
            if count_lost(&(&lines_of(&saved) - &lines_of(&old)), &[&saved], &after) > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn discards(&self, path: &[u8], edit: &Edit, committed: &[u8]) -> Result<bool> {
        let (before, after) = (self.text_of(edit.before)?, self.text_of(edit.after)?);
        if before == committed || before == after {
            return Ok(false);
        }
        let earlier = self.own_edits_before(path, edit)?;
        if after == committed && earlier.is_empty() {
            return Ok(!before.lines().eq(after.lines()));
        }
        let mut users: HashSet<&[u8]> = &lines_of(&before) - &lines_of(committed);
        for own in earlier {
            let (old, new) = (self.text_of(own.before)?, self.text_of(own.after)?);
            let added = &lines_of(&new) - &lines_of(&old);
            users.retain(|line| !added.contains(line));
        }
        users.retain(|line| !letters_of(line).is_empty());
        let lost = count_lost(&users, &[&before, committed], &after);
        Ok(!is_binary(&before) && lost * 2 > users.len().min(MAX_COMPARED_LINES))
    }

    fn text_of(&self, version: Option<Version>) -> Result<Vec<u8>> {
        Ok(version.map(|version| self.content(&version)).transpose()?.flatten().unwrap_or_default())
    }
}

fn lines_of(text: &[u8]) -> HashSet<&[u8]> {
    text.lines().map(<[u8]>::trim_ascii).collect()
}

/// What a formatter leaves alone.
fn letters_of(text: &[u8]) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// How many of `lines` are in `after` in no form. A line of the `known` texts is nobody's rewording.
fn count_lost(lines: &HashSet<&[u8]>, known: &[&[u8]], after: &[u8]) -> usize {
    let remaining = lines_of(after);
    let known: HashSet<&[u8]> = known.iter().flat_map(|text| lines_of(text)).collect();
    let new: Vec<_> = remaining.difference(&known).take(MAX_COMPARED_LINES).map(|line| line.to_str_lossy()).collect();
    let letters = letters_of(after);
    let is_lost = |line: &&&[u8]| {
        let is_reworded = || new.iter().any(|new| strsim::sorensen_dice(&line.to_str_lossy(), new) >= MIN_LIKENESS);
        let is_reformatted = !new.is_empty() && letters.contains(&letters_of(line));
        !letters_of(line).is_empty() && !is_reformatted && !is_reworded()
    };
    lines.difference(&remaining).take(MAX_COMPARED_LINES).filter(is_lost).count()
}
