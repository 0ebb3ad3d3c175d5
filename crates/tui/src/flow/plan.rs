//! Answering a plan card.

use signoff_protocol::{Command, LineComment, Mode, Plan, PlanResponse, Waiver, ask, counted};

use super::question::respond;
use super::{Done, Ui, settings};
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
    proposed: Plan,
    response: PlanResponse,
    /// What the user last saved in their editor, kept even if it is no plan.
    draft: Option<String>,
}

/// Asks until the engine accepts a response. The flow is dropped if the plan is withdrawn.
pub async fn review_plan(ui: Ui, request_id: String, plan: Plan) -> Done {
    let mut review = Review { ui: ui.clone(), proposed: plan, response: PlanResponse::default(), draft: None };
    loop {
        let response = match review.ask().await {
            Choice::Cancelled => return ui.send(Command::Interrupt).await,
            Choice::Typed(feedback) => Ok(Some(PlanResponse { feedback: Some(feedback), ..review.response.clone() })),
            Choice::Chose(step) => review.take(step).await,
        };
        match response {
            Ok(Some(response)) => {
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
        self.response.plan.as_ref().unwrap_or(&self.proposed)
    }

    async fn ask(&self) -> Choice<Step> {
        let mut items = vec![
            Item::new(
                "Approve",
                if self.plan().is_chore() { "Runs these commands" } else { "Builds these files, runs the checks" },
                Step::Approve(Mode::Build),
            ),
            Item::new("Approve, step by step", "Asks before each edit and command", Step::Approve(Mode::Ask)),
            Item::new("Approve, full access", "No limits and no sandbox", Step::Approve(Mode::Full)),
            Item::new("Edit the plan", "In your editor", Step::Edit),
            Item::new("More…", "Model, context, checks, comments", Step::More),
            Item::new("Drop the plan", "", Step::Drop),
        ];
        let extras = view::plan::extras(&self.response);
        let title = if extras.is_empty() { String::new() } else { format!(" ({})", extras.join(", ")) };
        let mut dialog =
            Dialog::new(format!("Build this plan{title}?")).request("dismiss").yes_and_no(0, Some(items.len() - 1));
        let mut placeholder = "Enter or \"yes\" approves; or ask, or say what to change";
        if let comments @ 1.. = self.response.comments.len() {
            dialog = dialog.selecting(items.len());
            placeholder = "Add feedback on the whole plan, if you like";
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
        let context = match self.response.fresh_context {
            true => Item::new("Keep the context", "The build sees this conversation", Step::FreshContext),
            false => Item::new("Use a fresh context", "The build sees the plan alone", Step::FreshContext),
        };
        let mut items = vec![Item::new("Choose the model", "For the build", Step::Model), context];
        if !self.plan().checks.is_empty() {
            items.push(Item::new("Waive a check", "Skip it, or expect it to fail", Step::Waive));
        }
        items.push(Item::new("Comment on a line", "Feedback on the instructions", Step::Comment));
        items.push(Item::new("Approve, any file", "Edits freely; keeps the sandbox", Step::Approve(Mode::AcceptEdits)));
        self.ui.choose(Dialog::new("More choices"), items).await
    }

    /// Returns the response, if `step` is one that answers.
    async fn take(&mut self, step: Step) -> Done<Option<PlanResponse>> {
        match step {
            Step::Approve(mode) => {
                return Ok(Some(PlanResponse { approved: true, mode: Some(mode), ..self.response.clone() }));
            }
            Step::Drop => return Ok(Some(PlanResponse::default())),
            Step::SendComments => return Ok(Some(self.response.clone())),
            Step::Edit => self.edit().await?,
            Step::More => {}
            Step::Model => self.response.model = settings::choose_model(&self.ui).await?.or(self.response.model.take()),
            Step::FreshContext => self.response.fresh_context = !self.response.fresh_context,
            Step::Waive => drop(self.waive().await),
            Step::Comment => drop(self.comment().await),
        }
        Ok(None)
    }

    async fn edit(&mut self) -> Done {
        let current = self.ui.query(ask::PlanToText { plan: self.plan().clone().into() }).await?;
        let text = self.ui.edit(self.draft.clone().unwrap_or_else(|| current.clone())).await?;
        self.draft = Some(text.clone());
        if text == current {
            return Ok(());
        }
        let plan = self.ui.query(ask::PlanFromText { text }).await?;
        if plan != *self.plan() {
            self.response.waivers.retain(|command, _| plan.checks.contains(command));
            self.response.plan = Some(plan.clone());
            self.ui.update(move |app| app.transcript.revise_plan(&plan));
        }
        Ok(())
    }

    async fn waive(&mut self) -> Option<()> {
        let item = |command: &String| {
            let waiver = self.response.waivers.get(command).copied();
            Item::new(command, waiver.map_or("", view::plan::waived), command.clone())
        };
        let command =
            self.ui.choose(Dialog::new("Which check?"), self.plan().checks.iter().map(item).collect()).await?;
        let items = vec![
            Item::new("Skip it", "It does not run", Some(Waiver::Skip)),
            Item::new("Known to fail", "It runs, but cannot fail the plan", Some(Waiver::KnownToFail)),
            Item::new("Require it", "", None),
        ];
        match self.ui.choose(Dialog::new("A waived check vouches for nothing"), items).await? {
            Some(waiver) => self.response.waivers.insert(command, waiver),
            None => self.response.waivers.remove(&command),
        };
        Some(())
    }

    async fn comment(&mut self) -> Option<()> {
        let lines = self.plan().instructions.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty());
        let items = lines.map(|(text, line)| Item::new(format!("{line:>2} {text}"), "", line)).collect();
        let line = self.ui.choose(Dialog::search("Comment on which line?"), items).await?;
        let text = self.ui.ask_text(Dialog::new(format!("Your comment on line {line}")).or_text("", "add")).await?;
        self.response.comments.push(LineComment { line, text });
        Some(())
    }
}
