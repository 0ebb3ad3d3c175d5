//! What the debug log is told of a session's events: names, codes and sizes, but none of their text.

use signoff_protocol::{ErrorCode, Event};
use signoff_tools::built_in_name;
use tracing::{debug, info, warn};

/// `event` is masked already.
pub(super) fn note(event: &Event) {
    match event {
        Event::SessionStarted { session_id, mode, model, sandbox, context_window, resumed, .. } => {
            info!(session_id, %mode, model, %sandbox, context_window, resumed, "session started");
        }
        Event::TurnStarted { .. } => info!("turn started"),
        Event::TurnFinished { outcome, usage, .. } => info!(%outcome, requests = usage.requests, "turn finished"),
        Event::ModeChanged { mode } => info!(%mode, "mode changed"),
        Event::ModelChanged { model, context_window } => info!(model, context_window, "model changed"),
        Event::ContextReset { cause, messages } => info!(?cause, messages = messages.len(), "context reset"),
        Event::ModelUsed { agent, model, usage } => {
            debug!(agent, model, usage.input_tokens, usage.cached_tokens, usage.output_tokens, "model used");
        }
        Event::ToolProposed { call_id, agent, tool, .. } => {
            // Any other name is the model's own text.
            debug!(call_id, agent, tool = built_in_name(tool).unwrap_or("other"), "tool proposed");
        }
        Event::ToolDecided { call_id, decision, source, .. } => debug!(call_id, %decision, %source, "tool decided"),
        Event::ToolFinished { call_id, is_error, output, .. } => {
            debug!(call_id, is_error, bytes = output.len(), "tool finished");
        }
        Event::ApprovalRequested { request_id, .. } => debug!(request_id, "question asked"),
        Event::ApprovalResolved { request_id, by, .. } => debug!(request_id, ?by, "question answered"),
        Event::PlanProposed { request_id, plan, .. } => {
            debug!(request_id, targets = plan.target_files.len(), checks = plan.checks.len(), "plan proposed");
        }
        Event::PlanResolved { request_id, by, .. } => debug!(request_id, ?by, "plan answered"),
        Event::ChangesPutBack { paths, .. } => info!(files = paths.len(), "changes put back"),
        Event::DraftOpened { draft_id, .. } => info!(draft_id, "draft opened"),
        Event::DraftApplied { draft_id, paths, .. } => info!(draft_id, files = paths.len(), "draft applied"),
        Event::CheckFinished { phase, exit_code, skipped, .. } => debug!(?phase, exit_code, skipped, "check finished"),
        Event::RepairStarted { round, of } => debug!(round, of, "repair started"),
        Event::ProofFinished { proof, .. } => debug!(verdict = ?proof.verdict, proof.runs, "proof finished"),
        Event::Receipt(receipt) => info!(status = %receipt.status, files = receipt.files.len(), "receipt"),
        Event::Undone { restored, conflicts, redo } => {
            info!(restored = restored.len(), conflicts = conflicts.len(), redo, "undone");
        }
        Event::Error { code, message, recovered, .. } => {
            // These are Signoff's own words about its files. The others may quote a prompt, a reply or a hook.
            let cause = matches!(code, ErrorCode::Storage | ErrorCode::Workspace).then_some(message);
            warn!(%code, recovered, cause, "error");
        }
        _ => {}
    }
}
