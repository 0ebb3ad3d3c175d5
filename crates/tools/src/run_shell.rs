//! `run_shell`: a command, in the foreground or as a background task.

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::{Access, Effect};
use signoff_sandbox::Job;
use tokio_util::sync::CancellationToken;

use crate::{Context, Output, Permit, Tool, ToolError};

/// Long enough for most builds and test runs.
const DEFAULT_SECONDS: u64 = 120;
/// Longer work belongs in a background task, where it does not hold up the turn.
const MAX_SECONDS: u64 = 600;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunShell {
    command: String,
    #[expect(dead_code, reason = "shown to the person who is asked, from the raw arguments")]
    description: Option<String>,
    timeout_seconds: Option<u64>,
    run_in_background: Option<bool>,
    #[serde(default)]
    #[schemars(schema_with = "access_schema")]
    access: Access,
    expose_ports: Option<Vec<u16>>,
}

fn access_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "string", "enum": ["sandbox", "network", "host"]})
}

#[async_trait]
impl Tool for RunShell {
    fn summary(&self, _: &Context) -> String {
        let verb = if self.run_in_background == Some(true) { "Start in the background:" } else { "Run" };
        format!("{verb} {}", self.command)
    }

    async fn effect(&self, _: &Context) -> Result<Effect, ToolError> {
        let expose_ports = self.expose_ports.clone().unwrap_or_default();
        if !expose_ports.is_empty() && self.run_in_background != Some(true) {
            return Err(ToolError::Arguments("`expose_ports` needs `run_in_background`".into()));
        }
        Ok(Effect::Shell { command: self.command.clone(), access: self.access, expose_ports })
    }

    async fn run(&self, context: &Context, permit: Permit<'_>) -> Result<Output, ToolError> {
        let timeout = Duration::from_secs(self.timeout_seconds.unwrap_or(DEFAULT_SECONDS).clamp(1, MAX_SECONDS));
        let job = Job { command: self.command.clone(), confinement: permit.confinement, timeout };
        if self.run_in_background == Some(true) {
            let task =
                context.tasks.start(&context.sandbox, job, self.expose_ports.as_deref().unwrap_or_default()).await?;
            return Ok(Output::text(format!("Started {task}. Read its output with shell_task_output.")));
        }
        Ok(signoff_process::run(&context.sandbox, job, permit.show_output, &CancellationToken::new()).await?.into())
    }
}
