//! Raising and settling what a person is asked. Each is a decision and its event, with nothing between them.

use signoff_protocol::{
    Answer, CUT_SHORT, DraftChoice, DraftResponse, Event, FileDiff, PlanResponse, Question, Refusal, RefusalCode,
    Resolver,
};

use super::core::LockedJournal;
use crate::halt::Flow;
use crate::prompt;
use crate::state::{Inquiry, Subject};

/// A request's id is this and the `seq` of the event that raised it.
const REQUEST: &str = "request-";

impl LockedJournal {
    /// Returns the request's id. One that an earlier process raised keeps its id, and its answer if it got one.
    pub fn raise(&mut self, mut subject: Subject) -> Flow<String> {
        let whole_diffs = subject.abridge();
        let earlier = self.state.inquiry.as_ref().filter(|inquiry| inquiry.subject == subject);
        let request_id = match earlier.map(|inquiry| (inquiry.id.clone(), &inquiry.response)) {
            Some((id, Some((by, _)))) if *by != Resolver::Withdrawn && subject.call_id().is_some() => return Ok(id),
            Some((id, None)) => id,
            _ => {
                self.withdraw_request()?;
                format!("{REQUEST}{}", self.state.seq + 1)
            }
        };
        let id = request_id.clone();
        self.whole_diffs = whole_diffs;
        self.record(match subject {
            Subject::Question(question) => Event::ApprovalRequested { request_id, question },
            Subject::Plan { plan, findings, call_id } => Event::PlanProposed { request_id, plan, findings, call_id },
            Subject::Draft(card) => Event::DraftProposed { request_id, card },
        })?;
        Ok(id)
    }

    pub fn resolve_plan(&mut self, request_id: String, by: Resolver, response: PlanResponse) -> Flow {
        let approved = response.approved;
        if !approved {
            self.close_open_check()?;
        }
        self.record(Event::PlanResolved { request_id, by, response })?;
        if approved { self.record(Event::ModeChanged { mode: self.state.mode }) } else { Ok(()) }
    }

    /// Feedback joins the queue of messages, where it outlasts a crash.
    pub fn resolve_draft(&mut self, request_id: String, by: Resolver, response: DraftResponse) -> Flow {
        let goes_on = matches!(response.choice, DraftChoice::Revise | DraftChoice::Resolve);
        let text = response.feedback.clone().filter(|text| !text.trim().is_empty()).unwrap_or(prompt::RESOLVE.into());
        self.record(Event::DraftResolved { request_id, by, response })?;
        if goes_on { self.record(Event::MessageQueued { text, images: Vec::new() }) } else { Ok(()) }
    }

    /// Says no to the open request, if there is one.
    pub fn settle_unanswered(&mut self, by: Resolver) -> Flow {
        let Some(inquiry) = self.state.open_inquiry() else { return Ok(()) };
        let request_id = inquiry.id.clone();
        match inquiry.subject {
            Subject::Plan { .. } => self.resolve_plan(request_id, by, PlanResponse::default()),
            Subject::Draft(_) => {
                self.record(Event::DraftResolved { request_id, by, response: DraftChoice::Keep.into() })
            }
            Subject::Question(_) => {
                self.record(Event::ApprovalResolved { request_id, by, response: Answer::No.into() })
            }
        }
    }

    pub fn withdraw_request(&mut self) -> Flow {
        self.settle_unanswered(Resolver::Withdrawn)
    }

    /// After a change of mode, the call is judged again.
    pub fn withdraw_question_about_a_call(&mut self) -> Flow {
        use Question::{Amendment, Directory, Tool};
        match self.state.open_inquiry().map(|inquiry| &inquiry.subject) {
            Some(Subject::Question(Tool { .. } | Directory { .. } | Amendment { made_by: None, .. })) => {
                self.withdraw_request()
            }
            _ => Ok(()),
        }
    }

    pub fn open_subject(&self, id: &str) -> Result<Subject, Refusal> {
        match self.state.open_inquiry() {
            Some(Inquiry { id: open, subject, .. }) if open == id => Ok(subject.clone()),
            _ if id
                .strip_prefix(REQUEST)
                .and_then(|seq| seq.parse().ok())
                .is_some_and(|seq: u64| seq <= self.state.seq) =>
            {
                Err(Refusal::new(
                    RefusalCode::StaleRequest,
                    "that has been answered already, perhaps in another window",
                ))
            }
            _ => Err(Refusal::new(RefusalCode::StaleRequest, format!("this session has no request `{id}`"))),
        }
    }

    pub fn whole_diffs_of(&self, id: &str) -> Result<Vec<FileDiff>, Refusal> {
        self.open_subject(id)?;
        let none = || Refusal::new(RefusalCode::NotFound, "there are no more lines at hand than the request holds");
        self.whole_diffs.clone().ok_or_else(none)
    }

    /// Ends the record of a check whose run is dropped, by an answer at the card, an interrupt or a crash.
    pub fn close_open_check(&mut self) -> Flow {
        let Some(check) = self.state.turn.as_ref().and_then(|turn| turn.open_check.clone()) else { return Ok(()) };
        let (command, phase, output) = (check.command, check.phase, CUT_SHORT.into());
        self.record(Event::CheckFinished { command, phase, exit_code: None, output, skipped: false, unwritten: None })
    }
}
