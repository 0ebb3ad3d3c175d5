//! Finding what differs from the index. A quiet tree costs one `lstat` an entry: only changed folders are listed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::os::fd::OwnedFd;
use std::path::Path;

use rayon::prelude::*;
use rustix::fs::AtFlags;
use rustix::io::Errno;

use super::ignored;
use super::index::{Gap, Index, Known, Role};
use super::interest::Interest;
use super::kept;
use super::name::{self, Name};
use super::version::{Kind, Status};

/// With fewer entries, waking another thread takes longer than the work.
const PARALLEL_FROM: usize = 2_000;

/// Where a look goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent<'a> {
    Paths(&'a [Name]),
    /// What commands were seen to write, and these paths.
    WrittenAnd(&'a [Name]),
    Everything,
}

/// An entry that may have changed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sighting {
    /// `None` if it is gone.
    pub status: Option<Status>,
    pub role: Role,
    /// False for an entry that is new to the index and may have been there all along.
    pub is_news: bool,
    pub gap: Option<Gap>,
}

impl Sighting {
    fn new(status: Option<Status>, is_news: bool) -> Self {
        let is_folder = status.is_some_and(|status| status.version.kind == Kind::Folder);
        Self { status, role: if is_folder { Role::Unlisted } else { Role::Leaf }, is_news, gap: None }
    }
}

pub(super) struct Scan<'a> {
    pub root: &'a Path,
    pub root_handle: OwnedFd,
    pub index: &'a Index,
    pub interest: Interest<'a>,
    /// Whether one of Signoff's commands made this.
    pub is_commands: &'a dyn Fn(&[u8], Option<Status>) -> bool,
    /// The folders with a build name that one did make.
    pub built: Vec<Name>,
    pub found: BTreeMap<Name, Sighting>,
}

