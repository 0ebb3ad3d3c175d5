//! Exit codes, and the one line that explains a failure.

use std::process::ExitCode;

use signoff_protocol::{Outcome, Refusal, RefusalCode};

use crate::output::{self, RED};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    NeedsPerson = 3,
    ChecksFailed = 4,
    NotProven = 5,
    Interrupted = 130,
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Done => Self::Done,
            Outcome::Interrupted => Self::Interrupted,
            Outcome::InvalidPlan => Self::Usage,
            Outcome::Failed | Outcome::LimitReached => Self::Failed,
            Outcome::ChecksFailed => Self::ChecksFailed,
            Outcome::AwaitingApproval | Outcome::NeedsPerson => Self::NeedsPerson,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

#[derive(Debug)]
pub struct Failure {
    exit: Exit,
    /// Empty where there is nobody left to tell.
    message: String,
}

impl Failure {
    pub fn usage(message: impl ToString) -> Self {
        Self { exit: Exit::Usage, message: message.to_string() }
    }

    pub fn failed(message: impl ToString) -> Self {
        Self { exit: Exit::Failed, message: message.to_string() }
    }

    pub fn report(self) -> Exit {
        if !self.message.is_empty() {
            output::note(&format!("{} {}", output::paint(RED, "signoff:"), output::plain(&self.message)));
        }
        self.exit
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match refusal.code {
            RefusalCode::Invalid | RefusalCode::NoProvider | RefusalCode::NotFound => Self::usage(refusal),
            RefusalCode::StaleRequest | RefusalCode::Busy | RefusalCode::Failed => Self::failed(refusal),
        }
    }
}

impl From<signoff_config::Error> for Failure {
    fn from(error: signoff_config::Error) -> Self {
        Self::usage(error)
    }
}

/// Only writing to stdout is left to `?`. A reader that has had enough, such as `head`, is no fault.
impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::BrokenPipe => Self { exit: Exit::Done, message: String::new() },
            _ => Self::failed(format!("cannot write the output: {error}")),
        }
    }
}
