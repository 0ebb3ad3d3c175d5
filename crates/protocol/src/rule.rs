//! A permission rule as it was written, and where it came from.

use std::fmt;
use std::path::PathBuf;

use crate::Decision;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WrittenRule {
    pub decision: Decision,
    pub text: String,
    /// Where a `/path` in the rule starts.
    pub anchor: PathBuf,
    pub origin: RuleOrigin,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RuleOrigin {
    /// One of Signoff's own settings files.
    File {
        path: PathBuf,
        line: Option<usize>,
    },
    /// It serves other agents too, so a rule in it that Signoff cannot read is no error, unless it denies.
    ClaudeFile {
        path: PathBuf,
        line: Option<usize>,
    },
    /// Such as `--allow`.
    Flag(String),
    /// The setting of that name.
    AutoAllow,
    /// The user allowed it for good.
    Answer,
    /// The user allowed it for this session.
    Session,
    Skill,
}

impl fmt::Display for RuleOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, line } | Self::ClaudeFile { path, line } => match line {
                Some(line) => write!(f, "{}:{line}", path.display()),
                None => write!(f, "{}", path.display()),
            },
            Self::Flag(flag) => f.write_str(flag),
            Self::AutoAllow => f.write_str("auto_allow"),
            Self::Answer => f.write_str("your answer"),
            Self::Session => f.write_str("this session"),
            Self::Skill => f.write_str("the skill in use"),
        }
    }
}
