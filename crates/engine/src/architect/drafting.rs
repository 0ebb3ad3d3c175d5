//! Making a plan, as cheaply as the task allows.

use std::sync::Arc;

use serde_json::Value;
use signoff_config::Settings;
use signoff_protocol::{Action, ErrorCode, Finding, Message, Plan, text_of};
use signoff_provider::{Model, Request};

use super::briefing::Briefing;
use super::small_plan;
use crate::agent::Agents;
use crate::budget::result_budget;
use crate::halt::{Fault, Flow, Halt};
use crate::journal::Journal;
use crate::models::{Models, builds_directly};
use crate::planning::{PlanDecision, Planner, errors_in};
use crate::project::Project;
use crate::prompt;
use crate::worksite::Worksite;

const NAME: &str = "architect";
const MAX_ATTEMPTS: u32 = 3;
/// A cut answer is asked for again, and does not count as an attempt.
const MAX_SHORTER_TRIES: u32 = 2;

pub(crate) struct Architect {
    pub settings: Arc<Settings>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub models: Arc<Models>,
    pub project: Arc<Project>,
    pub planner: Arc<Planner>,
    pub agents: Arc<Agents>,
}

/// The architect at one task.
struct Drafting<'a> {
    architect: &'a Architect,
    model: Model,
    briefing: Briefing,
    /// Phase 1 alone, under a schema that leaves a small model little to get wrong.
    is_direct: bool,
}

/// One answer, and what is wrong with it.
struct Draft {
    text: String,
    vetted: Result<(Plan, Vec<Finding>), String>,
}

impl Draft {
    /// `None` if it is a plan without errors.
    fn problems(&self) -> Option<String> {
        match &self.vetted {
            Ok((_, findings)) => Some(errors_in(findings)).filter(|errors| !errors.is_empty()),
            Err(unreadable) => Some(format!("- The answer is not a plan: {unreadable}")),
        }
    }
}

impl Architect {
    /// Feedback leads to another plan.
    pub async fn plan_until_decided(&self) -> Flow {
        let (mut waiting, mut feedback) = (self.planner.plan_in_question(None), String::new());
        loop {
            let (plan, findings) = match waiting.take() {
                Some(waiting) => waiting,
                None => self.draft_plan(&feedback).await?,
            };
            let shown = signoff_plan::to_markdown(&plan);
            match self.planner.seek_approval(plan, findings, None).await?.unless_saved()? {
                PlanDecision::Rejected(said) if said.is_empty() => return Ok(()),
                PlanDecision::Rejected(said) => {
                    feedback += &format!("\n\nThe user declined this plan:\n{shown}They said: {said}")
                }
                _ => return Ok(()),
            }
        }
    }

    /// A plan without errors for the user's latest request.
    pub async fn draft_plan(&self, feedback: &str) -> Flow<(Plan, Vec<Finding>)> {
        let model = self.models.named_or_current(self.settings.plan_model.as_deref()).await?;
        let is_direct = builds_directly(&self.settings, &model);
        self.journal.show_activity("Reading the repository");
        let briefing =
            Briefing::take(&self.worksite, &model, self.journal.read(|state| state.latest_request()) + feedback).await;
        Drafting { architect: self, model, briefing, is_direct }.plan().await
    }
}

