//! The folder that holds what a draft has written: the upper layer of an overlay, or a whole copy.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::base::{Base, Stat, changed_at};
use crate::Lens;

pub(super) struct Layer {
    pub top: PathBuf,
    pub is_copy: bool,
}

/// What a draft holds at a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Now {
    Untouched,
    Gone,
    Written(Stat),
}

impl Layer {
    pub fn of(lens: &dyn Lens) -> Self {
        Self { top: lens.layer(), is_copy: lens.is_copy() }
    }

    pub fn now(&self, path: &Path, base: &Base) -> Now {
        let mut hides_the_origin = self.is_copy;
        for folder in path.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev().skip(1) {
            match self.top.join(folder).symlink_metadata() {
                Ok(found) if found.is_dir() => hides_the_origin |= self.is_opaque(folder),
                // An overlay's mark for a deletion, or a file or link that has taken the folder's place.
                Ok(_) => return Now::Gone,
                Err(_) => break,
            }
        }
        let Ok(found) = self.top.join(path).symlink_metadata() else {
            return if hides_the_origin { Now::Gone } else { Now::Untouched };
        };
        let is_as_copied = base.inodes.get(path) == Some(&found.ino()) && Some(changed_at(&found)) < base.ready;
        if is_as_copied { Now::Untouched } else { Stat::of(&found).map_or(Now::Gone, Now::Written) }
    }

    /// Whether an overlay's folder was made anew, so that nothing of the origin's shows through.
    pub fn is_opaque(&self, folder: &Path) -> bool {
        let mut value = [0];
        !self.is_copy
            && rustix::fs::getxattr(self.top.join(folder), "user.overlay.opaque", &mut value[..]).is_ok()
            && value == *b"y"
    }
}
