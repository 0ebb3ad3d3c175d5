//! `/undo` and `/redo` as permission requests: what is shown, and what each option leads to.

use std::path::Path;

use agent_client_protocol::v1::schema::{self as acp, PermissionOptionKind as Kind};
use signoff_protocol::{Command, FileDiff, Refusal, Session, UndoPreview, Wording, ask, counted};

use super::{Choice, Permission, listing};
use crate::cards;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

/// A preview, and how far the person has come in answering it.
#[derive(Clone)]
pub struct Offer {
    direction: Direction,
    preview: UndoPreview,
    /// While they choose file by file, the index of the one that they are asked about.
    asking_about: Option<usize>,
    left_out: Vec<String>,
}

/// What an option leads to.
#[derive(Clone)]
pub enum Step {
    Ask(Box<Offer>),
    Send(Direction, Box<Command>),
}

impl Offer {
    /// The refusal says why there is nothing to ask.
    pub async fn fetch(session: &dyn Session, direction: Direction) -> Result<Self, Refusal> {
        let (preview, verb) = match direction {
            Direction::Undo => (session.ask(ask::UndoPreview { receipt: None }).await?, "undo"),
            Direction::Redo => (session.ask(ask::RedoPreview).await?, "redo"),
        };
        if !preview.files.is_empty() || preview.blocked {
            return Ok(Self { direction, preview, asking_about: None, left_out: Vec::new() });
        }
        Err(Refusal::invalid(match preview.conflicts.is_empty() {
            true => format!("there is nothing to {verb}"),
            false => format!("{verb} would conflict with later changes to {}", preview.conflicts.join(", ")),
        }))
    }

    pub fn permission(&self, row: &str, workspace: &Path) -> Permission {
        let (title, content, choices) = match self.asking_about {
            Some(index) => {
                let file = &self.preview.files[index];
                let content = self.listing(std::slice::from_ref(file), workspace);
                (format!("Restore {}?", file.path), content, self.choices_for_file(index))
            }
            None => {
                let content = [self.listing(&self.preview.files, workspace), self.what_stays()].concat();
                (self.title(), content, self.choices())
            }
        };
        Permission { row: row.to_owned().into(), title, content, choices }
    }

    fn title(&self) -> String {
        let files = counted(self.preview.files.len(), "file");
        match self.direction {
            _ if self.preview.blocked => "This turn cannot be undone".to_owned(),
            Direction::Undo => format!("Undo the changes to {files}"),
            Direction::Redo => format!("Redo the changes to {files}"),
        }
    }

    fn listing(&self, files: &[FileDiff], workspace: &Path) -> Vec<acp::ToolCallContent> {
        if files.is_empty() {
            return Vec::new();
        }
        let heading = if self.direction == Direction::Undo { "To be restored" } else { "To be redone" };
        let unsure = files.iter().map(|file| &file.path).filter(|path| self.preview.unsure.contains(path));
        let doubts = paths("May hold a change of yours: nothing saw who wrote these", unsure);
        doubts.into_iter().chain(listing(heading, files, workspace)).collect()
    }

    fn what_stays(&self) -> Vec<acp::ToolCallContent> {
        let notes = self.preview.notes.iter().map(|note| cards::plain(note).into());
        paths("Conflicts, left as they are", self.preview.conflicts.iter()).into_iter().chain(notes).collect()
    }

    fn choices(&self) -> Vec<(acp::PermissionOption, Choice)> {
        let token = Some(self.preview.token.clone());
        let send = |command| Choice::Undo(Step::Send(self.direction, Box::new(command)));
        let mut choices = vec![match self.direction {
            _ if self.preview.blocked => {
                option("skip", "Pass over it, to the turn before", Kind::AllowOnce, send(Command::SkipUndo { token }))
            }
            Direction::Undo => option("undo", "Undo", Kind::AllowOnce, self.undo()),
            Direction::Redo => option("redo", "Redo", Kind::AllowOnce, send(Command::Redo { token })),
        }];
        if self.direction == Direction::Undo && self.preview.files.len() > 1 {
            choices.push(option("choose", Wording::LEAVE_OUT.label, Kind::AllowOnce, self.clone().go_to(0)));
        }
        choices.push(option("no", "Leave the files as they are", Kind::RejectOnce, Choice::Nothing));
        choices
    }

    fn choices_for_file(&self, index: usize) -> Vec<(acp::PermissionOption, Choice)> {
        let mut leaving = self.clone();
        leaving.left_out.push(self.preview.files[index].path.clone());
        vec![
            option("restore", "Restore it", Kind::AllowOnce, self.clone().go_to(index + 1)),
            option("leave", "Leave it out", Kind::RejectOnce, leaving.go_to(index + 1)),
        ]
    }

    /// Asks about that file. After the last one, undoes those that were chosen.
    fn go_to(self, index: usize) -> Choice {
        let count = self.preview.files.len();
        if index < count {
            return Choice::Undo(Step::Ask(Box::new(Self { asking_about: Some(index), ..self })));
        }
        if self.left_out.len() < count { self.undo() } else { Choice::Nothing }
    }

    fn undo(&self) -> Choice {
        let (token, except) = (Some(self.preview.token.clone()), self.left_out.clone());
        Choice::Undo(Step::Send(Direction::Undo, Box::new(Command::Undo { receipt: None, token, except })))
    }
}

fn option(id: &str, name: &str, kind: Kind, choice: Choice) -> (acp::PermissionOption, Choice) {
    (acp::PermissionOption::new(id.to_owned(), name, kind), choice)
}

/// `None` if there are none.
fn paths<'a>(heading: &str, paths: impl Iterator<Item = &'a String>) -> Option<acp::ToolCallContent> {
    let items: Vec<_> = paths.map(|path| cards::code(path)).collect();
    (!items.is_empty()).then(|| cards::section(heading, items.into_iter()).into())
}
