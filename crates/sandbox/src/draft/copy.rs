//! A draft as a copy. Large ignored folders are linked, and a sandbox keeps what links lead to read-only.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use signoff_workspace::git::Repository;
use signoff_workspace::{GENERATED, USUALLY_BUILT, Workspace};

#[derive(Clone, Copy)]
struct Size {
    entries: u64,
    bytes: u64,
}

/// An ignored folder up to this size is copied in about a second.
const MAX_IGNORED: Size = Size { entries: 5_000, bytes: 64 << 20 };
/// Build output must be writable, so it cannot be linked. Past this size it is left out, and built again.
const MAX_BUILT: Size = Size { entries: 20_000, bytes: 1 << 30 };
/// These hold what was installed, which tests read and do not rebuild.
const INSTALLED: [&str; 4] = ["node_modules", ".venv", "venv", ".tox"];
/// Tools keep their caches in dot folders of `node_modules`. These are the ones that are not caches.
const INSTALLED_DOT_FOLDERS: [&str; 3] = [".bin", ".pnpm", ".store"];
/// What a private git folder needs of the real one. Objects are borrowed.
const GIT_SHARED: [&str; 6] = ["config", "refs", "packed-refs", "reftable", "info", "shallow"];
const GIT_OWN: [&str; 2] = ["HEAD", "index"];

struct Copier<'a> {
    real: &'a Path,
    root: &'a Path,
    /// Signoff's own folders, which are left out.
    own: &'a [PathBuf],
    /// The files that are not ignored, and the folders above them.
    wanted: HashSet<PathBuf>,
}

pub(super) fn copy(real: &Path, root: &Path, own: &[PathBuf]) -> io::Result<()> {
    let files = Workspace::open(real).map_err(io::Error::other)?.files();
    let wanted = files.iter().flat_map(|file| Path::new(file).ancestors().map(|above| real.join(above))).collect();
    let copier = Copier { real, root, own, wanted };
    copier.folder(real, root, false)?;
    match Repository::discover(real) {
        Some(repository) if repository.top == real => copier.git(&repository),
        _ => Ok(()),
    }
}

impl Copier<'_> {
    /// `is_measured` says that the folder is ignored, and has been found small enough.
    fn folder(&self, from: &Path, to: &Path, is_measured: bool) -> io::Result<()> {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from).into_iter().flatten().flatten() {
            let (source, name) = (entry.path(), entry.file_name());
            // A nested repository's own folder moves with it. A file of that name would lead to the real one.
            if (name == ".git" && (from == self.real || !source.is_dir())) || self.own.contains(&source) {
                continue;
            }
            let target = to.join(&name);
            if is_measured || self.wanted.contains(&source) {
                self.entry(&source, &target, is_measured)?;
            } else {
                self.ignored(&source, &target, &name)?;
            }
        }
        Ok(())
    }

    fn entry(&self, source: &Path, target: &Path, is_measured: bool) -> io::Result<()> {
        // What has gone meanwhile, or cannot be read, is as absent for a command in the draft.
        let Ok(metadata) = source.symlink_metadata() else { return Ok(()) };
        if metadata.is_dir() {
            self.folder(source, target, is_measured)
        } else if metadata.is_symlink() {
            symlink(self.link_target(source)?, target)
        } else if metadata.is_file() && File::open(source).is_ok() {
            // This shares the blocks where the file system can.
            fs::copy(source, target)?;
            File::open(target)?.set_modified(metadata.modified()?)
        } else {
            Ok(())
        }
    }

    fn ignored(&self, source: &Path, target: &Path, name: &OsStr) -> io::Result<()> {
        let is_among = |names: &[&str]| names.iter().any(|known| name == *known);
        let is_built = (is_among(&USUALLY_BUILT) || is_among(&GENERATED)) && !is_among(&INSTALLED);
        // CMake's build folder names the real tree, and would go on building that.
        if name == "__pycache__" || source.join("CMakeCache.txt").exists() {
            return Ok(());
        }
        if fits(source, &mut if is_built { MAX_BUILT } else { MAX_IGNORED }) {
            self.entry(source, target, true)
        } else if is_built {
            Ok(())
        } else if source.is_dir() {
            self.link_entries(source, target, name == "node_modules")
        } else {
            symlink(source, target)
        }
    }

    /// The folder itself is the draft's, so that a tool can put its cache there.
    fn link_entries(&self, from: &Path, to: &Path, skips_caches: bool) -> io::Result<()> {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from).into_iter().flatten().flatten() {
            let (source, name) = (entry.path(), entry.file_name());
            let is_cache = name.as_encoded_bytes().starts_with(b".")
                && source.is_dir()
                && !INSTALLED_DOT_FOLDERS.iter().any(|known| name == *known);
            if source.is_symlink() {
                symlink(self.link_target(&source)?, to.join(name))?;
            } else if !(self.own.iter().any(|own| own.starts_with(&source)) || (skips_caches && is_cache)) {
                symlink(&source, to.join(name))?;
            }
        }
        Ok(())
    }

    /// A link into the workspace leads into the copy, and one that leaves it leads where it did.
    fn link_target(&self, link: &Path) -> io::Result<PathBuf> {
        let written = fs::read_link(link)?;
        if let Ok(below) = written.strip_prefix(self.real) {
            return Ok(self.root.join(below));
        }
        let outside = link.canonicalize().ok().filter(|end| written.is_relative() && !end.starts_with(self.real));
        Ok(outside.unwrap_or(written))
    }

    fn git(&self, repository: &Repository) -> io::Result<()> {
        let git = self.root.join(".git");
        fs::create_dir_all(git.join("objects/info"))?;
        for (folder, names) in [(&repository.common_dir, &GIT_SHARED[..]), (&repository.git_dir, &GIT_OWN)] {
            names.iter().try_for_each(|name| self.entry(&folder.join(name), &git.join(name), true))?;
        }
        let objects = repository.common_dir.join("objects");
        fs::write(git.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        // A submodule's settings name its real working tree, and a worktree's may say that there is none.
        let config = fs::read_to_string(git.join("config")).unwrap_or_default();
        let is_about_tree = |line: &&str| matches!(line.split('=').next().map(str::trim), Some("worktree" | "bare"));
        let kept: Vec<&str> = config.lines().filter(|line| !is_about_tree(line)).collect();
        let _ = fs::remove_file(git.join("config"));
        fs::write(git.join("config"), kept.join("\n") + "\n")
    }
}

/// Takes the size of `path` from `left`, and stops as soon as that does not last.
fn fits(path: &Path, left: &mut Size) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return true };
    let Some((entries, bytes)) = left.entries.checked_sub(1).zip(left.bytes.checked_sub(metadata.len())) else {
        return false;
    };
    *left = Size { entries, bytes };
    !metadata.is_dir() || fs::read_dir(path).into_iter().flatten().flatten().all(|entry| fits(&entry.path(), left))
}
