//! Taking a person's answers.

use signoff_protocol::{
    Answer, ApprovalResponse, Event, Finding, LineComment, Plan, PlanResponse, Question, Refusal, Resolver, RuleOrigin,
    Waiver,
};

use super::parts::Parts;
use crate::models::find_model;
use crate::planning::errors_in;
use crate::policy::mode_after_approval;
use crate::state::Subject;

pub(super) fn take_answer(parts: &Parts, request_id: String, mut response: ApprovalResponse) -> Result<(), Refusal> {
    let mut journal = parts.journal.lock();
    let Subject::Question(question) = journal.open_subject(&request_id)? else {
        return Err(Refusal::invalid("that request is a card; answer it with plan_response or draft_response"));
    };
    if matches!((&question, response.answer), (Question::Amendment { .. }, Answer::Once)) {
        response.answer = Answer::Accept;
    }
    if !question.answers().contains(&response.answer) {
        let answers: Vec<_> = question.answers().iter().map(Answer::to_string).collect();
        return Err(Refusal::invalid(format!("that request takes {}", answers.join(", "))));
    }
    if response.answer == Answer::Text && response.text.as_ref().is_none_or(|text| text.trim().is_empty()) {
        return Err(Refusal::invalid("the answer `text` needs a text"));
    }
    if let (Question::Tool { rules, .. }, Answer::Session | Answer::Always) = (question, response.answer) {
        let mut rules = response.rules.clone().unwrap_or(rules);
        rules.retain(|rule| !rule.trim().is_empty());
        if rules.is_empty() {
            return Err(Refusal::invalid("there is no rule to add; write one, or allow this once"));
        }
        add_rules(parts, &rules, response.answer == Answer::Always)?;
        journal.record(Event::RulesAdded { rules })?;
    }
    Ok(journal.record(Event::ApprovalResolved { request_id, by: Resolver::Person, response })?)
}

fn add_rules(parts: &Parts, rules: &[String], for_good: bool) -> Result<(), Refusal> {
    let mut gate = parts.worksite.gate.read().clone();
    let origin = if for_good { RuleOrigin::Answer } else { RuleOrigin::Session };
    gate.add_allow_rules(rules, &origin).map_err(Refusal::invalid)?;
    if for_good {
        parts.settings.add_allow_rules(rules).map_err(Refusal::failed)?;
        parts.worksite.sandbox().accept_protected();
    }
    *parts.worksite.gate.write() = gate;
    Ok(())
}

pub(super) async fn take_plan_response(
    parts: &Parts,
    request_id: String,
    mut response: PlanResponse,
) -> Result<(), Refusal> {
    let Subject::Plan { plan: proposed, .. } = parts.journal.lock().open_subject(&request_id)? else {
        return Err(Refusal::invalid("that request is not a plan; answer it with approval_response or draft_response"));
    };
    let mut model = None;
    if response.approved {
        mode_after_approval(response.mode)?;
        check_waivers(parts, &response.waivers)?;
        if let Some(edited) = response.plan.take() {
            let (plan, findings) = parts.planner.vet(edited).await?;
            if findings.iter().any(Finding::is_error) {
                return Err(Refusal::invalid(format!("the edited plan has errors:\n{}", errors_in(&findings))));
            }
            response.plan = Some(plan);
        }
        if !response.comments.is_empty() {
            response.plan = Some(with_comments(response.plan.take().unwrap_or(proposed), &response.comments));
        }
        if let Some(name) = &response.model {
            model = Some(find_model(&parts.settings, Some(name)).await?);
        }
    }
    // Another tab may have answered meanwhile.
    let mut journal = parts.journal.lock();
    journal.open_subject(&request_id)?;
    model.map_or(Ok(()), |model| parts.models.switch(&mut journal, model))?;
    Ok(journal.resolve_plan(request_id, Resolver::Person, response)?)
}

/// Comments that come with an approval are part of what was approved, so every builder gets them.
fn with_comments(plan: Plan, comments: &[LineComment]) -> Plan {
    let comment = |comment: &LineComment| {
        let line = plan.instructions.lines().nth(comment.line.saturating_sub(1)).unwrap_or_default();
        format!("\n- On {:?}: {}", line.trim(), comment.text)
    };
    let comments: String = comments.iter().map(comment).collect();
    Plan { instructions: format!("{}\n\nThe user's comments:{comments}", plan.instructions.trim_end()), ..plan }
}

fn check_waivers(parts: &Parts, waivers: &std::collections::BTreeMap<String, Waiver>) -> Result<(), Refusal> {
    match parts.policy.checks.iter().find(|check| waivers.contains_key(*check)) {
        Some(check) => Err(Refusal::invalid(format!("`{check}` was given with --check, so it cannot be waived"))),
        None => Ok(()),
    }
}
