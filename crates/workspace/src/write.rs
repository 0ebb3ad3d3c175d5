//! Changing files in two steps, so that a person can see the change before it is made.

mod backup;
mod hunks;

use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use encoding_rs::UTF_8;
use parking_lot::Mutex;
use signoff_protocol::{Change, FileDiff, Place};

pub use self::backup::Backup;
pub use self::hunks::{Hunk, Line};
use crate::mismatch::Mismatch;
use crate::replace::replace;
use crate::text::{decode, decode_whole, uses_crlf};
use crate::{Error, Fingerprint, Result, Workspace, atomic, diff};

/// Keeps two sessions of one process from both finding a file unchanged.
static COMMITTING: Mutex<()> = Mutex::new(());

#[derive(Debug, Clone)]
pub enum Edit {
    Replace { old: String, new: String, all: bool },
    Hunks(Vec<Hunk>),
}

#[derive(Debug)]
pub struct PreparedWrite {
    workspace: Workspace,
    place: Place,
    replaces: Option<Fingerprint>,
    bytes: Vec<u8>,
    diff: FileDiff,
}

impl Workspace {
    pub fn prepare_edit(&self, place: &Place, old: &str, new: &str, replace_all: bool) -> Result<PreparedWrite> {
        self.prepare_edits(place, &[Edit::Replace { old: old.to_owned(), new: new.to_owned(), all: replace_all }])
    }

    /// Each edit works on the text that the one before it left.
    pub fn prepare_edits(&self, place: &Place, edits: &[Edit]) -> Result<PreparedWrite> {
        let path = self.display(&place.named);
        let before = self.read_whole(place)?;
        let decoded = decode(&before, &path)?;
        let edit = |text: &[u8]| {
            let edited = (1..).zip(edits).try_fold(text.to_vec(), |text, (number, edit)| {
                let edited = match edit {
                    Edit::Replace { old, new, all } => replace(&text, old, new, *all),
                    Edit::Hunks(all) => hunks::apply(&text, all),
                };
                edited.map_err(|cause| if edits.len() > 1 { Mismatch::InEdit(number, Box::new(cause)) } else { cause })
            });
            edited.map_err(|mismatch| Error::Edit { path: path.clone(), mismatch })
        };
        let edited = match decoded.is_lossy {
            false => decoded.encode(&edit(decoded.text.as_bytes())?.to_str_lossy()),
            // Nothing says which encoding it has, so the edit works on its bytes.
            true if decoded.encoding == UTF_8 => edit(&before)?,
            true => return Err(Error::Undecodable { path, encoding: decoded.encoding.name() }),
        };
        self.prepare(place, Some(&before), edited)
    }

    /// A file that is there keeps its encoding and line ends. If it is no longer what was `seen`, this refuses.
    pub fn prepare_write(&self, place: &Place, content: &str, seen: Option<Fingerprint>) -> Result<PreparedWrite> {
        let Some(before) = self.read_if_there(place)? else { return self.prepare(place, None, content.into()) };
        if seen.is_some_and(|seen| seen != Fingerprint::of(&before)) {
            return Err(Error::Stale(self.display(&place.named)));
        }
        let decoded = decode_whole(&before, &self.display(&place.named))?;
        let wants_crlf = uses_crlf(decoded.text.as_bytes()) && !content.contains('\r');
        let text = if wants_crlf { content.replace('\n', "\r\n") } else { content.to_owned() };
        self.prepare(place, Some(&before), decoded.encode(&text))
    }

    /// Whether anything has this name, be it a broken link.
    pub fn has(&self, place: &Place) -> bool {
        self.reach(&self.entry_of(place)).is_ok_and(|entry| entry.symlink_metadata().is_ok())
    }

    /// What removing a plain file would change. If it is no longer what was `seen`, this refuses.
    pub fn preview_removal(&self, place: &Place, seen: Option<Fingerprint>) -> Result<FileDiff> {
        let path = self.display(&place.named);
        if self.entry_of(place) != place.real {
            return Err(Error::Link(path));
        }
        match self.read_whole(place)? {
            before if seen.is_some_and(|seen| seen != Fingerprint::of(&before)) => Err(Error::Stale(path)),
            before => Ok(diff(&path, Some(&before), None)),
        }
    }

    /// A link is removed, not its target.
    pub fn remove(&self, place: &Place) -> Result<FileDiff> {
        let path = self.display(&place.named);
        let entry = self.reach_to_change(&self.entry_of(place))?;
        let before = match fs::read_link(&*entry) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) => self.read_whole(place)?,
        };
        fs::remove_file(&*entry).map_err(Error::io("remove", &path))?;
        Ok(diff(&path, Some(&before), None))
    }

    /// Never overwrites.
    pub fn rename(&self, from: &Place, to: &Place) -> Result<()> {
        let source = self.reach_to_change(&self.entry_of(from))?;
        let target = self.reach_to_change(&self.entry_of(to))?;
        if !source.is_symlink() {
            self.metadata(from)?;
        }
        if target.symlink_metadata().is_ok() {
            return Err(Error::Exists(self.display(&to.named)));
        }
        let renamed = make_parent(&target).and_then(|()| fs::rename(&*source, &*target));
        renamed.map_err(Error::io("rename", self.display(&from.named)))
    }

    pub(crate) fn read_if_there(&self, place: &Place) -> Result<Option<Vec<u8>>> {
        match self.read_whole(place) {
            Err(Error::Missing { .. }) => Ok(None),
            result => result.map(Some),
        }
    }

    /// The folder entry that `place` names: links are followed, but for the last.
    fn entry_of(&self, place: &Place) -> PathBuf {
        let named = place.named.parent().zip(place.named.file_name());
        let entry = named.map(|(parent, name)| self.real_path(parent).join(name));
        entry.filter(|entry| self.reach(entry).is_ok_and(|it| it.is_symlink())).unwrap_or_else(|| place.real.clone())
    }

    fn prepare(&self, place: &Place, before: Option<&[u8]>, bytes: Vec<u8>) -> Result<PreparedWrite> {
        let path = self.display(&place.named);
        if before.is_some() && self.metadata(place)?.permissions().readonly() {
            return Err(Error::ReadOnly(path));
        }
        let (replaces, diff) = (before.map(Fingerprint::of), diff(&path, before, Some(&bytes)));
        Ok(PreparedWrite { workspace: self.clone(), place: place.clone(), replaces, bytes, diff })
    }
}

impl PreparedWrite {
    pub fn diff(&self) -> &FileDiff {
        &self.diff
    }

    /// The content that this write was prepared from.
    pub fn replaces(&self) -> Option<Fingerprint> {
        self.replaces
    }

    /// Refuses if the file, or a link on the way to it, has changed since the write was prepared.
    pub fn commit(self) -> Result<Fingerprint> {
        let _turn = COMMITTING.lock();
        let Self { workspace, place, replaces, bytes, diff } = self;
        workspace.require_in_place()?;
        let now = workspace.read_if_there(&place)?;
        if workspace.real_path(&place.real) != place.real || now.as_deref().map(Fingerprint::of) != replaces {
            return Err(Error::Stale(diff.path));
        }
        if diff.change != Change::Untouched {
            let file = workspace.reach_to_change(&place.real)?;
            let written = make_parent(&file).and_then(|()| atomic::write(&file, &bytes, None));
            written.map_err(Error::io("write", diff.path))?;
        }
        Ok(Fingerprint::of(&bytes))
    }
}

pub(crate) fn make_parent(path: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}
