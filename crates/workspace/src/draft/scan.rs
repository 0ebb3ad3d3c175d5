//! Looking at a draft: which paths it has touched, what they were before, and what kind of file each is.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use super::base::{Base, Start, Stat, changed_at};
use super::layer::{Layer, Now};
use super::role::Role;
use super::{DraftFiles, Touched};
use crate::Result;
use crate::snapshot::{is_scratch, is_tools_folder};
use crate::walk::{GENERATED, Rules, USUALLY_BUILT, is_one_of};

/// These hold installed packages wherever they are.
const PACKAGES: [&str; 3] = ["node_modules", ".venv", "venv"];
/// These do where a rule ignores them.
const VENDORED: [&str; 3] = ["vendor", "Pods", "deps"];
/// What tools write among installed packages as they run.
const PACKAGE_CACHES: [&str; 5] = ["__pycache__", ".cache", ".vite", ".vite-temp", ".tmp"];

struct Walk<'a> {
    layer: &'a Layer,
    base: &'a Base,
    /// Where the draft and its origin can be seen whole.
    view: &'a Path,
    origin: &'a Path,
    in_git: bool,
    found: Found,
}

#[derive(Default)]
struct Found {
    files: BTreeMap<PathBuf, Role>,
    emptied: Vec<PathBuf>,
    empty_folders: Vec<PathBuf>,
    /// Ignored folders that only their names mark as build output.
    passed_over: Vec<PathBuf>,
}

impl DraftFiles {
    /// Call before and after each step. What the user saved before the last look is what the draft started from.
    pub fn look(&mut self) -> Result<()> {
        self.look_since_last().map_err(Self::base_error)
    }

    /// An overlay starts from the real tree as it is when a file is first written. A copy starts from itself.
    pub(super) fn record_start(&mut self) -> Result<()> {
        let mut record = || {
            for (path, role) in self.find()?.files {
                let place = self.layer.top.join(&path);
                let Ok(copy) = place.symlink_metadata() else { continue };
                self.base.note_start(&path, &place, role)?;
                self.base.note_copied(&path, copy.ino())?;
            }
            self.base.note_ready()
        };
        record().map_err(Self::base_error)
    }

    fn look_since_last(&mut self) -> io::Result<()> {
        let (since, began) = (self.base.last_look()?, SystemTime::now());
        let Found { mut files, emptied, empty_folders, passed_over } = self.find()?;
        for (path, role) in self.base.paths() {
            files.entry(path.clone()).or_insert(role);
        }
        files.retain(|path, _| !self.base.set_aside.contains(path));

        let (origin, mut changes) = (self.origin.reach(self.origin.root())?, Vec::new());
        for (path, role) in files {
            let now = match self.layer.now(&path, &self.base) {
                Now::Written(stat) => Some(stat),
                Now::Gone => None,
                // It shows the origin's file, which may change before the draft does write to it.
                Now::Untouched if !self.layer.is_copy && self.base.start(&path).is_some() => {
                    self.base.forget(&path)?;
                    continue;
                }
                Now::Untouched => continue,
            };
            let start = self.start_of(&path, &origin.join(&path), role, since)?;
            let file = Touched { path, role, start, now };
            changes.extend(self.differs(&file)?.then_some(file));
        }
        emptied.iter().try_for_each(|folder| self.base.note_emptied(folder))?;
        (self.changes, self.empty_folders) = (changes, empty_folders);
        self.leaves_files_behind = !passed_over.is_empty();
        let moved = self.moved_into(passed_over);
        moved.iter().try_for_each(|path| self.base.note_wanted(path))?;
        if moved.is_empty() { self.base.note_look(began) } else { self.look_since_last() }
    }

    /// A name does not make a file something that a build can make again. A move keeps a file's size and time.
    fn moved_into(&self, mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
        let deleted = self.changes.iter().filter(|file| file.now.is_none() && file.role != Role::Dependency);
        let gone: HashSet<_> = deleted.filter_map(|file| file.start.stat()).map(|it| (it.size, it.modified)).collect();
        let mut moved = Vec::new();
        while let Some(folder) = folders.pop().filter(|_| !gone.is_empty()) {
            for path in names_in(&self.layer.top.join(&folder)).into_iter().map(|name| folder.join(name)) {
                match Stat::at(&self.layer.top.join(&path)) {
                    Some(stat) if gone.contains(&(stat.size, stat.modified)) && !self.base.wanted.contains(&path) => {
                        moved.push(path)
                    }
                    Some(_) => {}
                    None => folders.push(path),
                }
            }
        }
        moved
    }

    fn start_of(&mut self, path: &Path, in_origin: &Path, role: Role, since: SystemTime) -> io::Result<Start> {
        if self.base.start(path).is_none() {
            let is_in_doubt = |found: fs::Metadata| !found.is_dir() && changed_at(&found) > since;
            match () {
                () if self.layer.is_copy => self.base.note_as(path, Start::Absent, role)?,
                () if in_origin.symlink_metadata().is_ok_and(is_in_doubt) => {
                    self.base.note_as(path, Start::Unknown, role)?
                }
                () => self.base.note_start(path, in_origin, role)?,
            }
        }
        Ok(self.base.start(path).unwrap_or(Start::Unknown))
    }

