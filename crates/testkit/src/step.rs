//! A script is a list of steps, and a step is the answer to one request.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Barrier, ModelRequest, Response};

/// The default step is an empty reply.
#[derive(Clone, Default)]
pub struct Step {
    pub(crate) source: Source,
    pub(crate) parts: Vec<Part>,
    pub(crate) ending: Ending,
    pub(crate) usage: Option<(u64, u64)>,
    pub(crate) cached: u64,
    pub(crate) limited: bool,
    pub(crate) keep_alives: (u32, Duration),
    pub(crate) barrier: Option<Barrier>,
    pub(crate) headers: Vec<(String, String)>,
}

#[derive(Clone, Default)]
pub(crate) enum Source {
    #[default]
    Parts,
    HttpError(u16, String),
    Raw(Response),
    Computed(Arc<dyn Fn(&ModelRequest) -> Step + Send + Sync>),
}

#[derive(Clone)]
pub(crate) enum Part {
    Text(String),
    Reasoning(String),
    Call { tool: String, arguments: String },
    Pause(Barrier),
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Ending {
    #[default]
    Natural,
    Length,
    Reason(String),
    Error {
        kind: String,
        message: String,
    },
    Cut,
    Stall,
}

impl Part {
    pub(crate) fn text_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Text(text) | Self::Reasoning(text) | Self::Call { arguments: text, .. } => Some(text),
            Self::Pause(_) => None,
        }
    }
}

impl Step {
    pub fn say(self, text: impl Into<String>) -> Self {
        self.with(Part::Text(text.into()))
    }

    /// Reasoning, signed in the dialects that sign it.
    pub fn think(self, text: impl Into<String>) -> Self {
        self.with(Part::Reasoning(text.into()))
    }

    pub fn call(self, tool: &str, arguments: Value) -> Self {
        self.raw_call(tool, &arguments.to_string())
    }

    /// A call whose arguments need not be JSON. Ollama swallows one that is not, as the real server does.
    pub fn raw_call(self, tool: &str, arguments: &str) -> Self {
        self.with(Part::Call { tool: tool.to_owned(), arguments: arguments.to_owned() })
    }

    /// Adds the parts of `other` to this reply.
    pub fn and(self, other: Step) -> Self {
        other.parts.into_iter().fold(self, Self::with)
    }

    /// `input` includes the cached tokens.
    pub fn usage(self, input: u64, output: u64) -> Self {
        Self { usage: Some((input, output)), ..self }
    }

    pub fn cached(self, cached: u64) -> Self {
        Self { cached, ..self }
    }

    /// Ends with the dialect's own word; for Responses, the reason why the reply is incomplete.
    pub fn stop(self, reason: &str) -> Self {
        Self { ending: Ending::Reason(reason.to_owned()), ..self }
    }

    /// The output limit falls in the middle of the last part.
    pub fn truncated(mut self) -> Self {
        if let Some(text) = self.parts.iter_mut().rev().find_map(Part::text_mut) {
            text.truncate(text.floor_char_boundary(text.len() / 2));
        }
        Self { ending: Ending::Length, ..self }
    }

    /// Applies the output limit that the request sets.
    pub fn limited(self) -> Self {
        Self { limited: true, ..self }
    }

    pub fn stream_error(self, kind: &str, message: &str) -> Self {
        Self { ending: Ending::Error { kind: kind.to_owned(), message: message.to_owned() }, ..self }
    }

    /// Closes the connection after the parts.
    pub fn cut(self) -> Self {
        Self { ending: Ending::Cut, ..self }
    }

    /// Falls silent after the parts.
    pub fn stall(self) -> Self {
        Self { ending: Ending::Stall, ..self }
    }

    pub fn keep_alives(self, count: u32, interval: Duration) -> Self {
        Self { keep_alives: (count, interval), ..self }
    }

    /// Holds back the whole response, headers included.
    pub fn wait_for(self, barrier: &Barrier) -> Self {
        Self { barrier: Some(barrier.clone()), ..self }
    }

    /// Sends the parts so far, then waits.
    pub fn pause_at(self, barrier: &Barrier) -> Self {
        self.with(Part::Pause(barrier.clone()))
    }

    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    fn with(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    pub(crate) fn cut_to(&mut self, mut room: usize) {
        for (index, part) in self.parts.iter_mut().enumerate() {
            let Some(text) = part.text_mut() else { continue };
            if text.len() > room {
                text.truncate(text.floor_char_boundary(room));
                self.parts.truncate(index + 1);
                self.ending = Ending::Length;
                return;
            }
            room -= text.len();
        }
    }
}

pub fn say(text: impl Into<String>) -> Step {
    Step::default().say(text)
}

pub fn think(text: impl Into<String>) -> Step {
    Step::default().think(text)
}

pub fn call(tool: &str, arguments: Value) -> Step {
    Step::default().call(tool, arguments)
}

pub fn shell(command: &str) -> Step {
    call("run_shell", json!({"command": command}))
}

pub fn read(path: &str) -> Step {
    call("read_file", json!({"path": path}))
}

pub fn write(path: &str, content: &str) -> Step {
    call("write_file", json!({"path": path, "content": content}))
}

pub fn edit(path: &str, old: &str, new: &str) -> Step {
    call("edit_file", json!({"path": path, "old_string": old, "new_string": new}))
}

pub fn propose(plan: Value) -> Step {
    call("propose_plan", plan)
}

/// A plan with `(path, action)` targets.
pub fn plan(targets: &[(&str, &str)], checks: &[&str]) -> Value {
    let targets: Vec<_> = targets.iter().map(|(path, action)| json!({"path": path, "action": action})).collect();
    json!({
        "title": "Make the change",
        "instructions": "Change the listed files as the task asks.",
        "target_files": targets,
        "checks": checks,
    })
}

/// An error status, with a body in the dialect's shape.
pub fn http_error(status: u16, message: &str) -> Step {
    Step { source: Source::HttpError(status, message.to_owned()), ..Step::default() }
}

pub fn respond(response: Response) -> Step {
    Step { source: Source::Raw(response), ..Step::default() }
}

pub fn compute(step: impl Fn(&ModelRequest) -> Step + Send + Sync + 'static) -> Step {
    Step { source: Source::Computed(Arc::new(step)), ..Step::default() }
}
