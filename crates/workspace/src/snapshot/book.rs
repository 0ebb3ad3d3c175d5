//! Booking one difference: whose it is, what kind of file it concerns, and whether it makes a new revision.

use std::collections::{BTreeMap, HashSet};
use std::os::fd::AsFd;
use std::sync::LazyLock;

use signoff_protocol::Change;

use super::claim::Claim;
use super::edit::{Author, Class, Edit, change, is_output_file, leaf};
use super::fault::Result;
use super::index::Role;
use super::ledger::Ledger;
use super::name::{self, Name};
use super::scan::Sighting;
use super::version::{Identity, Kind, Status, UNSETTLED, Version, is_folder, same};
use crate::links::real_path;
use crate::text::is_binary;

/// How compiled programs start: ELF, and Mach-O for one and for several processors.
const PROGRAM_STARTS: [&[u8]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

/// The inodes of the files that Signoff's own output is redirected to.
static OWN_OUTPUT: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let streams = [rustix::fs::fstat(std::io::stdout().as_fd()), rustix::fs::fstat(std::io::stderr().as_fd())];
    streams.iter().flatten().filter_map(Status::of).map(|status| status.version.inode).collect()
});

pub(super) fn is_own_output(version: Option<Version>) -> bool {
    version.is_some_and(|version| OWN_OUTPUT.contains(&version.inode))
}

impl Ledger {
    /// Records the difference if a claim answers for it. Says whether it advances the revision.
    /// `moved` is what [`Self::moved_files`] says of the same look.
    pub fn book(
        &mut self,
        path: &[u8],
        sighting: &Sighting,
        claims: &[Claim],
        moved: &HashSet<Identity>,
    ) -> Result<bool> {
        let after = sighting.status.map(|status| status.version);
        let covering = Claim::covering(claims, &self.setting.session, path, sighting.status);
        // A claim on named paths began with a look at them.
        let is_named = covering.is_some_and(|(claim, _)| claim.names(path));
        if path.is_empty() || !(sighting.is_news || is_named) || is_own_output(after) {
            return Ok(false);
        }
        let before = self.store.entry(path)?;
        if !is_named && self.is_gits_routine(path) {
            return Ok(false);
        } else if same(before, after) {
            return Ok(self.may_differ_unseen(path, sighting) && !self.ignored.covers_file(path));
        }
        let class = match if is_named { Class::Source } else { self.class_of(path, before, after)? } {
            // An ignored name does not make it something that a build can make again.
            Class::Output if after.is_some_and(|after| moved.contains(&after.identity())) => Class::Data,
            class => class,
        };
        let only_folders = [before, after].iter().all(|side| side.is_none() || is_folder(*side));

        if let Some((claim, author)) = covering {
            let is_worth_booking = match class {
                Class::Source => !(only_folders && author == Author::Another),
                Class::Data => author != Author::Another,
                Class::Output => author.is_signoffs() && !(only_folders && self.ignored.output_folder(path).is_some()),
            };
            if is_worth_booking {
                let is_open = author != Author::Another;
                let edit = Edit { author, is_open, began: claim.began, ..Edit::new(before, after, class) };
                self.store.record(&claim.session, claim.turn, path, edit)?;
            }
        }
        let author = covering.map_or(Author::Another, |(_, author)| author);
        let is_input = match class {
            // A server's log grows all day, and no check depends on it.
            Class::Source => author == Author::Agent || !path.ends_with(b".log"),
            Class::Data => !author.is_signoffs() && self.holds_settings(path, before)?,
            Class::Output => false,
        };
        Ok(is_input && change(before, after) != Change::Untouched)
    }

    /// Without a copy to compare with, a file that has its old size and time may still have been written.
    fn may_differ_unseen(&self, path: &[u8], sighting: &Sighting) -> bool {
        let uncopied = self.index.get(path).filter(|known| known.lacks_a_copy() && known.stamp != UNSETTLED);
        let now = sighting.status.filter(|status| status.version.content.is_some());
        uncopied.zip(now).is_some_and(|(known, now)| known.stamp != now.stamp())
    }

    /// Ignored text, such as `.env`. A server's database and an editor's folder change all day.
    fn holds_settings(&self, path: &[u8], version: Option<Version>) -> Result<bool> {
        let is_in_tools_folder = name::steps(name::split(path).0).any(|step| name::split(step).1.starts_with(b"."));
        let small = leaf(version).filter(|it| it.size <= self.setting.limits.small_bytes && !is_in_tools_folder);
        Ok(small.map(|it| self.store.content(&it)).transpose()?.flatten().is_some_and(|bytes| !is_binary(&bytes)))
    }

