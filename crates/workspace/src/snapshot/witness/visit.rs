//! One call of one command: what is noted on the trail for it, and what is kept before it goes on.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Touch, Watch, Witness};
use crate::snapshot::claim::Claim;
use crate::snapshot::fault;
use crate::snapshot::git_steps::keep_gits_index;
use crate::snapshot::ignored::can_hide_files;
use crate::snapshot::index::Role;
use crate::snapshot::ledger::Ledger;
use crate::snapshot::name::{self, Name};
use crate::snapshot::scan::Extent;
use crate::snapshot::trail::{Mark, Note, identity};
use crate::snapshot::version::{Kind, Status, TICK, Version};

/// How much the snapshots know of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Coverage {
    /// Build output, dependencies, or Signoff's own.
    Disposable,
    Unwatched,
    Watched {
        is_copied: bool,
    },
}

/// What becomes of the content that is at a path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Stays,
    Unlinked,
    Overwritten,
}

pub(super) struct Visit<'a> {
    pub witness: &'a Witness,
    pub watch: &'a mut Watch,
    pub command: u64,
    pub to_watch: Vec<PathBuf>,
}

impl Visit<'_> {
    pub fn before(&mut self, touch: Touch<'_>) -> io::Result<()> {
        match touch {
            Touch::Open(place) => {
                self.note_other_names(place)?;
                self.save_shared_content(place);
                self.touch_and_await(place, Fate::Overwritten, 1)
            }
            Touch::Alter(place) => {
                self.note_other_names(place)?;
                self.save_shared_content(place);
                // No completion is due, so the next one is somebody else's.
                self.touch_and_await(place, Fate::Overwritten, 0)
            }
            Touch::SetMode(place) => {
                self.note_other_names(place)?;
                self.book_writes_in(place)?;
                let is_idle = self.name_of(place).is_some_and(|path| self.mark(&path) != Some(Mark::Writing));
                // The mode is no part of a file's identity, so this is how the command leaves it.
                let touched = self.touch(place, Fate::Stays)?.filter(|_| is_idle);
                touched.map_or(Ok(()), |(path, _)| self.note_as_left(path))
            }
            Touch::Make(place) => self.touch_and_await(place, Fate::Stays, 0),
            Touch::Remove(place) => self.touch_and_await(place, Fate::Unlinked, 1),
            Touch::Rename { from, to } if from.symlink_metadata().is_ok_and(|found| found.is_dir()) => {
                self.name_of(to).into_iter().for_each(|folder| self.note_built(folder, true));
                self.move_folder(from, to, &mut { self.witness.setting.limits.entries })
            }
            Touch::Rename { from, to } => {
                // A file that is still open will be closed under its new name.
                let open = self.name_of(from).and_then(|from| self.pending().remove(&from)).unwrap_or(0);
                self.touch_and_await(from, Fate::Unlinked, 1)?;
                self.touch_and_await(to, Fate::Unlinked, 1 + open)
            }
        }
    }

    pub fn completed(&mut self, place: &Path) -> io::Result<()> {
        let (Some(path), is_alone) = (self.name_of(place), self.watch.commands.len() == 1) else { return Ok(()) };
        match self.pending().get_mut(&path) {
            Some(0) if is_alone => self.watch.writer.note(Note::Contested(path)),
            None | Some(0) => Ok(()),
            Some(count) => {
                *count -= 1;
                if *count == 0 { self.note_as_left(path) } else { Ok(()) }
            }
        }
    }

    fn touch_and_await(&mut self, place: &Path, fate: Fate, completions: u32) -> io::Result<()> {
        if let Some((path, Coverage::Watched { .. })) = self.touch(place, fate)? {
            *self.pending().entry(path).or_default() += completions;
            self.to_watch.extend(place.parent().map(Path::to_owned));
        }
        Ok(())
    }

    /// With its new mode, a folder may keep the next look from what was written in it.
    fn book_writes_in(&self, folder: &Path) -> io::Result<()> {
        let Some(prefix) = self.name_of(folder).map(|folder| Name::from([&*folder, b"/"].concat())) else {
            return Ok(());
        };
        let below = self.watch.saved.range(prefix.clone()..).take_while(|path| path.starts_with(&prefix));
        let written: Vec<Name> = below.filter(|path| self.coverage(path) != Coverage::Unwatched).cloned().collect();
        if written.is_empty() { Ok(()) } else { self.look(Extent::Paths(&written)) }
    }

    /// Even `git status` writes the index, so a write to that is no sign of work in the repository.
    fn note_if_in_git(&mut self, place: &Path) -> io::Result<()> {
        let Watch { writer, git_folders, .. } = &mut *self.watch;
        if !git_folders.iter().any(|folder| place.starts_with(folder)) {
            return Ok(());
        } else if place.file_stem().is_some_and(|stem| stem == "index") {
            keep_gits_index(&self.witness.setting);
            // What git tracks must be known from before the command changes that.
            self.witness.ledger.lock().iter().for_each(|ledger| _ = ledger.ignored.tracked());
            return Ok(());
        }
        if writer.trail.writes_to_git { Ok(()) } else { writer.note(Note::WritesToGit) }
    }

    /// `None` for a path that is of no interest.
    fn touch(&mut self, place: &Path, fate: Fate) -> io::Result<Option<(Name, Coverage)>> {
        self.note_if_in_git(place)?;
        let Some(path) = self.name_of(place) else { return Ok(None) };
        let mut coverage = self.coverage(&path);
        if coverage == Coverage::Disposable {
            self.note_built(path, false);
            return Ok(None);
        }
        // What is in the index stays watched, whatever the rules come to say.
        if self.is_unscanned() && can_hide_files(&path) && !std::mem::replace(&mut self.watch.has_listed_all, true) {
            self.look(Extent::Everything)?;
            coverage = self.coverage(&path);
        }
        let (status, mark) = (Status::at(place), self.mark(&path));
        let is_first = mark.is_none() && !self.watch.writer.trail.covers_all_at(&path);
        if is_first && coverage != Coverage::Unwatched {
            if self.may_be_behind(&path, status) {
                // What somebody saved before now is theirs, and is what the command's change starts from.
                self.look(Extent::Paths(std::slice::from_ref(&path)))?;
                coverage = self.coverage(&path);
            }
            if self.is_unscanned() {
                self.watch.writer.note(Note::Indexed(path.clone()))?;
            }
        }
        // Where nothing is, as after a move that failed, nothing of somebody else's can be lost.
        let found = identity(status.map(|status| status.version));
        if found.is_some() && matches!(mark, Some(Mark::Left(left)) if left != found) {
            self.watch.writer.note(Note::Contested(path.clone()))?;
        }
        if (fate != Fate::Stays || status.is_none())
            && self.watch.saved.insert(path.clone())
            && let Some(status) = status
        {
            self.save(&path, place, status.version, coverage, fate)?;
        }
        if mark != Some(Mark::Writing) {
            self.watch.writer.note(Note::Writes(path.clone()))?;
        }
        Ok(Some((path, coverage)))
    }

    fn save(&mut self, path: &Name, place: &Path, version: Version, coverage: Coverage, fate: Fate) -> io::Result<()> {
        if version.kind == Kind::Folder {
            // Everything that was in it has been noted by now.
            return self.watch.writer.note(Note::Found(path.clone(), version.as_listed()));
        }
        if coverage == (Coverage::Watched { is_copied: true }) {
            return Ok(());
        }
        let is_linked = fate == Fate::Unlinked && self.watch.kept.link(place, &version).is_ok();
        let is_gits_bookkeeping = fate == Fate::Overwritten && name::git_folder(path).is_some();
        if !is_linked && !is_gits_bookkeeping {
            self.copy_aside(place, version);
        }
        self.watch.kept_versions.push(version);
        match coverage {
            Coverage::Unwatched => self.watch.writer.note(Note::Found(path.clone(), version)),
            _ => Ok(()),
        }
    }

    /// A write changes a file under all of its names. One of them may be the user's, or the link that keeps it.
    fn save_shared_content(&mut self, place: &Path) {
        let Some(Status { version, has_other_names: true, .. }) = Status::at(place) else { return };
        if !self.watch.saved_inodes.insert(version.inode) {
            return;
        }
        if self.watch.kept.find(&version).is_some() || !self.uncopied_names_of(version.inode).is_empty() {
            self.copy_aside(place, version);
            self.watch.kept_versions.push(version);
        }
    }

    fn uncopied_names_of(&self, inode: u64) -> Vec<Name> {
        let ledger = self.witness.ledger.lock();
        let index = ledger.iter().flat_map(|ledger| &ledger.index);
        index.filter(|(_, known)| known.inode == inode && known.lacks_a_copy()).map(|(path, _)| path.clone()).collect()
    }

    /// What cannot be kept is named on the receipt, and is no reason to stop the command.
    fn copy_aside(&mut self, place: &Path, version: Version) {
        let Watch { kept, copied_bytes, .. } = &mut *self.watch;
        let fits = *copied_bytes + version.size <= self.witness.setting.limits.kept_bytes;
        if fits && !kept.has_copy(&version) && kept.copy(place, &version).is_ok() {
            *copied_bytes += version.size;
        }
    }

    /// Each entry goes from one name to the other, and may be removed there.
    fn move_folder(&mut self, from: &Path, to: &Path, room: &mut usize) -> io::Result<()> {
        let is_of_interest = self.touch(from, Fate::Unlinked)?.is_some() | self.touch(to, Fate::Stays)?.is_some();
        let entries = is_of_interest.then(|| fs::read_dir(from).ok()).flatten();
        let is_listed = entries.is_some();
        for entry in entries.into_iter().flatten().flatten() {
            let (from, to) = (entry.path(), to.join(entry.file_name()));
            *room = room.saturating_sub(1);
            if *room == 0 {
                break;
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.move_folder(&from, &to, room)?;
            } else {
                self.move_with_folder(&from, &to)?;
            }
        }
        if *room == 0 || (is_of_interest && !is_listed) {
            self.scan_for_unnamed_writes()?;
            let folders: Vec<Name> = [from, to].into_iter().filter_map(|folder| self.name_of(folder)).collect();
            folders.into_iter().try_for_each(|folder| self.watch.writer.note(Note::WritesAllIn(folder)))?;
        }
        Ok(())
    }

    /// No completion is heard of, but a move leaves a file as it is.
    fn move_with_folder(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let is_open = self.name_of(from).is_some_and(|from| self.pending().get(&from).is_some_and(|open| *open > 0));
        self.touch(from, Fate::Unlinked)?;
        match self.touch(to, Fate::Stays)? {
            Some((path, _)) if !is_open && Status::at(to).is_none() => {
                self.watch.writer.note(Note::Left(path, identity(Status::at(from).map(|status| status.version))))
            }
            _ => Ok(()),
        }
    }

    fn note_built(&self, path: Name, is_whole_folder: bool) {
        if let Some(ledger) = self.witness.ledger.lock().as_mut() {
            ledger.built.note(path, is_whole_folder);
        }
    }

    fn note_other_names(&mut self, place: &Path) -> io::Result<()> {
        match Status::at(place).filter(|status| status.has_other_names).map(|status| status.version.inode) {
            Some(inode) if !self.watch.writer.trail.inodes.contains(&inode) => {
                if self.is_unscanned() {
                    self.scan_for_unnamed_writes()?;
                    self.look(Extent::Paths(&self.uncopied_names_of(inode)))?;
                }
                self.watch.writer.note(Note::WritesInode(inode))
            }
            _ => Ok(()),
        }
    }

    fn note_as_left(&mut self, path: Name) -> io::Result<()> {
        let now = Status::at(&self.witness.setting.place(&path)).map(|status| status.version);
        self.watch.writer.note(Note::Left(path, identity(now)))
    }

    fn may_be_behind(&self, path: &[u8], status: Option<Status>) -> bool {
        let known = self.witness.ledger.lock().as_ref().and_then(|ledger| ledger.index.get(path).copied());
        match status {
            Some(_) if self.is_unscanned() => true,
            Some(status) if status.version.kind == Kind::Folder => known.is_none(),
            Some(status) => known.is_none() || status.changed + TICK >= self.watch.since,
            None => known.is_some(),
        }
    }

    pub fn is_unscanned(&self) -> bool {
        self.watch.writer.trail.is_unscanned
    }

    /// A write is coming whose paths the trail cannot name, so the step needs a scan before it and one after.
    fn scan_for_unnamed_writes(&self) -> io::Result<()> {
        if self.watch.writer.trail.names_every_write() { self.look(Extent::Everything) } else { Ok(()) }
    }

    fn look(&self, extent: Extent<'_>) -> io::Result<()> {
        self.with_ledger(|ledger, claims| ledger.observe(extent, claims))
    }

    pub fn with_ledger(&self, work: impl FnOnce(&mut Ledger, &[Claim]) -> fault::Result<()>) -> io::Result<()> {
        let Witness { ledger, setting, .. } = self.witness;
        let with_claims = |ledger: &mut Ledger| {
            let claims = ledger.live_claims_with(Some(&self.watch.writer.trail))?;
            work(ledger, &claims)
        };
        Ledger::with(&mut ledger.lock(), setting, with_claims).map_err(io::Error::other)
    }

    fn coverage(&self, path: &[u8]) -> Coverage {
        let mut ledger = self.witness.ledger.lock();
        ledger.as_mut().map_or(Coverage::Unwatched, |ledger| coverage_in(ledger, path, self.is_unscanned()))
    }

    fn name_of(&self, place: &Path) -> Option<Name> {
        let relative = place.strip_prefix(self.witness.setting.workspace.root()).ok()?;
        Some(name::of(relative)).filter(|path| !path.is_empty())
    }

    fn mark(&self, path: &[u8]) -> Option<Mark> {
        self.watch.writer.trail.marks.get(path).copied()
    }

    fn pending(&mut self) -> &mut HashMap<Name, u32> {
        &mut self.watch.commands.entry(self.command).or_default().pending
    }
}

fn coverage_in(ledger: &mut Ledger, path: &[u8], is_unscanned: bool) -> Coverage {
    if let Some(known) = ledger.index.get(path) {
        return Coverage::Watched { is_copied: known.is_copied };
    }
    let folder = name::split(path).0;
    let nearest = name::path(folder)
        .ancestors()
        .take_while(|step| !step.as_os_str().is_empty())
        .find_map(|step| ledger.index.get(step.as_os_str().as_encoded_bytes()));
    let is_listed = nearest.is_none_or(|known| known.role != Role::Unlisted) && name::git_folder(path).is_none();
    let mut interest = ledger.interest();
    let is_disposable = interest.is_disposable(path);
    // Without a scan, the index does not show which folders would be listed.
    let is_watched = !is_disposable && if is_unscanned { interest.is_worth_listing(folder) } else { is_listed };
    match () {
        () if is_watched || interest.is_singled_out(path) => Coverage::Watched { is_copied: false },
        () if is_disposable => Coverage::Disposable,
        () => Coverage::Unwatched,
    }
}
