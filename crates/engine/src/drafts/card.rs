//! A crew at work in a draft, and that draft's card.

use std::sync::Arc;

use signoff_protocol::{DraftCard, Receipt, first_line, some_of};
use signoff_workspace::DraftFiles;

use crate::applying::{self, Guarded};
use crate::challenge::can_keep;
use crate::crew::{Crew, Shared};
use crate::halt::Flow;
use crate::shelf::{Manifest, Shelf, Slot};
use crate::state::State;
use crate::worksite::{OpenDraft, Worksite};

const MAX_TITLE_CHARS: usize = 100;

pub(super) struct InDraft {
    pub crew: Crew,
    pub draft: Arc<OpenDraft>,
    shelf: Shelf,
    /// The real tree.
    origin: Arc<Worksite>,
}

impl InDraft {
    pub async fn open(shared: &Arc<Shared>, origin: &Arc<Worksite>, slot: Slot) -> Flow<Arc<Self>> {
        let (worksite, draft) = origin.draft_in(slot, shared.journal.clone()).await?;
        shared.journal.read(|state| worksite.tools.seen.restore(&state.seen));
        let (crew, shelf) = (Crew::new(shared, worksite), Shelf::of(&shared.settings));
        Ok(Arc::new(Self { crew, draft, shelf, origin: origin.clone() }))
    }

    pub fn id(&self) -> String {
        self.draft.slot.id.clone()
    }

    /// An empty one, if it has not been saved yet.
    pub fn manifest(&self) -> Flow<Manifest> {
        let id = &self.draft.slot.id;
        Ok(if self.shelf.has(id) { self.shelf.manifest(id)? } else { Manifest::default() })
    }

    /// The saved receipt, if the draft is still as that found it.
    pub async fn current_receipt(&self) -> Flow<Option<Receipt>> {
        let (manifest, revision) = (self.manifest()?, self.crew.worksite.revision().await?.number);
        Ok((manifest.revision == Some(revision)).then_some(manifest.card.receipt))
    }

    /// Without a `receipt`, the draft has not been checked as it stands.
    pub async fn card(&self, receipt: Option<Receipt>) -> Flow<DraftCard> {
        let (journal, earlier) = (&self.crew.turns.journal, self.manifest()?.card);
        let look = |files: &mut DraftFiles| {
            Ok((files.look()?, files.diffs_with_renames(), files.dependencies(), files.conflicts()?))
        };
        let ((), mut files, dependencies, conflicts) = self.draft.with(look).await?;
        let Guarded { denied, asked_about } = applying::guarded(&self.origin, &self.draft).await?;
        files.retain(|file| !denied.contains(&file.path));

        let mut receipt = receipt.unwrap_or_default();
        let warnings = [
            ("A rule forbids changing this, so it is not applied", denied),
            ("This is protected, so read its change closely", asked_about),
        ];
        for (warning, paths) in warnings.into_iter().filter(|(_, paths)| !paths.is_empty()) {
            receipt.flags.retain(|flag| !flag.starts_with(warning));
            receipt.flags.push(format!("{warning}: {}", some_of(&paths)));
        }
        note_if_outdated(&self.draft, &mut receipt).await?;
        let tests = journal.read(State::challenge_in_force).into_iter().flat_map(|challenge| challenge.tests);
        let challenge_tests =
            tests.filter(|test| can_keep(&self.draft.workspace, test)).map(|test| test.path).collect();
        let title = Some(earlier.title).filter(|title| !title.is_empty()).unwrap_or_else(|| journal.read(title_of));
        let (draft_id, attempts) = (self.id(), earlier.attempts);
        Ok(DraftCard {
            draft_id,
            title,
            files,
            dependencies,
            receipt,
            attempts,
            challenge_tests,
            conflicts,
            abridged: None,
        })
    }

    /// Puts it on the shelf, where it outlives this process.
    pub async fn save(&self, card: &DraftCard, is_checked: bool, session_id: &str) -> Flow {
        let (journal, earlier) = (&self.crew.turns.journal, self.manifest()?);
        let found_checks = journal.read_turn(|turn| turn.drafting.found_checks.clone());
        let checks = self.crew.checks.binding().into_iter().filter(|check| !found_checks.contains(check)).collect();
        let revision = Some(self.crew.worksite.revision().await?.number).filter(|_| is_checked);
        let challenge = journal.read(State::challenge_in_force).or(earlier.challenge);
        let (card, session_id) =
            (journal.secrets.masker().mask_data(card).unwrap_or_else(|| card.clone()), session_id.to_owned());
        Ok(self.draft.slot.save(Manifest { session_id, card, revision, checks, found_checks, challenge, ..earlier })?)
    }

    /// Ends whatever runs in it, and waits for that.
    pub async fn stop(&self) {
        self.crew.prover.settle().await;
        self.crew.worksite.tools.tasks.kill_writers().await;
        self.crew.worksite.sandbox().settle().await;
    }
}

pub(super) async fn note_if_outdated(draft: &Arc<OpenDraft>, receipt: &mut Receipt) -> Flow {
    const OUTDATED: &str = "Your files have changed since this draft was made, so applying it runs the checks again";
    let is_untold = !receipt.checks.is_empty() && !receipt.flags.iter().any(|flag| flag == OUTDATED);
    if is_untold && draft.with(|files| Ok(files.has_origin_changed())).await? {
        receipt.flags.push(OUTDATED.to_owned());
    }
    Ok(())
}

fn title_of(state: &State) -> String {
    let planned = state.contract_in_force().map(|contract| contract.plan.title.clone());
    planned.unwrap_or_else(|| first_line(&state.latest_message, MAX_TITLE_CHARS))
}
