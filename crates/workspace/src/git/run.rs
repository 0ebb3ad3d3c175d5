//! Starting git so that a repository's settings cannot make it run anything.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use signoff_protocol::first_line;

use super::pipes::{EmptyWriter, PATIENCE};
use super::{Repository, fields, small_file};
use crate::{Error, Result};

/// Ample for a query on a cold disk.
const DEFAULT_DEADLINE: Duration = Duration::from_secs(20);
/// Half a million paths.
const MAX_OUTPUT_BYTES: usize = 32_000_000;
const MAX_REASON_CHARS: usize = 300;

/// The inherited variables that only say where the user's own git and its settings are.
const KEPT_VARIABLES: [&str; 4] = ["GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];
const SAFE_SETTINGS: [&str; 7] = [
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "submodule.recurse=false",
    "gc.auto=0",
    "maintenance.auto=false",
    // Where LFS is not installed, an alias could take its name.
    "alias.lfs=",
    "filter.lfs.required=false",
];
/// The filter as `git lfs install` defines it, whatever a repository has made of it.
const LFS_FILTER: [&str; 3] =
    ["clean=git-lfs clean -- %f", "smudge=git-lfs smudge -- %f", "process=git-lfs filter-process"];
/// Settings without these words cannot define a program for git, or for the user's own LFS filter, to run.
const SUSPECT_WORDS: [&str; 4] = ["filter", "include", "lfs", "[hook"];

pub(super) struct Git<'a> {
    repository: &'a Repository,
    deadline: Instant,
    settings: Vec<String>,
    index: Option<&'a Path>,
}

impl<'a> Git<'a> {
    pub fn new(repository: &'a Repository) -> Self {
        Self { repository, deadline: Instant::now() + DEFAULT_DEADLINE, settings: Vec::new(), index: None }
    }

    pub fn within(self, time: Duration) -> Self {
        Self { deadline: Instant::now() + time, ..self }
    }

    /// Reads this file in place of the repository's index.
    pub fn with_index(self, index: &'a Path) -> Self {
        Self { index: Some(index), ..self }
    }

    /// For commands that look at content or change references. Filters and configured hooks can only be turned off
    /// by name, so this costs a process where the repository's settings may define any.
    pub fn without_filters(mut self) -> Result<Self> {
        let Repository { git_dir, common_dir, .. } = self.repository;
        let is_suspect = |file: &std::path::PathBuf| match small_file(file) {
            Some(text) => SUSPECT_WORDS.iter().any(|word| text.to_lowercase().contains(word)),
            None => file.exists(),
        };
        if ![common_dir.join("config"), git_dir.join("config.worktree")].iter().any(is_suspect) {
            return Ok(self);
        }
        let keys = self.output(&["config", "--list", "--name-only", "-z"])?;
        // Without its filter, every file in LFS would look changed. Its extensions are programs too.
        let is_lfs_plain = !fields(&keys).any(|key| key.to_ascii_lowercase().starts_with(b"lfs.extension."));
        for key in fields(&keys) {
            let off: &[&str] = match key {
                b"filter.lfs.clean" | b"filter.lfs.smudge" | b"filter.lfs.process" | b"filter.lfs.required"
                    if is_lfs_plain && has_lfs() =>
                {
                    &LFS_FILTER
                }
                _ if key.starts_with(b"filter.") => &["clean=", "smudge=", "process=", "required=false"],
                _ if key.starts_with(b"hook.") => &["enabled=false"],
                _ => continue,
            };
            let section =
                str::from_utf8(key).ok().filter(|key| !key.contains('=')).and_then(|key| key.rsplit_once('.'));
            let (section, _) =
                section.ok_or_else(|| failure("config", "a filter has a name that cannot be turned off"))?;
            self.settings.extend(off.iter().map(|setting| format!("{section}.{setting}")));
        }
        Ok(self)
    }

    pub fn start(&self, arguments: &[&str]) -> Result<Running> {
        self.start_reading(Stdio::null(), arguments)
    }

