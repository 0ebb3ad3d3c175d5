//! Choosing the files that a search covers: through links, and into ignored folders that its glob spells out.

use std::collections::{HashSet, VecDeque};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use signoff_protocol::Place;

use super::MayRead;
use super::filter::Filter;
use super::left_out::{LeftOut, Reason};
use crate::walk::{Kind, MAX_FILES};
use crate::{Error, Result, Workspace};

/// What entering a folder takes from the limit on files, so that a maze of links has an end.
const COST_OF_A_VISIT: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// A link is an entry like any other.
    Listing,
    /// A link stands for its target.
    Reading,
}

pub(super) struct Selection {
    /// Sorted. A file that has several names is there once, by the one with the fewest links. The rules on reading
    /// have not been asked about these yet.
    pub files: Vec<Place>,
    pub left_out: LeftOut,
}

impl Selection {
    pub fn drop_denied(&mut self, workspace: &Workspace, may_read: MayRead) {
        let denied: Vec<Place>;
        (self.files, denied) = std::mem::take(&mut self.files).into_par_iter().partition(|file| may_read(file));
        denied.iter().for_each(|file| self.left_out.add(Reason::Denied, workspace.display(&file.named)));
    }
}

impl Workspace {
    pub(super) fn select(
        &self,
        place: &Place,
        glob: Option<&str>,
        purpose: Purpose,
        may_read: MayRead,
    ) -> Result<Selection> {
        let metadata = self.metadata(place)?;
        if !metadata.is_file() && !metadata.is_dir() {
            return Err(Error::Special(self.display(&place.named)));
        }
        let glob = glob.filter(|glob| !glob.is_empty() && metadata.is_dir());
        let filter = glob.map(|glob| Filter::new(glob, place, self.root())).transpose()?;
        let (queue, files, links, passed_over) = Default::default();
        let mut selector = Selector { workspace: self, top: place, filter, purpose, queue, files, links, passed_over };
        let cut_short = if metadata.is_dir() {
            selector.visit_all()
        } else {
            selector.files.push(place.clone());
            false
        };
        Ok(selector.finish(may_read, cut_short))
    }
}

struct Selector<'a> {
    workspace: &'a Workspace,
    top: &'a Place,
    filter: Option<Filter>,
    purpose: Purpose,
    queue: VecDeque<Visit>,
    files: Vec<Place>,
    /// Those that lead to files, with their targets. They come last, so that a file goes by its own name.
    links: Vec<Place>,
    passed_over: Vec<PassedOver>,
}

struct Visit {
    folder: Place,
    /// The real folders of the visits that led to this one.
    way: Vec<PathBuf>,
}

struct PassedOver {
    place: Place,
    reason: Reason,
    is_folder: bool,
}

