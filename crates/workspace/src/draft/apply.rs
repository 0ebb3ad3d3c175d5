//! Applying a draft: a three-way merge with what the user has edited meanwhile.
//!
//! Every file is judged before any is written, and each is written whole. The draft itself is only read, so after a
//! kill it can be applied again, which finishes the rest. In a draft each hard link is a file of its own, and was shown and
//! checked so, which is why applying changes no other name of a file.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::DirBuilder;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::Path;
use std::{fs, io};

use bstr::ByteSlice;

use super::base::{Stat, changed_at};
use super::role::Role;
use super::scan::is_as_it_began;
use super::shown::packages_folder;
use super::{DraftFiles, Touched};
use crate::snapshot::merge;
use crate::text::is_binary;
use crate::walk::MAX_FILES;
use crate::{Error, Result, atomic};

const OWNERS_RIGHTS: u32 = 0o700;

#[derive(Debug, PartialEq, Eq)]
pub enum Applied {
    Done {
        /// Without installed packages.
        paths: Vec<String>,
        /// The origin has become just what the draft was.
        is_exact: bool,
        /// Folders of packages in which the user's own changes were left to stand.
        stale_dependencies: Vec<String>,
    },
    /// Nothing was changed.
    Conflicts(Vec<String>),
}

enum Step {
    /// The origin has it already.
    Leave,
    Remove,
    Take {
        mode: u32,
    },
    Merge {
        content: Vec<u8>,
        mode: u32,
    },
    Conflict,
}

impl DraftFiles {
    /// `except` names files, and folders of packages, that stay out.
    pub fn apply(&mut self, except: &[String]) -> Result<Applied> {
        self.look()?;
        let is_whole = except.is_empty() && !self.leaves_files_behind && !self.has_origin_changed();
        let origin = self.origin.reach(self.origin.root()).map_err(Self::base_error)?;
        let steps = self.steps(&origin, except)?;
        let conflicts = conflicts_in(&steps);
        if !conflicts.is_empty() {
            return Ok(Applied::Conflicts(conflicts));
        }
        let is_stale =
            |(file, step): &&(Touched, Step)| file.role == Role::Dependency && matches!(step, Step::Conflict);
        let stale: BTreeSet<_> = steps.iter().filter(is_stale).map(|(file, _)| packages_folder(&file.path)).collect();

        // A file may take the place of a folder, and the other way round.
        let (removals, writes): (Vec<_>, Vec<_>) = steps.iter().partition(|(_, step)| matches!(step, Step::Remove));
        for (file, step) in removals.into_iter().chain(writes) {
            self.carry_out(&origin, file, step).map_err(Error::io("apply the draft to", file.name()))?;
        }
        for folder in self.empty_folders.iter().filter(|folder| is_way_clear(&origin, folder, &HashSet::new())) {
            // Nothing is lost with an empty folder.
            _ = self.make_folder(&origin, folder);
        }
        Ok(Applied::Done {
            paths: steps
                .iter()
                .filter(|(file, _)| file.role != Role::Dependency)
                .map(|(file, _)| file.name())
                .collect(),
            is_exact: is_whole && stale.is_empty(),
            stale_dependencies: stale.into_iter().map(|folder| folder.to_string_lossy().into_owned()).collect(),
        })
    }

    /// The files that the user has changed in the same places.
    pub fn conflicts(&self) -> Result<Vec<String>> {
        let origin = self.origin.reach(self.origin.root()).map_err(Self::base_error)?;
        Ok(conflicts_in(&self.steps(&origin, &[])?))
    }

    /// Brings the user's edits into the draft. A file that conflicts becomes the user's version, for the agent to change
    /// again. So whatever the agent then does, it starts from the user's lines.
    pub fn catch_up(&mut self) -> Result<()> {
        let origin = self.origin.reach(self.origin.root()).map_err(Self::base_error)?;
        for (file, step) in self.steps(&origin, &[])?.into_iter().filter(|(file, _)| file.role != Role::Dependency) {
            let theirs = origin.join(&file.path);
            let own = self.draft.reach(&self.draft.root().join(&file.path)).map_err(Self::base_error)?;
            let caught_up = match (step, Stat::at(&theirs)) {
                (Step::Merge { content, mode }, _) => atomic::write_apart(&own, &content, mode),
                (Step::Conflict, Some(stat)) => put(&theirs, stat, &own, stat.mode, Some),
                (Step::Conflict, None) if file.now.is_some() => fs::remove_file(&*own),
                (Step::Conflict, None) => Ok(()),
                _ => continue,
            };
            let noted = caught_up.and_then(|()| self.base.note_start(&file.path, &theirs, file.role));
            noted.map_err(Error::io("bring into the draft", file.name()))?;
        }
        self.look()
    }

