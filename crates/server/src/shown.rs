//! The previews of undo and redo that one socket was last sent.
//!
//! A command without a token is given that preview's, so that the simplest client too undoes only what it showed.

use signoff_protocol::{Command, Query, Reply};

#[derive(Clone, Default)]
pub struct Shown {
    undo: Option<UndoShown>,
    redo_token: Option<String>,
}

#[derive(Clone)]
struct UndoShown {
    receipt: Option<u64>,
    token: String,
}

impl Shown {
    pub fn note(&mut self, query: &Query, reply: &Reply) {
        match (query, reply) {
            (Query::UndoPreview { receipt }, Reply::UndoPreview(preview)) => {
                self.undo = Some(UndoShown { receipt: *receipt, token: preview.token.clone() });
            }
            (_, Reply::RedoPreview(preview)) => self.redo_token = Some(preview.token.clone()),
            _ => {}
        }
    }

    pub fn complete(&self, mut command: Command) -> Command {
        match (&mut command, &self.undo) {
            (Command::Undo { receipt, token: token @ None, .. }, Some(shown)) => {
                (*receipt, *token) = (receipt.or(shown.receipt), Some(shown.token.clone()));
            }
            (Command::SkipUndo { token: token @ None }, Some(shown)) => *token = Some(shown.token.clone()),
            (Command::Redo { token: token @ None }, _) => token.clone_from(&self.redo_token),
            _ => {}
        }
        command
    }

    /// A preview is spent once it has been acted on. A refused command spends nothing, or its repeat would go through.
    pub fn once_accepted(&self, command: &Command) -> Self {
        match command {
            Command::Undo { .. } | Command::SkipUndo { .. } => Self { undo: None, ..self.clone() },
            Command::Redo { .. } => Self { redo_token: None, ..self.clone() },
            _ => self.clone(),
        }
    }
}
