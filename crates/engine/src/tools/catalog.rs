//! Which tools there are, and finding the one that a call names.

use async_trait::async_trait;
use serde_json::Value;
use signoff_gate::Proposal;
use signoff_mcp::Mcp;
use signoff_protocol::{Decision, Effect, Event, FileDiff, ToolSpec};
use signoff_provider::Model;
use signoff_tools::{
    BUILT_IN, Context, Definition, Output, PATCHES, Permit, Tool, ToolError, correct_call, definition,
};

use super::action::{Action, Run, Toolbox, Yield};
use super::{ask_user, explore, fewest, mcp, propose_plan, request_directory, todo_write, web_search};
use crate::halt::Flow;

const OWN: &[Definition<dyn Action>] = &[
    propose_plan::DEFINITION,
    definition!("todo_write", todo_write::TodoWrite),
    definition!("ask_user", ask_user::AskUser),
    definition!("request_directory", request_directory::RequestDirectory),
    definition!("explore", explore::Explore),
    web_search::DEFINITION,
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
/// A window this small is a small model's, or one that runs on a CPU.
const SMALLEST_WINDOW: u64 = 16_384;
const FOR_HELPERS: [&str; 4] = ["read_file", "list_files", "grep", "github_read"];
/// Below this likeness a suggestion misleads.
const MIN_LIKENESS: f64 = 0.8;

pub(crate) fn for_main(model: &Model, is_lean: bool, has_mcp: bool) -> Vec<ToolSpec> {
    let mut tools =
        specs(is_lean, |name| if name.starts_with("mcp_") { has_mcp } else { !is_lean || LEAN.contains(&name) });
    // That one is offered apart, where it can work.
    tools.retain(|tool| tool.name != web_search::DEFINITION.name);
    // A small window has no room for these. `edit_file` does the one's work, and a question the other's.
    let plan = tools.iter_mut().find(|tool| is_lean && tool.name == "propose_plan");
    if let Some(properties) = plan.and_then(|tool| tool.parameters["properties"].as_object_mut()) {
        properties.shift_remove("edits");
        properties.shift_remove("hosts");
    }
    if is_small(model) {
        let cut_down = |tool: ToolSpec| if tool.name.starts_with("mcp_") { Some(tool) } else { fewest::cut_down(tool) };
        tools = tools.into_iter().filter_map(cut_down).collect();
    }
    if is_trained_on_patches(model) {
        for tool in &mut tools {
            match PATCHES.iter().find(|patch| tool.name == "edit_file" && patch.name == "apply_patch") {
                Some(patch) => *tool = patch.spec(is_lean),
                None => tool.description = tool.description.replace("edit_file", "apply_patch"),
            }
        }
    }
    tools
}

pub(crate) fn is_small(model: &Model) -> bool {
    model.context_window() <= SMALLEST_WINDOW
}

fn is_trained_on_patches(model: &Model) -> bool {
    let name = model.name().to_lowercase();
    let name = name.rsplit('/').next().unwrap_or_default().trim_start_matches("openai.");
    let is_any = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    is_any(&["gpt-", "codex", "o3", "o4"]) && !is_any(&["gpt-3", "gpt-4-", "gpt-4o"]) && name != "gpt-4"
}

/// For a helper that works in a draft.
pub(crate) fn for_editing() -> Vec<ToolSpec> {
    specs(false, |name| FOR_HELPERS.contains(&name) || ["edit_file", "write_file", "run_shell"].contains(&name))
}

pub(crate) fn for_helpers() -> Vec<ToolSpec> {
    specs(false, |name| FOR_HELPERS.contains(&name))
}

fn specs(is_lean: bool, wanted: impl Fn(&str) -> bool) -> Vec<ToolSpec> {
    let plain = BUILT_IN.iter().filter(|tool| wanted(tool.name)).map(|tool| tool.spec(is_lean));
    plain.chain(OWN.iter().filter(|tool| wanted(tool.name)).map(|tool| tool.spec(is_lean))).collect()
}

/// With every argument that a built-in tool takes, listed or not.
pub(super) fn schema_of(name: &str) -> Option<Value> {
    let plain = BUILT_IN.iter().map(|tool| (tool.name, tool.parameters));
    let patches = PATCHES.iter().map(|tool| (tool.name, tool.parameters));
    let mut all = plain.chain(patches).chain(OWN.iter().map(|tool| (tool.name, tool.parameters)));
    all.find(|(own, _)| *own == name).map(|(_, parameters)| parameters())
}

/// What is wrong with a call of the tool `name`, and a call that is right.
pub(super) fn explained(name: &str, error: ToolError) -> String {
    let schema = specs(false, |own| own == name).pop().map(|tool| tool.parameters);
    let schema = schema.or_else(|| Some(PATCHES.iter().find(|tool| tool.name == name)?.listed_parameters()));
    schema.map_or_else(|| error.to_string(), |schema| format!("{error}. {}", correct_call(name, &schema)))
}

/// For a call that is canonical already. The error tells the model what to send instead.
pub(crate) async fn parse(servers: &Mcp, name: &str, arguments: &Value) -> Result<Box<dyn Action>, String> {
    if let Some(tool) = BUILT_IN.iter().find(|tool| tool.name == name) {
        let parsed = (tool.parse)(arguments).map_err(|error| explained(name, error))?;
        return Ok(plain(tool.name, parsed));
    }
    if let Some(tool) = OWN.iter().find(|tool| tool.name == name) {
        return (tool.parse)(arguments).map_err(|error| explained(name, error));
    }
    match signoff_mcp::split_name(name) {
        Some((server, tool)) => Ok(Box::new(mcp::Call::find(servers, server, tool, arguments).await?)),
        None => Err(unknown(name)),
    }
}

fn unknown(name: &str) -> String {
    let names = || BUILT_IN.iter().map(|tool| tool.name).chain(OWN.iter().map(|tool| tool.name));
    let likeness = |known: &str| strsim::jaro_winkler(&name.to_lowercase(), known);
    let nearest = names().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|it| likeness(it) >= MIN_LIKENESS);
    let hint = nearest.map(|meant| format!(" Did you mean {meant}?")).unwrap_or_default();
    let usual: Vec<_> = names().filter(|name| LEAN.contains(name)).collect();
    format!("There is no tool `{name}`.{hint} The tools include {}.", usual.join(", "))
}

