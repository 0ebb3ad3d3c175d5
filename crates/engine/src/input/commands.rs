//! Messages that start with `/name`: skills, custom commands, MCP prompts and the built-in prompts.

use std::time::Duration;

use signoff_config::{Piece, Skill};
use signoff_protocol::ErrorCode;
use signoff_provider::Model;

use super::Additions;
use crate::halt::{Flow, Halt};
use crate::prompt;
use crate::session::Session;

/// A skill's commands gather context, such as a diff, while the user waits.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
const RULE_ORIGIN: &str = "the skill in use";

/// The session's own model, while a skill has put another in its place for the turn.
pub(crate) struct Borrowed(Model);

pub(super) fn split(text: &str) -> Option<(&str, &str)> {
    let text = text.trim().strip_prefix('/')?;
    Some(text.split_once(char::is_whitespace).unwrap_or((text, "")))
}

impl Session {
    /// Any other `/word`, such as a path, stays as it is.
    pub(super) async fn expand_command(&self, text: &str, added: &mut Additions) -> Flow {
        let Some((name, arguments)) = split(text) else { return Ok(()) };
        if let Some(skill) = self.settings.library.skill(name).filter(|skill| skill.for_user) {
            added.texts.push(self.begin_skill(skill, arguments).await?);
        } else if let Some((server, prompt)) = signoff_mcp::split_name(name) {
            let content = self.mcp.prompt(server, prompt, arguments).await;
            let content = content.map_err(|error| Halt::failed(ErrorCode::InputRefused, error))?;
            added.texts.push(content.text);
            added.images.extend(content.images);
        } else if let Some(prompt) = prompt::command(name) {
            added.texts.push(prompt.trim_end().to_owned());
        }
        Ok(())
    }

    async fn begin_skill(&self, skill: &Skill, arguments: &str) -> Flow<String> {
        for rule in &skill.allowed_tools {
            // Skills written for other agents name tools that Signoff does not have.
            _ = self.gate.write().add_allow_rules(std::slice::from_ref(rule), RULE_ORIGIN);
        }
        if skill.model.is_some() {
            let model = self.model_or_own(skill.model.as_deref()).await?;
            self.borrowed.lock().get_or_insert_with(|| Borrowed(self.model()));
            self.switch_model(&mut self.ledger.lock(), model)?;
        }
        let mut text = String::new();
        for piece in skill.expand(arguments) {
            text += &match piece {
                Piece::Text(text) => text,
                Piece::Shell(command) => self.run_as_user(&command, COMMAND_TIMEOUT, None).await.text,
            };
        }
        Ok(text)
    }

    /// A skill's rules and model last for one turn.
    pub fn end_skill(&self) {
        self.gate.write().remove_rules_from(RULE_ORIGIN);
        if let Some(Borrowed(own)) = { self.borrowed.lock().take() } {
            // A log that takes no more ends the turn with its own message.
            _ = self.switch_model(&mut self.ledger.lock(), own);
        }
    }
}
