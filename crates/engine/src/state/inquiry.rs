//! What a person was last asked, and what they said. One thing is asked at a time.

use signoff_protocol::{
    ApprovalResponse, DraftCard, DraftResponse, Event, FileDiff, Finding, Plan, PlanResponse, Question, Resolver,
    abridge,
};

#[derive(Clone)]
pub(crate) struct Inquiry {
    pub id: String,
    pub subject: Subject,
    pub response: Option<(Resolver, Response)>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Subject {
    Question(Question),
    Plan { plan: Plan, findings: Vec<Finding>, call_id: Option<String> },
    Draft(Box<DraftCard>),
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "a session holds one")]
pub(crate) enum Response {
    Approval(ApprovalResponse),
    Plan(PlanResponse),
    Draft(DraftResponse),
}

impl Subject {
    /// Cuts its diffs down to what fits in an event. Gives them whole, if any had to be cut.
    pub fn abridge(&mut self) -> Option<Vec<FileDiff>> {
        let (files, abridged) = match self {
            Self::Question(Question::Amendment { files, abridged, .. }) => (files, abridged),
            Self::Draft(card) => (&mut card.files, &mut card.abridged),
            Self::Question(_) | Self::Plan { .. } => return None,
        };
        let whole = files.clone();
        *abridged = abridge(files);
        abridged.is_some().then_some(whole)
    }

    pub fn call_id(&self) -> Option<&str> {
        use Question::{Amendment, Directory, Tool};
        match self {
            Self::Plan { call_id, .. } | Self::Question(Amendment { call_id, .. }) => call_id.as_deref(),
            Self::Question(Tool { call_id, .. } | Directory { call_id, .. } | Question::Question { call_id, .. }) => {
                Some(call_id)
            }
            Self::Draft(_) => None,
        }
    }
}

impl Inquiry {
    pub fn is_open_plan(&self) -> bool {
        self.response.is_none() && matches!(self.subject, Subject::Plan { .. })
    }

    pub(super) fn apply(latest: &mut Option<Self>, event: &Event) {
        let mut raise = |id: &str, subject: Subject| {
            *latest = Some(Self { id: id.to_owned(), subject, response: None });
        };
        let (id, by, response) = match event {
            Event::ApprovalRequested { request_id, question } => {
                return raise(request_id, Subject::Question(question.clone()));
            }
            Event::PlanProposed { request_id, plan, findings, call_id } => {
                let (plan, findings, call_id) = (plan.clone(), findings.clone(), call_id.clone());
                return raise(request_id, Subject::Plan { plan, findings, call_id });
            }
            Event::DraftProposed { request_id, card } => return raise(request_id, Subject::Draft(card.clone())),
            Event::TurnStarted { .. } | Event::TurnFinished { .. } | Event::DraftOpened { .. } => {
                return *latest = None;
            }
            Event::DraftResolved { request_id, by, response } => (request_id, by, Response::Draft(response.clone())),
            Event::ApprovalResolved { request_id, by, response } => {
                (request_id, by, Response::Approval(response.clone()))
            }
            Event::PlanResolved { request_id, by, response } => (request_id, by, Response::Plan(response.clone())),
            _ => return,
        };
        match latest {
            Some(inquiry) if inquiry.id == *id => inquiry.response = Some((*by, response)),
            // The request's own line was damaged, so the answer must not be taken for an earlier one's.
            _ => *latest = None,
        }
    }
}
