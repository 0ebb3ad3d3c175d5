//! Reading a file that is wanted for its well-known name alone, and that may turn out to be anything.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

/// Far more than any settings, manifest or ignore rules, and little enough to read at every step.
const MAX_BYTES: u64 = 1_000_000;

/// The text of a file of settings. Anything else that has its name, such as a pipe or a huge file, gives `None`.
pub fn small_file(path: &Path) -> Option<String> {
    file_up_to(path, MAX_BYTES)
}

/// The same for a file that a program writes, and that may be larger.
pub fn file_up_to(path: &Path, max_bytes: u64) -> Option<String> {
    // Even opening a pipe would disturb a program that waits to write to it.
    fs::metadata(path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= max_bytes)?;
    // A link can lead into `/proc`, whose files claim to be empty and may never end.
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
    let (file, mut bytes) = (File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?), Vec::new());
    file.take(max_bytes + 1).read_to_end(&mut bytes).ok().filter(|length| *length as u64 <= max_bytes)?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