pub(super) fn plain(name: &'static str, tool: Box<dyn Tool>) -> Box<dyn Action> {
    Box::new(Plain { name, tool })
}

struct Plain {
    name: &'static str,
    tool: Box<dyn Tool>,
}

#[async_trait]
impl Action for Plain {
    fn summary(&self, context: &Context) -> String {
        self.tool.summary(context)
    }

    async fn effect(&self, toolbox: &Toolbox) -> Result<Effect, ToolError> {
        self.tool.effect(&toolbox.worksite.tools).await
    }

    fn preview(&self, context: &Context) -> Result<Option<FileDiff>, ToolError> {
        self.tool.preview(context)
    }

    async fn run(&self, run: Run<'_>) -> Flow<Yield> {
        let Toolbox { journal, worksite, .. } = run.toolbox;
        let allows = |effect: &Effect| {
            let proposal = Proposal { tool: self.name, arguments: &Value::Null, effect };
            worksite.judge(run.mode, &proposal).decision == Decision::Allow
        };
        let mut show = |text: &str| journal.announce(Event::ToolOutput { call_id: run.id.into(), text: text.into() });
        let permit = Permit {
            confinement: run.confinement,
            allows: &allows,
            show_output: &mut show,
            max_bytes: run.max_bytes,
            takes_images: run.takes_images,
        };
        Ok(self.tool.run(run.context, permit).await.unwrap_or_else(Output::error).into())
    }
}
