//! From a call as the model wrote it to what is to be done.

use serde_json::Value;
use signoff_tools::{Canonical, Context, FileEdit, PATCHES, Surroundings, ToolError, correct_call, own_name};

use super::action::{Action, Toolbox};
use super::catalog::{explained, parse, plain, schema_of};
use super::mcp::unwrap_mcp_call;

/// A call in Signoff's own terms. The log, the gate and hooks see only these.
pub(crate) struct Reading {
    pub tool: String,
    pub arguments: Value,
    /// What the result must say about how the call was read.
    pub note: Option<String>,
    /// The error is for the model.
    pub meaning: Result<Meaning, String>,
}

pub(crate) enum Meaning {
    One(Box<dyn Action>),
    /// Edits of several files, of which all must be made or none.
    Patch(Vec<Piece>),
}

pub(crate) struct Piece {
    pub tool: String,
    pub arguments: Value,
    pub action: Box<dyn Action>,
}

/// Whether some agent's tool of that name is one that Signoff has.
pub(crate) fn is_tool(name: &str) -> bool {
    schema_of(own_name(name)).is_some() || signoff_mcp::split_name(name).is_some()
}

pub(crate) async fn read(toolbox: &Toolbox, context: &Context, name: &str, arguments: &str) -> Reading {
    let arguments = match serde_json::from_str(arguments) {
        Ok(arguments) => arguments,
        // Codex takes a patch as plain text.
        Err(_) if is_bare_patch(name, arguments) => arguments.into(),
        Err(error) => {
            let (tool, problem) = (own_name(name), format!("they are not valid JSON: {error}"));
            let meaning = Err(explained(tool, ToolError::Arguments(problem)));
            return Reading { tool: tool.to_owned(), arguments: arguments.into(), note: None, meaning };
        }
    };
    let agents: Vec<_> = toolbox.settings.library.agents.iter().map(|agent| agent.name.as_str()).collect();
    let around = Surroundings { workspace: &context.workspace, agents: &agents };
    let Canonical { tool, arguments, mut unused, problems } = Canonical::of(name, arguments, schema_of, around);
    let (tool, arguments) = unwrap_mcp_call(&tool, arguments.into());

    unused.sort();
    unused.dedup();
    let note =
        (!unused.is_empty()).then(|| format!("Not used, since they have no effect here: {}.", unused.join(", ")));
    let mut reading = Reading { tool, arguments, note, meaning: Err(String::new()) };
    reading.meaning = match problems.is_empty() {
        true => reading.find_meaning(toolbox, context).await,
        false => Err(explained(&reading.tool, ToolError::Arguments(problems.join("; ")))),
    };
    reading
}

pub(crate) fn is_bare_patch(name: &str, arguments: &str) -> bool {
    own_name(name) == "apply_patch" && arguments.trim_start().starts_with("***")
}

impl Reading {
    async fn find_meaning(&mut self, toolbox: &Toolbox, context: &Context) -> Result<Meaning, String> {
        if let Some(patch) = PATCHES.iter().find(|patch| patch.name == self.tool) {
            let patch = (patch.parse)(&self.arguments).map_err(|error| explained(&self.tool, error))?;
            return Ok(self.take_edits(patch.edits(context).map_err(|error| error.to_string())?));
        }
        if let Some((server, tool)) = signoff_mcp::split_name(&self.tool) {
            let tool = toolbox.mcp.tool(server, tool).await.map_err(|error| error.to_string())?;
            self.fit_to_server(tool.parameters());
        }
        parse(&toolbox.mcp, &self.tool, &self.arguments).await.map(Meaning::One)
    }

    /// A patch of one file is that file's edit, and nothing more.
    fn take_edits(&mut self, edits: Vec<FileEdit>) -> Meaning {
        let piece =
            |FileEdit { name, arguments, tool }| Piece { tool: name.to_owned(), arguments, action: plain(name, tool) };
        match <[Piece; 1]>::try_from(edits.into_iter().map(piece).collect::<Vec<_>>()) {
            Ok([only]) => {
                (self.tool, self.arguments) = (only.tool, only.arguments);
                Meaning::One(only.action)
            }
            Err(several) => Meaning::Patch(several),
        }
    }

    /// A server may take more than its schema says, so a call that does not fit is still its to refuse.
    fn fit_to_server(&mut self, schema: &Value) {
        let arguments = self.arguments.as_object().cloned().unwrap_or_default();
        let mut call = Canonical { arguments, ..Canonical::default() };
        call.fit_to_server(schema);
        self.arguments = call.arguments.into();
        if !call.problems.is_empty() {
            let problems = call.problems.join("; ");
            self.note = Some(format!("By the tool's schema, {problems}. {}", correct_call(&self.tool, schema)));
        }
    }
}
