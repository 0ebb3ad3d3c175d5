//! Waiting for a person. A request is an event and so is its answer, so the wait survives a restart.

use signoff_hooks::Occasion;
use signoff_protocol::{
    Answer, ApprovalResponse, Event, Finding, PlanResponse, Question, Refusal, RefusalCode, Resolver, Waiver,
};

use crate::halt::Flow;
use crate::ledger::Book;
use crate::planning::errors_in;
use crate::session::{Session, find_model, mode_after_approval};
use crate::state::{Request, Response, Subject};

impl Session {
    /// With nobody there, the answer is no. Silence is never an answer.
    pub async fn ask(&self, question: Question) -> Flow<(Resolver, ApprovalResponse)> {
        let _floor = self.floor.lock().await;
        let id = self.ledger.lock().raise(Subject::Question(question))?;
        if !self.policy.attended {
            self.ledger.lock().settle_unanswered(Resolver::Nobody)?;
        }
        match self.response_to(&id, "Signoff has a question").await {
            (by, Response::Approval(response)) => Ok((by, response)),
            (by, Response::Plan(_)) => Ok((by, Answer::No.into())),
        }
    }

    pub async fn response_to(&self, id: &str, message: &str) -> (Resolver, Response) {
        let response = self.ledger.until(|state| state.request.as_ref().filter(|it| it.id == id)?.response.clone());
        let notify = async {
            // Whatever the hook says, the person is still needed.
            _ = self.hook(Occasion::Notification { kind: "permission_prompt", message }).await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            response = response => response,
            never = notify => never,
        }
    }

    pub fn take_answer(&self, request_id: String, mut response: ApprovalResponse) -> Result<(), Refusal> {
        let mut book = self.ledger.lock();
        let Subject::Question(question) = book.open_subject(&request_id)? else {
            return Err(Refusal::invalid("that request is a plan; answer it with plan_response"));
        };
        if matches!((&question, response.answer), (Question::Amendment { .. }, Answer::Once)) {
            response.answer = Answer::Accept;
        }
        if !question.answers().contains(&response.answer) {
            let answers: Vec<_> = question.answers().iter().map(Answer::to_string).collect();
            return Err(Refusal::invalid(format!("that request takes {}", answers.join(", "))));
        }
        if response.answer == Answer::Text && response.text.as_ref().is_none_or(|text| text.trim().is_empty()) {
            return Err(Refusal::invalid("the answer `text` needs a text"));
        }
        if let (Question::Tool { rules, .. }, Answer::Session | Answer::Always) = (question, response.answer) {
            let rules = response.rules.clone().unwrap_or(rules);
            self.add_rules(&rules, response.answer == Answer::Always)?;
            book.record(Event::RulesAdded { rules })?;
        }
        Ok(book.record(Event::ApprovalResolved { request_id, by: Resolver::Person, response })?)
    }

    fn add_rules(&self, rules: &[String], for_good: bool) -> Result<(), Refusal> {
        let mut gate = self.gate.read().clone();
        gate.add_allow_rules(rules, if for_good { "your answer" } else { "this session" }).map_err(Refusal::invalid)?;
        if for_good {
            self.settings.add_allow_rules(rules).map_err(Refusal::failed)?;
            self.sandbox().accept_protected();
        }
        *self.gate.write() = gate;
        Ok(())
    }

    pub async fn take_plan_response(&self, request_id: String, mut response: PlanResponse) -> Result<(), Refusal> {
        if !matches!(self.ledger.lock().open_subject(&request_id)?, Subject::Plan { .. }) {
            return Err(Refusal::invalid("that request is not a plan; answer it with approval_response"));
        }
        let mut model = None;
        if response.approved {
            mode_after_approval(response.mode)?;
            self.check_waivers(&response.waivers)?;
            if let Some(edited) = response.plan.take() {
                let (plan, findings) = self.vet(edited).await;
                if findings.iter().any(Finding::is_error) {
                    return Err(Refusal::invalid(format!("the edited plan has errors:\n{}", errors_in(&findings))));
                }
                response.plan = Some(plan);
            }
            if let Some(name) = &response.model {
                model = Some(find_model(&self.settings, Some(name)).await?);
            }
        }
        // Another tab may have answered meanwhile.
        let mut book = self.ledger.lock();
        book.open_subject(&request_id)?;
        model.map_or(Ok(()), |model| self.switch_model(&mut book, model))?;
        Ok(book.resolve_plan(request_id, Resolver::Person, response)?)
    }

    fn check_waivers(&self, waivers: &std::collections::BTreeMap<String, Waiver>) -> Result<(), Refusal> {
        match self.policy.checks.iter().find(|check| waivers.contains_key(*check)) {
            Some(check) => Err(Refusal::invalid(format!("`{check}` was given with --check, so it cannot be waived"))),
            None => Ok(()),
        }
    }
}

impl Book {
    /// Returns the request's id. One that an earlier process raised keeps its id, and its answer if it got one.
    pub fn raise(&mut self, subject: Subject) -> Flow<String> {
        let earlier = self.state.request.as_ref().filter(|request| request.subject == subject);
        let request_id = match earlier.map(|request| (request.id.clone(), &request.response)) {
            Some((id, Some((by, _)))) if *by != Resolver::Withdrawn && subject.call_id().is_some() => return Ok(id),
            Some((id, None)) => id,
            _ => {
                self.withdraw_request()?;
                format!("request-{}", self.state.seq + 1)
            }
        };
        let id = request_id.clone();
        self.record(match subject {
            Subject::Question(question) => Event::ApprovalRequested { request_id, question },
            Subject::Plan { plan, findings, call_id } => Event::PlanProposed { request_id, plan, findings, call_id },
        })?;
        Ok(id)
    }

    pub fn resolve_plan(&mut self, request_id: String, by: Resolver, response: PlanResponse) -> Flow {
        let approved = response.approved;
        self.close_open_check()?;
        self.record(Event::PlanResolved { request_id, by, response })?;
        if approved { self.record(Event::ModeChanged { mode: self.state.mode }) } else { Ok(()) }
    }

    /// Says no to the open request, if there is one.
    pub fn settle_unanswered(&mut self, by: Resolver) -> Flow {
        match self.state.open_request().map(|request| (request.id.clone(), request.is_open_plan())) {
            Some((request_id, true)) => self.resolve_plan(request_id, by, PlanResponse::default()),
            Some((request_id, _)) => {
                self.record(Event::ApprovalResolved { request_id, by, response: Answer::No.into() })
            }
            None => Ok(()),
        }
    }

    pub fn withdraw_request(&mut self) -> Flow {
        self.settle_unanswered(Resolver::Withdrawn)
    }

    /// After a change of mode, the call is judged again.
    pub fn withdraw_question_about_a_call(&mut self) -> Flow {
        use Question::{Amendment, Directory, Tool};
        match self.state.open_request().map(|request| &request.subject) {
            Some(Subject::Question(Tool { .. } | Directory { .. } | Amendment { made_by: None, .. })) => {
                self.withdraw_request()
            }
            _ => Ok(()),
        }
    }

    fn open_subject(&self, id: &str) -> Result<Subject, Refusal> {
        match self.state.open_request() {
            Some(Request { id: open, subject, .. }) if open == id => Ok(subject.clone()),
            _ => Err(Refusal::new(
                RefusalCode::StaleRequest,
                format!("`{id}` is not an open request; it may have been answered"),
            )),
        }
    }
}
