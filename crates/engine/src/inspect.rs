//! What the gate and the sandbox would do here, for `explain` and `doctor`. Nothing is run or stored.

use std::sync::Arc;

use parking_lot::RwLock;
use serde_json::{Value, json};
use signoff_config::{Instructions, Settings};
use signoff_gate::{Proposal, Scope, Situation, Verdict};
use signoff_protocol::{Effect, Mode, Refusal, RuleEntry, Tier, tool_named};
use signoff_tools::{BUILT_IN, Context};

use crate::stores::state_of;
use crate::worksite::{new_gate, tool_context};

pub struct Inspector {
    settings: Arc<Settings>,
    gate: Arc<RwLock<signoff_gate::Gate>>,
    context: Context,
}

impl Inspector {
    pub fn new(settings: Settings) -> Result<Self, Refusal> {
        let gate = Arc::new(RwLock::new(new_gate(&settings)?));
        let context = tool_context(&settings, &gate, "inspect")?;
        Ok(Self { settings: Arc::new(settings), gate, context })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn tier(&self) -> Tier {
        self.context.sandbox.tier()
    }

    pub fn sandbox_gaps(&self) -> Vec<String> {
        self.context.sandbox.gaps()
    }

    pub fn rules(&self) -> Vec<RuleEntry> {
        self.gate.read().entries()
    }

    pub fn warnings(&self) -> Vec<String> {
        [&self.settings.warnings, self.gate.read().warnings(), Instructions::load(&self.settings).warnings()].concat()
    }

    /// What other agents' files hold and Signoff does not use.
    pub fn unused(&self) -> Vec<String> {
        [self.settings.unused.as_slice(), self.gate.read().unused()].concat()
    }

    /// The verdict on a call that is written like a rule, and whether it is a command. In `build`, the latest saved
    /// plan is taken as approved.
    pub async fn explain(&self, mode: Mode, call: &str) -> Result<(Verdict, bool), Refusal> {
        let call = call.trim();
        let (name, argument) = call.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or((call, ""));
        let (tool, arguments, effect) = self.call_for(name.trim(), argument).await?;
        let plan = signoff_plan::latest(&state_of(&self.settings)).and_then(|path| signoff_plan::read(&path).ok());
        let scope = plan.map(|plan| Scope::new(&plan, &|path| self.settings.workspace.join(path).exists()));
        let situation = Situation { mode, tier: self.tier(), scope: scope.as_ref().filter(|_| mode == Mode::Build) };
        let verdict = self.gate.read().judge(&situation, &Proposal { tool, arguments: &arguments, effect: &effect });
        Ok((verdict.settle(mode), tool == "run_shell"))
    }

    async fn call_for<'a>(&self, name: &'a str, argument: &str) -> Result<(&'a str, Value, Effect), Refusal> {
        if let Some((server, tool)) = signoff_mcp::split_name(name) {
            return Ok((name, json!({}), Effect::Mcp { server: server.into(), tool: tool.into(), read_only: false }));
        }
        let unknown =
            || Refusal::invalid(format!("`{name}` is not a tool; write one such as 'Bash(git push)' or 'Edit(a.py)'"));
        let tool =
            if matches!(name, "Network" | "Host") { "run_shell" } else { tool_named(name).ok_or_else(unknown)? };
        let arguments = match tool {
            "run_shell" if matches!(name, "Network" | "Host") => {
                json!({"command": argument, "access": name.to_lowercase()})
            }
            "run_shell" => json!({"command": argument}),
            "read_file" | "list_files" => json!({"path": argument}),
            "grep" => json!({"path": argument, "pattern": ""}),
            "edit_file" => json!({"path": argument, "old_string": "", "new_string": ""}),
            "write_file" => json!({"path": argument, "content": ""}),
            "github_read" => json!({"reference": argument}),
            "web_fetch" if argument.contains("://") => json!({"url": argument}),
            "web_fetch" => json!({"url": format!("https://{}", argument.trim_start_matches("domain:"))}),
            _ => {
                let effect = match tool {
                    "web_search" => Effect::Search,
                    "propose_plan" => Effect::ProposePlan,
                    "explore" => {
                        Effect::Agent { name: Some(argument).filter(|it| !it.is_empty()).unwrap_or("explorer").into() }
                    }
                    "request_directory" => {
                        Effect::Directory { place: self.context.workspace.resolve(argument), writable: false }
                    }
                    _ => Effect::Bookkeeping,
                };
                return Ok((tool, json!({}), effect));
            }
        };
        let definition = BUILT_IN.iter().find(|definition| definition.name == tool).ok_or_else(unknown)?;
        let effect = (definition.parse)(&arguments).map_err(Refusal::invalid)?.effect(&self.context).await;
        Ok((tool, arguments, effect.map_err(Refusal::invalid)?))
    }
}
