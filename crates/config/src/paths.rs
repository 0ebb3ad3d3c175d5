//! What a path in a setting is relative to.

use std::path::{Path, PathBuf};

use crate::Settings;

/// Where the command in the setting `key` runs. The user's own stays out of the project, whose files it might run.
pub(crate) fn folder_for(key: &str, settings: &Settings) -> PathBuf {
    let Settings { dirs, project, in_force, .. } = settings;
    // Flags are no absolute paths, and the project's own files are all in these two folders.
    let is_users = |file: &Path| {
        file.is_absolute() && [".signoff", ".claude"].iter().all(|it| !file.starts_with(project.folder.join(it)))
    };
    let is_users = in_force.iter().any(|it| it.key == key && is_users(Path::new(&it.source)));
    if is_users { dirs.home.clone() } else { project.folder.clone() }
}

/// `path` as an absolute one with no `..`, taking it from `home` if it starts with `~/` and from `base` otherwise.
pub(crate) fn absolute(path: &str, base: &Path, home: &Path) -> PathBuf {
    let joined = Path::new(path).strip_prefix("~").map_or_else(|_| base.join(path), |rest| home.join(rest));
    path_clean::clean(joined)
}
