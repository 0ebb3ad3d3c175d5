//! Bringing a draft's changes into the worksite that it is a draft of, as one change there.

use std::sync::Arc;

use serde_json::json;
use signoff_config::HookEvent;
use signoff_gate::Proposal;
use signoff_hooks::{Occasion, ToolCall};
use signoff_protocol::{Change, Decision, Effect, Mode, Place, some_of};
use signoff_workspace::{Applied, DraftFiles};

use crate::halt::Flow;
use crate::hooks::Hooks;
use crate::worksite::{OpenDraft, Origin, Worksite};

const AS_TOOL: &str = "write_file";

/// The files of a draft that no call could simply write. A command in a draft can change them all the same.
#[derive(Default)]
pub(crate) struct Guarded {
    pub denied: Vec<String>,
    /// Such as Signoff's own settings. Only a person may let them in.
    pub asked_about: Vec<String>,
}

pub(crate) async fn guarded(origin: &Worksite, draft: &Arc<OpenDraft>) -> Flow<Guarded> {
    let mut guarded = Guarded::default();
    for target in draft.read(DraftFiles::targets).await? {
        let name = origin.workspace().display(&target);
        let change = if origin.workspace().exists(&target) { Change::Modified } else { Change::Created };
        let (arguments, place) = (&json!({"path": name}), Place { named: target.clone(), real: target });
        let call = Proposal { tool: AS_TOOL, arguments, effect: &Effect::Write { place, change } };
        match origin.judge(Mode::AcceptEdits, &call).decision {
            Decision::Allow => {}
            Decision::Ask => guarded.asked_about.push(name),
            Decision::Deny | Decision::PlanBlocked => guarded.denied.push(name),
        }
    }
    Ok(guarded)
}

/// What it changes is open afterwards, for the scope guard to rule on.
pub(crate) async fn apply(origin: &Worksite, draft: &Arc<OpenDraft>, except: Vec<String>) -> Flow<Applied> {
    let targets = draft.read(DraftFiles::targets).await?;
    // Undo brings back only a folder that the snapshots have listed.
    origin.revision().await?;
    origin.change(Origin::FileTool(targets), |_| draft.with(move |files| files.apply(&except))).await
}

pub(crate) fn stale_dependencies(folders: &[String]) -> Option<String> {
    let told = || {
        format!("{} had changed here too, and that was left as it is. Install the packages again.", some_of(folders))
    };
    (!folders.is_empty()).then(told)
}

/// Hooks that follow an edit, such as formatters, work on the real tree, so they have waited for this moment.
/// Gives their objections.
pub(crate) async fn run_held_hooks(origin: &Worksite, hooks: &Hooks, paths: &[String]) -> Flow<Vec<String>> {
    if !hooks.may_write_at(HookEvent::PostToolUse) {
        return Ok(Vec::new());
    }
    let run_all = async |_| {
        let mut objections = Vec::new();
        for path in paths {
            let place = origin.workspace().resolve(path);
            let Ok((content, _)) = origin.workspace().read_text(&place) else { continue };
            let (arguments, effect) =
                (&json!({"path": path, "content": content}), &Effect::Write { place, change: Change::Modified });
            let call = ToolCall { id: "draft", tool: AS_TOOL, arguments, effect };
            let outcome = hooks.run(Occasion::PostToolUse { call, output: "Applied from a draft." }).await?;
            objections.extend(
                (outcome.decision == Some(Decision::Deny)).then(|| format!("A hook objects: {}", outcome.reason)),
            );
        }
        Ok(objections)
    };
    origin.change(Origin::Hook, run_all).await
}
