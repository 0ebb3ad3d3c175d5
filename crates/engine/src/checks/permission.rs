//! Whether a check may run.

use signoff_gate::{Grounds, Proposal, Situation, Verdict};
use signoff_hooks::{Occasion, ToolCall};
use signoff_protocol::{Access, Decision, Effect, Mode};

use super::CALL_ID;
use crate::halt::Flow;
use crate::session::Session;

impl Session {
    /// Approval by a person covers a plan's exact checks. Those that only `--approve` let through get no more than
    /// the model's own commands would.
    pub(super) async fn judge_check(&self, command: &str) -> Flow<Verdict> {
        let (mode, scope) = (self.mode(), self.scope());
        let verdict =
            self.gate.read().judge_check(&Situation { mode, tier: self.tier, scope: scope.as_ref() }, command);
        let is_unread = self.read(|state| state.contract_in_force().is_some_and(|contract| contract.is_unread));
        if verdict.is_refusal() || !is_unread || self.policy.checks.iter().any(|check| check == command) {
            return Ok(verdict);
        }
        let as_call = self.judge_as_call(mode, command).await?;
        Ok(match (as_call.decision, as_call.grounds) {
            (Decision::Deny, _) | (Decision::Ask, Grounds::Rule) => {
                let reason = format!("{} Nobody has read this check. To run it, give it with --check.", as_call.reason);
                Verdict::settled(Decision::Deny, as_call.source, reason)
            }
            _ => verdict,
        })
    }

    /// What the gate and the hooks would say if the model ran it.
    pub(super) async fn judge_as_call(&self, mode: Mode, command: &str) -> Flow<Verdict> {
        let effect = Effect::Shell { command: command.to_owned(), access: Access::Sandbox, expose_ports: Vec::new() };
        let (tool, arguments, effect) = ("run_shell", &serde_json::json!({"command": command}), &effect);
        let verdict = self.judge(mode, &Proposal { tool, arguments, effect });
        if verdict.is_refusal() {
            return Ok(verdict);
        }
        let outcome =
            self.hook_in(mode, Occasion::PreToolUse(ToolCall { id: CALL_ID, tool, arguments, effect })).await?;
        Ok(verdict.after_hooks(outcome.decision, &outcome.reason))
    }
}