    fn differs(&self, Touched { path, start, now, .. }: &Touched) -> io::Result<bool> {
        Ok(match (*start, *now) {
            (Start::Absent, None) => false,
            (Start::Was { stat, is_held: false }, Some(now)) => stat != now,
            (Start::Was { stat, .. }, Some(now))
                if (stat.is_link, stat.mode, stat.size) == (now.is_link, now.mode, now.size) =>
            {
                now.content(&self.layer.top.join(path)).ok().flatten() != self.base.content(path)?
            }
            _ => true,
        })
    }

    fn find(&self) -> io::Result<Found> {
        let (view, origin) = (self.draft.reach(self.draft.root())?, self.origin.reach(self.origin.root())?);
        let git = self.origin.git();
        let rules = git.as_ref().map(|git| Rules::above(self.origin.root(), &git.top)).unwrap_or_default();
        let (layer, base, found) = (&self.layer, &self.base, Found::default());
        let mut walk = Walk { layer, base, view: &view, origin: &origin, in_git: git.is_some(), found };
        walk.folder(Path::new(""), &rules, self.origin.root(), Role::Source, false);
        let mut found = walk.found;
        found.files.extend(self.tracked.iter().map(|path| (path.clone(), Role::Source)));
        for path in &self.base.wanted {
            found.files.entry(path.clone()).or_insert(Role::Data);
        }
        Ok(found)
    }
}

impl Walk<'_> {
    /// `named` is the folder's real name. `is_hidden`: the origin's entries here were removed in the draft.
    fn folder(&mut self, folder: &Path, above: &Rules, named: &Path, role: Role, is_hidden: bool) {
        let written = self.layer.top.join(folder);
        let is_there = written.symlink_metadata().is_ok_and(|found| found.is_dir());
        let is_hidden = is_hidden || !is_there || self.layer.is_opaque(folder);
        let mut names = if is_there { names_in(&written) } else { BTreeSet::new() };
        let is_in_origin = is_folder(&self.origin.join(folder));
        if is_there && names.is_empty() && !is_in_origin && role == Role::Source {
            self.found.empty_folders.push(folder.into());
        }
        if is_hidden && is_in_origin && !folder.ancestors().any(|above| self.base.emptied.contains(above)) {
            names.extend(names_in(&self.origin.join(folder)));
            self.found.emptied.push(folder.into());
        }
        // What was removed is judged by the rules that it had.
        let source = if is_there { self.view } else { self.origin }.join(folder);
        let rules = above.entering_as(&source, named, |name| role == Role::Source && source.join(name).exists());

        for name in names.iter().filter(|name| *name != ".git" || folder != "") {
            let (path, named) = (folder.join(name), named.join(name));
            let is_written_folder = is_there && is_folder(&self.layer.top.join(&path));
            let was_folder = !self.layer.is_copy && is_folder(&self.origin.join(&path));
            if (is_written_folder || was_folder)
                && let Some(role) = self.role_of_folder(&path, name, role, rules.ignore(&named, true))
            {
                self.folder(&path, &rules, &named, role, is_hidden);
            }
            if !is_scratch(name.as_encoded_bytes()) && !(is_written_folder && (was_folder || self.layer.is_copy)) {
                let is_data = role == Role::Source && rules.ignore(&named, false);
                self.found.files.insert(path, if is_data { Role::Data } else { role });
            }
        }
    }

    fn role_of_folder(&mut self, path: &Path, name: &OsStr, above: Role, is_ignored: bool) -> Option<Role> {
        let (place, is_ignored) = (self.view.join(path), is_ignored || above == Role::Data);
        let is_environment = name != ".tox" && name != ".nox" && place.join("pyvenv.cfg").exists();
        // Outside a repository there are no rules, so a new folder with such a name may be output or work.
        let is_built_anew = !self.in_git && is_one_of(name, &USUALLY_BUILT) && !self.origin.join(path).exists();
        match above {
            Role::Dependency => (!is_one_of(name, &PACKAGE_CACHES)).then_some(above),
            _ if name == ".git" => Some(Role::Data),
            _ if is_one_of(name, &PACKAGES) || is_environment => Some(Role::Dependency),
            _ if is_ignored && is_one_of(name, &VENDORED) => Some(Role::Dependency),
            _ if is_one_of(name, &GENERATED) || place.join("CACHEDIR.TAG").exists() => None,
            _ if is_ignored && is_tools_folder(name, &place) => {
                self.found.passed_over.push(path.into());
                None
            }
            _ if is_ignored || is_built_anew => Some(Role::Data),
            _ => Some(above),
        }
    }
}

fn names_in(folder: &Path) -> BTreeSet<OsString> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
}

fn is_folder(place: &Path) -> bool {
    place.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Whether `place` is still what a draft began with.
pub(super) fn is_as_it_began(base: &Base, path: &Path, start: Start, place: &Path) -> io::Result<bool> {
    Ok(match (start, Stat::at(place)) {
        (Start::Absent, None) => true,
        (Start::Was { stat, is_held: false }, Some(now)) => stat == now,
        (Start::Was { stat, .. }, Some(now)) => {
            stat.is_link == now.is_link && now.content(place)? == base.content(path)?
        }
        _ => false,
    })
}

pub(super) fn holds_packages(name: &OsStr) -> bool {
    is_one_of(name, &PACKAGES) || is_one_of(name, &VENDORED)
}
