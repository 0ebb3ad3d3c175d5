//! Answering a draft's card, and coming back to a draft that was kept.

use signoff_protocol::{
    Command, DraftCard, DraftChoice, DraftResponse, ReceiptStatus, Wording, ask, counted, first_line,
};

use super::changes::{require_idle, show_all_lines};
use super::question::respond;
use super::{Done, Ui};
use crate::app::choices::DraftChoices;
use crate::view;
use crate::widget::{Choice, Dialog, Item, Key};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Answer(DraftChoice),
    LeaveOut,
    ToggleTests,
    OtherAttempt,
    ShowAll,
}

struct Review {
    ui: Ui,
    request_id: String,
    card: DraftCard,
    chosen: DraftChoices,
}

/// Asks until the engine accepts a response. The flow is dropped if the card is withdrawn.
pub async fn review_draft(ui: Ui, request_id: String, card: DraftCard) -> Done {
    let mut chosen = ui.read(|app| app.draft_choices.clone()).await?;
    if chosen.draft_id != card.draft_id {
        chosen = DraftChoices { draft_id: card.draft_id.clone(), ..DraftChoices::default() };
    }
    chosen.left_out.retain(|path| card.paths().any(|known| known == path));
    let (mut review, mut typed) =
        (Review { ui: ui.clone(), request_id: request_id.clone(), card, chosen }, String::new());
    loop {
        let response = match review.ask(&std::mem::take(&mut typed)).await {
            Choice::Cancelled => Some(DraftChoice::Keep.into()),
            Choice::Typed(feedback) => {
                let choice = if review.has_conflicts() { DraftChoice::Resolve } else { DraftChoice::Revise };
                typed.clone_from(&feedback);
                Some(DraftResponse { feedback: Some(feedback), ..choice.into() })
            }
            Choice::Chose(step) => review.take(step).await,
        };
        let chosen = review.chosen.clone();
        ui.update(|app| app.draft_choices = chosen);
        if let Some(response) = response
            && respond(&ui, Command::DraftResponse { request_id: request_id.clone(), response }).await
        {
            return Ok(());
        }
    }
}

impl Review {
    fn has_conflicts(&self) -> bool {
        self.card.conflicts.iter().any(|path| !self.chosen.left_out.contains(path))
    }

    fn question(&self) -> String {
        if self.has_conflicts() {
            return "This draft conflicts with your edits. What now?".to_owned();
        }
        let what = match (self.card.paths().count(), self.chosen.left_out.len()) {
            (_, 0) => "this draft".to_owned(),
            (all, left_out) => format!("{} of {}", all - left_out, counted(all, "file")),
        };
        let tests = if self.chosen.keep_tests { ", with the challenge's tests" } else { "" };
        let caveat = if self.card.receipt.status == ReceiptStatus::Failed { ", though a check fails" } else { "" };
        format!("Apply {what}{tests}{caveat}?")
    }

    async fn ask(&self, typed: &str) -> Choice<Step> {
        let answer = |choice| Item::worded(Wording::of_draft(choice), Step::Answer(choice));
        let (first, placeholder) = match self.has_conflicts() {
            true => (DraftChoice::Resolve, "Or say how to resolve them"),
            false => (DraftChoice::Apply, "Enter or \"yes\" applies; or say what to change"),
        };
        let mut dialog = Dialog::new(self.question()).request("keep for later").or_text(placeholder, "send");
        let mut items = vec![answer(first)];
        items.extend((self.card.paths().count() > 1).then(|| Item::worded(Wording::LEAVE_OUT, Step::LeaveOut)));
        if !self.card.challenge_tests.is_empty() {
            dialog = dialog.with_shortcut(Key::Ctrl('t'), ("ctrl+t", "tests"), items.len());
            items.push(match self.chosen.keep_tests {
                true => Item::new("Leave the challenge's tests out", "", Step::ToggleTests),
                false => Item::worded(Wording::KEEP_TESTS, Step::ToggleTests),
            });
        }
        items.extend((self.card.attempts.len() > 1).then(|| Item::new("See another attempt", "", Step::OtherAttempt)));
        items.extend(self.card.abridged.is_some().then(|| Item::worded(Wording::SHOW_ALL, Step::ShowAll)));
        // A plain "no" must not destroy the work.
        let keep = items.len();
        items.extend([DraftChoice::Keep, DraftChoice::Drop].map(answer));
        self.ui.ask(dialog.yes_and_no(0, Some(keep)).holding(typed), items).await
    }

    /// Returns the response, if `step` is one that answers.
    async fn take(&mut self, step: Step) -> Option<DraftResponse> {
        match step {
            Step::Answer(DraftChoice::Apply) => {
                let (except, keep_tests) = (self.chosen.left_out.iter().cloned().collect(), self.chosen.keep_tests);
                return Some(DraftResponse { except, keep_tests, ..DraftChoice::Apply.into() });
            }
            Step::Answer(choice) => return Some(choice.into()),
            Step::OtherAttempt => return self.choose_attempt().await,
            Step::ToggleTests => self.chosen.keep_tests = !self.chosen.keep_tests,
            Step::ShowAll => show_all_lines(&self.ui, &self.request_id).await,
            Step::LeaveOut => self.choose_files().await,
        }
        None
    }

    async fn choose_attempt(&self) -> Option<DraftResponse> {
        let others = self.card.attempts.iter().filter(|attempt| attempt.draft_id != self.card.draft_id);
        let items = others.map(|it| Item::new(format!("Attempt {}", it.number), it.summary(), it.number)).collect();
        let attempt = Some(self.ui.choose(Dialog::search("Which attempt?"), items).await?);
        Some(DraftResponse { attempt, ..DraftChoice::Switch.into() })
    }

    /// Each file that is chosen changes sides, until the user is done.
    async fn choose_files(&mut self) {
        loop {
            let item = |path: &String| {
                let fate = if self.chosen.left_out.contains(path) { "left out" } else { "to be applied" };
                let conflict = if self.card.conflicts.contains(path) { ", conflicts" } else { "" };
                Item::new(path, format!("{fate}{conflict}"), Some(path.clone()))
            };
            let items = [Item::new("Done", "", None)].into_iter().chain(self.card.paths().map(item)).collect();
            let dialog = Dialog::search("Choose a file to leave it out, or to take it in again");
            let Some(Some(path)) = self.ui.choose(dialog, items).await else { return };
            if self.chosen.left_out.remove(&path) {
                continue;
            }
            match self.chosen.left_out.len() + 1 < self.card.paths().count() {
                true => drop(self.chosen.left_out.insert(path)),
                false => self.ui.note("That would leave nothing to apply."),
            }
        }
    }
}

/// Opens the card of the draft whose id starts with `id`; without one, of the one that the user picks.
pub async fn drafts(ui: &Ui, id: &str) -> Done {
    require_idle(ui).await?;
    let draft_id = if id.is_empty() { choose_draft(ui).await? } else { Some(id.to_owned()) };
    match draft_id {
        Some(_) => ui.send(Command::OpenDraft { draft_id, response: None }).await,
        None => Ok(()),
    }
}

async fn choose_draft(ui: &Ui) -> Done<Option<String>> {
    let drafts = ui.query(ask::Drafts).await?;
    if drafts.is_empty() {
        ui.note("No draft is kept in this folder. /mode draft has the agent work in one.");
        return Ok(None);
    }
    let items =
        drafts.iter().map(|it| Item::new(first_line(&it.title, 200), view::draft::summary(it), it.draft_id.clone()));
    Ok(ui.choose(Dialog::search("Open which draft?"), items.collect()).await)
}
