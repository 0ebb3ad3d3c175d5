//! Where a turn's work is done, and for work in a draft, the way from there to its card and the user's decision.
//!
//! Each step finds in the state how far it had come, so a turn that a crash cut short starts again from the top.

use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::{
    Attempt, DraftCard, DraftChoice, DraftResponse, Event, Mode, Outcome, Receipt, Resolver, Task, Tier, Waiver,
    some_of,
};
use signoff_workspace::DraftFiles;

use super::attempts::{Attempts, adopt_conversation, remove_drafts, remove_unfinished};
use super::card::InDraft;
use super::verdict;
use crate::applying;
use crate::background::blocking;
use crate::crew::{Crew, Shared};
use crate::halt::{Flow, Halt};
use crate::prompt;
use crate::shelf::Shelf;
use crate::state::{DraftStage, Response, State, Subject};
use crate::turn::Start;
use crate::worksite::OpenDraft;

pub(crate) struct Drafter {
    shared: Arc<Shared>,
    /// On the real tree.
    pub home: Crew,
    in_hand: Mutex<Option<Arc<InDraft>>>,
    unfinished: Mutex<Vec<Arc<InDraft>>>,
    /// The session's, while a turn shows a kept draft.
    own_mode: Mutex<Option<Mode>>,
}

impl Drafter {
    pub fn new(shared: Arc<Shared>, home: Crew) -> Self {
        Self { shared, home, in_hand: Mutex::default(), unfinished: Mutex::default(), own_mode: Mutex::default() }
    }

    pub fn draft_in_hand(&self) -> Option<Arc<OpenDraft>> {
        self.in_hand.lock().as_ref().map(|work| work.draft.clone())
    }

    pub async fn run(&self, start: Start) -> Flow {
        let Shared { journal, policy, .. } = &*self.shared;
        let (task, stage) = journal.read_turn(|turn| (turn.task.clone(), turn.drafting.stage));
        let is_draft_mode = journal.mode() == Mode::Draft && matches!(task, Task::Chat | Task::Check);
        let own = journal.read(|state| state.draft.clone()).filter(|id| self.shelf().has(id));
        match (stage, task) {
            (DraftStage::Applied, _) => verdict::check_applied(&self.home).await,
            (DraftStage::Dropped, _) => Ok(()),
            (DraftStage::Attempting, _) => self.make_attempts().await,
            (DraftStage::Open, _) if own.is_none() => self.end_without_draft(),
            (DraftStage::Open, _) if journal.read(is_at_card) => self.review(self.take(own).await?, None).await,
            (DraftStage::None, Task::Draft { draft_id, response }) => {
                self.borrow_draft_mode()?;
                self.review(self.enter(Some(draft_id)).await?, response).await
            }
            (DraftStage::None, Task::Chat) if is_draft_mode && own.is_none() && policy.attempts > 1 => {
                self.leave_earlier_work()?;
                self.home.turns.open(start).await?;
                self.make_attempts().await
            }
            (DraftStage::None, _) if !is_draft_mode => self.run_at_home(start).await,
            (DraftStage::None | DraftStage::Open, _) => {
                let work = self.enter(own).await?;
                self.work_in(&work, start).await?;
                self.review(work, None).await
            }
        }
    }

    /// However the turn's work ended, a draft that holds anything is kept.
    pub async fn wind_down(&self, worked: Flow) -> Halt {
        let put_away = self.put_away().await;
        let end = self.home.ending.wind_down(worked.and(put_away)).await;
        // Whoever has given feedback on a draft and kept it goes on with it.
        let goes_on = self
            .shared
            .journal
            .read(|state| state.draft.is_some() && state.turn.as_ref().is_some_and(|it| it.has_reply));
        let own = self.own_mode.lock().take().filter(|_| !goes_on && self.shared.journal.mode() == Mode::Draft);
        own.and_then(|mode| self.shared.journal.record(Event::ModeChanged { mode }).err()).unwrap_or(end)
    }

    /// For a session that closes while a card waits.
    pub async fn close(&self) {
        let work = self.in_hand.lock().take();
        if let Some(work) = work {
            work.draft.close().await;
        }
    }

    fn shelf(&self) -> Shelf {
        Shelf::of(&self.shared.settings)
    }

    async fn run_at_home(&self, start: Start) -> Flow {
        let journal = &self.shared.journal;
        let left = journal.read(|state| state.draft.clone().filter(|_| state.believes_in_draft));
        if let Some(id) = left.filter(|_| !journal.read_turn(|turn| turn.is_aside())) {
            journal.remind(if self.shelf().has(&id) { prompt::DRAFT_SET_ASIDE } else { prompt::DRAFT_GONE })?;
        }
        let worked = self.home.turns.run(start).await;
        let has_handed_over = worked.as_ref().is_err_and(|halt| halt.outcome == Outcome::Done);
        if has_handed_over { self.make_attempts().await } else { worked }
    }

