//! Waiting for a person. A request is an event and so is its answer, so the wait survives a restart.

use std::sync::Arc;

use signoff_hooks::Occasion;
use signoff_protocol::{Answer, ApprovalResponse, Question, Resolver};
use tokio::sync::Mutex;

use crate::halt::Flow;
use crate::hooks::Hooks;
use crate::journal::Journal;
use crate::state::{Response, Subject};

pub(crate) struct Approver {
    pub journal: Arc<Journal>,
    pub hooks: Arc<Hooks>,
    /// A person is there to answer.
    pub attended: bool,
    /// Held while a person is asked, since concurrent calls must take turns.
    pub asking: Mutex<()>,
}

impl Approver {
    /// With nobody there, the answer is no. Silence is never an answer.
    pub async fn ask(&self, question: Question) -> Flow<(Resolver, ApprovalResponse)> {
        let _asking = self.asking.lock().await;
        let id = self.journal.lock().raise(Subject::Question(question))?;
        if !self.attended {
            self.journal.lock().settle_unanswered(Resolver::Nobody)?;
        }
        match self.response_to(&id, "Signoff has a question").await {
            (by, Response::Approval(response)) => Ok((by, response)),
            (by, _) => Ok((by, Answer::No.into())),
        }
    }

    pub async fn response_to(&self, id: &str, message: &str) -> (Resolver, Response) {
        let response = self.journal.until(|state| state.inquiry.as_ref().filter(|it| it.id == id)?.response.clone());
        let notify = async {
            // Whatever the hook says, the person is still needed.
            _ = self.hooks.run(Occasion::Notification { kind: "permission_prompt", message }).await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            response = response => response,
            never = notify => never,
        }
    }
}
