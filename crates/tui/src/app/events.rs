//! What the session's events set in motion, beyond what the transcript shows of them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use signoff_protocol::{Event, ReceiptStanding, Record, counted};

use super::choices::PlanChoices;
use super::{App, LastReceipt};
use crate::flow;
use crate::transcript::Transcript;
use crate::view::{self, Footer};

/// A resumed session shows this many turns, so that a long one opens as fast as a short one.
const REPLAYED_TURNS: usize = 20;
/// After a turn this long the user has probably looked away.
const LONG_TURN: Duration = Duration::from_secs(10);

impl App {
    /// Shows another session: `past` is its log so far, and `events` what follows.
    pub fn attach(&mut self, past: &[Arc<Record>], running: bool, events: BoxStream<'static, Arc<Record>>) {
        self.withdraw_request();
        self.transcript.settle();
        self.transcript = Transcript::following(&mut self.transcript);
        self.footer = Footer::default();
        self.receipt = None;
        self.plan_choices = PlanChoices::default();
        self.events = events.fuse().boxed();

        let mut kept: Vec<&Record> = Vec::new();
        for record in past {
            self.footer.apply(&record.event);
            // The turns that are not replayed may hold this event.
            if let Event::SessionStarted { workspace, .. } = &record.event {
                self.transcript.workspace.clone_from(workspace);
            }
            match record.event {
                Event::Rewound { to } => kept.retain(|earlier| earlier.seq < Some(to)),
                _ => kept.push(record),
            }
        }
        let turns: Vec<_> = (0..kept.len()).filter(|&at| matches!(kept[at].event, Event::TurnStarted { .. })).collect();
        let hidden = turns.len().saturating_sub(REPLAYED_TURNS);
        if hidden > 0 {
            kept.drain(..turns[hidden]);
            self.transcript
                .print(view::note(&format!("{} not shown; /export has all.", counted(hidden, "earlier turn"))));
        }
        let mut open_request = None;
        for record in kept {
            self.transcript.apply(&record.event);
            self.track_receipt(record);
            if closes_dialog(&record.event) {
                open_request = Some(&record.event).filter(|event| event.raises_request());
            }
        }
        self.transcript.resume(running);
        if let Some(event) = open_request {
            self.answer(event);
        }
        self.ask_about_receipt();
        self.ui.refresh_status_line();
    }

    pub fn apply(&mut self, record: &Record) {
        let event = &record.event;
        if matches!(event, Event::TurnFinished { .. }) && self.transcript.turn_time() > Some(LONG_TURN) {
            self.notify("Signoff has finished");
        }
        self.transcript.apply(event);
        self.track_receipt(record);
        if matches!(event, Event::TurnFinished { .. } | Event::Undone { .. }) {
            self.ask_about_receipt();
        }
        // A stop drops its messages one by one, and they are to come back in their order.
        if !matches!(event, Event::QueuedMessageDropped) {
            for message in std::mem::take(&mut self.transcript.queue.returned).iter().rev() {
                self.composer.restore_message(&message.text, &message.images);
            }
        }
        if self.footer.apply(event) {
            self.ui.refresh_status_line();
        }
        if event.raises_request() {
            self.notify("Signoff needs your answer");
        }
        if closes_dialog(event) {
            self.withdraw_request();
            self.answer(event);
        }
    }

    fn track_receipt(&mut self, record: &Record) {
        match &record.event {
            Event::Receipt(receipt) => {
                let has_tests = !receipt.challenge_tests.is_empty();
                self.receipt = record.seq.map(|seq| LastReceipt { seq, has_tests, ..LastReceipt::default() });
            }
            Event::Undone { .. } => {
                self.receipt = self.receipt.map(|LastReceipt { seq, has_tests, .. }| LastReceipt {
                    seq,
                    has_tests,
                    ..LastReceipt::default()
                });
            }
            Event::TurnStarted { .. } | Event::Rewound { .. } => self.receipt = None,
            _ => {}
        }
    }

    fn ask_about_receipt(&mut self) {
        if let Some(LastReceipt { seq, .. }) = self.receipt {
            self.start(|ui| flow::offer_receipt_keys(ui, seq));
        }
    }

    pub fn note_standing(&mut self, seq: u64, standing: &ReceiptStanding) {
        if let Some(receipt) = self.receipt.as_mut().filter(|receipt| receipt.seq == seq) {
            (receipt.can_undo, receipt.can_commit) = (standing.can_undo, standing.can_commit);
            receipt.can_keep_tests = receipt.has_tests && standing.can_undo;
        }
    }

    fn answer(&mut self, event: &Event) {
        self.answering = match event.clone() {
            Event::ApprovalRequested { request_id, question } => {
                Some(self.start(|ui| flow::answer_question(ui, request_id, question)))
            }
            Event::PlanProposed { request_id, plan, .. } => {
                Some(self.start(|ui| flow::review_plan(ui, request_id, plan)))
            }
            Event::DraftProposed { request_id, card } => {
                Some(self.start(|ui| flow::review_draft(ui, request_id, *card)))
            }
            _ => None,
        };
    }

    fn withdraw_request(&mut self) {
        if let Some(flow) = self.answering.take() {
            flow.abort();
        }
    }
}

/// After a restart, what is still open is raised again.
fn closes_dialog(event: &Event) -> bool {
    event.raises_request() || event.ends_request() || matches!(event, Event::SessionStarted { .. })
}
