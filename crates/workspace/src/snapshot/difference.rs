//! The files that the agent changed, each without its work and with it.

use super::edit::{Chain, Chains};
use super::fault::Result;
use super::merge::merge;
use super::name;
use super::report::{Start, own_sources};
use super::store::Store;
use super::version::{Kind, Version};
use crate::Workspace;
use crate::git::{Difference, Versions};

/// Both versions are held in memory. No change that a person could review is larger.
const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_TOTAL_BYTES: u64 = 128 << 20;

impl Store {
    pub fn own_difference(&self, workspace: &Workspace, chains: &Chains) -> Result<Difference> {
        let (mut difference, mut room) = (Difference::default(), MAX_TOTAL_BYTES);
        for (path, chain) in own_sources(chains) {
            let (path, sides) = (name::text(&path), [chain.before(), chain.after()]);
            let sides = sides.iter().flatten().filter(|side| side.kind != Kind::Folder);
            if sides.clone().next().is_none() {
                continue;
            }
            let is_plain = sides.clone().all(|side| side.kind == Kind::File && side.size <= MAX_FILE_BYTES);
            let left = room.checked_sub(sides.map(|side| side.size).sum()).filter(|_| is_plain);
            room = left.unwrap_or(room);
            match left.map(|_| self.versions(workspace, &path, &chain)).transpose()?.flatten() {
                Some(file) if file.old == file.new => {}
                Some(file) => difference.files.push(file),
                None => difference.passed_over.push(path),
            }
        }
        Ok(difference)
    }

    /// `None` if one of them cannot be had.
    fn versions(&self, workspace: &Workspace, path: &str, chain: &Chain) -> Result<Option<Versions>> {
        let file = |side: Option<Version>| side.filter(|side| side.kind == Kind::File);
        let content = |side| file(side).map_or(Ok(None), |side| self.content(&side));
        let (old, left) = match self.own_start(chain)? {
            Start::Text(old, left) => (Some(old), Some(left)),
            Start::Version(_) | Start::Unknown => (content(chain.before())?, content(chain.after())?),
        };
        if old.is_none() && file(chain.before()).is_some() {
            return Ok(None);
        }
        let new = match workspace.root().join(path).symlink_metadata() {
            Ok(now) if now.is_file() => match workspace.read_whole(&workspace.resolve(path)) {
                Ok(bytes) => Some(bytes),
                Err(_) => return Ok(None),
            },
            Ok(now) if !now.is_dir() => return Ok(None),
            _ => None,
        };
        // What somebody has done to the file since belongs on both sides.
        let with_later_edits = match (&left, &new, &old) {
            (Some(left), Some(new), Some(old)) if left != new => merge(left, new, old),
            _ => None,
        };
        Ok(Some(Versions { path: path.to_owned(), old: with_later_edits.or(old), new }))
    }
}