    /// Its checks may have to run, and the agent may have to go on.
    fn borrow_draft_mode(&self) -> Flow {
        let own = Some(self.shared.journal.mode()).filter(|mode| *mode != Mode::Draft);
        *self.own_mode.lock() = own;
        own.map_or(Ok(()), |_| self.shared.journal.record(Event::ModeChanged { mode: Mode::Draft }))
    }

    /// For a turn that is taken up again.
    fn end_without_draft(&self) -> Flow {
        let journal = &self.shared.journal;
        journal.lock().withdraw_request()?;
        journal.inform("The draft has been applied or dropped meanwhile.")?;
        journal.remind(prompt::DRAFT_GONE)
    }

    /// A draft is new work, whatever plan or draft came before.
    fn leave_earlier_work(&self) -> Flow {
        let journal = &self.shared.journal;
        if journal.read(|state| state.draft.as_ref().is_some_and(|id| !self.shelf().has(id))) {
            journal.remind(prompt::DRAFT_GONE)?;
        }
        let has_old_plan = |state: &State| state.live_contract().is_some() && !state.was_approved_this_turn();
        if journal.read(has_old_plan) { journal.record(Event::PlanEnded) } else { Ok(()) }
    }

    /// Opens a draft, or without an `id` a new one.
    async fn take(&self, id: Option<String>) -> Flow<Arc<InDraft>> {
        self.close().await;
        let shelf = self.shelf();
        let slot = blocking(move || id.map_or_else(|| shelf.add(), |id| shelf.take(&id))).await?;
        let work = InDraft::open(&self.shared, &self.home.worksite, slot).await?;
        Ok(self.in_hand.lock().insert(work).clone())
    }

    /// The same, and makes it the place of this turn's work.
    async fn enter(&self, id: Option<String>) -> Flow<Arc<InDraft>> {
        let (journal, is_new) = (&self.shared.journal, id.is_none());
        let work = self.take(id).await?;
        self.leave_earlier_work()?;
        let manifest = work.manifest()?;
        let found_checks = if is_new { self.find_checks().await } else { manifest.found_checks };
        let found_checks = if self.shared.policy.checks.is_empty() { found_checks } else { Vec::new() };
        journal.record(Event::DraftOpened { draft_id: work.id(), checks: manifest.checks, found_checks })?;
        let is_only_shown =
            journal.read_turn(|turn| matches!(turn.task, Task::Draft { .. }) && !turn.drafting.has_written_challenge);
        if let Some(challenge) = manifest.challenge.filter(|_| is_only_shown) {
            journal.record(Event::ChallengeWritten(challenge))?;
        }
        if is_new {
            let card = DraftCard { draft_id: work.id(), ..DraftCard::default() };
            work.save(&card, false, journal.id()).await?;
        }
        Ok(work)
    }

    /// With no plan to name any, a draft is checked as `signoff verify` would check it.
    async fn find_checks(&self) -> Vec<String> {
        let (settings, worksite) = (self.shared.settings.clone(), self.home.worksite.clone());
        if !self.home.checks.all().is_empty() || worksite.tier == Tier::None {
            return Vec::new();
        } else if !settings.verify_checks.is_empty() {
            return settings.verify_checks.clone();
        }
        blocking(move || {
            let usual = signoff_proof::usual_check(worksite.workspace()).map(|found| found.command);
            usual
                .into_iter()
                .filter(|check| signoff_plan::not_installed(check, &settings.workspace).is_none())
                .collect()
        })
        .await
    }

    async fn work_in(&self, work: &InDraft, start: Start) -> Flow {
        self.catch_up(work).await?;
        match work.crew.turns.run(start).await {
            Err(halt) if halt.outcome != Outcome::ChecksFailed => Err(halt),
            _ => self.save_as_checked(work).await,
        }
    }

    /// Work goes on from what the user has edited meanwhile.
    async fn catch_up(&self, work: &InDraft) -> Flow {
        let catch_up = |files: &mut DraftFiles| {
            let (conflicts, mut own) = (files.look().and_then(|()| files.conflicts())?, files.diffs());
            own.retain(|file| conflicts.contains(&file.path));
            Ok(own)
        };
        let conflicting = work.draft.with(catch_up).await?;
        // The log has the agent's lines before the draft loses them.
        if !conflicting.is_empty() {
            let diffs = conflicting.iter().map(|file| format!("\n\n{} ({})\n{}", file.path, file.change, file.hunks));
            self.shared.journal.remind(&format!("{}{}", prompt::CONFLICTS, diffs.collect::<String>()))?;
        }
        work.draft.with(DraftFiles::catch_up).await
    }

