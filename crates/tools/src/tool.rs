//! What every tool is: its terms, and its result.

use async_trait::async_trait;
use signoff_protocol::{Confinement, Effect, FileDiff, Image};
use signoff_sandbox::{Finished, Hole};

use crate::{Context, ToolError};

/// A call whose arguments have been parsed.
#[async_trait]
pub trait Tool: Send + Sync {
    /// The call in one line, for people.
    fn summary(&self, context: &Context) -> String;

    /// What running the call would do. Looks at no file's content, since the gate has not spoken yet.
    async fn effect(&self, context: &Context) -> Result<Effect, ToolError>;

    /// The change that a write would make, for the person who is asked about it.
    fn preview(&self, _context: &Context) -> Result<Option<FileDiff>, ToolError> {
        Ok(None)
    }

    async fn run(&self, context: &Context, permit: Permit<'_>) -> Result<Output, ToolError>;
}

/// The terms on which the gate let a call through.
pub struct Permit<'a> {
    pub confinement: Confinement,
    /// Whether the gate allows a further effect that the call runs into, such as a redirect, without asking.
    pub allows: &'a (dyn Fn(&Effect) -> bool + Sync),
    pub show_output: &'a mut (dyn FnMut(&str) + Send),
    /// How much text the model's window has room for.
    pub max_bytes: usize,
    pub takes_images: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Output {
    pub text: String,
    pub is_error: bool,
    pub images: Vec<Image>,
    pub diff: Option<FileDiff>,
    /// For the user.
    pub warnings: Vec<String>,
    /// What the user could open to let a command through.
    pub hole: Option<Hole>,
}

impl From<Finished> for Output {
    fn from(finished: Finished) -> Self {
        let (text, is_error) = (finished.render(), !finished.succeeded());
        Self { is_error, warnings: finished.put_back, hole: finished.hole, ..Self::text(text) }
    }
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn error(error: impl ToString) -> Self {
        Self { text: error.to_string(), is_error: true, ..Self::default() }
    }
}