    pub fn start_reading(&self, input: Stdio, arguments: &[&str]) -> Result<Running> {
        let mut command = Command::new("git");
        for (name, _) in std::env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"GIT_") && !KEPT_VARIABLES.iter().any(|kept| name == *kept) {
                command.env_remove(name);
            }
        }
        // A partial clone would fetch what it lacks, through a program of its choice.
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none"), ("GIT_TERMINAL_PROMPT", "0")]);
        // So would LFS.
        command.env("GIT_LFS_SKIP_SMUDGE", "1");
        command.envs(self.index.map(|index| ("GIT_INDEX_FILE", index)));
        command.args(["--no-pager", "--no-optional-locks", "--literal-pathspecs"]);
        command.arg("-C").arg(&self.repository.folder).arg("--work-tree").arg(&self.repository.top);
        for setting in SAFE_SETTINGS.into_iter().chain(self.settings.iter().map(String::as_str)) {
            command.args(["-c", setting]);
        }
        command.args(arguments).stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
        let name = arguments.first().copied().unwrap_or_default().to_owned();
        let child = command.spawn().map_err(|error| failure(&name, format!("git could not be started: {error}")))?;
        Ok(Running { child, name, deadline: self.deadline, repository: self.repository.clone() })
    }

    pub fn output(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.start(arguments)?.finish()
    }

    pub fn answer_to(&self, command: &[&str], requests: &[u8]) -> Result<Vec<u8>> {
        let input = tempfile::tempfile().and_then(|mut input| {
            input.write_all(requests)?;
            input.rewind().map(|()| input)
        });
        let input = input.map_err(|error| failure(command[0], error))?;
        self.start_reading(input.into(), command)?.finish()
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(arguments)?).trim_end().to_owned())
    }
}

fn has_lfs() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.is_absolute() && folder.join("git-lfs").is_file())
}

pub(super) struct Running {
    child: Child,
    name: String,
    deadline: Instant,
    repository: Repository,
}

impl Running {
    pub fn finish(mut self) -> Result<Vec<u8>> {
        let [output, errors] = self.drain().map_err(|error| failure(&self.name, error))?;
        if self.child.wait().map_err(|error| failure(&self.name, error))?.success() {
            return Ok(output);
        }
        let errors = String::from_utf8_lossy(&errors);
        let reason = errors.lines().find_map(|line| line.strip_prefix("fatal: ")).unwrap_or(&errors);
        Err(failure(&self.name, first_line(reason, MAX_REASON_CHARS)))
    }

    /// Reads standard output and standard error until both end.
    fn drain(&mut self) -> io::Result<[Vec<u8>; 2]> {
        let pipes = [self.child.stdout.take().map(Into::into), self.child.stderr.take().map(Into::into)];
        let mut pipes = pipes.map(|pipe: Option<std::os::fd::OwnedFd>| pipe.map(io::PipeReader::from));
        let (mut outputs, mut buffer) = ([Vec::new(), Vec::new()], [0; 16_384]);
        let mut empty_writer = None;
        while pipes.iter().any(Option::is_some) {
            let left = self.deadline.saturating_duration_since(Instant::now());
            let wait = if empty_writer.is_some() { left } else { left.min(PATIENCE) };
            let timeout = Timespec::try_from(wait).unwrap_or_default();
            let mut polled: Vec<_> = pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
            if rustix::io::retry_on_intr(|| poll(&mut polled, Some(&timeout)))? == 0 {
                if wait == left {
                    return Err(io::Error::other("it took too long"));
                }
                empty_writer = Some(EmptyWriter::start(self.repository.clone()));
            }
            let ready: Vec<bool> = polled.iter().map(|pipe| !pipe.revents().is_empty()).collect();
            let open = pipes.iter_mut().zip(&mut outputs).filter(|(pipe, _)| pipe.is_some());
            for ((pipe, output), _) in open.zip(ready).filter(|(_, ready)| *ready) {
                match pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer))? {
                    0 => *pipe = None,
                    _ if output.len() > MAX_OUTPUT_BYTES => return Err(io::Error::other("it printed too much")),
                    length => output.extend(&buffer[..length]),
                }
            }
        }
        Ok(outputs)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Neither does anything once git has been waited for.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub(super) fn failure(command: &str, reason: impl ToString) -> Error {
    Error::Git { command: command.to_owned(), reason: reason.to_string() }
}
