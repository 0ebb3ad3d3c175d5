//! Recognising from its output that the sandbox stopped a command, and naming the narrowest way through.
//!
//! A denial ends a plan's repair rounds, so it is given only on good evidence. A guess becomes a note.

mod git;
mod network;

use std::path::{Path, PathBuf};

pub(crate) use network::obstacles;
use signoff_protocol::Tier;

use crate::Finished;
use crate::finished::Hole;
use crate::hiding::{is_env_file, variables_in};
use crate::paths::is_under;
use crate::refusals::Refused;
use crate::view::View;

const REFUSED: &[&str] = &["permission denied", "operation not permitted", "eacces", "eperm"];
const READ_ONLY: &[&str] = &["read-only file system", "erofs"];
const BUSY: &[&str] = &["resource busy", "could not write config file", "could not set '"];
const NOT_THERE: &[&str] = &["no such file", "enoent"];
const FROZEN: &str = "The workspace is read-only here; only $TMPDIR can be written. Point the build's output there, or run it on a copy there.";
/// Shorter names, such as `PORT`, turn up in output by chance.
const MIN_VARIABLE_CHARS: usize = 6;

pub(crate) struct Evidence<'a> {
    pub command: &'a str,
    pub tier: Tier,
    pub view: &'a View,
    /// The ports that are open on the host's loopback.
    pub listening: &'a dyn Fn() -> Vec<u16>,
}

struct Cause {
    text: String,
    hole: Option<Hole>,
    is_certain: bool,
}

impl Cause {
    fn certain(text: impl Into<String>) -> Self {
        Self { text: text.into(), hole: None, is_certain: true }
    }

    fn likely(text: impl Into<String>) -> Self {
        Self { is_certain: false, ..Self::certain(text) }
    }
}

