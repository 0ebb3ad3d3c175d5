//! Drafts, attempts and the challenge, as they come and go.

use signoff_protocol::{DraftCard, Event, counted, draft_remark};

use super::{Detail, Transcript};
use crate::view;

impl Transcript {
    pub(super) fn apply_to_draft(&mut self, event: &Event) {
        match event {
            Event::DraftProposed { request_id, card } => self.propose_draft(request_id, card),
            Event::DraftResolved { by, response, .. } => {
                self.question = None;
                self.print(view::draft::resolution(*by, response));
            }
            Event::DraftApplied { paths, .. } => self.print(view::draft::applied(paths)),
            _ => draft_remark(event).iter().for_each(|remark| self.print_step(remark)),
        }
    }

    fn propose_draft(&mut self, request_id: &str, card: &DraftCard) {
        // A resumed session raises its open card again.
        if self.question.replace(request_id.to_owned()).as_deref() == Some(request_id) {
            return;
        }
        let earlier = self.draft_card.replace(Box::new(card.clone()));
        let is_same_work = earlier.is_some_and(|it| it.draft_id == card.draft_id && it.files == card.files);
        if is_same_work && !card.conflicts.is_empty() {
            return self.print(view::draft::conflicts(card));
        }
        self.print(view::draft::card(card, &self.workspace, self.width));
        for file in view::draft::long_files(card) {
            let lines = counted((file.lines_added + file.lines_removed) as usize, "changed line");
            self.keep(Detail::lines(&format!("{} in the draft, {lines}", file.path), view::diff::hunks(file)));
        }
    }
}
