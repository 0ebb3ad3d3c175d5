//! Whether a check may run.

use signoff_gate::{Grounds, Proposal, Situation, Verdict};
use signoff_hooks::{Occasion, ToolCall};
use signoff_protocol::{Access, Decision, Effect, Mode};

use crate::halt::Flow;
use crate::hooks::Hooks;
use crate::worksite::Worksite;

/// What a check goes by where a call would have its id.
pub(super) const CALL_ID: &str = "check";

/// Approval by a person covers a plan's exact checks. One that `is_unread` gets no more than the model's own commands.
pub(super) async fn judge_check(
    worksite: &Worksite,
    hooks: &Hooks,
    mode: Mode,
    command: &str,
    is_unread: bool,
) -> Flow<Verdict> {
    let verdict = judge_as_approved(worksite, mode, command);
    if verdict.is_refusal() || !is_unread {
        return Ok(verdict);
    }
    let as_call = judge_as_call(worksite, hooks, mode, command).await?;
    Ok(match (as_call.decision, as_call.grounds) {
        (Decision::Deny, _) | (Decision::Ask, Grounds::Rule) => {
            let reason = format!("{} Nobody has read this check. To run it, give it with --check.", as_call.reason);
            Verdict::settled(Decision::Deny, as_call.source, reason)
        }
        _ => verdict,
    })
}

pub(super) fn judge_as_approved(worksite: &Worksite, mode: Mode, command: &str) -> Verdict {
    let scope = worksite.scope().filter(|_| !mode.is_read_only());
    let situation = Situation { mode, tier: worksite.tier, scope: scope.as_ref() };
    worksite.gate.read().judge_check(&situation, command)
}

/// What the gate and the hooks would say if the model ran it.
pub(super) async fn judge_as_call(worksite: &Worksite, hooks: &Hooks, mode: Mode, command: &str) -> Flow<Verdict> {
    let effect = Effect::Shell { command: command.to_owned(), access: Access::Sandbox, expose_ports: Vec::new() };
    let (tool, arguments, effect) = ("run_shell", &serde_json::json!({"command": command}), &effect);
    let verdict = worksite.judge(mode, &Proposal { tool, arguments, effect });
    if verdict.is_refusal() {
        return Ok(verdict);
    }
    let outcome = hooks.run_in(mode, Occasion::PreToolUse(ToolCall { id: CALL_ID, tool, arguments, effect })).await?;
    Ok(verdict.after_hooks(outcome.decision, &outcome.reason))
}
