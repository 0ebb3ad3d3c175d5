//! Reading and replacing small text files.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use crate::Error;

/// Far more than any settings or instructions written by hand, and little enough to read at every start.
const MAX_MIB: u64 = 1;

pub(crate) const NOT_UTF_8: &str = "is not UTF-8; save it as UTF-8";

/// The text of `path` with `\n` line ends, or nothing if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<String>, Error> {
    Ok(decode(path, MAX_MIB)?.map(|(text, _)| text.replace("\r\n", "\n")))
}

/// The text of a file that a program wrote, with the line ends that it has.
pub(crate) fn read_large(path: &Path, max_mib: u64) -> Result<Option<String>, Error> {
    Ok(decode(path, max_mib)?.map(|(text, _)| text))
}

/// The text of a file that is to be written back, so it must have lost nothing.
pub(crate) fn read_verbatim(path: &Path) -> Result<Option<String>, Error> {
    decode(path, MAX_MIB)?
        .map(|(text, is_lossy)| if is_lossy { Err(Error::file(path, NOT_UTF_8)) } else { Ok(text) })
        .transpose()
}

fn decode(path: &Path, max_mib: u64) -> Result<Option<(String, bool)>, Error> {
    let unreadable = |error| Error::file(path, format_args!("cannot be read: {error}"));
    let metadata = match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        other => other.map_err(unreadable)?,
    };
    // Reading a pipe or a device might never end.
    if !metadata.is_file() {
        return Err(Error::file(path, "is not a regular file; remove or replace it"));
    }
    if metadata.len() > max_mib << 20 {
        return Err(Error::file(path, format_args!("is larger than the limit of {max_mib} MiB; shorten it")));
    }
    // A link can lead into `/proc`, whose files claim to be empty and may never end.
    let bytes = if metadata.len() == 0 { Vec::new() } else { fs::read(path).map_err(unreadable)? };
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
    Ok(Some((text.into_owned(), is_lossy)))
}

/// Replaces `path` whole or not at all, keeping its permissions. A new file is readable by its owner alone.
pub(crate) fn replace(path: &Path, text: &str) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        // Settings are often links into a dotfiles repository.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        if let Ok(old) = fs::metadata(&path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_data()?;
        file.persist(&path)?;
        Ok(())
    };
    write().map_err(|error| unwritable(path, error))
}

/// Stores a secret, in a folder that only its owner can enter.
pub fn write_private(path: &Path, text: &str) -> Result<(), Error> {
    if let Some(folder) = path.parent() {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(|error| unwritable(folder, error))?;
    }
    replace(path, text)
}

pub(crate) fn unwritable(path: &Path, error: io::Error) -> Error {
    Error::file(path, format_args!("cannot be written: {error}"))
}

/// Text that holds settings: a file, or what a flag or variable amounts to.
pub(crate) struct Source<'a> {
    pub name: String,
    pub text: String,
    pub is_file: bool,
    /// Where a `/path` in its rules starts.
    pub anchor: &'a Path,
}

impl Source<'_> {
    pub fn place_at(&self, offset: Option<usize>) -> String {
        self.place_of_line(self.line_at(offset))
    }

    pub fn place_of(&self, value: &str) -> String {
        self.place_of_line(self.line_of(value))
    }

    /// The line that holds the string `value`, however it is quoted.
    pub fn line_of(&self, value: &str) -> Option<usize> {
        let quoted = serde_json::Value::from(value).to_string();
        self.line_at(self.text.find(&quoted).or_else(|| self.text.find(&format!("'{value}'"))))
    }

    fn line_at(&self, offset: Option<usize>) -> Option<usize> {
        let before = self.text.as_bytes().get(..offset?).filter(|_| self.is_file)?;
        Some(1 + before.iter().filter(|byte| **byte == b'\n').count())
    }

    fn place_of_line(&self, line: Option<usize>) -> String {
        line.map_or_else(|| self.name.clone(), |line| format!("{}:{line}", self.name))
    }
}
