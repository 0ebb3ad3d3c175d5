//! Putting several files back, when a change to all of them fails halfway.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use signoff_protocol::Place;

use super::make_parent;
use crate::{Error, Result, Workspace, atomic};

pub struct Backup {
    workspace: Workspace,
    files: Vec<(Place, Option<Saved>)>,
}

struct Saved {
    bytes: Vec<u8>,
    mode: u32,
}

impl Workspace {
    pub fn back_up(&self, places: &[&Place]) -> Result<Backup> {
        let save = |place: &&Place| {
            let saved = match self.read_if_there(place)? {
                Some(bytes) => Some(Saved { bytes, mode: self.metadata(place)?.permissions().mode() & 0o7777 }),
                None => None,
            };
            Ok(((*place).clone(), saved))
        };
        Ok(Backup { workspace: self.clone(), files: places.iter().map(save).collect::<Result<_>>()? })
    }
}

impl Backup {
    /// Goes on past a file that cannot be put back, and gives the first such error.
    pub fn restore(self) -> Result<()> {
        let outcomes: Vec<_> = self.files.iter().map(|(place, saved)| self.put_back(place, saved.as_ref())).collect();
        outcomes.into_iter().collect()
    }

    fn put_back(&self, place: &Place, saved: Option<&Saved>) -> Result<()> {
        if self.workspace.read_if_there(place).ok().flatten().as_ref() == saved.map(|saved| &saved.bytes) {
            return Ok(());
        }
        let file = self.workspace.reach_to_change(&place.real)?;
        let restored = match saved {
            Some(Saved { bytes, mode }) => make_parent(&file).and_then(|()| atomic::write(&file, bytes, Some(*mode))),
            None => fs::remove_file(&*file),
        };
        restored.map_err(Error::io("put back", self.workspace.display(&place.named)))
    }
}
