//! Ending a turn, however its work ended: every call gets its result, and changes get their receipt.

use signoff_protocol::{Decision, Event, MAIN_AGENT, Outcome, Part, ReceiptStatus, Source};

use crate::dispatch::{MAY_HAVE_TAKEN_EFFECT, RESUMABLE};
use crate::halt::{Flow, Halt};
use crate::prompt;
use crate::session::Session;
use crate::state::{NOT_RUN, Stage};

impl Session {
    pub(super) async fn wind_down(&self, worked: Flow) -> Halt {
        let halt = worked.err().unwrap_or(Outcome::Done.into());
        self.sandbox().settle().await;
        self.end_skill();
        match self.tidy(&halt).await {
            Ok(status) if halt.outcome == Outcome::Done && self.needs_person(status) => Outcome::NeedsPerson.into(),
            Ok(_) => halt.outcome.into(),
            // The first fault explains the second, unless it was already told.
            Err(later) if halt.fault.is_none() || self.read_turn(|turn| turn.has_fatal_error) => later,
            Err(_) => halt,
        }
    }

    async fn tidy(&self, halt: &Halt) -> Flow<Option<ReceiptStatus>> {
        let text = std::mem::take(&mut *self.streamed.lock());
        if !text.trim().is_empty() {
            self.record(Event::AssistantMessage { model: self.model().name().into(), parts: vec![Part::text(text)] })?;
        }
        self.close_all_calls()?;
        if let Some(fault) = &halt.fault {
            self.record(fault.clone().into_event(false))?;
        }
        if halt.outcome == Outcome::Interrupted && self.read_turn(|turn| turn.has_reply) {
            self.remind(prompt::INTERRUPTED)?;
        }
        self.end_unfinished_step().await?;
        self.issue_receipt().await
    }

    fn needs_person(&self, status: Option<ReceiptStatus>) -> bool {
        self.read_turn(|turn| {
            turn.unanswered_amendment || (turn.unanswered_question && status != Some(ReceiptStatus::Passed))
        })
    }

    /// If the log takes no more, listeners are told all the same, and the next message takes the turn up again.
    pub(super) fn finish_turn(&self, Halt { outcome, fault }: Halt) {
        let mut book = self.ledger.lock();
        let usage = book.state.turn.as_ref().map(|turn| turn.tally.usage).unwrap_or_default();
        let finished = Event::TurnFinished { outcome, usage, session_usage: book.state.usage };
        for event in fault.map(|fault| fault.into_event(false)).into_iter().chain([finished]) {
            if book.record(event.clone()).is_err() {
                book.announce(event);
            }
        }
    }

    /// Ends a turn that an earlier process left unfinished, and that is not going to be taken up.
    pub fn close_abandoned_turn(&self) -> Flow {
        if self.read(|state| state.turn.is_some()) {
            self.close_all_calls()?;
            self.finish_turn(Outcome::Interrupted.into());
        }
        Ok(())
    }

    fn close_all_calls(&self) -> Flow {
        self.ledger.lock().close_open_check()?;
        self.ledger.lock().withdraw_request()?;
        for call in self.read(|state| state.history.open_calls()) {
            if self.read_turn(|turn| turn.stage_of(&call.id)).is_none() {
                let arguments = serde_json::from_str(&call.arguments).unwrap_or(call.arguments.into());
                let (call_id, summary, tool) = (call.id, call.name.clone(), call.name);
                self.record(Event::ToolProposed { call_id, agent: MAIN_AGENT.into(), tool, arguments, summary })?;
            }
        }
        self.close_proposed_calls(|_| true)
    }

    /// Helpers' calls come after their parent's, so the last is closed first.
    pub(super) fn close_proposed_calls(&self, wanted: impl Fn(&str) -> bool) -> Flow {
        let calls: Vec<_> =
            self.read_turn(|turn| turn.calls.iter().map(|call| (call.id.clone(), call.stage)).collect());
        let own = self.read(|state| state.history.open_calls());
        let only_asks = |id: &str| own.iter().any(|call| call.id == id && RESUMABLE.contains(&call.name.as_str()));
        for (call_id, stage) in calls.into_iter().rev().filter(|(id, _)| wanted(id)) {
            if stage == Stage::Proposed {
                let (call_id, reason) = (call_id.clone(), NOT_RUN.to_owned());
                self.record(Event::ToolDecided { call_id, decision: Decision::Deny, source: Source::User, reason })?;
            }
            let output = match stage {
                Stage::Started if only_asks(&call_id) => prompt::UNANSWERED,
                Stage::Started => MAY_HAVE_TAKEN_EFFECT,
                _ => NOT_RUN,
            }
            .to_owned();
            let (images, diff, seen) = Default::default();
            self.record(Event::ToolFinished { call_id, is_error: true, output, images, diff, seen })?;
        }
        Ok(())
    }
}