    fn steps(&self, origin: &Path, except: &[String]) -> Result<Vec<(Touched, Step)>> {
        let is_wanted = |file: &&Touched| !except.iter().any(|out| file.path.starts_with(out));
        let wanted = || self.changes.iter().filter(is_wanted);
        let removed: HashSet<&Path> = wanted().filter(|file| file.now.is_none()).map(|file| &*file.path).collect();
        let step = |file: &Touched| self.step(origin, file, &removed).map_err(Error::io("compare", file.name()));
        wanted().map(|file| Ok((file.clone(), step(file)?))).collect()
    }

    fn step(&self, origin: &Path, file: &Touched, removed: &HashSet<&Path>) -> io::Result<Step> {
        let (path, place) = (&file.path, origin.join(&file.path));
        if !is_way_clear(origin, path, &HashSet::new()) {
            // Below a file or a link there is nothing, whatever the link leads to.
            let is_cleared = is_way_clear(origin, path, removed);
            return Ok(file
                .now
                .map_or(Step::Leave, |now| if is_cleared { Step::Take { mode: now.mode } } else { Step::Conflict }));
        }
        let (was, theirs) = (file.start.stat(), Stat::at(&place));
        if theirs.is_none()
            && place.symlink_metadata().is_ok()
            && file.now.is_some()
            && !goes_whole(origin, path, removed)
        {
            return Ok(Step::Conflict);
        }
        let is_unedited = is_as_it_began(&self.base, path, file.start, &place)?;
        let Some(ours) = file.now else {
            return Ok(theirs.map_or(Step::Leave, |_| if is_unedited { Step::Remove } else { Step::Conflict }));
        };
        let keeps_mode = was.is_some_and(|was| was.mode == ours.mode);
        let mode = theirs.filter(|theirs| keeps_mode && !theirs.is_link).map_or(ours.mode, |theirs| theirs.mode);
        if is_unedited {
            return Ok(Step::Take { mode });
        }
        let Some(theirs) = theirs.filter(|theirs| theirs.is_link == ours.is_link) else { return Ok(Step::Conflict) };
        let written = self.layer.top.join(path);
        let (Some(their_text), Some(our_text)) = (theirs.content(&place)?, ours.content(&written)?) else {
            return Ok(if is_same_file(&place, &written)? { Step::Leave } else { Step::Conflict });
        };
        let was_merged = self.base.merged.get(path) == Some(blake3::hash(&their_text).as_bytes());
        if was_merged || (their_text == self.in_origins_terms(our_text.clone(), file) && theirs.mode == mode) {
            return Ok(Step::Leave);
        }
        let base = self.base.content(path)?.filter(|_| !ours.is_link && was.is_some_and(|was| !was.is_link));
        let merged = if their_text == our_text {
            Some(our_text)
        } else {
            base.and_then(|base| merge(&base, &their_text, &our_text))
        };
        Ok(merged.map_or(Step::Conflict, |content| Step::Merge { content, mode }))
    }

    fn carry_out(&mut self, origin: &Path, file: &Touched, step: &Step) -> io::Result<()> {
        let place = origin.join(&file.path);
        match (step, file.now) {
            (Step::Remove, _) => {
                fs::remove_file(&place)?;
                let view = self.draft.reach(self.draft.root())?;
                let is_gone = |folder: &&Path| !view.join(folder).symlink_metadata().is_ok_and(|found| found.is_dir());
                // One that the user has put something in stays.
                _ = file
                    .path
                    .ancestors()
                    .skip(1)
                    .take_while(is_gone)
                    .try_for_each(|it| fs::remove_dir(origin.join(it)));
                Ok(())
            }
            (Step::Merge { content, mode }, _) => {
                self.base.note_merged(&file.path, content)?;
                atomic::write_apart(&place, content, *mode)
            }
            (Step::Take { mode }, Some(now)) => {
                file.path.parent().map_or(Ok(()), |folder| self.make_folder(origin, folder))?;
                // Packages are too many to be flushed to the disk one by one.
                let is_plain_copy = file.role == Role::Dependency && !self.layer.is_copy && !now.is_link;
                let content = |content| (!is_plain_copy).then(|| self.in_origins_terms(content, file));
                put(&self.layer.top.join(&file.path), now, &place, *mode, content)
            }
            _ => Ok(()),
        }
    }