impl Selector<'_> {
    /// Returns whether the limit on files cut it short.
    fn visit_all(&mut self) -> bool {
        self.queue.push_back(Visit { folder: self.top.clone(), way: Vec::new() });
        let (mut room, mut visited) = (MAX_FILES, HashSet::new());
        while let Some(visit) = self.queue.pop_front() {
            // Only a glob can find something under a folder's second name that it did not find under the first.
            if !visited.insert(visit.folder.real.clone()) && self.filter.is_none() {
                continue;
            }
            let walked = self.workspace.walk(&visit.folder.real, room);
            room = room.saturating_sub(walked.entries.len() + COST_OF_A_VISIT);
            // A folder that was asked for, and holds nothing else, was asked for because of its ignored files.
            let is_asked_for = visit.way.is_empty() && self.top.real != self.workspace.root();
            let takes_ignored = is_asked_for && walked.entries.iter().all(|(_, kind)| *kind != Kind::File);
            for (real, kind) in walked.entries {
                self.consider(within(&visit.folder, real), kind, &visit, takes_ignored);
            }
            if walked.cut_short || (room == 0 && !self.queue.is_empty()) {
                return true;
            }
        }
        false
    }

    fn consider(&mut self, entry: Place, kind: Kind, visit: &Visit, takes_ignored: bool) {
        let is_named = || self.filter.as_ref().is_some_and(|filter| filter.names(&entry.named));
        match kind {
            Kind::File if self.matches(&entry) => self.files.push(entry),
            Kind::File => {}
            Kind::Link => self.follow(entry, visit),
            Kind::IgnoredFolder if is_named() => self.enter(entry, visit),
            Kind::IgnoredFile if is_named() || takes_ignored => self.follow(entry, visit),
            Kind::IgnoredFolder => self.pass_over(entry, Reason::Ignored, true),
            Kind::IgnoredFile => self.pass_over(entry, Reason::Ignored, false),
            Kind::Special => self.pass_over(entry, Reason::Special, false),
            Kind::UnreadableFolder => self.pass_over(entry, Reason::Unreadable, true),
        }
    }

    /// Goes to whatever `entry` is or leads to.
    fn follow(&mut self, entry: Place, visit: &Visit) {
        if self.purpose == Purpose::Listing && self.matches(&entry) {
            self.files.push(entry.clone());
        }
        let target = Place { named: entry.named.clone(), real: self.workspace.real_path(&entry.real) };
        // The gate has allowed the workspace and the folder that was asked for, and nothing else.
        let is_allowed = target.real.starts_with(self.workspace.root()) || target.real.starts_with(&self.top.real);
        match self.workspace.reach(&target.real).and_then(|real| real.metadata()) {
            Ok(found) if found.is_dir() && is_allowed => self.enter(target, visit),
            Ok(found) if found.is_dir() => self.pass_over(entry, Reason::LeadsOut, true),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                self.pass_over(entry, Reason::Unreadable, false)
            }
            Err(_) => self.pass_over(entry, Reason::BrokenLink, false),
            Ok(_) if self.purpose == Purpose::Listing => {}
            Ok(_) if !is_allowed => self.pass_over(entry, Reason::LeadsOut, false),
            Ok(found) if !found.is_file() => self.pass_over(entry, Reason::Special, false),
            Ok(_) if self.matches(&target) => self.links.push(target),
            Ok(_) => {}
        }
    }

    fn enter(&mut self, folder: Place, from: &Visit) {
        let way = [from.way.as_slice(), std::slice::from_ref(&from.folder.real)].concat();
        let is_named = self.filter.as_ref().is_some_and(|filter| filter.names(&folder.named));
        if self.may_match_in(&folder) && (is_named || !way.contains(&folder.real)) {
            self.queue.push_back(Visit { folder, way });
        }
    }

    fn pass_over(&mut self, place: Place, reason: Reason, is_folder: bool) {
        let matters = if is_folder { self.may_match_in(&place) } else { self.matches(&place) };
        if matters {
            self.passed_over.push(PassedOver { place, reason, is_folder });
        }
    }

    fn matches(&self, file: &Place) -> bool {
        self.filter.as_ref().is_none_or(|filter| filter.matches(file))
    }

    fn may_match_in(&self, folder: &Place) -> bool {
        self.filter.as_ref().is_none_or(|filter| filter.may_match_in(folder))
    }

    fn finish(self, may_read: MayRead, cut_short: bool) -> Selection {
        let mut left_out = LeftOut::default();
        left_out.cut_short = cut_short;
        let mut files = self.files;
        files.extend(self.links);
        let mut taken = HashSet::new();
        files.retain(|file| taken.insert(file.real.clone().into_os_string()));
        files.sort_by(|a, b| a.named.as_os_str().cmp(b.named.as_os_str()));
        for PassedOver { place, reason, is_folder } in self.passed_over {
            if taken.insert(place.real.clone().into_os_string()) || reason != Reason::Ignored {
                let name = self.workspace.display(&place.named) + if is_folder { "/" } else { "" };
                left_out.add(if may_read(&place) { reason } else { Reason::Denied }, name);
            }
        }
        Selection { files, left_out }
    }
}

/// Both names of what was found under `folder`.
fn within(folder: &Place, real: PathBuf) -> Place {
    let below = real.strip_prefix(&folder.real).ok().filter(|below| *below != Path::new(""));
    Place { named: below.map_or_else(|| folder.named.clone(), |below| folder.named.join(below)), real }
}
