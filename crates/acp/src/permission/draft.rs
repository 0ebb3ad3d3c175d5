//! A draft's card as a permission request: what is shown, and what each option leads to.

use std::path::Path;

use agent_client_protocol::v1::schema::{self as acp, PermissionOptionKind as Kind};
use signoff_protocol::{Command, DraftCard, DraftChoice, DraftResponse, DraftSummary, FileDiff, Wording, counted};

use super::{Abridged, Choice, Permission, choice, typed};
use crate::cards;

/// A card, and how far the person has come in answering it.
#[derive(Clone)]
pub struct Review {
    request_id: String,
    card: DraftCard,
    /// While they choose file by file, the index of the one that they are asked about.
    asking_about: Option<usize>,
    left_out: Vec<String>,
}

type Offered = (acp::PermissionOption, Choice);

impl Review {
    pub fn new(request_id: &str, card: &DraftCard) -> Self {
        Self { request_id: request_id.to_owned(), card: card.clone(), asking_about: None, left_out: Vec::new() }
    }

    pub fn with_whole_diffs(self, files: Vec<FileDiff>) -> Self {
        Self { card: DraftCard { files, abridged: None, ..self.card }, ..self }
    }

    pub fn permission(&self, workspace: &Path) -> Permission {
        let asked_about = self.asking_about.and_then(|index| Some((index, self.card.paths().nth(index)?)));
        let is_shown = |path: &String| asked_about.map_or(!self.left_out.contains(path), |(_, asked)| asked == path);
        let files = self.card.files.iter().filter(|file| is_shown(&file.path));
        let diffs = files.flat_map(|file| cards::diffs(file, workspace));
        let (title, content, mut choices) = match asked_about {
            Some((index, path)) => (format!("Apply {path}?"), diffs.collect(), self.choices_for_file(index, path)),
            None => {
                let left_out = cards::section("Left out", self.left_out.iter().map(|path| cards::code(path)));
                let summary = acp::ToolCallContent::from(cards::draft(&self.card, workspace) + &left_out);
                (format!("Draft: {}", self.card.title), [summary].into_iter().chain(diffs).collect(), self.choices())
            }
        };
        choices.extend(self.card.abridged.is_some().then(|| Abridged::Draft(Box::new(self.clone())).option()));
        Permission { row: self.request_id.clone().into(), title, content, choices }
    }

    fn choices(&self) -> Vec<Offered> {
        let respond = |response| Command::DraftResponse { request_id: self.request_id.clone(), response };
        let plain = |id, answer: DraftChoice, kind| choice(id, answer.label(), kind, respond(answer.into()));
        let apply = |id, name: String, keep_tests| {
            let response = DraftResponse { except: self.left_out.clone(), keep_tests, ..DraftChoice::Apply.into() };
            choice(id, name, Kind::AllowOnce, respond(response))
        };
        let mut choices = Vec::new();
        let (all, left_out) = (self.card.paths().count(), self.left_out.len());
        if self.card.conflicts.iter().any(|path| !self.left_out.contains(path)) {
            choices.push(plain("resolve", DraftChoice::Resolve, Kind::AllowOnce));
        } else if left_out < all {
            let share =
                if left_out > 0 { format!(" {} of {}", all - left_out, counted(all, "file")) } else { String::new() };
            let name = format!("{}{share}", DraftChoice::Apply.label());
            choices.push(apply("apply", name.clone(), false));
            if !self.card.challenge_tests.is_empty() {
                choices.push(apply("apply-with-tests", format!("{name}, and keep the challenge's tests"), true));
            }
        }
        if all > 1 {
            let afresh = Self { left_out: Vec::new(), ..self.clone() };
            choices.push(afresh.asking_about(0, "choose", Wording::LEAVE_OUT.label, Kind::AllowOnce));
        }
        for other in self.card.attempts.iter().filter(|attempt| attempt.draft_id != self.card.draft_id) {
            let switch = respond(DraftResponse { attempt: Some(other.number), ..DraftChoice::Switch.into() });
            let (id, name) = (format!("attempt-{}", other.number), format!("Show attempt {}", other.number));
            choices.push(choice(id, name, Kind::RejectOnce, switch));
        }
        choices.extend([
            typed("revise", DraftChoice::Revise.label(), Kind::RejectOnce, &self.request_id, feedback),
            plain("keep", DraftChoice::Keep, Kind::RejectOnce),
            plain("drop", DraftChoice::Drop, Kind::RejectAlways),
        ]);
        choices
    }

    fn choices_for_file(&self, index: usize, path: &str) -> Vec<Offered> {
        let mut leaving = self.clone();
        leaving.left_out.push(path.to_owned());
        vec![
            self.clone().asking_about(index + 1, "take", "Take it in", Kind::AllowOnce),
            leaving.asking_about(index + 1, "leave", "Leave it out", Kind::RejectOnce),
        ]
    }

    /// An option that leads to the file at `index`. After the last file, the card comes again.
    fn asking_about(self, index: usize, id: &str, name: &str, kind: Kind) -> Offered {
        let next = Self { asking_about: Some(index), ..self };
        (acp::PermissionOption::new(id.to_owned(), name, kind), Choice::Review(Box::new(next)))
    }
}

fn feedback(request_id: &str, text: String) -> Command {
    let response = DraftResponse { feedback: Some(text), ..DraftChoice::Revise.into() };
    Command::DraftResponse { request_id: request_id.to_owned(), response }
}

/// The answer to `/drafts`.
pub fn list(drafts: &[DraftSummary]) -> String {
    if drafts.is_empty() {
        return "No draft is kept in this folder.".to_owned();
    }
    let row = |draft: &DraftSummary| {
        let (id, title) = (cards::code(&draft.draft_id), cards::plain(&draft.title));
        format!("{id} {title} ({}, {})", counted(draft.files, "file"), draft.status)
    };
    cards::section("Kept drafts", drafts.iter().map(row)) + "\n`/drafts ID` opens one."
}