    /// The files, other than build output, that a look has `found` under a new name.
    pub fn moved_files(&mut self, found: &BTreeMap<Name, Sighting>) -> Result<HashSet<Identity>> {
        let (mut moved, mut present) = (HashSet::new(), None);
        for (path, _) in found.iter().filter(|(_, sighting)| sighting.status.is_none()) {
            let present: &HashSet<_> = present
                .get_or_insert_with(|| found.values().filter_map(|it| Some(it.status?.version.identity())).collect());
            if let Some(gone) = leaf(self.store.entry(path)?).filter(|gone| present.contains(&gone.identity()))
                && self.class_of(path, Some(gone), None)? != Class::Output
            {
                moved.insert(gone.identity());
            }
        }
        Ok(moved)
    }

    /// What git does inside its folder is its own business, unless the repository or some of its history is gone.
    fn is_gits_routine(&self, path: &[u8]) -> bool {
        let is_in_use = |git: &[u8]| git != path && self.setting.place(git).join("HEAD").exists();
        name::git_folder(path).is_some_and(|git| is_in_use(git) && !self.damaged_repositories.contains(git))
    }

    fn class_of(&mut self, path: &[u8], before: Option<Version>, after: Option<Version>) -> Result<Class> {
        let only_folders = [before, after].iter().all(|side| side.is_none() || is_folder(*side));
        let folder = if only_folders { path } else { name::split(path).0 };
        let is_ignored = if only_folders { self.ignored.covers_folder(path) } else { self.ignored.covers_file(path) };
        if !is_ignored {
            // Without a repository, what a command adds to `build` is output, and what was there may be source.
            let build_folder = name::steps(folder).find(|step| self.ignored.is_built_by_name_alone(step));
            let is_output = match (build_folder, before) {
                (None, _) if self.ignored.is_in_git() => false,
                (None, None) => path.ends_with(b".o") || self.is_program(after)?,
                (None, Some(_)) => self
                    .store
                    .last_edit_of(path)?
                    .is_some_and(|edit| edit.class == Class::Output && same(edit.after, before)),
                (Some(folder), None) => !folder.contains(&b'/') || is_output_file(path),
                (Some(_), Some(before)) => self.was_built(path, before)?,
            };
            let is_planned = || self.planned.names(path, change(before, after));
            return Ok(if is_output && !is_planned() { Class::Output } else { Class::Source });
        }
        let is_in_planned_folder =
            self.planned.roots.iter().any(|root| name::is_within(path, root) && self.ignored.covers_folder(root));
        if is_in_planned_folder || self.planned.names(path, change(before, after)) {
            return Ok(Class::Source);
        }
        Ok(match before {
            None => Class::Output,
            Some(_) if name::git_folder(path).is_some() => Class::Data,
            Some(before) if self.ignored.output_folder(folder).is_some() || self.was_built(path, before)? => {
                Class::Output
            }
            Some(_) => Class::Data,
        })
    }

    /// Whether a tool or one of Signoff's commands made this version.
    fn was_built(&self, path: &[u8], version: Version) -> Result<bool> {
        let made_it = |edit: Edit| edit.class == Class::Output && same(edit.after, Some(version));
        if version.kind == Kind::Folder {
            // What others have put into it since is not known.
            return Ok(!version.is_unlisted() && self.store.last_edit_of(path)?.is_some_and(made_it));
        }
        Ok(is_output_file(path)
            || self.store.last_edit_of(path)?.is_some_and(made_it)
            || self.is_program(Some(version))?)
    }

    fn is_program(&self, version: Option<Version>) -> Result<bool> {
        let executable = leaf(version).filter(|version| version.permissions & 0o100 != 0);
        let content = executable.map(|version| self.store.content(&version)).transpose()?.flatten();
        Ok(content.is_some_and(|bytes| PROGRAM_STARTS.iter().any(|start| bytes.starts_with(start))))
    }

    /// Adds what a claim's commands changed where nothing is watched, as it was before, so that the scan finds it.
    pub fn index_what_was_found(&mut self, claim: &Claim) -> Result<()> {
        for (path, &version) in claim.trail.iter().flat_map(|trail| &trail.found) {
            let is_indexed = self.index.get(path).is_some_and(|known| known.role != Role::Unlisted);
            let place = self.setting.place(path);
            // A link in a folder's place may lead to what was in it.
            let is_direct = |_: &Status| place.parent().is_some_and(|folder| real_path(folder) == folder);
            let now = Status::at(&place).filter(is_direct).map(|status| status.version);
            let is_still_there = same(now, Some(version)) || (is_folder(now) && version.kind == Kind::Folder);
            if is_indexed || is_still_there || self.is_gits_routine(path) {
                continue;
            }
            if self.store.last_edit_of(path)?.is_none_or(|edit| edit.id <= claim.since) {
                let role = if version.kind == Kind::Folder { Role::Listed } else { Role::Leaf };
                self.set_entry(path.clone(), version, role, UNSETTLED, None)?;
            }
        }
        Ok(())
    }
}
