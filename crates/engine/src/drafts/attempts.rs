//! Several drafts of one task, each from a clean tree and with a log of its own, until one is proven.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::stream::{self, StreamExt};
use parking_lot::Mutex;
use signoff_protocol::{
    Attempt, DraftCard, ErrorCode, Event, Message, Outcome, ReceiptStatus, ResetCause, calls_of, head_and_tail,
};

use super::card::InDraft;
use super::gaming::games_checks;
use super::ranking::{self, is_good_enough};
use super::relay::relay;
use crate::background::blocking;
use crate::context::drop_reasoning;
use crate::crew::{Crew, Shared};
use crate::halt::{Flow, Halt};
use crate::journal::Journal;
use crate::prompt;
use crate::shelf::Shelf;
use crate::turn::{Start, close_calls_of_helpers};

const LOG: &str = "attempt.ndjson";
/// Few enough for a provider's rate limit, and for the checks on one machine.
const MAX_AT_ONCE: usize = 4;
/// Of each earlier attempt's change, and of how it failed.
const MAX_TOLD_BYTES: usize = 700;
/// Attempts that start together know nothing of each other, and must still differ where a model always answers alike.
const APPROACHES: [&str; 4] = [
    "Before you change anything, work out the root cause from the callers and the tests, and fix it there.",
    "Begin with a test that shows what the request wants, edge cases included, and then make it pass.",
    "Distrust the first idea that comes to mind. Name two ways to do it, and take the one that you would not have.",
    "Read the request again word by word, and make the smallest change that meets all of it.",
];

pub(super) struct Attempts<'a> {
    pub shared: &'a Arc<Shared>,
    pub home: &'a Crew,
    /// Those that have begun and not finished. Whoever drops the work removes them.
    pub unfinished: &'a Mutex<Vec<Arc<InDraft>>>,
    pub found_checks: Vec<String>,
}

struct Finished {
    attempt: Attempt,
    /// What would stop every other attempt too.
    fatal: Option<Halt>,
    told: String,
}

impl Attempts<'_> {
    /// Gives all that were finished in this turn, best first.
    pub async fn make(&self) -> Flow<Vec<Attempt>> {
        let Shared { settings, policy, journal, models, prefixes, .. } = &**self.shared;
        close_calls_of_helpers(journal)?;
        prefixes.for_model(&models.current()).await?;
        if self.home.turns.challenger.is_wanted() {
            self.home.turns.challenger.write().await?;
        }
        let earlier = journal.read_turn(|turn| turn.drafting.attempts.clone());
        let is_over = earlier.iter().any(is_good_enough);
        let numbers = (1..=policy.attempts).filter(|number| !is_over && earlier.iter().all(|it| it.number != *number));
        // One after another, each knows what has been spent. A server of one's own has no speed to gain.
        let at_once =
            if settings.max_cost.is_some() || models.current().is_on_own_hardware() { 1 } else { MAX_AT_ONCE };
        let history = Mutex::new(
            earlier.iter().map(|it| format!("- Attempt {}: {}", it.number, it.summary())).collect::<Vec<_>>(),
        );
        let numbers: Vec<u32> = numbers.collect();
        let mut running = stream::iter(numbers)
            .map(|number| self.make_one(number, history.lock().join("\n")))
            .buffer_unordered(at_once);

        let mut fatal = None;
        while let Some(finished) = running.next().await {
            let Finished { attempt, fatal: halt, told } = finished?;
            history.lock().push(told);
            let is_only_an_answer =
                attempt.files == 0 && attempt.stopped.is_none() && attempt.status != ReceiptStatus::Failed;
            let is_last = is_good_enough(&attempt) || halt.is_some() || (is_only_an_answer && attempt.number == 1);
            journal.record(Event::AttemptFinished(attempt))?;
            if is_last {
                fatal = halt;
                break;
            }
        }
        drop(running);
        remove_unfinished(self.unfinished).await?;
        close_calls_of_helpers(journal)?;

        let attempts = ranking::best_first(journal.read_turn(|turn| turn.drafting.attempts.clone()));
        match fatal {
            Some(halt) if attempts.iter().all(|attempt| attempt.files == 0) => {
                remove_drafts(&Shelf::of(settings), &attempts).await;
                Err(halt)
            }
            Some(halt) => journal.record_recovered(halt).map(|_| attempts),
            None => Ok(attempts),
        }
    }

    async fn make_one(&self, number: u32, earlier: String) -> Flow<Finished> {
        let (session, of) = (&self.shared.journal, self.shared.policy.attempts);
        let shelf = Shelf::of(&self.shared.settings);
        let slot = blocking(move || shelf.add()).await?;
        let (draft_id, journal) = (slot.id.clone(), Arc::new(fork(session, slot.folder.join(LOG)).await?));
        let shared = Arc::new(self.shared.for_attempt(journal.clone()));
        let own = InDraft::open(&shared, &self.home.worksite, slot).await?;
        self.unfinished.lock().push(own.clone());

        let started = Event::AttemptStarted { number, of, draft_id: draft_id.clone() };
        session.record(started.clone())?;
        journal.record(Event::DraftOpened { draft_id, checks: Vec::new(), found_checks: self.found_checks.clone() })?;
        journal.record(started)?;
        if number > 1 {
            journal.remind(&briefing(number, of, &earlier))?;
        }
        let relayed = relay(&journal, session, number);
        let work = async { (self.work_in(&own, number).await, journal.close()).0 };
        let (finished, relayed) = tokio::join!(work, relayed);
        relayed?;
        own.draft.close().await;
        self.unfinished.lock().retain(|other| finished.is_err() || !Arc::ptr_eq(other, &own));
        finished
    }

    async fn work_in(&self, own: &InDraft, number: u32) -> Flow<Finished> {
        let worked = Box::pin(own.crew.turns.run(Start::Resumed)).await;
        let halt = worked.err().filter(|halt| halt.outcome != Outcome::ChecksFailed);
        own.stop().await;
        let receipt = own.crew.ending.receipt().await?;
        let card = own.card(receipt).await?;
        own.save(&card, halt.is_none(), self.shared.journal.id()).await?;
        let (shown, before) = (card.clone(), own.draft.origin.clone());
        let is_gamed = blocking(move || games_checks(&shown, &before)).await;
        let attempt = ranking::attempt(number, &card, is_gamed, halt.as_ref().map(Halt::message));
        let told = account(&own.crew.turns.journal, &attempt, &card);
        Ok(Finished { attempt, fatal: halt.filter(|halt| !may_go_better(halt)), told })
    }
}

