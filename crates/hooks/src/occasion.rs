//! The twelve events, and the input that each gives a hook.

use serde_json::{Value, json};
use signoff_config::HookEvent;
use signoff_protocol::{Mode, common_names};

use crate::fields;
use crate::fields::ToolCall;

#[derive(Debug, Clone, Copy)]
pub enum Occasion<'a> {
    PreToolUse(ToolCall<'a>),
    PermissionRequest(ToolCall<'a>),
    PostToolUse {
        call: ToolCall<'a>,
        output: &'a str,
    },
    PostToolUseFailure {
        call: ToolCall<'a>,
        error: &'a str,
    },
    UserPromptSubmit {
        prompt: &'a str,
    },
    /// `active`: the work is already going on because a hook said so.
    Stop {
        active: bool,
        last_message: &'a str,
    },
    SubagentStop {
        agent: &'a str,
        active: bool,
        last_message: &'a str,
    },
    SessionStart {
        source: &'a str,
    },
    SessionEnd {
        reason: &'a str,
    },
    PreCompact {
        trigger: &'a str,
    },
    PostCompact {
        trigger: &'a str,
        summary: &'a str,
    },
    Notification {
        kind: &'a str,
        message: &'a str,
    },
}

impl<'a> Occasion<'a> {
    pub fn event(self) -> HookEvent {
        match self {
            Self::PreToolUse(_) => HookEvent::PreToolUse,
            Self::PermissionRequest(_) => HookEvent::PermissionRequest,
            Self::PostToolUse { .. } => HookEvent::PostToolUse,
            Self::PostToolUseFailure { .. } => HookEvent::PostToolUseFailure,
            Self::UserPromptSubmit { .. } => HookEvent::UserPromptSubmit,
            Self::Stop { .. } => HookEvent::Stop,
            Self::SubagentStop { .. } => HookEvent::SubagentStop,
            Self::SessionStart { .. } => HookEvent::SessionStart,
            Self::SessionEnd { .. } => HookEvent::SessionEnd,
            Self::PreCompact { .. } => HookEvent::PreCompact,
            Self::PostCompact { .. } => HookEvent::PostCompact,
            Self::Notification { .. } => HookEvent::Notification,
        }
    }

    pub(crate) fn call(self) -> Option<ToolCall<'a>> {
        match self {
            Self::PreToolUse(call)
            | Self::PermissionRequest(call)
            | Self::PostToolUse { call, .. }
            | Self::PostToolUseFailure { call, .. } => Some(call),
            _ => None,
        }
    }

    /// What a matcher tests, if the event has such a thing.
    pub(crate) fn subject(self) -> Option<&'a str> {
        match self {
            Self::SubagentStop { agent: subject, .. }
            | Self::SessionStart { source: subject }
            | Self::SessionEnd { reason: subject }
            | Self::PreCompact { trigger: subject }
            | Self::PostCompact { trigger: subject, .. }
            | Self::Notification { kind: subject, .. } => Some(subject),
            _ => self.call().map(ToolCall::common_name),
        }
    }

    pub(crate) fn input(self, mut input: Value, mode: Mode) -> Value {
        let common = json!({"hook_event_name": self.event().to_string(), "permission_mode": common_mode(mode), "signoff_mode": mode});
        let call = self.call().map(|call| {
            json!({"tool_name": call.common_name(), "tool_input": fields::to_common(call), "tool_use_id": call.id})
        });
        let own = match self {
            Self::PreToolUse(_) | Self::PermissionRequest(_) => Value::Null,
            Self::PostToolUse { call, output } => json!({"tool_response": fields::response(call, output)}),
            Self::PostToolUseFailure { error, .. } => json!({"error": error}),
            Self::UserPromptSubmit { prompt } => json!({"prompt": prompt}),
            Self::Stop { active, last_message } => {
                json!({"stop_hook_active": active, "last_assistant_message": last_message})
            }
            Self::SubagentStop { agent, active, last_message } => {
                json!({"agent_type": agent, "stop_hook_active": active, "last_assistant_message": last_message})
            }
            Self::SessionStart { source } => json!({"source": source}),
            Self::SessionEnd { reason } => json!({"reason": reason}),
            Self::PreCompact { trigger } => json!({"trigger": trigger}),
            Self::PostCompact { trigger, summary } => json!({"trigger": trigger, "compact_summary": summary}),
            Self::Notification { kind, message } => json!({"notification_type": kind, "message": message}),
        };
        for part in [common, call.unwrap_or_default(), own] {
            if let (Some(input), Value::Object(part)) = (input.as_object_mut(), part) {
                input.extend(part);
            }
        }
        input
    }
}

impl<'a> ToolCall<'a> {
    fn common_name(self) -> &'a str {
        common_names(self.tool).first().copied().unwrap_or(self.tool)
    }
}

/// The nearest of the modes that scripts know.
fn common_mode(mode: Mode) -> &'static str {
    match mode {
        Mode::Discuss | Mode::Plan => "plan",
        Mode::Ask | Mode::Custom => "default",
        Mode::Build | Mode::Draft | Mode::AcceptEdits => "acceptEdits",
        Mode::Auto => "auto",
        Mode::DontAsk => "dontAsk",
        Mode::Full => "bypassPermissions",
    }
}