impl Scan<'_> {
    /// `thorough` lists every folder again, as is needed when the ignore rules may have changed.
    /// `with_uncopied` also finds the unchanged files of which there is no copy.
    pub fn everything(&mut self, thorough: bool, with_uncopied: bool) {
        // Those that only lay on the way to a written path have not been listed yet.
        self.found
            .values_mut()
            .filter(|found| found.role == Role::Listed)
            .for_each(|found| found.role = Role::Unlisted);
        let (index, handle) = (self.index, &self.root_handle);
        let check = |(name, known): (&Name, &Known)| {
            // What cannot be reached is not thereby gone.
            let status = status(handle, name).ok()?;
            let differs = status.is_none_or(|status| status.stamp() != known.stamp);
            let is_wanted = (thorough && known.role != Role::Leaf) || (with_uncopied && known.lacks_a_copy());
            (differs || is_wanted).then(|| (name.clone(), Sighting::new(status, true)))
        };
        let stale: Vec<_> = match index.len() {
            ..PARALLEL_FROM => index.iter().filter_map(check).collect(),
            _ => index.par_iter().filter_map(check).collect(),
        };
        stale.into_iter().for_each(|(name, sighting)| self.note(name, sighting));
        if !index.contains_key(&b""[..]) {
            self.note(Name::default(), Sighting::new(status(&self.root_handle, b"").ok().flatten(), false));
        }

        let folders = self.found.iter().filter(|(_, sighting)| sighting.role == Role::Unlisted);
        let mut queue: VecDeque<Name> = folders.map(|(name, _)| name.clone()).collect();
        let mut room = self.interest.limits.entries.saturating_sub(index.len());
        // Breadth first, so that the limit cuts off the depths of a tree and not its top.
        while let Some(folder) = queue.pop_front() {
            self.list(&folder, &mut queue, &mut room);
        }
        let is_missing = |file: &&Name| !index.contains_key(*file) && !self.found.contains_key(*file);
        let tracked: Vec<Name> =
            self.interest.ignored.tracked().iter().filter(is_missing).take(room).cloned().collect();
        self.paths(&tracked, !thorough);

        let is_unwatched = |path: &&Name| self.role(path).is_none_or(|role| role == Role::Unlisted);
        let planned: Vec<Name> = self.interest.planned.iter().filter(is_unwatched).cloned().collect();
        self.paths(&planned, true);
        queue.extend(planned.into_iter().filter(|path| self.role(path) == Some(Role::Unlisted)));
        while let Some(folder) = queue.pop_front() {
            self.list(&folder, &mut queue, &mut room);
        }
    }

    /// Looks at what commands were seen to write, and into the folders among it, but not into those that hold it.
    pub fn written(&mut self, paths: &BTreeSet<&Name>) {
        let mut room = self.interest.limits.entries.saturating_sub(self.index.len());
        for &path in paths {
            // A folder may have grown too large to watch since the witness was asked.
            if self.found.contains_key(path) || !(self.index.contains_key(path) || self.interest.watches(path)) {
                continue;
            }
            self.paths(&[name::split(path).0.into()], false);
            self.paths(std::slice::from_ref(path), true);
            let Some(folder) = self.found.get_mut(path).filter(|found| found.role != Role::Leaf) else { continue };
            folder.role = Role::Unlisted;
            let mut queue = VecDeque::from([path.clone()]);
            while let Some(folder) = queue.pop_front() {
                self.list(&folder, &mut queue, &mut room);
            }
        }
    }

    /// Looks at `paths` and the folders that lead to them. `watched`: they were looked for last time too.
    pub fn paths(&mut self, paths: &[Name], watched: bool) {
        for path in paths {
            let mut parent = self.role(b"").unwrap_or(Role::Unlisted);
            for step in name::steps(path) {
                let known = self.index.get(step);
                if !self.found.contains_key(step) {
                    let seen = if parent == Role::Leaf { Ok(None) } else { status(&self.root_handle, step) };
                    let Ok(seen) = seen else { break };
                    let mut sighting = Sighting::new(seen, watched || known.is_some() || parent == Role::Listed);
                    // The next full look lists it, and has to know whether what it finds there is news.
                    let was = known.map_or(parent, |known| known.role);
                    if sighting.role == Role::Unlisted
                        && was != Role::Unlisted
                        && (known.is_some() || self.interest.is_worth_listing(step))
                    {
                        sighting.role = Role::Listed;
                    }
                    let is_quiet_folder =
                        step.len() < path.len() && known.map(|known| known.stamp) == seen.map(|seen| seen.stamp());
                    if !is_quiet_folder && (seen.is_some() || known.is_some()) {
                        self.note(step.into(), sighting);
                    }
                }
                parent = self.role(step).unwrap_or(Role::Leaf);
            }
        }
    }

    fn role(&self, name: &[u8]) -> Option<Role> {
        self.found.get(name).map(|sighting| sighting.role).or_else(|| Some(self.index.get(name)?.role))
    }

    fn note(&mut self, name: Name, sighting: Sighting) {
        if self.found.get(&name).is_some_and(|earlier| earlier.status.is_none()) {
            return;
        }
        // A link in a folder's place may still lead to what was in it.
        if sighting.role == Role::Leaf && self.index.get(&name).is_some_and(|known| known.role != Role::Leaf) {
            self.found
                .extend(name::below(self.index, &name).map(|(name, _)| (name.clone(), Sighting::new(None, true))));
        }
        self.found.insert(name, sighting);
    }

    fn list(&mut self, folder: &Name, queue: &mut VecDeque<Name>, room: &mut usize) {
        self.note_if_built(folder);
        if !self.interest.is_worth_listing(folder) {
            return;
        }
        let listing = self.entries(folder, *room);
        let Some(sighting) = self.found.get_mut(folder).filter(|sighting| sighting.status.is_some()) else { return };
        let entries = match listing {
            Ok(entries) => entries,
            Err(gap) => return sighting.gap = Some(gap),
        };
        sighting.role = Role::Listed;
        let is_news = self.index.get(folder).map_or(sighting.is_news, |known| known.role != Role::Unlisted);

        // Where case does not count, a file still answers to the name that it had before it was renamed.
        for gone in name::children(self.index, folder).filter(|name| !entries.contains(*name)) {
            self.note(gone.clone(), Sighting::new(None, true));
        }
        for entry in entries {
            let known = self.index.get(&entry);
            let may_be_listed_now = !is_news && known.is_some_and(|known| known.role == Role::Unlisted);
            let is_new = known.is_none() && self.is_watchable(&entry);
            if (is_new || may_be_listed_now)
                && !self.found.contains_key(&entry)
                && let Ok(Some(status)) = status(&self.root_handle, &entry)
            {
                *room = room.saturating_sub(is_new.into());
                queue.extend((status.version.kind == Kind::Folder).then(|| entry.clone()));
                self.found.insert(entry, Sighting::new(Some(status), is_news));
            }
        }
    }

    fn is_watchable(&self, entry: &[u8]) -> bool {
        entry != kept::IN_WORKSPACE.as_bytes() && !ignored::is_scratch(entry)
    }

    /// Outside a repository, `build` is build output if a command made it, and may be source otherwise.
    fn note_if_built(&mut self, folder: &Name) {
        let is_new = |sighting: &&Sighting| sighting.is_news && !self.index.contains_key(folder);
        if let Some(sighting) = self.found.get(folder).filter(is_new)
            && self.interest.ignored.is_built_by_name_alone(folder)
            && (self.is_commands)(folder, sighting.status)
        {
            self.interest.ignored.set_built(folder, true);
            self.built.push(folder.clone());
        }
    }

    /// Gives up as soon as the folder holds more new entries than there is `room` for.
    fn entries(&self, folder: &[u8], mut room: usize) -> Result<BTreeSet<Name>, Gap> {
        let listed = fs::read_dir(self.root.join(name::path(folder))).map_err(|_| Gap::Unreadable)?;
        let entry = |entry: std::io::Result<fs::DirEntry>| {
            let entry = name::join(folder, entry.map_err(|_| Gap::Unreadable)?.file_name().as_encoded_bytes());
            let is_new = !self.index.contains_key(&entry) && self.is_watchable(&entry);
            room = room.checked_sub(is_new.into()).ok_or(Gap::TooMany)?;
            Ok(entry)
        };
        listed.map(entry).collect()
    }
}

fn status(root: &OwnedFd, name: &[u8]) -> Result<Option<Status>, Errno> {
    match rustix::fs::statat(root, if name.is_empty() { b"." } else { name }, AtFlags::SYMLINK_NOFOLLOW) {
        Ok(stat) => Ok(Status::of(&stat)),
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
        Err(error) => Err(error),
    }
}
