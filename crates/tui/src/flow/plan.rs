//! Answering a plan card.

use std::collections::BTreeMap;

use signoff_protocol::{Command, LineComment, Mode, Plan, PlanResponse, Waiver, Wording, ask, counted};

use super::question::respond;
use super::{Done, Ui, settings};
use crate::app::choices::PlanChoices;
use crate::view;
use crate::widget::{Choice, Dialog, Item};

#[derive(Clone, Copy)]
enum Step {
    Approve(Mode),
    SendComments,
    Drop,
    Edit,
    More,
    Model,
    FreshContext,
    Waive,
    Comment,
}

struct Review {
    ui: Ui,
    chosen: PlanChoices,
}

/// Asks until the engine accepts a response. The flow is dropped if the plan is withdrawn.
pub async fn review_plan(ui: Ui, request_id: String, plan: Plan) -> Done {
    let chosen = ui.read(|app| app.plan_choices.clone()).await?.carried_to(plan);
    if let Some(edited) = chosen.response.plan.clone() {
        ui.update(move |app| app.transcript.revise_plan(&edited));
    }
    let mut review = Review { ui: ui.clone(), chosen };
    loop {
        review.remember(review.chosen.clone());
        let response = match review.ask().await {
            Choice::Cancelled => return ui.send(Command::Interrupt).await,
            Choice::Typed(text) => Ok(Some(PlanResponse { feedback: Some(text), ..review.chosen.response.clone() })),
            Choice::Chose(step) => review.take(step).await,
        };
        match response {
            Ok(Some(response)) => {
                // The flow may be dropped as soon as the engine has the response.
                review.remember(review.left_after(&response));
                if respond(&ui, Command::PlanResponse { request_id: request_id.clone(), response }).await {
                    return Ok(());
                }
            }
            Ok(None) => {}
            Err(refusal) => ui.print(view::error(&refusal.message)),
        }
    }
}

impl Review {
    fn plan(&self) -> &Plan {
        self.chosen.response.plan.as_ref().unwrap_or(&self.chosen.proposed)
    }

    fn remember(&self, chosen: PlanChoices) {
        self.ui.update(|app| app.plan_choices = chosen);
    }

    /// The model has the edits and comments once they are sent, and its next plan takes them up.
    fn left_after(&self, response: &PlanResponse) -> PlanChoices {
        if response.approved || (response.feedback.is_none() && response.comments.is_empty()) {
            return PlanChoices::default();
        }
        let response = PlanResponse { plan: None, comments: Vec::new(), ..self.chosen.response.clone() };
        PlanChoices { proposed: self.plan().clone(), response, ..self.chosen.clone() }
    }

    async fn ask(&self) -> Choice<Step> {
        let approve = |mode| Item::worded(Wording::of_approval(mode), Step::Approve(mode));
        let mut items = vec![
            approve(Mode::Build),
            approve(Mode::Ask),
            approve(Mode::Full),
            Item::new(Wording::EDIT_PLAN.label, "In your editor", Step::Edit),
            Item::new("More…", "Model, context, checks, comments", Step::More),
            Item::worded(Wording::DROP_PLAN, Step::Drop),
        ];
        if self.plan().is_chore() {
            "Runs these commands".clone_into(&mut items[0].detail);
        }
        let mut extras = view::plan::extras(&self.chosen.response);
        extras.extend(self.chosen.faulty_edit.as_ref().map(|_| "without your last edit".to_owned()));
        let title = if extras.is_empty() { String::new() } else { format!(" ({})", extras.join(", ")) };
        let mut dialog =
            Dialog::new(format!("Build this plan{title}?")).request("dismiss").yes_and_no(0, Some(items.len() - 1));
        let mut placeholder = "Enter or \"yes\" approves; or ask, or say what to change";
        if let comments @ 1.. = self.chosen.response.comments.len() {
            dialog = dialog.selecting(items.len());
            placeholder = "Add feedback; or \"yes\" approves, with the comments";
            items.push(Item::new(
                format!("Send {}", counted(comments, "comment")),
                "Asks for a new version",
                Step::SendComments,
            ));
        }
        match self.ui.ask(dialog.or_text(placeholder, "send"), items).await {
            Choice::Chose(Step::More) => Choice::Chose(self.ask_more().await.unwrap_or(Step::More)),
            choice => choice,
        }
    }

    async fn ask_more(&self) -> Option<Step> {
        let context = match self.chosen.response.fresh_context {
            true => Item::new("Keep the context", "The build sees this conversation", Step::FreshContext),
            false => Item::new("Use a fresh context", "The build sees the plan alone", Step::FreshContext),
        };
        let mut items = vec![Item::new("Choose the model", "For the build", Step::Model), context];
        if !self.plan().checks.is_empty() {
            items.push(Item::new("Waive a check", "Skip it, or expect it to fail", Step::Waive));
        }
        items.push(Item::new("Comment on a line", "Feedback on the instructions", Step::Comment));
        items.push(Item::worded(Wording::of_approval(Mode::AcceptEdits), Step::Approve(Mode::AcceptEdits)));
        self.ui.choose(Dialog::new("More choices"), items).await
    }