    async fn save_as_checked(&self, work: &InDraft) -> Flow {
        work.stop().await;
        let card = work.card(work.crew.ending.receipt().await?).await?;
        work.save(&card, true, self.shared.journal.id()).await
    }

    async fn make_attempts(&self) -> Flow {
        let found_checks = self.find_checks().await;
        let attempts = Attempts { shared: &self.shared, home: &self.home, unfinished: &self.unfinished, found_checks };
        let attempts = attempts.make().await?;
        let Some(best) = attempts.first() else { return Ok(()) };
        self.review(self.offer(best, &attempts).await?, None).await
    }

    async fn offer(&self, chosen: &Attempt, attempts: &[Attempt]) -> Flow<Arc<InDraft>> {
        let (journal, work) = (&self.shared.journal, self.enter(Some(chosen.draft_id.clone())).await?);
        adopt_conversation(journal, &work.draft.slot.folder).await?;
        let mut manifest = work.manifest()?;
        manifest.card.attempts = attempts.to_vec();
        // What was spent on the others belongs to the price of this one.
        if journal.read_turn(|turn| !turn.drafting.attempts.is_empty()) {
            manifest.card.receipt.usage = journal.read_turn(|turn| turn.tally.usage);
        }
        work.draft.slot.save(manifest)?;
        Ok(work)
    }

    /// `given` answers the first card.
    async fn review(&self, mut work: Arc<InDraft>, mut given: Option<DraftResponse>) -> Flow {
        let journal = &self.shared.journal;
        let mut decided = journal.read(card_in_question).and_then(|(card, response)| Some((card, response?)));
        loop {
            let (card, (by, response)) = match decided.take() {
                Some(decided) => decided,
                None if work.draft.read(DraftFiles::is_empty).await? => return self.end_without_changes(&work).await,
                None => {
                    let card = self.checked_card(&work).await?;
                    let ahead = match given.take() {
                        Some(response) => Some(response),
                        None => self.flag_applies(&work, &card).await?.then(|| DraftChoice::Apply.into()),
                    };
                    (card.clone(), self.present(card, ahead).await?)
                }
            };
            let was_read = by == Resolver::Person || journal.read_turn(|turn| matches!(turn.task, Task::Draft { .. }));
            match response.choice {
                DraftChoice::Apply if verdict::apply(&self.home, &work, &card, &response, was_read).await? => {
                    self.forget(&card).await;
                    return verdict::check_applied(&self.home).await;
                }
                DraftChoice::Apply => {
                    let conflicts = work.draft.with(|files| files.conflicts()).await?;
                    journal.warn(format!(
                        "Nothing was applied: you have changed the same lines of {}.",
                        some_of(&conflicts)
                    ))?;
                }
                DraftChoice::Revise | DraftChoice::Resolve => self.work_in(&work, Start::Queued).await?,
                DraftChoice::Switch => {
                    if let Some(other) = card.attempts.iter().find(|attempt| Some(attempt.number) == response.attempt) {
                        drop(work);
                        work = self.offer(other, &card.attempts).await?;
                    }
                }
                DraftChoice::Drop => {
                    journal.remind(prompt::DRAFT_DROPPED)?;
                    return self.drop_draft(&work, &card).await;
                }
                DraftChoice::Keep => return self.keep(card),
            }
        }
    }

    /// One that was edited in a shell, or cut short, is checked first.
    async fn checked_card(&self, work: &InDraft) -> Flow<DraftCard> {
        if work.current_receipt().await?.is_none() {
            match work.crew.turns.check_alone().await {
                Err(halt) if halt.outcome != Outcome::ChecksFailed => return Err(halt),
                _ => self.save_as_checked(work).await?,
            }
        }
        let card = work.card(work.current_receipt().await?).await?;
        work.save(&card, true, self.shared.journal.id()).await.map(|()| card)
    }

    /// A flag applies what it has not seen, so the checks must pass, and nothing may need a person.
    async fn flag_applies(&self, work: &InDraft, card: &DraftCard) -> Flow<bool> {
        let is_gamed = card.attempts.iter().any(|attempt| attempt.draft_id == card.draft_id && attempt.games_checks);
        Ok(self.is_approved_ahead()
            && passes(&card.receipt)
            && !is_gamed
            && card.conflicts.is_empty()
            && applying::guarded(&self.home.worksite, &work.draft).await?.asked_about.is_empty())
    }

