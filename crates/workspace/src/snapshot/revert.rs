//! Carrying a reversal out. Nothing is destroyed that is not held, so running this again after a kill finishes the job.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::fault::Result;
use super::kept::copy_whole;
use super::ledger::Ledger;
use super::name::{self, Name};
use super::reversal::{Reversal, Sources, Step};
use super::scan::Extent;
use super::version::{Identity, Kind, Status, Version, is_folder, same};
use crate::atomic;
use crate::links::real_path;
use crate::write::make_parent;

/// What the owner needs in order to work in a folder.
const OWNER_ALL: u32 = 0o700;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Undone {
    pub restored: Vec<String>,
    /// Paths that were left as they are. Unless that is because they changed since, the reason follows in brackets.
    pub conflicts: Vec<String>,
}

impl Ledger {
    /// Changes the disk. A step that fails becomes a conflict.
    pub fn carry_out(&mut self, reversal: &mut Reversal) -> Result<()> {
        let copied_since = reversal.steps.values().filter_map(|step| {
            let (now, booked) = (step.from?, step.chain.after().filter(Version::is_uncopied)?);
            (now.content.is_some() && now.identity() == booked.identity()).then_some((now.identity(), now))
        });
        self.store.replace_uncopied(&copied_since.collect())?;
        // What is about to be replaced must outlast a kill.
        self.store.secure()?;
        let mut paths: Vec<Name> = reversal.steps.keys().cloned().collect();
        let sources = Sources::new(&self.store, &self.setting);
        let mut work = Work { ledger: self, sources, on_disk: BTreeMap::new(), failed: BTreeMap::new() };
        work.run(reversal);
        let failed = work.failed;

        paths.extend(reversal.moves.iter().map(|(from, _)| from.clone()));
        self.observe(Extent::Paths(&paths), &[])?;
        for (path, error) in failed {
            // A folder that Signoff made and that now holds something else simply stays.
            match reversal.steps.get(&path).is_some_and(|step| is_folder(step.from) && step.to.is_none()) {
                true => _ = reversal.steps.remove(&path),
                false => reversal.refuse(&path, error),
            }
        }
        self.follow_restored_files(reversal)
    }

    /// Edits know an uncopied file by its identity alone. If it came back as a copy, or has now been copied into the
    /// database, they could not find it again.
    fn follow_restored_files(&self, reversal: &mut Reversal) -> Result<()> {
        let (sources, mut successors) = (Sources::new(&self.store, &self.setting), HashMap::new());
        for (path, step) in &mut reversal.steps {
            let Some((to, now)) = step.to.filter(Version::is_uncopied).zip(self.store.entry(path)?) else { continue };
            if same(Some(now), Some(to)) && now != to {
                step.to = Some(now);
                successors.extend((now.content.is_some() || !sources.has(&to)).then_some((to.identity(), now)));
            }
        }
        self.store.replace_uncopied(&successors)
    }
}

struct Work<'a> {
    ledger: &'a Ledger,
    sources: Sources<'a>,
    /// What is at each path for now.
    on_disk: BTreeMap<Name, Option<Version>>,
    failed: BTreeMap<Name, io::Error>,
}

