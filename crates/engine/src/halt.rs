//! How a turn ends early.

use signoff_protocol::{ErrorCode, Event, Outcome, Refusal};
use signoff_provider::{Failure, Model};
use signoff_store::StoreError;

pub(crate) type Flow<T = ()> = Result<T, Halt>;

#[derive(Debug)]
pub(crate) struct Halt {
    pub outcome: Outcome,
    pub fault: Option<Fault>,
}

#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub code: ErrorCode,
    pub message: String,
    pub response_text: Option<String>,
}

impl Fault {
    pub fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), response_text: None }
    }

    /// Keeps the head and tail of what the model wrote.
    pub fn quoting(self, model: &Model, reply: &str) -> Self {
        Self { response_text: Some(model.excerpt(reply)), ..self }
    }

    pub fn into_event(self, recovered: bool) -> Event {
        Event::Error { code: self.code, message: self.message, recovered, response_text: self.response_text }
    }
}

impl Halt {
    pub fn failed(code: ErrorCode, message: impl ToString) -> Self {
        Fault::new(code, message).into()
    }

    pub fn code(&self) -> Option<ErrorCode> {
        self.fault.as_ref().map(|fault| fault.code)
    }

    /// A model or its server failed. That need not end the turn, if the work can go on without that model.
    pub fn is_the_models(&self) -> bool {
        let is_ours = matches!(self.code(), Some(ErrorCode::Storage | ErrorCode::Workspace | ErrorCode::Hook));
        self.outcome == Outcome::Failed && !is_ours
    }

    pub fn is_refused_input(&self) -> bool {
        self.code() == Some(ErrorCode::InputRefused)
    }

    pub fn message(&self) -> String {
        self.fault.as_ref().map_or_else(|| self.outcome.to_string(), |fault| fault.message.clone())
    }
}

impl From<Outcome> for Halt {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, fault: None }
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        let outcome = match fault.code {
            ErrorCode::MaxSteps | ErrorCode::MaxCost => Outcome::LimitReached,
            ErrorCode::InvalidPlan => Outcome::InvalidPlan,
            _ => Outcome::Failed,
        };
        Self { outcome, fault: Some(fault) }
    }
}

impl From<&Failure> for Fault {
    fn from(failure: &Failure) -> Self {
        Self { code: failure.code, message: failure.message.clone(), response_text: failure.response_text.clone() }
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Fault::from(&failure).into()
    }
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::failed(ErrorCode::Storage, error)
    }
}

impl From<signoff_workspace::Error> for Halt {
    fn from(error: signoff_workspace::Error) -> Self {
        Self::failed(ErrorCode::Workspace, error)
    }
}

impl From<Halt> for Refusal {
    fn from(halt: Halt) -> Self {
        Self::failed(halt.message())
    }
}
