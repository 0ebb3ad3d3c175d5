//! What one hook's reply means for its event.

use serde::Deserialize;
use serde_json::{Map, Value};
use signoff_config::{Hook, HookEvent};
use signoff_protocol::{Decision, head_and_tail};

use crate::handler::{Failure, Reply, describe};
use crate::{Occasion, Outcome, fields};

/// Of each text that a hook sends to the model or the user.
const MAX_TEXT_BYTES: usize = 10_000;
const BLOCKING_EXIT_CODE: i32 = 2;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Answer {
    r#continue: Option<bool>,
    stop_reason: Option<String>,
    system_message: Option<String>,
    reason: Option<String>,
    hook_specific_output: Option<Details>,
    /// Many scripts leave out `hookSpecificOutput`.
    #[serde(flatten)]
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    decision: Option<Ruling>,
    permission_decision: Option<String>,
    permission_decision_reason: Option<String>,
    updated_input: Option<Map<String, Value>>,
    #[serde(alias = "updatedMCPToolOutput")]
    updated_tool_output: Option<Value>,
    additional_context: Option<String>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    rename_all_fields = "camelCase",
    expecting = "`decision` is neither a word nor an object with `behavior`"
)]
enum Ruling {
    Word(String),
    /// The form for `PermissionRequest`.
    Behavior {
        behavior: String,
        message: Option<String>,
        updated_input: Option<Map<String, Value>>,
        interrupt: Option<bool>,
    },
}

pub(crate) fn read(reply: Result<Reply, Failure>, hook: &Hook, occasion: Occasion<'_>) -> Outcome {
    let outcome = match reply {
        Ok(reply) => replied(&reply, hook, occasion),
        // The model can do nothing about a broken hook, so that is no reason to keep it working.
        Err(failure) => failed(
            hook,
            &failure,
            hook.blocks_on_failure && !matches!(hook.event, HookEvent::Stop | HookEvent::SubagentStop),
        ),
    };
    for_event(outcome, hook)
}

fn replied(reply: &Reply, hook: &Hook, occasion: Occasion<'_>) -> Outcome {
    let (stdout, stderr) = (reply.stdout.trim_start_matches('\u{feff}').trim(), capped(&reply.stderr));
    let is_context =
        matches!(hook.event, HookEvent::UserPromptSubmit | HookEvent::SessionStart) && reply.exit_code == 0;
    let said = match stdout.starts_with('{').then(|| serde_json::from_str::<Answer>(stdout)) {
        Some(Ok(answer)) => answer.outcome(occasion),
        Some(Err(error)) if !is_context || error.is_data() => Err(error.to_string()),
        _ if is_context => Ok(Outcome { context: capped(stdout), ..Outcome::default() }),
        _ => Ok(Outcome::default()),
    };
    let said =
        said.unwrap_or_else(|cause| failed(hook, &format!("gave a faulty answer: {cause}"), hook.blocks_on_failure));
    let is_ignored = hook.from_claude && hook.event == HookEvent::PermissionRequest;
    let exit = format!("exited with {}", reply.exit_code);
    match reply.exit_code {
        0 => said,
        code if hook.blocks_on_failure || (code == BLOCKING_EXIT_CODE && !is_ignored) => {
            let is_explained = said.decision == Some(Decision::Deny) && !said.reason.is_empty();
            let printed = if stderr.is_empty() && !stdout.starts_with('{') { capped(stdout) } else { stderr };
            said.and(denial(if printed.is_empty() && !is_explained { sentence(hook, &exit) } else { printed }))
        }
        _ if stderr.is_empty() => said.and(failed(hook, &exit, false)),
        _ => said.and(failed(hook, &format!("{exit}: {stderr}"), false)),
    }
}

fn failed(hook: &Hook, failure: &str, blocks: bool) -> Outcome {
    let text = sentence(hook, failure);
    if blocks { denial(text) } else { Outcome { messages: vec![text], ..Outcome::default() } }
}

fn sentence(hook: &Hook, what: &str) -> String {
    format!("The {} hook `{}` {what}", hook.event, describe(&hook.handler))
}

fn denial(reason: String) -> Outcome {
    Outcome { decision: Some(Decision::Deny), reason, ..Outcome::default() }
}

/// Keeps of a decision what the event can act on.
fn for_event(mut outcome: Outcome, hook: &Hook) -> Outcome {
    use HookEvent::*;
    match (hook.event, outcome.decision) {
        (PreToolUse | PermissionRequest, _) => return outcome,
        (SessionStart | SessionEnd | PostCompact | Notification, Some(Decision::Deny)) => {
            outcome.messages.push(outcome.reason.clone())
        }
        (_, Some(Decision::Deny)) if outcome.reason.is_empty() => {
            return Outcome { reason: sentence(hook, "objected"), ..outcome };
        }
        (_, Some(Decision::Deny)) => return outcome,
        _ => {}
    }
    Outcome { decision: None, reason: String::new(), ..outcome }
}

impl Answer {
    fn outcome(self, occasion: Occasion<'_>) -> Result<Outcome, String> {
        let stop = (self.r#continue == Some(false))
            .then(|| capped(self.stop_reason.as_deref().unwrap_or("A hook ended the turn.")));
        let general = Outcome {
            stop,
            messages: self.system_message.as_deref().map(capped).into_iter().collect(),
            ..Outcome::default()
        };
        let mut details = [self.details].into_iter().chain(self.hook_specific_output);
        details.try_fold(general, |all, details| Ok(all.and(details.outcome(self.reason.as_deref(), occasion)?)))
    }
}

impl Details {
    fn outcome(self, reason: Option<&str>, occasion: Occasion<'_>) -> Result<Outcome, String> {
        let (word, message, updated_input, interrupt) = match self.decision {
            Some(Ruling::Behavior { behavior, message, updated_input, interrupt }) => {
                (Some(behavior), message, updated_input, interrupt)
            }
            Some(Ruling::Word(word)) => (Some(word), None, None, None),
            None => (None, None, None, None),
        };
        let [by_word, by_permission] =
            [word, self.permission_decision].map(|word| word.as_deref().map(decision).transpose());
        let decision = by_word?.max(by_permission?);
        let reason =
            self.permission_decision_reason.as_deref().or(message.as_deref()).or(reason).filter(|_| decision.is_some());
        let rewritten = updated_input.or(self.updated_input).zip(occasion.call());
        Ok(Outcome {
            decision,
            reason: capped(reason.unwrap_or_default()),
            updated_arguments: rewritten.map(|(input, call)| fields::from_common(call, input)),
            updated_output: self.updated_tool_output.as_ref().map(output_text),
            context: capped(self.additional_context.as_deref().unwrap_or_default()),
            stop: (interrupt == Some(true)).then(|| capped(reason.unwrap_or("A hook ended the turn."))),
            messages: Vec::new(),
        })
    }
}

fn decision(word: &str) -> Result<Decision, String> {
    match word.to_ascii_lowercase().as_str() {
        "allow" | "approve" => Ok(Decision::Allow),
        "ask" | "defer" => Ok(Decision::Ask),
        "deny" | "block" => Ok(Decision::Deny),
        _ => Err(format!("the decision {word:?} is not allow, ask, deny or block")),
    }
}

/// A script may hand back text, or the `tool_response` that it was given, changed.
fn output_text(output: &Value) -> String {
    let text = [output, &output["stdout"], &output["output"]].into_iter().find_map(Value::as_str);
    text.map_or_else(|| output.to_string(), str::to_owned)
}

fn capped(text: &str) -> String {
    head_and_tail(signoff_protocol::without_escapes(text).trim(), MAX_TEXT_BYTES).into_owned()
}