impl Work<'_> {
    fn run(&mut self, Reversal { steps, moves, .. }: &Reversal) {
        self.on_disk = steps.iter().map(|(path, step)| (path.clone(), step.from)).collect();
        for (path, Step { from, .. }) in steps.iter().filter(|(_, step)| is_folder(step.from)) {
            if let Some(locked) = from.filter(|from| from.permissions & OWNER_ALL != OWNER_ALL) {
                self.attempt(path, |_, place| set_mode(place, locked.permissions | OWNER_ALL));
            }
        }
        moves.iter().for_each(|(from, to)| self.move_folder(from, to, steps));

        let mut needed: HashMap<Identity, usize> = HashMap::new();
        for (path, to) in steps.iter().filter_map(|(path, step)| Some((path, step.to.filter(Version::is_uncopied)?))) {
            if !same(self.on_disk[path], Some(to)) {
                *needed.entry(to.identity()).or_default() += 1;
                // Asked now, since the file may be about to lose the name under which the index knows it.
                let is_at_hand = self.sources.has(&to);
                self.attempt(path, |_, _| if is_at_hand { Ok(()) } else { Err(no_copy()) });
            }
        }
        for (path, Step { to, .. }) in steps.iter().rev() {
            if let Some(from) = self.on_disk[path].filter(|from| !same(Some(*from), *to)) {
                let is_needed = needed.contains_key(&from.identity());
                self.attempt(path, |work, place| work.make_way(place, &from, *to, is_needed));
            }
        }
        for (path, to) in steps.iter().filter_map(|(path, step)| Some((path, step.to?))) {
            // Where case does not count, removing another name may have taken this file along.
            let is_done = same(self.on_disk[path], Some(to));
            self.attempt(path, |work, place| match to.kind {
                _ if is_done && place.symlink_metadata().is_ok() => Ok(()),
                Kind::Folder => fs::create_dir_all(place),
                _ if to.content.is_some() => work.restore_copy(place, &to),
                _ => work.bring_back(place, &to, needed.entry(to.identity()).or_insert(1)),
            });
        }
        for (path, folder) in steps.iter().rev().filter_map(|(path, step)| Some((path, step.to?))) {
            if folder.kind == Kind::Folder {
                self.attempt(path, |_, place| set_mode(place, folder.permissions));
            }
        }
        self.sources.kept.tidy();
    }

    fn attempt(&mut self, path: &Name, action: impl FnOnce(&Self, &Path) -> io::Result<()>) {
        if !self.failed.contains_key(path)
            && let Err(error) = self.place(path).and_then(|place| action(self, &place))
        {
            self.failed.insert(path.clone(), error);
        }
    }

    /// Where `path` is, provided that no link on the way leads elsewhere.
    fn place(&self, path: &[u8]) -> io::Result<PathBuf> {
        let folder = self.ledger.setting.place(name::split(path).0);
        if real_path(&folder) != folder {
            return Err(io::Error::other("its folder has become a link"));
        }
        Ok(self.ledger.setting.place(path))
    }

    fn move_folder(&mut self, from: &Name, to: &Name, steps: &BTreeMap<Name, Step>) {
        self.attempt(to, |work, place| make_parent(place).and_then(|()| fs::rename(work.place(from)?, place)));
        let has_failed = self.failed.contains_key(to);
        for path in steps.keys().filter(|path| name::is_within(path, from) || name::is_within(path, to)) {
            if has_failed {
                self.failed.entry(path.clone()).or_insert_with(|| io::Error::other("its folder could not be moved"));
            }
            self.on_disk.insert(path.clone(), Status::at(&self.ledger.setting.place(path)).map(|it| it.version));
        }
    }

    /// Clears `place`, unless a copy is going to be written over what is there.
    fn make_way(&self, place: &Path, from: &Version, to: Option<Version>, is_needed: bool) -> io::Result<()> {
        let is_unchanged = |now: Status| now.version.identity() == from.identity();
        match from.kind {
            Kind::Folder if is_folder(to) => Ok(()),
            Kind::Folder => fs::remove_dir(place),
            _ if !Status::at(place).is_none_or(is_unchanged) => Err(io::Error::other("it is being changed")),
            _ if from.is_uncopied() || is_needed => self.sources.kept.move_in(place, from).map(drop),
            _ if to.is_none() || is_folder(to) => fs::remove_file(place),
            _ => Ok(()),
        }
    }

    fn restore_copy(&self, place: &Path, version: &Version) -> io::Result<()> {
        let bytes = self.ledger.store.content(version).map_err(io::Error::other)?;
        let bytes = bytes.ok_or_else(|| io::Error::other("the snapshot's copy is damaged"))?;
        make_parent(place)?;
        match version.kind {
            Kind::Link => atomic::beside(place, |new| symlink(name::path(&bytes), new)),
            // Other names of the file get the old content only if they had it then.
            _ if place.symlink_metadata().is_ok_and(|now| now.nlink() > 1 && now.ino() != version.inode) => {
                atomic::write_new(place, &bytes, version.permissions)
            }
            _ => atomic::write(place, &bytes, Some(version.permissions)),
        }
    }

    /// Of the `takers` that are left for this version, the last gets the kept file itself.
    fn bring_back(&self, place: &Path, version: &Version, takers: &mut usize) -> io::Result<()> {
        let kept = self.sources.kept.find(version);
        let twin = || self.sources.twin_of(version).map(|twin| self.ledger.setting.place(twin));
        let is_whole = |twin: &PathBuf| Status::at(twin).is_some_and(|it| it.version.identity() == version.identity());
        let source = kept.clone().or_else(|| twin().filter(is_whole)).ok_or_else(no_copy)?;
        *takers = takers.saturating_sub(1);
        make_parent(place)?;
        let is_moved = kept.is_some() && *takers == 0 && fs::rename(&source, place).is_ok();
        if !is_moved {
            copy_whole(&source, place, version)?;
        }
        if *takers == 0 {
            self.sources.kept.release(version);
        }
        if version.kind == Kind::File { set_mode(place, version.permissions) } else { Ok(()) }
    }
}

fn no_copy() -> io::Error {
    io::Error::other("the snapshot holds no copy")
}

fn set_mode(place: &Path, mode: u32) -> io::Result<()> {
    match place.metadata()?.mode() & 0o7777 == mode {
        true => Ok(()),
        false => fs::set_permissions(place, Permissions::from_mode(mode)),
    }
}
