//! The steps that a history is made of, and how they read in a failure's report.

use std::fmt;

use super::tree::{Node, Writes, is_within};

/// Stands in a script for the command that waits for the test.
pub const WAIT: &str = "WAIT";

pub enum Step {
    Turn(Turn),
    Save(Save),
    Undo,
    /// Passes over a turn that is blocked, and undoes the one before.
    Skip,
    Redo,
    /// To just before a session's turn, counted from 1.
    Rewind {
        session: usize,
        turn: usize,
    },
}

/// One `signoff run`, or two if it is killed on the way.
pub struct Turn {
    /// Counted over the whole history.
    pub number: usize,
    pub session: usize,
    /// Without one, the turn goes on under its session's plan, or in `accept-edits` if there is none.
    pub plan: Option<Plan>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub targets: Vec<(String, Change)>,
    /// The plan's check, if it has one, is that this path exists.
    pub needs: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Create,
    Modify,
    Delete,
}

pub struct Call {
    pub tool: Tool,
    /// What it does to the workspace, before anything is put back.
    pub writes: Writes,
    pub pause: Option<Pause>,
}

pub enum Tool {
    Edit { path: String, old: String, new: String },
    Write { path: String, text: String },
    Shell(String),
}

/// The run stands still, and something else happens.
pub struct Pause {
    pub moment: Moment,
    /// Signoff is killed first, and the session is resumed afterwards.
    pub kills: bool,
    pub save: Option<Save>,
    pub other_run: Option<Box<Turn>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    BeforeTheCall,
    AsTheCommandStarts,
    AsTheCommandEnds,
}

/// The user writes or deletes a file.
pub struct Save {
    pub path: String,
    pub node: Option<Node>,
    /// As most editors do: a new file takes the old one's place.
    pub by_renaming: bool,
}

impl Step {
    /// What happens in it, for counting.
    pub fn kinds(&self) -> Vec<&'static str> {
        let of_pause = |pause: &Pause| {
            let in_command = pause.moment != Moment::BeforeTheCall;
            let save = if in_command { "saves during a command" } else { "saves between calls" };
            let kill = if in_command { "kills during a command" } else { "kills between calls" };
            [
                pause.kills.then_some(kill),
                pause.save.as_ref().map(|_| save),
                pause.other_run.as_ref().map(|_| "second runs"),
            ]
        };
        match self {
            Self::Turn(turn) => {
                let pauses = turn.calls.iter().filter_map(|call| call.pause.as_ref());
                pauses.flat_map(of_pause).flatten().chain(["turns"]).collect()
            }
            Self::Save(_) => vec!["saves between turns"],
            Self::Undo => vec!["undos"],
            Self::Skip => vec!["skips"],
            Self::Redo => vec!["redos"],
            Self::Rewind { .. } => vec!["rewinds"],
        }
    }
}

impl Change {
    pub fn between(before: Option<&Node>, after: Option<&Node>) -> Self {
        match (before, after) {
            (None, _) => Self::Create,
            (_, None) => Self::Delete,
            _ => Self::Modify,
        }
    }
}

impl Plan {
    pub fn covers(&self, path: &str, change: Change) -> bool {
        self.targets.iter().any(|(target, action)| {
            let brings_back = change == Change::Create && target == path;
            is_within(path, target) && (*action == change || *action == Change::Create || brings_back)
        })
    }

    pub fn check(&self) -> Option<String> {
        self.needs.as_ref().map(|path| format!("test -f {path}"))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Turn(turn) => write!(f, "{turn}"),
            Self::Save(save) => write!(f, "{save}"),
            Self::Undo => write!(f, "signoff undo --yes"),
            Self::Skip => write!(f, "signoff undo --skip --yes"),
            Self::Redo => write!(f, "signoff redo --yes"),
            Self::Rewind { session, turn } => write!(f, "signoff sessions rewind <session {session}> {turn} --files"),
        }
    }
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "task {} in session {}", self.number, self.session)?;
        if let Some(plan) = &self.plan {
            let targets: Vec<_> = plan.targets.iter().map(|(path, action)| format!("{action:?} {path}")).collect();
            write!(f, "\n    plan: {}; check: {}", targets.join(", "), plan.check().as_deref().unwrap_or("none"))?;
        }
        for call in &self.calls {
            match &call.tool {
                Tool::Edit { path, old, new } => write!(f, "\n    edit_file {path}: {old} to {new}")?,
                Tool::Write { path, .. } => write!(f, "\n    write_file {path}")?,
                Tool::Shell(script) => write!(f, "\n    $ {script}")?,
            }
            let Some(Pause { moment, kills, save, other_run }) = &call.pause else { continue };
            let events = [
                kills.then(|| "Signoff is killed".to_owned()),
                save.as_ref().map(Save::to_string),
                other_run.as_ref().map(|turn| format!("another run: {turn}").replace('\n', "\n        ")),
                kills.then(|| "the session is resumed".to_owned()),
            ];
            events.iter().flatten().try_for_each(|event| write!(f, "\n        {moment:?}: {event}"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let way = if self.by_renaming { "by renaming" } else { "in place" };
        match &self.node {
            Some(node) => write!(f, "the user saves {} {way}: {node:?}", self.path),
            None => write!(f, "the user deletes {}", self.path),
        }
    }
}
