//! A subagent that may edit. It works in a draft of its own, which is merged into its parent's files when it ends.

use std::sync::Arc;

use signoff_protocol::{DraftCard, some_of};
use signoff_workspace::{Applied, DraftFiles};

use crate::applying::{self, Guarded};
use crate::dispatch::Dispatch;
use crate::halt::Flow;
use crate::shelf::Manifest;
use crate::worksite::OpenDraft;

/// Gives what the parent is told of it. The parent's plan binds these changes as it binds its own.
pub(super) async fn merge(parent: &Dispatch, draft: &Arc<OpenDraft>, call_id: &str, agent: &str) -> Flow<String> {
    let (journal, worksite) = (&parent.toolbox.journal, &parent.toolbox.worksite);
    draft.close().await;
    if draft.read(DraftFiles::is_empty).await? {
        return draft.remove().await.map(|()| String::new());
    }
    parent.toolbox.planner.checks.finish_baselines().await?;
    parent.guard.review_background_tasks().await?;
    let Guarded { denied, asked_about } = applying::guarded(worksite, draft).await?;
    // Each call of a file tool has been through the gate already.
    let approved = draft.read(DraftFiles::written_by_tools).await?;
    let except: Vec<_> =
        denied.into_iter().chain(asked_about.into_iter().filter(|it| !approved.contains(it))).collect();

    let cause = parent.guard.cause(&format!("the agent {agent}"), Some(call_id));
    let mut told = Vec::new();
    match applying::apply(worksite, draft, except.clone()).await? {
        Applied::Done { paths, stale_dependencies, .. } => {
            draft.remove().await?;
            told.extend(
                (!paths.is_empty())
                    .then(|| format!("It changed these files, so read them again: {}.", some_of(&paths))),
            );
            told.extend(
                (!except.is_empty())
                    .then(|| format!("These are protected, and stay as they were: {}.", some_of(&except))),
            );
            told.extend(applying::stale_dependencies(&stale_dependencies));
            parent.guard.review(&cause).await?;
            told.extend(applying::run_held_hooks(worksite, &parent.hooks, &paths).await?);
        }
        Applied::Conflicts(paths) => {
            let files = draft.read(DraftFiles::diffs_with_renames).await?;
            let lines =
                files.iter().map(|file| format!("{}\n{}", file.path, file.hunks)).collect::<Vec<_>>().join("\n");
            let problem = format!(
                "{} changed meanwhile in the same places, so nothing that {agent} did was taken over",
                some_of(&paths)
            );
            told.push(format!("{problem}. Its change was:\n{lines}"));
            // A draft of a draft cannot outlive the one that it stands on.
            if worksite.draft.is_some() {
                draft.remove().await?;
            } else {
                let (draft_id, title) = (draft.slot.id.clone(), format!("The work of {agent}"));
                journal.warn(format!("{problem}. It is kept as the draft {draft_id}."))?;
                let card = DraftCard { draft_id, title, files, ..DraftCard::default() };
                let card = journal.secrets.masker().mask_data(&card).unwrap_or(card);
                draft.slot.save(Manifest { session_id: journal.id().to_owned(), card, ..Manifest::default() })?;
            }
        }
    }
    Ok(told.join("\n"))
}
