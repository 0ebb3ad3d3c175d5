//! The toolchains' caches: the only places outside the workspace that a build needs to write to.
//!
//! A toolchain's programs and settings are never among them.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use globset::{Glob, GlobSet};

use crate::gradle;
use crate::paths::real_name;

/// Files that any cache rewrites as it works.
const BOOKKEEPING: [&str; 5] = ["*.lock", "*.lck", "*.log", "lock", "CACHEDIR.TAG"];

struct Cache {
    /// Moves it.
    variable: Option<&'static str>,
    /// Under the home folder, when the variable is not set. The first that exists.
    usual: &'static [&'static str],
    /// The parts that are written to, where that is not all of it. Those with a final slash are made if missing.
    parts: &'static [&'static str],
    /// A workspace with one of these files uses it. It is then made if it is missing, and overlaid in read-only modes.
    marks: &'static [&'static str],
    /// The indexes, logs and working folders that its tool rewrites. Whatever else is in it must stay as it is.
    bookkeeping: &'static [&'static str],
    /// A build works with an empty one and no network.
    disposable: bool,
}

const fn downloads(variable: &'static str, usual: &'static [&'static str]) -> Cache {
    Cache { variable: Some(variable), ..fixed(usual) }
}

const fn disposable(variable: &'static str, usual: &'static [&'static str]) -> Cache {
    Cache { disposable: true, ..downloads(variable, usual) }
}

/// No variable moves it without making other tools warn.
const fn fixed(usual: &'static [&'static str]) -> Cache {
    Cache { variable: None, usual, parts: &[""], marks: &[], bookkeeping: &[], disposable: false }
}

impl Cache {
    const fn in_parts(self, parts: &'static [&'static str]) -> Self {
        Self { parts, ..self }
    }

    const fn used_with(self, marks: &'static [&'static str]) -> Self {
        Self { marks, ..self }
    }

    const fn rewriting(self, bookkeeping: &'static [&'static str]) -> Self {
        Self { bookkeeping, ..self }
    }
}

