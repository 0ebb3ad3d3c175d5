//! The toolchains' caches: the only places outside the workspace that a build needs to write to.
//!
//! A toolchain's programs and settings are never among them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

struct Cache {
    /// Moves it.
    variable: &'static str,
    /// Under the home folder, when the variable is not set. The first that exists.
    usual: &'static [&'static str],
    /// The parts that are written to, where that is not all of it. Those with a final slash are made if missing.
    parts: &'static [&'static str],
    /// A workspace with one of these files is given a throwaway view of it in read-only modes.
    marks: &'static [&'static str],
    /// A build works with an empty one and no network.
    disposable: bool,
}

const fn downloads(variable: &'static str, usual: &'static [&'static str], marks: &'static [&'static str]) -> Cache {
    Cache { variable, usual, parts: &[""], marks, disposable: false }
}

const fn disposable(variable: &'static str, usual: &'static [&'static str], marks: &'static [&'static str]) -> Cache {
    Cache { disposable: true, ..downloads(variable, usual, marks) }
}

const CACHES: &[Cache] = &[
    Cache {
        parts: &["registry/", "git/", ".package-cache", ".package-cache-mutate"],
        ..downloads("CARGO_HOME", &[".cargo"], &["Cargo.toml"])
    },
    disposable("CARGO_TARGET_DIR", &[], &["Cargo.toml"]),
    disposable("npm_config_cache", &[".npm"], &[]),
    downloads("npm_config_devdir", &[".cache/node-gyp", "Library/Caches/node-gyp"], &[]),
    downloads("PNPM_STORE_DIR", &[".local/share/pnpm/store", "Library/pnpm/store"], &[]),
    downloads("YARN_CACHE_FOLDER", &[".cache/yarn", "Library/Caches/Yarn"], &[]),
    downloads("YARN_GLOBAL_FOLDER", &[".yarn/berry"], &[]),
    downloads("BUN_INSTALL_CACHE_DIR", &[".bun/install/cache"], &[]),
    downloads("DENO_DIR", &[".cache/deno", "Library/Caches/deno"], &["deno.json"]),
    disposable("PIP_CACHE_DIR", &[".cache/pip", "Library/Caches/pip"], &[]),
    disposable("UV_CACHE_DIR", &[".cache/uv"], &["uv.lock"]),
    downloads("POETRY_CACHE_DIR", &[".cache/pypoetry", "Library/Caches/pypoetry"], &[]),
    downloads("PRE_COMMIT_HOME", &[".cache/pre-commit"], &[]),
    disposable("GOCACHE", &[".cache/go-build", "Library/Caches/go-build"], &["go.mod"]),
    Cache { parts: &["pkg/"], ..downloads("GOPATH", &["go"], &["go.mod"]) },
    Cache {
        parts: &["caches/", "daemon/", "native/", "notifications/", "workers/", ".tmp/"],
        ..downloads("GRADLE_USER_HOME", &[".gradle"], &["gradlew", "build.gradle", "build.gradle.kts"])
    },
    Cache { parts: &["repository/"], ..downloads("MAVEN_USER_HOME", &[".m2"], &["pom.xml"]) },
    downloads("NUGET_PACKAGES", &[".nuget/packages"], &[]),
    disposable("CCACHE_DIR", &[".cache/ccache", ".ccache", "Library/Caches/ccache"], &[]),
    disposable("ZIG_GLOBAL_CACHE_DIR", &[".cache/zig"], &["build.zig"]),
];

/// How a command's writes to the caches are dealt with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writes {
    Last,
    Dropped,
    Fail,
}

#[derive(Default)]
pub(crate) struct Caches {
    /// To be made writable, or overlaid.
    pub paths: Vec<PathBuf>,
    /// For those that are missing or cannot be written: a stand-in in the temp folder.
    pub variables: Vec<(OsString, OsString)>,
}

/// `temp` is the temp folder as the command sees it.
pub(crate) fn find(home: &Path, workspace: &Path, temp: &Path, writes: Writes) -> Caches {
    let mut found = Caches::default();
    for cache in CACHES {
        let chosen = std::env::var_os(cache.variable).filter(|value| !value.is_empty());
        let candidates = match &chosen {
            Some(path) => vec![workspace.join(path)],
            None => cache.usual.iter().map(|usual| home.join(usual)).collect(),
        };
        let root = candidates.iter().find_map(|path| path.canonicalize().ok());
        if candidates.is_empty() || root.as_ref().unwrap_or(&candidates[0]).starts_with(workspace) {
            continue;
        }
        let is_marked = || cache.marks.iter().any(|mark| workspace.join(mark).exists());
        let paths = match (&root, writes) {
            (Some(root), Writes::Last) => cache.parts.iter().filter_map(|part| part_of(root, part)).collect(),
            (Some(root), Writes::Dropped) if is_marked() => vec![root.clone()],
            _ => Vec::new(),
        };
        // A variable may name a folder that holds far more than a cache.
        let paths: Vec<_> =
            paths.into_iter().filter(|path| !home.starts_with(path) && !workspace.starts_with(path)).collect();
        if paths.is_empty() && (root.is_none() || cache.disposable) {
            found.variables.push((cache.variable.into(), temp.join(".signoff-cache").join(cache.variable).into()));
        }
        found.paths.extend(paths);
    }
    found
}

fn part_of(root: &Path, part: &str) -> Option<PathBuf> {
    let path = root.join(part);
    if part.ends_with('/') && !path.exists() {
        std::fs::create_dir(&path).ok()?;
    }
    path.canonicalize().ok()
}