    /// Each folder on the way that is new gets the mode that it has in the draft, but stays open to its owner.
    fn make_folder(&self, origin: &Path, folder: &Path) -> io::Result<()> {
        if origin.join(folder).is_dir() {
            return Ok(());
        }
        folder.parent().map_or(Ok(()), |above| self.make_folder(origin, above))?;
        let mode = self.layer.top.join(folder).metadata()?.mode() | OWNERS_RIGHTS;
        DirBuilder::new().mode(mode).create(origin.join(folder))
    }

    /// In a copy, links and the scripts of installed packages name the copy's own folder.
    fn in_origins_terms(&self, content: Vec<u8>, file: &Touched) -> Vec<u8> {
        let names_places =
            file.now.is_some_and(|now| now.is_link) || (file.role == Role::Dependency && !is_binary(&content));
        match self.layer.is_copy && names_places {
            true => {
                content.replace(self.layer.top.as_os_str().as_bytes(), self.origin.location().as_os_str().as_bytes())
            }
            false => content,
        }
    }

    /// Whether anything that checks may read was touched since the draft was made.
    pub fn has_origin_changed(&self) -> bool {
        let (root, Some(born)) = (self.origin.root(), self.base.born()) else { return true };
        let walked = self.origin.walk(root, MAX_FILES);
        let with_folders =
            walked.entries.iter().flat_map(|(path, _)| path.ancestors().take_while(|it| it.starts_with(root)));
        let is_newer = |path: &Path| {
            let found = self.origin.reach(path).and_then(|place| place.symlink_metadata());
            found.is_ok_and(|found| changed_at(&found) >= born)
        };
        walked.cut_short || with_folders.collect::<HashSet<_>>().into_iter().any(is_newer)
    }
}

fn conflicts_in(steps: &[(Touched, Step)]) -> Vec<String> {
    let conflicts = steps.iter().filter(|(file, step)| file.role != Role::Dependency && matches!(step, Step::Conflict));
    conflicts.map(|(file, _)| file.name()).collect()
}

/// Gives `to` what is at `from`. Where `content` gives nothing, or the file is large, the system copies it.
fn put(from: &Path, stat: Stat, to: &Path, mode: u32, content: impl Fn(Vec<u8>) -> Option<Vec<u8>>) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    if to.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        remove_empty_tree(to)?;
    }
    match stat.content(from)?.and_then(content) {
        Some(target) if stat.is_link => atomic::beside(to, |passing| symlink(OsStr::from_bytes(&target), passing)),
        Some(content) => atomic::write_apart(to, &content, mode),
        None => atomic::copy(from, to, mode),
    }
}

fn remove_empty_tree(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_empty_tree(&entry.path())?;
        }
    }
    fs::remove_dir(folder)
}

/// Whether only folders lie on the way to `path`, once `removed` are gone. A link could lead out of the tree.
fn is_way_clear(top: &Path, path: &Path, removed: &HashSet<&Path>) -> bool {
    let above: Vec<&Path> = path.ancestors().skip(1).filter(|above| *above != "").collect();
    let is_obstacle = |above: &&&Path| top.join(above).symlink_metadata().is_ok_and(|found| !found.is_dir());
    above.iter().rev().find(is_obstacle).is_none_or(|obstacle| removed.contains(obstacle))
}

/// Whether `folder` holds nothing but what is `removed`.
fn goes_whole(top: &Path, folder: &Path, removed: &HashSet<&Path>) -> bool {
    fs::read_dir(top.join(folder)).is_ok_and(|entries| {
        entries.flatten().all(|entry| {
            let path = folder.join(entry.file_name());
            removed.contains(&*path)
                || (entry.file_type().is_ok_and(|kind| kind.is_dir()) && goes_whole(top, &path, removed))
        })
    })
}

fn is_same_file(one: &Path, other: &Path) -> io::Result<bool> {
    let hash = |place| Ok::<_, io::Error>(blake3::Hasher::new().update_reader(fs::File::open(place)?)?.finalize());
    Ok(hash(one)? == hash(other)?)
}