const CACHES: &[Cache] = &[
    downloads("CARGO_HOME", &[".cargo"])
        .in_parts(&["registry/", "git/", ".package-cache", ".package-cache-mutate"])
        .used_with(&["Cargo.toml"])
        .rewriting(&["registry/index/**", "git/db/**", ".package-cache*"]),
    disposable("CARGO_TARGET_DIR", &[]).used_with(&["Cargo.toml"]).rewriting(&["*"]),
    disposable("npm_config_cache", &[".npm"]).rewriting(&["index-v*/**", "_cacache/tmp/**", "_update-notifier*"]),
    fixed(&[".cache/node-gyp", "Library/Caches/node-gyp"]).used_with(&["package.json"]),
    downloads("COREPACK_HOME", &[".cache/node/corepack"]).rewriting(&["lastKnownGood.json"]),
    fixed(&[".local/share/pnpm/store", "Library/pnpm/store"]).used_with(&["pnpm-lock.yaml"]).rewriting(&[
        "*-index.json",
        "v*/index/**",
        "index.db*",
        "v*/projects/**",
    ]),
    fixed(&[".cache/pnpm", "Library/Caches/pnpm"]).used_with(&["pnpm-lock.yaml"]).rewriting(&["metadata*/**"]),
    downloads("YARN_CACHE_FOLDER", &[".cache/yarn", "Library/Caches/Yarn"]).rewriting(&[".tmp/**"]),
    downloads("YARN_GLOBAL_FOLDER", &[".yarn/berry"]).rewriting(&["metadata/**", "telemetry.json"]),
    downloads("BUN_INSTALL_CACHE_DIR", &[".bun/install/cache"]).rewriting(&["*.npm"]),
    downloads("DENO_DIR", &[".cache/deno", "Library/Caches/deno"]).used_with(&["deno.json"]).rewriting(&[
        "*_cache_v*",
        "gen/file/**",
        "registry.json",
        "latest.txt",
    ]),
    disposable("PIP_CACHE_DIR", &[".cache/pip", "Library/Caches/pip"]).rewriting(&["selfcheck/**"]),
    disposable("UV_CACHE_DIR", &[".cache/uv"]).used_with(&["uv.lock"]).rewriting(&[
        "{simple,interpreter,flat-index}-v*/**",
        "git-v*/{db,locks}/**",
        "sdists-v*/{editable,path}/**",
        "*.{http,rev,msgpack}",
        ".git*",
    ]),
    downloads("POETRY_CACHE_DIR", &[".cache/pypoetry", "Library/Caches/pypoetry"])
        .rewriting(&["repositories/**", "virtualenvs/**"]),
    downloads("PRE_COMMIT_HOME", &[".cache/pre-commit"]).rewriting(&["db.db*"]),
    disposable("GOCACHE", &[".cache/go-build", "Library/Caches/go-build"])
        .used_with(&["go.mod"])
        .rewriting(&["trim.txt", "testexpire.txt"]),
    downloads("GOPATH", &["go"]).in_parts(&["pkg/"]).used_with(&["go.mod"]).rewriting(&[
        "@v/list",
        "sumdb/**",
        "cache/vcs/**",
    ]),
    downloads(gradle::HOME, &[".gradle"])
        .in_parts(&["caches/", "daemon/", "native/", "notifications/", "workers/", "wrapper/", ".tmp/"])
        .used_with(&["gradlew", "build.gradle", "build.gradle.kts"])
        .rewriting(&["*.{bin,receipt,txt}", "{gc,cache,file-access}.properties", "{daemon,workers,.tmp}/**"]),
    downloads("MAVEN_USER_HOME", &[".m2"]).in_parts(&["repository/", "wrapper/"]).used_with(&["pom.xml"]).rewriting(&[
        "_remote.repositories",
        "maven-metadata*",
        "resolver-status.properties",
        "*.lastUpdated",
        "*-SNAPSHOT/**",
    ]),
    downloads("NUGET_PACKAGES", &[".nuget/packages"]),
    disposable("CCACHE_DIR", &[".cache/ccache", ".ccache", "Library/Caches/ccache"]).rewriting(&[
        "stats",
        "*M",
        "ccache/tmp/**",
    ]),
    disposable("ZIG_GLOBAL_CACHE_DIR", &[".cache/zig"]).used_with(&["build.zig"]).rewriting(&["h/*.txt", "z/*"]),
];

/// How a command's writes to the caches are dealt with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writes {
    Last,
    Dropped,
    Fail,
}

/// What finding the caches depends on.
pub(crate) struct Places<'a> {
    pub home: &'a Path,
    pub workspace: &'a Path,
    /// The temp folder as the command sees it, and as Signoff does.
    pub temp: &'a Path,
    pub real_temp: &'a Path,
    pub session_began: SystemTime,
}

#[derive(Default)]
pub(crate) struct Caches {
    /// To be made writable, or overlaid.
    pub shared: Vec<SharedCache>,
    /// For those that are missing or cannot be written: a stand-in in the temp folder.
    pub variables: Vec<(OsString, OsString)>,
}

#[derive(Clone)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only seccomp can keep a cache's files"))]
pub(crate) struct SharedCache {
    pub path: PathBuf,
    /// What was made before this is to stay as it is.
    pub kept_before: SystemTime,
    bookkeeping: &'static [&'static str],
    /// Most commands never touch an old file of a cache.
    compiled: Arc<OnceLock<GlobSet>>,
}

