//! Servers' prompts, which the user calls as `/mcp__SERVER__PROMPT ARGUMENTS`.

use std::sync::Arc;

use rmcp::model::{GetPromptRequestParams, Prompt, PromptArgument};
use serde_json::{Map, Value};
use signoff_protocol::CommandEntry;

use crate::catalog::{full_name, plain};
use crate::client::Client;
use crate::error::one_line;
use crate::{Content, Error, Mcp};

impl Mcp {
    /// The prompts of the servers that are ready.
    pub fn commands(&self) -> Vec<CommandEntry> {
        let mut commands = Vec::new();
        for server in self.servers() {
            let state = server.state();
            commands.extend(state.catalog().into_iter().flat_map(|catalog| &catalog.prompts).map(|prompt| {
                CommandEntry {
                    name: full_name(&server.name, &plain(&prompt.name)),
                    description: one_line(prompt.description.as_deref().unwrap_or_default()),
                    argument_hint: Some(hint(prompt)).filter(|hint| !hint.is_empty()),
                }
            }));
        }
        commands
    }

    /// `typed` holds the arguments in order, or as `name=value`. The last one takes the words that are left over.
    pub async fn prompt(&self, server: &str, name: &str, typed: &str) -> Result<Content, Error> {
        let server = self.server(server)?;
        let catalog = server.ready().await?.catalog;
        let unknown = || Error::NoSuchPrompt { server: server.name.clone(), prompt: name.to_owned() };
        let prompt = catalog.prompts.iter().find(|prompt| plain(&prompt.name) == name).ok_or_else(unknown)?;
        let arguments = arguments(declared(prompt), typed).map_err(|problem| {
            Error::Arguments(format!("{problem}; write /{} {}", full_name(&server.name, name), hint(prompt)))
        })?;
        let parameters = GetPromptRequestParams::new(&prompt.name).with_arguments(arguments);
        let get = |client: Arc<Client>| async move { client.get_prompt(parameters).await };
        let mut content = Content::from(server.request(get).await?);
        if declared(prompt).is_empty() && !typed.trim().is_empty() {
            content.text += &format!("\n\n{}", typed.trim());
        }
        Ok(content)
    }
}

fn declared(prompt: &Prompt) -> &[PromptArgument] {
    prompt.arguments.as_deref().unwrap_or_default()
}

fn hint(prompt: &Prompt) -> String {
    let hint = |argument: &PromptArgument| match argument.required {
        Some(true) => format!("<{}>", argument.name),
        _ => format!("[{}]", argument.name),
    };
    one_line(&declared(prompt).iter().map(hint).collect::<Vec<_>>().join(" "))
}

fn arguments(declared: &[PromptArgument], typed: &str) -> Result<Map<String, Value>, String> {
    // To a shell a `#` starts a comment. Here it starts the number of an issue.
    let marked = typed.replace('#', "\0#");
    let words = shlex::split(&marked).unwrap_or_else(|| typed.split_whitespace().map(str::to_owned).collect());
    let (mut given, mut in_order) = (Map::new(), Vec::new());
    for word in words.iter().map(|word| word.replace('\0', "")) {
        match word.split_once('=').filter(|(name, _)| declared.iter().any(|argument| argument.name == *name)) {
            Some((name, value)) => drop(given.insert(name.to_owned(), value.into())),
            None => in_order.push(word),
        }
    }
    let open: Vec<_> = declared.iter().filter(|argument| !given.contains_key(&argument.name)).collect();
    let mut words = in_order.into_iter();
    for (index, argument) in open.iter().enumerate() {
        let taken: Vec<_> = words.by_ref().take(if index + 1 == open.len() { usize::MAX } else { 1 }).collect();
        if !taken.is_empty() {
            given.insert(argument.name.clone(), taken.join(" ").into());
        } else if argument.required == Some(true) {
            return Err(format!("`{}` is missing", one_line(&argument.name)));
        }
    }
    Ok(given)
}