impl Evidence<'_> {
    pub fn explain(&self, finished: &mut Finished) {
        let (output, failed) = (&finished.output, !finished.succeeded());
        let by_proxy = self.proxy(output);
        let cause = (self.signing(output).filter(|_| failed))
            .or_else(|| self.local_push(output))
            .or_else(|| self.cache_file().filter(|_| failed && lines_with(output, REFUSED).next().is_some()))
            .or_else(|| self.hidden(output))
            .or_else(|| self.guarded(output))
            .or_else(|| self.write(output))
            .or_else(|| self.refused_connection(output))
            .or_else(|| self.port(output).or_else(|| self.network(output)).filter(|_| by_proxy.is_none()))
            .or_else(|| failed.then(|| self.guess(output)).flatten());
        for Cause { text, hole, is_certain } in by_proxy.into_iter().chain(cause) {
            finished.hole = hole.filter(|_| failed);
            if is_certain && failed && finished.denial.is_none() {
                finished.denial = Some(text);
            } else {
                finished.notes.push(text);
            }
        }
    }

    /// For a command that has failed with no word of a refusal.
    fn guess(&self, output: &str) -> Option<Cause> {
        (self.named_env_file(output))
            .or_else(|| self.missing_variable(output))
            .or_else(|| self.datagrams(output))
            .or_else(|| self.refused_write())
    }

    fn refused_write(&self) -> Option<Cause> {
        let name = self
            .view
            .refusals
            .find(|it| if let Refused::Write(path) = it { Some(self.view.name(path)) } else { None })?;
        Some(Cause::likely(format!("A write to {name} was refused. {FROZEN}")))
    }

    /// Programs have many words for a file that is not what it seems.
    fn named_env_file(&self, output: &str) -> Option<Cause> {
        let mut named = output
            .lines()
            .filter(|line| line.contains("env") || line.contains(".vars"))
            .flat_map(|line| self.paths_in(line));
        let path = named.find(|path| is_env_file(path) && self.view.hidden.contains(path))?;
        Some(Cause { is_certain: false, ..self.hidden_env_file(&path) })
    }

    fn hidden_env_file(&self, path: &Path) -> Cause {
        let name = self.view.name(path);
        let text = format!("{name} is hidden from commands. {}", env_file_remedy(&name));
        Cause { hole: Some(Hole::EnvFile(path.into())), ..Cause::certain(text) }
    }

    fn cache_file(&self) -> Option<Cause> {
        let path =
            self.view.refusals.find(|it| if let Refused::CacheFile(path) = it { Some(path.clone()) } else { None })?;
        Some(Cause::certain(format!(
            "{} belongs to a cache that other projects build with. Commands can add to it, but not change what it \
             holds. A file of it in the project can be replaced with a copy. Otherwise, run this one command with access: \"host\".",
            path.display()
        )))
    }

    fn hidden(&self, output: &str) -> Option<Cause> {
        let names = |line: &str, hidden: &Path| self.paths_in(line).any(|path| path.starts_with(hidden));
        let lines: Vec<_> = lines_with(output, REFUSED).chain(lines_with(output, NOT_THERE)).collect();
        let path = self.view.hidden.iter().find(|hidden| lines.iter().any(|line| names(line, hidden)))?;
        let name = self.view.name(path);
        Some(match is_env_file(path) {
            true => self.hidden_env_file(path),
            false => Cause::certain(format!(
                "{name} is hidden from commands. If this one command must use it, as for a login, run it with \
                 access: \"host\"."
            )),
        })
    }

    fn guarded(&self, output: &str) -> Option<Cause> {
        let lines = [READ_ONLY, BUSY, REFUSED].into_iter().flat_map(|signs| lines_with(output, signs));
        let path = lines.flat_map(|line| self.paths_in(line)).find(|path| is_under(path, &self.view.read_only))?;
        Some(Cause::certain(format!(
            "{} is protected, so it was not changed. A deny rule is final; \
             for a file that controls git or Signoff, run the command with access: \"host\".",
            self.view.name(&path)
        )))
    }

    fn write(&self, output: &str) -> Option<Cause> {
        // Where refusals look like any other lack of permission, it takes a path that could be written but for us.
        let is_ours = |path: &PathBuf| {
            let nearest = path.ancestors().find(|above| above.exists()).unwrap_or(path);
            !self.view.writes_last_in(path) && rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK).is_ok()
        };
        let signs = if self.tier == Tier::Isolated { READ_ONLY } else { REFUSED };
        let mut lines = lines_with(output, signs).peekable();
        lines.peek()?;
        let paths = lines.flat_map(|line| self.paths_in(line));
        // A shell that cannot run a file says the same, after its own name.
        let path = paths.filter(|path| path != crate::process::shell()).filter(is_ours).last();
        let outside = path.as_ref().filter(|path| !path.starts_with(&self.view.workspace));
        let is_scratch = |path: &Path, temp: &str| path.starts_with(temp) && !self.view.workspace.starts_with(temp);
        let text = match outside {
            Some(path) if ["/tmp", "/var/tmp"].iter().any(|temp| is_scratch(path, temp)) => {
                format!("{} cannot be written. Use $TMPDIR for temporary files.", path.display())
            }
            Some(path) if self.view.writes_last_in(&self.view.workspace) => format!(
                "{} is outside the workspace and cannot be written. Ask for its folder with request_directory \
                 (writable: true), or run the command with access: \"host\".",
                path.display()
            ),
            Some(path) => format!("{} cannot be written in a read-only mode; only $TMPDIR can.", path.display()),
            None if self.view.is_frozen() => FROZEN.into(),
            None if self.tier == Tier::Isolated => "Only the workspace and $TMPDIR can be written. Ask for another \
                folder with request_directory (writable: true)."
                .into(),
            None => return None,
        };
        Some(Cause { text, hole: None, is_certain: path.is_some() || self.tier == Tier::Isolated })
    }

    /// Loaders pass over a file that they cannot read, and the program then misses a variable.
    fn missing_variable(&self, output: &str) -> Option<Cause> {
        let is_missed = |name: &String| name.len() >= MIN_VARIABLE_CHARS && output.contains(name);
        let mut files = self.view.hidden.iter().filter(|path| is_env_file(path));
        let (path, variable) = files.find_map(|path| Some((path, variables_in(path).into_iter().find(is_missed)?)))?;
        let name = self.view.name(path);
        let text = format!("{variable} is set in {name}, which is hidden from commands. {}", env_file_remedy(&name));
        Some(Cause { text, hole: Some(Hole::EnvFile(path.clone())), is_certain: false })
    }

    /// The words of an error message that could be paths, made absolute.
    fn paths_in<'a>(&'a self, line: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
        let words = line.split(|c: char| c.is_whitespace() || "'\"`‘’():,".contains(c));
        let words = words.filter(|word| word.contains('/') || word.trim_end_matches('.').contains('.'));
        words.map(|word| path_clean::clean(self.view.workspace.join(word)))
    }
}

fn env_file_remedy(name: &str) -> String {
    format!("The user can add \"{name}\" to sandbox_env_files; its values are then redacted from output.")
}

fn lines_with<'a>(output: &'a str, signs: &'a [&str]) -> impl Iterator<Item = &'a str> {
    output.lines().filter(|line| {
        let line = line.to_lowercase();
        signs.iter().any(|sign| line.contains(sign))
    })
}
