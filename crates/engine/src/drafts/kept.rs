//! Kept drafts, for whoever has no session and no model.

use std::process::{Command, ExitStatus};
use std::sync::Arc;

use signoff_config::Settings;
use signoff_protocol::{DraftCard, DraftSummary, Receipt, Refusal};
use signoff_workspace::{DraftFiles, Workspace};

use super::attempts::remove_drafts;
use super::card::note_if_outdated;
use crate::background::blocking;
use crate::halt::Flow;
use crate::shelf::{Manifest, Shelf};
use crate::worksite::{OpenDraft, lone_sandbox};

pub struct KeptDrafts {
    settings: Arc<Settings>,
    shelf: Shelf,
}

impl KeptDrafts {
    pub fn of(settings: Arc<Settings>) -> Self {
        Self { shelf: Shelf::of(&settings), settings }
    }

    /// Newest first.
    pub fn list(&self) -> Vec<DraftSummary> {
        self.shelf.list()
    }

    /// The one whose id starts with `start`, or else the latest.
    pub fn find(&self, start: Option<&str>) -> Result<DraftSummary, Refusal> {
        Ok(self.shelf.find(start)?)
    }

    /// As the draft stands now. Of one that is open elsewhere, as it was last shown.
    pub async fn card(&self, start: Option<&str>) -> Result<DraftCard, Refusal> {
        let found = self.find(start)?;
        if found.in_use {
            return Ok(self.shelf.manifest(&found.draft_id)?.card);
        }
        self.refresh(&self.open(found.draft_id).await?).await
    }

    pub async fn file(&self, id: &str, path: String) -> Result<[Option<Vec<u8>>; 2], Refusal> {
        let draft = self.open(self.find(Some(id))?.draft_id).await?;
        let contents = draft.read(move |files| files.contents(&path)).await;
        draft.close().await;
        Ok(contents?)
    }

    /// What `command` changes becomes part of the draft.
    pub async fn visit(&self, id: String, command: Command) -> Result<ExitStatus, Refusal> {
        let draft = self.open(id).await?;
        let visited = draft.clone();
        let status = blocking(move || visited.view.visit(command)).await;
        self.refresh(&draft).await?;
        status.map_err(Refusal::failed)
    }

    /// With the other attempts of its task.
    pub async fn remove(&self, id: String) -> Result<(), Refusal> {
        let (shelf, others) = (self.shelf.clone(), self.shelf.manifest(&id).unwrap_or_default().card.attempts);
        blocking(move || shelf.take(&id)?.remove()).await?;
        remove_drafts(&self.shelf, &others).await;
        Ok(())
    }

    async fn open(&self, id: String) -> Result<Arc<OpenDraft>, Refusal> {
        let workspace = Workspace::open(&self.settings.workspace).map_err(Refusal::failed)?;
        let scratch = self.settings.dirs.workspace_state(workspace.root()).join("scratch").join(format!("visit-{id}"));
        let (sandbox, shelf) = (lone_sandbox(&self.settings, &workspace, &scratch)?, self.shelf.clone());
        let slot = blocking(move || shelf.take(&id)).await?;
        Ok(blocking(move || OpenDraft::open(slot, &workspace, &sandbox)).await?)
    }

    async fn refresh(&self, draft: &Arc<OpenDraft>) -> Result<DraftCard, Refusal> {
        let manifest = self.shelf.manifest(&draft.slot.id)?;
        let card = current_card(draft, &manifest).await;
        draft.close().await;
        let card = card?;
        let card = draft.origins_sandbox.secrets().masker().mask_data(&card).unwrap_or(card);
        if card.files != manifest.card.files && card.receipt == Receipt::default() {
            draft.slot.save(Manifest { card: card.clone(), revision: None, ..manifest })?;
        }
        Ok(card)
    }
}

async fn current_card(draft: &Arc<OpenDraft>, manifest: &Manifest) -> Flow<DraftCard> {
    let look = |files: &mut DraftFiles| {
        Ok((files.revision().number, files.diffs_with_renames(), files.dependencies(), files.conflicts()?))
    };
    let (revision, files, dependencies, conflicts) =
        draft.with(move |files| files.look().and_then(|()| look(files))).await?;
    let mut saved = DraftCard { conflicts, ..manifest.card.clone() };
    note_if_outdated(draft, &mut saved.receipt).await?;
    Ok(if manifest.revision == Some(revision) {
        saved
    } else {
        DraftCard { files, dependencies, receipt: Receipt::default(), ..saved }
    })
}
