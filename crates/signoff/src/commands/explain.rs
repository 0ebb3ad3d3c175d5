//! `signoff explain`.

use serde_json::json;
use signoff_config::HookEvent;
use signoff_engine::Inspector;
use signoff_gate::Grounds;
use signoff_protocol::{Confinement, Decision, Tier};

use crate::exit::{Exit, Failure};
use crate::launch::Launch;
use crate::output::{self, GREEN, RED, YELLOW, paint};

pub async fn run(launch: Launch, call: &str) -> Result<Exit, Failure> {
    let (mode, inspector) = (launch.settings.mode, Inspector::new(launch.settings)?);
    let (verdict, is_command) = inspector.explain(mode, call).await?;
    if launch.json {
        let signoff_gate::Verdict { decision, source, reason, rules, .. } = verdict;
        output::print_json(
            &json!({"decision": decision, "source": source, "reason": reason, "rules": rules, "mode": mode}),
        )?;
        return Ok(Exit::Done);
    }

    let colour = match verdict.decision {
        Decision::Allow => GREEN,
        Decision::Ask => YELLOW,
        Decision::Deny | Decision::PlanBlocked => RED,
    };
    output::print(&format!(
        "{} (by {}): {}",
        paint(colour, verdict.decision),
        verdict.source,
        output::plain(&verdict.reason)
    ))?;
    let (settings, may_run) = (inspector.settings(), !verdict.is_refusal());
    let place = match (verdict.confinement, inspector.tier()) {
        (Confinement::Unconfined, _) | (_, Tier::None) => "outside any sandbox",
        (Confinement::ReadOnly, _) => "in the sandbox, where it cannot change the workspace",
        (Confinement::Workspace, _) => "in the sandbox, with no network",
        (Confinement::Network, _) => "in the sandbox, with the network",
    };
    let has_hooks = settings.hooks.iter().any(|hook| hook.event == HookEvent::PreToolUse);
    let remarks = [
        (may_run && is_command).then(|| format!("It would run {place}.")),
        (verdict.grounds == Grounds::Classify).then(|| "The classifier model answers first.".into()),
        (!verdict.rules.is_empty()).then(|| format!("To skip the question: {}", verdict.rules.join(", "))),
        (may_run && has_hooks).then(|| "PreToolUse hooks then have their say.".into()),
        (!settings.awaiting_trust.is_empty())
            .then(|| "Some of this folder's settings wait for `signoff trust`.".into()),
    ];
    remarks.into_iter().flatten().try_for_each(|remark| output::print(&output::plain(&remark)))?;
    Ok(Exit::Done)
}
