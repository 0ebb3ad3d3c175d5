//! Messages that start with `/name`: skills, custom commands, MCP prompts and the built-in prompts.

use std::sync::Arc;
use std::time::Duration;

use signoff_config::{Piece, Settings, Skill};
use signoff_mcp::Mcp;
use signoff_protocol::{ErrorCode, Event, RuleOrigin};

use super::message::{Additions, split_command};
use crate::background::blocking;
use crate::halt::{Flow, Halt};
use crate::journal::Journal;
use crate::models::Models;
use crate::prompt;
use crate::user_command::run_as_user;
use crate::worksite::Worksite;

/// A skill's commands gather context, such as a diff, while the user waits.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct Skills {
    pub settings: Arc<Settings>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub models: Arc<Models>,
    pub mcp: Arc<Mcp>,
}

impl Skills {
    /// Any other `/word`, such as a path, stays as it is.
    pub(super) async fn expand(&self, text: &str, added: &mut Additions) -> Flow {
        let Some((name, arguments)) = split_command(text) else { return Ok(()) };
        let settings = self.settings.clone();
        let library = blocking(move || settings.current_library()).await;
        if let Some(skill) = library.skill(name).filter(|skill| skill.for_user) {
            added.texts.push(self.begin_skill(skill, arguments).await?);
        } else if let Some((server, prompt)) = signoff_mcp::split_name(name) {
            let content = self.mcp.prompt(server, prompt, arguments).await;
            let content = content.map_err(|error| Halt::failed(ErrorCode::InputRefused, error))?;
            added.texts.push(content.text);
            added.images.extend(content.images);
        } else if let Some(prompt) = prompt::command(name) {
            added.texts.push(prompt.trim_end().to_owned());
        } else if let Some(skill) = library.plugin_skill(name).filter(|skill| skill.for_user) {
            added.texts.push(self.begin_skill(skill, arguments).await?);
        }
        Ok(())
    }

    async fn begin_skill(&self, skill: &Skill, arguments: &str) -> Flow<String> {
        let own_model = skill.model.as_ref().map(|_| self.models.current().name().to_owned());
        let model = self.models.named_or_current(skill.model.as_deref()).await?;
        let (rules, deny_rules) = (skill.allowed_tools.clone(), skill.disallowed_tools.clone());
        if own_model.is_some() || !rules.is_empty() || !deny_rules.is_empty() {
            // A skill must not run without a deny rule that cannot be read.
            let added = self.worksite.gate.write().add_deny_rules(&deny_rules, &RuleOrigin::Skill);
            added.map_err(|error| Halt::failed(ErrorCode::InputRefused, error))?;
            self.journal.record(Event::SkillStarted { rules, deny_rules, own_model })?;
            self.apply_rules();
        }
        if skill.model.is_some() {
            self.models.switch(&mut self.journal.lock(), model)?;
        }
        let (mut text, mut skill) = (String::new(), skill.clone());
        skill.variables.insert("CLAUDE_SESSION_ID".into(), self.journal.id().to_owned());
        for piece in skill.expand(arguments) {
            text += &match piece {
                Piece::Text(text) => text,
                Piece::Shell(command) => {
                    run_as_user(self.worksite.sandbox(), &command, COMMAND_TIMEOUT, &mut |_| {}).await.text
                }
            };
        }
        Ok(text)
    }

    /// Gives the gate the rules of the skill that the log shows to be in use.
    pub fn apply_rules(&self) {
        let skill = self.journal.read(|state| state.skill.clone()).unwrap_or_default();
        let mut gate = self.worksite.gate.write();
        gate.remove_rules_from(&RuleOrigin::Skill);
        // They were read when the skill began.
        _ = gate.add_deny_rules(&skill.deny_rules, &RuleOrigin::Skill);
        for rule in skill.rules {
            // Skills written for other agents name tools that Signoff does not have.
            _ = gate.add_allow_rules(&[rule], &RuleOrigin::Skill);
        }
    }

    /// A skill's rules and model last for one turn.
    pub async fn end(&self) -> Flow {
        let Some(skill) = self.journal.read(|state| state.skill.clone()) else { return Ok(()) };
        self.worksite.gate.write().remove_rules_from(&RuleOrigin::Skill);
        if let Some(name) = &skill.own_model {
            match self.models.named_or_current(Some(name)).await {
                Ok(own) => self.models.switch(&mut self.journal.lock(), own)?,
                Err(halt) => self.journal.warn(format!("The skill's model stays in use: {}", halt.message()))?,
            }
        }
        self.journal.record(Event::SkillEnded)
    }
}
