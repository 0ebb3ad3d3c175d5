//! A home for Gradle where its own cannot be written to. It takes locks there even to run what it has already.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

pub(crate) const HOME: &str = "GRADLE_USER_HOME";

/// Links the settings and the wrapper's distributions of `real` into `home`, which is relative to `temp`.
///
/// Returns the variable that lets Gradle read the dependencies that it has downloaded.
pub(crate) fn stand_in(real: &Path, temp: &Path, home: &Path) -> (OsString, OsString) {
    // Commands can leave links in the temp folder, so it is filled where they cannot, and moved there whole.
    let fill = || -> io::Result<()> {
        let (above, draft) = (temp.join(home.parent().unwrap_or(home)), tempfile::tempdir_in(temp.join(".."))?);
        let distributions = inside(&real.join("wrapper/dists")).flat_map(|it| inside(&it)).flat_map(|it| inside(&it));
        let settings = ["gradle.properties", "init.gradle", "init.d", "jdks"].map(|name| real.join(name));
        for path in distributions.chain(settings).filter(|it| it.exists() && it.extension() != Some("lck".as_ref())) {
            let link = draft.path().join(path.strip_prefix(real).map_err(io::Error::other)?);
            link.parent().map_or(Ok(()), fs::create_dir_all)?;
            symlink(&path, link)?;
        }
        fs::create_dir_all(&above)?;
        if above.is_symlink() { Ok(()) } else { fs::rename(draft.path(), temp.join(home)) }
    };
    if !temp.join(home).exists() {
        _ = fill();
    }
    ("GRADLE_RO_DEP_CACHE".into(), real.join("caches").into())
}

fn inside(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
