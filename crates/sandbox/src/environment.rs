//! The variables that a command is given on top of Signoff's own.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::scratch::Scratch;

pub(crate) type Variables = Vec<(OsString, OsString)>;

/// Nobody is there to page, type or edit.
pub(crate) fn unattended() -> Variables {
    let variables = [
        ("TERM", "dumb"),
        ("PAGER", "cat"),
        ("GIT_PAGER", "cat"),
        ("GIT_EDITOR", "true"),
        ("GIT_TERMINAL_PROMPT", "0"),
        // The sandbox would refuse these lookups, and say so after every command.
        ("npm_config_update_notifier", "false"),
        ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
        ("PYTHONUNBUFFERED", "1"),
        // Python trusts bytecode whose source has the same size and second, which a quick edit leaves as they were.
        ("PYTHONDONTWRITEBYTECODE", "1"),
    ];
    variables.map(|(name, value)| (name.into(), value.into())).into()
}

/// Points what the common toolchains write at `temp`, for a workspace that cannot be written to.
pub(crate) fn output_elsewhere(temp: &Path, command: &str) -> Variables {
    let built = temp.join(Scratch::BUILT);
    let places = [
        ("CARGO_TARGET_DIR", built.join("cargo")),
        // Cargo fills this in, so an edited copy of the project never shares the real one's objects.
        ("CARGO_BUILD_BUILD_DIR", built.join("cargo-{workspace-path-hash}")),
        ("MYPY_CACHE_DIR", built.join("mypy")),
        ("RUFF_CACHE_DIR", built.join("ruff")),
        ("HYPOTHESIS_STORAGE_DIRECTORY", built.join("hypothesis")),
        ("ZIG_LOCAL_CACHE_DIR", built.join("zig")),
        ("COVERAGE_FILE", temp.join(".coverage")),
    ];
    let mut variables: Variables = places.map(|(name, path)| (name.into(), path.into())).into();
    let mut pytest = std::env::var_os("PYTEST_ADDOPTS").unwrap_or_default();
    pytest.push(" -p no:cacheprovider");
    variables.push(("PYTEST_ADDOPTS".into(), pytest));
    if command.contains("py_compile") || command.contains("compileall") {
        variables.push(bytecode_elsewhere(temp));
    }
    variables
}

/// This also hides the standard library's bytecode, which slows Python's start, so it is set only when needed.
pub(crate) fn bytecode_elsewhere(temp: &Path) -> (OsString, OsString) {
    ("PYTHONPYCACHEPREFIX".into(), temp.join(Scratch::BUILT).join("python").into())
}

/// Whether a source changed in the very second that the user's Python compiled it, into one of `folders`.
pub(crate) fn is_bytecode_doubtful(folders: &[PathBuf], session_began: SystemTime) -> bool {
    let is_recent = |folder: &&PathBuf| {
        let modified = folder.metadata().and_then(|metadata| metadata.modified());
        modified.is_ok_and(|modified| modified + Duration::from_secs(1) >= session_began)
    };
    let is_doubtful = |compiled: fs::DirEntry| {
        let module = compiled.file_name().to_str()?.split('.').next()?.to_owned();
        let source = compiled.path().parent()?.with_file_name(module + ".py").metadata().ok()?;
        let compiled = compiled.metadata().ok()?;
        Some(source.mtime() == compiled.mtime() && source.mtime_nsec() >= compiled.mtime_nsec())
    };
    let mut compiled = folders.iter().filter(is_recent).filter_map(|folder| fs::read_dir(folder).ok()).flatten();
    compiled.any(|entry| entry.ok().and_then(is_doubtful) == Some(true))
}

/// Java prints a line whenever it is given these, so there are none unless some are needed.
pub(crate) fn java(options: Vec<String>) -> Option<(OsString, OsString)> {
    const NAME: &str = "JAVA_TOOL_OPTIONS";
    // Of two settings of a property, the later wins.
    let all = std::env::var(NAME).into_iter().chain(options.iter().cloned());
    (!options.is_empty()).then(|| (NAME.into(), all.collect::<Vec<_>>().join(" ").into()))
}

/// Adds to the settings that git is already given through the environment.
pub(crate) fn git_setting(key: &str, value: impl Into<OsString>) -> Variables {
    let given: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    vec![
        ("GIT_CONFIG_COUNT".into(), (given + 1).to_string().into()),
        (format!("GIT_CONFIG_KEY_{given}").into(), key.into()),
        (format!("GIT_CONFIG_VALUE_{given}").into(), value.into()),
    ]
}