/// A journal that starts as the session's, so that the attempt takes the turn up from where it stands.
async fn fork(session: &Journal, path: PathBuf) -> Flow<Journal> {
    let copied = session.lock().log().map(|log| fs::copy(log.path(), &path))?;
    copied.map_err(|error| Halt::failed(ErrorCode::Storage, format!("cannot write {}: {error}", path.display())))?;
    let secrets = session.secrets.clone();
    Ok(blocking(move || Journal::open(&path, secrets)).await?.0)
}

fn may_go_better(halt: &Halt) -> bool {
    use ErrorCode::{
        ContextOverflow, InvalidJson, PlanGenerationFailed, RepeatedCall, Truncated, Unfinished, UnusableReply,
    };
    let is_the_models_own = |code| {
        matches!(
            code,
            ContextOverflow
                | InvalidJson
                | PlanGenerationFailed
                | RepeatedCall
                | Truncated
                | Unfinished
                | UnusableReply
        )
    };
    halt.code().is_none_or(is_the_models_own)
}

fn briefing(number: u32, of: u32, earlier: &str) -> String {
    let approach = APPROACHES[(number as usize - 2) % APPROACHES.len()];
    let earlier =
        if earlier.is_empty() { String::new() } else { format!("\n\n{}\n{earlier}", prompt::EARLIER_ATTEMPTS) };
    format!("This is attempt {number} of {of}, from a clean start. {approach}{earlier}")
}

/// What it tried and how that failed, in a few lines.
fn account(journal: &Journal, attempt: &Attempt, card: &DraftCard) -> String {
    let changed_lines =
        |hunks: &str| hunks.lines().filter(|line| line.starts_with(['+', '-'])).collect::<Vec<_>>().join("\n");
    let change: Vec<_> =
        card.files.iter().map(|file| format!("{}\n{}", file.path, changed_lines(&file.hunks))).collect();
    let failures = journal.read_turn(|turn| {
        turn.checked.values().filter(|run| run.exit_code() != Some(0)).map(|run| run.output.clone()).collect::<Vec<_>>()
    });
    let findings = card.receipt.proof.iter().flat_map(|proof| &proof.findings).map(|finding| finding.text.clone());
    let faults: Vec<_> = failures.into_iter().chain(findings).collect();
    let [change, faults] =
        [change, faults].map(|texts| head_and_tail(texts.join("\n").trim(), MAX_TOLD_BYTES).into_owned());
    format!("- Attempt {}: {}. It changed:\n{change}\nWhat was wrong:\n{faults}", attempt.number, attempt.summary())
}

/// Makes the conversation of the attempt in `folder` the session's own, so that feedback reaches an agent that knows the work.
pub(super) async fn adopt_conversation(session: &Journal, folder: &Path) -> Flow {
    let (log, secrets) = (folder.join(LOG), session.secrets.clone());
    if !log.exists() {
        return Ok(());
    }
    let (attempt, _) = blocking(move || Journal::open(&log, secrets)).await?;
    let mut messages = attempt.read(|state| state.history.messages().to_vec());
    attempt.close();
    drop_reasoning(&mut messages);
    // Front ends show replies, and not resets.
    let is_answer =
        |last: &mut Message| matches!(last, Message::Assistant { parts, .. } if calls_of(parts).next().is_none());
    let answer = messages.pop_if(is_answer);
    session.record(Event::ContextReset { cause: ResetCause::Attempt, messages })?;
    match answer {
        Some(Message::Assistant { model, parts }) => session.record(Event::AssistantMessage { model, parts }),
        _ => Ok(()),
    }
}

pub(super) async fn remove_unfinished(unfinished: &Mutex<Vec<Arc<InDraft>>>) -> Flow {
    let unfinished = std::mem::take(&mut *unfinished.lock());
    for attempt in unfinished {
        attempt.stop().await;
        attempt.crew.turns.journal.close();
        attempt.draft.remove().await?;
    }
    Ok(())
}

/// One that is open somewhere stays.
pub(super) async fn remove_drafts(shelf: &Shelf, attempts: &[Attempt]) {
    let (shelf, ids): (_, Vec<_>) = (shelf.clone(), attempts.iter().map(|attempt| attempt.draft_id.clone()).collect());
    blocking(move || ids.iter().for_each(|id| _ = shelf.take(id).and_then(|slot| slot.remove()))).await;
}