impl SharedCache {
    #[cfg(target_os = "linux")]
    pub fn is_bookkeeping(&self, path: &Path) -> bool {
        let compile = || {
            let patterns = BOOKKEEPING.iter().chain(self.bookkeeping);
            GlobSet::new(patterns.filter_map(|it| Glob::new(&format!("**/{it}")).ok())).unwrap_or_default()
        };
        let within = self.path.parent().and_then(|parent| path.strip_prefix(parent).ok());
        within.is_some_and(|within| self.compiled.get_or_init(compile).is_match(within))
    }
}

pub(crate) fn find(places: &Places<'_>, writes: Writes) -> Caches {
    let (mut found, Places { home, workspace, .. }) = (Caches::default(), places);
    for cache in CACHES {
        let chosen = cache.variable.and_then(std::env::var_os).filter(|value| !value.is_empty());
        let candidates = match &chosen {
            Some(path) => vec![workspace.join(path)],
            None => cache.usual.iter().map(|usual| home.join(usual)).collect(),
        };
        let is_used = || cache.marks.iter().any(|mark| workspace.join(mark).exists());
        let make = || {
            // The last place is the one for macOS.
            let path = if cfg!(target_os = "macos") { candidates.last() } else { candidates.first() };
            let path = path.filter(|path| writes == Writes::Last && !path.starts_with(workspace) && is_used())?;
            fs::create_dir_all(path).and_then(|()| path.canonicalize()).ok()
        };
        let root = candidates.iter().find_map(|path| real_name(path)).or_else(make);
        if candidates.is_empty() || root.as_ref().unwrap_or(&candidates[0]).starts_with(workspace) {
            continue;
        }
        let paths = match (&root, writes) {
            (Some(root), Writes::Last) => cache.parts.iter().filter_map(|part| part_of(root, part)).collect(),
            (Some(root), Writes::Dropped) if is_used() => vec![root.clone()],
            _ => Vec::new(),
        };
        // A variable may name a folder that holds far more than a cache.
        let paths: Vec<_> =
            paths.into_iter().filter(|path| !home.starts_with(path) && !workspace.starts_with(path)).collect();
        if let Some(variable) = cache.variable.filter(|_| paths.is_empty()) {
            let stand_in = Path::new(".signoff-cache").join(variable);
            let gradle_home = root.as_ref().filter(|_| variable == gradle::HOME && is_used());
            found.variables.extend(gradle_home.map(|real| gradle::stand_in(real, places.real_temp, &stand_in)));
            if root.is_none() || cache.disposable || gradle_home.is_some() {
                found.variables.push((variable.into(), places.temp.join(stand_in).into()));
            }
        }
        found.variables.extend(root.iter().filter(|_| is_used()).flat_map(|root| pnpm_store(root, workspace)));
        let (kept_before, bookkeeping) = (places.session_began, cache.bookkeeping);
        let shared = |path| SharedCache { path, kept_before, bookkeeping, compiled: Arc::default() };
        found.shared.extend(paths.into_iter().map(shared));
    }
    found
}

/// It has a few lines for every package, and the largest projects have tens of thousands.
const MAX_PNPM_RECORD_BYTES: u64 = 16_000_000;

/// pnpm chooses its store by whether it can write beside it, where its programs are. So it is told, unless the project
/// was installed from another.
fn pnpm_store(cache: &Path, workspace: &Path) -> Vec<(OsString, OsString)> {
    let uses_another = || {
        let record = workspace.join("node_modules/.modules.yaml");
        let installed = signoff_workspace::file_up_to(&record, MAX_PNPM_RECORD_BYTES);
        installed.is_some_and(|it| !it.contains(&*cache.to_string_lossy()))
    };
    if !cache.ends_with("pnpm/store") || uses_another() {
        return Vec::new();
    }
    ["npm_config_store_dir", "pnpm_config_store_dir"].map(|name| (name.into(), cache.into())).into()
}

fn part_of(root: &Path, part: &str) -> Option<PathBuf> {
    let path = root.join(part);
    if part.ends_with('/') && !path.exists() {
        fs::create_dir(&path).ok()?;
    }
    path.canonicalize().ok()
}