impl Drafting<'_> {
    async fn plan(&self) -> Flow<(Plan, Vec<Finding>)> {
        let mut lessons = String::new();
        for attempt in 1.. {
            let mut draft = self.first_phase(&lessons).await?;
            if !self.is_direct && !self.is_sufficient(&draft) {
                draft = self.second_phase(&draft).await?.filter(|second| second.vetted.is_ok()).unwrap_or(draft);
            }
            match (draft.problems(), draft.vetted) {
                (None, Ok(vetted)) => return Ok(vetted),
                (problems, _) if attempt < MAX_ATTEMPTS => {
                    lessons +=
                        &format!("\n\nAn earlier plan had these errors. Avoid them:\n{}", problems.unwrap_or_default());
                }
                (problems, _) => {
                    let problems = problems.unwrap_or_default().replace("\n- ", " ").replacen("- ", "", 1);
                    let message = format!("no usable plan in {MAX_ATTEMPTS} attempts. {problems}");
                    return Err(Fault::new(ErrorCode::PlanGenerationFailed, message)
                        .quoting(&self.model, &draft.text)
                        .into());
                }
            }
        }
        unreachable!("the last attempt returns")
    }

    /// It has no errors, and modifies only files that it was shown.
    fn is_sufficient(&self, draft: &Draft) -> bool {
        let Ok((plan, _)) = &draft.vetted else { return false };
        let mut modified = plan.target_files.iter().filter(|target| target.action == Action::Modify);
        draft.problems().is_none() && modified.all(|target| self.briefing.shows(&target.path))
    }

    async fn first_phase(&self, lessons: &str) -> Flow<Draft> {
        let (Architect { journal, models, project, .. }, schema) = (self.architect, self.schema());
        let system = match self.is_direct {
            true => format!("{}\n{}", prompt::DIRECT_PLANNER, project.titled_instructions()),
            false => format!("{}\n{}", prompt::ARCHITECT, project.brief()),
        };
        let mut question = self.briefing.text() + lessons;
        for tries in 0.. {
            journal.show_activity("Planning");
            let request = Request {
                system: system.trim_end(),
                messages: &[Message::user(&question)],
                schema: Some(&schema),
                max_output_tokens: self.is_direct.then_some(small_plan::MAX_TOKENS),
                temperature: self.is_direct.then_some(0.0),
                ..Request::default()
            };
            match models.ask(NAME, &self.model, request).await? {
                Ok(parts) => return self.read(text_of(&parts)).await,
                Err(failure) if failure.code != ErrorCode::Truncated => return Err(failure.into()),
                Err(failure) => {
                    journal.record(Fault::from(&failure).into_event(tries < MAX_SHORTER_TRIES))?;
                    if tries == MAX_SHORTER_TRIES {
                        let message = format!("no usable plan: {failure}");
                        return Err(
                            Fault { code: ErrorCode::PlanGenerationFailed, message, ..Fault::from(&failure) }.into()
                        );
                    }
                    question += &format!("\n\n{}", prompt::CUT_PLAN);
                }
            }
        }
        unreachable!("the last try returns")
    }

    /// `None` if the model failed; the first phase's plan then stands.
    async fn second_phase(&self, first: &Draft) -> Flow<Option<Draft>> {
        let Architect { settings, journal, agents, .. } = self.architect;
        journal.show_activity("Looking closer");
        let findings = first.problems().unwrap_or_else(|| "- It modifies files that you have not read.".into());
        let first_text = signoff_protocol::head_and_tail(&first.text, result_budget(&self.model));
        let task = format!(
            "{}\n\n# A first plan\n{first_text}\n\n# What is wrong with it\n{findings}\n\nUse the tools to find and read the \
             files that matter, then answer with the corrected plan as JSON.",
            self.briefing.text()
        );
        let mut helper = agents.helper(NAME, self.model.clone(), prompt::ARCHITECT, task);
        helper.conversation.steps = settings.max_architect_tool_turns;
        helper.conversation.schema = Some(self.schema());
        match helper.run().await {
            Ok(text) => self.read(text).await.map(Some),
            Err(halt) if Halt::is_the_models(&halt) => journal.record_recovered(halt).map(|_| None),
            Err(halt) => Err(halt),
        }
    }

    fn schema(&self) -> Value {
        match self.is_direct {
            true => small_plan::schema(&self.briefing, self.architect.planner.policy.checks.is_empty()),
            false => signoff_plan::parameters(),
        }
    }

    async fn read(&self, text: String) -> Flow<Draft> {
        let vetted = match signoff_plan::from_reply(&text) {
            Ok(plan) if self.is_direct => {
                Ok(self.architect.planner.vet(small_plan::mended(plan, self.architect.worksite.workspace())).await?)
            }
            Ok(plan) => Ok(self.architect.planner.vet(plan).await?),
            Err(error) => {
                let fault =
                    Fault::new(ErrorCode::InvalidJson, format!("the architect's answer is not a plan: {error}"));
                self.architect.journal.record(fault.quoting(&self.model, &text).into_event(true))?;
                Err(error.to_string())
            }
        };
        Ok(Draft { text, vetted })
    }
}
