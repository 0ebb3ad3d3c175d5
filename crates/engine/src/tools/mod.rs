//! Every tool as the dispatcher sees it: the plain ones, and those here, which need the session itself.

mod ask_user;
mod explore;
mod mcp;
mod propose_plan;
mod request_directory;
mod todo_write;

use async_trait::async_trait;
use serde_json::Value;
use signoff_gate::Proposal;
use signoff_protocol::{Confinement, Decision, Effect, Event, FileDiff, Mode, ToolSpec, tool_named};
use signoff_tools::{BUILT_IN, Definition, Output, Permit, Tool, ToolError, definition};

pub(crate) use self::mcp::unwrap_mcp_call;
use crate::dispatch::Dispatcher;
use crate::halt::Flow;
use crate::session::Session;

const OWN: &[Definition<dyn Action>] = &[
    propose_plan::DEFINITION,
    definition!("todo_write", todo_write::TodoWrite),
    definition!("ask_user", ask_user::AskUser),
    definition!("request_directory", request_directory::RequestDirectory),
    definition!("explore", explore::Explore),
    definition!("mcp_search", mcp::Search),
    definition!("mcp_call", mcp::ByName),
];

/// All that a small window is told of. The others still work if they are called.
const LEAN: [&str; 9] = [
    "read_file",
    "list_files",
    "grep",
    "edit_file",
    "write_file",
    "run_shell",
    "shell_task_output",
    "propose_plan",
    "todo_write",
];
const FOR_HELPERS: [&str; 4] = ["read_file", "list_files", "grep", "github_read"];
/// Below this likeness a suggestion misleads.
const MIN_LIKENESS: f64 = 0.8;

/// Like [`Tool`], with the session at hand. Its error ends the turn, so what goes wrong with the call is in its output.
#[async_trait]
pub(crate) trait Action: Send + Sync {
    fn summary(&self, session: &Session) -> String;

    async fn effect(&self, _: &Session) -> Result<Effect, ToolError> {
        Ok(Effect::Bookkeeping)
    }

    fn preview(&self, _: &Session) -> Result<Option<FileDiff>, ToolError> {
        Ok(None)
    }

    async fn run(&self, run: Run<'_>) -> Flow<Output>;
}

#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub dispatcher: &'a Dispatcher<'a>,
    pub id: &'a str,
    pub mode: Mode,
    pub confinement: Confinement,
    pub max_bytes: usize,
}

impl<'a> Run<'a> {
    fn session(&self) -> &'a Session {
        self.dispatcher.session
    }
}

pub(crate) fn for_main(is_lean: bool, has_mcp: bool) -> Vec<ToolSpec> {
    specs(is_lean, |name| if name.starts_with("mcp_") { has_mcp } else { !is_lean || LEAN.contains(&name) })
}

pub(crate) fn for_helpers() -> Vec<ToolSpec> {
    specs(false, |name| FOR_HELPERS.contains(&name))
}

fn specs(is_lean: bool, wanted: impl Fn(&str) -> bool) -> Vec<ToolSpec> {
    let plain = BUILT_IN.iter().filter(|tool| wanted(tool.name)).map(|tool| tool.spec(is_lean));
    plain.chain(OWN.iter().filter(|tool| wanted(tool.name)).map(|tool| tool.spec(is_lean))).collect()
}

/// The error tells the model what to send instead.
pub(crate) async fn parse(session: &Session, name: &str, arguments: &Value) -> Result<Box<dyn Action>, String> {
    let explained = |error: ToolError, parameters: fn() -> Value| format!("{error}. {name} takes {}", parameters());
    if let Some(tool) = BUILT_IN.iter().find(|tool| tool.name == name) {
        let parsed = (tool.parse)(arguments).map_err(|error| explained(error, tool.parameters))?;
        return Ok(Box::new(Plain { name: tool.name, tool: parsed }));
    }
    if let Some(tool) = OWN.iter().find(|tool| tool.name == name) {
        return (tool.parse)(arguments).map_err(|error| explained(error, tool.parameters));
    }
    match signoff_mcp::split_name(name) {
        Some((server, tool)) => Ok(Box::new(mcp::Call::find(session, server, tool, arguments).await?)),
        None => Err(unknown(name)),
    }
}

fn unknown(name: &str) -> String {
    let names = || BUILT_IN.iter().map(|tool| tool.name).chain(OWN.iter().map(|tool| tool.name));
    let likeness = |known: &str| strsim::jaro_winkler(&name.to_lowercase(), known);
    let nearest = names().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|it| likeness(it) >= MIN_LIKENESS);
    let hint = tool_named(name).or(nearest).map(|meant| format!(" Did you mean {meant}?")).unwrap_or_default();
    let usual: Vec<_> = names().filter(|name| LEAN.contains(name)).collect();
    format!("There is no tool `{name}`.{hint} The tools include {}.", usual.join(", "))
}

struct Plain {
    name: &'static str,
    tool: Box<dyn Tool>,
}

#[async_trait]
impl Action for Plain {
    fn summary(&self, session: &Session) -> String {
        self.tool.summary(&session.tools)
    }

    async fn effect(&self, session: &Session) -> Result<Effect, ToolError> {
        self.tool.effect(&session.tools).await
    }

    fn preview(&self, session: &Session) -> Result<Option<FileDiff>, ToolError> {
        self.tool.preview(&session.tools)
    }

    async fn run(&self, run: Run<'_>) -> Flow<Output> {
        let session = run.session();
        let allows = |effect: &Effect| {
            let proposal = Proposal { tool: self.name, arguments: &Value::Null, effect };
            session.judge(run.mode, &proposal).decision == Decision::Allow
        };
        let mut show = |text: &str| session.announce(Event::ToolOutput { call_id: run.id.into(), text: text.into() });
        let permit = Permit {
            confinement: run.confinement,
            allows: &allows,
            show_output: &mut show,
            max_bytes: run.max_bytes,
            takes_images: run.dispatcher.model.takes_images(),
        };
        Ok(self.tool.run(&session.tools, permit).await.unwrap_or_else(Output::error))
    }
}
