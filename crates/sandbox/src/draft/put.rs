//! Putting a version of a file into a draft.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// `top` shows the draft, and `real` is the tree that it was made from.
pub(super) fn put(top: &Path, real: &Path, path: &str, content: Option<&[u8]>) -> io::Result<()> {
    let mut file = top.to_owned();
    for part in Path::new(path).components() {
        let Component::Normal(name) = part else { return Err(io::Error::other("it is not inside the workspace")) };
        if file != top && file.is_symlink() {
            return Err(io::Error::other("a folder on the way to it is a link"));
        }
        file.push(name);
    }
    let replaced = file.symlink_metadata().ok();
    match &replaced {
        Some(folder) if folder.is_dir() && content.is_none() => return Ok(()),
        // A folder may give way to a file of its name once it is empty.
        Some(folder) if folder.is_dir() => fs::remove_dir(&file)?,
        Some(_) => fs::remove_file(&file)?,
        None => {}
    }
    let Some(content) = content else { return Ok(()) };
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut written = File::create_new(&file)?;
    written.write_all(content)?;

    let known = [replaced, real.join(path).symlink_metadata().ok()];
    let known: Vec<Metadata> = known.into_iter().flatten().filter(Metadata::is_file).collect();
    if let Some(earlier) = known.first() {
        written.set_permissions(earlier.permissions())?;
    }
    written.set_modified(fresh_time(&known, content.len() as u64))
}

/// Python trusts bytecode whose source has the same size and second, so such a second is passed over.
fn fresh_time(known: &[Metadata], length: u64) -> SystemTime {
    let is_taken = |time: SystemTime| {
        let second = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        known.iter().any(|earlier| earlier.len() == length && u64::try_from(earlier.mtime()) == Ok(second))
    };
    let mut time = SystemTime::now();
    while is_taken(time) {
        time += Duration::from_secs(1);
    }
    time
}