    fn is_approved_ahead(&self) -> bool {
        let Shared { journal, policy, .. } = &*self.shared;
        policy.approve.is_some() || (!policy.attended && journal.read(State::was_approved_this_turn))
    }

    async fn present(&self, card: DraftCard, ahead: Option<DraftResponse>) -> Flow<(Resolver, DraftResponse)> {
        let Shared { journal, policy, approver, .. } = &*self.shared;
        let _asking = approver.asking.lock().await;
        // A card that waited through a restart keeps its id only if nothing on it has changed.
        let id = journal.lock().raise(Subject::Draft(Box::new(card)))?;
        match ahead {
            Some(response) => journal.lock().resolve_draft(id.clone(), Resolver::Flag, response)?,
            None if policy.attended => {}
            None => journal.lock().settle_unanswered(Resolver::Nobody)?,
        }
        match approver.response_to(&id, "A draft is ready for your review").await {
            (by, Response::Draft(response)) => Ok((by, response)),
            (by, _) => Ok((by, DraftChoice::Keep.into())),
        }
    }

    fn keep(&self, card: DraftCard) -> Flow {
        let Shared { journal, policy, .. } = &*self.shared;
        if policy.attended {
            return Ok(());
        }
        let has_failed = self.is_approved_ahead() && !passes(&card.receipt);
        let mut receipt = card.receipt;
        receipt.flags.insert(0, format!("This is the draft {}, and none of it is in your files yet", card.draft_id));
        journal.record(Event::Receipt(receipt))?;
        Err(if has_failed { Outcome::ChecksFailed } else { Outcome::AwaitingApproval }.into())
    }

    /// The model has only answered, or has failed to change anything.
    async fn end_without_changes(&self, work: &InDraft) -> Flow {
        let card = work.manifest()?.card;
        self.drop_draft(work, &card).await?;
        if card.receipt.checks.iter().all(|check| check.after.is_none()) {
            return Ok(());
        }
        let has_passed = passes(&card.receipt);
        self.shared.journal.record(Event::Receipt(card.receipt))?;
        if has_passed { Ok(()) } else { Err(Outcome::ChecksFailed.into()) }
    }

    async fn drop_draft(&self, work: &InDraft, card: &DraftCard) -> Flow {
        self.shared.journal.record(Event::DraftDropped { draft_id: work.id() })?;
        work.draft.remove().await?;
        self.forget(card).await;
        Ok(())
    }

    /// Once one attempt is applied or dropped, the others have no use.
    async fn forget(&self, card: &DraftCard) {
        *self.in_hand.lock() = None;
        remove_drafts(&self.shelf(), &card.attempts).await;
    }

    async fn put_away(&self) -> Flow {
        remove_unfinished(&self.unfinished).await?;
        let Some(work) = self.in_hand.lock().take() else { return Ok(()) };
        work.stop().await;
        let journal = &self.shared.journal;
        if journal.read_turn(|turn| turn.drafting.stage) != DraftStage::Open {
            work.draft.close().await;
            return Ok(());
        }
        if work.draft.read(DraftFiles::is_empty).await? {
            return self.drop_draft(&work, &DraftCard::default()).await;
        }
        if work.current_receipt().await?.is_none() {
            work.save(&work.card(None).await?, false, journal.id()).await?;
            journal.inform(format!("The work so far is kept as the draft {}.", work.id()))?;
        }
        work.draft.close().await;
        Ok(())
    }
}

fn is_at_card(state: &State) -> bool {
    let is_only_shown = state.turn.as_ref().is_some_and(|turn| matches!(turn.task, Task::Draft { .. }));
    card_in_question(state).is_some() || (is_only_shown && state.inquiry.is_none())
}

/// The card that an earlier process put, with its answer if it got one. Feedback has become a queued message.
fn card_in_question(state: &State) -> Option<(DraftCard, Option<(Resolver, DraftResponse)>)> {
    let inquiry = state.inquiry.as_ref()?;
    let Subject::Draft(card) = &inquiry.subject else { return None };
    match &inquiry.response {
        Some((_, Response::Draft(response)))
            if matches!(response.choice, DraftChoice::Revise | DraftChoice::Resolve) =>
        {
            None
        }
        Some((by, Response::Draft(response))) => Some(((**card).clone(), Some((*by, response.clone())))),
        _ => Some(((**card).clone(), None)),
    }
}

fn passes(receipt: &Receipt) -> bool {
    receipt
        .checks
        .iter()
        .all(|check| check.after == Some(0) || matches!(check.waiver, Some(Waiver::Skip | Waiver::KnownToFail)))
}
