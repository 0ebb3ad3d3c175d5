//! The architect: a plan without a conversation, as cheaply as the task allows.

mod briefing;
mod direct;
mod small_plan;

use serde_json::Value;
use signoff_protocol::{Action, ErrorCode, Finding, Message, Plan, text_of};
use signoff_provider::{Model, Request};

use self::briefing::Briefing;
pub use self::direct::builds_directly;
use crate::agent::{Agent, Helper};
use crate::halt::{Fault, Flow, Halt};
use crate::planning::{Ruling, errors_in};
use crate::prompt;
use crate::session::Session;

const NAME: &str = "architect";
const MAX_ATTEMPTS: u32 = 3;
/// A cut answer is asked for again, and does not count as an attempt.
const MAX_SHORTER_TRIES: u32 = 2;

struct Architect<'a> {
    session: &'a Session,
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

impl Session {
    /// Says whether a plan was approved. Feedback leads to another.
    pub async fn plan_until_approved(&self) -> Flow<bool> {
        let (mut waiting, mut feedback) = (self.plan_in_question(None), String::new());
        loop {
            let (plan, findings) = match waiting.take() {
                Some(waiting) => waiting,
                None => self.draft_plan(&feedback).await?,
            };
            let shown = signoff_plan::to_markdown(&plan);
            match self.seek_approval(plan, findings, None).await?.unless_saved()? {
                Ruling::Rejected(said) if said.is_empty() => return Ok(false),
                Ruling::Rejected(said) => {
                    feedback += &format!("\n\nThe user declined this plan:\n{shown}They said: {said}")
                }
                _ => return Ok(true),
            }
        }
    }

    /// A plan without errors for the user's latest request.
    async fn draft_plan(&self, feedback: &str) -> Flow<(Plan, Vec<Finding>)> {
        let model = self.model_or_own(self.settings.plan_model.as_deref()).await?;
        let is_direct = builds_directly(&self.settings, &model);
        self.show_activity("Reading the repository");
        let briefing = Briefing::take(self, &model, self.read(|state| state.latest_request()) + feedback).await;
        Architect { session: self, model, briefing, is_direct }.plan().await
    }
}

impl Architect<'_> {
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
        let (session, schema) = (self.session, self.schema());
        let system = match self.is_direct {
            true => format!("{}\n{}", prompt::DIRECT_PLANNER, session.project_instructions()),
            false => format!("{}\n{}", prompt::ARCHITECT, session.project_brief()),
        };
        let mut question = self.briefing.text() + lessons;
        for tries in 0.. {
            session.show_activity("Planning");
            let request = Request {
                system: system.trim_end(),
                messages: &[Message::user(&question)],
                schema: Some(&schema),
                max_output_tokens: self.is_direct.then_some(small_plan::MAX_TOKENS),
                temperature: self.is_direct.then_some(0.0),
                ..Request::default()
            };
            match session.ask_model(NAME, &self.model, request).await? {
                Ok(parts) => return self.read(text_of(&parts)).await,
                Err(failure) if failure.code != ErrorCode::Truncated => return Err(failure.into()),
                Err(failure) => {
                    session.record(Fault::from(&failure).into_event(tries < MAX_SHORTER_TRIES))?;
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
        let session = self.session;
        session.show_activity("Looking closer");
        let findings = first.problems().unwrap_or_else(|| "- It modifies files that you have not read.".into());
        let first_text = signoff_protocol::head_and_tail(&first.text, crate::dispatch::result_budget(&self.model));
        let task = format!(
            "{}\n\n# A first plan\n{first_text}\n\n# What is wrong with it\n{findings}\n\nUse the tools to find and read the \
             files that matter, then answer with the corrected plan as JSON.",
            self.briefing.text()
        );
        let mut helper = Helper::new(session, NAME, self.model.clone(), prompt::ARCHITECT, task);
        (helper.steps, helper.schema) = (session.settings.max_architect_tool_turns, Some(self.schema()));
        match Agent::helper(session, helper).run().await {
            Ok(text) => self.read(text).await.map(Some),
            Err(halt) if Halt::is_the_models(&halt) => session.survive(halt).map(|_| None),
            Err(halt) => Err(halt),
        }
    }

    fn schema(&self) -> Value {
        match self.is_direct {
            true => small_plan::schema(&self.briefing, self.session.policy.checks.is_empty()),
            false => signoff_plan::parameters(),
        }
    }

    async fn read(&self, text: String) -> Flow<Draft> {
        let vetted = match signoff_plan::from_reply(&text) {
            Ok(plan) if self.is_direct => {
                Ok(self.session.vet(small_plan::mended(plan, self.session.workspace())).await)
            }
            Ok(plan) => Ok(self.session.vet(plan).await),
            Err(error) => {
                let fault =
                    Fault::new(ErrorCode::InvalidJson, format!("the architect's answer is not a plan: {error}"));
                self.session.record(fault.quoting(&self.model, &text).into_event(true))?;
                Err(error.to_string())
            }
        };
        Ok(Draft { text, vetted })
    }
}
