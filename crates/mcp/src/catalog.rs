//! What one server offers: tools, resources and prompts, under names that models and rules can use.

use std::collections::HashSet;

use rmcp::ServiceError;
use rmcp::model::{self, Prompt};
use rmcp::service::MergedList;
use serde_json::{Value, json};
use signoff_protocol::{Effect, ToolSpec, first_line};

use crate::client::Client;
use crate::parameters::Aliases;

/// Of each list. It ends a server that pages for ever.
const MAX_PAGES: usize = 100;
/// Of a tool's description, and of a server's instructions. Generated servers paste whole API references there.
const MAX_DESCRIPTION_BYTES: usize = 2048;
/// Of a resource's description, which is only there to be found.
const MAX_RESOURCE_DESCRIPTION_CHARS: usize = 200;

#[derive(Debug, Default)]
pub(crate) struct Catalog {
    pub instructions: String,
    pub tools: Vec<Tool>,
    /// A line each, which starts with the URI or its template.
    pub resources: Vec<String>,
    pub prompts: Vec<Prompt>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tool {
    pub(crate) server: String,
    /// Without the server's, in the characters that every provider accepts.
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) parameters: Value,
    pub(crate) aliases: Aliases,
    pub(crate) read_only: bool,
    pub(crate) action: Action,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Action {
    /// Holds the server's own name for the tool.
    Call(String),
    /// Our addition to each server that has resources, so that reading one is gated like any call.
    ReadResource,
}

impl Tool {
    pub fn effect(&self) -> Effect {
        Effect::Mcp { server: self.server.clone(), tool: self.name.clone(), read_only: self.read_only }
    }

    pub fn parameters(&self) -> &Value {
        &self.parameters
    }

    pub fn full_name(&self) -> String {
        full_name(&self.server, &self.name)
    }

    pub(crate) fn spec(&self) -> ToolSpec {
        ToolSpec { name: self.full_name(), description: self.description.clone(), parameters: self.parameters.clone() }
    }

    fn of(server: &str, tool: model::Tool) -> Self {
        let mut parameters = (*tool.input_schema).clone();
        parameters.shift_remove("$schema");
        parameters.entry("type").or_insert("object".into());
        parameters.entry("properties").or_insert(json!({}));
        let mut parameters = Value::from(parameters);
        Self {
            server: server.to_owned(),
            name: plain(&tool.name),
            description: shortened(tool.description.as_deref().or(tool.title.as_deref())),
            aliases: Aliases::introduce(&mut parameters),
            parameters,
            read_only: tool.annotations.and_then(|hints| hints.read_only_hint).unwrap_or(false),
            action: Action::Call(tool.name.into_owned()),
        }
    }

    fn resource_reader(server: &str) -> Self {
        Self {
            server: server.to_owned(),
            name: "read_resource".into(),
            description: "Reads one of this server's resources. mcp_search finds their URIs.".into(),
            parameters: json!({ "type": "object", "properties": { "uri": { "type": "string" } }, "required": ["uri"] }),
            aliases: Aliases::default(),
            read_only: true,
            action: Action::ReadResource,
        }
    }
}

impl Catalog {
    pub async fn fetch(server: &str, client: &Client) -> Result<Self, ServiceError> {
        let Some(info) = client.peer_info() else { return Ok(Self::default()) };
        let has = &info.capabilities;
        let (tools, resources, templates, prompts) = tokio::join!(
            list(has.tools.is_some(), client.list_all_tools_with_max_pages(MAX_PAGES)),
            list(has.resources.is_some(), client.list_all_resources_with_max_pages(MAX_PAGES)),
            list(has.resources.is_some(), client.list_all_resource_templates_with_max_pages(MAX_PAGES)),
            list(has.prompts.is_some(), client.list_all_prompts_with_max_pages(MAX_PAGES)),
        );
        // Many servers declare lists that they then refuse to give, and their tools still work.
        let resources = resources.unwrap_or_default().into_iter().map(|r| (r.uri, r.name, r.description));
        let templates = templates.unwrap_or_default().into_iter().map(|t| (t.uri_template, t.name, t.description));
        let line = |(uri, name, about): (String, String, Option<String>)| {
            format!("{uri} ({name}) {}", first_line(&about.unwrap_or_default(), MAX_RESOURCE_DESCRIPTION_CHARS))
        };
        let reader = has.resources.as_ref().map(|_| Tool::resource_reader(server));
        Ok(Self {
            instructions: shortened(info.instructions.as_deref()),
            tools: named_apart(tools?.into_iter().map(|tool| Tool::of(server, tool)).chain(reader)),
            resources: resources.chain(templates).map(line).collect(),
            prompts: prompts.unwrap_or_default(),
        })
    }

    /// By our name for it, or by the server's.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        let by_own_name = || self.tools.iter().find(|tool| matches!(&tool.action, Action::Call(own) if own == name));
        self.tools.iter().find(|tool| tool.name == name).or_else(by_own_name)
    }
}

async fn list<T>(
    declared: bool,
    request: impl Future<Output = Result<MergedList<T>, ServiceError>>,
) -> Result<Vec<T>, ServiceError> {
    if declared { Ok(request.await?.items) } else { Ok(Vec::new()) }
}

/// Of two tools whose names became one, a tool that was called that all along keeps it.
fn named_apart(tools: impl Iterator<Item = Tool>) -> Vec<Tool> {
    let mut tools: Vec<Tool> = tools.collect();
    // By name too, since a server's order may vary, and the same list keeps the provider's cache.
    tools.sort_by_cached_key(|tool| (tool.action != Action::Call(tool.name.clone()), tool.name.clone()));
    let mut taken = HashSet::new();
    for tool in &mut tools {
        while !taken.insert(tool.name.clone()) {
            tool.name.push('_');
        }
    }
    tools
}

pub(crate) fn full_name(server: &str, name: &str) -> String {
    format!("mcp__{server}__{name}")
}

pub(crate) fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

fn shortened(text: Option<&str>) -> String {
    let text = text.unwrap_or_default().trim();
    let kept = &text[..text.floor_char_boundary(MAX_DESCRIPTION_BYTES)];
    if kept.len() < text.len() { format!("{kept}…") } else { kept.to_owned() }
}