    /// Returns the response, if `step` is one that answers.
    async fn take(&mut self, step: Step) -> Done<Option<PlanResponse>> {
        match step {
            Step::Approve(mode) => {
                return Ok(Some(PlanResponse { approved: true, mode: Some(mode), ..self.chosen.response.clone() }));
            }
            Step::Drop => return Ok(Some(PlanResponse::default())),
            Step::SendComments => return Ok(Some(self.chosen.response.clone())),
            Step::Edit => self.edit().await?,
            Step::More => {}
            Step::Model => {
                self.chosen.response.model =
                    settings::choose_model(&self.ui).await?.or(self.chosen.response.model.take())
            }
            Step::FreshContext => self.chosen.response.fresh_context = !self.chosen.response.fresh_context,
            Step::Waive => drop(self.waive().await),
            Step::Comment => drop(self.comment().await),
        }
        Ok(None)
    }

    async fn edit(&mut self) -> Done {
        let current = self.ui.query(ask::PlanToText { plan: self.plan().clone().into() }).await?;
        let text = self.ui.edit(self.chosen.faulty_edit.clone().unwrap_or_else(|| current.clone())).await?;
        self.chosen.faulty_edit = None;
        if text == current {
            return Ok(());
        }
        let parsed = self.ui.query(ask::PlanFromText { text: text.clone() }).await;
        let plan = parsed.inspect_err(|_| self.chosen.faulty_edit = Some(text))?;
        if plan != *self.plan() {
            self.chosen.response.waivers = waivers_after_edit(&self.chosen.response.waivers, self.plan(), &plan);
            let moved = |comment| comment_after_edit(comment, &self.plan().instructions, &plan.instructions);
            self.chosen.response.comments = self.chosen.response.comments.iter().map(moved).collect();
            self.chosen.response.plan = Some(plan.clone());
            self.ui.update(move |app| app.transcript.revise_plan(&plan));
        }
        Ok(())
    }

    async fn waive(&mut self) -> Option<()> {
        let item = |command: &String| {
            let waiver = self.chosen.response.waivers.get(command).copied();
            Item::new(command, waiver.map_or("", view::plan::waived), command.clone())
        };
        let command =
            self.ui.choose(Dialog::new("Which check?"), self.plan().checks.iter().map(item).collect()).await?;
        let items = Waiver::CHOICES.into_iter().rev().map(|it| Item::worded(Wording::of_waiver(it), it)).collect();
        match self.ui.choose(Dialog::new("A waived check vouches for nothing"), items).await? {
            Some(waiver) => self.chosen.response.waivers.insert(command, waiver),
            None => self.chosen.response.waivers.remove(&command),
        };
        Some(())
    }

    async fn comment(&mut self) -> Option<()> {
        let lines = self.plan().instructions.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty());
        let items = lines.map(|(text, line)| Item::new(format!("{line:>2} {text}"), "", line)).collect();
        let line = self.ui.choose(Dialog::search("Comment on which line?"), items).await?;
        let text = self.ui.ask_text(Dialog::new(format!("Your comment on line {line}")).or_text("", "add")).await?;
        self.chosen.response.comments.push(LineComment { line, text });
        Some(())
    }
}

/// A comment follows its line. If that is gone, it stays in place and quotes it.
fn comment_after_edit(comment: &LineComment, before: &str, after: &str) -> LineComment {
    let about = before.lines().nth(comment.line.saturating_sub(1)).unwrap_or_default().trim();
    let alike = after.lines().zip(1_usize..).filter(|(text, _)| text.trim() == about).map(|(_, line)| line);
    match alike.min_by_key(|line| line.abs_diff(comment.line)) {
        Some(line) => LineComment { line, text: comment.text.clone() },
        None => LineComment {
            line: comment.line.min(after.lines().count()).max(1),
            text: format!("(Written about the earlier line {about:?}) {}", comment.text),
        },
    }
}

/// A check that was reworded keeps its waiver: those that went and those that came are paired in their order.
fn waivers_after_edit(waivers: &BTreeMap<String, Waiver>, before: &Plan, after: &Plan) -> BTreeMap<String, Waiver> {
    let only_in = |one: &Plan, other: &Plan| -> Vec<String> {
        one.checks.iter().filter(|check| !other.checks.contains(check)).cloned().collect()
    };
    let (gone, new) = (only_in(before, after), only_in(after, before));
    let is_rewording = gone.len() == new.len();
    let reworded =
        gone.iter().zip(new).filter(|_| is_rewording).filter_map(|(old, new)| Some((new, *waivers.get(old)?)));
    waivers.clone().into_iter().filter(|(check, _)| after.checks.contains(check)).chain(reworded).collect()
}
