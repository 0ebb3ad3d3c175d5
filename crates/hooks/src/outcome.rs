//! What the answers of several hooks add up to.

use serde_json::Value;
use signoff_protocol::Decision;

/// What the hooks of one occasion said, taken together.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// The strictest answer. Outside `PreToolUse` and `PermissionRequest`, `Deny` is the event's way of blocking.
    pub decision: Option<Decision>,
    /// From the hooks that gave that answer.
    pub reason: String,
    /// In Signoff's own names.
    pub updated_arguments: Option<Value>,
    pub updated_output: Option<String>,
    /// For the model.
    pub context: String,
    /// Why the turn is to end, if a hook said `continue: false`.
    pub stop: Option<String>,
    /// For the user.
    pub messages: Vec<String>,
}

impl Outcome {
    pub(crate) fn and(mut self, later: Self) -> Self {
        if later.decision > self.decision {
            self.decision = later.decision;
            self.reason.clear();
        }
        if later.decision == self.decision {
            add_line(&mut self.reason, &later.reason);
        }
        add_line(&mut self.context, &later.context);
        self.messages.extend(later.messages);
        Self {
            updated_arguments: later.updated_arguments.or(self.updated_arguments),
            updated_output: later.updated_output.or(self.updated_output),
            stop: self.stop.or(later.stop),
            ..self
        }
    }
}

fn add_line(text: &mut String, line: &str) {
    if !text.is_empty() && !line.is_empty() {
        text.push('\n');
    }
    text.push_str(line);
}
