//! What a shell command would run and touch, as far as its text tells.

mod expansion;
pub(crate) mod files;
pub(crate) mod git;
mod limits;
mod pipelines;
pub(crate) mod readers;
mod status;
mod walk;
mod word;
mod wrappers;

use crate::lists::is_among;
use std::path::{Path, PathBuf};

pub use limits::{MAX_COMMAND_BYTES, MAX_NESTING};
pub use pipelines::{Pipeline, Stage, pipelines};
pub use status::{CannotFail, cannot_fail};
pub(crate) use word::Word;

/// The commands that bash carries out itself.
const BUILTINS: &str = ". : [ alias bg bind break builtin caller cd command compgen complete continue declare dirs \
    disown echo enable eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile \
    popd printf pushd pwd read readarray readonly return set shift shopt source suspend test times trap true type \
    typeset ulimit umask unalias unset wait";

/// Variables that change how a program reports, and never what it runs.
const HARMLESS_VARIABLES: &str = "CARGO_TERM_COLOR CI CLICOLOR COLUMNS DEBUG FORCE_COLOR LANG LC_ALL LC_COLLATE \
    LC_CTYPE NODE_ENV NO_COLOR PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED RUST_BACKTRACE RUST_LOG TERM TZ";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ShellError {
    #[error("{0}")]
    Syntax(String),
    #[error("it is too long to analyse; put it in a script file")]
    TooLong,
    #[error("it nests more than {MAX_NESTING} levels deep; put it in a script file")]
    TooDeep,
}

/// Every command that a script holds, however deep in substitutions, loops and `sh -c`.
#[derive(Debug, Default)]
pub(crate) struct Script {
    pub(crate) parts: Vec<Part>,
    pub(crate) redirects: Vec<Redirect>,
    pub(crate) sight: Sight,
    functions: Vec<String>,
}

/// How much of a script its text reveals.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sight {
    #[default]
    Clear,
    /// A value could smuggle in a command, as in arithmetic on a variable.
    Hazy,
    /// It runs a command that is computed.
    Blind,
}

/// One simple command.
#[derive(Debug, Clone, Default)]
pub(crate) struct Part {
    /// `NAME=value`, for each variable that could change what runs.
    pub assignments: Vec<Word>,
    /// The program and its arguments, without wrappers such as `timeout`. Empty for a bare assignment.
    pub words: Vec<Word>,
    /// The same command with its wrappers, outermost first.
    pub wrapped: Vec<Vec<Word>>,
    /// Where it may run, the likeliest first. Relative to the workspace, unless absolute or under `~`.
    pub folders: Vec<PathBuf>,
    /// Another part stands for this one, so it needs no permission of its own. Deny rules still see it.
    pub implied: bool,
}

#[derive(Debug)]
pub(crate) struct Redirect {
    pub target: Word,
    pub writes: bool,
    pub folders: Vec<PathBuf>,
}

/// The programs that `command` needs, without builtins, its own functions and computed names.
pub fn programs(command: &str) -> Result<Vec<String>, ShellError> {
    analyse(command).map(|script| script.programs())
}

/// One run of git in a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitCall {
    /// Relative to the workspace, unless absolute.
    pub folder: PathBuf,
    /// From the subcommand on. One that is computed is `*`.
    pub words: Vec<String>,
}

/// The runs of git that `command` shows, but for those that only read.
pub fn git_calls(command: &str) -> Vec<GitCall> {
    let script = command.contains("git").then(|| analyse(command).ok()).flatten().unwrap_or_default();
    let parts = script.parts.iter().filter(|part| part.program() == "git" && !git::is_reader(part.arguments()));
    let call = |part: &Part| {
        let (arguments, words) = (part.arguments(), git::subcommand(part.arguments()));
        let changes = arguments[..arguments.len() - words.len()].windows(2).filter(|pair| pair[0].text == "-C");
        let start = part.folders.first().cloned().unwrap_or_default();
        let text = |word: &Word| if word.is_literal() { word.text.clone() } else { "*".to_owned() };
        GitCall {
            folder: changes.fold(start, |folder, pair| join(&folder, &pair[1].text)),
            words: words.iter().map(text).collect(),
        }
    };
    parts.map(call).collect()
}

pub(crate) fn analyse(command: &str) -> Result<Script, ShellError> {
    limits::on_a_deep_stack(|| walk::Walker::run(command))
}

/// What can be read of a command that does not parse: bash runs the lines before the fault.
pub(crate) fn salvage(command: &str) -> Script {
    let script = limits::on_a_deep_stack(|| Ok(walk::Walker::salvage(command)));
    Script { sight: Sight::Blind, ..script.unwrap_or_default() }
}

impl Script {
    fn programs(&self) -> Vec<String> {
        let mut programs = Vec::new();
        for part in &self.parts {
            let Some(Word { text, .. }) = part.words.first().filter(|word| word.is_literal()) else { continue };
            let program = match part.folders.first() {
                Some(folder) if text.contains('/') && !folder.as_os_str().is_empty() => {
                    path_clean::clean(join(folder, text)).to_string_lossy().into_owned()
                }
                _ => text.clone(),
            };
            if !is_among(text, BUILTINS) && !self.functions.contains(text) && !programs.contains(&program) {
                programs.push(program);
            }
        }
        programs
    }
}

impl Part {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", Word::file_name)
    }

    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    /// What it would lose for good, if it is a git command that destroys work.
    pub fn destroys(&self) -> Option<&'static str> {
        (self.program() == "git").then(|| git::destroys(self.arguments())).flatten()
    }

    /// 1 if it moves changes from the tree to git's stash, and -1 if it brings them back.
    pub fn stashes(&self) -> i32 {
        if self.program() == "git" { git::stashes(self.arguments()) } else { 0 }
    }

    fn assign(&mut self, assignment: Word) {
        if !is_harmless_assignment(&assignment.text) {
            self.assignments.push(assignment);
        }
    }
}

pub(crate) fn is_harmless_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| is_among(name.trim_end_matches('+'), HARMLESS_VARIABLES))
}

/// `path` as seen from `folder`. The home folder is spelt `~` in the result.
pub(crate) fn join(folder: &Path, path: &str) -> PathBuf {
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    let rest = rest.trim_start_matches('/');
    match first {
        "~" | "$HOME" | "${HOME}" => Path::new("~").join(rest),
        "$PWD" | "${PWD}" | "$(pwd)" => folder.join(rest),
        _ => folder.join(path),
    }
}
